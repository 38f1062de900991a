#pragma once

// What the commands on a Csoft model have in common.

#include <functional>
#include <string>
#include <vector>

#include "cli/named_data.hpp"
#include "modelc/csoft_program.hpp"

namespace modelc::cli {

/// The options that docs/command-line.md describes.
struct ModelRequest {
  std::string file;
  csoft::SourceOptions source;
  std::vector<std::string> data_files;
  DataOptions data;
  Sources sources;
  EngineOptions engine;
};

/// Translates the model and calls `work` on it, showing progress. Prints any error, and returns the exit status.
int WithModel(const ModelRequest& request, const std::function<void(csoft::Program&)>& work);

csoft::Inputs ReadData(const ModelRequest& request, const csoft::Program& program);

/// Finds before a long run what would stop its results from being written, or make them replace an input.
void CheckOutput(const ModelRequest& request, const csoft::Program& program, const std::string& output);

}  // namespace modelc::cli
