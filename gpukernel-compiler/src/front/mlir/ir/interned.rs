//! Types, attributes and locations. A context keeps one of each for as long as it lives.

use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;

use super::Context;
use super::sys::*;

macro_rules! interned {
    ($name:ident, $raw:ty, $print:ident) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(in crate::front::mlir) struct $name<'c>($raw, PhantomData<&'c Context>);

        impl $name<'_> {
            /// # Safety
            ///
            /// `raw` is not null, and its context outlives the result.
            pub(super) unsafe fn from_raw(raw: $raw) -> Self {
                Self(raw, PhantomData)
            }

            pub(super) fn to_raw(self) -> $raw {
                self.0
            }
        }

        impl fmt::Display for $name<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                // SAFETY: it is alive, and the callback gets its own data.
                let bytes = printed(|write, to| unsafe { $print(self.0, write, to) });
                f.write_str(&String::from_utf8_lossy(&bytes))
            }
        }
    };
    ($name:ident, $raw:ty, $print:ident, nullable) => {
        interned!($name, $raw, $print);

        impl $name<'_> {
            /// # Safety
            ///
            /// `raw` is null, or its context outlives the result.
            pub(super) unsafe fn from_option_raw(raw: $raw) -> Option<Self> {
                (!raw.ptr.is_null()).then_some(Self(raw, PhantomData))
            }
        }
    };
}

interned!(Type, MlirType, mlirTypePrint, nullable);
interned!(Attribute, MlirAttribute, mlirAttributePrint, nullable);
interned!(Location, MlirLocation, mlirLocationPrint);

/// All that `print` passes to the callback that it is given, with the data for that.
pub(super) fn printed(print: impl FnOnce(MlirStringCallback, *mut c_void)) -> Vec<u8> {
    unsafe extern "C" fn append(text: MlirStringRef, to: *mut c_void) {
        // SAFETY: MLIR passes live bytes, and the list below, which nothing else uses meanwhile.
        unsafe { (*to.cast::<Vec<u8>>()).extend_from_slice(text.bytes()) }
    }
    let mut bytes = Vec::new();
    print(append, (&raw mut bytes).cast());
    bytes
}

macro_rules! questions {
    ($($name:ident: $raw:ident,)*) => {$(
        pub(crate) fn $name(self) -> bool {
            // SAFETY: it is alive, and any can be asked.
            unsafe { $raw(self.0) }
        }
    )*};
}

impl<'c> Type<'c> {
    questions! {
        is_float: mlirTypeIsAFloat,
        is_index: mlirTypeIsAIndex,
        is_integer: mlirTypeIsAInteger,
        is_mem_ref: mlirTypeIsAMemRef,
        is_tensor: mlirTypeIsATensor,
        is_unranked_mem_ref: mlirTypeIsAUnrankedMemRef,
        is_vector: mlirTypeIsAVector,
    }

    /// How many inputs a function's type has, and its results.
    pub(crate) fn as_function(self) -> Option<(usize, Vec<Self>)> {
        // SAFETY: it is a function's type, and the indices are below its number of results.
        unsafe {
            mlirTypeIsAFunction(self.0).then(|| {
                let results = (0..mlirFunctionTypeGetNumResults(self.0))
                    .map(|at| Self::from_raw(mlirFunctionTypeGetResult(self.0, at)));
                (mlirFunctionTypeGetNumInputs(self.0) as usize, results.collect())
            })
        }
    }
}

impl<'c> Attribute<'c> {
    questions! {
        is_array: mlirAttributeIsAArray,
        is_string: mlirAttributeIsAString,
        is_unit: mlirAttributeIsAUnit,
    }

    /// The number, if this is an index or an integer of at most 64 bits.
    pub(crate) fn as_integer(self) -> Option<i64> {
        // SAFETY: only an integer is asked for its type and value, and only an integer's type for its width.
        unsafe {
            let ty = mlirAttributeIsAInteger(self.0).then(|| mlirAttributeGetType(self.0))?;
            (mlirTypeIsAIndex(ty) || mlirIntegerTypeGetWidth(ty) <= 64)
                .then(|| mlirIntegerAttrGetValueInt(self.0))
        }
    }

    pub(crate) fn as_type(self) -> Option<Type<'c>> {
        // SAFETY: only an attribute that holds a type is asked for it.
        unsafe {
            mlirAttributeIsAType(self.0).then(|| Type::from_raw(mlirTypeAttrGetValue(self.0)))
        }
    }

    /// The numbers of a dense array of 32 or 64 bits each.
    pub(crate) fn as_dense(self) -> Option<Vec<i64>> {
        // SAFETY: each accessor is for the kind asked before it, and the indices are below the length.
        unsafe {
            let indices = || 0..mlirDenseArrayGetNumElements(self.0);
            if mlirAttributeIsADenseI32Array(self.0) {
                Some(indices().map(|at| mlirDenseI32ArrayGetElement(self.0, at).into()).collect())
            } else {
                mlirAttributeIsADenseI64Array(self.0)
                    .then(|| indices().map(|at| mlirDenseI64ArrayGetElement(self.0, at)).collect())
            }
        }
    }
}

