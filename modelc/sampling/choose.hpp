#pragma once

#include <optional>

#include "modelc/sampling/sample.hpp"

namespace modelc::sampling {

/// The engine would filter by sampling the whole model once for each turn.
struct SampledInTurns : UnsupportedError {
  using UnsupportedError::UnsupportedError;
};

/// Runs the model on the engine. If it may give way, it may throw SampledInTurns.
using Compiled = std::function<std::vector<csoft::Series>(bool may_give_way)>;

/// The answers of `compiled`, unless a method is named, or the model has no fixed graph, or it is small and compiling
/// it fails, or it gives way to particles that do well. If it is sampled, `report` says so.
std::vector<csoft::Series> Choose(const Job& job, const Compiled& compiled,
                                  std::optional<csoft::SamplingReport>& report);

}  // namespace modelc::sampling
