#include <hip/hip_cooperative_groups.h>
#include <hip/hip_runtime.h>

#define API(name) hip##name
#define CHECK(name) hip_##name
#define PROPERTIES hipDeviceProp_t
#define MULTIPROCESSORS hipDeviceAttributeMultiprocessorCount
#include "api.cuh"
