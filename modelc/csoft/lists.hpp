#pragma once

// Reads and writes the parts of lists and records, at indices that may be random or belong to a plate.

#include "modelc/csoft/value.hpp"

namespace modelc::csoft {

/// A kProgress that has no `earlier` was asked for such an element.
struct NeedsEarlier {};

/// Whether it is uninitialised, or an empty list that waits for a vector.
inline bool IsUnset(const Value& value) {
  return value.Is(Tag::kNothing) || (value.Is(Tag::kItems) && value.Parts().empty());
}
/// Whether both hold their parts one by one, and these correspond.
bool HaveLikeParts(const Value& a, const Value& b);
int PatchDepth(const Value& list);

Value Length(Graph& graph, const Value& list);
/// `name` is for errors.
Value Part(Graph& graph, const Value& whole, const Value& index, const std::string* name = nullptr);
void SetPart(Graph& graph, Value& whole, const Value& index, Value part);
void Append(Graph& graph, Value& list, Value element);
Value Truncate(Graph& graph, Value list, const Value& length);

/// A list of that length, whose elements `element(index)` gives.
Value Generate(Graph& graph, const Value& length, const std::function<Value(const Value&)>& element);
Value AsSpan(Graph& graph, const Value& list);
/// The elements of a list whose length is at hand.
std::vector<Value> ItemsOf(Graph& graph, const Value& list);
/// A list of numbers, or of lists of them, as one expression.
Ref VectorOf(Graph& graph, const Value& list);

/// Items as a kSpan over arrays, which any index can read. Nothing if they have no one shape. (columns.cpp)
Value ToColumns(Graph& graph, const Value& items);
/// The value of a parameter, which reads the input in place.
Value FromInput(Graph& graph, const Parameter& parameter, const Input& input, Origin origin, Origin length_origin);

}  // namespace modelc::csoft
