#include "property/scene.hpp"

#include <gable/detail/tuning.hpp>
#include <gable/error.hpp>
#include <gable/memory.hpp>

namespace gable::test::property {

DType Scene::type(const std::string& name, int types) {
  using enum DType;
  std::vector<DType> options;
  for (const DType option : {float32, float64, complex64, complex128, float16, bfloat16, int32, int64, boolean}) {
    if ((types >> static_cast<int>(option) & 1) != 0) options.push_back(option);
  }
  return options[draw.kind(name, std::ssize(options))];
}

Operand Scene::any_shape(DType type) {
  const int rank = 1 + static_cast<int>(draw.below("rank", 3));
  const std::vector<std::string> names{"count", "rows", "cols"};
  std::vector<int64_t> sizes = draw.sizes({names.end() - rank, names.end()}, 8);
  sizes.insert(sizes.begin(), 3 - rank, 1);
  return detail::describe(type, rank, sizes[0], sizes[1], sizes[2]);
}

void Scene::tune(const std::string& name, std::initializer_list<int64_t> values) {
  const int64_t chosen = draw.rarely(name, 4, std::ssize(values));
  if (chosen == 0) return;
  detail::override_tuning(name, values.begin()[chosen - 1]);
  draw.note(name + ": " + std::to_string(values.begin()[chosen - 1]));
}

Values Scene::random(const std::string& name, const Operand& shape) {
  const auto mix = static_cast<Mix>(draw.below("mix", static_cast<int>(Mix::far_from_one) + 1));
  std::uint64_t seed = draw.below("seed", 1 << 16);
  for (const char letter : name) seed = next_bits(seed) + letter;
  Values values = random_values(shape_of(shape), shape.type, mix, specials, seed);
  return magnitude == 1 ? values : scaled(magnitude, std::move(values));
}

Array Scene::laid_out(const std::string& name, Operand shape, int repeat_odds) {
  // The fastest ways need every operand tidy at once, which independent choices would seldom give.
  const bool tidy = draw.below("untidy", 3) == 0;
  const auto oddity = [&](const char* what, int odds, int64_t most) {
    return tidy || odds == 0 ? 0 : draw.rarely(name + what, odds, most);
  };
  constexpr int orders[][3] = {{2, 1, 0}, {1, 2, 0}, {0, 2, 1}, {2, 0, 1}};
  const int* order = orders[draw.below(name + ".order", shape.rank == 3 && !tidy ? 4 : std::min<int>(shape.rank, 2))];
  const int64_t padding = oddity(".padding", 3, 3), multiple = draw.rarely(name + ".aligned", 3) != 0 ? 8 : 1;
  int64_t stride = 1 + oddity(".step", 5, 2);
  for (int turn = 0; turn < 3; ++turn) {
    shape.strides[order[turn]] = stride;
    stride *= shape.shape[order[turn]];
    if (turn == 0) stride = (stride + multiple - 1) / multiple * multiple;
    stride += padding;
  }
  // An axis repeats one element, or runs along the next as the rows of a Hankel matrix do.
  if (const int64_t repeat = oddity(".repeat", repeat_odds, 2 * shape.rank - 1); repeat > shape.rank) {
    shape.strides[order[repeat - shape.rank]] = shape.strides[order[repeat - shape.rank - 1]];
  } else if (repeat > 0) {
    shape.strides[3 - repeat] = 0;
  }
  const int64_t reversed = oddity(".reversed", 5, (1 << shape.rank) - 1);
  for (int axis = 0; axis < 3; ++axis) shape.strides[axis] *= (reversed >> (2 - axis) & 1) != 0 ? -1 : 1;
  return {nullptr, shape, reach_of(shape).first + oddity(".offset", 2, 7)};
}

Array Scene::add(const std::string& name, Array array, const Values& values) {
  const Operand& a = array.layout;
  std::string line = name + ": " + detail::shape_text(a) + ' ' + detail::name_of(a.type) + ", strides";
  for (int axis = 3 - a.rank; axis < 3; ++axis) line += ' ' + std::to_string(a.strides[axis]);
  draw.note(line + ", from element " + std::to_string(array.first) + (a.conjugated ? ", conjugated" : "") +
            (array.region != nullptr ? ", in the output's memory" : ""));
  if (array.region == nullptr) array.region = &regions_.emplace_back(name, Region(a.type, device)).second;
  array.region->set(a, array.first, values);
  return array;
}

Array Scene::output(const std::string& name, const Operand& shape, bool is_read) {
  const Values values = is_read ? random(name, shape) : Values(shape_of(shape), {.role = Entry::absent});
  output_ = add(name, laid_out(name, shape, 40), values);
  output_.layout.device = device;
  must_refuse_ = must_refuse_ || overlaps_itself(output_.layout);
  return output_;
}

Array Scene::placed_input(const std::string& name, const Operand& shape, const Values& values, bool may_repeat) {
  enum Overlap : std::uint8_t { none, same_strides, shifted, crossed, own_strides };
  Array array = laid_out(name, shape, may_repeat ? 6 : 0);
  const bool may_overlap =
      output_.region != nullptr && output_.layout.type == shape.type && output_.layout.device == device;
  if (const int64_t overlap = may_overlap ? draw.rarely(name + ".overlap", 3, own_strides) : 0; overlap != none) {
    Operand lying = shape;
    std::copy_n((overlap == crossed ? transposed(output_.layout) : output_.layout).strides, 3, lying.strides);
    // An output's stride across a single line is no guide to another shape's, and could spread it very far.
    const auto [below, above] = reach_of(lying);
    if (overlap != own_strides && below + above < 1 << 22 && (may_repeat || !overlaps_itself(lying))) {
      const int64_t shift = overlap == shifted ? 2 * draw.below(name + ".shift", 4) - 3 : 0;
      array = {nullptr, lying, std::max(output_.first + shift, below)};
    }
    array.region = output_.region;
  }
  if (shape.rank > 1 && detail::is_complex(shape.type)) {
    array.layout.conjugated = draw.rarely(name + ".conjugated", 3) != 0;
  }
  for (int axis = 0; axis < 3; ++axis)
    repeats_ = repeats_ || (shape.shape[axis] > 1 && array.layout.strides[axis] == 0);
  return add(name, array, values);
}

Array Scene::input(const std::string& name, const Operand& shape) {
  return placed_input(name, shape, random(name, shape), true);
}

Array Scene::input(const std::string& name, const Operand& shape, const Values& values) {
  return placed_input(name, shape, values, false);
}

Scale Scene::scale(const std::string& name, DType type) {
  constexpr double options[] = {1, 0, -1, 0.75, -2.5};
  const double re = options[draw.below(name, std::ssize(options))];
  const double im = detail::is_complex(type) ? 0.5 * static_cast<double>(draw.rarely(name + ".imag", 2)) : 0;
  const Number value(re, im);
  // Only the host's alpha of 0 is promised to keep a NaN in the inputs from the result.
  const bool skips = name == "alpha" && value == Number(0) && (specials & nonfinite) != 0;
  const bool on_device = !skips && draw.rarely(name + ".on_device", 4) != 0;
  draw.note(name + ": " + std::to_string(re) + " + " + std::to_string(im) + (on_device ? "i, on the device" : "i"));
  if (!on_device) return {value, {.value = re, .imag = im}};
  std::byte element[16];
  const Operand one = shaped(detail::computing_type(type), 0, {1, 1, 1});
  store(element, one.type, value);
  return {value, {.term = detail::leaf(detail::allocate_from(one, device, element, 1))}};
}

Real Scene::for_sum_of(int64_t terms) const {
  return std::max<Real>(16, repeats_ ? static_cast<Real>(terms) / 2 : std::sqrt(terms));
}

void Scene::run(const std::function<void()>& operation) {
  try {
    operation();
  } catch (const ArgumentError& error) {
    if (must_refuse_ && std::string_view(error.what()).find("overlap") != std::string_view::npos) throw Refused();
    throw;
  }
  require(!must_refuse_, "an output that overlaps itself was not refused");
}

Values Scene::result(const Array& output) {
  return output.region->after(output.layout, output.first, Values(shape_of(output.layout)));
}

void Scene::expect(const Array& output, const Values& expected, Real epsilons) {
  const Values actual = output.region->after(output.layout, output.first, expected);
  require_close("the output", actual, expected, output.layout.type, epsilons);
}

void Scene::expect(const Operand& made, DType type, const Values& expected, Real epsilons) {
  require(made.type == type, std::string("the result is ") + detail::name_of(made.type));
  require_close("the result", read(made), filled(expected), type, epsilons);
}

void Scene::finish() {
  for (const auto& [name, region] : regions_) region.require_rest_unchanged(name);
  regions_.clear();
  check_memory();
}

}  // namespace gable::test::property
