#pragma once

#include "modelc/csoft/syntax.hpp"

namespace modelc::csoft {

/// Puts the library's small functions in place of their calls, and removes the slots and temporaries that this leaves,
/// so that `players[i]` is one kElement and a loop over a vector steps a pointer. Then it drops the functions that
/// nothing reaches. Each slot must have one kBind at most.
void Simplify(Syntax& syntax);

}  // namespace modelc::csoft
