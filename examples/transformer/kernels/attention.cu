#include "model.cuh"

/// How far each pair of a head's numbers turns from one position to the next.
__constant__ float frequencies[HEAD / 2];

/// Turns the query and the key in `qkv` by their position, and puts the key and the value in the
/// cache. It takes a thread for each pair.
__global__ void append(const Step *step, float2 *qkv, float2 *keys, float2 *values) {
  const size_t pair = threadIdx.x, pairs = WIDTH / 2;
  const float angle = step->position * frequencies[pair % (HEAD / 2)];
  const auto turned = [c = cosf(angle), s = sinf(angle)](float2 it) {
    return make_float2(it.x * c - it.y * s, it.x * s + it.y * c);
  };
  qkv[pair] = turned(qkv[pair]);
  keys[step->position * pairs + pair] = turned(qkv[pairs + pair]);
  values[step->position * pairs + pair] = qkv[2 * pairs + pair];
}

/// Mixes the cached values. It takes a block for each head, with a thread for each position.
__global__ void attend(const Step *step, const float *query, const float *keys, const float *values,
                       float *mixed) {
  static_assert(CONTEXT == 32, "a block is one warp");
  const size_t head = blockIdx.x * HEAD, own = threadIdx.x * WIDTH + head;
  const bool exists = threadIdx.x <= step->position;
  float score = exists ? 0 : -INFINITY;
  for (size_t i = 0; exists && i < HEAD; i++) {
    score += query[head + i] * keys[own + i] / sqrtf(HEAD);
  }
  const float weight =
      expf(score - across_warp(score, [](float a, float b) { return fmaxf(a, b); }));
  const float total = warp_sum(weight);
  for (size_t i = 0; i < HEAD; i++) {
    const float sum = warp_sum(exists ? weight * values[own + i] : 0);
    if (threadIdx.x == 0) {
      mixed[head + i] = sum / total;
    }
  }
}
