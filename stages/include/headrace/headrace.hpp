// This header includes all that a stage needs: the framework and the types of every domain.
#pragma once

#include <headrace/framework.hpp>
#include <headrace/image.hpp>
#include <headrace/points.hpp>
#include <headrace/video.hpp>
#include <headrace/volumes.hpp>
#include <ostream>
