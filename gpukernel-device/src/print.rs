//! Printing, by way of the `printf` that each device has. The format is put together at compile
//! time, from the text and the types of the values.

use half::{bf16, f16};

/// Prints from a kernel, as `std`'s does.
///
/// It takes integers of up to 64 bits, floats and `bool`s, with a width, a precision, `+`, `0`,
/// `<`, `>`, `x` and `X`. The device's `printf` writes them, so a float with no precision has six
/// significant digits, NaN is `nan`, a `bool` is padded on the left, and `+` needs a signed number.
#[macro_export]
macro_rules! print {
    ($($arguments:tt)*) => { $crate::__private::print!($($arguments)*) };
}

/// As [`print!`], with a new line.
#[cfg(target_os = "cuda")]
#[macro_export]
macro_rules! println {
    ($($arguments:tt)*) => { $crate::__private::print!(line $($arguments)*) };
}

/// As [`print!`], with a new line.
#[cfg(not(target_os = "cuda"))]
#[macro_export]
macro_rules! println {
    () => { $crate::__private::print!("\n") };
    ($($arguments:tt)*) => { $crate::__private::print!("{}\n", ::core::format_args!($($arguments)*)) };
}

/// The kinds of value that `printf` tells apart.
#[derive(Clone, Copy)]
#[expect(missing_docs)]
pub enum Class {
    Signed,
    Unsigned,
    Float,
    Text,
}

/// A value for `printf`.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot print a `{Self}`",
    note = "it prints integers of up to 64 bits, floats and `bool`s"
)]
pub trait Printable {
    /// How `printf` is passed it.
    type Promoted;
    /// How `printf` reads it.
    const CLASS: Class;

    /// The value as `printf` is passed it.
    fn promote(&self) -> Self::Promoted;
}

macro_rules! printable {
    ($($class:ident $promoted:ty: $($type:ty),+ => |$it:ident| $value:expr;)*) => {$($(
        impl Printable for $type {
            type Promoted = $promoted;
            const CLASS: Class = Class::$class;

            #[inline(always)]
            fn promote(&self) -> $promoted {
                let $it = *self;
                $value
            }
        }
    )+)*};
}

printable! {
    Signed i64: i8, i16, i32, i64, isize => |it| it as _;
    Unsigned u64: u8, u16, u32, u64, usize => |it| it as _;
    Float f64: f16, bf16, f32 => |it| f64::from(it);
    Float f64: f64 => |it| it;
    Text *const u8: bool => |it| if it { c"true" } else { c"false" }.as_ptr().cast();
}

impl<T: Printable> Printable for &T {
    type Promoted = T::Promoted;
    const CLASS: Class = T::CLASS;

    #[inline(always)]
    fn promote(&self) -> T::Promoted {
        T::promote(self)
    }
}

impl<T: Printable> Printable for &mut T {
    type Promoted = T::Promoted;
    const CLASS: Class = T::CLASS;

    #[inline(always)]
    fn promote(&self) -> T::Promoted {
        T::promote(self)
    }
}

/// The end of a conversion. `style` is `x`, `X`, `f` if there is a precision, or else a space.
pub const fn conversion(class: Class, style: char) -> &'static str {
    match (class, style) {
        (Class::Signed, ' ') => "lld",
        (Class::Unsigned, ' ') => "llu",
        (Class::Unsigned, 'x') => "llx",
        (Class::Unsigned, 'X') => "llX",
        (Class::Float, ' ') => "g",
        (Class::Float, 'f') => "f",
        (Class::Text, ' ') => "s",
        (_, 'f') => panic!("only a float can be printed with a precision"),
        _ => panic!("only an unsigned integer can be printed in hexadecimal"),
    }
}

/// `parts`, one after the other, and then zeros.
pub const fn joined<const N: usize>(mut parts: &[&str]) -> [u8; N] {
    let mut bytes = [0; N];
    let mut free = bytes.as_mut_slice();
    while let [part, later @ ..] = parts {
        let (taken, rest) = free.split_at_mut(part.len());
        taken.copy_from_slice(part.as_bytes());
        (free, parts) = (rest, later);
    }
    bytes
}
