// Reads and trims debug information, for which LLVM's C API has too few accessors. `shim.rs`
// declares this for Rust, and `declaration.rs` has the form of the JSON.

#include "llvm-c/Core.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/JSON.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace {

constexpr uint64_t BYTE = 8;

// The name as it is written from outside its namespaces and classes, unless it has none.
std::string qualified(StringRef own, const DIScope *scope) {
  std::string name = own.str();
  for (; scope != nullptr && !name.empty(); scope = scope->getScope()) {
    const auto *space = dyn_cast<DINamespace>(scope);
    const bool is_written =
        space != nullptr ? !space->getExportSymbols() : isa<DICompositeType>(scope);
    if (is_written && !scope->getName().empty()) {
      name.insert(0, scope->getName().str() + "::");
    }
  }
  return json::isUTF8(name) ? name : json::fixUTF8(name);
}

std::string qualified(const DIScope &named) { return qualified(named.getName(), named.getScope()); }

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

// Lists the fields of a record, and of each variant of a Rust enum. Gives whether they overlap.
bool add_members(const DICompositeType &type, json::Array &members) {
  bool overlap = type.getTag() == dwarf::DW_TAG_union_type;
  for (const DINode *element : type.getElements()) {
    if (element->getTag() == dwarf::DW_TAG_variant_part) {
      add_members(cast<DICompositeType>(*element), members);
      overlap = true;
    }
    const auto *member = dyn_cast<DIDerivedType>(element);
    if (member != nullptr && !member->isStaticMember() &&
        (member->getTag() == dwarf::DW_TAG_member ||
         member->getTag() == dwarf::DW_TAG_inheritance)) {
      members.push_back(json::Object{{"name", member->getName()},
                                     {"offset", member->getOffsetInBits() / BYTE},
                                     {"align", member->getAlignInBytes()},
                                     {"is_bit_field", member->isBitField()},
                                     {"is_public", member->isPublic()},
                                     {"ty", describe(member->getBaseType(), true)}});
    }
  }
  return overlap;
}

