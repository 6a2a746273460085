#include "eigen/fused.hpp"

#include "harness/case.hpp"
#include "harness/data.hpp"
#include "harness/number_types.hpp"

// Expressions on one thread, as Eigen's are. Results are checked against Eigen's.
namespace gable::bench {
namespace {

class FusedCase {
 public:
  FusedCase(Case& c, eigen::Shape shape) : shape(shape), case_(c) { set_cpu_threads(1); }
  FusedCase(const FusedCase&) = delete;
  ~FusedCase() { set_cpu_threads(threads_); }

  Matrix<float> input() const { return random_matrix<float>(shape.rows, shape.cols, Device::cpu(), -2, 2); }

  /// Both jobs write `out`, from `inputs` matrices.
  template <class Out>
  void measure(int inputs, Out& out, const Job& gable, const Job& baseline, double tolerance = 1e-5) {
    baseline();
    const Out expected = out.clone();
    const int repeats = shape.rows * shape.cols < 100000 ? 100 : 1;
    const auto repeated = [repeats](const Job& job) {
      return [repeats, job] {
        for (int k = 0; k < repeats; ++k) job();
      };
    };
    case_.measure({.gable = repeated(gable),
                   .baselines = {{"Eigen", repeated(baseline)}},
                   .bytes = 4.0 * (inputs * shape.rows * shape.cols + out.size()),
                   .operations = repeats,
                   .prepare = [&] { out = 0; },
                   .error = [&] { return relative_error(out, expected); },
                   .tolerance = tolerance});
  }

  const eigen::Shape shape;

 private:
  Case& case_;
  int threads_ = cpu_threads();
};

void fused_chain(FusedCase& f) {
  const auto a = f.input(), b = f.input(), c = f.input();
  const auto bias = random_vector<float>(a.cols(), Device::cpu());
  auto out = zeros_like(a);
  f.measure(
      3, out, [&] { out = sigmoid(a * b + bias) * c - 0.5f * a; },
      [&] { eigen::chain(f.shape, a.data(), b.data(), bias.data(), c.data(), out.data()); });
}

void fused_log_softmax(FusedCase& f) {
  const auto a = f.input();
  auto out = zeros_like(a);
  f.measure(
      1, out, [&] { out = log_softmax(a, Per::row); }, [&] { eigen::log_softmax_rows(f.shape, a.data(), out.data()); });
}

void fused_add_transposed(FusedCase& f) {
  const auto a = f.input(), elements = f.input();
  const auto b = elements.reshaped(a.cols(), a.rows());
  auto out = zeros_like(a);
  f.measure(2, out, [&] { out = a + b.t(); }, [&] { eigen::add_transposed(f.shape, a.data(), b.data(), out.data()); });
}

// Eigen sums in float, so it is the less accurate side of these.
constexpr double float_sum_tolerance = 1e-3;

void fused_column_sums(FusedCase& f) {
  const auto a = f.input();
  auto out = Vector<float>::zeros(a.cols());
  f.measure(
      1, out, [&] { out = sum(a, Per::col); }, [&] { eigen::column_sums(f.shape, a.data(), out.data()); },
      float_sum_tolerance);
}

void fused_row_sums(FusedCase& f) {
  const auto a = f.input();
  auto out = Vector<float>::zeros(a.rows());
  f.measure(
      1, out, [&] { out = sum(a, Per::row); }, [&] { eigen::row_sums(f.shape, a.data(), out.data()); },
      float_sum_tolerance);
}

void fused_distance(FusedCase& f) {
  const auto a = f.input(), b = f.input();
  auto out = Vector<float>::zeros(1);
  f.measure(
      2, out, [&] { out = sum(square(a - b)); },
      [&] { *out.data() = eigen::squared_distance(f.shape, a.data(), b.data()); }, 10 * float_sum_tolerance);
}

const bool fused_cpu_cases = [] {
  const auto add = [](const std::string& name, void (*body)(FusedCase&), eigen::Shape shape) {
    Register(name, [=](Case& c) {
      FusedCase f(c, shape);
      body(f);
    });
  };
  add("cpu/fused/chain", fused_chain, {4096, 4096});
  add("cpu/fused/log_softmax", fused_log_softmax, {4096, 4096});
  const std::pair<const char*, void (*)(FusedCase&)> jobs[] = {
      {"chain", fused_chain},       {"log_softmax", fused_log_softmax}, {"add_transposed", fused_add_transposed},
      {"row_sums", fused_row_sums}, {"column_sums", fused_column_sums}, {"distance", fused_distance}};
  for (const eigen::Shape shape :
       {eigen::Shape{4, 4}, {64, 64}, {4095, 4097}, {65536, 300}, {1 << 19, 40}, {1 << 22, 3}}) {
    for (const auto& [name, body] : jobs) {
      add(std::string("near/cpu/fused/") + name + '_' + std::to_string(shape.rows) + 'x' + std::to_string(shape.cols),
          body, shape);
    }
  }
  return true;
}();

const NumberTypeCases cpu_number_type_cases("near/cpu/types/", 128 << 20);

}  // namespace
}  // namespace gable::bench
