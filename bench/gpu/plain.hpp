#pragma once

#include <gable/gable.hpp>

// Baselines for what the vendor's libraries lack: kernels as a framework's eager mode has them, one for each operation.
// T is float or double, and matrices are contiguous and row-major.
namespace gable::bench::plain {

enum class LineJob : std::uint8_t { sum, softmax, cumsum };

/// `group` threads take each line: 1, 32, 256 or 1024. A sum's `out` has one element for each line.
template <class T>
void over_lines(LineJob job, int group, const T* in, T* out, std::int64_t rows, std::int64_t cols, Per per);

/// out = a op b, where `b` is a row that repeats or else of a's size. `op` is '*' or '+'.
template <class T>
void combine(char op, const T* a, const T* b, T* out, std::int64_t size, std::int64_t b_size);

template <class T>
void gather_rows(const T* a, const std::int64_t* rows, T* out, std::int64_t count, std::int64_t cols);
/// With the same bits on every run, as Gable's: it sorts the rows, and a thread sums each element of a run. Atomics are
/// faster, and add in any order.
template <class T>
void scatter_add_rows(const T* values, const std::int64_t* rows, T* a, std::int64_t count, std::int64_t cols,
                      std::int64_t targets, void* workspace);
/// In bytes.
std::int64_t scatter_workspace(std::int64_t count);

// Conjugate gradients, with the scalars in device memory.
/// x += alpha p and r -= alpha q, for alpha = *rr / *pq.
void step_solution(int n, const double* rr, const double* pq, const double* p, const double* q, double* x, double* r);
/// p = r + *new_rr / *rr p.
void step_direction(int n, const double* new_rr, const double* rr, const double* r, double* p);

}  // namespace gable::bench::plain
