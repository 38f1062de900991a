// Plates whose rows run side by side, or are pooled, although they differ.

#include <doctest/doctest.h>

#include <cmath>
#include <modelc/modelc.hpp>
#include <vector>

#include "models/support/checks.hpp"

using namespace modelc;
using namespace modelc::test;

namespace {

constexpr Algorithm kEp = Algorithm::kExpectationPropagation;
constexpr Algorithm kVmp = Algorithm::kVariationalMessagePassing;

/// The mean and variance of the density that is `weight` on the interval, by the midpoint rule.
Gaussian MomentsOf(double from, double to, const std::function<double(double)>& weight) {
  constexpr int kNodes = 20'000;
  double mass = 0, first = 0, second = 0;
  for (int i = 0; i < kNodes; ++i) {
    const double x = from + (to - from) * (i + 0.5) / kNodes, w = weight(x);
    mass += w, first += w * x, second += w * x * x;
  }
  return {first / mass, second / mass - std::pow(first / mass, 2)};
}

}  // namespace

TEST_CASE("Sums of different lengths share batches") {
  Rng rng(1);
  // With 400 weights few rows meet, and with 12 all do.
  for (const auto& [weights, rows] : {std::pair(12, 200), std::pair(400, 6)}) {
    std::vector<std::vector<int>> indices(rows);
    std::vector<int> sizes;
    std::vector<double> values;
    for (int i = 0; i < rows; ++i) {
      for (int j = static_cast<int>(rng() % 5); j >= 0; --j) indices[i].push_back((7 * i + j) % weights);
      sizes.push_back(static_cast<int>(indices[i].size()));
      values.push_back(3 * rng.Normal());
    }
    const Range n(rows), k(weights), place(Observed(sizes, n)[n]);
    const auto index = Observed(indices, n, place);
    const VariableArray<double> weight(k), value(n);
    ForEach(k, [&] { weight[k] = draw::Gaussian(0, 1); });
    ForEach(n, [&] {
      const VariableArray<double> term(place);
      ForEach(place, [&] { term[place] = weight[index[n][place]]; });
      value[n] = draw::Gaussian(Sum(term), 20);
    });
    value.Observe(values);
    InferenceEngine engine({.algorithm = kEp, .lanes = 4}), exact({.algorithm = Algorithm::kExact});
    CheckMeans(InferFlat(engine, weight), InferFlat(exact, weight), kIterated);
    CHECK(engine.Report().lanes == 4);
    if (rows == 6) CheckClose(engine.LogEvidence(weight), exact.LogEvidence(weight));
  }
}

TEST_CASE("Sums of different lengths read data that all rows share") {
  const Range n(5), k(2), place(Observed(std::vector{2, 1, 0, 2, 1}, n)[n]);
  const auto order = Observed(std::vector{1, 0}, k);
  const auto scale = Observed(std::vector{1.0, 2.0}, k);
  const VariableArray<double> weight(k), value(n);
  ForEach(k, [&] { weight[k] = draw::Gaussian(0, 1); });
  ForEach(n, [&] {
    const VariableArray<double> term(place);
    ForEach(place, [&] { term[place] = weight[order[place]] * scale[place]; });
    value[n] = draw::Gaussian(Sum(term), 4);
  });
  value.Observe({3.0, 1.0, 7.0, 5.0, 3.0});
  InferenceEngine engine({.algorithm = kEp, .lanes = 4});
  // The normal equations are 3 a + b = 4 and a + 2 b = 3.
  for (const Gaussian& each : engine.Infer<Gaussian>(weight)) CheckClose(each.Mean(), 1, kIterated);
  CHECK(engine.Report().lanes == 4);
}

TEST_CASE("The rows of each step of a chain share batches") {
  const Range year(4), player(9), game(9);
  const auto rival = Observed(std::vector{3, 5, 7, 1, 8, 0, 2, 4, 6}, game);
  const VariableArray<double, 2> skill(year, player);
  ForEach(year, [&] {
    ForEach(player, [&] {
      If(year == 0, [&] { skill[year][player] = draw::Gaussian(0, 1); }).Else([&] {
        skill[year][player] = draw::Gaussian(skill[year - 1][player], 0.5);
      });
    });
    ForEach(game, [&] { ConstrainEqual(draw::Gaussian(skill[year][game] - skill[year][rival[game]], 2), 0.3 * game); });
  });
  InferenceEngine engine({.algorithm = kEp, .lanes = 4}), exact({.algorithm = Algorithm::kExact});
  CheckMeans(InferFlat(engine, skill), InferFlat(exact, skill), kIterated);
  CHECK(engine.Report().lanes == 4);
}

