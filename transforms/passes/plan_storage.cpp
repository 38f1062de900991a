#include <algorithm>

#include "modelc/transforms/passes/loop_passes.hpp"

namespace modelc::ir {
namespace {

/// Above this, a matrix and its transpose take more memory than they save time.
constexpr int kMostMatrixStates = 512;

/// Whether `expr` is the same at every index and in every case of the table's context.
bool Invariant(const Expr& expr, const Factor& table) {
  bool invariant = true;
  const auto note = [&](const Expr& part) {
    invariant &= !part.Is(Op::kIndex) && (!part.Is(Op::kState) || std::ranges::count(table.arguments, part[0]) > 0);
  };
  Visit(expr, note, /*into_states=*/false);
  return invariant;
}

bool WorthAMatrix(const FactorGraph& graph, const Factor& table) {
  const auto fits = [&](const Expr& argument) {
    return argument.ValueType() == Type::kInt && graph.variables[argument.Id()].capacity <= kMostMatrixStates &&
           Invariant(graph.EndState(argument), table);
  };
  return table.IsTable() && !table.function && table.arguments.size() == 2 &&
         std::ranges::all_of(table.arguments, fits) && !ExprsOf(table.context, Region::Kind::kPlate).empty() &&
         Invariant(table.weight, table) && Invariant(table.log_weight, table);
}

/// For a loop along a chain, each step of which touches only its own element and the next towards the root.
std::optional<Window> WindowOf(const MessageProgram& messages, const Loop& loop) {
  constexpr int kMostRegisterStates = 16;
  if (loop.chain_range == kNone) return std::nullopt;
  const Kernel& step = messages.kernels[loop.routines.back().kernel];
  const Expr& current = std::ranges::find(step.ports, true, &Port::defines)->element;
  const Expr& parent = step.ports[step.parent].element;
  if (parent.Id() != current.Id() || !current.IsScalar() ||
      messages.graph.variables[current.Id()].capacity > kMostRegisterStates)
    return std::nullopt;
  const std::optional<Offset> here = AsOffset(current.Arguments().back());
  const std::optional<Offset> there = AsOffset(parent.Arguments().back());
  const auto rows = [](const Expr& element) {
    return std::span(element.Arguments()).first(element.Arguments().size() - 1);
  };
  const auto moves = [&](const Expr& index) { return Mentions(index, Op::kIndex, loop.chain_range); };
  if (!here || !there || here->range != loop.chain_range || there->range != here->range ||
      std::abs(here->shift - there->shift) != 1 || !std::ranges::equal(rows(current), rows(parent)) ||
      std::ranges::any_of(rows(current), moves))
    return std::nullopt;
  const bool covers = current == messages.graph.ElementOf(current.Id()) &&
                      ExprsOf(step.context, Region::Kind::kPlate) == current.Arguments();
  if (!covers && step.context.back() != Plate(loop.chain_range)) return std::nullopt;
  for (const Routine& routine : loop.routines) {
    for (const Port& port : messages.kernels[routine.kernel].ports) {
      if (port.element.Id() == current.Id() && port.element != current && port.element != parent) return std::nullopt;
    }
  }
  return Window{current, parent, covers};
}

void PlanWindows(LoopProgram& program) {
  const MessageProgram& messages = program.messages;
  Phases& phases = program.scopes[0];
  std::vector<bool> touched(messages.graph.variables.size());
  for (const Block& block : messages.mean_field.blocks) touched[block.variable] = true;
  for (Loop& loop : phases.collect) {
    loop.window = WindowOf(messages, loop);
    if (loop.window && loop.window->covers) {
      const Context& context = messages.kernels[loop.routines.back().kernel].context;
      const auto guard = std::ranges::find(context, Region::Kind::kGuard, &Region::kind);
      loop.window->fresh = program.target.inference != Inference::kMaxProduct && !touched[loop.window->current.Id()] &&
                           guard - context.begin() >= std::ssize(loop.window->current.Arguments());
    }
    for (const Routine& routine : loop.routines) {
      for (const Port& port : messages.kernels[routine.kernel].ports) touched[port.element.Id()] = true;
    }
  }
  for (Loop& loop : phases.distribute) loop.window = WindowOf(messages, loop);
}

bool IsApart(const MessageProgram& messages, const Loop& loop) {
  const Context& context = messages.kernels[loop.routines[0].kernel].context;
  if (context.empty() || context[0].kind != Region::Kind::kPlate || context[0].expr.Id() == loop.chain_range)
    return false;
  bool costly = loop.chain_range != kNone;
  for (const Routine& routine : loop.routines) {
    const Kernel& kernel = messages.kernels[routine.kernel];
    const auto is_own = [&](const Port& port) {
      return !port.element.Arguments().empty() && port.element[0] == context[0].expr;
    };
    if (CommonPrefix(kernel.context, context) == 0 || !std::ranges::all_of(kernel.ports, is_own)) return false;
    costly |= kernel.approximate;
  }
  return costly;
}

}  // namespace

LoopProgram PlanStorage(LoopProgram program) {
  const MessageProgram& messages = program.messages;
  program.entered_depth.assign(messages.graph.variables.size(), kNone);
  program.kernels.resize(messages.kernels.size());
  for (const Block& block : messages.mean_field.blocks) {
    if (!messages.graph.variables[block.variable].kept) continue;
    program.stored.push_back(block.variable);
    program.entered_depth[block.variable] = 0;
  }
  for (const Scope& scope : messages.scopes) {
    for (const int number : scope.kernels) {
      const Kernel& kernel = messages.kernels[number];
      for (const Port& port : scope.flat ? std::span<const Port>() : kernel.ports) {
        int& depth = program.entered_depth[port.element.Id()];
        if (depth == kNone) program.stored.push_back(port.element.Id());
        depth = std::max(depth, scope.depth);
      }
      for (const Factor& factor : kernel.factors) {
        program.kernels[number].matrices.push_back(WorthAMatrix(messages.graph, factor));
      }
    }
  }
  PlanWindows(program);
  for (std::vector<Loop>* loops :
       {&program.scopes[0].collect, &program.scopes[0].distribute, &program.scopes[0].predict}) {
    for (Loop& loop : *loops) loop.apart = IsApart(messages, loop);
  }
  return program;
}

}  // namespace modelc::ir
