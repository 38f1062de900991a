#pragma once

// Hoffman and Gelman's No-U-Turn sampler, with Betancourt's multinomial draws along the trajectory. The chains take
// their steps together, so that one pass over the density serves them all on SIMD lanes.

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "modelc/runtime/distributions/rng.hpp"

namespace modelc::runtime {

inline constexpr int kChains = 8;

/// Takes kChains points one after the other, and gives their log densities and, unless that is empty, their gradients.
/// A log density may be NaN, which counts as minus infinity.
using LogDensity =
    std::function<void(std::span<const double> points, std::span<double> logs, std::span<double> gradients)>;

class NoUTurn {
 public:
  /// There are kChains `starts`. With `dense` the metric learns correlations too. The draws do not depend on the
  /// `threads`.
  NoUTurn(LogDensity density, std::span<const double> starts, bool dense, std::uint64_t seed, int threads);
  NoUTurn(NoUTurn&& other) noexcept;
  NoUTurn& operator=(NoUTurn&& other) noexcept;
  ~NoUTurn();

  /// Takes the chains to where the posterior is, and then tunes their metrics and steps. The density may throw to stop
  /// them.
  void Approach();
  void WarmUp();
  /// Tunes a smaller step, against divergences.
  void TakeCare();
  /// Appends that many draws to those of each chain.
  void Draw(int count, std::span<std::vector<double>> draws);

  std::span<const double> PositionOf(std::size_t chain) const;
  /// Of the latest stretch of transitions.
  double StepsPerDraw() const { return steps_per_draw_; }
  double DivergentShare() const { return divergent_share_; }

 private:
  class Chain;

  void Run(int transitions, int deepest, const std::function<void(std::size_t chain)>& on_draw);
  void Tune(int transitions, int deepest, bool learns_metric, bool dense);
  void RescueStragglers();

  LogDensity density_;
  std::vector<Chain> chains_;
  bool dense_;
  int threads_;
  double acceptance_ = 0.8;
  double steps_per_draw_ = 0;
  double divergent_share_ = 0;
};

}  // namespace modelc::runtime
