// A linear Gaussian state, which the bootstrap filter samples all the same.

#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<double>& y) {
  double x = random(Gaussian(0, 1));
  for (std::size_t t = 0; t < y.size(); ++t) {
    if (t > 0) x = random(Gaussian(0.9 * x, 1));
    observe(Gaussian(x, 1), y[t]);
  }
}
