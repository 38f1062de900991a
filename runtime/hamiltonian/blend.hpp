#pragma once

// A proposal for a few unknowns whose posterior is skewed, curved or flat in places: a mixture of Student's t. Each
// round of importance sampling refits it, and adds parts where it has proved too thin.

#include <memory>
#include <optional>

#include "modelc/runtime/hamiltonian/metric.hpp"
#include "modelc/runtime/hamiltonian/no_u_turn.hpp"

namespace modelc::runtime {

/// Its functions take kChains points one after the other, and return the log density of each that they set.
class Blend {
 public:
  static constexpr int kMostUnknowns = 12;
  using Logs = std::array<double, kChains>;
  /// A mode, and roughly the shape round it.
  struct Seed {
    std::vector<double> centre;
    Metric metric;
  };

  /// The first seed has the most mass. Nothing if too few of its draws would count.
  static std::optional<Blend> Fit(const LogDensity& density, std::span<const Seed> seeds, Rng& rng);

  Logs Draw(Rng& rng, std::span<double> points) const;
  /// Moves from those points, reversibly under the blend. So Metropolis's rule takes it as it takes a draw, and it
  /// frees a chain that stands where the blend is too thin.
  Logs Step(Rng& rng, std::span<const double> from, std::span<double> points) const;

 private:
  class Mixture;

  std::shared_ptr<const Mixture> mixture_;
};

}  // namespace modelc::runtime
