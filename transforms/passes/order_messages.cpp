#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "modelc/transforms/passes/loop_passes.hpp"

namespace modelc::ir {
namespace {

using Code = Instruction::Code;

enum class Phase : std::uint8_t { kCollect, kDistribute, kSweep, kWeigh, kPredict, kCase };

/// Homogeneous coordinates multiply in every sum. A product of more precisions than this could overflow.
constexpr int kMostMagnitudes = 3;

/// Writes one routine. Each instruction comes after the ones that it needs, and no other is made.
class RoutineWriter {
 public:
  RoutineWriter(const FactorGraph& graph, const Kernel& kernel, Phase phase)
      : graph_(graph), kernel_(kernel), phase_(phase) {}

  std::vector<Instruction> Write(bool evidence) {
    const bool root = phase_ == Phase::kCollect && kernel_.parent == kNone;
    // A kernel with no port affects nothing but the evidence, which alone can show that it is impossible.
    weigh_ = kernel_.ports.empty() || phase_ == Phase::kCase ||
             (evidence && (root || phase_ == Phase::kDistribute || phase_ == Phase::kWeigh));

    // A conjugate factor's evidence is its value at the mean of the belief, which needs no cavity. A case has one.
    if (kernel_.factors[0].IsConjugate() && weigh_) {
      if (phase_ != Phase::kCase || kernel_.ports.empty()) return {{Code::kWeighRoot}};
      if (kernel_.factors[0].op->has_log_average) Read(0);
      block_.instructions.insert(
          block_.instructions.end(),
          {{.code = Code::kSend, .slot = kernel_.ports[0].slot}, {Code::kAbsorb, 0}, {Code::kWeighRoot}});
      return std::move(block_.instructions);
    }

    // Everything outside the sums is computed before any belief changes.
    for (int port = 0; port < std::ssize(kernel_.ports); ++port) {
      if (kernel_.ports[port].sum == kNone) Prepare(port);
    }
    if (weigh_) WeighRoot();
    std::set<int> sums;
    for (int port = 0; port < std::ssize(kernel_.ports); ++port) {
      const int sum = kernel_.ports[port].sum;
      if (sum == kNone || !(weigh_ || Writes(port))) continue;
      sums.insert(sum);
      if (!Writes(port)) continue;
      if (kernel_.factors[sum].IsTilted()) {
        Tilt(sum);
        continue;
      }
      Send({sum, 0});
      Incoming({sum, 0});
    }
    for (const int sum : sums) {
      InLoop(Code::kRevisitTerms, sum, [&] {
        for (int port = 0; port < std::ssize(kernel_.ports); ++port) {
          if (kernel_.ports[port].sum == sum) Prepare(port);
        }
        Finish(sum);
      });
    }
    Finish(kNone);
    return std::move(block_.instructions);
  }

 private:
  struct Block {
    std::vector<Instruction> instructions;
    std::set<int> read;
    std::set<int> tilted;
    std::map<std::pair<int, int>, int> sent;  // With the number of magnitudes multiplied into each message.
  };

  bool Writes(int port) const {
    switch (phase_) {
      case Phase::kCollect:
        return kernel_.parent == kNone || port == kernel_.parent;
      case Phase::kDistribute:
        return port != kernel_.parent;
      case Phase::kPredict:
        return kernel_.ports[port].defines;
      default:
        return phase_ == Phase::kSweep || phase_ == Phase::kCase;
    }
  }

  /// A message from one vector to another takes a factorisation, which costs more than its storage. It is stored by the
  /// element that the kernel defines.
  bool IsKept(int port) const {
    if (port != kernel_.parent || (phase_ != Phase::kCollect && phase_ != Phase::kDistribute) ||
        kernel_.ports.size() != 2)
      return false;
    const Port& child = kernel_.ports[1 - port];
    const auto is_vector = [&](const Port& each) {
      return graph_.FamilyOf(each.element) == Family::kVectorGaussian && !each.along && each.sum == kNone;
    };
    return std::ranges::all_of(kernel_.ports, is_vector) && child.defines && !kernel_.approximate &&
           child.element == graph_.ElementOf(child.element.Id());
  }

  /// A case's evidence is the average under the cavities, of which only the definition of a real is a port's term.
  bool Weighs(int port) const {
    const Port& weighed = kernel_.ports[port];
    return weigh_ && (phase_ != Phase::kCase || (weighed.defines && weighed.element.IsContinuous()));
  }

  void Prepare(int port) {
    if (Writes(port)) Send(kernel_.ports[port].slot);
    if (Weighs(port)) Read(port);
  }

  void Finish(int sum) {
    for (const bool weighing : {false, true}) {
      for (int port = 0; port < std::ssize(kernel_.ports); ++port) {
        if (kernel_.ports[port].sum != sum || !(weighing ? Weighs(port) : Writes(port))) continue;
        const Code write = phase_ == Phase::kSweep ? Code::kReplace : IsKept(port) ? Code::kKeep : Code::kAbsorb;
        block_.instructions.push_back({weighing ? Code::kWeighPort : write, port});
      }
    }
  }

  void WeighRoot() {
    const Factor& root = kernel_.factors[0];
    if (root.IsTilted()) {
      Tilt(0);
    } else if (root.op->has_log_average && kernel_.PortAt({0, 0}) == kNone && kernel_.SourceOf({0, 0}) == kNone) {
      for (int i = 0; i < std::ssize(root.arguments); ++i) Incoming({0, i});
    } else if (!root.arguments.empty()) {
      Incoming({0, 0});
      if (!root.Projects(0)) Send({0, 0});
    }
    block_.instructions.push_back({Code::kWeighRoot});
  }

