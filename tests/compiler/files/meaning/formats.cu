// NVIDIA's `printf` knows no `z`, `t`, `j` or `hh`.
// also build: sm_80
// ir: c"%llu %lld\0A
// run: k 1 1 n=5
// prints: 5 -5
extern "C" __global__ void k(long n) { printf("%zu %td\n", (size_t)n, -n); }
