#pragma once

#include "modelc/inference_engine.hpp"

namespace modelc::ground {

/// What a sampler gives: one sample for each term that was asked for, in order.
struct Drawn {
  std::vector<WeightedSample> samples;
  InferenceReport report;
  double log_evidence = 0;       ///< NaN if there is none.
  bool may_have_missed = false;  ///< A rare event that the terms depend on.
};

/// Sampling would take more work or memory than it may.
struct OutOfWork : ConvergenceError {
  using ConvergenceError::ConvergenceError;
};
/// A flat prior leaves the posterior improper.
struct ImproperPosterior : ConvergenceError {
  using ConvergenceError::ConvergenceError;
};

}  // namespace modelc::ground
