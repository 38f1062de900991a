#include "modelc/network/names.hpp"

#include <fmt/format.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

namespace modelc::network {
namespace {

/// How many insertions, deletions, changes and swaps of neighbours lie between the first 64 bytes of two names.
int EditDistance(std::string_view a, std::string_view b) {
  constexpr std::size_t kLongest = 64;
  a = a.substr(0, kLongest);
  b = b.substr(0, kLongest);
  std::array<std::array<int, kLongest + 1>, kLongest + 1> cost;  // Between the first i of a and the first j of b.
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = static_cast<int>(i + j);
        continue;
      }
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

std::string Printable(std::string_view text) {
  std::string shown;
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  for (std::size_t next = 0; next < text.size();) {
    std::size_t start = next;
    UChar32 character = 0;
    U8_NEXT(bytes, next, text.size(), character);  // NOLINT(bugprone-*): ICU's macro.
    if (character >= 0 && u_charType(character) != U_CONTROL_CHAR &&
        u_hasBinaryProperty(character, UCHAR_BIDI_CONTROL) == 0) {
      shown += text.substr(start, next - start);
    } else {
      for (; start < next; ++start) shown += fmt::format("\\x{:02x}", bytes[start]);
    }
  }
  return shown;
}

std::string Quoted(std::string_view name) {
  constexpr std::size_t kLongest = 100;
  return fmt::format("'{}{}'", Printable(name.substr(0, kLongest)), name.size() > kLongest ? "..." : "");
}

std::string Folded(std::string_view name) {
  const icu::UnicodeString text = icu::UnicodeString::fromUTF8(name);
  // Bytes that are not UTF-8 have all become U+FFFD, which would make different names equal.
  if (text.indexOf(u'\ufffd') >= 0) return std::string(name);
  UErrorCode status = U_ZERO_ERROR;
  std::string folded;
  if (const icu::Normalizer2* normalizer = icu::Normalizer2::getNFKCCasefoldInstance(status)) {
    normalizer->normalize(text, status).trim().toUTF8String(folded);
  }
  if (U_FAILURE(status)) throw InternalError(fmt::format("ICU failed: {}", u_errorName(status)));
  return folded;
}

bool IsSlip(std::string_view typed, std::string_view name) {
  const std::string folded = Folded(typed);
  return EditDistance(folded, Folded(name)) <= std::min(static_cast<int>(folded.size()) / 3, 3);
}

std::vector<std::string_view> Nearest(std::string_view name, std::span<const std::string_view> names) {
  const std::string wanted = Folded(name);
  std::vector<std::pair<int, std::size_t>> ranked;
  ranked.reserve(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string candidate = Folded(names[i]);
    const int distance = EditDistance(wanted, candidate);
    // An abbreviation comes between one edit and two, however much it leaves off.
    const bool abbreviates = wanted.size() >= 3 && candidate.starts_with(wanted);
    ranked.emplace_back(abbreviates ? std::min(2 * distance, 3) : 2 * distance, i);
  }
  std::vector<std::string_view> nearest(std::min<std::size_t>(3, names.size()));
  std::partial_sort(ranked.begin(), ranked.begin() + std::ssize(nearest), ranked.end());
  for (std::size_t i = 0; i < nearest.size(); ++i) nearest[i] = names[ranked[i].second];
  return nearest;
}

std::string Suggestion(std::string_view name, std::span<const std::string_view> names) {
  if (names.empty()) return "declare it";
  std::vector<std::string> quoted;
  for (const std::string_view near : Nearest(name, names)) quoted.push_back(Quoted(near));
  return fmt::format("use one of {}: {}", quoted.size() == names.size() ? "these" : "the nearest names",
                     fmt::join(quoted, ", "));
}

NameIndex::NameIndex(const Network& network) : lacks_("the network has no node") {
  for (const Network::Node& node : network.nodes) Add(node.name);
}

NameIndex::NameIndex(const Network::Node& node) : lacks_(Quoted(node.name) + " has no state") {
  for (const std::string& state : node.states) Add(state);
}

void NameIndex::Add(std::string_view name) {
  const int position = static_cast<int>(names_.size());
  names_.push_back(name);
  exact_.try_emplace(name, position);
  const auto [entry, added] = folded_.try_emplace(Folded(name), position);
  if (!added) entry->second.reset();
}

std::optional<int> NameIndex::FindExact(std::string_view name) const {
  const auto entry = exact_.find(name);
  return entry == exact_.end() ? std::nullopt : std::optional(entry->second);
}

std::optional<int> NameIndex::Find(std::string_view name) const {
  if (const std::optional<int> exact = FindExact(name)) return exact;
  const auto entry = folded_.find(Folded(name));
  return entry == folded_.end() ? std::nullopt : entry->second;
}

int NameIndex::Require(std::string_view name, Location where) const {
  if (const std::optional<int> position = Find(name)) return *position;
  const char* ambiguity = folded_.contains(Folded(name)) ? ", and several differ from it only in case or spaces" : "";
  throw QueryError(where, fmt::format("{} {}{}", lacks_, Quoted(name), ambiguity), Suggestion(name, names_));
}

}  // namespace modelc::network

namespace modelc {

// An exact name, which is the usual one, is found without building an index.

int Network::NodeNamed(std::string_view name, Location where) const {
  const auto exact = std::ranges::find(nodes, name, &Node::name);
  if (exact != nodes.end()) return static_cast<int>(exact - nodes.begin());
  return network::NameIndex(*this).Require(name, where);
}

int Network::StateNamed(int node, std::string_view name, Location where) const {
  if (node < 0 || node >= std::ssize(nodes)) {
    throw IndexError(where, fmt::format("there is no node {} in a network of {}", node, nodes.size()),
                     "give a position that NodeNamed returned");
  }
  const std::vector<std::string>& states = nodes[node].states;
  const auto exact = std::find(states.begin(), states.end(), name);
  if (exact != states.end()) return static_cast<int>(exact - states.begin());
  return network::NameIndex(nodes[node]).Require(name, where);
}

}  // namespace modelc
