// Cooperative groups: the grid, a block, and the tiles and other parts of a warp.

#pragma once
#pragma clang system_header

#include "block.h"
#include "warp.h"

namespace __gpukernel {

__GPUKERNEL_DEVICE unsigned block_threads() { return blockDim.x * blockDim.y * blockDim.z; }

__GPUKERNEL_DEVICE unsigned thread_in_block() {
  return (((threadIdx.z * blockDim.y) + threadIdx.y) * blockDim.x) + threadIdx.x;
}

// The lanes of the calling thread's tile, if a warp is cut into tiles of `size`.
__GPUKERNEL_DEVICE Mask tile_lanes(unsigned size) {
  return (WHOLE_WARP >> (warpSize - size)) << (lane() - place(size));
}

// Those of `lanes` whose `value` has the same bits as the calling thread's.
template <class T> __GPUKERNEL_DEVICE Mask lanes_alike(Mask lanes, T value) {
  uint64_t bits = 0;
  static_assert(sizeof(T) <= sizeof(bits), "only up to 64 bits can be matched");
  __builtin_memcpy(&bits, &value, sizeof(T));
  Mask alike = __ballot_sync(lanes, 1);
  for (unsigned place = 0; place < 8 * sizeof(T); ++place) {
    const bool is_set = (bits >> place & 1) != 0;
    const Mask ones = __ballot_sync(lanes, is_set);
    alike &= is_set ? ones : ~ones;
  }
  return alike;
}

} // namespace __gpukernel

namespace cooperative_groups {

// A block, or a tile whose size is known only at run time.
class thread_group {
public:
  __GPUKERNEL_DEVICE void sync() const {
    if (tile == 0) {
      __syncthreads();
    } else {
      __syncwarp(__gpukernel::tile_lanes(tile));
    }
  }
  __GPUKERNEL_DEVICE unsigned long long thread_rank() const {
    return tile == 0 ? __gpukernel::thread_in_block() : __gpukernel::place(tile);
  }
  __GPUKERNEL_DEVICE unsigned long long num_threads() const {
    return tile == 0 ? __gpukernel::block_threads() : tile;
  }
  __GPUKERNEL_DEVICE unsigned long long size() const { return num_threads(); }

