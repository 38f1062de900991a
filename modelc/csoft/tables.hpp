#pragma once

#include "modelc/csoft/graph.hpp"

namespace modelc::csoft {

/// Whether the host can compute the expression for each state of these leaves, and they have at most so many.
bool CanTabulate(Graph& graph, Ref expr, const Leaves& leaves, double most_states);

/// The same value, read from a table that is computed here. Only the entries that `use` can reach are computed.
Ref Tabulate(Graph& graph, Ref expr, const Leaves& leaves, const Context* use);

}  // namespace modelc::csoft
