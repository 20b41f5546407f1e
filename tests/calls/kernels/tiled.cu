#include "common.cuh"

constexpr int SIDE = TILE;

__global__ void side(int *y, Switched by) { *y = by.is_on ? TILE * FACTOR : 0; }
