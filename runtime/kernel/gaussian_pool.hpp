#pragma once

#include "modelc/runtime/kernel/scalar_families.hpp"
#include "modelc/runtime/kernel/vector_gaussian.hpp"
#include "modelc/runtime/kernel/weights.hpp"

namespace modelc::kernel {

/// The observations of a mixture of Gaussians, with the components side by side in SIMD lanes.
///
/// A component's terms are linear in x and x x', so it needs only the weighted moments of the observations. Both those
/// and the log weights are measured from the component's own mean, where nothing cancels.
template <int kStates, int kSize>
class GaussianPool {
 public:
  using Each = Weights<kStates, double>;

  void Reset() {
    __builtin_memset(components_, 0, sizeof components_);
    __builtin_memset(weights_, 0, sizeof weights_);
    __builtin_memset(pooled_, 0, sizeof pooled_);
  }

  /// `average_log(x)` is the component's term at a known x, and `message` its natural parameters.
  template <typename Function>
  void Load(Index state, const VectorNatural<kSize>& message, Function average_log) {
    const VectorMoments<kSize> peak = PointOf(message);
    Set(state, peak.mean, message.precision, average_log(peak));
  }
  template <typename Function>
  void Load(Index state, const GaussianNatural& message, Function average_log) {
    const GaussianMoments peak = PointOf(message);
    Set(state, {{peak.mean}}, {{{{message.precision}}}}, average_log(peak));
  }

  /// Adds each component's term at `x` to `log_weights`.
  MODELC_INLINE void Weigh(const Column<kSize>& x, Each& log_weights) const {
    for (int block = 0; block < kBlocks; ++block) {
      const Components& some = components_[block];
      T sum = Lanes(log_weights, block) + some.peak;
      for (int i = 0; i < kSize; ++i) {
        T row = some.curvature[i][i] * (x[i] - some.centre[i]);
        for (int j = 0; j < i; ++j) row += some.curvature[i][j] * (x[j] - some.centre[j]);
        sum += row * (x[i] - some.centre[i]);
      }
      __builtin_memcpy(&log_weights[block * kWidth], &sum, sizeof sum);
    }
  }

  /// `rows(piece, add)` calls `add(x, probabilities)` for each observation of the piece. There are about `count` in
  /// all.
  template <typename Function>
  MODELC_INLINE void Collect(void* crew, Index count, Index /*states*/, Function rows) {
    Sums totals[kBlocks]{};
    AddUp(crew, sum_, count, totals, kBlocks, [&](Piece piece, Sums* part) { CollectPiece(piece, rows, part); });
    for (int block = 0; block < kBlocks; ++block) Summarise(block, totals[block]);
  }

  double Weight(Index state) const { return weights_[state]; }
  const VectorMoments<kSize>& Vectors(Index state) const { return pooled_[state]; }
  GaussianMoments Scalars(Index state) const { return {pooled_[state].mean[0], pooled_[state].covariance[0][0]}; }

 private:
  static constexpr int kWidth = kStates < 8 ? kStates : 8;
  static constexpr int kBlocks = kStates / kWidth;
  using T = Pack<kWidth>;

  struct Components {
    T peak;
    T centre[kSize];
    T curvature[kSize][kSize];  // The coefficients of the lower triangle of the quadratic form.
  };
  struct Sums {
    T weight;
    T first[kSize];
    T second[kSize][kSize];
  };

  MODELC_INLINE static T Lanes(const Each& weights, int block) {
    return Gather<T>([&](int lane) { return weights[block * kWidth + lane]; });
  }

  template <typename Function>
  MODELC_INLINE void CollectPiece(Piece piece, Function rows, Sums* part) const {
    Sums sums[kBlocks]{};
    rows(piece, [&](const Column<kSize>& x, const Each& q) {
      for (int block = 0; block < kBlocks; ++block) {
        const T weight = Lanes(q, block);
        const T* centre = components_[block].centre;
        sums[block].weight += weight;
        for (int i = 0; i < kSize; ++i) {
          const T gap = weight * (x[i] - centre[i]);
          sums[block].first[i] += gap;
          for (int j = 0; j <= i; ++j) sums[block].second[i][j] += gap * (x[j] - centre[j]);
        }
      }
    });
    __builtin_memcpy(part, sums, sizeof sums);
  }

  [[gnu::noinline]] void Set(Index state, const Column<kSize>& centre, const Square<kSize>& precision, double peak) {
    Components& some = components_[state / kWidth];
    const Index lane = state % kWidth;
    some.peak[lane] = peak;
    for (int i = 0; i < kSize; ++i) {
      some.centre[i][lane] = centre[i];
      for (int j = 0; j <= i; ++j) some.curvature[i][j][lane] = (i == j ? -0.5 : -1) * precision[i][j];
    }
  }

  [[gnu::noinline]] void Summarise(int block, const Sums& sums) {
#pragma GCC unroll 1
    for (int lane = 0; lane < kWidth; ++lane) {
      const double weight = weights_[block * kWidth + lane] = sums.weight[lane];
      const double scale = weight > 0 ? 1 / weight : 0;
      VectorMoments<kSize>& x = pooled_[block * kWidth + lane];
      for (int i = 0; i < kSize; ++i) {
        const double shift = sums.first[i][lane] * scale;
        x.mean[i] = components_[block].centre[i][lane] + shift;
        for (int j = 0; j <= i; ++j)
          x.covariance[i][j] = x.covariance[j][i] = (sums.second[i][j][lane] - shift * sums.first[j][lane]) * scale;
      }
    }
  }

  Components components_[kBlocks];
  double weights_[kStates];
  VectorMoments<kSize> pooled_[kStates];
  SharedSum sum_;
};

}  // namespace modelc::kernel
