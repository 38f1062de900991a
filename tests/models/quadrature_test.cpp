// Quadrature over hyperparameters, against Kalman filters and conjugate algebra on a fine grid.

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <modelc/modelc.hpp>
#include <numbers>

#include "models/support/checks.hpp"

namespace modelc::test {
namespace {

struct Average {
  void Add(double weight, double mean, double variance = 0) {
    total += weight;
    first += weight * mean;
    second += weight * (variance + mean * mean);
  }
  template <typename Posterior>
  void Check(const Posterior& got) const {
    CheckGaussian(Gaussian(got.Mean(), got.Variance()), first / total, second / total - std::pow(first / total, 2),
                  0.02);
  }
  void CheckMean(double got) const {
    CHECK(std::abs(got - first / total) < 0.05 * std::sqrt(second / total - std::pow(first / total, 2)));
  }

  double total = 0;
  double first = 0;
  double second = 0;
};

TEST_CASE("A series with an unknown memory and an unknown drift has their true posterior, at any scale") {
  for (const double unit : {1.0, 1e5}) {
    CAPTURE(unit);
    modelc::Rng rng(2);
    const Range t(120);
    std::vector<double> y;
    for (double state = 0; std::ssize(y) < t.Size(); state = 0.7 * state + rng.Normal())
      y.push_back(unit * (state + rng.Normal()));
    const Variable<double> memory = draw::Beta(2, 2), drift = draw::HalfNormal(2 * unit);
    const VariableArray<double> x(t), readings(t);
    ForEach(t, [&] {
      If(t == 0, [&] { x[t] = draw::Gaussian(0, unit * unit); }).Else([&] {
        x[t] = draw::Gaussian(memory * x[t - 1], drift * drift);
      });
      readings[t] = draw::Gaussian(x[t], unit * unit);
    });
    readings.Observe(y);

    constexpr double kStep = 0.01;
    const double log_scale = -t.Size() * (std::log(unit) + 2);
    Average of_memory, of_drift, of_last;
    for (int cell = 0; cell < 100 * 300; ++cell) {
      const int row = cell / 100;
      const double a = (cell % 100 + 0.5) * kStep, s = (row + 0.5) * kStep * unit;
      double log = std::log(12 * a * (1 - a) * kStep * kStep * unit) + LogNormal(s, 0, 4 * unit * unit) - log_scale;
      double mean = 0;
      double variance = unit * unit;
      for (int i = 0; i < t.Size(); ++i) {
        if (i > 0) mean *= a, variance = a * a * variance + s * s;
        log += LogNormal(y[i], mean, variance + unit * unit);
        const double gain = variance / (variance + unit * unit);
        mean += gain * (y[i] - mean);
        variance *= 1 - gain;
      }
      of_memory.Add(std::exp(log), a);
      of_drift.Add(std::exp(log), s);
      of_last.Add(std::exp(log), mean, variance);
    }
    InferenceEngine engine;
    of_last.Check(engine.Infer<Gaussian>(x).back());
    CHECK(engine.Report().algorithm == Algorithm::kQuadrature);
    of_memory.Check(engine.Infer<Beta>(memory));
    of_drift.Check(engine.Infer<Gamma>(drift));
    CHECK(std::abs(engine.LogEvidence(x) - std::log(of_last.total) - log_scale) < 0.01);
  }
}

TEST_CASE("Groups that may or may not differ are enumerated and integrated, for each set of data") {
  constexpr int kRows = 100;
  const Range group(5), row(kRows);
  const Variable<bool> differ = draw::Bernoulli(0.5);
  const Variable<double> precision = draw::GammaFromShapeAndRate(3, 0.1);
  const VariableArray<double> effect(group);
  const VariableArray<double, 2> y(group, row);
  ForEach(group, [&] {
    effect[group] = draw::GaussianFromMeanAndPrecision(0, precision);
    ForEach(row, [&] {
      If(differ, [&] { y[group][row] = draw::Gaussian(effect[group], 1); }).Else([&] {
        y[group][row] = draw::Gaussian(0, 1);
      });
    });
  });
  InferenceEngine engine;
  for (const double gap : {0.05, 0.1}) {
    std::vector<std::vector<double>> data;
    for (int i = -2; i <= 2; ++i) data.emplace_back(kRows, gap * i);
    y.Observe(data);
    Average of_precision, of_effect, of_differ;
    for (int cell = 0; cell < 4000; ++cell) {
      const double tau = (cell + 0.5) * 0.1, prior = tau * tau * std::exp(-0.1 * tau);
      double odds = 1;
      for (int i = -2; i <= 2; ++i)
        odds *= std::exp(LogNormal(gap * i, 0, 1 / tau + 1.0 / kRows) - LogNormal(gap * i, 0, 1.0 / kRows));
      of_precision.Add(prior * (1 + odds), tau);
      of_differ.Add(prior * (1 + odds), odds / (1 + odds));
      of_effect.Add(prior, 0, 1 / tau);
      of_effect.Add(prior * odds, 2 * gap * kRows / (kRows + tau), 1 / (kRows + tau));
    }
    of_precision.Check(engine.Infer<Gamma>(precision));
    CHECK(engine.Report().algorithm == Algorithm::kQuadrature);
    of_effect.Check(engine.Infer<Gaussian>(effect).back());
    CheckClose(engine.Infer<Bernoulli>(differ).ProbTrue(), of_differ.first / of_differ.total, 1e-3);
  }
}

TEST_CASE("Two scales that only count together lie on a ridge, and a test on one is a step") {
  const Range n(300);
  const Variable<double> between = draw::HalfNormal(2), within = draw::HalfNormal(2);
  const VariableArray<double> level(n), y(n);
  ForEach(n, [&] {
    level[n] = draw::Gaussian(0, between * between);
    y[n] = draw::Gaussian(level[n], within * within);
  });
  y.Observe(std::vector(300, 1.5));
  // The angle between the two is uniform, and their radius has a posterior of its own.
  double total = 0, first = 0, second = 0, above = 0;
  for (int cell = 0; cell < 2000; ++cell) {
    const double radius = 1 + cell * 5e-4,
                 weight = radius * std::exp(300 * (LogNormal(1.5, 0, radius * radius) + 1.8) - radius * radius / 8);
    total += weight;
    first += weight * radius * 2 / std::numbers::pi;
    second += weight * radius * radius / 2;
    above += weight * std::acos(0.8 / radius) * 2 / std::numbers::pi;
  }
  const Variable<bool> is_large = between > 0.8;
  InferenceEngine engine;
  Average{total, first, second}.Check(engine.Infer<Gaussian>(between));
  CHECK(engine.Report().algorithm == Algorithm::kQuadrature);
  CheckClose(engine.Infer<Bernoulli>(is_large).ProbTrue(), above / total, 0.005);
}

TEST_CASE("The counts of a Beta that many groups share are summed over, with each group's own posterior") {
  constexpr int kTrials = 6;
  constexpr std::array kGroups{40, 60, 50, 30, 12, 6, 2};  // By their successes.
  std::vector<int> data;
  for (int k = 0; k <= kTrials; ++k) data.insert(data.end(), kGroups.at(k), k);
  const Range group(data.size());
  const Variable<double> a = draw::Exponential(0.5), b = draw::Exponential(0.5);
  const VariableArray<double> chance(group);
  const VariableArray<int> successes(group);
  ForEach(group, [&] {
    chance[group] = draw::Beta(a, b);
    successes[group] = draw::Binomial(kTrials, chance[group]);
  });
  successes.Observe(data);

  const auto log_beta = [](double x, double y) { return std::lgamma(x) + std::lgamma(y) - std::lgamma(x + y); };
  constexpr double kStep = 0.1, kLogScale = -330;
  Average of_a, of_first;
  for (int cell = 0; cell < 150 * 300; ++cell) {
    const int row = cell / 150;
    const double x = (cell % 150 + 0.5) * kStep, y = (row + 0.5) * kStep;
    double log = std::log(0.25 * kStep * kStep) - 0.5 * (x + y) - kLogScale;
    for (int k = 0; k <= kTrials; ++k) {
      const double log_ways = -std::log(kTrials + 1) - log_beta(k + 1, kTrials - k + 1);
      log += kGroups.at(k) * (log_ways + log_beta(x + k, y + kTrials - k) - log_beta(x, y));
    }
    const double mean = x / (x + y + kTrials);
    of_a.Add(std::exp(log), x);
    of_first.Add(std::exp(log), mean, mean * (1 - mean) / (x + y + kTrials + 1));
  }
  InferenceEngine engine;
  of_first.Check(engine.Infer<Beta>(chance)[0]);
  CHECK(engine.Report().algorithm == Algorithm::kQuadrature);
  of_a.Check(engine.Infer<Gamma>(a));
  CHECK(std::abs(engine.LogEvidence(a) - std::log(of_a.total) - kLogScale) < 0.01);
}

TEST_CASE("The variance of many groups with rare events makes up for what EP misses of their evidence") {
  constexpr int kRows = 8;
  constexpr std::array kGroups{380, 290, 170, 90, 45, 20, 5};  // By their events.
  std::vector<int> groups;
  std::vector<bool> events;
  for (int k = 0, number = 0; k < std::ssize(kGroups); ++k) {
    for (int i = 0; i < kGroups.at(k) * kRows; ++i)
      groups.push_back(number + i / kRows), events.push_back(i % kRows < k);
    number += kGroups.at(k);
  }
  Average of_variance;
  for (int cell = 0; cell < 200; ++cell) {
    const double v = (cell + 0.5) * 0.01;
    double log = 3300 - v;
    for (int k = 0; k < std::ssize(kGroups); ++k) {
      double sum = 0;
      for (int i = -32; i <= 32; ++i) {
        const double x = -2 + std::sqrt(v) * i / 4;
        sum += std::exp(LogNormal(i / 4.0, 0, 1) + k * x - kRows * std::log1p(std::exp(x))) / 4;
      }
      log += kGroups.at(k) * std::log(sum);
    }
    of_variance.Add(std::exp(log), v);
  }
  // With an intercept each row has a site of its own, and without one a group's rows share theirs.
  for (const bool has_intercept : {false, true}) {
    CAPTURE(has_intercept);
    const Range group(groups.back() + 1), n(groups.size());
    const Variable<double> variance = draw::Exponential(1), intercept = draw::Gaussian(0, 1e-8);
    const VariableArray<int> of = Observed(groups, n);
    const VariableArray<double> effect(group);
    const VariableArray<bool> event(n);
    ForEach(group, [&] { effect[group] = draw::Gaussian(-2, variance); });
    ForEach(n, [&] {
      event[n] = has_intercept ? draw::BernoulliFromLogOdds(effect[of[n]] + intercept)
                               : draw::BernoulliFromLogOdds(effect[of[n]]);
    });
    event.Observe(events);
    InferenceEngine engine({.algorithm = Algorithm::kQuadrature});
    of_variance.CheckMean(engine.Infer<Gamma>(variance).Mean());
  }
}

TEST_CASE("So does the drift of a series of rare counts") {
  constexpr double kMemory = 0.8;
  modelc::Rng rng(5);
  const Range t(4000);
  std::vector<int> counts;
  for (double state = 0; std::ssize(counts) < t.Size(); state = kMemory * state + 0.7 * rng.Normal())
    counts.push_back(Poisson(std::exp(state - 2)).Sample(rng));
  const Variable<double> drift = draw::HalfNormal(1);
  const VariableArray<double> x(t);
  const VariableArray<int> count(t);
  ForEach(t, [&] {
    If(t == 0, [&] { x[t] = draw::Gaussian(0, 1); }).Else([&] {
      x[t] = draw::Gaussian(kMemory * x[t - 1], drift * drift);
    });
    count[t] = draw::Poisson(Exp(x[t] - 2));
  });
  count.Observe(counts);

  // A filter on a grid.
  constexpr std::size_t kCells = 48;
  const auto at = [](std::size_t cell) { return 0.3 * static_cast<double>(cell) - 7; };
  Average of_drift;
  for (int step = 0; step < 16; ++step) {
    const double s = 0.5 + 0.025 * step;
    std::array<double, kCells * kCells> moves{};
    for (std::size_t i = 0; i < moves.size(); ++i)
      moves.at(i) = 0.3 * std::exp(LogNormal(at(i % kCells), kMemory * at(i / kCells), s * s));
    std::array<double, kCells> belief{};
    for (std::size_t i = 0; i < kCells; ++i) belief.at(i) = std::exp(LogNormal(at(i), 0, 1));
    double log = 2400 - s * s / 2;
    for (const int seen : counts) {
      std::array<double, kCells> next{};
      double total = 0;
      for (std::size_t i = 0; i < kCells; ++i) {
        const double weight = belief.at(i) * std::exp(seen * (at(i) - 2) - std::exp(at(i) - 2));
        total += weight;
        for (std::size_t j = 0; j < kCells; ++j) next[j] += weight * moves[i * kCells + j];
      }
      std::ranges::transform(next, belief.begin(), [&](double weight) { return weight / total; });
      log += std::log(total) - std::lgamma(seen + 1);
    }
    of_drift.Add(std::exp(log), s);
  }
  of_drift.CheckMean(InferenceEngine({.algorithm = Algorithm::kQuadrature}).Infer<Gamma>(drift).Mean());
}

TEST_CASE("Named quadrature refuses a model with more than a few hyperparameters") {
  const Range group(10);
  const Variable<double> mean = draw::Gaussian(0, 1);
  const VariableArray<double> precision(group);
  ForEach(group, [&] {
    precision[group] = draw::GammaFromShapeAndRate(2, 2);
    ConstrainEqual(draw::GaussianFromMeanAndPrecision(mean, precision[group]), 1.0);
  });
  InferenceEngine engine({.algorithm = Algorithm::kQuadrature});
  CHECK_THROWS_AS(engine.Infer<Gamma>(precision), UnsupportedError);
}

}  // namespace
}  // namespace modelc::test
