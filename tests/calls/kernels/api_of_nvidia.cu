#include <cooperative_groups.h>

#define API(name) cuda##name
#define CHECK(name) nvidia_##name
#define PROPERTIES cudaDeviceProp
#define MULTIPROCESSORS cudaDevAttrMultiProcessorCount
#include "api.cuh"
