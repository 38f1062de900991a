#pragma once

#include "modelc/csoft/graph.hpp"

namespace modelc::csoft {

/// Makes plates of what recursions, and loops that had to run turn by turn, have stated many times over.
///
/// A unit is a statement, or a value that several units read, with all that only it reads. Units of one shape become
/// one plate, in which what differs between them is read from columns of data. The values become elements of arrays.
///
/// The engine's RolledModel comes too late to do this. It sees one round at a time, after each statement has been
/// lowered, and so cannot give many calls of `infer` one program. Nor does it know the bounds of integers in a chain,
/// or which numbers came from the data and so must stay out of the generated source.
void Reroll(Graph& graph);

}  // namespace modelc::csoft
