#include <algorithm>
#include <map>

#include "modelc/transforms/passes/loop_passes.hpp"

namespace modelc::ir {
namespace {

/// An integer's messages are already SIMD vectors, along its states.
bool FitsLanes(const LoopProgram& program, const Factor& factor, const std::vector<Expr>& plates) {
  const FactorGraph& graph = program.messages.graph;
  const auto fits = [&](const Expr& argument) {
    const bool shared =
        std::ranges::none_of(plates, [&](const Expr& plate) { return Mentions(argument, Op::kIndex, plate.Id()); });
    const Family family = graph.FamilyOf(argument);
    const bool along = factor.op->Find(operators::Use::kAlong) == &argument - factor.arguments.data();
    return !graph.IsRandom(argument) || (family >= Family::kGaussian && family <= Family::kBeta) || (along && shared) ||
           (argument.ValueType() == Type::kBool && !program.target.log_weights);
  };
  return factor.op->packs && std::ranges::all_of(factor.arguments, fits);
}

/// Whether many rows lie side by side at each index of a chain, as the games of a season do.
bool IsOneLink(const Kernel& kernel, const std::vector<Expr>& plates) {
  if (plates.size() < 2) return false;
  const auto defined = std::ranges::find(kernel.ports, true, &Port::defines);
  return defined == kernel.ports.end() || std::ranges::none_of(kernel.ports, [&](const Port& port) {
           const auto is_earlier = [&](const Expr& index) {
             const std::optional<Offset> offset = AsOffset(index);
             return offset && offset->range == plates[0].Id() && offset->shift != 0;
           };
           return !port.defines && port.element.Id() == defined->element.Id() &&
                  std::ranges::none_of(port.element.Arguments(), is_earlier);
         });
}

}  // namespace

LoopProgram Vectorise(LoopProgram program) {
  if (program.target.careful) return program;
  const std::vector<Kernel>& kernels = program.messages.kernels;
  // Only the whole model's cycle, or that of a gate in no plate, is large enough to repay its batching.
  for (const Scope& scope : program.messages.scopes) {
    if (!ExprsOf(scope.context, Region::Kind::kPlate).empty()) continue;
    std::map<int, int> group_sizes;
    for (const int number : scope.cycle) ++group_sizes[kernels[number].group];
    for (const int number : scope.cycle) {
      const Kernel& kernel = kernels[number];
      const std::vector<Expr> plates = ExprsOf(kernel.context, Region::Kind::kPlate);
      if (!kernel.IsGate() && (kernel.chain ? IsOneLink(kernel, plates) : group_sizes[kernel.group] == 1) &&
          std::ranges::all_of(kernel.factors, [&](const Factor& each) { return FitsLanes(program, each, plates); })) {
        program.kernels[number].lanes = program.target.lanes;
      }
    }
  }
  return program;
}

}  // namespace modelc::ir
