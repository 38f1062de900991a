// How the odds of yes or no depend on columns of numbers and on a group.
//
// modelc: names group
// modelc: show slope[x] intercept effect[group] y
// modelc: predict-algorithm ep

#include <modelc/models/regression.hpp>

using namespace modelc;
using namespace modelc::models;

void Model(const Table& x, const std::vector<bool>& y, const std::vector<int>& group = {}) {
  const Scales scales = ScalesOf(x);
  const int groups = CountOf(group);
  const Vector weights = RegressionWeights(static_cast<int>(x[0].size()), groups, 2.5 * 2.5);
  const std::vector<double> score = ScoresOf(weights, x, scales, group, groups);
  for (std::size_t n = 0; n < y.size(); ++n) observe(Bernoulli(Logistic(score[n])), y[n]);

  const auto [slope, intercept, effect] = CoefficientsOf(weights, scales, groups, {});
  infer(slope);
  infer(intercept);
  infer(effect);
  infer(weights);
  const auto& [x_centre, x_spread] = scales;
  infer(x_centre);
  infer(x_spread);
}

void Predict(const Vector& weights_mean, const Matrix& weights_covariance, const std::vector<double>& x_centre_mean,
             const std::vector<double>& x_spread_mean, const Table& x, const std::vector<int>& group = {}) {
  const std::vector<double> score =
      ForecastScores(x, {x_centre_mean, x_spread_mean}, group, weights_mean, weights_covariance, 0);
  std::vector<bool> y(x.size());
  for (std::size_t n = 0; n < y.size(); ++n) y[n] = random(Bernoulli(Logistic(score[n])));
  infer(y);
}
