// Changes that save registers on NVIDIA's chips. `registers.rs` declares them for Rust.

#include "llvm-c/Core.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace {

// The most registers that a loop keeps for values from outside it, if it can do with far fewer.
constexpr unsigned MOST_KEPT = 48;

// Arithmetic on integers and addresses that takes a cycle or two, and cannot fail.
bool is_cheap(const Instruction *step) {
  return step->getType()->isIntOrPtrTy() &&
         (isa<GetElementPtrInst, ZExtInst, SExtInst, TruncInst, AddrSpaceCastInst, MinMaxIntrinsic>(
              step) ||
          (isa<BinaryOperator>(step) && !step->isIntDivRem()) ||
          (step->isIntDivRem() && isa<ConstantInt>(step->getOperand(1)) &&
           cast<ConstantInt>(step->getOperand(1))->getValue().isPowerOf2()));
}

unsigned registers(const SetVector<Instruction *> &values) {
  unsigned sum = 0;
  for (const Instruction *value : values) {
    if (value->getType()->isSized()) {
      sum += divideCeil(value->getDataLayout().getTypeSizeInBits(value->getType()), 32);
    }
  }
  return sum;
}

// Where a use needs its value.
Instruction *place_of(const Use &use) {
  auto *user = cast<Instruction>(use.getUser());
  auto *phi = dyn_cast<PHINode>(user);
  return phi != nullptr ? phi->getIncomingBlock(use)->getTerminator() : user;
}

// Puts a copy of `step` into `loop`, as late as it can be without entering a loop within.
void repeat_in(Loop *loop, Instruction *step, const LoopInfo &loops, DominatorTree &dominators) {
  const auto is_inside = [&](const Use &use) { return loop->contains(place_of(use)); };
  Instruction *place = nullptr;
  for (const Use &use : make_filter_range(step->uses(), is_inside)) {
    place = place != nullptr ? dominators.findNearestCommonDominator(place, place_of(use))
                             : place_of(use);
  }
  while (loops.getLoopFor(place->getParent()) != loop) {
    place = dominators.getNode(place->getParent())->getIDom()->getBlock()->getTerminator();
  }
  Instruction *copy = step->clone();
  copy->insertBefore(place->getIterator());
  step->replaceUsesWithIf(copy, is_inside);
  if (step->use_empty()) {
    step->eraseFromParent();
  }
}

void relieve(Loop *loop, const LoopInfo &loops, DominatorTree &dominators) {
  SetVector<Instruction *> kept;
  for (BasicBlock *block : loop->blocks()) {
    for (Instruction &user : *block) {
      for (const Use &use : user.operands()) {
        auto *value = dyn_cast<Instruction>(use);
        if (value != nullptr && !loop->contains(value) && loop->contains(place_of(use))) {
          kept.insert(value);
        }
      }
    }
  }
  if (registers(kept) <= MOST_KEPT) {
    return;
  }

  SetVector<Instruction *> reached = kept;
  SetVector<Instruction *> sources;
  SmallVector<Instruction *> steps;
  for (size_t next = 0; next < reached.size(); ++next) {
    Instruction *value = reached[next];
    if (!is_cheap(value)) {
      sources.insert(value);
      continue;
    }
    steps.push_back(value);
    for (Value *operand : value->operands()) {
      if (auto *earlier = dyn_cast<Instruction>(operand)) {
        reached.insert(earlier);
      }
    }
  }
  if (2 * registers(sources) > registers(kept)) {
    return;
  }
  // All of them dominate the loop, so they are in one order. The last goes first.
  sort(steps, [&](Instruction *a, Instruction *b) { return a != b && dominators.dominates(b, a); });
  for (Instruction *step : steps) {
    repeat_in(loop, step, loops, dominators);
  }
}

// Whether a type is, or holds, a pointer that is not flat or global.
bool has_short_pointer(const Type *type) {
  return type->isPointerTy() ? type->getPointerAddressSpace() > 1
                             : any_of(type->subtypes(), has_short_pointer);
}

// Whether the size of such a pointer has a say in what an instruction does.
bool shows_pointer_size(const Instruction &instruction) {
  if (const auto *step = dyn_cast<GetElementPtrInst>(&instruction)) {
    return has_short_pointer(step->getSourceElementType());
  }
  // ptxas moves a small array from the stack into registers only if its address has 64 bits.
  if (isa<AllocaInst>(instruction)) {
    return true;
  }
  if (const auto *call = dyn_cast<CallBase>(&instruction)) {
    return !isa<IntrinsicInst>(call) && has_short_pointer(call->getFunctionType());
  }
  return instruction.mayReadOrWriteMemory() &&
         has_short_pointer(isa<StoreInst>(instruction) ? getLoadStoreType(&instruction)
                                                       : instruction.getType());
}

} // namespace

extern "C" {

// Has each loop that keeps too many addresses in registers compute them again in every round.
void gpukernel_recompute_addresses(LLVMModuleRef module) {
  for (Function &function : *unwrap(module)) {
    if (!function.isDeclaration()) {
      DominatorTree dominators(function);
      const LoopInfo loops(dominators);
      for (Loop *loop : loops.getLoopsInPreorder()) {
        relieve(loop, loops, dominators);
      }
    }
  }
}

// Whether a module is as good with 32 bits for its shared, constant and local pointers.
bool gpukernel_allows_short_pointers(LLVMModuleRef handle) {
  const Module &module = *unwrap(handle);
  const auto holds_one = [](const GlobalVariable &it) {
    return !it.getName().starts_with("llvm.") && has_short_pointer(it.getValueType());
  };
  const auto shows_one = [](const Function &it) {
    return !it.isIntrinsic() && (has_short_pointer(it.getFunctionType()) ||
                                 any_of(instructions(it), shows_pointer_size) ||
                                 any_of(it.args(), [](const Argument &param) {
                                   return param.hasByValAttr() &&
                                          has_short_pointer(param.getParamByValType());
                                 }));
  };
  return none_of(module.globals(), holds_one) && none_of(module, shows_one);
}
}
