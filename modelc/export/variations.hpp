#pragma once

// A Csoft model's graph follows the outline of its data: a loop with no turn is left out, rows of one length need no
// table of lengths, and a default is a constant. An export must be ready for other outlines than its example's.

#include <functional>
#include <span>

#include "modelc/csoft_program.hpp"

namespace modelc::csoft {

/// Visits copies of `example` with other outlines, those with the fewest changes first, until `visit` returns false.
/// The model may refuse some of them.
void ForEachVariation(std::span<const Parameter> parameters, const Inputs& example,
                      const std::function<bool(const Inputs&)>& visit);

}  // namespace modelc::csoft
