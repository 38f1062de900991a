#pragma once

#include <vector>

#include "modelc/transforms/ir/factor_graph.hpp"

namespace modelc::ir {

/// Whether the one definition of a random variable holds wherever that exists.
bool IsPlain(const FactorGraph& graph, const Statement& definition);

/// The definition among those of one variable, if it is the only one, is plain, and assigns a real.
const Statement* PlainFormulaAmong(const FactorGraph& graph, std::span<const int> definitions);

/// Whether the statement can be integrated numerically, whatever formulas its arguments are.
bool TakesFormulas(const FactorGraph& graph, const Statement& statement);

/// Writes definitions into their readers, before gates are lowered. A reader of a variable that has several cases
/// becomes one statement for each.
class Inliner {
 public:
  explicit Inliner(FactorGraph& graph);

  /// For each variable: whether its deterministic definitions are written out,
  std::vector<bool> inlined;
  /// and whether it is replaced by the data that it is pinned to, where that is present.
  std::vector<bool> split;

  /// Throws UnsupportedError if the result would have no end.
  std::vector<Statement> Expand(const Statement& statement);

 private:
  /// What an element is inside some further regions. The value may be the element itself.
  struct Case {
    Context regions;
    Expr value;
  };

  Case CaseOf(const Statement& definition, const Expr& element, Location where);
  std::vector<Case> CasesOf(const Expr& element, Location where);
  [[noreturn]] void Refuse(const Expr& element, Location where, const char* why) const;

  FactorGraph& graph_;
  std::vector<std::vector<int>> definitions_;
};

}  // namespace modelc::ir
