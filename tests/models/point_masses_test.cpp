// Point masses and hard zeros, where dividing one message by another fails.

#include <doctest/doctest.h>

#include <cmath>
#include <modelc/modelc.hpp>
#include <vector>

#include "models/support/checks.hpp"
#include "models/support/random_data.hpp"

namespace modelc::test {
namespace {

TEST_CASE("Any variance or gain along a chain may be zero") {
  const Range t(0);
  const auto gain = Data<double>(t), drift = Data<double>(t);
  const VariableArray<double> x(t), y(t);
  ForEach(t, [&] {
    If(t == 0, [&] { x[t] = draw::Gaussian(1, drift[t]); }).Else([&] {
      x[t] = draw::Gaussian(gain[t] * x[t - 1] + 0.5, drift[t]);
    });
    y[t] = draw::Gaussian(x[t], 1);
  });

  ForSeeds(40, [&](Rng& rng) {
    const int size = rng.Int(1, 10);
    const auto gains = Tabulate(size, [&](int) { return rng.Bool(0.3) ? 0 : rng.Real(0.5, 1.5); });
    const auto drifts = Tabulate(size, [&](int) { return rng.Bool() ? 0 : rng.Variance(); });
    const auto values = rng.WithGaps(rng.Reals(size));
    t.Resize(size);
    gain.Observe(gains);
    drift.Observe(drifts);
    y.Observe(values);

    Comparison check(
        [&](World& w) {
          Linear state;
          for (int i = 0; i < size; ++i) {
            state = w.Record("x", w.Normal(i == 0 ? 1 : gains[i] * state + 0.5, drifts[i]));
            w.Draw(state, 1, values[i]);
          }
        },
        kRounding);
    check.Marginals(x, "x");
    check.OneExactSweep();
    check.Evidence(x);
  });
}

TEST_CASE("One reading among many has no noise") {
  const Range n(0);
  const auto noise = Data<double>(n);
  const Variable<double> mean = draw::Gaussian(0, 2);
  const VariableArray<double> y(n);
  ForEach(n, [&] { y[n] = draw::Gaussian(mean, noise[n]); });
  const Variable<double> next = draw::Gaussian(mean, 1);

  ForSeeds(20, [&](Rng& rng) {
    const auto values = rng.Reals(rng.Int(1, 30));
    auto noises = rng.Variances(Length(values));
    noises[rng.Int(0, Length(values) - 1)] = 0;
    n.Resize(values.size());
    noise.Observe(noises);
    y.Observe(values);

    Comparison check(
        [&](World& w) {
          const Linear m = w.Record("mean", w.Normal(0, 2));
          for (int i = 0; i < Length(values); ++i) w.Observe(m, noises[i], values[i]);
          w.Record("next", w.Normal(m, 1));
        },
        kRounding);
    check.Marginals(mean, "mean");
    check.Marginals(next, "next");
    check.Evidence(mean);
  });
}

TEST_CASE("A shared prior may be a point mass in one call and not in the next") {
  const Range n(3);
  const Variable<Gaussian> prior = Observed(Gaussian(0, 1));
  const Variable<double> mean = draw::Random(prior);
  const VariableArray<double> x(n);
  ForEach(n, [&] {
    x[n] = draw::Gaussian(mean, 1);
    draw::Gaussian(x[n], 1).Observe(2.0);
  });
  InferenceEngine engine;
  for (const double variance : {1.0, 0.0, 1e-12, 0.0, 3.0}) {
    CAPTURE(variance);
    prior.Observe(Gaussian(0.5, variance));
    const Posterior exact = Enumerate([&](World& w) {
      const Linear m = w.Record("mean", w.Normal(0.5, variance));
      for (int i = 0; i < 3; ++i) w.Observe(w.Record("x", w.Normal(m, 1)), 1, 2);
    });
    CheckMarginals(InferFlat(engine, mean), exact.marginals.at("mean"), kRounding);
    CheckMarginals(InferFlat(engine, x), exact.marginals.at("x"), kRounding);
    CheckClose(engine.LogEvidence(mean), exact.log_evidence);
  }
}

TEST_CASE("Literal zeros make point masses too") {
  const Variable<double> x = draw::Gaussian(1, 2);
  const Variable<double> nothing = 0 * x;
  const Variable<double> copy = draw::Gaussian(x, 0);
  draw::Gaussian(nothing + draw::Gaussian(3, 0), 1).Observe(5.0);
  InferenceEngine engine;
  CHECK(engine.Infer<Gaussian>(nothing) == Gaussian::PointMass(0));
  CheckGaussian(engine.Infer<Gaussian>(copy), 1, 2);
  CheckClose(engine.LogEvidence(x), LogNormal(5, 3, 1));
}

TEST_CASE("An observed sum pins its last uncertain term") {
  const Range n(0);
  const auto spread = Data<double>(n);
  const VariableArray<double> x(n);
  ForEach(n, [&] { x[n] = draw::Gaussian(n, spread[n]); });
  ConstrainEqual(Sum(x), 4.0);

  ForSeeds(20, [&](Rng& rng) {
    auto spreads = Tabulate(rng.Int(1, 6), [&](int) { return rng.Bool(0.7) ? 0 : rng.Variance(); });
    spreads[rng.Int(0, Length(spreads) - 1)] = 1.5;
    n.Resize(spreads.size());
    spread.Observe(spreads);

    Comparison check(
        [&](World& w) {
          Linear sum;
          for (int i = 0; i < Length(spreads); ++i) sum += w.Record("x", w.Normal(i, spreads[i]));
          w.Observe(sum, 0, 4);
        },
        kRounding);
    check.Marginals(x, "x");
    check.Evidence(x);
  });
}

TEST_CASE("Spike and slab") {
  const Range n(0);
  const auto rate = Data<double>(n);
  const VariableArray<bool> active(n);
  const VariableArray<double> effect(n), y(n);
  ForEach(n, [&] {
    active[n] = draw::Bernoulli(rate[n]);
    If(active[n], [&] { effect[n] = draw::Gaussian(0, 4); }).Else([&] { effect[n] = 0; });
    y[n] = draw::Gaussian(effect[n], 0.5);
  });

  ForSeeds(30, [&](Rng& rng) {
    const auto rates = Tabulate(rng.Int(1, 9), [&](int) { return rng.Bool(0.3) ? rng.Int(0, 1) : rng.Prob(); });
    const auto values = rng.WithGaps(rng.Reals(Length(rates), -5, 5));
    n.Resize(rates.size());
    rate.Observe(rates);
    y.Observe(values);

    Comparison check([&](World& w) {
      for (int i = 0; i < Length(rates); ++i) {
        const bool on = w.Record("active", w.Flip(rates[i]));
        w.Draw(w.Record("effect", on ? w.Normal(0, 4) : 0), 0.5, values[i]);
      }
    });
    check.Marginals(active, "active");
    check.Marginals(effect, "effect");
    check.Evidence(effect);
  });
}

TEST_CASE("Zeros belong to the branch that requires them, and not to a Gamma whose density is infinite there") {
  const Range n(6);
  const VariableArray<double> amount = Observed(std::vector<double>{0, 1.2, 0, 2, 0.7, 0}, n);
  const Variable<double> share = draw::Beta(1, 1);
  ForEach(n, [&] {
    If(draw::Bernoulli(share), [&] { ConstrainTrue(amount[n] == 0.0); }).Else([&] {
      ConstrainEqual(draw::GammaFromShapeAndRate(0.8, 1), amount[n]);
    });
  });
  const auto posterior = InferenceEngine({.algorithm = Algorithm::kExpectationPropagation}).Infer<Beta>(share);
  CHECK(posterior.A() == doctest::Approx(4));
  CHECK(posterior.B() == doctest::Approx(4));
}

TEST_CASE("A point mass enters a random gate") {
  const Variable<double> x = draw::Random(Gaussian::PointMass(1.5));
  const Variable<bool> near = draw::Bernoulli(0.5);
  If(near, [&] { draw::Gaussian(x, 1).Observe(1.0); }).Else([&] { draw::Gaussian(x, 9).Observe(1.0); });
  Comparison check([](World& w) { w.Observe(w.Record("x", Linear(1.5)), w.Record("near", w.Flip(0.5)) ? 1 : 9, 1); });
  check.Marginals(near, "near");
  check.Marginals(x, "x");
  check.Evidence(x);
}

TEST_CASE("A comparison of a point mass is certain") {
  const Variable<Gaussian> prior = Observed(Gaussian::PointMass(0));
  const Variable<double> x = draw::Random(prior);
  const Variable<bool> above = x > 1, at_least = x >= 1;
  InferenceEngine engine;
  for (const double value : {0.0, 1.0, 2.0}) {
    CAPTURE(value);
    prior.Observe(Gaussian::PointMass(value));
    CHECK(engine.Infer<Bernoulli>(above).ProbTrue() == (value > 1 ? 1 : 0));
    CHECK(engine.Infer<Bernoulli>(at_least).ProbTrue() == (value >= 1 ? 1 : 0));
  }
}

TEST_CASE("Many readings rule out states of one variable through zeros in a table") {
  const Range k(5), symbol(3), n(0);
  const auto table = Data<double>(k, symbol);
  const Variable<int> z = draw::DiscreteUniform(k);
  const VariableArray<int> y(n);
  ForEach(n, [&] { y[n] = draw::Discrete(table[z]); });

  ForSeeds(40, [&](Rng& rng) {
    const auto rows = rng.Table(5, 3, 0.4);
    const std::vector<double>& truth = rows[rng.Int(0, 4)];
    const auto possible_symbol = [&](int) {
      int value = rng.Int(0, 2);
      while (truth[value] == 0) value = (value + 1) % 3;
      return value;
    };
    const auto values = rng.WithGaps(Tabulate(rng.Int(0, 10), possible_symbol));
    n.Resize(values.size());
    table.Observe(rows);
    y.Observe(values);

    Comparison check(
        [&](World& w) {
          const int state = w.Record("z", w.Choose(std::vector(5, 0.2)));
          for (const auto& value : values) w.Record("y", w.Draw(rows[state], value));
        },
        kRounding);
    check.Marginals(z, "z");
    check.Marginals(y, "y");
    check.Evidence(z);
  });
}

TEST_CASE("Certainty travels round a loop of equalities") {
  const Range node(6);
  const auto prior = Observed(std::vector{0.5, 0.2, 0.3, 1.0, 0.4, 0.1}, node);
  const VariableArray<bool> b(node);
  ForEach(node, [&] { b[node] = draw::Bernoulli(prior[node]); });
  ForEach(node, [&] { ConstrainEqual(b[node], b[(node + 1) % 6]); });
  InferenceEngine engine;
  CheckMarginals(InferFlat(engine, b), Flatten(std::vector(6, Bernoulli(1))), kRounding);
  CheckClose(engine.LogEvidence(b), std::log(0.5 * 0.2 * 0.3 * 0.4 * 0.1), kIterated);
}

}  // namespace
}  // namespace modelc::test
