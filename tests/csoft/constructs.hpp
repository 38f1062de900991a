#pragma once

// One small model for each construct of the language. The test compiles this file both as C++ and as Csoft.

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <modelc/csoft.hpp>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "draws.hpp"

namespace constructs {

using namespace modelc;

struct Data {
  std::vector<double> y;
  std::vector<int> group;
  std::vector<bool> flag;
  std::vector<std::vector<double>> rows;
  std::vector<std::optional<double>> gappy;
  std::vector<std::string> name;
};

// Branches.

inline void IfElse(const Data& /*data*/) {
  double x = 1;
  const bool coin = Coin(0.3);
  if (coin)
    x = Normal(2);
  else
    x += Normal(-3, 2);
  observe(Gaussian(x, 4), 1.0);
  infer(coin);
  infer(x);
}

inline void Switch(const Data& /*data*/) {
  const int k = random(Discrete{0.1, 0.2, 0.3, 0.4});
  int score = 0;
  switch (k) {
    case 0:
      score = 5;
      break;
    case 1:
      score += Die(2);
      [[fallthrough]];
    case 2:
      score += 2;
      break;
    default:
      constrain(Coin(0.25));
  }
  infer(score);
  infer(k);
}

inline void ShortCircuits(const Data& /*data*/) {
  int calls = 0;
  const auto counted = [&](double p) {
    ++calls;
    return Coin(p);
  };
  const bool result = (counted(0.3) && counted(0.6)) || counted(0.2);
  infer(calls);
  constrain(result);
  infer(calls);
}

inline void Conditional(const Data& /*data*/) {
  const bool coin = Coin(0.4);
  const double x = coin ? Normal(1) : Normal(-1, 3);
  const double level = coin ? 2 : 0.5;
  observe(coin ? Gaussian(0, 1) : Gaussian::FromMeanAndPrecision(1, 4), 0.2);
  infer(x);
  infer(level);
}

inline int Grade(bool a, bool b) {
  if (a) {
    if (b) return 3;
    constrain(Coin(0.7));
  }
  if (Coin(0.2)) return 1;
  return b ? 0 : 2;
}
inline void EarlyReturns(const Data& /*data*/) { infer(Grade(Coin(0.6), Coin(0.3))); }

inline void BreakAndContinue(const Data& /*data*/) {
  int total = 0;
  for (int i = 1; i <= 4; ++i) {
    if (Coin(0.3)) continue;
    total += i;
    if (Coin(0.4)) break;
  }
  infer(total);
}

inline void Series(const Data& data) {
  int wins = 0;
  int losses = 0;
  for (int game = 0; game < 7; ++game) {
    ++(Coin(0.6) ? wins : losses);
    if (wins == 4 || losses == 4) break;
  }
  infer(wins);
  int queue = 0;
  for (const bool busy : data.flag) {
    if (queue < 2 && Coin()) ++queue;
    if (queue > 0 && Coin(queue == 2 ? 0.6 : 0.3)) --queue;
    observe(Bernoulli(0.1 + 0.3 * queue), busy);
  }
  infer(queue);
}

inline void UntilEnough(const Data& /*data*/) {
  int total = 0;
  int rolls = 0;
  while (total < 10) {
    total += random(Discrete::UniformInRange(1, 6));
    ++rolls;
  }
  infer(rolls);
  int money = 3;
  for (int t = 0; t < 6 && money > 0 && money < 6; ++t) money += Coin(0.45) ? 1 : -1;
  infer(money);
}

inline void InferInABranch(const Data& /*data*/) {
  const int k = Die(6);
  const double x = Normal();
  if (k > 2) {
    infer(k);
    observe(Gaussian(x, 1), 2.0);
    infer(x);
  }
  infer(k);
}

inline void FalseInABranch(const Data& /*data*/) {
  const int k = Die(5);
  if (k % 2 == 0) constrain(k == 4 || Coin(0.1));
  if (k == 1) constrain(false);
  infer(k);
}

inline void SetOnEveryPath(const Data& /*data*/) {
  const int k = Die(3);
  double x;  // NOLINT(cppcoreguidelines-init-variables)
  if (k == 0)
    x = Normal(0);
  else if (k == 1)
    x = Normal(2);
  else
    x = 7;
  std::optional<int> maybe;
  if (Coin()) maybe = Die(3);
  infer(x);
  infer(maybe.value_or(5));
}

// Comparisons of reals.

inline void Between(const Data& /*data*/) {
  const double x = Normal();
  const double z = Normal(1);
  infer(x > -1 && x < 0.5);
  infer(z < 0 || z > 1.5);
  constrain(-0.2 <= x && x <= 2);
  constrain(std::abs(z) < 1);
  infer(x);
  infer(z);
}

inline void Extremes(const Data& /*data*/) {
  const double a = Normal();
  const double b = Normal(0.5, 2);
  infer(std::max(a, b));
  infer(std::min(a, 0.0));
  infer(std::max(b, 0.0) > 0);
  infer(std::max(a, 0.0) == 0);
}

inline void RepeatedTests(const Data& data) {
  const double x = Normal() - Normal(0.3, 0.5);
  const int grade = x < -0.5 ? 0 : x < 1 ? 1 : 2;  // NOLINT(readability-avoid-nested-conditional-operator)
  infer(grade);
  infer(std::clamp(x, -0.5, 1.0));
  infer(std::min({x, 1.0, 2.0}));
  infer(x > 0 ? 2 * x : x / 4);
  constrain(grade == data.group[2]);
  infer(x);
}

inline void Functions(const Data& /*data*/) {
  const double x = Normal(0.3, 0.2);
  infer(std::exp(x));
  infer(std::sin(x));
  infer(-x / 2 + 1);
  constrain(random(Bernoulli(1 / (1 + std::exp(-x)))));
  infer(x);
}

// Discrete functions.

inline int Gcd(int a, int b) { return b == 0 ? a : Gcd(b, a % b); }
inline int Collatz(int n) {
  int steps = 0;
  while (n != 1) {
    n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    ++steps;
  }
  return steps;
}
inline void Tabulated(const Data& /*data*/) {
  const int a = random(Discrete::UniformInRange(1, 12));
  const int b = random(Discrete::UniformInRange(1, 8));
  infer(Gcd(a, b));
  infer(Collatz(b));
  infer((static_cast<unsigned>(a) ^ static_cast<unsigned>(b)) & 3U);
  infer(static_cast<int>(std::sqrt(a * 1.5)));
  infer(std::floor(0.4 * a) == b);
  constrain(Gcd(a, b) > 1);
  infer(a - b);
}

inline void NarrowTypes(const Data& /*data*/) {
  const int k = Die(6);
  const auto small = static_cast<unsigned char>(k * 100);
  const unsigned below = static_cast<unsigned>(k) - 2U;
  infer(small / 16);
  infer(below < 3U);
  infer((k - 3) / 2);
  infer((k - 3) % 2);
}

inline void RandomBound(const Data& /*data*/) {
  const int count = Die(4);
  int heads = 0;
  for (int i = 0; i < count; ++i) heads += Coin(0.7) ? 1 : 0;
  constrain(heads >= 1);
  infer(count);
  infer(std::vector<int>(count, 1).size());
}

inline void RandomIndices(const Data& data) {
  const std::array<std::array<double, 3>, 2> table{{{0.2, 0.3, 0.5}, {0.6, 0.3, 0.1}}};
  const int row = Coin(0.4) ? 1 : 0;
  const int column = random(Discrete{table[row][0], table[row][1], table[row][2]});
  std::array<int, 3> counts{};
  ++counts[column];
  counts[row] += 2;
  observe(Gaussian(data.y[column], 1), 0.9);
  infer(counts);
  infer(data.group[column + row]);
}

inline void Sorted(const Data& /*data*/) {
  std::array<int, 3> dice{};
  for (int& die : dice) die = 1 + Die(6);
  std::ranges::sort(dice);
  infer(dice);
}

inline void RandomReference(const Data& /*data*/) {
  int a = Die(2);
  int b = 5;
  int& chosen = Coin(0.3) ? a : b;
  chosen += 2;
  if (Coin()) std::swap(a, b);
  infer(a);
  infer(b);
}

// Plates.

inline void Observations(const Data& data) {
  const double mean = Normal(0, 2);
  for (const double y : data.y) observe(Gaussian(mean, 2), y);
  infer(mean);
}

inline void Groups(const Data& data) {
  std::vector<double> level(1 + std::ranges::max(data.group));
  for (double& each : level) each = Normal();
  for (std::size_t i = 0; i < data.y.size(); ++i) {
    if (data.flag[i]) observe(Gaussian(level[data.group[i]], 2), data.y[i]);
  }
  infer(level);
  for (std::size_t i = 1; i < data.y.size(); i += 2) infer(2 * level[data.group[i]] + data.y[i - 1]);
}

inline void Jagged(const Data& data) {
  std::vector<std::vector<double>> all;
  for (const std::vector<double>& row : data.rows) {
    const double level = Normal();
    std::vector<double> own;
    for (const double y : row) {
      own.push_back(Normal(level));
      observe(Gaussian(own.back(), 3), y);
    }
    all.push_back(own);
  }
  infer(all);
}

inline void Missing(const Data& data) {
  const double mean = Normal();
  for (const std::optional<double>& y : data.gappy) {
    if (!y.has_value() || y.value() > data.y.at(4)) continue;
    observe(Gaussian(mean, 1), *y);
  }
  infer(mean);
}

inline void Sums(const Data& data) {
  double total = 1;
  int heads = 0;
  int position = 0;
  for (std::size_t i = 0; i < data.y.size(); ++i) {
    if (data.flag[i])
      total -= Normal(data.y[i]);
    else
      total = 0.5 * Normal() + total;
    if (Coin(0.4)) ++heads;
    position += Coin(0.6) ? 1 : -1;
  }
  infer(total);
  constrain(heads > 1);
  infer(heads);
  infer(position);
}

inline void Regression(const Data& data) {
  std::vector<double> weight(3);
  std::ranges::generate(weight, [] { return Normal(); });
  for (std::size_t i = 0; i < data.rows.size(); ++i) {
    const std::vector<double>& x = data.rows[i];
    observe(Gaussian(std::inner_product(x.begin(), x.end(), weight.begin(), 0.0), 2), data.y[i]);
  }
  infer(weight);
}

inline void CarriedState(const Data& data) {
  double x = Normal();
  std::vector<double> path;
  for (const double y : data.y) {
    x = Normal(0.8 * x, 0.5);
    observe(Gaussian(x, 3), y);
    path.push_back(x);
  }
  infer(x);
  infer(path);
}

inline void Filtering(const Data& data) {
  double x = 0;
  for (const double y : data.y) {
    x += Normal(0, 0.5);
    infer(x);
    observe(Gaussian(x, 3), y);
    infer(x);
  }
}

inline void FilteredPath(const Data& data) {
  std::vector<double> x(data.y.size());
  const double drift = Normal();
  double total = 0;
  for (std::size_t t = 0; t < x.size(); ++t) {
    x[t] = t < 2 ? Normal() : Normal(0.5 * x[t - 1] - x[t - 2] / 4 + drift);
    if (data.flag[t]) observe(Gaussian::FromMeanAndPrecision(2 * x[t], 0.1), data.y[t] + drift);
    total += x[t];
    infer(total - drift);
    infer(x[t] >= drift + 0.5);
  }
  infer(x);
}

inline void FilteredVector(const Data& data) {
  const Matrix move{{1, 0.5}, {0, 0.8}};
  Vector x = random(VectorGaussian(Vector{1, 0}, Matrix{{1, 0.5}, {0.5, 2}}));
  for (const double y : data.y) {
    x = random(VectorGaussian(move * x + Vector{0.1, 0}, Matrix{{0.2, -0.1}, {-0.1, 0.3}}));
    observe(VectorGaussian::FromMeanAndPrecision(x * 0.5, Matrix{{0.3, 0.1}, {0.1, 0.2}}), Vector{y, -y});
    observe(Gaussian(InnerProduct(x, Vector{y, 1}) - x[1], 20), 1.0);
    infer(x);
  }
}

inline void FilteredGroups(const Data& data) {
  std::vector<double> level(3);
  for (double& each : level) each = Normal();
  const double rate = random(Gamma::FromShapeAndRate(4, 2));
  const Vector shares = random(Dirichlet::Symmetric(3, 2));
  for (std::size_t i = 0; i < data.y.size(); ++i) {
    observe(Gaussian(level[data.group[i]], 4), data.y[i]);
    observe(Poisson(0.5 * rate), data.group[i]);
    observe(Discrete(shares), data.group[i]);
    infer(level);
    infer(3 * rate + 1);
    infer(shares);
  }
}

inline void FilteredStates(const Data& data) {
  const std::array<double, 3> mean{-1, 0.5, 1};
  int state = Die(3);
  bool broken = false;
  for (std::size_t t = 0; t < data.y.size(); ++t) {
    if (Coin(0.3)) state = random(Discrete({0.2, 0.3 + 0.1 * data.group[t], 0.5 - 0.1 * data.group[t]}));
    broken = broken || Coin(0.1);
    if (!broken) observe(Gaussian(mean[state], 2), data.y[t]);
    constrain(state != 0 || data.flag[t]);
    infer(state - 1);
    infer(mean[state]);
    infer(broken);
  }
}

inline void EarlierElements(const Data& data) {
  std::vector<double> x(data.y.size());
  x[0] = Normal();
  x[1] = Normal();
  for (std::size_t t = 2; t < x.size(); ++t) x[t] = Normal(0.5 * x[t - 1] - 0.3 * x[t - 2]);
  for (std::size_t t = 0; t < x.size(); ++t) observe(Gaussian(x[t], 4), data.y[t]);
  infer(x);
}

inline void PartOfAnArray(const Data& data) {
  std::vector<int> v(data.y.size(), 1);
  for (std::size_t i = 1; i < v.size(); ++i) v[i] = data.group[Die(2)];
  infer(v);
}

inline void HiddenMarkov(const Data& data) {
  const std::vector<std::vector<double>> move{{0.8, 0.1, 0.1}, {0.2, 0.7, 0.1}, {0.3, 0.3, 0.4}};
  std::vector<int> z(data.y.size());
  for (std::size_t t = 0; t < z.size(); ++t) {
    z[t] = t == 0 ? Die(3) : random(Discrete(move[z[t - 1]]));
    observe(Gaussian(z[t], 2), data.y[t]);
  }
  infer(z);
}

inline void CarriedArray(const Data& data) {
  std::vector<double> skill(3);
  for (double& each : skill) each = Normal();
  for (std::size_t t = 0; t < data.y.size(); ++t) {
    for (double& each : skill) each = Normal(each, 0.2);
    observe(Gaussian(skill[data.group[t]], 3), data.y[t]);
  }
  infer(skill);
}

inline void ScatteredWrites(const Data& data) {
  std::vector<double> skill{Normal(), Normal(), Normal()};
  for (std::size_t t = 0; t < data.y.size(); ++t) {
    double& own = skill[data.group[t]];
    own = Normal(own, 0.5);
    observe(Gaussian(own, 3), data.y[t]);
  }
  infer(skill);
}

inline void ByName(const Data& data) {
  std::map<std::string, double> level;
  for (std::size_t i = 0; i < data.y.size(); ++i) {
    if (!level.contains(data.name[i])) level[data.name[i]] = Normal();
    observe(Gaussian(level[data.name[i]], 2), data.y[i]);
  }
  for (const auto& [name, value] : level) infer(value);
}

inline void SeparateTurns(const Data& data) {
  for (std::size_t i = 0; i < data.y.size(); ++i) {
    const bool high = Coin();
    observe(Gaussian(high ? 1 : -1, 9), data.y[i]);
    if (data.flag[i]) infer(high);
  }
}

inline void Backwards(const Data& data) {
  std::vector<double> x(data.y.size());
  double next = 0;
  for (int t = static_cast<int>(x.size()) - 1; t >= 0; --t) next = x[t] = Normal(next, 0.5);
  for (std::size_t t = x.size(); t-- > 0;) observe(Gaussian(x[t], 4), data.y[t]);
  infer(x);
}

inline void BackwardChain(const Data& data) {
  const int size = static_cast<int>(data.y.size());
  std::vector<double> x(size, 1);
  std::vector<double> ahead(size);
  x[size - 1] = Normal();
  for (int t = size - 2; t > 0; --t) x[t] = Normal(0.5 * x[t + 1] + x[t - 1]);
  for (int t = size - 2; t >= 0; --t) ahead[t] = ahead[t + 1] + data.y[t];
  for (int t = 0; t < size; ++t) observe(Gaussian(x[t], 9), ahead[t]);
  infer(x);
}

inline void Strides(const Data& data) {
  const std::size_t size = data.y.size();
  std::vector<double> x(3 * size, -1);
  std::vector<int> shuffled(size);
  std::vector<double> known(2 * size, 7);
  const double mean = Normal();
  for (std::size_t i = 0; i < size; ++i) {
    x[3 * i] = Normal(mean);
    x[3 * i + 2] = x[3 * i] + data.y[i];
    shuffled[2 * i % size] = Die(2) + data.group[i];
    known[2 * i + 1] = data.y[i];
  }
  for (std::size_t i = 1; i < x.size(); i += 6) x[i] = Normal(2);
  for (std::size_t i = 0; i < size; ++i) observe(Gaussian(x[2 * i], 9), data.y[i]);
  infer(x);
  infer(shuffled);
  infer(known);
}

inline void KnownWork(const Data& data) {
  const double mean = std::accumulate(data.y.begin(), data.y.end(), 0.0) / static_cast<double>(data.y.size());
  std::vector<double> sorted = data.y;
  std::ranges::sort(sorted);
  const double slope = Normal();
  double time = 0;
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    time += std::abs(data.y[i]) / 2;
    const std::vector<double>& row = data.rows[i % data.rows.size()];
    observe(Gaussian(slope * std::tanh(time) + std::accumulate(row.begin(), row.end(), 0.0), 4), sorted[i] - mean);
  }
  infer(time);
  infer(slope);
}

