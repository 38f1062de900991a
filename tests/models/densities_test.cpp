// Distributions and functions of reals, with one awkward factor each, against a grid.

#include <doctest/doctest.h>

#include <cmath>
#include <modelc/modelc.hpp>
#include <numbers>
#include <vector>

#include "models/support/checks.hpp"
#include "models/support/grid.hpp"

namespace modelc::test {
namespace {

using std::numbers::pi;

TEST_CASE("Heavy tails and kinks can be observed") {
  const auto location = [] { return draw::Gaussian(0.5, 4); };
  const auto prior = [](double x) { return LogNormal(x, 0.5, 4); };
  SUBCASE("Student's t") {
    const auto mu = location();
    draw::StudentT(3, mu, 0.7).Observe(2.0);
    CheckAgainst(Grid({-15, 15},
                      [&](double x) {
                        return prior(x) + std::log(2 / (pi * std::sqrt(3) * 0.7)) -
                               2 * std::log1p(std::pow((2 - x) / 0.7, 2) / 3);
                      }),
                 {mu}, 0.2);
  }
  SUBCASE("Laplace") {
    const auto mu = location();
    draw::Laplace(mu, 0.5).Observe(-1.0);
    CheckAgainst(Grid({-15, 15}, [&](double x) { return prior(x) - std::abs(x + 1) / 0.5; }), {mu}, 0.2);
  }
  SUBCASE("uniform") {
    const auto mu = location();
    draw::Uniform(mu, 3).Observe(1.0);
    CheckAgainst(Grid({-15, 1}, [&](double x) { return prior(x) - std::log(3 - x); }), {mu});
  }
}

TEST_CASE("Heavy tails and edges can be drawn") {
  const auto check = [](const Variable<double>& x, Axis axis, const std::function<double(double)>& log_prior,
                        double gap, double ep_error = kGridError) {
    draw::Gaussian(x, 0.5).Observe(1.2);
    CheckAgainst(Grid(axis, [&](double at) { return log_prior(at) + LogNormal(1.2, at, 0.5); }), {x}, gap, ep_error);
  };
  check(draw::Cauchy(0, 2), {-8, 8}, [](double x) { return -std::log(2 * pi * (1 + x * x / 4)); }, 0.1);
  check(draw::HalfNormal(2), {0, 8}, [](double x) { return std::log(2) + LogNormal(x, 0, 4); }, 0.2, kTwoProjections);
  check(draw::Exponential(2), {0, 8}, [](double x) { return std::log(2) - 2 * x; }, 0.2);
  check(draw::Uniform(100, 101) - 100, {0, 1}, [](double) { return 0.0; }, 0);
  check(
      draw::TruncatedGaussian(0, 1, 0, kInfinity), {0, 8}, [](double x) { return std::log(2) + LogNormal(x, 0, 1); },
      0);
  check(
      draw::TruncatedGammaFromShapeAndRate(1, 1, 1, 2), {1, 2},
      [](double x) { return -x - std::log(std::exp(-1) - std::exp(-2)); }, 0, kTwoProjections);
}

TEST_CASE("A log-normal is exact on the scale of its logarithm") {
  const auto mu = draw::Gaussian(0, 1);
  draw::LogNormal(mu, 0.5).Observe(3.0);
  CheckAgainst(
      Grid({-8, 8}, [](double x) { return LogNormal(x, 0, 1) + LogNormal(std::log(3), x, 0.5) - std::log(3); }), {mu},
      1e-5);

  InferenceEngine engine;
  CheckGaussian(engine.Infer<Gaussian>(draw::LogNormal(0.2, 0.3)), std::exp(0.35), std::expm1(0.3) * std::exp(0.7),
                1e-6);
}

TEST_CASE("An inverse gamma is conjugate to a variance") {
  const auto variance = draw::GammaPowerFromShapeAndRate(3, 2, -1);
  for (const double y : {1.0, -2.0}) draw::Gaussian(0, variance).Observe(y);
  for (const Algorithm algorithm : {Algorithm::kAutomatic, Algorithm::kVariationalMessagePassing}) {
    const auto posterior = InferenceEngine({.algorithm = algorithm}).Infer<GammaPower>(variance);
    CheckClose(posterior.Shape(), 4);
    CheckClose(posterior.Rate(), 4.5);
    CHECK(posterior.Power() == -1);
  }
}

TEST_CASE("Parameters that have no conjugate prior can be random") {
  SUBCASE("the shape and the rate of a Gamma") {
    const auto shape = draw::GammaFromShapeAndRate(6, 2), rate = draw::GammaFromShapeAndRate(4, 3);
    draw::GammaFromShapeAndRate(shape, rate).Observe(1.5);
    CheckAgainst(Grid({0, 16}, {0, 10},
                      [](double a, double b) {
                        return LogGammaDensity(a, 6, 2) + LogGammaDensity(b, 4, 3) + LogGammaDensity(1.5, a, b);
                      }),
                 {shape, rate}, 0.3);
  }
  SUBCASE("a count of a Beta") {
    const auto a = draw::GammaFromShapeAndRate(3, 1);
    draw::Beta(a, 2).Observe(0.8);
    CheckAgainst(Grid({0, 40}, [](double x) { return LogGammaDensity(x, 3, 1) + LogBetaDensity(0.8, x, 2); }), {a},
                 0.05);
  }
  SUBCASE("the variance of a Gaussian") {
    const auto variance = draw::GammaFromShapeAndRate(4, 2);
    draw::Gaussian(0, variance).Observe(2.5);
    CheckAgainst(Grid({0, 25}, [](double x) { return LogGammaDensity(x, 4, 2) + LogNormal(2.5, 0, x); }), {variance},
                 0.05);
  }
  SUBCASE("the mean of a negative binomial, through Exp") {
    const auto log_mean = draw::Gaussian(1, 0.5);
    draw::NegativeBinomial(Exp(log_mean), 2).Observe(5);
    CheckAgainst(Grid({-6, 8},
                      [](double x) {
                        return LogNormal(x, 1, 0.5) + std::log(6) + 5 * x + 2 * std::log(2) -
                               7 * std::log(2 + std::exp(x));
                      }),
                 {log_mean}, 0.05);
  }
  SUBCASE("the probability of a binomial, through Logistic") {
    const auto log_odds = draw::Gaussian(0, 2);
    draw::Binomial(4, Logistic(log_odds)).Observe(3);
    CheckAgainst(Grid({-12, 12},
                      [](double x) { return LogNormal(x, 0, 2) + std::log(4) + 3 * x - 4 * std::log1p(std::exp(x)); }),
                 {log_odds}, 0.05);
  }
}

TEST_CASE("Functions of reals") {
  const auto check = [](const auto& model, const auto& value, double gap, double ep_error = kGridError) {
    const auto a = draw::Gaussian(1, 0.5), b = draw::GammaFromShapeAndRate(9, 4);
    draw::Gaussian(model(a, b), 0.4).Observe(1.5);
    CheckAgainst(Grid({-5, 7}, {0, 11},
                      [&](double x, double y) {
                        return LogNormal(x, 1, 0.5) + LogGammaDensity(y, 9, 4) + LogNormal(1.5, value(x, y), 0.4);
                      }),
                 {a, b}, gap, ep_error);
  };
  using Real = const Variable<double>&;
  SUBCASE("product") {
    check([](Real a, Real b) { return a * b; }, [](double x, double y) { return x * y; }, 0.5);
  }
  SUBCASE("ratio") {
    check([](Real a, Real b) { return a / b; }, [](double x, double y) { return x / y; }, 0.5);
  }
  SUBCASE("power") {
    check([](Real a, Real b) { return Pow(b, a); }, [](double x, double y) { return std::pow(y, x); }, 0.8,
          kTwoProjections);
  }
  SUBCASE("minimum") {
    check([](Real a, Real b) { return Min(a, b); }, [](double x, double y) { return std::min(x, y); }, 0);
  }
}

TEST_CASE("A square is no product of independent factors") {
  const auto x = draw::Gaussian(1, 0.5);
  draw::Gaussian(x * x, 0.3).Observe(2.0);
  CheckAgainst(Grid({-6, 8}, [](double at) { return LogNormal(at, 1, 0.5) + LogNormal(2, at * at, 0.3); }), {x}, 0.2);
}

TEST_CASE("Nor are formulas of one real independent where they meet again") {
  const Variable<double> x = draw::Gaussian(0.5, 1), odds = Exp(x);
  draw::Bernoulli(odds / (odds + 3)).Observe(true);
  const Grid grid({-10, 10}, [](double at) { return LogNormal(at, 0.5, 1) - std::log1p(3 * std::exp(-at)); });
  CheckAgainst(grid, {x}, 0.1);
}

TEST_CASE("Two Betas are compared exactly") {
  const auto a = draw::Beta(2, 1), b = draw::Beta(1, 1);
  const Variable<bool> better = a > b;
  CheckClose(InferenceEngine().Infer<Bernoulli>(better).ProbTrue(), 2.0 / 3, 1e-5);
  CheckClose(Sampler().Infer<Bernoulli>(better).ProbTrue(), 2.0 / 3, 0.04);
  ConstrainTrue(better);
  // The density of a is then 3 a^2.
  CheckGaussian(InferenceEngine().Infer<Gaussian>(a), 0.75, 0.0375, 1e-5);
  CheckSampled(Sampler().Infer<Gaussian>(a), Gaussian(0.75, 0.0375));
}

TEST_CASE("IsBetween is a boolean") {
  const auto x = draw::Gaussian(0, 1);
  CheckClose(InferenceEngine().Infer<Bernoulli>(IsBetween(x, -1, 1)).ProbTrue(), std::erf(1 / std::sqrt(2)), 1e-6);
}

TEST_CASE("Functions of data are computed") {
  const auto x = Observed(2.0);
  const auto y = draw::Gaussian(Log(x) + Sqrt(x) + Abs(-x) + Max(x, 3.0), Exp(x));
  CheckGaussian(InferenceEngine().Infer<Gaussian>(y), std::log(2) + std::sqrt(2) + 5, std::exp(2));
}

}  // namespace
}  // namespace modelc::test
