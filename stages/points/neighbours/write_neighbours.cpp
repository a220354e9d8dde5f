// Writes neighbours as two NumPy arrays, with a row for each query.
//   files: {use: points.write_neighbours, from: nearest}
#include <headrace/context.hpp>
#include <headrace/plugin.hpp>
#include <headrace/points/search.hpp>
#include <headrace/table/npy.hpp>
#include <ostream>

using namespace headrace;

namespace {

struct WriteNeighbours : Stage {
  Input<NearestPoints> in{this, "nearest"};
  ResultFile indices{this, "indices", "indices.npy", "Name of the array of row numbers"};
  ResultFile distances{this, "distances", "distances.npy", "Name of the array of distances"};

  void process(Context& context) const override {
    const NearestPoints& nearest = context.get(in);
    const std::size_t k = nearest.columns.front().width;
    write_npy(context.result_file(*indices), Scalar::int64, nearest.indices(), k);
    write_npy(context.result_file(*distances), Scalar::float64, nearest.distances(), k);
  }
};

}  // namespace

HEADRACE_PLUGIN(points, registry) {
  registry.add<WriteNeighbours>("write_neighbours", "Write neighbours as NumPy arrays");
}
