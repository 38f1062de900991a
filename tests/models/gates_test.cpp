// Gates on known and random conditions, nested with each other and with plates.

#include <doctest/doctest.h>

#include <modelc/modelc.hpp>
#include <vector>

#include "models/support/checks.hpp"
#include "models/support/random_data.hpp"

namespace modelc::test {
namespace {

TEST_CASE("Known gates nest around and inside plates") {
  const Range n(0), m(0);
  const Variable<bool> enabled = Observed(true);
  const auto kind = Data<int>(n);
  const auto skip = Data<bool>(n, m);
  const auto reading = Data<double>(n, m);
  const Variable<double> mean = draw::Gaussian(0, 2);
  const VariableArray<double> x(n);
  ForEach(n, [&] {
    Case(kind[n], 0, [&] { x[n] = draw::Gaussian(mean, 1); });
    Case(kind[n], 1, [&] { x[n] = 2 * mean + 1; });
    Case(kind[n], 2, [&] { x[n] = draw::Gaussian(3, 0.5); });
  });
  If(enabled, [&] {
    ForEach(n,
            [&] { ForEach(m, [&] { IfNot(skip[n][m], [&] { draw::Gaussian(x[n], 1).Observe(reading[n][m]); }); }); });
  });

  ForSeeds(40, [&](Rng& rng) {
    const bool on = rng.Bool(0.8);
    const int columns = rng.Int(0, 3);
    const auto kinds = rng.Ints(rng.Int(0, 30), 0, 2);
    const auto skips = Tabulate(Length(kinds), [&](int) { return rng.Bools(columns); });
    const auto readings = rng.Rows(Lengths(skips));
    n.Resize(kinds.size());
    m.Resize(columns);
    enabled.Observe(on);
    kind.Observe(kinds);
    skip.Observe(skips);
    reading.Observe(readings);

    Comparison check(
        [&](World& w) {
          const Linear mu = w.Record("mean", w.Normal(0, 2));
          for (int i = 0; i < Length(kinds); ++i) {
            const std::vector<Linear> cases{w.Normal(mu, 1), 2 * mu + 1, w.Normal(3, 0.5)};
            const Linear value = w.Record("x", cases[kinds[i]]);
            for (int j = 0; j < columns; ++j) {
              if (on && !skips[i][j]) w.Observe(value, 1, readings[i][j]);
            }
          }
        },
        kRounding);
    check.Marginals(x, "x");
    check.OneExactSweep();
    check.Marginals(mean, "mean");
    check.Evidence(mean);
  });
}

TEST_CASE("SetTo defines a variable in random gates that nest three deep") {
  const Range k(3);
  const Variable<double> p = Observed(0.5), reading = Observed(0.0);
  const auto weight = Data<double>(k), centre = Data<double>(k);
  const Variable<bool> a = draw::Bernoulli(p), b = draw::Bernoulli(0.6);
  const Variable<int> c = draw::Discrete(weight);
  const Variable<double> x;
  If(a, [&] {
    IfNot(b, [&] { x.SetTo(draw::Gaussian(-1, 0.5)); }).Else([&] {
      Case(c, 0, [&] { x.SetTo(draw::Gaussian(2, 1)); });
      Case(c, 1, [&] { x.SetTo(1.5); });
      Case(c, 2, [&] { x.SetTo(draw::Gaussian(0, 1) + draw::Gaussian(1, 2)); });
    });
  }).Else([&] { Switch(c, [&] { x.SetTo(draw::Gaussian(centre[c], 2)); }); });
  draw::Gaussian(x, 1).Observe(reading);

  ForSeeds(30, [&](Rng& rng) {
    const double prob = rng.Bool(0.2) ? rng.Int(0, 1) : rng.Prob();
    const double value = rng.Real();
    const auto weights = rng.Simplex(3, 0.2);
    const auto centres = rng.Reals(3);
    p.Observe(prob);
    reading.Observe(value);
    weight.Observe(weights);
    centre.Observe(centres);

    Comparison check([&](World& w) {
      const bool first = w.Record("a", w.Flip(prob));
      const bool second = w.Record("b", w.Flip(0.6));
      const int third = w.Record("c", w.Choose(weights));
      const std::vector<Linear> cases{w.Normal(2, 1), 1.5, w.Normal(1, 3)};
      const Linear inner = second ? cases[third] : w.Normal(-1, 0.5);
      w.Observe(w.Record("x", first ? inner : w.Normal(centres[third], 2)), 1, value);
    });
    check.Marginals(a, "a");
    check.Marginals(b, "b");
    check.Marginals(c, "c");
    check.Marginals(x, "x");
    check.Evidence(x);
  });
}

TEST_CASE("A random gate compares two whole models, whose variables are reported given their branch") {
  const Range n(0);
  const VariableArray<double> y(n);
  const Variable<bool> walks = draw::Bernoulli(0.3);
  std::vector<VariableArray<double>> path;
  std::vector<Variable<double>> level;
  If(walks, [&] {
    const VariableArray<double>& x = path.emplace_back(n);
    ForEach(n, [&] {
      If(n == 0, [&] { x[n] = draw::Gaussian(0, 1); }).Else([&] { x[n] = draw::Gaussian(x[n - 1], 1); });
      y[n] = draw::Gaussian(x[n], 0.5);
    });
  }).Else([&] {
    level.push_back(draw::Gaussian(0, 2));
    ForEach(n, [&] { y[n] = draw::Gaussian(level[0], 1); });
  });

  ForSeeds(30, [&](Rng& rng) {
    const auto values = rng.Reals(rng.Int(0, 12));
    n.Resize(values.size());
    y.Observe(values);

    Comparison check([&](World& w) {
      if (w.Record("walks", w.Flip(0.3))) {
        Linear x;
        for (const double value : values) {
          x = w.Record("path", w.Normal(x, 1));
          w.Observe(x, 0.5, value);
        }
      } else {
        const Linear mean = w.Record("level", w.Normal(0, 2));
        for (const double value : values) w.Observe(mean, 1, value);
      }
    });
    check.Marginals(walks, "walks");
    check.Marginals(path[0], "path");
    check.Marginals(level[0], "level");
    check.Evidence(walks);
  });
}

TEST_CASE("A plate holds a random gate, which holds a jagged plate, which holds a known gate") {
  const Range group(0);
  const auto size = Data<int>(group);
  const Range item(size[group]);
  const auto precise = Data<bool>(group, item);
  const VariableArray<bool> active(group);
  const VariableArray<double> effect(group);
  const VariableArray<double, 2> y(group, item);
  ForEach(group, [&] {
    active[group] = draw::Bernoulli(0.4);
    effect[group] = draw::Gaussian(1, 2);
    If(active[group], [&] {
      ForEach(item, [&] {
        If(precise[group][item], [&] { y[group][item] = draw::Gaussian(effect[group], 0.3); }).Else([&] {
          y[group][item] = draw::Gaussian(effect[group], 2);
        });
      });
    }).Else([&] { ForEach(item, [&] { y[group][item] = draw::Gaussian(0, 1); }); });
  });

  ForSeeds(30, [&](Rng& rng) {
    const auto values = rng.Rows(rng.Ints(rng.Int(0, 9), 0, 4));
    const auto flags = Tabulate(Length(values), [&](int g) { return rng.Bools(Length(values[g])); });
    group.Resize(values.size());
    size.Observe(Lengths(values));
    precise.Observe(flags);
    y.Observe(values);

    Comparison check([&](World& w) {
      for (int g = 0; g < Length(values); ++g) {
        const bool on = w.Record("active", w.Flip(0.4));
        const Linear e = w.Record("effect", w.Normal(1, 2));
        for (int i = 0; i < Length(values[g]); ++i) {
          const double noise = flags[g][i] ? 0.3 : 2;
          w.Observe(on ? e : 0, on ? noise : 1, values[g][i]);
        }
      }
    });
    check.Marginals(active, "active");
    check.Marginals(effect, "effect");
    check.Evidence(active);
  });
}

TEST_CASE("A Switch holds a plate of random gates") {
  const Range k(1), n(0);
  const auto rate = Data<double>(k);
  const VariableArray<bool> faulty(n);
  const VariableArray<double> y(n);
  const Variable<int> regime = draw::DiscreteUniform(k);
  Switch(regime, [&] {
    ForEach(n, [&] {
      faulty[n] = draw::Bernoulli(rate[regime]);
      If(faulty[n], [&] { y[n] = draw::Gaussian(0, 9); }).Else([&] { y[n] = draw::Gaussian(regime, 0.5); });
    });
  });

  ForSeeds(30, [&](Rng& rng) {
    const auto rates = rng.Reals(rng.Int(1, 4), 0.05, 0.95);
    const auto values = rng.Reals(rng.Int(0, 7));
    k.Resize(rates.size());
    n.Resize(values.size());
    rate.Observe(rates);
    y.Observe(values);

    Comparison check([&](World& w) {
      const int r = w.Record("regime", w.Choose(std::vector(rates.size(), 1.0 / Length(rates))));
      for (const double value : values) {
        const bool bad = w.Record("faulty", w.Flip(rates[r]));
        w.Observe(bad ? 0 : r, bad ? 9 : 0.5, value);
      }
    });
    check.Marginals(regime, "regime");
    check.Marginals(faulty, "faulty");
    check.Evidence(regime);
  });
}

TEST_CASE("Gates in a plate share one random condition, which makes a tree") {
  const Range n(0);
  const auto test = Data<double>(n);
  const Variable<bool> ill = draw::Bernoulli(0.2);
  const VariableArray<bool> positive(n);
  ForEach(n, [&] {
    If(ill, [&] { positive[n] = draw::Bernoulli(test[n]); });
    IfNot(ill, [&] { positive[n] = draw::Bernoulli(0.1); });
  });

  ForSeeds(30, [&](Rng& rng) {
    const auto tests = rng.Reals(rng.Int(0, 20), 0.05, 0.6);
    const auto results = rng.WithGaps(rng.Bools(Length(tests), 0.25));
    n.Resize(tests.size());
    test.Observe(tests);
    positive.Observe(results);

    Comparison check(
        [&](World& w) {
          const bool is_ill = w.Record("ill", w.Flip(0.2));
          for (int i = 0; i < Length(tests); ++i) {
            const double p = is_ill ? tests[i] : 0.1;
            w.Record("positive", w.Draw({1 - p, p}, results[i]));
          }
        },
        kRounding);
    check.Marginals(ill, "ill");
    check.OneExactSweep();
    check.Marginals(positive, "positive");
    check.Evidence(ill);
  });
}

TEST_CASE("A condition is observed for some elements and random for others") {
  const Range n(0);
  const VariableArray<bool> high(n);
  const VariableArray<double> x(n), y(n);
  ForEach(n, [&] {
    high[n] = draw::Bernoulli(0.3);
    If(high[n], [&] { x[n] = draw::Gaussian(2, 1); }).Else([&] { x[n] = draw::Gaussian(-1, 0.5); });
    y[n] = draw::Gaussian(x[n], 1);
  });

  ForSeeds(30, [&](Rng& rng) {
    const auto labels = rng.WithGaps(rng.Bools(rng.Int(0, 12)));
    const auto values = rng.WithGaps(rng.Reals(Length(labels)));
    n.Resize(labels.size());
    high.Observe(labels);
    y.Observe(values);

    Comparison check([&](World& w) {
      for (int i = 0; i < Length(labels); ++i) {
        const bool up = w.Record("high", w.Draw({0.7, 0.3}, labels[i]) == 1);
        w.Draw(w.Record("x", up ? w.Normal(2, 1) : w.Normal(-1, 0.5)), 1, values[i]);
      }
    });
    check.Marginals(high, "high");
    check.Marginals(x, "x");
    check.Evidence(x);
  });
}

TEST_CASE("One gate in the middle of a Gaussian chain leaves all moments exact") {
  const Range t(0);
  const Variable<int> when = Observed(1);
  const Variable<bool> jumps = draw::Bernoulli(0.3);
  const VariableArray<double> x(t), y(t);
  ForEach(t, [&] {
    If(t == 0, [&] { x[t] = draw::Gaussian(0, 1); }).Else([&] {
      If(t == when, [&] {
        If(jumps, [&] { x[t] = draw::Gaussian(x[t - 1] + 1, 2); }).Else([&] { x[t] = draw::Gaussian(x[t - 1], 0.5); });
      }).Else([&] { x[t] = draw::Gaussian(x[t - 1], 0.5); });
    });
    y[t] = draw::Gaussian(x[t], 1);
  });

  ForSeeds(20, [&](Rng& rng) {
    const auto values = rng.Reals(rng.Int(2, 10));
    const int step = rng.Int(1, Length(values) - 1);
    t.Resize(values.size());
    when.Observe(step);
    y.Observe(values);

    Comparison check([&](World& w) {
      const bool jump = w.Record("jumps", w.Flip(0.3));
      Linear state = w.Normal(0, 1);
      for (int i = 0; i < Length(values); ++i) {
        if (i > 0) state = jump && i == step ? w.Normal(state + 1, 2) : w.Normal(state, 0.5);
        w.Observe(w.Record("x", state), 1, values[i]);
      }
    });
    check.Marginals(jumps, "jumps");
    check.Marginals(x, "x");
    check.Evidence(x);
  });
}

TEST_CASE("A variance may depend on a discrete variable") {
  const Variable<double> reading = Observed(0.0);
  const Variable<bool> noisy = draw::Bernoulli(0.25);
  const Variable<double> variance;
  If(noisy, [&] { variance.SetTo(10); }).Else([&] { variance.SetTo(0.5); });
  const Variable<double> x = draw::Gaussian(0, 1);
  draw::Gaussian(x, variance).Observe(reading);

  ForSeeds(10, [&](Rng& rng) {
    const double value = rng.Real(-6, 6);
    reading.Observe(value);
    Comparison check([&](World& w) {
      const bool loud = w.Record("noisy", w.Flip(0.25));
      w.Observe(w.Record("x", w.Normal(0, 1)), loud ? 10 : 0.5, value);
    });
    check.Marginals(noisy, "noisy");
    check.Marginals(x, "x");
    check.Evidence(x);
  });
}

TEST_CASE("A rate may be a number in one branch and a draw in the other") {
  const std::vector counts{0, 1, 4};
  const Range n(counts.size());
  const VariableArray<bool> active(n);
  const VariableArray<double> rate(n);
  const VariableArray<int> count(n);
  ForEach(n, [&] {
    active[n] = draw::Bernoulli(0.3);
    If(active[n], [&] { rate[n] = draw::GammaFromShapeAndRate(3, 1); }).Else([&] { rate[n] = 0.1; });
    count[n] = draw::Poisson(2 * rate[n]);
  });
  count.Observe(counts);
  const auto posteriors = InferenceEngine({.algorithm = Algorithm::kExpectationPropagation}).Infer<Bernoulli>(active);
  for (int i = 0; i < n.Size(); ++i) {
    const int k = counts[i];
    const double drawn = 0.3 * (k + 1) * (k + 2) / 2 * std::pow(2.0 / 3, k) / 27;
    const double fixed = 0.7 * std::exp(-0.2) * std::pow(0.2, k) / std::tgamma(k + 1);
    CHECK(posteriors[i].ProbTrue() == doctest::Approx(drawn / (drawn + fixed)).epsilon(1e-5));
  }
}

TEST_CASE("A probability that no branch gives is an error, and its row is not dropped") {
  const Range n(3);
  const VariableArray<int> group = Observed(std::vector{0, 1, 2}, n);
  const Variable<double> share = draw::Beta(1, 1);
  const VariableArray<double> chance(n);
  const VariableArray<bool> outcome(n);
  ForEach(n, [&] {
    If(group[n] == 0, [&] { chance[n] = share; });
    If(group[n] == 1, [&] { chance[n] = 0.5; });
    outcome[n] = draw::Bernoulli(chance[n]);
  });
  outcome.Observe({true, true, false});
  CHECK_THROWS_AS(InferenceEngine({.algorithm = Algorithm::kExpectationPropagation}).Infer<Beta>(share),
                  DefinitionError);
}

TEST_CASE("Nested branches may choose a probability, which a plate and a test then read") {
  const Range n(3);
  const Variable<bool> looks = draw::Bernoulli(0.8);
  const Variable<double> chance;
  If(looks, [&] { If(draw::Bernoulli(0.4), [&] { chance.SetTo(0.9); }).Else([&] { chance.SetTo(0.2); }); }).Else([&] {
    chance.SetTo(0.05);
  });
  const VariableArray<bool> missed(n);
  ForEach(n, [&] { missed[n] = draw::Bernoulli(1 - chance); });
  missed.Observe({true, false, true});
  const Variable<bool> keen = chance > 0.5;
  const double high = 0.32 * 0.9 * 0.01, middle = 0.48 * 0.2 * 0.64, low = 0.2 * 0.05 * 0.9025;
  InferenceEngine engine({.algorithm = Algorithm::kExpectationPropagation});
  CHECK(engine.Infer<Bernoulli>(looks).ProbTrue() == doctest::Approx((high + middle) / (high + middle + low)));
  CHECK(engine.Infer<Bernoulli>(keen).ProbTrue() == doctest::Approx(high / (high + middle + low)));
}

TEST_CASE("A comparison of Gaussians is a condition") {
  const Variable<double> bar = Observed(0.0);
  const Variable<double> x = draw::Gaussian(0.5, 2);
  const Variable<bool> above = x > bar;
  const Variable<int> grade;
  If(above, [&] { grade.SetTo(draw::Discrete({0.1, 0.3, 0.6})); }).Else([&] {
    grade.SetTo(draw::Discrete({0.7, 0.3}));
  });
  ConstrainTrue(grade > 0);

  ForSeeds(10, [&](Rng& rng) {
    const double height = rng.Real();
    bar.Observe(height);
    Comparison check([&](World& w) {
      const bool over = w.Record("above", w.IsPositive(w.Record("x", w.Normal(0.5, 2)) - height));
      w.Require(w.Record("grade", over ? w.Choose({0.1, 0.3, 0.6}) : w.Choose({0.7, 0.3})) > 0);
    });
    check.Marginals(x, "x");
    check.Marginals(above, "above");
    check.Marginals(grade, "grade");
    check.Evidence(x);
  });
}

}  // namespace
}  // namespace modelc::test
