#pragma once

// Beliefs of booleans and integers. gaussian_belief.hpp describes their members.

#include "modelc/runtime/kernel/interface.hpp"
#include "modelc/runtime/kernel/weights.hpp"

namespace modelc::kernel {

/// The odds of true. Zero and infinity are certainty.
template <typename W>
struct BoolBelief {
  using Message = Weights<2, W>;
  using Site = BoolBelief;
  static constexpr Format kFormat = __is_same(W, LogWeight) ? Format::kLogOdds : Format::kOdds;

  W odds = Splat<W>(1.0);

  MODELC_INLINE static Site SiteOf(const Message& message) { return {message[1] / message[0]}; }
  MODELC_INLINE Message Whole() const { return Without(Site{}); }
  MODELC_INLINE Message Without(const Site& site) const {
    const auto certain = odds == Splat<W>(kInfinity);
    return {{Select<W>(certain, W{}, Select<W>(odds == W{}, 1.0, site.odds)), Select<W>(certain, 1.0, odds)}};
  }
  MODELC_INLINE Message Without(const Site& site, Status& /*status*/) const { return Without(site); }

  MODELC_INLINE static Site Change(const Site& from, const Site& to) {
    return {Select<W>(to.odds == from.odds, 1.0, to.odds / from.odds)};
  }
  MODELC_INLINE void Multiply(const Site& site) { odds = odds * site.odds; }

  MODELC_INLINE void Absorb(const Message& message, Status& status, int statement) {
    Site none;
    Replace(none, message, status, statement);
  }
  MODELC_INLINE void Replace(Site& site, const Message& message, Status& status, int statement) {
    const Message whole = Whole();
    if (Total(Product(whole, message)) == W{}) [[unlikely]] {
      return status.RuleOut(statement);
    }
    if (whole[0] == W{} || whole[1] == W{}) return;  // Certainty is final.
    const Site fresh = SiteOf(message);
    Multiply(Change(site, fresh));
    site = fresh;
  }
};

/// Probabilities up to a common factor.
template <int kStates, typename W>
struct IntBelief {
  using Message = Weights<kStates, W>;
  using Site = IntBelief;
  static constexpr Format kFormat = __is_same(W, LogWeight) ? Format::kLogWeights : Format::kWeights;

  Message weights = Message::Uniform();

  MODELC_INLINE static Site SiteOf(const Message& message) { return {message}; }
  MODELC_INLINE Message Whole() const { return weights; }
  MODELC_INLINE Message Without(const Site& site) const { return Quotient(weights, site.weights); }
  MODELC_INLINE Message Without(const Site& site, Status& /*status*/) const { return Without(site); }

  MODELC_INLINE void Absorb(const Message& message, Status& status, int statement) {
    weights = Product(weights, message);
    // Normalising every time would put a division between each step of a chain and the next.
    const W total = Scale(weights);
    if (!(Linear(total) > 1e-20 && Linear(total) < 1e20)) [[unlikely]] {
      weights = Normalised(weights, status, statement);
    }
  }
  MODELC_INLINE void Replace(Site& site, const Message& message, Status& status, int statement) {
    weights = Normalised(Product(Without(site), message), status, statement);
    site.weights = Scaled(message, Splat<W>(1.0) / Scale(message));  // Or its scale would compound round a cycle.
  }

 private:
  /// The total, but of logarithms the greatest, since each of their sums takes an exponential and a logarithm.
  MODELC_INLINE static W Scale(const Message& message) {
    if constexpr (__is_same(W, LogWeight)) {
      double top = -kInfinity;
      for (const W each : message.of) top = each.log < top ? top : each.log;
      return W::FromLog(top);
    } else {
      return Total(message);
    }
  }
  MODELC_INLINE static Message Normalised(const Message& product, Status& status, int statement) {
    const W scale = Scale(product);
    if (scale == W{}) [[unlikely]] {
      status.RuleOut(statement);
      return Message::Uniform();
    }
    return Scaled(product, Splat<W>(1.0) / scale);
  }
};

/// Gives every state a tiny random weight, the same in every run. No two assignments then tie under max-product, so
/// the best states of all the variables belong to one of them.
template <typename Beliefs>
void Jitter(const Beliefs& beliefs, unsigned variable, double size) {
  __UINT64_TYPE__ state = variable;
  auto* logs = reinterpret_cast<double*>(beliefs.Data());
  for (Index i = 0; i < beliefs.Size() * static_cast<Index>(sizeof beliefs[0] / sizeof(double)); ++i) {
    state = (state ^ (state >> 29U)) * 0x9e3779b97f4a7c15U + 0x632be59bd9b4e019U;
    state = (state ^ (state >> 32U)) * 0x9e3779b97f4a7c15U;
    logs[i] = size * (static_cast<double>(state >> 11U) * 0x1p-53 - 0.5);
  }
}

}  // namespace modelc::kernel
