#pragma once

#include <optional>
#include <span>

#include "modelc/csoft/syntax.hpp"
#include "modelc/csoft/value.hpp"

namespace modelc::csoft {

/// The value of each parameter, or nothing where it takes its default. Throws unless the inputs suit them.
std::vector<std::optional<Value>> BindInputs(Graph& graph, const Syntax& syntax, const Inputs& inputs);

Inputs MakeUpInputs(std::span<const Parameter> parameters);

}  // namespace modelc::csoft
