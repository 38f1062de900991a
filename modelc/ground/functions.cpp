#include "modelc/ground/functions.hpp"

#include <algorithm>
#include <optional>
#include <string_view>

namespace modelc::ground {
namespace {

std::optional<Term> Power(const Term& base, const Term& exponent) {
  constexpr double kMostFactors = 16;
  if (exponent.Is(0)) return 1;
  if (exponent.Is(1)) return base;
  if (base.IsKnown() && exponent.IsKnown()) return std::pow(base.value, exponent.value);
  if (exponent.Is(-1)) return 1 / base;
  if (base.Low() > 0 || (base.Low() == 0 && (base.IsDiffuse() || exponent.IsKnown()))) return Exp(exponent * Log(base));
  if (!exponent.IsKnown() || exponent.value != std::trunc(exponent.value) || std::abs(exponent.value) > kMostFactors)
    return std::nullopt;
  Term product = base;
  for (int i = 1; i < std::abs(exponent.value); ++i) product = product * base;
  return exponent.value > 0 ? product : 1 / product;
}

Term CallScalar(const operators::Callable& function, std::span<const Tensor> arguments) {
  const std::string_view name = function.external == nullptr ? function.name : "";
  const Term& x = arguments[0][0];
  const Term& y = arguments.back()[0];
  if (name == "Exp") return Exp(x);
  if (name == "Log") return Log(x);
  if (name == "Sqrt") return Sqrt(x);
  if (name == "Abs") return Apply(Op::kAbs, x);
  if (name == "Logistic") return Apply(Op::kLogistic, x);
  if (name == "Max") return Max(x, y);
  if (name == "Min") return Min(x, y);
  if (const std::optional<Term> power = name == "Pow" ? Power(x, y) : std::nullopt) return *power;
  std::vector<Term> scalars;
  for (const Tensor& argument : arguments) scalars.push_back(argument[0]);
  return CallOpaque(function, scalars);
}

}  // namespace

Tensor::Tensor(operators::Shape size, const std::function<Term(int)>& entry) : shape(size) {
  for (int i = 0; i < (size.columns == 0 ? 1 : size.rows * size.columns); ++i) entries.push_back(entry(i));
}

bool Tensor::IsUndefined() const { return std::ranges::any_of(entries, &Term::IsUndefined); }

int Tensor::Latest() const {
  int latest = -1;
  for (const Term& entry : entries) latest = std::max(latest, entry.Latest());
  return latest;
}

Tensor Choose(const Term& condition, const Tensor& then, const Tensor& otherwise) {
  if (then.Size() != otherwise.Size()) return then.IsUndefined() ? otherwise : then;
  return {then.IsUndefined() ? otherwise.shape : then.shape,
          [&](int i) { return condition.Choose(then[i], otherwise[i]); }};
}

Tensor Pick(const Term& index, Index count, const std::function<Tensor(Index)>& option) {
  Tensor picked;
  if (index.IsUndefined()) return picked;
  const double last = std::min(index.High(), static_cast<double>(count - 1));
  for (auto i = static_cast<Index>(std::clamp(index.Low(), 0.0, static_cast<double>(count)));
       static_cast<double>(i) <= last; ++i)
    picked = picked.IsUndefined() ? option(i) : Choose(index == static_cast<double>(i), option(i), picked);
  return picked;
}

Term Sum(int count, const std::function<Term(int)>& term) {
  Term sum = 0;
  for (int i = 0; i < count; ++i) sum = sum + term(i);
  return sum;
}

Term LogSumExp(std::span<const Term> terms) {
  Term total = -kInfinity;
  for (const Term& term : terms) {
    if (!term.Is(-kInfinity) && !term.IsUndefined())
      total = total.Is(-kInfinity) ? term : Apply(Op::kLogAddExp, total, term);
  }
  return total;
}

bool FitTogether(const operators::Callable& function, std::span<const Tensor> arguments, const Tensor* result) {
  if (function.shape_of == nullptr || std::ranges::any_of(arguments, &Tensor::IsUndefined)) return true;
  std::vector<operators::Shape> shapes;
  for (const Tensor& argument : arguments) {
    const bool counts = argument.shape.columns == 0 && argument[0].IsKnown();
    shapes.push_back(counts ? operators::Shape{static_cast<int>(std::clamp(argument[0].value, -1.0, 1e9)), 0}
                            : argument.shape);
  }
  const operators::Shape shape = function.shape_of(shapes.data());
  return shape != operators::Shape::Mismatch() &&
         (result == nullptr || result->IsUndefined() || result->shape == shape);
}

Tensor Call(const operators::Callable& function, std::span<const Tensor> arguments) {
  if (std::ranges::any_of(arguments, &Tensor::IsUndefined)) return {};
  const Tensor& a = arguments[0];
  const Tensor& b = arguments.back();
  if (a.shape.columns == 0) return CallScalar(function, arguments);
  const std::string_view name = function.name;
  if (name == "Sum" || name == "CountTrue") return Sum(a.Size(), [&](int i) { return a[i]; });
  if (name == "AllTrue") {
    Term all = 1;
    for (const Term& each : a.entries) all = all && each;
    return all;
  }
  if (name == "Softmax") {
    const Term total = LogSumExp({a.entries.data(), a.entries.size()});
    return {a.shape, [&](int i) { return Exp(a[i] - total); }};
  }
  if (name == "Component") return Pick(b[0], a.Size(), [&](Index i) { return a[static_cast<int>(i)]; });
  if (name == "InnerProduct") return Sum(a.Size(), [&](int i) { return a[i] * b[i]; });
  if (name == "Subvector")
    return {{static_cast<int>(b[0].value), 1}, [&](int i) { return a[static_cast<int>(arguments[1][0].value) + i]; }};
  if (name == "Concat") return {{a.Size() + b.Size(), 1}, [&](int i) { return i < a.Size() ? a[i] : b[i - a.Size()]; }};
  if (name == "VectorPlus") return {a.shape, [&](int i) { return a[i] + b[i]; }};
  if (name.ends_with("TimesScalar")) return {a.shape, [&](int i) { return a[i] * b[0]; }};
  if (name == "MatrixTimesVector")
    return {{a.shape.rows, 1}, [&](int row) { return Sum(b.Size(), [&](int i) { return a(row, i) * b[i]; }); }};
  return {function.shape_of(&a.shape), [&](int i) { return a[i]; }};  // From an array.
}

}  // namespace modelc::ground
