#pragma once

#include "modelc/runtime/kernel/vector_gaussian.hpp"

namespace modelc::kernel {

/// A Gaussian vector seen along a direction x, as the belief of the scalar x' w. Its sites are scalar ones, so a row of
/// data costs two numbers and no factorisation.
///
/// In a pack each lane has a direction of its own. If `kLazy`, the vector's moments are worked out again only once its
/// precision has drifted, and between sweeps, which is sound where a sweep visits each row once.
template <int kSize, typename T, bool kLazy = false>
class Along {
 public:
  using Site = GaussianBelief<T>;
  using Message = GaussianMessage<T>;

  /// `direction(lane)` gives a Column.
  template <typename Function>
  MODELC_INLINE Along(VectorBelief<kSize>& belief, int live, Function direction) : belief_(belief), live_(live) {
    Fill(direction);
  }

  MODELC_INLINE Message Whole() {
    if (!looked_) Look();
    return {seen_.mean, Splat<T>(1), seen_.variance};
  }
  MODELC_INLINE static Site SiteOf(const Message& message) { return Site::SiteOf(message); }
  MODELC_INLINE Message Without(const Site& site, Status& /*status*/) {
    const Message whole = Whole();
    return {whole.location - whole.spread * site.mean_times_precision, 1 - whole.spread * site.precision, whole.spread};
  }

  MODELC_INLINE void Absorb(const Message& message, Status& status, int statement) {
    Site none;
    Replace(none, message, status, statement);
  }
  MODELC_INLINE void Replace(Site& site, const Message& message, Status& status, int /*statement*/) {
    const Site fresh = SiteOf(message);
    const Site change = Site::Change(site, fresh);
    site = fresh;
    status.stuck |= Any(!(Abs(change.precision) < kInfinity));
    Multiply(change);
  }

 private:
  static constexpr double kMostDrift = 0.5;

  template <typename Function>
  [[gnu::noinline]] void Fill(Function direction) {
#pragma GCC unroll 1
    for (int lane = 0; lane < kLanes<T>; ++lane) x_[lane] = direction(lane);
  }

  [[gnu::noinline]] void Look() {
    if (belief_.drift > (kLazy ? kMostDrift : 0)) belief_.Refresh();
    const VectorMoments<kSize>& w = belief_.moments;
    looked_ = true;
    if constexpr (kLanes<T> == 1) {
      pull_ = Times(x_[0], w.covariance);
      seen_ = {Inner(x_[0], w.mean), Inner(x_[0], pull_)};
    } else {
      T x[kSize];
#pragma GCC unroll 1
      for (int i = 0; i < kSize; ++i) x[i] = Gather<T>([&](int lane) { return x_[lane][i]; });
      Moments<T> sum{};
      const auto add = [&](int i, T below) __attribute__((always_inline)) {
        sum.mean += w.mean[i] * x[i];
        sum.variance += (2 * below + w.covariance[i][i] * x[i]) * x[i];
      };
      if constexpr (kSize % 2 == 1) add(0, T{});
#pragma GCC unroll 1
      for (int i = kSize % 2; i < kSize; i += 2) {
        T below{};
        T below_next = w.covariance[i + 1][i] * x[i];
#pragma GCC unroll 1
        for (int j = 0; j < i; ++j) {
          below += w.covariance[i][j] * x[j];
          below_next += w.covariance[i + 1][j] * x[j];
        }
        add(i, below);
        add(i + 1, below_next);
      }
      seen_ = sum;
    }
  }

  [[gnu::noinline]] void Multiply(const Site& change) {
    const auto live = FirstLanes<T>(live_);
    const T locations = Select<T>(live, change.mean_times_precision, 0);
    const T precisions = Select<T>(live, change.precision, 0);
    AddRows(locations, precisions);
    if (!looked_) {
      belief_.drift = VectorBelief<kSize>::kStale;
    } else if constexpr (kLanes<T> == 1) {
      UpdateMoments(change);
    } else {
      belief_.drift += SumLanes(Abs(precisions) * seen_.variance) + 1e-300;
    }
    looked_ = false;
  }

  /// The location counts as one more row of the precision. Rows go in pairs, which share the loads of the directions.
  MODELC_INLINE void AddRows(T locations, T precisions) {
    double shares[kLanes<T>][kSize + 2];
#pragma GCC unroll 1
    for (int lane = 0; lane < kLanes<T>; ++lane) {
      const double precision = Lane(precisions, lane);
      for (int i = 0; i < kSize; ++i) shares[lane][i] = precision * x_[lane][i];
      shares[lane][kSize] = shares[lane][kSize + 1] = Lane(locations, lane);
    }
    VectorNatural<kSize>& natural = belief_.natural;
    const auto row = [&](int i) -> Column<kSize>& { return i < kSize ? natural.precision[i] : natural.location; };
#pragma GCC unroll 1
    for (int i = 0; i <= kSize; i += 2) {
      Column<kSize> first = row(i);
      Column<kSize> second = row(i + 1);
#pragma GCC unroll 1
      for (int lane = 0; lane < kLanes<T>; ++lane) {
        Accumulate(first, x_[lane], shares[lane][i]);
        Accumulate(second, x_[lane], shares[lane][i + 1]);
      }
      row(i) = first;
      row(i + 1) = second;
    }
  }

  /// Sherman and Morrison's formula. It cancels where the change is large, so the moments are then left stale.
  void UpdateMoments(const GaussianBelief<double>& change) {
    const double growth = 1 + change.precision * seen_.variance;
    if (!(growth > 1e-2 && growth < 1e2)) {
      belief_.drift = VectorBelief<kSize>::kStale;
      return;
    }
    Accumulate(belief_.moments.mean, pull_, (change.mean_times_precision - change.precision * seen_.mean) / growth);
    AddOuter(belief_.moments.covariance, pull_, -change.precision / growth);
  }

  VectorBelief<kSize>& belief_;
  int live_;
  bool looked_ = false;
  Moments<T> seen_;
  Column<kSize> x_[kLanes<T>];
  Column<kSize> pull_;  // The covariance times x.
};

}  // namespace modelc::kernel
