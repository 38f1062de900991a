#include "modelc/engine/marginals.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "modelc/engine/bounds.hpp"
#include "modelc/runtime/algebra.hpp"
#include "modelc/runtime/huge_pages.hpp"
#include "modelc/runtime/widest.hpp"

namespace modelc::detail {

using kernel::Format;

namespace {

/// Rounding leaves the two halves of a symmetric matrix slightly different.
Matrix SymmetricAt(const double* entries, int size) {
  Matrix matrix(size, size);
  for (int i = 0; i < size * size; ++i) matrix.Data()[i] = 0.5 * (entries[i] + entries[i % size * size + i / size]);
  return matrix;
}

}  // namespace

template <typename T>
T Marginals::Known(Index position) const {
  if constexpr (std::is_same_v<T, bool>) return data_->bools[position] != 0;
  if constexpr (std::is_same_v<T, int>) return data_->ints[position];
  const operators::Shape shape = session_->Bound().shapes[variable_];
  return ValueAt<T>(&data_->reals[position * std::max(shape.rows * shape.columns, 1)], shape);
}

const double* Marginals::Parameters(Index position, ir::Family family) const {
  if (Family() == family) return static_cast<const double*>(beliefs_->data) + position * beliefs_->width;
  throw QueryError(where_,
                   fmt::format("the posterior of {} is a {}, not a {}", session_->Bound().graph.Describe(variable_),
                               NameOf(Family()), NameOf(family)),
                   fmt::format("call Infer<{}>", NameOf(Family())));
}

template <typename Distribution>
Distribution Marginals::Proper(Distribution distribution) const {
  if (distribution.IsProper()) return distribution;
  throw ConvergenceError(
      where_, session_->Bound().graph.Describe(variable_) + " has no proper posterior under this approximation",
      "give it a tighter prior");
}

bool Marginals::IsPresent(Index position) const {
  if (!data_->masked || data_->present[position] != 0) return true;
  if (beliefs_ != nullptr) return false;
  throw QueryError(
      where_,
      session_->Bound().graph.Describe(variable_) + " has missing elements, and no definition to infer them from",
      "give the array a definition");
}

template <>
Gaussian Marginals::One(Index position) const {
  if (IsKnown(position)) return {Unchecked{}, data_->reals[position], 0};
  if (beliefs_->format >= Format::kNatural) [[unlikely]] {
    if (beliefs_->format == Format::kNatural) return MatchMoments(position);
    const double* moments = Parameters(position, Family());
    return {Unchecked{}, moments[0], moments[1]};
  }
  const auto [mean, variance] = GaussianAt(*beliefs_, position);
  if (!(variance >= 0)) [[unlikely]] {
    return Proper(Gaussian(Unchecked{}, mean, variance));
  }
  return {Unchecked{}, mean, variance};
}

Gaussian Marginals::MatchMoments(Index position) const {
  const auto match = [](const auto& posterior) {
    return std::isfinite(posterior.Variance()) ? Gaussian(Unchecked{}, posterior.Mean(), posterior.Variance())
                                               : Gaussian::Uniform();
  };
  return Family() == ir::Family::kBeta ? match(One<Beta>(position)) : match(One<GammaPower>(position));
}

template <>
Gamma Marginals::One(Index position) const {
  if (IsKnown(position)) return Gamma::PointMass(Known<double>(position), where_);
  if (Family() == ir::Family::kGammaPower || (Family() == ir::Family::kGamma && beliefs_->format == Format::kMoments)) {
    const Gaussian moments = Proper(One<Gaussian>(position));
    return Gamma::FromMeanAndVariance(moments.Mean(), moments.Variance(), where_);
  }
  const double* natural = Parameters(position, ir::Family::kGamma);
  return Proper(Gamma(Unchecked{}, natural[0] + 1, natural[1]));
}

template <>
GammaPower Marginals::One(Index position) const {
  if (IsKnown(position)) return GammaPower::PointMass(Known<double>(position), 1, where_);
  if (beliefs_->format == Format::kMoments) {
    const auto fitted = One<Gamma>(position);
    return {Unchecked{}, fitted.Shape(), fitted.Rate(), 1};
  }
  const bool plain = Family() == ir::Family::kGamma;
  const double* natural = Parameters(position, plain ? ir::Family::kGamma : ir::Family::kGammaPower);
  return Proper(GammaPower(Unchecked{}, natural[0] + 1, natural[1], plain ? 1 : natural[2]));
}

template <>
Beta Marginals::One(Index position) const {
  if (IsKnown(position)) return Beta::PointMass(Known<double>(position), where_);
  const double* natural = Parameters(position, ir::Family::kBeta);
  if (beliefs_->format == Format::kMoments) return Proper(BetaOfMoments(natural[0], natural[1]));
  return Proper(Beta(Unchecked{}, natural[0] + 1, natural[1] + 1));
}

template <>
Dirichlet Marginals::One(Index position) const {
  if (IsKnown(position)) return Dirichlet::PointMass(Known<Vector>(position), where_);
  auto counts = ValueAt<Vector>(Parameters(position, ir::Family::kDirichlet), session_->Bound().shapes[variable_]);
  for (double& count : counts) count += 1;
  return Proper(Dirichlet(Unchecked{}, std::move(counts)));
}

template <>
VectorGaussian Marginals::One(Index position) const {
  if (IsKnown(position)) return VectorGaussian::PointMass(Known<Vector>(position), where_);
  const double* natural = Parameters(position, ir::Family::kVectorGaussian);
  const int size = session_->Bound().shapes[variable_].rows;
  if (beliefs_->format == Format::kMoments)
    return {Unchecked{}, ValueAt<Vector>(natural, {size, 1}), SymmetricAt(natural + size, size)};
  Matrix covariance(size, size);
  if (std::isnan(runtime::HostAlgebra().invert(size, natural + size, covariance.Data()))) Proper(Gaussian::Uniform());
  Vector mean = Vector::Zero(size);
  for (int i = 0; i < size; ++i) mean[i] = std::inner_product(natural, natural + size, &covariance(i, 0), 0.0);
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < i; ++j) covariance(j, i) = covariance(i, j);
  }
  return {Unchecked{}, std::move(mean), std::move(covariance)};
}