TEST_CASE("Chains along an inner plate are swept both ways") {
  const Range player(3), year(300), game(3);
  const auto rival = Observed(std::vector{1, 2, 0}, game), when = Observed(std::vector{299, 299, 299}, game);
  const VariableArray<double, 2> skill(player, year);
  ForEach(player, [&] {
    ForEach(year, [&] {
      If(year == 0, [&] { skill[player][year] = draw::Gaussian(0, 1); }).Else([&] {
        skill[player][year] = draw::Gaussian(skill[player][year - 1], 0.01);
      });
    });
  });
  ForEach(game, [&] {
    ConstrainEqual(draw::Gaussian(skill[game][when[game]] - skill[rival[game]][when[game]], 8), 1.0 * game);
  });
  InferenceEngine engine({.algorithm = kEp, .lanes = 1}), exact({.algorithm = Algorithm::kExact});
  CheckMeans(InferFlat(engine, skill), InferFlat(exact, skill), kIterated);
  CHECK(engine.Report().sweeps < 50);  // One way, word would take 300 to reach the first year.
}

TEST_CASE("A draw from a Beta inside gates needs no gate") {
  const std::vector<bool> clicks{true, false, false, true, true};
  const Range n(5);
  const auto page = Observed(std::vector{4, 2, 0, 1, 3}, n);
  const VariableArray<double> appeal(n);
  const VariableArray<bool> clicked(n);
  ForEach(n, [&] { appeal[n] = draw::Beta(2, 3); });
  ForEach(n, [&] {
    If(draw::Bernoulli(0.8), [&] {
      If(draw::Bernoulli(appeal[page[n]]), [&] { clicked[n] = draw::Bernoulli(0.9); }).Else([&] {
        clicked[n] = draw::Bernoulli(0.1);
      });
    }).Else([&] { clicked[n] = draw::Bernoulli(0.3); });
  });
  clicked.Observe(clicks);
  const auto chance = [](double p) { return 0.8 * (0.1 + 0.8 * p) + 0.2 * 0.3; };
  const Gaussian liked = MomentsOf(0, 1, [&](double p) { return p * (1 - p) * (1 - p) * chance(p); });
  const Gaussian passed = MomentsOf(0, 1, [&](double p) { return p * (1 - p) * (1 - p) * (1 - chance(p)); });
  for (const int lanes : {1, 4}) {
    InferenceEngine engine({.algorithm = kEp, .lanes = lanes});
    const std::vector<Gaussian> got = engine.Infer<Gaussian>(appeal);
    CHECK(engine.Report().lanes == lanes);
    CheckGaussian(got[4], liked.Mean(), liked.Variance(), 1e-8);
    CheckGaussian(got[2], passed.Mean(), passed.Variance(), 1e-8);
    CheckClose(engine.LogEvidence(appeal), 3 * std::log(chance(0.4)) + 2 * std::log(1 - chance(0.4)));
  }
}

TEST_CASE("Nor does an observation whose Beta a gate chooses") {
  const Range n(3);
  const auto own = Observed(std::vector{2, 0, 1}, n);
  const VariableArray<double> hit(n), alarm(n);
  const VariableArray<bool> rings(n);
  ForEach(n, [&] {
    hit[n] = draw::Beta(3, 1);
    alarm[n] = draw::Beta(1, 4);
  });
  ForEach(n, [&] {
    If(draw::Bernoulli(0.3), [&] { rings[n] = draw::Bernoulli(hit[own[n]]); }).Else([&] {
      rings[n] = draw::Bernoulli(alarm[own[n]]);
    });
  });
  rings.Observe(std::vector{true, false, true});
  const Gaussian hits = MomentsOf(0, 1, [](double p) { return p * p * (0.3 * p + 0.7 * 0.2); });
  const Gaussian alarms = MomentsOf(0, 1, [](double p) { return std::pow(1 - p, 3) * (0.3 * 0.25 + 0.7 * (1 - p)); });
  for (const bool fuse : {true, false}) {
    InferenceEngine engine({.algorithm = kEp, .lanes = 4, .fuse = fuse});
    CheckGaussian(engine.Infer<Gaussian>(hit)[2], hits.Mean(), hits.Variance(), 1e-7);
    CheckGaussian(engine.Infer<Gaussian>(alarm)[0], alarms.Mean(), alarms.Variance(), 1e-7);
    CHECK(engine.Report().lanes == 4);
    CheckClose(engine.LogEvidence(hit), std::log(0.365 * 0.365 * 0.635), 1e-7);
  }
}

