#include "modelc/runtime/exact/join_tree.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include "modelc/runtime/exact/elimination_order.hpp"

namespace modelc::runtime {
namespace {

constexpr int kNone = JoinTree::kNone;

InteractionGraph GraphOf(const JoinTree& tree, int variables, std::span<const int> open) {
  InteractionGraph graph{std::vector<int>(variables), std::vector<std::vector<int>>(variables),
                         std::vector<bool>(variables)};
  for (const int variable : open) graph.open[variable] = true;
  for (int leaf = 0; leaf < tree.leaves; ++leaf) {
    for (const Axis& axis : tree.AxesOf(leaf)) {
      graph.sizes[axis.variable] = axis.size;
      for (const Axis& other : tree.AxesOf(leaf)) {
        if (other.variable != axis.variable) graph.neighbours[axis.variable].push_back(other.variable);
      }
    }
  }
  for (std::vector<int>& list : graph.neighbours) {
    std::ranges::sort(list);
    list.erase(std::unique(list.begin(), list.end()), list.end());
  }
  return graph;
}

class Grower {
 public:
  Grower(JoinTree& tree, const InteractionGraph& graph, const std::vector<int>& order, bool piecemeal, Budget budget)
      : tree_(tree),
        piecemeal_(piecemeal),
        budget_(budget),
        places_(graph.sizes.size()),
        holders_(graph.sizes.size()),
        counts_(graph.sizes.size()) {
    std::iota(places_.begin(), places_.end(), static_cast<int>(order.size()));
    for (int i = 0; i < std::ssize(order); ++i) places_[order[i]] = i;
    for (int variable = 0; variable < std::ssize(counts_); ++variable) counts_[variable] = graph.open[variable] ? 1 : 0;
    for (int leaf = 0; leaf < tree.leaves; ++leaf) Admit(leaf, 0);
  }

  bool Run(const std::vector<int>& order) {
    AbsorbUnaries();
    for (const int variable : order) {
      if (counts_[variable] == 0) continue;
      std::vector<int>& bucket = Holders(variable);
      if (!(bucket.size() == 1 ? Join(bucket[0], kNone) : JoinAll(std::vector(bucket)))) return false;
    }
    std::vector<int> rest;
    for (int node = 0; node < std::ssize(tree_.nodes); ++node) {
      if (parents_[node] == kNone && tree_.nodes[node].rank > 0) rest.push_back(node);
    }
    if (!rest.empty()) tree_.open_root = rest[0];
    if (rest.size() > 1 && !JoinAll(rest)) return false;
    if (rest.size() > 1) tree_.open_root = Latest();
    return true;
  }

  /// Reads each marginal where that adds the least work. A message comes down anyway to where a variable is summed.
  void PlanReadings(const std::vector<bool>& wanted) {
    std::vector<JoinTree::Node>& nodes = tree_.nodes;
    std::vector<std::pair<double, int>> best(wanted.size(), {kernel::kInfinity, kNone});
    std::vector<bool> sums(nodes.size());
    for (int node = 0; node < std::ssize(nodes); ++node) {
      const auto size = static_cast<double>(nodes[node].size);
      for (const int part : {nodes[node].left, nodes[node].right}) {
        if (part != kNone && (sums[part] || works_[node] > size)) sums[node] = true;
      }
      const double cost = size + (sums[node] || parents_[node] == kNone ? 0 : works_[parents_[node]]);
      for (const Axis& axis : tree_.AxesOf(node)) best[axis.variable] = std::min(best[axis.variable], {cost, node});
    }
    tree_.next_reading.assign(wanted.size(), kNone);
    for (int variable = 0; variable < std::ssize(wanted); ++variable) {
      int node = best[variable].second;
      if (!wanted[variable] || node == kNone) continue;
      tree_.next_reading[variable] = std::exchange(nodes[node].first_reading, variable);
      tree_.work += static_cast<double>(nodes[node].size);
      for (; node != kNone && !std::exchange(nodes[node].descended, true); node = parents_[node]) {
        if (parents_[node] != kNone) tree_.work += works_[parents_[node]];
      }
    }
    for (const JoinTree::Node& node : nodes) {
      Index room = 0;
      for (const int part : {node.left, node.right})
        room += part != kNone && nodes[part].descended ? nodes[part].size : 0;
      tree_.scratch = std::max(tree_.scratch, room);
    }
  }

  /// Gathers the trees into parts, and gives each node its place in the room.
  void Divide() {
    constexpr double kLeastOfPart = 3e5;
    std::vector<int> part_of(tree_.nodes.size());
    double work = kLeastOfPart;
    for (int node = Latest(); node >= tree_.leaves; --node) {
      if (parents_[node] != kNone) {
        part_of[node] = part_of[parents_[node]];
        continue;
      }
      if (work >= kLeastOfPart) {
        tree_.parts.emplace_back();
        work = 0;
      }
      part_of[node] = static_cast<int>(tree_.parts.size()) - 1;
      work += below_[node].work;
    }
    for (int node = tree_.leaves; node <= Latest(); ++node) tree_.parts[part_of[node]].push_back(node);
    Index end = tree_.entries = 0;
    for (const std::vector<int>& part : tree_.parts) {
      if (piecemeal_) end = 0;
      for (const int node : part) tree_.nodes[node].offset = std::exchange(end, end + tree_.nodes[node].size);
      tree_.entries = std::max(tree_.entries, end);
    }
  }

  bool Affordable() const {
    return static_cast<double>(tree_.entries + tree_.scratch) <= budget_.numbers && tree_.work <= budget_.work;
  }

 private:
  /// Sums over a node's own tree.
  struct Below {
    Index entries = 0;
    double work = 0;
  };

