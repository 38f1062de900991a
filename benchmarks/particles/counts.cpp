// Poisson counts of one unknown rate, seen through noise.

#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<double>& y) {
  const double rate = random(Gamma::FromShapeAndRate(2, 1));
  for (const double each : y) observe(Gaussian(random(Poisson(rate)), 1), each);
}
