// Each model is stated as Infer.NET's benchmark states it, with the public API and no hints.

#include "workloads.hpp"

#include <algorithm>
#include <cmath>
#include <modelc/modelc.hpp>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "football/model.hpp"
#include "parts.hpp"

namespace bench {
namespace {

using namespace modelc;

/// How many players or teams two columns of their numbers imply.
int CountSides(const std::vector<int>& first, const std::vector<int>& second) {
  return std::max(std::ranges::max(first), std::ranges::max(second)) + 1;
}

/// TrueSkill with draws.
void Ratings(const Request& request) {
  const auto [winners, losers, draws] = ReadColumns<int, int, bool>(request.inputs / "ratings.csv");

  const Range game = Range(winners.size()).Named("game");
  const auto winner = Observed(winners, game).Named("winner");
  const auto loser = Observed(losers, game).Named("loser");
  const auto drawn = Observed(draws, game).Named("drawn");
  const auto skill = StandardNormals(Range(CountSides(winners, losers)).Named("player")).Named("skill");
  ForEach(game, [&] {
    const Variable<double> lead = draw::Gaussian(skill[winner[game]], 1) - draw::Gaussian(skill[loser[game]], 1);
    lead.Named("lead");
    If(drawn[game], [&] { ConstrainBetween(lead, -0.5, 0.5); }).Else([&] { ConstrainTrue(lead > 0.5); });
  });

  Measure(request, [&](InferenceEngine& engine) {
    winner.Observe(winners);
    loser.Observe(losers);
    drawn.Observe(draws);
    return engine.Infer<Gaussian>(skill);
  });
}

/// The same with a home advantage: the demo's model.
void Football(const Request& request) {
  football::Matches matches;
  std::tie(matches.home, matches.away, matches.outcome, matches.hosted) =
      ReadColumns<int, int, int, double>(request.inputs / "football.csv");

  const football::Model model(CountSides(matches.home, matches.away), matches);

  Measure(request, [&](InferenceEngine& engine) {
    model.Observe(matches);
    return engine.Infer<Gaussian>(model.skill);
  });
}

/// A Bayes point machine with a Gaussian for each weight.
void Classifier(const Request& request) {
  const auto [labels, features] = ReadExamples<std::vector<double>>(request.inputs / "classifier.csv");

  const Range n = Range(labels.size()).Named("n");
  const Range j = Range(kFeatures).Named("j");
  const auto w = StandardNormals(j).Named("w");
  const auto x = Observed(features, n, j).Named("x");
  const auto label = VariableArray<bool>(n).Named("label");
  ForEach(n, [&] {
    const auto terms = VariableArray<double>(j).Named("terms");
    ForEach(j, [&] { terms[j] = w[j] * x[n][j]; });
    label[n] = draw::Gaussian(Sum(terms), 1).Named("score") > 0;
  });

  Measure(request, [&](InferenceEngine& engine) {
    x.Observe(features);
    label.Observe(labels);
    return engine.Infer<Gaussian>(w);
  });
}

/// A scalar Kalman smoother.
void Kalman(const Request& request) {
  const auto [readings] = ReadColumns<double>(request.inputs / "kalman.csv");

  const Range t = Range(readings.size()).Named("t");
  const auto x = VariableArray<double>(t).Named("x");
  const auto y = VariableArray<double>(t).Named("y");
  ForEach(t, [&] {
    If(t == 0, [&] { x[t] = draw::Gaussian(0, 1); }).Else([&] { x[t] = draw::Gaussian(0.9 * x[t - 1], 1); });
    y[t] = draw::Gaussian(x[t], 1);
  });

  Measure(request, [&](InferenceEngine& engine) {
    y.Observe(readings);
    return engine.Infer<Gaussian>(x);
  });
}

/// Forward-backward over eight sticky states.
void Hmm(const Request& request) {
  constexpr int kStates = 8;
  const auto [readings] = ReadColumns<double>(request.inputs / "hmm.csv");
  std::vector<std::vector<double>> moves(kStates, std::vector<double>(kStates, 0.025));
  for (int i = 0; i < kStates; ++i) moves[i][i] = 0.825;
  std::vector<double> levels(kStates);
  std::iota(levels.begin(), levels.end(), 0);

  const Range t = Range(readings.size()).Named("t");
  const Range from = Range(kStates).Named("from");
  const Range state = Range(kStates).Named("state");
  const auto move = Observed(moves, from, state).Named("move");
  const auto level = Observed(levels, state).Named("level");
  const auto z = VariableArray<int>(t).Named("z");
  const auto y = VariableArray<double>(t).Named("y");
  ForEach(t, [&] {
    If(t == 0, [&] { z[t] = draw::DiscreteUniform(state); }).Else([&] {
      Switch(z[t - 1], [&] { z[t] = draw::Discrete(move[z[t - 1]]); });
    });
    Switch(z[t], [&] { y[t] = draw::Gaussian(level[z[t]], 1); });
  });

  Measure(request, [&](InferenceEngine& engine) {
    move.Observe(moves);
    level.Observe(levels);
    y.Observe(readings);
    return engine.Infer<Discrete>(z);
  });
}

/// Loopy BP on a grid whose neighbours tend to agree.
void Ising(const Request& request) {
  const auto [priors] = ReadColumns<double>(request.inputs / "ising.csv");
  const auto [starts, ends] = GridEdges(static_cast<int>(priors.size()));

  const Range site = Range(priors.size()).Named("site");
  const Range edge = Range(starts.size()).Named("edge");
  const auto prior = Observed(priors, site).Named("prior");
  const auto a = Observed(starts, edge).Named("a");
  const auto b = Observed(ends, edge).Named("b");
  const auto x = VariableArray<bool>(site).Named("x");
  ForEach(site, [&] { x[site] = draw::Bernoulli(prior[site]); });
  ForEach(edge, [&] { ConstrainEqualRandom(x[a[edge]] == x[b[edge]], Bernoulli(0.62)); });

  Measure(request,
          [&](InferenceEngine& engine) {
            prior.Observe(priors);
            a.Observe(starts);
            b.Observe(ends);
            return engine.Infer<Bernoulli>(x);
          },
          {.algorithm = Algorithm::kBeliefPropagation, .tolerance = kTolerance});
}

/// The games of `ratings` that were not drawn, one a call, each posterior the next prior.
void Online(const Request& request) {
  std::vector<std::pair<int, int>> games;
  int players = 0;
  Table table(request.inputs / "ratings.csv", 3);
  games.reserve(table.Rows());
  for (std::size_t i = 0; i < table.Rows(); ++i) {
    const std::span<const double> row = table.Next();
    if (row[2] != 0) continue;
    const auto [winner, loser] = games.emplace_back(static_cast<int>(row[0]), static_cast<int>(row[1]));
    if (winner < 0 || loser < 0) throw std::runtime_error("error: ratings.csv has a player with a negative number");
    players = std::max({players, winner + 1, loser + 1});
  }
  if (games.empty()) throw std::runtime_error("error: every game of ratings.csv is a draw");

  const auto winner_prior = Observed(Gaussian(0, 1)).Named("winner_prior");
  const auto loser_prior = Observed(Gaussian(0, 1)).Named("loser_prior");
  const auto winner_skill = draw::Random(winner_prior).Named("winner_skill");
  const auto loser_skill = draw::Random(loser_prior).Named("loser_skill");
  ConstrainTrue(draw::Gaussian(winner_skill, 1) - draw::Gaussian(loser_skill, 1) > 0.5);

  Measure(request, [&](InferenceEngine& engine) {
    std::vector<Gaussian> skill(players, Gaussian(0, 1));
    for (const auto& [winner, loser] : games) {
      winner_prior.Observe(skill[winner]);
      loser_prior.Observe(skill[loser]);
      skill[winner] = engine.Infer<Gaussian>(winner_skill);
      skill[loser] = engine.Infer<Gaussian>(loser_skill);
    }
    return skill;
  });
}

}  // namespace

std::vector<Workload> Workloads() {
  std::vector<Workload> all{
      {"ratings", Ratings}, {"football", Football}, {"classifier", Classifier}, {"kalman", Kalman},
      {"hmm", Hmm},         {"ising", Ising},       {"online", Online},         {"vector-classifier", VectorClassifier},
      {"items", Items},     {"crowd", Crowd},       {"mixture", Mixture},       {"topics", Topics},
      {"factors", Factors}};
  std::ranges::copy(ExampleWorkloads(), std::back_inserter(all));
  return all;
}

}  // namespace bench
