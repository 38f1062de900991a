#include "modelc/transforms/emit/identifiers.hpp"

#include <fmt/core.h>

namespace modelc::ir {
namespace {

constexpr std::size_t kLongestName = 48;

constexpr std::string_view kKeywords =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class "
    "co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype "
    "default "
    "delete do double dynamic_cast else enum explicit export extern false float for friend goto if import inline int "
    "linux long module mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public "
    "register reinterpret_cast requires return short signed sizeof static static_assert static_cast struct switch "
    "template this thread_local throw true try typedef typeid typename typeof union unix unsigned using virtual void "
    "volatile wchar_t while xor xor_eq ";
/// The names that generated code uses for itself.
constexpr std::string_view kReserved =
    " adapting arrays beliefs block blocks cause crew lane latest_block live main_program numbers once random "
    "row scores "
    "settings starting status step steps task totals ";

bool IsUpper(char c) { return c >= 'A' && c <= 'Z'; }
bool IsLower(char c) { return c >= 'a' && c <= 'z'; }
bool IsDigit(char c) { return c >= '0' && c <= '9'; }

std::string Stem(std::string_view text) {
  std::string stem;
  for (const char c : text.substr(0, kLongestName)) {
    if (IsUpper(c) || IsLower(c) || IsDigit(c)) {
      stem += stem.empty() && IsUpper(c) ? static_cast<char>(c - 'A' + 'a') : c;
    } else if (!stem.empty() && stem.back() != '_') {
      stem += '_';
    }
  }
  if (stem.ends_with('_')) stem.pop_back();
  if (stem.empty()) return "value";
  if (IsDigit(stem[0]) || (stem.size() > 1 && stem[0] == 'k' && IsUpper(stem[1]))) return "v_" + stem;
  return !IsKeyword(stem) && kReserved.find(" " + stem + " ") == std::string_view::npos ? stem : "the_" + stem;
}

}  // namespace

std::string Identifiers::Member(std::string_view text) {
  const std::string stem = Stem(text);
  std::string name = stem;
  while (members_.contains(name) || all_locals_.contains(name))
    name = fmt::format("{}_{}", stem, ++next_suffix_[stem] + 1);
  members_.insert(name);
  return name;
}

std::string Identifiers::Local(std::string_view text) {
  const std::string stem = Stem(text);
  std::string name = stem;
  for (int suffix = 2; members_.contains(name) || locals_.contains(name); ++suffix) {
    name = fmt::format("{}_{}", stem, suffix);
  }
  locals_.insert(name);
  all_locals_.insert(name);
  return name;
}

bool IsKeyword(const std::string& word) { return kKeywords.find(" " + word + " ") != std::string_view::npos; }

std::string CommentText(std::string_view text) {
  std::string safe(text);
  for (char& c : safe) {
    if (c < ' ' || c > '~' || c == '\\') c = '_';
  }
  return safe;
}

}  // namespace modelc::ir
