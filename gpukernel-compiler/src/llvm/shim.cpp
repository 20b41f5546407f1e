// The few things that LLVM and LLD offer to C++ alone. `shim.rs` declares them for Rust.

#include "lld/Common/Driver.h"
#include "llvm-c/Core.h"
#include "llvm-c/TargetMachine.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/AMDGPUEmitPrintf.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

LLD_HAS_DRIVER(elf)

namespace {

using Parts = llvm::DenseMap<std::pair<llvm::Value *, unsigned>, llvm::Value *>;

// The field at `index` of an aggregate, as the value that was put there if that can be found.
llvm::Value *part(llvm::Value *whole, unsigned index, llvm::Instruction *before, Parts &known) {
  if (llvm::Value *inserted = llvm::FindInsertedValue(whole, index)) {
    return inserted;
  }
  if (llvm::Value *found = known.lookup({whole, index})) {
    return found;
  }
  if (auto *insertion = llvm::dyn_cast<llvm::InsertValueInst>(whole);
      insertion != nullptr && insertion->getIndices()[0] != index) {
    return part(insertion->getAggregateOperand(), index, before, known);
  }
  if (auto *choice = llvm::dyn_cast<llvm::SelectInst>(whole)) {
    llvm::Value *yes = part(choice->getTrueValue(), index, choice, known);
    llvm::Value *no = part(choice->getFalseValue(), index, choice, known);
    return known[{whole, index}] =
               llvm::IRBuilder<>(choice).CreateSelect(choice->getCondition(), yes, no);
  }
  auto *phi = llvm::dyn_cast<llvm::PHINode>(whole);
  if (phi == nullptr) {
    return llvm::IRBuilder<>(before).CreateExtractValue(whole, index);
  }
  llvm::Type *type = llvm::ExtractValueInst::getIndexedType(whole->getType(), index);
  llvm::PHINode *own = llvm::IRBuilder<>(phi).CreatePHI(type, phi->getNumIncomingValues());
  known[{whole, index}] = own;
  for (llvm::BasicBlock *from : phi->blocks()) {
    const int earlier = own->getBasicBlockIndex(from);
    own->addIncoming(earlier >= 0 ? own->getIncomingValue(earlier)
                                  : part(phi->getIncomingValueForBlock(from), index,
                                         from->getTerminator(), known),
                     from);
  }
  return own;
}

llvm::Constant *with_zeros(llvm::Constant *constant) {
  if (llvm::isa<llvm::UndefValue>(constant)) {
    return llvm::Constant::getNullValue(constant->getType());
  }
  if (!llvm::isa<llvm::ConstantAggregate>(constant)) {
    return constant;
  }
  llvm::SmallVector<llvm::Constant *> parts;
  for (const llvm::Use &part : constant->operands()) {
    parts.push_back(with_zeros(llvm::cast<llvm::Constant>(part)));
  }
  if (auto *type = llvm::dyn_cast<llvm::StructType>(constant->getType())) {
    return llvm::ConstantStruct::get(type, parts);
  }
  if (auto *type = llvm::dyn_cast<llvm::ArrayType>(constant->getType())) {
    return llvm::ConstantArray::get(type, parts);
  }
  return llvm::ConstantVector::get(parts);
}

} // namespace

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

// Reads text or bitcode. On failure it gives null, a message for LLVMDisposeMessage, and a line and
// column that count from 1 and are 0 if unknown.
LLVMModuleRef gpukernel_parse(LLVMContextRef context, const char *bytes, size_t length,
                              char **message, uint32_t (*position)[2]) {
  // The lexer needs a NUL at the end, which a copy has.
  const auto buffer = llvm::MemoryBuffer::getMemBufferCopy({bytes, length}, "ir");
  llvm::SMDiagnostic error;
  auto module = llvm::parseIR(*buffer, error, *llvm::unwrap(context));
  if (module == nullptr) {
    *message = LLVMCreateMessage(error.getMessage().str().c_str());
    (*position)[0] = std::max(error.getLineNo(), 0);
    (*position)[1] = error.getColumnNo() + 1;
  }
  return llvm::wrap(module.release());
}

// Takes `library`, and moves from it what `module` declares. Gives whether that worked.
bool gpukernel_link_needed(LLVMModuleRef module, LLVMModuleRef library) {
  return !llvm::Linker::linkModules(*llvm::unwrap(module),
                                    std::unique_ptr<llvm::Module>(llvm::unwrap(library)),
                                    llvm::Linker::LinkOnlyNeeded);
}

