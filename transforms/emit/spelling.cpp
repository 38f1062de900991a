#include "modelc/transforms/emit/spelling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace modelc::ir {

Spelling::Spelling(const LoopProgram& loops) : program(loops), graph(loops.messages.graph) {
  for (const int variable : loops.stored) stored_numbers_.emplace(variable, stored_numbers_.size());
}

const std::string& Spelling::Name(int variable) {
  std::string& name = names_[variable];
  if (name.empty()) {
    const Variable& named = graph.variables[variable];
    name = identifiers.Member(named.name.empty() ? fmt::format("{}{}", named.role, named.where.line) : named.name);
  }
  return name;
}

const std::string& Spelling::Index(int range) {
  std::string& name = indices_[range];
  if (name.empty()) {
    constexpr std::array kPlain{"i", "j", "k", "m", "n"};
    const std::string& given = graph.ranges[range].name;
    name = identifiers.Member(given.empty() ? kPlain[(indices_.size() - 1) % kPlain.size()] : given);
  }
  return name;
}

const std::string& Spelling::State(const Expr& element) {
  std::string& name = states_[element];
  if (name.empty())
    name = identifiers.Member(
        element.Is(Op::kElement) ? Name(element.Id()) + (element.IsContinuous() ? "_value" : "_state") : "value");
  return name;
}

const std::string& Spelling::Input(const ir::Input& input) {
  std::string& name = inputs_[input];
  if (name.empty()) {
    constexpr std::array kSuffixes{"",       "_present", "_starts", "",         "_count",
                                   "_first", "_end",     "_rows",   "_columns", "_keys"};
    if (input.kind == Input::Kind::kValues) {
      name = Name(input.id);
    } else if (input.kind == Input::Kind::kExternal) {
      name = identifiers.Member(externals[input.id]->name);
    } else if (input.kind == Input::Kind::kRangeSize) {
      name = identifiers.Member(Index(input.id) + "_size");
    } else {
      name = identifiers.Member(Name(input.id) + kSuffixes[static_cast<std::size_t>(input.kind)]);
    }
  }
  return name;
}

std::string Spelling::Leaf(const Expr& leaf) {
  switch (leaf.Kind()) {
    case Op::kIndex:
      return Varies(leaf) ? Index(leaf.Id()) + "[lane]" : Index(leaf.Id());
    case Op::kSize:
      return Input({Input::Kind::kRangeSize, leaf.Id()});
    case Op::kElement: {
      if (const auto found = locals.find(leaf); found != locals.end()) return found->second;
      const std::string& values = Input({Input::Kind::kValues, leaf.Id()});
      if (leaf.IsScalar()) return fmt::format("{}[{}]", values, Position(leaf));
      const std::string& rows = Input({Input::Kind::kRows, leaf.Id()});
      const std::string columns = leaf.ValueType() == Type::kMatrix ? Input({Input::Kind::kColumns, leaf.Id()}) : "1";
      const std::string offset = leaf.Arguments().empty() ? ""
                                                          : fmt::format(" + ({}) * {}{}", Position(leaf), rows,
                                                                        columns == "1" ? "" : " * " + columns);
      return fmt::format("Entries{{{}{}, {}, {}}}", values, offset, rows, columns);
    }
    case Op::kLength:
      return Input({Input::Kind::kRows, leaf.Id()});
    case Op::kCall:
      return CallText(leaf, "double", [&](const Expr& argument) { return Spell(argument); });
    case Op::kPresent:
      return fmt::format("{}[{}]", Input({Input::Kind::kPresence, leaf.Id()}), Position(leaf));
    case Op::kState:
      return State(leaf[0]);
    case Op::kFirstState:
      return Input({Input::Kind::kFirstState, leaf.Id()});
    case Op::kEndState:
      return Input({Input::Kind::kEndState, leaf.Id()});
    default:
      return "0";  // A case with no definition, which the checks have shown that nothing reaches.
  }
}

std::string Spelling::Spell(const Expr& expr) {
  return Print(expr, [&](const Expr& leaf) { return Leaf(leaf); });
}

std::string Spelling::SpellFactor(const Expr& expr) {
  return PrintFactor(expr, [&](const Expr& leaf) { return Leaf(leaf); });
}

std::string Spelling::Number(const Expr& expr) {
  if (Varies(expr)) return fmt::format("Gather<Real>([&](int lane) {{ return {}; }})", Spell(expr));
  const std::string text = expr.Is(Op::kConstant) ? Spell(Real(expr.Value())) : Spell(expr);
  if (InBatch()) return fmt::format("Splat<Real>({})", text);
  const bool real = expr.Is(Op::kConstant) || (expr.ValueType() == Type::kReal && !expr.Is(Op::kUndefined));
  return real ? text : fmt::format("double({})", text);
}

