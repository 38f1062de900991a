#include "modelc/engine/drawn_variable.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "modelc/engine/bounds.hpp"
#include "modelc/engine/marginals.hpp"

namespace modelc::detail {
namespace {

double Covariance(const WeightedSample& a, const WeightedSample& b) {
  if (a.values.size() != b.values.size()) return 0;  // One is known.
  const double a_mean = a.Mean();
  const double b_mean = b.Mean();
  double sum = 0;
  for (std::size_t i = 0; i < a.values.size(); ++i)
    sum += a.weights[i] * (a.values[i] - a_mean) * (b.values[i] - b_mean);
  return sum;
}

std::vector<double> Means(std::span<const WeightedSample> entries) {
  std::vector<double> means(entries.size());
  std::ranges::transform(entries, means.begin(), &WeightedSample::Mean);
  return means;
}

Discrete Count(const WeightedSample& sample, int states) {
  std::vector<double> weights(std::max(states, 1 + static_cast<int>(std::ranges::max(sample.values))));
  for (std::size_t i = 0; i < sample.values.size(); ++i)
    weights[static_cast<std::size_t>(sample.values[i])] += sample.weights[i];
  return {Unchecked(), weights};
}

VectorGaussian FitVector(std::span<const WeightedSample> entries) {
  const int size = static_cast<int>(entries.size());
  Matrix covariance(size, size);
  for (int row = 0; row < size; ++row) {
    for (int column = 0; column <= row; ++column)
      covariance(row, column) = covariance(column, row) = Covariance(entries[row], entries[column]);
  }
  return {Unchecked(), Means(entries), std::move(covariance)};
}

// Each entry has the variance m (1 - m) / (total + 1).
Dirichlet FitDirichlet(std::span<const WeightedSample> entries, Location where) {
  std::vector<double> counts = Means(entries);
  double most = 0;
  double variance = 0;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    most += counts[i] * (1 - counts[i]);
    variance += entries[i].Variance();
  }
  if (variance == 0) return Dirichlet::PointMass(counts, where);
  for (double& count : counts) count *= most / variance - 1;
  return {Unchecked(), counts};
}

// Each entry of the diagonal has the variance m^2 / shape.
Wishart FitWishart(std::span<const WeightedSample> entries, int size, Location where) {
  Matrix mean(size, size);
  std::ranges::copy(Means(entries), mean.Data());
  double spread = 0;
  for (int i = 0; i < size; ++i) spread += entries[i * size + i].Variance() / (mean(i, i) * mean(i, i) * size);
  if (spread == 0) return Wishart::PointMass(mean, where);
  Matrix rate = mean.Inverse(where);
  for (double& entry : std::span(rate.Data(), entries.size())) entry /= spread;
  return {Unchecked(), 1 / spread, std::move(rate)};
}

}  // namespace

std::span<const WeightedSample> DrawnVariable::EntriesOf(Index position) const {
  const Index width = std::max(shape.rows * shape.columns, 1);
  return std::span(entries).subspan((position - slice.first) * width, width);
}

template <typename Distribution>
Distribution DrawnVariable::One(Index position, Location where) const {
  const std::span<const WeightedSample> own = EntriesOf(position);
  const auto require = [&](double low, double high, const char* fix) {
    for (const WeightedSample& entry : own) {
      const auto [least, most] = std::ranges::minmax(entry.values);
      if (least < low || most > high)
        throw QueryError(where, fmt::format("{} can be {}, which that family cannot", name, least < low ? least : most),
                         fix);
    }
  };
  if (lacks_moments && !std::is_same_v<Distribution, WeightedSample>)
    throw QueryError(where, fmt::format("{} has tails so heavy that it has no variance, and perhaps no mean", name),
                     "call Draws for its quantiles, or name a method of sampling to get the moments of its samples");
  const double mean = own[0].Mean();
  const double variance = own[0].Variance();
  if constexpr (std::is_same_v<Distribution, WeightedSample>) {
    return own[0];
  } else if constexpr (std::is_same_v<Distribution, Gaussian>) {
    return {Unchecked(), mean, variance};
  } else if constexpr (std::is_same_v<Distribution, Bernoulli>) {
    return Bernoulli(std::clamp(mean, 0.0, 1.0), where);
  } else if constexpr (std::is_same_v<Distribution, Discrete>) {
    require(0, kMostStates - 1, "infer it plus a number that makes it at least 0, or call Draws");
    return Count(own[0], states);
  } else if constexpr (std::is_same_v<Distribution, Poisson>) {
    require(0, dist::kInfinity, "call Draws");
    return Poisson(mean, where);
  } else if constexpr (std::is_same_v<Distribution, Beta>) {
    require(0, 1, "call Infer<Gaussian>");
    return variance > 0 ? BetaOfMoments(mean, variance) : Beta::PointMass(mean, where);
  } else if constexpr (std::is_same_v<Distribution, Gamma>) {
    require(0, dist::kInfinity, "call Infer<Gaussian>");
    return variance > 0 ? Gamma::FromMeanAndVariance(mean, variance, where) : Gamma::PointMass(mean, where);
  } else if constexpr (std::is_same_v<Distribution, GammaPower>) {
    require(0, dist::kInfinity, "call Infer<Gaussian>");
    return variance > 0 ? GammaPower(Unchecked(), mean * mean / variance, mean / variance, 1)
                        : GammaPower::PointMass(mean, 1, where);
  } else if constexpr (std::is_same_v<Distribution, VectorGaussian>) {
    return FitVector(own);
  } else if constexpr (std::is_same_v<Distribution, Dirichlet>) {
    require(0, 1, "call Infer<VectorGaussian>");
    return FitDirichlet(own, where);
  } else {
    return FitWishart(own, shape.rows, where);
  }
}

template <typename T>
std::vector<T> DrawnVariable::Samples(Index position) const {
  constexpr std::size_t kMost = 4000;
  const std::span<const WeightedSample> own = EntriesOf(position);
  const std::vector<double>& weights =
      std::ranges::max_element(own, {}, [](const WeightedSample& each) { return each.values.size(); })->weights;
  const std::size_t count = std::min(weights.size(), kMost);
  std::vector<T> samples;
  std::vector<double> value(own.size());
  double reached = 0.5;
  for (std::size_t draw = 0; draw < weights.size(); ++draw) {
    std::ranges::transform(own, value.begin(),
                           [&](const WeightedSample& each) { return each.values[draw % each.values.size()]; });
    reached += weights[draw] * static_cast<double>(count);
    samples.resize(static_cast<std::size_t>(reached), ValueAt<T>(value.data(), shape));
  }
  return samples;
}

#define MODELC_ONE(Distribution) template Distribution DrawnVariable::One(Index, Location) const;
MODELC_FOR_EACH_POSTERIOR(MODELC_ONE)
MODELC_ONE(WeightedSample)
#define MODELC_SAMPLES(T) template std::vector<T> DrawnVariable::Samples(Index) const;
MODELC_FOR_EACH_VALUE(MODELC_SAMPLES)

}  // namespace modelc::detail
