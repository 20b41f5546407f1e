// The few things that MLIR offers to C++ alone. `shim.rs` declares them for Rust.

#include "mlir/CAPI/IR.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Rewrite/PatternApplicator.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace {

// The fields that both vendors' targets have, but for those that equal MLIR's defaults.
template <class Target> NamedAttrList fields(Target target, StringRef backend) {
  Builder builder(target.getContext());
  const auto usual = Target::get(target.getContext());
  NamedAttrList list;
  const auto add = [&](StringRef name, bool is_stated, Attribute value) {
    if (is_stated) {
      list.append(name, value);
    }
  };
  add("backend", true, builder.getStringAttr(backend));
  add("chip", true, builder.getStringAttr(target.getChip()));
  add("O", target.getO() != usual.getO(), builder.getI64IntegerAttr(target.getO()));
  add("triple", target.getTriple() != usual.getTriple(), builder.getStringAttr(target.getTriple()));
  add("features", !target.getFeatures().empty(), builder.getStringAttr(target.getFeatures()));
  add("flags", target.getFlags() != nullptr, target.getFlags());
  add("link", target.getLink() != nullptr, target.getLink());
  if constexpr (std::is_same_v<Target, ROCDL::ROCDLTargetAttr>) {
    add("abi", target.getAbi() != usual.getAbi(), builder.getStringAttr(target.getAbi()));
  }
  return list;
}

} // namespace

extern "C" {

// Keeps ops out of errors, and a wrong canonicalisation of `scf.while` from being applied
// (https://github.com/llvm/llvm-project/issues/219456).
void gpukernel_mlir_prepare(MlirContext context) {
  unwrap(context)->printOpOnDiagnostic(false);
  unwrap(context)->registerActionHandler(
      [](function_ref<void()> act, const tracing::Action &action) {
        std::string text;
        if (isa<ApplyPatternAction>(action) &&
            isa<scf::WhileOp>(cast<Operation *>(action.getContextIRUnits()[0]))) {
          llvm::raw_string_ostream stream(text);
          // The pattern can be told in no other way.
          action.print(stream);
        }
        if (!StringRef(text).contains("WhileMoveIfDown")) {
          act();
        }
      });
}

// Gives the case of an enumeration as a string attribute, or null for any other attribute.
MlirAttribute gpukernel_mlir_keyword(MlirAttribute handle) {
  const auto named = [&](const Twine &name) -> Attribute {
    return StringAttr::get(unwrap(handle).getContext(), name);
  };
  return wrap(
      TypeSwitch<Attribute, Attribute>(unwrap(handle))
          .Case<arith::FastMathFlagsAttr, gpu::AddressSpaceAttr, gpu::AllReduceOperationAttr,
                gpu::DimensionAttr, gpu::MMAElementwiseOpAttr, gpu::ShuffleModeAttr,
                vector::PrintPunctuationAttr>(
              [&](auto it) { return named(stringifyEnum(it.getValue())); })
          .Case([&](LLVM::CConvAttr it) { return named(stringifyEnum(it.getCallingConv())); })
          .Default(Attribute()));
}

// Gives a vendor's target as a dictionary, or null for any other attribute.
MlirAttribute gpukernel_mlir_target(MlirAttribute handle) {
  MLIRContext *context = unwrap(handle).getContext();
  if (const auto target = dyn_cast<NVVM::NVVMTargetAttr>(unwrap(handle))) {
    return wrap(fields(target, "nvvm").getDictionary(context));
  }
  if (const auto target = dyn_cast<ROCDL::ROCDLTargetAttr>(unwrap(handle))) {
    return wrap(fields(target, "rocdl").getDictionary(context));
  }
  return wrap(Attribute());
}

bool gpukernel_mlir_has_debug_scope(MlirLocation location) {
  return unwrap(location)->findInstanceOf<FusedLocWith<LLVM::DINodeAttr>>() != nullptr;
}

// Gives the element type of a tensor-core matrix, or null for any other type.
MlirType gpukernel_mlir_matrix_element(MlirType type, bool *is_sum) {
  const auto matrix = dyn_cast<gpu::MMAMatrixType>(unwrap(type));
  *is_sum = matrix && matrix.getOperand() == "COp";
  return wrap(matrix ? matrix.getElementType() : Type());
}

// Applies the patterns for `vector.step` and for strided slices, which no pass or transform op has
// on their own.
void gpukernel_mlir_lower_steps_and_slices(MlirOperation root) {
  RewritePatternSet patterns(unwrap(root)->getContext());
  vector::populateVectorStepLoweringPatterns(patterns);
  vector::populateVectorInsertExtractStridedSliceTransforms(patterns);
  // Merging blocks that look alike would merge their barriers. What is left is refused later.
  const auto config =
      GreedyRewriteConfig().setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled);
  (void)applyPatternsGreedily(unwrap(root), std::move(patterns), config);
}
}
