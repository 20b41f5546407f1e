// Threads that wait for each other get as far as they do on a GPU.
// build: cpu
// build: cpu opt-level=0
// build: cpu race-checks=true

#define KERNEL extern "C" __global__ void

// run: tail 1 64 n=5 x=1,2,3,4,5 out=5*0
// gives: out 5 4 3 2 1
KERNEL tail(const int *x, int n, int *out) {
  __shared__ int tile[64];
  int i = threadIdx.x;
  if (i >= n)
    return;
  tile[i] = x[i];
  __syncthreads();
  out[i] = tile[n - 1 - i];
}

// run: lockstep 1 64
// gives unchecked: out 2080
// stops checked: cu@step: data race in shared memory
KERNEL lockstep(const int *x, int *out) {
  __shared__ int cells[64];
  unsigned t = threadIdx.x;
  cells[t] = x[t + 1];
  __syncthreads();
  if (t < 32) {
    volatile int *v = cells;
    for (int gap = 32; gap > 0; gap /= 2)
      v[t] = v[t] + v[t + gap]; // @step
    if (t == 0)
      *out = v[0];
  }
}

// The first thread waits for the last, in its own block or in another.
// run: spin 1 64 flag=0 data=0,0
// gives: data 42 42
// gives: flag 1
// run: spin 1 2 flag=0 data=0,0
// gives: data 42 42
// gives: flag 1
// run: spin 20 32 flag=0 data=0,0
// gives: data 42 42
// gives: flag 1
KERNEL spin(volatile int *flag, int *data) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i == 0) {
    while (*flag == 0) {
    }
    __threadfence();
    data[1] = data[0];
  } else if (i == gridDim.x * blockDim.x - 1) {
    data[0] = 42;
    __threadfence();
    *flag = 1;
  }
}

// run: lock 3 40 state=0,0
// gives: state 0 120
KERNEL lock(int *state) {
  while (atomicCAS(state, 0, 1) != 0) {
  }
  __threadfence();
  state[1]++;
  __threadfence();
  atomicExch(state, 0);
}

// run: all_blocks 6 32 count=0 y=12*0
// gives: count 6
// gives: y 0 1 2 3 4 5 5 4 3 2 1 0
KERNEL all_blocks(unsigned *count, int *y) {
  if (threadIdx.x == 7)
    y[blockIdx.x] = blockIdx.x;
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    atomicAdd(count, 1);
    while (atomicAdd(count, 0) < gridDim.x) {
    }
  }
  __syncthreads();
  if (threadIdx.x == 9)
    y[gridDim.x + blockIdx.x] = y[gridDim.x - 1 - blockIdx.x];
}

// run: in_vain 2 33 flag=0
// stops: cu@vain: deadlock
KERNEL in_vain(volatile int *flag) {
  while (*flag == 0) { // @vain
  }
}

// run: held_back 1 64 flag=0
// stops: cu@held: deadlock
KERNEL held_back(int *flag) {
  if (threadIdx.x == 0) {
    while (atomicAdd(flag, 0) == 0) { // @held
    }
  }
  __syncthreads();
  atomicExch(flag, 1);
}

// run: two_barriers 1 64
// stops: cu@first: only some threads reach this barrier: thread \[8, 0, 0\] waits at the barrier at waits.cu@second
KERNEL two_barriers(int *y) {
  if (threadIdx.x < 8) {
    __syncthreads(); // @first
    y[threadIdx.x] = 1;
  } else {
    y[threadIdx.x] = 2;
    __syncthreads(); // @second
  }
}

// run: wrong_mask 1 32
// stops: cu@mask: only some threads reach this subgroup operation
KERNEL wrong_mask(int *y) {
  if (threadIdx.x < 16)
    y[threadIdx.x] = __shfl_sync(~0u, y[threadIdx.x], 1); // @mask
  __syncthreads();
}

// run: locked_again 2 2 lock=0 total=0 n=50
// gives: total 200
extern "C" __global__ void locked_again(int *lock, int *total, int n) {
  for (int i = 0; i < n; i++) {
    while (atomicCAS(lock, 0, 1)) {
    }
    __threadfence();
    ++*total;
    __threadfence();
    atomicExch(lock, 0);
  }
}

// run: told_by_one 3 32 count=0
// gives: count 3
extern "C" __global__ void told_by_one(int *count) {
  int seen = threadIdx.x == 0 ? atomicAdd(count, 1) + 1 : 0;
  while (__syncthreads_and(seen != gridDim.x))
    if (threadIdx.x == 0)
      seen = *const_cast<volatile int *>(count);
}

// run: never_unlocked 1 2 lock=0
// stops: cu@never: deadlock
extern "C" __global__ void never_unlocked(int *lock, int *y) {
  for (bool done = false; !done;)
    if (atomicCAS(lock, 0, 1) == 0) { // @never
      y[threadIdx.x] = 1;
      done = true;
    }
}

// run: vote_in_vain 1 32 flag=0
// stops: cu@vote: deadlock
extern "C" __global__ void vote_in_vain(volatile int *flag) {
  while (__any_sync(~0U, *flag == 0)) { // @vote
  }
}
