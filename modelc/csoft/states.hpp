#pragma once

// A state is a value in which each number is an element of an array of its own. It is declared first and defined
// later: by the turns of a plate, or by the arms of a branch.

#include "modelc/csoft/value.hpp"

namespace modelc::csoft {

/// A state that can hold either example. Its arrays have `dimensions` after those of the open plates. If `widen`, an
/// integer has no bound on a side where `b` passes `a`.
Value MakeState(Graph& graph, const Value& a, const Value& b, const Refs& dimensions = {}, bool widen = false);
/// Whether the state has the shape of the value, is random wherever that is, and has room for its integers.
bool CanHold(Graph& graph, const Value& state, const Value& value);
void DefineState(Graph& graph, const Value& state, const Value& value);
std::vector<Array*> ArraysOf(const Value& state);

/// Computes known arrays from their definitions, of which those in the plate `index` may read earlier turns' results.
void Compute(Graph& graph, const std::vector<Array*>& arrays, Ref index);

}  // namespace modelc::csoft
