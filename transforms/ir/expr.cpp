#include "modelc/transforms/ir/expr.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <cmath>

#include "modelc/runtime/errors.hpp"

namespace modelc::ir {
namespace {

bool IsLeaf(Op op) { return op < Op::kNot; }

std::optional<Expr> SimplifyLogic(Op op, const std::vector<Expr>& arguments) {
  for (int side = 0; side < 2; ++side) {
    const Expr& constant = arguments[side];
    const Expr& other = arguments[1 - side];
    if (!constant.Is(Op::kConstant) || other.ValueType() != Type::kBool) continue;
    const bool value = constant.Value() != 0;
    if (op == Op::kEqual) return value ? other : Not(other);
    return value == (op == Op::kAnd) ? other : constant;
  }
  return std::nullopt;
}

std::optional<Expr> Simplify(Op op, Type type, const std::vector<Expr>& arguments) {
  const Expr& a = arguments[0];
  if (op == Op::kNot) {
    if (a.Is(Op::kConstant)) return Constant(Type::kBool, a.Value() == 0 ? 1 : 0);
    return a.Is(Op::kNot) ? std::optional(a[0]) : std::nullopt;
  }
  if (op == Op::kSelect) {
    if (a.Is(Op::kConstant)) return arguments[a.Value() != 0 ? 1 : 2];
    return arguments[1] == arguments[2] ? std::optional(arguments[1]) : std::nullopt;
  }
  if (op == Op::kLogNormal) return std::nullopt;
  const Expr& b = arguments[1];
  const bool by_zero = (op == Op::kDivide || op == Op::kModulo) && b.IsConstant(0);
  if (a.Is(Op::kConstant) && b.Is(Op::kConstant) && !by_zero) {
    return Constant(type, Compute(op, type, a.Value(), b.Value()));
  }
  if (op == Op::kAnd || op == Op::kOr || op == Op::kEqual) return SimplifyLogic(op, arguments);
  const bool scales = op == Op::kMultiply || op == Op::kDivide;
  const bool shifts = op == Op::kAdd || op == Op::kSubtract;
  const double identity = scales ? 1 : 0;
  if ((scales || shifts) && b.IsConstant(identity) && a.ValueType() == type) return a;
  if ((op == Op::kMultiply || op == Op::kAdd) && a.IsConstant(identity) && b.ValueType() == type) return b;
  return std::nullopt;
}

Expr WithArguments(const Expr& expr, const std::function<Expr(const Expr&)>& change) {
  if (expr.Arguments().empty()) return expr;
  std::vector<Expr> arguments;
  arguments.reserve(expr.Arguments().size());
  for (const Expr& argument : expr.Arguments()) arguments.push_back(change(argument));
  if (arguments == expr.Arguments()) return expr;
  if (IsLeaf(expr.Kind())) return {expr.Kind(), expr.ValueType(), expr.Id(), std::move(arguments)};
  if (expr.Is(Op::kCall)) return Call(expr.Function(), std::move(arguments), static_cast<Method>(expr.Id()));
  return Apply(expr.Kind(), expr.ValueType(), std::move(arguments));
}

std::string PrintConstant(const Expr& constant) {
  const double value = constant.Value();
  if (constant.ValueType() == Type::kBool) return value != 0 ? "true" : "false";
  if (constant.ValueType() == Type::kInt) return fmt::format("{:.0f}", value);
  if (std::isnan(value)) return "(kInfinity - kInfinity)";
  if (std::isinf(value)) return value > 0 ? "kInfinity" : "-kInfinity";
  const std::string text = fmt::format("{}", value);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

enum Precedence : std::uint8_t { kChoice, kLogic, kComparison, kSum, kProduct, kAtom };

std::string PrintAt(const Expr& expr, int needed, const std::function<std::string(const Expr&)>& leaf) {
  const auto part = [&](int i, int level) { return PrintAt(expr[i], level, leaf); };
  const auto wrap = [&](int level, const std::string& text) { return level < needed ? "(" + text + ")" : text; };
  const auto infix = [&](const Expr& of, const char* symbol, int level) {
    const int left = level >= kSum ? level : level + 1;
    return wrap(level, fmt::format("{} {} {}", PrintAt(of[0], left, leaf), symbol, PrintAt(of[1], level + 1, leaf)));
  };
  switch (expr.Kind()) {
    case Op::kConstant:
      return PrintConstant(expr);
    case Op::kNot:
      if (expr[0].Is(Op::kEqual)) return infix(expr[0], "!=", kComparison);
      if (expr[0].Is(Op::kLess)) return infix(expr[0], ">=", kComparison);
      return "!" + part(0, kAtom);
    case Op::kAdd:
      return infix(expr, "+", kSum);
    case Op::kSubtract:
      return infix(expr, "-", kSum);
    case Op::kMultiply:
      return infix(expr, "*", kProduct);
    case Op::kDivide:
      if (expr.ValueType() == Type::kReal && expr[1].ValueType() != Type::kReal) {
        return wrap(kProduct, fmt::format("{} / double({})", part(0, kProduct), part(1, kChoice)));
      }
      return infix(expr, "/", kProduct);
    case Op::kModulo:
      return infix(expr, "%", kProduct);
    case Op::kLess:
      return infix(expr, "<", kComparison);
    case Op::kEqual:
      return infix(expr, "==", kComparison);
    case Op::kAnd:
      return infix(expr, "&&", kLogic);
    case Op::kOr:
      return infix(expr, "||", kLogic);
    case Op::kSelect:
      return wrap(kChoice, fmt::format("{} ? {} : {}", part(0, kLogic), part(1, kLogic), part(2, kChoice)));
    case Op::kLogNormal:
      return fmt::format("LogDensity<double>({}, {}, {})", part(0, kChoice), part(1, kChoice), part(2, kChoice));
    default:
      return leaf(expr);
  }
}

}  // namespace

Expr::Expr() {
  static const Expr kTrue = Constant(Type::kBool, 1);
  node_ = kTrue.node_;
}

Expr::Expr(Op op, Type type, int id, std::vector<Expr> arguments, double value, const Callable* function) {
  std::size_t hash = 0;
  boost::hash_combine(hash, static_cast<int>(op));
  boost::hash_combine(hash, id);
  boost::hash_combine(hash, value);
  int size = 1;
  for (const Expr& argument : arguments) {
    boost::hash_combine(hash, argument.Hash());
    size += argument.Size();
  }
  node_ = std::make_shared<const Node>(Node{op, type, id, size, value, hash, std::move(arguments), function});
}

bool Expr::operator==(const Expr& other) const {
  return node_ == other.node_ ||
         (Hash() == other.Hash() && Kind() == other.Kind() && ValueType() == other.ValueType() && Id() == other.Id() &&
          Value() == other.Value() && node_->function == other.node_->function && Arguments() == other.Arguments());
}

Expr Constant(Type type, double value) { return {Op::kConstant, type, -1, {}, value}; }

Expr Apply(Op op, Type type, std::vector<Expr> arguments) {
  if (std::optional<Expr> simpler = Simplify(op, type, arguments)) return *simpler;
  return {op, type, -1, std::move(arguments)};
}

Type TypeOf(operators::Domain domain) {
  using operators::Domain;
  if (domain >= Domain::kVector) return domain >= Domain::kMatrix ? Type::kMatrix : Type::kVector;
  if (domain >= Domain::kBool) return domain == Domain::kBool ? Type::kBool : Type::kInt;
  return Type::kReal;
}

Expr Call(const Callable& function, std::vector<Expr> arguments, Method method) {
  const bool value = method == Method::kMain && function.kind == Callable::Kind::kDeterministic;
  const Type type = value ? TypeOf(function.parameters[0].domain) : Type::kReal;
  const auto constant = [](const Expr& argument) { return argument.Is(Op::kConstant); };
  if (function.external == nullptr && std::ranges::all_of(arguments, constant)) {
    std::vector<double> numbers(arguments.size());
    std::vector<operators::Entries> entries;
    entries.reserve(arguments.size());
    for (std::size_t i = 0; i < arguments.size(); ++i) entries.push_back({&(numbers[i] = arguments[i].Value()), 1});
    const double result = function.methods[static_cast<int>(method)](0, entries.data());
    if (std::isfinite(result)) return Constant(type, result);  // Otherwise the checks explain what is wrong.
  }
  return {Op::kCall, type, static_cast<int>(method), std::move(arguments), 0, &function};
}

Expr Call(std::string_view function, std::vector<Expr> arguments) {
  return Call(*operators::FindFunction(function), std::move(arguments));
}

double Compute(Op op, Type type, double a, double b) {
  switch (op) {
    case Op::kAdd:
      return a + b;
    case Op::kSubtract:
      return a - b;
    case Op::kMultiply:
      return a * b;
    case Op::kDivide:
      return type == Type::kInt ? std::trunc(a / b) + 0.0 : a / b;
    case Op::kModulo:
      return std::fmod(a, b) + 0.0;
    case Op::kLess:
      return a < b ? 1 : 0;
    case Op::kEqual:
      return a == b ? 1 : 0;
    case Op::kAnd:
      return a != 0 && b != 0 ? 1 : 0;
    case Op::kOr:
      return a != 0 || b != 0 ? 1 : 0;
    default:
      throw InternalError("not a function of two numbers");
  }
}

Expr Rewrite(const Expr& expr, const std::function<Expr(const Expr&)>& change) {
  return change(WithArguments(expr, [&](const Expr& argument) { return Rewrite(argument, change); }));
}

Expr Substitute(const Expr& expr, const ExprMap<Expr>& replacements) {
  if (const auto found = replacements.find(expr); found != replacements.end()) return found->second;
  if (expr.Is(Op::kState)) return expr;
  return WithArguments(expr, [&](const Expr& argument) { return Substitute(argument, replacements); });
}

void Visit(const Expr& expr, const std::function<void(const Expr&)>& visit, bool into_states) {
  if (into_states || !expr.Is(Op::kState)) {
    for (const Expr& argument : expr.Arguments()) Visit(argument, visit, into_states);
  }
  visit(expr);
}

bool Mentions(const Expr& expr, Op op, int id) {
  return (expr.Is(op) && expr.Id() == id) ||
         std::ranges::any_of(expr.Arguments(), [&](const Expr& argument) { return Mentions(argument, op, id); });
}

bool Mentions(const Expr& expr, Op op) {
  return expr.Is(op) ||
         std::ranges::any_of(expr.Arguments(), [&](const Expr& argument) { return Mentions(argument, op); });
}

std::optional<Offset> AsOffset(const Expr& expr) {
  if (expr.Is(Op::kIndex)) return Offset{expr.Id(), 0};
  if (!expr.Is(Op::kAdd) && !expr.Is(Op::kSubtract)) return std::nullopt;
  const int constant = expr.Is(Op::kAdd) && expr[0].Is(Op::kConstant) ? 0 : 1;
  if (!expr[constant].Is(Op::kConstant)) return std::nullopt;
  std::optional<Offset> offset = AsOffset(expr[1 - constant]);
  if (offset) offset->shift += static_cast<int>(expr[constant].Value()) * (expr.Is(Op::kAdd) ? 1 : -1);
  return offset;
}

std::string Print(const Expr& expr, const std::function<std::string(const Expr&)>& leaf) {
  return PrintAt(expr, kChoice, leaf);
}

std::string PrintCall(const Expr& call, const std::function<std::string(const Expr&)>& show) {
  constexpr const char* kMethods[]{"", "Inverse", "LogSlope"};
  std::vector<std::string> arguments;
  std::ranges::transform(call.Arguments(), std::back_inserter(arguments), show);
  return fmt::format("{}{}({})", call.Function().name, kMethods[call.Id()], fmt::join(arguments, ", "));
}

std::string PrintFactor(const Expr& expr, const std::function<std::string(const Expr&)>& leaf) {
  return PrintAt(expr, kAtom, leaf);
}

}  // namespace modelc::ir
