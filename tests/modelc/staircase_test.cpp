#include "modelc/density/staircase.hpp"

#include <doctest/doctest.h>

#include <random>

namespace modelc::density {
namespace {

using ground::Term;

TEST_CASE("Functions that compare an integer with known values add up as they do state by state") {
  constexpr int kStates = 12;
  std::mt19937 bits(1);
  const auto half = [&] { return static_cast<double>(bits() % 30) / 2 - 1; };
  const auto reads = [](const Term& term) { return !term.IsKnown(); };
  for (int trial = 0; trial < 50; ++trial) {
    ground::Terms terms(10'000);
    const Term t = terms.Drawn(0, 0, 0, kStates - 1, false);
    Staircase staircase(kStates);
    std::vector<double> expected(kStates);
    for (int row = 0; row < 5; ++row) {
      const double low = half(), high = half(), point = half(), outside = row == 0 ? -ground::kInfinity : half();
      const auto function = [&](const Term& x) {
        return (low < x && x < high).Choose(row, (x == point).Choose(outside, 7));
      };
      staircase.Add(Staircase::StepsOf(function(t), kStates, reads).value(), function);
      for (int x = 0; x < kStates; ++x) expected[x] += low < x && x < high ? row : x == point ? outside : 7;
    }
    CHECK(std::ranges::equal(staircase.Sums(), expected, &Term::Is));
    CHECK_FALSE(Staircase::StepsOf((t < 3) + t, kStates, reads));
  }
}

}  // namespace
}  // namespace modelc::density
