#include "csv/cells.hpp"

#include <algorithm>

namespace modelc::csv {
namespace {

char Lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

}  // namespace

bool IsOneOf(std::string_view cell, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return std::ranges::equal(cell, word, {}, Lower); });
}

bool MarksMissing(std::string_view cell) { return IsOneOf(cell, {"na", "n/a", "#n/a", "<na>", "nan", "null"}); }

std::optional<bool> ParseTruth(std::string_view cell) {
  if (IsOneOf(cell, {"true", "t", "yes", "y", "1"})) return true;
  if (IsOneOf(cell, {"false", "f", "no", "n", "0"})) return false;
  return std::nullopt;
}

std::string HeadingKey(std::string_view heading) {
  constexpr std::string_view kNoBreakSpace = "\u00a0";
  constexpr std::string_view kParting = " \t_-.:?[]()";
  std::string key;
  for (const char c : heading) {
    if (kParting.find(c) == std::string_view::npos) key += Lower(c);
    if (key.ends_with(kNoBreakSpace)) key.resize(key.size() - kNoBreakSpace.size());
  }
  return key;
}

}  // namespace modelc::csv
