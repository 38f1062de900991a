#pragma once

#include "modelc/transforms/emit/emit_routine.hpp"

namespace modelc::ir {

/// Writes the body of a method that runs the cases of a flat gate. It then replaces the gate's `sites`, or if `weighs`
/// adds its terms to the evidence.
void EmitFlatGate(Spelling& spelling, RoutineEmitter& routines, CodeWriter& out, const Kernel& gate,
                  const std::vector<std::string>& sites, bool weighs);

}  // namespace modelc::ir
