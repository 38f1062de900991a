#pragma once

// Reasoning about conditions. It knows comparisons of integers and treats the rest as opaque, so "possible" may be
// wrong, but "exclusive" and "covered" never are.

#include <vector>

#include "modelc/transforms/ir/factor_graph.hpp"

namespace modelc::ir {

/// Conditions that all hold.
using Guards = std::vector<Expr>;

/// Splits conjunctions into their parts.
Guards Literals(const Guards& guards);
bool Possible(const Guards& guards);
bool Exclusive(const Guards& a, const Guards& b);
/// Whether one of `cases` holds wherever `given` does.
bool Covered(const Guards& given, const std::vector<Guards>& cases);
/// Whether one of `cases` holds for each state of the selector.
bool CoversStates(const FactorGraph& graph, const Expr& selector, const std::vector<Guards>& cases);
/// Whether the guard depends on the cases of gates, and on no data or index.
bool OnlyStates(const Expr& guard);
/// Whether `part` occurs in `expr`.
bool Reads(const Expr& expr, const Expr& part);

}  // namespace modelc::ir
