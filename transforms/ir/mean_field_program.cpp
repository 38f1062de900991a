#include "modelc/transforms/ir/mean_field_program.hpp"

#include <fmt/format.h>

namespace modelc::ir {
namespace {

std::string Print(const FactorGraph& graph, const Node& node) {
  if (node.kind == Node::Kind::kPooled) return "pooled " + graph.Show(node.expr);
  if (node.kind == Node::Kind::kKnown || node.kind == Node::Kind::kLeaf) return graph.Show(node.expr);
  std::vector<std::string> inputs;
  inputs.reserve(node.inputs.size());
  for (const Node& input : node.inputs) inputs.push_back(Print(graph, input));
  if (node.kind == Node::Kind::kFunction)
    return fmt::format("Average({}; {})", graph.Show(node.formula), fmt::join(inputs, ", "));
  if (node.kind == Node::Kind::kOperator) return fmt::format("{}({})", node.op->type, fmt::join(inputs, ", "));
  return fmt::format("{}({} for each {})", node.kind == Node::Kind::kRow ? "Row" : (node.kept ? "StoredSum" : "Sum"),
                     inputs[0], graph.Show(IndexOf(node.range)));
}

}  // namespace

bool Term::NeedsScratch() const {
  bool has_row = false;
  VisitNodes(root,
             [&](const Node& node, const std::vector<int>& /*path*/) { has_row |= node.kind == Node::Kind::kRow; });
  return has_row;
}

const Node& NodeAt(const Node& root, std::span<const int> path) {
  const Node* node = &root;
  for (const int input : path) node = &node->inputs[input];
  return *node;
}

void VisitNodes(const Node& root, const std::function<void(const Node&, const std::vector<int>&)>& visit) {
  std::vector<int> path;
  const std::function<void(const Node&)> descend = [&](const Node& node) {
    visit(node, path);
    for (int i = 0; i < std::ssize(node.inputs); ++i) {
      path.push_back(i);
      descend(node.inputs[i]);
      path.pop_back();
    }
  };
  descend(root);
}

bool CanWiden(const FactorGraph& graph, const MeanFieldProgram& program) {
  std::vector<int> choices(program.terms.size());
  for (const Block& block : program.blocks) {
    if (!block.conjugate || block.partial) return false;
    const Variable& variable = graph.variables[block.variable];
    if (variable.type >= Type::kReal && !variable.local) continue;
    if (block.sequential ||
        std::ranges::any_of(block.touches, [&](const Touch& touch) { return ++choices[touch.term] > 1; }))
      return false;
  }
  return true;
}

std::string Print(const FactorGraph& graph, const MeanFieldProgram& program) {
  constexpr const char* kRoles[]{"factor", "initial", "entropy", "total", "record", "pool", "groups"};
  constexpr const char* kReaches[]{"directly", "by listed rows", "by scattering", "through a panel", "as a score"};
  std::string text;
  for (std::size_t i = 0; i < program.terms.size(); ++i) {
    const Term& term = program.terms[i];
    text += fmt::format("term {} {}{} {}\n", i, graph.Show(term.context), kRoles[static_cast<int>(term.role)],
                        Print(graph, term.root));
  }
  for (const int number : program.order) {
    const Block& block = program.blocks[number];
    text += fmt::format("update {}{}{}\n", graph.Label(block.variable), block.sequential ? " in sequence" : "",
                        block.conjugate ? "" : " by search");
    for (const Touch& touch : block.touches) {
      text += fmt::format("  term {} at {} {}\n", touch.term, graph.Show(touch.element),
                          kReaches[static_cast<int>(touch.reach)]);
    }
  }
  return text;
}

}  // namespace modelc::ir
