#pragma once

// A model's statements, cut into the pieces that one turn of a C++ loop might have made.

#include <unordered_map>
#include <unordered_set>

#include "modelc/model/model.hpp"

namespace modelc::detail {

/// A few statements, with the nameless variables that only they use.
using Unit = std::vector<const Record*>;

struct Units {
  /// How a variable can be moved.
  enum class Role : std::uint8_t {
    kFixed,
    kLocal,   ///< It belongs to one unit.
    kData,    ///< An observed value, which can be copied into a column.
    kShared,  ///< It can become an element of an array.
  };
  struct Use {
    NodePtr node;
    Role role = Role::kFixed;
    std::vector<int> definitions = {};
    std::vector<int> mentions = {};
    bool is_known = false;
    std::uintptr_t sort = 0;  ///< Shared variables of one sort have one family.
  };

  explicit Units(const Model& model);
  /// Whether units lie side by side in this block, as they do outside all blocks.
  bool IsOpen(const ScopePtr& scope) const { return !scope || open.contains(scope.get()); }
  /// The innermost such block round it.
  ScopePtr BaseOf(const ScopePtr& scope) const { return IsOpen(scope) ? scope : BaseOf(scope->outer); }

  std::unordered_set<const Scope*> open;  ///< Branches with many statements, such as a whole model under one `If`.
  std::vector<Unit> all;                  ///< Empty if some variable of a block could not be moved with it.
  std::unordered_map<const Node*, Use> uses;
};

/// Walks a unit, to find its shape and its gaps: the numbers, data and shared variables that may differ in another.
class Outline {
 public:
  /// Gives what takes the place of a gap.
  using Fill = std::function<TermPtr(std::size_t number, const TermPtr& gap)>;

  /// With a `fill`, it also states the unit again, inside any `plate`.
  Outline(const Units& units, const Unit& unit, Fill fill = {}, RangePtr plate = {});

  std::vector<std::uintptr_t> shape;
  std::vector<TermPtr> gaps;
  std::vector<Record> records;

 private:
  TermPtr Walk(const TermPtr& term);
  ScopePtr Walk(const ScopePtr& scope);
  NodePtr WalkLocal(const Node& node);
  std::uintptr_t CodeOf(const RangeNode* range) const;
  void Note(std::initializer_list<std::uintptr_t> parts) { shape.insert(shape.end(), parts); }

  const Units& units_;
  Fill fill_;
  RangePtr plate_;
  std::unordered_map<const Scope*, ScopePtr> bases_;  // The open blocks, and what takes their places.
  const RangeNode* twin_ = nullptr;
  std::unordered_map<const Scope*, std::pair<std::size_t, ScopePtr>> scopes_;
  std::unordered_map<const Node*, std::pair<std::size_t, NodePtr>> locals_;
};

}  // namespace modelc::detail