template <>
Wishart Marginals::One(Index position) const {
  if (IsKnown(position)) return Wishart::PointMass(Known<Matrix>(position), where_);
  const double* natural = Parameters(position, ir::Family::kWishart);
  const int size = session_->Bound().shapes[variable_].rows;
  return Proper(Wishart(Unchecked{}, natural[0] + 0.5 * (size + 1), SymmetricAt(natural + 1, size)));
}

std::span<const double> Marginals::OwnVariances(Index position) const {
  const std::optional<runtime::Widening>& widening = session_->Ending().widening;
  if (!widening || session_->IsIntegrated() || IsKnown(position)) return {};
  const operators::Shape shape = session_->Bound().shapes[variable_];
  for (const auto& [block, variances] : widening->variances) {
    if (session_->CurrentProgram()->source.mean_field.blocks[block].variable == variable_)
      return std::span(variances[position]).first(static_cast<std::size_t>(shape.rows) * shape.columns);
  }
  return {};
}

template <>
Poisson Marginals::One(Index position) const {
  return IsKnown(position) ? Poisson::PointMass(Known<int>(position), where_)
                           : Poisson(One<Discrete>(position).Mean(), where_);
}

template <typename T>
std::vector<T> Marginals::Samples(Index position) const {
  const BoundData& bound = session_->Bound();
  if (IsKnown(position)) return {Known<T>(position)};
  if (session_->Method() != ir::Inference::kGibbs) {
    throw QueryError(where_, "only Gibbs sampling keeps samples",
                     "use Algorithm::kGibbsSampling, or call Sample on a posterior");
  }
  const operators::Shape shape = bound.shapes[variable_];
  const Index entries =
      Family() == ir::Family::kDirichlet ? ir::CapacityFor(shape.rows) : std::max(shape.rows * shape.columns, 1);
  const std::span<const double> draws = session_->CurrentProgram()->DrawsOf(variable_);
  std::vector<T> samples;
  for (Index i = position * entries; i < std::ssize(draws); i += Shape().count * entries) {
    samples.push_back(ValueAt<T>(&draws[i], shape));
    if constexpr (std::is_same_v<T, int>) samples.back() += static_cast<int>(bound.states[variable_].low);
  }
  return samples;
}

template <typename T>
T Marginals::Value(Index position, const double* drawn) const {
  return IsKnown(position) ? Known<T>(position) : ValueAt<T>(drawn, session_->Bound().shapes[variable_]);
}

