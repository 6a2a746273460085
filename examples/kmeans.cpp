// k-means on handwritten digits: a table with the pixels of an image in each row, and its digit last.
#include <gable/gable.hpp>

#include <iostream>

namespace gb = gable;

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: example-kmeans mnist_5k.csv.gz\n";
    return 2;
  }
  const auto table = gb::load<gb::Matrix<float>>(argv[1]);
  const std::int64_t count = table.rows(), pixels = table.cols() - 1, k = 50;
  const auto images = table.block(0, 0, count, pixels).clone();
  const auto ones = gb::Vector<float>::full(count, 1);

  // Lloyd's method, from images that are drawn at random.
  const auto shuffled = gb::Generator(1).permutation(count);
  auto centres = gb::gather_rows(images, shuffled.segment(0, k));
  auto clusters = gb::Vector<std::int64_t>::full(count, -1);
  int steps = 0;
  for (bool moved = true; moved && steps < 200; ++steps) {
    const auto [distances, rows] = gb::nearest(images, centres);
    moved = gb::any(rows.col(0) != clusters).value();
    clusters.copy_from(rows.col(0));
    auto sums = gb::zeros_like(centres);
    auto sizes = gb::Vector<float>::zeros(k);
    gb::scatter_add_rows(images, clusters, sums);
    gb::scatter_add(ones, clusters, sizes);
    centres = gb::where(sizes.as_column() > 0, sums / sizes.as_column(), centres);
  }

  auto votes = gb::Matrix<float>::zeros(k, 10);
  gb::scatter_add(ones, clusters, gb::cast<std::int64_t>(table.col(pixels)), votes);
  const auto [sizes, largest] = gb::top_k(gb::Vector<float>(gb::sum(votes, gb::Per::row)), 3);
  std::cout << k << " clusters after " << steps << " steps; the largest have " << sizes << " images\n"
            << "images that show their cluster's commonest digit: "
            << static_cast<std::int64_t>(gb::sum(gb::max(votes, gb::Per::row)).value()) * 100 / count << "%\n";
}
