#pragma once

#include <string>
#include <vector>

#include "cli/model_command.hpp"

namespace modelc::cli {

struct ExplainRequest : ModelRequest {
  std::vector<std::string> passes;  ///< If any are named, or "all", the model is shown after these instead.
};

/// `modelc explain`. Returns the exit status.
int ExplainModel(ExplainRequest request);

}  // namespace modelc::cli
