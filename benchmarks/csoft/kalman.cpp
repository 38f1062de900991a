// A scalar Kalman smoother.

#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<double>& y) {
  std::vector<double> x(y.size());
  x[0] = random(Gaussian(0, 1));
  for (std::size_t t = 1; t < y.size(); ++t) x[t] = random(Gaussian(0.9 * x[t - 1], 1));
  for (std::size_t t = 0; t < y.size(); ++t) observe(Gaussian(x[t], 1), y[t]);
  infer(x);
}
