#include "modelc/transforms/ir/factor_graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

namespace modelc::ir {

std::vector<Expr> ExprsOf(std::span<const Region> context, Region::Kind kind) {
  std::vector<Expr> exprs;
  for (const Region& region : context) {
    if (region.kind == kind) exprs.push_back(region.expr);
  }
  return exprs;
}

std::size_t CommonPrefix(const Context& a, const Context& b) { return std::ranges::mismatch(a, b).in1 - a.begin(); }

std::size_t ThroughLastGate(const Context& context) {
  std::size_t length = context.size();
  while (length > 0 && context[length - 1].kind != Region::Kind::kGate) --length;
  return length;
}

void Statement::SetLastParameter(const Expr& value) {
  if (kind == Kind::kBernoulli) {
    arguments = {value, Minus(Real(1), value)};
  } else {
    arguments.back() = value;
  }
}

int FactorGraph::AddVariable(Variable variable) {
  variables.push_back(std::move(variable));
  return static_cast<int>(variables.size()) - 1;
}

Expr FactorGraph::AddTemporary(const char* role, Type type, Family family, const Context& context, Location where) {
  Variable variable{.role = role, .type = type, .context = context, .where = where, .family = family};
  for (const Expr& plate : ExprsOf(context, Region::Kind::kPlate)) variable.dimensions.push_back(plate.Id());
  return ElementOf(AddVariable(std::move(variable)));
}

Statement FactorGraph::DefineTemporary(const char* role, Family family, const Expr& value, const Context& context,
                                       Location where) {
  return {.target = AddTemporary(role, Type::kReal, family, context, where),
          .arguments = {value},
          .defines = true,
          .context = context,
          .where = where};
}

int FactorGraph::AddRange(const Expr& size) {
  ranges.push_back({"", size});
  return static_cast<int>(ranges.size()) - 1;
}

Expr FactorGraph::ElementOf(int variable) const {
  std::vector<Expr> indices;
  for (const int range : variables[variable].dimensions) indices.push_back(IndexOf(range));
  return {Op::kElement, variables[variable].type, variable, std::move(indices)};
}

void FactorGraph::CollectRandom(const Expr& expr, std::vector<Expr>& found) const {
  if (expr.Is(Op::kState)) return;
  for (const Expr& argument : expr.Arguments()) CollectRandom(argument, found);
  if (IsRandom(expr) && std::ranges::find(found, expr) == found.end()) found.push_back(expr);
}

std::vector<Expr> FactorGraph::RandomIn(const Expr& expr) const {
  std::vector<Expr> found;
  CollectRandom(expr, found);
  return found;
}

std::vector<Expr> FactorGraph::RandomIn(const Statement& statement) const {
  std::vector<Expr> found = RandomIn(statement.target);
  for (const Expr& argument : statement.arguments) CollectRandom(argument, found);
  return found;
}

Expr FactorGraph::AtIndicesOf(const Expr& element, const Expr& expr) const {
  if (expr.Arguments().empty() && !expr.Is(Op::kIndex)) return expr;
  ExprMap<Expr> indices;
  for (std::size_t i = 0; i < element.Arguments().size(); ++i) {
    indices.emplace(IndexOf(variables[element.Id()].dimensions[i]), element[i]);
  }
  return Substitute(expr, indices);
}

Expr FactorGraph::ExtentOf(const Expr& element, std::size_t dimension) const {
  return AtIndicesOf(element, ranges[variables[element.Id()].dimensions[dimension]].size);
}

operators::Shape FactorGraph::ShapeOf(const Expr& expr) const {
  if (expr.IsScalar())
    return {expr.Is(Op::kConstant) && expr.ValueType() == Type::kInt ? static_cast<int>(expr.Value()) : 0, 0};
  if (!expr.Is(Op::kCall)) return variables[expr.Id()].shape;
  if (expr.Function().reduces) return ShapeOf(expr[3]);
  std::vector<operators::Shape> shapes;
  for (const Expr& argument : expr.Arguments()) shapes.push_back(ShapeOf(argument));
  return expr.Function().shape_of(shapes.data());
}

Expr FactorGraph::FirstState(const Expr& element) const {
  return variables[element.Id()].negative ? Expr(Op::kFirstState, Type::kInt, element.Id()) : Int(0);
}

Expr FactorGraph::EndState(const Expr& element) const {
  if (element.ValueType() == Type::kBool) return Int(2);
  const Expr& end = variables[element.Id()].end_state;
  return end.ValueType() == Type::kInt ? AtIndicesOf(element, end) : Expr(Op::kEndState, Type::kInt, element.Id());
}

std::vector<std::vector<int>> FactorGraph::Definitions() const {
  std::vector<std::vector<int>> definitions(variables.size());
  for (std::size_t i = 0; i < statements.size(); ++i) {
    if (statements[i].defines) definitions[statements[i].target.Id()].push_back(static_cast<int>(i));
  }
  return definitions;
}

std::string FactorGraph::Describe(int variable) const {
  const Variable& described = variables[variable];
  if (!described.name.empty()) return fmt::format("'{}'", described.name);
  return fmt::format("the {} made at {}", described.rank > 0 ? "array" : "variable", described.where.Short());
}

std::string FactorGraph::Label(int variable) const {
  const Variable& labelled = variables[variable];
  return fmt::format("{}%{}", labelled.name.empty() ? labelled.role : labelled.name, variable);
}

std::string FactorGraph::Show(const Expr& expr) const {
  return Print(expr, [&](const Expr& leaf) -> std::string {
    if (leaf.Is(Op::kState)) return fmt::format("state({})", Show(leaf[0]));
    if (leaf.Is(Op::kIndex) || leaf.Is(Op::kSize)) {
      const std::string& name = ranges[leaf.Id()].name;
      const std::string index = name.empty() ? fmt::format("i{}", leaf.Id()) : name;
      return leaf.Is(Op::kIndex) ? index : fmt::format("size({})", index);
    }
    if (leaf.Is(Op::kCall)) return PrintCall(leaf, [&](const Expr& argument) { return Show(argument); });
    std::string text = Label(leaf.Id());
    for (const Expr& index : leaf.Arguments()) text += fmt::format("[{}]", Show(index));
    if (leaf.Is(Op::kPresent)) return fmt::format("present({})", text);
    if (leaf.Is(Op::kLength)) return fmt::format("length({})", text);
    if (leaf.Is(Op::kFirstState)) return fmt::format("first_state({})", text);
    if (leaf.Is(Op::kEndState)) return fmt::format("end_state({})", text);
    return leaf.Is(Op::kUndefined) ? fmt::format("undefined({})", text) : text;
  });
}

std::string FactorGraph::Show(const Context& context) const {
  constexpr std::array kWords{"for", "if", "gate"};
  std::string text;
  for (const Region& region : context) {
    text += fmt::format("{} {}: ", kWords[static_cast<std::size_t>(region.kind)], Show(region.expr));
  }
  return text;
}

int CapacityFor(int states) { return static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::max(states, 8)))); }

