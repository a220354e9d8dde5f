// This header includes all that a program needs to run pipelines on the types of any domain.
#pragma once

#include <headrace/embedding.hpp>
#include <headrace/headrace.hpp>
