#include "modelc/engine/failures.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace modelc::detail {

using ir::Statement;
using ir::Variable;
using kernel::Status;

namespace {

constexpr const char* kContradictionFix = "correct the data, remove one of the constraints, or allow for noise";

/// " on 'a' and 'b'": the variables that the user has named, looking through the nameless ones.
std::string Subjects(const ir::FactorGraph& graph, const Statement& statement) {
  const std::vector<std::vector<int>> definitions = graph.Definitions();
  std::vector<int> named;
  std::vector<int> seen;
  std::vector<const Statement*> pending{&statement};
  constexpr std::size_t kMostNames = 6;
  constexpr std::size_t kMostSeen = 64;
  const auto note = [&](const ir::Expr& element) {
    const int id = element.Id();
    if (std::ranges::count(seen, id) > 0 || seen.size() >= kMostSeen || named.size() >= kMostNames) return;
    seen.push_back(id);
    const Variable& variable = graph.variables[id];
    if (!variable.name.empty() || variable.kept) return named.push_back(id);
    for (const int definition : definitions[id]) pending.push_back(&graph.statements[definition]);
  };
  for (std::size_t i = 0; i < pending.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows.
    if (pending[i]->defines) note(pending[i]->target);
    VisitReads(*pending[i], note);
  }
  std::vector<std::string> names;
  names.reserve(named.size());
  for (const int id : named) names.push_back(graph.Describe(id));
  return names.empty() ? "" : fmt::format(" on {}", fmt::join(names, " and "));
}

std::string Contradicts(const ir::FactorGraph& graph, const Statement& statement) {
  return fmt::format(
      "this statement{} contradicts the other observations and constraints: together they have probability zero",
      Subjects(graph, statement));
}

/// The observations of the statement at the current indices, or else the statement itself.
std::string Observations(BoundData& data, const Statement& statement) {
  std::vector<std::string> facts;
  const std::vector<std::vector<int>> definitions = data.graph.Definitions();
  const auto note = [&](const ir::Expr& part) {
    if (!part.Is(ir::Op::kElement) || !part.IsScalar() || definitions[part.Id()].empty() ||
        data.graph.variables[part.Id()].source != Variable::Source::kObserved)
      return;
    // Indices that hold a state, or stand in a part that is not read, may not be valid here.
    const bool plain = std::ranges::all_of(part.Arguments(), [](const ir::Expr& index) {
      return index.Is(ir::Op::kConstant) || index.Is(ir::Op::kIndex);
    });
    if (!plain && part != statement.target) return;
    const std::string fact = fmt::format("{} is {}", data.DescribeValue(part), StateName(part, data.Evaluate(part)));
    if (std::ranges::count(facts, fact) == 0) facts.push_back(fact);
  };
  note(statement.target);
  if (statement.kind != Statement::Kind::kReduce && statement.kind != Statement::Kind::kDiscrete)
    VisitReads(statement, note);
  if (facts.empty()) return fmt::format("the statement{}{}", Subjects(data.graph, statement), data.Circumstances());
  return fmt::format("{}", fmt::join(facts, " and "));
}

}  // namespace

void ThrowContradiction(const ir::FactorGraph& graph, int number) {
  throw ContradictionError(graph.statements[number].where, Contradicts(graph, graph.statements[number]),
                           kContradictionFix);
}

void ThrowContradiction(BoundData& data, const std::vector<Instance>& culprits, Location where) {
  constexpr std::size_t kMostListed = 12;
  if (culprits.empty())
    throw TracedContradiction(where, "every state of the model has the weight zero", "check its tables and weights");
  std::vector<std::string> parts;
  std::vector<Index> indices;
  for (const auto [number, ordinal] : std::span(culprits).last(std::min(culprits.size(), kMostListed))) {
    const Statement& statement = data.graph.statements[number];
    std::string part = "the statement" + Subjects(data.graph, statement);
    Index seen = 0;
    data.Walk(statement.context, statement.where, [&, wanted = ordinal] {
      if (seen++ != wanted) return;
      part = Observations(data, statement);
      for (const ir::Expr& plate : ExprsOf(statement.context, ir::Region::Kind::kPlate))
        indices.push_back(data.IndexOf(plate.Id()));
    });
    parts.push_back(fmt::format("{} ({})", part, statement.where.Short()));
  }
  const Statement& last = data.graph.statements[culprits.back().statement];
  TracedContradiction error(last.where,
                            fmt::format("{}. Involved are: {}{}", Contradicts(data.graph, last), fmt::join(parts, "; "),
                                        culprits.size() > kMostListed ? "; and more" : ""),
                            kContradictionFix);
  if (culprits.size() <= kMostListed) error.indices = std::move(indices);
  throw error;
}

void ThrowUnconverged(const ir::GeneratedSource& source, const Status& status, int max_sweeps, Location where) {
  const ir::FactorGraph& graph = source.graph;
  std::vector<std::string> names;
  for (const int number : status.unsettled) {
    if (number != Status::kNone) names.push_back(graph.Describe(source.stored[number]));
  }
  if (names.empty()) {
    throw ConvergenceError(
        where, "message passing gave no finite answer for this model",
        "give every variable a proper prior, and rescale numbers that are near the limits of a double");
  }
  throw ConvergenceError(
      where,
      fmt::format("the beliefs of {} reach no fixed point within {} sweeps, even with damping",
                  fmt::join(names, " and "), max_sweeps),
      graph.variables[source.stored[status.unsettled[0]]].where, "the first is made here",
      "give these variables tighter priors, add noise to exact constraints on them, or raise max_sweeps");
}

void ThrowUnfinished(const ir::GeneratedSource& source, const runtime::Ending& ending, Location where) {
  using End = runtime::Ending::Kind;
  if (ending.kind == End::kNotFinite) ThrowUnconverged(source, {}, 0, where);
  if (ending.kind == End::kInfeasible) {
    throw ConvergenceError(
        where, "no state was found that meets all the observations and constraints",
        "check that they can all hold, give a start with InitialiseTo, or use Algorithm::kExpectationPropagation");
  }
  const int variable = source.mean_field.blocks[std::max(ending.worst_block, 0)].variable;
  const std::string name = source.graph.Describe(variable);
  const std::string cause =
      source.mean_field.sampling
          ? fmt::format(
                "the chains have not mixed after {} draws each: {} has {:.0f} effective samples, and R-hat reaches "
                "{:.3g}",
                ending.sweeps, name, ending.effective_samples, ending.r_hat)
          : fmt::format("the beliefs of {} reach no fixed point within {} sweeps", name, ending.sweeps);
  throw ConvergenceError(where, cause, source.graph.variables[variable].where, "it is made here",
                         "give it a tighter prior, raise max_sweeps, or set sweeps to accept what that many give");
}

}  // namespace modelc::detail
