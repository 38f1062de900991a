#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace modelc::runtime {

/// The trapezoid rule in a few dimensions, for a density that is dear to evaluate. The lattice is laid out by the
/// curvature at the mode, and grows from there as far as the density has weight.
class Lattice {
 public:
  using Point = std::vector<double>;
  /// At the first of the points. It may be minus infinity. The others come next and in that order, unless the lattice
  /// fails, so they can be worked out beside it.
  using LogDensity = std::function<double(std::span<const Point>)>;
  enum class Outcome : std::uint8_t { kCovered, kTooCoarse, kFailed };

  /// Along the `logs`, which are logs of quantities whose variances are wanted, the tails are followed further.
  Lattice(LogDensity log_density, std::vector<bool> logs)
      : log_density_(std::move(log_density)), logs_(std::move(logs)) {}

  /// Roughly, for a density that is near a Gaussian: with `Cover`, and with `CoverGaussian`.
  static double Evaluations(std::size_t dimensions);
  static double FewestEvaluations(std::size_t dimensions);

  /// Climbs from `start`, and keeps the peak if it is the highest so far. Returns false if it finds none.
  bool Climb(std::span<const double> start);
  /// Calls `add` with a node's log weight, right after evaluating it. The usual spacing is divided by `fineness`. It
  /// fails at an edge, past `most_nodes`, or if another peak with weight lies outside.
  Outcome Cover(double fineness, double most_nodes, const std::function<void(double)>& add) const;
  /// The same by a rule that is exact for a Gaussian times a polynomial of degree 5, in up to four dimensions. It is
  /// too coarse unless the density is near the Gaussian at its peak.
  Outcome CoverGaussian(const std::function<void(double)>& add) const;

 private:
  struct Peak {
    std::vector<double> point;
    std::vector<double> axes;  // By columns. Each is one standard deviation long.
    double height;
  };

  LogDensity log_density_;
  std::vector<bool> logs_;
  std::vector<Peak> peaks_;  // The highest is first.
};

}  // namespace modelc::runtime
