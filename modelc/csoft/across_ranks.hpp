#pragma once

#include "modelc/csoft/questions.hpp"

namespace modelc::csoft {

/// Throws UnsupportedError if ranks cannot run with these options.
void RequireOptionsForRanks(const EngineOptions& options);

/// Whether a statement or a question of the round is in the plate over the rows that are split.
bool TouchesRows(const Graph& graph, const Round& round);

/// Trains the variables that the rows share. Rank 0 gets a series for each question, and the others none.
std::vector<Series> AnswerAcrossRanks(Graph& graph, const Round& round, EngineOptions options, Functions& functions);

}  // namespace modelc::csoft
