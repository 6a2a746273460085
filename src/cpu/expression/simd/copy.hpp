// Moves tiles between arrays of any layout and contiguous buffers.
namespace gable::detail::cpu::HWY_NAMESPACE {

struct CopyAxis {
  int64_t extent = 1, to = 0, from = 0;
};

template <class Word>
HWY_INLINE void copy_strided(Word* to, const Word* from, CopyAxis outer, CopyAxis inner) {
  for (int64_t j = 0; j < outer.extent; ++j) {
    for (int64_t k = 0; k < inner.extent; ++k) to[j * outer.to + k * inner.to] = from[j * outer.from + k * inner.from];
  }
}

template <class Word>
HWY_INLINE void transpose_4x4(Word* to, int64_t to_pitch, const Word* from, int64_t from_pitch) {
  using Four [[gnu::vector_size(4 * sizeof(Word))]] = Word;
  Four a, b, c, d;
  std::memcpy(&a, from, sizeof a);
  std::memcpy(&b, from + from_pitch, sizeof a);
  std::memcpy(&c, from + 2 * from_pitch, sizeof a);
  std::memcpy(&d, from + 3 * from_pitch, sizeof a);
  const Four ab_even = __builtin_shufflevector(a, b, 0, 4, 2, 6), ab_odd = __builtin_shufflevector(a, b, 1, 5, 3, 7);
  const Four cd_even = __builtin_shufflevector(c, d, 0, 4, 2, 6), cd_odd = __builtin_shufflevector(c, d, 1, 5, 3, 7);
  a = __builtin_shufflevector(ab_even, cd_even, 0, 1, 4, 5);
  b = __builtin_shufflevector(ab_odd, cd_odd, 0, 1, 4, 5);
  c = __builtin_shufflevector(ab_even, cd_even, 2, 3, 6, 7);
  d = __builtin_shufflevector(ab_odd, cd_odd, 2, 3, 6, 7);
  std::memcpy(to, &a, sizeof a);
  std::memcpy(to + to_pitch, &b, sizeof a);
  std::memcpy(to + 2 * to_pitch, &c, sizeof a);
  std::memcpy(to + 3 * to_pitch, &d, sizeof a);
}

/// One of the axes is contiguous in the source, and the other in the target.
template <class Word>
void copy_transposing(Word* to, const Word* from, CopyAxis outer, CopyAxis inner) {
  const int64_t to_pitch = outer.to * inner.to, from_pitch = outer.from * inner.from;
  // Rows that lie far apart compete for the same cache sets, so each is finished before the next.
  if (std::abs(outer.to * outer.from) < std::abs(inner.to * inner.from)) std::swap(outer, inner);
  const int64_t rows = outer.extent / 4 * 4, cols = inner.extent / 4 * 4;
  for (int64_t j = 0; j < rows; j += 4) {
    for (int64_t k = 0; k < cols; k += 4) {
      transpose_4x4(to + j * outer.to + k * inner.to, to_pitch, from + j * outer.from + k * inner.from, from_pitch);
    }
  }
  copy_strided(to + cols * inner.to, from + cols * inner.from, {inner.extent - cols, inner.to, inner.from},
               {rows, outer.to, outer.from});
  copy_strided(to + rows * outer.to, from + rows * outer.from, {outer.extent - rows, outer.to, outer.from}, inner);
}

template <class Word>
void copy_plane(Word* to, const Word* from, CopyAxis outer, CopyAxis inner) {
  if constexpr (sizeof(Word) <= 8) {
    if ((inner.to == 1 && outer.from == 1 && inner.from != 0) || (inner.from == 1 && outer.to == 1)) {
      return copy_transposing(to, from, outer, inner);
    }
  }
  if (inner.extent < 8 && outer.extent > inner.extent) return copy_strided(to, from, inner, outer);
  if (inner.to != 1 || (inner.from != 0 && inner.from != 1)) return copy_strided(to, from, outer, inner);
  for (int64_t j = 0; j < outer.extent; ++j, to += outer.to, from += outer.from) {
    if (inner.from == 0) {
      std::fill_n(to, inner.extent, *from);
    } else {
      std::memmove(to, from, inner.extent * sizeof(Word));
    }
  }
}

template <class Word>
void copy_planes(void* to, const void* from, const CopyAxis (&axes)[3]) {
  for (int64_t i = 0; i < axes[0].extent; ++i) {
    copy_plane(static_cast<Word*>(to) + i * axes[0].to, static_cast<const Word*>(from) + i * axes[0].from, axes[1],
               axes[2]);
  }
}

inline void copy_any_box(void* to, const Extents& to_strides, const void* from, const Extents& from_strides,
                         const Extents& shape, std::size_t size) {
  CopyAxis axes[3];
  int first = 3;
  for (int axis = 2; axis >= 0; --axis) {
    if (shape[axis] == 1) continue;
    if (first < 3 && to_strides[axis] == axes[first].to * axes[first].extent &&
        from_strides[axis] == axes[first].from * axes[first].extent) {
      axes[first].extent *= shape[axis];
    } else {
      axes[--first] = {shape[axis], to_strides[axis], from_strides[axis]};
    }
  }
  if (axes[0].to == 1 || axes[0].from == 1) std::swap(axes[0], axes[1]);
  if (size == 4) return copy_planes<uint32_t>(to, from, axes);
  if (size == 8) return copy_planes<uint64_t>(to, from, axes);
  if (size == 2) return copy_planes<Short>(to, from, axes);
  if (size == 16) return copy_planes<complex128>(to, from, axes);
  copy_planes<Byte>(to, from, axes);
}

inline void stream_bytes(void* target, const void* source, int64_t bytes) {
  const hn::ScalableTag<Byte> d;
  auto* to = static_cast<Byte*>(target);
  const auto* from = static_cast<const Byte*>(source);
  const int64_t head = smaller<int64_t>(-reinterpret_cast<std::uintptr_t>(to) % 64, bytes);
  const int64_t end = head + (bytes - head) / 64 * 64;
  if (head > 0) std::memcpy(to, from, head);
  for (int64_t i = head; i < end; i += hn::Lanes(d)) hn::Stream(hn::LoadU(d, from + i), d, to + i);
  if (end < bytes) std::memcpy(to + end, from + end, bytes - end);
}

inline void write_indices(int64_t* out, int64_t first, const Extents& strides, const Extents& shape) {
  // Each axis, innermost first, repeats what is written so far with an offset.
  out[0] = first;
  int64_t done = 1;
  for (int axis = 2; axis >= 0; --axis) {
    const int64_t unit = done, total = done * shape[axis];
    while (done < total) {
      const int64_t count = smaller(done, total - done), offset = done / unit * strides[axis];
#pragma omp simd
      for (int64_t i = 0; i < count; ++i) out[done + i] = out[i] + offset;
      done += count;
    }
  }
}

}  // namespace gable::detail::cpu::HWY_NAMESPACE
