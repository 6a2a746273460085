#include "harness/data.hpp"

#include <algorithm>
#include <random>

namespace gable::bench {

template <class T>
void randomize(VectorView<T> x, double low, double high) {
  constexpr std::int64_t period = 1'048'573;
  static std::mt19937_64 engine(sizeof(T));
  std::uniform_real_distribution<T> uniform(low, high);
  std::vector<T> numbers(std::min(x.size(), period));
  for (T& number : numbers) number = uniform(engine);

  std::int64_t filled = std::ssize(numbers);
  x.segment(0, filled).copy_from(VectorView<T>::wrap(numbers.data(), filled, 1, Device::cpu()));
  for (; filled < x.size(); filled *= 2) {
    const std::int64_t count = std::min(filled, x.size() - filled);
    x.segment(filled, count).copy_from(x.segment(0, count));
  }
}

template void randomize(VectorView<float>, double, double);
template void randomize(VectorView<double>, double, double);

}  // namespace gable::bench
