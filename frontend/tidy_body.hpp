#pragma once

#include "modelc/csoft/syntax.hpp"

namespace modelc::csoft {

/// Rewrites a body to fewer nodes with the same meaning. Each slot must have one kBind at most. The cells of the user's
/// variables stay.
void TidyBody(Function& function);

}  // namespace modelc::csoft
