#pragma once

#include <map>
#include <optional>

#include "modelc/ground/sites.hpp"

namespace modelc::density {

/// A constant, and multiples of terms that are no sum or multiple themselves.
struct LinearForm {
  double constant = 0;
  std::map<int, double> multiples;
};

/// Nothing if it is very long.
std::optional<LinearForm> LinearFormOf(const ground::Term& term);

/// The form that is positive where the condition holds, if that is one comparison.
std::optional<LinearForm> PositiveWhere(const ground::Term& condition);
/// The conditions that must all hold for this one to.
std::vector<ground::Term> ConjunctsOf(const ground::Term& condition);

}  // namespace modelc::density
