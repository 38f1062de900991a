#pragma once

// A belief is the product of all the messages to one element of a variable, and a site is one of those messages,
// stored so that it can be divided out again. Every kind of belief has the same members:
//
//   Whole()                     the belief as a message
//   Without(site)               the cavity of the factor that owns `site`
//   Without(site, status)       the same, where the cavity holds the prior and so must not be lost to cancellation
//   SiteOf(message)             the form in which a message is stored
//   Absorb(message, ...)        multiplies a message in
//   Replace(site, message, ...) exchanges the message in `site` for a new one

#include "modelc/runtime/kernel/gaussian_message.hpp"
#include "modelc/runtime/kernel/interface.hpp"

namespace modelc::kernel {

/// Natural parameters. They are fast, and report through `Status::imprecise` whatever they cannot represent.
template <typename T>
struct GaussianBelief {
  using Message = GaussianMessage<T>;
  using Site = GaussianBelief;
  static constexpr Format kFormat = Format::kGaussian;
  /// A cavity smaller than its site by this factor has lost half of its digits.
  static constexpr double kCancellation = 1e-8;

  // Adding to a negative zero, unlike a positive one, compiles to nothing.
  T mean_times_precision = -T{};
  T precision = -T{};

  /// Two divisions give the result sooner, and one does less work. Scalar code mostly waits.
  template <bool kAwaited = kLanes<T> == 1>
  MODELC_INLINE static Site SiteOf(const Message& message) {
    if constexpr (kAwaited) return {message.location / message.spread, message.weight / message.spread};
    const T scale = 1 / message.spread;
    return {message.location * scale, message.weight * scale};
  }
  MODELC_INLINE Message Whole() const { return {mean_times_precision, precision, Splat<T>(1)}; }
  MODELC_INLINE Message Without(const Site& site) const { return Change(site, *this).Whole(); }
  MODELC_INLINE Message Without(const Site& site, Status& status) const {
    const Message cavity = Without(site);
    CheckCavity(cavity.weight, site.precision, status);
    return cavity;
  }
  /// Takes the precisions of a cavity and its site.
  MODELC_INLINE static void CheckCavity(T cavity, T site, Status& status) {
    if (Any(Abs(cavity) < kCancellation * site)) [[unlikely]] {
      status.imprecise = true;
    }
  }

  /// What turns `from` into `to` when multiplied in.
  MODELC_INLINE static Site Change(const Site& from, const Site& to) {
    return {to.mean_times_precision - from.mean_times_precision, to.precision - from.precision};
  }
  /// Stores the message in the site, and returns the change to its belief.
  MODELC_INLINE static Site Exchange(Site& site, const Message& message, const Status& status) {
    const Site fresh = SiteOf(message);
    const Site change = Change(site, fresh);
    site = {fresh.mean_times_precision + status.leap * change.mean_times_precision,
            fresh.precision + status.leap * change.precision};
    return change;
  }
  MODELC_INLINE void Multiply(const Site& site) {
    mean_times_precision += site.mean_times_precision;
    precision += site.precision;
  }

  MODELC_INLINE void Absorb(const Message& message, Status& status, int /*statement*/) {
    Multiply(SiteOf(message));
    Check(status);
  }
  MODELC_INLINE void Replace(Site& site, const Message& message, Status& status, int /*statement*/) {
    Multiply(Exchange(site, message, status));
    Check(status);
  }

 private:
  MODELC_INLINE void Check(Status& status) const {
    if (!(Abs(mean_times_precision + precision) < kInfinity)) [[unlikely]] {
      status.imprecise = true;
    }
  }
};

/// A sum that keeps its rounding error, so that taking a huge term out again leaves the small ones.
struct CompensatedSum {
  double high = 0;
  double low = 0;

  double Value() const { return high + low; }
  /// Cheaper than `Add`, for a sum from which nothing is taken out again.
  MODELC_INLINE void Append(double term) {
    const double sum = high + term;
    low += Error(high, term, sum);
    high = sum;
  }
  void Add(double term) {
    const double sum = high + term;
    const double rest = Error(high, term, sum) + low;
    high = sum + rest;
    low = Error(sum, rest, high);
  }

 private:
  /// a + b - sum, exactly (Knuth's two-sum).
  static double Error(double a, double b, double sum) {
    const double b_part = sum - a;
    return (a - (sum - b_part)) + (b - b_part);
  }
};

/// Counts point masses apart from the other sites, and sums those without cancellation.
struct CarefulGaussianBelief {
  using Message = GaussianMessage<double>;
  static constexpr Format kFormat = Format::kCarefulGaussian;

  struct Site {
    static constexpr Format kFormat = Format::kCarefulGaussian;

    GaussianBelief<double> soft;
    bool pins = false;                        ///< A point mass, whose value the belief holds.
    CarefulGaussianBelief* belief = nullptr;  ///< Lets damping and extrapolation keep the sums exact.
  };

  CompensatedSum mean_times_precision;
  CompensatedSum precision;
  double point = 0;
  Index pins = 0;

  static Site SiteOf(const Message& message) {
    // A variance below 1e-280 would overflow as a precision.
    if (Abs(message.spread) <= 1e-280 * Abs(message.weight)) return {{}, true};
    return {GaussianBelief<double>::SiteOf(message)};
  }
  Message Whole() const {
    return pins > 0 ? Message::Point(point) : Rescaled(Message{mean_times_precision.Value(), precision.Value(), 1});
  }
  [[gnu::noinline]] Message Without(const Site& site) const {
    CarefulGaussianBelief rest = *this;
    rest.Add(site, -1);
    return rest.Whole();
  }
  Message Without(const Site& site, Status& /*status*/) const { return Without(site); }

  void Absorb(const Message& message, Status& status, int statement) {
    Site none;
    Replace(none, message, status, statement);
  }
  [[gnu::noinline]] void Replace(Site& site, const Message& message, Status& status, int statement) {
    const Site fresh = SiteOf(message);
    if (fresh.pins) {
      const bool others = pins > (site.pins ? 1 : 0);
      const double value = message.location / message.weight;
      if (message.weight == 0 || (others && !SamePoint(point, value))) return status.RuleOut(statement);
      if (!others) point = value;
    }
    Add(site, -1);
    Add(fresh, 1);
    status.stuck |= !(Abs(mean_times_precision.high + precision.high) < kInfinity);
    site = {fresh.soft, fresh.pins, this};
  }

  /// Multiplies the site in, or divides it out if `sign` is -1.
  void Add(const Site& site, int sign) {
    pins += site.pins ? sign : 0;
    mean_times_precision.Add(sign * site.soft.mean_times_precision);
    precision.Add(sign * site.soft.precision);
  }
};

}  // namespace modelc::kernel
