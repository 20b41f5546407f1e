//! Compile options, as one layer of settings states them.

use serde::{Deserialize, Serialize};

use crate::{Backend, Format};

/// How a memref reaches a kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CallingConvention {
    /// One pointer, then those of the offset, sizes and strides that the type leaves open.
    #[default]
    Compact,
    /// One pointer.
    Bare,
    /// MLIR's own: two pointers, the offset, every size and every stride.
    Descriptor,
}

/// What `fast-math` means, which depends on the language of the source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum FastMath {
    /// All of LLVM's `fast` flags.
    #[default]
    Llvm,
    /// nvcc's `--use_fast_math`: f32 math is approximate and flushes denormals, but nothing is
    /// reordered, and infinities and NaNs still work.
    Nvcc,
}

/// Declares [`Options`] from one table: field, type, key, and the back ends that know the option.
macro_rules! options {
    (
        replacing { $($(#[$doc:meta])* $field:ident: $type:ty = $key:literal for $($backend:ident)|+;)* }
        adding { $($(#[$list_doc:meta])* $list:ident = $list_key:literal;)* }
    ) => {
        /// One layer of options. What a layer leaves unset comes from the one below it, and
        /// in the end from the defaults of [`Target`](crate::Target).
        #[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[serde(default)]
        pub struct Options {
            $(
                $(#[$doc])*
                #[serde(rename = $key, skip_serializing_if = "Option::is_none")]
                pub $field: Option<$type>,
            )*
            $(
                $(#[$list_doc])*
                #[serde(rename = $list_key, skip_serializing_if = "Vec::is_empty")]
                pub $list: Vec<String>,
            )*
        }

        impl Options {
            /// Each option's key, with the back ends that know it.
            pub const KEYS: &[(&str, &[Backend])] =
                &[$(($key, &[$(Backend::$backend),+]),)* $(($list_key, &Backend::ALL),)*];

            /// Lays `upper` over these options: its values win, and its lists come after ours.
            #[must_use]
            pub fn overlaid(mut self, upper: &Self) -> Self {
                $(self.$field = upper.$field.to_owned().or(self.$field);)*
                $(self.$list.extend_from_slice(&upper.$list);)*
                self
            }

            /// Unsets the options that `backend` does not know, and gives the keys that were set.
            pub fn retain_known(&mut self, backend: Backend) -> Vec<&'static str> {
                let mut dropped = Vec::new();
                $(if ![$(Backend::$backend),+].contains(&backend) && self.$field.take().is_some() {
                    dropped.push($key);
                })*
                dropped
            }
        }
    };
}

options! {
    replacing {
        /// The LLVM target triple.
        triple: String = "triple" for Nvvm | Rocdl;
        /// LLVM features, each with its sign, separated by commas.
        target_features: String = "target-features" for Nvvm | Rocdl | Cpu;
        /// From 0 to 3.
        opt_level: u8 = "opt-level" for Nvvm | Rocdl | Cpu;
        /// Whether floating-point math may trade exactness for speed.
        fast_math: bool = "fast-math" for Nvvm | Rocdl | Cpu;
        /// The images to make.
        formats: Vec<Format> = "formats" for Nvvm;
        /// Whether f32 denormals flush to zero.
        ftz: bool = "ftz" for Nvvm;
        /// The code object version, times 100.
        abi: u32 = "abi" for Rocdl;
        /// Whether subgroups have 64 lanes.
        wave64: bool = "wave64" for Rocdl | Cpu;
        /// Whether f32 denormals count as zero.
        daz: bool = "daz" for Rocdl;
        /// Whether math may assume that there is no NaN and no infinity.
        finite_only: bool = "finite-only" for Nvvm | Rocdl | Cpu;
        /// Whether math may be reassociated and approximated.
        unsafe_math: bool = "unsafe-math" for Rocdl;
        /// Whether f32 square roots are correctly rounded.
        correct_sqrt: bool = "correct-sqrt" for Rocdl;
        /// How memrefs reach a kernel.
        calling_convention: CallingConvention = "calling-convention" for Nvvm | Rocdl | Cpu;
        /// The width of MLIR's `index`: 32 or 64.
        index_bits: u32 = "index-bits" for Nvvm | Rocdl | Cpu;
        /// Whether images carry line tables.
        debug: bool = "debug" for Nvvm | Rocdl | Cpu;
        /// Whether the host side of a C++ source is compiled too.
        host_code: bool = "host-code" for Nvvm | Rocdl | Cpu;
        /// The NVIDIA chip whose `__CUDA_ARCH__` a CUDA source gets.
        cuda_arch: String = "cuda-arch" for Rocdl | Cpu;
        /// Whether accesses are checked against the memory that they are meant for.
        bounds_checks: bool = "bounds-checks" for Cpu;
        /// Whether accesses are checked against those of other threads.
        race_checks: bool = "race-checks" for Cpu;
    }
    adding {
        /// Bitcode libraries, relative to the package.
        link = "link";
        /// Preprocessor definitions for C++ sources, as `NAME` or `NAME=VALUE`.
        defines = "defines";
        /// Header folders for C++ sources, relative to the package.
        include_dirs = "include-dirs";
        /// Further arguments to clang.
        clang_args = "clang-args";
    }
}

impl Options {
    /// Sets the options that `fast-math` implies for `backend`, unless they are written.
    pub fn imply(&mut self, meaning: FastMath, backend: Backend) {
        if self.fast_math == Some(true) {
            let mut implied = match meaning {
                FastMath::Llvm => Self { finite_only: Some(true), ..Self::default() },
                FastMath::Nvcc => Self { ftz: Some(true), daz: Some(true), ..Self::default() },
            };
            implied.retain_known(backend);
            *self = implied.overlaid(self);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn options(json: &str) -> Options {
        serde_json::from_str(json).unwrap()
    }

    #[test]
    fn upper_values_win_and_lists_add_up() {
        let lower = options(r#"{"opt-level": 3, "ftz": true, "link": ["a.bc"]}"#);
        let upper = options(r#"{"ftz": false, "link": ["b.bc"]}"#);
        let both = options(r#"{"opt-level": 3, "ftz": false, "link": ["a.bc", "b.bc"]}"#);
        assert_eq!(lower.overlaid(&upper), both);
    }

    #[test]
    fn a_back_end_keeps_what_it_knows() {
        let mut mixed = options(r#"{"ftz": true, "daz": true, "debug": true}"#);
        assert_eq!(mixed.retain_known(Backend::Rocdl), ["ftz"]);
        assert_eq!(mixed, options(r#"{"daz": true, "debug": true}"#));
    }
}
