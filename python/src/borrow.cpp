// Other libraries' memory, through DLPack and the buffer protocol.
#include <unordered_map>

#include "arguments.hpp"
#include "loan.hpp"

namespace gable::python {
namespace {

using dlpack::LegacyTensor;
using dlpack::VersionedTensor;

DType type_from(dlpack::ElementType given) {
  for (const DType type : element_types) {
    if (dlpack::element_type_of(type) == given) return type;
  }
  constexpr const char* families[] = {"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  const bool named = given.code < std::size(families) && given.lanes == 1;
  fail_for_type(named ? families[given.code] + std::to_string(given.bits)
                      : "DLPack's type code " + std::to_string(given.code));
}

Device device_from(dlpack::Place place) {
  const auto remembered = [&](const char* kind) {
    static std::tuple<int, int, Device> last{dlpack::cpu, 0, Device::cpu()};
    if (std::get<0>(last) != place.type || std::get<1>(last) != place.index)
      last = {place.type, place.index, Device::parse(kind + std::to_string(place.index))};
    return std::get<Device>(last);
  };
  switch (place.type) {
    case dlpack::cpu:
    case dlpack::cuda_host:
    case dlpack::rocm_host:
      return Device::cpu();
    case dlpack::cuda:
    case dlpack::cuda_managed:
      return remembered("cuda:");
    case dlpack::rocm:
      return remembered("hip:");
  }
  throw DeviceError("Gable has no back end for DLPack's device type " + std::to_string(place.type));
}

/// Contiguous, for the caller to give its strides.
Strided wrapped(const void* data, DType type, Device device, Extents shape) {
  const Operand flat = wrap(describe(type, 1, 1, 1, element_count(shape)), data, device);
  return Strided::dense(flat, std::move(shape));
}

Strided elements_of(const dlpack::Tensor& tensor) {
  const char* data = tensor.data == nullptr ? nullptr : static_cast<char*>(tensor.data) + tensor.byte_offset;
  Strided elements =
      wrapped(data, type_from(tensor.type), device_from(tensor.place), {tensor.shape, tensor.shape + tensor.ndim});
  const Operand& a = elements.first;
  const std::int64_t size = a.element_size;
  for (int i = 0; i < tensor.ndim && tensor.strides != nullptr && !a.empty(); ++i) {
    // Through bytes, since CuPy divides a negative stride by the element's size as if it had no sign.
    const auto bytes = static_cast<std::int64_t>(static_cast<std::uint64_t>(tensor.strides[i]) * size);
    if (tensor.shape[i] != 1) elements.strides[i] = bytes / size;
  }
  const std::int64_t alignment = is_complex(a.type) && a.device.is_cpu() ? size / 2 : size;
  if (!a.empty() && reinterpret_cast<std::uintptr_t>(data) % alignment != 0) {
    throw nb::buffer_error("the array's elements are not aligned; pass a copy of it");
  }
  return elements;
}

/// Memory that Gable lent is held where it first came from, and not through `tensor`. Otherwise each round trip would
/// add a link to a chain of loans.
Array on_loan(const Lender& lender, std::shared_ptr<void> tensor, const Strided& elements, bool read_only) {
  const Operand operand = elements.operand();
  auto region = std::make_shared<Region>(operand);
  region->origin = Claim::origin_of(region->range);
  std::shared_ptr<void> holder = operand.empty() ? nullptr : tensor;
  if (Region* origin = region->origin) {
    holder = std::make_shared<Claim>(origin->shared_from_this());
    if (origin->loan != nullptr) origin->loan->wait_at_end();
  }
  auto loan = std::make_shared<Loan>(lender, std::move(holder), operand.device);
  region->loan = loan.get();
  region->streams = loan->first_streams();
  region->owner = std::move(loan);
  tensor.reset();
  return {elements, std::move(region), read_only};
}

/// For the formats of Python's `struct` module.
std::optional<DType> type_of_buffer(const Py_buffer& buffer) {
  constexpr Named<DType> formats[] = {{"d", DType::float64},     {"f", DType::float32},   {"l", DType::int64},
                                      {"i", DType::int32},       {"?", DType::boolean},   {"e", DType::float16},
                                      {"Zd", DType::complex128}, {"Zf", DType::complex64}};
  for (const auto& [format, type] : formats) {
    if (format == buffer.format && std::cmp_equal(size_of(type), buffer.itemsize)) return type;
  }
  return {};
}

template <class Managed>
Array adopt(const Lender& lender, Managed* managed) {
  std::shared_ptr<void> tensor(managed, [](Managed* done) {
    const nb::error_scope raised;  // a deleter may run Python code
    if (done->deleter != nullptr) done->deleter(done);
  });
  bool read_only = false;
  if constexpr (std::is_same_v<Managed, VersionedTensor>) {
    if (managed->version.major_number != dlpack::version.major_number) {
      throw nb::buffer_error("the array comes in a version of DLPack that Gable does not know");
    }
    read_only = (managed->flags & VersionedTensor::read_only) != 0;
  }
  const Strided elements = elements_of(managed->tensor);
  return on_loan(lender, std::move(tensor), elements, read_only);
}

/// Null if the capsule holds something else.
template <class Managed>
Managed* take_from(nb::handle capsule) {
  if (PyCapsule_IsValid(capsule.ptr(), Managed::capsule) == 0) return nullptr;
  auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule.ptr(), Managed::capsule));
  PyCapsule_SetName(capsule.ptr(), Managed::used_capsule);
  return managed;
}

/// A lender whose streams are unknown orders the legacy stream after its own.
nb::object capsule_of(const Lender& lender, nb::handle object) {
  const nb::object place = object.attr("__dlpack_device__")();
  const int kind = nb::cast<int>(nb::int_(place[0]));
  const bool is_cuda = kind == dlpack::cuda || kind == dlpack::cuda_managed;
  nb::object stream = is_cuda ? nb::cast(dlpack::cuda_legacy_stream) : kind == dlpack::rocm ? nb::cast(0) : nb::none();
  if (!stream.is_none() && lender.knows_streams()) stream = nb::cast(-1);
  const nb::object method = object.attr("__dlpack__");
  try {
    return method(nb::arg("stream") = stream,
                  nb::arg("max_version") = nb::make_tuple(dlpack::version.major_number, dlpack::version.minor_number));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
  }
  return method(nb::arg("stream") = stream);  // from before DLPack 1
}

const dlpack::Exchange* exchange_in(nb::handle capsule) {
  if (PyCapsule_IsValid(capsule.ptr(), dlpack::Exchange::capsule) == 0) return nullptr;
  const auto* table =
      static_cast<const dlpack::Exchange*>(PyCapsule_GetPointer(capsule.ptr(), dlpack::Exchange::capsule));
  while (table != nullptr && table->version.major_number != dlpack::version.major_number) table = table->older;
  return table;
}

const Lender& lender_for(nb::handle type) {
  static auto* known = new std::unordered_map<PyObject*, Lender>;
  if (const auto found = known->find(type.ptr()); found != known->end()) return found->second;
  const nb::object parts = nb::module_::import_("gable._foreign").attr("lender_of")(type);
  const auto part = [&](const char* name) {
    const nb::object value = parts.attr(name);
    return value.is_none() ? nb::object() : value;
  };
  Lender lender{nb::borrow(type),
                part("adapt"),
                part("current_stream"),
                part("plain_layout"),
                exchange_in(part("exchange")),
                nb::hasattr(type, "__dlpack__"),
                nb::cast<bool>(parts.attr("is_numpy")),
                nb::cast<std::string>(parts.attr("number_type"))};
  return known->emplace(type.ptr(), std::move(lender)).first->second;
}

}  // namespace

