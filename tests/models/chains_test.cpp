// Chains and trees, which are exact after one sweep.

#include <doctest/doctest.h>

#include <cmath>
#include <modelc/modelc.hpp>
#include <utility>
#include <vector>

#include "models/support/checks.hpp"
#include "models/support/random_data.hpp"

namespace modelc::test {
namespace {

TEST_CASE("A long chain keeps its range in any units") {
  const Range t(2000);
  const Variable<double> variance = Observed(1.0);
  const VariableArray<double> x(t), y(t);
  ForEach(t, [&] {
    If(t == 0, [&] { x[t] = draw::Gaussian(0, variance); }).Else([&] { x[t] = draw::Gaussian(x[t - 1], variance); });
    y[t] = draw::Gaussian(x[t], variance);
  });
  InferenceEngine engine({.algorithm = Algorithm::kExpectationPropagation});
  for (const double unit : {1.0, 1e-40, 1e40}) {
    variance.Observe(unit * unit);
    y.Observe(std::vector(2000, 3 * unit));
    // Each side sends the variance v, for which v = 1 + 1 / (1 + 1 / v), so the middle has 1 / sqrt(5).
    const Gaussian middle = engine.Infer<Gaussian>(x)[1000];
    CheckClose(middle.Mean() / unit, 3);
    CheckClose(middle.Variance() / (unit * unit), 1 / std::sqrt(5));
    CheckOneExactSweep(engine);
  }
}

/// x[t] ~ N(gain[t] * x[t + step], 0.5), starting from the end that has no such neighbour.
void CheckGaussianChain(int step) {
  const Range t(0);
  const Variable<int> start = Observed(0);
  const auto gain = Data<double>(t);
  const VariableArray<double> x(t), y(t);
  ForEach(t, [&] {
    If(t == start, [&] { x[t] = draw::Gaussian(1, 2); }).Else([&] {
      x[t] = draw::Gaussian(gain[t] * (step < 0 ? x[t - 1] : x[t + 1]), 0.5);
    });
    y[t] = draw::Gaussian(x[t], 1);
  });

  ForSeeds(30, [&](Rng& rng) {
    const int size = rng.Bool() ? rng.Int(0, 3) : rng.Int(4, 30);
    const int first = step < 0 ? 0 : size - 1;
    const auto gains = rng.Reals(size, -1.2, 1.2);
    const auto values = rng.WithGaps(rng.Reals(size));
    t.Resize(size);
    start.Observe(first);
    gain.Observe(gains);
    y.Observe(values);

    Comparison check(
        [&](World& w) {
          std::vector<Linear> xs(size);
          for (int i = first; i >= 0 && i < size; i -= step) {
            xs[i] = i == first ? w.Normal(1, 2) : w.Normal(gains[i] * xs[i + step], 0.5);
          }
          for (int i = 0; i < size; ++i) w.Record("y", w.Draw(w.Record("x", xs[i]), 1, values[i]));
        },
        kRounding);
    check.Marginals(x, "x");
    check.OneExactSweep();
    check.Marginals(y, "y");
    check.Evidence(x);
  });
}

TEST_CASE("A Gaussian chain over t - 1") { CheckGaussianChain(-1); }

TEST_CASE("A Gaussian chain over t + 1") { CheckGaussianChain(+1); }

TEST_CASE("A chain may define x[t + 1] from x[t], and x[0] outside the plate") {
  const Range t(1);
  const Variable<int> last = Observed(0);
  const VariableArray<double> x(t), y(t);
  x[0] = draw::Gaussian(0, 1);
  ForEach(t, [&] {
    If(t < last, [&] { x[t + 1] = draw::Gaussian(x[t] + 0.25, 0.5); });
    y[t] = draw::Gaussian(x[t], 1);
  });

  ForSeeds(10, [&](Rng& rng) {
    const auto values = rng.Reals(rng.Int(1, 12));
    t.Resize(values.size());
    last.Observe(Length(values) - 1);
    y.Observe(values);

    Comparison check(
        [&](World& w) {
          Linear state = w.Normal(0, 1);
          for (const double value : values) {
            w.Observe(w.Record("x", state), 1, value);
            state = w.Normal(state + 0.25, 0.5);
          }
        },
        kRounding);
    check.Marginals(x, "x");
    check.OneExactSweep();
    check.Evidence(x);
  });
}

TEST_CASE("A chain may have a plate of its own for its steps, in either direction") {
  for (const bool forwards : {true, false}) {
    const Range t(1), step(0);
    const Variable<int> root = Observed(0);
    const VariableArray<double> x(t), y(t);
    x[root] = draw::Gaussian(0, 1);
    ForEach(step, [&] {
      if (forwards) x[step + 1] = draw::Gaussian(x[step] + 0.25, 0.5);
      if (!forwards) x[step] = draw::Gaussian(x[step + 1] + 0.25, 0.5);
    });
    ForEach(t, [&] { y[t] = draw::Gaussian(x[t], 1); });

    ForSeeds(10, [&](Rng& rng) {
      const auto values = rng.Reals(rng.Int(1, 5));
      t.Resize(values.size());
      step.Resize(values.size() - 1);
      root.Observe(forwards ? 0 : Length(values) - 1);
      y.Observe(values);
      Comparison check(
          [&](World& w) {
            std::vector states{w.Normal(0, 1)};
            while (states.size() < values.size()) states.push_back(w.Normal(states.back() + 0.25, 0.5));
            if (!forwards) std::ranges::reverse(states);
            for (std::size_t i = 0; i < values.size(); ++i) w.Observe(w.Record("x", states[i]), 1, values[i]);
          },
          kRounding);
      check.Marginals(x, "x");
      check.Evidence(x);
    });
  }
}

TEST_CASE("Some states of a chain are themselves observed") {
  const Range t(0);
  const VariableArray<double> x(t);
  ForEach(t, [&] {
    If(t > 0, [&] { x[t] = draw::Gaussian(0.8 * x[t - 1], 0.5); }).Else([&] { x[t] = draw::Gaussian(0, 1); });
  });

  ForSeeds(30, [&](Rng& rng) {
    const auto values = rng.WithGaps(rng.Reals(rng.Int(1, 15)));
    t.Resize(values.size());
    x.Observe(values);

    Comparison check(
        [&](World& w) {
          Linear state;
          for (int i = 0; i < Length(values); ++i)
            state = w.Record("x", w.Draw(0.8 * state, i > 0 ? 0.5 : 1, values[i]));
        },
        kRounding);
    check.Marginals(x, "x");
    check.OneExactSweep();
    check.Evidence(x);
  });
}

TEST_CASE("Chains of different lengths start from one shared variable") {
  const Range series(0);
  const auto length = Data<int>(series);
  const Range t(length[series]);
  const Variable<double> origin = draw::Gaussian(0, 2);
  const VariableArray<double, 2> x(series, t), y(series, t);
  ForEach(series, [&] {
    ForEach(t, [&] {
      If(t == 0, [&] { x[series][t] = draw::Gaussian(origin, 0.5); }).Else([&] {
        x[series][t] = draw::Gaussian(x[series][t - 1], 0.5);
      });
      y[series][t] = draw::Gaussian(x[series][t], 1);
    });
  });

  ForSeeds(30, [&](Rng& rng) {
    const auto values = rng.Rows(rng.Ints(rng.Int(0, 10), 0, 6));
    series.Resize(values.size());
    length.Observe(Lengths(values));
    y.Observe(values);

    Comparison check(
        [&](World& w) {
          const Linear first = w.Record("origin", w.Normal(0, 2));
          for (const auto& row : values) {
            Linear state = first;
            for (const double value : row) {
              state = w.Record("x", w.Normal(state, 0.5));
              w.Observe(state, 1, value);
            }
          }
        },
        kRounding);
    check.Marginals(x, "x");
    check.OneExactSweep();
    check.Marginals(origin, "origin");
    check.Evidence(x);
  });
}

TEST_CASE("A chain over t - 1 and t - 2 is loopy and has exact means") {
  const Range t(0);
  const VariableArray<double> x(t), y(t);
  ForEach(t, [&] {
    If(t < 2, [&] { x[t] = draw::Gaussian(0, 1); }).Else([&] {
      x[t] = draw::Gaussian(0.6 * x[t - 1] - 0.3 * x[t - 2], 1);
    });
    y[t] = draw::Gaussian(x[t], 1);
  });

  ForSeeds(15, [&](Rng& rng) {
    const auto values = rng.Reals(rng.Int(4, 30));
    t.Resize(values.size());
    y.Observe(values);

    Comparison check([&](World& w) {
      std::vector<Linear> xs(values.size());
      for (int i = 0; i < Length(values); ++i) {
        xs[i] = w.Record("x", w.Normal(i < 2 ? 0 : 0.6 * xs[i - 1] - 0.3 * xs[i - 2], 1));
        w.Observe(xs[i], 1, values[i]);
      }
    });
    check.Means(x, "x");
    CHECK_FALSE(check.Engine().Report().exact);
  });
}

TEST_CASE("A hidden Markov model with tables of probabilities and missing symbols") {
  const Range t(0), state(1), symbol(1);
  const auto initial = Data<double>(state);
  const auto move = Data<double>(state, state), emit = Data<double>(state, symbol);
  const VariableArray<int> z(t), y(t);
  ForEach(t, [&] {
    If(t == 0, [&] { z[t] = draw::Discrete(initial); }).Else([&] { z[t] = draw::Discrete(move[z[t - 1]]); });
    y[t] = draw::Discrete(emit[z[t]]);
  });

  ForSeeds(30, [&](Rng& rng) {
    const int states = rng.Int(1, 4);
    const int symbols = rng.Int(2, 3);
    const auto initials = rng.Simplex(states, 0.3);
    const auto moves = rng.Table(states, states, 0.3);
    const auto emits = rng.Table(states, symbols);
    const auto values = rng.WithGaps(rng.Ints(rng.Int(1, 5), 0, symbols - 1));
    t.Resize(values.size());
    state.Resize(states);
    symbol.Resize(symbols);
    initial.Observe(initials);
    move.Observe(moves);
    emit.Observe(emits);
    y.Observe(values);

    Comparison check(
        [&](World& w) {
          int now = 0;
          for (int i = 0; i < Length(values); ++i) {
            now = w.Record("z", w.Choose(i == 0 ? initials : moves[now]));
            w.Record("y", w.Draw(emits[now], values[i]));
          }
        },
        kRounding);
    check.Marginals(z, "z");
    check.OneExactSweep();
    check.Marginals(y, "y");
    check.Evidence(z);
  });
}

TEST_CASE("A hidden Markov model with an array of Discrete, Switch and Gaussian readings") {
  const Range t(0), state(3);
  const auto move = Data<Discrete>(state);
  const auto level = Data<double>(state);
  const VariableArray<int> z(t);
  const VariableArray<double> y(t);
  ForEach(t, [&] {
    If(t == 0, [&] { z[t] = draw::DiscreteUniform(state); }).Else([&] {
      Switch(z[t - 1], [&] { z[t] = draw::Random(move[z[t - 1]]); });
    });
    Switch(z[t], [&] { y[t] = draw::Gaussian(level[z[t]], 0.5); });
  });

  ForSeeds(20, [&](Rng& rng) {
    const auto moves = rng.Table(3, 3, 0.3);
    const auto levels = rng.Reals(3);
    const auto values = rng.Reals(rng.Int(1, 6));
    t.Resize(values.size());
    move.Observe(Tabulate(3, [&](int i) { return Discrete(moves[i]); }));
    level.Observe(levels);
    y.Observe(values);

    Comparison check(
        [&](World& w) {
          std::vector<double> probs(3, 1.0 / 3);
          for (const double value : values) {
            const int now = w.Record("z", w.Choose(probs));
            w.Observe(levels[now], 0.5, value);
            probs = moves[now];
          }
        },
        kRounding);
    check.Marginals(z, "z");
    check.OneExactSweep();
    check.Evidence(z);
  });
}

/// A forest whose nodes are numbered at random, so that a parent may come after its child.
struct Forest {
  Forest(Rng& rng, int size) : order(rng.Permutation(size)), parent(size, -1) {
    for (int i = 1; i < size; ++i) {
      if (rng.Bool(0.9)) parent[order[i]] = order[rng.Int(0, i - 1)];
    }
  }