inline void Mixture(const Data& data) {
  const std::array mean{Normal(-1, 0.1), Normal(1, 0.1)};
  std::vector<int> z;
  for (const double y : data.y) {
    z.push_back(Die(2));
    observe(Gaussian(mean[z.back()], 2), y);
  }
  infer(z);
}

inline void ManyScatteredWrites(const Data& data) {
  std::vector<double> skill(5);
  for (double& each : skill) each = Normal();
  for (int game = 0; game < 30; ++game) {
    double& home = skill[game % 5];
    double& away = skill[(game * game + 1) % 4];
    home = Normal(home, 0.1);
    away += Normal(0, 0.05 * (game % 3 + 1));
    if (game % 2 == 0) observe(Gaussian(home - away, 30), data.y[game % 5]);
    if (game % 3 == 2) infer(home - away);
  }
  infer(skill);
}

inline bool Descend(int depth, bool parent) {
  const bool own = Coin(0.2) ? Coin(0.4) : parent;
  if (depth == 0) {
    observe(Bernoulli(own ? 0.6 : 0.5), true);
  } else {
    Descend(depth - 1, own);
    Descend(depth - 1, own);
  }
  return own;
}
inline void LargeRecursion(const Data& /*data*/) { infer(Descend(4, false)); }

// Functions and objects.

