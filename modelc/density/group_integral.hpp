#pragma once

#include "modelc/density/coordinates.hpp"
#include "modelc/density/summands.hpp"

namespace modelc::density {

/// The density of a few coordinates, given which all the others are independent, as the effects of groups are. Each of
/// those is integrated out by the trapezoid rule, on a grid that follows its posterior at the best of the points.
class GroupIntegral {
 public:
  /// The summands have a group for each of the `effects`. `spend` hears the cost of each pass, and may throw.
  GroupIntegral(Summands& summands, std::vector<Coordinates::Normal> effects, std::size_t coordinates,
                std::function<void(double)> spend);

  /// As a runtime::LogDensity of the coordinates that are `Kept`.
  void Evaluate(std::span<const double> points, std::span<double> logs, std::span<double> gradients);
  /// Writes all the coordinates of each point. The effects are drawn, or with no `rng` left as they are.
  void Complete(std::span<const double> points, std::span<double> whole, Rng* rng);

  const std::vector<int>& Kept() const { return kept_; }
  /// From now on the grid stays where it is, and grows until it suits all the points.
  void Settle() { is_settled_ = true; }
  /// Each costs a pass over the summands.
  int Nodes() const { return 2 * reach_ + 1; }
  /// Whether the grid has suited them so far.
  bool IsAccurate() const { return is_accurate_; }
  /// What may change once it has settled.
  auto Tie() { return std::tie(reach_, spacing_, is_accurate_); }

 private:
  /// Sums over the nodes, of the integrand over its value at the centre.
  enum Sum : std::uint8_t { kAtCentre, kTotal, kAlternating, kFirst, kSecond, kEdges, kSums };

  void Load(std::span<const double> points);
  /// Runs the summands with each effect at that many scales from its centre.
  void Visit(double place);
  /// Visits the nodes from the centre outwards, all moved by `offset` spacings, and adds each effect's ratio to its
  /// total. It then calls `hear(effect, node, place, ratio)`.
  template <typename Hear>
  void SumNodes(double offset, const Hear& hear);
  void Integrate(std::span<double> logs);
  /// These two return false if the grid suits that lane as it is, or can get no better.
  bool Centre(std::size_t lane);
  bool Grow(std::size_t lane);
  double MeanOf(std::size_t effect, Sum sum, std::size_t lane) {
    return SumOf(effect, sum)[lane] / SumOf(effect, kTotal)[lane];
  }
  void Differentiate(std::span<double> gradients);
  double* SumOf(std::size_t effect, Sum sum) { return &sums_[(effect * kSums + sum) * Tape::kLanes]; }

  static constexpr int kFirstReach = 8;
  static constexpr double kFirstSpacing = 0.75;

  Summands& summands_;
  std::vector<Coordinates::Normal> effects_;
  std::function<void(double)> spend_;
  std::vector<int> kept_;
  int reach_ = kFirstReach;  // Nodes on each side.
  double spacing_ = kFirstSpacing;
  bool is_settled_ = false;
  bool is_accurate_ = true;
  Packs sums_;
  Packs weights_;
};

}  // namespace modelc::density
