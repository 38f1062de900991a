// Logic, comparisons and arithmetic on discrete variables, and tables of probabilities.

#include <doctest/doctest.h>

#include <cmath>
#include <functional>
#include <modelc/modelc.hpp>
#include <string>
#include <vector>

#include "models/support/checks.hpp"
#include "models/support/random_data.hpp"

namespace modelc::test {
namespace {

/// Soft evidence of strength `prob_true` on a boolean.
void Favour(World& w, bool value, double prob_true) { w.Weigh(value ? prob_true : 1 - prob_true); }

/// Checks one boolean function of two variables. `function` is generic, and so states both the model and the oracle.
template <typename Function>
void CheckLogic(const std::string& name, const Function& function) {
  INFO(name);
  const Variable<double> p = Observed(0.5), q = Observed(0.5);
  const Variable<Bernoulli> hint = Observed(Bernoulli());
  const Variable<bool> a = draw::Bernoulli(p), b = draw::Bernoulli(q);
  const Variable<bool> result = function(a, b);
  ConstrainEqualRandom(result, hint);

  ForSeeds(12, [&](Rng& rng) {
    const auto prob = [&] { return rng.Bool(0.3) ? rng.Int(0, 1) : rng.Prob(); };
    const std::vector<double> probs{prob(), prob(), rng.Prob()};
    p.Observe(probs[0]);
    q.Observe(probs[1]);
    hint.Observe(Bernoulli(probs[2]));
    Comparison check(
        [&](World& w) {
          const bool left = w.Record("a", w.Flip(probs[0]));
          const bool right = w.Record("b", w.Flip(probs[1]));
          Favour(w, w.Record("result", static_cast<bool>(function(left, right))), probs[2]);
        },
        kRounding);
    check.Marginals(a, "a");
    check.Marginals(b, "b");
    check.Marginals(result, "result");
    check.OneExactSweep();
    check.Evidence(a);
  });
}

TEST_CASE("Each logical operator") {
  CheckLogic("a & b", std::bit_and<>());
  CheckLogic("a | b", std::bit_or<>());
  CheckLogic("a ^ b", std::bit_xor<>());
  CheckLogic("a == b", std::equal_to<>());
  CheckLogic("!a != b", [](const auto& a, const auto& b) { return (!a) != b; });
  CheckLogic("a && !b", [](const auto& a, const auto& b) { return a && !b; });
  CheckLogic("!(a || b)", [](const auto& a, const auto& b) { return !(a || b); });
}

/// The same for a boolean function of two integers, whose numbers of states differ.
template <typename Function>
void CheckRelation(const std::string& name, const Function& function) {
  INFO(name);
  const Variable<Discrete> p = Observed(Discrete()), q = Observed(Discrete());
  const Variable<int> a = draw::Random(p), b = draw::Random(q);
  const Variable<bool> result = function(a, b);
  ConstrainEqualRandom(result, Bernoulli(0.85));

  ForSeeds(12, [&](Rng& rng) {
    const auto ps = rng.Simplex(rng.Int(1, 4), 0.2);
    const auto qs = rng.Simplex(rng.Int(1, 4), 0.2);
    p.Observe(Discrete(ps));
    q.Observe(Discrete(qs));
    Comparison check(
        [&](World& w) {
          const int left = w.Record("a", w.Choose(ps));
          const int right = w.Record("b", w.Choose(qs));
          Favour(w, w.Record("result", function(left, right)), 0.85);
        },
        kRounding);
    check.Marginals(a, "a");
    check.Marginals(b, "b");
    check.Marginals(result, "result");
    check.OneExactSweep();
    check.Evidence(a);
  });
}

TEST_CASE("Each comparison of random integers") {
  CheckRelation("a < b", std::less<>());
  CheckRelation("a <= b", std::less_equal<>());
  CheckRelation("a > b", std::greater<>());
  CheckRelation("a >= b", std::greater_equal<>());
  CheckRelation("a == b", std::equal_to<>());
  CheckRelation("a != b", std::not_equal_to<>());
}

TEST_CASE("Sums and differences of random integers, which may be negative on the way") {
  CheckRelation("a + b == 3", [](const auto& a, const auto& b) { return a + b == 3; });
  CheckRelation("a - b < 0", [](const auto& a, const auto& b) { return a - b < 0; });
  CheckRelation("a - 2 >= 1 - b", [](const auto& a, const auto& b) { return a - 2 >= 1 - b; });
}

TEST_CASE("An observed total of three integers") {
  const Range k(3);
  const auto prior = Data<Discrete>(k);
  const Variable<int> a = draw::Random(prior[0]), b = draw::Random(prior[1]), c = draw::Random(prior[2]);
  const Variable<int> partial = a + b;
  const Variable<int> total = partial + c;

  ForSeeds(20, [&](Rng& rng) {
    const auto priors = Tabulate(3, [&](int) { return rng.Simplex(rng.Int(2, 3)); });
    const int value = rng.Int(0, 3);
    prior.Observe(Tabulate(3, [&](int i) { return Discrete(priors[i]); }));
    total.Observe(value);
    Comparison check(
        [&](World& w) {
          const int first = w.Record("a", w.Choose(priors[0]));
          const int two = w.Record("partial", first + w.Choose(priors[1]));
          w.Require(two + w.Record("c", w.Choose(priors[2])) == value);
        },
        kRounding);
    check.Marginals(a, "a");
    check.Marginals(partial, "partial");
    check.Marginals(c, "c");
    check.OneExactSweep();
    check.Evidence(a);
  });
}

TEST_CASE("A table has two discrete parents") {
  const Range i(1), j(1), k(1), n(0);
  const auto table = Data<double>(i, j, k);
  const VariableArray<int> a(n), b(n), c(n);
  ForEach(n, [&] {
    a[n] = draw::DiscreteUniform(i);
    b[n] = draw::DiscreteUniform(j);
    c[n] = draw::Discrete(table[a[n]][b[n]]);
  });

  ForSeeds(20, [&](Rng& rng) {
    const auto sizes = rng.Ints(3, 1, 3);
    const auto tables = Tabulate(sizes[0], [&](int) { return rng.Table(sizes[1], sizes[2]); });
    const int count = rng.Int(1, 3);
    const auto as = rng.WithGaps(rng.Ints(count, 0, sizes[0] - 1));
    const auto cs = rng.WithGaps(rng.Ints(count, 0, sizes[2] - 1));
    i.Resize(sizes[0]);
    j.Resize(sizes[1]);
    k.Resize(sizes[2]);
    n.Resize(count);
    table.Observe(tables);
    a.Observe(as);
    c.Observe(cs);

    Comparison check(
        [&](World& w) {
          for (int row = 0; row < count; ++row) {
            const int first = w.Record("a", w.Draw(std::vector(sizes[0], 1.0 / sizes[0]), as[row]));
            const int second = w.Record("b", w.Choose(std::vector(sizes[1], 1.0 / sizes[1])));
            w.Record("c", w.Draw(tables[first][second], cs[row]));
          }
        },
        kRounding);
    check.Marginals(a, "a");
    check.Marginals(b, "b");
    check.Marginals(c, "c");
    check.OneExactSweep();
    check.Evidence(a);
  });
}

TEST_CASE("One step of a chain whose transitions are learned") {
  const Range from(3);
  const auto counts = Observed(std::vector<Vector>(3, Vector{1, 1, 1}), from);
  const auto start = Observed(Discrete::Uniform(3)), hint = Observed(Discrete::Uniform(3));
  const VariableArray<Vector> moves(from);
  ForEach(from, [&] { moves[from] = draw::Dirichlet(counts[from]); });
  const Variable<int> first = draw::Random(start);
  const Variable<int> second;
  Switch(first, [&] { second.SetTo(draw::Discrete(moves[first])); });
  ConstrainEqualRandom(second, hint);
  InferenceEngine engine({.algorithm = Algorithm::kExpectationPropagation});
  ForSeeds(5, [&](Rng& rng) {
    const auto rows = Tabulate(3, [&](int) { return Vector(rng.Variances(3)); });
    const std::vector<double> chances = rng.Simplex(3), weights = rng.Simplex(3);
    counts.Observe(rows);
    start.Observe(Discrete(chances));
    hint.Observe(Discrete(weights));
    const auto total = [&](int i) { return rows[i][0] + rows[i][1] + rows[i][2]; };
    const auto joint = [&](int i, int j) { return chances[i] * rows[i][j] / total(i) * weights[j]; };
    const auto leaving = [&](int i) { return joint(i, 0) + joint(i, 1) + joint(i, 2); };
    const double evidence = leaving(0) + leaving(1) + leaving(2);
    for (int i = 0; i < 3; ++i) {
      const double used = leaving(i) / evidence;
      CheckClose(engine.Infer<Discrete>(first)[i], used);
      CheckClose(engine.Infer<Discrete>(second)[i], (joint(0, i) + joint(1, i) + joint(2, i)) / evidence);
      CheckClose(engine.Infer<Dirichlet>(moves)[i].Mean()[0],
                 (1 - used) * rows[i][0] / total(i) + (used * rows[i][0] + joint(i, 0) / evidence) / (total(i) + 1));
    }
    CheckClose(engine.LogEvidence(first), std::log(evidence));
  });
  CHECK(engine.GeneratedSource().find("DiscreteFromChosenRow") != std::string::npos);
}

TEST_CASE("The number of states crosses size classes between calls") {
  const Range k(1);
  const auto prior = Data<double>(k);
  const auto table = Data<double>(k, k);
  const Variable<int> a = draw::Discrete(prior);
  const Variable<int> b = draw::Discrete(table[a]);
  ConstrainTrue(b != 1);

  Rng rng(1);
  for (const int states : {8, 9, 2, 16, 17, 100, 3}) {
    CAPTURE(states);
    const auto priors = rng.Simplex(states);
    const auto rows = rng.Table(states, states);
    k.Resize(states);
    prior.Observe(priors);
    table.Observe(rows);
    Comparison check([&](World& w) { w.Require(w.Record("b", w.Choose(rows[w.Record("a", w.Choose(priors))])) != 1); },
                     kRounding);
    check.Marginals(a, "a");
    check.Marginals(b, "b");
    CHECK(check.Engine().Infer<Discrete>(b).Size() == states);
  }
}

TEST_CASE("A draw from a Dirichlet shares its variable with other states") {
  const Range other(2);
  const auto values = Data<int>(other);
  const auto shares = draw::Dirichlet(Vector{1, 2, 3});
  const auto coin = draw::Bernoulli(0.5);
  const auto pick = draw::DiscreteUniform(other);
  const Variable<int> b;
  If(coin, [&] { b.SetTo(draw::Discrete(shares)); }).Else([&] { Switch(pick, [&] { b.SetTo(values[pick]); }); });
  ConstrainTrue(b != 1);
  InferenceEngine engine({.algorithm = Algorithm::kExpectationPropagation});
  for (const std::vector<int>& others : {std::vector{1, 11}, std::vector{-2, 1}}) {
    CAPTURE(others[0]);
    values.Observe(others);
    // The constraint holds for 4 in 6 of the draws, and for one of the two values.
    CheckClose(engine.Infer<Bernoulli>(coin).ProbTrue(), 4.0 / 7);
    CheckClose(engine.Infer<Dirichlet>(shares).Mean()[1], 4.0 / 7 * 2 / 7 + 3.0 / 7 * 2 / 6);
    CheckClose(engine.LogEvidence(coin), std::log(7.0 / 12));
  }
}

TEST_CASE("Draws from a Dirichlet follow its size down, and stand beside negative elements") {
  for (const Algorithm algorithm : {Algorithm::kExpectationPropagation, Algorithm::kVariationalMessagePassing}) {
    const Range t(2);
    const auto counts = Observed(Vector{1, 1});
    const auto shares = draw::Dirichlet(counts);
    const auto low = Observed(0);
    const VariableArray<int> x(t);
    ForEach(t, [&] {
      If(t == 0, [&] { x[t] = draw::Discrete(shares); }).Else([&] { x[t] = draw::DiscreteUniform(Range(4)) + low; });
      ConstrainTrue(x[t] == 1);
    });
    InferenceEngine engine({.algorithm = algorithm});
    for (const auto& [states, lowest] : {std::pair(12, 0), std::pair(3, 0), std::pair(3, -2)}) {
      CAPTURE(states);
      counts.Observe(Vector(std::vector(states, 1.0)));
      low.Observe(lowest);
      CheckClose(engine.Infer<Dirichlet>(shares).Mean()[1], 2.0 / (states + 1), kIterated);
    }
  }
}

TEST_CASE("A variable used twice by one operator is one variable") {
  const Variable<bool> coin = draw::Bernoulli(0.3);
  const Variable<int> die = draw::Discrete({0.2, 0.3, 0.5});
  const Variable<double> x = draw::Gaussian(1, 2);
  InferenceEngine engine;
  CheckClose(engine.Infer<Bernoulli>(coin & coin).ProbTrue(), 0.3);
  CheckMarginals(InferFlat(engine, die + die), Flatten(Discrete{0.2, 0, 0.3, 0, 0.5}), kRounding);
  CheckGaussian(engine.Infer<Gaussian>(x + x), 2, 8);
}

}  // namespace
}  // namespace modelc::test
