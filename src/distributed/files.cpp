#include <algorithm>
#include <numeric>

#include "distributed/dense.hpp"

namespace gable::detail::split {
namespace {

/// On rank 0, the lists of all ranks one after another.
Storage collected(Group& group, const Operand& list) {
  const std::vector<std::int64_t> counts = group.gather(list.size());
  const Parcel out{0, list.data, list.bytes()};
  std::vector<Parcel> in;
  Storage all;
  if (group.rank() == 0) {
    all = detail::allocate(describe(list.type, 1, 1, 1, std::reduce(counts.begin(), counts.end())), Device::cpu());
    char* next = static_cast<char*>(all.operand.data);
    for (int rank = 0; rank < group.size(); next += in[rank++].bytes)
      in.push_back({rank, next, counts[rank] * list.element_size});
  }
  group.exchange({&out, 1}, in);
  return all;
}

}  // namespace

HostRows read(const std::string& path, const LoadOptions& options, const Wanted& wanted, const Communicator& world,
              const Partition* rows) {
  Group& group = group_of(world);
  return group.together("load", [&] {
    group.agree(rows != nullptr ? fingerprint(*rows) : "an even split");
    SomeRows found = read_rows(path, options, wanted, [&](std::int64_t total) {
      if (rows == nullptr) return even_share(total, group.rank(), group.size());
      if (rows->rows() != total)
        fail<ShapeError>("{}: the array has {} rows, where {} are needed", path, total, rows->rows());
      return range_of(*rows);
    });
    group.agree(fmt::format("a {} file of {} with {} rows",
                            found.contents.structure == Structure::sparse ? "sparse" : "dense",
                            kind_of_rows(found.contents.shape), found.total));
    return HostRows{rows != nullptr ? *rows : Partition(world, found.total), std::move(found.contents)};
  });
}

DenseStorage place(HostRows&& a) {
  Group& group = group_of(a.rows);
  return group.together("load",
                        [&] { return DenseStorage{a.rows, detail::place(std::move(a.local), group.device())}; });
}

struct RowsWriter::State {
  Communicator world;
  std::string path;
  SaveOptions options;
  bool in_parts = false;
  // Rank 0 has one of the two.
  std::optional<SharedFile> file = {};
  std::optional<Writer> writer = {};

  void write(const Partition& rows, Contents local) {
    group_of(world).agree(claim_of({rows, local.shape}));
    in_parts ? write_in_parts(rows, std::move(local)) : write_from_first(rows, local);
  }

  void write_in_parts(const Partition& rows, Contents local) {
    Group& group = group_of(world);
    const std::int64_t entries = group.total(local.entries());
    EncodedRows own = encode_rows(path, options, {std::move(local), rows.rows()}, rows.first(), entries);
    std::vector<std::int64_t> offsets(own.runs.size());
    std::ranges::transform(own.runs, offsets.begin(), &std::string_view::size);
    const std::vector<std::int64_t> lengths = group.gather(offsets);
    std::int64_t end = std::ssize(own.head);
    for (std::size_t run = 0; run < offsets.size(); ++run) {
      for (int rank = 0; rank < group.size(); end += lengths[rank++ * offsets.size() + run]) {
        if (rank == group.rank()) offsets[run] = end;
      }
    }
    if (file) own.runs.emplace_back(own.head), offsets.push_back(0);
    SharedFile::write(path, group.broadcast(file ? file->share() : ""), own.runs, offsets);
    group.agree("the end of writing");
    if (file) file->commit();
  }

  void write_from_first(const Partition& rows, const Contents& local) {
    Group& group = group_of(world);
    const bool sparse = local.structure == Structure::sparse;
    Contents whole{local.structure,
                   with_rows(local.shape, rows.rows()),
                   collected(group, local.values.operand),
                   {},
                   local.column_bits};
    if (sparse) {
      const Term shifted = apply(Op::add, leaf(local.positions.operand), constant(rows.first() << local.column_bits));
      whole.positions = collected(group, detail::evaluate(shifted, 1).operand);
    }
    if (!writer) return;
    if (!sparse) whole.values.operand = wrap(whole.shape, whole.values.operand.data, Device::cpu());
    writer->save(options.key, std::move(whole));
  }
};

RowsWriter::RowsWriter(const Communicator& world, const std::string& path, const SaveOptions& options,
                       std::ostream* stream)
    : state_(new State{world, path, options}) {
  Group& group = group_of(world);
  group.together("save", [&] {
    const bool first = group.rank() == 0;
    state_->in_parts = group.any(first && stream == nullptr && is_written_in_parts(path, options));
    if (!first) return;
    if (state_->in_parts) {
      state_->file.emplace(path);
    } else {
      state_->writer.emplace(stream != nullptr ? Writer(*stream, path, options) : Writer(path, options));
    }
  });
}

RowsWriter::~RowsWriter() = default;

void RowsWriter::write(const Dense& a) {
  group_of(state_->world).together("save", [&] { state_->write(a.rows, contents_of(a.local)); });
}

void RowsWriter::write(const Sparse& a) {
  group_of(state_->world).together("save", [&] { state_->write(a.rows(), contents_of(a.local_rows(Device::cpu()))); });
}

}  // namespace gable::detail::split
