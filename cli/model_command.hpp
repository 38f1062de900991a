#pragma once

// What the commands on a Csoft model have in common.

#include <functional>
#include <string>
#include <vector>

#include "cli/directives.hpp"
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

/// Unless an option has named an algorithm, takes the one that a directive names.
inline void DefaultTo(Method directed, ModelRequest& request) {
  if (request.engine.algorithm != Algorithm::kAutomatic) return;
  request.engine.algorithm = directed.algorithm;
  request.engine.widen = directed.widen;
}

csoft::Inputs ReadData(const ModelRequest& request, const csoft::Program& program);
/// What --set gives, and a few rows for each other parameter that has no default.
csoft::Inputs MakeUpData(const ModelRequest& request, const csoft::Program& program);

/// As RequireWritable, for an output of a run of this model.
void CheckOutput(const ModelRequest& request, const csoft::Program& program, const char* option,
                 const std::string& output);

}  // namespace modelc::cli
