// Models that are large enough to be divided. The answers must be right, and the same for any number of threads.

#include <doctest/doctest.h>

#include <cmath>
#include <modelc/modelc.hpp>
#include <thread>
#include <vector>

#include "models/support/checks.hpp"

using namespace modelc;
using namespace modelc::test;

namespace {

constexpr Algorithm kEp = Algorithm::kExpectationPropagation;

std::vector<int> Below(int end, int count, Rng& rng) {
  std::vector<int> values(count);
  for (int& value : values) value = static_cast<int>(rng() % end);
  return values;
}

/// The posteriors on one thread, which those on all must equal to the last bit.
template <typename Distribution, typename Query>
auto OnAnyThreads(const Query& query, EngineOptions options) {
  options.threads = 1;
  auto alone = InferenceEngine(options).Infer<Distribution>(query);
  options.threads = 0;
  CHECK((InferenceEngine(options).Infer<Distribution>(query) == alone));
  return alone;
}

/// Noisy differences between pairs of levels, with an offset that all share.
struct Differences {
  Differences(int levels, int rows, bool skewed) : k(levels), level(k) {
    Rng rng(levels);
    std::vector<int> firsts = Below(levels, rows, rng), seconds = Below(levels - 1, rows, rng);
    std::vector<double> values(rows);
    for (int i = 0; i < rows; ++i) {
      if (skewed && i % 2 == 0) firsts[i] = 0;
      seconds[i] += seconds[i] >= firsts[i] ? 1 : 0;
      values[i] = std::sin(firsts[i]) - std::sin(seconds[i]) + 0.3 + 10 * rng.Normal();
    }
    const Range n(rows);
    const auto first = Observed(firsts, n), second = Observed(seconds, n);
    const auto offset = draw::Gaussian(0, 1);
    const VariableArray<double> value(n);
    ForEach(k, [&] { level[k] = draw::Gaussian(0, 1); });
    ForEach(n, [&] { value[n] = draw::Gaussian(level[first[n]] - level[second[n]] + offset, 100); });
    value.Observe(values);
  }

  Range k;
  VariableArray<double> level;
};

}  // namespace

