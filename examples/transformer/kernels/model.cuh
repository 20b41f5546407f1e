// What the kernels and the host agree on.

#pragma once

constexpr size_t VOCABULARY = 96;
constexpr size_t WIDTH = 64;
constexpr size_t HEAD = 16;
/// The most tokens in a text.
constexpr size_t CONTEXT = 32;

/// What changes from one launch of the graph to the next.
struct Step {
  unsigned token;
  /// How many tokens came before it.
  unsigned position;
};

/// What `combine` makes of the values of a warp's lanes.
template <class Combine> __device__ float across_warp(float value, Combine combine) {
  for (int distance = 16; distance > 0; distance /= 2) {
    value = combine(value, __shfl_xor_sync(~0U, value, distance));
  }
  return value;
}

inline __device__ float warp_sum(float value) {
  return across_warp(value, [](float a, float b) { return a + b; });
}
