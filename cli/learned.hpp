#pragma once

// What `modelc run --save` writes and `modelc predict` reads: JSON with a field for each parameter of `Predict` that
// learning gives, and the field "modelc" for the version, the names and the columns.

#include <span>
#include <string>

#include "cli/named_data.hpp"

namespace modelc::cli {

/// A run of `Model`.
struct Lesson {
  std::string file;
  const Directives& directives;
  const Sources& sources;
  const csoft::Inputs& inputs;
  std::span<const csoft::Series> results;
};

/// `wanted` are the parameters of `Predict`.
std::string FormatLearned(const Lesson& lesson, std::span<const csoft::Parameter> wanted);

struct Learned {
  csoft::Inputs values;
  std::vector<Numbering> numberings;
  std::vector<std::string> numbers;  ///< The integer parameters that held no names.
  std::map<std::string, std::vector<std::string>> columns;
};

/// Throws FileError if it is damaged, newer than this release, or from another model than that of `model_file`.
Learned ReadLearned(const std::string& path, const std::string& model_file, std::span<const csoft::Parameter> wanted);

}  // namespace modelc::cli
