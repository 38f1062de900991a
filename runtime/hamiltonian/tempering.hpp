#pragma once

// Sequential Monte Carlo from a wide, known density to the posterior, through their geometric means. It weighs separate
// modes rightly, needs no gradient, and gives the evidence.

#include "modelc/runtime/hamiltonian/no_u_turn.hpp"

namespace modelc::runtime {

/// An even mixture of products of Student's t.
class Reference {
 public:
  /// Adds a part that covers these points, which come one after the other. Those that are not finite are passed over.
  void Cover(std::span<const double> points, std::size_t size);
  bool IsEmpty() const { return parts_.empty(); }
  std::size_t Size() const { return parts_[0].centres.size(); }
  void Draw(Rng& rng, std::span<double> point) const;
  double LogDensity(std::span<const double> point) const;

 private:
  struct Part {
    std::vector<double> centres;
    std::vector<double> scales;
    double log_height = 0;
  };
  std::vector<Part> parts_;
};

/// Fills `points` with a multiple of 2 kChains draws, and returns the log evidence.
double Temper(const LogDensity& density, const Reference& reference, std::span<double> points, Rng& rng);

}  // namespace modelc::runtime
