#include "modelc/transforms/ir/loop_program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace modelc::ir {
namespace {

using Code = Instruction::Code;

std::string Print(const LoopProgram& program, const Kernel& kernel, const std::vector<Instruction>& instructions,
                  std::size_t indent) {
  constexpr std::array kWords{"read",
                              "read without site",
                              "read without message",
                              "read without kept message",
                              "send",
                              "absorb into",
                              "keep for",
                              "replace",
                              "add terms",
                              "revisit terms",
                              "weigh",
                              "weigh root",
                              "tilt"};
  const FactorGraph& graph = program.messages.graph;
  std::string text;
  for (const Instruction& instruction : instructions) {
    text += std::string(indent, ' ') + kWords[static_cast<std::size_t>(instruction.code)];
    if (instruction.port != kNone) text += " " + graph.Show(kernel.ports[instruction.port].element);
    if (instruction.code == Code::kSend) {
      const Factor& factor = kernel.factors[instruction.slot.factor];
      text += fmt::format(" {} to {}", factor.op->type, graph.Show(factor.arguments[instruction.slot.index]));
    }
    text += "\n" + Print(program, kernel, instruction.body, indent + 2);
  }
  return text;
}

std::string Print(const LoopProgram& program, const Routine& routine) {
  const Kernel& kernel = program.messages.kernels[routine.kernel];
  const int lanes = program.kernels.empty() ? 1 : program.kernels[routine.kernel].lanes;
  return fmt::format(
      "    kernel {} {}{}{}\n{}", routine.kernel, program.messages.graph.Show(kernel.context),
      kernel.IsGate() ? fmt::format("{}gate into scope {} ", kernel.flat ? "flat " : "", kernel.cases) : "",
      lanes > 1 ? fmt::format("{} lanes", lanes) : "", Print(program, kernel, routine.instructions, 6));
}

std::string Print(const LoopProgram& program, const char* phase, const std::vector<Routine>& routines) {
  std::string text = routines.empty() ? "" : fmt::format("  {}\n", phase);
  for (const Routine& routine : routines) text += Print(program, routine);
  return text;
}

std::string Print(const LoopProgram& program, const std::string& phase, const std::vector<Loop>& loops) {
  std::string text;
  for (const Loop& loop : loops) {
    const std::string title =
        phase + (loop.descending == kNone ? "" : " descending") + (loop.window ? " in registers" : "");
    text += Print(program, title.c_str(), loop.routines);
  }
  return text;
}

bool WritesOnlyWhatItSent(const Kernel& kernel, const std::vector<Instruction>& instructions) {
  std::vector<Slot> sent;
  return std::ranges::all_of(instructions, [&](const Instruction& instruction) {
    if (instruction.code == Code::kSend) sent.push_back(instruction.slot);
    const bool writes = instruction.code >= Code::kAbsorb && instruction.code <= Code::kReplace;
    return (!writes || std::ranges::find(sent, kernel.ports[instruction.port].slot) != sent.end()) &&
           WritesOnlyWhatItSent(kernel, instruction.body);
  });
}

}  // namespace

std::string Print(const LoopProgram& program) {
  const FactorGraph& graph = program.messages.graph;
  std::string text = Print(graph, program.messages.mean_field);
  for (const int variable : program.stored) text += fmt::format("beliefs {}\n", graph.Show(graph.ElementOf(variable)));
  for (std::size_t i = 0; i < program.scopes.size(); ++i) {
    const Phases& phases = program.scopes[i];
    text += fmt::format("scope {}\n", i) + Print(program, "collect", phases.collect) +
            Print(program, "sweep", phases.sweep) + Print(program, "weigh", phases.weigh) +
            Print(program, "distribute", phases.distribute) + Print(program, "predict", phases.predict) +
            Print(program, "cases", phases.cases);
  }
  return text;
}

void Verify(const LoopProgram& program) {
  const auto check = [&](const Routine& routine) {
    if (!WritesOnlyWhatItSent(program.messages.kernels[routine.kernel], routine.instructions)) {
      throw InternalError("a message is written before it is computed:\n" + Print(program, routine));
    }
  };
  for (const Phases& phases : program.scopes) {
    std::ranges::for_each(phases.sweep, check);
    std::ranges::for_each(phases.cases, check);
    for (const std::vector<Loop>* loops : {&phases.collect, &phases.distribute, &phases.predict}) {
      for (const Loop& loop : *loops) std::ranges::for_each(loop.routines, check);
    }
  }
}

}  // namespace modelc::ir
