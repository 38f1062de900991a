#pragma once

#include <vector>

#include "modelc/transforms/ir/factor_graph.hpp"

namespace modelc::ir {

/// The single draws that keep a model from being linear Gaussian, such as variances and coefficients of random values.
struct Hyperparameters {
  std::vector<int> draws;     ///< The statements that define them.
  bool govern_draws = false;  ///< Whether one of them acts on an array that is not observed.
};

/// Needs lowered gates.
Hyperparameters FindHyperparameters(const FactorGraph& graph);

/// The operators::Factor::bend of the statement's operator, if it has one Gaussian argument. Otherwise negative.
double BendOf(const FactorGraph& graph, const Statement& statement);
/// Whether all that is observed depends on a linear Gaussian model, through statements that have a bend.
bool IsLatentGaussian(const FactorGraph& graph);

}  // namespace modelc::ir
