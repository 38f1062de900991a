#include "modelc/density/coordinates.hpp"

#include <numbers>

#include "modelc/density/linear_form.hpp"
#include "modelc/ground/densities.hpp"

namespace modelc::density {

using ground::kInfinity;
using ground::Op;
using ground::Site;
using ground::Sum;
using ground::Tensor;
using ground::Term;

Bounded::Bounded(const Term& free, const Term& low, const Term& high) : value(free) {
  if (!low.Is(-kInfinity) && !high.Is(kInfinity)) {
    const Term width = Max(high - low, 0);
    value = low + width * Apply(Op::kLogistic, free);
    log_slope = Log(width) - Apply(Op::kLogOnePlusExp, free) - Apply(Op::kLogOnePlusExp, -free);
  } else if (!low.Is(-kInfinity) || !high.Is(kInfinity)) {
    value = high.Is(kInfinity) ? low + Exp(free) : high - Exp(free);
    log_slope = free;
  }
}

Coordinates::Coordinates(ground::Sites& sites, const std::vector<bool>& informed, const Probits& probits,
                         bool standardises)
    : sites_(sites),
      informed_(informed),
      standardises_(standardises),
      rewrite_([](const Term& /*term*/) { return true; },
               [this](const Term& draw) {
                 const int entry = sites_.terms[draw.id].parts[1];
                 return entry >= 0 && IsFree(draw.Latest()) ? ValueOf(draw.Latest())[entry] : draw;
               }) {
  std::vector<Term> walls;
  for (int id = 0; id < std::ssize(sites.all); ++id) {
    const Site& site = sites.all[id];
    if (site.kind == Site::Kind::kConstraint && !probits.Covers(id))
      walls.push_back(site.guard.Is(1) ? Absorb(site.value[0]) : !site.guard || site.value[0]);
  }
  for (int id = 0; id < std::ssize(informed); ++id) {
    if (IsFree(id)) ValueOf(id);
  }
  for (const Term& log_weight : probits.log_weights) factors.push_back(Rewrite(log_weight));
  for (const Term& wall : walls) {
    factors.push_back(Rewrite(wall).Choose(0, -kInfinity));
    has_walls |= !wall.IsKnown() && IsFree(wall.Latest());
  }
}

bool Coordinates::IsFree(int site) const { return IsInformed(site) && !sites_.all[site].IsDiscrete(); }

Term Coordinates::Absorb(const Term& condition) {
  if (const std::vector<Term> all_of = ConjunctsOf(condition); all_of.size() != 1 || !all_of[0].IsSame(condition)) {
    Term left = 1;
    for (const Term& each : all_of) left = left && Absorb(each);
    return left;
  }
  const std::optional<LinearForm> positive = PositiveWhere(condition);
  const int site = condition.Latest();
  if (!positive || !IsFree(site) || sites_.all[site].value.shape.columns > 0) return condition;
  double slope = 0;
  Term rest = positive->constant;
  for (const auto& [id, multiple] : positive->multiples) {
    const Term part = sites_.terms.At(id);
    if (part.Latest() == site && part.Kind() != Op::kDrawn) return condition;
    part.Latest() == site ? static_cast<void>(slope = multiple) : static_cast<void>(rest = rest + multiple * part);
  }
  if (slope == 0) return condition;
  Bounds& bounds = bounds_[site];
  const Term bound = (-1 / slope) * rest;
  slope > 0 ? bounds.low = Max(bounds.low, bound) : bounds.high = Min(bounds.high, bound);
  return 1;
}

Term Coordinates::Add(int site, const Term& inverse) {
  inverses.push_back(inverse);
  return all.emplace_back(sites_.terms.Drawn(site, -1 - static_cast<int>(all.size()), -kInfinity, kInfinity, true));
}

Tensor Coordinates::Rewritten(const Tensor& tensor) {
  return {tensor.shape, [&](int i) { return Rewrite(tensor[i]); }};
}

void Coordinates::AddPrior(const Site& site, const Tensor& value) {
  Site own = site;
  for (Tensor& parameter : own.parameters) parameter = Rewritten(parameter);
  own.value = value;
  factors.push_back(LogDensity(own));
}

Term Coordinates::OfScalar(int id) {
  const Site& site = sites_.all[id];
  const Term x = site.value[0];
  const std::vector<Tensor>& parameters = site.parameters;
  const bool truncated = site.law->truncated;
  const Term low = Max(truncated ? parameters[parameters.size() - 2][0] : x.Low(), bounds_[id].low);
  const Term high = Min(truncated ? parameters.back()[0] : x.High(), bounds_[id].high);
  Term value;
  if (!low.Is(-kInfinity) || !high.Is(kInfinity)) {
    const Term inverse = high.Is(kInfinity)   ? Log(x - low)
                         : low.Is(-kInfinity) ? Log(high - x)
                                              : Log(x - low) - Log(high - x);
    const Term u = Add(id, inverse);
    const Term own_low = Rewrite(low);
    const Bounded bounded(u, own_low, Rewrite(high));
    value = bounded.value;
    factors.push_back(bounded.log_slope);
  } else {
    const bool scales =
        (site.Follows("Gaussian") || site.Follows("StudentT") || site.Follows("Laplace") || site.Follows("Cauchy")) &&
        parameters.back()[0].IsDiffuse();
    has_random_scale |= scales;
    const Term location = scales && standardises_ ? parameters[parameters.size() - 2][0] : 0;
    Term scale = scales && standardises_ ? parameters.back()[0] : 1;
    if (site.Follows("Gaussian")) scale = Sqrt(scale);
    if (site.Follows("Gaussian") && !parameters[1][0].Is(kInfinity)) {
      const Term &mean = parameters[0][0], &variance = parameters[1][0];
      normals[{site.where.line, site.where.column, variance.id}].push_back(
          {static_cast<int>(all.size()), mean.IsKnown() && !scales ? mean.value : 0,
           variance.IsKnown() ? std::sqrt(variance.value) : 1});
    }
    const Term u = Add(id, (x - location) / scale);
    value = Rewrite(location) + Rewrite(scale) * u;
    if (scale.Is(1)) AddPrior(site, value);
    if (scale.Is(1)) return value;
    Site standard = site;
    standard.parameters[parameters.size() - 2] = Term(0);
    standard.parameters.back() = Term(1);
    AddPrior(standard, u);
    return value;
  }
  AddPrior(site, value);
  return value;
}

Tensor Coordinates::OfVectorGaussian(int id) {
  const Site& site = sites_.all[id];
  const Tensor& mean = site.parameters[0];
  const bool is_random = site.parameters[1].Latest() >= 0;
  has_random_scale |= is_random;
  if (is_random ? !standardises_ : mean.Latest() >= 0) {
    Tensor value(site.value.shape, [&](int i) { return Add(id, site.value[i]); });
    AddPrior(site, value);
    return value;
  }
  const int size = mean.Size();
  const Tensor lower = Cholesky(site.parameters[1]);
  const bool by_covariance = site.Follows("VectorGaussian");
  const Tensor gap(mean.shape, [&](int i) { return site.value[i] - mean[i]; });
  const Tensor white = by_covariance ? SolveTriangle(lower, gap) : TimesTriangle(lower, gap, true);
  const Tensor u(mean.shape, [&](int i) { return Add(id, white[i]); });
  factors.push_back(-0.5 * (size * kernel::kLogTwoPi + Sum(size, [&](int i) { return u[i] * u[i]; })));
  const Tensor shift = by_covariance ? TimesTriangle(Rewritten(lower), u) : SolveTriangle(Rewritten(lower), u, true);
  return {mean.shape, [&](int i) { return Rewrite(mean[i]) + shift[i]; }};
}

// The log ratios to the last entry. The determinant of the map is the product of all the entries.
Tensor Coordinates::OfDirichlet(int id) {
  const Site& site = sites_.all[id];
  const int last = site.value.Size() - 1;
  std::vector<Term> scores(last + 1);
  for (int i = 0; i < last; ++i) scores[i] = Add(id, Log(site.value[i]) - Log(site.value[last]));
  const Term total = ground::LogSumExp(scores);
  factors.push_back(Sum(last + 1, [&](int i) { return scores[i] - total; }));
  Tensor value(site.value.shape, [&](int i) { return Exp(scores[i] - total); });
  AddPrior(site, value);
  return value;
}

// The Cholesky factor, with the logs of its diagonal.
Tensor Coordinates::OfWishart(int id) {
  const Site& site = sites_.all[id];
  const int size = site.value.shape.rows;
  const Tensor drawn = Cholesky(site.value);
  const Tensor lower(drawn.shape, [&](int entry) -> Term {
    const int row = entry / size;
    if (row != entry % size) return row < entry % size ? 0 : Add(id, drawn[entry]);
    const Term u = Add(id, Log(drawn[entry]));
    factors.push_back(std::numbers::ln2 + (size - row + 1) * u);
    return Exp(u);
  });
  Tensor value(drawn.shape, [&](int entry) {
    const int row = std::max(entry / size, entry % size);
    const int column = std::min(entry / size, entry % size);
    return Sum(size, [&](int k) { return lower(row, k) * lower(column, k); });
  });
  AddPrior(site, value);
  return value;
}

const Tensor& Coordinates::ValueOf(int site) {
  if (const auto found = values_.find(site); found != values_.end()) return found->second;
  const operators::Domain domain = sites_.all[site].law->parameters[0].domain;
  Tensor value = domain < operators::Domain::kVector ? OfScalar(site) : Tensor();
  if (domain == operators::Domain::kVector) value = OfVectorGaussian(site);
  if (domain == operators::Domain::kProbabilities) value = OfDirichlet(site);
  if (domain >= operators::Domain::kMatrix) value = OfWishart(site);
  if (value.IsUndefined())
    throw UnsupportedError(sites_.all[site].where, "this draw has no density, so no gradient can follow it",
                           "give it a spread above zero in every direction");
  return values_[site] = std::move(value);
}

}  // namespace modelc::density
