#pragma once

// Builds and searches nodes of the syntax.

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "modelc/csoft/syntax.hpp"

namespace modelc::csoft {

using Nodes = std::vector<Node>;

/// The type of a function as a value. Zero is null, as `Model` is first in `functions`.
inline constexpr Scalar kFunctionType = Scalar::kInt32;
/// The text of a literal that is the position of a function.
inline constexpr const char* kFunctionMark = "function";

/// Moves them, which a list in braces cannot.
template <typename... Parts>
Nodes Gather(Parts... parts) {
  Nodes nodes;
  (nodes.push_back(std::move(parts)), ...);
  return nodes;
}

template <typename... Parts>
Node Make(Form form, Scalar type, Parts... parts) {
  return {.form = form, .type = type, .parts = Gather(std::move(parts)...)};
}

/// A node whose value is no number.
template <typename... Parts>
Node Make(Form form, Parts... parts) {
  return Make(form, Scalar::kNone, std::move(parts)...);
}

inline Node Numbered(std::int64_t integer, Node node) {
  node.integer = integer;
  return node;
}

inline Node Named(std::string text, Node node) {
  node.text = std::move(text);
  return node;
}

inline Node Typed(Scalar type, Node node) {
  node.type = type;
  return node;
}

inline Node Number(std::int64_t value, Scalar type = Scalar::kInt64) {
  if (IsReal(type)) return {.form = Form::kLiteral, .type = type, .real = static_cast<double>(value)};
  return {.form = Form::kLiteral, .type = type, .integer = value};
}
inline Node Boolean(bool value) { return Number(value ? 1 : 0, Scalar::kBool); }
inline Node Text(std::string text) { return Named(std::move(text), Make(Form::kLiteral, Scalar::kText)); }
inline Node Null() { return Make(Form::kLiteral); }
inline Node FunctionValue(int function) { return Named(kFunctionMark, Number(function, kFunctionType)); }
inline Node Nothing() { return {}; }
inline Node Unsupported(const std::string& cause, const std::string& fix) {
  return Named(cause + "\n" + fix, Make(Form::kUnsupported));
}

inline Node Slot(std::int64_t slot, Scalar type = Scalar::kNone) { return Numbered(slot, Make(Form::kSlot, type)); }
inline Node Bind(std::int64_t slot, Node value) { return Numbered(slot, Make(Form::kBind, std::move(value))); }
inline Node Cell(Node value) { return Make(Form::kCell, std::move(value)); }
inline Node Element(Node pointer, std::int64_t index) {
  return Make(Form::kElement, std::move(pointer), Number(index));
}
inline Node Exit(int label) { return Numbered(label, Make(Form::kExit)); }
inline Node Return(Node value) { return Make(Form::kExit, std::move(value)); }

inline Node Sequence(Nodes parts) {
  const Scalar type = parts.empty() ? Scalar::kNone : parts.back().type;
  return {.form = Form::kSequence, .type = type, .parts = std::move(parts)};
}

template <typename... Parts>
Node Then(Parts... parts) {
  return Sequence(Gather(std::move(parts)...));
}

inline Node If(Node condition, Node then, Node otherwise = Nothing()) {
  const Scalar type = then.type;
  return Make(Form::kIf, type, std::move(condition), std::move(then), std::move(otherwise));
}

inline Node Convert(Node number, Scalar type) {
  return number.type == type ? std::move(number) : Make(Form::kConvert, type, std::move(number));
}

template <typename... Parts>
Node Operator(const char* symbol, Scalar type, Parts... operands) {
  return Named(symbol, Make(Form::kOperator, type, std::move(operands)...));
}
inline Node Not(Node condition) { return Operator("!", Scalar::kBool, std::move(condition)); }
inline Node Less(Node a, Node b) { return Operator("<", Scalar::kBool, std::move(a), std::move(b)); }
inline Node Equal(Node a, Node b) { return Operator("==", Scalar::kBool, std::move(a), std::move(b)); }

inline Node Intrinsic(std::string name, Nodes arguments, Scalar type = Scalar::kNone) {
  return {.form = Form::kIntrinsic, .type = type, .text = std::move(name), .parts = std::move(arguments)};
}

/// Memory that holds a temporary, or a variable that the user did not name.
inline bool IsTemporary(const Node& node) { return node.form == Form::kCell && node.text.empty(); }

/// Whether the node or any part of it, however deep, passes the test.
template <typename Test>
bool Contains(const Node& node, const Test& test) {
  return test(node) || std::ranges::any_of(node.parts, [&](const Node& part) { return Contains(part, test); });
}

inline bool Uses(const Node& node, std::int64_t slot) {
  return Contains(node, [&](const Node& part) { return part.form == Form::kSlot && part.integer == slot; });
}

/// Visits the parts, and then the node.
template <typename Tree, typename Visitor>
void Visit(Tree& node, const Visitor& visit) {
  for (auto& part : node.parts) Visit(part, visit);
  visit(node);
}

/// Gives a place to those of the outermost nodes that have none.
inline void SetPlace(Node& node, int place) {
  if (node.place != 0 || place == 0) return;
  node.place = place;
  for (Node& part : node.parts) SetPlace(part, place);
}

}  // namespace modelc::csoft
