// VMP where its bound is nearly flat.

#include <doctest/doctest.h>

#include <cmath>
#include <modelc/modelc.hpp>
#include <vector>

#include "models/support/checks.hpp"
#include "scratch.hpp"

namespace modelc::test {
namespace {

constexpr int kSide = 30, kRank = 3;
constexpr double kNoise = 0.02;

/// Precise ratings pin down the products of the traits. Only the priors decide how those are turned and scaled.
struct Factorisation {
  Factorisation() {
    modelc::Rng rng(1);
    for (int i = 0; i < kSide; ++i) {
      for (int j = 0; j < kSide; ++j)
        ratings[i][j] = 2 * std::sin(i) * std::cos(j) + std::cos(3 * i) * std::sin(2 * j) + 0.14 * rng.Normal();
    }
    ForEach(user, [&] { ForEach(k, [&] { u[user][k] = draw::Gaussian(0, 1); }); });
    ForEach(item, [&] { ForEach(k, [&] { v[item][k] = draw::Gaussian(0, 1); }); });
    const VariableArray<double, 2> rating(user, item);
    ForEach(user, [&] {
      ForEach(item, [&] {
        const VariableArray<double> terms(k);
        ForEach(k, [&] { terms[k] = u[user][k] * v[item][k]; });
        rating[user][item] = draw::Gaussian(Sum(terms), kNoise);
      });
    });
    rating.Observe(ratings);
  }

  Range user{kSide}, item{kSide}, k{kRank};
  VariableArray<double, 2> u{user, k}, v{item, k};
  Nested<double, 2> ratings{kSide, std::vector<double>(kSide)};
  EngineOptions options{.algorithm = Algorithm::kVariationalMessagePassing};
};

TEST_CASE_FIXTURE(Factorisation, "A long valley is followed to its peak in few sweeps") {
  InferenceEngine engine(options);
  const auto users = engine.Infer<Gaussian>(u), items = engine.Infer<Gaussian>(v);
  for (int trait = 0; trait < kRank; ++trait) {
    double precision = 1, pull = 0;
    for (int j = 0; j < kSide; ++j) {
      double rest = ratings[7][j];
      for (int other = 0; other < kRank; ++other)
        rest -= other == trait ? 0 : users[7][other].Mean() * items[j][other].Mean();
      precision += (std::pow(items[j][trait].Mean(), 2) + items[j][trait].Variance()) / kNoise;
      pull += rest * items[j][trait].Mean() / kNoise;
    }
    CheckGaussian(users[7][trait], pull / precision, 1 / precision, kIterated);
  }
  // Plain sweeps are still below it after many more.
  options.sweeps = 5 * engine.Report().sweeps;
  CHECK(InferenceEngine(options).LogEvidence(u) < engine.LogEvidence(u) - 1e-3);
}

TEST_CASE_FIXTURE(Factorisation, "A run that is stopped on the way goes on to the same peak") {
  InferenceEngine unbroken(options);
  const auto answer = unbroken.Infer<Gaussian>(u);
  const testing::Scratch scratch;
  options.checkpoint = scratch / "state";
  options.checkpoint_seconds = 0;
  options.max_sweeps = unbroken.Report().sweeps / 2;
  CHECK_THROWS_AS(InferenceEngine(options).Infer<Gaussian>(u), ConvergenceError);
  options.max_sweeps *= 4;
  InferenceEngine resumed(options);
  CheckMarginals(InferFlat(resumed, u), Flatten(answer), kIterated);
}

}  // namespace
}  // namespace modelc::test
