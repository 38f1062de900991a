#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<double>& readings, double noise = 1) {
  const double weight = random(Gaussian(0, 1));
  infer(weight);
  for (const double reading : readings) observe(Gaussian(weight, noise), reading);
  infer(weight);
  infer(weight > 0);
}
