#pragma once

// The passes that make and tune the loop program. Each is defined in the file of its name.

#include "modelc/transforms/ir/loop_program.hpp"

namespace modelc::ir {

/// Needs a schedule. Gives each kernel one loop in each of its phases, with just the messages that the phase needs.
LoopProgram OrderMessages(MessageProgram messages, const Target& target);

/// Runs leaves over the same plate in one loop, and inside a chain's loop where they feed it.
LoopProgram FuseLoops(LoopProgram program);

/// Lists the variables that need beliefs, the tables that are worth keeping as matrices, and the chains whose steps can
/// pass their beliefs on in registers.
LoopProgram PlanStorage(LoopProgram program);

/// Gives SIMD lanes to each kernel of a cycle whose rows can run in any order, and to a tree's kernels that integrate.
LoopProgram Vectorise(LoopProgram program);

}  // namespace modelc::ir
