#pragma once

#include <string>

#include "cli/model_command.hpp"

namespace modelc::cli {

struct ExportRequest : ModelRequest {
  std::string output;      ///< By default the model's name with "_model", in the working folder.
  std::string class_name;  ///< By default the last part of that, in CamelCase.
  std::string depfile;
  int states = 0;
};

/// `modelc export`. Returns the exit status.
int ExportModel(const ExportRequest& request);

}  // namespace modelc::cli
