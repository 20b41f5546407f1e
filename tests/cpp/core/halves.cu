// The 16-bit floats.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "check.cuh"

static_assert(sizeof(half) == 2 && alignof(half2) == 4 && alignof(__nv_bfloat162) == 4);

__global__ void halves() {
  const half big = opaque(2048.0F);
  const half one = opaque(1);
  assert(__half_as_ushort(one) == 0x3c00 && __half_as_ushort(__float2half(opaque(0.1F))) == 0x2e66);
  assert(big + one == big && __hfma(one + one, one, big) > big && -one < one);
  assert(__half2float(hsqrt(big + big)) == 64 && __hisnan(hsqrt(-one)) && __hmax(one, big) == big);
  const float2 pair = __half22float2(__hmul2(__halves2half2(one, big), __float2half2_rn(3)));
  assert(pair.x == 3 && pair.y == 6144);
  assert(__half2float(__shfl_xor_sync(~0U, half(threadIdx.x), 1)) == (threadIdx.x ^ 1));

  __shared__ half count;
  count = 0;
  __syncthreads();
  atomicAdd(&count, one);
  __syncthreads();
  assert(__half2float(count) == 128);
}

__global__ void bfloats() {
  const __nv_bfloat16 big = opaque(257.0F);
  assert(__bfloat162float(big) == 256 && __bfloat16_as_ushort(big * big) == 0x4780);
  assert(__high2float(__floats2bfloat162_rn(0, opaque(259.0F))) == 260);
}

__global__ void pairs() {
  const half2 both(__int2half_rn(opaque(3)), half(-4));
  const half2 most = __hmax2(-both, __half2half2(half(1)));
  assert(__low2float(most) == 1 && __high2float(h2sqrt(most)) == 2);
  assert(__bfloat162float(static_cast<__nv_bfloat16>(both.y)) == -4);

  __shared__ half2 sums;
  sums = half2(half(0), half(0));
  __syncthreads();
  atomicAdd(&sums, both);
  __syncthreads();
  assert(__half2int_rn(sums.x) == 384 && __high2float(sums) == -512);
}
