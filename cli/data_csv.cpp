// Reads parameters from the columns of a CSV file.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "cli/data_readers.hpp"
#include "cli/output.hpp"
#include "csv/cells.hpp"
#include "csv/header.hpp"
#include "modelc/network/names.hpp"
#include "modelc/ranks/packing.hpp"

namespace modelc::cli {
namespace {

using csv::HeadingKey;
using csv::InputError;
using network::Quoted;

/// The place that a heading has among a parameter's columns: 0 for its only one, or 2 for x2 where x has two indices.
std::optional<int> PlaceOf(const std::string& heading, const Values& values) {
  const std::string key = HeadingKey(heading);
  const std::string name = HeadingKey(values.Parameter().name);
  if (key.empty() || !key.starts_with(name)) return std::nullopt;
  const std::string suffix = key.substr(name.size());
  if (values.Rank() != 2) return suffix.empty() ? std::optional(0) : std::nullopt;
  if (suffix.empty()) return 0;
  const bool numbered = suffix.size() <= 6 && suffix.find_first_not_of("0123456789") == std::string::npos;
  return numbered ? std::optional(std::stoi(suffix)) : std::nullopt;
}

csv::Header FindHeader(std::span<const csv::Line> lines, std::span<const Values> values) {
  return csv::FindHeader(lines, [&](const std::string& heading) {
    return std::ranges::any_of(values, [&](const Values& one) { return PlaceOf(heading, one).has_value(); });
  });
}

[[noreturn]] void FailInFile(const std::string& name, const InputError& error, std::int64_t skipped) {
  throw FileError({}, fmt::format("{}:{}: {}", name, error.line + (error.line > 1 ? skipped : 0), error.cause),
                  error.fix);
}

class CsvReader {
 public:
  CsvReader(const std::string& name, std::string_view text, std::span<Values> values, char decimal_mark)
      : name_(name),
        text_(text),
        values_(values),
        lines_(csv::SplitLines(text, csv::kHeaderLines)),
        numbers_(decimal_mark) {
    header_ = FindHeader(lines_, values);
    // With one column there is no separator to find, and a comma may be the decimal mark.
    if (header_.row.fields.size() == 1 && decimal_mark == ',') header_.separator = ';';
  }

  /// With a `file`, the text is only its start, and the rows are this rank's part of it.
  std::vector<std::string> Read(SplitFile* file = nullptr, const Ranks& ranks = {}) {
    std::vector<std::string> others = ChooseColumns();
    if (bound_.empty()) return others;
    if (header_.has_text_above) {
      Tell(fmt::format("warning: {}: this line is the header, and the text above it is ignored", At(header_.row.line)));
    }
    const std::string_view heading_line = lines_[header_.row.line - 1].text;
    const int line = header_.row.line + 1;
    std::size_t borrowed = 0;
    if (file == nullptr) {
      ReadRows({heading_line.end(), text_.end()}, line);
    } else {
      const SplitFile::Part part = file->Read(heading_line, ranks);
      skips_arrays_ = true;
      ReadRows(part.first_row, line);
      skips_arrays_ = false;
      borrowed = rows_;
      ReadRows(part.text, static_cast<int>(line + part.lines_above));
      HearOtherParts(ranks, rows_ > borrowed);
    }
    if (empty_line_ != 0)
      Warn(At(empty_line_) + ": empty rows, such as this, are read as missing values", "remove them if they are not");
    if (rows_ == 0) throw InputError(header_.row.line, "no row follows the header", "add the data below it");
    if (total_line_ != 0) FailAsTotal();
    CheckDecimalMarks();
    for (const Bound& bound : bound_) {
      Values& values = *bound.values;
      values.input.is_part = file != nullptr && values.Rank() > 0;
      InColumn(header_.row.line, bound.positions[0], [&] {
        if (values.input.is_part) values.JoinParts(ranks);
        if (values.Rank() > 0) values.AddLength(0, rows_ - borrowed);
      });
    }
    return others;
  }

 private:
  struct Bound {
    Values* values;
    std::vector<std::size_t> positions;
    std::string only_cell;  ///< Of a parameter that is no array.
  };

  std::string At(int line) const { return fmt::format("{}:{}", name_, line); }

  template <typename Work>
  void InColumn(int line, std::size_t position, const Work& work) const try {
    work();
  } catch (const InputError& error) {
    throw InputError(line,
                     fmt::format("column {}, {}: {}", position + 1, Quoted(header_.row.fields[position]), error.cause),
                     error.fix);
  }

