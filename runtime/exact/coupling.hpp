#pragma once

#include "modelc/runtime/exact/conditionals.hpp"

namespace modelc::runtime {

/// Whether messages that ignore the loops among the squares would get every variance right to within some 5%. It costs
/// a few passes over them, and says no to long or exact ones.
bool IsWeaklyCoupled(const Squares& squares);

}  // namespace modelc::runtime
