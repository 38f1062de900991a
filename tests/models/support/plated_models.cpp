#include "models/support/plated_models.hpp"

#include <cmath>

namespace modelc::test {
namespace {

/// Each row has two different levels.
class Rows {
 public:
  Rows(int rows, int groups) : n(rows), k(groups), level(k), rng_(rows) {
    for (int group = 0; group < groups; ++group) truth_.push_back(rng_.Normal());
    for (int row = 0; row < rows; ++row) {
      firsts_.push_back(static_cast<int>(rng_() % groups));
      seconds_.push_back(static_cast<int>((firsts_.back() + 1 + rng_() % (groups - 1)) % groups));
    }
    ForEach(k, [&] { level[k] = draw::Gaussian(0, 1); });
  }

  /// A column whose cells `draw(first level, second level, generator)` simulates.
  template <typename Draw>
  auto Column(const Draw& draw) {
    std::vector<decltype(draw(0.0, 0.0, rng_))> cells(firsts_.size());
    for (std::size_t row = 0; row < cells.size(); ++row)
      cells[row] = draw(truth_[firsts_[row]], truth_[seconds_[row]], rng_);
    return cells;
  }
  /// Observes `cell[n]`, which `row(cell[n], first level, second level)` defines.
  template <typename Draw, typename Row>
  VariableArray<double> Explain(const Draw& draw, const Row& row) {
    const auto cells = Column(draw);
    const auto first = Observed(firsts_, n), second = Observed(seconds_, n);
    const VariableArray<typename decltype(cells)::value_type> cell(n);
    ForEach(n, [&] { row(cell, level[first[n]], level[second[n]]); });
    cell.Observe(cells);
    return level;
  }

  Range n, k;
  VariableArray<double> level;

 private:
  Rng rng_;
  std::vector<double> truth_;
  std::vector<int> firsts_, seconds_;
};

using Real = Variable<double>;

double Reading(double a, double /*b*/, Rng& rng) { return rng.Uniform() < 0.9 ? a + rng.Normal() : 5 * rng.Normal(); }
bool Game(double a, double b, Rng& rng) { return a - b > rng.Normal(); }

VariableArray<double> Outliers(int rows, int groups) {
  Rows r(rows, groups);
  return r.Explain(Reading, [&](const auto& y, const Real& a, const Real& /*b*/) {
    If(draw::Bernoulli(0.9), [&] { y[r.n] = draw::Gaussian(a, 1); }).Else([&] { y[r.n] = draw::Gaussian(0, 25); });
  });
}

VariableArray<double> UnknownShareOfOutliers(int rows, int groups) {
  Rows r(rows, groups);
  const Real share = draw::Beta(8, 2);
  return r.Explain(Reading, [&](const auto& y, const Real& a, const Real& /*b*/) {
    If(draw::Bernoulli(share), [&] { y[r.n] = draw::Gaussian(a, 1); }).Else([&] { y[r.n] = draw::Gaussian(a, 25); });
  });
}

VariableArray<double> Upsets(int rows, int groups) {
  Rows r(rows, groups);
  return r.Explain(Game, [&](const auto& y, const Real& a, const Real& b) {
    If(draw::Bernoulli(0.9), [&] { y[r.n] = draw::Gaussian(a - b, 1) > 0; }).Else([&] {
      y[r.n] = draw::Bernoulli(0.5);
    });
  });
}

VariableArray<double> Components(int rows, int groups) {
  Rows r(rows, groups);
  const Range component(3);
  const VariableArray<double> centre(component);
  ForEach(component, [&] { centre[component] = draw::Gaussian(8.0 * component, 1); });
  const auto point = [](double a, double /*b*/, Rng& rng) {
    return 8.0 * static_cast<int>(rng() % 3) + a + rng.Normal();
  };
  return r.Explain(point, [&](const auto& y, const Real& a, const Real& /*b*/) {
    const auto pick = draw::DiscreteUniform(component);
    Switch(pick, [&] { y[r.n] = draw::Gaussian(centre[pick] + a, 1); });
  });
}

VariableArray<double> SpikeAndSlab(int rows, int groups) {
  Rows r(rows, groups);
  return r.Explain(Reading, [&](const auto& y, const Real& a, const Real& /*b*/) {
    const Real shift;
    If(draw::Bernoulli(0.1), [&] { shift.SetTo(draw::Gaussian(0, 25)); }).Else([&] { shift.SetTo(0.0); });
    y[r.n] = draw::Gaussian(a + shift, 1);
  });
}

VariableArray<double> Counts(int rows, int groups) {
  Rows r(rows, groups);
  const auto count = [](double a, double b, Rng& rng) { return Poisson(std::exp((a - b) / 2)).Sample(rng); };
  return r.Explain(count,
                   [&](const auto& y, const Real& a, const Real& b) { y[r.n] = draw::Poisson(Exp((a - b) * 0.5)); });
}

VariableArray<double> Products(int rows, int groups) {
  Rows r(rows, groups);
  const auto product = [](double a, double b, Rng& rng) { return (a + 4) * (b + 4) + 6 * rng.Normal(); };
  return r.Explain(
      product, [&](const auto& y, const Real& a, const Real& b) { y[r.n] = draw::Gaussian((a + 4) * (b + 4), 36); });
}

VariableArray<double> UnknownMargin(int rows, int groups) {
  Rows r(rows, groups);
  const Real margin = draw::Gaussian(1, 0.01);
  const auto drawn =
      Observed(r.Column([](double a, double b, Rng& rng) { return std::abs(a - b + rng.Normal()) < 1; }), r.n);
  return r.Explain(Game, [&](const auto& y, const Real& a, const Real& b) {
    y[r.n] = draw::Gaussian(a - b, 1) > 0;
    If(drawn[r.n], [&] { ConstrainBetween(draw::Gaussian(a - b, 1), -margin, margin); });
  });
}

VariableArray<double> Guesses(int rows, int groups) {
  Rows r(rows, groups);
  const auto guess = Observed(r.Column([](double, double, Rng& rng) { return 0.1 + 0.3 * rng.Uniform(); }), r.n);
  return r.Explain(Game, [&](const auto& y, const Real& a, const Real& b) {
    If(draw::Bernoulli(Logistic(a - b)), [&] { y[r.n] = draw::Bernoulli(0.95); }).Else([&] {
      y[r.n] = draw::Bernoulli(guess[r.n]);
    });
  });
}

VariableArray<double> ConditionOnData(int rows, int groups) {
  Rows r(rows, groups);
  const auto easy = Observed(r.Column([](double, double, Rng& rng) { return rng.Uniform() < 0.3; }), r.n);
  return r.Explain(Game, [&](const auto& y, const Real& a, const Real& b) {
    If((draw::Gaussian(a - b, 1) > 0) || easy[r.n], [&] { y[r.n] = draw::Bernoulli(0.8); }).Else([&] {
      y[r.n] = draw::Bernoulli(0.1);
    });
  });
}

}  // namespace

std::vector<PlatedModel> PlatedModels() {
  return {{"outliers", Outliers}, {"share", UnknownShareOfOutliers},
          {"upsets", Upsets},     {"components", Components},
          {"slab", SpikeAndSlab}, {"counts", Counts},
          {"products", Products}, {"margin", UnknownMargin},
          {"guesses", Guesses},   {"condition", ConditionOnData}};
}

}  // namespace modelc::test
