#pragma once

// The functions that syntax.hpp calls intrinsics.

#include <optional>

#include "modelc/csoft/memory.hpp"
#include "modelc/csoft/syntax.hpp"

namespace modelc::csoft {

/// Any but "print".
Value CallIntrinsic(Graph& graph, Memory& memory, const Node& node, std::vector<Value> arguments);
std::size_t FunctionOf(const Graph& graph, const Value& function);
void RequireLength(const Graph& graph, const Value& count, std::int64_t longest);

/// A distribution that cannot be drawn from may still be held, as a default value is. Its part is then its name.
Value MakeDistribution(Graph& graph, const std::string& name, std::vector<Value> arguments);
/// The same distribution in a form that the engine draws.
Value Restate(Graph& graph, const Value& distribution);

// Each of these gives nothing unless the node is one of its own.

/// Distributions, and the four functions of Csoft.
std::optional<Value> CallProbabilistic(Graph& graph, Memory& memory, const Node& node, std::vector<Value>& arguments);
/// Functions of numbers, vectors and matrices.
std::optional<Value> CallMathematical(Graph& graph, std::string_view name, std::vector<Value> arguments);
std::optional<Value> CallOnDictionary(Graph& graph, Memory& memory, std::string_view name,
                                      std::vector<Value>& arguments);

}  // namespace modelc::csoft
