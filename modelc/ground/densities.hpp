#pragma once

#include "modelc/ground/sites.hpp"

namespace modelc::ground {

/// Of the site's law at its value. The scalar ones are the operators' own formulas, run on terms.
Term LogDensity(const Site& site);

/// Of a VectorGaussian: entries that are standard normal under its law, and its log density where those are zero.
std::pair<Tensor, Term> Whiten(const Site& site);

/// The lower triangle whose product with its transpose is the matrix.
Tensor Cholesky(const Tensor& matrix);
Tensor TimesTriangle(const Tensor& lower, const Tensor& vector, bool transposed = false);
/// Solves `lower` x = `vector`, or with `transposed` the same for its transpose.
Tensor SolveTriangle(const Tensor& lower, const Tensor& vector, bool transposed = false);

}  // namespace modelc::ground