  template <typename Body>
  void InLoop(Code code, int sum, Body body) {
    Block outer = std::exchange(block_, {});
    body();
    outer.instructions.push_back({.code = code, .slot = {sum, 1}, .body = std::move(block_.instructions)});
    block_ = std::move(outer);
  }

  void Read(int port) {
    if (block_.read.contains(port)) return;
    Code code = phase_ == Phase::kSweep || phase_ == Phase::kWeigh ? Code::kReadBySite : Code::kRead;
    if (phase_ == Phase::kDistribute && IsKept(port)) {
      code = Code::kReadByKept;
    } else if (phase_ == Phase::kDistribute && port == kernel_.parent) {
      Send(kernel_.ports[port].slot);
      code = Code::kReadByResend;
    }
    block_.read.insert(port);
    block_.instructions.push_back({code, port});
  }

  /// Makes the message from an argument to its factor. Returns its number of magnitudes.
  int Incoming(Slot slot) {
    if (const int port = kernel_.PortAt(slot); port != kNone) {
      Read(port);
      return 1;
    }
    if (const int source = kernel_.SourceOf(slot); source != kNone) return Send({source, 0});
    return slot.index == 0 && slot.factor > 0 ? Send(kernel_.readers[slot.factor]) : 0;
  }

  void Tilt(int number) {
    if (!block_.tilted.insert(number).second) return;
    const Factor& factor = kernel_.factors[number];
    for (int i = 0; i < std::ssize(factor.arguments); ++i) {
      if (factor.IsSum() && i == 1) {
        InLoop(Code::kAddTerms, number, [&] { Incoming({number, 1}); });
      } else {
        Incoming({number, i});
      }
    }
    block_.instructions.push_back({.code = Code::kTilt, .slot = {number, 0}});
  }

  /// Makes the message from a factor to an argument.
  int Send(Slot slot) {
    const std::pair key(slot.factor, slot.index);
    if (const auto found = block_.sent.find(key); found != block_.sent.end()) return found->second;
    const Factor& factor = kernel_.factors[slot.factor];
    int magnitudes = 0;
    if (factor.IsTilted()) {
      factor.IsSum() && slot.index == 1 ? static_cast<void>(Incoming(slot)) : Tilt(slot.factor);
      magnitudes = 1;
    } else if (factor.IsSum()) {
      if (slot.index == 0) InLoop(Code::kAddTerms, slot.factor, [&] { Incoming({slot.factor, 1}); });
      magnitudes = 1 + slot.index;
    } else {
      const bool projects = factor.Projects(slot.index);
      for (int i = 0; i < std::ssize(factor.arguments); ++i) {
        if (i != slot.index || projects) magnitudes += Incoming({slot.factor, i});
      }
      magnitudes = projects || factor.IsTable() ? 1 : std::max(magnitudes, 1);
    }
    const bool rescale = magnitudes > kMostMagnitudes && graph_.IsGaussian(factor.arguments[slot.index]);
    block_.instructions.push_back({.code = Code::kSend, .slot = slot, .rescale = rescale});
    return block_.sent[key] = rescale ? 1 : magnitudes;
  }

  const FactorGraph& graph_;
  const Kernel& kernel_;
  Phase phase_;
  bool weigh_ = false;
  Block block_;
};

Phases OrderScope(const MessageProgram& messages, const Scope& scope, bool evidence) {
  const auto routine = [&](int number, Phase phase) -> Routine {
    const Kernel& kernel = messages.kernels[number];
    if (kernel.IsGate()) return {number};
    return {number, RoutineWriter(messages.graph, kernel, phase).Write(evidence && !kernel.initial)};
  };
  Phases phases;
  if (scope.flat) {
    for (const int number : scope.kernels) phases.cases.push_back(routine(number, Phase::kCase));
  }
  for (const Stage& stage : scope.stages) {
    Loop collect{.descending = stage.descending ? stage.chain_range : kNone, .chain_range = stage.chain_range};
    Loop distribute{.descending = stage.descending ? kNone : stage.chain_range, .chain_range = stage.chain_range};
    for (const int number : stage.kernels) {
      const Kernel& kernel = messages.kernels[number];
      collect.routines.push_back(routine(number, Phase::kCollect));
      collect.independent = kernel.ports.size() == 1 && kernel.parent == 0;
      if (kernel.parent != kNone && (evidence || kernel.ports.size() > 1)) {
        distribute.routines.push_back(routine(number, Phase::kDistribute));
      }
    }
    phases.collect.push_back(std::move(collect));
    if (!distribute.routines.empty()) phases.distribute.push_back(std::move(distribute));
  }
  std::ranges::reverse(phases.distribute);
  for (const int number : scope.cycle) {
    phases.sweep.push_back(routine(number, Phase::kSweep));
    if (evidence) phases.weigh.push_back(routine(number, Phase::kWeigh));
  }
  for (const int number : scope.predictions) phases.predict.push_back({{routine(number, Phase::kPredict)}});
  for (const int number : scope.initials) {
    // What is not iterated has no use for a start.
    const auto iterates = [&](int member) {
      return std::ranges::any_of(messages.kernels[member].ports, [&](const Port& port) {
        return port.element.Id() == messages.kernels[number].ports[0].element.Id();
      });
    };
    if (std::ranges::any_of(scope.cycle, iterates)) phases.initialise.push_back({{routine(number, Phase::kCollect)}});
  }
  return phases;
}

}  // namespace

LoopProgram OrderMessages(MessageProgram messages, const Target& target) {
  LoopProgram program{std::move(messages), target};
  for (const Scope& scope : program.messages.scopes) {
    // A gate needs the evidence of each of its cases.
    program.scopes.push_back(OrderScope(program.messages, scope, target.evidence || scope.depth > 0));
  }
  return program;
}

}  // namespace modelc::ir
