#pragma once

// The engine answers one set of statements at a time, so filtering with it takes a run for each turn. Where the
// variables that later turns read have an exact joint posterior of small size, one pass can carry that along instead.

#include "modelc/csoft/graph.hpp"

namespace modelc::csoft {

/// Sets `Event::answers` of all the questions, which lie in loops, or else of none. Faults in
/// the model or the data are left for the engine to report.
bool AnswerInOnePass(Graph& graph, std::span<Event* const> questions);

}  // namespace modelc::csoft
