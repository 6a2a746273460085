#include "faults/operations.hpp"
#include "support/tuning.hpp"

namespace gable::test {
namespace {

template <int Dims, int K>
void find_nearest(Trial& t) {
  const auto queries = t.matrix(35, Dims), points = t.matrix(301, Dims);
  t.run([&] { return nearest(queries, points, K).distances; });
}

template <int Rows, int Cols, int K>
void select_from_rows(Trial& t) {
  const auto a = t.matrix(Rows, Cols);
  t.run([&] { return top_k(a, K, Per::row).indices; });
}

}  // namespace

Operations ordering_operations() {
  const auto search = [](NearestMethod method) { return Operation::Constant{"nearest.method", method}; };
  const Operation::Constant packed_points{"nearest.few_queries", 0};
  return {
      {"SortColumns",
       [](Trial& t) {
         const auto a = t.matrix(21, 37);
         t.run([&] { return sort(a, Per::col); });
       }},
      {"ArgsortByRadix",
       [](Trial& t) {
         const auto a = t.matrix(2, 1501);
         t.run([&] { return argsort(a, Per::row); });
       },
       {{"sort.longest_network", 64}}},
      {"TopK", select_from_rows<3, 3001, 5>},
      {"TopKOfShortLines", select_from_rows<301, 10, 3>},
      {"TopKByDigits", select_from_rows<1, 9001, 300>},
      {"TopKByGroups", select_from_rows<1, 9001, 70>, {{"sort.shortest_radix_selected", 1 << 30}}},
      {"NearestByWarps", find_nearest<2, 3>, {search(by_warps)}},
      {"NearestByThreads", find_nearest<2, 3>, {search(by_threads)}},
      {"NearestByFineScores", find_nearest<35, 3>, {search(fine_scores)}},
      {"NearestOfStreamedPoints", find_nearest<36, 3>, {search(rough_scores)}},
      {"NearestInThePlane", find_nearest<2, 3>, {search(rough_scores), packed_points}},
      {"NearestNeighbours", find_nearest<35, 3>, {search(rough_scores), packed_points}},
      {"NearestCentre", find_nearest<35, 1>, {search(rough_scores), packed_points, {"nearest.least_streamed", 2}}},
      {"RowsByMask",
       [](Trial& t) {
         const auto a = t.matrix(301, 5);
         t.run([&] { return gather_rows(a, a.col(0) > mean(a)); });
       }},
      {"Blocks",
       [](Trial& t) {
         const auto a = t.matrix(6, 10);
         t.run([&] { return sum_blocks(vstack({a, a}), 3, 5); });
       }},
      {"GatherAddRows",
       [](Trial& t) {
         const auto a = t.matrix(37, 21);
         const auto i = t.indices(37, 37);
         t.run([&] { gather_add_rows(2, a, i, a); });
       }},
  };
}

}  // namespace gable::test
