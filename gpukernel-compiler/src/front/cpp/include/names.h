// What CUDA's and HIP's runtime APIs name alike, for `host.h` to declare and `runtime.h` to define.

#pragma once

#ifdef __HIPCC__
#define __API(name) hip##name
#define __API_EITHER(in_cuda, in_hip) in_hip
#else
#define __API(name) cuda##name
#define __API_EITHER(in_cuda, in_hip) in_cuda
#endif

#define __API_ATTRIBUTE(in_cuda, in_hip)                                                           \
  __API_EITHER(cudaDevAttr##in_cuda, hipDeviceAttribute##in_hip)

// clang-format off

// Both vendors give these the same numbers.
#define __API_ERRORS(each)                                                                         \
  each(Success, 0)                                                                                 \
  each(ErrorInvalidValue, 1)                                                                       \
  each(ErrorMemoryAllocation, 2)                                                                   \
  each(ErrorInitializationError, 3)                                                                \
  each(ErrorInvalidConfiguration, 9)                                                               \
  each(ErrorInvalidPitchValue, 12)                                                                 \
  each(ErrorInvalidSymbol, 13)                                                                     \
  each(ErrorInvalidDevicePointer, 17)                                                              \
  each(ErrorInvalidMemcpyDirection, 21)                                                            \
  each(ErrorInsufficientDriver, 35)                                                                \
  each(ErrorInvalidDeviceFunction, 98)                                                             \
  each(ErrorNoDevice, 100)                                                                         \
  each(ErrorInvalidDevice, 101)                                                                    \
  each(ErrorNoKernelImageForDevice, 209)                                                           \
  each(ErrorPeerAccessUnsupported, 217)                                                            \
  each(ErrorInvalidResourceHandle, 400)                                                            \
  each(ErrorNotReady, 600)                                                                         \
  each(ErrorIllegalAddress, 700)                                                                   \
  each(ErrorLaunchOutOfResources, 701)                                                             \
  each(ErrorPeerAccessAlreadyEnabled, 704)                                                         \
  each(ErrorPeerAccessNotEnabled, 705)                                                             \
  each(ErrorAssert, 710)                                                                           \
  each(ErrorMisalignedAddress, 716)                                                                \
  each(ErrorLaunchFailure, 719)                                                                    \
  each(ErrorCooperativeLaunchTooLarge, 720)                                                        \
  each(ErrorNotSupported, 801)                                                                     \
  each(ErrorStreamCaptureUnsupported, 900)                                                         \
  each(ErrorUnknown, 999)

// Each attribute of a device: CUDA's number and name, HIP's name, and its field among the properties.
#define __API_ATTRIBUTES(each)                                                                     \
  each(1, MaxThreadsPerBlock, MaxThreadsPerBlock, maxThreadsPerBlock)                              \
  each(2, MaxBlockDimX, MaxBlockDimX, maxThreadsDim[0])                                            \
  each(3, MaxBlockDimY, MaxBlockDimY, maxThreadsDim[1])                                            \
  each(4, MaxBlockDimZ, MaxBlockDimZ, maxThreadsDim[2])                                            \
  each(5, MaxGridDimX, MaxGridDimX, maxGridSize[0])                                                \
  each(6, MaxGridDimY, MaxGridDimY, maxGridSize[1])                                                \
  each(7, MaxGridDimZ, MaxGridDimZ, maxGridSize[2])                                                \
  each(8, MaxSharedMemoryPerBlock, MaxSharedMemoryPerBlock, sharedMemPerBlock)                     \
  each(9, TotalConstantMemory, TotalConstantMemory, totalConstMem)                                 \
  each(10, WarpSize, WarpSize, warpSize)                                                           \
  each(11, MaxPitch, MaxPitch, memPitch)                                                           \
  each(12, MaxRegistersPerBlock, MaxRegistersPerBlock, regsPerBlock)                               \
  each(13, ClockRate, ClockRate, clockRate)                                                        \
  each(15, GpuOverlap, DeviceOverlap, deviceOverlap)                                               \
  each(16, MultiProcessorCount, MultiprocessorCount, multiProcessorCount)                          \
  each(18, Integrated, Integrated, integrated)                                                     \
  each(19, CanMapHostMemory, CanMapHostMemory, canMapHostMemory)                                   \
  each(20, ComputeMode, ComputeMode, computeMode)                                                  \
  each(31, ConcurrentKernels, ConcurrentKernels, concurrentKernels)                                \
  each(32, EccEnabled, EccEnabled, ECCEnabled)                                                     \
  each(33, PciBusId, PciBusId, pciBusID)                                                           \
  each(34, PciDeviceId, PciDeviceId, pciDeviceID)                                                  \
  each(36, MemoryClockRate, MemoryClockRate, memoryClockRate)                                      \
  each(37, GlobalMemoryBusWidth, MemoryBusWidth, memoryBusWidth)                                   \
  each(38, L2CacheSize, L2CacheSize, l2CacheSize)                                                  \
  each(39, MaxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor, maxThreadsPerMultiProcessor)  \
  each(40, AsyncEngineCount, AsyncEngineCount, asyncEngineCount)                                   \
  each(41, UnifiedAddressing, UnifiedAddressing, unifiedAddressing)                                \
  each(50, PciDomainId, PciDomainID, pciDomainID)                                                  \
  each(75, ComputeCapabilityMajor, ComputeCapabilityMajor, major)                                  \
  each(76, ComputeCapabilityMinor, ComputeCapabilityMinor, minor)                                  \
  each(81, MaxSharedMemoryPerMultiprocessor, MaxSharedMemoryPerMultiprocessor,                     \
       sharedMemPerMultiprocessor)                                                                 \
  each(82, MaxRegistersPerMultiprocessor, MaxRegistersPerMultiprocessor, regsPerMultiprocessor)    \
  each(83, ManagedMemory, ManagedMemory, managedMemory)                                            \
  each(88, PageableMemoryAccess, PageableMemoryAccess, pageableMemoryAccess)                       \
  each(89, ConcurrentManagedAccess, ConcurrentManagedAccess, concurrentManagedAccess)              \
  each(95, CooperativeLaunch, CooperativeLaunch, cooperativeLaunch)                                \
  each(97, MaxSharedMemoryPerBlockOptin, SharedMemPerBlockOptin, sharedMemPerBlockOptin)           \
  each(106, MaxBlocksPerMultiprocessor, MaxBlocksPerMultiProcessor, maxBlocksPerMultiProcessor)    \
  each(115, MemoryPoolsSupported, MemoryPoolsSupported, memoryPoolsSupported)

// clang-format on
