#pragma once

#include <functional>
#include <span>
#include <vector>

namespace modelc::runtime {

/// The trapezoid rule in a few dimensions, for a density that is dear to evaluate. The lattice is laid out by the
/// curvature at the mode, and grows from there as far as the density has weight.
class Lattice {
 public:
  /// It may be minus infinity.
  using LogDensity = std::function<double(std::span<const double>)>;

  explicit Lattice(LogDensity log_density) : log_density_(std::move(log_density)) {}

  /// Roughly, for a density that is near a Gaussian.
  static double Evaluations(std::size_t dimensions);

  /// Climbs from `start`, where the density is not zero. Returns false if it finds no rounded peak.
  bool FindPeak(std::span<const double> start);
  /// Calls `add` with a node's log weight, right after evaluating it. Returns false if the nodes are too many, or show
  /// an edge or a higher peak.
  bool Cover(const std::function<void(double)>& add) const;

 private:
  LogDensity log_density_;
  std::vector<double> peak_;
  std::vector<double> axes_;  // By columns. Each is one standard deviation long.
  double height_ = 0;
};

}  // namespace modelc::runtime
