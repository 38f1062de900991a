// Functions, statements and places.

#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/SourceManager.h>

#include "translator.hpp"

namespace modelc::csoft {

using namespace clang;

namespace {

/// A lambda that became a function pointer is called through a static function, to which Clang gives no statements.
const FunctionDecl* CallOperatorOf(const CXXMethodDecl* invoker) {
  const CXXMethodDecl* call = invoker->getParent()->getLambdaCallOperator();
  FunctionTemplateDecl* generic = call->getDescribedFunctionTemplate();
  if (generic == nullptr) return call;
  void* position = nullptr;
  return generic->findSpecialization(invoker->getTemplateSpecializationArgs()->asArray(), position);
}

/// The statements of a switch from one run of labels to the next.
struct Section {
  std::vector<const SwitchCase*> labels;
  std::vector<const Stmt*> statements;
};

/// The first is what comes before any label.
std::vector<Section> SectionsOf(const Stmt* body) {
  std::vector<Section> sections(1);
  const auto add = [&](const Stmt* statement) {
    if (isa<SwitchCase>(statement)) sections.emplace_back();
    for (; const auto* label = dyn_cast<SwitchCase>(statement); statement = label->getSubStmt()) {
      sections.back().labels.push_back(label);
    }
    sections.back().statements.push_back(statement);
  };
  if (isa<CompoundStmt>(body)) {
    for (const Stmt* statement : body->children()) add(statement);
  } else {
    add(body);
  }
  return sections;
}

}  // namespace

Translator::Translator(ASTContext& context, const std::map<FileID, int>& files, Syntax& syntax)
    : context_(context), files_(files), syntax_(syntax) {
  syntax_.places.emplace_back();
  FindStandIns();
}

bool Translator::InLibrary(SourceLocation location) const {
  const SourceManager& sources = context_.getSourceManager();
  return !files_.contains(sources.getFileID(sources.getFileLoc(location)));
}

int Translator::PlaceOf(SourceLocation location) {
  if (InLibrary(location)) return 0;
  const SourceManager& sources = context_.getSourceManager();
  const auto [file, offset] = sources.getDecomposedLoc(sources.getFileLoc(location));
  const Place place{files_.at(file), static_cast<int>(sources.getLineNumber(file, offset)),
                    static_cast<int>(sources.getColumnNumber(file, offset))};
  const auto [entry, is_new] = places_.try_emplace({place.file, place.line, place.column}, syntax_.places.size());
  if (is_new) syntax_.places.push_back(place);
  return entry->second;
}

Node Translator::Placed(SourceLocation location, Node node) {
  if (node.place == 0) SetPlace(node, PlaceOf(location));
  return node;
}

Node Translator::Keep(Node value, Nodes& steps) {
  Node slot = Slot(NewSlot(), value.type);
  steps.push_back(Bind(slot.integer, std::move(value)));
  return slot;
}

int Translator::Queue(const NamedDecl* declaration, Variant variant, Later body) {
  const auto [entry, is_new] = functions_.try_emplace({declaration->getCanonicalDecl(), variant}, bodies_.size());
  if (is_new) {
    const auto* method = dyn_cast<CXXMethodDecl>(declaration);
    const bool is_lambda = method != nullptr && method->getParent()->isLambda();
    syntax_.functions.push_back({.name = is_lambda ? "lambda" : declaration->getNameAsString()});
    bodies_.emplace_back([=, this, body = std::move(body)] { return Placed(declaration->getLocation(), body()); });
  }
  return entry->second;
}

void Translator::AddModel(const FunctionDecl* model) {
  Queue(model, Variant::kModel, [=, this] {
    for (const ParmVarDecl* parameter : model->parameters()) frame_.variables[parameter] = NewSlot();
    return Statement(model->getBody());
  });
}

int Translator::AddInitialiser(const VarDecl* variable, const Expr* value) {
  return Queue(variable, Variant::kPlain,
               [=, this] { return Return(isa<ParmVarDecl>(variable) ? Value(value) : Evaluate(value)); });
}

int Translator::FunctionOf(const FunctionDecl* function, bool zeroed) {
  if (const FunctionDecl* definition = function->getDefinition()) function = definition;
  return Queue(function, zeroed ? Variant::kZeroed : Variant::kPlain, [=, this] { return Body(function, zeroed); });
}

void Translator::Finish() {
  for (std::size_t i = 0; i < bodies_.size(); ++i) {
    frame_ = {};
    Node body = bodies_[i]();
    syntax_.functions[i].body = std::move(body);
    syntax_.functions[i].slots = frame_.slots;
  }
}

Node Translator::Body(const FunctionDecl* function, bool zeroed) {
  const auto* method = dyn_cast<CXXMethodDecl>(function);
  const auto* constructor = dyn_cast<CXXConstructorDecl>(function);
  Nodes arguments;
  if (method != nullptr && method->isInstance() && constructor == nullptr) {
    frame_.self = NewSlot();
    if (method->getParent()->isLambda()) frame_.closure = method->getParent();
    arguments.push_back(Slot(frame_.self));
  }
  const int first = frame_.slots;
  for (const ParmVarDecl* parameter : function->parameters()) {
    arguments.push_back(Slot(NewSlot(), ScalarOf(parameter->getType())));
  }
  if (method != nullptr && method->isLambdaStaticInvoker()) {
    arguments.insert(arguments.begin(), Null());
    return Return(Call(CallOperatorOf(method), std::move(arguments)));
  }
  // Such a function is here because a pointer to it was taken.
  if (std::optional<Node> replaced = Replace(function, arguments)) return Return(*std::move(replaced));

  Nodes steps;
  for (const ParmVarDecl* parameter : function->parameters()) {
    const int slot = first + static_cast<int>(parameter->getFunctionScopeIndex());
    steps.push_back(Hold(parameter, std::move(arguments[slot])));
  }
  if (constructor != nullptr) return ConstructorBody(constructor, std::move(steps), zeroed);
  steps.push_back(Statement(function->getBody()));
  if (!function->getReturnType()->isVoidType()) {
    steps.push_back(Placed(function->getEndLoc(),
                           Unsupported("the function ends without returning a value", "return one on every path")));
  }
  return Sequence(std::move(steps));
}

/// Binds a variable's slot to its first value.
Node Translator::Hold(const VarDecl* variable, Node value) {
  const int slot = frame_.variables.try_emplace(variable, frame_.slots).first->second;
  if (slot == frame_.slots) NewSlot();
  if (variable->getType()->isReferenceType()) return Bind(slot, std::move(value));
  const bool is_named =
      !InLibrary(variable->getLocation()) && !variable->isImplicit() && !isa<DecompositionDecl>(variable);
  const std::string name = is_named ? variable->getNameAsString() : "";
  if (!Uses(value, slot)) return Bind(slot, Named(name, Cell(std::move(value))));
  // As when a std::function holds a lambda that calls it.
  return Then(Bind(slot, Named(name, Cell(Make(Form::kUninitialised)))),
              Make(Form::kStore, std::move(value), Slot(slot)));
}

Node Translator::Declare(const VarDecl* variable) {
  if (variable == nullptr || variable->hasGlobalStorage()) return Nothing();
  frame_.variables[variable] = NewSlot();
  Node value = variable->hasInit() ? Evaluate(variable->getInit()) : Blank(variable->getType(), false);
  Nodes steps = Gather(Placed(variable->getLocation(), Hold(variable, std::move(value))));
  if (const auto* decomposition = dyn_cast<DecompositionDecl>(variable)) {
    for (const BindingDecl* binding : decomposition->bindings()) steps.push_back(Declare(binding->getHoldingVar()));
  }
  return Sequence(std::move(steps));
}

Node Translator::Block(const Later& body) {
  const int label = ++frame_.depth;
  Node block = Numbered(label, Make(Form::kBlock, body()));
  --frame_.depth;
  return block;
}

Node Translator::Loop(const Later& condition, const Later& body, const Later& step) {
  const int outer_break = std::exchange(frame_.break_label, frame_.depth + 1);
  const int outer_continue = std::exchange(frame_.continue_label, frame_.depth + 2);
  Node loop = Block([&] {
    Node test = condition();
    Node turn = Block(body);
    return Make(Form::kLoop, std::move(test), std::move(turn), Then(step(), Nothing()));
  });
  frame_.break_label = outer_break;
  frame_.continue_label = outer_continue;
  return loop;
}

/// A string has no iterators, so a range-based loop counts its characters.
Node Translator::EachCharacter(const CXXForRangeStmt* loop) {
  const VarDecl* variable = loop->getLoopVariable();
  const QualType type = variable->getType().getNonReferenceType();
  const bool is_reference = variable->getType()->isReferenceType();
  if (!type->isArithmeticType() || (is_reference && !type.isConstQualified())) return UnsupportedCharacters();
  Nodes steps;
  const Node text = Keep(Value(loop->getRangeInit()), steps);
  const Node counter = Keep(Cell(Number(0, Scalar::kUint64)), steps);
  const Node index = Make(Form::kLoad, Scalar::kUint64, counter);
  const auto body = [&] {
    Node value = Convert(Intrinsic("character", {text, index}, ScalarOf(context_.CharTy)), ScalarOf(type));
    Node element = Hold(variable, is_reference ? Cell(std::move(value)) : std::move(value));
    return Then(std::move(element), Statement(loop->getBody()));
  };
  const auto step = [&] {
    return Make(Form::kStore, Operator("+", index.type, index, Number(1, index.type)), counter);
  };
  steps.push_back(Loop([&] { return Less(index, Intrinsic("length", {text}, index.type)); }, body, step));
  return Sequence(std::move(steps));
}

/// Each section follows a block, which holds the sections before it and, innermost, the tests. Leaving that block jumps
/// to the section.
Node Translator::Switch(const SwitchStmt* statement) {
  const std::vector<Section> sections = SectionsOf(statement->getBody());
  std::size_t unseen = 0;
  for (const SwitchCase* it = statement->getSwitchCaseList(); it != nullptr; it = it->getNextSwitchCase()) ++unseen;
  for (const Section& section : sections) unseen -= section.labels.size();
  if (unseen > 0) return Unsupported("a case label is inside another statement", "put it directly in the switch");

  Nodes steps = Gather(Statement(statement->getInit()), Declare(statement->getConditionVariable()));
  const Node value = Keep(Value(statement->getCond()), steps);
  // C++ lets a jump pass a declaration only if that does nothing but make the variable.
  const auto is_passed = [&](const Section& section, const Stmt* inner) {
    return isa<DeclStmt>(inner) && &section != &sections.back();
  };
  for (const Section& section : sections) {
    for (const Stmt* inner : section.statements) {
      if (is_passed(section, inner)) steps.push_back(Statement(inner));
    }
  }

  const int end = frame_.depth + 1;
  const int last = static_cast<int>(sections.size()) - 1;
  const auto tests = [&] {
    Nodes jumps;
    int otherwise = end;
    for (int i = 1; i <= last; ++i) {
      const int target = end + 1 + last - i;
      for (const SwitchCase* label : sections[i].labels) {
        const auto* one = dyn_cast<CaseStmt>(label);
        if (one == nullptr) {
          otherwise = target;
        } else if (one->caseStmtIsGNURange()) {
          return Unsupported("a range of cases is no part of standard C++", "list the cases, or use 'if'");
        } else {
          jumps.push_back(If(Equal(value, Convert(Value(one->getLHS()), value.type)), Exit(target)));
        }
      }
    }
    jumps.push_back(Exit(otherwise));
    return Sequence(std::move(jumps));
  };
  const std::function<Node(int)> through = [&](int i) {
    if (i == 0) return tests();
    Nodes parts = Gather(Block([&] { return through(i - 1); }));
    for (const Stmt* inner : sections[i].statements) {
      if (!is_passed(sections[i], inner)) parts.push_back(Statement(inner));
    }
    return Sequence(std::move(parts));
  };
  const int outer_break = std::exchange(frame_.break_label, end);
  steps.push_back(Block([&] { return through(last); }));
  frame_.break_label = outer_break;
  return Sequence(std::move(steps));
}

Node Translator::Statement(const Stmt* statement) {
  if (statement == nullptr) return Nothing();
  if (const auto* expression = dyn_cast<Expr>(statement)) return Discard(expression);
  return Placed(statement->getBeginLoc(), Unplaced(statement));
}

// Parts are translated one statement at a time, since a variable must be declared before it is named.
Node Translator::Unplaced(const Stmt* statement) {
  Nodes steps;
  const auto test_of = [this](const auto* loop) {
    return [=, this] {
      Node declaration = Declare(loop->getConditionVariable());
      return Then(std::move(declaration), loop->getCond() != nullptr ? Value(loop->getCond()) : Boolean(true));
    };
  };
  const auto later = [this](const Stmt* inner) { return [=, this] { return Statement(inner); }; };

  if (isa<CompoundStmt, NullStmt>(statement)) {
    for (const Stmt* inner : statement->children()) steps.push_back(Statement(inner));
  } else if (const auto* declarations = dyn_cast<DeclStmt>(statement)) {
    for (const Decl* declaration : declarations->decls()) steps.push_back(Declare(dyn_cast<VarDecl>(declaration)));
  } else if (const auto* exit = dyn_cast<ReturnStmt>(statement)) {
    const Expr* value = exit->getRetValue();
    if (value == nullptr || value->getType()->isVoidType()) return Then(Statement(value), Exit(0));
    // Nothing can see what a move would leave in a variable that ends here.
    if (const VarDecl* local = exit->getNRVOCandidate()) return Return(Load(Refer(local), local->getType()));
    return Return(Evaluate(value));
  } else if (const auto* branch = dyn_cast<IfStmt>(statement)) {
    steps.push_back(Statement(branch->getInit()));
    steps.push_back(Declare(branch->getConditionVariable()));
    Node condition = Value(branch->getCond());
    if (condition.form == Form::kLiteral) {
      steps.push_back(Statement(condition.integer != 0 ? branch->getThen() : branch->getElse()));
    } else {
      steps.push_back(Typed(Scalar::kNone, If(std::move(condition), Then(Statement(branch->getThen()), Nothing()),
                                              Then(Statement(branch->getElse()), Nothing()))));
    }
  } else if (const auto* counted = dyn_cast<ForStmt>(statement)) {
    steps.push_back(Statement(counted->getInit()));
    steps.push_back(Loop(test_of(counted), later(counted->getBody()), later(counted->getInc())));
  } else if (const auto* tested = dyn_cast<WhileStmt>(statement)) {
    return Loop(test_of(tested), later(tested->getBody()), Nothing);
  } else if (const auto* repeated = dyn_cast<DoStmt>(statement)) {
    const Node first = Keep(Cell(Boolean(true)), steps);
    const auto test = [&] {
      return If(Make(Form::kLoad, Scalar::kBool, first), Then(Make(Form::kStore, Boolean(false), first), Boolean(true)),
                Value(repeated->getCond()));
    };
    steps.push_back(Loop(test, later(repeated->getBody()), Nothing));
  } else if (const auto* ranged = dyn_cast<CXXForRangeStmt>(statement)) {
    steps.push_back(Statement(ranged->getInit()));
    if (LibraryName(ranged->getRangeInit()->getType()) == "string") {
      return Then(Sequence(std::move(steps)), EachCharacter(ranged));
    }
    for (const Stmt* part : {ranged->getRangeStmt(), ranged->getBeginStmt(), ranged->getEndStmt()}) {
      steps.push_back(Statement(part));
    }
    const auto body = [&] {
      Node element = Statement(ranged->getLoopVarStmt());
      return Then(std::move(element), Statement(ranged->getBody()));
    };
    steps.push_back(Loop([&] { return Value(ranged->getCond()); }, body, later(ranged->getInc())));
  } else if (const auto* choice = dyn_cast<SwitchStmt>(statement)) {
    return Switch(choice);
  } else if (isa<BreakStmt, ContinueStmt>(statement)) {
    return Exit(isa<BreakStmt>(statement) ? frame_.break_label : frame_.continue_label);
  } else if (isa<AttributedStmt, LabelStmt>(statement)) {
    return Statement(*statement->child_begin());
  } else if (const auto* attempt = dyn_cast<CXXTryStmt>(statement)) {
    // The library catches only to tidy up, and whatever is thrown ends the model.
    if (InLibrary(attempt->getTryLoc())) return Statement(attempt->getTryBlock());
    return Unsupported("a model cannot catch exceptions", "test for the failure with 'if' instead");
  } else if (isa<GotoStmt, IndirectGotoStmt>(statement)) {
    return Unsupported("a model cannot use 'goto'", "use a loop with 'break' or 'continue', or return from a function");
  } else {
    return Unsupported("a model cannot use assembly or coroutines", "write this in plain C++");
  }
  return Sequence(std::move(steps));
}

}  // namespace modelc::csoft
