#pragma once

// A state is a value in which each number is an element of an array of its own. It is declared first, and the
// turns of a plate define it later.

#include "modelc/csoft/value.hpp"

namespace modelc::csoft {

/// What the bounds of an integer take from the second of two examples.
enum class Growth : std::uint8_t {
  kNone,
  kJoin,
  kWiden,  ///< It has no bound on a side where the second passes the first.
};

/// A state that can hold either example. Its arrays have `dimensions` after those of the open plates.
Value MakeState(Graph& graph, const Value& a, const Value& b, const Refs& dimensions = {},
                Growth growth = Growth::kJoin);
/// Whether the state has the shape of the value, is random wherever that is, and has room for its integers.
bool CanHold(Graph& graph, const Value& state, const Value& value);
void DefineState(Graph& graph, const Value& state, const Value& value);
std::vector<Array*> ArraysOf(const Value& state);

/// Computes known arrays from their definitions, of which those in the plate `index` may read earlier turns' results.
void Compute(Graph& graph, const std::vector<Array*>& arrays, Ref index);

}  // namespace modelc::csoft
