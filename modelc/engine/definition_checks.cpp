#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "modelc/engine/data_checks.hpp"

namespace modelc::detail {
namespace {

using ir::Expr;
using ir::kNone;
using ir::Region;
using ir::Statement;

constexpr const char* kFix = "define it in that case too, or use it only where it is defined";

/// For each element of one variable, a tree of the random choices under which it is defined.
class DefinitionTree {
 public:
  DefinitionTree(BoundData& data, int variable)
      : data_(data), graph_(data.graph), id_(variable), roots_(data.LayoutOf(variable).count, kNone) {}

  void Define(const Statement& statement) {
    const int leaf = NewNode({.statement = &statement});
    data_.Walk(statement.context, statement.where, [&] {
      int* link = &roots_[data_.Position(statement.target)];
      for (const Choice& choice : Path(statement.context)) {
        if (*link == kNone) *link = NewNode({&statement, choice});
        Node& node = nodes_[*link];
        if (!node.choice || !SameSelector(*node.choice, choice)) ThrowTwice(statement, *node.statement);
        if (node.choice->gate != choice.gate) ThrowApart(statement.where, *node.statement);
        link = &node.children.try_emplace(choice.state, kNone).first->second;
      }
      if (*link != kNone) ThrowTwice(statement, *nodes_[*link].statement);
      *link = leaf;
    });
  }

  /// Whether every element is defined in every case.
  bool Complete() const {
    return std::ranges::all_of(roots_, [&](int root) { return root != kNone && !FindGap(root, {}, {}); });
  }

  void Read(const ir::Context& context, const Statement& reader, const Expr& element) {
    data_.Walk(context, reader.where, [&] {
      const int root = roots_[data_.Position(element)];
      const std::string name = root == kNone || FindGap(root, Path(context), {}) ? data_.DescribeValue(element) : "";
      if (!name.empty()) throw Explain(name, root, Path(context), {}, reader.where);
    });
  }

  /// A variable that was made in a branch is meant to exist only there.
  Gaps FindGaps(bool unused_is_a_gap) const {
    const ir::Variable& variable = graph_.variables[id_];
    const std::vector<Expr> own = ExprsOf(variable.context, Region::Kind::kGate);
    static const std::vector<unsigned char> kNoData;
    const std::vector<unsigned char>& present = variable.origin == kNone ? kNoData : data_.DataOf(id_).present;
    Gaps gaps{std::vector<bool>(roots_.size()), {}};
    for (std::size_t i = 0; i < roots_.size(); ++i) {
      gaps.missing[i] = roots_[i] == kNone ? unused_is_a_gap && (present.empty() || present[i] == 0)
                                           : FindGap(roots_[i], {}, own).has_value();
      if (!gaps.missing[i] || gaps.error) continue;
      const std::string name =
          (variable.dimensions.empty() ? "" : fmt::format("element [{}] of ", i)) + graph_.Describe(id_);
      gaps.error = Explain(name, roots_[i], {}, own, variable.where);
    }
    return gaps;
  }

 private:
  /// One state of one selector.
  struct Choice {
    const Region* region;
    Index element;
    std::size_t gate;  ///< A hash of the regions round the gate, and of their indices.
    Index state;
    Index first;
    Index end;
  };
  /// A definition if it has no choice.
  struct Node {
    const Statement* statement;
    std::optional<Choice> choice = {};
    std::map<Index, int> children = {};
  };

  static bool SameSelector(const Choice& a, const Choice& b) {
    return a.region->expr.Id() == b.region->expr.Id() && a.element == b.element;
  }

  int NewNode(Node node) {
    nodes_.push_back(std::move(node));
    return static_cast<int>(nodes_.size()) - 1;
  }

  std::vector<Choice> Path(const ir::Context& context) const {
    std::vector<Choice> path;
    std::size_t hash = 0;
    const auto whole = [&](const Expr& expr) { return static_cast<Index>(data_.Evaluate(expr)); };
    for (const Region& region : std::span(context).first(ThroughLastGate(context))) {
      hash = hash * 1000003 + region.expr.Hash();
      if (region.kind == Region::Kind::kPlate) hash = hash * 1000003 + whole(region.expr);
      if (region.kind != Region::Kind::kGate) continue;
      path.push_back({&region, data_.Position(region.expr), hash, whole(StateOf(region.expr)),
                      whole(graph_.FirstState(region.expr)), whole(graph_.EndState(region.expr))});
    }
    return path;
  }

