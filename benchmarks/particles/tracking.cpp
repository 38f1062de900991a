// Objects are born, wander and die. Each frame has one echo, from one of them or from clutter.

#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<double>& y) {
  std::vector<double> objects;
  for (const double echo : y) {
    std::vector<double> next;
    for (const double position : objects) {
      if (random(Bernoulli(0.95))) next.push_back(random(Gaussian(position, 0.25)));
    }
    for (int born = random(Poisson(0.2)); born > 0; --born) next.push_back(random(Gaussian(0, 100)));
    objects = next;
    const int count = static_cast<int>(objects.size());
    const int source = random(Discrete::Uniform(count + 1));
    if (source < count) {
      observe(Gaussian(objects[source], 1), echo);
    } else {
      observe(Gaussian(0, 100), echo);
    }
  }
}