  /// The columns of one parameter by their places. An exact name wins, so that n and N can both be parameters.
  std::map<int, std::size_t> ColumnsOf(const Values& values) const {
    const std::vector<std::string>& headings = header_.row.fields;
    const std::string& name = values.Parameter().name;
    const bool has_exact = values.Rank() != 2 && std::ranges::count(headings, name) > 0;
    std::map<int, std::size_t> columns;
    for (std::size_t position = 0; position < headings.size(); ++position) {
      const std::string& heading = headings[position];
      const std::optional<int> place = PlaceOf(heading, values);
      const auto names_it = [&](const Values& other) { return other.Parameter().name == heading; };
      if (!place || (heading != name && (has_exact || std::ranges::any_of(values_, names_it)))) continue;
      if (const auto [earlier, added] = columns.emplace(*place, position); !added) {
        throw InputError(header_.row.line,
                         fmt::format("columns {} and {} are both '{}'", earlier->second + 1, position + 1, name),
                         "remove or rename one of them");
      }
    }
    return columns;
  }

  /// Returns the headings that no parameter takes.
  std::vector<std::string> ChooseColumns() {
    std::vector<std::string> others = header_.row.fields;
    for (Values& values : values_) {
      const std::map<int, std::size_t> columns = ColumnsOf(values);
      if (columns.empty()) continue;
      Bound& bound = bound_.emplace_back(Bound{&values});
      int next = std::min(columns.begin()->first, 1);
      for (const auto& [place, position] : columns) {
        InColumn(header_.row.line, position, [&, found = place, at = position] {
          const std::string& name = values.Parameter().name;
          if (others[at].empty())
            throw InputError(0, "it could be either of two parameters", "spell it as one of them");
          if (values.Rank() > 2) throw InputError(0, "a table has too few indices for it", "give it in a JSON file");
          if (found != next++) {
            throw InputError(0, fmt::format("there is no column {}{} before it", name, next - 1),
                             "number the columns from 0 or 1 without a gap");
          }
          if (bound.positions.empty()) values.Claim(name_);
        });
        bound.positions.push_back(position);
        others[position].clear();
      }
    }
    std::erase_if(others, csv::IsBlank);
    return others;
  }

  /// Makes room for as many rows as the start of the text suggests, and a few more.
  void Reserve(std::string_view body) {
    const std::string_view sample = body.substr(0, 1 << 16);
    const std::size_t rows = 1.1 * std::ranges::count(sample, '\n') * body.size() / (sample.size() + 1);
    for (const Bound& bound : bound_) {
      if (bound.values->Rank() > 0)
        bound.values->Reserve(std::min(rows * bound.positions.size(), body.size() / bound_.size()));
    }
  }

  void ReadRows(std::string_view body, int line) {
    Reserve(body);
    csv::ForEachRowView(body, line, header_.separator, csv::Quotes::kStrict,
                        [&](const csv::RowView& row) { ReadRow(row); });
  }

  /// Takes on what one reader of all the parts would have noted.
  void HearOtherParts(const Ranks& ranks, bool has_rows) {
    const auto total_lines = detail::ValuesOfAll(ranks, has_rows ? std::optional(total_line_) : std::nullopt);
    for (const std::optional<int>& line : total_lines) total_line_ = line.value_or(total_line_);
    for (const int line : detail::ValuesOfAll(ranks, std::exchange(empty_line_, 0))) {
      if (empty_line_ == 0) empty_line_ = line;
    }
    for (NumberReader::Use* all : {&numbers_.point, &numbers_.comma}) {
      NumberReader::Use use = std::exchange(*all, {});
      for (const std::string& part : ranks.Exchange(detail::Packed(use.first, use.line, use.certain))) {
        std::string_view bytes = part;
        detail::Unpack(bytes, use.first, use.line, use.certain);
        if (all->line == 0) *all = use;
        all->certain |= use.certain;
      }
    }
  }

  void ReadRow(const csv::RowView& row) {
    const std::vector<std::string>& headings = header_.row.fields;
    // A spreadsheet writes an empty cell of a lone column as a blank line.
    for (int above = headings.size() == 1 ? row.blank_lines_above : 0; above > 0; --above) {
      empty_lines_.push_back(row.line - above);
    }
    const auto first = std::ranges::find_if_not(row.fields, csv::IsBlank);
    if (first == row.fields.end()) {
      // In a lone column, quotation marks show that the empty cell is meant.
      if (headings.size() > 1 || row.fields.size() > 1) return empty_lines_.push_back(row.line);
    } else if (IsHeaderAgain(row)) {
      return;
    }
    if (!empty_lines_.empty()) ReadEmptyRows();
    if (row.fields.size() > headings.size() &&
        !std::all_of(row.fields.begin() + std::ssize(headings), row.fields.end(), csv::IsBlank)) {
      throw InputError(row.line,
                       fmt::format("the row has {} cells, but the header has {}", row.fields.size(), headings.size()),
                       headings.size() == 1 ? "if the comma is a decimal mark, pass --decimal comma"
                                            : "put quotation marks around any cell that holds the separator");
    }
    const bool total = first != row.fields.end() && first->front() > '9' &&
                       csv::IsOneOf(*first, {"total", "totals", "grand total", "sum"});
    total_line_ = total ? row.line : 0;
    try {
      ReadCells(row);
    } catch (const InputError& error) {
      if (total) FailAsTotal();
      if (row.fields.size() > 1 || headings.size() == 1) throw;
      throw InputError(row.line, error.cause, "remove the line if it is no row of data; or else " + error.fix);
    }
  }

