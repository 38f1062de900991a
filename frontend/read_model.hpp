#pragma once

#include <optional>
#include <string>
#include <vector>

#include "modelc/csoft/syntax.hpp"

namespace modelc::csoft {

/// Parses a file with Clang, and translates what its `Model` reaches. `flags` are Clang's. If that fails, the
/// diagnostics are on standard error.
std::optional<Syntax> ReadModel(const std::string& file, const std::vector<std::string>& flags);

}  // namespace modelc::csoft
