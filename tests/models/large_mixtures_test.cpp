// The default engine on many rows with a discrete draw each, which share a few unknowns.

#include <doctest/doctest.h>

#include <Eigen/LU>
#include <array>
#include <cmath>
#include <map>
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
  ConstrainTrue(centre[0] < 100);  // VMP has no message for this.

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

TEST_CASE("Named VMP widens the answer for a small mixture only if it is told to") {
  const Range n(2000), k(2);
  modelc::Rng rng(9);
  std::vector<double> values;
  while (std::ssize(values) < n.Size()) values.push_back(rng.Normal() + (rng.Uniform() < 0.5 ? -1 : 1));
  const Box box({-1.2, -0.8}, {0.8, 1.2}, [&](double a, double b) {
    double log = LogNormal(a, 0, 9) + LogNormal(b, 0, 9);
    for (const double x : values) log += std::log(std::exp(-(x - a) * (x - a) / 2) + std::exp(-(x - b) * (x - b) / 2));
    return log;
  });
  const auto [centre, y, z] = EvenMixture(n, k, 9, 1);
  y.Observe(values);
  const auto lower = [&centre](bool widen) {
    InferenceEngine engine({.algorithm = Algorithm::kVariationalMessagePassing, .widen = widen});
    return std::ranges::min(engine.Infer<Gaussian>(centre), {}, [](const Gaussian& each) { return each.Mean(); });
  };
  CHECK(lower(false).Variance() == doctest::Approx(1.0 / 1000).scale(0).epsilon(0.05));
  box.Check(lower(true), First);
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

TEST_CASE("VMP adds the variance and the evidence that overlap and a shared term account for") {
  // The values are rounded, so that the box needs only their counts.
  const Range n(40'000);
  modelc::Rng rng(6);
  std::vector<double> values;
  std::map<double, double> counts;
  while (std::ssize(values) < n.Size())
    ++counts[values.emplace_back(std::round(4 * (rng.Normal() + (rng.Uniform() < 0.3 ? 3 : 2))) / 4)];
  const Box box({1.92, 2.08}, {0.8, 1.2}, [&](double base, double gain) {
    double log = LogNormal(base, 0, 9) + LogNormal(gain, 1, 1);
    for (const auto& [x, count] : counts)
      log += count * std::log(0.7 * std::exp(LogNormal(x, base, 1)) + 0.3 * std::exp(LogNormal(x, base + gain, 1)));
    return log;
  });
  const auto base = draw::Gaussian(0, 9), gain = draw::Gaussian(1, 1);
  const VariableArray<double> y(n);
  const VariableArray<bool> responds(n);
  ForEach(n, [&] {
    responds[n] = draw::Bernoulli(0.3);
    If(responds[n], [&] { y[n] = draw::Gaussian(base + gain, 1); }).Else([&] { y[n] = draw::Gaussian(base, 1); });
  });
  y.Observe(values);
  SUBCASE("from the priors") {}
  SUBCASE("from a start that is given") { gain.InitialiseTo(Gaussian(2, 0.01)); }

  InferenceEngine engine;
  box.Check(engine.Infer<Gaussian>(base), First);
  box.Check(engine.Infer<Gaussian>(gain), Second);
  CHECK(engine.Report().algorithm == Algorithm::kVariationalMessagePassing);
  CHECK(engine.Report().reason.find("correlations account for") != std::string::npos);
  CHECK(std::abs(engine.LogEvidence(base) - box.log_evidence) < 0.03);
  const auto chance = [&](double a, double b) {
    return 1 / (1 + 0.7 / 0.3 * std::exp(LogNormal(values[0], a, 1) - LogNormal(values[0], a + b, 1)));
  };
  CHECK(engine.Infer<Bernoulli>(responds)[0].Mean() == doctest::Approx(box.Mean(chance)).epsilon(0.002));
}

TEST_CASE("The shares, centre and precision matrix of a cluster among noise have the variances of Laplace's rule") {
  const Range n(25'000), k(2);
  modelc::Rng rng(7);
  std::vector<Vector> points;
  std::map<std::pair<double, double>, double> counts;
  while (std::ssize(points) < n.Size()) {
    const double a = rng.Normal(), b = rng.Normal();
    const bool belongs = rng.Uniform() < 0.4;
    const double x = std::round(2 * (belongs ? 1 + a : 2 * a)) / 2, y = std::round(2 * (belongs ? a + b : 2 * b)) / 2;
    points.push_back({x, y});
    ++counts[{x, y}];
  }
  const auto shares = draw::DirichletUniform(k);
  const auto centre = draw::VectorGaussian(Vector{0, 0}, Matrix{{100, 0}, {0, 100}});
  const auto precision = draw::WishartFromShapeAndRate(2, Matrix{{1, 0}, {0, 1}});
  const VariableArray<Vector> y(n);
  ForEach(n, [&] {
    If(draw::Discrete(shares) == 0, [&] {
      y[n] = draw::VectorGaussianFromMeanAndPrecision(centre, precision);
    }).Else([&] { y[n] = draw::VectorGaussian(Vector{0, 0}, Matrix{{4, 0}, {0, 4}}); });
  });
  y.Observe(points);
  InferenceEngine engine;
  const auto w = engine.Infer<Dirichlet>(shares);
  const auto m = engine.Infer<VectorGaussian>(centre);
  const auto p = engine.Infer<Wishart>(precision);
  CHECK(engine.Report().algorithm == Algorithm::kVariationalMessagePassing);

  using Six = Eigen::Vector<double, 6>;
  const Six mode{w.Mean()[0], m.Mean()[0], m.Mean()[1], p.Mean()(0, 0), p.Mean()(0, 1), p.Mean()(1, 1)};
  const auto log_density = [&](const Six& offset) {
    const Six at = mode + offset;
    const double share = at[0], m0 = at[1], m1 = at[2], p00 = at[3], p01 = at[4], p11 = at[5];
    double log = 0;
    for (const auto& [point, count] : counts) {
      const double a = point.first - m0, b = point.second - m1;
      const double own = std::sqrt(p00 * p11 - p01 * p01) * std::exp(-(p00 * a * a + p11 * b * b) / 2 - p01 * a * b);
      log += count * std::log(share * own +
                              (1 - share) * std::exp(-std::pow(std::hypot(point.first, point.second), 2) / 8) / 4);
    }
    return log;
  };
  constexpr double kStep = 1e-3;
  Eigen::Matrix<double, 6, 6> curvature;
  for (int i = 0; i < 36; ++i) {
    const Six a = kStep * Six::Unit(i / 6), b = kStep * Six::Unit(i % 6);
    curvature(i) =
        (log_density(a - b) + log_density(b - a) - log_density(a + b) - log_density(-a - b)) / (4 * kStep * kStep);
  }
  const Eigen::Matrix<double, 6, 6> covariance = curvature.inverse();
  const auto near = [](double value) { return doctest::Approx(value).scale(0).epsilon(0.02); };
  CHECK(w.Variance()[0] == near(covariance(0, 0)));
  for (int i = 0; i < 4; ++i) CHECK(m.Covariance()(i / 2, i % 2) == near(covariance(1 + i / 2, 1 + i % 2)));
  CHECK(p.Variance()(0, 0) + 2 * p.Variance()(0, 1) + p.Variance()(1, 1) ==
        near(covariance(3, 3) + 2 * covariance(4, 4) + covariance(5, 5)));
}

TEST_CASE("A large mixture leaves the poor fit to which its priors lead") {
  // Two components start in the first cluster, and the third between the others.
  constexpr std::array kCentres{0.0, 20.0, 28.0};
  const Range n(33'000), k(3);
  modelc::Rng rng(8);
  std::vector<double> values;
  std::array<double, 3> sums{};
  for (std::size_t i = 0; std::cmp_less(i, n.Size()); ++i)
    sums.at(i % 3) += values.emplace_back(kCentres.at(i % 3) + 0.5 * rng.Normal());
  const VariableArray<double> centre(k), y(n), guess = Observed(std::vector{-1.0, 1.0, 24.0}, k);
  const VariableArray<int> z(n);
  ForEach(k, [&] { centre[k] = draw::Gaussian(guess[k], 400); });
  ForEach(n, [&] {
    z[n] = draw::DiscreteUniform(k);
    Switch(z[n], [&] { y[n] = draw::Gaussian(centre[z[n]], 0.25); });
  });
  y.Observe(values);
  const auto sorted = [&](const EngineOptions& options) {
    std::vector<Gaussian> centres = InferenceEngine(options).Infer<Gaussian>(centre);
    std::ranges::sort(centres, {}, [](const Gaussian& each) { return each.Mean(); });
    return centres;
  };
  CHECK(sorted({.algorithm = Algorithm::kVariationalMessagePassing})[1].Mean() < 1);
  const std::vector<Gaussian> centres = sorted({});
  for (std::size_t i = 0; i < sums.size(); ++i) Box::CheckNear(centres[i], sums.at(i) / 11'000, 0.25 / 11'000);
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
  ConstrainTrue(centre[0] < 1000);  // VMP has no message for this.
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