  std::vector<int> order;   ///< Parents before their children.
  std::vector<int> parent;  ///< -1 for a root.
};

TEST_CASE("A Gaussian forest given by an array of parents") {
  const Range node(0);
  const auto parent = Data<int>(node);
  const VariableArray<double> x(node), y(node);
  ForEach(node, [&] {
    If(parent[node] < 0, [&] { x[node] = draw::Gaussian(0, 2); }).Else([&] {
      x[node] = draw::Gaussian(0.9 * x[parent[node]], 0.5);
    });
    y[node] = draw::Gaussian(x[node], 1);
  });

  ForSeeds(40, [&](Rng& rng) {
    const int size = rng.Int(1, 40);
    const Forest forest(rng, size);
    const auto values = rng.WithGaps(rng.Reals(size));
    node.Resize(size);
    parent.Observe(forest.parent);
    y.Observe(values);

    Comparison check(
        [&](World& w) {
          std::vector<Linear> xs(size);
          for (const int i : forest.order) {
            xs[i] = forest.parent[i] < 0 ? w.Normal(0, 2) : w.Normal(0.9 * xs[forest.parent[i]], 0.5);
          }
          for (int i = 0; i < size; ++i) w.Draw(w.Record("x", xs[i]), 1, values[i]);
        },
        kRounding);
    check.Marginals(x, "x");
    check.OneExactSweep();
    check.Evidence(x);
  });
}

TEST_CASE("A discrete forest given by an array of parents, with some nodes observed") {
  const Range node(0), state(3);
  const auto parent = Data<int>(node);
  const auto table = Data<double>(state, state);
  const VariableArray<int> z(node);
  ForEach(node, [&] {
    If(parent[node] < 0, [&] { z[node] = draw::Discrete(state, {0.2, 0.3, 0.5}); }).Else([&] {
      z[node] = draw::Discrete(table[z[parent[node]]]);
    });
  });

  ForSeeds(30, [&](Rng& rng) {
    const int size = rng.Int(1, 10);
    const Forest forest(rng, size);
    const auto rows = rng.Table(3, 3);
    const auto values = rng.WithGaps(rng.Ints(size, 0, 2));
    node.Resize(size);
    parent.Observe(forest.parent);
    table.Observe(rows);
    z.Observe(values);

    Comparison check(
        [&](World& w) {
          std::vector<int> zs(size);
          for (const int i : forest.order) {
            zs[i] = w.Draw(forest.parent[i] < 0 ? std::vector{0.2, 0.3, 0.5} : rows[zs[forest.parent[i]]], values[i]);
          }
          for (const int value : zs) w.Record("z", value);
        },
        kRounding);
    check.Marginals(z, "z");
    check.OneExactSweep();
    check.Evidence(z);
  });
}

/// The edges of a random forest, in any order and either direction.
struct Edges {
  Edges(Rng& rng, int nodes) {
    const Forest forest(rng, nodes);
    for (int child = 0; child < nodes; ++child) {
      if (forest.parent[child] < 0) continue;
      from.push_back(child);
      to.push_back(forest.parent[child]);
      if (rng.Bool()) std::swap(from.back(), to.back());
    }
  }