TEST_CASE("Counts whose conjugate parameters a gate chooses run side by side") {
  const std::vector counts{0, 5, 2, 1, 4};
  const Range n(counts.size()), k(2);
  const auto own = Observed(std::vector{0, 1, 2, 3, 4}, n);
  const VariableArray<double, 2> rate(n, k), chance(n, k), bias(n, k);
  const VariableArray<int> arrivals(n), successes(n);
  const VariableArray<bool> heads(n);
  const VariableArray<double> shape = Observed(std::vector{1.0, 3.0}, k);
  ForEach(n, [&] {
    ForEach(k, [&] {
      rate[n][k] = draw::GammaFromShapeAndRate(shape[k], 1);
      chance[n][k] = draw::Beta(shape[k], 1);
      bias[n][k] = draw::Beta(1, shape[k]);
    });
  });
  ForEach(n, [&] {
    const Variable<int> z = draw::DiscreteUniform(k);
    Switch(z, [&] {
      arrivals[n] = draw::Poisson(rate[own[n]][z]);
      successes[n] = draw::Binomial(5, chance[own[n]][z]);
      heads[n] = draw::Bernoulli(bias[own[n]][z]);
    });
  });
  arrivals.Observe(counts);
  successes.Observe(counts);
  heads.Observe(std::vector(counts.size(), true));
  InferenceEngine engine({.algorithm = kEp, .lanes = 4});
  double log_evidence = 0;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    // The products of a negative binomial, a beta-binomial and a mean.
    const double c = counts[i], ways = (c + 1) * (c + 2) / 2;
    const double first = std::pow(2, -c - 1) / 6 / 2, second = ways * std::pow(2, -c - 3) * ways / 56 / 4;
    const double share = first / (first + second);
    CheckClose(engine.Infer<Gamma>(rate)[i][0].Mean(), share * (c + 1) / 2 + 1 - share);
    CheckClose(engine.Infer<Beta>(chance)[i][0].Mean(), share * (c + 1) / 7 + (1 - share) / 2);
    CheckClose(engine.Infer<Beta>(bias)[i][0].Mean(), share * 2 / 3 + (1 - share) / 2);
    log_evidence += std::log((first + second) / 2);
  }
  CHECK(engine.Report().lanes == 4);
  CheckClose(engine.LogEvidence(rate), log_evidence);
}

TEST_CASE("Lanes that together would widen a weak Beta too far still find the classes") {
  const Range n(600), k(2), j(6);
  std::vector<std::vector<bool>> data;
  for (int i = 0; i < n.Size(); ++i) data.emplace_back(j.Size(), i % 3 == 0);
  const VariableArray<double, 2> chance(k, j);
  const VariableArray<bool, 2> answer(n, j);
  ForEach(k, [&] { ForEach(j, [&] { chance[k][j] = draw::Beta(0.3, 0.3); }); });
  ForEach(n, [&] {
    const Variable<int> z = draw::DiscreteUniform(k);
    ForEach(j, [&] { Switch(z, [&] { answer[n][j] = draw::Bernoulli(chance[z][j]); }); });
  });
  answer.Observe(data);
  const auto got = InferenceEngine({.algorithm = kEp, .lanes = 16}).Infer<Beta>(chance);
  CheckClose(std::max(got[0][0].Mean(), got[1][0].Mean()), 200.3 / 200.6, 1e-5);
  CheckClose(std::min(got[0][0].Mean(), got[1][0].Mean()), 0.3 / 400.6, 1e-5);
}

TEST_CASE("Rows that each integrate over a Gaussian of their own run side by side") {
  const std::vector counts{0, 7, 2, 1, 30, 3};
  const Range n(counts.size());
  const VariableArray<double> level(n);
  const VariableArray<int> count(n);
  ForEach(n, [&] {
    level[n] = draw::Gaussian(1, 0.5);
    count[n] = draw::Poisson(Exp(level[n]));
  });
  count.Observe(counts);
  InferenceEngine engine({.algorithm = kEp, .lanes = 4});
  double log_evidence = 0;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    double mass = 0;
    const Gaussian expected = MomentsOf(-9, 11, [&](double x) {
      const double weight = std::exp(LogNormal(x, 1, 0.5) + counts[i] * x - std::exp(x) - std::lgamma(counts[i] + 1));
      mass += weight / 1000;
      return weight;
    });
    CheckGaussian(engine.Infer<Gaussian>(level)[i], expected.Mean(), expected.Variance(), 1e-7);
    log_evidence += std::log(mass);
  }
  CHECK(engine.Report().lanes == 4);
  CheckClose(engine.LogEvidence(level), log_evidence, 1e-7);
}

