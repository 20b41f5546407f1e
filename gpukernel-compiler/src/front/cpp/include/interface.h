// The device interface. @generated from `src/interface.rs` by a test, under UPDATE_SNAPSHOTS=1.

#pragma once

#include <stdint.h>

#define __device__ __attribute__((device))

// clang-format off
extern "C" {
__device__ unsigned __gpukernel_thread_id_x();
__device__ unsigned __gpukernel_thread_id_y();
__device__ unsigned __gpukernel_thread_id_z();
__device__ unsigned __gpukernel_block_id_x();
__device__ unsigned __gpukernel_block_id_y();
__device__ unsigned __gpukernel_block_id_z();
__device__ unsigned __gpukernel_block_dim_x();
__device__ unsigned __gpukernel_block_dim_y();
__device__ unsigned __gpukernel_block_dim_z();
__device__ unsigned __gpukernel_grid_dim_x();
__device__ unsigned __gpukernel_grid_dim_y();
__device__ unsigned __gpukernel_grid_dim_z();
__device__ unsigned __gpukernel_shuffle_idx(uint64_t lanes, unsigned value, unsigned other);
__device__ unsigned __gpukernel_shuffle_xor(uint64_t lanes, unsigned value, unsigned other);
__device__ unsigned __gpukernel_shuffle_up(uint64_t lanes, unsigned value, unsigned other);
__device__ unsigned __gpukernel_shuffle_down(uint64_t lanes, unsigned value, unsigned other);
__device__ unsigned __gpukernel_lane_id();
__device__ unsigned __gpukernel_dynamic_shared_bytes();
__device__ uint64_t __gpukernel_shared_to_generic(unsigned address);
__device__ bool __gpukernel_is_shared(uint64_t address);
__device__ bool __gpukernel_is_global(uint64_t address);
__device__ uint64_t __gpukernel_clock();
__device__ void __gpukernel_barrier();
__device__ void __gpukernel_grid_barrier();
__device__ void __gpukernel_subgroup_barrier(uint64_t lanes);
__device__ uint64_t __gpukernel_ballot(uint64_t lanes, bool vote);
__device__ uint64_t __gpukernel_active_lanes();
__device__ uint64_t __gpukernel_implied_lanes();
__device__ unsigned __gpukernel_printf(const char *format, ...);
__device__ void __gpukernel_assert_fail(const char *message, const char *file, unsigned line, const char *function);
__device__ void __gpukernel_panic(const char *message, const char *file, unsigned line);
__device__ void __gpukernel_check(const char *message, bool holds);
__device__ void __gpukernel_check_index(unsigned dimension, uint64_t index, uint64_t size);
__device__ void __gpukernel_check_view(uint64_t offset, uint64_t bytes, uint64_t size);
__device__ float __gpukernel_math_acos_f32(float x);
__device__ double __gpukernel_math_acos_f64(double x);
__device__ float __gpukernel_math_acosh_f32(float x);
__device__ double __gpukernel_math_acosh_f64(double x);
__device__ float __gpukernel_math_asin_f32(float x);
__device__ double __gpukernel_math_asin_f64(double x);
__device__ float __gpukernel_math_asinh_f32(float x);
__device__ double __gpukernel_math_asinh_f64(double x);
__device__ float __gpukernel_math_atan_f32(float x);
__device__ double __gpukernel_math_atan_f64(double x);
__device__ float __gpukernel_math_atanh_f32(float x);
__device__ double __gpukernel_math_atanh_f64(double x);
__device__ float __gpukernel_math_cbrt_f32(float x);
__device__ double __gpukernel_math_cbrt_f64(double x);
__device__ float __gpukernel_math_cos_f32(float x);
__device__ double __gpukernel_math_cos_f64(double x);
__device__ float __gpukernel_math_cosh_f32(float x);
__device__ double __gpukernel_math_cosh_f64(double x);
__device__ float __gpukernel_math_erf_f32(float x);
__device__ double __gpukernel_math_erf_f64(double x);
__device__ float __gpukernel_math_erfc_f32(float x);
__device__ double __gpukernel_math_erfc_f64(double x);
__device__ float __gpukernel_math_exp_f32(float x);
__device__ double __gpukernel_math_exp_f64(double x);
__device__ float __gpukernel_math_exp10_f32(float x);
__device__ double __gpukernel_math_exp10_f64(double x);
__device__ float __gpukernel_math_exp2_f32(float x);
__device__ double __gpukernel_math_exp2_f64(double x);
__device__ float __gpukernel_math_expm1_f32(float x);
__device__ double __gpukernel_math_expm1_f64(double x);
__device__ float __gpukernel_math_lgamma_f32(float x);
__device__ double __gpukernel_math_lgamma_f64(double x);
__device__ float __gpukernel_math_log_f32(float x);
__device__ double __gpukernel_math_log_f64(double x);
__device__ float __gpukernel_math_log10_f32(float x);
__device__ double __gpukernel_math_log10_f64(double x);
__device__ float __gpukernel_math_log1p_f32(float x);
__device__ double __gpukernel_math_log1p_f64(double x);
__device__ float __gpukernel_math_log2_f32(float x);
__device__ double __gpukernel_math_log2_f64(double x);
__device__ float __gpukernel_math_sin_f32(float x);
__device__ double __gpukernel_math_sin_f64(double x);
__device__ float __gpukernel_math_sinh_f32(float x);
__device__ double __gpukernel_math_sinh_f64(double x);
__device__ float __gpukernel_math_tan_f32(float x);
__device__ double __gpukernel_math_tan_f64(double x);
__device__ float __gpukernel_math_tanh_f32(float x);
__device__ double __gpukernel_math_tanh_f64(double x);
__device__ float __gpukernel_math_tgamma_f32(float x);
__device__ double __gpukernel_math_tgamma_f64(double x);
__device__ float __gpukernel_math_atan2_f32(float x, float y);
__device__ double __gpukernel_math_atan2_f64(double x, double y);
__device__ float __gpukernel_math_fmod_f32(float x, float y);
__device__ double __gpukernel_math_fmod_f64(double x, double y);
__device__ float __gpukernel_math_hypot_f32(float x, float y);
__device__ double __gpukernel_math_hypot_f64(double x, double y);
__device__ float __gpukernel_math_nextafter_f32(float x, float y);
__device__ double __gpukernel_math_nextafter_f64(double x, double y);
__device__ float __gpukernel_math_pow_f32(float x, float y);
__device__ double __gpukernel_math_pow_f64(double x, double y);
__device__ float __gpukernel_math_remainder_f32(float x, float y);
__device__ double __gpukernel_math_remainder_f64(double x, double y);
}
