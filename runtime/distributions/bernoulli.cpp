#include "modelc/runtime/distributions/bernoulli.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "modelc/runtime/distributions/internal/checks.hpp"

namespace modelc {

using namespace dist;

Bernoulli::Bernoulli(double prob_true, Location where) : prob_true_(prob_true), prob_false_(1 - prob_true) {
  RequireProbability(prob_true, "the probability of a Bernoulli", where);
}

Bernoulli Bernoulli::FromLogOdds(double log_odds, Location where) {
  if (std::isnan(log_odds)) throw ValueError(where, "the log odds of a Bernoulli are NaN", "give a number");
  Bernoulli result = FromOdds({}, std::exp(log_odds));
  if (std::abs(log_odds) > 700 && std::isfinite(log_odds)) result.extreme_log_odds_ = log_odds;
  return result;
}

double Bernoulli::LogOdds() const {
  return extreme_log_odds_ != 0 ? extreme_log_odds_ : std::log(prob_true_) - std::log(prob_false_);
}

double Bernoulli::ComputeLogDensity(bool x) const {
  const double log_odds = x ? LogOdds() : -LogOdds();
  return std::min(log_odds, 0.0) - std::log1p(std::exp(-std::abs(log_odds)));
}

double Bernoulli::ComputeCdf(double x) const {
  if (x < 0) return 0;
  return x < 1 ? prob_false_ : 1;
}

Bernoulli Bernoulli::Combine(Operation operation, const Bernoulli& other) const {
  return FromLogOdds(operation(LogOdds(), other.LogOdds()));
}

std::string Bernoulli::ToString() const { return fmt::format("Bernoulli({:.4g})", prob_true_); }

}  // namespace modelc
