#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <modelc/modelc.hpp>
#include <vector>

namespace modelc::test {

/// A posterior of two reals, on a box that holds it.
class Box {
 public:
  using Function = std::function<double(double, double)>;

  Box(std::array<double, 2> across, std::array<double, 2> down, const Function& log_density) {
    constexpr int kSteps = 120;
    const double width = (across[1] - across[0]) / kSteps, height = (down[1] - down[0]) / kSteps;
    double top = -INFINITY;
    for (int i = 0; i < kSteps; ++i) {
      for (int j = 0; j < kSteps; ++j) {
        const double a = across[0] + (i + 0.5) * width, b = down[0] + (j + 0.5) * height;
        points_.push_back({a, b, log_density(a, b)});
        top = std::max(top, points_.back()[2]);
      }
    }
    for (auto& [a, b, weight] : points_) total_ += weight = std::exp(weight - top);
    log_evidence = top + std::log(total_ * width * height);
  }

  double Mean(const Function& function) const {
    double sum = 0;
    for (const auto& [a, b, weight] : points_) sum += weight * function(a, b);
    return sum / total_;
  }
  void Check(const Gaussian& got, const Function& function) const {
    const double mean = Mean(function);
    CheckNear(got, mean, Mean([&](double a, double b) { return std::pow(function(a, b) - mean, 2); }));
  }
  static void CheckNear(const Gaussian& got, double mean, double variance) {
    CHECK(std::abs(got.Mean() - mean) < 0.06 * std::sqrt(variance));
    CHECK(std::abs(got.Variance() / variance - 1) < 0.1);
  }

  double log_evidence = 0;

 private:
  std::vector<std::array<double, 3>> points_;
  double total_ = 0;
};

inline double First(double a, double /*b*/) { return a; }
inline double Second(double /*a*/, double b) { return b; }

}  // namespace modelc::test
