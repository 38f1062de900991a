#include "modelc/transforms/passes/split_gaussians.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <utility>

#include "modelc/transforms/ir/exactness.hpp"
#include "modelc/transforms/ir/hyperparameters.hpp"

namespace modelc::ir {
namespace {

using Kind = Statement::Kind;

int AddTwin(FactorGraph& graph, int id, const char* role, Variable::Source source) {
  const Variable original = graph.variables[id];
  return graph.AddVariable({.role = role,
                            .dimensions = original.dimensions,
                            .rank = original.rank,
                            .context = original.context,
                            .where = original.where,
                            .source = source,
                            .twin = graph.Original(id),
                            .family = source == Variable::Source::kRandom ? Family::kGaussian : Family::kKnown});
}

Expr AlongWith(const FactorGraph& graph, const Expr& element, int twin) {
  return graph.AtIndicesOf(element, graph.ElementOf(twin));
}

/// A draw with a random mean and a random variance becomes the mean plus a deviation, so that the sum joins the block.
void SeparateDeviations(FactorGraph& graph) {
  std::vector<Statement> statements;
  std::map<int, int> deviations;
  for (Statement statement : graph.statements) {
    if (statement.kind == Kind::kGaussian && statement.defines && ThroughLastGate(statement.context) == 0 &&
        graph.IsGaussian(statement.target) && graph.IsGaussian(statement.arguments[0]) &&
        !graph.IsKnown(statement.arguments[1])) {
      const auto [found, is_new] = deviations.try_emplace(statement.target.Id());
      if (is_new) found->second = AddTwin(graph, statement.target.Id(), "deviation", Variable::Source::kRandom);
      Statement& draw = statements.emplace_back(statement);
      draw.target = AlongWith(graph, statement.target, found->second);
      draw.arguments[0] = Real(0);
      statement.kind = Kind::kAssign;
      statement.function = nullptr;
      statement.arguments = {Plus(statement.arguments[0], draw.target)};
    }
    statements.push_back(std::move(statement));
  }
  graph.statements = std::move(statements);
}

/// Whether it only adds a known number to a Gaussian, or takes the Gaussian from one.
bool Shifts(const FactorGraph& graph, const Statement& statement) {
  if (statement.kind != Kind::kAssign || !statement.defines || !graph.IsGaussian(statement.target)) return false;
  const Expr& value = statement.arguments[0];
  return (value.Is(Op::kAdd) || value.Is(Op::kSubtract)) && graph.IsKnown(value[0]) != graph.IsKnown(value[1]);
}

/// By statement. A shift that only the rest reads goes with it, so that a value with several thresholds has one site.
/// What is predicted from a prediction of the rest stays with it.
std::vector<bool> FindLinear(const FactorGraph& graph) {
  std::vector<bool> linear;
  linear.reserve(graph.statements.size());
  for (const Statement& statement : graph.statements)
    linear.push_back(!graph.Derives(statement) && IsLinear(graph, statement));
  const std::vector<std::vector<int>> readers = Readers(graph);
  const std::vector<std::vector<int>> definitions = graph.Definitions();
  for (std::size_t i = linear.size(); i-- > 0;) {
    if (!linear[i] || !Shifts(graph, graph.statements[i])) continue;
    const int id = graph.statements[i].target.Id();
    linear[i] =
        definitions[id].size() > 1 || std::ranges::any_of(readers[id], [&](int reader) { return linear[reader]; });
  }
  std::vector<bool> outside(graph.variables.size());
  for (bool changed = true; std::exchange(changed, false);) {
    for (std::size_t i = 0; i < linear.size(); ++i) {
      const Statement& statement = graph.statements[i];
      if (!statement.prediction || !statement.defines) continue;
      if (std::ranges::any_of(graph.RandomIn(statement), [&](const Expr& each) { return outside[each.Id()]; }))
        linear[i] = false;
      if (linear[i] || outside[statement.target.Id()]) continue;
      outside[statement.target.Id()] = changed = true;
    }
  }
  return linear;
}

bool Ties(const FactorGraph& graph, const Statement& statement) {
  const bool defines = statement.defines && graph.IsRandom(statement.target);
  return statement.kind == Kind::kReduce || std::ssize(graph.RandomIn(statement)) > (defines ? 2 : 1);
}

/// The statements that give each element of a border its cavity, once. None if gates leave that unclear.
std::vector<Statement> CavitiesOf(const FactorGraph& graph, const GaussianSplit::Border& border,
                                  const std::vector<int>& definitions, const std::vector<bool>& linear) {
  std::vector<Statement> cavities;
  bool gated = false;
  for (const int number : definitions) {
    const Statement& definition = graph.statements[number];
    const Expr& element = definition.target;
    Context context = definition.context;
    context.erase(std::ranges::find(context, Region::Kind::kGate, &Region::kind), context.end());
    const std::span inside = std::span(definition.context).subspan(context.size());
    gated |= !inside.empty();
    if (!ExprsOf(inside, Region::Kind::kPlate).empty() || Mentions(element, Op::kState)) return {};
    if (!cavities.empty() && cavities.back().context == context && cavities.back().target == element) continue;
    cavities.push_back(
        {.kind = Kind::kGaussianPrior,
         .target = element,
         .arguments = {AlongWith(graph, element, border.mean), AlongWith(graph, element, border.variance)},
         .defines = linear[number],
         .context = std::move(context),
         .where = definition.where});
  }
  if (gated && cavities.size() > 1) cavities.clear();
  return cavities;
}

/// Whether the observations of the rest read an element of the border at several indices, or twice at one.
bool IsShared(const FactorGraph& rest, int border) {
  std::vector<const Context*> contexts;
  for (const Statement& statement : rest.statements) {
    if (statement.prediction || statement.kind == Kind::kGaussianPrior) continue;
    for (const Expr& element : rest.RandomIn(statement)) {
      if (element.Id() != border) continue;
      const auto is_data = [](const Expr& index) { return Mentions(index, Op::kElement); };
      if (ExprsOf(statement.context, Region::Kind::kPlate).size() > element.Arguments().size() ||
          std::ranges::any_of(element.Arguments(), is_data) ||
          std::ranges::any_of(contexts, [&](const Context* other) { return *other == statement.context; }))
        return true;
    }
    const auto reads = [&](const Expr& element) { return element.Id() == border; };
    if (std::ranges::any_of(rest.RandomIn(statement), reads)) contexts.push_back(&statement.context);
  }
  return false;
}

}  // namespace

std::optional<GaussianSplit> SplitGaussians(FactorGraph graph) {
  if (!graph.initials.empty()) return std::nullopt;
  SeparateDeviations(graph);
  const std::vector<bool> linear = FindLinear(graph);
  std::vector<Statement> block;
  std::vector<Statement> rest;
  std::set<int> in_block;
  std::set<int> in_rest;
  std::set<int> bent;
  std::set<int> unbent;
  bool ties = false;
  double bend = std::numeric_limits<double>::max();
  for (std::size_t i = 0; i < linear.size(); ++i) {
    const Statement& statement = graph.statements[i];
    (linear[i] ? block : rest).push_back(statement);
    for (const Expr& element : graph.RandomIn(statement)) (linear[i] ? in_block : in_rest).insert(element.Id());
    ties |= linear[i] && Ties(graph, statement);
    if (linear[i] || statement.prediction || graph.Derives(statement) || Shifts(graph, statement)) continue;
    const double own = BendOf(graph, statement);
    bend = std::min(bend, own);
    for (const Expr& element : graph.RandomIn(statement)) (own < 0 ? unbent : bent).insert(element.Id());
  }

  const std::vector<std::vector<int>> definitions = graph.Definitions();
  std::vector<GaussianSplit::Border> borders;
  for (const int id : in_block) {
    if (!in_rest.contains(id)) continue;
    if (graph.variables[id].family != Family::kGaussian) return std::nullopt;
    graph.variables[id].kept = true;
    borders.push_back({id, AddTwin(graph, id, "cavity_mean", Variable::Source::kObserved),
                       AddTwin(graph, id, "cavity_variance", Variable::Source::kObserved)});
    borders.back().is_concave = bend >= 0 || (bent.contains(id) && !unbent.contains(id));
    const std::vector<Statement> cavities = CavitiesOf(graph, borders.back(), definitions[id], linear);
    if (cavities.empty()) return std::nullopt;
    rest.insert(rest.begin(), cavities.begin(), cavities.end());
  }
  if (borders.empty()) return std::nullopt;
  graph.statements.clear();
  GaussianSplit split{graph, graph, std::move(borders), ties, bend};
  split.block.statements = std::move(block);
  split.rest.statements = std::move(rest);
  for (const int id : in_block) split.rest.variables[id].kept &= in_rest.contains(id);
  for (GaussianSplit::Border& border : split.borders) border.is_shared = IsShared(split.rest, border.variable);
  split.counts = std::ranges::any_of(split.rest.statements, [](const Statement& statement) {
    return (statement.kind == Kind::kDraw || statement.kind == Kind::kGaussian) && !statement.prediction &&
           statement.target.ValueType() != Type::kBool;
  });
  split.ties_predictions = std::ranges::any_of(split.block.statements, [&](const Statement& statement) {
    return statement.prediction && Ties(graph, statement);
  });
  std::vector<int> shared(split.borders.size());
  std::ranges::transform(split.borders, shared.begin(), &GaussianSplit::Border::variable);
  split.meetings = FindMeetings(split.rest, shared);
  return split;
}

}  // namespace modelc::ir
