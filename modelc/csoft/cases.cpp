#include "modelc/csoft/cases.hpp"

#include <fmt/core.h>

#include <cmath>

namespace modelc::csoft {
namespace {

constexpr double kMostCases = 1 << 14;

/// A condition that halves the states of a variable of `expr`. Null if they are too many.
Ref Halving(Graph& graph, Ref expr) {
  const Refs leaves = Leaves(expr).random;
  if (leaves.empty() || !(graph.JointStates(leaves) <= kMostCases)) return nullptr;
  if (leaves[0]->kind == Kind::kBool) return leaves[0];
  const Interval states = graph.Bounds(leaves[0]);
  return graph.Less(leaves[0], graph.Integer(std::floor((states.low + states.high) / 2) + 1));
}

/// Whether it compares a variable with something known, so that the variable's own bounds will end a loop.
bool IsPlain(Graph& graph, Ref condition) {
  constexpr double kMostTurns = 64;
  if (condition->Is(Op::kNot)) return IsPlain(graph, (*condition)[0]);
  if (!condition->Is(Op::kLess) && !condition->Is(Op::kEqual)) return false;
  const bool left = (*condition)[0]->random;
  const Ref variable = (*condition)[left ? 0 : 1];
  return variable->Is(Op::kElement) && !(*condition)[left ? 1 : 0]->random &&
         graph.Bounds(variable).States() <= kMostTurns;
}

Value Refine(Graph& graph, Value value) {
  if (value.Is(Tag::kExpr)) {
    const Ref refined = graph.Refine(value.expr);
    const Interval left = graph.Bounds(refined);
    return Value::Of(refined->random && left.low == left.high ? graph.Constant(refined->kind, left.low) : refined);
  }
  if (value.IsCompound() && IsRandom(value)) {
    for (Value& part : value.Own(graph.context).parts) part = Refine(graph, part);
  }
  return value;
}

}  // namespace

Value BranchOn(Graph& graph, Memory& memory, Ref condition, bool by_cases, const std::function<Value(bool)>& arm) {
  const Ref left = graph.Refine(condition);
  const Ref half = by_cases && left->random && !IsPlain(graph, left) ? Halving(graph, left) : nullptr;
  if (half == nullptr || graph.Decide(half)) return memory.Branch(left, arm);
  return memory.Branch(half, [&](bool /*holds*/) { return BranchOn(graph, memory, left, by_cases, arm); });
}

Value ForEachCase(Graph& graph, Memory& memory, const Value& value, const char* what,
                  const std::function<Value(const Value&)>& use) {
  const Value left = Refine(graph, value);
  Ref random = nullptr;
  if (!AnyExpr(left, [&](Ref expr) { return (random = expr)->random; })) return use(left);
  const Ref half = Halving(graph, random);
  if (half == nullptr || graph.Decide(half)) {
    graph.RefuseGraph(fmt::format("{} is random, and has more than {} possible values", what, kMostCases),
                      "make it known, or a function of a few small discrete variables");
  }
  return memory.Branch(half, [&](bool /*holds*/) { return ForEachCase(graph, memory, left, what, use); });
}

}  // namespace modelc::csoft
