#pragma once

// The passes that make and order the message program. Each is defined in the file of its name.

#include "modelc/transforms/ir/message_program.hpp"

namespace modelc::ir {

/// Needs lowered gates. Gives each statement its operator for EP, or throws UnsupportedError. A statement with no
/// continuous variable becomes a table, and one on a few reals that no operator covers becomes a density.
MessageProgram SelectOperators(MessageProgram program);
/// The cause for a statement that an algorithm cannot handle.
std::string NoMessages(const FactorGraph& graph, const Statement& statement);

/// Turns each gate that holds only tables into one table, where that is small, and each that only chooses a
/// parameter into one factor, where an operator covers that. A Bernoulli with a random probability is drawn before
/// its gate where that leaves only tables.
MessageProgram TabulateGates(MessageProgram program);

/// Gathers the factors into kernels and scopes. If `fuse`, a variable that has one reader in each branch is not stored:
/// its definition joins the reader's kernel. No kernel projects one message from another.
MessageProgram FuseFactors(MessageProgram program, bool fuse);

/// Marks as flat each gate in a plate whose cases hold only scalars, and no two kernels that meet.
MessageProgram FlattenGates(MessageProgram program);

/// Takes from each scope the trees and chains that no data can close into a loop. They are exact after one pass each
/// way. What remains is the cycle, in groups that share a plate.
MessageProgram Schedule(MessageProgram program);

}  // namespace modelc::ir
