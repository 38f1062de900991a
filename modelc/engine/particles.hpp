#pragma once

#include "modelc/engine/sampled_session.hpp"
#include "modelc/sampling/sample.hpp"

namespace modelc::detail {

/// By the particle method that the options name.
Drawn RunParticles(ground::Sites& sites, std::span<const ground::Term> asked, const EngineOptions& options,
                   double most_work, Location where);
Drawn ToDrawn(sampling::Answer answer);

}  // namespace modelc::detail
