// Counts whose log rate is a Gaussian process with an unknown kernel.

#include <cmath>
#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<double>& x, const std::vector<int>& k) {
  const double rho = random(Gamma::FromShapeAndRate(25, 4));
  const double alpha = random(HalfNormal(2));
  const int n = static_cast<int>(x.size());
  Matrix covariance(n, n);
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j)
      covariance(i, j) =
          alpha * alpha * std::exp(-(x[i] - x[j]) * (x[i] - x[j]) / (2 * rho * rho)) + (i == j ? 1e-10 : 0);
  }
  const Vector f = random(VectorGaussian(Vector::Zero(n), covariance));
  for (int i = 0; i < n; ++i) observe(Poisson(std::exp(f[i])), k[i]);
  infer(rho);
  infer(alpha);
  infer(f);
}
