#include "cli/run_stream.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <utility>

#include "cli/data_readers.hpp"
#include "cli/model_results.hpp"
#include "cli/progress.hpp"
#include "csv/header.hpp"

namespace modelc::cli {
namespace {

std::vector<Values> ArraysOf(const csoft::Program& program) {
  std::vector<Values> values;
  for (const csoft::Parameter& parameter : program.Parameters()) {
    if (!parameter.extents.empty()) values.emplace_back(parameter, false);
  }
  return values;
}

bool HasNoCell(std::string_view line) { return line.find_first_not_of(",; \t\r") == std::string_view::npos; }

/// The lines of standard input, each as soon as its CR or LF has come.
class InputLines {
 public:
  bool Next(std::string& line) {
    line.clear();
    for (int byte = 0; (byte = std::getchar()) != EOF;) {
      if (std::exchange(after_return_, byte == '\r') && byte == '\n') continue;
      if (byte == '\r' || byte == '\n') return true;
      line += static_cast<char>(byte);
    }
    return !line.empty();
  }

 private:
  bool after_return_ = false;
};

/// Skips any title, and counts the lines. Empty if the stream is.
std::string ReadHeader(const csoft::Program& program, InputLines& input, std::int64_t& lines) {
  std::string text;
  for (; std::cmp_less(lines, csv::kHeaderLines) && input.Next(text); ++lines) {
    if (HasNoCell(text) || !IsCsvHeader(network::Source(text), ArraysOf(program))) continue;
    ++lines;
    return text;
  }
  if (lines == 0) return {};
  throw FileError({}, "standard input:1: no column has the name of an array of Model",
                  "begin the stream with a header");
}

/// One element for each array that the header names.
csoft::Inputs ReadRow(const ModelRequest& request, const csoft::Program& program, std::string text, std::int64_t line) {
  std::vector<Values> values = ArraysOf(program);
  ReadCsvData(network::Source(std::move(text)), values, request.data.decimal_mark, line - 2);
  csoft::Inputs row;
  for (Values& each : values) {
    if (each.file.empty()) continue;
    if (!each.names.empty()) {
      throw FileError({},
                      fmt::format("standard input:{}: '{}' holds a name, but a stream cannot number its names", line,
                                  each.Parameter().name),
                      "give numbers, or make the parameter a std::vector<std::string>");
    }
    each.input.lengths.erase(each.input.lengths.begin());
    row.emplace(each.Parameter().name, std::move(each.input));
  }
  return row;
}

}  // namespace

void RunStream(const ModelRequest& request, csoft::Program& program) {
  HideProgress();
  std::int64_t line = 0;
  InputLines input;
  const std::string header = ReadHeader(program, input, line);
  std::optional<csoft::Inputs> fixed;
  bool has_printed = false;
  std::string text;
  for (++line; input.Next(text); ++line) {
    if (HasNoCell(text)) continue;
    const csoft::Inputs row = ReadRow(request, program, fmt::format("{}\n{}\n", header, text), line);
    if (!fixed) {
      std::vector<csoft::Parameter> others = program.Parameters();
      std::erase_if(others, [&](const csoft::Parameter& each) { return row.contains(each.name); });
      fixed = BindData(others, request.data_files, request.data);
    }
    const std::vector<csoft::Series> results = program.Feed(row, *fixed);
    if (results.empty()) continue;
    const std::string table = FormatResults(results, Format::kCsv, program.Sampling());
    Print(std::string_view(table).substr(std::exchange(has_printed, true) ? table.find('\n') + 1 : 0));
    Flush();
  }
  if (!has_printed)
    Warn("the stream has ended with no answer", "give it a header and rows, and call infer inside the loop over them");
}

}  // namespace modelc::cli
