// Calls, and the functions of the library whose meaning is not their body.

#include <clang/AST/Attr.h>
#include <clang/Basic/Builtins.h>
#include <clang/Lex/Lexer.h>
#include <llvm/ADT/StringExtras.h>

#include <numeric>

#include "translator.hpp"

namespace modelc::csoft {

using namespace clang;

namespace {

/// The function of <cmath> that has this name, or this name for floats.
std::optional<std::string> MathFunction(StringRef name) {
  constexpr StringRef kNames =
      " abs acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 expm1 fabs fdim floor"
      " fma fmax fmin fmod hypot isfinite isinf isnan ldexp lerp lgamma llround log log10 log1p log2 lrint lround"
      " nearbyint nextafter pow remainder rint round signbit sin sinh sqrt tan tanh tgamma trunc ";
  name.consume_front("__builtin_");
  if (name == "labs" || name == "llabs") return "abs";
  for (const StringRef stem : {name, name.drop_back(name.ends_with("f") ? 1 : 0)}) {
    if (kNames.contains((" " + stem + " ").str())) return stem.str();
  }
  return std::nullopt;
}

Node TextOfCharacter(Node character) {
  if (character.form == Form::kLiteral) return Text(std::string(1, static_cast<char>(character.integer)));
  std::string all(256, 0);
  std::iota(all.begin(), all.end(), 0);
  Node index = Convert(Convert(std::move(character), Scalar::kUint8), Scalar::kUint64);
  return Intrinsic("substring", Gather(Text(all), std::move(index), Number(1, Scalar::kUint64)), Scalar::kText);
}

bool IsPrimitive(const FunctionDecl* function) {
  const auto* space = dyn_cast<NamespaceDecl>(function->getDeclContext());
  return space != nullptr && space->getName() == "primitive" && (!function->hasBody() || function->hasTrivialBody());
}

/// The class of which it is a member, or null.
QualType OwnerOf(const FunctionDecl* function) {
  const auto* method = dyn_cast<CXXMethodDecl>(function);
  return method != nullptr ? function->getASTContext().getRecordType(method->getParent()) : QualType();
}

bool TakesObject(const FunctionDecl* function) {
  return function->isCXXInstanceMember() && !isa<CXXConstructorDecl>(function);
}

}  // namespace

void Translator::FindStandIns() {
  const auto inside = [&](const DeclContext* outer, const char* name) {
    return outer->lookup(&context_.Idents.get(name)).find_first<NamespaceDecl>();
  };
  for (const NamespaceDecl* space :
       inside(inside(context_.getTranslationUnitDecl(), "modelc"), "primitive")->redecls()) {
    for (const Decl* declaration : space->decls()) {
      const auto* annotation = declaration->getAttr<AnnotateAttr>();
      if (annotation == nullptr) continue;
      for (const StringRef key : llvm::split(annotation->getAnnotation(), ' ')) {
        stand_ins_[key.str()] = cast<FunctionDecl>(declaration);
      }
    }
  }
}

/// The library's parameters that mean nothing to a model.
bool Translator::IsIgnored(QualType parameter) const {
  return llvm::is_contained({"Location", "source_location", "allocator"}, LibraryName(parameter));
}

Node Translator::CallExpression(const CallExpr* call) {
  const FunctionDecl* callee = call->getDirectCallee();
  const Expr* target = call->getCallee()->IgnoreParens();
  const auto* access = dyn_cast<MemberExpr>(target);
  if (isa<CXXPseudoDestructorExpr>(target) || isa_and_present<CXXDestructorDecl>(callee)) return Nothing();
  if (const auto* method = dyn_cast_if_present<CXXMethodDecl>(callee)) {
    if (method->isVirtual() && (access == nullptr || !access->hasQualifier())) {
      const Expr* object = access != nullptr ? access->getBase() : call->getArg(0);
      if (method->getDevirtualizedMethod(object, /*IsAppleKext=*/false) != method) return UnsupportedVirtual(method);
    }
    const QualType result = method->getReturnType();
    if (LibraryName(OwnerOf(method)) == "string" && result->isReferenceType() && call->getType()->isCharType() &&
        !call->getType().isConstQualified() && call != read_only_) {
      return Unsupported("a model cannot change a character of a string in place", "build a new string with +");
    }
  }

  if (callee != nullptr && callee->getBuiltinID() == Builtin::BI__builtin_memcpy) {
    // This is how Clang assigns a field that is an array: the arguments are (&to, &from, sizeof from).
    const auto* to = dyn_cast<UnaryOperator>(call->getArg(0)->IgnoreImpCasts());
    const auto* from = dyn_cast<UnaryOperator>(call->getArg(1)->IgnoreImpCasts());
    if (to != nullptr && from != nullptr && to->getBeginLoc() == from->getBeginLoc()) {
      return Store(Value(from->getSubExpr()), Evaluate(to->getSubExpr()), to->getSubExpr()->getType());
    }
  }

  Nodes steps;
  Nodes arguments;
  if (callee == nullptr && target->hasPlaceholderType(BuiltinType::BoundMember)) {
    const auto* selection = cast<BinaryOperator>(target);
    Node object = Keep(Evaluate(selection->getLHS()), steps);
    arguments = Gather(Value(selection->getRHS()), std::move(object));
  } else if (callee == nullptr) {
    arguments.push_back(Value(target));
  } else if (access != nullptr) {
    (TakesObject(callee) ? arguments : steps).push_back(Evaluate(access->getBase()));
  }
  for (const Expr* argument : call->arguments()) arguments.push_back(Evaluate(argument));

  if (callee == nullptr) {
    steps.push_back({.form = Form::kInvoke, .parts = std::move(arguments)});
  } else {
    // The right side of an assignment comes first. A temporary stays in sight, since moving one is only a copy.
    const auto* symbol = dyn_cast<CXXOperatorCallExpr>(call);
    if (symbol != nullptr && symbol->isAssignmentOp()) {
      Node& right = IsTemporary(arguments[1]) ? arguments[1].parts[0] : arguments[1];
      right = Keep(std::move(right), steps);
    }
    steps.push_back(Call(callee, std::move(arguments)));
  }
  Node& result = steps.back();
  result.type = call->isGLValue() ? Scalar::kNone : ScalarOf(call->getType());
  if (result.form == Form::kIntrinsic && result.text == "infer") {
    const SourceManager& sources = context_.getSourceManager();
    const auto range = CharSourceRange::getTokenRange(call->getArg(0)->getSourceRange());
    const StringRef text = Lexer::getSourceText(range, sources, context_.getLangOpts());
    if (!text.empty()) result.parts[1].text = text;
  }
  return steps.size() == 1 ? std::move(result) : Sequence(std::move(steps));
}

Node Translator::Call(const FunctionDecl* callee, Nodes arguments, bool zeroed) {
  if (std::optional<Node> replaced = Replace(callee, arguments)) return *std::move(replaced);
  const QualType result = isa<CXXConstructorDecl>(callee) ? OwnerOf(callee) : callee->getReturnType();
  return {.form = Form::kCall,
          .type = ScalarOf(result),
          .integer = FunctionOf(callee, zeroed),
          .parts = std::move(arguments)};
}

std::optional<Node> Translator::Replace(const FunctionDecl* callee, Nodes& arguments) {
  if (const auto* method = dyn_cast<CXXMethodDecl>(callee)) {
    if (std::optional<Node> copy = Copy(method, arguments)) return copy;
  }
  const std::string name = callee->getNameAsString();
  const bool in_library = InLibrary(callee->getLocation()) || (callee->getBuiltinID() != 0 && !callee->hasBody());
  if (in_library) {
    if (IsPrimitive(callee)) return Primitive(callee, std::move(arguments));
    for (const auto rule : {&Translator::Builtin, &Translator::Word, &Translator::StandIn}) {
      if (std::optional<Node> replaced = (this->*rule)(callee, arguments)) return replaced;
    }
    const QualType owner = OwnerOf(callee);
    const QualType first = TakesObject(callee) || callee->param_empty() ? owner : callee->getParamDecl(0)->getType();
    if (name == "operator<<" && LibraryName(first) == "basic_ostream") return Print(callee, std::move(arguments));
    if (!owner.isNull() && IsDistribution(owner)) {
      return Unsupported("a model cannot call '" + name + "' on a distribution",
                         "give the distribution to 'random' or 'observe', and compute with its parameters");
    }
    if (!owner.isNull() && IsOpaque(owner)) {
      return Unsupported("a model cannot use this form of '" + LibraryName(owner).str() + "::" + name + "'",
                         "use a loop over the indices");
    }
  }
  if (name.starts_with("__throw_")) return Unsupported("the library throws an exception here", "check the arguments");
  if (callee->isReplaceableGlobalAllocationFunction() || name.starts_with("__builtin_operator_")) {
    return UnsupportedMemory(true);
  }
  if (in_library && name.starts_with("__") && !callee->hasBody()) return UnsupportedLibrary();
  if (callee->isVariadic()) {
    return Unsupported("a model cannot call " + Quoted(callee) + ", which takes '...'",
                       "use a variadic template, and print with std::cout");
  }
  if (callee->hasBody()) return std::nullopt;
  if (!in_library) {
    return Unsupported("the body of " + Quoted(callee) + " is not in the model's source",
                       "define it in the model's file or in a header that it includes");
  }
  return Unsupported("this needs " + Quoted(callee) + ", which is compiled into a library, so a model cannot call it",
                     "compute the value beforehand and pass it as data, and draw only with 'random'");
}

/// The constructors and assignments that do no more than copy.
std::optional<Node> Translator::Copy(const CXXMethodDecl* callee, Nodes& arguments) {
  const QualType type = OwnerOf(callee);
  const auto* constructor = dyn_cast<CXXConstructorDecl>(callee);
  const bool constructs = constructor != nullptr && constructor->isCopyOrMoveConstructor();
  if (!constructs && !callee->isCopyAssignmentOperator() && !callee->isMoveAssignmentOperator()) return std::nullopt;
  Node& source = arguments[constructs ? 0 : 1];
  // A move empties a container, and a copy of a view forgets the position that it had cached.
  const bool empties = callee->getParamDecl(0)->getType()->isRValueReferenceType() && !IsTemporary(source);
  const bool is_view = callee->getParent()->getQualifiedNameAsString().starts_with("std::ranges::");
  const bool by_members = (callee->isDefaulted() && !is_view) || LibraryName(type) == "vector";
  if (!callee->isTrivial() && !IsOpaque(type) && (empties || !by_members)) return std::nullopt;
  Node value = Load(std::move(source), type);
  return constructs ? std::move(value) : Store(std::move(value), std::move(arguments[0]), type);
}

/// The arguments of the parameters that matter, with no object, and with values for the references that are only read.
Nodes Translator::ByValue(const FunctionDecl* callee, Nodes arguments) {
  Nodes values;
  auto argument = arguments.end() - callee->getNumParams();
  for (const ParmVarDecl* parameter : callee->parameters()) {
    const QualType type = parameter->getType();
    Node node = std::move(*argument++);
    if (IsIgnored(type)) continue;
    const bool only_read = type->isRValueReferenceType() || type.getNonReferenceType().isConstQualified();
    values.push_back(type->isReferenceType() && only_read ? Load(std::move(node), type.getNonReferenceType())
                                                          : std::move(node));
  }
  return values;
}

std::optional<Node> Translator::Builtin(const FunctionDecl* callee, Nodes& arguments) {
  switch (callee->getBuiltinID()) {
    case Builtin::BImove:
    case Builtin::BImove_if_noexcept:
    case Builtin::BIforward:
    case Builtin::BIas_const:
    case Builtin::BIaddressof:
    case Builtin::BI__addressof:
    case Builtin::BI__builtin_addressof:
    case Builtin::BI__builtin_launder:
    case Builtin::BI__builtin_expect:
      return std::move(arguments[0]);
    default:
      break;
  }
  if (callee->getIdentifier() == nullptr || isa<CXXMethodDecl>(callee)) return std::nullopt;
  if (callee->getName() == "__assert_fail") {
    return Unsupported("the assertion '" + arguments[0].text + "' can fail",
                       "correct the data, or use 'constrain' to keep only the runs in which it holds");
  }
  if (callee->getName() == "return_temporary_buffer" || callee->getName() == "__return_temporary_buffer") {
    return Nothing();
  }

  const std::optional<std::string> name = MathFunction(callee->getName());
  const auto is_number = [](const ParmVarDecl* parameter) { return parameter->getType()->isArithmeticType(); };
  const bool is_standard = OuterNamespace(callee) == "std" || OuterNamespace(callee).empty();
  if (!name || !is_standard || !llvm::all_of(callee->parameters(), is_number)) return std::nullopt;
  if (name == "hypot" && arguments.size() == 3) return std::nullopt;
  // The templates take integers and mixed types as doubles.
  if (callee->isTemplateInstantiation()) {
    const std::size_t reals = name == "ldexp" ? 1 : arguments.size();
    for (std::size_t i = 0; i < reals; ++i) arguments[i] = Convert(std::move(arguments[i]), Scalar::kDouble);
  }
  return Intrinsic(*name, std::move(arguments), ScalarOf(callee->getReturnType()));
}

/// The words of the language, and the ways to make a distribution.
std::optional<Node> Translator::Word(const FunctionDecl* callee, Nodes& arguments) {
  if (OuterNamespace(callee) != "modelc") return std::nullopt;
  std::string name = callee->getNameAsString();
  const QualType owner = OwnerOf(callee);
  if (owner.isNull()) {
    if (!llvm::is_contained({"random", "constrain", "observe", "infer", "InitialiseTo"}, name)) return std::nullopt;
    if (name == "InitialiseTo") name = "initialise";
  } else {
    const auto is_unchecked = [&](const ParmVarDecl* it) { return LibraryName(it->getType()) == "Unchecked"; };
    if (!IsDistribution(owner) || TakesObject(callee) || llvm::any_of(callee->parameters(), is_unchecked)) {
      return std::nullopt;
    }
    if (!isa<CXXConstructorDecl>(callee)) name = LibraryName(owner).str() + "::" + name;
  }
  Nodes values = ByValue(callee, std::move(arguments));
  if (name == "infer") {
    if (LibraryName(callee->getParamDecl(0)->getType()) == "BoolReference") {
      values[0] = Load(std::move(values[0]), context_.BoolTy);
    }
    values.push_back(Text("value"));
  }
  return Intrinsic(name, std::move(values), ScalarOf(callee->getReturnType()));
}

/// library/bits/stand_ins.h explains the keys.
std::optional<Node> Translator::StandIn(const FunctionDecl* callee, Nodes& arguments) {
  const QualType owner = OwnerOf(callee);
  const std::string scope = owner.isNull() ? "" : LibraryName(owner).str();
  std::string key = owner.isNull() ? "" : scope + "::";
  key += isa<CXXConstructorDecl>(callee)  ? scope
         : isa<CXXConversionDecl>(callee) ? "convert"
                                          : callee->getNameAsString();
  std::string letters;
  for (const ParmVarDecl* parameter : callee->parameters()) {
    const QualType type = parameter->getType().getNonReferenceType();
    if (IsIgnored(type)) continue;
    const StringRef name = LibraryName(type);
    letters += name == "string" || IsCText(type) || context_.hasSameUnqualifiedType(type, context_.CharTy) ? 't'
               : type->isArithmeticType()                                                                  ? 'n'
               : name == "Matrix"                                                                          ? 'm'
               : llvm::is_contained({"Vector", "vector", "initializer_list"}, name)                        ? 'v'
                                                                                                           : '?';
  }
  const auto found = stand_ins_.find(key + "(" + letters + ")");
  if (found == stand_ins_.end()) return std::nullopt;

  Nodes passed;
  if (TakesObject(callee)) passed.push_back(std::move(arguments[0]));
  Nodes values = ByValue(callee, std::move(arguments));
  for (auto [value, letter] : llvm::zip(values, letters)) {
    passed.push_back(letter == 't' && (value.type == Scalar::kInt8 || value.type == Scalar::kUint8)
                         ? TextOfCharacter(std::move(value))
                         : std::move(value));
  }
  const FunctionDecl* stand_in = found->second;
  if (IsPrimitive(stand_in)) return Primitive(stand_in, std::move(passed));
  for (auto [value, parameter] : llvm::zip(passed, stand_in->parameters())) {
    if (parameter->getType()->isArithmeticType()) value = Convert(std::move(value), ScalarOf(parameter->getType()));
  }
  Node result = Call(stand_in, std::move(passed));
  const QualType wanted = callee->getReturnType();
  const QualType given = stand_in->getReturnType();
  if (wanted->isReferenceType() == given->isReferenceType() || wanted->isVoidType()) return result;
  return wanted->isReferenceType() ? Cell(std::move(result)) : Load(std::move(result), wanted);
}

/// A function of library/bits/primitives.h.
Node Translator::Primitive(const FunctionDecl* callee, Nodes arguments) {
  struct Meaning {
    StringRef name;
    Form form;
    const char* text = "";
  };
  static constexpr Meaning kMeanings[] = {
      {"EmptyList", Form::kList},     {"Fill", Form::kFill},          {"At", Form::kElement},
      {"Length", Form::kLength},      {"Append", Form::kAppend},      {"Truncate", Form::kTruncate},
      {"Join", Form::kOperator, "+"}, {"Less", Form::kOperator, "<"}, {"Equal", Form::kOperator, "=="},
  };
  const StringRef name = callee->getName();
  const Scalar type = ScalarOf(callee->getReturnType());
  if (name == "Same") return Then(std::move(arguments[0]));  // The sequence takes the new type.
  if (name == "Refuse") return Named(arguments[0].text, Make(Form::kUnsupported));
  for (const Meaning& meaning : kMeanings) {
    if (meaning.name == name) return {meaning.form, type, 0, 0, 0, meaning.text, std::move(arguments)};
  }
  return Intrinsic(name.str(), std::move(arguments), type);
}

/// `stream << value`.
Node Translator::Print(const FunctionDecl* callee, Nodes arguments) {
  const QualType type = callee->parameters().back()->getType().getNonReferenceType();
  Nodes steps;
  Node stream = Keep(std::move(arguments[0]), steps);
  Node value = std::move(arguments[1]);
  if (callee->parameters().back()->getType()->isReferenceType()) value = Load(std::move(value), type);
  const std::string manipulator =
      value.text == kFunctionMark && value.type == kFunctionType ? syntax_.functions[value.integer].name : "";
  if (manipulator == "endl" || manipulator == "flush") {
    value = Text(manipulator == "endl" ? "\n" : "");
  } else if (type->isCharType()) {
    value = TextOfCharacter(std::move(value));
  } else if (type->isBooleanType()) {
    value = Convert(std::move(value), Scalar::kInt32);
  } else if (!type->isArithmeticType() && value.type != Scalar::kText) {
    return Unsupported("a model can print only numbers, text and std::endl", "print the numbers in it one by one");
  }
  steps.push_back(Intrinsic("print", Gather(std::move(value))));
  steps.push_back(std::move(stream));
  return Sequence(std::move(steps));
}

}  // namespace modelc::csoft
