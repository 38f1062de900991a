#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <deque>
#include <map>
#include <optional>
#include <set>

#include "modelc/transforms/ir/guards.hpp"
#include "modelc/transforms/passes/message_passes.hpp"

namespace modelc::ir {
namespace {

/// A variable with more edges than this is not compared edge by edge. If the data makes it a tree, the cycle finds out.
constexpr std::size_t kMostEdges = 16;

class Scheduler {
 public:
  Scheduler(MessageProgram& program, Scope& scope) : kernels_(program.kernels), scope_(scope) {}

  void Run() {
    for (const int number : scope_.kernels) {
      if (kernels_[number].prediction || kernels_[number].initial) {
        (kernels_[number].initial ? scope_.initials : scope_.predictions).push_back(number);
        continue;
      }
      remaining_.insert(number);
      for (int i = 0; i < std::ssize(kernels_[number].ports); ++i)
        EdgesOf(kernels_[number].ports[i]).insert({number, i});
    }
    // Leaves go first and in order. Then the latest kernels, which tend to leave the priors' ends as the roots.
    for (const int number : scope_.kernels) {
      const Kernel& kernel = kernels_[number];
      if (remaining_.contains(number) && kernel.ports.size() <= 1 && !kernel.approximate) TryTree(number);
    }
    pending_.assign(remaining_.rbegin(), remaining_.rend());
    while (!pending_.empty()) {
      const int number = pending_.front();
      pending_.pop_front();
      if (remaining_.contains(number) && !TryTree(number)) TryChain(number);
    }
    Group();
  }

 private:
  using Edge = std::pair<int, int>;  // A kernel and one of its ports.

  std::set<Edge>& EdgesOf(const Port& port) { return edges_[port.element.Id()]; }
  const Port& PortOf(Edge edge) const { return kernels_[edge.first].ports[edge.second]; }

  std::vector<Expr> PlatesOf(const Context& context) const {
    return ExprsOf(std::span(context).subspan(scope_.context.size()), Region::Kind::kPlate);
  }

  /// Whether different indices of the port's plates always name different elements.
  bool OneToOne(const Port& port) const {
    return port.defines || std::ranges::all_of(PlatesOf(port.context), [&](const Expr& plate) {
             return std::ranges::any_of(port.element.Arguments(), [&](const Expr& index) {
               const std::optional<Offset> offset = AsOffset(index);
               return offset && offset->range == plate.Id();
             });
           });
  }

  /// Whether two ports of one variable never name the same element.
  bool Disjoint(Edge first, Edge second) const {
    const Port& a = PortOf(first);
    const Port& b = PortOf(second);
    if (a.defines && b.defines) return true;
    if (kernels_[first.first].IsGate() || kernels_[second.first].IsGate()) return false;
    std::vector<Expr> agreed;  // The indices that are equal wherever the elements are.
    for (std::size_t i = 0; i < a.element.Arguments().size(); ++i) {
      if (Equal(a.element[i], b.element[i]).IsConstant(0)) return true;
      if (a.element[i] == b.element[i] && AsOffset(a.element[i])) agreed.push_back(a.element[i]);
    }
    const auto guards = [&](const Port& port) {
      Guards result = ExprsOf(port.context, Region::Kind::kGuard);
      for (const Expr& plate : PlatesOf(port.context)) {
        const auto fixes = [&](const Expr& index) { return Mentions(index, Op::kIndex, plate.Id()); };
        if (std::ranges::any_of(agreed, fixes)) continue;
        std::erase_if(result, fixes);
      }
      return result;
    };
    return Exclusive(guards(a), guards(b));
  }

  /// Whether nothing else that remains touches the port's elements, `ignored` apart.
  bool Private(Edge edge, const std::vector<Edge>& ignored = {}) {
    const std::set<Edge>& others = EdgesOf(PortOf(edge));
    return OneToOne(PortOf(edge)) && others.size() <= kMostEdges && std::ranges::all_of(others, [&](Edge other) {
             return other == edge || std::ranges::find(ignored, other) != ignored.end() || Disjoint(edge, other);
           });
  }

  /// Whether one message, computed without the port's own cavity, says all that the kernel has to say there.
  static bool CanBeParent(const Kernel& kernel, const Port& port) {
    return port.sum == kNone && !(kernel.approximate && port.element.IsContinuous()) && !kernel.factors[0].IsTilted();
  }

  bool TryTree(int number) {
    Kernel& kernel = kernels_[number];
    if (kernel.IsGate()) return false;
    int parent = kNone;
    for (int i = 0; i < std::ssize(kernel.ports); ++i) {
      // A leaf has nothing to distribute, so it is cheaper as a child than as a root.
      const bool leaf = kernel.ports.size() == 1 && CanBeParent(kernel, kernel.ports[i]);
      if (!leaf && Private({number, i})) continue;
      if (parent != kNone || !CanBeParent(kernel, kernel.ports[i])) return false;
      parent = i;
    }
    kernel.parent = parent;
    Take({{number}});
    return true;
  }

  /// The one index in which `read` lies a fixed, non-zero distance from `defined`.
  static std::optional<Offset> Lag(const Expr& defined, const Expr& read) {
    std::optional<Offset> lag;
    for (std::size_t i = 0; i < defined.Arguments().size(); ++i) {
      if (defined[i] == read[i]) continue;
      const std::optional<Offset> here = AsOffset(defined[i]);
      const std::optional<Offset> there = AsOffset(read[i]);
      if (lag || !here || !there || here->range != there->range || here->shift == there->shift) return std::nullopt;
      lag = Offset{here->range, here->shift - there->shift};
    }
    return lag;
  }

