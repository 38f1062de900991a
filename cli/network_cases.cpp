#include "cli/network_cases.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "cli/output.hpp"
#include "csv/cells.hpp"

namespace modelc::cli {
namespace {

using csv::FilledCells;
using csv::IsBlank;
using network::Folded;
using network::Quoted;

/// The only state that is the same number as `cell`: a column with gaps is often saved as reals, 2.0 for 2.
std::optional<int> EqualNumber(const std::string& cell, std::span<const std::string_view> states) {
  const std::optional<double> number = network::ParseNumber(cell);
  if (!number || std::ranges::count(states, number, network::ParseNumber) != 1) return std::nullopt;
  return std::ranges::find(states, number, network::ParseNumber) - states.begin();
}

}  // namespace

CasesFile::CasesFile(const std::string& path, const Network& network, std::span<const std::string> ignored_columns,
                     const Evidence& evidence)
    : network_(network),
      nodes_(network),
      source_(path, {}),
      lines_(csv::SplitLines(source_.Text().text)),
      header_(FindHeader()) {
  if (header_.has_text_above) Note(header_.row.line, "this line is the header, and the text above it is ignored");
  ChooseColumns(ignored_columns, evidence);
}

FileError CasesFile::ErrorAt(int line, const Fault& fault) const {
  return FileError({}, fmt::format("{}:{}: {}", source_.Name(), line, fault.cause), fault.fix);
}

void CasesFile::Note(int line, const std::string& text) const {
  Tell(fmt::format("warning: {}:{}: {}", source_.Name(), line, text));
}

csv::Header CasesFile::FindHeader() const {
  csv::Header header =
      csv::FindHeader(lines_, [&](const std::string& field) { return nodes_.Find(field).has_value(); });
  if (header.known > 0) return header;
  const auto heading = std::ranges::find_if_not(header.row.fields, IsBlank);
  if (heading == header.row.fields.end()) source_.Fail("there is no header", "start with a line that names nodes");
  throw ErrorAt(header.row.line, {"no line is a header that names a node; this one starts with " + Quoted(*heading),
                                  network::Suggestion(*heading, nodes_.Names())});
}

void CasesFile::ChooseColumns(std::span<const std::string> ignored_columns, const Evidence& evidence) {
  const std::vector<std::string>& headings = header_.row.fields;
  std::vector<bool> has_column(network_.nodes.size());
  std::vector<std::size_t> others;
  for (std::size_t position = 0; position < headings.size(); ++position) {
    const std::string& heading = headings[position];
    if (std::ranges::count(ignored_columns, Folded(heading), Folded) > 0) continue;
    const std::optional<int> node = nodes_.Find(heading);
    if (!node) {
      others.push_back(position);
      continue;
    }
    if (has_column[*node] || evidence.covers[*node]) {
      throw ErrorAt(header_.row.line, {fmt::format("column {}: {} already has {}", position + 1, Quoted(heading),
                                                   has_column[*node] ? "a column" : "evidence from an option"),
                                       "keep one of the two"});
    }
    has_column[*node] = true;
    columns_.push_back({position, *node, network::NameIndex(network_.nodes[*node])});
  }
  std::vector<std::string_view> absent_nodes;
  for (std::size_t node = 0; node < has_column.size(); ++node) {
    if (!has_column[node]) absent_nodes.push_back(network_.nodes[node].name);
  }
  for (const std::size_t position : others) CheckOtherColumn(position, absent_nodes);
}

void CasesFile::CheckOtherColumn(std::size_t position, std::span<const std::string_view> absent_nodes) const {
  const std::string& heading = header_.row.fields[position];
  for (const std::string_view near : network::Nearest(heading, absent_nodes)) {
    if (!network::IsSlip(heading, near)) continue;
    throw ErrorAt(header_.row.line,
                  {fmt::format("column {}: the network has no node {}", position + 1, Quoted(heading)),
                   fmt::format("write {}, or pass --ignore-column {}", Quoted(near), Quoted(heading))});
  }
  Note(header_.row.line, fmt::format("column {}, {}, is no node and is ignored", position + 1, Quoted(heading)));
}

void CasesFile::ReadCell(const Column& column, const std::string& cell, Case& one) const {
  if (IsBlank(cell)) return;
  std::optional<int> state = column.states.Find(cell);
  if (!state) {
    if (const std::string folded = Folded(cell); csv::MarksMissing(folded) || csv::IsOneOf(folded, {"", "?", "*"}))
      return;
    state = EqualNumber(cell, column.states.Names());
  }
  if (state) {
    one.findings.push_back({column.node, *state});
  } else {
    one.faults.push_back({fmt::format("column {}: {} has no state {}", column.position + 1,
                                      Quoted(network_.nodes[column.node].name), Quoted(cell)),
                          network::Suggestion(cell, column.states.Names()) + "; or leave the cell empty"});
  }
}

void CasesFile::ForEachCase(const std::function<void(const Case&)>& visit) {
  const std::size_t width = header_.row.fields.size();
  int count = 0;
  bool noted_empty = false;
  bool noted_no_evidence = false;
  const auto read = [&](csv::Row& row) {
    if (FilledCells(row) == 0) {
      if (!std::exchange(noted_empty, true)) {
        Note(row.line, "empty rows, such as this, are skipped; write NA in a cell for a case with no evidence");
      }
      return;
    }
    // Spreadsheets add empty cells at the end of a row, and leave them off.
    while (IsBlank(row.fields.back())) row.fields.pop_back();
    row.fields.resize(std::max(row.fields.size(), width));
    Case one{.number = count + 1, .line = row.line};
    if (row.fields.size() > width) {
      one.faults.push_back({fmt::format("the row has {} cells, but the header has {}", row.fields.size(), width),
                            "put quotation marks around any cell that holds the separator"});
    } else {
      for (const Column& column : columns_) ReadCell(column, row.fields[column.position], one);
    }
    // Files that were joined end to end repeat their header.
    if (!one.faults.empty() && std::ranges::equal(row.fields, header_.row.fields, {}, Folded, Folded)) return;
    const auto blank = [&](const Column& column) { return IsBlank(row.fields[column.position]); };
    if (std::ranges::all_of(columns_, blank) && !std::exchange(noted_no_evidence, true)) {
      Note(row.line, fmt::format("case {} is empty for every node; remove the row if it is no case", one.number));
    }
    ++count;
    visit(one);
  };
  try {
    csv::ForEachRow(std::span(lines_).subspan(header_.row.line), header_.separator, csv::Quotes::kStrict, read);
  } catch (const csv::InputError& error) {
    throw ErrorAt(error.line, {error.cause, error.fix});
  }
  if (count == 0) throw ErrorAt(header_.row.line, {"no case follows the header", "add a row for each case"});
}

}  // namespace modelc::cli
