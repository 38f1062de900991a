#pragma once

#include <string>
#include <string_view>

#include "modelc/export/interface.hpp"
#include "modelc/export/repertoire.hpp"

namespace modelc::detail {

/// Writes `path`.hpp and `path`.cpp, each whole or not at all. `model` is what the interface's holder restores.
void WriteFiles(const std::string& path, const Interface& interface, std::string_view model,
                const Repertoire& repertoire, Location where);

}  // namespace modelc::detail