impl Location<'_> {
    /// The file, the line and the column of a plain position.
    pub(crate) fn as_position(self) -> Option<(String, i32, i32)> {
        // SAFETY: it is such a position, whose file's name lives as long as the context.
        unsafe {
            mlirLocationIsAFileLineColRange(self.0).then(|| {
                let file = mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(self.0));
                let line = mlirLocationFileLineColRangeGetStartLine(self.0);
                (file.text(), line, mlirLocationFileLineColRangeGetStartColumn(self.0))
            })
        }
    }

    pub(crate) fn as_name(self) -> Option<String> {
        // SAFETY: it is a name, which lives as long as the context.
        unsafe {
            mlirLocationIsAName(self.0)
                .then(|| mlirIdentifierStr(mlirLocationNameGetName(self.0)).text())
        }
    }

    /// What a name, a call or a fusion is made of, the innermost first.
    pub(crate) fn parts(self) -> Vec<Self> {
        // SAFETY: each accessor is for the kind asked before it, and there is room for a fusion's parts.
        unsafe {
            let parts = if mlirLocationIsAName(self.0) {
                vec![mlirLocationNameGetChildLoc(self.0)]
            } else if mlirLocationIsACallSite(self.0) {
                vec![mlirLocationCallSiteGetCallee(self.0), mlirLocationCallSiteGetCaller(self.0)]
            } else if mlirLocationIsAFused(self.0) {
                let mut parts = vec![self.0; mlirLocationFusedGetNumLocations(self.0) as usize];
                mlirLocationFusedGetLocations(self.0, parts.as_mut_ptr());
                parts
            } else {
                Vec::new()
            };
            parts.into_iter().map(|it| Self::from_raw(it)).collect()
        }
    }
}

impl Context {
    /// An attribute that this crate spells out.
    pub(crate) fn attribute(&self, text: &str) -> Attribute<'_> {
        let text = format!("{text}\0");
        // SAFETY: the text ends in the NUL that the lexer looks for, and the result is null or ours.
        let parsed = unsafe {
            Attribute::from_option_raw(mlirAttributeParseGet(
                self.raw,
                text[..text.len() - 1].into(),
            ))
        };
        parsed.unwrap_or_else(|| panic!("`{text}` is no attribute"))
    }

    /// A type that this crate spells out.
    pub(crate) fn ty(&self, text: &str) -> Type<'_> {
        let text = format!("{text}\0");
        // SAFETY: as for an attribute.
        let parsed = unsafe {
            Type::from_option_raw(mlirTypeParseGet(self.raw, text[..text.len() - 1].into()))
        };
        parsed.unwrap_or_else(|| panic!("`{text}` is no type"))
    }

    pub(crate) fn string(&self, text: &str) -> Attribute<'_> {
        // SAFETY: the context is alive, and copies the text.
        unsafe { Attribute::from_raw(mlirStringAttrGet(self.raw, text.into())) }
    }

    pub(crate) fn array<'c>(&'c self, items: impl Iterator<Item = Attribute<'c>>) -> Attribute<'c> {
        let items = Vec::from_iter(items.map(Attribute::to_raw));
        // SAFETY: the items are alive, and go with their number.
        unsafe {
            Attribute::from_raw(mlirArrayAttrGet(self.raw, items.len() as isize, items.as_ptr()))
        }
    }

    pub(crate) fn dictionary(&self, entries: &[(String, Attribute<'_>)]) -> Attribute<'_> {
        // SAFETY: the context is alive and copies the names, and the entries go with their number.
        unsafe {
            let entries = Vec::from_iter(entries.iter().map(|(name, value)| MlirNamedAttribute {
                name: mlirIdentifierGet(self.raw, name.as_str().into()),
                attribute: value.0,
            }));
            Attribute::from_raw(mlirDictionaryAttrGet(
                self.raw,
                entries.len() as isize,
                entries.as_ptr(),
            ))
        }
    }

    /// The attribute that holds a function's type.
    pub(crate) fn function_type(&self, inputs: &[Type<'_>], results: &[Type<'_>]) -> Attribute<'_> {
        let [inputs, results] =
            [inputs, results].map(|it| Vec::from_iter(it.iter().map(|it| it.0)));
        let [ins, outs] = [&inputs, &results].map(|it| it.len() as isize);
        // SAFETY: the types are alive, and go with their numbers.
        unsafe {
            let ty = mlirFunctionTypeGet(self.raw, ins, inputs.as_ptr(), outs, results.as_ptr());
            Attribute::from_raw(mlirTypeAttrGet(ty))
        }
    }

    pub(crate) fn location(&self, file: &str, line: u32, column: u32) -> Location<'_> {
        // SAFETY: the context is alive, and copies the name.
        unsafe {
            Location::from_raw(mlirLocationFileLineColGet(self.raw, file.into(), line, column))
        }
    }

    pub(crate) fn nowhere(&self) -> Location<'_> {
        // SAFETY: the context is alive.
        unsafe { Location::from_raw(mlirLocationUnknownGet(self.raw)) }
    }
}
