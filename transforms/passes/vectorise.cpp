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

bool FitsLanes(const LoopProgram& program, const Kernel& kernel, const std::vector<Expr>& plates,
               bool is_case = false) {
  const MessageProgram& messages = program.messages;
  // Only a case gives a conjugate factor the cavity that its evidence on packs needs.
  if (!kernel.IsGate() && kernel.factors[0].IsConjugate() && !(is_case && kernel.ports.size() == 1)) return false;
  if (!kernel.IsGate())
    return std::ranges::all_of(kernel.factors, [&](const Factor& each) { return FitsLanes(program, each, plates); });
  return kernel.flat && std::ranges::all_of(messages.scopes[kernel.cases].kernels, [&](int number) {
           return FitsLanes(program, messages.kernels[number], plates, /*is_case=*/true);
         });
}

/// Whether a loop of a tree has one costly kernel, on Gaussians of each row's own. The rest of joint EP is such a loop.
bool IsBatchOfLeaves(const LoopProgram& program, const Loop& loop) {
  const Kernel& kernel = program.messages.kernels[loop.routines[0].kernel];
  const auto is_own = [&](const Port& port) {
    return port.sum == kNone && program.messages.graph.FamilyOf(port.element) == Family::kGaussian;
  };
  return loop.apart && loop.routines.size() == 1 && kernel.context.size() == 1 && !kernel.IsGate() &&
         kernel.factors[0].IsTilted() && std::ranges::all_of(kernel.ports, is_own) &&
         FitsLanes(program, kernel, {kernel.context[0].expr});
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
  for (Loop& loop : program.scopes[0].collect) {
    if (!IsBatchOfLeaves(program, loop)) continue;
    program.kernels[loop.routines[0].kernel].lanes = loop.lanes = program.target.lanes;
  }
  return program;
}

}  // namespace modelc::ir
