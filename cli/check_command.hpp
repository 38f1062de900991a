#pragma once

#include <string>

#include "cli/model_command.hpp"

namespace modelc::cli {

struct CheckRequest : ModelRequest {
  std::string draws;
};

/// `modelc check`. Returns the exit status.
int CheckModel(CheckRequest request);

}  // namespace modelc::cli
