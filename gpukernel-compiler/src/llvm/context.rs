//! A context that collects LLVM's complaints, and the modules in it.

use std::cell::RefCell;
use std::ffi::{CString, c_void};
use std::ptr;

use gpukernel_model::Diagnostic;
use inkwell::context::Context;
use inkwell::llvm_sys::LLVMCallConv::{LLVMAMDGPUKERNELCallConv, LLVMPTXKernelCallConv};
use inkwell::llvm_sys::LLVMDiagnosticSeverity;
use inkwell::llvm_sys::bit_reader::LLVMGetBitcodeModuleInContext2;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::{
    LLVMContextRef, LLVMDiagnosticInfoRef, LLVMModuleRef, LLVMValueRef,
};
use inkwell::llvm_sys::transforms::pass_builder::*;
use inkwell::module::{FlagBehavior, Module};
use inkwell::values::AsValueRef;

use super::{Editor, Layout, Value, shim, take_message};
use crate::Outcome;

/// An LLVM context. Each job has a new one, so that no job's output depends on those before it.
pub(crate) struct LlvmContext {
    inner: Context,
    /// Boxed, since the context holds its address.
    errors: Box<RefCell<Vec<String>>>,
}

/// Why some bytes are no LLVM IR.
pub(crate) struct ParseError {
    pub(crate) message: String,
    /// The line and the column, in text.
    pub(crate) position: Option<(u32, u32)>,
}

impl From<ParseError> for String {
    fn from(error: ParseError) -> Self {
        let place = error.position.map(|(line, column)| format!("{line}:{column}: "));
        place.unwrap_or_default() + &error.message
    }
}

/// Without a handler, LLVM prints an error and exits.
extern "C" fn collect(info: LLVMDiagnosticInfoRef, errors: *mut c_void) {
    // SAFETY: LLVM passes a live diagnostic and the address that `LlvmContext::new` gave it, and the
    // box outlives the context because it is the later field.
    unsafe {
        if LLVMGetDiagInfoSeverity(info) == LLVMDiagnosticSeverity::LLVMDSError {
            let message = take_message(LLVMGetDiagInfoDescription(info));
            (*errors.cast::<RefCell<Vec<String>>>()).borrow_mut().push(message);
        }
    }
}

impl LlvmContext {
    pub(crate) fn new() -> Self {
        let llvm = Self { inner: Context::create(), errors: Box::default() };
        let errors = ptr::from_ref(&*llvm.errors).cast_mut().cast();
        // SAFETY: the context is alive, and `collect` reads `errors` as what it is.
        unsafe { LLVMContextSetDiagnosticHandler(llvm.inner.raw(), Some(collect), errors) };
        llvm
    }

    /// Fails with the errors that LLVM has reported since the last call.
    pub(super) fn check(&self) -> Result<(), String> {
        let mut errors = self.errors.take();
        errors.dedup();
        if errors.is_empty() { Ok(()) } else { Err(errors.join("\n").trim_end().to_owned()) }
    }

    /// Reads text or bitcode.
    pub(crate) fn parse(&self, bytes: &[u8]) -> Result<Unit<'_>, ParseError> {
        let (mut message, mut position) = (ptr::null_mut(), [0; 2]);
        // SAFETY: the bytes go with their length. The shim gives either a module of this context or
        // a message, which is then ours.
        unsafe {
            let unit = self.adopt(|context| {
                shim::gpukernel_parse(
                    context,
                    bytes.as_ptr(),
                    bytes.len(),
                    &mut message,
                    &mut position,
                )
            });
            let position = (position[0] != 0).then_some(position.into());
            unit.ok_or_else(|| ParseError { message: take_message(message), position })
        }
    }

    /// Reads bitcode, leaving each function's body until a link asks for it.
    pub(crate) fn parse_lazily(&self, bytes: &[u8]) -> Result<Unit<'_>, String> {
        let mut module = ptr::null_mut();
        // SAFETY: the buffer is a copy, which the module owns on success.
        unsafe {
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
                bytes.as_ptr().cast(),
                bytes.len(),
                c"".as_ptr(),
            );
            if LLVMGetBitcodeModuleInContext2(self.inner.raw(), buffer, &mut module) != 0 {
                LLVMDisposeMemoryBuffer(buffer);
                return Err(self.check().err().unwrap_or_default());
            }
            Ok(Unit { llvm: self, module: Module::new(module) })
        }
    }

    /// Takes the module that `make` creates in this context, unless it gives null.
    ///
    /// # Safety
    ///
    /// `make` gives null, or a module of the context that it is passed, which nothing else owns.
    pub(crate) unsafe fn adopt(
        &self,
        make: impl FnOnce(LLVMContextRef) -> LLVMModuleRef,
    ) -> Option<Unit<'_>> {
        let module = make(self.inner.raw());
        // SAFETY: the caller's promise.
        (!module.is_null()).then(|| Unit { llvm: self, module: unsafe { Module::new(module) } })
    }
}

