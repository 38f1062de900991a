// The level behind a noisy series, with gaps filled in.
//
// modelc: names series
// modelc: show level[] drift noise y
// modelc: algorithm quadrature
// modelc: predict-algorithm ep

#include <modelc/models/smoothing.hpp>

using namespace modelc;
using namespace modelc::models;

/// Several series share their drift and their noise. Without `time`, the rows of each are one unit apart.
void Model(const std::vector<std::optional<double>>& y, const std::vector<double>& time = {},
           const std::vector<int>& series = {}) {
  const Scale scale = ScaleOf(y);
  const Steps steps = StepsOf(static_cast<int>(y.size()), time, series);

  const double log_drift = random(Gaussian(-3, 9));
  const double log_noise = random(Gaussian(-3, 9));
  const std::vector<double> walk = RandomWalks(steps, std::exp(log_drift));
  for (std::size_t n = 0; n < y.size(); ++n) {
    if (y[n]) observe(Gaussian(walk[steps.of_row[n]], std::exp(log_noise)), scale.Standard(*y[n]));
  }

  std::vector<double> level(y.size());
  for (std::size_t n = 0; n < y.size(); ++n) level[n] = scale.Original(walk[steps.of_row[n]]);
  std::vector<double> last_level(steps.last.size());
  for (std::size_t s = 0; s < last_level.size(); ++s) last_level[s] = scale.Original(walk[steps.last[s]]);
  const std::vector<double>& last_time = steps.last_time;
  const auto& [centre, spread] = scale;
  const double drift = spread * spread / steps.unit * std::exp(log_drift);
  const double noise = spread * spread * std::exp(log_noise);
  infer(level);
  infer(drift);
  infer(noise);
  infer(last_level);
  infer(last_time);
  infer(centre);
  infer(spread);
}

/// Later values. Nothing is known of a new series but the spread of the others.
void Predict(const std::vector<double>& last_level_mean, const std::vector<double>& last_level_variance,
             const std::vector<double>& last_time_mean, double drift_mean, double noise_mean, double centre_mean,
             double spread_mean, const std::vector<double>& time, const std::vector<int>& series = {}) {
  const int known = static_cast<int>(last_level_mean.size());
  if (series.empty() && known > 1)
    throw std::invalid_argument("give the series of each row, since several were learned");
  std::vector<double> y(time.size());
  for (std::size_t n = 0; n < y.size(); ++n) {
    const int s = series.empty() ? 0 : series[n];
    if (s < known && time[n] < last_time_mean[s])
      throw std::invalid_argument("a time is before the last of its series");
    const double variance = s < known ? last_level_variance[s] + drift_mean * (time[n] - last_time_mean[s]) + noise_mean
                                      : spread_mean * spread_mean;
    y[n] = random(Gaussian(s < known ? last_level_mean[s] : centre_mean, variance));
  }
  infer(y);
}
