#include "modelc/csoft/intrinsics.hpp"

#include <fmt/core.h>

#include "modelc/csoft/arithmetic.hpp"

namespace modelc::csoft {

Value CallIntrinsic(Graph& graph, Memory& memory, const Node& node, std::vector<Value> arguments) {
  std::string_view name = node.text;
  if (name == "to_string") name = IsReal(node.parts[0].type) ? "decimals" : "digits";
  std::optional<Value> result = CallMathematical(graph, name, arguments);
  if (result && node.type == Scalar::kFloat) return Convert(graph, *result, Scalar::kDouble, node.type);
  if (!result) result = CallOnDictionary(graph, memory, name, arguments);
  if (!result) result = CallProbabilistic(graph, memory, node, arguments);
  if (!result) graph.Refuse(fmt::format("modelc does not know the function {}", name), "write it out in the model");
  return std::move(*result);
}

std::size_t FunctionOf(const Graph& graph, const Value& function) {
  if (function.Is(Tag::kInteger) && function.integer > 0) return function.integer;
  throw ValueError(graph.where, "this calls an empty function", "give it a value first");
}

void RequireLength(const Graph& graph, const Value& count, std::int64_t longest) {
  if (!count.IsNumber()) ThrowUninitialised(graph.where);
  if (count.integer >= 0 && count.integer <= longest) return;
  throw SizeError(graph.where, fmt::format("this array would have {} elements", count.integer),
                  fmt::format("give a size from 0 to {}", longest));
}

}  // namespace modelc::csoft
