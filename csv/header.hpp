#pragma once

// Finds the header of a table and its separator, under any title.

#include <cstddef>
#include <functional>
#include <span>
#include <string>

#include "csv/rows.hpp"

namespace modelc::csv {

/// The header is among this many lines at the start.
inline constexpr std::size_t kHeaderLines = 101;

struct Header {
  Row row{};
  char separator = ',';
  int known = 0;  ///< How many of its headings the reader knows.
  bool has_text_above = false;
};

int FilledCells(const Row& row);

/// The first line with a known heading. One that holds nothing else is a title if a later line has several. If no line
/// has any, it is the widest.
Header FindHeader(std::span<const Line> lines, const std::function<bool(const std::string&)>& is_known);

}  // namespace modelc::csv
