// The particle methods on models of the Variable API.

#include <doctest/doctest.h>

#include <modelc/modelc.hpp>
#include <optional>
#include <sstream>

#include "kalman.hpp"

namespace modelc {
namespace {

using doctest::Approx;

void CheckMean(const WeightedSample& draws, double truth) {
  CHECK(std::abs(draws.Mean() - truth) <= 4.5 * draws.error + 1e-9);
}

TEST_CASE("every method filters a chain, and delayed sampling has its exact evidence") {
  const std::vector<std::optional<double>> readings{0.5, -0.3, std::nullopt, 2.8, 2.0};
  const Range t(readings.size());
  const VariableArray<double> x(t), y(t);
  ForEach(t, [&] { y[t] = draw::Gaussian(x[t], 1); });
  ForEach(t,
          [&] { If(t == 0, [&] { x[t] = draw::Gaussian(0, 1); }).Else([&] { x[t] = draw::Gaussian(x[t - 1], 1); }); });
  y.Observe(readings);
  Filtered truth;
  for (const auto& [noise, reading] : {std::pair(1, 0.5), {1, -0.3}, {2, 2.8}, {1, 2.0}}) truth.Step(1, noise, reading);

  for (auto method = static_cast<int>(Algorithm::kImportanceSampling);
       method <= static_cast<int>(Algorithm::kParticleGibbs); ++method) {
    CAPTURE(method);
    InferenceEngine engine({.algorithm = static_cast<Algorithm>(method)});
    CheckMean(engine.Draws(x[4]), truth.mean);
    CHECK(engine.Infer<Gaussian>(x).at(4).Variance() == Approx(truth.variance).epsilon(0.2).scale(0));
    CHECK(engine.Report().algorithm == static_cast<Algorithm>(method));
    if (method >= static_cast<int>(Algorithm::kParticleMetropolis)) continue;
    const double evidence = engine.LogEvidence(x);
    CHECK(std::abs(evidence - truth.log_evidence) <= 4 * engine.Report().log_evidence_error + 1e-9);
  }
  InferenceEngine one({.algorithm = Algorithm::kParticleFilter, .samples = 1});
  CHECK(one.LogEvidence(x) == Approx(truth.log_evidence).epsilon(1e-12));
}

TEST_CASE("gates, random indices and new data") {
  const Range k(3);
  const VariableArray<double> centres = Observed(std::vector{-1.0, 0.0, 3.0}, k);
  const Variable<int> z = draw::Discrete(k, {0.2, 0.3, 0.5});
  const Variable<bool> faulty = draw::Bernoulli(0.25);
  const Variable<double> y;
  std::optional<Variable<double>> wild;
  If(faulty, [&] { y.SetTo(wild.emplace(draw::Gaussian(1, 9)) + draw::Gaussian(0, 1)); }).Else([&] {
    Switch(z, [&] { y.SetTo(draw::Gaussian(centres[z], 1)); });
  });
  InferenceEngine engine({.algorithm = Algorithm::kParticleFilter, .samples = 20'000});
  for (const double seen : {0.4, 2.5}) {
    y.Observe(seen);
    const double bad = 0.25 * Normal(seen, 1, 10);
    const double total = bad + 0.75 * (0.2 * Normal(seen, -1, 1) + 0.3 * Normal(seen, 0, 1) + 0.5 * Normal(seen, 3, 1));
    CheckMean(engine.Draws(faulty), bad / total);
    CHECK(engine.Infer<Discrete>(z)[2] == Approx(0.5 * (bad + 0.75 * Normal(seen, 3, 1)) / total).epsilon(0.015));
    CheckMean(engine.Draws(*wild), 1 + 0.9 * (seen - 1));
    CHECK(engine.LogEvidence(z) == Approx(std::log(total)).epsilon(0.01));
  }
}

TEST_CASE("conjugate priors, vectors, Repeat and equations") {
  InferenceEngine engine({.algorithm = Algorithm::kParticleFilter, .samples = 20'000});
  const Range n(3);
  const Variable<Vector> chances = draw::Dirichlet(Vector{1, 2});
  const VariableArray<int> picks(n);
  ForEach(n, [&] { picks[n] = draw::Discrete(chances); });
  picks.Observe({0, 0, 1});
  CHECK(engine.LogEvidence(chances) == Approx(std::log(1.0 / 3 * 2 / 4 * 2 / 5)));
  CHECK(engine.Infer<Dirichlet>(chances).Counts()[0] == Approx(3).epsilon(0.05));

  const Variable<Vector> weights = draw::VectorGaussian(Vector{0, 0}, Matrix::Identity(2));
  draw::Gaussian(InnerProduct(weights, Vector{1, 1}), 1).Observe(3);
  CHECK(engine.LogEvidence(weights) == Approx(std::log(Normal(3, 0, 3))));
  CHECK(engine.Infer<VectorGaussian>(weights).Covariance()(0, 1) == Approx(-1.0 / 3).epsilon(0.02));

  const Variable<double> rate = draw::GammaFromShapeAndRate(2, 1);
  Repeat(3, [&] { draw::Poisson(rate).Observe(1); });
  CHECK(engine.Infer<Gamma>(rate).Shape() == Approx(5).epsilon(0.06));

  const Variable<double> level = draw::Gaussian(0, 1);
  (2 * Exp(draw::Gaussian(level, 1))).Observe(2 * std::exp(1.0));
  CheckMean(engine.Draws(level), 0.5);
  CHECK(engine.LogEvidence(level) == Approx(std::log(Normal(1, 0, 2) / (2 * std::exp(1.0)))));
}

TEST_CASE("conjugate weights that differ between particles are those of one particle at a time") {
  const auto check = [](const std::function<void(const Variable<double>&)>& observe) {
    const Variable<double> scale = draw::Uniform(0.5, 2);
    observe(scale);
    InferenceEngine lanes({.algorithm = Algorithm::kParticleFilter});
    InferenceEngine plain({.algorithm = Algorithm::kNoUTurnSampling});
    CHECK(std::abs(lanes.LogEvidence(scale) - plain.LogEvidence(scale)) < 0.06);
    CHECK(lanes.Report().lanes > 1);
  };
  check([](const auto& s) { draw::Poisson(s * draw::GammaFromShapeAndRate(2, 1)).Observe(5); });
  check([](const auto& s) { draw::Exponential(s * draw::GammaFromShapeAndRate(2, 1)).Observe(0.7); });
  check([](const auto& s) { draw::Binomial(9, draw::Beta(s, 2)).Observe(6); });
  check([](const auto& s) { draw::GaussianFromMeanAndPrecision(s, draw::GammaFromShapeAndRate(2, 1)).Observe(3); });
  check([](const auto& s) { draw::TruncatedGammaFromShapeAndRate(s, 1, 4, 9).Observe(5); });
}

TEST_CASE("particles observe vectors") {
  const Variable<Vector> state = draw::VectorGaussian(Vector{0, 0}, Matrix::Identity(2));
  draw::VectorGaussian(state, Matrix::Identity(2)).Observe(Vector{2, 1});
  CHECK(InferenceEngine({.algorithm = Algorithm::kParticleFilter, .samples = 1}).LogEvidence(state) ==
        Approx(std::log(Normal(2, 0, 2) * Normal(1, 0, 2))));
}

TEST_CASE("samples have quantiles and a CSV form, and faults keep their own errors") {
  InferenceEngine engine({.algorithm = Algorithm::kRejectionSampling, .samples = 40'000});
  const Variable<double> x = draw::Gaussian(0, 1);
  ConstrainPositive(x);
  CHECK(engine.Draws(x).Quantile(0.5) == Approx(0.6745).epsilon(0.015));
  CHECK(engine.Samples(x).size() == 4000);
  std::ostringstream csv;
  WeightedSample{{1, 2.5}, {0.25, 0.75}}.WriteCsv(csv);
  CHECK(csv.str() == "value,weight\n1,0.25\n2.5,0.75\n");

  const Variable<double> undefined;
  CHECK_THROWS_AS(engine.Infer<Gaussian>(draw::Gaussian(undefined, 1)), DefinitionError);
  CHECK_THROWS_AS(engine.Infer<Gamma>(x - 1), QueryError);
  ConstrainTrue(x < -1);
  CHECK_THROWS_AS(engine.Infer<Gaussian>(x), ContradictionError);
}

}  // namespace
}  // namespace modelc
