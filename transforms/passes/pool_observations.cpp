#include <algorithm>
#include <optional>

#include "modelc/transforms/passes/mean_field_passes.hpp"

namespace modelc::ir {
namespace {

/// Beyond these, a pool's sums no longer fit in registers and the cache.
constexpr double kMostPooledNumbers = 1 << 16;
/// A pool of counts is as large as its components' own beliefs, so this only bounds the waste of rounded capacities.
constexpr double kMostPooledCounts = 1 << 25;

bool FitsInPool(const FactorGraph& graph, const Node& root, double states) {
  const Node& sample = root.inputs[0];
  if (root.op == &operators::OperatorNamed("DiscreteConjugate")) {
    const Node& probabilities = root.inputs[1];
    return probabilities.kind == Node::Kind::kLeaf &&
           states * graph.ShapeOf(probabilities.expr).rows <= kMostPooledCounts;
  }
  if (sample.family != Family::kGaussian && sample.family != Family::kVectorGaussian) return false;
  const int size = sample.expr.IsScalar() ? 1 : graph.variables[sample.expr.Id()].shape.rows;
  return states * size * size <= kMostPooledNumbers;
}

bool CanPool(const FactorGraph& graph, const MeanFieldProgram& program, const Term& term) {
  const Node& root = term.root;
  const std::vector<Expr> gates = ExprsOf(term.context, Region::Kind::kGate);
  if (term.role != Term::Role::kFactor || root.kind != Node::Kind::kOperator || gates.size() != 1 ||
      term.context.back().kind != Region::Kind::kGate)
    return false;
  const Node& sample = root.inputs[0];
  const Variable& selector = graph.variables[gates[0].Id()];
  bool fits = sample.kind == Node::Kind::kKnown && !Mentions(sample.expr, Op::kState) &&
              gates[0] == graph.ElementOf(gates[0].Id()) && !selector.dimensions.empty() &&
              selector.type == Type::kInt && !selector.negative && selector.end_state.ValueType() != Type::kInt &&
              !program.copies.contains(gates[0].Id()) && FitsInPool(graph, root, selector.capacity);
  for (std::size_t i = 1; i < root.inputs.size(); ++i) {
    const Node& parameter = root.inputs[i];
    fits &=
        parameter.inputs.empty() && !Mentions(Substitute(parameter.expr, {{StateOf(gates[0]), Int(0)}}), Op::kIndex);
  }
  return fits;
}

/// What the parameters of a term's rows differ by: one index from the data, which runs up to `count`.
struct Grouping {
  Expr index = Int(0);
  Expr count = Int(1);
};

std::optional<Grouping> GroupingOf(const FactorGraph& graph, const Term& term) {
  const Node& root = term.root;
  if (term.role != Term::Role::kFactor || root.op != &operators::OperatorNamed("GaussianMeanField") ||
      root.inputs[0].kind != Node::Kind::kKnown || ThroughLastGate(term.context) > 0 || term.pool != kNone ||
      ExprsOf(term.context, Region::Kind::kPlate).empty())
    return std::nullopt;
  std::optional<Grouping> grouping;
  bool fits = true;
  VisitNodes(root, [&](const Node& node, const std::vector<int>& path) {
    if (path.empty() || path[0] == 0 || node.kind == Node::Kind::kOperator) return;
    fits &= node.kind == Node::Kind::kLeaf || node.kind == Node::Kind::kKnown;
    if (!fits || !Mentions(node.expr, Op::kIndex)) return;
    fits = node.kind == Node::Kind::kLeaf && node.expr.Arguments().size() == 1 && node.expr[0].Is(Op::kElement);
    if (!fits) return;
    if (!grouping) grouping = {node.expr[0], graph.ExtentOf(node.expr, 0)};
    fits = grouping->index == node.expr[0] && grouping->count == graph.ExtentOf(node.expr, 0);
  });
  return fits ? std::optional(grouping.value_or(Grouping())) : std::nullopt;
}

void SubstituteAll(Node& node, const ExprMap<Expr>& replacements) {
  node.expr = Substitute(node.expr, replacements);
  for (Node& input : node.inputs) SubstituteAll(input, replacements);
}

void PoolGroups(MessageProgram& program, int number, const Grouping& grouping) {
  std::vector<Term>& terms = program.mean_field.terms;
  Term groups = terms[number];
  terms[number].role = Term::Role::kGroups;
  terms[number].target = grouping.index;
  groups.context = {Plate(program.graph.AddRange(grouping.count))};
  groups.pool = number;
  groups.root.inputs[0].kind = Node::Kind::kPooled;
  if (grouping.index.Is(Op::kElement)) SubstituteAll(groups.root, {{grouping.index, groups.context[0].expr}});
  terms.push_back(std::move(groups));
}

}  // namespace

MessageProgram PoolObservations(MessageProgram program) {
  std::vector<Term>& terms = program.mean_field.terms;
  for (int i = 0, count = static_cast<int>(terms.size()); i < count; ++i) {
    if (const std::optional<Grouping> grouping = GroupingOf(program.graph, terms[i])) PoolGroups(program, i, *grouping);
    if (!CanPool(program.graph, program.mean_field, terms[i])) continue;
    Term components = terms[i];
    terms[i].role = Term::Role::kPool;
    const Expr selector = components.context.back().expr;
    const int range = program.graph.AddRange(program.graph.EndState(selector));
    components.context = {Plate(range)};
    components.pool = i;
    components.root.inputs[0].kind = Node::Kind::kPooled;
    if (terms[i].PoolsCounts()) components.root.op = &operators::OperatorNamed("DiscreteMeanField");
    for (Node& input : components.root.inputs) SubstituteAll(input, {{StateOf(selector), IndexOf(range)}});
    terms.push_back(std::move(components));
  }
  return program;
}

}  // namespace modelc::ir