  /// The choices that lead from `node` to no definition, for a reader on `path`. Gates on `exempt` may leave cases out.
  std::optional<std::vector<Choice>> FindGap(int number, const std::vector<Choice>& path,
                                             const std::vector<Expr>& exempt) const {
    const Node& node = nodes_[number];
    if (!node.choice) return std::nullopt;
    Choice choice = *node.choice;
    const auto known = std::ranges::find_if(
        path, [&](const Choice& each) { return SameSelector(each, choice) && each.gate == choice.gate; });
    if (known != path.end()) {
      choice.first = known->state;
      choice.end = known->state + 1;
    }
    for (choice.state = choice.first; choice.state < choice.end; ++choice.state) {
      const auto child = node.children.find(choice.state);
      if (child == node.children.end() && std::ranges::count(exempt, choice.region->expr) > 0) continue;
      std::optional gap = child == node.children.end() ? std::vector<Choice>{} : FindGap(child->second, path, exempt);
      if (!gap) continue;
      gap->insert(gap->begin(), choice);
      return gap;
    }
    return std::nullopt;
  }

  DefinitionError Explain(const std::string& name, int root, const std::vector<Choice>& path,
                          const std::vector<Expr>& exempt, Location where) const {
    if (root == kNone) {
      return {where, name + " has no definition for this data", graph_.variables[id_].where, "it is declared here",
              kFix};
    }
    const std::vector<Choice> gap = FindGap(root, path, exempt).value_or(std::vector<Choice>{});
    std::string when;
    for (const Choice& choice : gap) {
      const auto elsewhere = [&](const Choice& each) {
        return SameSelector(each, choice) && each.state != choice.state;
      };
      if (std::ranges::any_of(path, elsewhere)) ThrowApart(where, *nodes_[root].statement);
      when += fmt::format(" {} {} is {}", when.empty() ? "when" : "and", graph_.Describe(choice.region->expr.Id()),
                          StateName(choice.region->expr, static_cast<double>(choice.state)));
    }
    const Region& branch = *gap.back().region;
    return {where, name + " has no definition" + when, branch.where,
            fmt::format("the model branches on {} here", graph_.Describe(branch.expr.Id())), kFix};
  }

  [[noreturn]] void ThrowTwice(const Statement& second, const Statement& first) const {
    throw DefinitionError(second.where,
                          data_.DescribeValue(second.target) + " is defined twice" + data_.Circumstances(), first.where,
                          "the other definition is here",
                          "define it once in each case, and use ConstrainEqual to add what else is known of it");
  }

  [[noreturn]] void ThrowApart(Location where, const Statement& other) const {
    throw UnsupportedError(
        where, graph_.Describe(id_) + " depends on a random branch that is opened in two different places", other.where,
        "the other place is round this statement", "open that branch once, and put both statements inside it");
  }

