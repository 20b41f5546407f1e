//! The part of MLIR's C API that is used, as the headers in `mlir-c` declare it.
//!
//! The crates that generate these bindings take the first `llvm-config` on `PATH`, whatever its
//! version, so with them nobody could install the command without setting variables.

use std::ffi::c_void;

use inkwell::llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef};

macro_rules! handles {
    ($($name:ident)*) => {$(
        #[repr(C)]
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(super) struct $name {
            pub(super) ptr: *const c_void,
        }
    )*};
}

handles! {
    MlirAffineMap MlirAttribute MlirBlock MlirContext MlirDiagnostic
    MlirDialect MlirDialectRegistry MlirIdentifier MlirLocation MlirModule
    MlirOpOperand MlirOpPassManager MlirOperation MlirPassManager MlirRegion
    MlirTransformOptions MlirType MlirValue
}

#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct MlirStringRef {
    pub(super) data: *const u8,
    pub(super) length: usize,
}

impl From<&str> for MlirStringRef {
    fn from(text: &str) -> Self {
        Self { data: text.as_ptr(), length: text.len() }
    }
}

impl MlirStringRef {
    /// # Safety
    ///
    /// It is empty, or its bytes outlive the result.
    pub(super) unsafe fn bytes<'a>(self) -> &'a [u8] {
        // An empty one may be null.
        if self.length == 0 {
            return &[];
        }
        // SAFETY: the caller's promise.
        unsafe { std::slice::from_raw_parts(self.data, self.length) }
    }

    /// # Safety
    ///
    /// It is empty, or its bytes are alive.
    pub(super) unsafe fn text(self) -> String {
        // SAFETY: the caller's promise.
        String::from_utf8_lossy(unsafe { self.bytes() }).into_owned()
    }
}

/// 0 is a failure.
#[repr(C)]
pub(super) struct MlirLogicalResult {
    pub(super) value: i8,
}

#[repr(C)]
pub(super) struct MlirNamedAttribute {
    pub(super) name: MlirIdentifier,
    pub(super) attribute: MlirAttribute,
}

pub(super) type MlirStringCallback = unsafe extern "C" fn(MlirStringRef, *mut c_void);

type MlirDiagnosticHandler = unsafe extern "C" fn(MlirDiagnostic, *mut c_void) -> MlirLogicalResult;

