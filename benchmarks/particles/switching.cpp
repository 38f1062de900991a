// A linear Gaussian state whose noise follows a chain of two states.

#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<double>& y) {
  bool wild = random(Bernoulli(0.5));
  double x = random(Gaussian(0, 1));
  for (std::size_t t = 0; t < y.size(); ++t) {
    if (t > 0) {
      wild = wild == random(Bernoulli(0.95));
      x = random(Gaussian(0.9 * x, wild ? 4 : 0.1));
    }
    observe(Gaussian(x, 1), y[t]);
  }
}
