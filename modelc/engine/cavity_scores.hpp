#pragma once

#include <optional>

#include "modelc/engine/session.hpp"
#include "modelc/model_check.hpp"

namespace modelc::detail {

/// Scores each observation by its cavity in the answer of elimination, quadrature or EP. The totals are left out.
/// Nothing if those are in grave doubt, or unless each observation is a number that depends on one Gaussian, and in a
/// large model on single reals too.
std::optional<ModelCheck> ScoreByCavities(Snapshot snapshot, const EngineOptions& options, Location where);

}  // namespace modelc::detail
