#pragma once

// What the ready models share. Like them it is Csoft: see docs/ready-models.md.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <modelc/csoft.hpp>
#include <optional>
#include <stdexcept>
#include <vector>

namespace modelc::models {

/// How many things these numbers count, from zero.
inline int CountOf(const std::vector<int>& ids) { return ids.empty() ? 0 : 1 + std::ranges::max(ids); }

/// Independent draws.
inline std::vector<double> Gaussians(int count, double mean, double variance) {
  std::vector<double> drawn(count);
  for (double& each : drawn) each = random(Gaussian(mean, variance));
  return drawn;
}

/// A draw from what was learned of `id`, or from N(0, `prior_variance`) if it is new.
inline double Recalled(const std::vector<double>& means, const std::vector<double>& variances, int id,
                       double prior_variance) {
  const bool is_known = id < static_cast<int>(means.size());
  return random(Gaussian(is_known ? means[id] : 0, is_known ? variances[id] : prior_variance));
}

/// Priors are stated for standardised data, so that they suit any units.
struct Scale {
  double centre = 0;
  double spread = 1;

  double Standard(double value) const { return (value - centre) / spread; }
  double Original(double standard) const { return centre + spread * standard; }
};

/// The mean and the standard deviation of doubles, or of optional ones. If they are all the same, the spread is 1.
template <typename Value>
Scale ScaleOf(const std::vector<Value>& values) {
  double count = 0;
  double sum = 0;
  for (const std::optional<double> value : values) {
    count += value ? 1 : 0;
    sum += value.value_or(0);
  }
  if (count == 0) throw std::invalid_argument("a column has no value");
  const double centre = sum / count;
  double squares = 0;
  for (const std::optional<double> value : values) squares += std::pow(value.value_or(centre) - centre, 2);
  const double spread = std::sqrt(squares / count);
  return {centre, spread > 1e-11 * std::abs(centre) ? spread : 1};  // Less than that is the rounding of the sum.
}

using Table = std::vector<std::vector<double>>;

/// The same for each column of a table.
struct Scales {
  std::vector<double> centre;
  std::vector<double> spread;
};

inline Scales ScalesOf(const Table& x) {
  Scales scales;
  for (std::size_t j = 0; j < x[0].size(); ++j) {
    std::vector<double> column(x.size());
    for (std::size_t n = 0; n < x.size(); ++n) column[n] = x[n][j];
    const Scale scale = ScaleOf(column);
    scales.centre.push_back(scale.centre);
    scales.spread.push_back(scale.spread);
  }
  return scales;
}

/// The standardised rows, each padded with zeros to `width` entries.
inline std::vector<Vector> Standardised(const Table& x, const Scales& scales, int width) {
  if (x[0].size() != scales.centre.size())
    throw std::invalid_argument("x must have as many columns as when the model was learned");
  std::vector<Vector> rows(x.size(), Vector::Zero(width));
  for (std::size_t n = 0; n < x.size(); ++n) {
    for (int j = 0; j < static_cast<int>(scales.centre.size()); ++j)
      rows[n][j] = (x[n][j] - scales.centre[j]) / scales.spread[j];
  }
  return rows;
}

}  // namespace modelc::models
