#pragma once

#include <optional>
#include <span>

#include "modelc/csoft/syntax.hpp"
#include "modelc/csoft/value.hpp"

namespace modelc::csoft {

/// The value of each parameter, or nothing where it takes its default. Throws unless the inputs suit them.
/// With `share_lengths`, arrays of one length share a range, so the graph depends on which lengths are equal.
std::vector<std::optional<Value>> BindInputs(Graph& graph, const Syntax& syntax, const Inputs& inputs,
                                             bool share_lengths);
/// The same for the one parameter at that position.
Value BindInput(Graph& graph, const Syntax& syntax, std::size_t position, const Input& input, Origin of_length);

Input ListOf(Input element);
Inputs MakeUpInputs(std::span<const Parameter> parameters);

}  // namespace modelc::csoft
