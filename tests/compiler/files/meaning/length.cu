// LLVM would make a call of `wcslen` of this loop.
// run: length 1 1 s=5,6,7,0 out=0
// gives: out 3
extern "C" __global__ void length(const int *s, long *out) {
  long n = 0;
  while (s[n])
    n++;
  *out = n;
}
