#include <cmath>
#include <cstring>

#include "io/arrays/conform.hpp"
#include "io/formats.hpp"
#include "io/rows/row_choice.hpp"
#include "io/text/text.hpp"

namespace gable::detail::io {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";

struct NpyHeader {
  std::string descr;
  char kind = 0;  ///< NumPy's letter: b, i, u, f, c, and others that are no numbers
  std::int64_t item_size = 0;
  bool big_endian = false;
  bool fortran_order = false;
  std::vector<std::int64_t> shape;
};

/// Reads the Python dictionary in the header.
class NpyHeaderParser {
 public:
  NpyHeaderParser(const File& file, std::string_view text) : file_(file), rest_(text) {}

  NpyHeader parse() {
    NpyHeader header;
    std::vector<std::string_view> keys;
    expect("{");
    while (!take("}")) {
      const std::string_view key = string();
      if (std::ranges::count(keys, key) != 0) malformed("another key");
      keys.push_back(key);
      expect(":");
      if (key == "descr") {
        if (take("[") || take("(")) file_.fail("a structured array is not a matrix: save one of its fields");
        header.descr = string();
      } else if (key == "fortran_order") {
        header.fortran_order = take("True");
        if (!header.fortran_order) expect("False");
      } else if (key == "shape") {
        expect("(");
        while (!take(")")) header.shape.push_back(size());
      } else {
        file_.fail("the header has the unknown key {}", shown(key));
      }
      take(",");
    }
    if (keys.size() != 3) file_.fail("the header lacks one of 'descr', 'fortran_order' and 'shape'");
    std::string_view descr = header.descr;
    header.big_endian = descr.starts_with('>');
    if (descr.find_first_of("<>|=") == 0) descr.remove_prefix(1);
    if (!descr.empty()) {
      header.kind = descr.front();
      header.item_size = to_count(descr.substr(1)).value_or(0);
    }
    return header;
  }

 private:
  bool take(std::string_view token) {
    rest_ = trimmed(rest_);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }
  void expect(std::string_view token) {
    if (!take(token)) malformed(shown(token));
  }
  std::string_view string() {
    if (take("\"")) return take_until(rest_, '"');
    expect("'");
    return take_until(rest_, '\'');
  }
  std::int64_t size() {
    const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
    const std::optional<std::int64_t> size = to_count(digits);
    if (!size) malformed("a size");
    rest_.remove_prefix(digits.size());
    take("L");  // Python 2's long integers
    if (!take(",") && !rest_.starts_with(')')) malformed("',' or ')'");
    return *size;
  }
  [[noreturn]] void malformed(std::string_view expected) const {
    file_.fail("the header is malformed: expected {} at {}", expected, shown(rest_));
  }

  const File& file_;
  std::string_view rest_;
};

NpyHeader read_npy_header(Input& in) {
  char magic[npy_magic.size()] = {};
  const std::string_view start(magic, in.read(magic, sizeof magic));
  if (start.starts_with('\x80')) in.fail("this is a Python pickle, which is never loaded");
  if (start != npy_magic) in.fail("an .npy file opens with '\\x93NUMPY', not {}", shown(start));
  const int major = in.read_value<std::uint8_t>("the version");
  const int minor = in.read_value<std::uint8_t>("the version");
  if (major < 1 || major > 3 || minor != 0) in.fail("version {}.{} of .npy is unknown", major, minor);
  std::uint32_t size = 0;
  in.read_exactly(&size, major == 1 ? 2 : 4, "the header");
  const Buffer text = in.read_announced(size, "the header");
  return NpyHeaderParser(in, {static_cast<const char*>(text.data()), size}).parse();
}

/// The elements of an array as they lie in the file, and how to make them one of Gable's types.
class NpyElements {
 public:
  NpyElements(const File& file, Buffer bytes, std::int64_t count)
      : file_(file), bytes_(std::move(bytes)), count_(count) {}

  void swap_bytes(std::int64_t item_size, std::int64_t parts) {
    char* data = static_cast<char*>(bytes_.data());
    const std::int64_t size = item_size / parts;
    parallel_ranges(count_ * parts, 1 << 16, [&](std::int64_t first, std::int64_t last) {
      const auto each = [&]<class T>(T (*swapped)(T)) {
        T* x = reinterpret_cast<T*>(data);
        for (std::int64_t k = first; k < last; ++k) x[k] = swapped(x[k]);
      };
      if (size == 8) return each(+[](std::uint64_t x) -> std::uint64_t { return __builtin_bswap64(x); });
      if (size == 4) return each(+[](std::uint32_t x) -> std::uint32_t { return __builtin_bswap32(x); });
      for (std::int64_t k = first; k < last; ++k) std::reverse(data + k * size, data + (k + 1) * size);
    });
  }

  Storage decode(std::string_view type) {
    if (type == "b1") return widen<std::uint8_t, bool>();
    if (type == "i1") return widen<std::int8_t, std::int32_t>();
    if (type == "u1") return widen<std::uint8_t, std::int32_t>();
    if (type == "i2") return widen<std::int16_t, std::int32_t>();
    if (type == "u2") return widen<std::uint16_t, std::int32_t>();
    if (type == "i4") return as_it_is(DType::int32);
    if (type == "u4") return widen<std::uint32_t, std::int64_t>();
    if (type == "i8") return as_it_is(DType::int64);
    if (type == "u8") return unsigned_64();
    if (type == "f2") return as_it_is(DType::float16);
    if (type == "f4") return as_it_is(DType::float32);
    if (type == "f8") return as_it_is(DType::float64);
    if (type == "c8") return as_it_is(DType::complex64);
    if (type == "c16") return as_it_is(DType::complex128);
    return map<long double, double>(type == "f16" ? DType::float64 : DType::complex128, [&](long double x) {
      const auto rounded = static_cast<double>(x);
      if (std::isinf(rounded) && !std::isinf(x)) refuse("a long double is out of range for float64");
      return rounded;
    });
  }

