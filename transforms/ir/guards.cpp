#include "modelc/transforms/ir/guards.hpp"

#include <algorithm>
#include <limits>
#include <set>

namespace modelc::ir {
namespace {

/// The whole numbers that an expression may still equal.
struct Values {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  std::set<double> excluded;

  bool Empty() const {
    double first = low;
    while (excluded.contains(first)) ++first;
    return first > high;
  }
};

void AddLiterals(const Expr& condition, bool holds, Guards& literals) {
  if (condition.Is(Op::kNot)) return AddLiterals(condition[0], !holds, literals);
  if (condition.Is(holds ? Op::kAnd : Op::kOr)) {
    for (const Expr& part : condition.Arguments()) AddLiterals(part, holds, literals);
    return;
  }
  literals.push_back(holds ? condition : Not(condition));
}

void Restrict(const Expr& literal, ExprMap<Values>& subjects) {
  const bool holds = !literal.Is(Op::kNot);
  const Expr& atom = holds ? literal : literal[0];
  const bool compares = (atom.Is(Op::kLess) || atom.Is(Op::kEqual)) && atom[0].ValueType() == Type::kInt &&
                        atom[1].ValueType() == Type::kInt;
  if (!compares) {
    Values& values = subjects[atom];
    values.low = std::max(values.low, holds ? 1.0 : 0.0);
    values.high = std::min(values.high, holds ? 1.0 : 0.0);
    return;
  }
  // Compare one subject with a number: a side with a constant, or else the difference of the sides with zero.
  const bool swapped = atom[0].Is(Op::kConstant) || (!atom[1].Is(Op::kConstant) && atom[1].Hash() < atom[0].Hash());
  const Expr& left = atom[swapped ? 1 : 0];
  const Expr& right = atom[swapped ? 0 : 1];
  const bool constant = right.Is(Op::kConstant);
  const double number = constant ? right.Value() : 0;
  Values& values = subjects[constant ? left : Apply(Op::kSubtract, Type::kInt, {left, right})];
  if (constant && left.Is(Op::kIndex)) values.low = std::max(values.low, 0.0);
  if (atom.Is(Op::kEqual) && !holds) {
    values.excluded.insert(number);
    return;
  }
  const double strict = atom.Is(Op::kLess) && holds ? 1 : 0;
  if (atom.Is(Op::kEqual) || holds != swapped) values.high = std::min(values.high, number - strict);
  if (atom.Is(Op::kEqual) || holds == swapped) values.low = std::max(values.low, number + strict);
}

Guards With(Guards guards, const Expr& condition) {
  guards.push_back(condition);
  return guards;
}

bool CoveredWithin(const Guards& given, const std::vector<Guards>& cases, int& budget) {
  if (!Possible(given)) return true;
  if (--budget < 0) return false;
  for (const Guards& each : cases) {
    if (Exclusive(given, each)) continue;
    const auto open = std::ranges::find_if(each, [&](const Expr& part) { return Possible(With(given, Not(part))); });
    if (open == each.end()) return true;
    return CoveredWithin(With(given, *open), cases, budget) && CoveredWithin(With(given, Not(*open)), cases, budget);
  }
  return false;
}

}  // namespace

Guards Literals(const Guards& guards) {
  Guards literals;
  for (const Expr& guard : guards) AddLiterals(guard, true, literals);
  return literals;
}

bool Possible(const Guards& guards) {
  ExprMap<Values> subjects;
  for (const Expr& literal : Literals(guards)) {
    if (literal.IsConstant(0)) return false;
    Restrict(literal, subjects);
  }
  return std::ranges::none_of(subjects, [](const auto& subject) { return subject.second.Empty(); });
}

bool Exclusive(const Guards& a, const Guards& b) {
  if (a.empty() && b.empty()) return false;
  for (const Expr& guard : a) {
    if (std::ranges::find(b, Not(guard)) != b.end()) return true;
  }
  Guards both = a;
  both.insert(both.end(), b.begin(), b.end());
  return !Possible(both);
}

bool Covered(const Guards& given, const std::vector<Guards>& cases) {
  int budget = 256;
  return CoveredWithin(given, cases, budget);
}

bool OnlyStates(const Expr& guard) {
  bool only = true;
  Visit(
      guard,
      [&](const Expr& part) {
        only &= !part.Is(Op::kIndex) && !part.Is(Op::kElement) && !part.Is(Op::kPresent) && !part.Is(Op::kSize);
      },
      /*into_states=*/false);
  return only;
}

bool Reads(const Expr& expr, const Expr& part) {
  bool reads = false;
  Visit(expr, [&](const Expr& each) { reads |= each == part; });
  return reads;
}

bool CoversStates(const FactorGraph& graph, const Expr& selector, const std::vector<Guards>& cases) {
  const Variable& variable = graph.variables[selector.Id()];
  if (selector.ValueType() == Type::kBool || variable.negative) return Covered({}, cases);
  return Covered({Not(Less(StateOf(selector), Int(0)))}, cases);
}

}  // namespace modelc::ir