json::Value record(const DICompositeType &type) {
  if (type.isForwardDecl() || type.getVTableHolder() != nullptr) {
    return other(qualified(type));
  }
  json::Array members;
  const bool is_union = add_members(type, members);
  return json::Object{{"kind", "record"},
                      {"name", qualified(type)},
                      {"bytes", type.getSizeInBits() / BYTE},
                      {"align", type.getAlignInBytes()},
                      {"is_union", is_union},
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

// The bits of a number, or null for any other constant.
json::Value bits(const Constant *constant) {
  if (const auto *integer = dyn_cast_or_null<ConstantInt>(constant)) {
    return integer->getValue().zextOrTrunc(64).getZExtValue();
  }
  if (const auto *real = dyn_cast_or_null<ConstantFP>(constant)) {
    return real->getValueAPF().bitcastToAPInt().zextOrTrunc(64).getZExtValue();
  }
  return nullptr;
}

json::Array template_arguments(const DISubprogram &function) {
  json::Array arguments;
  for (const DITemplateParameter *param : function.getTemplateParams()) {
    const auto *number = dyn_cast<DITemplateValueParameter>(param);
    const Metadata *value = number != nullptr ? number->getValue() : nullptr;
    arguments.push_back(
        json::Object{{"name", param->getName()},
                     {"is_type", number == nullptr},
                     {"ty", describe(param->getType(), false)},
                     {"bits", bits(mdconst::dyn_extract_or_null<Constant>(value))}});
  }
  return arguments;
}

// Whether something is declared outside any function, in a file of the user's.
template <class Node> bool is_users(const Node &declared) {
  for (const DIScope *scope = declared.getScope(); scope != nullptr; scope = scope->getScope()) {
    if (isa<DILocalScope>(scope)) {
      return false;
    }
  }
  const StringRef path = declared.getFilename();
  return !path.empty() && !path.ltrim("./").starts_with("<") &&
         !declared.getDirectory().starts_with("<");
}

template <class Node> json::Object item(const Node &declared, const std::string &name) {
  const StringRef file = declared.getFilename();
  return json::Object{{"name", name},
                      {"file", json::isUTF8(file) ? file.str() : json::fixUTF8(file)},
                      {"line", declared.getLine()}};
}

// A struct or an enumeration with its parts, if `named` is one or gives one its only name.
void add_definition(const DIType &named, json::Array &items) {
  const auto *alias = dyn_cast<DIDerivedType>(&named);
  const bool is_alias = named.getTag() == dwarf::DW_TAG_typedef;
  const auto *type = dyn_cast_or_null<DICompositeType>(is_alias ? alias->getBaseType() : &named);
  if (type == nullptr || type->isForwardDecl() || type->getTag() == dwarf::DW_TAG_array_type ||
      (is_alias && !type->getName().empty()) || !is_users(*type)) {
    return;
  }
  json::Array parts;
  for (const DINode *element : type->getElements()) {
    if (const auto *enumerator = dyn_cast<DIEnumerator>(element)) {
      parts.push_back(
          json::Object{{"name", enumerator->getName()},
                       {"ty", describe(type->getBaseType(), true)},
                       {"bits", enumerator->getValue().sextOrTrunc(64).getZExtValue()}});
    } else if (const auto *member = dyn_cast<DIDerivedType>(element)) {
      json::Object part = item(*member, member->getName().str());
      if (member->isStaticMember()) {
        part["ty"] = describe(member->getBaseType(), true);
        part["bits"] = bits(member->getConstant());
      }
      parts.push_back(std::move(part));
    }
  }
  json::Object whole = item(*type, qualified(named));
  whole["prefix"] = StringRef(qualified("_", type->getScope())).drop_back().str();
  whole["is_enumeration"] = type->getTag() == dwarf::DW_TAG_enumeration_type;
  whole["parts"] = std::move(parts);
  items.push_back(std::move(whole));
}

char *message(const json::Value &value) {
  std::string text;
  raw_string_ostream(text) << value;
  return LLVMCreateMessage(text.c_str());
}

bool is_declared_const(const GlobalVariable &variable) {
  SmallVector<DIGlobalVariableExpression *> found;
  variable.getDebugInfo(found);
  const DIType *type = found.empty() ? nullptr : found[0]->getVariable()->getType();
  while (type != nullptr) {
    switch (type->getTag()) {
    case dwarf::DW_TAG_const_type:
      return true;
    case dwarf::DW_TAG_array_type:
      type = cast<DICompositeType>(type)->getBaseType();
      break;
    case dwarf::DW_TAG_typedef:
      type = cast<DIDerivedType>(type)->getBaseType();
      break;
    default:
      return false;
    }
  }
  return false;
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
  return message(json::Object{{"name", qualified(*declared)},
                              {"params", std::move(params)},
                              {"template_arguments", template_arguments(*declared)}});
}

// Gives JSON for LLVMDisposeMessage: the types and variables of the user's files.
char *gpukernel_items(LLVMModuleRef handle) {
  const Module &module = *unwrap(handle);
  DebugInfoFinder finder;
  finder.processModule(module);
  json::Array items;
  for (const DIType *type : finder.types()) {
    add_definition(*type, items);
  }
  for (const GlobalVariable &variable : module.globals()) {
    SmallVector<DIGlobalVariableExpression *> found;
    variable.getDebugInfo(found);
    const DIGlobalVariable *declared = found.empty() ? nullptr : found[0]->getVariable();
    if (declared == nullptr || !is_users(*declared) || declared->getName().empty() ||
        declared->getTemplateParams() != nullptr ||
        declared->getStaticDataMemberDeclaration() != nullptr || variable.isDeclaration()) {
      continue;
    }
    json::Object described = item(*declared, qualified(declared->getName(), declared->getScope()));
    described["variable"] = variable.getName();
    described["ty"] = describe(declared->getType(), true);
    described["bits"] = bits(variable.getInitializer());
    items.push_back(std::move(described));
  }
  return message(std::move(items));
}

// Lets the constants go that were kept only for their names.
void gpukernel_release_constants(LLVMModuleRef module) {
  // clang takes an inline `constexpr` for `__constant__` memory, which the host might write.
  for (GlobalVariable &variable : unwrap(module)->globals()) {
    if (variable.isDiscardableIfUnused() && is_declared_const(variable)) {
      variable.setExternallyInitialized(false);
    }
  }
  removeFromUsedLists(*unwrap(module), [](const Constant *kept) {
    const auto *variable = dyn_cast<GlobalVariable>(kept);
    return variable != nullptr && variable->isDiscardableIfUnused();
  });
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
