// What libcu++, CUB and Thrust expect of CUDA's headers, beyond the rest of the common core.

#pragma once
#pragma clang system_header

// They would ask whether an atomic is in local memory, to work around NVIDIA's lack of those.
#define _LIBCUDACXX_ATOMIC_UNSAFE_AUTOMATIC_STORAGE

#define CUDARTAPI

// One iterator of CUB's mentions textures. It cannot be used.
using cudaTextureObject_t = unsigned long long;
constexpr int cudaResourceTypeLinear = 2, cudaReadModeElementType = 0;
struct cudaChannelFormatDesc {};
struct cudaTextureDesc {
  int readMode;
};
struct cudaResourceDesc {
  int resType;
  struct {
    struct {
      void *devPtr;
      cudaChannelFormatDesc desc;
      size_t sizeInBytes;
    } linear;
  } res;
};
template <class T> cudaChannelFormatDesc cudaCreateChannelDesc();
template <class T> __device__ T tex1Dfetch(cudaTextureObject_t texture, int index);
extern "C" {
cudaError_t cudaCreateTextureObject(cudaTextureObject_t *texture, const cudaResourceDesc *resource,
                                    const cudaTextureDesc *description, const void *view);
cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture);
}

// NOLINTNEXTLINE(performance-enum-size): the size is CUDA's
enum cudaSharedMemConfig {
  cudaSharedMemBankSizeDefault,
  cudaSharedMemBankSizeFourByte,
  cudaSharedMemBankSizeEightByte
};

// The errors that Thrust and CUB name, and that no call here gives.
constexpr auto cudaErrorCudartUnloading = static_cast<cudaError_t>(4);
constexpr auto cudaErrorProfilerDisabled = static_cast<cudaError_t>(5);
constexpr auto cudaErrorInvalidTexture = static_cast<cudaError_t>(18);
constexpr auto cudaErrorInvalidTextureBinding = static_cast<cudaError_t>(19);
constexpr auto cudaErrorInvalidChannelDescriptor = static_cast<cudaError_t>(20);
constexpr auto cudaErrorInvalidFilterSetting = static_cast<cudaError_t>(26);
constexpr auto cudaErrorInvalidNormSetting = static_cast<cudaError_t>(27);
constexpr auto cudaErrorDuplicateVariableName = static_cast<cudaError_t>(43);
constexpr auto cudaErrorDuplicateTextureName = static_cast<cudaError_t>(44);
constexpr auto cudaErrorDuplicateSurfaceName = static_cast<cudaError_t>(45);
constexpr auto cudaErrorDevicesUnavailable = static_cast<cudaError_t>(46);
constexpr auto cudaErrorIncompatibleDriverContext = static_cast<cudaError_t>(49);
constexpr auto cudaErrorMissingConfiguration = static_cast<cudaError_t>(52);
constexpr auto cudaErrorLaunchMaxDepthExceeded = static_cast<cudaError_t>(65);
constexpr auto cudaErrorLaunchFileScopedTex = static_cast<cudaError_t>(66);
constexpr auto cudaErrorLaunchFileScopedSurf = static_cast<cudaError_t>(67);
constexpr auto cudaErrorSyncDepthExceeded = static_cast<cudaError_t>(68);
constexpr auto cudaErrorStartupFailure = static_cast<cudaError_t>(127);
constexpr auto cudaErrorInvalidKernelImage = static_cast<cudaError_t>(200);
constexpr auto cudaErrorMapBufferObjectFailed = static_cast<cudaError_t>(205);
constexpr auto cudaErrorUnmapBufferObjectFailed = static_cast<cudaError_t>(206);
constexpr auto cudaErrorAlreadyMapped = static_cast<cudaError_t>(208);
constexpr auto cudaErrorECCUncorrectable = static_cast<cudaError_t>(214);
constexpr auto cudaErrorUnsupportedLimit = static_cast<cudaError_t>(215);
constexpr auto cudaErrorDeviceAlreadyInUse = static_cast<cudaError_t>(216);
constexpr auto cudaErrorSharedObjectSymbolNotFound = static_cast<cudaError_t>(302);
constexpr auto cudaErrorSharedObjectInitFailed = static_cast<cudaError_t>(303);
constexpr auto cudaErrorOperatingSystem = static_cast<cudaError_t>(304);
constexpr auto cudaErrorLaunchTimeout = static_cast<cudaError_t>(702);
constexpr auto cudaErrorSetOnActiveProcess = static_cast<cudaError_t>(708);
constexpr auto cudaErrorTooManyPeers = static_cast<cudaError_t>(711);
constexpr auto cudaErrorHostMemoryAlreadyRegistered = static_cast<cudaError_t>(712);
constexpr auto cudaErrorHostMemoryNotRegistered = static_cast<cudaError_t>(713);
constexpr auto cudaErrorNotPermitted = static_cast<cudaError_t>(800);
