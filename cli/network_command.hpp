#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/output.hpp"
#include "modelc/inference_engine.hpp"

namespace modelc::cli {

/// The options of `modelc network`, which docs/networks.md describes.
struct NetworkRequest {
  std::string file;
  std::vector<std::string> evidence;
  std::optional<std::string> evidence_file;
  std::vector<std::string> soft;
  std::vector<std::string> queries;
  std::optional<std::string> cases_file;
  std::vector<std::string> ignored_columns;
  std::string report;
  bool joint = false;
  bool most_probable = false;
  int samples = 0;
  EngineOptions engine;
  Format format = Format::kTable;
};

/// Returns the exit status, which is 1 if some of the cases could not be answered. Other faults throw.
int RunNetwork(const NetworkRequest& request);

}  // namespace modelc::cli
