// Tensor cores. Each number is a small whole one, so every product is exact on any chip.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <mma.h>

#include "check.cuh"

// The matrices differ from warp to warp, and have no symmetry.
__device__ int of_a(int row, int k) {
  return ((row * 5) + (k * k) + (row * k) + (threadIdx.x / 32)) % 7;
}
__device__ int of_b(int k, int column) {
  return ((column * column * 3) + (k * 2) + (k * column) + (threadIdx.x / 32)) % 5;
}
__device__ int of_c(int row, int column) { return (row * 3) - column; }

// The numbers of A start at `least`, as do those of B.
__device__ __noinline__ int of_d(int row, int column, int depth, int least) {
  int sum = of_c(row, column);
  for (int k = 0; k < depth; ++k) {
    sum += (of_a(row, k) + least) * (of_b(k, column) + least);
  }
  return sum;
}

struct Half {
  static constexpr int BITS = 16, LEAST = -3;
  static __device__ r_t bits(int x) { return __half_as_ushort(__int2half_rn(x)); }
};
struct Brain {
  static constexpr int BITS = 16, LEAST = -3;
  static __device__ r_t bits(int x) { return __float_as_uint(x) >> 16; }
};
// The bits that a tensor core does not read are set.
struct Tf32 {
  static constexpr int BITS = 32, LEAST = 1;
  static __device__ r_t bits(int x) { return __float_as_uint(x) | 0x1fff; }
};
struct E4m3 {
  static constexpr int BITS = 8, LEAST = -3;
  static __device__ r_t bits(int x) { return __nv_fp8_e4m3(float(x)).__x; }
};
template <int Bits, int Least> struct Whole {
  static constexpr int BITS = Bits, LEAST = Least;
  static __device__ r_t bits(int x) { return x & ((1 << Bits) - 1); }
};

// A lane's registers for `mma`, as the manual's figures have them.
template <class T> struct Operands {
  r_t a[4] = {}, b[2] = {};
  int rows[4], columns[4];

  __device__ Operands() {
    constexpr int PACKED = 32 / T::BITS;
    const int group = lane() / 4, place = lane() % 4;
    for (int at = 0; at < PACKED; ++at) {
      for (int word = 0; word < 4; ++word) {
        const int k = (((word / 2 * 4) + place) * PACKED) + at;
        a[word] |= T::bits(of_a(group + (word % 2 * 8), k) + T::LEAST) << (at * T::BITS);
        b[word / 2] |= T::bits(of_b(k, group) + T::LEAST) << (at * T::BITS);
        rows[word] = group + (word / 2 * 8);
        columns[word] = (2 * place) + (word % 2);
      }
    }
  }
};

#define FULL "{%4, %5, %6, %7}, {%8, %9}"
#define SHORT "{%4, %5}, {%8}"

#define MMA(name, T, Sum, kind, depth, types, operands)                                            \
  __global__ void name() {                                                                         \
    const Operands<T> in;                                                                          \
    Sum d[4];                                                                                      \
    for (int at = 0; at < 4; ++at) {                                                               \
      d[at] = of_c(in.rows[at], in.columns[at]);                                                   \
    }                                                                                              \
    asm volatile("mma.sync.aligned.m16n8k" #depth ".row.col" types " {%0, %1, %2, %3}, " operands  \
                 ", {%0, %1, %2, %3};"                                                             \
                 : "+" kind(d[0]), "+" kind(d[1]), "+" kind(d[2]), "+" kind(d[3])                  \
                 : "r"(in.a[0]), "r"(in.a[1]), "r"(in.a[2]), "r"(in.a[3]), "r"(in.b[0]),           \
                   "r"(in.b[1]));                                                                  \
    for (int at = 0; at < 4; ++at) {                                                               \
      assert(d[at] == of_d(in.rows[at], in.columns[at], depth, T::LEAST));                         \
    }                                                                                              \
  }

