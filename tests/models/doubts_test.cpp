// The default engine on large or ill-conditioned models, against algebra and sums over a grid.

#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <modelc/modelc.hpp>
#include <numbers>

#include "models/support/box.hpp"
#include "models/support/checks.hpp"

namespace modelc::test {
namespace {

double Phi(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }
double Sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

TEST_CASE("Unknown cut points of many rows are sampled, with their noise integrated out") {
  modelc::Rng rng(1);
  const Range n(30'000), k(2);
  std::vector<int> grades;
  std::array<double, 3> counts{};
  while (std::ssize(grades) < n.Size()) {
    const double z = rng.Normal();
    ++counts.at(grades.emplace_back(z < 0 ? 0 : z < 0.3 ? 1 : 2));
  }
  const VariableArray<int> grade = Observed(grades, n);
  const VariableArray<double> cut(k);
  ForEach(k, [&] { cut[k] = draw::Gaussian(0, 25); });
  ForEach(n, [&] {
    const Variable<double> z = draw::Gaussian(0, 1);
    If(grade[n] > 0, [&] { ConstrainTrue(z > cut[grade[n] - 1]); });
    If(grade[n] < 2, [&] { ConstrainTrue(z < cut[grade[n]]); });
  });
  const Box box({-0.07, 0.07}, {0.23, 0.37}, [&](double a, double b) {
    return LogNormal(a, 0, 25) + LogNormal(b, 0, 25) + counts[0] * std::log(Phi(a)) +
           counts[1] * std::log(Phi(b) - Phi(a)) + counts[2] * std::log(Phi(-b));
  });
  InferenceEngine engine;
  box.Check(engine.Infer<Gaussian>(cut)[1], Second);
  box.Check(engine.Infer<Gaussian>(cut[1] - cut[0]), [](double a, double b) { return b - a; });
  CHECK(std::abs(engine.LogEvidence(cut[0]) - box.log_evidence) < 0.05);
}

TEST_CASE("The scale of many small groups has each group integrated out") {
  modelc::Rng rng(2);
  const Range group(300), n(2 * group.Size());
  std::vector<int> groups;
  std::vector<bool> outcomes;
  std::array<double, 3> counts{};
  for (int j = 0; j < group.Size(); ++j) {
    const double chance = Sigmoid(2.5 * rng.Normal() - 1);
    const bool first = j == 0 || rng.Uniform() < chance, second = j == 0 || rng.Uniform() < chance;
    groups.insert(groups.end(), {j, j});
    outcomes.insert(outcomes.end(), {first, second});
    ++counts.at((first ? 1 : 0) + (second ? 1 : 0));
  }
  const Variable<double> centre = draw::Gaussian(0, 100), scale = draw::HalfNormal(2);
  const VariableArray<int> of = Observed(groups, n);
  const VariableArray<double> effect(group);
  const VariableArray<bool> outcome(n);
  ForEach(group, [&] { effect[group] = draw::Gaussian(centre, scale * scale); });
  ForEach(n, [&] { outcome[n] = draw::BernoulliFromLogOdds(effect[of[n]]); });
  outcome.Observe(outcomes);

  // The integral of a power of the effect, for a group with so many successes.
  const auto integral = [](double mean, double deviation, int successes, int power) {
    double sum = 0;
    for (int i = -24; i <= 24; ++i) {
      const double x = mean + deviation * i / 4, chance = Sigmoid(x);
      const double weight = (successes > 0 ? chance : 1 - chance) * (successes > 1 ? chance : 1 - chance);
      sum += std::exp(LogNormal(i / 4.0, 0, 1)) / 4 * weight * (power == 0 ? 1 : std::pow(x, power));
    }
    return sum;
  };
  const Box box({-3, 0.5}, {0.8, 5.6}, [&](double mean, double deviation) {
    double log = LogNormal(mean, 0, 100) + std::numbers::ln2 + LogNormal(deviation, 0, 4);
    for (int k = 0; k < 3; ++k) log += counts.at(k) * std::log(integral(mean, deviation, k, 0));
    return log;
  });
  InferenceEngine automatic;
  box.Check(automatic.Infer<Gaussian>(scale), Second);
  CHECK(automatic.Report().reason.ends_with("samples agree"));
  InferenceEngine engine({.algorithm = Algorithm::kLaplaceSampling});
  box.Check(engine.Infer<Gaussian>(scale), Second);
  box.Check(engine.Infer<Gaussian>(centre), First);
  CHECK(std::abs(engine.LogEvidence(scale) - box.log_evidence) < 0.05);
  const auto moment = [&](int power) {
    return box.Mean([&](double a, double b) { return integral(a, b, 2, power) / integral(a, b, 2, 0); });
  };
  Box::CheckNear(engine.Infer<Gaussian>(effect)[0], moment(1), moment(2) - moment(1) * moment(1));
}

TEST_CASE("A large robust regression is sampled, since messages would integrate over two reals in each row") {
  constexpr std::array kValues{-3.0, 0.5, 1.0, 1.5, 2.0};
  const Range n(20'000), k(1);
  std::vector<double> values;
  while (std::ssize(values) < n.Size()) values.insert(values.end(), kValues.begin(), kValues.end());
  const VariableArray<double> weight(k), y(n), x = Observed(std::vector(values.size(), 2.0), n);
  const Variable<double> scale = draw::Exponential(1);
  ForEach(k, [&] { weight[k] = draw::Gaussian(0, 1); });
  ForEach(n, [&] { y[n] = draw::StudentT(4, x[n] * weight[0] + x[n], scale); });
  y.Observe(values);
  const Box box({-0.56, -0.49}, {1.1, 1.22}, [&](double w, double s) {
    double log = LogNormal(w, 0, 1) - s;
    for (const double value : kValues)
      log -= 4000 * (std::log(s) + 2.5 * std::log1p(std::pow((value - 2 * w - 2) / s, 2) / 4));
    return log;
  });
  InferenceEngine engine;
  box.Check(engine.Infer<Gaussian>(weight)[0], First);
  CHECK(engine.Report().algorithm > Algorithm::kExact);
  box.Check(engine.Infer<Gaussian>(scale), Second);
}

/// Two levels, of which the first never succeeds and the second does in every other row.
VariableArray<double> Levels(int rows) {
  const Range level(2), n(rows);
  std::vector<int> levels(rows);
  std::vector<bool> outcomes(rows);
  for (int i = 0; i < rows; ++i) levels[i] = i % 2, outcomes[i] = i % 4 == 1;
  const VariableArray<int> of = Observed(levels, n);
  VariableArray<double> effect(level);
  const VariableArray<bool> outcome(n);
  ForEach(level, [&] { effect[level] = draw::Gaussian(0, 100); });
  ForEach(n, [&] { outcome[n] = draw::BernoulliFromLogOdds(effect[of[n]]); });
  outcome.Observe(outcomes);
  return effect;
}

TEST_CASE("A level with no event among many rows keeps its long tail") {
  const Box box({-60, 0}, {0, 1},
                [](double a, double /*b*/) { return LogNormal(a, 0, 100) - 20'000 * std::log1p(std::exp(a)); });
  box.Check(InferenceEngine().Infer<Gaussian>(Levels(40'000))[0], First);
}

TEST_CASE("A doubted answer that is out of the reach of samples is an error, each time") {
  const VariableArray<double> effect = Levels(1'500'000);
  InferenceEngine engine({.tolerance = 1e-2});
  for (int time = 0; time < 2; ++time)
    CHECK_THROWS_WITH_AS(engine.Infer<Gaussian>(effect), doctest::Contains("name Algorithm::kJointPropagation"),
                         ConvergenceError);
}

TEST_CASE("A league keeps its differences under the vaguest priors") {
  const Range player(2), game(3000);
  std::vector<int> winners(game.Size()), losers(game.Size(), 1);
  for (int i = 0; i < game.Size(); i += 3) std::swap(winners[i], losers[i]);
  const Box box({0.2, 0.7}, {0, 1},
                [](double gap, double /*b*/) { return 2000 * std::log(Phi(gap)) + 1000 * std::log(Phi(-gap)); });
  for (const double variance : {1e12, 1e17}) {
    const VariableArray<int> winner = Observed(winners, game), loser = Observed(losers, game);
    const VariableArray<double> skill(player);
    ForEach(player, [&] { skill[player] = draw::Gaussian(0, variance); });
    ForEach(game, [&] { ConstrainTrue(draw::Gaussian(skill[winner[game]] - skill[loser[game]], 1) > 0); });
    const Variable<double> gap = skill[0] - skill[1];
    InferenceEngine engine;
    Box::CheckNear(engine.Infer<Gaussian>(skill)[0], 0, variance / 2);
    box.Check(engine.Infer<Gaussian>(gap), First);
  }
}

TEST_CASE("Many rows of a softmax are sampled, and keep the shift that their scores share") {
  const Range k(2), n(900);
  const VariableArray<double> score(k);
  const VariableArray<int> label(n);
  ForEach(k, [&] { score[k] = draw::Gaussian(0, 1); });
  ForEach(n, [&] { label[n] = draw::DiscreteFromLogProbs(score); });
  std::vector<int> labels(600);
  labels.resize(900, 1);
  label.Observe(labels);
  const Box box({0.2, 1.2}, {-8, 8}, [](double gap, double sum) {
    return LogNormal(gap, 0, 2) + LogNormal(sum, 0, 2) + 600 * std::log(Sigmoid(gap)) + 300 * std::log(Sigmoid(-gap));
  });
  InferenceEngine engine;
  box.Check(engine.Infer<Gaussian>(score)[0], [](double gap, double sum) { return (sum + gap) / 2; });
  CHECK(engine.Report().reason == "its messages would need slow numerical integration");
}

TEST_CASE("Separated data under flat priors is an error") {
  const Range n(400);
  std::vector<double> x;
  for (int i = 0; i < n.Size(); ++i) x.push_back(i / 100.0 - 2);
  const VariableArray<double> column = Observed(x, n);
  const Variable<double> a = draw::Gaussian(0, INFINITY), b = draw::Gaussian(0, INFINITY);
  ForEach(n, [&] { ConstrainEqual(draw::BernoulliFromLogOdds(a + b * column[n]), column[n] > 0.3); });
  CHECK_THROWS_WITH_AS(InferenceEngine().Infer<Gaussian>(b), doctest::Contains("improper"), ConvergenceError);
}

TEST_CASE("A large block is kept whole only where its loops matter") {
  const Range person(1200), item(300), n(20 * person.Size());
  const VariableArray<int> who(n), which(n);
  const VariableArray<bool> correct(n);
  const VariableArray<double> ability(person), difficulty(item);
  ForEach(person, [&] { ability[person] = draw::Gaussian(0, 1); });
  ForEach(item, [&] { difficulty[item] = draw::Gaussian(0, 1); });
  ForEach(n, [&] { correct[n] = draw::BernoulliFromLogOdds(ability[who[n]] - difficulty[which[n]]); });
  InferenceEngine engine, joint({.algorithm = Algorithm::kJointPropagation});
  // Each person answers items from the whole pool, or from a class of five, or one item many times.
  for (const int pool : {300, 5, 1}) {
    CAPTURE(pool);
    modelc::Rng rng(3);
    std::vector<int> people, items;
    std::vector<bool> answers;
    for (int i = 0; i < n.Size(); ++i) {
      people.push_back(i / 20);
      items.push_back(static_cast<int>((std::uint64_t{1} * people.back() * pool + rng() % pool) % 300));
      answers.push_back(rng.Uniform() < 0.5);
    }
    who.Observe(people);
    which.Observe(items);
    correct.Observe(answers);
    const double variance = engine.Infer<Gaussian>(difficulty)[7].Variance();
    CHECK((engine.Report().algorithm == Algorithm::kJointPropagation) == (pool < 300));
    CHECK(std::abs(variance / joint.Infer<Gaussian>(difficulty)[7].Variance() - 1) < 0.05);
  }
}

TEST_CASE("A sum over thousands of Gaussians keeps their elimination sparse") {
  const Range i(20'000);
  const VariableArray<double> x(i);
  ForEach(i, [&] { x[i] = draw::Gaussian(1, 2); });
  ConstrainEqual(Sum(x), 100.0);
  InferenceEngine engine({.algorithm = Algorithm::kExact});
  CheckGaussian(engine.Infer<Gaussian>(x)[77], 100.0 / 20'000, 2 - 2.0 / 20'000);
  CheckClose(engine.LogEvidence(x[0]), LogNormal(100, 20'000, 40'000));
}

TEST_CASE("Gaussians that all meet are eliminated in panels") {
  constexpr int kCount = 101;
  std::vector<int> firsts, seconds;
  for (int a = 0; a < kCount; ++a) {
    for (int b = 0; b < a; ++b) firsts.push_back(a), seconds.push_back(b);
  }
  const Range i(kCount), pair(firsts.size());
  const VariableArray<int> first = Observed(firsts, pair), second = Observed(seconds, pair);
  const VariableArray<double> x(i);
  ForEach(i, [&] { x[i] = draw::Gaussian(0, 1); });
  ForEach(pair, [&] { ConstrainEqual(draw::Gaussian(x[first[pair]] - x[second[pair]], 1), 1.0); });
  const std::vector<Gaussian> got = InferenceEngine().Infer<Gaussian>(x);
  for (const int a : {0, 40, 100})
    CheckGaussian(got[a], (2.0 * a - kCount + 1) / (kCount + 1), (1 - 1.0 / kCount) / (kCount + 1) + 1.0 / kCount);
}

TEST_CASE("A vector state whose precision is a multiple of a matrix has that multiple summed over") {
  modelc::Rng rng(4);
  const Range t(80);
  std::vector<Vector> places{{0, 0}};
  while (std::ssize(places) < t.Size())
    places.push_back({places.back()[0] + rng.Normal(), places.back()[1] + rng.Normal()});
  const Variable<double> q = draw::GammaFromShapeAndRate(2, 1);
  const VariableArray<Vector> state(t), seen(t);
  ForEach(t, [&] {
    If(t == 0, [&] { state[t] = draw::VectorGaussian(Vector::Zero(2), Matrix::Identity(2)); }).Else([&] {
      state[t] = draw::VectorGaussianFromMeanAndPrecision(state[t - 1], Observed(Matrix::Identity(2)) * q);
    });
    seen[t] = draw::VectorGaussian(state[t], Matrix::Identity(2));
  });
  seen.Observe(places);
  const Box box({0, 12}, {0, 1}, [&](double precision, double /*b*/) {
    double log = std::log(precision) - precision;
    for (int axis = 0; axis < 2; ++axis) {
      double mean = 0, variance = 1;
      for (const Vector& place : places) {
        log += LogNormal(place[axis], mean, variance + 1);
        mean += (place[axis] - mean) * variance / (variance + 1);
        variance = variance / (variance + 1) + 1 / precision;
      }
    }
    return log;
  });
  InferenceEngine engine;
  box.Check(engine.Infer<Gaussian>(q), First);
  CHECK(engine.Report().algorithm == Algorithm::kQuadrature);
}

TEST_CASE("Moments that do not exist are refused, and their quantiles are not") {
  const Variable<double> inverse = 1 / draw::Gaussian(0.5, 1), wide = draw::Cauchy(2, 1);
  ConstrainTrue(wide > 2);
  InferenceEngine engine;
  CHECK_THROWS_WITH_AS(engine.Infer<Gaussian>(inverse), doctest::Contains("has no variance"), QueryError);
  CHECK_THROWS_WITH_AS(engine.Infer<Gaussian>(wide), doctest::Contains("has no variance"), QueryError);
  CHECK(std::abs(engine.Draws(wide).Quantile(0.5) - 3) < 0.1);
  Box::CheckNear(engine.Infer<Gaussian>(1 / draw::Gaussian(100, 1)), 0.010001, 1e-8);
  Box::CheckNear(engine.Infer<Gaussian>(1 / draw::GammaFromShapeAndRate(12, 1)), 1.0 / 11, 1.0 / 1210);
}

TEST_CASE("Cavities give the leave-one-out scores of large models") {
  modelc::Rng rng(5);
  const Range group(12'000), n(3 * group.Size());
  std::vector<int> groups(n.Size());
  std::vector<double> values(n.Size());
  std::vector<bool> signs(n.Size());
  for (int i = 0; i < n.Size(); ++i) groups[i] = i / 3, values[i] = rng.Normal(), signs[i] = values[i] > 0;

  const VariableArray<int> of = Observed(groups, n);
  const VariableArray<double> level(group), value(n);
  ForEach(group, [&] { level[group] = draw::Gaussian(0, 1); });
  ForEach(n, [&] { value[n] = draw::Gaussian(level[of[n]] + 1, 2); });
  value.Observe(values);
  double total = 0;
  for (int i = 0; i < n.Size(); ++i) {
    const int first = i - i % 3;
    total += LogNormal(values[i] - 1, (values[first] + values[first + 1] + values[first + 2] - values[i] - 2) / 4, 2.5);
  }
  const ModelCheck linear = LeaveOneOut(level);
  CHECK(linear.observations.at(7).value == values[7]);
  CheckClose(linear.leave_one_out, total, 1e-5);

  const VariableArray<int> also_of = Observed(groups, n);
  const VariableArray<double> odds(group);
  const VariableArray<bool> sign(n);
  ForEach(group, [&] { odds[group] = draw::Gaussian(0, 1); });
  ForEach(n, [&] { sign[n] = draw::BernoulliFromLogOdds(odds[also_of[n]]); });
  sign.Observe(signs);
  const ModelCheck logistic = LeaveOneOut(odds);
  CHECK(logistic.unreliable == 0);
  for (int i = 0; i < 12; ++i) {
    const auto chance = [&](int row, double x) { return Sigmoid(signs[row] ? x : -x); };
    const Box others({-6, 6}, {0, 1}, [&](double x, double /*b*/) {
      const int first = i - i % 3;
      return LogNormal(x, 0, 1) +
             std::log(chance(first, x) * chance(first + 1, x) * chance(first + 2, x) / chance(i, x));
    });
    CheckClose(logistic.observations.at(i).leave_one_out,
               std::log(others.Mean([&](double x, double) { return chance(i, x); })), 0.003);
  }
}

TEST_CASE("Samples do not depend on the number of threads") {
  modelc::Rng rng(6);
  const Range n(20'000), t(40), wide(2100);
  std::vector<double> x(n.Size());
  for (double& each : x) each = rng.Normal();
  const VariableArray<double> column = Observed(x, n), state(t), free(wide);
  const Variable<double> slope = draw::Gaussian(0, 1), folded = draw::Gaussian(0, 1), drift = draw::Gaussian(0, 1);
  ForEach(n, [&] { ConstrainTrue(draw::BernoulliFromLogOdds(slope * column[n])); });
  ForEach(wide, [&] {
    free[wide] = draw::Gaussian(0, 1);
    ConstrainEqual(draw::Gaussian(free[wide], 1), 0.5);
  });
  ConstrainEqual(draw::Gaussian(folded * folded, 0.1), 1.0);
  ForEach(t, [&] {
    state[t] = draw::Gaussian(drift, 1);
    ConstrainEqual(draw::Gaussian(Abs(state[t]), 4), 1.0);
  });
  const auto check = [](Algorithm algorithm, const Variable<double>& asked, std::int64_t samples) {
    CAPTURE(algorithm);
    const auto draws = [&](int threads) {
      return InferenceEngine({.algorithm = algorithm, .samples = samples, .threads = threads}).Draws(asked);
    };
    const WeightedSample one = draws(1), many = draws(0);
    CHECK((one.values == many.values && one.weights == many.weights));
    CHECK(one.Variance() > 0);
  };
  check(Algorithm::kLaplaceSampling, slope, 256);
  check(Algorithm::kNoUTurnSampling, free[0], 256);
  check(Algorithm::kTemperedSampling, folded, 1024);
  check(Algorithm::kParticleFilter, drift, 60'000);
  check(Algorithm::kAliveFilter, drift, 6000);
}

}  // namespace
}  // namespace modelc::test
