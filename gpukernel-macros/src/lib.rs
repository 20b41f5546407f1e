//! The macros of `gpukernel-device`, which documents them. This is an inner crate of gpukernel.

mod arguments;
mod element;
mod kernel;
mod parameter;
mod print;

use proc_macro::TokenStream;
use syn::Error;

///
#[proc_macro_attribute]
#[allow(clippy::empty_docs, reason = "they would be appended to those of the re-export")]
pub fn kernel(arguments: TokenStream, mut item: TokenStream) -> TokenStream {
    // The function stays as it is, also after an error, so that editors go on understanding it.
    let added = kernel::expand(arguments.into(), item.clone().into());
    item.extend(TokenStream::from(added.unwrap_or_else(Error::into_compile_error)));
    item
}

///
#[proc_macro_derive(Element)]
#[allow(clippy::empty_docs, reason = "they would be appended to those of the re-export")]
pub fn element(item: TokenStream) -> TokenStream {
    syn::parse(item).and_then(element::expand).unwrap_or_else(Error::into_compile_error).into()
}

/// What `print!` is in a kernel. With the word `line` in front, it is `println!`.
#[proc_macro]
pub fn print(input: TokenStream) -> TokenStream {
    syn::parse(input).and_then(print::expand).unwrap_or_else(Error::into_compile_error).into()
}
