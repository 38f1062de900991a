#pragma once

#include <optional>
#include <span>
#include <vector>

#include "modelc/runtime/exact/budget.hpp"
#include "modelc/runtime/exact/contraction.hpp"

namespace modelc::runtime {

/// A junction tree in binary form. Each inner node is the product of two others, summed over the variables that no
/// other table holds. No clique is ever stored, and the way back down needs no division.
struct JoinTree {
  static constexpr int kNone = -1;

  struct Node {
    int first_axis;
    int rank;
    Index size;
    Index offset = 0;  ///< Of an inner node's entries.
    int left = kNone;
    int right = kNone;          ///< None where one table is only summed.
    bool descended = false;     ///< Whether a marginal needs the message that comes down to it.
    int first_reading = kNone;  ///< A variable whose marginal is read here.
  };

  std::span<const Axis> AxesOf(int node) const {
    return std::span(axes).subspan(nodes[node].first_axis, nodes[node].rank);
  }
  void AddLeaf(std::span<const Axis> own);

  /// Builds the inner nodes over the leaves. The variables `open` are not summed out, and the marginals of those that
  /// are `wanted` can be read. With `piecemeal` the parts take turns in one room. Returns false if that would pass the
  /// budget.
  bool Grow(int variables, std::span<const int> open, const std::vector<bool>& wanted, bool piecemeal, Budget budget);

  std::vector<Axis> axes;
  std::vector<Node> nodes;  ///< The leaves, and then each inner node after its two parts.
  int leaves = 0;
  /// The inner nodes in order, of whole trees that share no variable. Each part but the last is worth a thread.
  std::vector<std::vector<int>> parts;
  int open_root = kNone;          ///< The node that holds the open variables. Every other root holds none.
  std::vector<int> next_reading;  ///< For each variable: another that is read at the same node.
  Index entries = 0;              ///< The room for the inner nodes.
  Index scratch = 0;              ///< The most that the messages down from one node take.
  double work = 0;
};

}  // namespace modelc::runtime