template <>
Bernoulli Marginals::One(Index position) const {
  if (IsKnown(position)) return Bernoulli::PointMass(data_->bools[position] != 0);
  const double odds = static_cast<const double*>(beliefs_->data)[position];
  return beliefs_->format == Format::kOdds ? Bernoulli::FromOdds({}, odds) : Bernoulli::FromLogOdds(odds);
}

template <>
Discrete Marginals::One(Index position) const {
  const BoundData& bound = session_->Bound();
  const Interval states = bound.states[variable_];
  const auto refuse = [&](const char* fault, const char* fix) {
    throw QueryError(where_, fmt::format("{} can be {}", bound.graph.Describe(variable_), fault), fix);
  };
  constexpr const char* kNegative = "negative, but a Discrete starts at 0";
  constexpr const char* kShift = "infer it plus a number that makes it at least 0";
  if (IsKnown(position)) {
    const int value = data_->ints[position];
    if (value < 0) refuse(kNegative, kShift);
    if (value >= kMostStates) refuse("larger than a Discrete holds", "read the data that it comes from");
    return Discrete::PointMass(
        value, 1 + static_cast<int>(std::clamp<double>(std::max(states.high, data_->high), 0, kMostStates - 1)));
  }
  const auto skipped = static_cast<std::size_t>(-states.low);
  std::span<const double> weights(static_cast<const double*>(beliefs_->data) + position * beliefs_->width,
                                  skipped + static_cast<std::size_t>(states.high) + 1);
  std::vector<double> linear;
  if (beliefs_->format == Format::kLogWeights) {
    for (const double log : weights) linear.push_back(std::exp(log));
    weights = linear;
  }
  if (std::ranges::any_of(weights.first(skipped), [](double weight) { return weight > 0; })) refuse(kNegative, kShift);
  return {Unchecked{}, weights.subspan(skipped)};
}

template <typename Distribution>
std::vector<Distribution> Marginals::Many(Index first, Index count) const {
  std::vector<Distribution> all;
  runtime::ReserveInHugePages(all, count);
  // The common cases, as loops that do nothing else.
  if constexpr (std::is_same_v<Distribution, Gaussian>) {
    if (data_ == nullptr && beliefs_->format == Format::kGaussian) {
      for (const auto& belief :
           std::span(static_cast<const kernel::GaussianBelief<double>*>(beliefs_->data) + first, count)) {
        const double variance = 1 / belief.precision;
        if (!(belief.precision > 0)) break;
        all.emplace_back(Unchecked{}, belief.mean_times_precision * variance, variance);
      }
    }
  } else if constexpr (std::is_same_v<Distribution, Bernoulli>) {
    if (data_ == nullptr && beliefs_->format == Format::kOdds) {
      for (const double odds : std::span(static_cast<const double*>(beliefs_->data) + first, count))
        all.push_back(Bernoulli::FromOdds({}, odds));
    }
  } else if constexpr (std::is_same_v<Distribution, Discrete>) {
    const Interval states = session_->Bound().states[variable_];
    if (data_ == nullptr && beliefs_->format == Format::kWeights && states.low == 0 &&
        beliefs_->width == Discrete::kInline) {
      const auto* weights = static_cast<const double*>(beliefs_->data) + first * beliefs_->width;
      using Few = std::span<const double, Discrete::kInline>;
      const auto size = static_cast<std::size_t>(states.high) + 1;
      runtime::WithWidest([&]() __attribute__((flatten)) {
        for (Index i = 0; i < count; ++i)
          all.emplace_back(Unchecked{}, Few(weights + i * Few::extent, Few::extent), size);
      });
    }
  }
  for (Index position = first + std::ssize(all); position < first + count; ++position)
    all.push_back(One<Distribution>(position));
  return all;
}

#define MODELC_MANY(Distribution) template std::vector<Distribution> Marginals::Many(Index, Index) const;
MODELC_FOR_EACH_POSTERIOR(MODELC_MANY)
#define MODELC_SAMPLES(T)                                  \
  template std::vector<T> Marginals::Samples(Index) const; \
  template T Marginals::Value(Index, const double*) const;
MODELC_FOR_EACH_VALUE(MODELC_SAMPLES)

}  // namespace modelc::detail
