#pragma once

#include <functional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "modelc/model/model.hpp"

namespace modelc::detail {

/// A model as a factor graph, with the variables and ranges behind its numbers.
struct Snapshot {
  ir::FactorGraph graph;
  std::vector<NodePtr> nodes;
  std::vector<RangePtr> ranges;
  std::unordered_set<FunctionPtr> functions;
  std::unordered_map<const Node*, int> ids;
};

inline bool Never(const Node& /*node*/) { return false; }

/// `query`, if given, is in the graph even where no statement names it. `keep` says which other marginals to compute.
Snapshot TakeSnapshot(const Model& model, const NodePtr& query, const std::function<bool(const Node&)>& keep = Never);

}  // namespace modelc::detail
