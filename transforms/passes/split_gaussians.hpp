#pragma once

#include <optional>
#include <vector>

#include "modelc/transforms/ir/dependencies.hpp"

namespace modelc::ir {

/// A model cut in two for joint EP. Both graphs have the same variables.
struct GaussianSplit {
  /// A scalar Gaussian that both parts touch. The rest sees it with a prior that two arrays of data give.
  struct Border {
    int variable;
    int mean;
    int variance;
    bool is_shared = false;  ///< Several observations of the rest may read one element.
    bool is_concave = true;  ///< Each of those has a bend.
  };

  FactorGraph block;  ///< The linear Gaussian statements.
  FactorGraph rest;
  std::vector<Border> borders = {};
  bool ties = false;  ///< Whether the block could have a loop.

  /// The least operators::Factor::bend in the rest. Negative unless each statement there has one.
  double bend = -1;
  bool counts = false;            ///< Whether the rest observes counts or reals, whose sites may be very precise.
  bool ties_predictions = false;  ///< Whether the block predicts a sum of its Gaussians.
  Meetings meetings = {};         ///< Of the borders in the rest.
};

/// Nothing unless there are linear statements that can be cut from the others. Needs lowered gates.
std::optional<GaussianSplit> SplitGaussians(FactorGraph graph);

}  // namespace modelc::ir
