#include <algorithm>
#include <ranges>

#include "modelc/transforms/ir/guards.hpp"
#include "modelc/transforms/passes/message_passes.hpp"

namespace modelc::ir {
namespace {

/// Bounds the code that copying a definition into branches can make, and the depth of a kernel.
constexpr std::size_t kMostBranches = 8;
constexpr std::size_t kMostFactors = 24;

/// Whether `inner` is `outer` with more guards.
bool OnlyAddsGuards(const Context& outer, const Context& inner) {
  auto next = outer.begin();
  for (const Region& region : inner) {
    if (next != outer.end() && *next == region) {
      ++next;
    } else if (region.kind != Region::Kind::kGuard) {
      return false;
    }
  }
  return next == outer.end();
}

class Fuser {
 public:
  explicit Fuser(MessageProgram& program) : program_(program), graph_(program.graph) {}

  // Readers come after definitions, so going backwards each factor finds its readers' kernels already made.
  void Run(bool fuse) {
    const std::size_t variables = graph_.variables.size();
    selects_.resize(variables);
    readers_.resize(variables);
    unplaced_.resize(variables);
    for (const Statement& statement : graph_.statements) {
      if (statement.kind == Statement::Kind::kRepeat) copies_.emplace(statement.target.Id(), statement.arguments[0]);
    }
    for (const Factor& factor : program_.factors) {
      for (const Expr& argument : factor.arguments) {
        if (graph_.IsRandom(argument)) ++unplaced_[argument.Id()];
      }
      for (const Expr& selector : ExprsOf(factor.context, Region::Kind::kGate)) selects_[selector.Id()] = true;
    }
    for (Factor& factor : program_.factors | std::views::reverse) {
      for (const Expr& argument : factor.arguments) {
        if (graph_.IsRandom(argument)) --unplaced_[argument.Id()];
      }
      if (fuse && CanJoinReaders(factor)) {
        for (const Reader& reader : readers_[factor.arguments[0].Id()]) Place(factor, reader.kernel, reader.slot);
      } else {
        kernels_.push_back({.context = factor.context,
                            .statement = factor.statements.back(),
                            .prediction = factor.prediction,
                            .initial = factor.initial});
        Place(factor, static_cast<int>(kernels_.size()) - 1, {});
      }
    }
    program_.factors.clear();
    program_.scopes.emplace_back();
    for (Kernel& kernel : kernels_ | std::views::reverse) {
      FindPorts(kernel);
      Nest(std::move(kernel));
    }
  }

 private:
  struct Reader {
    int kernel;
    Slot slot;
  };

  bool CanJoinReaders(const Factor& factor) const {
    if (!factor.defines || factor.IsTilted()) return false;
    const Expr& element = factor.arguments[0];
    const std::vector<Reader>& readers = readers_[element.Id()];
    if (graph_.variables[element.Id()].kept || selects_[element.Id()] || unplaced_[element.Id()] > 0 ||
        readers.empty() || readers.size() > kMostBranches || element != graph_.ElementOf(element.Id()) ||
        std::ranges::count_if(factor.arguments,
                              [&](const Expr& each) { return Mentions(each, Op::kElement, element.Id()); }) > 1) {
      return false;
    }
    // A projection onto a Beta goes straight to a belief, so no other message of the kernel waits for it.
    const bool projects = factor.op->Approximates() && graph_.FamilyOf(factor.arguments.back()) != Family::kBeta;
    std::vector<Guards> branches;
    for (const auto& [number, slot] : readers) {
      const Kernel& kernel = kernels_[number];
      const Factor& reader = kernel.factors[slot.factor];
      const Context context = reader.ContextOf(slot.index);
      const bool in_sum = context.size() > kernel.context.size();
      const Guards guards = ExprsOf(context, Region::Kind::kGuard);
      if (reader.arguments[slot.index] != element || (reader.defines && slot.index == 0) ||
          !OnlyAddsGuards(factor.context, context) || kernel.prediction != factor.prediction ||
          kernel.factors.size() >= kMostFactors || (kernel.approximate && projects) || (in_sum && factor.IsSum()) ||
          reader.IsConjugate() || reader.initial || reader.op->arguments[slot.index].use == operators::Use::kAlong ||
          !std::ranges::all_of(branches, [&](const Guards& other) { return Exclusive(guards, other); })) {
        return false;
      }
      branches.push_back(guards);
    }
    return true;
  }

