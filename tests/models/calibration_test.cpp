// Generated models, each with data that is drawn from itself. MODELC_CALIBRATION="FIRST COUNT" runs others, or more.

#include <doctest/doctest.h>

#include <cmath>
#include <cstdlib>
#include <modelc/csoft_distributions.hpp>
#include <modelc/modelc.hpp>
#include <sstream>
#include <vector>

namespace modelc::test {
namespace {

/// A variable with the value that it really had.
struct Known {
  Variable<double> variable;
  double truth;
};

class Generated {
 public:
  explicit Generated(std::uint64_t seed)
      : rng_(seed, 77), unit_(Pick(3) == 0 ? std::pow(10, Pick(13) - 6) : 1), n_(1 + Pick(40)), rows_(n_) {
    const auto [effect, truths] = Effects();
    Observe(effect, truths);
  }

  std::vector<Known> reals;
  std::vector<Known> positives;
  std::vector<Known> chances;
  std::string shape;

 private:
  using Effect = std::function<Variable<double>()>;

  int Pick(int count) { return static_cast<int>(rng_() % count); }
  int Choose(const char* what, int count) {
    const int choice = Pick(count);
    shape += what + std::to_string(choice) + " ";
    return choice;
  }
  template <typename Value>
  std::vector<Value> Each(const std::function<Value(int)>& value) const {
    std::vector<Value> all(n_);
    for (int i = 0; i < n_; ++i) all[i] = value(i);
    return all;
  }

  Known Real() {
    switch (Choose("real", 5)) {
      case 0:
        return reals.emplace_back(Known{draw::StudentT(5, 0, 1), StudentT(5, 0, 1).Sample(rng_)});
      case 1:
        return reals.emplace_back(Known{draw::Laplace(0, 0.5), Laplace(0, 0.5).Sample(rng_)});
      default:
        return reals.emplace_back(Known{draw::Gaussian(0, 1), rng_.Normal()});
    }
  }
  Known Positive(double scale) {
    switch (Choose("positive", 4)) {
      case 0:
        return positives.emplace_back(Known{draw::HalfNormal(scale), HalfNormal(scale).Sample(rng_)});
      case 1:
        return positives.emplace_back(
            Known{draw::LogNormal(std::log(scale), 0.5), scale * std::exp(std::sqrt(0.5) * rng_.Normal())});
      default:
        return positives.emplace_back(Known{draw::GammaFromShapeAndRate(3, 3 / scale), scale * rng_.Gamma(3) / 3});
    }
  }
  Known Chance() { return chances.emplace_back(Known{draw::Beta(2, 3), Beta(2, 3).Sample(rng_)}); }

  /// A real for each row, near 1 in size.
  std::pair<Effect, std::vector<double>> Effects() {
    const Known level = Real();
    const std::vector<double> x = Each<double>([&](int) { return 1 + 0.5 * rng_.Normal(); });
    const VariableArray<double> inputs = Observed(x, rows_);
    const int kind = Choose("effects", 6);
    if (kind == 0) return {[=] { return level.variable; }, std::vector(n_, level.truth)};
    if (kind <= 2) {
      const Known slope = Real();
      return {[=, this] {
                return kind == 1 ? level.variable + slope.variable * inputs[rows_]
                                 : Logistic(slope.variable * inputs[rows_]) - level.variable;
              },
              Each<double>([&](int i) {
                return kind == 1 ? level.truth + slope.truth * x[i]
                                 : 1 / (1 + std::exp(-slope.truth * x[i])) - level.truth;
              })};
    }
    if (kind == 3) {
      const Known chance = Chance();
      return {[=] {
                const Variable<double> effect;
                If(draw::Bernoulli(chance.variable), [&] { effect.SetTo(level.variable + 2); }).Else([&] {
                  effect.SetTo(level.variable);
                });
                return effect;
              },
              Each<double>([&](int) { return level.truth + (rng_.Uniform() < chance.truth ? 2 : 0); })};
    }
    // Groups, or a chain with a state for every few rows.
    const Known variance = Positive(0.3);
    const Range k(2 + Pick(6));
    const VariableArray<double> states(k);
    ForEach(k, [&] {
      If(k == 0 || kind == 4, [&] { states[k] = draw::Gaussian(level.variable, variance.variable); }).Else([&] {
        states[k] = draw::Gaussian(states[k - 1], variance.variable);
      });
    });
    std::vector<double> truths;
    while (std::ssize(truths) < k.Size())
      truths.push_back((kind == 4 || truths.empty() ? level.truth : truths.back()) +
                       std::sqrt(variance.truth) * rng_.Normal());
    reals.push_back({states[1], truths[1]});
    const std::vector<int> groups = Each<int>([&](int) { return Pick(k.Size()); });
    return {[=, this, group = Observed(groups, rows_)] { return Variable<double>(states[group[rows_]]); },
            Each<double>([&](int i) { return truths[groups[i]]; })};
  }

