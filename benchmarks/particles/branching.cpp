// A population in which everyone leaves a random number of offspring, and strangers arrive. Its size is seen through
// noise.

#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<double>& y) {
  const double fertility = random(Gamma::FromShapeAndRate(80, 100));
  int alive = 10;
  for (const double each : y) {
    int born = random(Poisson(2));
    for (int parent = 0; parent < alive; ++parent) born += random(Poisson(fertility));
    alive = born;
    observe(Gaussian(alive, 4), each);
  }
}
