#pragma once

#include "modelc/runtime/kernel/special.hpp"

namespace modelc::runtime {

/// The log of the lesser exponential over the greater, which is 0 for equal infinities too.
template <typename T>
MODELC_INLINE T LogOfLesserRatio(T a, T b) {
  return kernel::Select<T>(a == b, 0, -kernel::Abs(a - b));
}

/// The log of the sum of the exponentials. Either or both may be minus infinity.
template <typename T>
MODELC_INLINE T LogAddExp(T a, T b) {
  return kernel::Max(a, b) + kernel::LogOnePlusExp(LogOfLesserRatio(a, b));
}

}  // namespace modelc::runtime
