//! Numbers that any thread may change.

use core::fmt;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64};

use sealed::Sealed;

/// A number that any thread of the launch may change. Its operations order no other access, as
/// CUDA's do not; those of `core::sync::atomic` work too, and take an ordering.
///
/// For a parameter `&[Atomic<T>]` the host passes `&mut buffer`, with elements of type `T`.
#[repr(transparent)]
pub struct Atomic<T: AtomicValue>(T::Cell);

/// What an [`Atomic`] can hold: an integer or a float of 32 or 64 bits.
pub trait AtomicValue: Sealed + Copy {}

mod sealed {
    pub trait Sealed {
        /// One of `core`'s atomics, of the same size.
        type Cell: Send + Sync;
    }
}

macro_rules! atomics {
    ($($type:ty: $cell:ty, $to_bits:expr, $from_bits:expr;)*) => {$(
        impl Sealed for $type {
            type Cell = $cell;
        }

        impl AtomicValue for $type {}

        impl From<$type> for Atomic<$type> {
            #[inline(always)]
            fn from(value: $type) -> Self {
                Self(<$cell>::new($to_bits(value)))
            }
        }

        impl Default for Atomic<$type> {
            #[inline(always)]
            fn default() -> Self {
                Self(<$cell>::new(0))
            }
        }

        impl fmt::Debug for Atomic<$type> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.load().fmt(f)
            }
        }

        impl Atomic<$type> {
            /// The value.
            #[inline(always)]
            pub fn load(&self) -> $type {
                $from_bits(self.0.load(Relaxed))
            }

            /// Sets the value.
            #[inline(always)]
            pub fn store(&self, value: $type) {
                self.0.store($to_bits(value), Relaxed);
            }

            /// Sets the value, and gives the old one.
            #[inline(always)]
            pub fn swap(&self, value: $type) -> $type {
                $from_bits(self.0.swap($to_bits(value), Relaxed))
            }

            /// Sets the value if it has the bits of `current`. Gives the old one either way.
            #[inline(always)]
            pub fn compare_exchange(&self, current: $type, new: $type) -> Result<$type, $type> {
                let outcome = self.0.compare_exchange($to_bits(current), $to_bits(new), Relaxed, Relaxed);
                outcome.map($from_bits).map_err($from_bits)
            }

            /// Replaces the value by `change(value)`, and gives the old one. It tries again
            /// whenever another thread came between.
            #[inline(always)]
            pub fn update(&self, mut change: impl FnMut($type) -> $type) -> $type {
                let mut old = self.load();
                while let Err(newer) = self.compare_exchange(old, change(old)) {
                    old = newer;
                }
                old
            }
        }
    )*};
}

atomics! {
    u32: AtomicU32, u32::from, u32::from;
    i32: AtomicI32, i32::from, i32::from;
    u64: AtomicU64, u64::from, u64::from;
    i64: AtomicI64, i64::from, i64::from;
    f32: AtomicU32, f32::to_bits, f32::from_bits;
    f64: AtomicU64, f64::to_bits, f64::from_bits;
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Atomic<$type> {
            integers!(@ $type: fetch_add, fetch_sub, fetch_min, fetch_max, fetch_and, fetch_or, fetch_xor);
        }
    )*};
    (@ $type:ty: $($name:ident),*) => {$(
        #[doc = concat!("As [`AtomicU32::", stringify!($name), "`]: changes the value, and gives the old one.")]
        #[inline(always)]
        pub fn $name(&self, value: $type) -> $type {
            self.0.$name(value, Relaxed)
        }
    )*};
}

integers!(u32, i32, u64, i64);

macro_rules! floats {
    ($($type:ty: $add:ident),*) => {$(
        impl Atomic<$type> {
            /// Adds to the value, and gives the old one.
            #[inline(always)]
            pub fn fetch_add(&self, value: $type) -> $type {
                #[cfg(not(target_os = "cuda"))]
                return self.update(|old| old + value);
                // SAFETY: the cell has this size, and is only ever accessed atomically.
                #[cfg(target_os = "cuda")]
                return unsafe { crate::interface::$add(self.0.as_ptr().cast(), value) };
            }

            /// Lowers the value to `value`, and gives the old one.
            #[inline(always)]
            pub fn fetch_min(&self, value: $type) -> $type {
                self.update(|old| old.min(value))
            }

            /// Raises the value to `value`, and gives the old one.
            #[inline(always)]
            pub fn fetch_max(&self, value: $type) -> $type {
                self.update(|old| old.max(value))
            }
        }
    )*};
}

floats!(f32: add_f32, f64: add_f64);
