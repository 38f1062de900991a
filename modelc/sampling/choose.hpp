#pragma once

#include <optional>

#include "modelc/sampling/sample.hpp"

namespace modelc::sampling {

/// The answers of `compiled`, unless a method is named, or the model has no fixed graph, or it is small and compiling
/// it fails or gives answers that samples disprove. If it is sampled, `report` says so.
std::vector<csoft::Series> Choose(const Job& job, const std::function<std::vector<csoft::Series>()>& compiled,
                                  std::optional<csoft::SamplingReport>& report);

}  // namespace modelc::sampling
