// Gates and tilted factors whose rows run side by side.

#include <doctest/doctest.h>

#include <cmath>
#include <modelc/modelc.hpp>
#include <numbers>
#include <vector>

#include "models/support/checks.hpp"
#include "models/support/plated_models.hpp"

using namespace modelc;
using namespace modelc::test;

namespace {

constexpr Algorithm kEp = Algorithm::kExpectationPropagation;

double Density(double x, double mean, double variance) {
  return std::exp(-std::pow(x - mean, 2) / (2 * variance)) / std::sqrt(2 * std::numbers::pi * variance);
}

}  // namespace

TEST_CASE("Rows side by side reach the fixed point of rows in turn") {
  for (const PlatedModel& model : PlatedModels()) {
    CAPTURE(model.name);
    const VariableArray<double> level = model.state(301, 23);
    InferenceEngine engine({.algorithm = kEp, .lanes = 4}), plain({.algorithm = kEp, .lanes = 1, .fuse = false});
    CheckClose(engine.LogEvidence(level), plain.LogEvidence(level), kIterated);
    CheckMarginals(InferFlat(engine, level), InferFlat(plain, level), kIterated);
    CHECK(engine.Report().lanes == 4);
  }
}

TEST_CASE("A lone reading that may be an outlier gets the moments of its two cases") {
  const std::vector<double> values{0.5, -3, 9, 60, 1e3, 2};
  const Range n(values.size());
  const auto own = Observed(std::vector{0, 1, 2, 3, 4, 5}, n);
  const VariableArray<double> level(n), value(n);
  const VariableArray<bool> sound(n);
  ForEach(n, [&] { level[n] = draw::Gaussian(0, 3); });
  ForEach(n, [&] {
    sound[n] = draw::Bernoulli(0.9);
    If(sound[n], [&] { value[n] = draw::Gaussian(level[own[n]], 1); }).Else([&] { value[n] = draw::Gaussian(0, 1e4); });
  });
  value.Observe(values);
  for (const int lanes : {1, 4}) {
    InferenceEngine engine({.algorithm = kEp, .lanes = lanes});
    double log_evidence = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double weight = 0.9 * Density(values[i], 0, 4), total = weight + 0.1 * Density(values[i], 0, 1e4);
      const double share = weight / total, mean = 0.75 * values[i];
      CheckClose(engine.Infer<Bernoulli>(sound)[i].ProbTrue(), share);
      CheckGaussian(engine.Infer<Gaussian>(level)[i], share * mean,
                    share * 0.75 + (1 - share) * 3 + share * (1 - share) * mean * mean);
      log_evidence += std::log(total);
    }
    CheckClose(engine.LogEvidence(level), log_evidence);
    CHECK(engine.GeneratedSource().find("FlatCases") != std::string::npos);
  }
}

TEST_CASE("A size may be a quotient") {
  const auto count = Observed(7);
  const Range row(3), half(count / 2);
  const VariableArray<double, 2> level(row, half), value(row, half);
  ForEach(row, [&] {
    ForEach(half, [&] {
      level[row][half] = draw::Gaussian(0, 1);
      value[row][half] = draw::Gaussian(level[row][half], 1);
    });
  });
  value.Observe(std::vector<std::vector<double>>{{0, 2, 4}, {6, 8, 10}, {12, 14, 16}});
  const auto levels = InferenceEngine({.algorithm = kEp}).Infer<Gaussian>(level);
  for (int i = 0; i < 9; ++i) CheckGaussian(levels[i / 3][i % 3], i, 0.5);
}

TEST_CASE("Lanes that share the means of a mixture keep them proper") {
  for (const int seed : {1, 2, 3, 4}) {
    Rng rng(seed);
    const Range n(300), k(3);
    const VariableArray<double> mean(k), x(n);
    ForEach(k, [&] { mean[k] = draw::Gaussian(0, 100); });
    ForEach(n, [&] { x[n] = draw::Gaussian(mean[draw::DiscreteUniform(k)], 1); });
    std::vector<double> values(300);
    for (double& value : values) value = 4.0 * static_cast<int>(rng() % 3) - 5 + rng.Normal();
    x.Observe(values);
    CheckClose(InferenceEngine({.algorithm = kEp, .lanes = 8}).LogEvidence(mean),
               InferenceEngine({.algorithm = kEp, .lanes = 1, .fuse = false}).LogEvidence(mean), 1e-7);
  }
}
