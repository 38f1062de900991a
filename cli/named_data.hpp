#pragma once

// Data whose columns need not have the names of the parameters, and whose names may have a numbering already.

#include <map>
#include <span>
#include <string>
#include <vector>

#include "cli/directives.hpp"
#include "cli/model_data.hpp"

namespace modelc::cli {

/// What --column and --set say, by parameter.
struct Sources {
  std::map<std::string, std::vector<std::string>> columns;
  std::map<std::string, std::string> settings;
};

/// As BindData. The names that a numbering does not yet have are numbered after its own.
csoft::Inputs BindNamedData(std::span<const csoft::Parameter> parameters, std::span<const std::string> files,
                            const DataOptions& options, const Sources& sources, std::span<const Numbering> numberings);

}  // namespace modelc::cli
