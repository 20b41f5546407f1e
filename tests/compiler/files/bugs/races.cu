// Accesses that nothing orders, and reads of shared memory that nothing wrote.
// build: cpu race-checks=true
// build: cpu race-checks=true opt-level=0

#define KERNEL extern "C" __global__ void

// run: no_barrier 1 64 n=0
// stops: cu@read: data race in shared memory: .* read and the write at races.cu@write by thread \[0, 0, 0\].* thread \[1, 0, 0\]
// run: no_barrier 1 64 n=63
// stops: cu@write: data race in shared memory: .* write and the read at races.cu@read .* thread \[63, 0, 0\]
KERNEL no_barrier(const float *x, float *y, int n) {
  __shared__ float scale;
  if (threadIdx.x == n)
    scale = x[0];         // @write
  y[threadIdx.x] = scale; // @read
}

// run: half_written 1 64
// stops: cu@unwritten: a read of uninitialised shared memory
KERNEL half_written(const float *x, float *y) {
  __shared__ float cells[64];
  if (threadIdx.x < 32)
    cells[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  float top = -INFINITY;
  for (int i = 0; i < 64; i++)
    top = fmaxf(top, cells[i]); // @unwritten
  y[threadIdx.x] = top;
}

// The barrier at the end of the loop is missing.
// run: next_tile 1 64
// stops: cu@use: data race in shared memory: .* the write at races.cu@refill
KERNEL next_tile(const float *x, float *y) {
  __shared__ float tile[64];
  float sum = 0;
  for (int round = 0; round < 2; round++) {
    tile[threadIdx.x] = x[64 * round + threadIdx.x]; // @refill
    __syncthreads();
    sum += tile[63 - threadIdx.x]; // @use
  }
  y[threadIdx.x] = sum;
}

// run: no_atomic 1 2
// stops: cu@sum: data race in `total`
// run: no_atomic 2 1
// stops: cu@sum: data race in `total`: .* of block \[0, 0, 0\].* block \[1, 0, 0\]
KERNEL no_atomic(int *total) {
  *total += 1; // @sum
}

// run: in_place 2 32
// stops: cu@shift: data race in `x`
KERNEL in_place(float *x) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  x[i] = x[i + 32]; // @shift
}

// A warp's meeting orders only its own lanes.
// run: other_warp 1 64 n=1
// gives: y 1 0 3 2
// run: other_warp 1 64 n=32
// stops: data race in shared memory
KERNEL other_warp(int *y, int n) {
  __shared__ int cells[64];
  cells[threadIdx.x] = threadIdx.x;
  __syncwarp();
  y[threadIdx.x] = cells[threadIdx.x ^ n];
}

// run: last_block 4 32 n=1 count=0
// gives: parts 496 1520 2544 3568 8128
// gives: count 4
// run: last_block 4 32 n=0 count=0
// stops: cu@gather: data race in `parts`: .* the write at races.cu@part
KERNEL last_block(const int *x, int *parts, unsigned *count, int n) {
  __shared__ bool is_last;
  int sum = x[blockIdx.x * 32 + threadIdx.x];
  for (int gap = 16; gap > 0; gap /= 2)
    sum += __shfl_down_sync(~0u, sum, gap);
  if (threadIdx.x == 0) {
    parts[blockIdx.x] = sum; // @part
    if (n)
      __threadfence();
    is_last = atomicAdd(count, 1) == gridDim.x - 1;
  }
  __syncthreads();
  if (is_last && threadIdx.x == 5) {
    int total = 0;
    for (int i = 0; i < gridDim.x; i++)
      total += parts[i]; // @gather
    parts[gridDim.x] = total;
  }
}

// run: one_value 3 64 found=0
// gives: found 1
KERNEL one_value(const int *x, int *found) {
  __shared__ int any;
  any = 0;
  __syncthreads();
  if (x[threadIdx.x] % 2)
    any = 1;
  __syncthreads();
  *found = any;
}

// run: bytes 1 64 y=64*0
// gives: y 0 1 2 3
KERNEL bytes(char *y) { y[threadIdx.x] = threadIdx.x; }

// run: half_atomic 1 2
// stops: data race in `total`
KERNEL half_atomic(int *total, int *seen) {
  atomicAdd(total, 1);
  seen[threadIdx.x] = *total;
}

// run: guarded 1 64 n=0
// gives: y 3 0 0
KERNEL guarded(float *y, int n) {
  __shared__ float carry, unwritten;
  float value = n ? unwritten : 0;
  if (threadIdx.x == 0)
    carry = 3;
  if (threadIdx.x == 0)
    value += carry;
  y[threadIdx.x] = value;
}

// run: maximum_by_swaps 2 32 top=0
// gives: top 63
KERNEL maximum_by_swaps(float *top) {
  int *word = reinterpret_cast<int *>(top), found = *word, guess;
  do {
    guess = found;
    const float own = blockIdx.x * 32 + threadIdx.x;
    found = atomicCAS(word, guess, __float_as_int(fmaxf(own, __int_as_float(guess))));
  } while (found != guess);
}

// run: early_count 1 64 count=0 n=0
// stops: data race in `count`
// run: early_count 1 64 count=0 n=63
// stops: cu@count: data race in `count`
KERNEL early_count(int *count, int *y, int n) {
  y[atomicAdd(count, 1)] = 1;
  if (threadIdx.x == n)
    y[64] = *count; // @count
}

// run: refill_of_equal_values 1 64 x=1
// stops: data race in shared memory
KERNEL refill_of_equal_values(const float *x, float *y) {
  __shared__ float tile[64];
  for (int round = 0; round < 3; round++) {
    tile[threadIdx.x] = x[0];
    __syncthreads();
    y[threadIdx.x] += tile[63 - threadIdx.x];
  }
}

// run: all_clear 2 32
// gives: y 8*0 8
KERNEL all_clear(float *y) { memset(y, 0, 32); }

// run: not_volatile 1 64 flag=0
// stops: cu@set: data race in `flag`
KERNEL not_volatile(int *flag) {
  while (threadIdx.x == 0 && *flag == 0) {
  }
  if (threadIdx.x == 63)
    *flag = 1; // @set
}

// Blocks take turns, from the last to the first, which clears the lock.
// run: in_turns 3 1 lock=0 sum=0 waits=1
// gives: sum 3
// run: in_turns 3 1 lock=0 sum=0 waits=0
// stops: data race in `lock`
KERNEL in_turns(int *lock, int *sum, int waits) {
  const int turn = gridDim.x - 1 - blockIdx.x;
  if (waits) {
    int seen = -1;
    while (seen != turn)
      asm volatile("ld.acquire.gpu.b32 %0, [%1];" : "=r"(seen) : "l"(lock));
    ++*sum;
  }
  if (blockIdx.x == 0) {
    *lock = 0;
    return;
  }
  __threadfence();
  atomicAdd(lock, 1);
}
