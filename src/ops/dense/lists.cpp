// Products over lists of views.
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
    while (last != extents_.begin() && (--last)->reach > begin) {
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

}  // namespace

void multiply_lists(const char* operation, const Factor& alpha, const std::vector<Operand>& a,
                    const std::vector<Operand>& b, const Factor& beta, const std::vector<Operand>& c) {
  const std::int64_t bytes = check_list(operation, a, b, c);
  if (c.empty()) return;
  const OutputMap outputs(c);
  outputs.require_disjoint(operation);
  const Checked checked(operation, alpha, a[0], b[0], beta, c[0]);
  const Call call(operation, checked.device, bytes);
  const auto& kernels = call.routines<DenseKernels>();

  std::vector<Storage> copies;
  const auto input = [&](const Operand& x) {
    return outputs.overlaps_any(x) ? copies.emplace_back(scratch_copy(x)).operand : x;
  };
  std::vector<Product> small, large;
  std::vector<Operand> only_scaled;
  small.reserve(c.size());
  for (std::size_t i = 0; i < c.size(); ++i) {
    if (c[i].empty()) continue;
    if (a[i].empty() || checked.alpha.is(0)) {
      only_scaled.push_back(c[i]);
      continue;
    }
    const Product product{checked.alpha, input(a[i]), input(as_matrix(b[i])), checked.beta, as_matrix(c[i])};
    (kernels.suits_a_list(product) ? small : large).push_back(product);
  }

  if (!small.empty()) kernels.multiply_each(call, small);
  for (const Product& product : large) multiply(call, product);
  for (const Operand& output : only_scaled) scale_part(call, checked.beta, output);
}

}  // namespace gable::detail
