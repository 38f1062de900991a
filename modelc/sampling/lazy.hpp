#pragma once

// Values that are functions of a draw which is still a distribution.

#include "modelc/csoft/syntax.hpp"
#include "modelc/csoft/value.hpp"
#include "modelc/sampling/delayed_graph.hpp"

namespace modelc::sampling {

/// offset + scale x, where x is the node, or its reciprocal, or for a vector node the weighted sum of some entries.
struct Affine {
  int node = kNoNode;
  Number scale = 0;
  Number offset = 0;
  bool reciprocal = false;
  std::vector<std::pair<int, double>> entries = {};  // NOLINT(readability-redundant-member-init)

  /// Whether it is a multiple of a node of that family, or of its reciprocal.
  bool Scales(const DelayedGraph& graph, DelayedNode::Family family, bool inverted = false) const {
    return node != kNoNode && graph[node].family == family && offset.Is(0) && reciprocal == inverted &&
           IsWithin(scale, 0);
  }
  static Affine Of(const Value& lazy);
  Value ToValue() const;
};

/// Arithmetic that leaves draws as distributions for as long as it can.
class Lazy {
 public:
  Lazy(DelayedGraph& graph, const DelayedGraph::Surroundings& around) : graph_(graph), around_(around) {}

  /// A real, with no node if it has a value by now.
  Affine Read(const Value& real);
  Number Force(const Affine& real);
  /// Samples all that the value holds.
  void Force(Value& value);
  /// One of + - * /.
  Value Operate(char symbol, const Value& a, const Value& b);
  /// The functions of vectors that are linear. Nothing for any other name.
  std::optional<Value> Call(std::string_view name, std::span<const Value> arguments);

 private:
  Affine Add(Affine a, Affine b);
  Value InnerProduct(const Value& a, const Value& b);
  void RequireAlike(const Value& a, const Value& b) const;

  DelayedGraph& graph_;
  const DelayedGraph::Surroundings& around_;
};

}  // namespace modelc::sampling
