// Trains a classifier with one hidden layer by gradient descent, on a GPU if there is one.
//
//   example-classifier rows.csv
//
// Each row holds features and, last, a label from 0 up. Every fifth row is held out to measure accuracy.
#include <gable/gable.hpp>

#include <algorithm>
#include <cmath>
#include <iostream>

namespace gb = gable;

namespace {

using Matrix = gb::Matrix<float>;
using Rows = gb::MatrixView<const float>;
using Indices = gb::Vector<std::int64_t>;

struct Examples {
  Matrix features;
  Indices labels;

  std::int64_t size() const { return labels.size(); }
  Examples pick(const gb::Expr<std::int64_t>& rows) const {
    return {gb::gather_rows(features, rows), gb::gather(labels, rows)};
  }
};

Examples read_examples(const char* path) {
  const auto table = gb::load<Matrix>(path);
  if (table.rows() < 5 || table.cols() < 2) throw gb::ArgumentError("the table needs 5 rows and 2 columns at least");
  const auto features = table.block(0, 0, table.rows(), table.cols() - 1);
  const auto labels = table.col(table.cols() - 1);
  if (gb::any(labels < 0 || labels != gb::floor(labels))) {
    throw gb::ArgumentError("the last column must hold labels: whole numbers from 0 up");
  }
  const auto largest = gb::max(gb::abs(features), gb::Per::col);
  return {gb::where(largest > 0, features / largest, 0), gb::cast<std::int64_t>(labels)};
}

struct Layer {
  Layer(std::int64_t inputs, std::int64_t outputs, gb::Generator& random)
      : weights(std::sqrt(2.0 / inputs) * random.normal<float>(inputs, outputs)),
        bias(gb::Vector<float>::zeros(outputs)) {}

  gb::Expr<float> operator()(Rows input) const { return gb::matmul(input, weights) + bias; }

  /// `gradient` is that of the loss with respect to the layer's output.
  void descend(Rows input, Rows gradient, float rate) {
    gb::gemm(-rate, input.t(), gradient, 1, weights);
    bias -= rate * gb::sum(gradient, gb::Per::col);
  }

  Matrix weights;
  gb::Vector<float> bias;
};

struct Network {
  Layer first, second;

  /// One step against the gradient of the mean cross-entropy.
  void learn(const Examples& batch, float rate) {
    const Matrix hidden = gb::relu(first(batch.features));
    const auto chances = gb::softmax(second(hidden), gb::Per::row);
    const Matrix error = (chances - (gb::col_index(chances) == batch.labels.as_column())) / batch.size();
    const Matrix hidden_error = gb::matmul(error, second.weights.t()) * (hidden > 0);
    second.descend(hidden, error, rate);
    first.descend(batch.features, hidden_error, rate);
  }

  double accuracy(const Examples& examples) const {
    const Matrix hidden = gb::relu(first(examples.features));
    return gb::mean(gb::argmax(second(hidden), gb::Per::row) == examples.labels.as_column());
  }
};

void train(const Examples& all) {
  constexpr std::int64_t hidden_units = 128, batch_size = 100, epochs = 15;
  constexpr float rate = 0.3F;

  const Examples held_out = all.pick(5 * gb::arange(all.size() / 5) + 4);
  const auto k = gb::arange(all.size() - held_out.size());
  const Examples training = all.pick(k + k / 4);

  gb::Generator random(1);
  const std::int64_t classes = gb::max(all.labels) + 1;
  Network network{{all.features.cols(), hidden_units, random}, {hidden_units, classes, random}};
  for (int epoch = 1; epoch <= epochs; ++epoch) {
    const Indices order = random.permutation(training.size());
    for (std::int64_t first = 0; first < order.size(); first += batch_size) {
      network.learn(training.pick(order.segment(first, std::min(batch_size, order.size() - first))), rate);
    }
    std::cout << "epoch " << epoch << ": training accuracy " << network.accuracy(training) << '\n';
  }
  std::cout << "held-out accuracy " << network.accuracy(held_out) << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: " << argv[0] << " rows.csv\n";
    return 2;
  }
  try {
    train(read_examples(argv[1]));
  } catch (const gb::Error& error) {
    std::cerr << argv[0] << ": " << error.what() << '\n';
    return 1;
  }
}
