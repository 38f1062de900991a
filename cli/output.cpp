#include "cli/output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <iterator>
#include <nlohmann/json.hpp>
#include <system_error>

#include "cli/progress.hpp"
#include "modelc/network/names.hpp"
#include "modelc/network/source.hpp"

namespace modelc::cli {
namespace {

[[noreturn]] void FailToWrite() {
  throw FileError({}, "cannot write to standard output: " + std::generic_category().message(errno),
                  "send the output somewhere that has room for it");
}

/// A formula starts with one of = + - @. Signs alone, such as "++", and plain numbers leave nothing to run.
bool IsFormula(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  if (text.find_first_of("=+-@") != 0 || text.find_first_not_of("=+-@") == std::string_view::npos) return false;
  return !std::isfinite(network::ParseNumber(text).value_or(NAN));
}

/// The columns that a terminal gives the text, as fmt reckons them when it pads.
std::size_t WidthOf(const std::string& text) {
  return 2 * text.size() - fmt::formatted_size("{:{}}", text, text.size());
}

}  // namespace

void Print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) FailToWrite();
}

void Flush() {
  if (std::fflush(stdout) != 0) FailToWrite();
}

std::string PrintableLines(std::string_view message) {
  std::string shown;
  while (!message.empty()) {
    const std::string_view line = message.substr(0, message.find('\n'));
    shown += network::Printable(line) + '\n';
    message.remove_prefix(std::min(line.size() + 1, message.size()));
  }
  return shown;
}

void Tell(std::string_view message) {
  const Uninterrupted scope;
  std::fputs(PrintableLines(message).c_str(), stderr);
}

void Warn(std::string_view cause, std::string_view fix) { Tell(fmt::format("warning: {}\nfix: {}", cause, fix)); }

std::string Aligned(std::vector<std::vector<std::string>> rows) {
  constexpr std::size_t kWidest = 60;  // A longer cell pushes its own row out, and not all the others.
  std::vector<std::size_t> widths(rows.front().size());
  for (std::vector<std::string>& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      row[column] = network::Printable(row[column]);
      widths[column] = std::max(widths[column], std::min(WidthOf(row[column]), kWidest));
    }
  }
  std::string text;
  for (std::vector<std::string>& row : rows) {
    while (row.size() > 1 && row.back().empty()) row.pop_back();
    for (std::size_t column = 0; column + 1 < row.size(); ++column) {
      fmt::format_to(std::back_inserter(text), "{:{}}  ", row[column], widths[column]);
    }
    text.append(row.back()) += '\n';
  }
  return text;
}

std::string CsvQuoted(std::string_view text) {
  // Spreadsheets in some locales also split at semicolons and tabs.
  if (text.find_first_of(",;\t\"\r\n") == std::string_view::npos && !text.starts_with(' ') && !text.ends_with(' ')) {
    return std::string(text);
  }
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string CsvField(std::string_view text) { return CsvQuoted((IsFormula(text) ? "'" : "") + std::string(text)); }

std::string JsonString(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', /*ensure_ascii=*/false, nlohmann::json::error_handler_t::replace);
}

std::string JsonNumber(double number) { return std::isfinite(number) ? fmt::to_string(number) : "null"; }

}  // namespace modelc::cli
