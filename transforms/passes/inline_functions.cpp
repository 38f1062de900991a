#include <algorithm>

#include "modelc/transforms/ir/inlining.hpp"
#include "modelc/transforms/ir/matching.hpp"
#include "modelc/transforms/passes/graph_passes.hpp"

namespace modelc::ir {
namespace {

/// Deeper nests of functions keep a variable now and then.
constexpr int kMostDepth = 8;
constexpr int kMostNodes = 400;

/// Whether the statement has one real to integrate over, beside any that it computes.
bool ReadsOneReal(const FactorGraph& graph, const Statement& reader) {
  const bool computes =
      reader.IsDeterministic() && reader.defines && graph.IsRandom(reader.target) && reader.target.IsContinuous();
  return TakesFormulas(graph, reader) && CountContinuous(graph.RandomIn(reader)) == (computes ? 2 : 1);
}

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
  std::vector nodes(graph.variables.size(), 1);  // Once it is written out.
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
    if (CountContinuous(random) != 1 || random.back().ValueType() != Type::kReal) continue;
    const bool power =
        (value.Calls("Pow") && graph.IsKnown(value[1])) || (value.Is(Op::kDivide) && graph.IsKnown(value[0]));
    const bool alone = readers[id].size() == 1 && graph.statements[readers[id][0]].context == definition.context;
    const bool chain = std::ranges::any_of(readers[id], [&](int reader) { return reader == definitions[0]; });
    const bool unary = value.Is(Op::kCall) && value.Function().Arity() == 1;
    const auto size_of = [&](const Expr& expr) {
      int size = 0;
      Visit(expr, [&](const Expr& part) { size += part.Is(Op::kElement) ? nodes[part.Id()] : 1; });
      return size;
    };
    const bool saves_integral = alone && ReadsOneReal(graph, graph.statements[readers[id][0]]) &&
                                !MatchForEp(graph, ApplicationOf(graph, definition)) &&
                                size_of(value) * size_of(graph.statements[readers[id][0]].arguments[0]) <= kMostNodes;
    if (chain || !(power || (alone && unary) || saves_integral)) continue;
    depths[id] = depths[random.back().Id()] + 1;
    inliner.inlined[id] = depths[id] % kMostDepth != 0;
    if (inliner.inlined[id]) nodes[id] = size_of(value);
  }
  if (std::ranges::count(inliner.inlined, true) == 0) return graph;
  std::vector<Statement> statements;
  for (const Statement& statement : graph.statements)
    std::ranges::move(inliner.Expand(statement), std::back_inserter(statements));
  graph.statements = std::move(statements);
  return graph;
}

}  // namespace modelc::ir
