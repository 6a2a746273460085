#pragma once

// Gable's arrays as mdspans and back, with no copy. Before C++23 the mdspan is CUDA's, which plain g++ compiles too.

#include <gable/matrix.hpp>

#include <version>

#ifdef __cpp_lib_mdspan
#include <array>
#include <mdspan>
namespace gable::detail {
namespace md = ::std;
}
#else
#include <cuda/std/array>
#include <cuda/std/mdspan>
namespace gable::detail {
namespace md = ::cuda::std;
}
#endif

namespace gable {

/// What `to_mdspan` gives.
template <class T, int Rank>
using Mdspan = detail::md::mdspan<T, detail::md::dextents<std::int64_t, Rank>, detail::md::layout_stride>;

/// A vector, matrix or batch for host code (`gable::host`) or a kernel (`gable::gpu`). Throws DeviceError for the wrong
/// space, and ArgumentError for a zero or negative stride, which an mdspan cannot have.
template <detail::Lendable X, class Space>
auto to_mdspan(X&& x, Space /*space*/) {
  constexpr int rank = detail::Plain<X>::rank;
  using Result = Mdspan<detail::lent_t<X>, rank>;
  const detail::Operand& a = operand_of(x);
  detail::md::array<std::int64_t, rank> sizes{}, strides{};
  for (int r = 0; r < rank; ++r) {
    sizes[r] = a.shape[3 - rank + r];
    strides[r] = sizes[r] > 1 && !a.empty() ? a.strides[3 - rank + r] : 1;
    if (strides[r] <= 0) throw ArgumentError("to_mdspan: a stride is " + std::to_string(strides[r]) + ", not positive");
  }
  detail::open_span(a, std::is_same_v<Space, Host>);
  return Result(x.data(), typename Result::mapping_type(typename Result::extents_type(sizes), strides));
}

/// A view of any library's strided mdspan of rank 1, 2 or 3, whose memory is on `device`.
template <class M>
  requires(M::rank() >= 1 && M::rank() <= 3 && M::is_always_strided() &&
           std::is_same_v<typename M::data_handle_type, typename M::element_type*>)
auto from_mdspan(const M& m, Device device) {
  constexpr int rank = M::rank();
  using T = typename M::element_type;
  detail::Operand a = detail::describe<T>(rank, 1, 1, 1);
  for (int r = 0; r < rank; ++r) {
    a.shape[3 - rank + r] = static_cast<std::int64_t>(m.extent(r));
    a.strides[3 - rank + r] = static_cast<std::int64_t>(m.stride(r));
  }
  return detail::ViewOf<T, rank>(
      detail::wrap(a, m.data_handle(), a.item_stride(), a.row_stride(), a.col_stride(), device));
}

}  // namespace gable
