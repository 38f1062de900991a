#pragma once

#include <string>

#include "modelc/runtime/distributions/family.hpp"

namespace modelc {

/// A distribution over true and false. It holds both probabilities, so that neither tail is rounded away.
class Bernoulli : public dist::Family<Bernoulli, bool> {
 public:
  Bernoulli() = default;
  /// Throws ValueError unless the probability lies in [0, 1].
  explicit Bernoulli(double prob_true, Location where = std::source_location::current());
  Bernoulli(Unchecked /*tag*/, double prob_true, double prob_false) : prob_true_(prob_true), prob_false_(prob_false) {}

  static Bernoulli FromLogOdds(double log_odds, Location where = std::source_location::current());
  static Bernoulli FromOdds(Unchecked /*tag*/, double odds) {
    Bernoulli result;
    result.prob_false_ = 1 / (1 + odds);
    result.prob_true_ = odds > 1e100 ? 1 : odds * result.prob_false_;
    return result;
  }
  static Bernoulli Uniform() { return {}; }
  static Bernoulli PointMass(bool value) { return Bernoulli(value ? 1 : 0); }

  double ProbTrue() const { return prob_true_; }
  double ProbFalse() const { return prob_false_; }
  /// Stays finite where a probability is too small for a double.
  double LogOdds() const;
  double Mean() const { return prob_true_; }
  double Variance() const { return prob_true_ * prob_false_; }
  /// False in a tie.
  bool Mode() const { return prob_true_ > prob_false_; }
  bool IsPointMass() const { return (prob_true_ == 0 || prob_false_ == 0) && extreme_log_odds_ == 0; }
  bool Point() const { return Mode(); }
  bool IsUniform() const { return prob_true_ == prob_false_; }
  bool IsProper() const { return true; }

  std::string ToString() const;
  bool operator==(const Bernoulli&) const = default;

 private:
  friend Family;
  bool ComputeSample(Rng& rng) const { return rng.Uniform() < prob_true_; }
  double ComputeLogDensity(bool x) const;
  double ComputeCdf(double x) const;
  bool ComputeQuantile(double probability) const { return probability > prob_false_; }
  Bernoulli Combine(dist::Operation operation, const Bernoulli& other) const;

  double prob_true_ = 0.5;
  double prob_false_ = 0.5;
  double extreme_log_odds_ = 0;  // Set only where a probability is too small for a double.
};

}  // namespace modelc
