#pragma once

// Binds the parameters of a model, by name, to the columns of CSV files and the fields of JSON files.

#include <span>
#include <string>
#include <vector>

#include "modelc/csoft_program.hpp"

namespace modelc::cli {

/// What files leave in doubt. docs/command-line.md describes each.
struct DataOptions {
  std::vector<std::string> categories;         ///< Integer parameters whose values are names, whatever they look like.
  std::vector<std::vector<std::string>> same;  ///< Each lists parameters that share one numbering.
  std::vector<std::string> apart;              ///< Parameters that share a numbering only where `same` says so.
  char decimal_mark = 0;                       ///< '.' or ',', or zero if the cells have to show which.
  Ranks ranks = {};                            ///< Those that split the rows, and run the command together.
};

/// The value of each parameter that a file has. "-" is standard input. Throws if one without a default is in no file,
/// or if any is in two. Whatever it has to guess, it says so on standard error. Several ranks split the rows of the
/// largest CSV file, and each reads all of the others.
csoft::Inputs BindData(std::span<const csoft::Parameter> parameters, std::span<const std::string> files,
                       const DataOptions& options = {});

}  // namespace modelc::cli
