#pragma once

#include <gable/expression.hpp>

#include <tuple>

namespace gable {

namespace detail {

/// One output of `assign`. An owner with no storage gets `fresh`, once all has been written.
template <class Out, class X>
Assignment assignment(Out& out, X&& x, Storage& fresh) {
  static_assert(Writable<Out&>, "assign writes vectors, matrices and batches that are not read-only");
  Term value = term_as<value_t<Out>>(std::forward<X>(x));
  if constexpr (Owning<Out> && Shaped<X>) {
    if (!has_storage(out)) {
      fresh = allocate_for(value, Out::rank);
      return {fresh.operand, std::move(value)};
    }
  }
  return {operand_of(out), std::move(value)};
}

template <class X, class Out>
void adopt_if_fresh(Out& out, Storage& fresh) {
  if constexpr (Owning<Out> && Shaped<X>) {
    if (!has_storage(out)) out = Out(std::move(fresh));
  }
}

}  // namespace detail

/// Writes each value to its output, as if all inputs were read first. Outputs of one shape take one pass, in which a
/// named expression that several values hold is computed once:
///
///   auto new_cell = sigmoid(f) * cell + sigmoid(i) * tanh(g);
///   assign(std::tie(cell, hidden), new_cell, sigmoid(o) * tanh(new_cell));
///
/// Temporary views go in a `std::tuple(a.row(0), a.row(1))`. Throws ArgumentError if two outputs overlap.
template <class... Outputs, detail::Value... Values>
void assign(std::tuple<Outputs...> outputs, Values&&... values) {
  static_assert(sizeof...(Outputs) == sizeof...(Values) && sizeof...(Values) > 0,
                "assign takes a value for each output");
  static_assert(((std::is_lvalue_reference_v<Outputs> || !detail::Owning<Outputs>) && ...),
                "what is written to a temporary owner is lost");
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    detail::Storage fresh[sizeof...(I)];
    const detail::Assignment all[] = {
        detail::assignment(std::get<I>(outputs), std::forward<Values>(values), fresh[I])...};
    detail::assign_together(all, sizeof...(I));
    (detail::adopt_if_fresh<Values>(std::get<I>(outputs), fresh[I]), ...);
  }(std::index_sequence_for<Values...>());
}

}  // namespace gable