const Lender& lender_of(nb::handle object) { return lender_for(object.type()); }

void* callers_stream(Device device) {
  if (device.is_cpu()) return nullptr;
  static Py_ssize_t modules = 0;
  static std::array<const Lender*, 2> libraries = {};
  if (const Py_ssize_t now = PyDict_Size(PyImport_GetModuleDict()); now != modules) {
    const nb::object types = nb::module_::import_("gable._foreign").attr("gpu_array_types")(device.name());
    for (std::size_t i = 0; i < libraries.size(); ++i)
      libraries[i] = i < nb::len(types) ? &lender_for(types[i]) : nullptr;
    modules = now;
  }
  for (const Lender* library : libraries) {
    if (void* stream = library != nullptr ? library->stream_on(device) : nullptr) return stream;
  }
  return nullptr;
}

void* Lender::stream_on(Device device) const {
  void* stream = nullptr;
  if (exchange == nullptr) {
    stream = PyLong_AsVoidPtr(current_stream(device.index()).ptr());
  } else if (exchange->current_stream(dlpack::place_of(device).type, device.index(), &stream) != 0) {
    throw nb::python_error();
  }
  return reinterpret_cast<std::intptr_t>(stream) == dlpack::cuda_legacy_stream ? nullptr : stream;
}

Array borrow(const Lender& lender, nb::handle object) {
  if (lender.exchange != nullptr) {
    VersionedTensor* managed = nullptr;
    if (lender.exchange->export_unordered(object.ptr(), &managed) != 0) throw nb::python_error();
    return adopt(lender, managed);
  }
  const nb::object capsule = capsule_of(lender, object);
  if (auto* managed = take_from<VersionedTensor>(capsule)) return adopt(lender, managed);
  if (auto* managed = take_from<LegacyTensor>(capsule)) return adopt(lender, managed);
  throw nb::buffer_error("__dlpack__ gave no unused DLPack capsule");
}

