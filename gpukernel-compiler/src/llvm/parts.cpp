// Copies some kernels of a module into one of their own. `parts.rs` declares this for Rust.
//
// The copy is the same whatever else the module holds, and wherever in their files the kernels are.

#include "llvm-c/Core.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace {

// Without the number by which LLVM tells it from its namesakes: `.str.12`, or for NVIDIA `.str12`.
StringRef plain_name(const GlobalValue &global) {
  const StringRef stem = global.getName().rtrim("0123456789");
  const bool is_numbered = stem.ends_with(".") || stem.starts_with(".");
  return global.hasLocalLinkage() && is_numbered ? stem.rtrim('.') : global.getName();
}

// Declares each global in the part when it is first met, so the order is the kernels' own.
class Copier final : public ValueMaterializer {
public:
  explicit Copier(Module &part) : part(part) {}

  Value *materialize(Value *value) override {
    GlobalObject *copy = nullptr;
    if (auto *function = dyn_cast<Function>(value)) {
      auto *own = Function::Create(function->getFunctionType(), function->getLinkage(),
                                   function->getAddressSpace(), plain_name(*function), &part);
      own->copyAttributesFrom(function);
      copy = own;
    } else if (auto *variable = dyn_cast<GlobalVariable>(value)) {
      auto *own =
          new GlobalVariable(part, variable->getValueType(), variable->isConstant(),
                             variable->getLinkage(), nullptr, plain_name(*variable), nullptr,
                             variable->getThreadLocalMode(), variable->getAddressSpace());
      own->copyAttributesFrom(variable);
      copy = own;
    } else {
      return nullptr;
    }
    // A name that is looked up counts for more than a local one that has come to be the same.
    if (!copy->hasLocalLinkage() && copy->getName() != value->getName()) {
      GlobalValue *local = part.getNamedValue(value->getName());
      copy->takeName(local);
      local->setName(value->getName());
    }
    met.emplace_back(cast<GlobalObject>(value), copy);
    return copy;
  }

  void copy(Value *root) {
    MapValue(root, copies, RF_None, nullptr, this);
    for (; defined < met.size(); ++defined) {
      define(met[defined].first, met[defined].second);
    }
  }

  MDNode *copy(MDNode *node) { return MapMetadata(node, copies, RF_None, nullptr, this); }

  // The copies of those among `globals` that have one.
  SmallVector<GlobalValue *> copies_of(ArrayRef<GlobalValue *> globals) const {
    SmallVector<GlobalValue *> found;
    for (const auto &[original, copy] : met) {
      if (is_contained(globals, original)) {
        found.push_back(copy);
      }
    }
    return found;
  }

private:
  void define(GlobalObject *original, GlobalObject *copy) {
    if (original->isDeclaration()) {
      return;
    }
    if (auto *variable = dyn_cast<GlobalVariable>(original)) {
      cast<GlobalVariable>(copy)->setInitializer(
          MapValue(variable->getInitializer(), copies, RF_None, nullptr, this));
      return;
    }
    auto *from = cast<Function>(original);
    auto *to = cast<Function>(copy);
    for (auto [param, own] : zip(from->args(), to->args())) {
      copies[&param] = &own;
    }
    SmallVector<ReturnInst *> returns;
    CloneFunctionInto(to, from, copies, CloneFunctionChangeType::ClonedModule, returns, "", nullptr,
                      nullptr, this);
  }

  Module &part;
  ValueToValueMapTy copies;
  SmallVector<std::pair<GlobalObject *, GlobalObject *>> met;
  size_t defined = 0;
};

// Writes new line tables, in which a line is the number of a position, from 1.
class Numberer {
public:
  explicit Numberer(Module &part) : context(part.getContext()), builder(part) {}

  void renumber(Function &function) {
    if (DISubprogram *old = function.getSubprogram()) {
      function.setSubprogram(subprogram(old));
    }
    for (Instruction &instruction : instructions(function)) {
      instruction.dropDbgRecords();
      instruction.setDebugLoc(location(instruction.getDebugLoc().get()));
      updateLoopMetadataDebugLocations(instruction, [](Metadata *operand) {
        return isa<DILocation>(operand) ? nullptr : operand;
      });
    }
  }

  // Each line and column, with its number.
  MapVector<std::pair<unsigned, unsigned>, unsigned> numbers;

private:
  unsigned number(unsigned line, unsigned column) {
    return line == 0 ? 0 : numbers.try_emplace({line, column}, numbers.size() + 1).first->second;
  }

