#include "modelc/runtime/hamiltonian/surrogate.hpp"

#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <vector>

#include "modelc/runtime/hamiltonian/laplace.hpp"

namespace modelc::runtime {
namespace {

TEST_CASE("A polynomial is recovered from its gradients, if there are enough of them") {
  Rng rng(1);
  std::vector<double> points, gradients;
  const auto add = [&](int count) {
    for (int i = 0; i < count; ++i) {
      const double x = rng.Normal(), y = rng.Normal(), z = rng.Normal();
      points.insert(points.end(), {x, y, z});
      gradients.insert(gradients.end(), {2 + y * z * z, x * z * z - 3 * y * y, 2 * x * y * z});
    }
  };
  CHECK(Surrogate::CountTerms(3, 3) == 20);
  add(5);
  CHECK_FALSE(Surrogate::Fit(3, 3, points, gradients));
  add(35);
  const Surrogate fit = Surrogate::Fit(3, 3, points, gradients).value();
  for (int i = 0; i < 10; ++i) {
    const double x = rng.Normal(), y = rng.Normal(), z = rng.Normal();
    CHECK(fit.At(std::array{x, y, z}) == doctest::Approx(2 * x + x * y * z * z - y * y * y));
  }
}

TEST_CASE("Laplace's chains stop reading a density that a polynomial fits, and only such a one") {
  // The log of a Gamma, with ripples that change its moments by far less than the draws can show.
  constexpr double kShape = 20, kMean = 2.970523992, kVariance = 0.051270823, kDear = 1e6;
  for (const double ripple : {0.0, 0.15}) {
    int passes = 0;
    bool is_rippled = false;
    const auto density = [&](std::span<const double> points, std::span<double> logs, std::span<double> gradients) {
      ++passes;
      for (std::size_t i = 0; i < points.size(); ++i) {
        const double x = points[i], size = is_rippled ? ripple : 0;
        logs[i] = kShape * x - std::exp(x) + size * std::sin(60 * x);
        if (!gradients.empty()) gradients[i] = kShape - std::exp(x) + 60 * size * std::cos(60 * x);
      }
    };
    LaplaceChains chains = LaplaceChains::Fit(density, std::array{2.0}, Rng(2)).value();
    is_rippled = true;
    CHECK((chains.FitSurrogate(kDear) > 0) == (ripple == 0));
    passes = 0;
    ChainDraws draws;
    chains.Draw(8000, draws);
    CHECK((ripple == 0 ? passes < 800 : passes == 8000));
    double sum = 0, squares = 0;
    for (const std::vector<double>& chain : draws) {
      for (const double x : chain) sum += x - kMean, squares += (x - kMean) * (x - kMean);
    }
    CHECK(std::abs(sum / (8000 * kChains)) < 0.02 * std::sqrt(kVariance));
    CHECK(squares / (8000 * kChains) == doctest::Approx(kVariance).scale(0).epsilon(0.03));
    if (ripple == 0) CHECK(chains.LogEvidences()[0] == doctest::Approx(std::lgamma(kShape)).epsilon(5e-4));
  }
}

}  // namespace
}  // namespace modelc::runtime