  void Place(Factor factor, int number, Slot reader) {
    Kernel& kernel = kernels_[number];
    const int position = static_cast<int>(kernel.factors.size());
    const bool local = reader.factor != kNone;
    if (local) factor.context = kernel.factors[reader.factor].ContextOf(reader.index);
    for (int i = local ? 1 : 0; i < std::ssize(factor.arguments); ++i) {
      if (graph_.IsRandom(factor.arguments[i])) readers_[factor.arguments[i].Id()].push_back({number, {position, i}});
    }
    kernel.approximate |= factor.op->Approximates();
    kernel.factors.push_back(std::move(factor));
    kernel.readers.push_back(reader);
  }

  void FindPorts(Kernel& kernel) const {
    for (int f = static_cast<int>(kernel.factors.size()) - 1; f >= 0; --f) {
      const Factor& factor = kernel.factors[f];
      for (int i = f == 0 ? 0 : 1; i < std::ssize(factor.arguments); ++i) {
        if (!graph_.IsRandom(factor.arguments[i]) || kernel.SourceOf({f, i}) != kNone) continue;
        const int sum = factor.IsSum() && i == 1 ? f : kernel.SumAround(f);
        kernel.ports.push_back({factor.arguments[i],
                                factor.ContextOf(i),
                                factor.defines && i == 0,
                                {f, i},
                                sum,
                                factor.op->Find(operators::Use::kAlong) == i});
      }
    }
  }

  /// Puts the kernel in the scope of its innermost gate, and makes its ports those of each gate round it.
  void Nest(Kernel kernel) {
    int scope = 0;
    std::vector<int> gates;
    for (std::size_t i = 0; i < kernel.context.size(); ++i) {
      if (kernel.context[i].kind != Region::Kind::kGate) continue;
      gates.push_back(GateAt(scope, kernel, i, gates));
      scope = program_.kernels[gates.back()].cases;
    }
    for (const Port& port : kernel.ports) Expose(port, gates);
    Add(std::move(kernel), scope);
  }

  void Expose(const Port& port, const std::vector<int>& gates) {
    for (const int number : gates) {
      Kernel& gate = program_.kernels[number];
      gate.ports.push_back({port.element, port.context, port.defines});
      gate.approximate |= port.element.IsContinuous();
    }
  }

  int GateAt(int scope, const Kernel& inside, std::size_t position, const std::vector<int>& around) {
    const Expr& selector = inside.context[position].expr;
    for (const int number : gates_[selector]) {
      const Context& known = program_.scopes[program_.kernels[number].cases].context;
      if (CommonPrefix(known, inside.context) == known.size() && known.size() == position + 1) return number;
    }
    Context context(inside.context.begin(), inside.context.begin() + static_cast<int>(position) + 1);
    program_.scopes.push_back({context, program_.scopes[scope].depth + 1});
    context.pop_back();
    const Port port{selector, context};
    Expose(port, around);
    const int cases = static_cast<int>(program_.scopes.size()) - 1;
    gates_[selector].push_back(
        Add({.context = context, .ports = {port}, .cases = cases, .statement = inside.statement}, scope));
    if (const auto found = copies_.find(selector.Id()); found != copies_.end())
      program_.kernels.back().copies = found->second;
    return gates_[selector].back();
  }

  int Add(Kernel kernel, int scope) {
    program_.kernels.push_back(std::move(kernel));
    program_.scopes[scope].kernels.push_back(static_cast<int>(program_.kernels.size()) - 1);
    return program_.scopes[scope].kernels.back();
  }

  MessageProgram& program_;
  const FactorGraph& graph_;
  std::vector<Kernel> kernels_;
  std::vector<bool> selects_;                 // For each variable: whether it selects a gate,
  std::vector<int> unplaced_;                 // how many of its edges belong to factors not yet seen,
  std::vector<std::vector<Reader>> readers_;  // and where the others are.
  ExprMap<std::vector<int>> gates_;
  std::unordered_map<int, Expr> copies_;  // By the selector of each repeated block.
};

}  // namespace

MessageProgram FuseFactors(MessageProgram program, bool fuse) {
  Fuser(program).Run(fuse);
  return program;
}

}  // namespace modelc::ir