  std::vector<int> from;
  std::vector<int> to;
};

TEST_CASE("A Gaussian forest given by arrays of edges") {
  const Range node(0), edge(0);
  const auto from = Data<int>(edge), to = Data<int>(edge);
  const VariableArray<double> x(node), gap(edge);
  ForEach(node, [&] { x[node] = draw::Gaussian(0, 4); });
  ForEach(edge, [&] { gap[edge] = draw::Gaussian(x[to[edge]] - x[from[edge]], 0.3); });

  ForSeeds(40, [&](Rng& rng) {
    const int size = rng.Int(1, 40);
    const Edges edges(rng, size);
    const auto gaps = rng.Reals(Length(edges.from));
    node.Resize(size);
    edge.Resize(gaps.size());
    from.Observe(edges.from);
    to.Observe(edges.to);
    gap.Observe(gaps);

    Comparison check(
        [&](World& w) {
          const auto xs = Tabulate(size, [&](int) { return w.Record("x", w.Normal(0, 4)); });
          for (int e = 0; e < Length(gaps); ++e) w.Observe(xs[edges.to[e]] - xs[edges.from[e]], 0.3, gaps[e]);
        },
        kRounding);
    check.Marginals(x, "x");
    check.OneExactSweep();
    check.Evidence(x);
  });
}

TEST_CASE("An Ising model is exact on a forest, and not once an edge closes a loop") {
  const Range node(0), edge(0);
  const auto from = Data<int>(edge), to = Data<int>(edge);
  const auto field = Data<double>(node);
  const auto agree = Data<Bernoulli>(edge);
  const VariableArray<bool> spin(node);
  ForEach(node, [&] { spin[node] = draw::Bernoulli(field[node]); });
  ForEach(edge, [&] { ConstrainEqualRandom(spin[from[edge]] == spin[to[edge]], agree[edge]); });
  const auto observe = [&](const Edges& edges, const std::vector<double>& fields, const std::vector<double>& bonds) {
    node.Resize(fields.size());
    edge.Resize(bonds.size());
    from.Observe(edges.from);
    to.Observe(edges.to);
    field.Observe(fields);
    agree.Observe(Tabulate(Length(bonds), [&](int e) { return Bernoulli(bonds[e]); }));
  };

  ForSeeds(30, [&](Rng& rng) {
    const auto fields = rng.Reals(rng.Int(1, 10), 0.1, 0.9);
    Edges edges(rng, Length(fields));
    const auto bonds = rng.Reals(Length(edges.from), 0.1, 0.9);
    observe(edges, fields, bonds);

    Comparison check(
        [&](World& w) {
          const auto spins = Tabulate(Length(fields), [&](int i) { return w.Record("spin", w.Flip(fields[i])); });
          for (int e = 0; e < Length(bonds); ++e) {
            w.Weigh(spins[edges.from[e]] == spins[edges.to[e]] ? bonds[e] : 1 - bonds[e]);
          }
        },
        kRounding);
    check.Marginals(spin, "spin");
    check.OneExactSweep();
    check.Evidence(spin);

    edges.from = {0, 1, 2};
    edges.to = {1, 2, 0};
    observe(edges, rng.Reals(3, 0.1, 0.9), rng.Reals(3, 0.6, 0.9));
    check.Engine().Infer<Bernoulli>(spin);
    CHECK(check.Engine().Report().converged);
    CHECK_FALSE(check.Engine().Report().exact);
  });
}

TEST_CASE("A chain of eight states needs no logs while no weight is too small for a double") {
  const Range t(50), state(8);
  const auto level = Observed(std::vector{0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0}, state);
  const auto move = Observed(std::vector(8, std::vector(8, 0.125)), state, Range(8));
  const VariableArray<int> z(t);
  const VariableArray<double> y(t);
  ForEach(t, [&] {
    If(t == 0, [&] { z[t] = draw::DiscreteUniform(state); }).Else([&] {
      Switch(z[t - 1], [&] { z[t] = draw::Discrete(move[z[t - 1]]); });
    });
    Switch(z[t], [&] { y[t] = draw::Gaussian(level[z[t]], 1); });
  });
  y.Observe(std::vector(50, -3.0));
  InferenceEngine engine({.algorithm = Algorithm::kBeliefPropagation});
  engine.Infer<Discrete>(z);
  CHECK(engine.Report().programs == 1);
}

}  // namespace
}  // namespace modelc::test
