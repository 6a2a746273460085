#include "solvers/direct/superlu.hpp"

#include "cpu/dense/openblas.hpp"
#include "runtime/fail.hpp"

// After the others, for their macros.
#include <slu_ddefs.h>
#include <slu_zdefs.h>

namespace gable::detail::direct {
namespace {

struct Statistics : SuperLUStat_t {
  Statistics() : SuperLUStat_t() { StatInit(this); }
  Statistics(const Statistics&) = delete;
  ~Statistics() { StatFree(this); }
};

Dtype_t number_kind(const Operand& a) { return is_complex(a.type) ? SLU_Z : SLU_D; }

}  // namespace

struct SuperLu::State {
  IndexList row_places, col_places;
  SuperMatrix l{}, u{};
  int info = 0;
};

SuperLu::SuperLu(Lists columns, const Operand& values, const IndexList& order, double threshold)
    : state_(new State{IndexList(order.size()), inverse_of(order)}) {
  const std::int32_t n = columns.count();
  IndexList tree(n);
  superlu_options_t options;
  set_default_options(&options);
  options.ColPerm = MY_PERMC;
  options.DiagPivotThresh = threshold;
  options.SymmetricMode = threshold < 1 ? YES : NO;
  NCformat store{columns.offsets.back(), values.data, columns.items.data(), columns.offsets.data()};
  SuperMatrix a{SLU_NC, number_kind(values), SLU_GE, n, n, &store}, permuted{};
  GlobalLU_t memory{};
  Statistics statistics;
  const OpenBlasCaller caller;
  sp_preorder(&options, &a, state_->col_places.data(), tree.data(), &permuted);
  (is_complex(values.type) ? zgstrf : dgstrf)(&options, &permuted, sp_ienv(2), sp_ienv(1), tree.data(), nullptr, 0,
                                              state_->col_places.data(), state_->row_places.data(), &state_->l,
                                              &state_->u, &memory, &statistics, &state_->info);
  Destroy_CompCol_Permuted(&permuted);
  if (state_->l.Store == nullptr) fail<MemoryError>("lu: the host has no memory for the factors");
}

SuperLu::~SuperLu() {
  Destroy_SuperNode_Matrix(&state_->l);
  Destroy_CompCol_Matrix(&state_->u);
}

bool SuperLu::has_zero_pivot() const { return state_->info != 0; }
const IndexList& SuperLu::row_places() const { return state_->row_places; }
const IndexList& SuperLu::col_places() const { return state_->col_places; }

std::int64_t SuperLu::entries() const {
  return std::int64_t{static_cast<SCformat*>(state_->l.Store)->nnz} + static_cast<NCformat*>(state_->u.Store)->nnz -
         state_->l.ncol;
}

// The diagonal of U lies in the supernodes of L.
std::complex<double> SuperLu::pivot(std::int32_t j) const {
  const auto& l = *static_cast<SCformat*>(state_->l.Store);
  const std::int64_t at = l.nzval_colptr[j] + j - l.sup_to_col[l.col_to_sup[j]];
  return state_->l.Dtype == SLU_Z ? static_cast<std::complex<double>*>(l.nzval)[at] : static_cast<double*>(l.nzval)[at];
}

void SuperLu::solve(const Operand& sides, bool adjoint) const {
  const auto n = static_cast<int>(sides.cols());
  DNformat store{n, sides.data};
  SuperMatrix b{SLU_DN, number_kind(sides), SLU_GE, n, static_cast<int>(sides.rows()), &store};
  Statistics statistics;
  int info = 0;
  const OpenBlasCaller caller;
  (is_complex(sides.type) ? zgstrs : dgstrs)(adjoint ? CONJ : NOTRANS, &state_->l, &state_->u,
                                             state_->col_places.data(), state_->row_places.data(), &b, &statistics,
                                             &info);
}

}  // namespace gable::detail::direct
