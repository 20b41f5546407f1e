// Makes variables visible to a debugger. `shim.rs` declares this for Rust.

#include "llvm-c/Core.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace {

constexpr uint64_t BYTE = 8;

// Whether a record gives a variable, or whole bytes of one, as a plain value.
bool is_plain(const DbgVariableRecord *record) {
  const auto part = record->getExpression()->getFragmentInfo();
  return record->isDbgValue() && !record->hasArgList() && !record->getExpression()->isComplex() &&
         (!part || part->OffsetInBits % BYTE == 0);
}

// Whether a record has the zero that a variable starts with, and another at the same place has its
// first value. Those two come out of LLVM's passes in either order.
bool is_outdated(const DbgVariableRecord *record, ArrayRef<DbgVariableRecord *> all) {
  const auto is_zero = [](const DbgVariableRecord *it) {
    const auto *constant = dyn_cast_or_null<Constant>(it->getValue());
    return constant != nullptr && constant->isNullValue();
  };
  return is_zero(record) && any_of(all, [&](const DbgVariableRecord *other) {
           return other->getMarker() == record->getMarker() &&
                  other->getExpression() == record->getExpression() && !other->isKillLocation() &&
                  !is_zero(other);
         });
}

// Lets a variable's address escape, so that LLVM does not cut it into pieces. gdb 13 aborts on a
// C++ struct that is.
void keep_whole(AllocaInst *home) {
  IRBuilder<> builder(home->getNextNode());
  builder.SetCurrentDebugLocation({});
  builder.CreateStore(home, builder.CreateAlloca(home->getType()), true);
}

// Three integers are a position. Whatever else is no number or pointer has no type.
DIType *describe(DIBuilder &builder, Type *type, Type *target) {
  if (type == nullptr) {
    return nullptr;
  }
  if (type->isPointerTy()) {
    return builder.createPointerType(describe(builder, target, nullptr), 64);
  }
  if (type->isArrayTy()) {
    DIType *number = builder.createBasicType("unsigned", 32, dwarf::DW_ATE_unsigned);
    SmallVector<Metadata *> axes;
    for (const char *axis : {"x", "y", "z"}) {
      axes.push_back(builder.createMemberType(nullptr, axis, nullptr, 0, 32, 0, axes.size() * 32,
                                              DINode::FlagZero, number));
    }
    return builder.createStructType(nullptr, "position", nullptr, 0, 96, 0, DINode::FlagZero,
                                    nullptr, builder.getOrCreateArray(axes));
  }
  if (!type->isIntegerTy() && !type->isFloatingPointTy()) {
    return nullptr;
  }
  std::string name;
  raw_string_ostream(name) << *type;
  const unsigned of_integer = type->isIntegerTy(1) ? dwarf::DW_ATE_boolean : dwarf::DW_ATE_signed;
  // gdb tells the two floats of 16 bits apart by these names.
  if (type->is16bitFPTy()) {
    name = type->isHalfTy() ? "_Float16" : "__bf16";
  }
  return builder.createBasicType(name, alignTo(type->getScalarSizeInBits(), BYTE),
                                 type->isIntegerTy() ? of_integer : unsigned{dwarf::DW_ATE_float});
}

} // namespace

extern "C" {

void gpukernel_pin_variables(LLVMValueRef handle) {
  Function &function = *unwrap<Function>(handle);
  MapVector<std::pair<DILocalVariable *, DILocation *>, SmallVector<DbgVariableRecord *>> variables;
  for (const Instruction &instruction : instructions(function)) {
    for (DbgVariableRecord &record : filterDbgVars(instruction.getDbgRecordRange())) {
      variables[{record.getVariable(), record.getDebugLoc().getInlinedAt()}].push_back(&record);
    }
  }
  DIBuilder debug(*function.getParent());
  for (const auto &[key, records] : variables) {
    const uint64_t bytes = key.first->getSizeInBits().value_or(0) / BYTE;
    if (bytes == 0 || !all_of(records, is_plain)) {
      continue;
    }
    IRBuilder<> builder(&function.getEntryBlock(), function.getEntryBlock().begin());
    // A value may be wider than the part that it stands for.
    AllocaInst *home = builder.CreateAlloca(ArrayType::get(builder.getInt8Ty(), bytes + 16));
    home->setAlignment(Align(16));
    keep_whole(home);
    debug.insertDeclare(home, key.first, debug.createExpression(), records[0]->getDebugLoc(),
                        std::next(home->getIterator()));
    for (DbgVariableRecord *record : records) {
      const auto part = record->getExpression()->getFragmentInfo();
      Value *value =
          record->isKillLocation() || is_outdated(record, records) ? nullptr : record->getValue();
      if (value != nullptr &&
          function.getDataLayout().getTypeStoreSize(value->getType()) <= bytes) {
        builder.SetInsertPoint(record->getMarker()->MarkedInstr);
        // With the line of what follows, a breakpoint there would come before it.
        builder.SetCurrentDebugLocation({});
        Value *place = builder.CreateConstGEP1_64(builder.getInt8Ty(), home,
                                                  part ? part->OffsetInBits / BYTE : 0);
        builder.CreateAlignedStore(value, place, Align(1), true);
      }
    }
    for (DbgVariableRecord *record : records) {
      record->eraseFromParent();
    }
  }
}

void gpukernel_show(LLVMValueRef handle, const char *name, unsigned param, LLVMTypeRef target) {
  auto *home = unwrap<AllocaInst>(handle);
  Function &function = *home->getFunction();
  DISubprogram *own = function.getSubprogram();
  if (own == nullptr) {
    return;
  }
  DIBuilder debug(*function.getParent());
  DIType *type = describe(debug, home->getAllocatedType(), unwrap(target));
  keep_whole(home);
  SetVector<std::pair<DISubprogram *, DILocation *>> scopes;
  scopes.insert({own, nullptr});
  for (const Instruction &instruction : instructions(function)) {
    if (const DILocation *place = instruction.getDebugLoc(); place != nullptr && param == 0) {
      scopes.insert({place->getScope()->getSubprogram(), place->getInlinedAt()});
    }
  }
  for (const auto &[scope, call] : scopes) {
    auto *variable = DILocalVariable::get(home->getContext(), scope, name, scope->getFile(),
                                          scope->getLine(), type, param, DINode::FlagZero, 0, {});
    if (type != nullptr) {
      debug.insertDeclare(home, variable, debug.createExpression(),
                          DILocation::get(home->getContext(), scope->getLine(), 0, scope, call),
                          std::next(home->getIterator()));
    }
  }
}
}
