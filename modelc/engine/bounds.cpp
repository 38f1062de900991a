#include "modelc/engine/bounds.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "modelc/transforms/ir/densities.hpp"
#include "modelc/transforms/ir/guards.hpp"

namespace modelc::detail {
namespace {

using ir::Expr;
using ir::Op;
using kernel::kInfinity;

constexpr Interval kAnything{-kInfinity, kInfinity};

bool Empty(Interval a) { return a.low > a.high; }
Interval Union(Interval a, Interval b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }
Interval Intersection(Interval a, Interval b) { return {std::max(a.low, b.low), std::min(a.high, b.high)}; }

}  // namespace

bool Bounds::Enter(const ir::Context& context) {
  return std::ranges::all_of(context, [&](const ir::Region& region) {
    if (region.kind == ir::Region::Kind::kGuard) return Assume(region.expr);
    if (region.kind == ir::Region::Kind::kPlate) safe_ &= Of(graph_.ranges[region.expr.Id()].size).low >= 0;
    return !Empty(Of(region.expr));
  });
}

bool Bounds::Assume(const Expr& condition) {
  for (const Expr& literal : ir::Literals({condition})) {
    const bool holds = !literal.Is(Op::kNot);
    const Expr& atom = holds ? literal : literal[0];
    const Interval truth = Intersection(Of(atom), holds ? Interval{1, 1} : Interval{0, 0});
    if (Empty(truth)) return false;
    facts_.emplace_back(atom, truth);
    if (!atom.Is(Op::kLess) && !atom.Is(Op::kEqual)) continue;
    const double step = atom[0].ValueType() != ir::Type::kReal && atom[1].ValueType() != ir::Type::kReal ? 1 : 0;
    const std::array sides{Of(atom[0]), Of(atom[1])};
    for (const int side : {0, 1}) {
      Interval narrowed = sides[side];
      const Interval other = sides[1 - side];
      if (atom.Is(Op::kLess)) {
        const double gap = holds ? step : 0;
        narrowed = holds == (side == 0) ? Interval{-kInfinity, other.high - gap} : Interval{other.low + gap, kInfinity};
      } else if (holds) {
        narrowed = other;
      } else if (other.low == other.high) {
        if (narrowed.low == other.low) narrowed.low += step;
        if (narrowed.high == other.low) narrowed.high -= step;
      }
      facts_.emplace_back(atom[side], narrowed);
      if (Empty(Intersection(narrowed, sides[side]))) return false;
    }
  }
  return true;
}

Interval Bounds::Given(const Expr& condition, const Expr& expr) {
  const std::size_t known = facts_.size();
  const Interval result = Assume(condition) ? Of(expr) : Interval{};
  facts_.resize(known);
  return result;
}

Interval Bounds::Of(const Expr& expr) {
  Interval result = Unnarrowed(expr);
  for (const auto& [subject, interval] : facts_) {
    if (subject == expr) result = Intersection(result, interval);
  }
  return result;
}

Interval Bounds::Unnarrowed(const Expr& expr) {
  const auto point = [](double value) { return Interval{value, value}; };
  switch (expr.Kind()) {
    case Op::kConstant:
      return point(expr.Value());
    case Op::kIndex:
      return {0, Of(graph_.ranges[expr.Id()].size).high - 1};
    case Op::kSize:
      return point(static_cast<double>(data_.SizeOf(expr.Id())));
    case Op::kElement:
    case Op::kPresent:
      return OfElement(expr);
    case Op::kState:
      return Of(expr[0]);
    case Op::kFirstState:
      return point(data_.states[expr.Id()].low);
    case Op::kEndState:
      return point(data_.states[expr.Id()].high + 1);
    case Op::kLength:
      return point(data_.shapes[expr.Id()].rows);
    case Op::kCall:
      return OfCall(expr);
    case Op::kUndefined:
      safe_ = false;
      return {};
    case Op::kSelect:
      return Union(Given(expr[0], expr[1]), Given(ir::Not(expr[0]), expr[2]));
    case Op::kNot:
    case Op::kAnd:
    case Op::kOr:
      Of(expr[0]);
      if (!expr.Is(Op::kNot)) Given(expr.Is(Op::kAnd) ? expr[0] : ir::Not(expr[0]), expr[1]);
      return {0, 1};
    default:
      return OfFunction(expr);
  }
}

bool Bounds::Below(const Expr& index, const Expr& size) {
  if (const auto offset = ir::AsOffset(index);
      offset && offset->shift <= 0 && graph_.ranges[offset->range].size == size) {
    return true;
  }
  if (index.Is(Op::kState) && graph_.EndState(index[0]) == size) return true;
  return Of(index).high < Of(size).low;
}

Interval Bounds::OfElement(const Expr& element) {
  for (std::size_t d = 0; d < element.Arguments().size(); ++d) {
    const bool inside = Of(element[d]).low >= 0 && Below(element[d], graph_.ExtentOf(element, d));
    safe_ &= inside;
  }
  const ir::Variable& variable = graph_.variables[element.Id()];
  if (element.Is(Op::kElement) && variable.masked) {
    safe_ &= Of({Op::kPresent, ir::Type::kBool, element.Id(), element.Arguments()}).low == 1;
  }
  if (element.ValueType() == ir::Type::kBool) return {0, 1};
  if (variable.IsRandom()) return variable.type == ir::Type::kInt ? data_.states[element.Id()] : Interval{0, 0};
  const Data& data = data_.DataOf(element.Id());
  return {data.low, data.high};
}

// A function of one argument that has an inverse is monotone. Any other is bounded only where each is one number.
Interval Bounds::OfCall(const Expr& call) {
  const operators::Callable& function = call.Function();
  const bool is_monotone = call.Arguments().size() == 1 && call.Id() == static_cast<int>(operators::Method::kMain) &&
                           function.Has(operators::Method::kInverse);
  std::array<Interval, operators::kMostArguments> ranges{};
  bool is_known = call.IsScalar() && function.external == nullptr;
  for (std::size_t i = 0; i < call.Arguments().size() && is_known; ++i) {
    ranges[i] = call[i].IsScalar() && graph_.IsKnown(call[i]) ? Of(call[i]) : kAnything;
    is_known = ranges[i].low == ranges[i].high || (is_monotone && std::isfinite(ranges[i].high - ranges[i].low));
  }
  const auto at = [&](double Interval::* end) {
    std::array<kernel::Entries, operators::kMostArguments> arguments{};
    std::ranges::transform(ranges, arguments.begin(),
                           [&](const Interval& range) { return kernel::Entries{&(range.*end), 1}; });
    const double value = is_known ? function.methods[call.Id()](0, arguments.data()) : kInfinity;
    safe_ &= std::isfinite(value);
    return std::isfinite(value) ? Interval{value, value} : kAnything;
  };
  return ranges[0].low == ranges[0].high ? at(&Interval::low) : Union(at(&Interval::low), at(&Interval::high));
}

Interval Bounds::OfFunction(const Expr& expr) {
  const Interval a = Of(expr[0]);
  const Interval b = Of(expr[1]);
  if (Empty(a) || Empty(b)) return {};
  if (expr.ValueType() == ir::Type::kBool) return {0, 1};
  const bool divides = expr.Is(Op::kDivide) || expr.Is(Op::kModulo);
  const bool by_zero = divides && b.low <= 0 && b.high >= 0;
  safe_ &= !by_zero;
  if (expr.Is(Op::kModulo) || (by_zero && expr.ValueType() == ir::Type::kInt)) {
    const double most = expr.Is(Op::kModulo) ? std::max(-b.low, b.high) - 1 : std::max(-a.low, a.high);
    return {a.low < 0 || (b.low < 0 && expr.Is(Op::kDivide)) ? -most : 0, most};
  }
  if (by_zero) return kAnything;
  Interval result;
  for (const double left : {a.low, a.high}) {
    for (const double right : {b.low, b.high}) {
      const double corner = ir::Compute(expr.Kind(), expr.ValueType(), left, right);
      safe_ &= std::isfinite(corner);  // Or a value between the corners may be NaN.
      result = Union(result, std::isnan(corner) ? kAnything : Interval{corner, corner});
    }
  }
  return result;
}

void BoundStates(BoundData& data) {
  const ir::FactorGraph& graph = data.graph;
  std::vector<const ir::Statement*> definitions;
  Index elements = 0;
  for (const ir::Statement& statement : graph.statements) {
    if (!statement.defines || statement.target.ValueType() != ir::Type::kInt) continue;
    definitions.push_back(&statement);
    data.states[statement.target.Id()] = {};
    elements += data.LayoutOf(statement.target.Id()).count;
  }
  // A chain such as a running count may widen at every step, but has no more steps than elements.
  bool changed = true;
  for (Index round = 0; changed && round <= elements; ++round) {
    changed = false;
    for (const ir::Statement* statement : definitions) {
      Bounds bounds(data);
      if (!bounds.Enter(statement->context)) continue;
      Interval values{0, 0};
      if (statement->kind == ir::Statement::Kind::kAssign) {
        values = bounds.Of(statement->arguments[0]);
      } else if (const std::optional<Expr> end = EndOf(*statement)) {
        values.high = bounds.Of(*end).high - 1;
      } else if (graph.IsRandom(statement->target)) {
        constexpr int kFirstReach = 32;
        values.high = data.reaches.try_emplace(statement->target.Id(), kFirstReach).first->second - 1;
      }
      Interval& states = data.states[statement->target.Id()];
      changed |= Union(states, values) != states;
      states = Union(states, values);
      if (graph.IsRandom(statement->target) && std::max(states.high, 0.0) - std::min(states.low, 0.0) >= kMostStates) {
        throw SizeError(
            statement->where,
            fmt::format("{} ranges from {} to {}, but a random integer has at most {} states, counted from 0",
                        graph.Describe(statement->target.Id()), states.low, states.high, kMostStates),
            "use fewer values, or make it a double");
      }
    }
  }
  for (const ir::Statement* statement : definitions) {
    Interval& states = data.states[statement->target.Id()];
    states = Union(states, {0, 0});
  }
}

}  // namespace modelc::detail
