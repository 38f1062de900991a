// The part of DelayedGraph that forgets, so that a filter's memory does not grow with its data.

#include "modelc/sampling/delayed_graph.hpp"

namespace modelc::sampling {

using State = DelayedNode::State;

std::vector<bool> DelayedGraph::Needed(std::vector<bool>& named) const {
  std::vector<bool> needed = named;
  std::vector<int> pending;
  for (int id = 0; id < size_; ++id) {
    if (named[id]) pending.push_back(id);
  }
  const auto need = [&](int id, bool for_its_value) {
    if (id == kNoNode) return;
    if (!needed[id]) pending.push_back(id);
    needed[id] = true;
    if (for_its_value) named[id] = true;
  };
  while (!pending.empty()) {
    const DelayedNode& node = (*this)[pending.back()];
    pending.pop_back();
    if (node.state == State::kRealised) continue;
    need(node.parent, node.state == State::kAbsorbed);
    need(node.child, node.state == State::kAbsorbed);
    need(node.precision, true);
  }
  return needed;
}

std::vector<int> DelayedGraph::Keep(std::vector<bool> named) {
  const std::vector<bool> needed = Needed(named);
  std::vector<int> children(size_);
  for (int id = 0; id < size_; ++id) {
    if (needed[id] && !IsRealised(id) && (*this)[id].parent != kNoNode) ++children[(*this)[id].parent];
  }
  // A nameless root with one child is summed out, and that child becomes a root. Parents come first.
  DelayedGraph kept;
  std::vector<int> ids(size_, kNoNode);
  const auto renumbered = [&](int id) { return id == kNoNode ? id : ids[id]; };
  for (int id = 0; id < size_; ++id) {
    if (!needed[id]) continue;
    DelayedNode node = (*this)[id];
    if (node.state == State::kRealised) node.parent = node.child = node.precision = kNoNode;
    const bool is_root = renumbered(node.parent) == kNoNode;
    const bool goes = is_root && !named[id] && (children[id] == 1 || node.state == State::kRealised);
    if (node.state == State::kPending && is_root && (goes || node.parent != kNoNode)) Marginalise(node);
    if (is_root) node.parent = kNoNode;
    if (goes) {
      Edit(id) = std::move(node);
      continue;
    }
    node.parent = renumbered(node.parent);
    ids[id] = kept.Add(std::move(node));
  }
  for (int id = 0; id < kept.size_; ++id) {
    DelayedNode& node = kept.Edit(id);
    node.child = renumbered(node.child);
    node.precision = renumbered(node.precision);
  }
  *this = std::move(kept);
  return ids;
}

}  // namespace modelc::sampling
