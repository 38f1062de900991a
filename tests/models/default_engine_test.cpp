// How the default engine tests its answers, and the samplers that it turns to. Truths are by algebra or on a grid.

#include <doctest/doctest.h>

#include <cmath>
#include <modelc/modelc.hpp>
#include <numbers>

#include "models/support/checks.hpp"

namespace modelc::test {
namespace {

using doctest::Approx;

void CheckNear(const Gaussian& got, double mean, double variance) {
  CHECK(std::abs(got.Mean() - mean) < 0.05 * std::sqrt(variance));
  CHECK(got.Variance() == Approx(variance).epsilon(0.1).scale(0));
}

TEST_CASE("Repeated comparisons do not come out overconfident, unless EP is named") {
  const Range game(12);
  const Variable<double> a = draw::Gaussian(0, 1), b = draw::Gaussian(0, 1);
  ForEach(game, [&] { ConstrainTrue(draw::Gaussian(a - b, 1) > 0); });
  double total = 0;
  double first = 0;
  double second = 0;
  for (int step = -1000; step < 1000; ++step) {
    const double gap = step / 100.0;
    const double weight =
        std::exp(LogNormal(gap, 0, 2)) * std::pow(std::erfc(-gap / std::numbers::sqrt2) / 2, 12) / 100;
    total += weight;
    first += weight * gap;
    second += weight * gap * gap;
  }
  InferenceEngine engine;
  CheckNear(engine.Infer<Gaussian>(a), first / total / 2, 0.5 + (second / total - first * first / total / total) / 4);
  CHECK(engine.Report().reason.starts_with("expectation propagation gives"));
  CHECK(std::abs(engine.LogEvidence(a) - std::log(total)) < 0.05);
  InferenceEngine named({.algorithm = Algorithm::kExpectationPropagation});
  CHECK(named.Infer<Gaussian>(a).Variance() < 0.5);
}

TEST_CASE("A large regression on correlated columns has its true variances") {
  Rng rng(1);
  const Range n(40'000);
  std::vector<double> x(n.Size()), y(n.Size());
  double sum = 0;
  double squares = 0;
  for (int i = 0; i < n.Size(); ++i) {
    sum += x[i] = 10 + rng.Normal();
    squares += x[i] * x[i];
    y[i] = 1 + 2 * x[i] + rng.Normal();
  }
  const Variable<double> a = draw::Gaussian(0, 100), b = draw::Gaussian(0, 100),
                         precision = draw::GammaFromShapeAndRate(1, 1);
  const VariableArray<double> column = Observed(x, n), readings(n);
  ForEach(n, [&] { readings[n] = draw::GaussianFromMeanAndPrecision(a + b * column[n], precision); });
  readings.Observe(y);
  CHECK(InferenceEngine().Infer<Gaussian>(b).Variance() ==
        Approx(1 / (squares - sum * sum / n.Size())).epsilon(0.1).scale(0));
}

TEST_CASE("Laplace's chains correct their Gaussian, and refuse a posterior that is far from one") {
  InferenceEngine engine({.algorithm = Algorithm::kLaplaceSampling});
  const Variable<double> rate = draw::GammaFromShapeAndRate(2, 1), level = draw::Gaussian(0, 1);
  draw::Poisson(rate).Observe(10);
  draw::Gaussian(level + rate, 1e12).Observe(0);
  draw::Gaussian(level, 1).Observe(2);
  CheckNear(engine.Infer<Gaussian>(rate), 6, 3);
  CheckNear(engine.Infer<Gaussian>(level), 1, 0.5);

  // One narrow curved ridge is within reach of a blend. Its variance is that of exp(-(u^2 + u^4) / 2), by quadrature.
  const Variable<double> u = draw::Gaussian(0, 1), square = draw::Gaussian(u * u, 1e-4);
  draw::Gaussian(square, 1).Observe(0);
  CheckNear(engine.Infer<Gaussian>(u), 0, 0.366);

  const Range n(8);
  const VariableArray<double> x(n);
  ForEach(n, [&] {
    x[n] = draw::Gaussian(0, 1);
    ConstrainEqual(draw::Gaussian(Abs(draw::Gaussian(x[n] * x[n], 1e-4)), 1), 0.0);
  });
  CHECK_THROWS_AS(engine.Infer<Gaussian>(x), ConvergenceError);
}

TEST_CASE("The noise of a comparison is integrated out, unless it is asked for") {
  const Variable<double> skill = draw::Gaussian(0, 1), form = draw::Gaussian(skill, 1);
  ConstrainBetween(form - draw::Gaussian(0, 2), 0, 2);
  draw::Gaussian(skill, 1e12).Observe(0);
  // The difference is N(0, 4), between 0 and one standard deviation.
  const double mass = std::erf(std::sqrt(0.5)) / 2;
  const double difference = 2 * (std::exp(LogNormal(0, 0, 1)) - std::exp(LogNormal(1, 0, 1))) / mass;
  InferenceEngine engine({.algorithm = Algorithm::kNoUTurnSampling});
  CHECK(engine.Infer<Gaussian>(skill).Mean() == Approx(difference / 4).epsilon(0.025));
  CHECK(std::abs(engine.LogEvidence(skill) - std::log(mass) - LogNormal(0, 0, 1e12)) < 0.05);
  CHECK(engine.Infer<Gaussian>(form).Mean() == Approx(difference / 2).epsilon(0.025));
}

TEST_CASE("Both tails of a disjunction count, however rare") {
  const Variable<double> y = draw::Gaussian(0, 1);
  ConstrainTrue((y > 4) | (y < -4.2));
  const double mass = (std::erfc(4 / std::numbers::sqrt2) + std::erfc(4.2 / std::numbers::sqrt2)) / 2;
  InferenceEngine engine;
  CHECK(std::abs(engine.Infer<Gaussian>(y).Mean() -
                 (std::exp(LogNormal(4, 0, 1)) - std::exp(LogNormal(4.2, 0, 1))) / mass) < 0.2);
  CHECK(std::abs(engine.LogEvidence(y) - std::log(mass)) < 0.05);
}

TEST_CASE("An observed value may be an atom, a censored draw, or another function in each branch") {
  InferenceEngine engine;
  const Range n(3);
  const Variable<double> p = draw::Beta(1, 1);
  const VariableArray<double> rain(n);
  ForEach(n, [&] { If(draw::Bernoulli(p), [&] { rain[n] = 0.0; }).Else([&] { rain[n] = draw::Exponential(5); }); });
  rain.Observe({0, 0, 0.3});
  CheckNear(engine.Infer<Gaussian>(p), 0.6, 0.04);

  const Variable<double> time = draw::Exponential(draw::GammaFromShapeAndRate(2, 2));
  Min(time, 2.0).Observe(2);
  CHECK(std::abs(engine.LogEvidence(time) - std::log(0.25)) < 0.05);

  const Variable<bool> z = draw::Bernoulli(0.5);
  const Variable<double> a = draw::Gaussian(0, 1), y;
  If(z, [&] { y.SetTo(Exp(a)); }).Else([&] { y.SetTo(3 * a + 1); });
  y.Observe(2);
  const double odds = std::exp(LogNormal(std::log(2), 0, 1) - LogNormal(1.0 / 3, 0, 1)) * 3 / 2;
  CHECK(std::abs(engine.Infer<Bernoulli>(z).ProbTrue() - odds / (1 + odds)) < 0.005);
}

TEST_CASE("An observed square or size has both of its roots") {
  const double near = std::exp(LogNormal(2, 1, 4)), far = std::exp(LogNormal(-2, 1, 4));
  const double mean = 2 * (near - far) / (near + far);
  for (const int form : {0, 1, 2}) {
    CAPTURE(form);
    const Variable<double> x = draw::Gaussian(1, 4), child = draw::Gaussian(x, 1);
    ConstrainTrue(child < 100);
    ConstrainEqual(form == 0 ? Abs(x) : form == 1 ? x * x : Pow(x, 2), form == 0 ? 2.0 : 4.0);
    InferenceEngine engine;
    CheckNear(engine.Infer<Gaussian>(x), mean, 4 - mean * mean);
    CheckNear(engine.Infer<Gaussian>(child), mean, 5 - mean * mean);
    CHECK(std::abs(engine.LogEvidence(x) - std::log((near + far) / (form == 0 ? 1 : 4))) < 0.05);
  }
}

TEST_CASE("Both modes are weighed, whether the discrete variables can be summed out or only particles can test them") {
  int size = 20;
  SUBCASE("through their count") {}
  SUBCASE("not at all") { size = 70; }
  const Range k(size);
  const Variable<double> p = draw::Beta(1, 1);
  const VariableArray<bool> heads(k);
  ForEach(k, [&] { heads[k] = draw::Bernoulli(p); });
  const Variable<int> count = CountTrue(heads);
  ConstrainTrue((count < 3) | (count > size - 2));
  // Each count is as likely, and p has the mean (count + 1) / (size + 2).
  CHECK(InferenceEngine().Infer<Gaussian>(p).Mean() ==
        Approx((1 + 2 + 3 + size + size + 1) / (5.0 * (size + 2))).epsilon(0.03));
}

TEST_CASE("Samples that miss a rare event or a heavy tail replace nothing") {
  const Variable<double> cost = draw::Gaussian(0, 1), precision = draw::GammaFromShapeAndRate(50, 50), loss;
  for (const double y : {1.0, -1.0}) draw::GaussianFromMeanAndPrecision(cost, precision).Observe(y);
  If(draw::Bernoulli(1e-6), [&] { loss.SetTo(1e7); }).Else([&] { loss.SetTo(cost); });
  const Variable<double> growth = Exp(draw::Gaussian(cost, 9));
  InferenceEngine engine;
  CHECK(engine.Infer<Gaussian>(loss).Mean() == Approx(10).epsilon(0.01));
  CHECK(engine.Infer<Gaussian>(growth).Mean() == Approx(std::exp((9 + 1.0 / 3) / 2)).epsilon(0.01));
}

TEST_CASE("Separate modes get their own weights") {
  const Variable<double> x = draw::Gaussian(0.1, 4);
  draw::Gaussian(x * x, 0.01).Observe(25);
  const double positive = 1 / (1 + std::exp(LogNormal(-5, 0.1, 4) - LogNormal(5, 0.1, 4)));
  InferenceEngine engine;
  CHECK(engine.Draws(x > 0).Mean() == Approx(positive).epsilon(0.01));
  CHECK(engine.Report().algorithm == Algorithm::kTemperedSampling);
}

TEST_CASE("Each kind of coordinate has the posterior and the evidence of its conjugate model") {
  for (const Algorithm method : {Algorithm::kNoUTurnSampling, Algorithm::kTemperedSampling}) {
    InferenceEngine engine({.algorithm = method});
    const Variable<Vector> chances = draw::Dirichlet(Vector{1, 2, 0.5});
    draw::Multinomial(3, chances).Observe(Vector{2, 0, 1});
    CHECK(engine.Infer<Dirichlet>(chances).Counts()[0] == Approx(3).epsilon(0.05));
    CHECK(std::abs(engine.LogEvidence(chances) - std::log(3 * 1 * 2 * 0.5 / (3.5 * 4.5 * 5.5))) < 0.05);

    const Variable<Matrix> precision = draw::WishartFromShapeAndRate(3, Matrix::Identity(2));
    draw::VectorGaussianFromMeanAndPrecision(Vector{0, 0}, precision).Observe(Vector{1, 1});
    // The rate becomes {{1.5, 0.5}, {0.5, 1.5}}, whose determinant is 2.
    CHECK(engine.Infer<Wishart>(precision).Mean()(0, 1) == Approx(-3.5 / 4).epsilon(0.03));
    CHECK(std::abs(engine.LogEvidence(precision) - std::log(2.5 / (2 * std::numbers::pi) / std::pow(2, 3.5))) < 0.05);

    const Variable<double> width = draw::Uniform(0, 4);
    const Variable<double> inside = draw::Uniform(0, width);
    ConstrainTrue(inside > 1);
    const double mass = (3 - std::log(4)) / 4;
    CHECK(engine.Infer<Gaussian>(width).Mean() == Approx(4.5 / 4 / mass).epsilon(0.01));
    CHECK(std::abs(engine.LogEvidence(width) - std::log(mass)) < 0.05);
  }
}

TEST_CASE("Discrete variables are summed out, and drawn together afterwards") {
  const std::vector<double> y{0.1, 2.2, 1.0};
  const Variable<double> level = draw::Gaussian(0, 1);
  std::vector<Variable<bool>> on;
  for (std::size_t t = 0; t < y.size(); ++t) {
    on.push_back(t == 0 ? draw::Bernoulli(0.3) : on.back() ^ draw::Bernoulli(0.2));
    const Variable<double> reading;
    If(on.back(), [&] { reading.SetTo(draw::Gaussian(level + 2, 1)); }).Else([&] {
      reading.SetTo(draw::Gaussian(level, 1));
    });
    reading.Observe(y[t]);
  }
  double total = 0;
  double differ = 0;
  for (unsigned states = 0; states < 8; ++states) {
    double weight = (states & 1U) != 0 ? 0.3 : 0.7;
    double sum = 0;
    for (unsigned t = 0; t < 3; ++t) {
      if (t > 0) weight *= ((states >> t ^ states >> (t - 1)) & 1U) != 0 ? 0.2 : 0.8;
      const double rest = y[t] - 2 * (states >> t & 1U);
      weight *= std::exp(LogNormal(rest, sum / (t + 1), 1 + 1.0 / (t + 1)));
      sum += rest;
    }
    total += weight;
    differ += ((states ^ states >> 2U) & 1U) != 0 ? weight : 0;
  }
  InferenceEngine engine({.algorithm = Algorithm::kNoUTurnSampling});
  CHECK(std::abs(engine.Infer<Bernoulli>(on[0] != on[2]).ProbTrue() - differ / total) < 0.005);
  CHECK(std::abs(engine.LogEvidence(level) - std::log(total)) < 0.05);
}

TEST_CASE("A matrix of random entries is sampled, and an improper posterior is an error") {
  const Range i(2), j(2);
  const Variable<double> scale = draw::GammaFromShapeAndRate(3, 1);
  const VariableArray<double, 2> entries(i, j);
  ForEach(i, [&] {
    ForEach(j, [&] { If(i == j, [&] { entries[i][j] = 1 / scale; }).Else([&] { entries[i][j] = 0.0; }); });
  });
  draw::VectorGaussian(Vector{0, 0}, MatrixFromArray(entries)).Observe(Vector{1, 1});
  InferenceEngine engine;
  CheckNear(engine.Infer<Gaussian>(scale), 2, 1);

  const Variable<double> flat = draw::GammaFromShapeAndRate(1, 0);
  draw::GaussianFromMeanAndPrecision(draw::Gaussian(0, 1), flat).Observe(1);
  CHECK_THROWS_AS(engine.Infer<Gaussian>(flat), Error);
}

TEST_CASE("Leave-one-out scores and simulations are those of the conjugate model") {
  const std::vector<double> y{0.5, -0.2, 0.1, 4};
  const Range n(y.size());
  const Variable<double> level = draw::Gaussian(0, 4);
  const VariableArray<double> readings(n);
  ForEach(n, [&] { readings[n] = draw::Gaussian(level, 1); });
  readings.Observe(y);
  const ModelCheck check = CheckModel(level);
  REQUIRE(check.observations.size() == 4);
  for (std::size_t i = 0; i < y.size(); ++i) {
    const CheckedObservation& each = check.observations[i];
    CHECK(each.value == y[i]);
    CHECK(std::abs(each.leave_one_out - LogNormal(y[i], (4.4 - y[i]) / 3.25, 1 + 1 / 3.25)) < 0.1);
    const std::vector weights(400, 1.0 / 400);
    CHECK(WeightedSample{each.from_prior, weights}.Variance() == Approx(5).epsilon(0.25));
    CHECK(std::abs(WeightedSample{each.from_posterior, weights}.Mean() - 4.4 / 4.25) < 0.25);
  }
}

}  // namespace
}  // namespace modelc::test