  int Latest() const { return static_cast<int>(tree_.nodes.size()) - 1; }

  void Admit(int node, double work) {
    parents_.push_back(kNone);
    works_.push_back(work);
    constexpr double kWorkOfNode = 100;
    Below below;
    if (node >= tree_.leaves) below = {tree_.nodes[node].size, work + kWorkOfNode};
    for (const int part : {tree_.nodes[node].left, tree_.nodes[node].right}) {
      if (part != kNone) below = {below.entries + below_[part].entries, below.work + below_[part].work};
    }
    below_.push_back(below);
    for (const Axis& axis : tree_.AxesOf(node)) {
      holders_[axis.variable].push_back(node);
      ++counts_[axis.variable];
    }
  }

  std::vector<int>& Holders(int variable) {
    std::erase_if(holders_[variable], [&](int node) { return parents_[node] != kNone; });
    return holders_[variable];
  }

  /// Left to its bucket, a table of one variable could cost a pass over a large message.
  void AbsorbUnaries() {
    for (int leaf = 0; leaf < tree_.leaves; ++leaf) {
      if (tree_.nodes[leaf].rank != 1 || parents_[leaf] != kNone) continue;
      const int variable = tree_.AxesOf(leaf)[0].variable;
      if (counts_[variable] > 4 * kMostCompared) continue;
      int smallest = kNone;
      for (const int other : Holders(variable)) {
        if (other != leaf && (smallest == kNone || tree_.nodes[other].size < tree_.nodes[smallest].size))
          smallest = other;
      }
      if (smallest != kNone) Join(leaf, smallest);
    }
  }

  /// Leaves the axes of both in `joined_`, and returns the entries of their product.
  double Unite(int a, int b) {
    joined_.assign(tree_.AxesOf(a).begin(), tree_.AxesOf(a).end());
    auto size = static_cast<double>(tree_.nodes[a].size);
    for (const Axis& axis : b == kNone ? std::span<const Axis>() : tree_.AxesOf(b)) {
      if (std::ranges::count(joined_, axis.variable, &Axis::variable) > 0) continue;
      joined_.push_back(axis);
      size *= axis.size;
    }
    return size;
  }

  // The variable that goes soonest is the slowest, so a sum adds whole runs, and the fast axes stay alike up the tree.
  bool Join(int a, int b) {
    const double work = Unite(a, b);
    tree_.work += work;
    if (tree_.work > budget_.work) return false;
    for (const int part : {a, b}) {
      if (part == kNone) continue;
      parents_[part] = Latest() + 1;
      for (const Axis& axis : tree_.AxesOf(part)) --counts_[axis.variable];
    }
    std::erase_if(joined_, [&](const Axis& axis) { return counts_[axis.variable] == 0; });
    std::ranges::sort(joined_, {}, [&](const Axis& axis) { return places_[axis.variable]; });
    const Index size = MakeDense(joined_);
    if (b != kNone && tree_.nodes[a].size > tree_.nodes[b].size) std::swap(a, b);
    tree_.nodes.push_back({static_cast<int>(tree_.axes.size()), static_cast<int>(joined_.size()), size, 0, a, b});
    tree_.axes.insert(tree_.axes.end(), joined_.begin(), joined_.end());
    Admit(Latest(), work);
    tree_.entries = piecemeal_ ? std::max(tree_.entries, below_.back().entries) : tree_.entries + size;
    return Affordable();
  }

  /// Joins the pair with the smallest product, again and again.
  bool JoinAll(std::vector<int> bucket) {
    std::ranges::sort(bucket, std::greater(), [&](int node) { return std::pair(tree_.nodes[node].size, node); });
    while (bucket.size() > 1) {
      const std::size_t first = bucket.size() > kMostCompared ? bucket.size() - 2 : 0;
      std::tuple<double, std::size_t, std::size_t> best{kernel::kInfinity, first, first + 1};
      for (std::size_t i = first; i < bucket.size() && bucket.size() - first > 2; ++i) {
        for (std::size_t j = i + 1; j < bucket.size(); ++j) best = std::min(best, {Unite(bucket[i], bucket[j]), i, j});
      }
      const auto [work, i, j] = best;
      if (!Join(bucket[i], bucket[j])) return false;
      bucket[i] = Latest();
      bucket.erase(bucket.begin() + static_cast<int>(j));
    }
    return true;
  }

  static constexpr int kMostCompared = 12;

  JoinTree& tree_;
  bool piecemeal_;
  Budget budget_;
  std::vector<int> places_;  // These three are by variable.
  std::vector<std::vector<int>> holders_;
  std::vector<int> counts_;  // The tables that hold it and have no parent yet, and one more if it is open.
  std::vector<int> parents_;
  std::vector<double> works_;
  std::vector<Below> below_;
  std::vector<Axis> joined_;
};

}  // namespace

void JoinTree::AddLeaf(std::span<const Axis> own) {
  nodes.push_back({static_cast<int>(axes.size()), static_cast<int>(own.size()), Tensor{nullptr, own}.Size()});
  axes.insert(axes.end(), own.begin(), own.end());
  ++leaves;
}

bool JoinTree::Grow(int variables, std::span<const int> open, const std::vector<bool>& wanted, bool piecemeal,
                    Budget budget) {
  const InteractionGraph graph = GraphOf(*this, variables, open);
  const std::optional<std::vector<int>> order = FindEliminationOrder(graph, budget.work);
  if (!order) return false;
  Grower grower(*this, graph, *order, piecemeal, budget);
  if (!grower.Run(*order)) return false;
  grower.PlanReadings(wanted);
  grower.Divide();
  return grower.Affordable();
}

}  // namespace modelc::runtime
