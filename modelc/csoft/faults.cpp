#include "modelc/csoft/faults.hpp"

#include <fmt/core.h>

namespace modelc::csoft {

void ThrowOutside(double index, std::size_t length, const std::string& name, Location where) {
  throw IndexError(where,
                   fmt::format("the index {} is outside {}, which has {} element{}", index,
                               name.empty() ? "the array" : "'" + name + "'", length, length == 1 ? "" : "s"),
                   "count indices from 0, and keep them below the size");
}

void ThrowUninitialised(Location where) {
  throw DefinitionError(where, "this uses a variable that has no value", "give it one on every path that leads here");
}

void ThrowDivisionByZero(Location where) {
  throw ValueError(where, "this divides an integer by zero", "test the divisor first");
}

void ThrowSizesDiffer(std::int64_t first, std::int64_t second, Location where) {
  throw SizeError(where, fmt::format("one vector has {} entries and the other {}", first, second),
                  "give them one size");
}

void ThrowNeverHolds(Location where) {
  throw ContradictionError(where, "this constraint is false in every run", "check it against the data");
}

void ThrowObservedPointMass(Location where) {
  throw UnsupportedError(where, "a point mass has no density", "observe a distribution with some noise");
}

}  // namespace modelc::csoft
