#pragma once

// Decides which parameters hold the same kind of names, and numbers those.

#include <span>

#include "cli/data_values.hpp"
#include "cli/model_data.hpp"

namespace modelc::cli {

/// What two spellings of one name are likely to share. It also sorts them.
std::string Likeness(const std::string& name);

/// Renumbers the inputs that hold names, from zero in alphabetical order, and sets their `categories`.
void NumberCategories(std::span<Values> values, const DataOptions& options);

}  // namespace modelc::cli
