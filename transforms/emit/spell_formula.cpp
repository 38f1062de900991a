// The part of Spelling that writes calls, and formulas that are integrated numerically.

#include <fmt/format.h>

#include <algorithm>

#include "modelc/transforms/emit/spelling.hpp"

namespace modelc::ir {
namespace {

bool IsIntegrated(const Expr& expr) {
  bool integrated = false;
  Visit(
      expr, [&](const Expr& part) { integrated |= part.Is(Op::kState) && part.IsContinuous(); }, /*into_states=*/false);
  return integrated;
}

/// Whether it reads its input once, through one-to-one steps and at most a density. It then has no narrow bump.
bool IsPlain(const Expr& formula) {
  if (!IsIntegrated(formula) || formula.Is(Op::kState)) return true;
  const std::vector<Expr>& parts = formula.Arguments();
  if (!std::ranges::all_of(parts, IsPlain)) return false;
  if (formula.Is(Op::kSelect)) return !IsIntegrated(formula[0]);
  if (std::ranges::count_if(parts, IsIntegrated) > 1) return false;
  if (!formula.Is(Op::kCall))
    return formula.Is(Op::kAdd) || formula.Is(Op::kSubtract) || formula.Is(Op::kMultiply) || formula.Is(Op::kDivide);
  const Callable& function = formula.Function();
  return function.external == nullptr &&
         (function.kind == Callable::Kind::kDistribution ? !function.truncated : function.Has(Method::kInverse));
}

}  // namespace

std::string Spelling::Landmarks(const std::vector<Expr>& landmarks, const Expr& formula) {
  return IsPlain(formula) ? fmt::format("Landmarks{}.Plain()", Landmarks(landmarks)) : Landmarks(landmarks);
}

std::string Spelling::CallText(const Expr& call, const char* type,
                               const std::function<std::string(const Expr&)>& number) {
  const Callable& function = call.Function();
  if (!call.IsScalar()) {
    throw UnsupportedError(
        {}, fmt::format("the {} of known vectors is chosen by a random variable, and read as a whole", function.name),
        "compute it for every case first, in an array");
  }
  const char* main = function.kind == Callable::Kind::kDistribution ? "LogDensity" : "Value";
  const char* const methods[]{main, "Inverse", "LogSlope"};
  std::vector<std::string> arguments;
  for (const Expr& argument : call.Arguments()) {
    const std::string text = argument.IsScalar() ? number(argument) : Spell(argument);
    arguments.push_back(function.external != nullptr && type == std::string_view("double") ? "double(" + text + ")"
                                                                                           : text);
  }
  return fmt::format("{}{}<{}>({})", Owner(function), methods[call.Id()], type, fmt::join(arguments, ", "));
}

std::string Spelling::Lambda(const Expr& formula, std::span<const Expr> inputs) {
  headers.insert("operators/density.hpp");
  std::vector<std::string> parameters;
  for (const Expr& input : inputs) parameters.push_back("Block " + State(input));
  return fmt::format("[&]({}) MODELC_FLAT {{ return {}; }}", fmt::join(parameters, ", "), OnPacks(formula));
}

std::string Spelling::Mask(const Expr& condition) {
  if (!IsIntegrated(condition)) return fmt::format("({} != 0)", OnPacks(condition));
  if (condition.Is(Op::kNot)) return "!" + Mask(condition[0]);
  if (condition.Is(Op::kAnd) || condition.Is(Op::kOr)) {
    return fmt::format("({} {} {})", Mask(condition[0]), condition.Is(Op::kAnd) ? "&&" : "||", Mask(condition[1]));
  }
  if (condition.Is(Op::kSelect)) return fmt::format("({} != 0)", OnPacks(condition));
  return fmt::format("({} {} {})", OnPacks(condition[0]), condition.Is(Op::kLess) ? "<" : "==", OnPacks(condition[1]));
}

std::string Spelling::OnPacks(const Expr& expr) {
  if (!IsIntegrated(expr)) return fmt::format("Splat<Block>({})", Number(expr));
  const auto infix = [&](const char* symbol) {
    return fmt::format("({} {} {})", OnPacks(expr[0]), symbol, OnPacks(expr[1]));
  };
  switch (expr.Kind()) {
    case Op::kState:
      return State(expr[0]);
    case Op::kAdd:
      return infix("+");
    case Op::kSubtract:
      return infix("-");
    case Op::kMultiply:
      return infix("*");
    case Op::kDivide:
      return infix("/");
    case Op::kCall:
      return CallText(expr, "Block", [&](const Expr& argument) { return OnPacks(argument); });
    case Op::kSelect:
      if (!IsIntegrated(expr[0]))
        return fmt::format("({} ? {} : {})", Spell(expr[0]), OnPacks(expr[1]), OnPacks(expr[2]));
      return fmt::format("Select<Block>({}, {}, {})", Mask(expr[0]), OnPacks(expr[1]), OnPacks(expr[2]));
    default:
      return fmt::format("Select<Block>({}, 1, 0)", Mask(expr));
  }
}

}  // namespace modelc::ir
