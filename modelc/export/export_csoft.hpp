#pragma once

#include <string>
#include <string_view>

#include "modelc/csoft_program.hpp"

namespace modelc::csoft {

/// As in ExportOptions.
struct Destination {
  std::string name;
  std::string path;
  int states = 0;
};

/// Writes source that answers as `Program(translation, options)` would, for data that gives the graph that `example`
/// gives.
void Export(std::string_view translation, Inputs example, const EngineOptions& options, const Destination& destination);

}  // namespace modelc::csoft