  // `lanes` is 0 for the block.
  __GPUKERNEL_DEVICE explicit thread_group(unsigned lanes) : tile(lanes) {}

private:
  unsigned tile;
};

struct thread_block : thread_group {
  __GPUKERNEL_DEVICE thread_block() : thread_group(0) {}
  static __GPUKERNEL_DEVICE void sync() { __syncthreads(); }
  static __GPUKERNEL_DEVICE unsigned thread_rank() { return __gpukernel::thread_in_block(); }
  static __GPUKERNEL_DEVICE unsigned num_threads() { return __gpukernel::block_threads(); }
  static __GPUKERNEL_DEVICE unsigned size() { return num_threads(); }
  static __GPUKERNEL_DEVICE dim3 group_index() { return blockIdx; }
  static __GPUKERNEL_DEVICE dim3 thread_index() { return threadIdx; }
  static __GPUKERNEL_DEVICE dim3 dim_threads() { return blockDim; }
  static __GPUKERNEL_DEVICE dim3 group_dim() { return blockDim; }
};

struct grid_group {
  using Count = unsigned long long;
  static __GPUKERNEL_DEVICE void sync() { __gpukernel_grid_barrier(); }
  // A kernel that can reach `sync` takes no launch in which this is false.
  static __GPUKERNEL_DEVICE bool is_valid() { return true; }
  static __GPUKERNEL_DEVICE Count block_rank() {
    return (((Count{blockIdx.z} * gridDim.y) + blockIdx.y) * gridDim.x) + blockIdx.x;
  }
  static __GPUKERNEL_DEVICE Count num_blocks() { return Count{gridDim.x} * gridDim.y * gridDim.z; }
  static __GPUKERNEL_DEVICE Count thread_rank() {
    return (block_rank() * thread_block::size()) + thread_block::thread_rank();
  }
  static __GPUKERNEL_DEVICE Count num_threads() { return num_blocks() * thread_block::size(); }
  static __GPUKERNEL_DEVICE Count size() { return num_threads(); }
  static __GPUKERNEL_DEVICE dim3 block_index() { return blockIdx; }
  static __GPUKERNEL_DEVICE dim3 dim_blocks() { return gridDim; }
  static __GPUKERNEL_DEVICE dim3 group_dim() { return gridDim; }
};

template <unsigned Size, class Parent = void> class thread_block_tile : public thread_group {
  static_assert(Size > 0 && Size <= warpSize && (Size & (Size - 1)) == 0,
                "a tile's size is a power of two, and at most `warpSize`");
  using Mask = __gpukernel::Mask;
  static __GPUKERNEL_DEVICE Mask lanes() { return __gpukernel::tile_lanes(Size); }
  unsigned rank_of_tile, tiles;

public:
  __GPUKERNEL_DEVICE thread_block_tile(unsigned rank, unsigned count)
      : thread_group(Size), rank_of_tile(rank), tiles(count) {}
  template <class Other>
  __GPUKERNEL_DEVICE thread_block_tile(const thread_block_tile<Size, Other> &other)
      : thread_block_tile(other.meta_group_rank(), other.meta_group_size()) {}

  static __GPUKERNEL_DEVICE void sync() { __syncwarp(lanes()); }
  static __GPUKERNEL_DEVICE unsigned thread_rank() { return __gpukernel::place(Size); }
  static __GPUKERNEL_DEVICE constexpr unsigned num_threads() { return Size; }
  static __GPUKERNEL_DEVICE constexpr unsigned size() { return Size; }
  static __GPUKERNEL_DEVICE Mask members() { return lanes(); }
  __GPUKERNEL_DEVICE unsigned meta_group_rank() const { return rank_of_tile; }
  __GPUKERNEL_DEVICE unsigned meta_group_size() const { return tiles; }

  template <class T> __GPUKERNEL_DEVICE T shfl(T value, int from) const {
    return __shfl_sync(lanes(), value, from, Size);
  }
  template <class T> __GPUKERNEL_DEVICE T shfl_up(T value, unsigned distance) const {
    return __shfl_up_sync(lanes(), value, distance, Size);
  }
  template <class T> __GPUKERNEL_DEVICE T shfl_down(T value, unsigned distance) const {
    return __shfl_down_sync(lanes(), value, distance, Size);
  }
  template <class T> __GPUKERNEL_DEVICE T shfl_xor(T value, unsigned bits) const {
    return __shfl_xor_sync(lanes(), value, bits, Size);
  }
  __GPUKERNEL_DEVICE int any(int vote) const { return __any_sync(lanes(), vote); }
  __GPUKERNEL_DEVICE int all(int vote) const { return __all_sync(lanes(), vote); }
  __GPUKERNEL_DEVICE Mask ballot(int vote) const {
    return __ballot_sync(lanes(), vote) >> (__gpukernel::lane() - thread_rank());
  }
  template <class T> __GPUKERNEL_DEVICE Mask match_any(T value) const {
    return __gpukernel::lanes_alike(lanes(), value) >> (__gpukernel::lane() - thread_rank());
  }
  template <class T> __GPUKERNEL_DEVICE Mask match_all(T value, int &agree) const {
    agree = match_any(value) == ballot(1);
    return agree ? ballot(1) : 0;
  }
};

// Any lanes of a warp, which are ranked in their order.
class coalesced_group {
  using Mask = __gpukernel::Mask;
  Mask lanes;

  __GPUKERNEL_DEVICE Mask by_rank(Mask of_warp) const {
    Mask result = 0;
    for (unsigned rank = 0; rank < size(); ++rank) {
      result |= (of_warp >> lane_of(rank) & 1) << rank;
    }
    return result;
  }
  __GPUKERNEL_DEVICE unsigned lane_of(unsigned rank) const {
    Mask left = lanes;
    for (; rank > 0; --rank) {
      left &= left - 1;
    }
    return __builtin_ctzg(left);
  }

public:
  __GPUKERNEL_DEVICE explicit coalesced_group(Mask lanes) : lanes(lanes) {}
  __GPUKERNEL_DEVICE Mask members() const { return lanes; }
  __GPUKERNEL_DEVICE void sync() const { __syncwarp(lanes); }
  __GPUKERNEL_DEVICE unsigned thread_rank() const {
    return __builtin_popcountg(lanes & ((Mask{1} << __gpukernel::lane()) - 1));
  }
  __GPUKERNEL_DEVICE unsigned num_threads() const { return __builtin_popcountg(lanes); }
  __GPUKERNEL_DEVICE unsigned size() const { return num_threads(); }

  template <class T> __GPUKERNEL_DEVICE T shfl(T value, unsigned from) const {
    return __gpukernel::shuffle(lanes, value, lane_of(from % size()));
  }
  template <class T> __GPUKERNEL_DEVICE T shfl_up(T value, unsigned distance) const {
    return shfl(value, thread_rank() - (distance <= thread_rank() ? distance : 0));
  }
  template <class T> __GPUKERNEL_DEVICE T shfl_down(T value, unsigned distance) const {
    return shfl(value, thread_rank() + (distance < size() - thread_rank() ? distance : 0));
  }
  __GPUKERNEL_DEVICE int any(int vote) const { return __any_sync(lanes, vote); }
  __GPUKERNEL_DEVICE int all(int vote) const { return __all_sync(lanes, vote); }
  __GPUKERNEL_DEVICE Mask ballot(int vote) const { return by_rank(__ballot_sync(lanes, vote)); }
  template <class T> __GPUKERNEL_DEVICE Mask match_any(T value) const {
    return by_rank(__gpukernel::lanes_alike(lanes, value));
  }
  template <class T> __GPUKERNEL_DEVICE Mask match_all(T value, int &agree) const {
    agree = __gpukernel::lanes_alike(lanes, value) == lanes;
    return agree ? by_rank(lanes) : 0;
  }
};

__GPUKERNEL_DEVICE coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }

