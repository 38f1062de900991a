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

/// The draw, if any, by which each row of a mixture chooses between components that have the same prior. All the
/// discrete draws must be such, and independent given the continuous ones.
const Statement* FindChoiceOfAlike(const FactorGraph& graph);

}  // namespace modelc::ir
