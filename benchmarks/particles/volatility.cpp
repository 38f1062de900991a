// Stochastic volatility.

#include <cmath>
#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<double>& y) {
  double h = random(Gaussian(0, 1));
  for (std::size_t t = 0; t < y.size(); ++t) {
    if (t > 0) h = random(Gaussian(0.95 * h, 0.09));
    observe(Gaussian(0, std::exp(h)), y[t]);
  }
}
