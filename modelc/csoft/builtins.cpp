#include "modelc/csoft/builtins.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstdint>
#include <vector>

#include "modelc/csoft.hpp"

namespace modelc::csoft {
namespace {

using detail::Kind;

double Exact(double integer) {
  if (std::abs(integer) <= kMostExact) return integer;
  throw NoValue{"this integer is beyond 2^53", "compute it as a double"};
}
std::int64_t Whole(double integer) { return static_cast<std::int64_t>(Exact(integer)); }

/// The number in [low, low + states) that equals `integer` modulo `states`.
double Wrap(double integer, double low, double states) {
  const double rest = std::fmod(Exact(integer) - low, states);
  return low + (rest < 0 ? rest + states : rest);
}

double Unsigned(double integer) {
  if (integer >= 0) return integer;
  throw NoValue{fmt::format("this unsigned number would be {}, and so wraps round", integer), "use a signed type"};
}

std::size_t PositionIn(const std::string& text, double position) {
  if (position >= 0 && position <= static_cast<double>(text.size())) return static_cast<std::size_t>(position);
  throw NoValue{fmt::format("the position {} is outside a string of {} characters", position, text.size()),
                "check it against the length first"};
}

// NOLINTBEGIN(bugprone-macro-parentheses,hicpp-signed-bitwise)
#define MODELC_VALUE(value) \
  []([[maybe_unused]] const double* x, [[maybe_unused]] Texts& texts) { return static_cast<double>(value); }
#define MODELC_MATH(name, ...) {#name, Kind::kReal, MODELC_VALUE(std::name(x[0])), __VA_ARGS__}
#define MODELC_MATH2(name, ...) {#name, Kind::kReal, MODELC_VALUE(std::name(x[0], x[1])), __VA_ARGS__}
#define MODELC_STEP(name, kind) {#name, kind, MODELC_VALUE(std::name(x[0])), nullptr, Support::kReal, false}

const std::vector<Builtin> kBuiltins{
    MODELC_MATH(exp, "Exp"),
    MODELC_MATH(log, "Log"),
    MODELC_MATH(sqrt, "Sqrt"),
    MODELC_MATH2(pow, "Pow"),
    {"Logistic", Kind::kReal, MODELC_VALUE(Logistic(x[0])), "Logistic"},
    MODELC_MATH(exp2, nullptr, Support::kPositive),
    MODELC_MATH(cosh, nullptr, Support::kPositive),
    MODELC_MATH(erfc, nullptr, Support::kPositive),
    MODELC_MATH2(hypot, nullptr, Support::kPositive),
    MODELC_MATH(expm1),
    MODELC_MATH(log1p),
    MODELC_MATH(log2),
    MODELC_MATH(log10),
    MODELC_MATH(cbrt),
    MODELC_MATH(sin),
    MODELC_MATH(cos),
    MODELC_MATH(tan),
    MODELC_MATH(asin),
    MODELC_MATH(acos),
    MODELC_MATH(atan),
    MODELC_MATH(sinh),
    MODELC_MATH(tanh),
    MODELC_MATH(asinh),
    MODELC_MATH(acosh),
    MODELC_MATH(atanh),
    MODELC_MATH(erf),
    MODELC_MATH(tgamma),
    MODELC_MATH(lgamma),
    MODELC_MATH2(atan2),
    MODELC_MATH2(fmod),
    MODELC_MATH2(remainder),
    MODELC_MATH2(copysign),
    MODELC_MATH2(fmin),
    MODELC_MATH2(fmax),
    MODELC_MATH2(fdim),
    MODELC_MATH2(nextafter),
    {"ldexp", Kind::kReal, MODELC_VALUE(std::ldexp(x[0], static_cast<int>(x[1])))},
    {"fma", Kind::kReal, MODELC_VALUE(std::fma(x[0], x[1], x[2]))},
    {"lerp", Kind::kReal, MODELC_VALUE(std::lerp(x[0], x[1], x[2]))},
    MODELC_STEP(floor, Kind::kReal),
    MODELC_STEP(ceil, Kind::kReal),
    MODELC_STEP(round, Kind::kReal),
    MODELC_STEP(trunc, Kind::kReal),
    MODELC_STEP(rint, Kind::kReal),
    MODELC_STEP(nearbyint, Kind::kReal),
    MODELC_STEP(lround, Kind::kInt),
    MODELC_STEP(llround, Kind::kInt),
    MODELC_STEP(lrint, Kind::kInt),
    MODELC_STEP(isnan, Kind::kBool),
    MODELC_STEP(isinf, Kind::kBool),
    MODELC_STEP(isfinite, Kind::kBool),
    MODELC_STEP(signbit, Kind::kBool),

    // What C++'s types and operators need.
    {"an integer", Kind::kInt, MODELC_VALUE(Exact(std::trunc(x[0]))), nullptr, Support::kReal, false},
    {"a float", Kind::kReal, MODELC_VALUE(static_cast<float>(x[0]))},
    {"wrap", Kind::kInt, MODELC_VALUE(Wrap(x[0], x[1], x[2]))},
    {"unsigned", Kind::kInt, MODELC_VALUE(Unsigned(x[0]))},
    {"*", Kind::kInt, MODELC_VALUE(Exact(x[0] * x[1]))},
    {"&", Kind::kInt, MODELC_VALUE(Whole(x[0]) & Whole(x[1]))},
    {"|", Kind::kInt, MODELC_VALUE(Whole(x[0]) | Whole(x[1]))},
    {"^", Kind::kInt, MODELC_VALUE(Whole(x[0]) ^ Whole(x[1]))},
    {"<<", Kind::kInt, MODELC_VALUE(Exact(x[0] * std::exp2(x[1])))},
    {">>", Kind::kInt, MODELC_VALUE(std::floor(x[0] / std::exp2(x[1])))},

    {"precedes", Kind::kBool, MODELC_VALUE(texts[x[0]] < texts[x[1]])},
    {"join", Kind::kInt, MODELC_VALUE(texts.NumberOf(texts[x[0]] + texts[x[1]]))},
    {"length", Kind::kInt, MODELC_VALUE(texts[x[0]].size())},
    {"character", Kind::kInt, MODELC_VALUE(texts[x[0]][PositionIn(texts[x[0]], x[1])])},
    {"substring", Kind::kInt,
     MODELC_VALUE(texts.NumberOf(texts[x[0]].substr(PositionIn(texts[x[0]], x[1]), Whole(x[2]))))},
    {"digits", Kind::kInt, MODELC_VALUE(texts.NumberOf(std::to_string(Whole(x[0]))))},
    {"decimals", Kind::kInt, MODELC_VALUE(texts.NumberOf(std::to_string(x[0])))},

    {"Sum", Kind::kReal, nullptr, "Sum"},
    {"CountTrue", Kind::kInt, nullptr, "CountTrue"},
    {"Component", Kind::kReal, nullptr, "Component"},
    {"InnerProduct", Kind::kReal, nullptr, "InnerProduct"},
    {"Softmax", Kind::kVector, nullptr, "Softmax"},
    {"VectorPlus", Kind::kVector, nullptr, "VectorPlus"},
    {"VectorTimesScalar", Kind::kVector, nullptr, "VectorTimesScalar"},
    {"MatrixTimesVector", Kind::kVector, nullptr, "MatrixTimesVector"},
    {"MatrixTimesScalar", Kind::kMatrix, nullptr, "MatrixTimesScalar"},
};
// NOLINTEND(bugprone-macro-parentheses,hicpp-signed-bitwise)

}  // namespace

int Texts::NumberOf(std::string_view text) {
  if (const auto found = numbers_.find(text); found != numbers_.end()) return found->second;
  const int number = static_cast<int>(texts_.size());
  return numbers_[texts_.emplace_back(text)] = number;
}

const Builtin* FindBuiltin(std::string_view name) {
  static const auto kByName = [] {
    std::unordered_map<std::string_view, const Builtin*> all;
    for (const Builtin& builtin : kBuiltins) all[builtin.name] = &builtin;
    return all;
  }();
  const auto found = kByName.find(name);
  return found == kByName.end() ? nullptr : found->second;
}

}  // namespace modelc::csoft