std::optional<Array> borrow_plain_tensor(const Lender& lender, nb::handle object) {
  if (!lender.plain_layout.is_valid() || lender.exchange == nullptr) return {};
  static const nb::handle layout = PyUnicode_InternFromString("layout"),
                          requires_grad = PyUnicode_InternFromString("requires_grad"),
                          is_neg = PyUnicode_InternFromString("is_neg");
  if (!object.attr(layout).is(lender.plain_layout) || !object.attr(requires_grad).is(Py_False) ||
      !object.attr(is_neg)().is(Py_False))
    return {};
  Array plain = borrow(lender, object);
  if (is_complex(plain.type()) && !object.attr("is_conj")().is(Py_False)) return {};
  return plain;
}

std::optional<Array> borrow_buffer(const Lender& lender, nb::handle object) {
  Py_buffer buffer;
  if (PyObject_GetBuffer(object.ptr(), &buffer, PyBUF_RECORDS_RO) != 0) {
    PyErr_Clear();
    return {};
  }
  const std::unique_ptr<Py_buffer, decltype(&PyBuffer_Release)> held(&buffer, PyBuffer_Release);
  const std::optional<DType> type = type_of_buffer(buffer);
  if (!type || reinterpret_cast<std::uintptr_t>(buffer.buf) % buffer.itemsize != 0) return {};
  Strided a = wrapped(buffer.buf, *type, Device::cpu(), {buffer.shape, buffer.shape + buffer.ndim});
  for (int i = 0; i < buffer.ndim && !a.first.empty(); ++i) {
    if (buffer.strides[i] % buffer.itemsize != 0) return {};
    if (buffer.shape[i] != 1) a.strides[i] = buffer.strides[i] / buffer.itemsize;
  }
  return on_loan(lender, std::make_shared<nb::object>(nb::borrow(object)), a, buffer.readonly != 0);
}

Loan::Loan(const Lender& lender, std::shared_ptr<void> tensor, Device device)
    : lender_(lender), tensor_(std::move(tensor)), device_(device) {
  if (device.is_cpu() || !knows_streams()) return;
  first_stream_ = lender_stream();
  first_streams_ = CallerScope(Stream::wrap(first_stream_, device), 0, false).bit();
}

Loan::~Loan() {
  if (!must_wait_) return;
  try {
    const nb::error_scope raised;
    void* stream = knows_streams() && Py_IsInitialized() != 0 ? lender_stream() : nullptr;
    const nb::gil_scoped_release others_may_run;
    // If the stream is being captured, the scope waits in a way that does not break that.
    const CallerScope all(Stream::wrap(stream, device_), every_stream, false);
    wait_quietly(device_);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a device that has failed says so at its next use
  }
}

}  // namespace gable::python
