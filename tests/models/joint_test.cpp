// Joint EP, against sums over a grid.

#include <doctest/doctest.h>

#include <cmath>
#include <functional>
#include <modelc/modelc.hpp>
#include <numbers>

#include "models/support/checks.hpp"

namespace modelc::test {
namespace {

double Phi(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

/// Two standard Gaussians under a likelihood.
class Plane {
 public:
  explicit Plane(const std::function<double(double, double)>& log_likelihood) {
    constexpr int kHalf = 100;
    constexpr double kStep = 0.04;
    for (int i = -kHalf; i <= kHalf; ++i) {
      for (int j = -kHalf; j <= kHalf; ++j) {
        const double a = i * kStep, b = j * kStep;
        points_.push_back({a, b, std::exp(LogNormal(a, 0, 1) + LogNormal(b, 0, 1) + log_likelihood(a, b))});
        evidence_ += points_.back().weight;
      }
    }
    log_evidence = std::log(evidence_ * kStep * kStep);
  }

  void Check(const Gaussian& got, double of_a, double of_b, double tolerance = 0.03) const {
    double first = 0;
    double second = 0;
    for (const auto& [a, b, weight] : points_) {
      first += weight / evidence_ * (of_a * a + of_b * b);
      second += weight / evidence_ * std::pow(of_a * a + of_b * b, 2);
    }
    CheckGaussian(got, first, second - first * first, tolerance);
  }

  double log_evidence = 0;

 private:
  struct Point {
    double a;
    double b;
    double weight;
  };
  std::vector<Point> points_;
  double evidence_ = 0;
};

/// `model(score, y)` states one row, and `log_weight(score, y)` is its likelihood. The two weights are correlated.
void CheckRegression(const std::function<void(const Variable<double>&, const Variable<double>&)>& model,
                     const std::function<double(double, double)>& log_weight,
                     Algorithm chosen = Algorithm::kJointPropagation) {
  modelc::Rng rng(3);
  const Range n(120);
  std::vector<double> x, y;
  for (int i = 0; i < n.Size(); ++i) {
    x.push_back(1 + 0.5 * rng.Normal());
    y.push_back(0.5 * x.back() + rng.Normal());
  }
  const Variable<double> a = draw::Gaussian(0, 1), b = draw::Gaussian(0, 1), sum = a + b;
  const VariableArray<double> column = Observed(x, n), outcome = Observed(y, n);
  ForEach(n, [&] { model(a + b * column[n], outcome[n]); });
  const Plane plane([&](double intercept, double slope) {
    double log = 0;
    for (int i = 0; i < n.Size(); ++i) log += log_weight(intercept + slope * x[i], y[i]);
    return log;
  });
  for (const Algorithm algorithm : {Algorithm::kAutomatic, Algorithm::kJointPropagation}) {
    InferenceEngine engine({.algorithm = algorithm});
    plane.Check(engine.Infer<Gaussian>(a), 1, 0);
    CHECK(engine.Report().algorithm == (algorithm == Algorithm::kAutomatic ? chosen : algorithm));
    plane.Check(engine.Infer<Gaussian>(b), 0, 1);
    plane.Check(engine.Infer<Gaussian>(sum), 1, 1);
    CHECK(std::abs(engine.LogEvidence(a) - plane.log_evidence) < 0.02);
  }
}

TEST_CASE("Correlated weights keep their variances under thresholds") {
  CheckRegression(
      [](const auto& score, const auto& y) {
        const Variable<double> lead = draw::Gaussian(draw::Gaussian(score, 1) - draw::Gaussian(0, 3) * 0.5, 0.25);
        If(y > 0.5, [&] { ConstrainTrue(lead > 0.5); }).Else([&] {
          If(y > 0, [&] { ConstrainBetween(lead, 0, 0.5); }).Else([&] { ConstrainTrue(lead < 0); });
        });
      },
      [](double score, double y) {
        const double above = Phi((score - 0.5) / std::numbers::sqrt2), below = Phi(-score / std::numbers::sqrt2);
        return std::log(y > 0.5 ? above : y > 0 ? std::max(1 - above - below, 0.0) : below);
      });
}

TEST_CASE("Correlated weights keep their variances in a logistic regression, however that is spelt") {
  const auto model = [](const auto& score, const auto& y) {
    If(y > 0.5, [&] { ConstrainTrue(draw::Bernoulli(1 / (1 + Exp(-score)))); }).Else([&] {
      If(y > 0, [&] { ConstrainTrue(draw::Bernoulli(Exp(score) / (Exp(score) + 1))); }).Else([&] {
        ConstrainFalse(draw::Bernoulli(Logistic(score)));
      });
    });
  };
  CheckRegression(model, [](double score, double y) { return -std::log1p(std::exp(y > 0 ? -score : score)); });
}

TEST_CASE("Correlated weights keep their variances among outliers") {
  CheckRegression(
      [](const auto& score, const auto& y) {
        If(draw::Bernoulli(0.2), [&] { ConstrainEqual(draw::Gaussian(score, 9), y); }).Else([&] {
          ConstrainEqual(draw::Gaussian(score, 1), y);
        });
      },
      [](double score, double y) {
        return std::log(0.2 * std::exp(LogNormal(y, score, 9)) + 0.8 * std::exp(LogNormal(y, score, 1)));
      },
      Algorithm::kVariationalMessagePassing);
}

TEST_CASE("Correlated weights keep their variances under exposures, of which some are zero, and waiting times") {
  CheckRegression(
      [](const auto& score, const auto& y) {
        const Variable<double> rate = Exp(score);
        If(y < 1, [&] { ConstrainEqual(draw::Poisson(Max(y, 0.0) * rate), 0); }).Else([&] {
          ConstrainEqual(draw::Exponential(rate), y);
          ConstrainEqual(draw::GammaFromShapeAndRate(3, 2 / rate), y);
        });
      },
      [](double score, double y) {
        const double inverse = 2 * std::exp(-score);
        if (y < 1) return -std::max(y, 0.0) * std::exp(score);
        return score - y * std::exp(score) + std::log(std::pow(inverse, 3) * y * y / 2) - inverse * y;
      });
}

TEST_CASE("Correlated weights keep their variances where some successes are guesses") {
  CheckRegression([](const auto& score,
                     const auto& y) { ConstrainEqual(draw::Bernoulli(0.25 + 0.75 * Logistic(score)), y > -0.3); },
                  [](double score, double y) {
                    const double miss = 0.75 / (1 + std::exp(score));
                    return std::log(y > -0.3 ? 1 - miss : miss);
                  });
}

TEST_CASE("Weights that have no Gaussian prior settle in a logistic regression") {
  modelc::Rng rng(4);
  const Range n(400);
  std::vector<double> x;
  std::vector<bool> y;
  for (int i = 0; i < n.Size(); ++i) {
    x.push_back(1 + 0.5 * rng.Normal());
    y.push_back(rng.Uniform() * (1 + std::exp(1 - 1.5 * x.back())) < 1);
  }
  const Variable<double> a = draw::Laplace(0, 1), b = draw::Laplace(0, 1);
  const VariableArray<double> column = Observed(x, n);
  const VariableArray<bool> outcome(n);
  ForEach(n, [&] { outcome[n] = draw::BernoulliFromLogOdds(a + b * column[n]); });
  outcome.Observe(y);
  const Plane plane([&](double intercept, double slope) {
    double log = 0.5 * (intercept * intercept + slope * slope) - std::abs(intercept) - std::abs(slope);
    for (int i = 0; i < n.Size(); ++i) log -= std::log1p(std::exp((y[i] ? -1 : 1) * (intercept + slope * x[i])));
    return log;
  });
  InferenceEngine engine({.algorithm = Algorithm::kJointPropagation});
  plane.Check(engine.Infer<Gaussian>(a), 1, 0);
  plane.Check(engine.Infer<Gaussian>(b), 0, 1);
}

TEST_CASE("One engine goes between joint and plain messages as its data changes") {
  const Variable<int> count;
  const Range player(2), game(count);
  const VariableArray<int> winner(game), loser(game);
  const VariableArray<double> skill(player);
  ForEach(player, [&] { skill[player] = draw::Gaussian(0, 1); });
  ForEach(game, [&] { ConstrainTrue(draw::Gaussian(skill[winner[game]], 1) > draw::Gaussian(skill[loser[game]], 1)); });
  InferenceEngine engine;
  for (const int games : {150, 1, 300, 0, 90}) {
    CAPTURE(games);
    std::vector<int> winners(games), losers(games, 1);
    for (int i = 2; i < games; i += 3) std::swap(winners[i], losers[i]);
    count.Observe(games);
    winner.Observe(winners);
    loser.Observe(losers);
    const int upsets = games / 3;
    const Plane plane([&](double a, double b) {
      return (games - upsets) * std::log(Phi((a - b) / std::numbers::sqrt2)) +
             upsets * std::log(Phi((b - a) / std::numbers::sqrt2));
    });
    plane.Check(engine.Infer<Gaussian>(skill)[0], 1, 0);
    CHECK((engine.Report().algorithm == Algorithm::kJointPropagation) == (games > 1));
  }
}

TEST_CASE("Sums and tests of smoothed states count their correlations") {
  // The readings of a walk that stands still: all its states are one level.
  const Range t(200);
  const VariableArray<double> x(t), y(t);
  ForEach(t, [&] {
    If(t == 0, [&] { x[t] = draw::Gaussian(0, 1); }).Else([&] { x[t] = draw::Gaussian(x[t - 1], 1e-9); });
    y[t] = draw::Gaussian(x[t], 200);
  });
  y.Observe(std::vector(200, 2.0));
  InferenceEngine engine;
  CheckGaussian(engine.Infer<Gaussian>(Sum(x)), 200, 200 * 200 / 2.0, 1e-4);
  CheckClose(engine.Infer<Bernoulli>(x[101] - x[100] > std::sqrt(1e-9)).ProbTrue(), Phi(-1), 1e-3);
}

TEST_CASE("Two thresholds on one value are one interval") {
  const Variable<double> z = draw::Gaussian(0, 1);
  ConstrainTrue(z > 0.5);
  ConstrainTrue(z <= 1);
  CheckClose(InferenceEngine({.algorithm = Algorithm::kExpectationPropagation}).LogEvidence(z),
             std::log(Phi(1) - Phi(0.5)));
}

TEST_CASE("A wall of many weak factors is doubted, and sampled") {
  const Range n(150);
  const Variable<double> a = draw::Gaussian(0, 1), b = draw::Gaussian(0, 1);
  ForEach(n, [&] { ConstrainFalse(draw::Bernoulli(Logistic(5 * a + 0.1 * b))); });
  const Plane plane([](double x, double y) { return -150 * std::log1p(std::exp(5 * x + 0.1 * y)); });
  plane.Check(InferenceEngine().Infer<Gaussian>(a), 1, 0, 0.1);
}

TEST_CASE("A block past the budget is left to plain messages, or refused by name") {
  modelc::Rng rng(1);
  const Range player(300), game(3000);
  std::vector<int> winners, losers;
  for (int i = 0; i < game.Size(); ++i) {
    winners.push_back(static_cast<int>(rng() % 150));
    losers.push_back(150 + static_cast<int>(rng() % 150));
  }
  const VariableArray<int> winner = Observed(winners, game), loser = Observed(losers, game);
  const VariableArray<double> skill(player);
  ForEach(player, [&] { skill[player] = draw::Gaussian(0, 1); });
  ForEach(game, [&] { ConstrainTrue(draw::Gaussian(skill[winner[game]] - skill[loser[game]], 2) > 0); });
  InferenceEngine named({.algorithm = Algorithm::kJointPropagation, .memory_budget = 1 << 16});
  CHECK_THROWS_AS(named.Infer<Gaussian>(skill), UnsupportedError);
  InferenceEngine engine({.memory_budget = 1 << 16});
  CHECK(engine.Infer<Gaussian>(skill)[0].Mean() > 0);
  CHECK(engine.Report().algorithm != Algorithm::kJointPropagation);
}

TEST_CASE("A factorisation is not averaged over its signs") {
  const Range row(200), column(200), trait(2);
  const VariableArray<double, 2> u(row, trait), v(column, trait), table(row, column);
  ForEach(trait, [&] {
    ForEach(row, [&] { u[row][trait] = draw::Gaussian(0, 1); });
    ForEach(column, [&] { v[column][trait] = draw::Gaussian(0, 1); });
  });
  ForEach(row,
          [&] { ForEach(column, [&] { table[row][column] = draw::Gaussian(InnerProduct(u[row], v[column]), 1); }); });
  table.Observe(std::vector(200, std::vector(200, 3.0)));
  InferenceEngine engine({.tolerance = 1e-3});
  const auto rows = engine.Infer<Gaussian>(u);
  const auto columns = engine.Infer<Gaussian>(v);
  CheckClose(rows[0][0].Mean() * columns[0][0].Mean() + rows[0][1].Mean() * columns[0][1].Mean(), 3, 0.05);
}

}  // namespace
}  // namespace modelc::test
