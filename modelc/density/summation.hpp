#pragma once

#include <map>

#include "modelc/density/staircase.hpp"
#include "modelc/ground/sites.hpp"

namespace modelc::density {

/// Sums discrete draws out of a product of factors, one at a time, with the smallest table first. The tables hold
/// terms, so the result is a formula of the coordinates: for a hidden Markov model, the forward algorithm.
class Summation {
 public:
  /// Log weights over the states of some sites, with the last fastest.
  struct Table {
    std::vector<int> sites;
    std::vector<ground::Term> logs;
  };

  /// A count with no end is summed below its `reach`.
  Summation(ground::Sites& sites, int reach) : sites_(sites), reach_(reach) {}

  bool IsDiscrete(const ground::Term& term) { return !term.IsKnown() && TraitsOf(term.id).draws > 0; }
  /// Throws UnsupportedError if a table would be too large.
  ground::Term Sum(std::span<const ground::Term> log_factors);
  int StatesOf(int site) const { return static_cast<int>(CountStates(site)); }
  /// The draws of those counts.
  std::vector<ground::Term> CutShort() const;

  /// For each site, its weights given those that were summed after it. It is the last of its table.
  std::unordered_map<int, Table> conditionals;

 private:
  struct Traits {
    std::uint8_t draws = 0;   ///< How often it reads a discrete one, up to a few.
    bool is_integer = false;  ///< It is a whole number, and reads no other draws.
    bool may_be_cut = false;  ///< It, or a part of it.
  };

  double CountStates(int site) const;
  Traits TraitsOf(int id);
  const std::vector<int>& ScopeOf(const ground::Term& term);
  /// Gives a site of its own to an integer that takes fewer values than the draws behind it do, as `alive && survives`
  /// does after some turns. Otherwise the tables of such a chain would double in each.
  ground::Term Cut(const ground::Term& term);
  void Tabulate(const ground::Term& factor);
  void AddTable(Table table);
  std::vector<int> NeighboursOf(int site) const;
  double SizeOf(std::span<const int> scope) const;
  /// Calls `visit` with `states_` at each joint state.
  void ForEachState(std::span<const int> scope, const std::function<void()>& visit);
  void Eliminate(int site);

  ground::Sites& sites_;
  int reach_;
  std::map<int, Staircase> staircases_;
  std::vector<Traits> traits_;  // By term.
  int first_cut_ = 0;           // The sites from this one on.
  std::vector<int> scope_ids_;  // By term, or -1.
  std::map<std::vector<int>, int> by_scope_;
  std::deque<std::vector<int>> scopes_;
  std::deque<Table> tables_;
  std::map<int, std::vector<std::size_t>> tables_of_;
  std::unordered_map<int, int> states_;
  ground::Term total_;
};

}  // namespace modelc::density
