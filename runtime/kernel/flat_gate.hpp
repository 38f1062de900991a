#pragma once

// A gate whose cases need no schedule: each of their kernels hears only cavities. It keeps no copies of beliefs, and
// its rows can run side by side. gate.hpp runs any other.

#include "modelc/runtime/kernel/batch.hpp"
#include "modelc/runtime/kernel/mixture.hpp"

namespace modelc::kernel {

/// The weights of the cases.
template <int kStates, typename T>
class FlatCases {
 public:
  MODELC_INLINE explicit FlatCases(Index states) : count(states) {}

  /// Starts a case, given the log of its weight in the selector's cavity. Returns false if no lane allows it.
  MODELC_INLINE bool Open(Index i, T log_chance) {
    open_ = i;
    log_share_[i] = log_chance;
    log_evidence_[i] = Select<T>(log_chance == -kInfinity, -kInfinity, 0);
    return Any(log_chance != -kInfinity);
  }
  /// Adds to the evidence of the open case. Once that is impossible, its other terms mean nothing.
  MODELC_INLINE void Weigh(T term) {
    T& sum = log_evidence_[open_];
    sum = Select<T>(sum == -kInfinity || term == -kInfinity, -kInfinity, sum + term);
  }

  /// Ends the last case. Returns whether the cases can be mixed.
  MODELC_INLINE bool Close(Status& status, int statement) {
    T top = Splat<T>(-kInfinity);
    for (Index i = 0; i < count; ++i) top = Max(top, log_share_[i] += log_evidence_[i]);
    T total{};
    for (Index i = 0; i < count; ++i) total += share_[i] = Exp(Max(log_share_[i] - top, kLeastLog));
    if (Any(!(total < kInfinity))) [[unlikely]] {
      bool broken = false;
      for (Index i = 0; i < count; ++i) broken |= Any(!(log_share_[i] < kInfinity));
      if (!broken) status.RuleOut(statement);
      status.imprecise |= broken;
      status.stuck |= broken;
      return false;
    }
    log_total = top + Log(total);
    const T scale = 1 / total;
    for (Index i = 0; i < count; ++i) share_[i] = Select<T>(log_share_[i] - top > kLeastLog, share_[i] * scale, 0);
    return true;
  }

  /// The posterior probability of a case.
  MODELC_INLINE Portion<T> Of(Index i) const { return {share_[i], log_share_[i] - log_total}; }
  /// That of all the others. Taking it from 1 would lose a tiny rest.
  MODELC_INLINE T Rest(Index i) const {
    T rest{};
    for (Index other = 0; other < count; ++other) rest += other == i ? T{} : share_[other];
    return rest;
  }
  /// The message to the selector, whose greatest weight is 1.
  template <typename W>
  MODELC_INLINE void ToSelector(T (&weights)[kStates]) const {
    T top = log_evidence_[0];
    for (Index i = 1; i < count; ++i) top = Max(top, log_evidence_[i]);
    for (Index i = 0; i < count; ++i)
      weights[i] = __is_same(W, LogWeight) ? log_evidence_[i] - top : WeightFromLog<T>(log_evidence_[i] - top);
  }

  const Index count;
  T log_total;  ///< The gate's log average under the cavities.

 private:
  static constexpr double kLeastLog = Portion<T>::kLeastLog;

  T log_share_[kStates];
  T log_evidence_[kStates];
  T share_[kStates];
  Index open_ = 0;
};

/// A discrete belief's sites for a batch.
template <typename Belief, int kCount>
struct SelectorSites {
  static constexpr Format kFormat = Belief::kFormat;

  typename Belief::Site of[kCount];
};

/// The selector of each lane. It has few states, and may be held as logarithms, so lanes take it in turn.
template <typename Belief, typename T>
class Selectors {
 public:
  using Message = typename Belief::Message;
  using Sites = SelectorSites<Belief, kLanes<T>>;
  using W = decltype(Total(Message{}));

  template <typename Function>
  MODELC_INLINE Selectors(const Buffer<Belief>& beliefs, Sites& sites, int live, T /*type*/, Function position)
      : sites_(sites), live_(live) {
    for (int lane = 0; lane < kLanes<T>; ++lane) {
      at_[lane] = &beliefs[position(lane)];
      cavities_[lane] = at_[lane]->Without(sites.of[lane < live ? lane : 0]);
    }
  }

  MODELC_INLINE T LogChance(Index i) const {
    if constexpr (__is_same(W, LogWeight)) return Gather<T>([&](int lane) { return Log(cavities_[lane][i]); });
    return Log(Gather<T>([&](int lane) { return Linear(cavities_[lane][i]); }));
  }

  template <int kStates>
  MODELC_INLINE void Replace(const FlatCases<kStates, T>& cases, Status& status, int statement) const {
    T weights[kStates];
    for (T& weight : weights) weight = Splat<T>(__is_same(W, LogWeight) ? -kInfinity : 0);
    cases.template ToSelector<W>(weights);
#pragma GCC unroll 1
    for (int lane = 0; lane < live_; ++lane) {
      Message message;
      for (int i = 0; i < kStates; ++i)
        message[i] = __builtin_bit_cast(W, LoadPack<double>(NumbersOf(weights[i]) + lane));
      at_[lane]->Replace(sites_.of[lane], message, status, statement);
    }
  }

