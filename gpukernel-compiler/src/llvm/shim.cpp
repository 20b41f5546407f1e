// The few things that LLVM and LLD offer to C++ alone. `shim.rs` declares them for Rust.

#include "lld/Common/Driver.h"
#include "llvm-c/Core.h"
#include "llvm-c/TargetMachine.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Linker/Linker.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/Target/TargetMachine.h"

LLD_HAS_DRIVER(elf)

extern "C" {

// Gives null on success, and otherwise a message for LLVMDisposeMessage.
char *gpukernel_lld(const char *const *arguments, size_t count) {
  std::string log;
  llvm::raw_string_ostream stream(log);
  const lld::Result result =
      lld::lldMain({arguments, count}, stream, stream, {{lld::Gnu, &lld::elf::link}});
  if (!result.canRunAgain) {
    llvm::report_fatal_error(llvm::Twine("LLD crashed: ") + log);
  }
  return result.retCode == 0 ? nullptr : LLVMCreateMessage(log.c_str());
}

// Takes `library`, and moves from it what `module` declares. Gives whether that worked.
bool gpukernel_link_needed(LLVMModuleRef module, LLVMModuleRef library) {
  return !llvm::Linker::linkModules(*llvm::unwrap(module),
                                    std::unique_ptr<llvm::Module>(llvm::unwrap(library)),
                                    llvm::Linker::LinkOnlyNeeded);
}

void gpukernel_expand_constant_users(LLVMValueRef constant) {
  llvm::convertUsersOfConstantsToInstructions({llvm::unwrap<llvm::Constant>(constant)});
}

// Takes the range of its result off `call`, and gives the greatest value that it allowed.
uint64_t gpukernel_take_range(LLVMValueRef value) {
  auto *call = llvm::unwrap<llvm::CallBase>(value);
  uint64_t most = UINT64_MAX;
  if (const auto stated = call->getAttributes().getRetAttr(llvm::Attribute::Range);
      stated.isValid()) {
    most = stated.getRange().getUnsignedMax().getLimitedValue();
  }
  if (const auto *node = call->getMetadata(llvm::LLVMContext::MD_range)) {
    most = llvm::getConstantRangeFromMetadata(*node).getUnsignedMax().getLimitedValue(most);
  }
  call->removeRetAttr(llvm::Attribute::Range);
  call->setMetadata(llvm::LLVMContext::MD_range, nullptr);
  return most;
}

bool gpukernel_knows_feature(LLVMTargetMachineRef machine, const char *name) {
  // LLVM keeps its own `unwrap` for this handle private.
  const auto *target = reinterpret_cast<const llvm::TargetMachine *>(machine);
  return llvm::any_of(target->getMCSubtargetInfo()->getAllProcessorFeatures(),
                      [name](const llvm::SubtargetFeatureKV &feature) {
                        return llvm::StringRef(feature.Key) == name;
                      });
}
}
