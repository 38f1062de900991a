#include "csv/rows.hpp"

#include <csv.h>

#include <algorithm>
#include <memory>
#include <utility>

namespace modelc::csv {
namespace {

/// What libcsv's callbacks gather. Rows are visited outside them, so that no exception crosses C code.
struct Gathered {
  Row row{};  ///< Its strings keep their storage from one row to the next.
  std::size_t count = 0;
  bool complete = false;
};

void EndField(void* bytes, std::size_t size, void* state) {
  Gathered& gathered = *static_cast<Gathered*>(state);
  if (gathered.count == gathered.row.fields.size()) gathered.row.fields.emplace_back();
  std::string& field = gathered.row.fields[gathered.count++];
  field.clear();
  field.append(static_cast<const char*>(bytes), size);
}

void EndRow(int /*ending*/, void* gathered) { static_cast<Gathered*>(gathered)->complete = true; }

}  // namespace

std::vector<Line> SplitLines(std::string_view text) {
  std::vector<Line> lines;
  const bool has_returns = text.find('\r') != std::string_view::npos;
  const auto ends_line = [](char c) { return c == '\r' || c == '\n'; };
  while (!text.empty()) {
    const std::size_t found = has_returns ? std::ranges::find_if(text, ends_line) - text.begin() : text.find('\n');
    const std::size_t ending = std::min(found, text.size() - 1);
    const std::size_t length = ending + (text.substr(ending, 2) == "\r\n" ? 2 : 1);
    lines.push_back({static_cast<int>(lines.size()) + 1, text.substr(0, length)});
    text.remove_prefix(length);
  }
  return lines;
}

void ForEachRow(std::span<const Line> lines, char separator, Quotes quotes, const std::function<void(Row&)>& visit) {
  csv_parser parser{};
  csv_init(&parser, quotes == Quotes::kStrict ? CSV_STRICT | CSV_STRICT_FINI : 0);
  const std::unique_ptr<csv_parser, decltype(&csv_free)> release(&parser, csv_free);
  csv_set_delim(&parser, separator);

  Gathered gathered;
  const auto finish = [&](bool parsed) {
    if (!parsed) {
      throw InputError(gathered.row.line, "a quotation mark is out of place or never closed",
                       "enclose the whole field in quotation marks, and double any inside it");
    }
    if (!gathered.complete) return;
    gathered.row.fields.resize(std::exchange(gathered.count, 0));
    visit(gathered.row);
    gathered.row.line = gathered.row.blank_lines_above = 0;
    gathered.complete = false;
  };
  for (const auto& [number, text] : lines) {
    if (gathered.row.line == 0) {
      if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) {
        ++gathered.row.blank_lines_above;
        continue;
      }
      gathered.row.line = number;
    }
    finish(csv_parse(&parser, text.data(), text.size(), EndField, EndRow, &gathered) == text.size());
  }
  finish(csv_fini(&parser, EndField, EndRow, &gathered) == 0);
}

}  // namespace modelc::csv