template <typename Step>
double Repeat(int times, double x, Step step) {
  return times == 0 ? x : Repeat(times - 1, step(x), step);
}
inline double Tree(const std::vector<double>& leaves, std::size_t first, std::size_t end, double parent) {
  const double node = Normal(parent, 0.5);
  if (end - first == 1) {
    observe(Gaussian(node, 3), leaves[first]);
  } else {
    Tree(leaves, first, (first + end) / 2, node);
    Tree(leaves, (first + end) / 2, end, node);
  }
  return node;
}
inline void Recursion(const Data& data) {
  infer(Repeat(data.group[1] + 2, 1.0, [noise = 0.3](auto x) { return Normal(0.5 * x, noise); }));
  infer(Tree(data.y, 0, data.y.size(), 0));
}

struct Walker {
  double position = Normal();
  int steps = 0;
  void Step(double drift) {
    position = Normal(position + drift, 0.3);
    ++steps;
  }
};
inline void Objects(const Data& data) {
  std::vector<Walker> walkers(data.rows.size());
  Walker leader;
  for (const double y : data.y) leader.Step(y);
  for (Walker& walker : walkers) walker.Step(1);
  Walker copy = walkers[1];
  copy.Step(2);
  observe(Gaussian(copy.position - leader.position, 2), 0.0);
  infer(leader.position);
  infer(leader.steps + copy.steps);
  for (const Walker& walker : walkers) infer(walker.position);
}

