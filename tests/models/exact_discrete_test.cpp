// Discrete models with loops, in the Variable API.

#include <doctest/doctest.h>

#include <cmath>
#include <modelc/modelc.hpp>

#include "models/support/checks.hpp"
#include "models/support/mistakes.hpp"
#include "models/support/random_data.hpp"

namespace modelc::test {
namespace {

Variable<bool> Child(const Variable<bool>& parent, double if_true, double if_false) {
  const Variable<bool> child;
  If(parent, [&] { child.SetTo(draw::Bernoulli(if_true)); }).Else([&] { child.SetTo(draw::Bernoulli(if_false)); });
  return child;
}

struct Diamond {
  void Run(World& w) const {
    const bool t = w.Record("top", w.Flip(0.3));
    const bool l = w.Record("left", w.Flip(t ? 0.85 : 0.05)), r = w.Record("right", w.Flip(t ? 0.9 : 0.15));
    w.Require(w.Flip(l || r ? 0.9 : 0.02));
  }

  Variable<bool> top = draw::Bernoulli(0.3), left = Child(top, 0.85, 0.05), right = Child(top, 0.9, 0.15);
  Variable<bool> bottom = Child(left | right, 0.9, 0.02);
};

TEST_CASE("an index that is a choice between integers picks the right random element") {
  const Range i(3);
  const VariableArray<bool> x(i);
  const VariableArray<bool> y(i);
  ForEach(i, [&] { x[i] = draw::Bernoulli(0.1 + 0.2 * i); });
  ForEach(i, [&] { y[i] = x[Min(i + 1, 2)]; });
  const auto chances = InferenceEngine({.algorithm = Algorithm::kExact}).Infer<Bernoulli>(y);
  for (int k = 0; k < 3; ++k) CHECK(chances[k].ProbTrue() == doctest::Approx(k == 0 ? 0.3 : 0.5));
}

TEST_CASE("asking for a real prediction does not cost later questions their exact answers") {
  const auto a = draw::Bernoulli(0.5);
  const auto b = draw::Bernoulli(0.5);
  const auto c = draw::Bernoulli(0.5);
  for (const auto& either : {a | b, b | c, a | c}) ConstrainTrue(either);
  const Variable<double> signal;
  If(a, [&] { signal.SetTo(draw::Gaussian(1, 1)); }).Else([&] { signal.SetTo(draw::Gaussian(-1, 1)); });
  InferenceEngine engine;
  for (int round = 0; round < 2; ++round) {
    engine.Infer<Gaussian>(signal);
    CHECK(engine.Infer<Bernoulli>(a).ProbTrue() == doctest::Approx(0.75));  // Three of the four states that remain.
    CHECK(engine.LogEvidence(a) == doctest::Approx(std::log(0.5)));
  }
}

TEST_CASE("A diamond is exact, with or without a handle on a real that is predicted from it") {
  const Diamond model;
  model.bottom.Observe(true);
  Variable<double> cost;
  SUBCASE("without") {}
  SUBCASE("with") {
    If(model.left, [&] { cost.SetTo(draw::Gaussian(5, 1)); }).Else([&] { cost.SetTo(draw::Gaussian(0, 1)); });
  }
  auto check = Comparison::OfDefault([&](World& w) { model.Run(w); }, kRounding);
  check.Marginals(model.top, "top");
  check.Marginals(model.left, "left");
  check.Evidence(model.top);
  CHECK(check.Engine().Report().exact);
  CHECK(check.Engine().Report().algorithm == Algorithm::kExact);

  InferenceEngine loopy({.algorithm = Algorithm::kExpectationPropagation});
  loopy.Infer<Bernoulli>(model.top);
  CHECK_FALSE(loopy.Report().exact);
}

TEST_CASE("A prediction from correlated inputs is exact") {
  const Diamond model;
  const double neither = 0.3 * 0.15 * 0.1 + 0.7 * 0.95 * 0.85;
  CheckClose(InferenceEngine().Infer<Bernoulli>(model.bottom).ProbTrue(), 0.9 - 0.88 * neither);
}

TEST_CASE("Potentials on edges that are data, with repeats and self-loops, give log Z") {
  const Range site(0), edge(0), colour(3), other(3);
  const auto from = Data<int>(edge), to = Data<int>(edge);
  const auto table = Data<double>(edge, colour, other);
  const VariableArray<int> x(site);
  ForEach(site, [&] { x[site] = draw::AnyState(colour); });
  ForEach(edge, [&] { AddWeight(table[edge][x[from[edge]]][x[to[edge]]]); });
  ForSeeds(20, [&](Rng& rng) {
    site.Resize(rng.Int(1, 6));
    edge.Resize(rng.Int(0, 10));
    const std::vector<int> a = rng.Ints(edge.Size(), 0, site.Size() - 1), b = rng.Ints(edge.Size(), 0, site.Size() - 1);
    const Nested<double, 3> tables = Tabulate(edge.Size(), [&](int) { return rng.Table(3, 3); });
    from.Observe(a);
    to.Observe(b);
    table.Observe(tables);
    auto check = Comparison::OfDefault(
        [&](World& w) {
          const std::vector<int> states =
              Tabulate(site.Size(), [&](int) { return w.Record("x", w.Choose({1.0 / 3, 1.0 / 3, 1.0 / 3})); });
          w.Weigh(std::pow(3, site.Size()));
          for (int e = 0; e < edge.Size(); ++e) w.Weigh(tables[e][states[a[e]]][states[b[e]]]);
        },
        kRounding);
    check.Marginals(x, "x");
    check.Evidence(x);
  });
}

TEST_CASE("Counts, random indices and a variable of one branch close loops too") {
  const Range coin(4);
  const VariableArray<bool> heads(coin);
  const auto bias = draw::Bernoulli(0.4);
  ForEach(coin, [&] { heads[coin] = Child(bias, 0.8, 0.3); });
  const auto pick = draw::Discrete(coin, {0.1, 0.2, 0.3, 0.4});
  const auto count = CountTrue(heads);
  ConstrainTrue(count > pick);
  Child(heads[pick], 0.7, 0.1).Observe(true);
  Variable<bool> inner;
  If(bias, [&] {
    inner = Child(heads[0], 0.9, 0.2);
    ConstrainTrue(inner | heads[1]);
  });
  auto check = Comparison::OfDefault(
      [](World& w) {
        const bool b = w.Record("bias", w.Flip(0.4));
        const std::vector<int> h = Tabulate(4, [&](int) { return w.Record("heads", w.Flip(b ? 0.8 : 0.3)) ? 1 : 0; });
        const int p = w.Record("pick", w.Choose({0.1, 0.2, 0.3, 0.4}));
        w.Require(w.Record("count", h[0] + h[1] + h[2] + h[3]) > p);
        w.Weigh(h[p] == 1 ? 0.7 : 0.1);
        if (b) w.Require(w.Record("inner", w.Flip(h[0] == 1 ? 0.9 : 0.2)) || h[1] == 1);
      },
      kRounding);
  check.Marginals(heads, "heads");
  check.Marginals(pick, "pick");
  check.Marginals(count, "count");
  check.Marginals(inner, "inner");
  check.Evidence(bias);
  CHECK_THROWS_AS(check.Engine().Samples(inner, 100), QueryError);
}

TEST_CASE("Joints, the best state and samples belong together") {
  const Diamond model;
  model.bottom.Observe(true);
  const auto apart = draw::Discrete({0.25, 0.75});
  InferenceEngine engine;
  const double evidence = 0.9 - 0.88 * (0.3 * 0.15 * 0.1 + 0.7 * 0.95 * 0.85), all = 0.3 * 0.85 * 0.9 * 0.9;
  const auto joint = engine.Joint<JointDiscrete>({model.right, model.top, model.bottom, apart, model.left});
  CheckClose(joint.Prob({1, 1, 1, 0, 1}), 0.25 * all / evidence);
  CHECK(joint.Prob({1, 1, 0, 0, 1}) == 0);
  CHECK((engine.MostProbable(model.top) && engine.MostProbable(model.left) && engine.MostProbable(model.right)));
  CheckClose(engine.LogProbabilityOfMostProbable(model.top), std::log(all));

  constexpr int kDraws = 20000;
  const std::vector<bool> top = engine.Samples(model.top, kDraws), left = engine.Samples(model.left, kDraws),
                          right = engine.Samples(model.right, kDraws);
  double share = 0;
  for (int i = 0; i < kDraws; ++i) share += top[i] && left[i] && right[i] ? 1.0 / kDraws : 0;
  CheckClose(share, all / evidence, 5 * 0.5 / std::sqrt(kDraws));
  CHECK(InferenceEngine({.seed = 1}).Samples(model.top, kDraws) != top);
}

TEST_CASE("Independence follows d-separation, element by element") {
  const Diamond model;
  InferenceEngine engine;
  CHECK_FALSE(engine.IsIndependent(model.left, model.right));
  CHECK(engine.IsIndependent(model.left, model.right, {model.top}));
  CHECK_FALSE(engine.IsIndependent(model.left, model.right, {model.top, model.bottom}));
  CHECK(engine.IsIndependent(model.top, model.bottom, {model.left, model.right}));
  CHECK(engine.IsIndependent(model.top, draw::Gaussian(0, 1)));
  model.bottom.Observe(false);
  CHECK_FALSE(engine.IsIndependent(model.left, model.right, {model.top}));

  const Range t(5);
  const VariableArray<double> x(t);
  ForEach(t,
          [&] { If(t == 0, [&] { x[t] = draw::Gaussian(0, 1); }).Else([&] { x[t] = draw::Gaussian(x[t - 1], 1); }); });
  CHECK(engine.IsIndependent(x[0], x[4], {x[2]}));
  CHECK_FALSE(engine.IsIndependent(x[0], x[2], {x[4]}));
  x.Observe(std::vector<std::optional<double>>{{}, 1.0, {}, {}, {}});
  CHECK(engine.IsIndependent(x[0], x[4]));

  const auto die = draw::Discrete({0.2, 0.3, 0.5});
  const Variable<bool> high = die > 1;
  CHECK(engine.IsIndependent(die, Child(high, 0.9, 0.1), {high}));
}

TEST_CASE("A question is exact where only the part that it needs is affordable") {
  // Each pair of 40 causes has an effect, so the whole model is one clique.
  const Range cause(40), other(40);
  const VariableArray<bool> on(cause);
  const VariableArray<bool, 2> effect(cause, other);
  ForEach(cause, [&] { on[cause] = draw::Bernoulli(0.5); });
  ForEach(cause, [&] { ForEach(other, [&] { effect[cause][other] = Child(on[cause] & on[other], 0.9, 0.1); }); });
  ConstrainTrue(effect[0][1]);
  ConstrainTrue(effect[1][2]);
  InferenceEngine engine({.algorithm = Algorithm::kExact});
  const double total = 0.5 * 0.01 + 0.5 * 0.25;
  CheckClose(engine.Infer<Bernoulli>(effect[0][2]).ProbTrue(), 0.1 + 0.8 * (0.01 + 0.81) / 8 / total);
  CheckClose(engine.LogEvidence(on), std::log(total));
}

TEST_CASE("A long ring and tiny weights do not underflow") {
  const Range site(3000);
  const VariableArray<bool> x(site);
  ForEach(site, [&] { x[site] = draw::AnyBool(); });
  ForEach(site, [&] { If(x[site] == x[(site + 1) % 3000], [&] { AddWeight(3e-3); }).Else([&] { AddWeight(1e-3); }); });
  InferenceEngine engine;
  CheckClose(engine.LogEvidence(x), 3000 * std::log(4e-3));  // The larger eigenvalue of the transfer matrix.

  // Each of two strong opinions would underflow by itself.
  const auto a = draw::AnyBool(), b = draw::AnyBool(), c = draw::AnyBool();
  ConstrainTrue(a == b);
  ConstrainTrue(b == c);
  ConstrainTrue(c == a);
  If(a, [&] { AddLogWeight(-5000); });
  IfNot(c, [&] { AddLogWeight(-5001); });
  CheckClose(engine.Infer<Bernoulli>(b).ProbTrue(), 1 / (1 + std::exp(-1)));
  CheckClose(engine.LogEvidence(b), -5000 + std::log1p(std::exp(-1)));
}

TEST_CASE("Impossible observations are named, and the others are not") {
  const auto cause = draw::Bernoulli(0.5);
  const Range sensor(3);
  const auto reading = VariableArray<bool>(sensor).Named("reading");
  const auto noise = Observed(std::vector{0.0, 0.1, 0.0}, sensor);
  ForEach(sensor, [&] {
    If(cause, [&] { reading[sensor] = draw::Bernoulli(1 - noise[sensor]); }).Else([&] {
      reading[sensor] = draw::Bernoulli(noise[sensor]);
    });
  });
  reading.Observe({true, true, false});
  InferenceEngine engine;
  try {
    engine.Infer<Bernoulli>(cause);
    FAIL("no error was raised");
  } catch (const ContradictionError& error) {
    CheckWording(error, {{error.Where()}, {"element [0] of 'reading' is true", "element [2] of 'reading' is false"}});
    CHECK(error.Cause().find("[1]") == std::string::npos);
  }
  reading.Observe({true, false, true});
  CHECK(engine.Infer<Bernoulli>(cause).ProbTrue() == 1);
}

TEST_CASE("Exact questions on other models are refused at the statement in the way") {
  const auto x = draw::Gaussian(0, 1);
  const Location truncation = NextLine();
  ConstrainTrue(x > 0);
  CheckError<UnsupportedError>({{truncation}, {"linear Gaussian", "kGibbsSampling"}},
                               [&] { InferenceEngine().Samples(x, 1); });
  CheckError<UnsupportedError>({{truncation}, {"kExpectationPropagation"}},
                               [&] { InferenceEngine({.algorithm = Algorithm::kExact}).Infer<Gaussian>(x); });
  CHECK_THROWS_AS(InferenceEngine().Joint<JointDiscrete>({x}), QueryError);
}

}  // namespace
}  // namespace modelc::test