TEST_CASE("Unknown precisions are integrated side by side, and one by one where that is too hard") {
  const std::vector<double> shapes{0.5, 3, 10, 40, 1000, 10, 3}, values{1, -2, 0.5, 3, 0, 25, 8};
  const Range n(shapes.size());
  const auto shape = Observed(shapes, n);
  const auto own = Observed(std::vector{0, 1, 2, 3, 4, 5, 6}, n);
  const VariableArray<double> mean(n), precision(n), value(n);
  ForEach(n, [&] {
    mean[n] = draw::Gaussian(0, 2);
    precision[n] = draw::GammaFromShapeAndRate(shape[n], shape[n]);
  });
  ForEach(n, [&] { value[n] = draw::GaussianFromMeanAndPrecision(mean[own[n]], precision[own[n]]); });
  value.Observe(values);
  InferenceEngine engine({.algorithm = kEp, .lanes = 4});
  const std::vector<Gaussian> got = engine.Infer<Gaussian>(mean);
  CHECK(engine.Report().lanes == 4);
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    // The noise is Student's t.
    const Gaussian expected = MomentsOf(-20, 40, [&](double x) {
      return std::exp(-x * x / 4) * std::pow(1 + std::pow(values[i] - x, 2) / (2 * shapes[i]), -shapes[i] - 0.5);
    });
    CheckGaussian(got[i], expected.Mean(), expected.Variance(), 1e-6);
  }
}

TEST_CASE("The observations of each group are pooled") {
  const Range n(6), group(3);
  const auto of = Observed(std::vector{2, 0, 2, 2, 0, 0}, n);
  const VariableArray<double> level(group), value(n);
  ForEach(group, [&] { level[group] = draw::Gaussian(1e6, 4); });
  ForEach(n, [&] { value[n] = draw::Gaussian(level[of[n]], 2); });
  value.Observe(std::vector{1e6 + 1, 1e6 - 1, 1e6 + 2, 1e6 + 6, 1e6 + 0.5, 1e6});
  InferenceEngine engine({.algorithm = kVmp}), exact({.algorithm = Algorithm::kExact});
  const std::vector<Gaussian> got = engine.Infer<Gaussian>(level);
  CHECK(engine.GeneratedSource().find("GroupPool") != std::string::npos);
  CheckGaussian(got[2], 1e6 + 4.5 / 1.75, 1 / 1.75);
  CheckGaussian(got[1], 1e6, 4);
  CheckClose(engine.LogEvidence(level), exact.LogEvidence(level), 1e-8);
}

TEST_CASE("A panel of softmax rows follows the updates row by row") {
  constexpr int kRows = 40;
  Rng rng(4);
  std::vector features(kRows, std::vector<double>(2));
  std::vector<int> labels;
  for (std::vector<double>& row : features) {
    row = {rng.Normal(), rng.Normal()};
    labels.push_back(row[0] + rng.Normal() > 0 ? 2 : static_cast<int>(rng() % 2));
  }
  const Range n(kRows), k(3), d(2);
  const auto x = Observed(features, n, d);
  const VariableArray<double, 2> weight(k, d);
  const VariableArray<double> bias(k);
  const VariableArray<int> label(n);
  ForEach(k, [&] {
    bias[k] = draw::Gaussian(0, 1);
    ForEach(d, [&] { weight[k][d] = draw::Gaussian(0, 4); });
  });
  ForEach(n, [&] {
    const VariableArray<double> score(k);
    ForEach(k, [&] {
      const VariableArray<double> term(d);
      ForEach(d, [&] { term[d] = weight[k][d] * x[n][d]; });
      score[k] = Sum(term) + bias[k];
    });
    label[n] = draw::DiscreteFromLogProbs(score);
  });
  label.Observe(labels);
  InferenceEngine engine({.algorithm = kVmp}), plain({.algorithm = kVmp, .fuse = false});
  CheckMarginals(InferFlat(engine, weight), InferFlat(plain, weight), kIterated);
  CHECK(engine.GeneratedSource().find("::Panel") != std::string::npos);
  CheckClose(engine.LogEvidence(weight), plain.LogEvidence(weight), 1e-8);
}
