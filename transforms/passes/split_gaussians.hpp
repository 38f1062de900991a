#pragma once

#include <optional>
#include <vector>

#include "modelc/transforms/ir/factor_graph.hpp"

namespace modelc::ir {

/// A model cut in two for joint EP. Both graphs have the same variables.
struct GaussianSplit {
  /// A scalar Gaussian that both parts touch. The rest sees it with a prior that two arrays of data give.
  struct Border {
    int variable;
    int mean;
    int variance;
  };

  FactorGraph block;  ///< The linear Gaussian statements.
  FactorGraph rest;
  std::vector<Border> borders = {};
  /// The least operators::Factor::bend in the rest. Negative unless each statement there has one.
  double bend = -1;
};

/// Nothing unless linear statements tie Gaussians together, and can be cut from the others. Needs lowered gates.
std::optional<GaussianSplit> SplitGaussians(FactorGraph graph);

}  // namespace modelc::ir
