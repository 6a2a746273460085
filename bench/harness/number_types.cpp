#include "harness/number_types.hpp"

#include <gable/complex.hpp>

#include "harness/case.hpp"
#include "harness/data.hpp"

// These cases hold terms, whose type is known at run time, so that each is compiled once for all types. The last rows
// of a result are checked against the same formula in double precision on the CPU.
namespace gable::bench {
namespace {

using detail::DType;
using detail::Op;
using detail::Operand;
using detail::Reducer;
using detail::Term;

using Formula = Term (*)(const Term& a, const Term& b);

struct NumberJob {
  const char* name;
  Formula formula;
  int inputs = 1;
  bool by_columns = false;  ///< whether a column of the result needs whole columns of the input, and not rows
};

detail::Storage random_numbers(DType type, std::int64_t rows, std::int64_t cols, Device device) {
  const auto part = [&] { return cast(term_of(random_matrix<float>(rows, cols, device, -2, 2)), real_type(type)); };
  return evaluate(cast(is_complex(type) ? apply(Op::make_complex, part(), part()) : part(), type), 2);
}

Register::Body number_case(const NumberJob& job, DType type, std::int64_t bytes) {
  return [=](Case& c) {
    constexpr std::int64_t cols = 4096;
    const std::int64_t rows = bytes / cols / static_cast<std::int64_t>(size_of(type));
    const detail::Storage a = random_numbers(type, rows, cols, c.device()),
                          b = random_numbers(type, rows, cols, c.device());
    const auto value = [&] { return job.formula(leaf(a.operand), leaf(b.operand)); };
    const bool reduces = value().shape().size() != a.operand.size();
    detail::Storage out = evaluate(!reduces && is_half(type) ? cast(value(), type) : value(), 2);
    Term result = leaf(out.operand);

    const DType wide = is_complex(type) ? DType::complex128 : DType::float64;
    const auto last_lines = [&](const Operand& x) {
      const detail::Axis axis = job.by_columns ? detail::col_axis : detail::row_axis;
      return cast(leaf(allocate_copy(slice("check", x, axis, x.shape[axis] - 3, 3), Device::cpu())), wide);
    };
    const auto complex = [](const Term& x) { return Expr<std::complex<double>>(cast(x, DType::complex128)); };
    c.measure({.gable = [&] { reduces ? void(result = value()) : assign(out.operand, value()); },
               .bytes = static_cast<double>(job.inputs * bytes + out.operand.bytes()),
               .prepare = [&] { assign(out.operand, cast(detail::constant(NAN), out.operand.type)); },
               .error =
                   [&] {
                     const Term expected = job.formula(last_lines(a.operand), last_lines(b.operand));
                     return relative_error(complex(last_lines(evaluate(result, 2).operand)), complex(expected));
                   },
               .tolerance = type == DType::bfloat16 ? 0x1p-8
                            : is_half(type)         ? 0x1p-11
                            : type == wide          ? 1e-13
                                                    : 2e-6});
  };
}

Term along(Reducer reducer, const Term& a, Per per) { return reduce(reducer, a, detail::reduced_axes(per), {}); }

constexpr NumberJob jobs_for_all[] = {
    {"multiply_add", [](const Term& a, const Term& b) { return apply(Op::add, apply(Op::multiply, a, b), a); }, 2},
    {"row_sums", [](const Term& a, const Term&) { return along(Reducer::sum, a, Per::row); }},
    {"row_norms", [](const Term& a, const Term&) { return along(Reducer::norm, a, Per::row); }},
    {"col_sums", [](const Term& a, const Term&) { return along(Reducer::sum, a, Per::col); }, 1, true}};

constexpr NumberJob jobs_for_halves[] = {
    {"gate", [](const Term& a, const Term& b) { return apply(Op::multiply, apply(Op::sigmoid, a), b); }, 2},
    {"softmax", [](const Term& a, const Term&) {
       return along_lines(detail::LineOp::softmax, a, detail::reduced_axes(Per::row));
     }}};

constexpr NumberJob jobs_for_complex[] = {
    {"divide", [](const Term& a, const Term& b) { return apply(Op::divide, a, b); }, 2},
    {"abs", [](const Term& a, const Term&) { return apply(Op::abs, a); }},
    {"exp", [](const Term& a, const Term&) { return apply(Op::exp, a); }}};

}  // namespace

NumberTypeCases::NumberTypeCases(const std::string& prefix, std::int64_t bytes) {
  for (const DType type : {DType::float16, DType::bfloat16, DType::complex64, DType::complex128}) {
    const auto add = [&](const auto& jobs) {
      for (const NumberJob& job : jobs) {
        const Register added(prefix + name_of(type) + "/" + job.name, number_case(job, type, bytes));
      }
    };
    add(jobs_for_all);
    is_half(type) ? add(jobs_for_halves) : add(jobs_for_complex);
  }
}

}  // namespace gable::bench
