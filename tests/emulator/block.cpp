#include "block.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace gable::emulator {
namespace {

template <class Visit>
void for_each_lane(Word lanes, const Visit& visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(std::countr_zero(lanes));
}

}  // namespace

void Block::start(unsigned index, int threads, int warp_size) {
  index_ = index;
  warp_size_ = warp_size;
  alive_ = threads;
  at_barrier_ = votes_ = 0;
  threads_.resize(threads);
  warps_.clear();
  for (int left = threads; left > 0; left -= warp_size)
    warps_.push_back({~Word{0} >> (64 - std::min(left, warp_size)), 0});
  for (int t = 0; t < threads; ++t) {
    threads_[t].index = t;
    threads_[t].fiber = nullptr;
    threads_[t].polls = 0;
  }
  spinning_.clear();
  release_block();
}

Thread* Block::next() {
  if (ready_.empty()) return nullptr;
  Thread* thread = ready_.back();
  ready_.pop_back();
  return thread;
}

void Block::release_block() {
  last_votes_ = votes_;
  at_barrier_ = votes_ = 0;
  ready_.clear();
  for (std::size_t w = 0; w < warps_.size(); ++w) {
    for_each_lane(warps_[w].alive, [&](int lane) { ready_.push_back(&threads_[w * warp_size_ + lane]); });
  }
  if (index_ % 2 == 0) std::ranges::reverse(ready_);
}

bool Block::arrive_at_barrier(int line, bool vote) {
  if (at_barrier_ > 0 && line != barrier_line_) return false;
  barrier_line_ = line;
  votes_ += vote;
  if (++at_barrier_ == alive_) release_block();
  return true;
}

void Block::try_release(Warp& warp, const Thread& member) {
  const Word group = member.mask & warp.alive;
  if ((group & ~warp.meeting) != 0) return;
  Thread* lanes = &threads_[member.index & -warp_size_];
  Word nonzero = 0;
  bool agree = true;
  for_each_lane(group, [&](int lane) {
    nonzero |= Word{lanes[lane].value != 0} << lane;
    agree &= lanes[lane].mask == member.mask && lanes[lane].operation == member.operation;
  });
  if (!agree) return;
  warp.meeting &= ~group;
  const auto first = std::ssize(ready_);
  for_each_lane(group, [&](int lane) {
    const int source = lanes[lane].source_lane;
    lanes[lane].result = {(group >> source & 1) != 0 ? lanes[source].value : ~Word{0}, nonzero};
    ready_.push_back(&lanes[lane]);
  });
  if (index_ % 2 == 0) std::reverse(ready_.begin() + first, ready_.end());
}

void Block::arrive_at_meeting(Thread& thread) {
  Warp& warp = warps_[thread.index >> std::countr_zero<unsigned>(warp_size_)];
  warp.meeting |= Word{1} << (thread.index & (warp_size_ - 1));
  try_release(warp, thread);
}

// As on a card, nothing waits for a thread that has exited.
void Block::exit(Thread& thread) {
  Warp& warp = warps_[thread.index >> std::countr_zero<unsigned>(warp_size_)];
  warp.alive &= ~(Word{1} << (thread.index & (warp_size_ - 1)));
  for_each_lane(warp.meeting, [&](int lane) { try_release(warp, threads_[(thread.index & -warp_size_) + lane]); });
  --alive_;
  if (alive_ == at_barrier_ && alive_ > 0) release_block();
}

bool Block::wake_spinning() {
  ready_.assign(spinning_.rbegin(), spinning_.rend());
  spinning_.clear();
  return !ready_.empty();
}

std::string Block::describe_waits() const {
  std::string text = fmt::format("{} of {} threads wait at a barrier", at_barrier_, alive_);
  if (at_barrier_ > 0) text += fmt::format(" on line {}", barrier_line_);
  const auto warp = std::ranges::find_if(warps_, [](const Warp& w) { return w.meeting != 0; });
  if (warp == warps_.end()) return text;
  return text + fmt::format("; in warp {}, lanes {:#x} of {:#x} wait at shuffles, votes or syncs that do not match",
                            warp - warps_.begin(), warp->meeting, warp->alive);
}

}  // namespace gable::emulator
