#pragma once

#include "modelc/transforms/emit/emit_rows.hpp"

namespace modelc::ir {

/// Writes the method that updates the variable of that block.
void EmitBlock(Spelling& spelling, TermEmitter& terms, RowEmitter& rows, CodeWriter& out, int number);

}  // namespace modelc::ir
