#pragma once

// Runs code once for each state of a few discrete variables, in which it sees them as known.

#include "modelc/csoft/memory.hpp"

namespace modelc::csoft {

/// Branches on the condition. If `by_cases`, and few discrete variables decide it, it branches on those instead. That
/// lets a loop or a recursion come to an end.
Value BranchOn(Graph& graph, Memory& memory, Ref condition, bool by_cases, const std::function<Value(bool)>& arm);

/// Calls `use` with a value that has nothing random in it. `what` names it, for an error.
Value ForEachCase(Graph& graph, Memory& memory, const Value& value, const char* what,
                  const std::function<Value(const Value&)>& use);

}  // namespace modelc::csoft
