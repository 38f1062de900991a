#pragma once

#include <span>
#include <vector>

#include "modelc/transforms/ir/message_program.hpp"

namespace modelc::ir {

/// The independent ways to add a number to all the elements of each of the `variables` that no factor of the outermost
/// cycle would feel. Each has an entry for each variable. A cycle with very many variables or ways has none.
std::vector<std::vector<double>> FindShifts(const MessageProgram& program, std::span<const int> variables);

}  // namespace modelc::ir
