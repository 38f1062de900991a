// How a number depends on columns of numbers and on a group.
//
// modelc: names group
// modelc: show slope[x] intercept effect[group] noise y
// modelc: predict-algorithm ep

#include <modelc/models/regression.hpp>

using namespace modelc;
using namespace modelc::models;

void Model(const Table& x, const std::vector<double>& y, const std::vector<int>& group = {}) {
  const Scales scales = ScalesOf(x);
  const Scale scale = ScaleOf(y);
  const int groups = CountOf(group);
  const Vector weights = RegressionWeights(static_cast<int>(x[0].size()), groups, 100);
  const double precision = random(Gamma::FromShapeAndRate(1, 0.001));
  const std::vector<double> score = ScoresOf(weights, x, scales, group, groups);
  for (std::size_t n = 0; n < y.size(); ++n)
    observe(Gaussian::FromMeanAndPrecision(score[n], precision), scale.Standard(y[n]));

  const auto [slope, intercept, effect] = CoefficientsOf(weights, scales, groups, scale);
  const double noise = scale.spread * scale.spread / precision;
  infer(slope);
  infer(intercept);
  infer(effect);
  infer(noise);
  infer(weights);
  const auto& [x_centre, x_spread] = scales;
  const auto& [y_centre, y_spread] = scale;
  infer(x_centre);
  infer(x_spread);
  infer(y_centre);
  infer(y_spread);
}

void Predict(const Vector& weights_mean, const Matrix& weights_covariance, double noise_mean,
             const std::vector<double>& x_centre_mean, const std::vector<double>& x_spread_mean, double y_centre_mean,
             double y_spread_mean, const Table& x, const std::vector<int>& group = {}) {
  const Scale scale{y_centre_mean, y_spread_mean};
  std::vector<double> y = ForecastScores(x, {x_centre_mean, x_spread_mean}, group, weights_mean, weights_covariance,
                                         noise_mean / (scale.spread * scale.spread));
  for (double& each : y) each = scale.Original(each);
  infer(y);
}