template <class Group, class Label>
__GPUKERNEL_DEVICE coalesced_group labeled_partition(const Group &parent, Label label) {
  return coalesced_group(__gpukernel::lanes_alike(parent.members(), label));
}

template <class Group>
__GPUKERNEL_DEVICE coalesced_group binary_partition(const Group &parent, bool side) {
  return labeled_partition(parent, side);
}

__GPUKERNEL_DEVICE thread_block_tile<1> this_thread() { return {0, 1}; }
__GPUKERNEL_DEVICE thread_block this_thread_block() { return {}; }
__GPUKERNEL_DEVICE grid_group this_grid() { return {}; }

template <unsigned Size, class Parent>
__GPUKERNEL_DEVICE thread_block_tile<Size, Parent> tiled_partition(const Parent &parent) {
  return {static_cast<unsigned>(parent.thread_rank() / Size),
          static_cast<unsigned>((parent.size() + Size - 1) / Size)};
}

__GPUKERNEL_DEVICE thread_group tiled_partition(const thread_group & /*parent*/, unsigned size) {
  return thread_group(size);
}

template <class Group> __GPUKERNEL_DEVICE void sync(const Group &group) { group.sync(); }

// The copy is done at once, so `wait` only has the threads meet.
template <class Group, class T, class Bytes>
__GPUKERNEL_DEVICE void memcpy_async(const Group &group, T *to, const T *from, const Bytes &bytes) {
  for (size_t at = group.thread_rank(); at < static_cast<size_t>(bytes); at += group.size()) {
    static_cast<char *>(static_cast<void *>(to))[at] =
        static_cast<const char *>(static_cast<const void *>(from))[at];
  }
}

template <class Group, class T>
__GPUKERNEL_DEVICE void memcpy_async(const Group &group, T *to, size_t room, const T *from,
                                     size_t count) {
  memcpy_async(group, to, from, (count < room ? count : room) * sizeof(T));
}

template <class Group> __GPUKERNEL_DEVICE void wait(const Group &group) { group.sync(); }
template <unsigned Stages, class Group> __GPUKERNEL_DEVICE void wait_prior(const Group &group) {
  group.sync();
}

template <class Group, class Call, class... Arguments>
__GPUKERNEL_DEVICE void invoke_one(const Group &group, Call &&call, Arguments &&...arguments) {
  if (group.thread_rank() == 0) {
    call(static_cast<Arguments &&>(arguments)...);
  }
}

#define __GPUKERNEL_OPERATION(name, result)                                                        \
  template <class T> struct name {                                                                 \
    __GPUKERNEL_DEVICE T operator()(T a, T b) const { return result; }                             \
  };

__GPUKERNEL_OPERATION(plus, a + b)
__GPUKERNEL_OPERATION(less, b < a ? b : a)
__GPUKERNEL_OPERATION(greater, a < b ? b : a)
__GPUKERNEL_OPERATION(bit_and, a &b)
__GPUKERNEL_OPERATION(bit_or, a | b)
__GPUKERNEL_OPERATION(bit_xor, a ^ b)

template <unsigned Size, class Parent, class T, class Combine>
__GPUKERNEL_DEVICE T reduce(const thread_block_tile<Size, Parent> &tile, T value, Combine combine) {
  for (unsigned distance = Size / 2; distance > 0; distance /= 2) {
    value = combine(value, tile.shfl_xor(value, distance));
  }
  return value;
}

template <class Group, class T, class Combine = plus<T>>
__GPUKERNEL_DEVICE T inclusive_scan(const Group &group, T value, Combine combine = {}) {
  for (unsigned distance = 1; distance < group.size(); distance *= 2) {
    const T earlier = group.shfl_up(value, distance);
    value = group.thread_rank() < distance ? value : combine(earlier, value);
  }
  return value;
}

template <class Group, class T, class Combine = plus<T>>
__GPUKERNEL_DEVICE T exclusive_scan(const Group &group, T value, Combine combine = {}) {
  const T earlier = group.shfl_up(inclusive_scan(group, value, combine), 1);
  return group.thread_rank() == 0 ? T{} : earlier;
}

template <class T, class Combine>
__GPUKERNEL_DEVICE T reduce(const coalesced_group &group, T value, Combine combine) {
  return group.shfl(inclusive_scan(group, value, combine), group.size() - 1);
}

} // namespace cooperative_groups
