// DLPack as a producer.
#include <nanobind/stl/pair.h>

#include "arguments.hpp"
#include "bind.hpp"
#include "dlpack.hpp"

namespace gable::python {
namespace {

using Pair = std::pair<int, int>;

/// The consumer asks for no ordering, so nothing is known of its streams.
constexpr std::intptr_t unordered = -1;

Pair place_pair(const Array& a) { return {dlpack::place_of(a.device()).type, a.device().index()}; }

template <class Managed>
struct Lent {
  std::unique_ptr<Claim> claim;
  Strided elements;
  Managed managed = {};

  /// Called on any thread. The consumer's work may still be queued, and its stream may be gone.
  static void take_back(Managed* managed) {
    if (!nb::is_alive()) return;
    const nb::gil_scoped_acquire gil;
    const std::unique_ptr<Lent> lent(static_cast<Lent*>(managed->context));
    if (lent->claim->on_other_stream()) Work::release_later(std::move(lent->claim));
  }

  static void drop_if_unused(PyObject* capsule) {
    if (PyCapsule_IsValid(capsule, Managed::capsule) == 0) return;
    take_back(static_cast<Managed*>(PyCapsule_GetPointer(capsule, Managed::capsule)));
  }
};

template <class Managed>
nb::object capsule_over(const Array& a, std::unique_ptr<Claim> claim, std::uint64_t flags) {
  std::unique_ptr<Lent<Managed>> lent(new Lent<Managed>{std::move(claim), a.strided()});
  Strided& elements = lent->elements;
  Managed& managed = lent->managed;
  managed.tensor = {elements.first.data,   dlpack::place_of(a.device()), a.ndim(), dlpack::element_type_of(a.type()),
                    elements.shape.data(), elements.strides.data(),      0};
  managed.context = lent.get();
  managed.deleter = Lent<Managed>::take_back;
  if constexpr (std::is_same_v<Managed, dlpack::VersionedTensor>) {
    managed.version = dlpack::version;
    managed.flags = flags;
  }
  PyObject* capsule = PyCapsule_New(&managed, Managed::capsule, Lent<Managed>::drop_if_unused);
  if (capsule == nullptr) throw nb::python_error();
  std::ignore = lent.release();
  return nb::steal(capsule);
}

/// A claim for a consumer on `stream`, as DLPack spells it, which is made to wait for the array.
std::unique_ptr<Claim> claim_for(const Array& a, std::optional<std::intptr_t> stream) {
  if (stream && (a.device().is_cpu() ? *stream != unordered : *stream < unordered)) {
    throw ArgumentError("__dlpack__: " + std::to_string(*stream) + " names no stream of " + a.device().name());
  }
  a.computed();
  // The claim comes first, so that no new reader is put off. A consumer may ignore the mark on read-only memory.
  auto claim = std::make_unique<Claim>(a.region());
  a.compute_readers();
  if (a.device().is_cpu() || a.size() == 0) return claim;
  const std::intptr_t handle = stream.value_or(0);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): as the protocol gives it
  void* native = handle > dlpack::cuda_legacy_stream ? reinterpret_cast<void*>(handle) : nullptr;
  const Work on_consumers(Touched{a.device(), {&a, 1}}, handle == unordered ? std::nullopt : std::optional(native));
  const nb::gil_scoped_acquire gil;
  claim->note_stream(handle == unordered ? nullptr : &on_consumers.scope());
  return claim;
}

nb::object lend(const Array& own, std::optional<std::intptr_t> stream, std::optional<Pair> max_version,
                std::optional<Pair> dl_device, std::optional<bool> copy) {
  const bool moves = dl_device && *dl_device != place_pair(own);
  if (moves && dl_device->first != dlpack::cpu) {
    throw nb::buffer_error("__dlpack__: an array goes only to the CPU this way; move it with to()");
  }
  if (moves && copy == false) throw nb::buffer_error("__dlpack__: the array cannot reach the CPU with no copy");
  const bool copies = moves || copy == true;
  const Array a = copies ? own.copy(moves ? Device::cpu() : own.device()) : own;
  const bool versioned = max_version && max_version->first >= 1;
  if (a.read_only() && !versioned) {
    throw nb::buffer_error("__dlpack__: the array is read-only, which this consumer cannot be told; pass a copy()");
  }
  std::unique_ptr<Claim> claim = claim_for(a, stream);
  if (!versioned) return capsule_over<dlpack::LegacyTensor>(a, std::move(claim), 0);
  using Versioned = dlpack::VersionedTensor;
  return capsule_over<Versioned>(a, std::move(claim),
                                 (a.read_only() ? Versioned::read_only : 0) | (copies ? Versioned::copied : 0));
}

}  // namespace

void bind_lending(nb::class_<Array>& array) {
  array.def("__dlpack__", lend, nb::kw_only(), nb::arg("stream") = nb::none(), nb::arg("max_version") = nb::none(),
            nb::arg("dl_device") = nb::none(), nb::arg("copy") = nb::none());
  array.def("__dlpack_device__", place_pair);
}

}  // namespace gable::python
