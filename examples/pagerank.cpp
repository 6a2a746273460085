// PageRank of a graph in a file, where an entry at (i, j) is a link from i to j and its value is the link's weight.
//
//   example-pagerank GRAPH.mtx [RANKS.npy]
//
// It prints the ten best nodes, counted from 0. A walker follows a link or else, as it must where there is none, jumps
// anywhere. So the ranks are the x of (I - damping Pᵀ) x = 1, scaled to sum to 1, where P's rows sum to 1 or are empty.
#include <gable/gable.hpp>

#include <algorithm>
#include <cstdio>

namespace gb = gable;

namespace {

constexpr double damping = 0.85;

gb::Vector<double> pagerank(gb::CsrMatrix<double> links) {
  if (links.rows() != links.cols() || gb::any(std::as_const(links).values() < 0)) {
    throw gb::ArgumentError("a graph's matrix must be square, with no negative weight");
  }
  const auto ones = gb::Vector<double>::full(links.rows(), 1);
  const auto outgoing = gb::matmul(links, ones);
  links.scale_rows(gb::Vector<double>(gb::where(outgoing > 0, 1 / outgoing, 0)));

  const auto walk = [&](gb::VectorView<const double> x, gb::VectorView<double> y) {
    y.copy_from(x);
    gb::gemv(-damping, links.t(), x, 1, y);
  };
  auto ranks = ones.clone();
  const gb::SolveReport report = gb::bicgstab(walk, ones, ranks, {.tolerance = 1e-10, .max_iterations = 1000});
  if (!report.converged) throw gb::NumericalError(std::string("the solver stopped: ") + gb::to_string(report.reason));
  ranks /= gb::sum(ranks);
  return ranks;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2 || argc > 3) {
    std::fputs("usage: example-pagerank GRAPH [RANKS]\n", stderr);
    return 2;
  }
  auto ranks = pagerank(gb::load<gb::CsrMatrix<double>>(argv[1]));
  if (argc == 3) gb::save(argv[2], ranks);
  for (std::int64_t place = 0; place < std::min<std::int64_t>(10, ranks.size()); ++place) {
    const std::int64_t node = gb::argmax(ranks);
    std::printf("%8lld %.9f\n", static_cast<long long>(node), static_cast<double>(ranks(node)));
    ranks(node) = -1;
  }
} catch (const gb::Error& error) {
  std::fprintf(stderr, "example-pagerank: %s\n", error.what());
  return 1;
}
