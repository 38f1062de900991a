#include "modelc/sampling/plain_draws.hpp"

#include <unordered_map>

#include "modelc/csoft.hpp"

namespace modelc::sampling {
namespace {

using csoft::Tag;
using csoft::Value;
using Parameters = PlainForm::Parameters;

/// Converts to whatever a constructor takes.
struct Argument {
  const Value& value;
  Location where;

  double Real() const {
    if (!value.IsNumber()) csoft::ThrowUninitialised(where);
    return value.AsDouble();
  }
  template <typename T>
  T As() const {
    if constexpr (std::is_same_v<T, Vector>) {
      return ToVector(value);
    } else if constexpr (std::is_same_v<T, Matrix>) {
      return ToMatrix(value, where);
    } else {
      return static_cast<T>(Real());
    }
  }
};

Value Wrap(bool value) { return Value::Bool(value); }
Value Wrap(int value) { return Value::Integer(value); }
Value Wrap(double value) { return Value::Real(value); }
Value Wrap(const Vector& value) { return ToValue(value); }
Value Wrap(const Matrix& value) {
  std::vector<Value> rows;
  for (std::ptrdiff_t row = 0; row < value.Rows(); ++row) {
    const double* first = value.Data() + row * value.Columns();
    rows.push_back(ToValue(std::vector(first, first + value.Columns())));
  }
  return Value::Make(Tag::kItems, std::move(rows));
}

/// `make` builds the distribution from parameters of those types, and a place.
template <typename... Types, typename Make>
PlainForm Form(Make /*make*/) {
  static constexpr auto kBuild = [](Parameters parameters, Location where) {
    return [&]<std::size_t... kPositions>(std::index_sequence<kPositions...>) {
      return Make()(Argument{parameters[kPositions], where}.template As<Types>()..., where);
    }(std::index_sequence_for<Types...>());
  };
  using Made = decltype(kBuild({}, {}));
  using Sample = typename Made::ValueType;
  PlainForm form{[](Parameters parameters, Rng& rng, Location where) {
                   return Wrap(kBuild(parameters, where).Sample(rng, where));
                 },
                 [](Parameters parameters, const Value& value, Location where) {
                   if constexpr (std::is_same_v<Made, Gaussian>) {
                     // A precision may have underflowed, and a flat message would count as 1.
                     if (!kBuild(parameters, where).IsProper()) return -dist::kInfinity;
                   }
                   return kBuild(parameters, where).LogDensity(Argument{value, where}.As<Sample>(), where);
                 },
                 nullptr};
  if constexpr (std::is_same_v<Sample, double> && requires(const Made& made) { made.Quantile(0.5); })
    form.quantile = [](Parameters parameters, double probability, Location where) {
      return kBuild(parameters, where).Quantile(probability, where);
    };
  return form;
}

#define MODELC_FORM(name, ...) {#name, Form<__VA_ARGS__>([](const auto&... x) { return name(x...); })}

}  // namespace

const PlainForm& PlainFormOf(const csoft::Distribution& distribution) {
  using D = double;
  static const auto kForms = [] {
    const std::unordered_map<std::string_view, PlainForm> by_name{
        MODELC_FORM(Gaussian, D, D),
        MODELC_FORM(Gaussian::FromMeanAndPrecision, D, D),
        MODELC_FORM(TruncatedGaussian, D, D, D, D),
        MODELC_FORM(StudentT, D, D, D),
        MODELC_FORM(Laplace, D, D),
        MODELC_FORM(Cauchy, D, D),
        MODELC_FORM(Uniform, D, D),
        MODELC_FORM(Gamma::FromShapeAndRate, D, D),
        MODELC_FORM(Gamma::FromShapeAndScale, D, D),
        MODELC_FORM(Gamma::FromMeanAndVariance, D, D),
        MODELC_FORM(TruncatedGamma::FromShapeAndRate, D, D, D, D),
        MODELC_FORM(GammaPower::FromShapeAndRate, D, D, D),
        MODELC_FORM(Exponential, D),
        MODELC_FORM(LogNormal, D, D),
        MODELC_FORM(HalfNormal, D),
        MODELC_FORM(Beta, D, D),
        MODELC_FORM(Bernoulli, D),
        MODELC_FORM(Bernoulli::FromLogOdds, D),
        MODELC_FORM(Binomial, int, D),
        MODELC_FORM(Poisson, D),
        MODELC_FORM(NegativeBinomial, D, D),
        MODELC_FORM(Discrete, Vector),
        MODELC_FORM(Discrete::Uniform, int),
        MODELC_FORM(Dirichlet, Vector),
        MODELC_FORM(Dirichlet::Symmetric, int, D),
        MODELC_FORM(Multinomial, int, Vector),
        MODELC_FORM(VectorGaussian, Vector, Matrix),
        MODELC_FORM(VectorGaussian::FromMeanAndPrecision, Vector, Matrix),
        MODELC_FORM(Wishart::FromShapeAndRate, D, Matrix)};
    std::vector<PlainForm> forms;
    for (const csoft::Distribution& each : csoft::Distributions())
      forms.push_back(each.draw != nullptr ? by_name.at(each.name) : PlainForm());
    return forms;
  }();
  return kForms[&distribution - csoft::Distributions().data()];
}

Vector ToVector(const Value& list) {
  std::vector<double> entries;
  entries.reserve(list.Parts().size());
  for (const Value& entry : list.Parts()) entries.push_back(Argument{entry, {}}.Real());
  return entries;
}

Matrix ToMatrix(const Value& rows, Location where) {
  std::vector<std::vector<double>> entries;
  for (const Value& row : rows.Parts()) {
    const Vector vector = ToVector(row);
    entries.emplace_back(vector.begin(), vector.end());
  }
  return {entries, where};
}

Value ToValue(const Vector& vector) {
  std::vector<Value> entries;
  entries.reserve(vector.Size());
  for (const double entry : vector) entries.push_back(Value::Real(entry));
  return Value::Make(Tag::kItems, std::move(entries));
}

}  // namespace modelc::sampling
