#pragma once

#include <optional>

#include "modelc/transforms/ir/factor_graph.hpp"

namespace modelc::ir {

/// A constraint that a random real lies above or below a known one.
struct Bound {
  Expr value;
  Expr limit;
  bool is_lower;
};

std::optional<Bound> AsBound(const FactorGraph& graph, const Statement& statement);

}  // namespace modelc::ir
