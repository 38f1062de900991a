#include "modelc/transforms/ir/message_program.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace modelc::ir {
namespace {

std::string Print(const FactorGraph& graph, const Factor& factor) {
  std::vector<std::string> arguments;
  arguments.reserve(factor.arguments.size());
  for (const Expr& argument : factor.arguments) arguments.push_back(graph.Show(argument));
  std::string text = fmt::format("{}({})", factor.op->type, fmt::join(arguments, ", "));
  if (factor.function) text += " result " + graph.Show(*factor.function);
  if (!factor.weight.IsConstant(1)) text += " weight " + graph.Show(factor.weight);
  if (!factor.log_weight.IsConstant(0)) text += " log weight " + graph.Show(factor.log_weight);
  return text;
}

std::string PrintSchedule(const Scope& scope) {
  std::string text;
  for (const Stage& stage : scope.stages) {
    text += fmt::format("  {} {}\n", stage.chain_range == kNone ? "tree" : "chain", fmt::join(stage.kernels, " "));
  }
  if (!scope.cycle.empty()) text += fmt::format("  cycle {}\n", fmt::join(scope.cycle, " "));
  if (!scope.predictions.empty()) text += fmt::format("  predict {}\n", fmt::join(scope.predictions, " "));
  return text;
}

}  // namespace

const Operator& Factor::Table() {
  static const Operator& table = operators::OperatorNamed("Table");
  return table;
}

const Operator& Factor::Density() {
  static const Operator kDensity{{"", operators::Style::kTilted, {}}, {"Density", "density.hpp"}};
  return kDensity;
}

bool Factor::Projects(int slot) const {
  return IsTilted() || (!IsTable() && op->arguments[slot].use == operators::Use::kProjected);
}

Context Factor::ContextOf(int slot) const {
  Context inside = context;
  if (IsSum() && slot == 1) inside.push_back(Plate(range));
  return inside;
}

int Kernel::SourceOf(Slot slot) const {
  const auto found = std::ranges::find(readers, slot);
  return found == readers.end() ? kNone : static_cast<int>(found - readers.begin());
}

int Kernel::PortAt(Slot slot) const {
  const auto found = std::ranges::find(ports, slot, &Port::slot);
  return found == ports.end() ? kNone : static_cast<int>(found - ports.begin());
}

int Kernel::SumAround(int factor) const {
  for (Slot reader = readers[factor]; reader.factor != kNone; reader = readers[reader.factor]) {
    if (factors[reader.factor].IsSum() && reader.index == 1) return reader.factor;
  }
  return kNone;
}

std::string Print(const FactorGraph& graph, const Kernel& kernel) {
  std::string text = graph.Show(kernel.context);
  text += kernel.IsGate() ? fmt::format("{}gate into scope {}\n", kernel.flat ? "flat " : "", kernel.cases) : "\n";
  for (const Factor& factor : kernel.factors) text += fmt::format("    {}\n", Print(graph, factor));
  for (int i = 0; i < static_cast<int>(kernel.ports.size()); ++i) {
    text += fmt::format("    port {} {} {}{}\n", i, kernel.ports[i].defines ? "defines" : "reads",
                        graph.Show(kernel.ports[i].element), i == kernel.parent ? " (parent)" : "");
  }
  return text;
}

std::string Print(const MessageProgram& program) {
  std::string text = Print(program.graph, program.mean_field);
  for (const Factor& factor : program.factors) {
    text += fmt::format("{}{}\n", program.graph.Show(factor.context), Print(program.graph, factor));
  }
  for (std::size_t i = 0; i < program.scopes.size(); ++i) {
    text += fmt::format("scope {}\n", i);
    for (const int kernel : program.scopes[i].kernels) {
      text += fmt::format("  kernel {} {}", kernel, Print(program.graph, program.kernels[kernel]));
    }
    text += PrintSchedule(program.scopes[i]);
  }
  return text;
}

void Verify(const MessageProgram& program) {
  const FactorGraph& graph = program.graph;
  for (const Factor& factor : program.factors) {
    const auto well_formed = [&](const Expr& argument) {
      return graph.IsRandom(argument) ? graph.RandomIn(argument).size() == 1 : graph.IsKnown(argument);
    };
    if (!std::ranges::all_of(factor.arguments, well_formed) || !graph.IsKnown(factor.weight) ||
        !graph.IsKnown(factor.log_weight) ||
        (factor.op->Arity() > 0 && std::ssize(factor.arguments) != factor.op->Arity())) {
      throw InternalError("a malformed factor: " + Print(graph, factor));
    }
  }
  for (const Scope& scope : program.scopes) {
    std::size_t scheduled = scope.cycle.size() + scope.predictions.size() + scope.initials.size();
    for (const Stage& stage : scope.stages) scheduled += stage.kernels.size();
    if (scheduled != 0 && scheduled != scope.kernels.size()) throw InternalError("a kernel is not scheduled once");
  }
}

}  // namespace modelc::ir
