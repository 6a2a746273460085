#pragma once

#include <gable/distributed.hpp>

#include "support/support.hpp"

// Every rank runs every test. Samples are the same on all ranks, so each can work out the whole answer by itself.
namespace gable::test {

class OnRanks : public testing::Test {
 protected:
  OnRanks();

  /// Even shares; shares that grow from none on the first rank; and all rows on the middle rank.
  std::vector<Partition> splits(int64_t rows) const;
  bool is_last() const { return world.rank() == world.size() - 1; }
  /// A path in a folder that all ranks share.
  std::string at(const std::string& name) const { return folder_ + '/' + name; }
  void barrier() const;
  void TearDown() override { barrier(); }

  template <class Whole>
  auto split(const Whole& whole, const Partition& rows) const {
    using Local = detail::OwnerOf<typename Whole::value_type, Whole::rank>;
    const auto axis = Whole::rank == 1 ? detail::col_axis : detail::row_axis;
    const detail::Operand own = slice("split", operand_of(whole), axis, rows.first(), rows.count());
    return Distributed<Local>(world, Local(allocate_copy(own, world.device())));
  }
  template <class T>
  static CsrMatrix<T> own_rows(const CsrMatrix<T>& whole, const Partition& rows) {
    std::vector<int64_t> indices(rows.count());
    for (int64_t i = 0; i < rows.count(); ++i) indices[i] = rows.first() + i;
    return gather_rows(whole, indices);
  }

  Communicator world;

 private:
  std::optional<TemporaryFolder> own_folder_;
  std::string folder_;
};

/// Whether ‖a − b‖ is at most `tolerance` ‖b‖, by a plain loop, for real or complex arrays.
testing::AssertionResult agrees(const detail::Array& a, const detail::Array& b, double tolerance = 1e-13);

}  // namespace gable::test
