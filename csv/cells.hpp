#pragma once

// What people mean by the text of a cell.

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace modelc::csv {

inline bool IsBlank(std::string_view cell) {
  return std::ranges::all_of(cell, [](char c) { return c == ' ' || c == '\t'; });
}

/// Whether the cell is one of the lower-case `words`, in any letter case.
bool IsOneOf(std::string_view cell, std::initializer_list<std::string_view> words);

/// Whether it is how R, pandas, a database or a spreadsheet writes a missing value.
bool MarksMissing(std::string_view cell);

/// TRUE, t, Yes, y and 1, or their opposites.
std::optional<bool> ParseTruth(std::string_view cell);

/// The heading in lower case, without what only parts its words, so that "Home Team" is home_team and x[1] is x1.
std::string HeadingKey(std::string_view heading);

}  // namespace modelc::csv
