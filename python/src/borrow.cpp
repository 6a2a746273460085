// DLPack as a consumer.
#include <gable/detail/foreign_streams.hpp>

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
  switch (place.type) {
    case dlpack::cpu:
    case dlpack::cuda_host:
    case dlpack::rocm_host:
      return Device::cpu();
    case dlpack::cuda:
    case dlpack::cuda_managed:
      return Device::parse("cuda:" + std::to_string(place.index));
    case dlpack::rocm:
      return Device::parse("hip:" + std::to_string(place.index));
  }
  throw DeviceError("Gable has no back end for DLPack's device type " + std::to_string(place.type));
}

Operand operand_from(const dlpack::Tensor& tensor) {
  Extents extents;
  for (int i = 0; i < tensor.ndim; ++i) extents.add(tensor.shape[i]);
  const char* data = tensor.data == nullptr ? nullptr : static_cast<char*>(tensor.data) + tensor.byte_offset;
  Operand a = wrap(shape_from(type_from(tensor.type), extents), data, device_from(tensor.place));
  const std::int64_t size = a.element_size;
  for (int i = 0; i < tensor.ndim && tensor.strides != nullptr && !a.empty(); ++i) {
    // Through bytes, since CuPy divides a negative stride by the element's size as if it had no sign.
    const auto bytes = static_cast<std::int64_t>(static_cast<std::uint64_t>(tensor.strides[i]) * size);
    if (tensor.shape[i] != 1) a.strides[3 - tensor.ndim + i] = bytes / size;
  }
  const std::int64_t alignment = is_complex(a.type) && a.device.is_cpu() ? size / 2 : size;
  if (!a.empty() && reinterpret_cast<std::uintptr_t>(data) % alignment != 0) {
    throw nb::buffer_error("the array's elements are not aligned; pass a copy of it");
  }
  return a;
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
  const Operand operand = operand_from(managed->tensor);
  const auto loan = std::make_shared<Loan>(lender, std::move(tensor), managed->tensor.place, operand.device);
  return {operand, managed->tensor.ndim, loan, read_only, loan.get()};
}

/// Null if the capsule holds something else.
template <class Managed>
Managed* take_from(nb::handle capsule) {
  if (PyCapsule_IsValid(capsule.ptr(), Managed::capsule) == 0) return nullptr;
  auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule.ptr(), Managed::capsule));
  PyCapsule_SetName(capsule.ptr(), Managed::used_capsule);
  return managed;
}

/// The lender orders the legacy stream after its own.
nb::object capsule_of(nb::handle object) {
  const int place = nb::cast<int>(nb::int_(object.attr("__dlpack_device__")()[0]));
  const nb::object stream = place == dlpack::cuda || place == dlpack::cuda_managed
                                ? nb::cast(dlpack::cuda_legacy_stream)
                            : place == dlpack::rocm ? nb::cast(0)
                                                    : nb::none();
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

}  // namespace

const Lender& lender_of(nb::handle object) {
  static auto* known = new std::unordered_map<PyTypeObject*, Lender>;
  if (const auto found = known->find(Py_TYPE(object.ptr())); found != known->end()) return found->second;
  const nb::object parts = nb::module_::import_("gable._foreign").attr("lender_of")(object.type());
  const auto part = [&](const char* name) {
    const nb::object value = parts.attr(name);
    return value.is_none() ? nb::object() : value;
  };
  Lender lender{nb::borrow(object.type()), part("adapt"), part("current_stream"), exchange_in(part("exchange"))};
  return known->emplace(Py_TYPE(object.ptr()), std::move(lender)).first->second;
}

Array borrow(const Lender& lender, nb::handle object) {
  if (lender.exchange != nullptr) {
    VersionedTensor* managed = nullptr;
    if (lender.exchange->export_unordered(object.ptr(), &managed) != 0) throw nb::python_error();
    return adopt(lender, managed);
  }
  const nb::object capsule = capsule_of(object);
  if (auto* managed = take_from<VersionedTensor>(capsule)) return adopt(lender, managed);
  if (auto* managed = take_from<LegacyTensor>(capsule)) return adopt(lender, managed);
  throw nb::buffer_error("__dlpack__ gave no unused DLPack capsule");
}

Loan::Loan(const Lender& lender, std::shared_ptr<void> tensor, dlpack::Place place, Device device)
    : lender_(lender), tensor_(std::move(tensor)), place_(place), device_(device) {
  if (device.is_cpu() || !knows_streams()) return;
  first_stream_ = lender_stream();
  if (lender.exchange != nullptr) order(Stream::wrap(first_stream_, device), current_stream(device));
}

Loan::~Loan() {
  if (!must_wait_) return;
  const nb::gil_scoped_release others_may_run;
  wait_quietly(device_);
}

void* Loan::lender_stream() const {
  void* stream = nullptr;
  if (lender_.exchange == nullptr) {
    stream = PyLong_AsVoidPtr(lender_.current_stream(place_.index).ptr());
  } else if (lender_.exchange->current_stream(place_.type, place_.index, &stream) != 0) {
    throw nb::python_error();
  }
  return reinterpret_cast<std::intptr_t>(stream) == dlpack::cuda_legacy_stream ? nullptr : stream;
}

void* Loan::begin_use() {
  if (device_.is_cpu()) return nullptr;
  void* stream = knows_streams() ? lender_stream() : nullptr;
  must_wait_ = must_wait_ || !knows_streams() || stream != first_stream_;
  return stream;
}

}  // namespace gable::python
