#pragma once

#include "modelc/runtime/kernel/special.hpp"

namespace modelc::runtime {

/// The log of the sum of the exponentials. Either or both may be minus infinity.
template <typename T>
MODELC_INLINE T LogAddExp(T a, T b) {
  return kernel::Max(a, b) + kernel::LogOnePlusExp(kernel::Select<T>(a == b, 0, -kernel::Abs(a - b)));
}

}  // namespace modelc::runtime