inline void RandomFunction(const Data& /*data*/) {
  const int shift = Die(2);
  std::function<int(int)> rule = [](int k) { return 2 * k; };
  if (Coin(0.3)) rule = [shift](int k) { return k + shift; };
  infer(rule(Die(3)));
}

// Families.

inline void Conjugates(const Data& data) {
  const double chance = random(Beta(2, 2));
  const double rate = random(Gamma::FromShapeAndRate(2, 1));
  for (const bool flag : data.flag) observe(Bernoulli(chance), flag);
  observe(Poisson(rate), data.group[1]);
  infer(chance);
  infer(rate);
}

inline void Counts(const Data& /*data*/) {
  const int count = random(Poisson(2.5));
  const int successes = random(Binomial(4, 0.3));
  constrain(count > successes);
  infer(count);
  infer(successes);
}

inline void Probabilities(const Data& data) {
  const Vector weights = random(Dirichlet{1, 2, 1});
  for (const int group : data.group) observe(Discrete(weights), group);
  infer(weights);
}

inline void Vectors(const Data& data) {
  const Vector w = random(VectorGaussian(Vector{0, 1}, Matrix{{1, 0.5}, {0.5, 2}}));
  for (const double y : data.y) observe(Gaussian(InnerProduct(w, Vector{1, y}), 6), 1.0);
  infer(w);
  infer(w[1]);
}

