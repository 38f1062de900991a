#pragma once

#include <optional>
#include <string>

#include "cli/model_command.hpp"
#include "cli/output.hpp"

namespace modelc::cli {

struct RunRequest : ModelRequest {
  std::optional<Format> format;  ///< By default what the extension of `output` says, or else a table.
  std::string output = "-";
  std::string draws;
  std::string report;
  bool streams = false;
};

/// `modelc run`. Returns the exit status.
int RunModel(const RunRequest& request);

}  // namespace modelc::cli
