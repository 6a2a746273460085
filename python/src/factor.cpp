// Factorizations and direct solves.
#include <gable/detail/factor.hpp>

#include "bind.hpp"
#include "promotion.hpp"

namespace gable::python {
namespace {

/// The dimensions of a stack of matrices before those of each.
Extents stack_of(const Array& a) {
  const Extents shape = a.extents();
  return {shape.begin(), shape.end() - std::min(a.ndim(), 2)};
}

/// A stack as a batch, or a matrix as it is.
Array as_batch(const Array& a) {
  if (a.ndim() <= operand_ndim) return a;
  const Extents shape = a.extents();
  return a.reshaped({element_count(stack_of(a)), shape.end()[-2], shape.back()});
}

/// What a batch gave, with the dimensions of `stack` in place of the first.
Array as_stack(const Array& result, const Extents& stack) {
  if (stack.size() < 2) return result;
  const Extents shape = result.extents();
  return result.reshaped(joined(stack, {shape.begin() + 1, shape.end()}));
}

/// Shared with the views of its parts.
struct SharedFactors {
  std::shared_ptr<const Factors> factored;
  Extents stack = {};

  const Operand& matrix() const { return factored->matrix.operand; }
  /// All parts were made on one stream, so this stands for them all.
  Touched touched(std::span<const Array> others = {}) const {
    return {matrix().device, others, home_stream_of(matrix())};
  }
  Array part(const Storage& storage, int ndim) const {
    return as_stack(Array(Storage{storage.operand, Buffer::under(storage.operand)}, ndim).read_only_view(), stack);
  }
  /// `ndim` is for a matrix; a batch gives one more.
  Array result(Storage (*front)(const Factors&), int ndim) const {
    return as_stack({work(touched(), [&] { return front(*factored); }), ndim + matrix().rank - 2}, stack);
  }
};

/// The matrix in the type that it is computed in beside `other`.
Array as_operand(const char* operation, const Array& a, const Array& other) {
  require_ndim(operation, "the matrix", a, 2);
  require_one_device(operation, a.operand(), other.operand());
  const DType type = solving_type(a.type(), other.type());
  require_field(operation, type);
  return converted(operation, a, type);
}

Array as_operand(const char* operation, const Array& a) { return as_operand(operation, a, a); }

FactorKind factor_kind(bool cholesky) { return cholesky ? FactorKind::cholesky : FactorKind::lu; }

SharedFactors factors_of(const char* operation, bool cholesky, const Array& given) {
  const Array a = as_batch(as_operand(operation, given));
  return {work({a}, [&] { return std::make_shared<Factors>(factor(factor_kind(cholesky), a.operand())); }),
          stack_of(given)};
}

bool lies_by_columns(const Operand& a) { return a.row_stride() < a.col_stride(); }

/// The factors in new storage, with `matrix` as `type` and in the layout that it was factored in.
SharedFactors assembled(FactorKind kind, const Operand& matrix, DType type, bool by_columns, const Operand* permutation,
                        const Operand& status) {
  const auto f = std::make_shared<Factors>();
  f->kind = kind;
  f->matrix = allocate(describe(type, matrix.rank, matrix.count(), matrix.rows(), matrix.cols()),
                       {.device = matrix.device, .layout = by_columns ? Layout::col_major : Layout::row_major});
  assign(f->matrix.operand, cast(leaf(matrix), type));
  if (permutation != nullptr) f->extra = evaluate(cast(leaf(*permutation), DType::int32), permutation->rank);
  f->status = allocate_copy(status, status.device);
  return {f};
}

SharedFactors unpickled(const Array& stack, bool by_columns, std::optional<Array> permutation, Array status) {
  const Array matrix = as_batch(stack);
  if (stack.ndim() > operand_ndim) {
    if (permutation) permutation = permutation->reshaped({status.size(), matrix.operand().rows()});
    status = status.reshaped({status.size()});
  }
  SharedFactors f = work({matrix, permutation.value_or(status), status}, [&] {
    return assembled(factor_kind(!permutation), matrix.operand(), matrix.type(), by_columns,
                     permutation ? &permutation->operand() : nullptr, status.operand());
  });
  f.stack = stack_of(stack);
  return f;
}

/// Each matrix of `a`, as often as a stack of the shape `stack` has it.
Array spread_over(const Array& a, const Extents& stack) {
  const Extents shape = a.extents();
  return as_batch(a.view(a.strided().broadcast_to(joined(stack, {shape.end() - 2, shape.end()}))));
}

/// The same, but a single one, or a vector, stays.
Array repeated_for(const Array& a, const Extents& stack) {
  return element_count(stack_of(a)) == 1 || std::ssize(stack) < 2 ? as_batch(a) : spread_over(a, stack);
}

Operand with_first_axes_swapped(Operand a) {
  std::swap(a.shape[item_axis], a.shape[row_axis]);
  std::swap(a.strides[item_axis], a.strides[row_axis]);
  return a;
}

/// `solve(sides)` under NumPy 2's rule: only a `b` of one dimension is a vector, and a single A or B serves all items
/// of the other.
template <class Solve>
Storage solve_as_numpy(const Operand& a, const Operand& b, const Solve& solve) {
  if (b.rank == 3 && a.count() == 1 && (a.rank == 2 || b.count() != 1) && a.rows() == b.rows()) {
    const Storage side_by_side = allocate_copy(with_first_axes_swapped(b), b.device);
    Storage x = solve(reshaped(side_by_side.operand, a.rank, 1, b.rows(), b.count() * b.cols()));
    x.operand = with_first_axes_swapped(reshaped(x.operand, 3, a.cols(), b.count(), b.cols()));
    return x;
  }
  if (a.rank < b.rank) throw ShapeError("solve: a matrix of " + shape_text(a) + " does not fit " + shape_text(b));
  Operand sides = b;
  if (a.rank == 3 && b.count() == 1) {
    const Axis items = b.rank == 1 ? row_axis : item_axis;
    sides.shape[items] = a.count();
    sides.strides[items] = 0;
    sides.rank = b.rank == 1 ? 2 : 3;
  }
  return solve(sides);
}

Array solve_by_factors(const SharedFactors& given, const Array& given_b) {
  require_ndim("solve", "b", given_b, 1);
  require_one_device("solve", given.matrix(), given_b.operand());
  const Extents stack = broadcast("solve", given.stack, stack_of(given_b));
  if (given.matrix().count() != 1 && given.matrix().count() != element_count(stack)) {
    throw ShapeError("solve: factors of a stack of " + tuple_text(given.stack) + " cannot be repeated for " +
                     given_b.shape_text());
  }
  const Array b = repeated_for(converted("solve", given_b, solving_type(given.matrix().type, given_b.type())), stack);
  Storage x = work(given.touched({&b, 1}), [&] {
    const Factors& own = *given.factored;
    const SharedFactors f =
        b.type() == given.matrix().type
            ? given
            : assembled(own.kind, given.matrix(), b.type(), lies_by_columns(given.matrix()),
                        own.kind == FactorKind::lu ? &own.extra.operand : nullptr, own.status.operand);
    return solve_as_numpy(f.matrix(), b.operand(), [&](const Operand& sides) { return solve(*f.factored, sides); });
  });
  return as_stack(Array(std::move(x)), stack);
}

/// `x` if it is checked, and otherwise `x, status`.
nb::object solution_object(Solution solution, const Extents& stack, const Extents& status_stack, bool check) {
  const Array x = as_stack(Array(std::move(solution.x)), stack);
  if (check) return nb::cast(x);
  return nb::make_tuple(x, as_stack(Array(std::move(solution.status), status_stack.empty() ? 0 : 1), status_stack));
}

nb::object solve_system(const Array& given_a, const Array& given_b, std::optional<std::string_view> side, bool check) {
  constexpr Named<Triangle> triangles[] = {{"lower", Triangle::lower}, {"upper", Triangle::upper}};
  const Triangle triangle = choose("triangle", side.value_or("lower"), triangles);
  require_ndim("solve", "b", given_b, 1);
  const Extents own = stack_of(given_a), stack = broadcast("solve", own, stack_of(given_b));
  const Array a = repeated_for(as_operand("solve", given_a, given_b), stack);
  const Array b = repeated_for(converted("solve", given_b, a.type()), stack);
  Solution solution;
  const auto solve_by = [&](const auto& matrix, const Operand& sides) {
    if (check) return solve(matrix, sides);
    Solution tried = try_solve(matrix, sides);
    solution.status = std::move(tried.status);
    return std::move(tried.x);
  };
  solution.x = work({a, b}, [&] {
    return solve_as_numpy(a.operand(), b.operand(), [&](const Operand& sides) {
      return side ? solve_by(TriangularOperand{a.operand(), triangle}, sides) : solve_by(a.operand(), sides);
    });
  });
  return solution_object(std::move(solution), stack, element_count(own) == 1 ? own : stack, check);
}

nb::object inverse_of(const Array& given, bool check) {
  const Array a = as_batch(as_operand("inv", given));
  Solution solution = work({a}, [&] { return check ? Solution{inverse(a.operand())} : try_inverse(a.operand()); });
  return solution_object(std::move(solution), stack_of(given), stack_of(given), check);
}

Array lu_part(const SharedFactors& f, bool lower) {
  return as_stack(
      Array(work(f.touched(),
                 [&] { return filled_out({f.matrix(), lower ? Triangle::lower : Triangle::upper, lower}); })),
      f.stack);
}

/// The arrays of a decomposition of `stack`, and last its status unless it was `checked`. Each has `ndim` for one
/// matrix.
nb::tuple results_of(const Extents& stack, std::initializer_list<std::pair<Storage*, int>> parts, Storage& status,
                     bool checked) {
  const int batched = stack.empty() ? 0 : 1;
  nb::list arrays;
  for (const auto& [part, ndim] : parts) arrays.append(as_stack(Array(std::move(*part), ndim + batched), stack));
  if (!checked) arrays.append(as_stack(Array(std::move(status), batched), stack));
  return nb::tuple(arrays);
}

Checking checking(bool check) { return check ? Checking::yes : Checking::no; }

nb::tuple qr_of(const Array& given, std::string_view mode, bool check) {
  constexpr Named<Vectors> modes[] = {
      {"reduced", Vectors::thin}, {"complete", Vectors::complete}, {"r", Vectors::none}};
  const Vectors q = choose("mode", mode, modes);
  const Array a = as_batch(as_operand("qr", given));
  Factors f = work({a}, [&] {
    Factors found = factor_qr(a.operand(), q, checking(check));
    if (!check) found.status = finiteness(found.matrix.operand);
    return found;
  });
  return results_of(stack_of(given), {{&f.extra, 2}, {&f.matrix, 2}}, f.status, check);
}

nb::tuple eigh_of(const Array& given_a, const std::optional<Array>& given_b, bool with_vectors, bool check) {
  const Array typed_a = as_operand("eigh", given_a, given_b.value_or(given_a));
  const Array typed_b = given_b ? as_operand("eigh", *given_b, typed_a) : typed_a;
  const Extents stack = broadcast("eigh", stack_of(typed_a), stack_of(typed_b));
  const Array a = spread_over(typed_a, stack), b = given_b ? spread_over(typed_b, stack) : a;
  const Vectors vectors = with_vectors ? Vectors::thin : Vectors::none;
  Spectrum s = work({a, b}, [&] {
    return given_b ? eigenpairs(a.operand(), b.operand(), vectors, checking(check))
                   : eigenpairs(a.operand(), vectors, checking(check));
  });
  return results_of(stack, {{&s.values, 1}, {&s.left, 2}}, s.status, check);
}

nb::tuple svd_of(const Array& given, bool with_vectors, bool complete, bool check) {
  const Array a = as_batch(as_operand("svd", given));
  Spectrum s = work({a}, [&] {
    Spectrum found = singular_triplets(a.operand(),
                                       !with_vectors ? Vectors::none
                                       : complete    ? Vectors::complete
                                                     : Vectors::thin,
                                       checking(check));
    const Operand vh = adjoint(found.right.operand);
    found.right = vh.conjugated ? evaluate(leaf(vh), vh.rank) : Storage{vh, std::move(found.right.buffer)};
    return found;
  });
  return results_of(stack_of(given), {{&s.left, 2}, {&s.values, 1}, {&s.right, 2}}, s.status, check);
}

Array determinant_of(const Array& given) {
  const Array a = as_batch(as_operand("det", given));
  return as_stack({work({a}, [&] { return determinant(a.operand()); }), a.ndim() - 2}, stack_of(given));
}

nb::object fitted(const Array& given_a, const Array& given_b, std::optional<double> cutoff, bool check) {
  constexpr const char* operation = "least_squares";
  require_ndim(operation, "b", given_b, 1);
  const Extents own = stack_of(given_a), stack = broadcast(operation, own, stack_of(given_b));
  const Array a = repeated_for(as_operand(operation, given_a, given_b), stack);
  const Array b = repeated_for(converted(operation, given_b, a.type()), stack);
  Solution solution;
  solution.x = work({a, b}, [&] {
    return solve_as_numpy(a.operand(), b.operand(), [&](const Operand& sides) {
      if (check) return least_squares(a.operand(), sides, cutoff);
      Solution tried = try_least_squares(a.operand(), sides, cutoff);
      solution.status = std::move(tried.status);
      return std::move(tried.x);
    });
  });
  return solution_object(std::move(solution), stack, element_count(own) == 1 ? own : stack, check);
}

}  // namespace

void bind_factorizations(nb::module_& module) {
  nb::class_<SharedFactors>(module, "Factors")
      .def_static("of", factors_of)
      .def_static("unpickled", unpickled, nb::arg("matrix"), nb::arg("by_columns"), any("permutation"),
                  nb::arg("status"))
      .def("check", [](const SharedFactors& f) { work(f.touched(), [&] { require_pivots(*f.factored); }); })
      .def("status", [](const SharedFactors& f) { return f.part(f.factored->status, f.matrix().rank - 2); })
      .def("matrix", [](const SharedFactors& f) { return f.part(f.factored->matrix, f.matrix().rank); })
      .def("by_columns", [](const SharedFactors& f) { return lies_by_columns(f.matrix()); })
      .def("lu_part", lu_part)
      .def("solve", solve_by_factors)
      .def("inverse", [](const SharedFactors& f) { return f.result(inverse, 2); })
      .def("permutation", [](const SharedFactors& f) { return f.result(permutation, 1); })
      .def("rcond", [](const SharedFactors& f) { return f.result(rcond, 0); })
      .def("log_determinant", [](const SharedFactors& f) { return f.result(log_determinant, 0); })
      .def("determinant_sign", [](const SharedFactors& f) { return f.result(determinant_sign, 0); });
  module.def("solve", solve_system, nb::arg("a"), nb::arg("b"), any("triangle"), nb::arg("check"));
  module.def("inv", inverse_of);
  module.def("qr", qr_of);
  module.def("eigh", eigh_of, nb::arg("a"), any("b"), nb::arg("with_vectors"), nb::arg("check"));
  module.def("det", determinant_of);
  module.def("svd", svd_of);
  module.def("least_squares", fitted, nb::arg("a"), nb::arg("b"), any("cutoff"), nb::arg("check"));
}

}  // namespace gable::python
