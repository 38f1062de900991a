#include "modelc/ground/densities.hpp"

#include <map>
#include <numbers>

namespace modelc::kernel {

// The special functions are single operations of a formula, whose derivatives are known.
using ground::Op;
using ground::Term;
template <>
inline constexpr int kLanes<Term> = 1;
template <>
inline Term Abs(Term x) {
  return Apply(Op::kAbs, x);
}
template <>
inline Term Sqrt(Term x) {
  return Apply(Op::kSqrt, x);
}
template <>
inline Term Log(Term x) {
  return Apply(Op::kLog, x);
}
template <>
inline Term Log1p(Term x) {
  return Apply(Op::kLog1p, x);
}
template <>
inline Term LogGamma(Term x) {
  return Apply(Op::kLogGamma, x);
}
template <>
inline Term LogRising(Term x, Term n) {
  return LogGamma(x + n) - LogGamma(x);
}
template <>
inline Term LogBeta(Term a, Term b) {
  return LogGamma(a) - LogRising(b, a);
}
template <>
inline Term TimesLog(Term x, Term y) {
  return (x == 0).Choose(0, x * Log<Term>(y));
}
template <>
inline Term LogStandardGamma(Term x, Term shape) {
  return TimesLog(shape - 1, x) - x - LogGamma(shape);
}

}  // namespace modelc::kernel

#include "modelc/operators/bernoulli.hpp"
#include "modelc/operators/beta.hpp"
#include "modelc/operators/binomial.hpp"
#include "modelc/operators/cauchy.hpp"
#include "modelc/operators/gamma.hpp"
#include "modelc/operators/gaussian.hpp"
#include "modelc/operators/half_normal.hpp"
#include "modelc/operators/laplace.hpp"
#include "modelc/operators/negative_binomial.hpp"
#include "modelc/operators/poisson.hpp"
#include "modelc/operators/student_t.hpp"
#include "modelc/operators/uniform.hpp"