inline void HeavyTails(const Data& /*data*/) {
  const double x = Normal();
  observe(StudentT(3, x, 1), 2.0);
  infer(x);
  infer(random(Uniform(1, 3)));
  infer(random(Exponential(2)));
}

struct Case {
  const char* name;
  void (*model)(const Data&);
};

#define CONSTRUCT(name) \
  Case { #name, name }
inline auto Cases() {
  return std::array{CONSTRUCT(IfElse),
                    CONSTRUCT(Switch),
                    CONSTRUCT(ShortCircuits),
                    CONSTRUCT(Conditional),
                    CONSTRUCT(EarlyReturns),
                    CONSTRUCT(BreakAndContinue),
                    CONSTRUCT(Series),
                    CONSTRUCT(UntilEnough),
                    CONSTRUCT(InferInABranch),
                    CONSTRUCT(FalseInABranch),
                    CONSTRUCT(SetOnEveryPath),
                    CONSTRUCT(Between),
                    CONSTRUCT(Extremes),
                    CONSTRUCT(RepeatedTests),
                    CONSTRUCT(Functions),
                    CONSTRUCT(Tabulated),
                    CONSTRUCT(NarrowTypes),
                    CONSTRUCT(RandomBound),
                    CONSTRUCT(RandomIndices),
                    CONSTRUCT(Sorted),
                    CONSTRUCT(RandomReference),
                    CONSTRUCT(Observations),
                    CONSTRUCT(Groups),
                    CONSTRUCT(Jagged),
                    CONSTRUCT(Missing),
                    CONSTRUCT(Sums),
                    CONSTRUCT(Regression),
                    CONSTRUCT(CarriedState),
                    CONSTRUCT(Filtering),
                    CONSTRUCT(FilteredPath),
                    CONSTRUCT(FilteredVector),
                    CONSTRUCT(FilteredGroups),
                    CONSTRUCT(FilteredStates),
                    CONSTRUCT(BackwardChain),
                    CONSTRUCT(Strides),
                    CONSTRUCT(EarlierElements),
                    CONSTRUCT(PartOfAnArray),
                    CONSTRUCT(HiddenMarkov),
                    CONSTRUCT(CarriedArray),
                    CONSTRUCT(ScatteredWrites),
                    CONSTRUCT(ManyScatteredWrites),
                    CONSTRUCT(LargeRecursion),
                    CONSTRUCT(ByName),
                    CONSTRUCT(SeparateTurns),
                    CONSTRUCT(Backwards),
                    CONSTRUCT(KnownWork),
                    CONSTRUCT(Mixture),
                    CONSTRUCT(Recursion),
                    CONSTRUCT(Objects),
                    CONSTRUCT(RandomFunction),
                    CONSTRUCT(Conjugates),
                    CONSTRUCT(Counts),
                    CONSTRUCT(Probabilities),
                    CONSTRUCT(Vectors),
                    CONSTRUCT(HeavyTails)};
}
#undef CONSTRUCT

}  // namespace constructs

inline void Model(int which, const std::vector<double>& y, const std::vector<int>& group, const std::vector<bool>& flag,
                  const std::vector<std::vector<double>>& rows, const std::vector<std::optional<double>>& gappy,
                  const std::vector<std::string>& name) {
  constructs::Cases()[which].model({y, group, flag, rows, gappy, name});
}
