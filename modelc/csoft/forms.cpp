#include "modelc/csoft/forms.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "modelc/draw.hpp"
#include "modelc/model/recorder.hpp"

namespace modelc::csoft {
namespace {

using detail::Handle;

template <typename Parameter>
struct Passing;
template <typename T>
struct Passing<const Operand<T>&> {
  static Operand<T> From(const Handle& handle, Location where) { return detail::At<T>(where, Variable<T>(handle)); }
};
template <>
struct Passing<const Range&> {
  static Range From(const Handle& size, Location where) { return Range(Variable<int>(size), where); }
};

template <typename Result, typename... Parameters, std::size_t... kPositions>
Handle Pass(Variable<Result> (*function)(Parameters...), std::span<const Handle> arguments, Location where,
            std::index_sequence<kPositions...> /*positions*/) {
  return function(Passing<Parameters>::From(arguments[kPositions], where)...).Handle();
}

template <auto kFunction>
Distribution Drawn(std::string_view name) {
  return [&]<typename Result, typename... Parameters>(Variable<Result> (*)(Parameters...)) {
    return Distribution{name, sizeof...(Parameters), detail::KindOf<Result>(),
                        [](std::span<const Handle> arguments, Location where) {
                          return Pass(kFunction, arguments, where, std::index_sequence_for<Parameters...>());
                        }};
  }(kFunction);
}

Handle DrawDiscrete(std::span<const Handle> probs, Location where) {
  if (probs[0].term->kind == Kind::kVector) return draw::Discrete(Variable<Vector>(probs[0]), where).Handle();
  return draw::Discrete(VariableArray<double>(probs[0]), where).Handle();
}
Handle DrawUniform(std::span<const Handle> size, Location where) {
  return draw::DiscreteUniform(Passing<const Range&>::From(size[0], where), where).Handle();
}
Handle DrawDirichlet(std::span<const Handle> counts, Location where) {
  return detail::Call("Dirichlet", {counts[0]}, where);
}

}  // namespace

const std::vector<Distribution>& Distributions() {
  static const std::vector<Distribution> kAll{
      Drawn<draw::Gaussian>("Gaussian"),
      Drawn<draw::GaussianFromMeanAndPrecision>("Gaussian::FromMeanAndPrecision"),
      Drawn<draw::TruncatedGaussian>("TruncatedGaussian"),
      Drawn<draw::StudentT>("StudentT"),
      Drawn<draw::Laplace>("Laplace"),
      Drawn<draw::Cauchy>("Cauchy"),
      Drawn<draw::Uniform>("Uniform"),
      Drawn<draw::GammaFromShapeAndRate>("Gamma::FromShapeAndRate"),
      Drawn<draw::GammaFromShapeAndScale>("Gamma::FromShapeAndScale"),
      Drawn<draw::GammaFromMeanAndVariance>("Gamma::FromMeanAndVariance"),
      Drawn<draw::TruncatedGammaFromShapeAndRate>("TruncatedGamma::FromShapeAndRate"),
      Drawn<draw::GammaPowerFromShapeAndRate>("GammaPower::FromShapeAndRate"),
      Drawn<draw::Exponential>("Exponential"),
      Drawn<draw::LogNormal>("LogNormal"),
      Drawn<draw::HalfNormal>("HalfNormal"),
      Drawn<draw::Beta>("Beta"),
      Drawn<draw::Bernoulli>("Bernoulli"),
      Drawn<draw::BernoulliFromLogOdds>("Bernoulli::FromLogOdds"),
      Drawn<draw::Binomial>("Binomial"),
      Drawn<draw::Poisson>("Poisson"),
      Drawn<draw::NegativeBinomial>("NegativeBinomial"),
      Drawn<draw::DirichletSymmetric>("Dirichlet::Symmetric"),
      Drawn<draw::Multinomial>("Multinomial"),
      Drawn<draw::VectorGaussian>("VectorGaussian"),
      Drawn<draw::VectorGaussianFromMeanAndPrecision>("VectorGaussian::FromMeanAndPrecision"),
      Drawn<draw::WishartFromShapeAndRate>("Wishart::FromShapeAndRate"),
      {"Discrete", 1, Kind::kInt, DrawDiscrete},
      {"Discrete::Uniform", 1, Kind::kInt, DrawUniform},
      {"Dirichlet", 1, Kind::kVector, DrawDirichlet},

      {"Gaussian::Uniform", 0, Kind::kReal},
      {"Gaussian::FromNatural", 2, Kind::kReal},
      {"TruncatedGaussian", 3, Kind::kReal},
      {"TruncatedGamma", 3, Kind::kReal},
      {"Beta", 0, Kind::kReal},
      {"Beta::Uniform", 0, Kind::kReal},
      {"Bernoulli", 0, Kind::kBool},
      {"Bernoulli::Uniform", 0, Kind::kBool},
      {"Discrete::UniformInRange", 2, Kind::kInt},
      {"Dirichlet::Uniform", 1, Kind::kVector},
      {"Wishart::FromShapeAndScale", 2, Kind::kMatrix},
      {"PointMass", 1, Kind::kReal},
      {"Unusable", 1, Kind::kReal},
  };
  return kAll;
}

Interval BoundsOfSample(Graph& graph, const Statement& draw) {
  const std::string_view name = draw.distribution->name;
  const Ref first = draw.arguments[0];
  if (name.starts_with("Discrete")) return {0, graph.Bounds(first->IsScalar() ? first : first->length).high - 1};
  return {0, name == "Binomial" ? graph.Bounds(first).high : kInfinity};
}

const Distribution* FindDistribution(std::string_view name, std::size_t arity) {
  const auto found = std::ranges::find_if(
      Distributions(), [&](const Distribution& each) { return each.arity == arity && each.name == name; });
  return found == Distributions().end() ? nullptr : &*found;
}

}  // namespace modelc::csoft
