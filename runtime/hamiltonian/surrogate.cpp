#include "modelc/runtime/hamiltonian/surrogate.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "modelc/runtime/distributions/internal/linear_algebra.hpp"

namespace modelc::runtime {

double Surrogate::CountTerms(std::size_t variables, int degree) {
  double count = 1;
  for (int i = 1; i <= degree; ++i) count = count * (static_cast<double>(variables) + i) / i;
  return count;
}

Surrogate::Surrogate(std::size_t variables, int degree) : monomials_(1) {
  for (int earlier = 0; monomials_[earlier].degree < degree; ++earlier) {
    for (int variable = monomials_[earlier].variable; std::cmp_less(variable, variables); ++variable)
      monomials_.push_back({earlier, variable, monomials_[earlier].degree + 1});
  }
}

void Surrogate::Expand(std::span<const double> point, std::span<double> values) const {
  values[0] = 1;
  for (std::size_t i = 1; i < monomials_.size(); ++i)
    values[i] = values[monomials_[i].earlier] * point[monomials_[i].variable];
}

std::optional<Surrogate> Surrogate::Fit(std::size_t variables, int degree, std::span<const double> points,
                                        std::span<const double> gradients) {
  Surrogate fit(variables, degree);
  const std::size_t terms = fit.monomials_.size();
  const auto count = static_cast<int>(points.size() / variables);
  Matrix design(count, static_cast<int>(terms));
  Matrix slopes(count, static_cast<int>(variables));
  std::ranges::copy(gradients, slopes.Data());
  for (int i = 0; i < count; ++i) fit.Expand(points.subspan(i * variables, variables), {&design(i, 0), terms});
  const Matrix columns = dist::Transposed(design);
  const std::optional<Matrix> root = dist::Cholesky(dist::TimesTranspose(columns));
  if (!root) return std::nullopt;
  const Matrix inverse = dist::InverseOfLower(*root);
  fit.coefficients_ = dist::Product(dist::Transposed(dist::Product(inverse, dist::Product(columns, slopes))), inverse);
  for (std::size_t i = 0; i < variables * terms; ++i)
    fit.coefficients_.Data()[i] /= fit.monomials_[i % terms].degree + 1;
  return fit;
}

double Surrogate::At(std::span<const double> point) const {
  Vector values = Vector::Zero(coefficients_.Columns());
  Expand(point, {values.Data(), monomials_.size()});
  return std::inner_product(point.begin(), point.end(), dist::Product(coefficients_, values).begin(), 0.0);
}

}  // namespace modelc::runtime
