// How objects are held, and how they are made.
//
// A class is a record of its bases and fields, less those that hold nothing: a pointer to one of those is the pointer
// to the whole. A library class that is left with one member is held as that member, which makes std::array and Vector
// lists, and makes iterators pointers or counters.

#include <clang/AST/DeclTemplate.h>

#include "translator.hpp"

namespace modelc::csoft {

using namespace clang;

Scalar Translator::ScalarOf(QualType type) {
  if (type->isReferenceType()) return type.getNonReferenceType()->isFunctionType() ? kFunctionType : Scalar::kNone;
  if (const auto* enumeration = type->getAs<EnumType>()) return ScalarOf(enumeration->getDecl()->getIntegerType());
  if (type->isBooleanType()) return Scalar::kBool;
  if (type->isSpecificBuiltinType(BuiltinType::Double)) return Scalar::kDouble;
  if (type->isSpecificBuiltinType(BuiltinType::Float)) return Scalar::kFloat;
  if (type->isIntegerType() && !type->isBitIntType()) {
    const bool is_signed = type->isSignedIntegerType();
    switch (context_.getTypeSize(type)) {
      case 8:
        return is_signed ? Scalar::kInt8 : Scalar::kUint8;
      case 16:
        return is_signed ? Scalar::kInt16 : Scalar::kUint16;
      case 32:
        return is_signed ? Scalar::kInt32 : Scalar::kUint32;
      default:  // With the 128 bits in which std::views::iota counts its length.
        return is_signed ? Scalar::kInt64 : Scalar::kUint64;
    }
  }
  if (type->isFunctionType() || type->isFunctionPointerType() || type->isMemberPointerType()) return kFunctionType;
  if (IsCText(type) || LibraryName(type) == "string") return Scalar::kText;
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  return record != nullptr && IsWrapper(record) ? ScalarOf(Members(record).front().type) : Scalar::kNone;
}

StringRef Translator::LibraryName(QualType type) const {
  const CXXRecordDecl* record = type.getNonReferenceType()->getAsCXXRecordDecl();
  if (record == nullptr || record->getIdentifier() == nullptr || !InLibrary(record->getLocation())) return "";
  if (record->getName() != "basic_string" && record->getName() != "basic_string_view") return record->getName();
  const QualType letter = cast<ClassTemplateSpecializationDecl>(record)->getTemplateArgs()[0].getAsType();
  return context_.hasSameType(letter, context_.CharTy) ? "string" : record->getName();
}

bool Translator::IsDistribution(QualType type) const {
  if (LibraryName(type).empty()) return false;
  const CXXRecordDecl* record = type.getNonReferenceType()->getAsCXXRecordDecl()->getDefinition();
  if (record == nullptr || OuterNamespace(record) != "modelc") return false;
  return !record->lookup(&context_.Idents.get("ValueType")).empty() ||
         llvm::any_of(record->bases(), [&](const CXXBaseSpecifier& base) { return IsDistribution(base.getType()); });
}

/// Such a class is not held as its fields, so none of its own functions can be translated.
bool Translator::IsOpaque(QualType type) const {
  const StringRef name = LibraryName(type);
  return llvm::is_contained({"string", "initializer_list", "Matrix", "basic_ostream", "basic_ios", "ios_base"}, name) ||
         IsDistribution(type);
}

bool Translator::IsEmpty(QualType type) {
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  return record != nullptr && record->hasDefinition() && !IsOpaque(type) && Members(record).empty();
}

bool Translator::IsWrapper(const CXXRecordDecl* record) {
  return InLibrary(record->getLocation()) && Members(record).size() == 1;
}

const std::vector<Translator::Member>& Translator::Members(const CXXRecordDecl* record) {
  const auto [entry, is_new] = members_.try_emplace(record->getCanonicalDecl());
  std::vector<Member>& members = entry->second;
  const QualType type = context_.getRecordType(record);
  if (!is_new || !record->hasDefinition() || IsOpaque(type) || IsIgnored(type)) return members;
  record = record->getDefinition();
  for (const CXXBaseSpecifier& base : record->bases()) {
    if (!IsEmpty(base.getType())) members.push_back({base.getType()->getAsCXXRecordDecl(), base.getType()});
  }
  for (const FieldDecl* field : record->fields()) {
    if (!IsEmpty(field->getType())) members.push_back({field, field->getType()});
  }
  // The library holds a tuple's tail before its head, but a dictionary orders keys by their numbers in turn.
  if (LibraryName(type) == "_Tuple_impl") std::ranges::reverse(members);
  return members;
}

/// Nothing if the member is where the whole object is.
std::optional<int> Translator::IndexOf(const CXXRecordDecl* record, const NamedDecl* member) {
  const std::vector<Member>& members = Members(record);
  const auto it =
      llvm::find_if(members, [&](const Member& one) { return declaresSameEntity(one.declaration, member); });
  if (it == members.end() || IsWrapper(record)) return std::nullopt;
  return it - members.begin();
}

Node Translator::Part(Node pointer, const CXXRecordDecl* record, const NamedDecl* member) {
  const std::optional<int> index = IndexOf(record, member);
  return index ? Element(std::move(pointer), *index) : std::move(pointer);
}

/// A pointer to a field, or to what it refers to.
Node Translator::Field(Node pointer, const FieldDecl* field) {
  Node part = Part(std::move(pointer), cast<CXXRecordDecl>(field->getParent()), field);
  return field->getType()->isReferenceType() ? Make(Form::kLoad, std::move(part)) : std::move(part);
}

Node Translator::Load(Node pointer, QualType type) {
  if (type->isFunctionType()) return pointer;
  if (IsTemporary(pointer)) return std::move(pointer.parts[0]);
  if (IsEmpty(type)) return Then(std::move(pointer), Make(Form::kRecord));
  return Make(Form::kLoad, ScalarOf(type), std::move(pointer));
}

Node Translator::Store(Node value, Node pointer, QualType type) {
  if (IsEmpty(type)) return Then(std::move(value), std::move(pointer));
  return Make(Form::kStore, std::move(value), std::move(pointer));
}

/// Why no object of this type may be made. Since none then exists, copying is all that a copy does, and nothing happens
/// when an object ends.
std::optional<Node> Translator::Objection(QualType type) {
  if (type->isVariableArrayType()) {
    return Unsupported("the length of this array is not a constant, which standard C++ forbids", "use a std::vector");
  }
  if (type->isArrayType() && IsCText(type.withConst())) return UnsupportedCharacters();
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (record == nullptr || IsOpaque(type)) return std::nullopt;
  const std::string name = record->getIdentifier() != nullptr ? Quoted(record) : "this class";
  const bool has_union = record->isUnion() || llvm::any_of(record->fields(), [](const FieldDecl* field) {
                           return field->isAnonymousStructOrUnion();
                         });
  const bool has_bits = llvm::any_of(record->fields(), [](const FieldDecl* field) { return field->isBitField(); });
  if (OuterNamespace(record) == "std") {
    if (!has_union && !has_bits && record->getNumVBases() == 0) return std::nullopt;
    return UnsupportedLibrary();
  }
  if (has_union) return Unsupported("a model cannot use a union", "use a struct with a field for each case");
  if (has_bits) return Unsupported(name + " has a bit-field, which a model cannot use", "use a plain field");
  if (record->getNumVBases() > 0) {
    return Unsupported(name + " has a virtual base, which a model cannot use", "make the base a field");
  }
  if (InLibrary(record->getLocation()) && llvm::is_contained({"std", "__gnu_cxx", "modelc"}, OuterNamespace(record))) {
    return std::nullopt;
  }
  for (const CXXMethodDecl* method : record->methods()) {
    const FunctionDecl* definition = method->getDefinition();
    if (!method->isUserProvided() || (definition != nullptr && definition->isDefaulted())) continue;
    const auto* constructor = dyn_cast<CXXConstructorDecl>(method);
    if (method->isCopyAssignmentOperator() || method->isMoveAssignmentOperator() ||
        (constructor != nullptr && constructor->isCopyOrMoveConstructor())) {
      return Unsupported(name + " has its own code to copy or move it, which a model cannot run",
                         "remove that constructor or assignment, or declare it '= default'");
    }
    if (isa<CXXDestructorDecl>(method) && (definition == nullptr || !definition->hasTrivialBody())) {
      return Unsupported(name + " has a destructor with statements, which a model cannot run",
                         "move them to a function, and call that");
    }
  }
  return std::nullopt;
}

/// An object on which no constructor has run.
Node Translator::Blank(QualType type, bool zeroed) {
  if (type->isVoidType()) return Nothing();
  if (std::optional<Node> objection = Objection(type)) return *std::move(objection);
  if (const ConstantArrayType* array = context_.getAsConstantArrayType(type)) {
    return Make(Form::kFill, Number(array->getSExtSize()), Blank(array->getElementType(), zeroed));
  }
  if (const CXXRecordDecl* record = type->getAsCXXRecordDecl(); record != nullptr && !IsOpaque(type)) {
    Node blank = Make(Form::kRecord);
    for (const Member& member : Members(record)) blank.parts.push_back(Blank(member.type, zeroed));
    return IsWrapper(record) ? std::move(blank.parts[0]) : std::move(blank);
  }
  if (!zeroed || !type->isScalarType() || IsCText(type) || type->isMemberDataPointerType()) {
    return Make(Form::kUninitialised, ScalarOf(type));
  }
  return Number(0, ScalarOf(type));
}

/// A list of `first`, and then of the element made anew until it has the size.
Node Translator::Repeat(Nodes first, std::int64_t size, Node element) {
  const bool is_constant = !Contains(element, [](const Node& node) {
    return !llvm::is_contained({Form::kLiteral, Form::kUninitialised, Form::kRecord, Form::kFill}, node.form);
  });
  if (first.empty() && is_constant) return Make(Form::kFill, Number(size), std::move(element));
  Nodes steps;
  const Node counter = Keep(Cell(Number(std::ssize(first))), steps);
  const Node count = Make(Form::kLoad, Scalar::kInt64, counter);
  const Node list = Keep(Cell({.form = Form::kList, .parts = std::move(first)}), steps);
  steps.push_back(Make(Form::kLoop, Less(count, Number(size)), Make(Form::kAppend, list, std::move(element)),
                       Make(Form::kStore, Operator("+", Scalar::kInt64, count, Number(1)), counter)));
  steps.push_back(Make(Form::kTake, list));
  return Sequence(std::move(steps));
}

/// An object, to which the initialisers and the body may refer by `frame_.self`.
Node Translator::Assemble(const CXXRecordDecl* record, std::vector<Initialiser> initialisers, bool zeroed,
                          std::optional<Node> body) {
  const QualType type = context_.getRecordType(record);
  const auto type_of = [&](const NamedDecl* member) {
    if (member == nullptr) return type;
    return isa<FieldDecl>(member) ? cast<FieldDecl>(member)->getType()
                                  : context_.getTypeDeclType(cast<TypeDecl>(member));
  };
  if (std::optional<Node> objection = Objection(type)) return *std::move(objection);
  Node object = Blank(type, zeroed);
  // The user's fields are stored one by one, which gives their names to the random values in them.
  const bool in_library = InLibrary(record->getLocation());
  const bool in_place = body || llvm::any_of(initialisers, [&](const Initialiser& it) {
                          return (!in_library && !record->isLambda()) || Uses(it.value, frame_.self);
                        });
  Nodes steps;
  if (!in_place) {
    for (auto& [member, value] : initialisers) {
      if (IsEmpty(type_of(member))) {
        steps.push_back(std::move(value));
      } else {
        const std::optional<int> index = IndexOf(record, member);
        (index ? object.parts[*index] : object) = std::move(value);
      }
    }
    steps.push_back(std::move(object));
    return Sequence(std::move(steps));
  }
  steps.push_back(Bind(frame_.self, Cell(std::move(object))));
  for (auto& [member, value] : initialisers) {
    const bool is_named = !in_library && isa_and_present<FieldDecl>(member);
    steps.push_back(Named(is_named ? member->getNameAsString() : "",
                          Store(std::move(value), Part(Slot(frame_.self), record, member), type_of(member))));
  }
  if (body) steps.push_back(*std::move(body));
  steps.push_back(Make(Form::kTake, ScalarOf(type), Slot(frame_.self)));
  return Sequence(std::move(steps));
}

/// An array or an aggregate.
Node Translator::Braces(const Expr* whole, ArrayRef<Expr*> parts, const Expr* filler) {
  const QualType type = whole->getType();
  if (std::optional<Node> objection = Objection(type)) return *std::move(objection);
  if (const ConstantArrayType* array = context_.getAsConstantArrayType(type)) {
    Nodes elements;
    for (const Expr* part : parts) elements.push_back(Evaluate(part != nullptr ? part : filler));
    if (std::ssize(elements) == array->getSExtSize()) return {.form = Form::kList, .parts = std::move(elements)};
    return Repeat(std::move(elements), array->getSExtSize(), Evaluate(filler));
  }
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (record == nullptr) return parts.empty() ? Blank(type, true) : Evaluate(parts.front());

  std::vector<Initialiser> initialisers;
  for (const CXXBaseSpecifier& base : record->bases()) initialisers.push_back({base.getType()->getAsCXXRecordDecl()});
  for (const FieldDecl* field : record->fields()) initialisers.push_back({field});
  // `this` is the new object only in the defaults of its fields.
  const int outer = frame_.self;
  const int self = NewSlot();
  for (auto [initialiser, part] : llvm::zip(initialisers, parts)) {
    frame_.self = isa<CXXDefaultInitExpr>(part) ? self : outer;
    initialiser.value = Evaluate(part);
  }
  frame_.self = self;
  Node object = Assemble(record, std::move(initialisers), false, std::nullopt);
  frame_.self = outer;
  return object;
}

Node Translator::Closure(const LambdaExpr* lambda) {
  const CXXRecordDecl* record = lambda->getLambdaClass();
  std::vector<Initialiser> captures;
  for (const auto [field, value] : llvm::zip(record->fields(), lambda->capture_inits())) {
    if (value == nullptr) return Unsupported("a lambda cannot capture this array", "use a std::vector");
    captures.push_back({field, Evaluate(value)});
  }
  const int outer = std::exchange(frame_.self, NewSlot());
  Node closure = Assemble(record, std::move(captures), false, std::nullopt);
  frame_.self = outer;
  return closure;
}

Node Translator::Construct(const CXXConstructExpr* construction, bool zeroed) {
  const CXXConstructorDecl* constructor = construction->getConstructor();
  const QualType type = context_.getRecordType(constructor->getParent());
  if (std::optional<Node> objection = Objection(type)) return *std::move(objection);
  zeroed = zeroed || construction->requiresZeroInitialization();
  Nodes arguments;
  for (const Expr* argument : construction->arguments()) arguments.push_back(Evaluate(argument));
  Node object = constructor->isDefaultConstructor() && constructor->isTrivial()
                    ? Blank(type, zeroed)
                    : Call(constructor, std::move(arguments), zeroed);
  const std::function<Node(QualType)> elements = [&](QualType whole) {
    const ConstantArrayType* array = context_.getAsConstantArrayType(whole);
    return array == nullptr ? std::move(object) : Repeat({}, array->getSExtSize(), elements(array->getElementType()));
  };
  return elements(construction->getType());
}

Node Translator::ConstructorBody(const CXXConstructorDecl* constructor, Nodes prologue, bool zeroed) {
  frame_.self = NewSlot();
  std::vector<Initialiser> initialisers;
  for (const CXXCtorInitializer* it : constructor->inits()) {
    Initialiser initialiser{it->getAnyMember()};
    if (it->isBaseInitializer()) initialiser.member = it->getBaseClass()->getAsCXXRecordDecl();
    if (const auto* inherited = dyn_cast<CXXInheritedCtorInitExpr>(it->getInit())) {
      Nodes arguments;
      for (const ParmVarDecl* parameter : constructor->parameters()) {
        arguments.push_back(Slot(std::ssize(arguments), ScalarOf(parameter->getType())));
      }
      initialiser.value = Call(inherited->getConstructor(), std::move(arguments));
    } else if (const auto* construction = dyn_cast<CXXConstructExpr>(it->getInit())) {
      initialiser.value = Placed(construction->getExprLoc(), Construct(construction, zeroed));
    } else {
      initialiser.value = Evaluate(it->getInit());
    }
    initialisers.push_back(std::move(initialiser));
  }

  std::optional<Node> body;
  if (!constructor->hasTrivialBody()) {
    body = Statement(constructor->getBody());
    Visit(*body, [&](Node& node) {
      if (node.form == Form::kExit && node.integer == 0) node.parts = Gather(Make(Form::kTake, Slot(frame_.self)));
    });
  }
  Node object = Assemble(constructor->getParent(), std::move(initialisers), zeroed, std::move(body));
  // The body's own returns must stand where statements do.
  Node& last = object.form == Form::kSequence ? object.parts.back() : object;
  last = Return(std::move(last));
  return Then(Sequence(std::move(prologue)), std::move(object));
}

}  // namespace modelc::csoft
