// What is drawn for a model and for a network.

#include "modelc/report/diagram.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "modelc/model/snapshot.hpp"
#include "modelc/transforms/passes/graph_passes.hpp"

namespace modelc::report {
namespace {

using Kind = Diagram::Node::Kind;

class GraphDrawer {
 public:
  explicit GraphDrawer(const detail::Snapshot& model) : model_(model), graph_(ir::Coalesce(model.graph)) {}

  Diagram Run() && {
    for (const ir::Statement& statement : graph_.statements) Add(statement);
    return std::move(diagram_);
  }

 private:
  /// As the user wrote it, but for the indices.
  std::string Spell(const ir::Expr& expr) const {
    return Print(expr, [&](const ir::Expr& leaf) -> std::string {
      if (leaf.Is(ir::Op::kCall)) return PrintCall(leaf, [&](const ir::Expr& argument) { return Spell(argument); });
      if (!leaf.Is(ir::Op::kElement)) return graph_.Show(leaf);
      const std::string& name = graph_.variables[leaf.Id()].name;
      return name.empty() ? "·" : name;
    });
  }

  std::string LabelOf(const ir::Statement& statement) const {
    using Is = ir::Statement::Kind;
    switch (statement.kind) {
      case Is::kAssign:
        return statement.defines ? Spell(statement.arguments[0])
                                 : Print(statement, [&](const ir::Expr& expr) { return Spell(expr); });
      case Is::kGaussian:
      case Is::kGaussianPrior:
        return "Gaussian";
      case Is::kBernoulli:
        return "Bernoulli";
      case Is::kDiscrete:
        return "Discrete";
      case Is::kDraw:
      case Is::kReduce:
        return std::string(statement.function->name);
      case Is::kBetween:
        return "between";
      default:
        return "weight";
    }
  }

  std::string LabelOf(const ir::Region& region) const {
    if (region.kind != ir::Region::Kind::kPlate)
      return (region.kind == ir::Region::Kind::kGate ? "switch " : "if ") + Spell(region.expr);
    const int range = region.expr.Id();
    const std::string name = graph_.Show(region.expr);
    const bool is_plain = graph_.ranges[range].size.Is(ir::Op::kSize) && range < std::ssize(model_.ranges);
    return is_plain ? fmt::format("{} × {}", name, model_.ranges[range]->size) : name;
  }

  /// The innermost box of the context. Contexts that begin alike share boxes.
  int BoxOf(std::span<const ir::Region> context) {
    if (context.empty()) return Diagram::kOutside;
    const int parent = BoxOf(context.first(context.size() - 1));
    const ir::Region& region = context.back();
    const auto [box, added] = boxes_[parent].try_emplace(region.expr, static_cast<int>(diagram_.boxes.size()));
    if (added) diagram_.boxes.push_back({LabelOf(region), region.kind != ir::Region::Kind::kPlate, parent});
    return box->second;
  }

  int NodeOf(int id) {
    if (const auto known = nodes_.find(id); known != nodes_.end()) return known->second;
    const ir::Variable& variable = graph_.variables[id];
    const bool is_data = variable.source == ir::Variable::Source::kObserved;
    ir::Context context = is_data ? ir::Context() : variable.context;
    for (const int range : std::span(variable.dimensions).last(variable.rank)) context.push_back(ir::Plate(range));
    diagram_.nodes.push_back({.kind = is_data ? Kind::kObserved : Kind::kRandom,
                              .label = variable.name,
                              .tip = graph_.Show(graph_.ElementOf(id)),
                              .where = variable.where,
                              .box = BoxOf(context),
                              .is_focus = variable.queried});
    return nodes_[id] = static_cast<int>(diagram_.nodes.size()) - 1;
  }

  void Add(const ir::Statement& statement) {
    const int factor = static_cast<int>(diagram_.nodes.size());
    diagram_.nodes.push_back({.kind = Kind::kFactor,
                              .label = LabelOf(statement),
                              .tip = Print(statement, [&](const ir::Expr& expr) { return graph_.Show(expr); }),
                              .where = statement.where,
                              .box = BoxOf(statement.context)});
    const int target = statement.target.Is(ir::Op::kElement) ? statement.target.Id() : ir::kNone;
    if (target != ir::kNone) diagram_.edges.push_back({factor, NodeOf(target)});
    ir::Statement bare = statement;
    bare.context.clear();
    std::set<int> read;
    VisitReads(bare, [&](const ir::Expr& element) {
      const bool is_target = !statement.defines && element == statement.target;
      if (!is_target && read.insert(element.Id()).second) diagram_.edges.push_back({NodeOf(element.Id()), factor});
    });
    for (std::size_t depth = 1; depth <= statement.context.size(); ++depth) {
      const int gate = BoxOf(std::span(statement.context).first(depth));
      Visit(statement.context[depth - 1].expr, [&](const ir::Expr& part) {
        if (part.Is(ir::Op::kElement) && switches_.emplace(part.Id(), gate).second)
          diagram_.edges.push_back({.from = NodeOf(part.Id()), .to = factor, .gate = gate});
      });
    }
  }

  const detail::Snapshot& model_;
  const ir::FactorGraph graph_;
  Diagram diagram_;
  std::map<int, ir::ExprMap<int>> boxes_;   // By their parent and their region.
  std::map<int, int> nodes_;                // By variable.
  std::set<std::pair<int, int>> switches_;  // Variables, and the gates that they have an edge to.
};

}  // namespace

Diagram DiagramOf(const detail::Snapshot& model) { return GraphDrawer(model).Run(); }

Diagram DiagramOf(const Network& network) {
  Diagram diagram;
  for (const Network::Node& node : network.nodes) diagram.nodes.push_back({Kind::kRandom, node.name, node.name});
  for (const Network::Table& table : network.tables) {
    const std::vector<int>& scope = table.scope;
    if (network.directed) {
      for (std::size_t i = 0; i + 1 < scope.size(); ++i) diagram.edges.push_back({scope[i], scope.back()});
    } else if (scope.size() == 2) {
      diagram.edges.push_back({.from = scope[0], .to = scope[1], .has_arrow = false});
    } else if (scope.size() > 2) {
      for (const int node : scope)
        diagram.edges.push_back({.from = node, .to = static_cast<int>(diagram.nodes.size()), .has_arrow = false});
      diagram.nodes.push_back({Kind::kFactor, ""});
    }
  }
  return diagram;
}

}  // namespace modelc::report
