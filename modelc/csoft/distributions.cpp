#include <cmath>
#include <numbers>

#include "modelc/csoft_distributions.hpp"
#include "modelc/operators/cauchy.hpp"
#include "modelc/operators/half_normal.hpp"
#include "modelc/operators/laplace.hpp"
#include "modelc/operators/negative_binomial.hpp"
#include "modelc/operators/student_t.hpp"
#include "modelc/operators/uniform.hpp"
#include "modelc/runtime/distributions/internal/checks.hpp"

namespace modelc {
namespace {

double Number(double x, Location where) {
  dist::RequireNumber(x, where);
  return x;
}

}  // namespace

StudentT::StudentT(double degrees, double location, double scale, Location where)
    : degrees_(degrees), location_(location), scale_(scale) {
  dist::RequirePositive(degrees, "the degrees of freedom of a StudentT", where);
  dist::RequireFinite(location, "the location of a StudentT", where);
  dist::RequirePositive(scale, "the scale of a StudentT", where);
}

double StudentT::Sample(Rng& rng, Location where) const {
  const double precision = rng.Gamma(degrees_ / 2, where) / (degrees_ / 2);
  return location_ + scale_ * rng.Normal() / std::sqrt(precision);
}

double StudentT::LogDensity(double x, Location where) const {
  return operators::StudentTDensity::LogDensity(Number(x, where), degrees_, location_, scale_);
}

Laplace::Laplace(double location, double scale, Location where) : location_(location), scale_(scale) {
  dist::RequireFinite(location, "the location of a Laplace", where);
  dist::RequirePositive(scale, "the scale of a Laplace", where);
}

double Laplace::Sample(Rng& rng, Location /*where*/) const {
  const double u = rng.Uniform();
  return location_ + scale_ * (u < 0.5 ? std::log(2 * u) : -std::log(2 * (1 - u)));
}

double Laplace::LogDensity(double x, Location where) const {
  return operators::LaplaceDensity::LogDensity(Number(x, where), location_, scale_);
}

Cauchy::Cauchy(double location, double scale, Location where) : location_(location), scale_(scale) {
  dist::RequireFinite(location, "the location of a Cauchy", where);
  dist::RequirePositive(scale, "the scale of a Cauchy", where);
}

double Cauchy::Sample(Rng& rng, Location /*where*/) const {
  return location_ + scale_ * std::tan(std::numbers::pi * (rng.Uniform() - 0.5));
}

double Cauchy::LogDensity(double x, Location where) const {
  return operators::CauchyDensity::LogDensity(Number(x, where), location_, scale_);
}

Uniform::Uniform(double lower, double upper, Location where) : lower_(lower), upper_(upper) {
  dist::RequireFinite(lower, "the lower bound of a Uniform", where);
  dist::RequirePositive(upper - lower, "the upper bound of a Uniform less the lower", where);
}

double Uniform::Sample(Rng& rng, Location /*where*/) const { return lower_ + (upper_ - lower_) * rng.Uniform(); }

double Uniform::LogDensity(double x, Location where) const {
  return operators::UniformDensity::LogDensity(Number(x, where), lower_, upper_);
}

Exponential::Exponential(double rate, Location where) : rate_(rate) {
  dist::RequirePositive(rate, "the rate of an Exponential", where);
}

double Exponential::Sample(Rng& rng, Location /*where*/) const { return -std::log(rng.Uniform()) / rate_; }

double Exponential::LogDensity(double x, Location where) const {
  return Gamma(Unchecked{}, 1, rate_).LogDensity(x, where);
}

LogNormal::LogNormal(double mean, double variance, Location where) : mean_(mean), variance_(variance) {
  dist::RequireFinite(mean, "the mean of a LogNormal", where);
  dist::RequirePositive(variance, "the variance of a LogNormal", where);
}

double LogNormal::Sample(Rng& rng, Location where) const {
  return std::exp(Gaussian(Unchecked{}, mean_, variance_).Sample(rng, where));
}

double LogNormal::LogDensity(double x, Location where) const {
  if (Number(x, where) <= 0) return -dist::kInfinity;
  return Gaussian(Unchecked{}, mean_, variance_).LogDensity(std::log(x), where) - std::log(x);
}

HalfNormal::HalfNormal(double scale, Location where) : scale_(scale) {
  dist::RequirePositive(scale, "the scale of a HalfNormal", where);
}

double HalfNormal::Sample(Rng& rng, Location /*where*/) const { return scale_ * std::abs(rng.Normal()); }

double HalfNormal::LogDensity(double x, Location where) const {
  return operators::HalfNormalDensity::LogDensity(Number(x, where), scale_);
}

NegativeBinomial::NegativeBinomial(double mean, double dispersion, Location where)
    : mean_(mean), dispersion_(dispersion) {
  dist::RequireNotNegative(mean, "the mean of a NegativeBinomial", where);
  dist::RequirePositive(dispersion, "the dispersion of a NegativeBinomial", where);
}

int NegativeBinomial::Sample(Rng& rng, Location where) const {
  return rng.Poisson(rng.Gamma(dispersion_, where) * mean_ / dispersion_, where);
}

double NegativeBinomial::LogDensity(int x, Location /*where*/) const {
  return operators::NegativeBinomialDensity::LogDensity<double>(x, mean_, dispersion_);
}

}  // namespace modelc
