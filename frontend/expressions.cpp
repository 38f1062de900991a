// Names, casts and the built-in operators.

#include <clang/AST/DeclTemplate.h>

#include "translator.hpp"

namespace modelc::csoft {

using namespace clang;

namespace {

/// ": " and the first string literal in it, if it has one.
std::string MessageOf(const Stmt* thrown) {
  if (const auto* it = dyn_cast<StringLiteral>(thrown); it != nullptr && it->isOrdinary())
    return ": " + it->getString().str();
  for (const Stmt* child : thrown->children()) {
    if (std::string message = child != nullptr ? MessageOf(child) : ""; !message.empty()) return message;
  }
  return "";
}

/// The expression that this one only wraps, if it does.
const Expr* Unwrapped(const Expr* expression) {
  if (const auto* it = dyn_cast<ParenExpr>(expression)) return it->getSubExpr();
  if (const auto* it = dyn_cast<FullExpr>(expression)) return it->getSubExpr();
  if (const auto* it = dyn_cast<CXXBindTemporaryExpr>(expression)) return it->getSubExpr();
  if (const auto* it = dyn_cast<SubstNonTypeTemplateParmExpr>(expression)) return it->getReplacement();
  if (const auto* it = dyn_cast<CXXDefaultArgExpr>(expression)) return it->getExpr();
  if (const auto* it = dyn_cast<CXXDefaultInitExpr>(expression)) return it->getExpr();
  if (const auto* it = dyn_cast<CXXRewrittenBinaryOperator>(expression)) return it->getSemanticForm();
  if (const auto* it = dyn_cast<PredefinedExpr>(expression)) return it->getFunctionName();
  return nullptr;
}

}  // namespace

Node Translator::Evaluate(const Expr* expression) {
  const QualType type = expression->getType();
  Node node;
  if (std::optional<Node> constant = Fold(expression)) {
    node = *std::move(constant);
  } else if (type->isArithmeticType() && (ScalarOf(type) == Scalar::kNone ||
                                          (context_.getTypeSize(type) > 64 && !InLibrary(expression->getExprLoc())))) {
    node =
        Unsupported("a model cannot compute with '" + type.getCanonicalType().getUnqualifiedType().getAsString() + "'",
                    "use a double, or an integer of at most 64 bits");
  } else {
    node = Compute(expression);
  }
  node.type = expression->isGLValue() && !type->isFunctionType() ? Scalar::kNone : ScalarOf(type);
  return Placed(expression->getExprLoc(), std::move(node));
}

Node Translator::Value(const Expr* expression) {
  if (!expression->isGLValue()) return Evaluate(expression);
  return Placed(expression->getExprLoc(), Load(Evaluate(expression), expression->getType()));
}

/// A step whose value is not wanted keeps no old value, so that every counter has one shape.
Node Translator::Discard(const Expr* expression) {
  const auto* unary = dyn_cast<UnaryOperator>(expression->IgnoreParens());
  if (unary == nullptr || !unary->isPostfix()) return Evaluate(expression);
  return Placed(unary->getExprLoc(), Step(unary, false));
}

/// Clang evaluates only what is constexpr, which `random` is not. The library is told that it runs at compile time, so
/// that it takes the paths that need no memmove.
std::optional<Node> Translator::Fold(const Expr* expression) {
  const Scalar type = ScalarOf(expression->getType());
  const bool is_number = expression->getType()->isArithmeticType() || expression->getType()->isEnumeralType();
  if (!expression->isPRValue() || !is_number || type == Scalar::kNone) return std::nullopt;
  Expr::EvalResult result;
  if (!expression->EvaluateAsRValue(result, context_, InLibrary(expression->getExprLoc())) || result.HasSideEffects ||
      result.HasUndefinedBehavior) {
    return std::nullopt;
  }
  if (result.Val.isInt()) return Number(result.Val.getInt().extOrTrunc(64).getSExtValue(), type);
  if (!result.Val.isFloat()) return std::nullopt;
  return Node{.form = Form::kLiteral, .type = type, .real = result.Val.getFloat().convertToDouble()};
}

Node Translator::Compute(const Expr* expression) {
  const QualType type = expression->getType();
  if (IsIgnored(type) && expression->isPRValue()) return Make(Form::kRecord);
  if (const Expr* inner = Unwrapped(expression)) return Evaluate(inner);
  if (const auto* name = dyn_cast<DeclRefExpr>(expression)) return Refer(name->getDecl());
  if (const auto* cast = dyn_cast<CastExpr>(expression)) return Cast(cast);
  if (const auto* call = dyn_cast<CallExpr>(expression)) return CallExpression(call);
  if (const auto* unary = dyn_cast<UnaryOperator>(expression)) return Unary(unary);
  if (const auto* binary = dyn_cast<BinaryOperator>(expression)) return Binary(binary);
  if (const auto* it = dyn_cast<CXXConstructExpr>(expression)) return Construct(it, false);
  if (const auto* it = dyn_cast<MaterializeTemporaryExpr>(expression)) return Cell(Evaluate(it->getSubExpr()));
  if (const auto* it = dyn_cast<CXXStdInitializerListExpr>(expression)) {
    Node list = Make(Form::kList);
    for (const Expr* element : cast<InitListExpr>(it->getSubExpr()->IgnoreImplicit())->inits()) {
      list.parts.push_back(Evaluate(element));
    }
    return list;
  }
  if (const auto* it = dyn_cast<ArrayInitLoopExpr>(expression)) return Value(it->getCommonExpr()->getSourceExpr());
  if (const auto* it = dyn_cast<CXXParenListInitExpr>(expression)) {
    return Braces(it, it->getInitExprs(), it->getArrayFiller());
  }
  if (const auto* it = dyn_cast<InitListExpr>(expression)) {
    return it->isTransparent() ? Evaluate(it->getInit(0)) : Braces(it, it->inits(), it->getArrayFiller());
  }
  if (const auto* lambda = dyn_cast<LambdaExpr>(expression)) return Closure(lambda);
  if (isa<CXXScalarValueInitExpr, ImplicitValueInitExpr>(expression)) return Blank(type, true);
  if (isa<CXXNullPtrLiteralExpr, GNUNullExpr>(expression)) return Null();
  if (isa<CXXThisExpr>(expression)) return Captured(nullptr).value_or(Slot(frame_.self));
  if (const auto* access = dyn_cast<MemberExpr>(expression)) {
    Node object = Evaluate(access->getBase());
    if (const auto* field = dyn_cast<FieldDecl>(access->getMemberDecl())) return Field(std::move(object), field);
    return Then(std::move(object), Refer(access->getMemberDecl()));
  }
  if (const auto* subscript = dyn_cast<ArraySubscriptExpr>(expression)) {
    Node base = Value(subscript->getBase());
    if (base.type != Scalar::kText) return Make(Form::kOffset, std::move(base), Value(subscript->getIdx()));
    return Cell(Intrinsic("character", Gather(std::move(base), Value(subscript->getIdx())), ScalarOf(type)));
  }
  if (const auto* choice = dyn_cast<ConditionalOperator>(expression)) {
    Node condition = Value(choice->getCond());
    if (condition.form != Form::kLiteral) {
      return If(std::move(condition), Evaluate(choice->getTrueExpr()), Evaluate(choice->getFalseExpr()));
    }
    return Evaluate(condition.integer != 0 ? choice->getTrueExpr() : choice->getFalseExpr());
  }
  if (const auto* literal = dyn_cast<StringLiteral>(expression)) {
    if (!IsCText(type)) return UnsupportedCharacters();
    Node text = Text(literal->getString().split('\0').first.str());
    return literal->isGLValue() ? Cell(std::move(text)) : text;
  }
  if (isa<CXXThrowExpr>(expression)) {
    return Unsupported("the model throws an exception here" + MessageOf(expression),
                       "correct the data that leads here, or rule the case out with 'constrain(false)'");
  }
  if (const auto* made = dyn_cast<CXXNewExpr>(expression)) {
    const bool in_library = InLibrary(made->getExprLoc());
    const bool in_place = made->getOperatorNew()->isReservedGlobalPlacementOperator() && !made->isArray();
    if (!in_library || !in_place) return UnsupportedMemory(in_library);
    Node value = made->hasInitializer() ? Evaluate(made->getInitializer()) : Blank(made->getAllocatedType(), false);
    return Store(std::move(value), Value(made->getPlacementArg(0)), made->getAllocatedType());
  }
  if (isa<CXXDeleteExpr>(expression)) return UnsupportedMemory(InLibrary(expression->getExprLoc()));
  return Unsupported("a model cannot use this kind of expression", "write it in plainer C++");
}

/// A pointer to a variable that the lambda captured. For null, the `this` that it captured.
std::optional<Node> Translator::Captured(const ValueDecl* variable) {
  // Inside braces, `this` may be the aggregate that they make.
  if (frame_.closure == nullptr || (variable == nullptr && frame_.self != 0)) return std::nullopt;
  llvm::DenseMap<const ValueDecl*, FieldDecl*> fields;
  FieldDecl* self = nullptr;
  frame_.closure->getCaptureFields(fields, self);
  const FieldDecl* field = variable == nullptr ? self : fields.lookup(variable);
  if (field == nullptr) return std::nullopt;
  Node pointer = Field(Slot(0), field);
  return field == self && field->getType()->isPointerType() ? Load(std::move(pointer), field->getType()) : pointer;
}

Node Translator::Refer(const ValueDecl* declaration) {
  if (const auto it = frame_.variables.find(declaration); it != frame_.variables.end()) return Slot(it->second);
  if (std::optional<Node> captured = Captured(declaration)) return *std::move(captured);
  if (const auto* binding = dyn_cast<BindingDecl>(declaration)) return Evaluate(binding->getBinding());
  if (const auto* method = dyn_cast<CXXMethodDecl>(declaration); method != nullptr && method->isVirtual()) {
    return UnsupportedVirtual(method);
  }
  if (const auto* function = dyn_cast<FunctionDecl>(declaration)) return FunctionValue(FunctionOf(function));
  if (const auto* variable = dyn_cast<VarDecl>(declaration)) return Global(variable);
  return Unsupported("a model cannot use " + Quoted(declaration) + " in this way", "pass it as a plain parameter");
}

Node Translator::Global(const VarDecl* variable) {
  const QualType type = variable->getType();
  if (IsEmpty(type) && InLibrary(variable->getLocation())) return Cell(Make(Form::kRecord));
  if (LibraryName(type) == "basic_ostream") return Cell(Make(Form::kRecord));
  if (variable->hasLocalStorage() && !variable->isUsableInConstantExpressions(context_)) {
    return Unsupported("a static constant cannot depend on the variable " + Quoted(variable), "remove 'static'");
  }
  const CXXRecordDecl* record = type.getNonReferenceType()->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (!type.getNonReferenceType().isConstQualified() || (record != nullptr && record->hasMutableFields())) {
    if (InLibrary(variable->getLocation())) {
      return Unsupported("a model cannot use " + Quoted(variable), "take the data as parameters of 'Model'");
    }
    return Unsupported(Quoted(variable) + " can change and outlives a run, so the runs would not be independent",
                       "make it const, or make it a local variable of 'Model' and pass it by reference");
  }
  const Expr* value = variable->getAnyInitializer();
  if (value == nullptr) {
    return Unsupported("the value of " + Quoted(variable) + " is not in the model's source",
                       "define it in the model's file or in a header that it includes");
  }
  Node pointer = Numbered(AddInitialiser(variable, value), Make(Form::kGlobal));
  return type->isReferenceType() ? Make(Form::kLoad, std::move(pointer)) : pointer;
}

Node Translator::Cast(const CastExpr* cast) {
  const Expr* operand = cast->getSubExpr();
  const QualType from = operand->getType();
  const QualType to = cast->getType();
  const auto record_of = [](QualType type) {
    return (type->isPointerType() ? type->getPointeeType() : type)->getAsCXXRecordDecl();
  };
  // A character of a string is given as a copy, so it may only be read.
  const auto* call = dyn_cast<CallExpr>(operand->IgnoreParens());
  if (call != nullptr && (cast->getCastKind() == CK_LValueToRValue || to.isConstQualified())) read_only_ = call;

  switch (cast->getCastKind()) {
    case CK_LValueToRValue:
      return Value(operand);
    case CK_NoOp:
      if (from->isPointerType() && IsCText(from) != IsCText(to)) return UnsupportedCharacters();
      return Evaluate(operand);
    case CK_ConstructorConversion:
    case CK_UserDefinedConversion:
    case CK_FunctionToPointerDecay:
      return Evaluate(operand);
    case CK_ToVoid:
      return Then(Discard(operand), Nothing());
    case CK_IntegralCast:
    case CK_IntegralToBoolean:
    case CK_IntegralToFloating:
    case CK_FloatingCast:
    case CK_FloatingToBoolean:
    case CK_FloatingToIntegral:
      return Convert(Value(operand), ScalarOf(to));
    case CK_ArrayToPointerDecay:
      return IsCText(to) ? Load(Evaluate(operand), to) : Element(Evaluate(operand), 0);
    case CK_NullToPointer:
      return IsCText(to) ? UnsupportedCharacters() : Then(Evaluate(operand), Blank(to, true));
    case CK_PointerToBoolean:
      return IsCText(from) ? UnsupportedCharacters() : Not(Equal(Value(operand), Blank(from, true)));
    case CK_DerivedToBase:
    case CK_UncheckedDerivedToBase: {
      Node pointer = Evaluate(operand);
      const CXXRecordDecl* record = record_of(from);
      for (const CXXBaseSpecifier* step : cast->path()) {
        const CXXRecordDecl* base = step->getType()->getAsCXXRecordDecl();
        pointer = Part(std::move(pointer), std::exchange(record, base), base);
      }
      return pointer;
    }
    case CK_BaseToDerived: {
      const CXXRecordDecl* record = record_of(to);
      for (const CXXBaseSpecifier* step : cast->path()) {
        const CXXRecordDecl* base = step->getType()->getAsCXXRecordDecl();
        if (IndexOf(std::exchange(record, base), base)) {
          return Unsupported("a model cannot cast from a base that has fields to a derived class",
                             "pass the derived object, as to a template");
        }
      }
      return Evaluate(operand);
    }
    case CK_BitCast:
      if (InLibrary(cast->getExprLoc()) && to->isVoidPointerType()) return Value(operand);
      [[fallthrough]];
    default:
      return Unsupported("a model cannot treat '" + from.getAsString() + "' as '" + to.getAsString() + "'",
                         "keep each value in a variable of its own type, and convert numbers with static_cast");
  }
}

Node Translator::Unary(const UnaryOperator* unary) {
  const Expr* operand = unary->getSubExpr();
  const Scalar type = ScalarOf(unary->getType());
  if (unary->isIncrementDecrementOp()) return Step(unary, unary->isPostfix());
  if (IsCText(unary->getOpcode() == UO_AddrOf ? unary->getType() : operand->getType())) return UnsupportedCharacters();
  switch (unary->getOpcode()) {
    case UO_AddrOf:
      if (unary->getType()->isMemberDataPointerType()) {
        const auto* field = dyn_cast<FieldDecl>(cast<DeclRefExpr>(operand)->getDecl());
        const auto index = field != nullptr ? IndexOf(cast<CXXRecordDecl>(field->getParent()), field) : std::nullopt;
        return index ? Number(*index) : Unsupported("a model cannot point to this member", "use a lambda");
      }
      return Evaluate(operand);
    case UO_Minus:
      return Operator("-", type, Value(operand));
    case UO_Not:
      return Operator("~", type, Value(operand));
    case UO_LNot:
      return Not(Value(operand));
    case UO_Deref:
    case UO_Plus:
    case UO_Extension:
      return Evaluate(operand);
    default:
      return Unsupported("a model cannot use this operator", "write it in plainer C++");
  }
}

Node Translator::Step(const UnaryOperator* unary, bool gives_old_value) {
  const QualType type = unary->getSubExpr()->getType();
  if (IsCText(type)) return UnsupportedCharacters();
  const Scalar held = ScalarOf(type);
  const Scalar promoted = context_.isPromotableIntegerType(type) ? Scalar::kInt32 : held;
  Nodes steps;
  const Node pointer = Keep(Evaluate(unary->getSubExpr()), steps);
  const Node old = Keep(Load(pointer, type), steps);
  Node value = Arithmetic(unary->isIncrementOp() ? BO_Add : BO_Sub, Convert(old, promoted),
                          Number(1, type->isPointerType() ? Scalar::kInt64 : promoted), promoted);
  steps.push_back(Store(Convert(std::move(value), held), pointer, type));
  if (gives_old_value) steps.push_back(old);
  return Sequence(std::move(steps));
}

Node Translator::Binary(const BinaryOperator* binary) {
  const Expr* left = binary->getLHS();
  const Expr* right = binary->getRHS();
  const BinaryOperatorKind kind = binary->getOpcode();
  if (kind == BO_Comma) return Then(Discard(left), Evaluate(right));
  if (kind == BO_Assign) {
    const auto* access = dyn_cast<MemberExpr>(left->IgnoreParens());
    const bool is_named = access != nullptr && !InLibrary(access->getMemberLoc());
    return Named(is_named ? access->getMemberDecl()->getNameAsString() : "",
                 Store(Value(right), Evaluate(left), left->getType()));
  }
  if (IsCText(left->getType()) || IsCText(right->getType())) return UnsupportedCharacters();
  if (binary->isPtrMemOp()) return Make(Form::kElement, Evaluate(left), Value(right));
  if (binary->isLogicalOp()) {
    Node first = Value(left);
    if (first.form == Form::kLiteral) return (first.integer != 0) == (kind == BO_LAnd) ? Value(right) : first;
    return kind == BO_LAnd ? If(std::move(first), Value(right), Boolean(false))
                           : If(std::move(first), Boolean(true), Value(right));
  }
  if (binary->isComparisonOp()) return Compare(kind, Value(left), Value(right));
  const auto* compound = dyn_cast<CompoundAssignOperator>(binary);
  if (compound == nullptr) return Arithmetic(kind, Value(left), Value(right), ScalarOf(binary->getType()));

  Nodes steps;
  const Node operand = Keep(Value(right), steps);
  const Node pointer = Keep(Evaluate(left), steps);
  Node value = Arithmetic(BinaryOperator::getOpForCompoundAssignment(kind),
                          Convert(Load(pointer, left->getType()), ScalarOf(compound->getComputationLHSType())), operand,
                          ScalarOf(compound->getComputationResultType()));
  steps.push_back(Store(Convert(std::move(value), ScalarOf(left->getType())), pointer, left->getType()));
  return Sequence(std::move(steps));
}

/// An operand with no type is a pointer.
Node Translator::Arithmetic(BinaryOperatorKind kind, Node left, Node right, Scalar type) {
  if (left.type != Scalar::kNone && right.type != Scalar::kNone) {
    return Operator(BinaryOperator::getOpcodeStr(kind).str().c_str(), type, std::move(left), std::move(right));
  }
  if (left.type == right.type) return Make(Form::kDistance, Scalar::kInt64, std::move(left), std::move(right));
  if (left.type != Scalar::kNone) std::swap(left, right);
  if (kind == BO_Sub) right = Operator("-", Scalar::kInt64, Convert(std::move(right), Scalar::kInt64));
  return Make(Form::kOffset, std::move(left), std::move(right));
}

Node Translator::Compare(BinaryOperatorKind kind, Node left, Node right) {
  if (kind == BO_EQ) return Equal(std::move(left), std::move(right));
  if (kind == BO_NE) return Not(Equal(std::move(left), std::move(right)));
  const bool is_real = IsReal(left.type);
  Nodes steps;
  Node a = Keep(std::move(left), steps);
  Node b = Keep(std::move(right), steps);
  if (kind == BO_GT || kind == BO_GE) std::swap(a, b);
  if (kind == BO_Cmp) {
    // The library's orderings hold one of these numbers, where 2 is unordered.
    const auto order = [](int value) { return Number(value, Scalar::kInt8); };
    steps.push_back(If(Less(a, b), order(-1), If(Less(b, a), order(1), If(Equal(a, b), order(0), order(2)))));
  } else if (kind == BO_LT || kind == BO_GT) {
    steps.push_back(Less(a, b));
  } else {
    steps.push_back(is_real ? Operator("<=", Scalar::kBool, a, b) : Not(Less(b, a)));
  }
  return Sequence(std::move(steps));
}

}  // namespace modelc::csoft
