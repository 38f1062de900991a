// The searches of the runtime that give up or take a short cut.

#include <doctest/doctest.h>

#include <cmath>

#include "modelc/runtime/exact/elimination_order.hpp"
#include "modelc/runtime/quadrature/lattice.hpp"

namespace modelc::runtime {
namespace {

InteractionGraph Grid(int rows, int columns) {
  const auto count = static_cast<std::size_t>(rows) * columns;
  InteractionGraph graph{std::vector(count, 2), std::vector<std::vector<int>>(count), std::vector<bool>(count)};
  for (int i = 0; i < rows * columns; ++i) {
    for (const int other : {i % columns > 0 ? i - 1 : -1, i - columns}) {
      if (other < 0) continue;
      graph.neighbours[i].push_back(other);
      graph.neighbours[other].push_back(i);
    }
  }
  return graph;
}

TEST_CASE("A wide lattice has no order of elimination, and a long narrow one has") {
  CHECK(!FindEliminationOrder(Grid(100, 100), 1e9));
  CHECK(FindEliminationOrder(Grid(1000, 5), 1e9));
}

TEST_CASE("A few nodes integrate a density that is nearly Gaussian, and decline one that is not") {
  for (const double shape : {200.0, 1.0}) {
    // The logs of three Gammas, of which the second is shifted by the first.
    std::vector<double> latest;
    Lattice lattice(
        [&](std::span<const Lattice::Point> coming) {
          const Lattice::Point& x = latest = coming[0];
          double log = 0;
          for (const double u : {x[0], x[1] - x[0], x[2]})
            log += shape * (u - std::exp(u) + std::log(shape)) - std::lgamma(shape);
          return log;
        },
        {true, true, true});
    REQUIRE(lattice.Climb(std::vector{1.0, -1.0, 0.5}));
    double total = 0, first = 0, second = 0;
    const Lattice::Outcome outcome = lattice.CoverGaussian([&](double log_weight) {
      total += std::exp(log_weight);
      first += std::exp(log_weight + latest[0]);
      second += std::exp(log_weight + 2 * latest[0]);
    });
    CHECK((outcome == Lattice::Outcome::kCovered) == (shape > 1));
    if (shape == 1) continue;
    CHECK(std::abs(total - 1) < 0.01);
    CHECK(std::abs(first / total - 1) * std::sqrt(shape) < 0.01);
    CHECK(std::abs((second / total - std::pow(first / total, 2)) * shape - 1) < 0.02);
  }
}

}  // namespace
}  // namespace modelc::runtime
