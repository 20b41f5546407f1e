// Conversions of 128-bit integers round once, and saturate.
// run: edges 1 1 x=-1e30,1e39,nan,18446744073709551616 ok=8*0
// gives: ok 8*1
typedef unsigned __int128 u128;
extern "C" __global__ void edges(const double *x, int *ok) {
  const u128 one = x[3] > 0, tie = (one << 100) + (one << 47);
  ok[0] = (double)(__int128)x[0] == x[0] && (u128)x[0] == 0;
  ok[1] = (__int128)x[1] == (__int128)(~(u128)0 >> 1) && (u128)x[1] == ~(u128)0;
  ok[2] = (__int128)-x[1] == (__int128)(one << 127) && (__int128)x[2] == 0;
  ok[3] = (u128)(x[3] + 4096) == (one << 64) + 4096 && (__int128)(float)(x[3] / -0x1.8p62) == -2;
  ok[4] = (double)tie == 0x1p100;
  ok[5] = (double)(tie + 1) == 0x1.0000000000001p100;
  ok[6] = (float)(__int128)(one << 127) == -0x1p127f && (float)-(__int128)one == -1;
  ok[7] = (float)(one * ~(u128)0) == INFINITY;
}
