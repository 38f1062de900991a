#pragma once

// How well a model predicts its own observations. docs/choosing.md explains the figures.

#include <vector>

#include "modelc/inference_engine.hpp"

namespace modelc {

/// One observed number.
struct CheckedObservation {
  Location where;
  double value = 0;
  /// Simulated values. Those of different observations belong together. The first is empty if the prior is improper.
  std::vector<double> from_prior;
  std::vector<double> from_posterior;
  /// Its log density given all the others. The first entry of a vector has that of the whole.
  double leave_one_out = 0;
};

struct ModelCheck {
  std::vector<CheckedObservation> observations;
  double leave_one_out = 0;  ///< The sum. Of two models of the same data, the one with the higher predicts better.
  double leave_one_out_error = 0;  ///< Its standard error over the observations.
  int unreliable = 0;              ///< How many of its terms rest on too few samples, or have no proper cavity.
};

/// Samples the model that holds the variable, whatever algorithm the options name. One of over 200,000 numbers that has
/// cavities gets only its scores.
ModelCheck CheckModel(const AnyVariable& variable, const EngineOptions& options = {},
                      Location where = std::source_location::current());

/// The same with no simulations. The scores of a large or linear Gaussian model come from its cavities, with no
/// samples.
ModelCheck LeaveOneOut(const AnyVariable& variable, const EngineOptions& options = {},
                       Location where = std::source_location::current());

}  // namespace modelc
