#pragma once

// Running a model whose rows of data are split between ranks.
//
// Every rank runs the model as if it had all the rows: it knows their number, the extremes of each column and the
// first few rows. So all the ranks state one graph. Only the plate over the rows differs, where each takes its own.

#include <functional>

#include "modelc/csoft/graph.hpp"

namespace modelc::csoft {

/// Sets `graph.host.split` from the inputs that are parts. The ranks call all of these together.
void BeginSplit(Graph& graph, const Inputs& inputs, const Ranks& ranks);

/// Some rows of a column, in rising order, from whichever ranks have them.
Column GatherRows(const Split& split, const Column& column, std::span<const std::size_t> rows);

/// Gives a column over the rows what every rank must know of it.
void ShareOutline(const Split& split, Column& column);

/// The sum of a known term over all the rows, for each instance of the plates that are open.
Ref SumAcrossRanks(Graph& graph, Ref term);

/// Computes known arrays in the plate over the rows. `start` runs the definitions outside it, and `turns` this rank's
/// turns. What a turn leaves for the next goes from rank to rank, and only its last value is kept.
void ComputeAcrossRanks(Graph& graph, const std::vector<Array*>& arrays, const std::function<void()>& start,
                        const std::function<void()>& turns);

}  // namespace modelc::csoft
