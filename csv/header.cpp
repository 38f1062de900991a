#include "csv/header.hpp"

#include <algorithm>
#include <utility>

#include "csv/cells.hpp"

namespace modelc::csv {
namespace {

/// Under the separator that gives it the most known headings, or else the most fields.
Header AsHeader(const Line& line, const std::function<bool(const std::string&)>& is_known) {
  Header best;
  for (const char separator : {',', ';', '\t', '|'}) {
    ForEachRow({&line, 1}, separator, Quotes::kLenient, [&](const Row& row) {
      const int known = std::ranges::count_if(row.fields, is_known);
      if (std::pair(known, row.fields.size()) > std::pair(best.known, best.row.fields.size())) {
        best = {row, separator, known};
      }
    });
  }
  return best;
}

}  // namespace

int FilledCells(const Row& row) {
  return static_cast<int>(row.fields.size() - std::ranges::count_if(row.fields, IsBlank));
}

Header FindHeader(std::span<const Line> lines, const std::function<bool(const std::string&)>& is_known) {
  Header lone;
  Header widest;
  for (const Line& line : lines.first(std::min(lines.size(), kHeaderLines))) {
    Header header = AsHeader(line, is_known);
    header.has_text_above = FilledCells(widest.row) > 0;
    const int filled = FilledCells(header.row);
    if (header.known > 1 || (header.known == 1 && filled > 1 && lone.known == 0)) return header;
    if (header.known == 1 && lone.known == 0) lone = header;
    if (filled > FilledCells(widest.row)) widest = std::move(header);
  }
  return lone.known > 0 ? lone : widest;
}

}  // namespace modelc::csv
