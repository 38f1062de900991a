#include "modelc/runtime/herding.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <modelc/modelc.hpp>

namespace modelc::runtime {
namespace {

TEST_CASE("Herded draws have nearly the moments of all, and constants stay") {
  for (int seed = 0; seed < 8; ++seed) {
    CAPTURE(seed);
    Rng rng(seed);
    std::vector<double> x, y;
    while (x.size() < 20'000) y.push_back(100 + 5 * x.emplace_back(rng.Normal()) + 10 * rng.Normal());
    const std::vector constant{7.0};
    const std::vector<std::span<const double>> columns{x, constant, y};
    const auto points = Herd(columns, 64);
    REQUIRE(points.size() == 64);
    const auto mean = [&](const auto& function) {
      double sum = 0;
      for (const std::vector<double>& point : points) sum += function(point[0], (point[2] - 100) / std::sqrt(125));
      return sum / 64;
    };
    // As many random draws would be off by 0.12 to 0.18.
    CHECK(std::abs(mean([](double a, double) { return a; })) < 0.04);
    CHECK(std::abs(mean([](double, double b) { return b; })) < 0.04);
    CHECK(std::abs(mean([](double, double b) { return b * b; }) - 1) < 0.06);
    CHECK(std::abs(mean([](double a, double b) { return a * b; }) - 1 / std::sqrt(5)) < 0.06);
    CHECK(points.back()[1] == 7);
  }
}

}  // namespace
}  // namespace modelc::runtime
