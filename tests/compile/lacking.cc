// Operations that a type lacks.
#include <gable/gable.hpp>

#include <complex>

using Complex = gable::Matrix<std::complex<float>>;
using Halves = gable::Matrix<gable::half>;

auto largest(const Complex& z) { return max(z); }                  // Refused: complex numbers have no order
auto rounded(const Complex& z) { return floor(z); }                // Refused: takes real numbers, not complex ones
auto narrowed(const Complex& z) { return gable::cast<float>(z); }  // Refused: use gable::real, imag or abs
auto normalized(const Complex& z) { return softmax(z); }           // Refused: softmax takes real
void fill(gable::Matrix<float>& a) { a = std::complex<float>(); }  // Refused: take its real part
void scale(gable::Matrix<float>& a) { scal(std::complex<float>(), a); }  // Refused: this alpha or beta must be real
auto mixed(const Complex& z, const gable::Matrix<double>& a) { return z + a; }  // Refused: do not mix
auto masked(const Halves& h) { return h & h; }                  // Refused: bitwise operators take integers
auto doubled(const gable::CsrMatrix<int>& s) { return s + s; }  // Refused: sparse algebra takes float
gable::CsrMatrix<gable::half> sparse;                           // Refused: a CsrMatrix holds bool

auto factored(const Halves& h) { return lu(h); }              // Refused: factorizations take float, double or
auto halved(const Halves& h) { return matmul(lower(h), h); }  // Refused: this routine takes float, double or
auto packed(gable::SymmetricPacked<std::complex<float>>& p) {
  return p.view();
}  // Refused: a packed matrix holds float or double