using S8 = Whole<8, -3>;
using U8 = Whole<8, 200>;
using S4 = Whole<4, -3>;
MMA(halves, Half, float, "f", 16, ".f32.f16.f16.f32", FULL)
MMA(fewer_halves, Half, float, "f", 8, ".f32.f16.f16.f32", SHORT)
MMA(brain_floats, Brain, float, "f", 16, ".f32.bf16.bf16.f32", FULL)
MMA(tensor_floats, Tf32, float, "f", 8, ".f32.tf32.tf32.f32", FULL)
MMA(signed_bytes, S8, int, "r", 32, ".s32.s8.s8.s32", FULL)
MMA(unsigned_bytes, U8, int, "r", 16, ".satfinite.s32.u8.u8.s32", SHORT)
MMA(nibbles, S4, int, "r", 64, ".s32.s4.s4.s32", FULL)
#if __CUDA_ARCH__ >= 890
MMA(byte_floats, E4m3, float, "f", 32, ".f32.e4m3.e4m3.f32", FULL)
#endif

// Only one warp of each two is there, which on AMD is half a wave.
__global__ void sums_of_halves_in_one_warp() {
  if (threadIdx.x / 32 % 2 == 1) {
    const Operands<Half> in;
    r_t d[2] = {};
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0, %1}, {%2, %3, %4, %5}, "
                 "{%6, %7}, {%0, %1};"
                 : "+r"(d[0]), "+r"(d[1])
                 : "r"(in.a[0]), "r"(in.a[1]), "r"(in.a[2]), "r"(in.a[3]), "r"(in.b[0]),
                   "r"(in.b[1]));
    for (int at = 0; at < 4; ++at) {
      const int wanted =
          of_d(in.rows[at], in.columns[at], 16, -3) - of_c(in.rows[at], in.columns[at]);
      assert(__half2float(__ushort_as_half(d[at / 2] >> (at % 2 * 16))) == wanted);
    }
  }
}

__global__ void small_tiles() {
  const int group = lane() / 4, place = lane() % 4, column = (2 * place) + 1;
  GIVES(d, of_d(group, column, 4, 0),
        "{ .reg .f64 x; mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {x, %0}, {%1}, {%2}, {%3, "
        "%3}; }",
        D(of_a(group, place)), D(of_b(place, group)), D(of_c(group, column)));
  GIVES(r, 4 * __popc(group ^ (column * 16)),
        "{ .reg .s32 x; mma.sync.aligned.m8n8k128.row.col.s32.b1.b1.s32.xor.popc {x, %0}, {%1}, "
        "{%2}, {%3, %3}; }",
        R(group), R(group * 16), R(0));
  GIVES(r, 0x7fffffff,
        "{ .reg .s32 x; mma.sync.aligned.m8n8k16.row.col.satfinite.s32.s8.u8.s32 {x, %0}, {%1}, "
        "{%2}, {%3, %3}; }",
        R(1), R(0xff), R(0x7ffffff0));
}

// Volta's shape, in which each pair of groups has matrices of its own.
__global__ void quad_pairs() {
  const int line = (lane() % 4) + (lane() / 16 * 4), least = (lane() / 4 % 4) - 3;
  r_t a[2] = {}, b[2] = {};
  for (int at = 0; at < 4; ++at) {
    a[at / 2] |= Half::bits(of_a(line, at) + least) << (at % 2 * 16);
    b[at / 2] |= Half::bits(of_b(lane() % 4, at + (lane() / 16 * 4)) + least) << (at % 2 * 16);
  }
  float d[8] = {};
  asm volatile("mma.sync.aligned.m8n8k4.row.row.f32.f16.f16.f32 {%0, %1, %2, %3, %4, %5, %6, %7}, "
               "{%8, %9}, {%10, %11}, {%0, %1, %2, %3, %4, %5, %6, %7};"
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]),
                 "+f"(d[7])
               : "r"(a[0]), "r"(a[1]), "r"(b[0]), "r"(b[1]));
  for (int at = 0; at < 8; ++at) {
    const int row = (lane() & 1) + (at & 2) + (lane() / 16 * 4),
              column = (at & 4) + (lane() & 2) + (at & 1);
    assert(d[at] == of_d(row, column, 4, least) - of_c(row, column));
  }
}

