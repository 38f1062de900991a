#pragma once

#include <cstdint>

#include "modelc/transforms/ir/factor_graph.hpp"

namespace modelc::ir {

/// The kind of elimination that answers a whole model exactly.
struct Exactness {
  enum class Kind : std::uint8_t { kNeither, kTables, kLinear };

  Kind kind = Kind::kNeither;
  int obstacle = kNone;  ///< If there is none: a statement that is in the way.
};

/// Whether the statement can be part of a linear Gaussian model.
bool IsLinear(const FactorGraph& graph, const Statement& statement);

/// Needs lowered gates.
Exactness ExactnessOf(const FactorGraph& graph);

/// For each variable, whether some observation or constraint depends on it.
std::vector<bool> FindInformed(const FactorGraph& graph);
/// Whether the statement is an observation or a constraint, or defines such a variable.
bool IsInformed(const FactorGraph& graph, const Statement& statement, const std::vector<bool>& informed);

}  // namespace modelc::ir
