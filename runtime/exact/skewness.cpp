#include "modelc/runtime/exact/skewness.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

namespace modelc::runtime {
namespace {

struct Place {
  double precision = 0;
  int parent = -1;  ///< A later place.
  double tie = 0;   ///< Their entry in the precision matrix.
  double third = 0;
  double pairs = 0;
  double variance = 0;

  void Add(double more) { pairs += more * std::exchange(third, third + more); }
};

/// A row ties its two greatest terms, and each place keeps its strongest tie.
void Tie(const Squares& squares, int row, std::span<Place> places) {
  const std::span<const int> own = squares.places[row];
  if (own.size() < 2 || !std::isfinite(squares.weights[row].precision)) return;
  const double* const coefficients = &squares.coefficients[squares.places.starts[row]];
  const auto size = [&](std::size_t i) { return std::abs(coefficients[i]); };
  std::size_t a = 0;
  std::size_t b = 1;
  for (std::size_t i = 2; i < own.size(); ++i) {
    std::size_t& lesser = size(a) < size(b) ? a : b;
    if (size(i) > size(lesser)) lesser = i;
  }
  const double tie = squares.weights[row].precision * coefficients[a] * coefficients[b];
  Place& earlier = places[std::min(own[a], own[b])];
  if (std::abs(tie) <= std::abs(earlier.tie)) return;
  earlier.parent = std::max(own[a], own[b]);
  earlier.tie = tie;
}

}  // namespace

std::vector<double> SumPairsOfSkews(const Squares& squares, std::span<const double> thirds) {
  constexpr double kRounding = 1e-10;
  if (squares.places.numbers.empty()) return {};
  std::vector<Place> places(std::ranges::max(squares.places.numbers) + 1);
  const int first_site = squares.places.Size() - static_cast<int>(thirds.size());
  for (int row = 0; row < squares.places.Size(); ++row) {
    if (row < first_site) Tie(squares, row, places);
    for (Index i = squares.places.starts[row]; i < squares.places.starts[row + 1]; ++i) {
      Place& place = places[squares.places.numbers[i]];
      const double coefficient = squares.coefficients[i];
      place.precision += squares.weights[row].precision * coefficient * coefficient;
      if (row >= first_site) place.Add(thirds[row - first_site] * coefficient * coefficient * coefficient);
    }
  }
  for (const Place& place : places) {
    if (place.parent < 0) continue;
    Place& parent = places[place.parent];
    const double slope = -place.tie / place.precision;
    parent.precision = std::max(parent.precision + slope * place.tie, kRounding * parent.precision);
    parent.Add(slope * slope * slope * place.third);
  }
  std::vector<double> sums;
  for (Place& place : places | std::views::reverse) {
    const double slope = place.tie / place.precision;
    place.variance = 1 / place.precision + (place.parent < 0 ? 0 : slope * slope * places[place.parent].variance);
    if (place.pairs != 0) sums.push_back(place.pairs * place.variance * place.variance * place.variance);
  }
  return sums;
}

}  // namespace modelc::runtime
