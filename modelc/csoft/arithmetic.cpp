#include "modelc/csoft/arithmetic.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

namespace modelc::csoft {
namespace {

bool IsSized(Scalar type) { return type >= Scalar::kInt8 && type <= Scalar::kUint64; }
int Rank(Scalar type) { return static_cast<int>(type) - static_cast<int>(Scalar::kInt8); }
bool IsUnsigned(Scalar type) { return IsSized(type) && Rank(type) % 2 == 1; }
unsigned Bits(Scalar type) { return IsSized(type) ? 8U << static_cast<unsigned>(Rank(type) / 2) : 64; }

Interval RangeOf(Scalar type) {
  const double states = std::ldexp(1, static_cast<int>(Bits(type)));
  return IsUnsigned(type) ? Interval{0, states - 1} : Interval{-states / 2, states / 2 - 1};
}

std::int64_t Wrap(std::uint64_t bits, Scalar type) {
  const unsigned spare = 64 - Bits(type);
  if (IsUnsigned(type)) return static_cast<std::int64_t>(bits << spare >> spare);
  return static_cast<std::int64_t>(bits << spare) >> spare;  // NOLINT(hicpp-signed-bitwise)
}

/// Brings an integer that is not at hand into its type. Most are there already, and those stay as they are.
Ref Wrap(Graph& graph, Ref integer, Scalar type) {
  if (!IsSized(type) || type == Scalar::kInt64) return integer;
  const Interval range = RangeOf(type);
  const bool wide = type == Scalar::kUint64;
  if (wide && graph.IsLess(integer, graph.Integer(0)) == false) return integer;
  const Interval bounds = graph.Bounds(integer);
  // A count that has no bound, such as a Poisson, is nowhere near 2^31.
  const bool wide_enough = wide || (Bits(type) == 32 && std::isinf(bounds.high) && integer->random);
  if (bounds.low >= range.low && (wide_enough || bounds.high <= range.high)) return integer;
  if (wide) return graph.Call("unsigned", {integer});
  return graph.Call("wrap", {integer, graph.Integer(range.low), graph.Integer(range.States())});
}

Ref Operand(Graph& graph, const Value& value, Scalar type) {
  if (type == Scalar::kUint64 && value.IsNumber() && value.integer < 0) graph.GiveUpPlate("an integer is beyond 2^53");
  return ToExpr(graph, value);
}

Ref Rounded(Graph& graph, Ref real, Scalar type) {
  return type == Scalar::kFloat && !real->continuous ? graph.Call("a float", {real}) : real;
}

Value OperateOnReals(std::string_view symbol, Scalar type, double a, double b, Origin origin) {
  const auto real = [&](double x) { return Value::Real(type == Scalar::kFloat ? static_cast<float>(x) : x, origin); };
  switch (symbol[0]) {
    case '+':
      return real(a + b);
    case '-':
      return real(a - b);
    case '*':
      return real(a * b);
    case '/':
      return real(a / b);
    case '<':
      return Value::Bool(symbol.size() == 1 ? a < b : a <= b, origin);
    default:
      return Value::Bool(a == b, origin);
  }
}

Value OperateOnIntegers(Graph& graph, std::string_view symbol, Scalar type, const Value& left, const Value& right) {
  __extension__ using Wide = __int128;
  const auto widen = [&](std::int64_t bits) {
    return type == Scalar::kUint64 ? Wide{static_cast<std::uint64_t>(bits)} : Wide{bits};
  };
  const Wide a = widen(left.integer);
  const Wide b = widen(right.integer);
  Origin origin = Mix(left.origin, right.origin);
  Wide result = 0;
  // NOLINTBEGIN(hicpp-signed-bitwise)
  if (symbol == "<<" || symbol == ">>") {
    if (b < 0 || b >= Bits(type))
      throw ValueError(graph.where, fmt::format("this shifts by {} bits", right.integer),
                       "keep it below the width of the type");
    const auto bits = static_cast<std::uint64_t>(symbol[0] == '<' ? a << b : a >> b);
    return Value::Integer(Wrap(bits, type), origin);
  }
  switch (symbol[0]) {
    case '<':
      return Value::Bool(symbol.size() == 1 ? a < b : a <= b, origin);
    case '=':
      return Value::Bool(a == b, origin);
    case '+':
      result = a + b;
      origin = left.origin + right.origin;
      break;
    case '-':
      result = a - b;
      origin = left.origin - right.origin;
      break;
    case '*':
      static_cast<void>(__builtin_mul_overflow(a, b, &result));  // Only the low bits of an unsigned product matter.
      break;
    case '/':
    case '%':
      if (b == 0) ThrowDivisionByZero(graph.where);
      result = symbol[0] == '/' ? a / b : a % b;
      break;
    default:
      result = symbol[0] == '&'   ? a & b
               : symbol[0] == '|' ? a | b
                                  : a ^ b;  // NOLINT(readability-avoid-nested-conditional-operator)
  }
  // NOLINTEND(hicpp-signed-bitwise)
  const std::int64_t wrapped = Wrap(static_cast<std::uint64_t>(result), type);
  if (IsSized(type) && !IsUnsigned(type) && wrapped != result)
    throw ValueError(graph.where, "this integer overflows its type", "use a wider type, or a double");
  return type == Scalar::kBool ? Value::Bool(wrapped != 0, origin) : Value::Integer(wrapped, origin);
}

/// The condition whose number this is, or null.
Ref AsCondition(Graph& graph, Ref integer) {
  if (integer->kind == Kind::kBool) return integer;
  if (integer->Is(Op::kConstant))
    return integer->value == 0 || integer->value == 1 ? graph.Truth(integer->value != 0) : nullptr;
  if (!integer->Is(Op::kSelect) || !(*integer)[1]->Is(Op::kConstant) || !(*integer)[2]->Is(Op::kConstant))
    return nullptr;
  const Ref then = AsCondition(graph, (*integer)[1]);
  const Ref otherwise = AsCondition(graph, (*integer)[2]);
  return then != nullptr && otherwise != nullptr ? graph.Select((*integer)[0], then, otherwise) : nullptr;
}

Ref NumberOf(Graph& graph, Ref condition) { return graph.Select(condition, graph.Integer(1), graph.Integer(0)); }

/// C++ widens booleans before it compares them or takes their bits. This narrows them again, or gives null.
Ref OperateOnConditions(Graph& graph, char symbol, Ref left, Ref right) {
  const Ref a = AsCondition(graph, left);
  const Ref b = AsCondition(graph, right);
  if (a == nullptr || b == nullptr) return nullptr;
  if (symbol == '=') return graph.Make(Op::kEqual, {a, b});
  if (symbol == '<') return graph.And(graph.Not(a), b);
  Ref result = symbol == '&' ? graph.And(a, b) : graph.Select(a, graph.Truth(true), b);
  if (symbol == '^') result = graph.Not(graph.Make(Op::kEqual, {a, b}));
  return left->kind == Kind::kBool ? result : NumberOf(graph, result);
}

Ref Compare(Graph& graph, std::string_view symbol, Ref a, Ref b) {
  if (symbol == "==" && a == b && a->Is(Op::kElement)) a->array->has_gaps = true;
  if (symbol != "<=") return graph.Make(symbol == "<" ? Op::kLess : Op::kEqual, {a, b});
  if (a->random || b->random || a->IsDiscrete()) return graph.Not(graph.Less(b, a));
  return graph.Select(graph.Less(a, b), graph.Truth(true), graph.Make(Op::kEqual, {a, b}));  // Either may be NaN.
}

Ref OperateOnExprs(Graph& graph, std::string_view symbol, Scalar type, Ref a, Ref b) {
  const char first = symbol[0];
  const bool compares = symbol == "<" || symbol == "<=" || symbol == "==";
  if (a->IsDiscrete() && (symbol == "<" || std::string_view("=&|^").find(first) != std::string_view::npos)) {
    if (const Ref logic = OperateOnConditions(graph, first, a, b)) return logic;
  }
  if (compares) return Compare(graph, symbol, a, b);
  const std::size_t position = std::string_view("+-*/%").find(first);
  if (position == std::string_view::npos) {
    const Ref result = graph.Call(symbol, {a, b});
    return symbol == "<<" ? Wrap(graph, result, type) : result;
  }
  Ref result = graph.Make(static_cast<Op>(static_cast<std::size_t>(Op::kAdd) + position), {a, b});
  if (IsReal(type)) return Rounded(graph, result, type);
  if (first == '*' && Bits(type) == 64 && IsSized(type) && !RangeOf(Scalar::kInt32).Holds(graph.Bounds(result)))
    result = graph.Call("*", {a, b});  // Generated code may not have room for it.
  const bool may_wrap = type == Scalar::kUint64 ? first == '-' : IsUnsigned(type) && position <= 2;
  return may_wrap ? Wrap(graph, result, type) : result;
}

Value ComparePointers(Graph& graph, std::string_view symbol, const Value& a, const Value& b) {
  if (a.Is(Tag::kChoice))
    return Either(graph, a.expr, [&](bool holds) { return ComparePointers(graph, symbol, a[holds ? 0 : 1], b); });
  if (b.Is(Tag::kChoice))
    return Either(graph, b.expr, [&](bool holds) { return ComparePointers(graph, symbol, a, b[holds ? 0 : 1]); });
  if (a.Is(Tag::kNothing) || b.Is(Tag::kNothing)) ThrowUninitialised(graph.where);
  if (AreSiblings(a, b)) return Operate(graph, symbol, Scalar::kNone, IndexOf(a), IndexOf(b));
  if (symbol != "==") return Operate(graph, symbol, Scalar::kNone, Distance(graph, a, b), Value::Integer(0));
  if (a.Is(Tag::kPointer) || b.Is(Tag::kPointer)) return Value::Bool(Identical(a, b));
  return Either(graph, ToExpr(graph, ComparePointers(graph, symbol, WholeOf(a), WholeOf(b))), [&](bool holds) {
    return holds ? Operate(graph, symbol, Scalar::kNone, IndexOf(a), IndexOf(b)) : Value::Bool(false);
  });
}

Value ConvertNumber(Graph& graph, const Value& value, Scalar from, Scalar to) {
  const double real = from == Scalar::kUint64 && !value.Is(Tag::kReal)
                          ? static_cast<double>(static_cast<std::uint64_t>(value.integer))
                          : value.AsDouble();
  if (to == Scalar::kBool) return Value::Bool(real != 0, value.origin);
  if (IsReal(to)) return Value::Real(to == Scalar::kFloat ? static_cast<float>(real) : real, value.origin);
  if (!value.Is(Tag::kReal)) return Value::Integer(Wrap(value.integer, to), value.origin);
  const double whole = std::trunc(real);
  if (!(whole >= RangeOf(to).low && whole < RangeOf(to).high + 1))
    throw ValueError(graph.where, fmt::format("{} does not fit this integer type", real), "keep it as a double");
  return Value::Integer(whole < 0 ? static_cast<std::int64_t>(whole) : Wrap(static_cast<std::uint64_t>(whole), to),
                        Mix(value.origin, 0));
}

}  // namespace

Value Convert(Graph& graph, const Value& value, Scalar from, Scalar to) {
  if (value.IsNumber()) return from == to ? value : ConvertNumber(graph, value, from, to);
  if (value.IsPointer() || value.Is(Tag::kChoice))
    return Operate(graph, "!", Scalar::kBool, ComparePointers(graph, "==", value, {Tag::kPointer}));
  const Ref number = ToExpr(graph, value);
  if (to == Scalar::kBool) {
    if (const Ref condition = number->IsDiscrete() ? AsCondition(graph, number) : nullptr) return Value::Of(condition);
    return Value::Of(graph.Not(graph.Make(Op::kEqual, {number, graph.Constant(number->kind, 0)})));
  }
  const Ref widened = number->kind == Kind::kBool ? NumberOf(graph, number) : number;
  if (IsReal(to)) {
    const Ref real = widened->IsDiscrete() ? graph.Make(Op::kReal, {widened}) : widened;
    return Value::Of(from == Scalar::kFloat ? real : Rounded(graph, real, to));
  }
  if (IsReal(from)) return Value::Of(number->Is(Op::kReal) ? (*number)[0] : graph.Call("an integer", {number}));
  // Sizes and indices go back and forth between int and size_t, and are far from the limits of either.
  const bool harmless = RangeOf(to).Holds(RangeOf(from)) ||
                        (from == Scalar::kUint64 && Bits(to) >= 32 && std::isinf(graph.Bounds(widened).high));
  return Value::Of(harmless || from == Scalar::kBool ? widened : Wrap(graph, widened, to));
}

Value Operate(Graph& graph, std::string_view symbol, Scalar type, const Value& a, const Value& b) {
  if (type == Scalar::kText && symbol != "==")
    return Apply(graph, *FindBuiltin(symbol == "<" ? "precedes" : "join"), std::array{a, b});
  if (a.Is(Tag::kReal) && b.Is(Tag::kReal))
    return OperateOnReals(symbol, type, a.real, b.real, Mix(a.origin, b.origin));
  if (a.IsNumber() && b.IsNumber()) return OperateOnIntegers(graph, symbol, type, a, b);
  if (a.IsPointer() || a.Is(Tag::kChoice)) return ComparePointers(graph, symbol, a, b);
  const Ref left = Operand(graph, a, type);
  return Value::Of(OperateOnExprs(graph, symbol, type, left, Operand(graph, b, type)));
}

Value Operate(Graph& graph, std::string_view symbol, Scalar type, const Value& a) {
  if (symbol == "!")
    return a.IsNumber() ? Value::Bool(a.integer == 0, a.origin) : Value::Of(graph.Not(ToExpr(graph, a)));
  if (IsReal(type)) return Operate(graph, "*", Scalar::kDouble, a, Value::Real(-1));
  const std::int64_t all_ones = Wrap(~std::uint64_t{0}, type);
  return Operate(graph, "-", type, Value::Integer(symbol == "~" ? all_ones : 0), a);
}

Value ElementOf(Graph& graph, const Value& whole, const Value& index) {
  if (whole.Is(Tag::kChoice))
    return Either(graph, whole.expr, [&](bool holds) { return ElementOf(graph, whole[holds ? 0 : 1], index); });
  if (whole.Is(Tag::kNothing) || index.Is(Tag::kNothing)) ThrowUninitialised(graph.where);
  return PointerAt(whole, index);
}

Value Advance(Graph& graph, const Value& value, const Value& count) {
  if (value.Is(Tag::kChoice))
    return Either(graph, value.expr, [&](bool holds) { return Advance(graph, value[holds ? 0 : 1], count); });
  if (!value.IsPointer()) return Operate(graph, "+", Scalar::kNone, value, count);
  if (value.Is(Tag::kPointer)) {
    if (count.IsNumber() && count.integer == 0) return value;
    graph.Refuse("this pointer is moved, but it points into no array", "use a std::vector or a std::array");
  }
  Value moved = Advance(graph, IndexOf(value), count);
  moved.tag = moved.IsNumber() ? Tag::kPointerAt : Tag::kPointerAtExpr;
  moved.object = value.object;
  return moved;
}

Value Distance(Graph& graph, const Value& a, const Value& b) {
  if (a.Is(Tag::kChoice))
    return Either(graph, a.expr, [&](bool holds) { return Distance(graph, a[holds ? 0 : 1], b); });
  if (b.Is(Tag::kChoice))
    return Either(graph, b.expr, [&](bool holds) { return Distance(graph, a, b[holds ? 0 : 1]); });
  if (Identical(a, b)) return Value::Integer(0);
  if (!a.IsPointer()) return Operate(graph, "-", Scalar::kNone, a, b);
  if (a.Is(Tag::kPointer) || b.Is(Tag::kPointer) ||
      ToExpr(graph, ComparePointers(graph, "==", WholeOf(a), WholeOf(b)))->IsLiteral(0))
    graph.Refuse("these iterators belong to different arrays", "take both from one array");
  return Distance(graph, IndexOf(a), IndexOf(b));
}

Value Apply(Graph& graph, const Builtin& function, std::span<const Value> arguments) {
  if (std::ranges::all_of(arguments, &Value::IsNumber)) {
    std::array<double, kMostArguments> numbers{};
    Origin origin = 0;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      numbers.at(i) = arguments[i].AsDouble();
      origin = Mix(origin, arguments[i].origin);
    }
    return Value::Number(function.kind, graph.host.Call(function, numbers.data(), graph.where), origin);
  }
  Refs exprs;
  for (const Value& argument : arguments) exprs.push_back(ToExpr(graph, argument));
  if (function.kind == Kind::kBool && function.name.starts_with("is")) {
    if (exprs[0]->continuous) return Value::Bool(function.name == "isfinite");
    if (exprs[0]->Is(Op::kElement)) exprs[0]->array->has_gaps = true;
  }
  return Value::Of(graph.Call(function, std::move(exprs)));
}

}  // namespace modelc::csoft
