#include "modelc/ground/sites.hpp"

#include <algorithm>
#include <numbers>

namespace modelc::ground {
namespace {

using operators::Domain;

std::pair<double, double> BoundsOfDraw(const Site& site) {
  const std::vector<Tensor>& parameters = site.parameters;
  if (site.law->truncated) return {parameters[parameters.size() - 2][0].Low(), parameters.back()[0].High()};
  if (site.Follows("Discrete")) return {0, parameters[0].Size() - 1};
  if (site.law->bounded_by > 0) return {0, parameters[0][0].High()};
  const Domain domain = site.law->parameters[0].domain;
  if (domain == Domain::kUnit || domain == Domain::kBool || domain == Domain::kProbabilities) return {0, 1};
  const bool positive = domain == Domain::kNonNegative || domain == Domain::kPositive || domain == Domain::kCount;
  return {positive ? 0 : -kInfinity, kInfinity};
}

operators::Shape ShapeOfDraw(const Site& site) {
  const Domain domain = site.law->parameters[0].domain;
  if (domain < Domain::kVector) return {};
  if (site.Follows("DirichletSymmetric")) return {static_cast<int>(site.parameters[0][0].value), 1};
  return {site.parameters.back().shape.rows, domain >= Domain::kMatrix ? site.parameters.back().shape.rows : 1};
}

/// Where its branch is not taken, a draw's parameters may be anything, so harmless ones take their place.
void Shield(Site& site) {
  for (std::size_t i = 0; i < site.parameters.size(); ++i) {
    const Domain domain = site.law->parameters[i + 1].domain;
    const bool is_lower = site.law->truncated && i + 2 == site.parameters.size();
    Term& own = site.parameters[i].entries[0];
    const bool fits =
        (own.Low() > 0 || (own.Low() == 0 && own.IsDiffuse())) && (domain != Domain::kUnit || own.High() <= 1);
    const bool is_free = domain == Domain::kReal && own.Kind() == Op::kDrawn;
    if (domain >= Domain::kVector || (!site.law->truncated && (own.IsKnown() || fits || is_free))) continue;
    own = site.guard.Choose(own, is_lower ? 0 : 1);
  }
}

/// Whether a draw of a real reaches the term by anything but a test.
bool Varies(const Term& term) {
  const Op op = term.Kind();
  if (term.IsKnown() || op == Op::kLess || op == Op::kEqual || op == Op::kTruncate) return false;
  if (op == Op::kDrawn || term.IsDiffuse()) return term.IsDiffuse();
  return std::ranges::any_of(term.terms->PartsOf(term.id), [&](int part) { return Varies(term.terms->At(part)); });
}

[[noreturn]] void RefuseEquation(Location where) {
  throw UnsupportedError(
      where, "this fixes a real by an equation that cannot be solved for its latest draw, so no sample would meet it",
      "observe it with some noise");
}

}  // namespace

void Site::ForEachInput(const std::function<void(Term&)>& visit) {
  visit(guard);
  visit(power);
  for (Tensor& parameter : parameters) std::ranges::for_each(parameter.entries, visit);
  if (IsEvidence()) std::ranges::for_each(value.entries, visit);
}

Tensor Sites::Draw(Site site) {
  if (std::ranges::any_of(site.parameters, &Tensor::IsUndefined)) return {};
  if (!site.power.Is(1))
    throw UnsupportedError(site.where, "a variable that is drawn inside Repeat cannot be sampled", "use ForEach");
  if (!site.guard.IsKnown()) Shield(site);
  const std::pair<double, double> bounds = BoundsOfDraw(site);
  const Domain domain = site.law->parameters[0].domain;
  const bool diffuse = (domain < Domain::kBool || domain > Domain::kCount) && domain != Domain::kCounts;
  const int id = static_cast<int>(all.size());
  site.guard = 1;
  site.value = {ShapeOfDraw(site),
                [&](int entry) { return terms.Drawn(id, entry, bounds.first, bounds.second, diffuse); }};
  return all.emplace_back(std::move(site)).value;
}

void Sites::Add(Site evidence) {
  if (evidence.guard.Is(0) || evidence.power.Is(0)) return;
  evidence.ForEachInput([&](const Term& term) {
    if (term.IsUndefined())
      throw DefinitionError(evidence.where, "this reads something that has no value",
                            "check its definitions, indices and data");
  });
  const bool idle = (evidence.kind == Site::Kind::kWeight && evidence.value[0].Is(0)) ||
                    (evidence.kind == Site::Kind::kConstraint && evidence.value[0].Is(1));
  if (!idle) all.push_back(std::move(evidence));
}

void Sites::Pin(const Site& place, int site, const Tensor& target) {
  if (all[site].kind != Site::Kind::kDraw || place.guard.Latest() >= site || target.Latest() >= site ||
      !place.power.Is(1))
    RefuseEquation(place.where);
  Site observed = all[site];
  const Tensor drawn = observed.value;
  all[site].kind = Site::Kind::kSolved;
  const Tensor solution = place.guard.Is(1) ? target : Choose(place.guard, target, Draw(observed));
  for (int i = 0; i < drawn.Size(); ++i) solutions_[drawn[i].id] = solution[i];
  observed.kind = Site::Kind::kObserved;
  observed.guard = place.guard;
  observed.value = target;
  Add(std::move(observed));
}

// An equation is solved for its latest draw, so that is drawn again after the sign.
Term Sites::DrawSignBefore(int site, Location where) {
  if (all[site].kind != Site::Kind::kDraw) RefuseEquation(where);
  const Term coin = Draw({.kind = Site::Kind::kDraw,
                          .where = where,
                          .law = operators::FindFunction("Bernoulli"),
                          .parameters = {Term(0.5)}})[0];
  const Tensor again = Draw(all[site]);
  all[site].kind = Site::Kind::kSolved;
  for (int i = 0; i < again.Size(); ++i) solutions_[all[site].value[i].id] = again[i];
  return coin.Choose(1, -1);
}

Term Sites::Current(Term term) {
  while (!term.IsKnown() && all[term.Latest()].kind == Site::Kind::kSolved) {
    const int solved = term.Latest();
    term = Substitution([&](const Term& part) { return part.Latest() == solved; },
                        [&](const Term& draw) { return solutions_.at(draw.id); })(term);
  }
  return term;
}

void Sites::Solve(Site place, Term value, Term target, bool is_real) {
  if (place.guard.Is(0)) return;
  value = Current(value);
  target = Current(target);
  if (value.Latest() < target.Latest()) std::swap(value, target);
  const auto add = [&](Site::Kind kind, const Term& term) { Add({kind, place.where, term, place.guard, place.power}); };
  const auto step = [&](const Term& inner, const Term& solution, const Term& log_slope) {
    // A target that the function never reaches has no weight.
    if (solution.IsUndefined() || log_slope.IsUndefined()) return add(Site::Kind::kConstraint, 0);
    add(Site::Kind::kWeight, log_slope);
    Solve(place, inner, solution, is_real);
  };
  const Op op = value.Kind();
  const int latest = value.Latest();
  if (op == Op::kSelect && value[0].Latest() < latest) {
    const Term guard = place.guard;
    for (const int arm : {1, 2}) {
      place.guard = guard && (arm == 1 ? value[0] : !value[0]);
      Solve(place, value[arm], target, is_real);
    }
    return;
  }
  // Censoring: a known arm that fits has a probability, beside which the other's density is nothing.
  if (op == Op::kSelect && is_real && target.IsKnown() && value[1].IsKnown() != value[2].IsKnown()) {
    const int known = value[1].IsKnown() ? 1 : 2;
    const bool fits = value[known].Is(target.value);
    add(Site::Kind::kConstraint, fits == (known == 1) ? value[0] : !value[0]);
    return fits ? void() : Solve(place, value[3 - known], target, is_real);
  }
  if (op == Op::kDrawn && all[latest].value.Size() == 1 && all[latest].kind == Site::Kind::kDraw &&
      (value.IsDiffuse() || (place.guard.Latest() < latest && target.Latest() < latest && place.power.Is(1))))
    return Pin(place, latest, target);
  if (!is_real || (!Varies(value) && !Varies(target))) return add(Site::Kind::kConstraint, value == target);
  const auto log_size = [](const Term& x) { return Log(Apply(Op::kAbs, x)); };
  if (op == Op::kExp) return step(value[0], Log(target), -Log(target));
  if (op == Op::kLog) return step(value[0], Exp(target), target);
  if (op == Op::kSqrt) return step(value[0], target * target, Log(2 * target));
  if (op == Op::kLogistic) return step(value[0], Log(target) - Log(1 - target), -Log(target) - Log(1 - target));
  const bool is_square = op == Op::kMultiply && value[0].IsSame(value[1]);
  if ((is_square || op == Op::kAbs) && target.Latest() < latest) {
    const Term root = is_square ? Sqrt(target) : target;
    add(Site::Kind::kConstraint, !(target < 0));
    const Term log_slope = is_square ? -Log(2 * root) : 0;
    if (value[0].Low() >= 0) return step(value[0], root, log_slope);
    const Term sign = DrawSignBefore(latest, place.where);
    return step(value[0], sign * root, log_slope + std::numbers::ln2);
  }
  if (op < Op::kAdd || op > Op::kDivide) RefuseEquation(place.where);
  const Term a = Current(value[0]);
  const Term b = Current(value[1]);
  if (a.Latest() == b.Latest()) RefuseEquation(place.where);
  const bool first = a.IsDiffuse() && (a.Latest() > b.Latest() || !b.IsDiffuse());
  const Term& inner = first ? a : b;
  const Term& other = first ? b : a;
  if (op == Op::kAdd) return step(inner, target - other, 0);
  if (op == Op::kSubtract) return step(inner, first ? target + other : other - target, 0);
  if (op == Op::kMultiply) return step(inner, target / other, -log_size(other));
  first ? step(inner, target * other, log_size(other))
        : step(inner, other / target, log_size(other) - 2 * log_size(target));
}

void Sites::Equate(const Site& place, const Tensor& value, const Tensor& target, bool is_real) {
  if (value.IsUndefined() || target.IsUndefined()) return Add({Site::Kind::kWeight, place.where, {}, place.guard});
  if (value.Latest() < target.Latest()) return Equate(place, target, value, is_real);
  if (value.Size() != target.Size())
    throw SizeError(place.where, "the two sides of this have different sizes", "give them one size");
  const int latest = value.Latest();
  if (value.Size() > 1 && latest >= 0 && std::ranges::equal(value.entries, all[latest].value.entries, &Term::IsSame))
    return Pin(place, latest, target);
  for (int i = 0; i < value.Size(); ++i) Solve(place, value[i], target[i], is_real);
}

void Sites::Settle() {
  for (Site& site : all) site.ForEachInput([&](Term& term) { term = settle_(term); });
}

Tensor Sites::Settled(const Tensor& tensor) {
  return {tensor.shape, [&](int i) { return settle_(tensor[i]); }};
}

std::vector<bool> Sites::AncestorsOf(std::span<const Term> roots) {
  std::vector<bool> ancestors(all.size());
  std::vector<bool> seen(terms.Size());
  std::vector<int> pending;
  const auto reach = [&](const Term& term) {
    if (term.IsKnown() || seen[term.id]) return;
    seen[term.id] = true;
    pending.push_back(term.id);
  };
  std::ranges::for_each(roots, reach);
  while (!pending.empty()) {
    const int id = pending.back();
    pending.pop_back();
    for (const int part : terms.PartsOf(id)) reach(terms.At(part));
    if (terms[id].op != Op::kDrawn || ancestors[terms[id].latest]) continue;
    ancestors[terms[id].latest] = true;
    all[terms[id].latest].ForEachInput(reach);
  }
  return ancestors;
}

std::vector<Term> Sites::InputsOfEvidence() {
  std::vector<Term> inputs;
  for (Site& site : all) {
    if (site.IsEvidence()) site.ForEachInput([&](const Term& term) { inputs.push_back(term); });
  }
  return inputs;
}

}  // namespace modelc::ground