  DIFile *file(const DIScope *scope) {
    return builder.createFile(scope->getFilename(), scope->getDirectory());
  }

  DISubprogram *subprogram(DISubprogram *old) {
    if (unit == nullptr) {
      unit = builder.createCompileUnit(DISourceLanguageName(dwarf::DW_LANG_C),
                                       builder.createFile("part", ""), "", true, "", 0, "",
                                       DICompileUnit::LineTablesOnly);
    }
    DISubprogram *&own = subprograms[old];
    if (own == nullptr) {
      own = builder.createFunction(unit, "", "", file(old), number(old->getLine(), 0),
                                   builder.createSubroutineType({}), 0, DINode::FlagZero,
                                   DISubprogram::SPFlagDefinition);
    }
    return own;
  }

  DILocation *location(const DILocation *old) {
    if (old == nullptr) {
      return nullptr;
    }
    DILocalScope *scope = old->getScope();
    auto *own = builder.createLexicalBlockFile(subprogram(scope->getSubprogram()), file(scope));
    const unsigned line = number(old->getLine(), old->getColumn());
    return DILocation::get(context, line, 0, own, location(old->getInlinedAt()));
  }

  LLVMContext &context;
  DIBuilder builder;
  DICompileUnit *unit = nullptr;
  DenseMap<DISubprogram *, DISubprogram *> subprograms;
};

} // namespace

extern "C" {

// Takes the names off a module's structs. They are numbered across all its kernels.
void gpukernel_forget_struct_names(LLVMModuleRef module) {
  for (StructType *type : unwrap(module)->getIdentifiedStructTypes()) {
    type->setName("");
  }
}

// Gives a module with `roots` and all that they reach, and passes `visit` the line and column that
// each of its own lines stands for. `module` has no aliases.
LLVMModuleRef gpukernel_extract(LLVMModuleRef module, LLVMValueRef *roots, size_t count, void *list,
                                void (*visit)(void *, uint32_t, uint32_t)) {
  const Module &whole = *unwrap(module);
  auto part = std::make_unique<Module>(whole.getName(), whole.getContext());
  // With a triple, LLVM's reader would hold it to a chip's rules, which a back end has yet to
  // apply.
  part->setDataLayout(whole.getDataLayout());

  Copier copier(*part);
  for (LLVMValueRef root : ArrayRef(roots, count)) {
    copier.copy(unwrap(root));
  }
  for (const bool is_for_compiler : {false, true}) {
    SmallVector<GlobalValue *> used;
    collectUsedGlobalVariables(whole, used, is_for_compiler);
    (is_for_compiler ? appendToCompilerUsed : appendToUsed)(*part, copier.copies_of(used));
  }
  for (const NamedMDNode &named : whole.named_metadata()) {
    if (named.getName() != "llvm.dbg.cu") {
      NamedMDNode *own = part->getOrInsertNamedMetadata(named.getName());
      for (unsigned index = 0; index < named.getNumOperands(); ++index) {
        own->addOperand(copier.copy(named.getOperand(index)));
      }
    }
  }

  Numberer numberer(*part);
  for (Function &function : *part) {
    numberer.renumber(function);
    for (Instruction &instruction : instructions(function)) {
      // It is the offset of inline assembly in its file.
      instruction.setMetadata("srcloc", nullptr);
    }
  }
  for (const auto &[line, column] : numberer.numbers.keys()) {
    visit(list, line, column);
  }
  return wrap(part.release());
}

// Whether nothing can tell a variable from a copy of it by its address.
bool gpukernel_has_no_identity(LLVMValueRef variable) {
  return unwrap<GlobalVariable>(variable)->hasGlobalUnnamedAddr();
}

// Whether a module has what only makes sense in all of it: aliases, assembly outside functions,
// constructors, or a list of NVIDIA's textures.
bool gpukernel_is_indivisible(LLVMModuleRef handle) {
  const Module &module = *unwrap(handle);
  const NamedMDNode *annotations = module.getNamedMetadata("nvvm.annotations");
  return !module.alias_empty() || !module.ifunc_empty() || !module.getModuleInlineAsm().empty() ||
         module.getNamedGlobal("llvm.global_ctors") != nullptr ||
         module.getNamedGlobal("llvm.global_dtors") != nullptr ||
         (annotations != nullptr && annotations->getNumOperands() != 0);
}
}
