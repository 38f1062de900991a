#include "modelc/ground/terms.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

#include "modelc/runtime/errors.hpp"
#include "modelc/runtime/services.hpp"

namespace modelc::ground {
namespace {

/// The least and the greatest value.
std::pair<double, double> BoundsOf(Op op, const Term& a, const Term& b, const Term& c) {
  const auto at = [&](double x, double y) { return Compute(op, x, y, 0.0); };
  switch (op) {
    case Op::kSelect:
      // The greater or the lesser of two.
      if (a.Kind() == Op::kLess && a[0].IsSame(c) && a[1].IsSame(b))
        return {std::max(b.Low(), c.Low()), std::max(b.High(), c.High())};
      if (a.Kind() == Op::kLess && a[0].IsSame(b) && a[1].IsSame(c))
        return {std::min(b.Low(), c.Low()), std::min(b.High(), c.High())};
      return {std::min(b.Low(), c.Low()), std::max(b.High(), c.High())};
    case Op::kLess:
    case Op::kEqual:
      return {0, 1};
    case Op::kAbs:
      return {0, std::max(-a.Low(), a.High())};
    case Op::kLogBetween:
    case Op::kLogCdf:
      return {-kInfinity, 0};
    case Op::kLogGamma:
      return {-kInfinity, kInfinity};
    case Op::kDivide:
      if (b.Low() < 0 && b.High() >= 0) return {-kInfinity, kInfinity};
      break;
    default:
      break;
  }
  // The rest are monotone in each part. At a corner with no value, such as 0 times infinity, the others decide.
  const double floor = op == Op::kLog || op == Op::kSqrt ? 0 : -kInfinity;
  double low = kInfinity;
  double high = -kInfinity;
  for (const double x : {std::max(a.Low(), op == Op::kLog1p ? -1 : floor), a.High()}) {
    for (const double y : {b.Low() + 0.0, b.High()}) {
      const double corner = op == Op::kMultiply && (x == 0 || y == 0) ? 0 : at(x, y);
      low = std::fmin(low, corner);
      high = std::fmax(high, corner);
    }
  }
  if (op == Op::kMultiply && a.IsSame(b)) low = std::max(low, 0.0);
  return low <= high ? std::pair(low, high) : std::pair(-kInfinity, kInfinity);
}

bool IsDiffuse(Op op, const Term& a, const Term& b, const Term& c) {
  const auto is_never_zero = [](const Term& x) { return x.IsDiffuse() || x.Low() > 0 || x.High() < 0; };
  if (op == Op::kSelect) return b.IsDiffuse() && c.IsDiffuse();
  if (op == Op::kLess || op == Op::kEqual || op == Op::kTruncate) return false;
  // Two terms of one draw may cancel.
  if (op == Op::kAdd || op == Op::kSubtract)
    return a.Latest() != b.Latest() && (a.Latest() > b.Latest() ? a : b).IsDiffuse();
  if (ArityOf(op) == 1) return a.IsDiffuse();
  return (a.IsDiffuse() || b.IsDiffuse()) && is_never_zero(a) && is_never_zero(b);
}

std::optional<Term> SimplifyArithmetic(Op op, const Term& a, const Term& b) {
  if (op == Op::kAdd && (a.Is(0) || b.Is(0))) return a.Is(0) ? b : a;
  if (op == Op::kAdd && (a.Is(-kInfinity) || b.Is(-kInfinity))) return -kInfinity;
  if (op == Op::kSubtract && (b.Is(0) || a.IsSame(b))) return b.Is(0) ? a : 0;
  if (op == Op::kSubtract && a.Is(1) && b.Kind() == Op::kLogistic) return Apply(Op::kLogistic, -b[0]);
  if (op == Op::kSubtract && b.Kind() == Op::kSubtract && b[0].IsSame(a)) return b[1];
  if (op == Op::kMultiply && b.IsKnown()) return b * a;
  if (op == Op::kMultiply && (a.Is(0) || a.Is(1))) return a.Is(0) ? a : b;
  if (op == Op::kMultiply && a.IsKnown() && b.Kind() == Op::kMultiply && b[0].IsKnown()) return (a * b[0]) * b[1];
  if (op == Op::kDivide && (b.Is(1) || (a.Is(0) && b.IsDiffuse()))) return a;
  return std::nullopt;
}

bool TestsAReal(const Term& condition) {
  if (condition.Kind() == Op::kSubtract && condition[0].Is(1)) return TestsAReal(condition[1]);
  return condition.Kind() == Op::kLess && (condition[0].IsDiffuse() || condition[1].IsDiffuse());
}

std::optional<Term> SimplifyTest(Op op, const Term& a, const Term& b) {
  const bool diffuse = (a.Latest() > b.Latest() ? a : b).IsDiffuse() && a.Latest() != b.Latest();
  if (op == Op::kEqual) {
    if (a.IsSame(b)) return 1;
    if (diffuse || a.High() < b.Low() || b.High() < a.Low()) return 0;
    if (b.IsKnown() && (a.Kind() == Op::kLess || a.Kind() == Op::kEqual)) return b.Is(0) ? !a : a;
    // Of a ladder of known values, as an ordinal answer is, only the tests that lead to this one remain.
    if (b.IsKnown() && a.Kind() == Op::kSelect && (a[1].IsKnown() || a[2].IsKnown()) && TestsAReal(a[0]))
      return a[0].Choose(a[1] == b, a[2] == b);
    return std::nullopt;
  }
  if (a.IsSame(b) || a.Low() >= b.High()) return 0;
  if (a.High() < b.Low() || (diffuse && a.High() == b.Low())) return 1;
  return std::nullopt;
}

/// These keep their digits where a part would round to 0, 1 or infinity.
std::optional<Term> SimplifyFunction(Op op, const Term& a) {
  if (op == Op::kAbs && a.Low() >= 0) return a;
  if (op == Op::kLog && a.Kind() == Op::kExp) return a[0];
  if (op == Op::kLog && a.Kind() == Op::kLogistic) return -Apply(Op::kLogOnePlusExp, -a[0]);
  if (op == Op::kLog && a.Kind() == Op::kMultiply && a[0].Low() >= 0 && a[1].Low() >= 0) return Log(a[0]) + Log(a[1]);
  if (op == Op::kLog && a.Kind() == Op::kDivide && a[0].Low() >= 0 && a[1].Low() >= 0) return Log(a[0]) - Log(a[1]);
  if (op == Op::kLog1p && a.Kind() == Op::kMultiply && a[0].Is(-1) && a[1].Kind() == Op::kLogistic)
    return Log(1 - a[1]);
  return std::nullopt;
}

}  // namespace

Op Term::Kind() const { return IsKnown() ? Op::kConstant : (*terms)[id].op; }
Term Term::operator[](int part) const { return terms->At((*terms)[id].parts.at(part)); }
int Term::Latest() const { return IsKnown() ? -1 : (*terms)[id].latest; }
double Term::Low() const { return IsKnown() ? value : (*terms)[id].low; }
double Term::High() const { return IsKnown() ? value : (*terms)[id].high; }
bool Term::IsDiffuse() const { return !IsKnown() && (*terms)[id].diffuse; }

Term Term::Choose(const Term& then, const Term& otherwise) const {
  if (IsUndefined()) return *this;
  if (IsKnown()) return value != 0 ? then : otherwise;
  if (then.IsUndefined() || then.IsSame(otherwise)) return otherwise;
  if (otherwise.IsUndefined()) return then;
  if (then.Is(1) && otherwise.Is(0)) return *this;
  return terms->Make(Op::kSelect, {*this, then, otherwise});
}

double Terms::Call::operator()(std::span<const double> values) const {
  // Some densities call the host, as they would from generated code.
  [[maybe_unused]] static const kernel::Services* const kInstalled = &runtime::HostServices();
  std::array<kernel::Entries, operators::kMostArguments> entries{};
  for (std::size_t i = 0; i < values.size(); ++i) entries.at(i) = {&values[i], 1};
  return function->methods[0](0, entries.data());
}

int& Terms::SlotOf(const Node& node) {
  auto hash = static_cast<std::uint64_t>(node.op);
  for (const int part : node.parts) hash = (hash + static_cast<std::uint32_t>(part)) * 0x9E3779B97F4A7C15U;
  for (std::size_t at = hash >> 32U;; ++at) {
    int& slot = slots_[at & (slots_.size() - 1)];
    if (slot < 0 || (nodes_[slot].op == node.op && nodes_[slot].parts == node.parts)) return slot;
  }
}

int* Terms::ReaderSlotOf(const Node& node) {
  if (node.op <= Op::kCall) return nullptr;
  int& reader = nodes_[std::ranges::max(node.parts)].reader;
  return reader < 0 || (nodes_[reader].op == node.op && nodes_[reader].parts == node.parts) ? &reader : nullptr;
}

int Terms::Add(const Node& node) {
  if (nodes_.size() >= most)
    throw UnsupportedError(
        {}, "with its data, the model has over " + std::to_string(most) + " terms, which is too many to sample",
        "use part of the data");
  if (2 * hashed_ >= slots_.size()) {
    for (const int id : std::exchange(slots_, std::vector(std::max<std::size_t>(4 * slots_.size(), 256), -1))) {
      if (id >= 0) SlotOf(nodes_[id]) = id;
    }
  }
  int* const reader = ReaderSlotOf(node);
  int& slot = reader != nullptr ? *reader : SlotOf(node);
  if (slot >= 0) return slot;
  hashed_ += reader == nullptr ? 1 : 0;
  slot = Size();
  nodes_.push_back(node);
  return Size() - 1;
}

int Terms::IdOf(const Term& term) {
  if (!term.IsKnown()) return term.id;
  const auto halves = std::bit_cast<std::array<int, 2>>(term.value);
  return Add({.op = Op::kConstant, .parts = {halves[0], halves[1]}, .low = term.value, .high = term.value});
}

std::span<const int> Terms::PartsOf(int id) const {
  const Node& node = nodes_[id];
  return node.op == Op::kCall ? calls[node.parts[0]].arguments
                              : std::span<const int>(node.parts).first(ArityOf(node.op));
}

Term Terms::Drawn(int site, int entry, double low, double high, bool diffuse) {
  return {this, Add({Op::kDrawn, diffuse, site, {site, entry, 0}, -1, low, high})};
}

Term Terms::Make(Op op, const std::array<Term, 3>& parts) {
  const auto& [a, b, c] = parts;
  Node node{op};
  for (int i = 0; i < ArityOf(op); ++i) node.parts.at(i) = IdOf(parts.at(i));
  const int known = Size();
  const int id = Add(node);
  if (id >= known) {
    const auto [low, high] = BoundsOf(op, a, b, c);
    nodes_[id] = {op,  IsDiffuse(op, a, b, c), std::max({a.Latest(), b.Latest(), c.Latest()}), node.parts, -1, low,
                  high};
  }
  return {this, id};
}

Term Terms::MakeCall(const operators::Callable& function, std::span<const Term> arguments) {
  Node node{.op = Op::kCall, .parts = {static_cast<int>(calls.size())}};
  Call call{&function, {}};
  for (const Term& argument : arguments) {
    call.arguments.push_back(IdOf(argument));
    node.latest = std::max(node.latest, argument.Latest());
  }
  calls.push_back(std::move(call));
  const operators::Domain domain = function.parameters[0].domain;
  if (function.kind == operators::Function::Kind::kDeterministic && domain >= operators::Domain::kNonNegative &&
      domain <= operators::Domain::kUnit) {
    node.low = 0;
    node.high = domain == operators::Domain::kUnit ? 1 : kInfinity;
  }
  return {this, Add(node)};
}

void Terms::MarkParts(std::vector<bool>& marks) const {
  for (auto id = static_cast<int>(marks.size()); id-- > 0;) {
    if (!marks[id]) continue;
    for (const int part : PartsOf(id)) marks[part] = true;
  }
}

Term Apply(Op op, const Term& a, const Term& b, const Term& c) {
  if (op == Op::kSelect) return a.Choose(b, c);
  if (a.IsUndefined() || b.IsUndefined()) return kUndefined;
  if (a.IsKnown() && b.IsKnown()) return op == Op::kExp ? std::exp(a.value) : Compute(op, a.value, b.value, 0.0);
  std::optional<Term> simpler = op <= Op::kDivide ? SimplifyArithmetic(op, a, b) : std::nullopt;
  if (op > Op::kDivide) simpler = op <= Op::kEqual ? SimplifyTest(op, a, b) : SimplifyFunction(op, a);
  return simpler ? *simpler : (a.IsKnown() ? b : a).terms->Make(op, {a, b, c});
}

Term CallOpaque(const operators::Callable& function, std::span<const Term> arguments) {
  if (std::ranges::any_of(arguments, &Term::IsUndefined)) return kUndefined;
  const auto unknown = std::ranges::find_if_not(arguments, &Term::IsKnown);
  if (unknown != arguments.end()) return unknown->terms->MakeCall(function, arguments);
  std::vector<double> values(arguments.size());
  std::ranges::transform(arguments, values.begin(), &Term::value);
  return Terms::Call{&function, {}}(values);
}

Term Substitution::operator()(const Term& term) {
  if (term.IsKnown() || !touches_(term)) return term;
  if (const auto found = done_.find(term.id); found != done_.end()) return found->second;
  const Op op = term.Kind();
  Term result;
  if (op == Op::kDrawn) {
    result = of_draw_(term);
  } else if (op == Op::kCall) {
    const Terms::Call call = term.terms->calls[(*term.terms)[term.id].parts[0]];
    std::vector<Term> arguments;
    arguments.reserve(call.arguments.size());
    for (const int id : call.arguments) arguments.push_back((*this)(term.terms->At(id)));
    result = CallOpaque(*call.function, arguments);
  } else if (const Term first = (*this)(term[0]); op == Op::kSelect && first.IsKnown() && !first.IsUndefined()) {
    result = (*this)(term[first.Is(0) ? 2 : 1]);
  } else {
    const Term second = ArityOf(op) > 1 ? (*this)(term[1]) : 0;
    result = Apply(op, first, second, ArityOf(op) > 2 ? (*this)(term[2]) : 0);
  }
  return done_[term.id] = finish_ ? finish_(result) : result;
}

}  // namespace modelc::ground
