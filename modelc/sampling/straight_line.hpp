#pragma once

// A ground model as a program with no loop, so that the particle methods run models of the Variable API too.

#include "modelc/csoft/forms.hpp"
#include "modelc/csoft/syntax.hpp"
#include "modelc/ground/sites.hpp"

namespace modelc::sampling {

struct StraightLine {
  csoft::Syntax syntax;
  std::vector<Location> places;
};

/// It ends by inferring a nested list of `asked`, and then carries any `carried`. Each observation comes as early as it
/// can, and a value is dropped after its last use. `parameters_first` is for the Markov chains.
StraightLine Straighten(ground::Sites& sites, std::span<const ground::Term> asked,
                        std::span<const ground::Term> carried, bool parameters_first, Location where);

/// Null for a law of the user's own.
const csoft::Distribution* FormOf(const ground::Site& site);

}  // namespace modelc::sampling
