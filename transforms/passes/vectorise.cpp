#include <algorithm>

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

bool FitsLanes(const LoopProgram& program, const Kernel& kernel, const std::vector<Expr>& plates) {
  const MessageProgram& messages = program.messages;
  if (!kernel.IsGate())
    return std::ranges::all_of(kernel.factors, [&](const Factor& each) { return FitsLanes(program, each, plates); });
  return kernel.flat && std::ranges::all_of(messages.scopes[kernel.cases].kernels, [&](int number) {
           return FitsLanes(program, messages.kernels[number], plates);
         });
}

}  // namespace

LoopProgram Vectorise(LoopProgram program) {
  if (program.target.careful) return program;
  const std::vector<Kernel>& kernels = program.messages.kernels;
  // Only the whole model's cycle, or that of a gate in no plate, is large enough to repay its batching.
  for (const Scope& scope : program.messages.scopes) {
    if (!ExprsOf(scope.context, Region::Kind::kPlate).empty()) continue;
    for (const int number : scope.cycle) {
      const Kernel& kernel = kernels[number];
      const std::vector<Expr> plates = ExprsOf(kernel.context, Region::Kind::kPlate);
      // Many rows may lie side by side at each index of a chain, as the games of a season do.
      if ((!kernel.chain || (plates.size() > 1 && !kernel.returns)) && FitsLanes(program, kernel, plates)) {
        program.kernels[number].lanes = program.target.lanes;
      }
    }
  }
  return program;
}

}  // namespace modelc::ir
