#pragma once

// The second IR: which operators run, on which beliefs, and in which phase.

#include <optional>
#include <string>
#include <vector>

#include "modelc/transforms/ir/matching.hpp"
#include "modelc/transforms/ir/mean_field_program.hpp"

namespace modelc::ir {

/// One use of an operator.
struct Factor {
  const Operator* op = nullptr;
  /// Each is a random element or a known expression. A table's and a density's are all random.
  std::vector<Expr> arguments;
  bool defines = false;  ///< Whether it is the definition of its first argument, which is then random.
  int range = kNone;     ///< What the second argument runs over, in a sum or another reduction.

  // A table weighs each combination of its arguments' states by weight * exp(log_weight). If it has a `function`, the
  // first argument's state is that function of the others. A density is the same over reals, with no `weight`.
  Expr weight = Real(1);
  Expr log_weight = Real(0);
  std::optional<Expr> function = {};

  Context context = {};
  std::vector<int> statements = {};
  bool prediction = false;
  bool initial = false;
  std::vector<Expr> landmarks = {};
  const Callable* external = nullptr;

  static const Operator& Table();
  static const Operator& Density();
  bool IsTable() const { return op == &Table(); }
  bool IsDensity() const { return op == &Density(); }
  /// Whether it makes all its messages at once, from all its cavities.
  bool IsTilted() const { return op->style == operators::Style::kTilted; }
  /// Whether it has a mean-field operator, and at most one random argument.
  bool IsConjugate() const { return op->style == operators::Style::kMeanField; }
  /// Whether the argument's message depends on its own cavity.
  bool Projects(int slot) const;
  bool IsSum() const { return range != kNone; }
  /// The context of an argument: for the terms of a sum, inside the sum's range.
  Context ContextOf(int slot) const;
};

/// An argument of a factor of a kernel.
struct Slot {
  int factor = kNone;
  int index = kNone;

  bool operator==(const Slot&) const = default;
};

/// Where a kernel meets a stored belief.
struct Port {
  Expr element;
  Context context;  ///< Longer than the kernel's inside a sum or a gate.
  bool defines = false;
  Slot slot = {};
  int sum = kNone;        ///< The factor in whose loop the port lies.
  bool along = false;     ///< It sees one direction of a vector, as a scalar Gaussian.
  bool by_state = false;  ///< Of a flat gate: each case has an element, and a site, of its own.
};

/// What runs as one unit for each index of its context: a tree of factors, or a gate.
struct Kernel {
  Context context;
  /// The first is the root. Each other one defines a variable that only an earlier one reads, and that is never stored.
  std::vector<Factor> factors = {};
  std::vector<Slot> readers = {};  ///< For each factor, where its result goes.
  /// A gate's first port is its selector, and the others are whatever its cases touch.
  std::vector<Port> ports = {};
  int cases = kNone;  ///< For a gate, the scope that runs once for each state of the selector.
  int statement = kNone;
  bool approximate = false;  ///< Its messages to continuous variables depend on their own cavities.
  bool prediction = false;
  bool initial = false;
  /// A gate whose kernels hear only its cavities, so that they need no schedule. Each of its ports is listed once.
  bool flat = false;
  std::optional<Expr> copies = {};  ///< For a repeated block, how many times it counts.

  // From the schedule.
  int parent = kNone;  ///< In a tree, the port towards the root.
  int group = kNone;   ///< In a cycle. See kernel::KernelTraits.
  bool chain = false;
  bool returns = false;  ///< It reads what it defines at the same index of its outermost plate.

  bool IsGate() const { return cases != kNone; }
  /// Whether it is a gate that runs each case as a program of its own.
  bool Nests() const { return IsGate() && !flat; }
  /// The factor whose result is the argument, if any.
  int SourceOf(Slot slot) const;
  int PortAt(Slot slot) const;
  /// The sum in whose loop a factor lies.
  int SumAround(int factor) const;
};

/// Kernels of a tree that run in one loop. A chain's range runs from its leaf to its root.
struct Stage {
  std::vector<int> kernels;
  int chain_range = kNone;
  bool descending = false;
};

/// The whole model, or the inside of a gate.
struct Scope {
  Context context;
  int depth = 0;
  std::vector<int> kernels = {};
  bool flat = false;  ///< The inside of a flat gate.

  // From the schedule. The stages are collected in order, the cycle is iterated, the stages are distributed in reverse,
  // and the predictions run last.
  std::vector<Stage> stages = {};
  std::vector<int> cycle = {};
  std::vector<int> predictions = {};
  std::vector<int> initials = {};
};

struct MessageProgram {
  FactorGraph graph;
  std::vector<Factor> factors = {};  ///< Until they are gathered into kernels.
  std::vector<Kernel> kernels = {};
  std::vector<Scope> scopes = {};    ///< The first is the whole model.
  MeanFieldProgram mean_field = {};  ///< Runs first, under VMP and Gibbs sampling.
};

std::string Print(const MessageProgram& program);
std::string Print(const FactorGraph& graph, const Kernel& kernel);
void Verify(const MessageProgram& program);

}  // namespace modelc::ir
