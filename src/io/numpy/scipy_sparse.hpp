#pragma once

#include <functional>
#include <vector>

#include "io/bytes/file.hpp"

// The arrays in which `scipy.sparse.save_npz` keeps a matrix.
namespace gable::detail::io {

/// The archive's array of that name, if it has one.
using FindMember = std::function<std::optional<Contents>(const std::string& name)>;

/// `format` is csr, csc, coo, bsr or dia.
Contents from_scipy_arrays(const File& file, const std::string& format, const FindMember& find);

/// The arrays of the format "csr", but for that name itself.
std::vector<std::pair<std::string, Contents>> to_scipy_arrays(const File& file, Contents sparse);

}  // namespace gable::detail::io