// Sets an option of LLVM's command line that is true or false. Gives whether there is such a one.
bool gpukernel_switch(const char *name, bool is_on) {
  llvm::cl::Option *option = llvm::cl::getRegisteredOptions().lookup(name);
  return option != nullptr && !option->addOccurrence(0, name, is_on ? "true" : "false");
}

// The C API leaves constructors in `.ctors`, which LLD does not run.
void gpukernel_use_init_array(LLVMTargetMachineRef machine) {
  reinterpret_cast<llvm::TargetMachine *>(machine)->Options.UseInitArray = true;
}

// Has a function run before the constructors of any program's or library's own variables.
void gpukernel_construct_first(LLVMValueRef handle) {
  auto *function = llvm::unwrap<llvm::Function>(handle);
  llvm::appendToGlobalCtors(*function->getParent(), function, 100);
}

void gpukernel_unpack_pointers(LLVMValueRef function) {
  llvm::SmallVector<llvm::ExtractValueInst *> fields;
  for (llvm::Instruction &instruction :
       llvm::instructions(llvm::unwrap<llvm::Function>(function))) {
    auto *field = llvm::dyn_cast<llvm::ExtractValueInst>(&instruction);
    if (field != nullptr && field->getType()->isPointerTy() && field->getNumIndices() == 1) {
      fields.push_back(field);
    }
  }
  Parts known;
  for (llvm::ExtractValueInst *field : fields) {
    llvm::Value *own = part(field->getAggregateOperand(), field->getIndices()[0], field, known);
    field->replaceAllUsesWith(own);
  }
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

// The name of an intrinsic without the types that it is overloaded for.
const char *gpukernel_intrinsic_name(LLVMValueRef function, size_t *length) {
  const llvm::StringRef name =
      llvm::Intrinsic::getBaseName(llvm::unwrap<llvm::Function>(function)->getIntrinsicID());
  *length = name.size();
  return name.data();
}

bool gpukernel_is_target_intrinsic(LLVMValueRef function) {
  return llvm::unwrap<llvm::Function>(function)->isTargetIntrinsic();
}

// Whether a thread can tell, by this instruction, that another has got somewhere.
bool gpukernel_may_synchronize(LLVMValueRef value) {
  const auto *instruction = llvm::unwrap<llvm::Instruction>(value);
  const auto *call = llvm::dyn_cast<llvm::CallBase>(instruction);
  if (call == nullptr || llvm::isa<llvm::MemIntrinsic>(call)) {
    return instruction->isAtomic() || instruction->isVolatile();
  }
  return !call->doesNotReturn() && !call->hasFnAttr(llvm::Attribute::NoSync) &&
         (call->isConvergent() || call->isInlineAsm() || !call->onlyAccessesInaccessibleMemory());
}

// Puts zeros in the place of whatever is undefined or poison in an instruction's operands.
void gpukernel_zero_undefined_operands(LLVMValueRef value) {
  auto *instruction = llvm::unwrap<llvm::Instruction>(value);
  for (llvm::Use &operand : instruction->operands()) {
    if (auto *constant = llvm::dyn_cast<llvm::Constant>(operand)) {
      if (llvm::Constant *defined = with_zeros(constant); defined != constant) {
        operand = defined;
      }
    }
  }
}

// Takes `noundef` off everything but the parameters of kernels.
void gpukernel_allow_undefined_values(LLVMModuleRef module) {
  const auto allow = [](auto &callable, unsigned params) {
    callable.removeRetAttr(llvm::Attribute::NoUndef);
    for (unsigned index = 0; index < params; ++index) {
      callable.removeParamAttr(index, llvm::Attribute::NoUndef);
    }
  };
  for (llvm::Function &function : *llvm::unwrap(module)) {
    if (!function.hasKernelCallingConv()) {
      allow(function, function.arg_size());
    }
    for (llvm::Instruction &instruction : llvm::instructions(function)) {
      instruction.setMetadata(llvm::LLVMContext::MD_noundef, nullptr);
      if (auto *call = llvm::dyn_cast<llvm::CallBase>(&instruction)) {
        allow(*call, call->arg_size());
      }
    }
  }
}

// Passes `visit` each object that a pointer can be derived from.
void gpukernel_origins(LLVMValueRef pointer, void *list, void (*visit)(void *, LLVMValueRef)) {
  llvm::SmallVector<const llvm::Value *> objects;
  llvm::getUnderlyingObjects(llvm::unwrap(pointer), objects, nullptr, 0);
  for (const llvm::Value *object : objects) {
    visit(list, llvm::wrap(object));
  }
}

// Moves an instruction and those after it to a new block, which the old one then jumps to.
void gpukernel_split_block(LLVMValueRef value) {
  auto *instruction = llvm::unwrap<llvm::Instruction>(value);
  instruction->getParent()->splitBasicBlock(instruction);
}

// Passes `visit` each index of a `getelementptr` with the bytes that it counts, and null with the
// constant rest. Gives false, and passes nothing, if `value` is no such thing.
bool gpukernel_steps(LLVMValueRef value, LLVMModuleRef module, void *list,
                     void (*visit)(void *, LLVMValueRef, int64_t)) {
  const auto *step = llvm::dyn_cast<llvm::GEPOperator>(llvm::unwrap(value));
  llvm::SmallMapVector<llvm::Value *, llvm::APInt, 4> indices;
  llvm::APInt rest(64, 0);
  if (step == nullptr || !step->getType()->isPointerTy() ||
      !step->collectOffset(llvm::unwrap(module)->getDataLayout(), 64, indices, rest)) {
    return false;
  }
  for (const auto &[index, bytes] : indices) {
    visit(list, llvm::wrap(index), bytes.getSExtValue());
  }
  visit(list, nullptr, rest.getSExtValue());
  return true;
}

// What an instruction would give for other operands, which are constants; or null.
LLVMValueRef gpukernel_fold(LLVMValueRef value, LLVMValueRef *operands) {
  auto *instruction = llvm::unwrap<llvm::Instruction>(value);
  const unsigned count = instruction->getNumOperands();
  return llvm::wrap(llvm::ConstantFoldInstOperands(
      instruction, {llvm::unwrap<llvm::Constant>(operands, count), count},
      instruction->getDataLayout()));
}

LLVMValueRef gpukernel_copy_function(LLVMValueRef function) {
  llvm::ValueToValueMapTy copies;
  return llvm::wrap(llvm::CloneFunction(llvm::unwrap<llvm::Function>(function), copies));
}

// Gives a message for LLVMDisposeMessage.
char *gpukernel_demangle(const char *symbol, size_t length) {
  return LLVMCreateMessage(llvm::demangle({symbol, length}).c_str());
}

// Gives a module that does nothing but this call, of an intrinsic or of inline assembly, on values
// that LLVM cannot see through.
LLVMModuleRef gpukernel_isolate_call(LLVMValueRef value) {
  const auto *call = llvm::unwrap<llvm::CallInst>(value);
  auto module = std::make_unique<llvm::Module>("probe", call->getContext());
  module->setDataLayout(call->getDataLayout());
  llvm::IRBuilder<> builder(call->getContext());
  auto *probe = llvm::Function::Create(
      llvm::FunctionType::get(builder.getVoidTy(), {builder.getPtrTy()}, false),
      llvm::Function::ExternalLinkage, "probe", *module);
  builder.SetInsertPoint(llvm::BasicBlock::Create(call->getContext(), "", probe));

  auto *copy = llvm::cast<llvm::CallInst>(call->clone());
  copy->dropUnknownNonDebugMetadata();
  copy->setDebugLoc({});
  if (const llvm::Function *callee = call->getCalledFunction()) {
    copy->setCalledFunction(
        module->getOrInsertFunction(callee->getName(), callee->getFunctionType()));
  }
  for (llvm::Use &argument : copy->args()) {
    if (!llvm::isa<llvm::ConstantData, llvm::MetadataAsValue>(argument)) {
      argument = builder.CreateLoad(argument->getType(), probe->getArg(0), true);
    }
  }
  builder.Insert(copy);
  if (!copy->getType()->isVoidTy()) {
    builder.CreateStore(copy, probe->getArg(0), true);
  }
  builder.CreateRetVoid();
  return llvm::wrap(module.release());
}

// Inserts HIP's protocol for `printf`, in which the host does the formatting, before a call that
// has the format and the promoted values as its arguments.
void gpukernel_emit_amdgpu_printf(LLVMValueRef value) {
  auto *call = llvm::unwrap<llvm::CallInst>(value);
  llvm::IRBuilder<> builder(call);
  llvm::emitAMDGPUPrintfCall(builder, llvm::SmallVector<llvm::Value *>(call->args()), false);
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
