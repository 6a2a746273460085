#pragma once

// Wide loads and stores, and what each tells the caches.
namespace gable::detail::gpu {

/// N elements that move as one access, or as several of 16 bytes. Their size is a power of two.
template <class T, int N>
struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Pack {
  T items[N];

  __device__ T& operator[](int i) { return items[i]; }
  __device__ const T& operator[](int i) const { return items[i]; }
};

enum class Cache {
  normal,
  streaming,  ///< touched once, so first to be evicted
  coherent    ///< past L1, for what another block of this launch wrote
};

#ifdef __CUDA_ARCH__
// clang-format off
template <int Bytes> struct WordOf { using type = int4; };
template <> struct WordOf<8> { using type = int2; };
template <> struct WordOf<4> { using type = int; };
template <> struct WordOf<2> { using type = short; };
template <> struct WordOf<1> { using type = char; };
// clang-format on

template <class T, class Load>
__device__ inline T load_in_words(const T* from, const Load& load_word) {
  using Word = typename WordOf<alignof(T)>::type;
  Word words[sizeof(T) / sizeof(Word)];
#pragma unroll
  for (int i = 0; i < sizeof(T) / sizeof(Word); ++i) words[i] = load_word(reinterpret_cast<const Word*>(from) + i);
  T value;
  memcpy(&value, words, sizeof(T));
  return value;
}
#endif

template <Cache Hint = Cache::normal, class T>
__device__ inline T load(const T* from) {
#ifdef __CUDA_ARCH__
  if constexpr (Hint != Cache::normal) {
    using Word = typename WordOf<alignof(T)>::type;
    return load_in_words(from, [](const Word* word) { return Hint == Cache::streaming ? __ldcs(word) : __ldcg(word); });
  }
#endif
  return *from;
}

template <Cache Hint = Cache::normal, class T>
__device__ inline void store(T* to, const T& value) {
#ifdef __CUDA_ARCH__
  if constexpr (Hint == Cache::streaming) {
    using Word = typename WordOf<alignof(T)>::type;
    Word words[sizeof(T) / sizeof(Word)];
    memcpy(words, &value, sizeof(T));
#pragma unroll
    for (int i = 0; i < sizeof(T) / sizeof(Word); ++i) __stcs(reinterpret_cast<Word*>(to) + i, words[i]);
    return;
  }
#endif
  *to = value;
}

/// `from` and `to` are aligned as a Pack is.
template <int N, Cache Hint = Cache::normal, class T>
__device__ inline Pack<T, N> load_pack(const T* from) {
  return load<Hint>(reinterpret_cast<const Pack<T, N>*>(from));
}
template <Cache Hint = Cache::normal, class T, int N>
__device__ inline void store_pack(T* to, const Pack<T, N>& pack) {
  store<Hint>(reinterpret_cast<Pack<T, N>*>(to), pack);
}

}  // namespace gable::detail::gpu