/// An LLVM module. (A "module" elsewhere in this crate is the user's.)
///
/// Linking and optimising replace and free values, so they take `&mut self`, while a [`Value`]
/// borrows the unit.
pub(crate) struct Unit<'s> {
    pub(super) llvm: &'s LlvmContext,
    pub(super) module: Module<'s>,
}

impl<'s> Unit<'s> {
    pub(crate) fn llvm(&self) -> &'s LlvmContext {
        self.llvm
    }

    pub(crate) fn editor(&self) -> Editor<'_> {
        Editor::new(&self.llvm.inner, self.module.as_mut_ptr())
    }

    pub(crate) fn layout(&self) -> Layout<'_> {
        Layout::of(&self.module)
    }

    fn value(&self, raw: LLVMValueRef) -> Value<'_> {
        Value::new(raw)
    }

    /// Definitions and declarations.
    pub(crate) fn functions(&self) -> Vec<Value<'_>> {
        self.module.get_functions().map(|function| self.value(function.as_value_ref())).collect()
    }

    /// The kernels of either vendor. Reading IR turns `!nvvm.annotations` into their convention.
    pub(crate) fn kernels(&self) -> Vec<Value<'_>> {
        let conventions = [LLVMPTXKernelCallConv as u32, LLVMAMDGPUKERNELCallConv as u32];
        let mut functions = self.functions();
        functions.retain(|function| {
            !function.is_declaration() && conventions.contains(&function.calling_convention())
        });
        functions
    }

    pub(crate) fn variables(&self) -> Vec<Value<'_>> {
        self.module.get_globals().map(|global| self.value(global.as_value_ref())).collect()
    }

    pub(crate) fn variable(&self, name: &str) -> Option<Value<'_>> {
        self.variables().into_iter().find(|it| it.name() == name)
    }

    pub(crate) fn function(&self, name: &str) -> Option<Value<'_>> {
        // SAFETY: the module is alive, and the name is passed with its length.
        let raw = unsafe {
            LLVMGetNamedFunctionWithLength(
                self.module.as_mut_ptr(),
                name.as_ptr().cast(),
                name.len(),
            )
        };
        (!raw.is_null()).then(|| self.value(raw))
    }

    /// The functions that are used here and defined elsewhere.
    pub(crate) fn imports(&self) -> Vec<Value<'_>> {
        let mut functions = self.functions();
        functions.retain(|function| function.is_declaration() && !function.users().is_empty());
        functions
    }

    /// The functions and variables that are used here and defined elsewhere.
    pub(crate) fn undefined(&self) -> Vec<Value<'_>> {
        let mut variables = self.variables();
        variables.retain(|variable| variable.is_declaration() && !variable.users().is_empty());
        [self.imports(), variables].concat()
    }

    pub(crate) fn instructions(&self) -> Vec<Value<'_>> {
        self.functions().into_iter().flat_map(Value::instructions).collect()
    }

    /// Whether there is assembly outside its functions.
    pub(crate) fn has_assembly(&self) -> bool {
        let mut length = 0;
        // SAFETY: the module is alive.
        unsafe { LLVMGetModuleInlineAsm(self.module.as_mut_ptr(), &mut length) };
        length > 0
    }

    pub(crate) fn has_aliases(&self) -> bool {
        // SAFETY: the module is alive.
        !unsafe { LLVMGetFirstGlobalAlias(self.module.as_mut_ptr()) }.is_null()
    }

    pub(crate) fn flag(&self, name: &str) -> Option<u64> {
        let operands = self.value(self.module.get_flag(name)?.as_value_ref()).operands();
        operands.first()?.as_integer()
    }

    /// Sets a module flag that is not set yet.
    pub(crate) fn add_flag(&self, name: &str, value: u32) {
        if self.module.get_flag(name).is_none() {
            let value = self.llvm.inner.i32_type().const_int(value.into(), false);
            self.module.add_basic_value_flag(name, FlagBehavior::Override, value);
        }
    }

    pub(crate) fn triple(&self) -> String {
        self.module.get_triple().as_str().to_string_lossy().into_owned()
    }

    pub(crate) fn strip_debug_info(&mut self) {
        self.module.strip_debug_info();
    }

    /// Takes from `library` what this unit declares, whatever target the library was made for.
    pub(crate) fn link_needed(&mut self, library: Unit<'s>) -> Result<(), String> {
        self.adapt(&library);
        let linked = shim::link_needed(&self.module, library.module);
        self.llvm.check().and(linked.then_some(()).ok_or_else(String::new))
    }

    /// Takes all of `other`.
    pub(crate) fn link(&mut self, other: Unit<'s>) -> Result<(), String> {
        self.adapt(&other);
        self.module.link_in_module(other.module).map_err(|error| error.to_string())
    }

    /// Keeps LLVM's reader from holding the unit to one chip's rules, which a back end has yet to apply.
    pub(crate) fn forget_triple(&mut self) {
        self.module.set_triple(&inkwell::targets::TargetTriple::create(""));
    }

    /// A copy, in the same context.
    pub(crate) fn duplicate(&self) -> Self {
        // SAFETY: the module is alive, and its copy is ours.
        let module = unsafe { Module::new(LLVMCloneModule(self.module.as_mut_ptr())) };
        Self { llvm: self.llvm, module }
    }

    /// Runs passes that need no target, written as for `opt -passes`.
    pub(crate) fn run(&mut self, passes: &str) -> Result<(), String> {
        let passes = CString::new(passes).map_err(|error| error.to_string())?;
        // SAFETY: the module is alive and not borrowed, the machine may be null, and both the
        // options and any error are ours.
        unsafe {
            let options = LLVMCreatePassBuilderOptions();
            let error =
                LLVMRunPasses(self.module.as_mut_ptr(), passes.as_ptr(), ptr::null_mut(), options);
            LLVMDisposePassBuilderOptions(options);
            assert!(error.is_null(), "{passes:?} is no pipeline");
        }
        self.llvm.check()
    }

    /// Takes from our own IR `text` what this unit declares.
    pub(crate) fn define_needed(&mut self, text: &str) -> Outcome<()> {
        let library = self.parse_own(text)?;
        self.link_needed(library).map_err(|error| own_ir_error(&error))
    }

    /// The same, once `passes` have run on that.
    pub(crate) fn define_needed_after(&mut self, text: &str, passes: &str) -> Outcome<()> {
        let mut library = self.parse_own(text)?;
        let linked = library.run(passes).and_then(|()| library.verify());
        linked.and_then(|()| self.link_needed(library)).map_err(|error| own_ir_error(&error))
    }

    /// Takes all of our own IR `text`.
    pub(crate) fn define(&mut self, text: &str) -> Outcome<()> {
        let library = self.parse_own(text)?;
        self.link(library).map_err(|error| own_ir_error(&error))
    }

    fn parse_own(&self, text: &str) -> Outcome<Unit<'s>> {
        // The parser takes default alignments from the layout, so it has to come first.
        let layout = self.module.get_data_layout();
        let text = format!("target datalayout = \"{}\"\n{text}", layout.as_str().to_string_lossy());
        let library =
            self.llvm.parse(text.as_bytes()).map_err(|error| own_ir_error(&error.message))?;
        self.adapt(&library);
        Ok(library)
    }

    fn adapt(&self, library: &Unit<'s>) {
        library.module.set_triple(&self.module.get_triple());
        library.module.set_data_layout(&self.module.get_data_layout());
    }

    /// An error is the verifier's first complaint, without the IR that follows it.
    pub(crate) fn verify(&self) -> Result<(), String> {
        self.module
            .verify()
            .map_err(|error| error.to_string().lines().next().unwrap_or_default().to_owned())
    }

    pub(crate) fn text(&self) -> String {
        self.module.print_to_string().to_string()
    }

    pub(crate) fn bitcode(&self) -> Vec<u8> {
        // SAFETY: the module is alive, and the buffer is ours until it is disposed of.
        unsafe {
            take_buffer(inkwell::llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer(
                self.module.as_mut_ptr(),
            ))
        }
    }
}

/// Copies and frees a buffer.
///
/// # Safety
///
/// `buffer` is alive, and nothing else will use it.
pub(super) unsafe fn take_buffer(
    buffer: inkwell::llvm_sys::prelude::LLVMMemoryBufferRef,
) -> Vec<u8> {
    // SAFETY: the caller's promise; a buffer's start is never null.
    unsafe {
        let bytes = std::slice::from_raw_parts(
            LLVMGetBufferStart(buffer).cast(),
            LLVMGetBufferSize(buffer),
        )
        .to_vec();
        LLVMDisposeMemoryBuffer(buffer);
        bytes
    }
}

fn own_ir_error(error: &str) -> Vec<Diagnostic> {
    Diagnostic::error("cannot add gpukernel's support code to this module")
        .note(error.trim())
        .help("names that start with `__gpukernel_` are reserved; otherwise this is a bug in gpukernel")
        .into()
}
