// An access outside the memory that its pointer is meant for, or through a bad pointer.
// build: cpu
// build: cpu opt-level=0
// build: cpu race-checks=true

#define KERNEL extern "C" __global__ void

// run: past_the_end 1 64 y=63*0
// stops: cu@end: a write of 4 bytes at offset 252 .* 4 bytes past the end of `y`.* thread \[63, 0, 0\]
// run: past_the_end 1 64 y=64*0
// gives: y 64*1
// run: past_the_end 1 64 y=null
// stops: cu@end: a write of 4 bytes through `y`, which is null
// run: past_the_end 1 64 y=freed
// stops: cu@end: .* through `y`, which points into a freed buffer
KERNEL past_the_end(float *y) {
  y[threadIdx.x] = 1; // @end
}

// However far it leaps, and though another buffer may lie there.
// run: leap 2 1 n=-3
// stops: cu@leap: a read .* 12 bytes before the start of `x`.* block \[1, 0, 0\]
// run: leap 2 1 n=384
// stops: cu@leap: .* past the end of `x`
KERNEL leap(const float *x, float *y, int n) {
  y[blockIdx.x] = x[n * (int)blockIdx.x]; // @leap
}

// run: past_shared 1 32
// stops: cu@shared: .* 4 bytes past the end of the shared `first`.* thread \[31, 0, 0\]
KERNEL past_shared(float *y) {
  __shared__ float first[32], second[32];
  second[threadIdx.x] = 1;
  first[threadIdx.x + 1] = 7; // @shared
  __syncthreads();
  y[threadIdx.x] = first[1] + second[threadIdx.x];
}

// run: dynamic 1 8 shared-bytes=28
// stops: cu@dynamic: .* 4 bytes past the end of the dynamic shared memory, which has 28 bytes
// run: dynamic 1 8 shared-bytes=32
// gives: y 7 6 5
KERNEL dynamic(float *y) {
  extern __shared__ float cells[];
  cells[threadIdx.x] = threadIdx.x; // @dynamic
  __syncthreads();
  y[threadIdx.x] = cells[7 - threadIdx.x];
}

// run: local 1 1 n=4
// stops: cu@local: .* 4 bytes past the end of a local variable
// run: local 1 1 n=3
// gives: y 9
KERNEL local(float *y, int n) {
  float squares[4];
  for (int i = 0; i <= n; i++)
    squares[i] = i * i; // @local
  *y = squares[n];
}

__device__ float table[4] = {1, 2, 3, 4};

// run: variable 1 5
// stops: cu@variable: .* past the end of `table`
KERNEL variable(float *y) {
  y[threadIdx.x] = table[threadIdx.x]; // @variable
}

// run: misaligned 1 64
// stops: cu@align: a read of 16 bytes in `x` is misaligned: .* 4 bytes past a multiple of 16
// run: one_field 1 64
// stops: cu@field: .* in `x` is misaligned
KERNEL misaligned(const float *x, float4 *y) {
  y[threadIdx.x] = *reinterpret_cast<const float4 *>(x + 1); // @align
}
KERNEL one_field(const float *x, float *y) {
  y[threadIdx.x] = reinterpret_cast<const float4 *>(x + 1)->x; // @field
}

__device__ __noinline__ void put(float *to, int at) {
  to[at] = 5; // @helper
}

// run: either 1 2 n=2 x=3*0 y=2*0
// stops: cu@helper: .* past the end of `y`.* thread \[1, 0, 0\]
KERNEL either(float *x, float *y, int n) { put(threadIdx.x == 0 ? x : y, n); }

// run: walk 1 1 n=5 x=4*1
// stops: cu@walk: .* past the end of `x`
KERNEL walk(const float *x, float *y, int n) {
  for (const float *end = x + n; x != end; x++)
    *y += *x; // @walk
}

// run: stored 1 1 slots=2*0 n=3 y=4*0
// gives: y 0 0 0 8
// run: stored 1 1 n=4 y=4*0
// stops: cu@stored: .* 4 bytes past the end of a buffer
// run: stored 1 1 n=0 y=null
// stops: cu@stored: .* through a pointer that is null
// run: stored 1 1 n=0 y=freed
// stops: cu@stored: .* points into a freed buffer
KERNEL stored(float *volatile *slots, float *y, int n) {
  *slots = y;
  (*slots)[n] = 8; // @stored
  *slots = nullptr;
}

// run: atomic 1 1 n=2 counts=0,0
// stops: cu@atomic: .* past the end of `counts`
KERNEL atomic(int *counts, int n) {
  atomicAdd(counts + n, 1); // @atomic
}

__device__ int depth(int n) {
  volatile int pad[64];
  pad[0] = n;
  return n == 0 ? 0 : depth(n - 1) + pad[0] - n + 1; // @deep
}

// run: recursion 1 2 n=100
// gives: y 100 100
// run: recursion 1 2 n=100000000
// stops: cu@deep: stack overflow
KERNEL recursion(int *y, int n) { y[threadIdx.x] = depth(n); }

// run: in_a_table 1 8 n=0
// gives: y 1 1
// run: in_a_table 1 8 n=1
// stops: cu@table: .* 4 bytes past the end of a shared array, which has 32 bytes
extern "C" __global__ void in_a_table(float *y, int n) {
  __shared__ float even[8], odd[8];
  float *both[] = {even, odd};
  both[n / 2][threadIdx.x + n] = 1; // @table
  __syncthreads();
  y[threadIdx.x] = even[threadIdx.x];
}

// run: maybe_null 1 1 n=5000
// stops: cu@maybe: a read of 4 bytes through a pointer that is null
// run: maybe_null 1 1 n=7
// stops: cu@plain: a write of 4 bytes through a pointer that is null
extern "C" __global__ void maybe_null(float *y, int n) {
  float *const nothing = nullptr;
  if (n == 7)
    *nothing = 1;                // @plain
  *y = (n < 0 ? y : nothing)[n]; // @maybe
}

// run: on_the_heap 1 1 n=4
// stops: cu@heap: .* 4 bytes past the end of a block of the heap, which has 16 bytes
extern "C" __global__ void on_the_heap(int n) {
  static_cast<int *>(malloc(16))[n] = 1; // @heap
}

// run: stored_walk 1 1 n=100
// stops: cu@strayed: .* past the end of a buffer
// run: stored_walk 1 1 n=-1
// stops: cu@strayed: .* leads to 0x12345678, where no memory is
extern "C" __global__ void stored_walk(float *y, float *volatile *table, int n) {
  *table = n < 0 ? reinterpret_cast<float *>(0x12345678) : y;
  const float *at = *table;
  for (int i = 0; i != n; i++, at += 8192)
    *y += *at; // @strayed
}
