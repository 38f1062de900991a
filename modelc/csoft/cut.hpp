#pragma once

// Finds the variables at which a model's rows meet the rest of it.

#include "modelc/csoft/built_model.hpp"
#include "modelc/csoft/graph.hpp"

namespace modelc::csoft {

/// Rank 0 has the whole model, with its own rows. Each other rank has only its rows, and the variables that they read.
struct Cut {
  struct Variable {
    Array* array;
    /// If it is drawn from a known prior, that takes the place of its definition. Otherwise these are flat, and on
    /// rank 0 the other ranks' messages weigh the variable as it is defined.
    AnyPriors priors;
    bool is_root;
  };

  std::vector<Variable> shared;
  /// Values that are computed once, outside the rows, and the shared elements that hold them.
  Substitution kept;
};

/// `statements` are those in the plate over the rows. VMP has no beliefs for values that are computed from others, so
/// with `at_draws` every rank computes those for itself.
Cut FindCut(Graph& graph, std::span<const Statement> statements, bool at_draws);

}  // namespace modelc::csoft