std::string Spelling::Known(const Expr& expr, Family family) {
  std::string text = expr.IsScalar() ? Number(expr) : Spell(expr);
  if (!IsContinuous(family)) return text;
  return fmt::format("Known{}{}({})", NameOf(family), SizeArgument(expr, family), text);
}

std::string Spelling::Landmarks(const std::vector<Expr>& landmarks) {
  std::vector<std::string> numbers;
  numbers.reserve(landmarks.size());
  for (const Expr& landmark : landmarks) numbers.push_back(Number(landmark));
  return fmt::format("{{{}}}", fmt::join(numbers, ", "));
}

std::string Spelling::Owner(const operators::Source& source) {
  headers.insert("operators/" + source.header);
  return source.type + "::";
}

std::string Spelling::Owner(const Callable& function) {
  if (function.external == nullptr) return Owner(static_cast<const operators::Source&>(function));
  headers.insert("operators/external.hpp");
  if (std::ranges::count(externals, &function) == 0) externals.push_back(&function);
  return Input(
             {Input::Kind::kExternal, static_cast<int>(std::ranges::find(externals, &function) - externals.begin())}) +
         "->";
}

std::string Spelling::Position(const Expr& element) {
  if (element.Arguments().empty()) return "0";
  const std::vector<int>& dimensions = graph.variables[element.Id()].dimensions;
  std::string position = element.Arguments().size() == 1 ? Spell(element[0]) : SpellFactor(element[0]);
  for (std::size_t i = 1; i < element.Arguments().size(); ++i) {
    const Expr& size = graph.ranges[dimensions[i]].size;
    if (Mentions(size, Op::kIndex)) {
      position = fmt::format("{}[{}]", Input({Input::Kind::kRowStarts, element.Id(), static_cast<int>(i)}), position);
    } else {
      position = fmt::format("{} * {}", i > 1 ? fmt::format("({})", position) : position, SpellFactor(size));
    }
    position += " + " + SpellFactor(element[i]);
  }
  return position;
}

std::string Spelling::StatePosition(const Expr& element) {
  const Expr first = graph.FirstState(element);
  return first.IsConstant(0) ? State(element) : fmt::format("{} - {}", State(element), Spell(first));
}

std::string Spelling::Beliefs(int variable, int depth) {
  return depth == 0 ? Name(variable) : Entrance(variable, depth) + ".local";
}

const std::string& Spelling::Entrance(int variable, int depth) {
  std::string& name = entrances_[{variable, depth}];
  if (name.empty()) name = identifiers.Member(Name(variable) + "_in_gate");
  return name;
}

std::string Spelling::Declare(int variable, const char* suffix, const std::string& type) {
  const std::string name = *suffix == '\0' ? Name(variable) : identifiers.Member(Name(variable) + suffix);
  members.Line("Buffer<{}> {};", type, name);
  bindings.Line("{}.Replace({});", name,
                graph.variables[variable].dimensions.empty() ? "1" : Input({Input::Kind::kElementCount, variable}));
  return name;
}

const std::string& Spelling::Naturals(int variable) {
  std::string& name = naturals_[variable];
  if (name.empty()) {
    name = Declare(variable, "_natural",
                   graph.variables[variable].family == Family::kGaussian
                       ? "GaussianNatural"
                       : fmt::format("NaturalBelief<{}>", MessageType(variable)));
  }
  return name;
}

int Spelling::Capacity(int variable) const {
  return graph.variables[variable].type == Type::kBool ? 2 : graph.variables[variable].capacity;
}

std::string Spelling::SizeArgument(const Expr& expr, Family family) const {
  if (family < Family::kVectorGaussian) return "";
  const int rows = graph.ShapeOf(expr).rows;
  return fmt::format("<{}>", family == Family::kDirichlet ? CapacityFor(rows) : rows);
}

std::string Spelling::BeliefType(int variable, const std::string& real) const {
  const Family family = graph.variables[variable].family;
  switch (family) {
    case Family::kGaussian:
      return program.target.careful ? "CarefulGaussianBelief" : fmt::format("GaussianBelief<{}>", real);
    case Family::kGamma:
    case Family::kBeta:
      return fmt::format("{}Belief<{}>", NameOf(family), real);
    case Family::kBool:
      return fmt::format("BoolBelief<{}>", real == "double" ? "Weight" : real);
    case Family::kInt:
      return fmt::format("IntBelief<{}, Weight>", Capacity(variable));
    case Family::kVectorGaussian:
      return "VectorBelief" + SizeArgument(graph.ElementOf(variable), family);
    default:
      return fmt::format("NaturalBelief<{}>", MessageType(variable));
  }
}

