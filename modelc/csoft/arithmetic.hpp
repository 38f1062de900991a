#pragma once

// C++'s operators and conversions, on numbers and pointers that may be at hand or not.

#include "modelc/csoft/syntax.hpp"
#include "modelc/csoft/value.hpp"

namespace modelc::csoft {

Value Convert(Graph& graph, const Value& value, Scalar from, Scalar to);
/// `type` is that of the operands. With none, an integer does not wrap round, which suits an index.
Value Operate(Graph& graph, std::string_view symbol, Scalar type, const Value& a, const Value& b);
Value Operate(Graph& graph, std::string_view symbol, Scalar type, const Value& a);

/// A pointer to a part of what `whole` points to.
Value ElementOf(Graph& graph, const Value& whole, const Value& index);
/// An integer or a pointer, `count` further on.
Value Advance(Graph& graph, const Value& value, const Value& count);
Value Distance(Graph& graph, const Value& a, const Value& b);
Value Apply(Graph& graph, const Builtin& function, std::span<const Value> arguments);

}  // namespace modelc::csoft
