// The default engine on many rows with a discrete draw each, which share a few unknowns.

#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <modelc/modelc.hpp>

#include "models/support/box.hpp"
#include "models/support/checks.hpp"

namespace modelc::test {
namespace {

TEST_CASE("A mixture that is too large to temper is sampled at its highest mode") {
  // The clusters lie so far apart that each has the posterior of its own rows, and the priors say which is which.
  const Range n(6000), k(2);
  modelc::Rng rng(5);
  std::vector<double> values;
  for (int i = 0; i < n.Size(); ++i) values.push_back(i % 3 == 0 ? -6 + 0.5 * rng.Normal() : 6 + rng.Normal());
  const VariableArray<double> centre(k), scale(k), y(n), guess = Observed(std::vector{-1.0, 1.0}, k);
  const VariableArray<int> z(n);
  ForEach(k, [&] {
    centre[k] = draw::Gaussian(guess[k], 4);
    scale[k] = draw::HalfNormal(2);
  });
  ForEach(n, [&] {
    z[n] = draw::DiscreteUniform(k);
    Switch(z[n], [&] { y[n] = draw::Gaussian(centre[z[n]], scale[z[n]] * scale[z[n]]); });
  });
  y.Observe(values);
  double sum = 0, squares = 0;
  for (int i = 0; i < n.Size(); i += 3) sum += values[i], squares += values[i] * values[i];
  const Box box({-6.06, -5.94}, {0.45, 0.55}, [&](double m, double s) {
    return LogNormal(m, -1, 4) + LogNormal(s, 0, 4) - 2000 * std::log(s) -
           (squares - 2 * m * sum + 2000 * m * m) / (2 * s * s);
  });
  InferenceEngine engine;
  box.Check(engine.Infer<Gaussian>(centre)[0], First);
  CHECK(engine.Report().algorithm == Algorithm::kLaplaceSampling);
  box.Check(engine.Infer<Gaussian>(scale)[0], Second);
}

TEST_CASE("The share of occupied sites and the chance of a sighting keep the variance that their correlation adds") {
  const Range site(20'000), visit(3);
  modelc::Rng rng(2);
  std::vector seen(site.Size(), std::vector<bool>(visit.Size()));
  std::array<double, 4> counts{};  // Of the sites with so many sightings.
  for (std::vector<bool>& row : seen) {
    const double chance = rng.Uniform() < 0.6 ? 0.3 : 0;
    for (auto&& each : row) each = rng.Uniform() < chance;
    ++counts.at(std::ranges::count(row, true));
  }
  const auto share = draw::Beta(1, 1), chance = draw::Beta(1, 1);
  const VariableArray<bool> occupied(site);
  const auto sighted = Observed(seen, site, visit);
  ForEach(site, [&] {
    occupied[site] = draw::Bernoulli(share);
    If(occupied[site], [&] {
      ForEach(visit, [&] { ConstrainEqual(draw::Bernoulli(chance), sighted[site][visit]); });
    }).Else([&] { ForEach(visit, [&] { ConstrainFalse(sighted[site][visit]); }); });
  });
  const auto missed = [](double s, double c) { return s * std::pow(1 - c, 3); };
  const Box box({0.54, 0.66}, {0.27, 0.33}, [&](double s, double c) {
    double log = counts[0] * std::log(1 - s + missed(s, c));
    for (int k = 1; k <= 3; ++k) log += counts.at(k) * std::log(s * std::pow(c, k) * std::pow(1 - c, 3 - k));
    return log;
  });

  InferenceEngine engine;
  box.Check(engine.Infer<Gaussian>(share), First);
  box.Check(engine.Infer<Gaussian>(chance), Second);
  box.Check(engine.Infer<Gaussian>(share * chance), [](double s, double c) { return s * c; });
  const auto empty = std::ranges::find(seen, std::vector<bool>(3)) - seen.begin();
  const double expected = box.Mean([&](double s, double c) { return missed(s, c) / (1 - s + missed(s, c)); });
  CHECK(engine.Infer<Bernoulli>(occupied)[empty].Mean() == doctest::Approx(expected).epsilon(0.002));
}

/// Equally likely components of a known variance, whose centres have one prior.
struct EvenMixture {
  EvenMixture(const Range& n, const Range& k, double prior_variance, double variance) : centre(k), y(n), z(n) {
    ForEach(k, [&] { centre[k] = draw::Gaussian(0, prior_variance); });
    ForEach(n, [&] {
      z[n] = draw::DiscreteUniform(k);
      Switch(z[n], [&] { y[n] = draw::Gaussian(centre[z[n]], variance); });
    });
  }

  VariableArray<double> centre;
  VariableArray<double> y;
  VariableArray<int> z;
};

TEST_CASE("Samples of overlapping components keep the labels that messages have given the rows") {
  const Range n(2000), k(2);
  modelc::Rng rng(3);
  std::vector<double> values;
  while (std::ssize(values) < n.Size()) values.push_back(rng.Normal() + (rng.Uniform() < 0.5 ? -0.5 : 0.5));
  const Box box({-0.7, -0.3}, {0.3, 0.7}, [&](double a, double b) {
    double log = LogNormal(a, 0, 9) + LogNormal(b, 0, 9);
    for (const double x : values) log += std::log(std::exp(-(x - a) * (x - a) / 2) + std::exp(-(x - b) * (x - b) / 2));
    return log;
  });
  const auto [centre, y, z] = EvenMixture(n, k, 9, 1);
  y.Observe(values);

  InferenceEngine engine;
  const auto highest = std::ranges::max_element(values) - values.begin();
  const int upper = engine.Infer<Discrete>(z)[highest].Mean() > 0.5 ? 1 : 0;
  CHECK(engine.Report().algorithm == Algorithm::kExpectationPropagation);
  const std::vector<Gaussian> centres = engine.Infer<Gaussian>(centre);
  CHECK(engine.Report().algorithm == Algorithm::kLaplaceSampling);
  box.Check(centres[1 - upper], First);
  box.Check(centres[upper], Second);
  CHECK(engine.Infer<Discrete>(z)[highest].Mean() == doctest::Approx(upper).epsilon(0.1));
}

TEST_CASE("A large mixture of alike components is left to VMP, whose starts find every cluster") {
  constexpr std::array kCentres{-32.0, -20.0, -14.0, 6.0, 14.0, 32.0};
  const Range n(42'000), k(kCentres.size());
  modelc::Rng rng(4);
  std::vector<double> values;
  std::array<double, kCentres.size()> sums{};
  for (std::size_t i = 0; std::cmp_less(i, n.Size()); ++i)
    sums.at(i % sums.size()) += values.emplace_back(kCentres.at(i % sums.size()) + 0.5 * rng.Normal());
  const auto [centre, y, z] = EvenMixture(n, k, 400, 0.25);
  y.Observe(values);
  InferenceEngine engine;
  std::vector<Gaussian> centres = engine.Infer<Gaussian>(centre);
  CHECK(engine.Report().algorithm == Algorithm::kVariationalMessagePassing);
  std::ranges::sort(centres, {}, [](const Gaussian& each) { return each.Mean(); });
  for (std::size_t i = 0; i < sums.size(); ++i) Box::CheckNear(centres[i], sums.at(i) / 7000, 0.25 / 7000);
}

TEST_CASE("Every cluster is found, even where messages give two components to one of them") {
  constexpr std::array kCentres{-30.0, -24.0, 0.0, 6.0, 30.0, 36.0};
  const Range n(300), k(kCentres.size());
  const auto shares = draw::DirichletUniform(k);
  const VariableArray<double> centre(k), y(n);
  const VariableArray<int> z(n);
  ForEach(k, [&] { centre[k] = draw::Gaussian(0, 400); });
  ForEach(n, [&] {
    z[n] = draw::Discrete(shares);
    Switch(z[n], [&] { y[n] = draw::Gaussian(centre[z[n]], 1); });
  });
  int repaired = 0;
  for (int seed = 0; seed < 3; ++seed) {
    modelc::Rng rng(seed);
    std::vector<double> values;
    while (std::ssize(values) < n.Size()) values.push_back(kCentres.at(values.size() % kCentres.size()) + rng.Normal());
    y.Observe(values);
    InferenceEngine engine;
    const std::vector<Gaussian> centres = engine.Infer<Gaussian>(centre);
    repaired += engine.Report().reason.find("poorer fit") != std::string::npos ? 1 : 0;
    const std::vector<Discrete> labels = engine.Infer<Discrete>(z);
    for (int i = 0; i < std::ssize(kCentres); ++i) {
      const Gaussian& own = centres.at(std::lround(labels[i].Mean()));
      CHECK(std::abs(own.Mean() - kCentres.at(i)) < 0.6);
      CHECK(own.Variance() == doctest::Approx(1.0 / 50).scale(0).epsilon(0.2));
    }
  }
  CHECK(repaired > 0);
}

}  // namespace
}  // namespace modelc::test
