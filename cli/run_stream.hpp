#pragma once

#include "cli/model_command.hpp"

namespace modelc::cli {

/// Filters the CSV rows of standard input, and prints what each lets the model infer.
void RunStream(const ModelRequest& request, csoft::Program& program);

}  // namespace modelc::cli
