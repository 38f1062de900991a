// A population in which everyone leaves a random number of offspring, and a share of each generation is sighted. The
// number of draws is itself random, so it is sampled unasked. The fertility stays a Gamma throughout.
//
//   modelc run samples/csoft/branching.cpp [--data sightings.csv]

#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<int>& sightings = {2, 2, 4, 5, 7}) {
  const double fertility = random(Gamma::FromShapeAndRate(3, 2));
  int alive = 2;
  for (const int sighted : sightings) {
    int born = 0;
    for (int parent = 0; parent < alive; ++parent) born += random(Poisson(fertility));
    alive = born;
    observe(Binomial(alive, 0.6), sighted);
  }
  infer(fertility);
  infer(alive);
}
