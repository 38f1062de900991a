#pragma once

#include <span>
#include <vector>

#include "modelc/transforms/ir/factor_graph.hpp"

namespace modelc::ir {

/// The strongly connected components of "is defined in terms of".
struct Dependencies {
  explicit Dependencies(const FactorGraph& graph);

  /// For each variable, the number of its component. A definition reads only components up to its own.
  std::vector<int> rank;
  /// For each variable, whether its definition reads it, directly or not.
  std::vector<bool> recursive;
  /// The variables by rank.
  std::vector<int> order;
};

/// Where messages take several values for independent, though they are correlated.
struct Meetings {
  std::vector<bool> variables;  ///< Whether each comes of several of them.
  bool in_evidence = false;
};

/// Of the elements of the `correlated` variables.
Meetings FindMeetings(const FactorGraph& graph, std::span<const int> correlated);

}  // namespace modelc::ir
