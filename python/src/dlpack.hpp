#pragma once

#include <gable/detail/dtype.hpp>
#include <gable/device.hpp>

// The binary layout of DLPack 1.3. Debian 12 and Ubuntu 24.04 have headers from before its versioned tensors.
namespace gable::python::dlpack {

enum DeviceType : std::int32_t { cpu = 1, cuda = 2, cuda_host = 3, rocm = 10, rocm_host = 11, cuda_managed = 13 };

struct Place {
  DeviceType type;
  std::int32_t index;
};

inline Place place_of(Device device) {
  return {device.is_cpu() ? cpu : device.kind() == Device::Kind::cuda ? cuda : rocm, device.index()};
}

struct ElementType {
  enum Code : std::uint8_t { integer = 0, natural = 1, real = 2, bfloat = 4, complex = 5, boolean = 6 };

  Code code;
  std::uint8_t bits;
  std::uint16_t lanes;

  friend bool operator==(ElementType, ElementType) = default;
};

constexpr ElementType element_type_of(detail::DType type) {
  const ElementType::Code code = type == detail::DType::boolean    ? ElementType::boolean
                                 : type == detail::DType::bfloat16 ? ElementType::bfloat
                                 : is_integer(type)                ? ElementType::integer
                                 : is_complex(type)                ? ElementType::complex
                                                                   : ElementType::real;
  return {code, static_cast<std::uint8_t>(8 * size_of(type)), 1};
}

struct Tensor {
  void* data;
  Place place;
  std::int32_t ndim;
  ElementType type;
  std::int64_t* shape;
  std::int64_t* strides;  ///< in elements; null for row-major
  std::uint64_t byte_offset;
};

struct LegacyTensor {
  static constexpr const char* capsule = "dltensor";
  static constexpr const char* used_capsule = "used_dltensor";

  Tensor tensor;
  void* context;
  void (*deleter)(LegacyTensor*);
};

struct Version {
  std::uint32_t major_number, minor_number;
};
inline constexpr Version version{1, 3};

struct VersionedTensor {
  static constexpr const char* capsule = "dltensor_versioned";
  static constexpr const char* used_capsule = "used_dltensor_versioned";
  static constexpr std::uint64_t read_only = 1, copied = 2;

  Version version;
  void* context;
  void (*deleter)(VersionedTensor*);
  std::uint64_t flags;
  Tensor tensor;
};

/// What a type offers as `__dlpack_c_exchange_api__`. Its functions give 0, or else set a Python error.
struct Exchange {
  static constexpr const char* capsule = "dlpack_exchange_api";

  Version version;
  const Exchange* older;
  void* allocate;
  int (*export_unordered)(void* object, VersionedTensor** out);
  void* import_unordered;
  void* describe_unordered;
  int (*current_stream)(DeviceType type, std::int32_t index, void** out);
};

/// How `__dlpack__` spells CUDA's legacy stream, whose handle is also 0.
inline constexpr std::intptr_t cuda_legacy_stream = 1;

}  // namespace gable::python::dlpack