  BoundData& data_;
  const ir::FactorGraph& graph_;
  int id_;
  std::vector<int> roots_;
  std::deque<Node> nodes_;
};

/// The run of indices that a definition covers in one dimension, if it covers the others whole and has no branch.
std::optional<std::pair<Index, Index>> RunOf(BoundData& data, const Statement& definition, std::size_t dimension) {
  const Expr& target = definition.target;
  const Expr whole = data.graph.ElementOf(target.Id());
  const auto offset = ir::AsOffset(target[dimension]);
  ir::Context plates;
  for (std::size_t i = 0; i < target.Arguments().size(); ++i) {
    if (i != dimension && target[i] != whole[i]) return std::nullopt;
    if (i != dimension || offset) plates.push_back(ir::Plate(i == dimension ? offset->range : whole[i].Id()));
  }
  if (definition.context != plates) return std::nullopt;
  if (!offset)
    return target[dimension].Is(ir::Op::kConstant)
               ? std::optional(std::pair<Index, Index>(target[dimension].Value(), 1))
               : std::nullopt;
  const Expr& size = data.graph.ranges[offset->range].size;
  if (Mentions(size, ir::Op::kIndex)) return std::nullopt;
  return std::pair<Index, Index>(offset->shift, static_cast<Index>(data.Evaluate(size)));
}

/// Whether the definitions lie end to end along one dimension, as x[0] and x[t + 1] do. That takes no look at elements.
bool Tile(BoundData& data, int variable, const std::vector<int>& definitions) {
  const Layout& layout = data.LayoutOf(variable);
  for (std::size_t dimension = 0; dimension < layout.sizes.size(); ++dimension) {
    std::vector<std::pair<Index, Index>> runs;
    for (const int definition : definitions) {
      if (const auto run = RunOf(data, data.graph.statements[definition], dimension)) runs.push_back(*run);
    }
    std::ranges::sort(runs);
    Index end = 0;
    for (const auto& [first, count] : runs) end = first == end && end >= 0 ? first + count : -1;
    if (runs.size() == definitions.size() && layout.starts[dimension].empty() && end == layout.sizes[dimension])
      return true;
  }
  return false;
}

/// Calls `read(context, element)` for each element of `variable` that the statement reads.
template <typename Read>
void ForReadsOf(const ir::FactorGraph& graph, const Statement& statement, int variable, Read read) {
  ir::Context context;
  // What a condition or a choice reads is guarded by it.
  const std::function<void(const Expr&)> scan = [&](const Expr& expr) {
    if (expr.Is(ir::Op::kState)) return;
    const bool lazy = expr.Is(ir::Op::kAnd) || expr.Is(ir::Op::kOr) || expr.Is(ir::Op::kSelect);
    for (std::size_t i = 0; i < expr.Arguments().size(); ++i) {
      const bool guarded = lazy && i > 0 && graph.IsKnown(expr[0]);
      if (guarded) context.push_back(ir::Guard(expr.Is(ir::Op::kOr) || i == 2 ? Not(expr[0]) : expr[0]));
      scan(expr[i]);
      if (guarded) context.pop_back();
    }
    if (!expr.Is(ir::Op::kElement) || expr.Id() != variable) return;
    // A table reads known data at every state of its random indices.
    ir::Context inside = context;
    ir::ExprMap<Expr> states;
    for (const Expr& index : graph.RandomIn(expr)) {
      if (index == expr) continue;
      inside.push_back(ir::Gate(index));
      states.emplace(index, StateOf(index));
    }
    read(inside, Substitute(expr, states));
  };
  for (const Region& region : statement.context) {
    scan(region.expr);
    context.push_back(region);
  }
  if (statement.defines) {
    std::ranges::for_each(statement.target.Arguments(), scan);
  } else {
    scan(statement.target);
  }
  // The probabilities of a Discrete are read by the statement that sums them.
  if (statement.kind == Statement::Kind::kDiscrete) return;
  if (statement.kind == Statement::Kind::kReduce) context.push_back(ir::Plate(statement.range));
  std::ranges::for_each(statement.arguments, scan);
}

}  // namespace

std::map<int, Gaps> CheckDefinitions(BoundData& data, const std::vector<int>& variables) {
  std::map<int, Gaps> all_gaps;
  if (variables.empty()) return all_gaps;
  const ir::FactorGraph& graph = data.graph;
  const std::vector<std::vector<int>> definitions = graph.Definitions();
  for (const int id : variables) {
    if (Tile(data, id, definitions[id])) continue;
    DefinitionTree tree(data, id);
    for (const int definition : definitions[id]) tree.Define(graph.statements[definition]);
    if (tree.Complete()) continue;
    // An observed element needs no definition, but one that has it in some cases needs it in all.
    const bool observed = graph.variables[id].source == ir::Variable::Source::kObserved;
    const Gaps& gaps = all_gaps[id] = tree.FindGaps(!observed);
    if (observed && gaps.error) throw DefinitionError(*gaps.error);
    if (observed) continue;
    for (const Statement& statement : graph.statements) {
      ForReadsOf(graph, statement, id,
                 [&](const ir::Context& context, const Expr& element) { tree.Read(context, statement, element); });
    }
  }
  return all_gaps;
}

}  // namespace modelc::detail
