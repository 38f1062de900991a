#pragma once

#include "modelc/runtime/kernel/tilted.hpp"

namespace modelc::kernel {

/// The probability of one part of a mixture. Reals take it as it is, and discrete states need the range of its log.
template <typename T>
struct Portion {
  static constexpr double kLeastLog = -600;

  T linear;  ///< Zero below the least log.
  T log;

  MODELC_INLINE static Portion FromLog(T log) { return {Select<T>(log < kLeastLog, 0, Exp(Max(log, kLeastLog))), log}; }
};

/// In every lane. A flat one counts.
template <typename T>
MODELC_INLINE bool Proper(const GaussianMessage<T>& message) {
  return !Any(message.weight * message.spread < 0);
}
template <int kStates, typename W>
MODELC_INLINE bool Proper(const Weights<kStates, W>& /*message*/) {
  return true;
}

/// A cavity as the cases of a gate see it. One that a case leaves alone then counts as 1.
template <typename Message>
MODELC_INLINE Message ForCases(const Message& cavity) {
  if constexpr (requires { cavity.of; }) {
    return Normalised(cavity);
  } else {
    return cavity;
  }
}

/// A weighted mixture of posteriors, projected onto their family. A part of no weight may be anything. This one is for
/// vectors and matrices.
template <typename M>
class Mixture {
 public:
  void Add(const Portion<double>& portion, const M& part) {
    if (portion.log < -300) return;
    total_ += portion.linear;
    summary_.Blend(SummaryOf(part), portion.linear / total_);
  }
  /// The mixture over `cavity`.
  M Over(const M& cavity, const Settings& settings) const { return Projected(summary_, cavity, settings.keep_proper); }

 private:
  double total_ = 0;
  decltype(SummaryOf(M{})) summary_{};
};

template <template <typename> typename M, typename T>
  requires requires(M<T> message) { MomentsOf(message); }
class Mixture<M<T>> {
 public:
  /// Welford's update, which does not cancel when the parts lie close together and far from zero.
  MODELC_INLINE void Add(const Portion<T>& portion, const M<T>& part) {
    const T weight = portion.linear;
    const auto [mean, variance] = MomentsOf(part);
    const T before = total_;
    const T gap = Select<T>(weight == 0, 0, mean - mean_);
    total_ += weight;
    const T divisor = Select<T>(total_ == 0, 1, total_);
    mean_ += gap * (weight / divisor);
    scatter_ += weight * (Select<T>(weight == 0, 0, variance) + gap * gap * (before / divisor));
  }
  MODELC_INLINE M<T> Over(const M<T>& cavity, const Settings& settings) const {
    return Projected(Moments<T>{mean_, scatter_ / total_}, cavity, settings.keep_proper);
  }

 private:
  T total_{};
  T mean_{};
  T scatter_{};
};

template <int kStates, typename W>
class Mixture<Weights<kStates, W>> {
 public:
  using Message = Weights<kStates, W>;

  template <typename T>
  MODELC_INLINE void Add(const Portion<T>& portion, const Message& part) {
    const W weight = WeightFromLog<W>(portion.log);
    const W scale = weight / Total(part);
    for (int i = 0; i < kStates; ++i) sum_[i] = sum_[i] + Select<W>(weight == W{}, W{}, scale * part[i]);
  }
  MODELC_INLINE Message Over(const Message& cavity, const Settings& /*settings*/) const {
    return Quotient(sum_, cavity);
  }

 private:
  Message sum_{};
};

}  // namespace modelc::kernel
