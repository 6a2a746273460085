#pragma once

#include <gable/detail/export.hpp>

#include <stdexcept>

namespace gable {

/// The base of everything that Gable throws. The message names the operation and the cause.
class GABLE_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An argument that no call could accept: a negative size, an output that overlaps itself, a malformed pattern.
class GABLE_API ArgumentError : public Error {
 public:
  using Error::Error;
};

/// Operands whose shapes do not fit together.
class GABLE_API ShapeError : public ArgumentError {
 public:
  using ArgumentError::ArgumentError;
};

/// An index or a range outside its array.
class GABLE_API IndexError : public ArgumentError {
 public:
  using ArgumentError::ArgumentError;
};

/// A device that is absent or has failed, or operands on two devices.
class GABLE_API DeviceError : public Error {
 public:
  using Error::Error;
};

/// An allocation that the device, or the pool's cap, does not allow.
class GABLE_API MemoryError : public Error {
 public:
  using Error::Error;
};

/// Numbers that the algorithm cannot work with, such as a zero pivot.
class GABLE_API NumericalError : public Error {
 public:
  using Error::Error;
};

/// A file that cannot be read or written.
class GABLE_API FileError : public Error {
 public:
  using Error::Error;
};

}  // namespace gable
