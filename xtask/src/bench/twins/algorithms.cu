// The kernels of examples/rust-kernels, step for step, as a CUDA programmer would write them: with
// no check that only guards against a wrong launch.
#include "block.cuh"

#define KERNEL(threads) extern "C" __global__ __launch_bounds__(threads) void

KERNEL(1024) saxpy(float a, const float *__restrict__ x, float *__restrict__ y, size_t n) {
  size_t step = size_t(gridDim.x) * blockDim.x;
  for (size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x; i < n; i += step)
    y[i] = a * x[i] + y[i];
}

KERNEL(256)
matmul(const float *__restrict__ a, const float *__restrict__ b, float *__restrict__ c, size_t m,
       size_t k, size_t n) {
  __shared__ float tile_a[16][16], tile_b[16][16];
  unsigned x = threadIdx.x, y = threadIdx.y;
  size_t row = size_t(blockIdx.y) * 16 + y, column = size_t(blockIdx.x) * 16 + x;
  float sum = 0;
  for (size_t start = 0; start < k; start += 16) {
    __syncthreads();
    tile_a[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0;
    tile_b[y][x] = start + y < k && column < n ? b[(start + y) * n + column] : 0;
    __syncthreads();
    for (int i = 0; i < 16; i++)
      sum += tile_a[y][i] * tile_b[i][x];
  }
  if (row < m && column < n)
    c[row * n + column] = sum;
}

KERNEL(256) block_sums(const float *__restrict__ values, size_t n, float *__restrict__ sums) {
  size_t i = size_t(blockIdx.x) * 256 + threadIdx.x;
  float sum = reduce<256>(i < n ? values[i] : 0, [](float a, float b) { return a + b; });
  if (threadIdx.x == 0)
    sums[blockIdx.x] = sum;
}

KERNEL(128)
rows(const float *__restrict__ xs, float *__restrict__ ys, size_t rows, size_t columns) {
  for (size_t row = blockIdx.x; row < rows; row += gridDim.x) {
    const float *x = xs + row * columns;
    float most = -INFINITY, sum = 0;
    for (size_t column = threadIdx.x; column < columns; column += 128)
      most = fmaxf(most, x[column]);
    most = reduce<128>(most, [](float a, float b) { return fmaxf(a, b); });
    for (size_t column = threadIdx.x; column < columns; column += 128)
      sum += expf(x[column] - most);
    sum = reduce<128>(sum, [](float a, float b) { return a + b; });
    for (size_t column = threadIdx.x; column < columns; column += 128)
      ys[row * columns + column] = expf(x[column] - most) / sum;
  }
}

KERNEL(256) within_blocks(int *__restrict__ x, size_t n, int *__restrict__ totals) {
  size_t i = size_t(blockIdx.x) * 256 + threadIdx.x;
  int sum = i < n ? x[i] : 0;
  for (unsigned distance = 1; distance < warpSize; distance *= 2) {
    int earlier = __shfl_up_sync(EVERY_LANE, sum, distance);
    if (threadIdx.x % warpSize >= distance)
      sum += earlier;
  }
  auto [all, before] = across_warps<256>(sum, warpSize - 1, [](int a, int b) { return a + b; });
  if (i < n)
    x[i] = threadIdx.x < warpSize ? sum : before + sum;
  if (threadIdx.x == 0)
    totals[blockIdx.x] = all;
}

KERNEL(256) across_blocks(int *__restrict__ x, size_t n, const int *__restrict__ totals) {
  size_t i = size_t(blockIdx.x) * 256 + threadIdx.x;
  if (i < n && blockIdx.x > 0)
    x[i] += totals[blockIdx.x - 1];
}

KERNEL(256) count_bytes(const uint8_t *__restrict__ data, size_t n, int *__restrict__ counts) {
  __shared__ int bins[256];
  bins[threadIdx.x] = 0;
  __syncthreads();
  for (size_t i = size_t(blockIdx.x) * 256 + threadIdx.x; i < n; i += size_t(gridDim.x) * 256)
    atomicAdd(&bins[data[i]], 1);
  __syncthreads();
  atomicAdd(&counts[threadIdx.x], bins[threadIdx.x]);
}

KERNEL(256) tiled(const float *__restrict__ x, float *__restrict__ y, size_t m, size_t n) {
  __shared__ float tile[16][17];
  size_t top = size_t(blockIdx.x) * 16, left = size_t(blockIdx.y) * 16;
  size_t row = top + threadIdx.y, column = left + threadIdx.x;
  tile[threadIdx.y][threadIdx.x] = row < m && column < n ? x[row * n + column] : 0;
  __syncthreads();
  row = left + threadIdx.y, column = top + threadIdx.x;
  if (row < n && column < m)
    y[row * m + column] = tile[threadIdx.x][threadIdx.y];
}
