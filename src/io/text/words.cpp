#include "io/text/words.hpp"

#include <gable/detail/parallel.hpp>

#include <algorithm>

namespace gable::detail::io {

std::span<Word> WordRuns::add(const File& file, std::size_t count) {
  if (count > room_.size()) {
    constexpr std::size_t largest_slab = std::size_t{4} << 20;
    const std::size_t size = std::max(count, std::min(total_, largest_slab));
    slabs_.push_back(file.allocate_list(DType::int64, static_cast<std::int64_t>(size)));
    room_ = {data_of<Word>(slabs_.back()), size};
  }
  const std::span<Word> run = room_.first(count);
  room_ = room_.subspan(count);
  total_ += count;
  runs_.emplace_back(run);
  return run;
}

Storage join_words(const File& file, DType type, const std::vector<std::span<const Word>>& runs) {
  std::vector<std::size_t> starts = {0};
  for (const auto& run : runs) starts.push_back(starts.back() + run.size());
  Storage list = file.allocate_list(type, static_cast<std::int64_t>(starts.back() * sizeof(Word) / size_of(type)));
  parallel_for(std::ssize(runs), [&](std::int64_t k) {
    std::ranges::copy(std::as_bytes(runs[k]), data_of<std::byte>(list) + starts[k] * sizeof(Word));
  });
  return list;
}

}  // namespace gable::detail::io