int CountContinuous(const std::vector<Expr>& elements) {
  return static_cast<int>(std::ranges::count_if(elements, &Expr::IsContinuous));
}

std::vector<std::vector<int>> Readers(const FactorGraph& graph) {
  std::vector<std::vector<int>> readers(graph.variables.size());
  for (int i = 0; i < std::ssize(graph.statements); ++i) {
    VisitReads(graph.statements[i], [&](const Expr& element) {
      std::vector<int>& known = readers[element.Id()];
      if (known.empty() || known.back() != i) known.push_back(i);
    });
  }
  return readers;
}

void ChangeExprs(Context& context, const std::function<Expr(const Expr&)>& change) {
  for (Region& region : context) {
    if (region.kind != Region::Kind::kPlate) region.expr = change(region.expr);
  }
}

void ChangeExprs(Statement& statement, const std::function<Expr(const Expr&)>& change) {
  statement.target = change(statement.target);
  for (Expr& argument : statement.arguments) argument = change(argument);
  ChangeExprs(statement.context, change);
}

void VisitReads(const Statement& statement, const std::function<void(const Expr&)>& visit) {
  const auto elements = [&](const Expr& expr) {
    Visit(expr, [&](const Expr& part) {
      if (part.Is(Op::kElement) || part.Is(Op::kPresent)) visit(part);
    });
  };
  for (const Region& region : statement.context) elements(region.expr);
  if (statement.defines) {
    std::ranges::for_each(statement.target.Arguments(), elements);
  } else {
    elements(statement.target);
  }
  std::ranges::for_each(statement.arguments, elements);
}

