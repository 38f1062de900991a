#pragma once

// Sequential Monte Carlo from a wide, known density to the posterior, through their geometric means. It weighs separate
// modes rightly, needs no gradient, and gives the evidence.

#include <tuple>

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
  auto Tie() { return std::tie(parts_); }

 private:
  struct Part {
    std::vector<double> centres;
    std::vector<double> scales;
    double log_height = 0;

    auto Tie() { return std::tie(centres, scales); }
  };
  std::vector<Part> parts_;
};

/// Points on their way from the reference to the posterior.
struct Population {
  struct Member {
    double log_reference;
    double log_ratio;
  };

  bool IsMoving() const { return moves_left > 0 && sweeps_left > 0; }
  /// Once it has arrived, or has died out with a log evidence of minus infinity.
  bool IsDone() const { return heat == 1 && !IsMoving(); }
  auto Tie() { return std::tie(rng, points, members, heat, log_evidence, moves_left, sweeps_left); }

  Rng rng;
  std::vector<double> points;  ///< It starts as room for a multiple of 2 kChains of them.
  std::vector<Member> members;
  double heat = 0;
  double log_evidence = 0;
  double moves_left = 0;  ///< At this heat.
  std::size_t sweeps_left = 0;
};

/// Offers each member a move, or once they have moved enough takes them to the next heat.
void Temper(const LogDensity& density, const Reference& reference, Population& population);

}  // namespace modelc::runtime
