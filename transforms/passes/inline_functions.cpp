#include <algorithm>

#include "modelc/transforms/ir/dependencies.hpp"
#include "modelc/transforms/ir/exactness.hpp"
#include "modelc/transforms/ir/inlining.hpp"
#include "modelc/transforms/ir/matching.hpp"
#include "modelc/transforms/passes/graph_passes.hpp"

namespace modelc::ir {
namespace {

/// Deeper nests of functions keep a variable now and then.
constexpr int kMostDepth = 8;

/// Whether the statement has one real to integrate over, beside any that it computes.
bool ReadsOneReal(const FactorGraph& graph, const Statement& reader) {
  const bool computes =
      reader.IsDeterministic() && reader.defines && graph.IsRandom(reader.target) && reader.target.IsContinuous();
  return reader.kind != Statement::Kind::kReduce && CountContinuous(graph.RandomIn(reader)) == (computes ? 2 : 1);
}

/// Finds the statements whose inputs are all formulas of one real, as in r / (r + t). Messages would take those for
/// independent.
class Rejoiner {
 public:
  explicit Rejoiner(const FactorGraph& graph) : graph_(graph) {
    const std::vector<std::vector<int>> definitions = graph.Definitions();
    const Dependencies dependencies(graph);
    for (const int id : dependencies.order) {
      if (definitions[id].size() != 1 || dependencies.recursive[id] || graph.variables[id].type != Type::kReal)
        continue;
      const Statement& definition = graph.statements[definitions[id][0]];
      if (definition.kind != Statement::Kind::kAssign || !IsPlain(graph, definition)) continue;
      if (std::optional<Formula> formula = FormulaOf(definition)) formulas_.emplace(definition.target, *formula);
    }
  }

  /// If the statement is one, marks the variables between it and that real.
  bool Mark(const Statement& statement, std::vector<bool>& inlined) const {
    const std::optional<Formula> formula =
        statement.kind == Statement::Kind::kReduce ? std::nullopt : FormulaOf(statement);
    if (!formula || formula->inputs.size() < 2 || formula->is_linear) return false;
    MarkInputs(*formula, inlined);
    return true;
  }

 private:
  struct Formula {
    Expr root;
    std::vector<Expr> inputs;
    int nodes;  ///< At most, once it is written out.
    bool is_linear;
  };

  std::optional<Formula> FormulaOf(const Statement& statement) const {
    constexpr int kMostNodes = 200;
    Formula formula{{}, graph_.RandomIn(statement), 0, false};
    if (statement.defines) std::erase(formula.inputs, statement.target);
    if (formula.inputs.empty()) return std::nullopt;
    int widest = 1;
    bool are_linear = true;
    for (const Expr& input : formula.inputs) {
      const auto found = formulas_.find(input);
      const Expr& root = found == formulas_.end() ? input : found->second.root;
      if (input.ValueType() != Type::kReal || (&input != formula.inputs.data() && root != formula.root))
        return std::nullopt;
      formula.root = root;
      if (found == formulas_.end()) continue;
      widest = std::max(widest, found->second.nodes);
      are_linear &= found->second.is_linear;
    }
    for (const Expr& argument : statement.arguments) {
      Visit(argument, [&](const Expr& part) { formula.nodes += formulas_.contains(part) ? widest : 1; });
    }
    formula.is_linear = are_linear && (IsLinear(graph_, statement) || ComparesGaussians(graph_, statement));
    return formula.nodes <= kMostNodes ? std::optional(formula) : std::nullopt;
  }

  void MarkInputs(const Formula& formula, std::vector<bool>& inlined) const {
    for (const Expr& input : formula.inputs) {
      if (const auto found = formulas_.find(input); found != formulas_.end()) {
        inlined[input.Id()] = true;
        MarkInputs(found->second, inlined);
      }
    }
  }

  const FactorGraph& graph_;
  ExprMap<Formula> formulas_;
};

/// The reader draws from a reduction of its own, such as "DiscreteOfSoftmax".
void Compose(FactorGraph& graph, const Statement& definition, Statement& reader) {
  if (reader.kind != Statement::Kind::kDraw || reader.arguments.size() != 1 || !reader.arguments[0].Is(Op::kElement) ||
      reader.arguments[0].Id() != definition.target.Id())
    return;
  const Callable* both = operators::FindFunction(std::string(reader.function->name) + "Of" + definition.function->name);
  if (both == nullptr) return;
  const Expr element = reader.arguments[0];
  const Expr count = graph.AtIndicesOf(element, definition.arguments[1]);
  const bool open = std::ranges::count(reader.context, Plate(definition.range)) > 0;
  if (open || count != definition.arguments[1]) return;
  reader.kind = Statement::Kind::kReduce;
  reader.function = both;
  reader.range = definition.range;
  reader.arguments = {graph.AtIndicesOf(element, definition.arguments[0]), count};
}

}  // namespace

FactorGraph InlineFunctions(FactorGraph graph) {
  const std::vector<std::vector<int>> readers = Readers(graph);
  Inliner inliner(graph);
  std::vector<bool> rejoins;
  rejoins.reserve(graph.statements.size());
  const Rejoiner rejoiner(graph);
  for (const Statement& statement : graph.statements) rejoins.push_back(rejoiner.Mark(statement, inliner.inlined));
  std::vector<int> depths(graph.variables.size());
  for (const std::vector<int>& definitions : graph.Definitions()) {
    if (definitions.size() != 1 || !IsPlain(graph, graph.statements[definitions[0]])) continue;
    const Statement& definition = graph.statements[definitions[0]];
    const int id = definition.target.Id();
    if (definition.kind == Statement::Kind::kReduce) {
      for (const int reader : readers[id]) Compose(graph, definition, graph.statements[reader]);
    }
    if (definition.kind != Statement::Kind::kAssign || definition.target.ValueType() != Type::kReal) continue;
    const Expr& value = definition.arguments[0];
    const std::vector<Expr> random = graph.RandomIn(value);
    if (!rejoins[definitions[0]] && (CountContinuous(random) != 1 || random.back().ValueType() != Type::kReal))
      continue;
    const bool power =
        (value.Calls("Pow") && graph.IsKnown(value[1])) || (value.Is(Op::kDivide) && graph.IsKnown(value[0]));
    const bool alone = readers[id].size() == 1 && graph.statements[readers[id][0]].context == definition.context;
    const bool chain = std::ranges::any_of(readers[id], [&](int reader) { return reader == definitions[0]; });
    const bool unary = value.Is(Op::kCall) && value.Function().Arity() == 1;
    const bool saves_integral = alone && ReadsOneReal(graph, graph.statements[readers[id][0]]) &&
                                (rejoins[definitions[0]] || !MatchForEp(graph, ApplicationOf(graph, definition)));
    if (chain || !(power || (alone && unary) || saves_integral)) continue;
    depths[id] = depths[random.back().Id()] + 1;
    if (depths[id] % kMostDepth != 0) inliner.inlined[id] = true;
  }
  if (std::ranges::count(inliner.inlined, true) == 0) return graph;
  std::vector<Statement> statements;
  for (const Statement& statement : graph.statements)
    std::ranges::move(inliner.Expand(statement), std::back_inserter(statements));
  graph.statements = std::move(statements);
  return graph;
}

}  // namespace modelc::ir
