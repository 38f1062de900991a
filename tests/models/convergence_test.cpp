// Loopy models on which a careless schedule diverges or a careless stopping rule stops early.

#include <doctest/doctest.h>

#include <modelc/modelc.hpp>
#include <numeric>
#include <vector>

#include "models/support/checks.hpp"
#include "models/support/league.hpp"
#include "models/support/random_data.hpp"

namespace modelc::test {
namespace {

void CheckSeason(const Season& season) {
  const League league;
  league.Observe(season);
  InferenceEngine engine({.algorithm = Algorithm::kExpectationPropagation});
  CheckMarginals(InferFlat(engine, league.Skill()), PlainEp(season), kIterated);
  CHECK(engine.Report().converged);
  CHECK(engine.Report().distance <= EngineOptions().tolerance);
}

TEST_CASE("Random leagues reach the fixed point of plain EP") {
  ForSeeds(30, [](Rng& rng) {
    const int players = rng.Int(2, 40);
    CheckSeason(RandomSeason(rng, players, rng.Int(0, 120)));
  });
}

TEST_CASE("Twelve games between two players") {
  for (const double prior_variance : {1.0, 100.0}) {
    for (const int wins : {12, 11, 6}) {
      CAPTURE(prior_variance);
      CAPTURE(wins);
      CheckSeason({2, Tabulate(12, [&](int g) { return g < wins ? Game{0, 1} : Game{1, 0}; }), prior_variance});
    }
  }
}

TEST_CASE("One player plays half the games") {
  ForSeeds(2, [](Rng& rng) {
    Season season = RandomSeason(rng, 100, 1000);
    for (int g = 0; g < Length(season.games); g += 2) {
      const int opponent = rng.Int(1, season.players - 1);
      season.games[g] = rng.Bool(0.8) ? Game{0, opponent} : Game{opponent, 0};
    }
    CheckSeason(season);
  });
}

TEST_CASE("Two busy leagues joined by three games drift apart slowly") {
  Rng rng(1);
  Season season = RandomSeason(rng, 6, 200);
  for (const Game& game : RandomSeason(rng, 6, 200).games)
    season.games.push_back({game.winner + 6, game.loser + 6, game.drawn});
  season.games.insert(season.games.end(), {{0, 6}, {1, 7}, {2, 8}});
  season.players = 12;
  season.prior_variance = 10;
  CheckSeason(season);
}

TEST_CASE("Precise differences under a vague prior converge to the exact means") {
  const Range node(12), edge(60);
  const auto from = Data<int>(edge), to = Data<int>(edge);
  const Variable<double> vagueness = Observed(1.0);
  const VariableArray<double> x(node), gap(edge);
  ForEach(node, [&] { x[node] = draw::Gaussian(node, vagueness); });
  ForEach(edge, [&] { gap[edge] = draw::Gaussian(x[to[edge]] - x[from[edge]], 0.1); });

  ForSeeds(5, [&](Rng& rng) {
    const auto froms = rng.Ints(60, 0, 11);
    const auto tos = Tabulate(60, [&](int e) { return (froms[e] + rng.Int(1, 11)) % 12; });
    const auto gaps = rng.Reals(60);
    from.Observe(froms);
    to.Observe(tos);
    gap.Observe(gaps);
    for (const double variance : {1.0, 100.0, 1e4}) {
      CAPTURE(variance);
      vagueness.Observe(variance);
      Comparison check([&](World& w) {
        const auto xs = Tabulate(12, [&](int i) { return w.Record("x", w.Normal(i, variance)); });
        for (int e = 0; e < 60; ++e) w.Observe(xs[tos[e]] - xs[froms[e]], 0.1, gaps[e]);
      });
      check.Means(x, "x");
    }
  });
}

TEST_CASE("The levels of crossed effects, which only their priors hold, take few sweeps") {
  const Range person(10), item(8), row(400);
  const auto of_person = Data<int>(row), of_item = Data<int>(row);
  const auto base = draw::Gaussian(3, 50);
  const VariableArray<double> ability(person), difficulty(item), score(row);
  ForEach(person, [&] { ability[person] = draw::Gaussian(person, 1 + person); });
  ForEach(item, [&] { difficulty[item] = draw::Gaussian(-1, 20); });
  ForEach(row,
          [&] { score[row] = draw::Gaussian(base + ability[of_person[row]] - 2 * difficulty[of_item[row]], 0.1); });
  ForSeeds(3, [&](Rng& rng) {
    const auto persons = rng.Ints(400, 0, 9), items = rng.Ints(400, 0, 7);
    const auto scores = rng.Reals(400);
    of_person.Observe(persons);
    of_item.Observe(items);
    score.Observe(scores);
    Comparison check([&](World& w) {
      const auto b = w.Normal(3, 50);
      const auto abilities = Tabulate(10, [&](int i) { return w.Record("ability", w.Normal(i, 1 + i)); });
      const auto difficulties = Tabulate(8, [&](int /*i*/) { return w.Normal(-1, 20); });
      for (int i = 0; i < 400; ++i) w.Observe(b + abilities[persons[i]] - 2 * difficulties[items[i]], 0.1, scores[i]);
    });
    check.Means(ability, "ability");
    InferenceEngine engine({.algorithm = Algorithm::kExpectationPropagation});
    engine.Infer<Gaussian>(ability);
    CHECK(engine.Report().sweeps < 20);
  });
}

TEST_CASE("The tolerance bounds the distance to the fixed point, not the last step") {
  Rng rng(2);
  Season season = RandomSeason(rng, 8, 300);
  season.prior_variance = 4;
  const League league;
  league.Observe(season);
  const std::vector<Marginal> expected = PlainEp(season);
  for (const double tolerance : {1e-2, 1e-4, 1e-8}) {
    CAPTURE(tolerance);
    InferenceEngine engine({.algorithm = Algorithm::kExpectationPropagation, .tolerance = tolerance});
    CheckMarginals(InferFlat(engine, league.Skill()), expected, 10 * tolerance);
  }
}

TEST_CASE("A leap skips the slow mode of two correlated weights") {
  constexpr int kRows = 3000;
  const Range n(kRows);
  const auto u = Data<double>(n), v = Data<double>(n);
  const auto a = draw::Gaussian(0, 1), b = draw::Gaussian(0, 1);
  const VariableArray<double> y(n);
  ForEach(n, [&] { y[n] = draw::Gaussian(a * u[n] + b * v[n], 1); });
  InferenceEngine engine({.algorithm = Algorithm::kExpectationPropagation});
  ForSeeds(4, [&](Rng& rng) {
    const auto us = rng.Reals(kRows);
    const auto vs = Tabulate(kRows, [&](int i) { return us[i] + rng.Real(); });
    const auto ys = Tabulate(kRows, [&](int i) { return us[i] - vs[i] + rng.Real(); });
    u.Observe(us);
    v.Observe(vs);
    y.Observe(ys);
    const auto dot = [](const auto& p, const auto& q) {
      return std::inner_product(p.begin(), p.end(), q.begin(), 0.0);
    };
    const double uu = 1 + dot(us, us), uv = dot(us, vs), vv = 1 + dot(vs, vs), determinant = uu * vv - uv * uv;
    CheckClose(engine.Infer<Gaussian>(a).Mean(), (vv * dot(us, ys) - uv * dot(vs, ys)) / determinant, kIterated);
    CheckClose(engine.Infer<Gaussian>(b).Mean(), (uu * dot(vs, ys) - uv * dot(us, ys)) / determinant, kIterated);
    // Plain sweeps halve the error, and need 35 or more.
    CHECK(engine.Report().sweeps < 30);
  });
}

}  // namespace
}  // namespace modelc::test
