#pragma once

// What the manual's code takes for granted.

#include <algorithm>
#include <array>
#include <cassert>
#include <complex>
#include <cstdio>
#include <filesystem>
#include <iostream>
#include <numeric>
#include <sstream>

#include "support/support.hpp"

namespace gb = gable;

#undef assert
#define assert(...) EXPECT_TRUE(static_cast<bool>(__VA_ARGS__))

/// Runs a block in an empty folder.
class Page : public testing::Test {
 protected:
  Page() { std::filesystem::current_path(folder_.path()); }
  ~Page() override { std::filesystem::current_path(previous_); }

 private:
  std::filesystem::path previous_ = std::filesystem::current_path();
  gb::test::TemporaryFolder folder_;
};

/// The arrays and files that each page's blocks use and do not make.
namespace given {

constexpr int n = 4;

/// Symmetric and positive definite.
template <class T = float>
gb::Matrix<T> square() {
  return gb::Matrix<T>::from_rows({{9, 1, 2, 0}, {1, 8, 0, 3}, {2, 0, 7, 1}, {0, 3, 1, 6}});
}

template <class T = float>
gb::Vector<T> vector() {
  return gb::Vector<T>::from({1, -2, 3, 5});
}

struct README {
  README() { gb::save("wine.csv", square()); }
};

struct dense {
  gb::Matrix<float> a = square(), b = square(), c = square(), l = square(), rotation = square();
  gb::Vector<float> x = vector(), y = vector();
  gb::Batch<float> poses = gb::Batch<float>::identity(3, n), turned = poses.clone();
};

struct expressions {
  int rows = n, cols = n;
  gb::Matrix<float> a = square(), b = square(), h = square(), y = square(), cell = square(), hidden = square();
  gb::Vector<float> bias = vector();
};

struct factorizations {
  gb::Matrix<float> a = square(), b = square(), c = square(), g = square(), tall = square(), vectors = square();
  gb::Batch<float> covariances = gb::Batch<float>::identity(n, n), items = covariances.clone();
};

struct files : README {
  files() {
    gb::save("graph.mtx.gz", gb::poisson<float>(2));
    gb::ArchiveWriter archive("feats.ark", {.index = "feats.scp"});
    archive.save("utt7", square());
    archive.close();
  }
};

struct migrating {
  int n = given::n;
  gb::Matrix<double> a = square<double>(), b = square<double>();
  gb::Vector<double> x = vector<double>(), y = vector<double>();
  gb::CsrMatrix<double> s = gb::CsrMatrix<double>::from_dense(a);
};

struct packed {
  int n = given::n;
  gb::Matrix<float> frames = square();
  gb::Matrix<double> a = square<double>();
  gb::Vector<double> x = vector<double>(), y = vector<double>();
};

struct precision {
  gb::Matrix<float> a = square(), b = square(), g = square();
};

struct solvers {
  gb::CsrMatrix<double> a = gb::poisson<double>(4);
  gb::Vector<double> b = gb::Vector<double>::full(a.rows(), 1), x = gb::zeros_like(b);
};

struct sparse {
  gb::Matrix<float> b = gb::Matrix<float>::identity(3), c = b.clone();
  gb::Vector<float> x = gb::Vector<float>::full(3, 1);
};

}  // namespace given
