// The kernels, in what CUDA and OpenCL C have in common. Each block has 256 threads.

#ifdef __OPENCL_VERSION__
#define KERNEL __kernel void
#define GLOBAL __global
#define SHARED __local
#define THREAD(axis, number) (int)get_local_id(number)
#define BLOCK(axis, number) (int)get_group_id(number)
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define expf exp
#define fmaxf fmax
#define sqrtf sqrt
#else
#define KERNEL extern "C" __global__ void
#define GLOBAL
#define SHARED __shared__
#define THREAD(axis, number) (int)threadIdx.axis
#define BLOCK(axis, number) (int)blockIdx.axis
#define BARRIER() __syncthreads()
#endif

#define THREADS 256
#define TILE 16
#define ADD(a, b) ((a) + (b))

// Leaves in `value` what `combine` makes of that of every thread.
#define REDUCE(value, combine)                                                                     \
  cells[t] = value;                                                                                \
  BARRIER();                                                                                       \
  for (int gap = THREADS / 2; gap > 0; gap /= 2) {                                                 \
    if (t < gap)                                                                                   \
      cells[t] = combine(cells[t], cells[t + gap]);                                                \
    BARRIER();                                                                                     \
  }                                                                                                \
  value = cells[0];                                                                                \
  BARRIER()

KERNEL scale(GLOBAL const float *x, GLOBAL float *y, int n) {
  int i = BLOCK(x, 0) * THREADS + THREAD(x, 0);
  if (i < n)
    y[i] = 2 * x[i] + 1;
}

// The square of a matrix.
KERNEL matmul(GLOBAL const float *x, GLOBAL float *y, int n) {
  SHARED float left[TILE][TILE], right[TILE][TILE];
  int tx = THREAD(x, 0), ty = THREAD(y, 1);
  int column = BLOCK(x, 0) * TILE + tx, row = BLOCK(y, 1) * TILE + ty;
  float sum = 0;
  for (int start = 0; start < n; start += TILE) {
    left[ty][tx] = x[row * n + start + tx];
    right[ty][tx] = x[(start + ty) * n + column];
    BARRIER();
    for (int k = 0; k < TILE; k++)
      sum += left[ty][k] * right[k][tx];
    BARRIER();
  }
  y[row * n + column] = sum;
}

// In the rest, each block takes a row of `n`.

KERNEL reduction(GLOBAL const float *x, GLOBAL float *y, int n) {
  SHARED float cells[THREADS];
  int t = THREAD(x, 0), row = BLOCK(x, 0);
  float sum = 0;
  for (int i = t; i < n; i += THREADS)
    sum += x[row * n + i];
  REDUCE(sum, ADD);
  if (t == 0)
    y[row] = sum;
}

// Hillis and Steele's, of a row of `THREADS`.
KERNEL scan(GLOBAL const float *x, GLOBAL float *y, int n) {
  SHARED float cells[THREADS];
  int t = THREAD(x, 0), i = BLOCK(x, 0) * n + t;
  cells[t] = x[i];
  BARRIER();
  for (int gap = 1; gap < THREADS; gap *= 2) {
    float earlier = t >= gap ? cells[t - gap] : 0;
    BARRIER();
    cells[t] += earlier;
    BARRIER();
  }
  y[i] = cells[t];
}

KERNEL softmax(GLOBAL const float *x, GLOBAL float *y, int n) {
  SHARED float cells[THREADS];
  int t = THREAD(x, 0), start = BLOCK(x, 0) * n;
  float top = -INFINITY, sum = 0;
  for (int i = t; i < n; i += THREADS)
    top = fmaxf(top, x[start + i]);
  REDUCE(top, fmaxf);
  for (int i = t; i < n; i += THREADS) {
    float power = expf(x[start + i] - top);
    y[start + i] = power;
    sum += power;
  }
  REDUCE(sum, ADD);
  for (int i = t; i < n; i += THREADS)
    y[start + i] /= sum;
}

KERNEL rmsnorm(GLOBAL const float *x, GLOBAL float *y, int n) {
  SHARED float cells[THREADS];
  int t = THREAD(x, 0), start = BLOCK(x, 0) * n;
  float sum = 0;
  for (int i = t; i < n; i += THREADS)
    sum += x[start + i] * x[start + i];
  REDUCE(sum, ADD);
  float factor = 1 / sqrtf(sum / n);
  for (int i = t; i < n; i += THREADS)
    y[start + i] = x[start + i] * factor;
}
