// Chains that propose from a blend, on densities with the mass one and known moments.

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "modelc/runtime/hamiltonian/laplace.hpp"

namespace modelc::runtime {
namespace {

using Function = std::function<double(double, double)>;

double LogNormal(double gap, double variance) {
  return -(std::log(2 * std::numbers::pi * variance) + gap * gap / variance) / 2;
}

LogDensity DensityOf(const Function& log) {
  return [log](std::span<const double> points, std::span<double> logs, std::span<double> gradients) {
    constexpr double kGap = 1e-5;
    for (std::size_t lane = 0; lane < kChains; ++lane) {
      const double x = points[2 * lane], y = points[2 * lane + 1];
      logs[lane] = log(x, y);
      if (gradients.empty()) continue;
      gradients[2 * lane] = (log(x + kGap, y) - log(x - kGap, y)) / (2 * kGap);
      gradients[2 * lane + 1] = (log(x, y + kGap) - log(x, y - kGap)) / (2 * kGap);
    }
  };
}

/// Each function has the mean zero and about the deviation one.
void Check(const Function& log, const std::vector<Function>& standard) {
  constexpr int kDraws = 4000;
  for (int seed = 0; seed < 3; ++seed) {
    CAPTURE(seed);
    Rng rng(seed);
    std::vector<double> starts(std::size_t{2} * kChains);
    for (std::size_t i = 0; i < starts.size(); ++i) starts[i] = rng.Normal() + (i % 4 == 0 ? 3 : -3);
    LaplaceChains chains = LaplaceChains::FitBlend(DensityOf(log), starts, rng).value();
    ChainDraws draws;
    CHECK(chains.Draw(kDraws, draws) > 0.4);
    for (const Function& function : standard) {
      double sum = 0;
      for (const std::vector<double>& chain : draws) {
        for (std::size_t i = 0; i < chain.size(); i += 2) sum += function(chain[i], chain[i + 1]);
      }
      CHECK(std::abs(sum / (kDraws * kChains)) < 0.04);
    }
    const std::vector<double> evidences = chains.LogEvidences();
    CHECK(std::abs(std::reduce(evidences.begin(), evidences.end()) / kChains) < 0.02);
  }
}

TEST_CASE("A blend follows a long tail round a bend") {
  // exp(x) is exponential, so x has minus Euler's constant for its mean and pi^2 / 6 for its variance.
  const auto centred = [](double x) { return (x + std::numbers::egamma) * std::sqrt(6) / std::numbers::pi; };
  Check([](double x, double y) { return x - std::exp(x) + LogNormal(y - std::exp(x), 0.04); },
        {[&](double x, double) { return centred(x); },
         [&](double x, double) { return (centred(x) * centred(x) - 1) / 2; }, [](double, double y) { return y - 1; },
         [](double x, double y) { return (25 * std::pow(y - std::exp(x), 2) - 1) / std::numbers::sqrt2; }});
}

TEST_CASE("A blend weighs separate modes that its starts reach") {
  Check(
      [](double x, double y) {
        return std::log(0.2 * std::exp(LogNormal(x - 4, 0.25)) + 0.8 * std::exp(LogNormal(x + 4, 1))) + LogNormal(y, 1);
      },
      {[](double x, double) { return ((x > 0 ? 1 : 0) - 0.2) / 0.4; }, [](double, double y) { return y; }});
}

}  // namespace
}  // namespace modelc::runtime