TEST_CASE("Divided sweeps reach the means of elimination") {
  for (const bool skewed : {false, true}) {
    const Differences model(300, 250'000, skewed);
    InferenceEngine exact({.algorithm = Algorithm::kExact});
    CheckMeans(Flatten(OnAnyThreads<Gaussian>(model.level, {.algorithm = kEp})), InferFlat(exact, model.level),
               kIterated);
  }
}

TEST_CASE("A league's common level is settled, though its drift hides under the moves of single players") {
  const Range player(500), game(200'000);
  const VariableArray<int> winner(game), loser(game);
  const VariableArray<double> skill(player);
  ForEach(player, [&] { skill[player] = draw::Gaussian(0, 1); });
  ForEach(game, [&] { ConstrainTrue(draw::Gaussian(skill[winner[game]], 1) > draw::Gaussian(skill[loser[game]], 1)); });
  Rng rng(1);
  std::vector<int> winners = Below(player.Size(), game.Size(), rng),
                   losers = Below(player.Size() - 1, game.Size(), rng);
  for (int i = 0; i < game.Size(); ++i) {
    losers[i] += losers[i] >= winners[i] ? 1 : 0;
    if (std::sin(winners[i]) - std::sin(losers[i]) < 1.4 * rng.Normal()) std::swap(winners[i], losers[i]);
  }
  winner.Observe(winners);
  loser.Observe(losers);
  // Each game pulls its two players equally and oppositely, so the priors' pulls must cancel too.
  for (const double tolerance : {1e-3, 1e-4, 1e-7}) {
    double total = 0;
    for (const Gaussian& each : OnAnyThreads<Gaussian>(skill, {.algorithm = kEp, .tolerance = tolerance}))
      total += each.Mean();
    CHECK(std::abs(total) / player.Size() < 5 * tolerance);
  }
}

TEST_CASE("The large links of a chain are divided, and reach the means of elimination") {
  constexpr int kLevels = 600;
  Rng rng(3);
  const std::vector sizes{150'000, 0, 40, 130'000};
  std::vector<std::vector<int>> firsts, seconds;
  std::vector<std::vector<double>> values;
  for (const int size : sizes) {
    firsts.push_back(Below(kLevels, size, rng));
    seconds.push_back(Below(20, size, rng));
    values.emplace_back();
    for (int i = 0; i < size; ++i) {
      const int first = firsts.back()[i], second = seconds.back()[i] = (first + 1 + seconds.back()[i]) % kLevels;
      values.back().push_back(std::sin(first) - std::sin(second) + 0.3 + 10 * rng.Normal());
    }
  }
  const Range t(sizes.size()), k(kLevels), n(Observed(sizes, t)[t]);
  const auto first = Observed(firsts, t, n), second = Observed(seconds, t, n);
  const auto offset = draw::Gaussian(0, 1);
  const VariableArray<double, 2> level(t, k), value(t, n);
  ForEach(t, [&] {
    ForEach(k, [&] {
      If(t == 0, [&] { level[t][k] = draw::Gaussian(0, 1); }).Else([&] {
        level[t][k] = draw::Gaussian(level[t - 1][k], 0.5);
      });
    });
    ForEach(n, [&] { value[t][n] = draw::Gaussian(level[t][first[t][n]] - level[t][second[t][n]] + offset, 100); });
  });
  value.Observe(values);
  InferenceEngine exact({.algorithm = Algorithm::kExact});
  CheckMeans(Flatten(OnAnyThreads<Gaussian>(level, {.algorithm = kEp})), InferFlat(exact, level), kIterated);
}

TEST_CASE("Weights that every row shares settle, however alike their features are") {
  constexpr int kRows = 200'000, kWeights = 6;
  Rng rng(2);
  std::vector features(kRows, std::vector<double>(kWeights));
  std::vector<double> values(kRows);
  for (int i = 0; i < kRows; ++i) {
    const double common = rng.Normal();
    for (int j = 0; j < kWeights; ++j) values[i] += 0.1 * j * (features[i][j] = common + 0.5 * rng.Normal());
    values[i] += 100 * rng.Normal();
  }
  const Range n(kRows), k(kWeights);
  const auto x = Observed(features, n, k);
  const VariableArray<double> weight(k), value(n);
  ForEach(k, [&] { weight[k] = draw::Gaussian(0, 1); });
  ForEach(n, [&] {
    const VariableArray<double> term(k);
    ForEach(k, [&] { term[k] = weight[k] * x[n][k]; });
    value[n] = draw::Gaussian(Sum(term), 1e4);
  });
  value.Observe(values);
  InferenceEngine exact({.algorithm = Algorithm::kExact});
  CheckMeans(Flatten(OnAnyThreads<Gaussian>(weight, {.algorithm = kEp})), InferFlat(exact, weight), kIterated);
}

TEST_CASE("Threads run gates, and add up their evidence") {
  constexpr int kGroups = 10'000;
  // Every group has the same two readings, each of which may be an outlier.
  const auto state = [&](int count) {
    std::vector<double> values(2 * count, 1);
    std::fill(values.begin() + count, values.end(), 2);
    std::vector<int> groups(values.size());
    for (int i = 0; i < 2 * count; ++i) groups[i] = i % count;
    const Range n(2 * count), k(count);
    const auto of = Observed(groups, n);
    const VariableArray<double> level(k), value(n);
    ForEach(k, [&] { level[k] = draw::Gaussian(0, 1); });
    ForEach(n, [&] {
      If(draw::Bernoulli(0.9), [&] { value[n] = draw::Gaussian(level[of[n]], 1); }).Else([&] {
        value[n] = draw::Gaussian(0, 25);
      });
    });
    value.Observe(values);
    return level;
  };
  const auto one = state(1), many = state(kGroups);
  InferenceEngine engine({.algorithm = kEp});
  CheckMarginals(Flatten(OnAnyThreads<Gaussian>(many, {.algorithm = kEp})),
                 std::vector(kGroups, InferFlat(engine, one)[0]), kIterated);
  CheckClose(engine.LogEvidence(many) / kGroups, engine.LogEvidence(one), kIterated);
}

TEST_CASE("Separate chains run on separate threads") {
  const auto state = [](int count) {
    const Range series(count), t(500);
    const VariableArray<double, 2> level(series, t), value(series, t);
    ForEach(series, [&] {
      ForEach(t, [&] {
        If(t == 0, [&] { level[series][t] = draw::Gaussian(0, 1); }).Else([&] {
          level[series][t] = draw::Gaussian(level[series][t - 1], 1);
        });
        value[series][t] = draw::Gaussian(level[series][t], 2);
      });
    });
    std::vector<double> values(500);
    for (int i = 0; i < 500; ++i) values[i] = std::sin(i);
    value.Observe(std::vector(count, values));
    return level;
  };
  const auto one = state(1), many = state(200);
  InferenceEngine exact({.algorithm = Algorithm::kExact});
  const auto answers = OnAnyThreads<Gaussian>(many, {.algorithm = kEp});
  for (const int series : {0, 77, 199}) CheckMarginals(Flatten(answers[series]), InferFlat(exact, one), kRounding);
  InferenceEngine engine({.algorithm = kEp});
  CheckClose(engine.LogEvidence(many) / 200, exact.LogEvidence(one));
  CHECK(engine.LogEvidence(many) == InferenceEngine({.algorithm = kEp, .threads = 1}).LogEvidence(many));
}

TEST_CASE("VMP and Gibbs sampling do not depend on the threads") {
  constexpr int kRows = 60'000;
  Rng rng(3);
  const std::vector<int> truths = Below(2, kRows, rng);
  std::vector<double> values(kRows);
  for (int i = 0; i < kRows; ++i) values[i] = 20 * truths[i] + rng.Normal();
  const Range n(kRows), k(2);
  const VariableArray<double> centre(k), value(n);
  ForEach(k, [&] { centre[k] = draw::Gaussian(20.0 * k, 1); });
  ForEach(n, [&] {
    const auto pick = draw::DiscreteUniform(k);
    Switch(pick, [&] { value[n] = draw::Gaussian(centre[pick], 1); });
  });
  value.Observe(values);
  // The components lie so far apart that each is a conjugate model of its own rows.
  double sum = 20, count = 1;
  for (int i = 0; i < kRows; ++i) sum += truths[i] * values[i], count += truths[i];
  CheckGaussian(OnAnyThreads<Gaussian>(centre, {.algorithm = Algorithm::kVariationalMessagePassing, .sweeps = 3})[1],
                sum / count, 1 / count);

  const Differences model(20, 500, false);
  InferenceEngine exact({.algorithm = Algorithm::kExact});
  CheckMeans(Flatten(OnAnyThreads<Gaussian>(model.level, {.algorithm = Algorithm::kGibbsSampling})),
             InferFlat(exact, model.level), 0.06);
}

TEST_CASE("The rows of a softmax are summed in pieces") {
  constexpr int kRows = 30'000;
  std::vector<int> labels(kRows);
  for (int i = 0; i < kRows; ++i) labels[i] = (i % 6 > 0 ? 1 : 0) + (i % 6 > 2 ? 1 : 0);
  const Range n(kRows), k(3);
  const auto x = Observed(std::vector(kRows, 1.0), n);
  const VariableArray<double> weight(k);
  const VariableArray<int> label(n);
  ForEach(k, [&] { weight[k] = draw::Gaussian(0, 1); });
  ForEach(n, [&] {
    const VariableArray<double> score(k);
    ForEach(k, [&] { score[k] = weight[k] * x[n]; });
    label[n] = draw::DiscreteFromLogProbs(score);
  });
  label.Observe(labels);
  const auto got = OnAnyThreads<Gaussian>(weight, {.algorithm = Algorithm::kVariationalMessagePassing, .sweeps = 30});
  // The labels come as 1 to 2 to 3, and so many rows outweigh the prior.
  for (const int i : {1, 2}) CheckClose(got[i].Mean() - got[0].Mean(), std::log(i + 1), 1e-3);
}

TEST_CASE("Separate engines work from separate threads") {
  std::vector<std::vector<Gaussian>> answers(3);
  const auto infer = [](std::vector<Gaussian>& answer) {
    answer = InferenceEngine({.algorithm = kEp}).Infer<Gaussian>(Differences(300, 120'000, false).level);
  };
  {
    const std::jthread first(infer, std::ref(answers[0])), second(infer, std::ref(answers[1]));
  }
  infer(answers[2]);
  CHECK((answers[0] == answers[2] && answers[1] == answers[2]));
}

TEST_CASE("Loops that share nothing settle apart, however slow a few are") {
  constexpr int kGroups = 1500, kLevels = 4, kRows = 12;
  Rng rng(5);
  std::vector<int> firsts, seconds;
  std::vector<double> noises, values;
  for (int row = 0; row < kGroups * kRows; ++row) {
    const int group = row % kGroups, first = static_cast<int>(rng() % kLevels);
    firsts.push_back(group * kLevels + first);
    seconds.push_back(group * kLevels + static_cast<int>((first + 1 + rng() % (kLevels - 1)) % kLevels));
    noises.push_back(group % 500 == 0 ? 0.01 : 4);
    values.push_back(rng.Normal());
  }
  const Range n(values.size()), k(kGroups * kLevels);
  const auto first = Observed(firsts, n), second = Observed(seconds, n);
  const auto noise = Observed(noises, n);
  const VariableArray<double> level(k), value(n);
  ForEach(k, [&] { level[k] = draw::Gaussian(0, 1); });
  ForEach(n, [&] { value[n] = draw::Gaussian(level[first[n]] - level[second[n]], noise[n]); });
  value.Observe(values);
  InferenceEngine exact({.algorithm = Algorithm::kExact});
  CheckMeans(Flatten(OnAnyThreads<Gaussian>(level, {.algorithm = kEp})), InferFlat(exact, level), kIterated);
}