unsafe extern "C" {
    pub(super) fn mlirAffineMapAttrGetValue(attr: MlirAttribute) -> MlirAffineMap;
    pub(super) fn mlirAffineMapIsIdentity(affine_map: MlirAffineMap) -> bool;
    pub(super) fn mlirArrayAttrGet(
        ctx: MlirContext,
        num_elements: isize,
        elements: *const MlirAttribute,
    ) -> MlirAttribute;
    pub(super) fn mlirArrayAttrGetElement(attr: MlirAttribute, pos: isize) -> MlirAttribute;
    pub(super) fn mlirArrayAttrGetNumElements(attr: MlirAttribute) -> isize;
    pub(super) fn mlirAttributeGetType(attribute: MlirAttribute) -> MlirType;
    pub(super) fn mlirAttributeIsAAffineMap(attr: MlirAttribute) -> bool;
    pub(super) fn mlirAttributeIsAArray(attr: MlirAttribute) -> bool;
    pub(super) fn mlirAttributeIsADenseI32Array(attr: MlirAttribute) -> bool;
    pub(super) fn mlirAttributeIsADenseI64Array(attr: MlirAttribute) -> bool;
    pub(super) fn mlirAttributeIsADictionary(attr: MlirAttribute) -> bool;
    pub(super) fn mlirAttributeIsAElements(attr: MlirAttribute) -> bool;
    pub(super) fn mlirAttributeIsAInteger(attr: MlirAttribute) -> bool;
    pub(super) fn mlirAttributeIsAString(attr: MlirAttribute) -> bool;
    pub(super) fn mlirAttributeIsASymbolRef(attr: MlirAttribute) -> bool;
    pub(super) fn mlirAttributeIsAType(attr: MlirAttribute) -> bool;
    pub(super) fn mlirAttributeIsAUnit(attr: MlirAttribute) -> bool;
    pub(super) fn mlirAttributeParseGet(context: MlirContext, attr: MlirStringRef)
    -> MlirAttribute;
    pub(super) fn mlirAttributePrint(
        attr: MlirAttribute,
        callback: MlirStringCallback,
        user_data: *mut c_void,
    );
    pub(super) fn mlirBlockAppendOwnedOperation(block: MlirBlock, operation: MlirOperation);
    pub(super) fn mlirBlockArgumentGetOwner(value: MlirValue) -> MlirBlock;
    pub(super) fn mlirBlockArgumentSetLocation(value: MlirValue, loc: MlirLocation);
    pub(super) fn mlirBlockDetach(block: MlirBlock);
    pub(super) fn mlirBlockGetArgument(block: MlirBlock, pos: isize) -> MlirValue;
    pub(super) fn mlirBlockGetFirstOperation(block: MlirBlock) -> MlirOperation;
    pub(super) fn mlirBlockGetNextInRegion(block: MlirBlock) -> MlirBlock;
    pub(super) fn mlirBlockGetNumArguments(block: MlirBlock) -> isize;
    pub(super) fn mlirBlockGetParentOperation(arg1: MlirBlock) -> MlirOperation;
    pub(super) fn mlirBlockGetParentRegion(block: MlirBlock) -> MlirRegion;
    pub(super) fn mlirBlockInsertOwnedOperationBefore(
        block: MlirBlock,
        reference: MlirOperation,
        operation: MlirOperation,
    );
    pub(super) fn mlirComplexTypeGetElementType(ty: MlirType) -> MlirType;
    pub(super) fn mlirContextAttachDiagnosticHandler(
        context: MlirContext,
        handler: MlirDiagnosticHandler,
        user_data: *mut c_void,
        delete_user_data: Option<unsafe extern "C" fn(*mut c_void)>,
    ) -> u64;
    pub(super) fn mlirContextCreateWithRegistry(
        registry: MlirDialectRegistry,
        threading_enabled: bool,
    ) -> MlirContext;
    pub(super) fn mlirContextDestroy(context: MlirContext);
    pub(super) fn mlirContextGetOrLoadDialect(
        context: MlirContext,
        name: MlirStringRef,
    ) -> MlirDialect;
    pub(super) fn mlirDenseArrayGetNumElements(attr: MlirAttribute) -> isize;
    pub(super) fn mlirDenseI32ArrayGetElement(attr: MlirAttribute, pos: isize) -> i32;
    pub(super) fn mlirDenseI64ArrayGetElement(attr: MlirAttribute, pos: isize) -> i64;
    pub(super) fn mlirDiagnosticGetLocation(diagnostic: MlirDiagnostic) -> MlirLocation;
    pub(super) fn mlirDiagnosticGetNote(diagnostic: MlirDiagnostic, pos: isize) -> MlirDiagnostic;
    pub(super) fn mlirDiagnosticGetNumNotes(diagnostic: MlirDiagnostic) -> isize;
    pub(super) fn mlirDiagnosticGetSeverity(diagnostic: MlirDiagnostic) -> u32;
    pub(super) fn mlirDiagnosticPrint(
        diagnostic: MlirDiagnostic,
        callback: MlirStringCallback,
        user_data: *mut c_void,
    );
    pub(super) fn mlirDialectEqual(dialect1: MlirDialect, dialect2: MlirDialect) -> bool;
    pub(super) fn mlirDialectRegistryCreate() -> MlirDialectRegistry;
    pub(super) fn mlirDialectRegistryDestroy(registry: MlirDialectRegistry);
    pub(super) fn mlirDictionaryAttrGet(
        ctx: MlirContext,
        num_elements: isize,
        elements: *const MlirNamedAttribute,
    ) -> MlirAttribute;
    pub(super) fn mlirDictionaryAttrGetElement(
        attr: MlirAttribute,
        pos: isize,
    ) -> MlirNamedAttribute;
    pub(super) fn mlirDictionaryAttrGetNumElements(attr: MlirAttribute) -> isize;
    pub(super) fn mlirFloatTypeGetWidth(ty: MlirType) -> u32;
    pub(super) fn mlirFunctionTypeGet(
        ctx: MlirContext,
        num_inputs: isize,
        inputs: *const MlirType,
        num_results: isize,
        results: *const MlirType,
    ) -> MlirType;
    pub(super) fn mlirFunctionTypeGetNumInputs(ty: MlirType) -> isize;
    pub(super) fn mlirFunctionTypeGetNumResults(ty: MlirType) -> isize;
    pub(super) fn mlirFunctionTypeGetResult(ty: MlirType, pos: isize) -> MlirType;
    pub(super) fn mlirIdentifierGet(context: MlirContext, str_: MlirStringRef) -> MlirIdentifier;
    pub(super) fn mlirIdentifierStr(ident: MlirIdentifier) -> MlirStringRef;
    pub(super) fn mlirIntegerAttrGetValueInt(attr: MlirAttribute) -> i64;
    pub(super) fn mlirIntegerTypeGetWidth(ty: MlirType) -> u32;
    pub(super) fn mlirIntegerTypeIsUnsigned(ty: MlirType) -> bool;
    pub(super) fn mlirLLVMPointerTypeGetAddressSpace(pointer_type: MlirType) -> u32;
    pub(super) fn mlirLocationCallSiteGetCallee(location: MlirLocation) -> MlirLocation;
    pub(super) fn mlirLocationCallSiteGetCaller(location: MlirLocation) -> MlirLocation;
    pub(super) fn mlirLocationFileLineColGet(
        context: MlirContext,
        filename: MlirStringRef,
        line: u32,
        col: u32,
    ) -> MlirLocation;
    pub(super) fn mlirLocationFileLineColRangeGetFilename(location: MlirLocation)
    -> MlirIdentifier;
    pub(super) fn mlirLocationFileLineColRangeGetStartColumn(location: MlirLocation) -> i32;
    pub(super) fn mlirLocationFileLineColRangeGetStartLine(location: MlirLocation) -> i32;
    pub(super) fn mlirLocationFusedGetLocations(
        location: MlirLocation,
        locations_c_ptr: *mut MlirLocation,
    );
    pub(super) fn mlirLocationFusedGetNumLocations(location: MlirLocation) -> u32;
    pub(super) fn mlirLocationIsACallSite(location: MlirLocation) -> bool;
    pub(super) fn mlirLocationIsAFileLineColRange(location: MlirLocation) -> bool;
    pub(super) fn mlirLocationIsAFused(location: MlirLocation) -> bool;
    pub(super) fn mlirLocationIsAName(location: MlirLocation) -> bool;
    pub(super) fn mlirLocationNameGetChildLoc(location: MlirLocation) -> MlirLocation;
    pub(super) fn mlirLocationNameGetName(location: MlirLocation) -> MlirIdentifier;
    pub(super) fn mlirLocationPrint(
        location: MlirLocation,
        callback: MlirStringCallback,
        user_data: *mut c_void,
    );
    pub(super) fn mlirLocationUnknownGet(context: MlirContext) -> MlirLocation;
    pub(super) fn mlirMemRefTypeGetLayout(ty: MlirType) -> MlirAttribute;
    pub(super) fn mlirMemRefTypeGetMemorySpace(ty: MlirType) -> MlirAttribute;
    pub(super) fn mlirMemRefTypeGetStridesAndOffset(
        ty: MlirType,
        strides: *mut i64,
        offset: *mut i64,
    ) -> MlirLogicalResult;
    pub(super) fn mlirModuleCreateEmpty(location: MlirLocation) -> MlirModule;
    pub(super) fn mlirModuleCreateParse(context: MlirContext, module: MlirStringRef) -> MlirModule;
    pub(super) fn mlirModuleDestroy(module: MlirModule);
    pub(super) fn mlirModuleGetOperation(module: MlirModule) -> MlirOperation;
    pub(super) fn mlirOpOperandGetNextUse(op_operand: MlirOpOperand) -> MlirOpOperand;
    pub(super) fn mlirOpOperandGetOwner(op_operand: MlirOpOperand) -> MlirOperation;
    pub(super) fn mlirOpResultGetOwner(value: MlirValue) -> MlirOperation;
    pub(super) fn mlirOperationClone(op: MlirOperation) -> MlirOperation;
    pub(super) fn mlirOperationDestroy(op: MlirOperation);
    pub(super) fn mlirOperationGetAttributeByName(
        op: MlirOperation,
        name: MlirStringRef,
    ) -> MlirAttribute;
    pub(super) fn mlirOperationGetBlock(op: MlirOperation) -> MlirBlock;
    pub(super) fn mlirOperationGetDiscardableAttribute(
        op: MlirOperation,
        pos: isize,
    ) -> MlirNamedAttribute;
    pub(super) fn mlirOperationGetLocation(op: MlirOperation) -> MlirLocation;
    pub(super) fn mlirOperationGetName(op: MlirOperation) -> MlirIdentifier;
    pub(super) fn mlirOperationGetNextInBlock(op: MlirOperation) -> MlirOperation;
    pub(super) fn mlirOperationGetNumDiscardableAttributes(op: MlirOperation) -> isize;
    pub(super) fn mlirOperationGetNumOperands(op: MlirOperation) -> isize;
    pub(super) fn mlirOperationGetNumRegions(op: MlirOperation) -> isize;
    pub(super) fn mlirOperationGetNumResults(op: MlirOperation) -> isize;
    pub(super) fn mlirOperationGetOperand(op: MlirOperation, pos: isize) -> MlirValue;
    pub(super) fn mlirOperationGetRegion(op: MlirOperation, pos: isize) -> MlirRegion;
    pub(super) fn mlirOperationGetResult(op: MlirOperation, pos: isize) -> MlirValue;
    pub(super) fn mlirOperationPrint(
        op: MlirOperation,
        callback: MlirStringCallback,
        user_data: *mut c_void,
    );
    pub(super) fn mlirOperationRemoveAttributeByName(
        op: MlirOperation,
        name: MlirStringRef,
    ) -> bool;
    pub(super) fn mlirOperationRemoveFromParent(op: MlirOperation);
    pub(super) fn mlirOperationSetAttributeByName(
        op: MlirOperation,
        name: MlirStringRef,
        attr: MlirAttribute,
    );
    pub(super) fn mlirOperationSetLocation(op: MlirOperation, loc: MlirLocation);
    pub(super) fn mlirOperationSetOperand(op: MlirOperation, pos: isize, new_value: MlirValue);
    pub(super) fn mlirOperationSetOperands(
        op: MlirOperation,
        n_operands: isize,
        operands: *const MlirValue,
    );
    pub(super) fn mlirOperationVerify(op: MlirOperation) -> bool;
    pub(super) fn mlirOperationWriteBytecode(
        op: MlirOperation,
        callback: MlirStringCallback,
        user_data: *mut c_void,
    );
    pub(super) fn mlirParsePassPipeline(
        pass_manager: MlirOpPassManager,
        pipeline: MlirStringRef,
        callback: MlirStringCallback,
        user_data: *mut c_void,
    ) -> MlirLogicalResult;
    pub(super) fn mlirPassManagerCreate(ctx: MlirContext) -> MlirPassManager;
    pub(super) fn mlirPassManagerDestroy(pass_manager: MlirPassManager);
    pub(super) fn mlirPassManagerEnableVerifier(pass_manager: MlirPassManager, enable: bool);
    pub(super) fn mlirPassManagerGetAsOpPassManager(
        pass_manager: MlirPassManager,
    ) -> MlirOpPassManager;
    pub(super) fn mlirPassManagerRunOnOp(
        pass_manager: MlirPassManager,
        op: MlirOperation,
    ) -> MlirLogicalResult;
    pub(super) fn mlirRegionAppendOwnedBlock(region: MlirRegion, block: MlirBlock);
    pub(super) fn mlirRegionGetFirstBlock(region: MlirRegion) -> MlirBlock;
    pub(super) fn mlirRegisterAllDialects(registry: MlirDialectRegistry);
    pub(super) fn mlirRegisterAllLLVMTranslations(context: MlirContext);
    pub(super) fn mlirRegisterAllPasses();
    pub(super) fn mlirShapedTypeGetDimSize(ty: MlirType, dim: isize) -> i64;
    pub(super) fn mlirShapedTypeGetElementType(ty: MlirType) -> MlirType;
    pub(super) fn mlirShapedTypeGetRank(ty: MlirType) -> i64;
    pub(super) fn mlirShapedTypeIsDynamicStrideOrOffset(val: i64) -> bool;
    pub(super) fn mlirStringAttrGet(ctx: MlirContext, str_: MlirStringRef) -> MlirAttribute;
    pub(super) fn mlirStringAttrGetValue(attr: MlirAttribute) -> MlirStringRef;
    pub(super) fn mlirSymbolRefAttrGetLeafReference(attr: MlirAttribute) -> MlirStringRef;
    pub(super) fn mlirSymbolRefAttrGetRootReference(attr: MlirAttribute) -> MlirStringRef;
    pub(super) fn mlirTransformApplyNamedSequence(
        payload: MlirOperation,
        transform_root: MlirOperation,
        transform_module: MlirOperation,
        transform_options: MlirTransformOptions,
    ) -> MlirLogicalResult;
    pub(super) fn mlirTransformOptionsCreate() -> MlirTransformOptions;
    pub(super) fn mlirTransformOptionsDestroy(transform_options: MlirTransformOptions);
    pub(super) fn mlirTransformOptionsEnableExpensiveChecks(
        transform_options: MlirTransformOptions,
        enable: bool,
    );
    pub(super) fn mlirTranslateModuleToLLVMIR(
        module: MlirOperation,
        context: LLVMContextRef,
    ) -> LLVMModuleRef;
    pub(super) fn mlirTypeAttrGet(ty: MlirType) -> MlirAttribute;
    pub(super) fn mlirTypeAttrGetValue(attr: MlirAttribute) -> MlirType;
    pub(super) fn mlirTypeGetContext(ty: MlirType) -> MlirContext;
    pub(super) fn mlirTypeGetDialect(ty: MlirType) -> MlirDialect;
    pub(super) fn mlirTypeIsABF16(ty: MlirType) -> bool;
    pub(super) fn mlirTypeIsAComplex(ty: MlirType) -> bool;
    pub(super) fn mlirTypeIsAF16(ty: MlirType) -> bool;
    pub(super) fn mlirTypeIsAF32(ty: MlirType) -> bool;
    pub(super) fn mlirTypeIsAF64(ty: MlirType) -> bool;
    pub(super) fn mlirTypeIsAFloat(ty: MlirType) -> bool;
    pub(super) fn mlirTypeIsAFunction(ty: MlirType) -> bool;
    pub(super) fn mlirTypeIsAIndex(ty: MlirType) -> bool;
    pub(super) fn mlirTypeIsAInteger(ty: MlirType) -> bool;
    pub(super) fn mlirTypeIsALLVMPointerType(ty: MlirType) -> bool;
    pub(super) fn mlirTypeIsAMemRef(ty: MlirType) -> bool;
    pub(super) fn mlirTypeIsANVGPUTensorMapDescriptorType(ty: MlirType) -> bool;
    pub(super) fn mlirTypeIsATensor(ty: MlirType) -> bool;
    pub(super) fn mlirTypeIsAUnrankedMemRef(ty: MlirType) -> bool;
    pub(super) fn mlirTypeIsAVector(ty: MlirType) -> bool;
    pub(super) fn mlirTypeParseGet(context: MlirContext, ty: MlirStringRef) -> MlirType;
    pub(super) fn mlirTypePrint(ty: MlirType, callback: MlirStringCallback, user_data: *mut c_void);
    pub(super) fn mlirValueGetFirstUse(value: MlirValue) -> MlirOpOperand;
    pub(super) fn mlirValueGetLocation(v: MlirValue) -> MlirLocation;
    pub(super) fn mlirValueGetType(value: MlirValue) -> MlirType;
    pub(super) fn mlirValueIsABlockArgument(value: MlirValue) -> bool;
    pub(super) fn mlirValueIsAOpResult(value: MlirValue) -> bool;
    pub(super) fn mlirValueReplaceAllUsesOfWith(of: MlirValue, with: MlirValue);
    pub(super) fn mlirVectorTypeIsScalable(ty: MlirType) -> bool;
}