  [[noreturn]] void FailAsTotal() const {
    throw InputError(total_line_, "this row is a total, not data", "remove it; if it is data, rename it or move it up");
  }

  /// Files that were joined end to end repeat their header.
  bool IsHeaderAgain(const csv::RowView& row) const {
    return header_.row.fields.size() > 1 && std::ranges::equal(row.fields, header_.row.fields);
  }

  /// Empty rows that have data below them are missing values if they can be, or if there is only one column.
  void ReadEmptyRows() {
    const bool lone = header_.row.fields.size() == 1;
    const auto optional = [](const Bound& bound) {
      return bound.values->Parameter().optional || bound.values->Rank() == 0;
    };
    const bool missing = lone || (rows_ > 0 && std::ranges::all_of(bound_, optional));
    if (missing && !lone && empty_line_ == 0) empty_line_ = empty_lines_[0];
    for (std::size_t i = 0; missing && i < empty_lines_.size(); ++i) ReadCells({.line = empty_lines_[i]});
    empty_lines_.clear();
  }

  void ReadCells(const csv::RowView& row) {
    numbers_.line = row.line;
    for (Bound& bound : bound_) {
      Values& values = *bound.values;
      if (skips_arrays_ && values.Rank() > 0) continue;
      for (const std::size_t position : bound.positions) {
        // Spreadsheets leave off the empty cells at the end of a row.
        const std::string_view cell = position < row.fields.size() ? row.fields[position] : "";
        InColumn(row.line, position, [&] {
          if (values.Rank() > 0 || rows_ == 0) values.AddText(cell, numbers_);
          if (values.Rank() == 0) KeepOnlyCell(bound, cell);
          if (values.Rank() == 2 && position == bound.positions[0]) values.AddLength(1, bound.positions.size());
        });
      }
    }
    ++rows_;
  }

  void KeepOnlyCell(Bound& bound, std::string_view cell) const {
    if (rows_ == 0) bound.only_cell = cell;
    if (cell == bound.only_cell || csv::IsBlank(cell)) return;
    throw InputError(0, fmt::format("{} is one value, but the column has several", bound.values->Parameter().type),
                     "make the parameter a std::vector, or give it in the first row alone");
  }

  void CheckDecimalMarks() const {
    const NumberReader::Use& point = numbers_.point;
    const NumberReader::Use& comma = numbers_.comma;
    constexpr const char* kFix = "pass --decimal point or --decimal comma";
    const auto doubt = [](const NumberReader::Use& use, const char* mark) {
      return fmt::format("the {} in {} may be a decimal mark or a separator of thousands", mark, Quoted(use.first));
    };
    if (comma.line != 0 && point.line != 0) {
      throw InputError(comma.line,
                       fmt::format("{} has a comma, but {} on line {} has a point", Quoted(comma.first),
                                   Quoted(point.first), point.line),
                       fmt::format("if one of them separates thousands, {}", kFix));
    }
    if (comma.line != 0 && !comma.certain) throw InputError(comma.line, doubt(comma, "comma"), kFix);
    // Semicolons part the cells where the decimal mark is a comma.
    if (point.line != 0 && !point.certain && header_.separator == ';') {
      Warn(fmt::format("{}: {}, and is read as a decimal mark", At(point.line), doubt(point, "point")), kFix);
    }
  }

  const std::string& name_;
  std::string_view text_;
  std::span<Values> values_;
  std::vector<csv::Line> lines_;
  NumberReader numbers_;
  csv::Header header_;
  std::vector<Bound> bound_;
  std::size_t rows_ = 0;
  std::vector<int> empty_lines_;  // Since the last row of data.
  int total_line_ = 0;            // That of the latest row, if it is labelled as a total.
  int empty_line_ = 0;            // The first that was read as missing values.
  bool skips_arrays_ = false;     // The row is another rank's, and is read for the parameters that are no arrays.
};

}  // namespace

bool IsCsvHeader(const network::Source& line, std::span<const Values> values) {
  return FindHeader(csv::SplitLines(line.Text().text, 1), values).known > 0;
}

std::vector<std::string> ReadCsvData(const network::Source& source, std::span<Values> values, char decimal_mark,
                                     std::int64_t skipped) try {
  return CsvReader(source.Name(), source.Text().text, values, decimal_mark).Read();
} catch (const InputError& error) {
  FailInFile(source.Name(), error, skipped);
}

std::vector<std::string> ReadCsvPart(SplitFile& file, std::span<Values> values, char decimal_mark,
                                     const Ranks& ranks) try {
  return CsvReader(file.Name(), file.Start(), values, decimal_mark).Read(&file, ranks);
} catch (const InputError& error) {
  FailInFile(file.Name(), error, 0);
}

}  // namespace modelc::cli