  template <typename T>
  void Rows(const std::function<Variable<T>()>& draw, const std::function<T(int)>& simulate) {
    const VariableArray<T> y(rows_);
    ForEach(rows_, [&] { y[rows_] = draw(); });
    y.Observe(Each<T>(simulate));
  }

  void Observe(const Effect& effect, const std::vector<double>& m) {
    const auto logistic = [&](int i) { return 1 / (1 + std::exp(-m[i])); };
    const int kind = Choose("rows", 9);
    if (kind == 0)
      return Rows<int>([&] { return draw::Poisson(Exp(0.5 * effect())); },
                       [&](int i) { return rng_.Poisson(std::exp(0.5 * m[i])); });
    if (kind == 1)
      return Rows<bool>([&] { return draw::BernoulliFromLogOdds(effect()); },
                        [&](int i) { return rng_.Uniform() < logistic(i); });
    if (kind == 2)
      return Rows<bool>([&] { return draw::Gaussian(effect(), 1) > 0; },
                        [&](int i) { return m[i] + rng_.Normal() > 0; });
    if (kind == 3)
      return Rows<int>([&] { return draw::Binomial(12, Logistic(effect())); },
                       [&](int i) { return rng_.Binomial(12, logistic(i)); });
    if (kind == 4)
      return Rows<double>([&] { return draw::GammaFromShapeAndRate(2, Exp(effect()) / unit_); },
                          [&](int i) { return rng_.Gamma(2) * unit_ / std::exp(m[i]); });
    const Known spread = Positive(kind == 5 ? 1 / (unit_ * unit_) : unit_);
    const Variable<double>& s = spread.variable;
    if (kind == 5)
      return Rows<double>([&] { return draw::GaussianFromMeanAndPrecision(unit_ * effect(), s); },
                          [&](int i) { return unit_ * m[i] + rng_.Normal() / std::sqrt(spread.truth); });
    if (kind == 6)
      return Rows<double>([&] { return draw::Gaussian(unit_ * effect(), s * s); },
                          [&](int i) { return unit_ * m[i] + spread.truth * rng_.Normal(); });
    if (kind == 7)
      return Rows<double>([&] { return draw::StudentT(4, unit_ * effect(), s); },
                          [&](int i) { return StudentT(4, unit_ * m[i], spread.truth).Sample(rng_); });
    Rows<double>([&] { return draw::Laplace(unit_ * effect(), s); },
                 [&](int i) { return Laplace(unit_ * m[i], spread.truth).Sample(rng_); });
  }

  Rng rng_;
  double unit_;
  int n_;
  Range rows_;
};

template <typename Family>
bool Covers(InferenceEngine& engine, const Known& known) {
  const auto holds = [&](const auto& posterior) {
    return posterior.Quantile(0.05) < known.truth && known.truth < posterior.Quantile(0.95);
  };
  const auto fit = engine.Infer<Gaussian>(known.variable);
  REQUIRE(std::isfinite(fit.Mean() + fit.Variance()));
  if (engine.Report().samples > 0) return holds(engine.Draws(known.variable));
  if constexpr (std::is_same_v<Family, Gamma>) {
    return holds(Gamma::FromMeanAndVariance(fit.Mean(), fit.Variance()));
  } else {
    return holds(engine.Infer<Family>(known.variable));
  }
}

TEST_CASE("The default engine answers generated models, and its 90% intervals cover the truth") {
  std::uint64_t first = 0;
  int count = 16;
  if (const char* choice = std::getenv("MODELC_CALIBRATION")) std::istringstream(choice) >> first >> count;
  double intervals = 0;
  double covered = 0;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    const Generated model(seed);
    CAPTURE(seed);
    CAPTURE(model.shape);
    InferenceEngine engine;
    CHECK_NOTHROW([&] {
      const auto note = [&](bool covers) {
        ++intervals;
        covered += covers ? 1 : 0;
      };
      for (const Known& each : model.reals) note(Covers<Gaussian>(engine, each));
      for (const Known& each : model.positives) note(Covers<Gamma>(engine, each));
      for (const Known& each : model.chances) note(Covers<Beta>(engine, each));
    }());
  }
  MESSAGE(covered, " of ", intervals, " intervals cover the truth");
  CHECK(std::abs(covered / intervals - 0.9) < std::max(0.03, 3 * 0.3 / std::sqrt(intervals)));
}

}  // namespace
}  // namespace modelc::test
