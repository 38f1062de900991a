// The oracle, against algebra.

#include <doctest/doctest.h>

#include <cmath>
#include <cstdlib>
#include <numbers>

#include "modelc/csoft.hpp"
#include "modelc/modelc.hpp"

using namespace modelc;

namespace {

constexpr int kRuns = 40'000;

void CheckMean(const csoft::Estimate& estimate, double mean) {
  CHECK(std::abs(estimate.mean - mean) < 4 * std::sqrt(estimate.variance / estimate.effective_runs));
}

TEST_CASE("an infer sees the constraints and the weights before it") {
  const auto estimates = csoft::Sample(
      [] {
        const double x = random(Gaussian(0, 1));
        const int die = random(Discrete::UniformInRange(1, 6));
        infer(die);
        constrain(die > 4);
        infer(die);
        observe(Gaussian(x, 1), 2);
        observe(Gaussian(0, 1), 100);  // Alone, this weight would underflow.
        infer(x);
      },
      kRuns);
  REQUIRE(estimates.size() == 3);
  CheckMean(estimates[0], 3.5);
  CHECK(estimates[0].effective_runs == kRuns);
  CHECK(estimates[1].Probability(4) == 0);
  CHECK(estimates[1].Probability(5) == doctest::Approx(0.5).epsilon(0.01));
  CheckMean(estimates[2], 1);
  CHECK(estimates[2].variance == doctest::Approx(0.5).epsilon(0.02));
  // E[w]^2 / E[w^2] for w = N(2; x, 1).
  const double kept = std::sqrt(3.0) / 2 * std::exp(-2.0 / 3);
  CHECK(estimates[2].effective_runs / estimates[1].effective_runs == doctest::Approx(kept).epsilon(0.01));
}

TEST_CASE("estimates come in the order of the calls, with one for each number") {
  const auto model = [] {
    for (int i = 0; i < 2; ++i) {
      if (random(Bernoulli(0.1))) infer(10);
      infer(Vector{20.0 + i, 30});
    }
  };
  std::vector<std::tuple<double, int, int>> found;
  for (const auto& it : csoft::Sample(model, 1000)) found.emplace_back(it.mean, it.occurrence, it.element);
  std::erase_if(found, [](const auto& it) { return std::get<0>(it) == 10; });
  CHECK(found == decltype(found){{20, 0, 0}, {30, 0, 1}, {21, 1, 0}, {30, 1, 1}});
}

TEST_CASE("a seed fixes the draws, and a model does not run by itself") {
  const auto model = [] { infer(random(Uniform(0, 1))); };
  CHECK(csoft::Sample(model, 3, 1)[0].mean == csoft::Sample(model, 3, 1)[0].mean);
  CHECK(csoft::Sample(model, 3, 1)[0].mean != csoft::Sample(model, 3, 2)[0].mean);
  CHECK_THROWS_WITH_AS(model(), doctest::Contains("pass it to csoft::Sample"), DefinitionError);
  CHECK(random() >= 0);  // That of POSIX.
}

/// Draws and the density must both give this probability to the interval.
template <typename Distribution>
void CheckInterval(const Distribution& distribution, double lower, double upper, double probability) {
  const auto model = [&] {
    const double x = random(distribution);
    infer(lower < x && x < upper);
  };
  CheckMean(csoft::Sample(model, kRuns)[0], probability);
  const double step = std::is_integral_v<typename Distribution::ValueType> ? 1 : 1e-3;
  double total = 0;
  for (int i = 0; lower + (i + 0.5) * step < upper; ++i) {
    total += step * std::exp(distribution.LogDensity(lower + (i + 0.5) * step));
  }
  CHECK(total == doctest::Approx(probability));
}

TEST_CASE("the distributions that only models have") {
  CheckInterval(StudentT(2, 1, 3), 1, 4, 0.5 / std::numbers::sqrt3);
  CheckInterval(Laplace(1, 2), -1, 5, 1 - (std::exp(-1) + std::exp(-2)) / 2);
  CheckInterval(Cauchy(1, 2), 1, 3, 0.25);
  CheckInterval(Uniform(1, 5), 0, 2, 0.25);
  CheckInterval(Exponential(2), -1, 1, 1 - std::exp(-2));
  CheckInterval(LogNormal(1, 4), 1, 2,
                (std::erf(0.5 / std::numbers::sqrt2) + std::erf((std::log(2) - 1) / std::sqrt(8))) / 2);
  CheckInterval(HalfNormal(2), -1, 2, std::erf(1 / std::numbers::sqrt2));
  CheckInterval(NegativeBinomial(6, 2), -0.5, 1.5, 1.0 / 16 + 2 * 0.75 / 16);
  CHECK_THROWS_WITH_AS(Laplace(0, -1), doctest::Contains("the scale of a Laplace"), ValueError);
  CHECK_THROWS_AS(Uniform(1, 1), ValueError);
}

TEST_CASE("functions of plain vectors") {
  const Vector a = {1, 2};
  CHECK(a + 2 * a - Vector{0, 1} == Vector{3, 5});
  CHECK(Matrix{{1, 2}, {0, 1}} * 2 * a == Vector{10, 4});
  CHECK(InnerProduct(a, a) == 5);
  CHECK(Softmax(a * 1000) == Vector{0, 1});
  CHECK(Discrete(Softmax(a))[1] == doctest::Approx(Logistic(1)));
  CHECK_THROWS_AS(a + Vector{1}, SizeError);
}

}  // namespace
