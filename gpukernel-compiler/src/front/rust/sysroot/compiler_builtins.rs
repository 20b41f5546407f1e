//! The crate that rustc adds to every `no_std` one. LLVM's back ends need none of the functions
//! that it usually has, so here it gives floats the methods that `std` does, from `std`'s own source.

#![no_std]
#![compiler_builtins]
#![stable(feature = "gpukernel", since = "1.0.0")]
#![feature(compiler_builtins, core_float_math, core_intrinsics, rustc_attrs, staged_api)]

use core::intrinsics;

/// A link to the folder in which `std` has them.
mod num {
    mod f32;
    mod f64;
}

mod sys {
    pub(crate) mod cmath {
        macro_rules! from_the_device {
            ($($double:ident $single:ident($($param:ident),*);)*) => {
                unsafe extern "C" {$(
                    #[link_name = concat!("__gpukernel_math_", stringify!($double), "_f64")]
                    pub(crate) safe fn $double($($param: f64),*) -> f64;
                    #[link_name = concat!("__gpukernel_math_", stringify!($double), "_f32")]
                    pub(crate) safe fn $single($($param: f32),*) -> f32;
                )*}
            };
        }

        from_the_device! {
            acos acosf(x); asin asinf(x); atan atanf(x); atan2 atan2f(y, x); cosh coshf(x);
            erf erff(x); erfc erfcf(x); expm1 expm1f(x); hypot hypotf(x, y); log1p log1pf(x);
            sinh sinhf(x); tan tanf(x); tanh tanhf(x); tgamma tgammaf(x);
        }

        // Only an unstable method calls these.
        unsafe extern "C" {
            pub(crate) safe fn lgamma_r(x: f64, sign: &mut i32) -> f64;
            pub(crate) safe fn lgammaf_r(x: f32, sign: &mut i32) -> f32;
        }
    }
}
