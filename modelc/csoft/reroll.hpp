#pragma once

#include "modelc/csoft/graph.hpp"

namespace modelc::csoft {

/// Joins a lower and an upper bound on one value that follow each other, since the engine does better with one factor.
void JoinBounds(Graph& graph);

/// Makes plates of what recursions, and loops that had to run turn by turn, have stated many times over.
///
/// A unit is a statement, or a value that several units read, with all that only it reads. Units of one shape become
/// one plate, in which what differs between them is read from columns of data. The values become elements of arrays.
void Reroll(Graph& graph);

}  // namespace modelc::csoft
