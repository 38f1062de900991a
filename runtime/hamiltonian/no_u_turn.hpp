#pragma once

// Hoffman and Gelman's No-U-Turn sampler, with Betancourt's multinomial draws along the trajectory. The chains take
// their steps together, so that one pass over the density serves them all on SIMD lanes.

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "modelc/runtime/distributions/rng.hpp"

namespace modelc::runtime {

class Journal;

inline constexpr int kChains = 8;
/// For each chain, its points one after the other.
using ChainDraws = std::array<std::vector<double>, kChains>;

/// Takes kChains points one after the other, and gives their log densities and, unless that is empty, their gradients.
/// A log density may be NaN, which counts as minus infinity.
using LogDensity =
    std::function<void(std::span<const double> points, std::span<double> logs, std::span<double> gradients)>;

class NoUTurn {
 public:
  /// There are kChains `starts`. With `dense` the metric learns correlations too. The draws do not depend on the
  /// `threads`. Each stretch of transitions is a stage of the journal, with the `work` that the density counts.
  NoUTurn(LogDensity density, std::span<const double> starts, bool dense, std::uint64_t seed, int threads,
          Journal& journal, double& work);
  NoUTurn(NoUTurn&& other) noexcept;
  NoUTurn& operator=(NoUTurn&& other) noexcept;
  ~NoUTurn();

  /// Takes the chains to where the posterior is, and then tunes their metrics and steps. The density may throw to stop
  /// them.
  void Approach();
  void WarmUp();
  /// Tunes a smaller step, against divergences.
  void TakeCare();
  /// So many more of each chain.
  ChainDraws Draw(int count);

  std::span<const double> PositionOf(std::size_t chain) const;
  /// Of the latest stretch of transitions.
  double StepsPerDraw() const { return steps_per_draw_; }
  double DivergentShare() const { return divergent_share_; }

 private:
  class Chain;

  /// What a stretch of transitions is for. Each of the last two tunes what those before it do too.
  enum class Aim : std::uint8_t { kDraws, kStep, kScales, kCorrelations };

  void Run(int transitions, int deepest, Aim aim);
  void RescueStragglers();

  LogDensity density_;
  std::vector<Chain> chains_;
  bool dense_;
  int threads_;
  Journal* journal_;
  double* work_;
  double acceptance_ = 0.8;
  double steps_per_draw_ = 0;
  double divergent_share_ = 0;
};

}  // namespace modelc::runtime
