#pragma once

// Ways in which a model's posterior has several equal peaks, among which EP does badly.

#include <set>

#include "modelc/transforms/ir/factor_graph.hpp"

namespace modelc::ir {

/// The random variables that are drawn, and that something observed depends on.
std::set<int> InformedDraws(const FactorGraph& graph);

/// The statement, if any, that sums products of Gaussians whose signs could all be flipped, as in a matrix
/// factorisation. EP averages over the two signs, and so learns nothing.
const Statement* FindSymmetricSum(const FactorGraph& graph);

/// How the rows of a mixture choose between its components.
struct Choice {
  /// Null unless there are discrete draws, and each depends only on continuous ones.
  const Statement* draw = nullptr;
  bool are_alike = false;   ///< The components have the same prior.
  bool has_groups = false;  ///< The data picks among continuous unknowns too, so that some may have few rows.
};

Choice FindChoice(const FactorGraph& graph);

}  // namespace modelc::ir
