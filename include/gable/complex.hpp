#pragma once

#include <gable/functions.hpp>

#include <complex>

// Complex numbers from real ones. These alone must name std::complex, so <gable/gable.hpp> leaves them out.
namespace gable {

/// re + i im.
template <class A, class B>
  requires detail::Operands<A, B>
auto make_complex(A&& re, B&& im) {
  using T = detail::Common<A, B>;
  static_assert(detail::Real<T>, "the parts of a complex number are float or double");
  return detail::binary<T, std::complex<T>>(detail::Op::make_complex, std::forward<A>(re), std::forward<B>(im));
}

/// size (cos(angle) + i sin(angle)).
template <class A, class B>
  requires detail::Operands<A, B>
auto polar(A&& size, B&& angle) {
  using T = detail::Common<A, B>;
  const detail::ResultOf<T, A> r(detail::term_as<T>(std::forward<A>(size)));
  const detail::ResultOf<T, B> phi(detail::term_as<T>(std::forward<B>(angle)));
  return make_complex(r * gable::cos(phi), r * gable::sin(phi));
}

}  // namespace gable