namespace modelc::ground {
namespace {

using kernel::LogGamma;
using kernel::TimesLog;
using Formula = std::function<Term(std::span<const Term>)>;

template <typename Density, std::size_t kArguments>
std::pair<std::string_view, Formula> Traced() {
  return {Density::kFunction.name, [](std::span<const Term> all) {
            return [&]<std::size_t... kPositions>(std::index_sequence<kPositions...>) {
              return Density::template LogDensity<Term>(all[kPositions]...);
            }(std::make_index_sequence<kArguments>());
          }};
}

Term HalfLogDeterminant(const Tensor& lower) {
  return Sum(lower.shape.rows, [&](int i) { return Log(lower(i, i)); });
}

Term OfVectorGaussian(const Site& site) {
  const auto [white, log_at_mean] = Whiten(site);
  return log_at_mean - 0.5 * Sum(white.Size(), [&](int i) { return white[i] * white[i]; });
}

Term OfTruncatedGaussian(const Site& site) {
  const Term &x = site.value[0], &mean = site.parameters[0][0], &variance = site.parameters[1][0];
  const Term &lower = site.parameters[2][0], &upper = site.parameters[3][0];
  const auto standard = [&](const Term& bound) { return (bound - mean) / Sqrt(variance); };
  const bool has_lower = !lower.Is(-kInfinity), has_upper = !upper.Is(kInfinity);
  Term log_mass = has_lower && has_upper ? Apply(Op::kLogBetween, standard(lower), standard(upper)) : 0;
  if (has_lower != has_upper) log_mass = Apply(Op::kLogCdf, has_upper ? standard(upper) : -standard(lower));
  return (lower <= x && x <= upper)
      .Choose(operators::GaussianDensity::LogDensity<Term>(x, mean, variance) - log_mass, -kInfinity);
}

Term OfWishart(const Site& site) {
  const Term& shape = site.parameters[0][0];
  const Tensor& rate = site.parameters[1];
  const int size = rate.shape.rows;
  const Term log_gamma =
      Sum(size, [&](int i) { return LogGamma(shape - 0.5 * i) + 0.5 * i * std::log(std::numbers::pi); });
  return (2 * shape - (size + 1)) * HalfLogDeterminant(Cholesky(site.value)) +
         2 * shape * HalfLogDeterminant(Cholesky(rate)) -
         Sum(size * size, [&](int i) { return rate[i] * site.value[i]; }) - log_gamma;
}

}  // namespace

std::pair<Tensor, Term> Whiten(const Site& site) {
  const Tensor lower = Cholesky(site.parameters[1]);
  const bool by_covariance = site.Follows("VectorGaussian");
  const auto whitened = [&](const Tensor& vector) {
    return by_covariance ? SolveTriangle(lower, vector) : TimesTriangle(lower, vector, true);
  };
  const auto difference = [](const Tensor& a, const Tensor& b) {
    return Tensor(a.shape, [&](int i) { return a[i] - b[i]; });
  };
  // The rows of a mixture then share the image of each mean, and their own part is linear in shared terms.
  const Tensor& mean = site.parameters[0];
  return {!by_covariance && site.value.Latest() < 0 && lower.Latest() >= 0
              ? difference(whitened(site.value), whitened(mean))
              : whitened(difference(site.value, mean)),
          (by_covariance ? -1 : 1) * HalfLogDeterminant(lower) - 0.5 * kernel::kLogTwoPi * site.value.Size()};
}

Tensor Cholesky(const Tensor& matrix) {
  const int size = matrix.shape.rows;
  Tensor lower(matrix.shape, [](int /*entry*/) { return 0; });
  for (int row = 0; row < size; ++row) {
    for (int column = 0; column <= row; ++column) {
      const Term rest = matrix(row, column) - Sum(column, [&](int i) { return lower(row, i) * lower(column, i); });
      lower.entries[row * size + column] = row == column ? Sqrt(rest) : rest / lower(column, column);
    }
  }
  return lower;
}

Tensor TimesTriangle(const Tensor& lower, const Tensor& vector, bool transposed) {
  return {vector.shape, [&](int row) {
            return Sum(vector.Size(), [&](int i) { return (transposed ? lower(i, row) : lower(row, i)) * vector[i]; });
          }};
}

Tensor SolveTriangle(const Tensor& lower, const Tensor& vector, bool transposed) {
  Tensor solution = vector;
  const int size = vector.Size();
  for (int step = 0; step < size; ++step) {
    const int row = transposed ? size - 1 - step : step;
    const Term known = Sum(step, [&](int i) {
      return transposed ? lower(row + 1 + i, row) * solution[row + 1 + i] : lower(row, i) * solution[i];
    });
    solution.entries[row] = (vector[row] - known) / lower(row, row);
  }
  return solution;
}

Term LogDensity(const Site& site) {
  using namespace operators;
  static const std::map<std::string_view, Formula> kScalar{
      Traced<BernoulliDensity, 2>(),  Traced<BetaDensity, 3>(),     Traced<BinomialDensity, 3>(),
      Traced<CauchyDensity, 3>(),     Traced<GammaDensity, 3>(),    Traced<GaussianDensity, 3>(),
      Traced<HalfNormalDensity, 2>(), Traced<LaplaceDensity, 3>(),  Traced<NegativeBinomialDensity, 3>(),
      Traced<PoissonDensity, 2>(),    Traced<StudentTDensity, 4>(), Traced<UniformDensity, 3>()};
  const Tensor& x = site.value;
  const std::vector<Tensor>& parameters = site.parameters;
  if (site.Follows("Discrete")) {
    const Term inside = x[0] >= 0 && x[0] < parameters[0].Size();
    return inside.Choose(
        Pick(x[0], parameters[0].Size(), [&](Index i) { return Log(parameters[0][static_cast<int>(i)]); })[0],
        -kInfinity);
  }
  if (site.Follows("Dirichlet") || site.Follows("DirichletSymmetric")) {
    const auto count = [&](int i) { return parameters.size() == 1 ? parameters[0][i] : parameters[1][0]; };
    return LogGamma(Sum(x.Size(), count)) +
           Sum(x.Size(), [&](int i) { return TimesLog(count(i) - 1, x[i]) - LogGamma(count(i)); });
  }
  if (site.Follows("Multinomial")) {
    const Term log_density = LogGamma(parameters[0][0] + 1) + Sum(x.Size(), [&](int i) {
                               return TimesLog(x[i], parameters[1][i]) - LogGamma(x[i] + 1);
                             });
    return (Sum(x.Size(), [&](int i) { return x[i]; }) == parameters[0][0]).Choose(log_density, -kInfinity);
  }
  if (site.Follows("TruncatedGaussian")) return OfTruncatedGaussian(site);
  if (site.Follows("Wishart")) return OfWishart(site);
  if (x.shape.columns > 0) return OfVectorGaussian(site);
  if (site.Follows("Gamma") && parameters[1][0].Is(0))
    return TimesLog(parameters[0][0] - 1, x[0]);  // An improper prior.
  std::vector<Term> all{x[0]};
  for (const Tensor& parameter : parameters) all.push_back(parameter[0]);
  const auto formula = site.law->external == nullptr ? kScalar.find(site.law->name) : kScalar.end();
  return formula != kScalar.end() ? formula->second(all) : CallOpaque(*site.law, all);
}

}  // namespace modelc::ground
