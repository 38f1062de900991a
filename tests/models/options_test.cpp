// Fusion and SIMD change converged answers only within the tolerance.

#include <doctest/doctest.h>

#include <array>
#include <functional>
#include <modelc/modelc.hpp>
#include <vector>

#include "models/support/checks.hpp"
#include "models/support/league.hpp"
#include "models/support/random_data.hpp"

namespace modelc::test {
namespace {

/// Compares each way of compiling with scalar, unfused code that is converged more tightly.
template <typename Array>
void CheckOptions(const Array& array, const std::function<void(Rng&)>& observe) {
  struct Variant {
    int lanes;
    bool fuse;
  };
  constexpr std::array<Variant, 6> kVariants{{{1, true}, {2, true}, {4, true}, {8, true}, {16, true}, {0, false}}};
  ForSeeds(8, [&](Rng& rng) {
    observe(rng);
    InferenceEngine plain(
        {.algorithm = Algorithm::kExpectationPropagation, .tolerance = 1e-8, .lanes = 1, .fuse = false});
    const double evidence = plain.LogEvidence(array);
    const std::vector<Marginal> expected = InferFlat(plain, array);
    for (const Variant& variant : kVariants) {
      INFO("lanes ", variant.lanes, ", fuse ", variant.fuse);
      InferenceEngine engine(
          {.algorithm = Algorithm::kExpectationPropagation, .lanes = variant.lanes, .fuse = variant.fuse});
      CheckClose(engine.LogEvidence(array), evidence, kIterated);
      CheckMarginals(InferFlat(engine, array), expected, kIterated);
    }
  });
}

TEST_CASE("Options leave ratings unchanged") {
  const League league;
  CheckOptions(league.Skill(), [&](Rng& rng) {
    const int players = rng.Int(2, 60);
    league.Observe(RandomSeason(rng, players, rng.Int(1, 200)));
  });
}

TEST_CASE("Ratings run in packs of the width asked for") {
  Rng rng(1);
  const Season season = RandomSeason(rng, 70, 301);
  const std::vector<Marginal> expected = PlainEp(season);
  const League league;
  league.Observe(season);
  for (const int lanes : {1, 2, 4, 8, 16}) {
    CAPTURE(lanes);
    InferenceEngine engine({.algorithm = Algorithm::kExpectationPropagation, .lanes = lanes});
    CheckMarginals(InferFlat(engine, league.Skill()), expected, kIterated);
    CHECK(engine.Report().lanes == lanes);
  }
}

TEST_CASE("Options leave a model of outliers with missing readings unchanged") {
  const Range k(5), n(0);
  const auto group = Data<int>(n);
  const VariableArray<double> level(k), y(n);
  ForEach(k, [&] { level[k] = draw::Gaussian(0, 1); });
  ForEach(n, [&] {
    If(draw::Bernoulli(0.1), [&] { y[n] = draw::Gaussian(0, 25); }).Else([&] {
      y[n] = draw::Gaussian(level[group[n]], 2);
    });
  });
  CheckOptions(level, [&](Rng& rng) {
    const int size = rng.Int(1, 70);
    n.Resize(size);
    group.Observe(rng.Ints(size, 0, 4));
    y.Observe(rng.WithGaps(rng.Reals(size)));
  });
}

TEST_CASE("Options leave a loopy Ising model unchanged") {
  const Range node(30), edge(0);
  const auto from = Data<int>(edge), to = Data<int>(edge);
  const auto field = Data<double>(node);
  const VariableArray<bool> spin(node);
  ForEach(node, [&] { spin[node] = draw::Bernoulli(field[node]); });
  ForEach(edge, [&] { ConstrainEqualRandom(spin[from[edge]] == spin[to[edge]], Bernoulli(0.58)); });
  CheckOptions(spin, [&](Rng& rng) {
    const auto froms = rng.Ints(rng.Int(30, 70), 0, 29);
    edge.Resize(froms.size());
    from.Observe(froms);
    to.Observe(Tabulate(Length(froms), [&](int e) { return (froms[e] + rng.Int(1, 29)) % 30; }));
    field.Observe(rng.Reals(30, 0.1, 0.9));
  });
}

TEST_CASE("Options leave jagged chains with censored readings unchanged") {
  const Range series(0);
  const auto length = Data<int>(series);
  const Range t(length[series]);
  const VariableArray<double, 2> x(series, t);
  const VariableArray<bool, 2> up(series, t);
  ForEach(series, [&] {
    ForEach(t, [&] {
      If(t == 0, [&] { x[series][t] = draw::Gaussian(0, 1); }).Else([&] {
        x[series][t] = draw::Gaussian(x[series][t - 1], 0.3);
      });
      up[series][t] = draw::Gaussian(x[series][t], 1) > 0;
    });
  });
  CheckOptions(x, [&](Rng& rng) {
    const auto lengths = rng.Ints(rng.Int(1, 20), 0, 12);
    series.Resize(lengths.size());
    length.Observe(lengths);
    up.Observe(Tabulate(Length(lengths), [&](int s) { return rng.WithGaps(rng.Bools(lengths[s])); }));
  });
}

}  // namespace
}  // namespace modelc::test
