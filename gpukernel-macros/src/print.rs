//! `print!` in a kernel: Rust's format becomes C's, but for the conversions that types decide.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Error, Expr, Ident, LitStr, Result, Token, parse_quote};

/// The most bytes that a type adds to the format.
const CONVERSION_BYTES: usize = 3;

pub(crate) struct Print {
    ends_line: bool,
    format: LitStr,
    /// Each value, with its name if it has one.
    values: Vec<(Option<String>, Expr)>,
}

impl Parse for Print {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let ends_line = input.parse::<Option<Ident>>()?.is_some();
        let format = if input.is_empty() { parse_quote!("") } else { input.parse()? };
        input.parse::<Option<Token![,]>>()?;
        let values = Punctuated::<Expr, Token![,]>::parse_terminated(input)?.into_iter();
        let values = values.map(|value| match value {
            Expr::Assign(named) => (Some(named.left.to_token_stream().to_string()), *named.right),
            value => (None, value),
        });
        Ok(Self { ends_line, format, values: values.collect() })
    }
}

pub(crate) fn expand(Print { ends_line, format, mut values }: Print) -> Result<TokenStream> {
    let refuse = |reason: String| Error::new(format.span(), reason);
    let text = format.value() + if ends_line { "\n" } else { "" };
    // The text of the format, and between each two parts a value's place in `values` and its style.
    let (mut parts, mut holes) = (vec![String::new()], Vec::new());
    let (mut rest, mut next_value) = (text.chars().peekable(), 0..);
    while let Some(letter) = rest.next() {
        let part = parts.last_mut().expect("there is always one");
        match letter {
            '{' | '}' if rest.next_if_eq(&letter).is_some() => part.push(letter),
            '%' => part.push_str("%%"),
            '}' | '\0' => return Err(refuse(format!("the format has a stray {letter:?}"))),
            '{' => {
                let hole: String = std::iter::from_fn(|| rest.next_if(|&it| it != '}')).collect();
                rest.next().ok_or_else(|| refuse("the format has a stray '{'".into()))?;
                let (name, spec) = hole.split_once(':').unwrap_or((&hole, ""));
                let value = match name {
                    "" => next_value.next(),
                    _ => name.parse().ok().or_else(|| named(name, &mut values, format.span())),
                };
                let value = value.filter(|&at| at < values.len());
                let value = value.ok_or_else(|| refuse(format!("`{{{hole}}}` has no value")))?;
                let (flags, style) = flags(spec)
                    .ok_or_else(|| refuse(format!("a kernel cannot print `{{{hole}}}`")))?;
                part.push_str(&flags);
                parts.push(String::new());
                holes.push((value, style));
            }
            _ => part.push(letter),
        }
    }

    let types: Vec<_> = (0..values.len()).map(|at| format_ident!("T{at}")).collect();
    let locals: Vec<_> =
        (0..values.len()).map(|at| format_ident!("value{at}", span = Span::mixed_site())).collect();
    let bytes = parts.iter().map(|part| part.len() + CONVERSION_BYTES).sum::<usize>();
    let (first, later) = (&parts[0], &parts[1..]);
    let conversions = holes.iter().map(|&(at, style)| {
        let ty = &types[at];
        quote!(::gpukernel_device::__private::conversion(#ty::CLASS, #style))
    });
    let (printed, values) =
        (holes.iter().map(|&(at, _)| &locals[at]), values.iter().map(|it| &it.1));
    Ok(quote! {
        ({
            #[inline(always)]
            #[allow(unused_variables)]
            fn print<#(#types: ::gpukernel_device::__private::Printable),*>(#(#locals: &#types),*) {
                unsafe {
                    ::gpukernel_device::__private::printf(
                        const {
                            const {
                                &::gpukernel_device::__private::joined::<#bytes>(&[#first, #(#conversions, #later),*])
                            }
                            .as_ptr()
                        },
                        #(#printed.promote()),*
                    );
                }
            }
            print
        })(#(&(#values)),*)
    })
}

/// The place of the value called `name`. If none is, it is the variable of that name.
fn named(name: &str, values: &mut Vec<(Option<String>, Expr)>, span: Span) -> Option<usize> {
    values.iter().position(|(known, _)| known.as_deref() == Some(name)).or_else(|| {
        let mut variable: Ident = syn::parse_str(name).ok()?;
        variable.set_span(span);
        values.push((Some(name.to_owned()), parse_quote!(#variable)));
        Some(values.len() - 1)
    })
}

/// C's conversion up to its letter, and the style that decides that letter.
fn flags(spec: &str) -> Option<(String, char)> {
    let (left, spec) = match spec.strip_prefix('<') {
        // Zeros go in front, whatever the alignment.
        Some(spec) if spec.trim_start_matches('+').starts_with('0') => ("", spec),
        Some(spec) => ("-", spec),
        None => ("", spec.strip_prefix('>').unwrap_or(spec)),
    };
    let numbers = spec.trim_end_matches(['?', 'x', 'X']);
    let is_number = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let unsigned = numbers.strip_prefix('+').unwrap_or(numbers);
    let style = match (unsigned.split_once('.'), &spec[numbers.len()..]) {
        (Some((width, digits)), "" | "?") if is_number(width) && is_number(digits) => 'f',
        (None, "" | "?") if is_number(unsigned) => ' ',
        (None, radix @ ("x" | "X")) if is_number(unsigned) => radix.chars().next()?,
        _ => return None,
    };
    Some((format!("%{left}{numbers}"), style))
}
