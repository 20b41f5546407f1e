#include <cooperative_groups.h>

#define API(name) cuda##name
#define CHECK(name) cuda_##name
#define PROPERTIES cudaDeviceProp
#define MULTIPROCESSORS cudaDevAttrMultiProcessorCount
#include "api.cuh"
