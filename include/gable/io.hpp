#pragma once

#include <gable/detail/io.hpp>
#include <gable/packed/matrix.hpp>
#include <gable/sparse/csr_matrix.hpp>

// Arrays in files: Matrix Market, NumPy's, Kaldi's, and tables of text, each also under gzip. A file that cannot be
// read as it was meant throws FileError, which names the file, the place and the cause.
namespace gable {

namespace detail {

/// How an owner of type X is made from a file.
template <class X>
struct Loaded {
  static_assert(Owning<X>, "load gives an owner, such as a Matrix or a CsrMatrix");
  static Wanted wanted() { return {dtype_of<value_t<X>>, Structure::dense, X::rank}; }
  static X make(Contents&& contents, const Placement& where) { return X(place(std::move(contents), where)); }
};

template <class T>
struct Loaded<CsrMatrix<T>> {
  static Wanted wanted() { return {dtype_of<T>, Structure::sparse, 2}; }
  static CsrMatrix<T> make(Contents&& contents, const Placement& where) {
    return CsrMatrix<T>(place_sparse(std::move(contents), where));
  }
};

template <class T, Packing P>
struct Loaded<Packed<T, P>> {
  static Wanted wanted() {
    return {dtype_of<T>, P == Packing::symmetric ? Structure::symmetric : Structure::triangular};
  }
  static Packed<T, P> make(Contents&& contents, const Placement& where) {
    return Packed<T, P>(Vector<T>(place(std::move(contents), where)));
  }
};

template <class X>
concept Savable = dtype_of<value_t<X>> != DType::opaque && requires(const X& x) { contents_of(operand_of(x)); };

template <class X>
X load_chosen(Reader reader, const std::string& key, const Placement& where) {
  static_assert(dtype_of<value_t<X>> != DType::opaque, "files hold bool, int32_t, int64_t, real or complex numbers");
  return Loaded<X>::make(reader.read_chosen(key, Loaded<X>::wanted()), where);
}

}  // namespace detail

/// The array in a file, as a Vector, Matrix, Batch, CsrMatrix or packed matrix of any element type. Numbers are
/// rounded to a floating-point type, but any other loss is refused unless `options.lossy` is set.
template <class X>
X load(const std::string& path, const LoadOptions& options, const Placement& where = {}) {
  return detail::load_chosen<X>({path, options}, options.key, where);
}
template <class X>
X load(const std::string& path, const Placement& where = {}) {
  return load<X>(path, LoadOptions{}, where);
}

/// The same from a stream, which is left just behind an .npy array or a Kaldi object.
template <class X>
X load(std::istream& in, const LoadOptions& options, const Placement& where = {}) {
  return detail::load_chosen<X>({in, "stream", false, options}, options.key, where);
}

/// Writes an array, a view or a sparse or packed matrix from any device, so that `load` gives the same bits. The old
/// file stays whole until the new one is. With `options.key`, an .npz or an .ark keeps its other entries.
template <detail::Savable X>
void save(const std::string& path, const X& x, const SaveOptions& options = {}) {
  detail::Writer(path, options).save(options.key, detail::contents_of(operand_of(x)));
}

/// The same to a stream, for which `options.format` is needed.
template <detail::Savable X>
void save(std::ostream& out, const X& x, const SaveOptions& options) {
  detail::Writer(out, "stream", options).save(options.key, detail::contents_of(operand_of(x)));
}

/// Goes through an .ark, an .scp, an .npz or a Kaldi model, with one entry in memory at a time:
/// `for (ArchiveReader in("feats.ark"); in.next();) use(in.key(), in.load<Matrix<float>>());`
class ArchiveReader {
 public:
  explicit ArchiveReader(const std::string& path, const LoadOptions& options = {}) : reader_(path, options) {}
  ArchiveReader(std::istream& in, const LoadOptions& options) : reader_(in, "stream", false, options) {}

  /// Moves to the next entry, at first to the first; false at the end.
  bool next() { return reader_.next(); }
  const std::string& key() const { return reader_.key(); }

  /// The current entry, once.
  template <class X>
  X load(const Placement& where = {}) {
    return detail::Loaded<X>::make(reader_.read(detail::Loaded<X>::wanted()), where);
  }

 private:
  detail::Reader reader_;
};

/// Writes a whole .ark or .npz, one entry at a time. The file appears at `close`, and without it not at all.
class ArchiveWriter {
 public:
  explicit ArchiveWriter(const std::string& path, const SaveOptions& options = {}) : writer_(path, options) {}
  ArchiveWriter(std::ostream& out, const SaveOptions& options) : writer_(out, "stream", options) {}

  /// Adds an entry.
  template <detail::Savable X>
  void save(const std::string& key, const X& x) {
    writer_.write(key, detail::contents_of(operand_of(x)));
  }
  void close() { writer_.commit(); }

 private:
  detail::Writer writer_;
};

}  // namespace gable
