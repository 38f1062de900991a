// VMP and Gibbs sampling on models whose posteriors are known.

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <modelc/modelc.hpp>
#include <vector>

#include "models/support/checks.hpp"
#include "models/support/grid.hpp"
#include "models/support/mistakes.hpp"
#include "models/support/random_data.hpp"

namespace modelc::test {
namespace {

TEST_CASE("A loopy linear model: sampling is right, and VMP has the right means") {
  const Range node(5), edge(9), j(3);
  const auto ends = Data<int>(edge, j);
  const auto sign = Observed(std::vector{1.0, -1.0, 0.5}, j);
  const VariableArray<double> x(node), y(edge);
  ForEach(node, [&] {
    If(node == 0, [&] { x[node] = draw::Gaussian(0, 2); }).Else([&] {
      x[node] = draw::Gaussian(0.5 * x[node - 1], 1);
    });
  });
  ForEach(edge, [&] {
    const VariableArray<double> terms(j);
    ForEach(j, [&] { terms[j] = x[ends[edge][j]] * sign[j]; });
    y[edge] = draw::Gaussian(Sum(terms), 0.8);
  });
  const Variable<double> gap = x[1] - x[3];
  InferenceEngine sampler = Sampler(), variational = Variational();
  ForSeeds(3, [&](Rng& rng) {
    const auto rows = Tabulate(9, [&](int) {
      auto row = rng.Permutation(5);
      row.resize(3);
      return row;
    });
    const auto seen = rng.Reals(9);
    ends.Observe(rows);
    y.Observe(seen);
    const Posterior exact = Enumerate([&](World& w) {
      std::vector<Linear> xs;
      xs.reserve(5);
      for (int i = 0; i < 5; ++i) xs.push_back(w.Record("x", i == 0 ? w.Normal(0, 2) : w.Normal(0.5 * xs.back(), 1)));
      w.Record("gap", xs[1] - xs[3]);
      for (int e = 0; e < 9; ++e) w.Observe(xs[rows[e][0]] - xs[rows[e][1]] + 0.5 * xs[rows[e][2]], 0.8, seen[e]);
    });
    const auto& expected = exact.marginals.at("x");
    CheckMeans(InferFlat(variational, x), expected, kIterated);
    CheckBoundRises([&](InferenceEngine& each) { return each.LogEvidence(x); }, exact.log_evidence);
    for (int i = 0; i < 5; ++i) CheckSampled(sampler.Infer<Gaussian>(x)[i], {expected[i].mean, expected[i].variance});
    CheckSampled(sampler.Infer<Gaussian>(gap),
                 {exact.marginals.at("gap")[0].mean, exact.marginals.at("gap")[0].variance});
  });
}

TEST_CASE("Gates, tables and missing values") {
  const Range t(4), k(3), from(3);
  const auto move = Data<double>(from, k);
  const auto offset = draw::Gaussian(0, 1);
  const auto noisy = draw::Bernoulli(0.4);
  const VariableArray<int> z(t);
  const VariableArray<double> y(t);
  ForEach(t, [&] {
    If(t == 0, [&] { z[t] = draw::DiscreteUniform(k); }).Else([&] { z[t] = draw::Discrete(move[z[t - 1]]); });
    const Variable<double> centre;
    If(noisy & (z[t] > 0), [&] { centre.SetTo(offset); }).Else([&] { centre.SetTo(offset + z[t]); });
    y[t] = draw::Gaussian(centre, 1.5);
  });
  InferenceEngine sampler = Sampler();
  ForSeeds(3, [&](Rng& rng) {
    const auto moves = rng.Table(3, 3);
    const auto seen = rng.WithGaps(rng.Reals(4, -1, 3));
    const auto states = rng.WithGaps(rng.Ints(4, 0, 2));
    move.Observe(moves);
    y.Observe(seen);
    z.Observe(states);
    const Posterior exact = Enumerate([&](World& w) {
      const Linear shift = w.Record("offset", w.Normal(0, 1));
      const bool flat = w.Record("noisy", w.Flip(0.4));
      int state = 0;
      for (int i = 0; i < 4; ++i) {
        state = w.Record("z", w.Draw(i == 0 ? std::vector(3, 1.0 / 3) : moves[state], states[i]));
        w.Draw(flat && state > 0 ? shift : shift + state, 1.5, seen[i]);
      }
    });
    CheckMarginals(InferFlat(sampler, z), exact.marginals.at("z"), 0.04);
    CheckMarginals(InferFlat(sampler, noisy), exact.marginals.at("noisy"), 0.04);
    CheckMeans(InferFlat(sampler, offset), exact.marginals.at("offset"), 0.08);
    CheckBoundRises([&](InferenceEngine& each) { return each.LogEvidence(z); }, exact.log_evidence);
    CHECK(Variational().LogEvidence(z) > exact.log_evidence - 1.5);
  });
}

TEST_CASE("The bound rises for products, logistics and unknown precisions together") {
  Rng rng(4);
  const Range user(6), item(5), k(2);
  const auto spread = draw::GammaFromShapeAndRate(2, 2);
  const VariableArray<double, 2> u(user, k), v(item, k);
  const VariableArray<bool, 2> likes(user, item);
  ForEach(user, [&] { ForEach(k, [&] { u[user][k] = draw::GaussianFromMeanAndPrecision(0, spread); }); });
  ForEach(item, [&] { ForEach(k, [&] { v[item][k] = draw::Gaussian(0, 4); }); });
  ForEach(user, [&] {
    ForEach(item, [&] { likes[user][item] = draw::BernoulliFromLogOdds(InnerProduct(u[user], v[item])); });
  });
  likes.Observe(Tabulate(6, [&](int i) { return Tabulate(5, [&](int j) { return (i + j) % 2 == 0; }); }));
  CheckBoundRises([&](InferenceEngine& each) { return each.LogEvidence(u); }, 0);
  // The start is not the saddle at zero, where every prediction would be a half.
  CHECK(std::abs(Variational().Infer<Gaussian>(InnerProduct(u[0], v[0])).Mean()) > 0.5);
}

TEST_CASE("Interchangeable components are told apart, the same way each time") {
  Rng rng(5);
  const Range n(240), k(6);
  const auto weights = draw::DirichletUniform(k);
  const VariableArray<double> mean(k), precision(k), x(n);
  ForEach(k, [&] {
    mean[k] = draw::Gaussian(1e6, 1e6);
    precision[k] = draw::GammaFromShapeAndRate(1, 1);
  });
  ForEach(n, [&] {
    const auto z = draw::Discrete(weights);
    x[n] = draw::GaussianFromMeanAndPrecision(mean[z], precision[z]);
  });
  x.Observe(Tabulate(240, [&](int i) { return 1e6 + 20 * (i % 6) + rng.Real(); }));
  for (const Algorithm algorithm : {Algorithm::kVariationalMessagePassing, Algorithm::kGibbsSampling}) {
    const auto found = InferenceEngine({.algorithm = algorithm}).Infer<Gaussian>(mean);
    auto centres = Tabulate(6, [&](int i) { return found[i].Mean() - 1e6; });
    std::ranges::sort(centres);
    for (int i = 0; i < 6; ++i) CHECK(std::abs(centres[i] - 20 * i) < 0.6);
    CHECK(InferenceEngine({.algorithm = algorithm}).Infer<Gaussian>(mean) == found);
  }
}

TEST_CASE("EP tells components apart too, and InitialiseTo decides which is which") {
  const Range n(12), k(2);
  const VariableArray<double> mean(k), x(n);
  ForEach(k, [&] { mean[k] = draw::Gaussian(0, 25); });
  ForEach(n, [&] { x[n] = draw::Gaussian(mean[draw::DiscreteUniform(k)], 1); });
  x.Observe(Tabulate(12, [](int i) { return i % 2 == 0 ? 5.0 : -5.0; }));
  const double centre = 30 / 6.04;
  CheckClose(std::abs(InferenceEngine().Infer<Gaussian>(mean)[0].Mean()), centre, 1e-4);
  for (const double side : {1.0, -1.0}) {
    mean.InitialiseTo(std::vector{Gaussian(side, 1), Gaussian::PointMass(-side)});
    CheckGaussian(InferenceEngine().Infer<Gaussian>(mean)[0], side * centre, 1 / 6.04, 1e-4);
    CheckGaussian(Variational().Infer<Gaussian>(mean)[0], side * centre, 1 / 6.04, 1e-4);
    CheckSampled(Sampler().Infer<Gaussian>(mean)[0], {side * centre, 1 / 6.04});
  }
}

TEST_CASE("A seed fixes the draws, and the report gives their worth") {
  const auto a = draw::Gaussian(0, 1), b = draw::Gaussian(a, 0.05);
  InferenceEngine sampler = Sampler(7);
  const std::vector<double> first = sampler.Samples(a), second = sampler.Samples(b);
  CHECK(first == Sampler(7).Samples(a));
  CHECK(first != Sampler(8).Samples(a));
  REQUIRE(first.size() == second.size());
  double squares = 0;
  for (std::size_t i = 0; i < first.size(); ++i) squares += std::pow(first[i] - second[i], 2);
  CheckClose(squares / static_cast<double>(first.size()) / 0.05, 1, 0.15);

  // Each draw of a is an autoregression with the coefficient 1 / 1.05.
  const InferenceReport report = sampler.Report();
  CHECK(report.r_hat < 1.01);
  CHECK(report.effective_samples >= 4000);
  CheckClose(report.effective_samples / (4.0 * report.sweeps * 0.05 / 2.05), 1, 0.6);
}

TEST_CASE("Chains that cannot mix are an error, not an answer") {
  const auto a = draw::Bernoulli(0.5).Named("left coin"), b = draw::Bernoulli(0.5);
  ConstrainEqual(a, b);
  InferenceEngine sampler = Sampler();
  CheckError<ConvergenceError>({{Here()}, {"not mixed"}}, [&] { sampler.Infer<Bernoulli>(a); });
}

TEST_CASE("Sampling respects constraints") {
  const auto a = draw::Bernoulli(0.5), b = draw::Bernoulli(0.5);
  ConstrainFalse(a & b);
  CheckClose(Sampler().Infer<Bernoulli>(a).ProbTrue(), 1.0 / 3, 0.04);

  const auto x = draw::Gaussian(0, 1), y = draw::Gaussian(0, 1);
  ConstrainTrue(x - y > 4);
  const Grid grid({4, 14}, [](double gap) { return LogNormal(gap, 0, 2); });
  CheckSampled(Sampler().Infer<Gaussian>(x), {grid.First().Mean() / 2, 0.5 + grid.First().Variance() / 4});
}

TEST_CASE("The count of a symmetric Dirichlet can be random") {
  const auto count = draw::GammaFromShapeAndRate(2, 1);
  draw::DirichletSymmetric(Range(3), count).Observe(Vector{0.2, 0.3, 0.5});
  const Grid grid({0, 40}, [](double x) {
    return LogGammaDensity(x, 2, 1) + (x - 1) * std::log(0.03) + std::lgamma(3 * x) - 3 * std::lgamma(x);
  });
  CheckSampled(Sampler().Infer<Gaussian>(count), grid.First());
  InferenceEngine engine;
  CheckClose(engine.LogEvidence(count), grid.LogMass(), 0.01);
  CHECK(engine.Report().algorithm == Algorithm::kVariationalMessagePassing);
}

TEST_CASE("A block repeated a whole number of times is that many copies") {
  const auto model = [](const auto& repeat) {
    auto skill = draw::Gaussian(0, 1);
    repeat([&] {
      const auto performance = draw::Gaussian(skill, 1);
      draw::Bernoulli(Logistic(performance)).Observe(true);
    });
    return skill;
  };
  const Range copy(3);
  const auto copied = model([&](const auto& body) { ForEach(copy, body); });
  const auto repeated = model([&](const auto& body) { Repeat(3, body); });
  for (const Algorithm algorithm : {Algorithm::kExpectationPropagation, Algorithm::kVariationalMessagePassing}) {
    InferenceEngine engine({.algorithm = algorithm});
    const auto expected = engine.Infer<Gaussian>(copied);
    CheckGaussian(engine.Infer<Gaussian>(repeated), expected.Mean(), expected.Variance(), kIterated);
    CheckClose(engine.LogEvidence(repeated), engine.LogEvidence(copied), kIterated);
  }
}

/// Runs VMP for a few sweeps, with and without pools and panels, which must not change any step.
template <typename Distribution, typename Array>
void CheckUnfusedAgrees(const Array& array, const std::string& helper,
                        const std::function<double(const Distribution&)>& summary) {
  InferenceEngine fused = Variational(4);
  InferenceEngine plain({.algorithm = Algorithm::kVariationalMessagePassing, .sweeps = 4, .fuse = false});
  const std::vector<Distribution> got = fused.Infer<Distribution>(array);
  const std::vector<Distribution> expected = plain.Infer<Distribution>(array);
  CHECK(fused.GeneratedSource().find(helper) != std::string::npos);
  CHECK(plain.GeneratedSource().find(helper) == std::string::npos);
  for (std::size_t i = 0; i < got.size(); ++i) CheckClose(summary(got[i]), summary(expected[i]));
  CheckClose(fused.LogEvidence(array), plain.LogEvidence(array));
}

TEST_CASE("Counts and outcomes through exp and logistic reach the peak of the bound") {
  const Range n(4);
  const auto x = draw::Gaussian(0, 1), y = draw::Gaussian(0, 1);
  const VariableArray<int> count(n);
  const VariableArray<bool> hit(n);
  ForEach(n, [&] {
    count[n] = draw::Poisson(Exp(x));
    hit[n] = draw::Bernoulli(Logistic(y));
  });
  count.Observe({0, 3, 5, 2});
  hit.Observe({true, true, false, true});
  InferenceEngine engine = Variational();
  // There the expected slope of the log density is zero, and its curvature is the precision.
  const auto of_x = engine.Infer<Gaussian>(x);
  const double rate = std::exp(of_x.Mean() + of_x.Variance() / 2);
  CheckGaussian(of_x, 10 - 4 * rate, 1 / (1 + 4 * rate), kIterated);
  CHECK(engine.GeneratedSource().find("ExpMeanField") != std::string::npos);
  const auto of_y = engine.Infer<Gaussian>(y);
  double chance = 0, spread = 0;
  for (int i = -80; i <= 80; ++i) {
    const double weight = 0.1 * std::exp(Gaussian(0, 1).LogDensity(0.1 * i));
    const double p = 1 / (1 + std::exp(-of_y.Mean() - 0.1 * i * std::sqrt(of_y.Variance())));
    chance += weight * p;
    spread += weight * p * (1 - p);
  }
  CheckGaussian(of_y, 3 - 4 * chance, 1 / (1 + 4 * spread), kIterated);
}

TEST_CASE("Only a formula that can hide no bump is averaged over a few nodes") {
  const auto is_plain = [](const auto& mean_of) {
    const auto x = draw::Gaussian(0, 1);
    draw::StudentT(4, mean_of(x), 1).Observe(1.0);
    InferenceEngine engine = Variational();
    engine.Infer<Gaussian>(x);
    return engine.GeneratedSource().find(".Plain()") != std::string::npos;
  };
  CHECK(is_plain([](const Variable<double>& x) { return 2 * Exp(x); }));
  CHECK_FALSE(is_plain([](const Variable<double>& x) { return Exp(-50 * Abs(x - 0.4)); }));
}

TEST_CASE("An Exponential may be observed at zero") {
  const Range n(2);
  const auto rate = draw::GammaFromShapeAndRate(2, 1);
  const VariableArray<double> wait(n);
  ForEach(n, [&] { wait[n] = draw::Exponential(rate); });
  wait.Observe({0.0, 1.5});
  InferenceEngine engine = Variational();
  CheckClose(engine.Infer<Gamma>(rate).Mean(), 4 / 2.5);
  CheckClose(engine.LogEvidence(rate), std::log(6 / std::pow(2.5, 4)));
  wait.Observe({-1.0, 1.5});
  CHECK_THROWS_WITH_AS(engine.Infer<Gamma>(rate), doctest::Contains("value of Exponential"), ValueError);
}

TEST_CASE("The weights of a regression converge to the exact means") {
  const Range n(11), k(2);
  std::vector<std::vector<double>> features;
  std::vector<double> targets;
  double xx = 1, xy = 0, yy = 1, xt = 0, yt = 0;  // The normal equations, with the prior.
  for (int i = 0; i < n.Size(); ++i) {
    const double a = std::sin(i), b = 1 + std::cos(2 * i), t = 0.3 * i;
    features.push_back({a, b});
    targets.push_back(t);
    xx += a * a, xy += a * b, yy += b * b, xt += a * t, yt += b * t;
  }
  const auto x = Observed(features, n, k);
  const VariableArray<double> w(k), y(n);
  ForEach(k, [&] { w[k] = draw::Gaussian(0, 1); });
  ForEach(n, [&] {
    const VariableArray<double> terms(k);
    ForEach(k, [&] { terms[k] = w[k] * x[n][k]; });
    y[n] = draw::Gaussian(Sum(terms), 1);
  });
  y.Observe(targets);
  const double determinant = xx * yy - xy * xy;
  const std::vector<Gaussian> got = Variational().Infer<Gaussian>(w);
  CheckGaussian(got[0], (yy * xt - xy * yt) / determinant, 1 / xx, 1e-6);
  CheckGaussian(got[1], (xx * yt - xy * xt) / determinant, 1 / yy, 1e-6);
  CheckSampled(Sampler().Infer<Gaussian>(w)[0], Gaussian((yy * xt - xy * yt) / determinant, yy / determinant));
  CheckUnfusedAgrees<Gaussian>(w, "Panel", &Gaussian::Mean);
}

TEST_CASE("A factorisation with a learned noise takes the same steps through panels") {
  const Range n(6), k(3), user(2), item(3);
  const VariableArray<double, 2> u(user, k), v(item, k);
  ForEach(user, [&] { ForEach(k, [&] { u[user][k] = draw::Gaussian(0.2, 1); }); });
  ForEach(item, [&] { ForEach(k, [&] { v[item][k] = draw::Gaussian(0.5, 2); }); });
  const VariableArray<double> precision(user), rating(n);
  ForEach(user, [&] { precision[user] = draw::GammaFromShapeAndRate(2, 1); });
  const auto who = Observed(std::vector{1, 0, 0, 1, 1, 0}, n), which = Observed(std::vector{0, 0, 1, 2, 0, 2}, n);
  ForEach(n, [&] {
    const VariableArray<double> terms(k);
    ForEach(k, [&] { terms[k] = u[who[n]][k] * v[which[n]][k]; });
    rating[n] = draw::GaussianFromMeanAndPrecision(Sum(terms), precision[who[n]]);
  });
  rating.Observe(std::vector<std::optional<double>>{2.0, -1.0, std::nullopt, 0.5, 3.0, 1.0});
  CheckUnfusedAgrees<Gamma>(precision, "Panel", [](const Gamma& each) { return each.Mean(); });
}

TEST_CASE("A mixture of Discretes takes the same steps through a pool") {
  const Range n(7), k(3), word(10);
  const VariableArray<Vector> words(k);
  const VariableArray<int> seen(n);
  ForEach(k, [&] { words[k] = draw::DirichletSymmetric(word, 0.5); });
  const auto shares = draw::Dirichlet({1, 2, 4});
  ForEach(n, [&] {
    const Variable<int> topic = draw::Discrete(shares);
    Switch(topic, [&] { seen[n] = draw::Discrete(words[topic]); });
  });
  seen.Observe({9, 0, 9, 4, 4, 9, 8});
  shares.InitialiseTo(Dirichlet({3, 1, 2}));
  CheckUnfusedAgrees<Dirichlet>(words, "CountPool", [](const Dirichlet& each) { return each.Mean()[9]; });
}

TEST_CASE("Four components with one precision are told apart from any seed") {
  modelc::Rng rng(1);
  std::vector<double> values(800);
  for (int row = 0; row < 800; ++row) values[row] = 5 * std::floor(row / 200.0) + rng.Normal();
  const Range n(800), k(4);
  const VariableArray<double> centre(k), value(n);
  const auto precision = draw::GammaFromShapeAndRate(1, 1);
  const auto shares = draw::DirichletSymmetric(k, 1.0);
  ForEach(k, [&] { centre[k] = draw::Gaussian(0, 100); });
  ForEach(n, [&] {
    const auto pick = draw::Discrete(shares);
    Switch(pick, [&] { value[n] = draw::GaussianFromMeanAndPrecision(centre[pick], precision); });
  });
  value.Observe(values);
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    InferenceEngine engine({.algorithm = Algorithm::kVariationalMessagePassing, .seed = seed});
    auto centres = engine.Infer<Gaussian>(centre);
    std::ranges::sort(centres, {}, [](const Gaussian& each) { return each.Mean(); });
    for (int i = 0; i < 4; ++i) CHECK(std::abs(centres[i].Mean() - 5 * i) < 0.3);
  }
}

}  // namespace
}  // namespace modelc::test
