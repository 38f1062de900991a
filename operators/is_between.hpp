#pragma once

#include "modelc/operators/factor.hpp"
#include "modelc/runtime/kernel/truncation.hpp"

namespace modelc::operators {

/// The constraint lower <= value <= upper, for known bounds, which may be infinite.
struct IsBetween {
  template <typename T>
  [[gnu::noinline]] static GaussianMessage<T> ToValue(const GaussianMessage<T>& value, T lower, T upper) {
    const kernel::Moments<T> x = MomentsOf(value);
    const kernel::Truncation<T> kept = TruncateBetween(x, lower, upper);
    const GaussianMessage<T> message = MessageFor(x, kept.mean, kept.shrink);
    if (!kernel::Any(x.variance == 0 || x.variance == kernel::kInfinity || upper <= lower)) [[likely]] {
      return message;
    }
    return Degenerate(x, lower, upper, message);
  }

  template <typename T>
  static T LogAverage(const GaussianMessage<T>& value, T lower, T upper) {
    const kernel::Moments<T> x = MomentsOf(value);
    const T of_point = kernel::Select<T>(lower <= x.mean && x.mean <= upper, 0, -kernel::kInfinity);
    const T of_flat = kernel::Log(upper - lower);
    return kernel::Select<T>(
        x.variance == 0, of_point,
        kernel::Select<T>(x.variance == kernel::kInfinity, of_flat, TruncateBetween(x, lower, upper).LogMass()));
  }

  static constexpr Factor kFactor{"Between",
                                  Style::kMessages,
                                  {{"Value", Family::kGaussian, Use::kProjected}, {"Lower"}, {"Upper"}},
                                  true,
                                  true,
                                  false,
                                  0};

 private:
  /// A flat cavity takes the moments of the uniform distribution on the interval. An empty interval is impossible.
  template <typename T>
  MODELC_INLINE static GaussianMessage<T> Degenerate(const kernel::Moments<T>& x, T lower, T upper,
                                                     const GaussianMessage<T>& ordinary) {
    using kernel::Select;
    const GaussianMessage<T> message = UnlessDegenerate(x, lower <= x.mean && x.mean <= upper, ordinary);
    const T width = upper - lower;
    const auto empty = x.variance != 0 && upper <= lower;
    const auto uniform = x.variance == kernel::kInfinity && width < kernel::kInfinity;
    return {Select<T>(empty, 0, Select<T>(uniform, lower + 0.5 * width, message.location)),
            Select<T>(empty, 0, Select<T>(uniform, 1, message.weight)),
            Select<T>(empty, 0, Select<T>(uniform, width * width * (1.0 / 12), message.spread))};
  }
};
MODELC_REGISTER(IsBetween);

}  // namespace modelc::operators
