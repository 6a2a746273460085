#pragma once

#include <span>
#include <vector>

#include "io/bytes/file.hpp"

namespace gable::detail::io {

/// The bits of an int64 or a float64, as readers collect them while they do not yet know how many there are.
using Word = std::uint64_t;

/// Runs of words, kept in slabs that grow with them. Slabs come in huge pages, which are far quicker to fault in.
class WordRuns {
 public:
  /// Room for one more run.
  std::span<Word> add(const File& file, std::size_t count);
  const std::vector<std::span<const Word>>& runs() const { return runs_; }

 private:
  std::vector<Storage> slabs_;
  std::span<Word> room_;
  std::size_t total_ = 0;
  std::vector<std::span<const Word>> runs_;
};

/// The words of `runs` as a list of `type`.
Storage join_words(const File& file, DType type, const std::vector<std::span<const Word>>& runs);

}  // namespace gable::detail::io
