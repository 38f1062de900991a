#include <algorithm>
#include <optional>

#include "modelc/transforms/ir/guards.hpp"
#include "modelc/transforms/passes/message_passes.hpp"

namespace modelc::ir {
namespace {

/// A flat gate keeps a posterior for each port and case on the stack.
constexpr int kMostStates = 64;
constexpr std::size_t kMostKernels = 32;

class Flattener {
 public:
  Flattener(const MessageProgram& program, const Kernel& gate)
      : graph_(program.graph), gate_(gate), selector_(gate.ports[0].element), state_(StateOf(selector_)) {
    const Scope& scope = program.scopes[gate.cases];
    for (const int number : scope.kernels) {
      const Kernel& kernel = program.kernels[number];
      cases_.push_back(
          {&kernel, ExprsOf(std::span(kernel.context).subspan(scope.context.size()), Region::Kind::kGuard)});
    }
    inside_ = scope.context;
  }

  /// The ports of the flat gate, if it can be one.
  std::optional<std::vector<Port>> Run() const {
    if (gate_.copies || cases_.size() > kMostKernels || graph_.variables[selector_.Id()].capacity > kMostStates ||
        Mentions(graph_.EndState(selector_), Op::kIndex) ||
        !std::ranges::all_of(cases_, [&](const Case& each) { return IsPlain(each); })) {
      return std::nullopt;
    }
    std::vector<Port> ports{gate_.ports[0]};
    for (const Case& each : cases_) {
      for (const Port& port : each.kernel->ports) {
        if (!CanEnter(each, port)) return std::nullopt;
        if (std::ranges::count(ports, port.element, &Port::element) > 0) continue;
        const bool by_state = Reads(port.element, state_);
        ports.push_back({.element = port.element,
                         .context = by_state ? inside_ : gate_.context,
                         .defines = port.defines,
                         .by_state = by_state});
      }
    }
    return ports;
  }

 private:
  struct Case {
    const Kernel* kernel;
    Guards guards;
  };

  /// Whether the kernel runs at most once in each case, and in the same cases whatever the data.
  bool IsPlain(const Case& each) const {
    const Kernel& kernel = *each.kernel;
    return !kernel.IsGate() && !kernel.prediction && !kernel.initial &&
           inside_.size() + each.guards.size() == kernel.context.size() &&
           std::ranges::all_of(each.guards, OnlyStates) && std::ranges::none_of(kernel.factors, &Factor::IsSum);
  }

  bool CanEnter(const Case& own, const Port& port) const {
    const Expr& element = port.element;
    const Variable& variable = graph_.variables[element.Id()];
    if (variable.family > Family::kBeta || variable.capacity > kMostStates || element.Id() == selector_.Id())
      return false;
    if (Reads(element, state_)) {
      // Then each case has an element to itself.
      if (port.defines || !element.IsContinuous() || !own.guards.empty() ||
          std::ranges::count(element.Arguments(), state_) == 0)
        return false;
    } else if (!own.guards.empty() && selector_.ValueType() != Type::kBool &&
               element != graph_.ElementOf(element.Id())) {
      return false;  // The selector may never take this case, and then nothing has checked the index.
    }
    std::vector<Guards> defining;
    for (const Case& other : cases_) {
      for (const Port& peer : other.kernel->ports) {
        if (peer.element.Id() != element.Id()) continue;
        if (peer.element == element) {
          if (&peer != &port && (peer.defines != port.defines || !Exclusive(own.guards, other.guards))) return false;
          defining.push_back(other.guards);
        } else if (!Differ(element, peer.element) && !(element.IsContinuous() && Touches(own, peer.element) &&
                                                       !port.defines && !Reads(element, state_))) {
          // The two may be one element. That is left to close a loop only as it would outside a gate.
          return false;
        }
      }
    }
    return !port.defines || CoversStates(graph_, selector_, defining);
  }

  static bool Touches(const Case& each, const Expr& element) {
    return std::ranges::count(each.kernel->ports, element, &Port::element) > 0;
  }

  static bool Differ(const Expr& a, const Expr& b) {
    for (std::size_t i = 0; i < a.Arguments().size(); ++i) {
      if (Equal(a[i], b[i]).IsConstant(0)) return true;
    }
    return false;
  }

  const FactorGraph& graph_;
  const Kernel& gate_;
  Expr selector_;
  Expr state_;
  Context inside_;
  std::vector<Case> cases_;
};

}  // namespace

MessageProgram FlattenGates(MessageProgram program) {
  for (Kernel& gate : program.kernels) {
    if (!gate.IsGate() || ExprsOf(gate.context, Region::Kind::kPlate).empty()) continue;
    std::optional<std::vector<Port>> ports = Flattener(program, gate).Run();
    if (!ports) continue;
    gate.ports = std::move(*ports);
    gate.flat = program.scopes[gate.cases].flat = true;
  }
  return program;
}

}  // namespace modelc::ir
