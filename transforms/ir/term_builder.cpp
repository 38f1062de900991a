#include "modelc/transforms/ir/term_builder.hpp"

#include <algorithm>

#include "modelc/transforms/ir/densities.hpp"

namespace modelc::ir {
namespace {

using Kind = Node::Kind;

constexpr std::size_t kMostIntegrated = 3;
constexpr std::size_t kMostSampled = 8;

bool HasFormula(const Node& node) {
  return node.kind == Kind::kFunction || std::ranges::any_of(node.inputs, HasFormula);
}

bool ReadsTwice(const Node& root) {
  ExprMap<int> reads;
  bool twice = false;
  VisitNodes(root, [&](const Node& node, const std::vector<int>&) {
    twice |= node.kind == Kind::kLeaf && ++reads[node.expr] > 1;
  });
  return twice;
}

/// A broken constraint weighs less the further it is from holding, which leads a sampler to where it holds.
Expr Guided(const Expr& indicator) {
  Expr distance = Real(1);
  Visit(indicator[0], [&](const Expr& part) {
    if (part.Is(Op::kLess)) distance = Plus(distance, Call("Min", {Call("Abs", {Minus(part[0], part[1])}), Real(1e6)}));
  });
  return Select(indicator[0], Real(0), Times(distance, Real(kernel::kImpossible)));
}

}  // namespace

std::optional<Node> TermBuilder::Over(Kind kind, const Expr& term, const Expr& index, const Expr& count,
                                      Family family) {
  const int range = graph_.AddRange(count);
  std::optional<Node> input = Value(Substitute(term, {{index, IndexOf(range)}}), family);
  if (!input) return std::nullopt;
  return Node{.kind = kind, .family = family, .expr = term, .inputs = {std::move(*input)}, .range = range};
}

std::optional<Node> TermBuilder::Apply(const Match& match, const Expr& expr, int first, const Expr* range) {
  Node node{.kind = Kind::kOperator,
            .family = first == 0 ? Family::kKnown : match.op->arguments[0].family,
            .expr = expr,
            .op = match.op};
  const Expr count = count_;
  for (int i = first; i < std::ssize(match.arguments); ++i) {
    const operators::Argument& wanted = match.op->arguments[i];
    const Expr& argument = match.arguments[i];
    if (wanted.family == Family::kInt && !graph_.IsRandom(argument)) return std::nullopt;
    std::optional<Node> input = wanted.use == operators::Use::kTerms
                                    ? Over(Kind::kRow, argument, *range, count, wanted.family)
                                    : Value(argument, wanted.family);
    // Such an operator needs more of its Gaussian than the two moments that a formula gives.
    const bool needs_shape = wanted.use == operators::Use::kProjected && wanted.family == Family::kGaussian;
    if (!input || (needs_shape && HasFormula(*input))) return std::nullopt;
    node.inputs.push_back(std::move(*input));
  }
  return node;
}

std::optional<Node> TermBuilder::Exact(const Expr& expr, Family family) {
  if (graph_.IsRandom(expr))
    return graph_.FamilyOf(expr) == family ? std::optional(Node{Kind::kLeaf, family, expr}) : std::nullopt;
  const bool reduces = expr.Is(Op::kCall) && expr.Function().reduces && expr.Arguments().size() > 1;
  if (reduces && expr.Calls("Sum")) {
    std::optional<Node> sum =
        family == Family::kGaussian ? Over(Kind::kSum, expr[0], expr[1], expr[2], family) : std::nullopt;
    if (!sum) return std::nullopt;
    sum->expr = expr;
    sum->kept = stored_sums_.contains(expr[3].Id());
    return sum;
  }
  for (const Match& match : Candidates(graph_, ApplicationOf(graph_, Real(0), expr), /*mean_field=*/true)) {
    if (match.op->arguments[0].family != family) continue;
    // A product is positive, but its factors need not be.
    const auto signed_part = [&](const Expr& part) {
      return graph_.IsGaussian(part) && match.op->arguments[&part - match.arguments.data()].family != Family::kGaussian;
    };
    if (family == Family::kGamma && std::ranges::any_of(match.arguments, signed_part)) continue;
    if (reduces) count_ = expr[2];
    if (std::optional<Node> node = Apply(match, expr, 1, reduces ? &expr[1] : nullptr)) return node;
  }
  return std::nullopt;
}

std::optional<Node> TermBuilder::Value(const Expr& expr, Family family) {
  const bool reduces = Mentions(expr, Op::kTotal);
  if (graph_.IsKnown(expr) && !reduces && (expr.IsScalar() || expr.Is(Op::kElement)))
    return Node{Kind::kKnown, family, expr};
  if (family == Family::kKnown && expr.IsContinuous()) return std::nullopt;
  if (std::optional<Node> node = Exact(expr, family); node && !ReadsTwice(*node)) return node;
  if (!expr.IsScalar()) return std::nullopt;
  std::optional<Node> node = Formula(expr, family, /*flat=*/false);
  return node ? node : Formula(expr, family, /*flat=*/true);
}

// The inputs are the largest linear parts, whose moments are exact, or if `flat` the elements themselves.
std::optional<Node> TermBuilder::Formula(const Expr& expr, Family family, bool flat) {
  Node node{.kind = Kind::kFunction, .family = family, .expr = expr};
  ExprMap<Expr> states;
  const std::function<bool(const Expr&)> scan = [&](const Expr& part) {
    const bool reduces = part.Is(Op::kCall) && part.Function().reduces && part.Arguments().size() > 1;
    if ((graph_.IsKnown(part) && !Mentions(part, Op::kTotal)) || states.contains(part)) return true;
    if (!part.IsScalar() || (graph_.IsRandom(part) && !part.IsContinuous())) return false;
    std::optional<Node> input;
    if (graph_.IsRandom(part)) {
      input = Node{Kind::kLeaf, graph_.FamilyOf(part), part};
    } else if (const bool whole = reduces || !std::ranges::all_of(part.Arguments(), &Expr::IsScalar);
               whole || (!flat && part != expr)) {
      if (part.IsContinuous()) input = Exact(part, Family::kGaussian);
      if (whole && !input) return false;
      if (!whole && input && HasFormula(*input)) input.reset();
    }
    if (!input) return std::ranges::all_of(part.Arguments(), scan);
    states.emplace(part, StateOf(part));
    node.inputs.push_back(std::move(*input));
    return true;
  };
  if (!scan(expr) || node.inputs.size() > (sampling_ ? kMostSampled : kMostIntegrated) || ReadsTwice(node))
    return std::nullopt;
  node.formula = Substitute(expr, states);
  return node;
}

std::optional<Node> TermBuilder::Conjugate(const Statement& statement) {
  const bool reduces = statement.kind == Statement::Kind::kReduce;
  if (statement.kind == Statement::Kind::kAssign ||
      (!reduces && IsTabular(graph_, statement) &&
       !Mentions(statement.arguments.empty() ? Expr() : statement.arguments[0], Op::kTotal)))
    return std::nullopt;
  const Expr range = IndexOf(statement.range);
  std::optional<Node> best;
  for (const Match& match : Candidates(graph_, ApplicationOf(graph_, statement), /*mean_field=*/true)) {
    if (reduces) count_ = statement.arguments[1];
    std::optional<Node> node = Apply(match, statement.target, 0, &range);
    if (node && !ReadsTwice(*node) && (!best || (HasFormula(*best) && !HasFormula(*node)))) best = std::move(node);
  }
  // Averaging the density itself is as cheap as converting its sample, and safer.
  if (best && best->inputs[0].kind == Kind::kFunction && General(statement)) return std::nullopt;
  return best;
}

std::optional<Node> TermBuilder::General(const Statement& statement) {
  const std::optional<Weighting> weighting = WeightingOf(graph_, statement);
  if (!weighting) return std::nullopt;
  const bool constrains = CountContinuous(graph_.RandomIn(weighting->weight)) > 0;
  const bool truncates = statement.function != nullptr && statement.function->truncated &&
                         (!graph_.IsKnown(statement.target) || statement.function->Arity() < 3);
  // A belief of VMP has mass everywhere in its family's domain.
  if (!sampling_ && (constrains || (truncates && CountContinuous(graph_.RandomIn(statement)) > 0))) return std::nullopt;
  const Expr log_weight = constrains ? Guided(weighting->weight) : weighting->Log();
  std::optional<Node> node = Formula(log_weight, Family::kKnown, /*flat=*/false);
  if (!node) node = Formula(log_weight, Family::kKnown, /*flat=*/true);
  if (node) node->landmarks = LandmarksOf(graph_, statement);
  return node;
}

}  // namespace modelc::ir