std::string Spelling::MessageType(int variable) const {
  constexpr std::array kNames{"Gaussian",      "GammaNatural",     "BetaNatural",   "GammaPowerMessage",
                              "VectorNatural", "DirichletMessage", "WishartMessage"};
  const Family family = graph.variables[variable].family;
  if (!IsContinuous(family)) return fmt::format("Weights<{}, Weight>", Capacity(variable));
  return kNames[static_cast<int>(family) - static_cast<int>(Family::kGaussian)] +
         SizeArgument(graph.ElementOf(variable), family);
}

std::string Spelling::Describe(int statement) {
  const std::function<std::string(const Expr&)> show = [&](const Expr& expr) {
    return Print(expr, [&](const Expr& leaf) {
      if (leaf.Is(Op::kState)) return show(leaf[0]);
      if (leaf.Is(Op::kCall)) return PrintCall(leaf, show);
      if (leaf.Is(Op::kIndex)) return Index(leaf.Id());
      if (leaf.Is(Op::kSize)) return Index(leaf.Id()) + "_size";
      std::string text = Name(leaf.Id());
      const std::size_t plates =
          leaf.Arguments().size() - std::min<std::size_t>(leaf.Arguments().size(), graph.variables[leaf.Id()].rank);
      for (std::size_t i = plates; i < leaf.Arguments().size(); ++i) text += "[" + show(leaf[i]) + "]";
      return text;
    });
  };
  const Statement& described = graph.statements[statement];
  return CommentText(fmt::format("{}  {}", described.where.Short(), Print(described, show)));
}

std::string Spelling::Parameters(const Context& context, bool declare, const std::string& last) {
  std::vector<std::string> parts;
  for (const Region& region : context) {
    if (region.kind == Region::Kind::kGuard) continue;
    const std::string& name = region.kind == Region::Kind::kPlate ? Index(region.expr.Id()) : State(region.expr);
    parts.push_back(declare ? "Index " + name : name);
  }
  if (!last.empty()) parts.push_back(last);
  return fmt::format("{}", fmt::join(parts, ", "));
}

bool Spelling::Varies(const Expr& expr) const {
  return std::ranges::any_of(batch_, [&](const Expr& plate) { return Mentions(expr, Op::kIndex, plate.Id()); });
}

void OpenStates(Spelling& spelling, CodeWriter& out, const Expr& element) {
  out.Open("for (Index {0} = {1}; {0} < {2}; ++{0})", spelling.State(element),
           spelling.Spell(spelling.graph.FirstState(element)), spelling.Spell(spelling.graph.EndState(element)));
}

void Nest::Enter(const Context& context) {
  const std::size_t shared = CommonPrefix(open_, context);
  const bool otherwise = shared < open_.size() && shared < context.size() &&
                         open_[shared].kind == Region::Kind::kGuard &&
                         context[shared] == Guard(Not(open_[shared].expr)) && !after_else_.contains(shared);
  for (; open_.size() > shared + (otherwise ? 1 : 0); open_.pop_back()) {
    out_.Close();
    after_else_.erase(open_.size() - 1);
  }
  if (otherwise) {
    out_.Else();
    open_.back() = context[shared];
    after_else_.insert(shared);
  }
  while (open_.size() < context.size()) Open(context[open_.size()]);
}

void Nest::Leave() { Enter({open_.begin(), open_.begin() + static_cast<int>(outer_)}); }

void Nest::Open(const Region& region) {
  open_.push_back(region);
  if (region.kind == Region::Kind::kGuard) return out_.Open("if ({})", spelling_.Spell(region.expr));
  if (region.kind == Region::Kind::kGate) return OpenStates(spelling_, out_, region.expr);
  const int range = region.expr.Id();
  std::string size = spelling_.Spell(spelling_.graph.ranges[range].size);
  if (spelling_.Varies(spelling_.graph.ranges[range].size)) {
    const std::string name = spelling_.identifiers.Local(spelling_.Index(range) + "_count");
    out_.Line("const Index {} = [&](int lane) {{ return {}; }}(0);  // The same in every lane.", name, size);
    size = name;
  }
  if (range == descending_) {
    out_.Open("for (Index {0} = {1} - 1; {0} >= 0; --{0})", spelling_.Index(range), size);
  } else {
    out_.Open("for (Index {0} = 0; {0} < {1}; ++{0})", spelling_.Index(range), size);
  }
}

}  // namespace modelc::ir
