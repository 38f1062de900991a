#pragma once

#include <string>

#include "modelc/csoft/syntax.hpp"

namespace modelc::csoft {

/// The parameters and the functions, with each node as `form(part, ...)` and a slot as `$number`.
std::string PrintSyntax(const Syntax& syntax);

}  // namespace modelc::csoft
