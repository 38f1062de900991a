#pragma once

// Finding and showing the names of nodes and states, which may hold any bytes.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "modelc/network.hpp"

namespace modelc::network {

/// `text` with control characters, and bytes that are not UTF-8, written as \xNN, so that a terminal shows it.
std::string Printable(std::string_view text);
/// A name for a message: printable, in quotation marks, and cut short if it is long.
std::string Quoted(std::string_view name);
/// What is left of a name without its letter case, its Unicode form and the spaces around it.
std::string Folded(std::string_view name);

/// Whether `typed` looks like a misspelling of `name`: by up to one edit in three letters, and at most three.
bool IsSlip(std::string_view typed, std::string_view name);
/// Up to three of `names`, the nearest to `name` first.
std::vector<std::string_view> Nearest(std::string_view name, std::span<const std::string_view> names);
/// The fix for a name that is not among `names`.
std::string Suggestion(std::string_view name, std::span<const std::string_view> names);

/// The nodes of a network, or the states of one node, by the names that a user types. The network must outlive it.
class NameIndex {
 public:
  explicit NameIndex(const Network& network);
  explicit NameIndex(const Network::Node& node);

  std::optional<int> FindExact(std::string_view name) const;
  /// The exact match, or else the only name that folds to the same text.
  std::optional<int> Find(std::string_view name) const;
  /// The same, but throws QueryError with the nearest names if there is none.
  int Require(std::string_view name, Location where = {}) const;
  std::span<const std::string_view> Names() const { return names_; }

 private:
  void Add(std::string_view name);

  std::string lacks_;  ///< "the network has no node", or the like.
  std::vector<std::string_view> names_;
  std::unordered_map<std::string_view, int> exact_;
  std::unordered_map<std::string, std::optional<int>> folded_;  ///< No position where several names share the key.
};

}  // namespace modelc::network