__global__ void rows() {
  __shared__ __align__(16) h_t tile[128][8];
  for (int at = 0; at < 8; ++at) {
    tile[threadIdx.x][at] = (threadIdx.x * 8) + at;
  }
  __syncwarp();
  // The rows of each matrix are in reverse order.
  const h_t *own = tile[threadIdx.x ^ 7];
  const auto element = [](unsigned matrix, unsigned row, unsigned column) {
    return (((threadIdx.x / 32 * 32) + (matrix * 8) + 7 - row) * 8) + column;
  };
  const unsigned group = lane() / 4, first = lane() % 4 * 2;
  GIVES(r, element(2, group, first) | element(2, group, first + 1) << 16,
        "{ .reg .b32 x<3>; ldmatrix.sync.aligned.m8n8.x4.shared.b16 {x0, x1, %0, x2}, [%1]; }",
        R(shared_address(own)) : "memory");
  const r_t transposed = element(1, first, group) | element(1, first + 1, group) << 16;
  GIVES(r, transposed, "{ .reg .b32 x; ldmatrix.sync.aligned.m8n8.x2.trans.b16 {x, %0}, [%1]; }",
        "l"(own) : "memory");
  GIVES(r, element(1, group, first) | element(1, group, first + 1) << 16,
        "movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;", R(transposed));
}

using namespace nvcuda::wmma;

// Rows and columns are `STRIDE` apart, which is more than any has elements.
constexpr int STRIDE = 48;

template <int M, int N, int K, class Element, class Stored, class Sum, class ALayout, class BLayout,
          layout_t CLayout>
__global__ void whole() {
  __shared__ __align__(32) Stored a[STRIDE * (M > K ? M : K)], b[STRIDE * (N > K ? N : K)];
  __shared__ __align__(32) Sum c[STRIDE * (M > N ? M : N)];
  const auto index = [](bool by_rows, int row, int column) {
    return by_rows ? (row * STRIDE) + column : (column * STRIDE) + row;
  };
  // One warp after another has the memory.
  for (int turn = 0; turn < 2; ++turn, __syncthreads()) {
    if (threadIdx.x / 32 != turn) {
      continue;
    }
    for (int at = lane(); at < M * K; at += 32) {
      a[index(__is_same(ALayout, row_major), at / K, at % K)] =
          Stored(float(of_a(at / K, at % K) - 3));
    }
    for (int at = lane(); at < K * N; at += 32) {
      b[index(__is_same(BLayout, row_major), at / N, at % N)] =
          Stored(float(of_b(at / N, at % N) - 3));
    }
    for (int at = lane(); at < M * N; at += 32) {
      c[index(CLayout == mem_row_major, at / N, at % N)] = Sum(float(of_c(at / N, at % N)));
    }
    __syncwarp();
    fragment<matrix_a, M, N, K, Element, ALayout> of_a;
    fragment<matrix_b, M, N, K, Element, BLayout> of_b;
    fragment<accumulator, M, N, K, Sum> sums, ones;
    load_matrix_sync(of_a, a, STRIDE);
    load_matrix_sync(of_b, b, STRIDE);
    load_matrix_sync(sums, c, STRIDE, CLayout);
    fill_fragment(ones, Sum(1.F));
    mma_sync(sums, of_a, of_b, sums);
    for (int at = 0; at < sums.num_elements; ++at) {
      sums.x[at] += ones.x[at];
    }
    store_matrix_sync(c, sums, STRIDE, mem_col_major);
    __syncwarp();
    for (int at = lane(); at < M * N; at += 32) {
      assert(float(c[index(false, at / N, at % N)]) == of_d(at / N, at % N, K, -3) + 1);
    }
  }
}

template __global__ void
whole<16, 16, 16, __half, __half, float, row_major, col_major, mem_row_major>();
template __global__ void
whole<32, 8, 16, __half, __half, __half, col_major, row_major, mem_col_major>();
template __global__ void
whole<8, 32, 16, __nv_bfloat16, __nv_bfloat16, float, row_major, row_major, mem_row_major>();
template __global__ void
whole<16, 16, 16, signed char, signed char, int, col_major, col_major, mem_row_major>();
template __global__ void
whole<16, 16, 8, precision::tf32, float, float, row_major, row_major, mem_col_major>();
template __global__ void
whole<8, 8, 4, double, double, double, col_major, col_major, mem_row_major>();
