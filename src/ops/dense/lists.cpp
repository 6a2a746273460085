// Products over lists of views.
#include <array>

#include "ops/dense/product.hpp"
#include "runtime/fail.hpp"

namespace gable::detail {
namespace {

/// The outputs of a list in the order of their addresses, so that finding those that an array overlaps is a search.
class OutputMap {
 public:
  explicit OutputMap(const std::vector<Operand>& outputs) : outputs_(outputs) {
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (!outputs[i].empty()) extents_.push_back(extent_of(outputs[i], i));
    }
    std::ranges::sort(extents_, {}, &Extent::begin);
    std::uintptr_t reach = 0;
    for (Extent& extent : extents_) extent.reach = reach = std::max(reach, extent.end);
  }

  /// Throws ArgumentError if two of them overlap.
  void require_disjoint(const char* operation) const {
    for (auto extent = extents_.begin(); extent != extents_.end(); ++extent) {
      if (const Extent* other = find_before(extent, outputs_[extent->index], extent->begin)) {
        fail<ArgumentError>("{}: outputs {} and {} of the list overlap", operation,
                            std::min(extent->index, other->index), std::max(extent->index, other->index));
      }
    }
  }

  bool overlaps_any(const Operand& a) const {
    const Extent extent = extent_of(a, 0);
    if (extents_.empty() || extent.end <= extents_.front().begin || extent.begin >= extents_.back().reach) return false;
    return find_before(std::ranges::lower_bound(extents_, extent.end, {}, &Extent::begin), a, extent.begin) != nullptr;
  }

 private:
  struct Extent {
    std::uintptr_t begin, end;
    std::size_t index;
    std::uintptr_t reach = 0;  ///< the largest `end` of this extent and those before it
  };

  static Extent extent_of(const Operand& a, std::size_t index) {
    const auto first = reinterpret_cast<std::uintptr_t>(a.data);
    Extent extent{first, first + a.element_size, index};
    for (const Axis axis : {row_axis, col_axis}) {
      const std::int64_t span = (a.shape[axis] - 1) * a.strides[axis] * std::int64_t{a.element_size};
      (span < 0 ? extent.begin : extent.end) += span;
    }
    return extent;
  }

  const Extent* find_before(std::vector<Extent>::const_iterator last, const Operand& a, std::uintptr_t begin) const {
    while (last != extents_.begin() && std::prev(last)->reach > begin) {
      --last;
      if (last->end > begin && overlaps(a, outputs_[last->index])) return &*last;
    }
    return nullptr;
  }

