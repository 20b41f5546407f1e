// Reads and trims debug information, for which LLVM's C API has too few accessors. `shim.rs`
// declares this for Rust, and `declaration.rs` has the form of the JSON.

#include "llvm-c/Core.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace {

constexpr uint64_t BYTE = 8;

// The name as it is written from outside its namespaces and classes, unless it has none.
std::string qualified(const DIScope &named) {
  std::string name = named.getName().str();
  for (const DIScope *scope = named.getScope(); scope != nullptr && !name.empty();
       scope = scope->getScope()) {
    const auto *space = dyn_cast<DINamespace>(scope);
    const bool is_written =
        space != nullptr ? !space->getExportSymbols() : isa<DICompositeType>(scope);
    if (is_written && !scope->getName().empty()) {
      name.insert(0, scope->getName().str() + "::");
    }
  }
  return json::isUTF8(name) ? name : json::fixUTF8(name);
}

json::Value other(const std::string &name) {
  return json::Object{{"kind", "other"}, {"name", name}};
}

StringRef encoding(const DIBasicType &number) {
  switch (number.getEncoding()) {
  case dwarf::DW_ATE_boolean:
    return "bool";
  case dwarf::DW_ATE_signed:
  case dwarf::DW_ATE_signed_char:
    return "signed";
  case dwarf::DW_ATE_unsigned:
  case dwarf::DW_ATE_unsigned_char:
  case dwarf::DW_ATE_UTF:
    return "unsigned";
  case dwarf::DW_ATE_float:
    return "float";
  default:
    return "other";
  }
}

json::Value describe(const DIType *type, bool in_record);

json::Value array(const DICompositeType &type, bool in_record) {
  json::Value described = describe(type.getBaseType(), in_record);
  const DINodeArray dimensions = type.getElements();
  for (unsigned index = dimensions.size(); index-- > 0;) {
    const auto *range = dyn_cast<DISubrange>(dimensions[index]);
    const auto *count =
        range != nullptr ? dyn_cast_if_present<ConstantInt *>(range->getCount()) : nullptr;
    const int64_t length = count != nullptr ? std::max<int64_t>(count->getSExtValue(), 0) : 0;
    described = json::Object{{"kind", "array"},
                             {"element", std::move(described)},
                             {"length", length},
                             {"is_vector", type.isVector()}};
  }
  return described;
}

json::Value record(const DICompositeType &type) {
  if (type.isForwardDecl() || type.getVTableHolder() != nullptr) {
    return other(qualified(type));
  }
  json::Array members;
  for (const DINode *element : type.getElements()) {
    const auto *member = dyn_cast<DIDerivedType>(element);
    if (member != nullptr && !member->isStaticMember() &&
        (member->getTag() == dwarf::DW_TAG_member ||
         member->getTag() == dwarf::DW_TAG_inheritance)) {
      members.push_back(json::Object{{"name", member->getName()},
                                     {"offset", member->getOffsetInBits() / BYTE},
                                     {"align", member->getAlignInBytes()},
                                     {"is_bit_field", member->isBitField()},
                                     {"ty", describe(member->getBaseType(), true)}});
    }
  }
  return json::Object{{"kind", "record"},
                      {"name", qualified(type)},
                      {"bytes", type.getSizeInBits() / BYTE},
                      {"align", type.getAlignInBytes()},
                      {"members", std::move(members)}};
}

// Pointers inside a record are not followed, so this ends.
json::Value describe(const DIType *type, bool in_record) {
  if (type == nullptr) {
    return other("void");
  }
  const auto base = [&] {
    const auto *derived = dyn_cast<DIDerivedType>(type);
    return describe(derived != nullptr ? derived->getBaseType()
                                       : cast<DICompositeType>(type)->getBaseType(),
                    in_record);
  };
  switch (type->getTag()) {
  case dwarf::DW_TAG_base_type:
    return json::Object{{"kind", "number"},
                        {"name", type->getName()},
                        {"encoding", encoding(cast<DIBasicType>(*type))},
                        {"bytes", type->getSizeInBits() / BYTE}};
  case dwarf::DW_TAG_typedef:
  case dwarf::DW_TAG_enumeration_type:
    return json::Object{{"kind", "alias"}, {"name", qualified(*type)}, {"base", base()}};
  case dwarf::DW_TAG_const_type:
    return json::Object{{"kind", "qualified"}, {"qualifier", "const"}, {"base", base()}};
  case dwarf::DW_TAG_volatile_type:
  case dwarf::DW_TAG_restrict_type:
    return json::Object{{"kind", "qualified"}, {"qualifier", "other"}, {"base", base()}};
  case dwarf::DW_TAG_pointer_type:
  case dwarf::DW_TAG_reference_type:
  case dwarf::DW_TAG_rvalue_reference_type:
    return json::Object{{"kind", "pointer"}, {"target", in_record ? other("void") : base()}};
  case dwarf::DW_TAG_array_type:
    return array(cast<DICompositeType>(*type), in_record);
  case dwarf::DW_TAG_structure_type:
  case dwarf::DW_TAG_class_type:
  case dwarf::DW_TAG_union_type:
    return record(cast<DICompositeType>(*type));
  default:
    return other(qualified(*type));
  }
}

} // namespace

extern "C" {

// Gives JSON for LLVMDisposeMessage, or null if the function has no debug information.
char *gpukernel_declaration(LLVMValueRef function) {
  const DISubprogram *declared = unwrap<Function>(function)->getSubprogram();
  if (declared == nullptr || declared->getType() == nullptr) {
    return nullptr;
  }
  // Parameters count from 1, both among the variables and after the type of the result.
  DenseMap<unsigned, StringRef> names;
  for (const DINode *node : declared->getRetainedNodes()) {
    if (const auto *variable = dyn_cast<DILocalVariable>(node)) {
      names[variable->getArg()] = variable->getName();
    }
  }
  json::Array params;
  const auto types = declared->getType()->getTypeArray();
  for (unsigned index = 1; index < types.size(); ++index) {
    params.push_back(
        json::Object{{"name", names.lookup(index)}, {"ty", describe(types[index], false)}});
  }
  std::string text;
  raw_string_ostream(text) << json::Value(
      json::Object{{"name", qualified(*declared)}, {"params", std::move(params)}});
  return LLVMCreateMessage(text.c_str());
}

// Drops all debug information but the lines, which come out as tables or as bare directives.
void gpukernel_keep_only_lines(LLVMModuleRef handle, bool as_directives) {
  Module &module = *unwrap(handle);
  stripNonLineTableDebugInfo(module);
  DebugInfoFinder finder;
  finder.processModule(module);
  if (!as_directives || finder.compile_unit_count() == 0) {
    return;
  }
  // A unit's kind cannot be changed, so the functions move to a new one.
  const DICompileUnit &old = **finder.compile_units().begin();
  module.getNamedMetadata("llvm.dbg.cu")->clearOperands();
  DICompileUnit *unit =
      DIBuilder(module).createCompileUnit(old.getSourceLanguage(), old.getFile(), "", true, "", 0,
                                          "", DICompileUnit::DebugDirectivesOnly);
  for (DISubprogram *function : finder.subprograms()) {
    if (function->isDefinition()) {
      function->replaceUnit(unit);
    }
  }
}
}
