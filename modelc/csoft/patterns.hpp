#pragma once

// Shapes that ordinary C++ gives to things for which the engine has a factor.

#include <optional>

#include "modelc/csoft/graph.hpp"

namespace modelc::csoft {

struct Claim {
  Ref condition;
  bool holds;
};

/// The two claims that together make this one. The second may have a value only where the first is true.
std::optional<std::pair<Claim, Claim>> AsConjunction(Claim claim);

struct Between {
  Ref value;
  Ref lower;  ///< Null if it is minus the upper.
  Ref upper;
};
/// For a claim that a continuous value lies between two bounds.
std::optional<Between> AsBetween(Claim claim);
/// Makes one such claim of two constraints that follow each other. The compiler's pass `bounds` cannot stand in: it
/// takes only known limits, and rerolling would by then have put the two into different plates.
void JoinBounds(Graph& graph);

/// If the expression tests some continuous value more than once, or tests it and also computes with it: the few
/// values of which it is a function. It must then be integrated whole, since its parts are far from independent.
Refs AsFormula(Ref expr);

/// For a choice between continuous values that is their Max or Min, or an Abs: that name, and its arguments.
std::optional<std::pair<const char*, Refs>> AsExtreme(Ref select);

}  // namespace modelc::csoft
