#include "modelc/transforms/emit/own_states.hpp"

#include <fmt/core.h>

namespace modelc::ir {

std::optional<OwnStates> OwnStates::Of(Spelling& spelling, const Operator& op, std::span<const Expr> arguments) {
  const FactorGraph& graph = spelling.graph;
  if (arguments.size() < 2 || op.arguments[0].family != Family::kInt || !graph.IsRandom(arguments[0]))
    return std::nullopt;
  const Variable& variable = graph.variables[arguments[0].Id()];
  OwnStates states;
  states.of_variable_ = variable.capacity;
  states.of_operator_ =
      op.arguments[1].family == Family::kDirichlet ? CapacityFor(graph.ShapeOf(arguments[1]).rows) : variable.capacity;
  if (!variable.negative && states.of_operator_ == states.of_variable_) return std::nullopt;
  states.first_state_ = spelling.Spell(graph.FirstState(arguments[0]));
  return states;
}

std::string OwnStates::ToOperator(const std::string& weights) const {
  return fmt::format("Renumbered<{}>({}, -({}), {{}})", of_operator_, weights, first_state_);
}

std::string OwnStates::ToVariable(const std::string& weights, const std::string& rest) const {
  return fmt::format("Renumbered<{}>({}, {}, {})", of_variable_, weights, first_state_, rest);
}

}  // namespace modelc::ir