 private:
  Storage as_it_is(DType type) { return laid_over(describe(type, 1, 1, 1, count_), std::move(bytes_)); }

  template <class From, class To, class Convert>
  Storage map(DType type, const Convert& convert) const {
    Storage list = file_.allocate_list(type, count_);
    const From* from = static_cast<const From*>(bytes_.data());
    parallel_ranges(count_ * (is_complex(type) ? 2 : 1), 1 << 16, [&](std::int64_t first, std::int64_t last) {
      std::transform(from + first, from + last, data_of<To>(list) + first, convert);
    });
    return list;
  }

  template <class From, class To>
  Storage widen() const {
    return map<From, To>(dtype_of<To>, [](From x) { return static_cast<To>(x); });
  }

  Storage unsigned_64() {
    const auto* values = static_cast<const std::int64_t*>(bytes_.data());
    if (std::none_of(values, values + count_, [](std::int64_t x) { return x < 0; })) return as_it_is(DType::int64);
    return map<std::uint64_t, double>(DType::float64, [&](std::uint64_t x) {
      const auto real = static_cast<double>(x);
      if (real >= 0x1p64 || static_cast<std::uint64_t>(real) != x) {
        refuse(fmt::format("neither int64 nor float64 can hold this uint64 array, which has {}", x));
      }
      return real;
    });
  }

  void refuse(std::string_view loss) const {
    if (!file_.lossy()) file_.fail("{}; {} allows the loss", loss, option("lossy"));
  }

  const File& file_;
  Buffer bytes_;
  std::int64_t count_;
};

}  // namespace

Contents read_npy(Input& in, RowChoice* choice) {
  const NpyHeader header = read_npy_header(in);
  if (header.kind == 'O') in.fail("the array holds pickled Python objects, which are never loaded");
  const std::string type = fmt::format("{}{}", header.kind, header.item_size);
  const bool extended = sizeof(long double) == 16 && is_one_of(type, {"f16", "c32"});
  if (!extended &&
      !is_one_of(type, {"b1", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"})) {
    in.fail("elements of type {} are not numbers", shown(header.descr));
  }
  if (header.shape.size() > 3) in.fail("the array has {} dimensions, and a batch has 3", header.shape.size());

  Operand shape = describe(DType::float64, static_cast<int>(header.shape.size()), 1, 1, 1);
  std::ranges::copy_backward(header.shape, std::end(shape.shape));
  Buffer bytes = choice != nullptr
                     ? read_chosen_bytes(in, shape, header.item_size, header.fortran_order, *choice)
                     : in.read_announced(element_count(shape) * static_cast<double>(header.item_size),
                                         fmt::format("a {} array of {}", dimensions(shape), shown(header.descr)));
  const double count = element_count(shape);
  NpyElements elements(in, std::move(bytes), static_cast<std::int64_t>(count));
  if (header.big_endian) elements.swap_bytes(header.item_size, header.kind == 'c' ? 2 : 1);
  Storage list = elements.decode(type);

  shape = describe(list.operand.type, shape.rank, shape.count(), shape.rows(), shape.cols());
  Contents array = dense_contents(header.fortran_order || count == 0 ? from_fortran_order(in, std::move(list), shape)
                                                                     : laid_over(shape, std::move(list.buffer)));
  array.rounded = extended;
  return array;
}

std::optional<std::string> read_npy_string(Input& in) {
  const NpyHeader header = read_npy_header(in);
  if ((header.kind != 'S' && header.kind != 'U') || !header.shape.empty() || header.item_size > 64) return std::nullopt;
  std::string text(header.item_size * (header.kind == 'U' ? 4 : 1), '\0');
  in.read_exactly(text.data(), text.size(), "the string");
  std::erase(text, '\0');
  return text;
}

std::string npy_header(std::string_view descr, const Operand& shape) {
  std::string sizes;
  for (int axis = 3 - shape.rank; axis < 3; ++axis) {
    sizes += fmt::format("{}{}", sizes.empty() ? "" : ", ", shape.shape[axis]);
  }
  std::string text = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}", descr, sizes,
                                 shape.rank == 1 ? "," : "");
  constexpr std::size_t prefix = npy_magic.size() + 4;
  constexpr std::size_t alignment = 64;
  text.append(alignment - 1 - (prefix + text.size()) % alignment, ' ') += '\n';
  return std::string(npy_magic) + '\1' + '\0' + static_cast<char>(text.size()) + static_cast<char>(text.size() >> 8) +
         text;
}

std::string npy_header(const Operand& shape) {
  if (shape.type == DType::boolean) return npy_header("|b1", shape);
  if (shape.type == DType::bfloat16) throw FileError("an .npy file cannot hold bfloat16: cast it to float32");
  const char kind = is_complex(shape.type) ? 'c' : is_inexact(shape.type) ? 'f' : 'i';
  return npy_header(fmt::format("<{}{}", kind, shape.element_size), shape);
}

void write_npy(Output& out, Contents contents) {
  contents = to_structure(out, std::move(contents), Structure::dense);
  out.write(npy_header(contents.shape));
  out.write(bytes_of(contents.values));
}

}  // namespace gable::detail::io
