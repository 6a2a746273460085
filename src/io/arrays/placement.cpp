// The one part of src/io that knows of devices.
#include "io/arrays/conform.hpp"

namespace gable::detail {
namespace {

bool is_plain_host(const Placement& where) { return where.device.is_cpu() && where.memory == Memory::device; }

Storage on_host(const Operand& a) {
  if (!is_plain_host({a.device, a.memory}) || !is_contiguous(a) || a.conjugated) return allocate_copy(a, Device::cpu());
  open_span(a, true);
  return {a, Buffer()};
}

}  // namespace

Contents contents_of(const Operand& a) { return io::dense_contents(on_host(a)); }

Contents contents_of(const SparseOperand& a) {
  SparseStorage coo = export_arrays("save", a, SparseFormat::coo, DType::int64, IndexBase::zero);
  const auto owned = [](Storage& list) {
    const bool in_place = is_plain_host({list.operand.device, list.operand.memory}) && is_contiguous(list.operand);
    return in_place ? std::move(list) : on_host(list.operand);
  };
  const Operand shape = describe(a.type(), 2, 1, a.rows(), a.cols());
  Contents contents{Structure::sparse, shape, owned(coo.values), owned(coo.outer),
                    io::column_bits_for(io::File("save"), shape)};
  const Storage columns = owned(coo.inner);
  auto* positions = io::data_of<std::int64_t>(contents.positions);
  for (std::int64_t k = 0; k < contents.entries(); ++k) {
    positions[k] = positions[k] << contents.column_bits | io::data_of<std::int64_t>(columns)[k];
  }
  return contents;
}

Contents contents_of(const PackedOperand& a) {
  if (a.transposed || a.unit) return io::dense_contents(allocate_copy(unpack(a).operand, Device::cpu()));
  return {a.packing == Packing::symmetric ? Structure::symmetric : Structure::triangular,
          describe(a.elements.type, 2, 1, a.n, a.n), on_host(a.elements)};
}

Storage place(Contents&& contents, const Placement& where) {
  if (is_plain_host(where) && where.layout == Layout::row_major && where.stride == 0) return std::move(contents.values);
  return allocate_copy(contents.values.operand, where);
}

Csr place_sparse(Contents&& contents, const Placement& where) {
  const io::File file("load");
  const Storage offsets = file.allocate_list(DType::int64, contents.rows() + 1);
  std::int64_t* offset = io::data_of<std::int64_t>(offsets);
  std::int64_t row = 0;
  for (std::int64_t k = 0; k < contents.entries(); ++k) {
    while (row <= contents.row_of(k)) offset[row++] = k;
    io::data_of<std::int64_t>(contents.positions)[k] = contents.col_of(k);
  }
  while (row <= contents.rows()) offset[row++] = contents.entries();
  return build_csr("load",
                   {SparseFormat::csr, contents.rows(), contents.cols(), offsets.operand, contents.positions.operand,
                    contents.values.operand},
                   &where);
}

}  // namespace gable::detail