std::string Print(const Statement& statement, const std::function<std::string(const Expr&)>& show) {
  const std::string target = show(statement.target);
  const std::string first = statement.arguments.empty() ? "" : show(statement.arguments[0]);
  const char* draws = statement.defines || statement.draws ? "~" : "is weighted by";
  switch (statement.kind) {
    case Statement::Kind::kAssign:
      if (statement.defines) return fmt::format("{} = {}", target, first);
      if (statement.target.IsConstant(1) && statement.target.ValueType() == Type::kBool) return "constrain " + first;
      return fmt::format("constrain ({}) == {}", first, target);
    case Statement::Kind::kGaussian:
    case Statement::Kind::kGaussianPrior:
      return fmt::format("{} {} Gaussian({}, {})", target, draws, first, show(statement.arguments[1]));
    case Statement::Kind::kBernoulli:
      return fmt::format("{} {} Bernoulli({})", target, draws, first);
    case Statement::Kind::kDiscrete:
      return fmt::format("{} {} Discrete({} for each {})", target, draws, first, show(IndexOf(statement.range)));
    case Statement::Kind::kReduce:
      return fmt::format("{} {} {}({} for each {})", target, statement.IsDeterministic() ? "=" : draws,
                         statement.function->name, first, show(IndexOf(statement.range)));
    case Statement::Kind::kDraw:
      return fmt::format("{} {} {}", target, draws,
                         PrintCall({Op::kCall, Type::kReal, 0, statement.arguments, 0, statement.function}, show));
    case Statement::Kind::kWeight:
      if (statement.arguments.size() > 1) return fmt::format("multiply the weight by {}", show(statement.arguments[1]));
      return fmt::format("add {} to the log weight", first);
    case Statement::Kind::kStates:
      return fmt::format("{} is any state below {}", target, first);
    case Statement::Kind::kRepeat:
      return fmt::format("{} counts its gate {} times", target, first);
    case Statement::Kind::kBetween:
      return fmt::format("constrain {} <= {} <= {}", first, target, show(statement.arguments[1]));
  }
  throw InternalError("a statement of no kind");
}

std::string Print(const FactorGraph& graph) {
  constexpr std::array kSources{"random", "observed", "derived"};
  constexpr std::array kTypes{"bool", "int", "real", "vector", "matrix"};
  std::vector<bool> mentioned(graph.variables.size());
  std::string body;
  for (const Statement& statement : graph.statements) {
    VisitReads(statement, [&](const Expr& element) { mentioned[element.Id()] = true; });
    if (statement.defines) mentioned[statement.target.Id()] = true;
    body += fmt::format("{}{}{}  // {}\n", graph.Show(statement.context), statement.prediction ? "predict " : "",
                        Print(statement, [&](const Expr& expr) { return graph.Show(expr); }), statement.where.Short());
  }
  std::string text;
  for (int id = 0; id < static_cast<int>(graph.variables.size()); ++id) {
    const Variable& variable = graph.variables[id];
    if (!mentioned[id]) continue;
    text += fmt::format("{} {} {}{}\n", kSources[static_cast<std::size_t>(variable.source)],
                        kTypes[static_cast<std::size_t>(variable.type)], graph.Show(graph.ElementOf(id)),
                        variable.kept ? " kept" : "");
  }
  return text + body;
}

void Verify(const FactorGraph& graph) {
  for (const Statement& statement : graph.statements) {
    const auto fail = [&](const char* fault) {
      throw InternalError(fmt::format("{}, at {}", fault, statement.where.Short()));
    };
    if (statement.defines && !statement.target.Is(Op::kElement)) fail("a definition of something that is no element");
    const auto check = [&](const Expr& part) {
      if (part.Is(Op::kElement) && part.Arguments().size() != graph.variables[part.Id()].dimensions.size()) {
        fail("an element with the wrong number of indices");
      }
      if (part.Is(Op::kIndex) && part.Id() != statement.range &&
          std::ranges::find(statement.context, Plate(part.Id())) == statement.context.end()) {
        fail("an index outside its plate");
      }
    };
    Visit(statement.target, check);
    for (const Expr& argument : statement.arguments) Visit(argument, check);
    for (const Region& region : statement.context) Visit(region.expr, check);
  }
}

}  // namespace modelc::ir
