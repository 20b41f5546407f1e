// Shuffles and votes.
//
// CUDA code relies on warps of 32, so a subgroup of 64 is two warps to it. To HIP code a warp is
// the whole subgroup.

#pragma once

#include "base.h"

#ifdef __HIPCC__
constexpr int warpSize = __GPUKERNEL_SUBGROUP_SIZE;
#else
constexpr int warpSize = 32;
#endif

namespace __gpukernel {

#ifdef __HIPCC__
using Mask = unsigned long long;
#else
using Mask = unsigned;
#endif

constexpr uint64_t WHOLE_WARP = ~uint64_t{0} >> (64 - warpSize);

// The calling thread's lane in its warp.
__GPUKERNEL_DEVICE unsigned lane() { return __gpukernel_lane_id() % warpSize; }

// The lane of the subgroup at which the calling thread's warp starts.
__GPUKERNEL_DEVICE unsigned warp_start() {
  return warpSize == __GPUKERNEL_SUBGROUP_SIZE ? 0 : __gpukernel_lane_id() - lane();
}

template <class Bits> __GPUKERNEL_DEVICE uint64_t to_subgroup(Bits mask) {
  static_assert(sizeof(Bits) * 8 >= warpSize, "this mask has fewer bits than a warp has lanes");
  return (static_cast<uint64_t>(mask) & WHOLE_WARP) << warp_start();
}

__GPUKERNEL_DEVICE Mask to_warp(uint64_t lanes) { return (lanes >> warp_start()) & WHOLE_WARP; }

// Reads `value` from the lane `from` of the warp, a word at a time.
template <class T, class Bits> __GPUKERNEL_DEVICE T shuffle(Bits mask, T value, unsigned from) {
  static_assert(__is_trivially_copyable(T), "only plain data can be shuffled");
  unsigned words[(sizeof(T) + 3) / 4] = {};
  __builtin_memcpy(words, &value, sizeof(T));
  for (unsigned &word : words) {
    word = __gpukernel_shuffle_idx(to_subgroup(mask), word, warp_start() + from);
  }
  __builtin_memcpy(&value, words, sizeof(T));
  return value;
}

// The calling thread's place in its group of `width` lanes.
__GPUKERNEL_DEVICE unsigned place(unsigned width) {
  __gpukernel_check("the width of a shuffle is a power of two, and at most `warpSize`",
                    width - 1 < warpSize && (width & (width - 1)) == 0);
  return lane() & (width - 1);
}

} // namespace __gpukernel

template <class T, class Bits>
__GPUKERNEL_DEVICE T __shfl_sync(Bits mask, T value, int from, int width = warpSize) {
  const unsigned start = __gpukernel::lane() - __gpukernel::place(width);
  return __gpukernel::shuffle(mask, value, start + (from & (width - 1)));
}

template <class T, class Bits>
__GPUKERNEL_DEVICE T __shfl_up_sync(Bits mask, T value, unsigned distance, int width = warpSize) {
  const bool exists = distance <= __gpukernel::place(width);
  return __gpukernel::shuffle(mask, value, __gpukernel::lane() - (exists ? distance : 0));
}

template <class T, class Bits>
__GPUKERNEL_DEVICE T __shfl_down_sync(Bits mask, T value, unsigned distance, int width = warpSize) {
  const bool exists = distance < width - __gpukernel::place(width);
  return __gpukernel::shuffle(mask, value, __gpukernel::lane() + (exists ? distance : 0));
}

// A lane can read from the groups before its own, but not from those after it.
template <class T, class Bits>
__GPUKERNEL_DEVICE T __shfl_xor_sync(Bits mask, T value, int bits, int width = warpSize) {
  const unsigned lane = __gpukernel::lane();
  const unsigned end = lane - __gpukernel::place(width) + width;
  return __gpukernel::shuffle(mask, value, (lane ^ bits) < end ? lane ^ bits : lane);
}

template <class Bits> __GPUKERNEL_DEVICE __gpukernel::Mask __ballot_sync(Bits mask, int vote) {
  return __gpukernel::to_warp(__gpukernel_ballot(__gpukernel::to_subgroup(mask), vote != 0));
}

template <class Bits> __GPUKERNEL_DEVICE int __any_sync(Bits mask, int vote) {
  return __ballot_sync(mask, vote) != 0;
}

template <class Bits> __GPUKERNEL_DEVICE int __all_sync(Bits mask, int vote) {
  return __ballot_sync(mask, !vote) == 0;
}

template <class Bits> __GPUKERNEL_DEVICE int __uni_sync(Bits mask, int vote) {
  const int any = __any_sync(mask, vote);
  return __all_sync(mask, vote) == any;
}

__GPUKERNEL_DEVICE __gpukernel::Mask __activemask() {
  return __gpukernel::to_warp(__gpukernel_active_lanes());
}

template <class Bits = uint64_t>
__GPUKERNEL_DEVICE void __syncwarp(Bits mask = __gpukernel::WHOLE_WARP) {
  __gpukernel_subgroup_barrier(__gpukernel::to_subgroup(static_cast<uint64_t>(mask)));
}

#ifdef __HIPCC__

#define __GPUKERNEL_UNMASKED(name)                                                                 \
  template <class T> __GPUKERNEL_DEVICE T name(T value, int which, int width = warpSize) {         \
    return name##_sync(__gpukernel_implied_lanes(), value, which, width);                          \
  }

__GPUKERNEL_UNMASKED(__shfl)
__GPUKERNEL_UNMASKED(__shfl_up)
__GPUKERNEL_UNMASKED(__shfl_down)
__GPUKERNEL_UNMASKED(__shfl_xor)

__GPUKERNEL_DEVICE __gpukernel::Mask __ballot(int vote) {
  return __ballot_sync(__activemask(), vote);
}
__GPUKERNEL_DEVICE int __any(int vote) { return __any_sync(__activemask(), vote); }
__GPUKERNEL_DEVICE int __all(int vote) { return __all_sync(__activemask(), vote); }
__GPUKERNEL_DEVICE unsigned __lane_id() { return __gpukernel::lane(); }

#endif
