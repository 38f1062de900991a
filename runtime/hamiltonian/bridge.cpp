#include "modelc/runtime/hamiltonian/bridge.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "modelc/runtime/hamiltonian/metric.hpp"
#include "modelc/runtime/kernel/pack.hpp"

namespace modelc::runtime {
namespace {

/// From the logs of the posterior over the Gaussian, at as many draws of each. The optimal bridge makes a draw of
/// either as likely to be taken for the other, which is monotone in the evidence.
double Balance(const std::vector<double>& at_posterior, const std::vector<double>& at_gaussian) {
  auto [low, high] = std::ranges::minmax(at_posterior);
  low -= 50;
  for (int step = 0; step < 30; ++step) {
    const double middle = (low + high) / 2;
    double excess = 0;
    for (const double ratio : at_gaussian) excess += std::isnan(ratio) ? 0 : 1 / (1 + std::exp(middle - ratio));
    for (const double ratio : at_posterior) excess -= 1 / (1 + std::exp(ratio - middle));
    (excess > 0 ? low : high) = middle;
  }
  return low;
}

}  // namespace

std::vector<double> Bridge(const LogDensity& density, std::span<const std::vector<double>> chains, std::size_t size,
                           bool dense, Rng& rng) {
  const std::size_t half = chains[0].size() / size / 2;
  std::vector<double> points(size * kChains);
  std::vector<double> gradients(points.size());
  std::array<double, kChains> logs{};
  const auto point = [&](std::size_t chain) { return std::span(points).subspan(chain * size, size); };
  const auto load = [&](std::size_t draw) {
    for (std::size_t i = 0; i < kChains; ++i) std::copy_n(&chains[i][draw * size], size, point(i).begin());
  };

  std::vector<double> all_points;
  std::vector<double> all_gradients;
  for (std::size_t draw = 0; draw < half; draw += 1 + half / 512) {
    load(draw);
    density(points, logs, gradients);
    all_points.insert(all_points.end(), points.begin(), points.end());
    all_gradients.insert(all_gradients.end(), gradients.begin(), gradients.end());
  }
  Metric metric(std::span<const double>(gradients).first(size));
  metric.Learn(all_points, all_gradients, dense);
  std::vector<double> mean(size);
  for (std::size_t i = 0; i < all_points.size(); ++i)
    mean[i % size] += all_points[i] * static_cast<double>(size) / static_cast<double>(all_points.size());
  const double log_volume = metric.LogVolume() + 0.5 * kernel::kLogTwoPi * static_cast<double>(size);

  using Ratios = std::array<std::vector<double>, kChains>;
  std::vector<double> white(size);
  const auto measure = [&](Ratios& ratios) {
    density(points, logs, {});
    for (std::size_t i = 0; i < kChains; ++i) {
      std::ranges::transform(point(i), mean, white.begin(), std::minus());
      metric.Whiten(white);
      ratios.at(i).push_back(logs.at(i) + log_volume +
                             0.5 * std::inner_product(white.begin(), white.end(), white.begin(), 0.0));
    }
  };
  Ratios at_posterior;
  Ratios at_gaussian;
  for (std::size_t draw = half; draw < 2 * half; ++draw) {
    load(draw);
    measure(at_posterior);
    for (std::size_t i = 0; i < kChains; ++i) {
      for (double& each : white) each = rng.Normal();
      std::ranges::copy(mean, point(i).begin());
      metric.Drift(white, 1, point(i));
    }
    measure(at_gaussian);
  }
  std::vector<double> estimates(kChains);
  std::ranges::transform(at_posterior, at_gaussian, estimates.begin(), Balance);
  return estimates;
}

}  // namespace modelc::runtime
