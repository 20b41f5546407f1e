#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <stdint.h>

enum class Mode : uint8_t { Fast };
enum Old { Negative = -1 };

extern "C" __global__ void numbers(bool flag, char letter, uint16_t small, long big, size_t count,
                                   half h, __nv_bfloat16 b, double d, Mode mode, Old old) {}

extern "C" __global__ void buffers(const float *in, float *out, const half *__restrict__ halves,
                                   const size_t *sizes, bool *const flags, const void *untyped,
                                   float **rows, const int (*tiles)[4], const double &one, int *) {}

extern "C" __global__ void vectors(float4 four, int3 three, half2 pair, const uchar4 *pixels) {}

struct Base {
  char tag;
};
struct Mixed : Base {
  static constexpr int LIMIT = 1;
  bool on;
  double2 point;
  const float *data;
  short grid[2][3];
  alignas(8) char late;
};
typedef struct {
  half scale;
} Wrapped;
struct __attribute__((packed)) Packed {
  char first;
  int second;
};
union Either {
  int whole;
  double real;
};
struct Flags {
  unsigned low : 3, high : 9;
};
struct Empty {};

extern "C" __global__ void structs(char odd, Mixed mixed, Wrapped wrapped, Packed packed,
                                   Either either, Flags flags, Empty empty, char last) {}

struct Opaque;
extern "C" __global__ void unmapped(__int128 wide, Opaque *handle) {}
