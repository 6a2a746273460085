#pragma once

#include <gable/distributed/sparse.hpp>
#include <gable/io.hpp>

namespace gable {

namespace detail::split {

template <class X>
struct LoadedRows;

template <class Local>
struct LoadedRows<Distributed<Local>> {
  static Distributed<Local> load(const std::string& path, const LoadOptions& options, const Communicator& world,
                                 const Partition* rows) {
    HostRows read_here = read(path, options, Loaded<Local>::wanted(), world, rows);
    if constexpr (SparseLike<Local>) {
      return Distributed<Local>(Sparse(read_here.rows, std::move(read_here.local)));
    } else {
      return Distributed<Local>(place(std::move(read_here)));
    }
  }
};

}  // namespace detail::split

/// A Distributed Matrix, Vector or CsrMatrix from a file, split evenly or as `rows` says. Each rank reads only its rows
/// of an .npy, and keeps only its rows of a Matrix Market file. It reads any other format whole, for a moment.
template <class X>
X load(const std::string& path, const LoadOptions& options, const Communicator& world) {
  return detail::split::LoadedRows<X>::load(path, options, world, nullptr);
}
template <class X>
X load(const std::string& path, const LoadOptions& options, const Partition& rows) {
  return detail::split::LoadedRows<X>::load(path, options, rows.communicator(), &rows);
}
template <class X>
X load(const std::string& path, const Communicator& world) {
  return load<X>(path, LoadOptions{}, world);
}
template <class X>
X load(const std::string& path, const Partition& rows) {
  return load<X>(path, LoadOptions{}, rows);
}

/// The file that `save` makes of the whole array. All ranks write their rows of an .npy, a Matrix Market file or a
/// table side by side. For other formats, gzip and pipes, rank 0 collects the array.
template <class Local>
void save(const std::string& path, const Distributed<Local>& x, const SaveOptions& options = {}) {
  detail::split::RowsWriter(x.partition().communicator(), path, options).write(split_of(x));
}

}  // namespace gable