  /// Its terms of the evidence.
  T UseTerms() const {
    return Gather<T>([&](int lane) { return UseTerm(cavities_[lane], at_[lane]->Whole()); });
  }

 private:
  MODELC_INLINE static const double* NumbersOf(const T& pack) { return reinterpret_cast<const double*>(&pack); }

  Belief* at_[kLanes<T>];
  Message cavities_[kLanes<T>];
  Sites& sites_;
  int live_;
};

/// Sends a mixture to a belief that the gate reads. A mixture can widen a real's, and lanes that share one could
/// together leave it improper, from which no row would bring it back. Then they take the mean of their changes.
template <typename Beliefs, typename Site, typename Message>
MODELC_INLINE void ReplaceTogether(Beliefs& beliefs, Site& site, const Message& message, Status& status,
                                   int statement) {
  if constexpr (requires { site.precision[0]; }) {
    const Site old = site;
    const auto before = beliefs.Whole().weight;
    beliefs.Replace(site, message, status, statement);
    const Site change = Site::Change(old, site);
    if (Any(beliefs.Whole().weight < 0.5 * (before + change.precision))) [[unlikely]] {
      constexpr double kShare = 1.0 / kLanes<decltype(site.precision)>;
      Site mean = old;
      mean.Multiply({kShare * change.mean_times_precision, kShare * change.precision});
      beliefs.Replace(site, mean.Whole(), status, statement);
    }
  } else if constexpr (requires { MomentsOf(site.natural).mean[0]; }) {
    const Message old = site.natural;
    const Message change = Quotient(message, old);
    const Message alone = Product(beliefs.Whole(), change);
    beliefs.Replace(site, message, status, statement);
    // As above, it must keep half of each count that one lane alone would have left it.
    if (!Proper(Quotient(Power(beliefs.Whole(), 2), alone))) [[unlikely]] {
      beliefs.Replace(site, Product(old, Power(change, 2.0 / kNumbers<Message>)), status, statement);
    }
  } else {
    beliefs.Replace(site, message, status, statement);
  }
}

/// What the cases make of one port. To the kernels of the open case it is a belief.
template <int kStates, typename Message>
class Entered {
 public:
  /// A case that does not touch the port leaves this cavity as its posterior.
  MODELC_INLINE void Open(Index i, const Message& cavity) {
    open_ = i;
    posteriors_[i] = cavities_[i] = ForCases(cavity);
  }
  MODELC_INLINE const Message& Whole() const { return posteriors_[open_]; }
  MODELC_INLINE void Absorb(const Message& message, Status& /*status*/, int /*statement*/) {
    posteriors_[open_] = Product(posteriors_[open_], message);
  }

  /// The evidence of a conjugate factor that reads the port leaves this out.
  MODELC_INLINE auto ConjugateTerm() const { return -UseTerm(cavities_[open_], Whole()); }
  /// That of a factor that defines a real has its cavity scaled to 1 at the case's own mean. This undoes that.
  MODELC_INLINE auto Rescaling(const Message& belief) const { return LogHeight(Whole(), belief); }

  // The port's own terms of the evidence.
  MODELC_INLINE auto ReaderTerm(Index i, const Message& belief) const { return UseTerm(cavities_[i], belief); }
  MODELC_INLINE auto DefinerTerm(Index i, const Message& belief) const {
    if constexpr (requires { belief.of; }) {
      return DefinitionTerm(cavities_[i], belief);
    } else {
      return -LogHeight(belief, belief);
    }
  }

  template <typename T>
  MODELC_INLINE bool Proper(const FlatCases<kStates, T>& cases) const {
    bool proper = true;
    for (Index i = 0; i < cases.count; ++i) proper &= !Any(cases.Of(i).linear > 0) || kernel::Proper(posteriors_[i]);
    return proper;
  }

  /// The message to an element that all the cases share.
  template <typename T>
  MODELC_INLINE Message Mix(const FlatCases<kStates, T>& cases, const Settings& settings) const {
    Mixture<Message> mixture;
    for (Index i = 0; i < cases.count; ++i) mixture.Add(cases.Of(i), posteriors_[i]);
    return mixture.Over(cavities_[0], settings);
  }
  /// The message to the real element of case `i` alone.
  template <typename T>
  MODELC_INLINE Message Mix(const FlatCases<kStates, T>& cases, Index i, const Settings& settings) const {
    Mixture<Message> mixture;
    mixture.Add(cases.Of(i), posteriors_[i]);
    mixture.Add({cases.Rest(i), T{}}, cavities_[i]);
    return mixture.Over(cavities_[i], settings);
  }

 private:
  /// The log of a defined real's cavity at the mean of `at`, less a constant. A Gaussian's mean may be far from zero,
  /// so it is measured from that of its belief.
  MODELC_INLINE auto LogHeight(const Message& at, const Message& belief) const {
    if constexpr (ExponentialFamily<Message>) {
      return Dot(cavities_[0], PointOf(at));
    } else {
      return LogRatio(cavities_[0], at, belief);
    }
  }

  Message cavities_[kStates];
  Message posteriors_[kStates];
  Index open_ = 0;
};

}  // namespace modelc::kernel
