#pragma once

// A linear score of standardised columns, an intercept and the effect of a group. The weights are one Vector, in that
// order, so that predictions get their correlations.

#include <modelc/models/common.hpp>

namespace modelc::models {

constexpr double kGroupVariance = 1;

/// Slopes and the intercept come from N(0, `variance`).
inline Vector RegressionWeights(int columns, int groups, double variance) {
  const int size = columns + 1 + groups;
  Matrix covariance = Matrix::Identity(size, kGroupVariance);
  for (int j = 0; j <= columns; ++j) covariance(j, j) = variance;
  return random(VectorGaussian(Vector::Zero(size), covariance));
}

/// What each row multiplies the weights by. A group from `groups` up has no weight.
inline std::vector<Vector> Design(const Table& x, const Scales& scales, const std::vector<int>& group, int groups) {
  const int columns = static_cast<int>(scales.centre.size());
  std::vector<Vector> rows = Standardised(x, scales, columns + 1 + groups);
  for (std::size_t n = 0; n < rows.size(); ++n) {
    rows[n][columns] = 1;
    for (int g = 0; g < groups && !group.empty(); ++g) rows[n][columns + 1 + g] = group[n] == g ? 1 : 0;
  }
  return rows;
}

/// Whether rows of the design would be mostly zeros. Each would still cost the square of its length.
inline bool HasManyGroups(int columns, int groups) { return groups > std::max(64, 4 * columns); }

/// The score of each row.
inline std::vector<double> ScoresOf(const Vector& weights, const Table& x, const Scales& scales,
                                    const std::vector<int>& group, int groups) {
  const int columns = static_cast<int>(scales.centre.size());
  std::vector<double> scores(x.size());
  if (HasManyGroups(columns, groups)) {
    const std::vector<Vector> design = Design(x, scales, {}, 0);
    for (std::size_t n = 0; n < x.size(); ++n) {
      double sum = 0;
      for (int j = 0; j <= columns; ++j) sum += weights[j] * design[n][j];
      scores[n] = sum + weights[columns + 1 + group[n]];
    }
  } else {
    const std::vector<Vector> design = Design(x, scales, group, groups);
    for (std::size_t n = 0; n < x.size(); ++n) scores[n] = InnerProduct(weights, design[n]);
  }
  return scores;
}

/// The weights in the units of the data. The intercept is that of the average group, and effects are measured from it.
struct Coefficients {
  std::vector<double> slope;
  double intercept;
  std::vector<double> effect;
};

inline Coefficients CoefficientsOf(const Vector& weights, const Scales& scales, int groups, Scale score) {
  const int columns = static_cast<int>(scales.centre.size());
  std::vector<double> slope(columns);
  std::vector<double> effect(groups);
  Vector origin = Vector::Zero(columns + 1 + groups);
  origin[columns] = 1;
  for (int j = 0; j < columns; ++j) origin[j] = -scales.centre[j] / scales.spread[j];
  for (int j = 0; j < columns; ++j) slope[j] = weights[j] * (score.spread / scales.spread[j]);
  for (int g = 0; g < groups; ++g) origin[columns + 1 + g] = 1.0 / groups;
  std::vector<Vector> contrast(groups, Vector::Zero(columns + 1 + groups));
  for (int g = 0; g < groups; ++g) {
    for (int h = 0; h < groups; ++h) contrast[g][columns + 1 + h] = score.spread * ((g == h ? 1 : 0) - 1.0 / groups);
  }
  for (int g = 0; g < groups; ++g) effect[g] = InnerProduct(weights, contrast[g]);
  return {slope, score.Original(InnerProduct(weights, origin)), effect};
}

/// The slopes and the intercept as each group has them, with its effect added. One more entry has no effect.
inline std::vector<Vector> WeightsByGroup(const Vector& mean, const Matrix& covariance, int columns, int groups) {
  std::vector<Vector> means(groups + 1, Vector::Zero(columns + 1));
  std::vector<Matrix> covariances(groups + 1, Matrix::Identity(columns + 1, 0));
  for (int g = 0; g <= groups; ++g) {
    const int effect = columns + 1 + g;
    for (int j = 0; j <= columns; ++j) {
      means[g][j] = mean[j];
      for (int k = 0; k <= columns; ++k) covariances[g](j, k) = covariance(j, k);
    }
    if (g == groups) continue;
    means[g][columns] += mean[effect];
    covariances[g](columns, columns) += covariance(effect, effect);
    for (int j = 0; j <= columns; ++j) {
      covariances[g](j, columns) += covariance(j, effect);
      covariances[g](columns, j) += covariance(j, effect);
    }
  }
  std::vector<Vector> weights(groups + 1);
  for (int g = 0; g <= groups; ++g) weights[g] = random(VectorGaussian(means[g], covariances[g]));
  return weights;
}

/// The scores of new rows, with added noise of that variance. A group that is new, or not given, has its prior.
inline std::vector<double> ForecastScores(const Table& x, const Scales& scales, const std::vector<int>& group,
                                          const Vector& mean, const Matrix& covariance, double noise) {
  const int columns = static_cast<int>(scales.centre.size());
  const int groups = mean.Size() - columns - 1;
  const auto known_group = [&](std::size_t n) { return group.empty() ? groups : std::min(group[n], groups); };
  std::vector<double> scores(x.size());
  if (HasManyGroups(columns, groups)) {
    const std::vector<Vector> design = Design(x, scales, {}, 0);
    const std::vector<Vector> weights = WeightsByGroup(mean, covariance, columns, groups);
    for (std::size_t n = 0; n < x.size(); ++n) scores[n] = InnerProduct(weights[known_group(n)], design[n]);
  } else {
    scores = ScoresOf(random(VectorGaussian(mean, covariance)), x, scales, group, groups);
  }
  for (std::size_t n = 0; n < x.size(); ++n)
    scores[n] = random(Gaussian(scores[n], noise + (groups > 0 && known_group(n) == groups ? kGroupVariance : 0)));
  return scores;
}

}  // namespace modelc::models
