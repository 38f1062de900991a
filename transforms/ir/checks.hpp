#pragma once

// What has to be true of the data for a model to mean anything. The engine tests it before generated code runs, so
// that code checks nothing.

#include <cstdint>
#include <vector>

#include "modelc/transforms/ir/factor_graph.hpp"

namespace modelc::ir {

struct Requirement {
  enum class Rule : std::uint8_t {
    kReadable,  ///< Every rule implies this: indices are in range, data is present, and no integer divides by zero.
    kNumber,    ///< Not NaN.
    kFinite,
    kVariance,
    kProbability,
    kTotal,  ///< A sum of probabilities, near 1.
    kState,  ///< At least 0 and below `end`.
    kPositive,
    kNonNegative,
    kPositivePart,  ///< Not negative, as messages need of each operand of a positive parameter. Samples do not.
    kTrials,        ///< Zero, as the number of trials less the sum of their counts.
  };

  Rule rule;
  Expr value;
  Expr end = {};
  std::string noun = {};  ///< What the value is, if the rule does not say.
};

/// Requirements that hold for every index and state of `context`.
struct Check {
  Context context;
  std::vector<Requirement> requirements;
  int statement;
  Location where;
};

/// Every vector or matrix of a known variable must lie in a domain.
struct DomainCheck {
  int variable;
  operators::Domain domain;
  std::string noun;
  int statement;
};

struct Checks {
  std::vector<DomainCheck> domains;
  std::vector<Check> values;
  /// Variables for which only the data can tell whether each element is defined exactly once.
  std::vector<int> definitions;
};

/// Needs lowered gates. Leaves out what holds for any data.
Checks PlanChecks(const FactorGraph& graph);

/// Maps each random discrete element of the statement to its state.
ExprMap<Expr> StatesOf(const FactorGraph& graph, const Statement& statement);

/// Whether it is a prior with the literal rate 0, which is improper, and which only sampling takes.
bool IsFlatGamma(const Statement& statement);

}  // namespace modelc::ir
