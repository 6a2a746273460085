#pragma once

// Gable's arrays as DLPack tensors and back, with no copy.

#include <gable/matrix.hpp>
#include <gable/stream.hpp>

#include <dlpack/dlpack.h>

namespace gable {

namespace detail::dlpack {

template <class T>
constexpr DLDataType type_of() {
  static_assert(Number<T> || ClassNumber<T>, "DLPack holds bool, integers, reals and complex numbers");
  constexpr int boolean = 6;  // kDLBool, which has had its name since DLPack 0.8
  constexpr char sort = sort_of<T>;
  constexpr int code = sort == 'b'                      ? boolean
                       : sort == 'i'                    ? kDLInt
                       : sort == 'u'                    ? kDLUInt
                       : dtype_of<T> == DType::bfloat16 ? kDLBfloat
                       : sort == 'f' || Half<T>         ? kDLFloat
                                                        : kDLComplex;
  return {code, 8 * sizeof(T), 1};
}

inline std::string type_text(DLDataType type) {
  return "(code " + std::to_string(type.code) + ", bits " + std::to_string(type.bits) + ", lanes " +
         std::to_string(type.lanes) + ")";
}

struct Place {
  DLDeviceType type;
  Device::Kind kind;
  Memory memory;
};

/// DLPack has no name for HIP's managed memory, which passes as the GPU's own.
inline constexpr Place places[] = {
    {kDLCPU, Device::Kind::cpu, Memory::device},       {kDLCUDA, Device::Kind::cuda, Memory::device},
    {kDLCUDAHost, Device::Kind::cuda, Memory::pinned}, {kDLCUDAManaged, Device::Kind::cuda, Memory::managed},
    {kDLROCM, Device::Kind::hip, Memory::device},      {kDLROCMHost, Device::Kind::hip, Memory::pinned},
    {kDLROCM, Device::Kind::hip, Memory::managed}};

inline DLDevice device_of(const Operand& a) {
  for (const Place& place : places) {
    if (place.kind != a.device.kind() || place.memory != a.memory) continue;
    return {place.type, a.memory == Memory::device || place.type == kDLROCM ? a.device.index() : 0};
  }
  return {kDLCPU, 0};
}

inline const Place& place_of(DLDevice device) {
  for (const Place& place : places) {
    if (place.type == device.device_type) return place;
  }
  throw DeviceError("from_dlpack: Gable has no back end for device type " + std::to_string(device.device_type));
}

struct Export {
  Storage storage;
  DLManagedTensor managed;
};

inline DLManagedTensor* exported(Storage storage, DLDataType type) {
  // A consumer may read pinned and managed memory from the host, so those are waited for.
  open_span(storage.operand, storage.operand.device.is_cpu() || storage.operand.memory != Memory::device);
  auto* result = new Export{std::move(storage), {}};
  Operand& a = result->storage.operand;
  result->managed = {{a.data, device_of(a), a.rank, type, a.shape + 3 - a.rank, a.strides + 3 - a.rank, 0},
                     result,
                     [](DLManagedTensor* self) { delete static_cast<Export*>(self->manager_ctx); }};
  return &result->managed;
}

inline Operand imported(const DLTensor& tensor, Operand a, DLDataType type) {
  if (tensor.ndim != a.rank) {
    throw ShapeError("from_dlpack: the tensor has " + std::to_string(tensor.ndim) + " dimensions, not " +
                     std::to_string(a.rank));
  }
  if (tensor.dtype.code != type.code || tensor.dtype.bits != type.bits || tensor.dtype.lanes != 1) {
    throw ArgumentError("from_dlpack: the element type is " + type_text(tensor.dtype) + ", not " + type_text(type));
  }
  const Place& place = place_of(tensor.device);
  const std::string vendor = place.kind == Device::Kind::cuda ? "cuda:" : "hip:";
  const Device device =
      place.kind == Device::Kind::cpu ? Device::cpu() : Device::parse(vendor + std::to_string(tensor.device.device_id));
  for (int r = 0; r < a.rank; ++r) {
    a.shape[3 - a.rank + r] = tensor.shape[r];
    if (tensor.strides != nullptr) a.strides[3 - a.rank + r] = tensor.strides[r];
  }
  const char* data = tensor.data == nullptr ? nullptr : static_cast<const char*>(tensor.data) + tensor.byte_offset;
  a = tensor.strides == nullptr ? wrap(a, data, device)
                                : wrap(a, data, a.item_stride(), a.row_stride(), a.col_stride(), device);
  a.memory = place.memory;
  return a;
}

/// Gives a tensor back to its producer, once Gable's work on it is done.
inline void give_back(void* owner, Device device) noexcept {
  wait_quietly(device);
  auto* tensor = static_cast<DLManagedTensor*>(owner);
  if (tensor->deleter != nullptr) tensor->deleter(tensor);
}

}  // namespace detail::dlpack

/// A tensor over a vector, matrix or batch, which the consumer frees with its `deleter`. It keeps Gable's storage
/// alive; wrapped memory must outlive it. On a GPU, its work is on the current stream and may not be done.
template <detail::Writable X>
DLManagedTensor* to_dlpack(X&& x) {
  constexpr DLDataType type = detail::dlpack::type_of<detail::value_t<X>>();
  if constexpr (detail::Lendable<X>) {
    return detail::dlpack::exported({operand_of(x), detail::Buffer::under(operand_of(x))}, type);
  } else {
    return detail::dlpack::exported(storage_of(std::forward<X>(x)), type);
  }
}

/// A view of a tensor that stays the caller's, as in `from_dlpack<MatrixView<float>>(tensor)`. Throws ShapeError for
/// another rank, ArgumentError for another element type, and DeviceError for a device that is not there.
template <detail::Stored View>
  requires(!detail::Owning<View>)
View from_dlpack(const DLTensor& tensor) {
  using T = typename View::value_type;
  return View(detail::dlpack::imported(tensor, detail::describe<T>(View::rank, 1, 1, 1), detail::dlpack::type_of<T>()));
}

/// A tensor that was handed over. When it and the expressions over it have gone, Gable waits for the current stream,
/// and calls the tensor's deleter.
template <class View>
class ImportedTensor {
 public:
  /// Throws as `from_dlpack` does, and then the tensor stays the caller's.
  explicit ImportedTensor(DLManagedTensor* tensor)
      : operand_(operand_of(from_dlpack<View>(tensor->dl_tensor))),
        tensor_(detail::Buffer::borrowed(tensor, operand_.device, detail::dlpack::give_back)) {
    operand_.block = tensor_.block();
  }

  /// Empty once this is moved from.
  View view() const& { return tensor_.block() != nullptr ? View(operand_) : View(); }
  void view() const&& = delete;

 private:
  detail::Operand operand_;
  detail::Buffer tensor_;
};

}  // namespace gable
