#pragma once

// The functions that syntax.hpp calls intrinsics.

#include <optional>

#include "modelc/csoft/memory.hpp"
#include "modelc/csoft/syntax.hpp"

namespace modelc::csoft {

// Each of these gives nothing unless the node is one of its own.

/// Distributions, and the four functions of Csoft.
std::optional<Value> CallProbabilistic(Graph& graph, Memory& memory, const Node& node, std::vector<Value>& arguments);
/// Functions of numbers, vectors and matrices.
std::optional<Value> CallMathematical(Graph& graph, std::string_view name, std::vector<Value> arguments);
std::optional<Value> CallOnDictionary(Graph& graph, Memory& memory, std::string_view name,
                                      std::vector<Value>& arguments);

}  // namespace modelc::csoft
