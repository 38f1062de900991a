#include "modelc/csoft/arithmetic.hpp"
#include "modelc/csoft/intrinsics.hpp"
#include "modelc/csoft/lists.hpp"

namespace modelc::csoft {
namespace {

Value Compute(Graph& graph, std::string_view symbol, const Value& a, const Value& b) {
  return Operate(graph, symbol, Scalar::kDouble, a, b);
}

Value Pick(Graph& graph, const Value& condition, const Value& then, const Value& otherwise) {
  if (condition.IsNumber()) return condition.integer != 0 ? then : otherwise;
  return Value::Of(graph.Select(condition.expr, ToExpr(graph, then), ToExpr(graph, otherwise)));
}

Value Abs(Graph& graph, const Value& x) {
  const bool real = x.Is(Tag::kReal) || (x.Is(Tag::kExpr) && !x.expr->IsDiscrete());
  const Scalar type = real ? Scalar::kDouble : Scalar::kInt64;
  return Pick(graph, Operate(graph, "<", type, x, real ? Value::Real(0) : Value::Integer(0)),
              Operate(graph, "-", type, x), x);
}

Value CommonLength(Graph& graph, const Value& a, const Value& b) {
  Value first = Length(graph, a);
  const Value second = Length(graph, b);
  if (SameInteger(graph, first, second)) return first;
  if (!first.IsNumber() || !second.IsNumber()) graph.GiveUpPlate("two vectors may differ in size");
  ThrowSizesDiffer(first.integer, second.integer, graph.where);
}

Value Total(Graph& graph, const Value& length, const std::function<Value(const Value&)>& term) {
  if (length.IsNumber() && length.integer == 0) return Value::Real(0);
  return Value::Of(graph.Call("Sum", {VectorOf(graph, Generate(graph, length, term))}));
}

Value InnerProduct(Graph& graph, const Value& a, const Value& b) {
  return Total(graph, CommonLength(graph, a, b),
               [&](const Value& i) { return Compute(graph, "*", Part(graph, a, i), Part(graph, b, i)); });
}

Value Scale(Graph& graph, const Value& list, const Value& factor) {
  if (!list.IsList()) return Compute(graph, "*", list, factor);
  return Generate(graph, Length(graph, list),
                  [&](const Value& i) { return Scale(graph, Part(graph, list, i), factor); });
}

Value Inverse(Graph& graph, const Value& matrix) {
  if (IsRandom(matrix))
    graph.RefuseGraph("a random matrix cannot be inverted",
                      "draw the precision from a Wishart, and use FromMeanAndPrecision");
  std::vector<std::vector<double>> entries;
  Origin origin = 0;
  for (const Value& row : ItemsOf(graph, matrix)) {
    entries.emplace_back();
    for (const Value& entry : ItemsOf(graph, row)) {
      if (!entry.IsNumber()) graph.GiveUpPlate("a matrix is inverted");
      entries.back().push_back(entry.real);
      origin = Mix(origin, entry.origin);
    }
  }
  const Matrix inverse = Matrix(entries, graph.where).Inverse(graph.where);
  std::vector<Value> rows;
  for (int i = 0; i < inverse.Rows(); ++i) {
    std::vector<Value> row;
    row.reserve(inverse.Columns());
    for (int j = 0; j < inverse.Columns(); ++j) row.push_back(Value::Real(inverse(i, j), origin));
    rows.push_back(Value::Make(Tag::kItems, std::move(row)));
  }
  return Value::Make(Tag::kItems, std::move(rows));
}

/// Works entry by entry, unless the engine has to see a vector whole.
Value OnVectors(Graph& graph, const Builtin& function, const std::vector<Value>& x) {
  const std::string_view name = function.name;
  const bool scales = name.ends_with("Scalar");
  const auto is_continuous = [](const Value& value) {
    return AnyExpr(value, [](Ref expr) { return expr->continuous; });
  };
  if (name == "InnerProduct" || name == "VectorPlus") CommonLength(graph, x[0], x[1]);
  if (std::ranges::any_of(x, &Value::IsRandomVector) || ((scales || name == "Softmax") && is_continuous(x.back()))) {
    Refs exprs;
    for (const Value& argument : x) exprs.push_back(ToExpr(graph, argument));
    if (name == "InnerProduct" && !exprs[0]->continuous) std::swap(exprs[0], exprs[1]);
    return Value::Of(graph.Call(function, std::move(exprs)));
  }
  if (name == "InnerProduct") return InnerProduct(graph, x[0], x[1]);
  if (scales) return Scale(graph, x[0], x[1]);
  const Value length = Length(graph, x[0]);
  return Generate(graph, length, [&](const Value& i) {
    const Value own = Part(graph, x[0], i);
    if (name == "VectorPlus") return Compute(graph, "+", own, Part(graph, x[1], i));
    if (name == "MatrixTimesVector") return InnerProduct(graph, own, x[1]);
    // This form of the softmax cannot divide infinity by infinity.
    return Compute(graph, "/", Value::Real(1), Total(graph, length, [&](const Value& j) {
                     return Apply(graph, *FindBuiltin("exp"),
                                  std::vector{Compute(graph, "-", Part(graph, x[0], j), own)});
                   }));
  });
}

}  // namespace

std::optional<Value> CallMathematical(Graph& graph, std::string_view name, std::vector<Value> arguments) {
  if (name == "abs" || name == "fabs") return Abs(graph, arguments[0]);
  if (name == "Inverse") return Inverse(graph, arguments[0]);
  if ((name == "fmin" || name == "fmax") && std::ranges::any_of(arguments, IsRandom)) {
    const std::size_t greater = name == "fmax" ? 1 : 0;
    return Pick(graph, Compute(graph, "<", arguments[0], arguments[1]), arguments[greater], arguments[1 - greater]);
  }
  if (name == "substring" && arguments[2].IsNumber() && (arguments[2].integer < 0 || arguments[2].integer > INT32_MAX))
    arguments[2] = Value::Integer(INT32_MAX);
  const Builtin* function = FindBuiltin(name);
  if (function == nullptr) return std::nullopt;
  return function->evaluate != nullptr ? Apply(graph, *function, arguments) : OnVectors(graph, *function, arguments);
}

}  // namespace modelc::csoft
