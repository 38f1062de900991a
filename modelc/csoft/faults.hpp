#pragma once

// The faults of a model that can show in more than one of the ways in which it is run.

#include <cstdint>
#include <string>

#include "modelc/runtime/errors.hpp"

namespace modelc::csoft {

[[noreturn]] void ThrowOutside(double index, std::size_t length, const std::string& name, Location where);
[[noreturn]] void ThrowUninitialised(Location where);
[[noreturn]] void ThrowDivisionByZero(Location where);
[[noreturn]] void ThrowSizesDiffer(std::int64_t first, std::int64_t second, Location where);
[[noreturn]] void ThrowNeverHolds(Location where);
[[noreturn]] void ThrowObservedPointMass(Location where);

}  // namespace modelc::csoft
