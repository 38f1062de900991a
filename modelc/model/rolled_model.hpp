#pragma once

#include "modelc/model/units.hpp"

namespace modelc::detail {

/// A model in which units of one shape have become one plate, so that its code does not grow with their number. What
/// differs between them is read from columns of data, and the variables that they share lie in arrays.
class RolledModel {
 public:
  /// A smaller model compiles quickly as it is.
  static constexpr std::size_t kFewestStatements = 48;

  explicit RolledModel(const Model& original);

  /// Takes in new values of the original's data. Returns false if that now needs another rolling.
  bool Refresh(const Model& original);
  /// What stands for the term, which names a variable. Null if nothing does.
  const Term* Find(const Term& term) const;

  std::shared_ptr<Model> model;  ///< Null if rolling gains little.

 private:
  using Gaps = std::vector<std::vector<TermPtr>>;  // By member.
  struct Group {
    std::vector<const Unit*> members;
    Gaps gaps;
  };
  struct Watched {
    NodePtr node;
    std::uint64_t version;
    bool observed;
    NodePtr column = nullptr;
    std::size_t position = 0;
  };

  void MakeArrays(const Units& units, const std::vector<Group>& groups);
  void Add(const Units& units, const Unit& unit, const Gaps& gaps);
  TermPtr Fill(const Units& units, const Gaps& gaps, std::size_t gap, const RangePtr& plate);
  TermPtr Copy(const Units& units, const Gaps& gaps, std::size_t gap, const RangePtr& plate);

  std::uint64_t version_;
  std::uint64_t epoch_ = EpochOfData();             // When it last looked at the data.
  std::unordered_map<const Node*, TermPtr> moved_;  // Null for those that have no stand-in.
  std::vector<Watched> watched_;
};

}  // namespace modelc::detail