  // Where every remaining reader of a variable defines another of its elements, each element has at most one parent.
  // If the parents all lie on one side, a loop from the other side meets every child before its parent.
  void TryChain(int number) {
    const Kernel& first = kernels_[number];
    const auto definition = std::ranges::find(first.ports, true, &Port::defines);
    if (definition == first.ports.end() || EdgesOf(*definition).size() > kMostEdges) return;
    Stage stage;
    std::vector<Edge> reads;
    for (const Edge& edge : EdgesOf(*definition)) {
      if (PortOf(edge).defines) continue;
      const Kernel& kernel = kernels_[edge.first];
      const std::optional<Offset> lag = Lag(definition->element, PortOf(edge).element);
      if (kernel.IsGate() || !lag || !CanBeParent(kernel, PortOf(edge))) return;
      const std::size_t plate = std::ranges::find(kernel.context, Plate(lag->range)) - kernel.context.begin();
      if (plate < scope_.context.size() || CommonPrefix(kernel.context, first.context) <= plate) return;
      if (!reads.empty() && (stage.chain_range != lag->range || stage.descending != (lag->shift > 0))) return;
      if (std::ranges::find(stage.kernels, edge.first) != stage.kernels.end()) return;
      stage.kernels.push_back(edge.first);
      stage.chain_range = lag->range;
      stage.descending = lag->shift > 0;
      reads.push_back(edge);
    }
    if (reads.empty()) return;
    for (const auto& [member, parent] : reads) {
      const std::vector<Port>& ports = kernels_[member].ports;
      const auto defines = [&](const Port& port) { return port.defines && port.element == definition->element; };
      if (std::ranges::none_of(ports, defines)) return;
      for (int i = 0; i < std::ssize(ports); ++i) {
        if (i != parent && !Private({member, i}, reads)) return;
      }
    }
    for (const auto& [member, parent] : reads) kernels_[member].parent = parent;
    Take(std::move(stage));
  }

  void Take(Stage stage) {
    for (const int number : stage.kernels) {
      remaining_.erase(number);
      for (int i = 0; i < std::ssize(kernels_[number].ports); ++i) {
        std::set<Edge>& edges = EdgesOf(kernels_[number].ports[i]);
        edges.erase({number, i});
        if (edges.size() > kMostEdges) continue;
        for (const Edge& edge : edges) pending_.push_back(edge.first);
      }
    }
    scope_.stages.push_back(std::move(stage));
  }

  /// The index of `element` that follows the plate, if any.
  static std::optional<Expr> Following(const Expr& element, const Expr& plate) {
    for (const Expr& index : element.Arguments()) {
      if (const std::optional<Offset> offset = AsOffset(index); offset && offset->range == plate.Id()) return index;
    }
    return std::nullopt;
  }

  bool Returns(const Kernel& kernel) const {
    const std::vector<Expr> plates = PlatesOf(kernel.context);
    const auto defined = std::ranges::find(kernel.ports, true, &Port::defines);
    if (plates.empty() || defined == kernel.ports.end()) return false;
    return std::ranges::any_of(kernel.ports, [&](const Port& port) {
      const std::optional<Expr> index = Following(port.element, plates[0]);
      return !port.defines && port.element.Id() == defined->element.Id() && port.element != defined->element &&
             (!index || *index == plates[0]);
    });
  }

  // Kernels of one plate belong together if they meet at a variable that has an element for each index of the plate.
  void Group() {
    boost::disjoint_sets_with_storage<> groups(kernels_.size());
    std::vector<int> chained;
    for (const auto& [variable, edges] : edges_) {
      std::map<int, std::pair<int, Expr>> anchors;  // For each plate, a kernel that follows it, and its index.
      for (const bool anchoring : {true, false}) {
        for (const Edge& edge : edges) {
          const std::vector<Expr> plates = PlatesOf(kernels_[edge.first].context);
          if (plates.empty()) continue;
          const std::optional<Expr> index = Following(PortOf(edge).element, plates[0]);
          if (anchoring && index) anchors.try_emplace(plates[0].Id(), edge.first, *index);
          const auto anchor = anchors.find(plates[0].Id());
          if (anchoring || anchor == anchors.end()) continue;
          groups.union_set(anchor->second.first, edge.first);
          if (index != anchor->second.second) chained.push_back(edge.first);
        }
      }
    }
    std::set<std::size_t> chains;
    for (const int number : chained) chains.insert(groups.find_set(number));
    std::map<std::size_t, int> firsts;
    for (const int number : remaining_) {
      Kernel& kernel = kernels_[number];
      kernel.group = firsts.try_emplace(groups.find_set(number), number).first->second;
      kernel.chain = chains.contains(groups.find_set(number)) || PlatesOf(kernel.context).empty();
      kernel.returns = Returns(kernel);
    }
    scope_.cycle.assign(remaining_.begin(), remaining_.end());
    std::ranges::sort(scope_.cycle, {}, [&](int number) { return std::pair(kernels_[number].group, number); });
  }

  std::vector<Kernel>& kernels_;
  Scope& scope_;
  std::set<int> remaining_;
  std::map<int, std::set<Edge>> edges_;  // Of the remaining kernels, by variable.
  std::deque<int> pending_;
};

}  // namespace

MessageProgram Schedule(MessageProgram program) {
  for (Scope& scope : program.scopes) {
    if (!scope.flat) Scheduler(program, scope).Run();
  }
  return program;
}

}  // namespace modelc::ir
