// The common core of CUDA and HIP, written over the device interface.
//
// It comes before every source that is compiled without its vendor's headers. The system's C and
// C++ headers can follow: what they declare is for the host, and so only overloads what is here.

#pragma once

// Only a system header's functions may stand beside the C++ library's `constexpr` ones.
#pragma clang system_header

#include "atomics.h"
#include "base.h"
#include "block.h"
#include "floats.h"
#include "host.h"
#include "integers.h"
#include "intrinsics.h"
#include "vectors.h"
#include "warp.h"

// A source that asks which HIP it has needs the real one, which it gets when the core fails it.
#ifdef __HIP_PLATFORM_AMD__
#define HIP_VERSION 0
#define HIP_VERSION_MAJOR 0
#pragma clang deprecated(HIP_VERSION, "only HIP's own headers have a version")
#pragma clang deprecated(HIP_VERSION_MAJOR, "only HIP's own headers have a version")
#endif
