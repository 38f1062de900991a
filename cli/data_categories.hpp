#pragma once

// Decides which parameters hold the same kind of names, and numbers those.

#include <span>

#include "cli/data_values.hpp"
#include "cli/model_data.hpp"

namespace modelc::cli {

/// Renumbers the inputs that hold names, from zero in alphabetical order, and sets their `categories`.
void NumberCategories(std::span<Values> values, const DataOptions& options);

/// Gives the inputs one numbering: `names`, and then the others in order, with those that are numbers by value.
void ExtendNumbering(const std::vector<csoft::Input*>& members, std::vector<std::string> names);

}  // namespace modelc::cli