  const std::vector<Operand>& outputs_;
  std::vector<Extent> extents_;
};

/// Checks each product by itself, and gives the bytes that they move.
std::int64_t check_list(const char* operation, const std::vector<Operand>& a, const std::vector<Operand>& b,
                        const std::vector<Operand>& c) {
  if (a.size() != c.size() || b.size() != c.size()) {
    fail<ShapeError>("{}: the lists' lengths differ: {}, {} and {}", operation, a.size(), b.size(), c.size());
  }
  std::int64_t bytes = 0;
  for (std::size_t i = 0; i < c.size(); ++i) {
    if (!conforms(a[i], as_matrix(b[i]), as_matrix(c[i]))) {
      fail_product(fmt::format("{}: item {}", operation, i).c_str(), a[i], b[i], c[i]);
    }
    common_device(operation, {c[0].device, a[i].device, b[i].device, c[i].device});
    require_distinct_elements(operation, c[i]);
    bytes += a[i].bytes() + b[i].bytes() + c[i].bytes();
  }
  return bytes;
}

/// What products must have in common to be one call of the vendor's.
auto layout_of(const Product& p) {
  return std::array{p.m(),
                    p.n(),
                    p.k(),
                    p.a.row_stride(),
                    p.a.col_stride(),
                    p.b.row_stride(),
                    p.b.col_stride(),
                    p.c.row_stride(),
                    p.c.col_stride(),
                    std::int64_t{p.a.conjugated + 2 * p.b.conjugated}};
}

/// False, with nothing done, unless the vendor can take these products of one layout as they are.
bool try_as_one_call(const Call& call, std::span<const Product> alike) {
  if (alike.size() < 4 || call.find_routines<Blas>() == nullptr) return false;
  const BlasAdapter adapter(call);
  if (is_half(alike[0].a.type) && !adapter.limits().multiplies_halves) return false;
  const bool turns = !adapter.takes_by_columns(alike[0].c);
  const Product p = turns ? transposed(alike[0]) : alike[0];
  if (!on_host(p.alpha, p.beta) || !adapter.takes(p.a) || !adapter.takes(p.b) || !adapter.takes(p.c) ||
      p.k() > adapter.limits().longest_sum || p.n() > adapter.limits().largest_index) {
    return false;
  }
  std::vector<void*> addresses;
  for (const auto operand : {&Product::a, &Product::b, &Product::c}) {
    for (const Product& item : alike) addresses.push_back((item.*operand).data);
  }
  // cuBLAS cannot see addresses in device memory, and on tensor cores takes them to be aligned.
  const bool on_tensor_cores =
      is_half(p.a.type) || (p.a.type == DType::float32 && current_precision() == Precision::tf32);
  if (on_tensor_cores && !std::ranges::all_of(addresses, suits_tensor_cores)) return false;
  const Buffer on_device = call.scratch(addresses.size() * sizeof(void*));
  call.upload(on_device.data(), addresses.data(), addresses.size() * sizeof(void*));
  const auto listed = [&](const Operand& x, std::size_t place) {
    BlasMatrix matrix = adapter.matrix(x);
    matrix.data = {static_cast<void**>(on_device.data()) + place * alike.size()};
    matrix.listed = true;
    return matrix;
  };
  adapter.blas().gemm(call, std::ssize(alike), p.alpha, listed(p.a, turns ? 1 : 0), listed(p.b, turns ? 0 : 1), p.beta,
                      listed(p.c, 2));
  return true;
}

/// Small products go to Gable's kernel together, others of one layout to the vendor together, and the rest one by one.
void multiply_all(const Call& call, std::vector<Product> products) {
  const auto& kernels = call.routines<DenseKernels>();
  constexpr std::int64_t smallest_for_vendor = 32;
  const std::span large =
      std::ranges::partition(products, [](const Product& p) { return std::min(p.m(), p.n()) < smallest_for_vendor; });
  std::ranges::sort(large, {}, layout_of);
  auto left_end = large.begin();
  for (auto first = large.begin(); first != large.end();) {
    const auto last = std::ranges::upper_bound(first, large.end(), layout_of(*first), {}, layout_of);
    if (!try_as_one_call(call, {first, last})) left_end = left_end == first ? last : std::move(first, last, left_end);
    first = last;
  }
  products.resize(products.size() - (large.end() - left_end));

  const auto alone = std::ranges::partition(products, [&](const Product& p) { return kernels.suits_a_list(p); });
  if (alone.begin() != products.begin()) kernels.multiply_each(call, {products.begin(), alone.begin()});
  for (const Product& product : alone) multiply(call, product);
}

}  // namespace

void multiply_lists(const char* operation, const Multiplier& alpha, const std::vector<Operand>& a,
                    const std::vector<Operand>& b, const Multiplier& beta, const std::vector<Operand>& c) {
  const std::int64_t bytes = check_list(operation, a, b, c);
  if (c.empty()) return;
  const OutputMap outputs(c);
  outputs.require_disjoint(operation);
  const Checked checked(operation, alpha, a[0], b[0], beta, c[0]);
  const Call call(operation, checked.device, bytes);

  std::vector<Storage> copies;
  const auto input = [&](const Operand& x) {
    return outputs.overlaps_any(x) ? copies.emplace_back(scratch_copy(x)).operand : x;
  };
  std::vector<Product> products;
  std::vector<Operand> only_scaled;
  products.reserve(c.size());
  for (std::size_t i = 0; i < c.size(); ++i) {
    if (c[i].empty()) continue;
    if (a[i].empty() || checked.alpha.is(0)) {
      only_scaled.push_back(c[i]);
      continue;
    }
    products.push_back({checked.alpha, input(a[i]), input(as_matrix(b[i])), checked.beta, as_matrix(c[i])});
  }

  multiply_all(call, std::move(products));
  for (const Operand& output : only_scaled) scale_part(call, checked.beta, output);
}

}  // namespace gable::detail
