#include "cli/data_numbers.hpp"

#include <algorithm>
#include <utility>

#include "modelc/network/source.hpp"

namespace modelc::cli {
namespace {

/// Whether the text is a whole number in groups of three, such as -12,345,678.
bool IsGrouped(std::string_view text, char separator) {
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  if (text.size() < 5 || text.size() % 4 == 0 || text[0] == '0') return false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool fits = (text.size() - i) % 4 == 0 ? text[i] == separator : text[i] >= '0' && text[i] <= '9';
    if (!fits) return false;
  }
  return true;
}

}  // namespace

std::optional<double> NumberReader::Read(std::string_view cell) {
  if (decimal_mark_ != ',') {
    if (const std::optional<double> number = network::ParseNumber(cell)) {
      if (!point.certain) Record(point, '.', cell);
      return number;
    }
  }
  return ReadRespelt(cell);
}

std::optional<double> NumberReader::ReadRespelt(std::string_view cell) {
  const bool ascii = std::ranges::all_of(cell, [](unsigned char c) { return c < 0x80; });
  std::string text(cell);
  if (!ascii) {
    for (const auto& [odd, plain] : {std::pair("\u2212", "-"), {"\u00a0", " "}, {"\u202f", " "}, {"\u2019", "'"}}) {
      for (std::size_t at = 0; (at = text.find(odd, at)) != std::string::npos;) {
        text.replace(at, std::string_view(odd).size(), plain);
      }
    }
  }
  const char mark = decimal_mark_ != 0 ? decimal_mark_ : text.find(',') != std::string::npos ? ',' : '.';
  const char other = mark == '.' ? ',' : '.';
  for (const char separator : {' ', '\'', other}) {
    if (separator == other && decimal_mark_ == 0) continue;
    const std::size_t whole = std::min(text.find(mark), text.size());
    if (!IsGrouped(std::string_view(text).substr(0, whole), separator)) continue;
    text.erase(std::remove(text.begin(), text.begin() + whole, separator), text.begin() + whole);
  }
  if (text.find(other) != std::string::npos) return std::nullopt;
  std::ranges::replace(text, ',', '.');
  const std::optional<double> number = network::ParseNumber(text);
  if (number) Record(mark == '.' ? point : comma, mark, cell);
  return number;
}

void NumberReader::Record(Use& use, char mark, std::string_view number) const {
  if (use.certain || decimal_mark_ != 0 || number.find(mark) == std::string_view::npos) return;
  if (use.first.empty()) use = {std::string(number), line};
  use.certain = !IsGrouped(number, mark);
}

bool HasThousands(std::string_view text) {
  return !NumberReader(0).Read(text) && (NumberReader('.').Read(text) || NumberReader(',').Read(text));
}

bool MayHaveThousands(std::string_view text) { return IsGrouped(text, '.') || IsGrouped(text, ','); }

}  // namespace modelc::cli
