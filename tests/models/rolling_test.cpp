// Models that a C++ loop makes of scalar statements. Truths are by algebra, or by filters written here.

#include <doctest/doctest.h>

#include <cmath>
#include <modelc/modelc.hpp>

#include "models/support/checks.hpp"

namespace modelc::test {
namespace {

/// A random walk with noisy readings, each of which has its own variance.
struct Walk {
  Walk(modelc::Rng& rng, int steps) : states{draw::Gaussian(0, 1)} {
    for (int t = 0; t < steps; ++t) {
      noises.push_back(0.5 + rng.Uniform());
      values.emplace_back(rng.Normal());
      states.push_back(draw::Gaussian(states.back(), 0.3));
      readings.push_back(draw::Gaussian(states.back(), noises.back()).Named("reading" + std::to_string(t)));
      readings.back().Observe(*values.back());
    }
  }

  void Check(InferenceEngine& engine) const {
    double mean = 0;
    double variance = 1;
    double log_evidence = 0;
    for (std::size_t t = 0; t < values.size(); ++t) {
      variance += 0.3;
      if (!values[t]) continue;
      log_evidence += LogNormal(*values[t], mean, variance + noises[t]);
      const double gain = variance / (variance + noises[t]);
      mean += gain * (*values[t] - mean);
      variance *= 1 - gain;
    }
    CheckGaussian(engine.Infer<Gaussian>(states.back()), mean, variance);
    CheckGaussian(engine.Infer<Gaussian>(2 * states.back()), 2 * mean, 4 * variance);
    CheckClose(engine.LogEvidence(states[0]), log_evidence);
  }

  std::vector<Variable<double>> states;
  std::vector<Variable<double>> readings;
  std::vector<double> noises;
  std::vector<std::optional<double>> values;
};

TEST_CASE("The code for a loop of scalar statements does not grow with its length") {
  modelc::Rng rng(1);
  InferenceEngine engine;
  std::vector<std::size_t> sizes;
  for (const int steps : {50, 3000}) {
    Walk(rng, steps).Check(engine);
    sizes.push_back(engine.GeneratedSource().size());
  }
  CHECK(sizes[1] < 1.1 * sizes[0]);
}

TEST_CASE("Loops roll inside the branches of a comparison of models") {
  std::vector<std::size_t> sizes;
  for (const int count : {100, 2000}) {
    const auto shifted = draw::Bernoulli(0.5);
    std::vector<Variable<double>> levels;
    double log_odds = 0;
    const auto branch = [&](double centre, double sign) {
      for (int i = 0; i < count; ++i) {
        levels.push_back(draw::Gaussian(centre, 1));
        draw::Gaussian(levels.back(), 3).Observe(std::sin(i));
        log_odds += sign * LogNormal(std::sin(i), centre, 4);
      }
    };
    If(shifted, [&] { branch(0.05, 1); }).Else([&] { branch(0, -1); });
    InferenceEngine engine({.algorithm = Algorithm::kExpectationPropagation});
    CheckClose(engine.Infer<Bernoulli>(shifted).Mean(), 1 / (1 + std::exp(-log_odds)));
    CheckGaussian(engine.Infer<Gaussian>(levels[7]), 0.05 + (std::sin(7) - 0.05) / 4, 0.75);
    sizes.push_back(engine.GeneratedSource().size());
  }
  CHECK(sizes[1] < 1.1 * sizes[0]);
}

TEST_CASE("Its variables can be observed again, cleared, and observed for the first time") {
  modelc::Rng rng(2);
  Walk walk(rng, 60);
  InferenceEngine engine;
  for (int change = 0; change < 6; ++change) {
    const std::size_t t = 59 - change % 2;
    walk.values[t] = change == 2 ? std::nullopt : std::optional(3 * rng.Normal());
    walk.values[t] ? walk.readings[t].Observe(*walk.values[t]) : walk.readings[t].ClearObservation();
    walk.Check(engine);
  }
  CheckGaussian(engine.Infer<Gaussian>(walk.readings[58]), *walk.values[58], 0);
  walk.states[59].Observe(1);
  const double precision = 1 / 0.3 + 1 / walk.noises[59];
  CheckGaussian(engine.Infer<Gaussian>(walk.states[60]), (1 / 0.3 + *walk.values[59] / walk.noises[59]) / precision,
                1 / precision);
}

TEST_CASE("A fault in one of many statements is reported under its own name") {
  const Variable<double> mean = draw::Gaussian(0, 1);
  std::vector<Variable<double>> variances;
  for (int i = 0; i < 100; ++i) {
    variances.push_back(Observed(i == 40 ? -1.0 : 1.0).Named("variance" + std::to_string(i)));
    draw::Gaussian(mean, variances.back()).Observe(1);
  }
  InferenceEngine engine;
  CHECK_THROWS_WITH_AS(engine.Infer<Gaussian>(mean), doctest::Contains("'variance40'"), ValueError);
  variances[40].Observe(1);
  CheckGaussian(engine.Infer<Gaussian>(mean), 100.0 / 101, 1.0 / 101);
}

TEST_CASE("Chains of branches and of integers are filtered exactly") {
  modelc::Rng rng(3);
  const Range state(2);
  const VariableArray<Vector> moves = Observed(std::vector<Vector>{{0.8, 0.2}, {0.1, 0.9}}, state);
  Variable<bool> flag = draw::Bernoulli(0.5);
  Variable<int> number = draw::Discrete({0.5, 0.5});
  double on = 0.5;
  for (int t = 0; t < 80; ++t) {
    const double weight = 0.1 + 0.8 * rng.Uniform();
    const Variable<bool> next;
    If(flag, [&] { next.SetTo(draw::Bernoulli(0.9)); }).Else([&] { next.SetTo(draw::Bernoulli(0.2)); });
    ConstrainEqualRandom(flag = next, Bernoulli(weight));
    number = draw::Discrete(moves[number]);
    ConstrainEqualRandom(number == 1, Bernoulli(weight));
    on = 0.9 * on + 0.2 * (1 - on);
    on = on * weight / (on * weight + (1 - on) * (1 - weight));
  }
  InferenceEngine engine;
  CheckClose(engine.Infer<Bernoulli>(flag).ProbTrue(), on);
  CHECK(engine.GeneratedSource().size() < 20'000);
  const auto last = engine.Infer<Discrete>(number);
  REQUIRE(last.Size() == 2);
  CheckClose(last[1], on);
  CHECK(engine.GeneratedSource().size() < 20'000);
}

TEST_CASE("A long sum keeps its posterior") {
  const Variable<double> first = draw::Gaussian(0, 1);
  Variable<double> sum = first;
  for (int i = 1; i < 300; ++i) {
    sum = sum + draw::Gaussian(i % 3, 1);
  }
  sum.Observe(0);
  CheckGaussian(InferenceEngine().Infer<Gaussian>(first), -1, 299.0 / 300);
}

}  // namespace
}  // namespace modelc::test
