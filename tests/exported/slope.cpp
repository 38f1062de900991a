// Three arrays, whose lengths may or may not be equal, and a loop too short to be a plate.

#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<double>& x, const std::vector<double>& y, const std::vector<double>& ahead) {
  const double slope = random(Gaussian(0, 1));
  for (std::size_t i = 0; i < x.size(); ++i) observe(Gaussian(slope * x[i], 1), y[i]);
  for (const double at : ahead) infer(slope * at);
  for (int shift = 0; shift < 2; ++shift) infer(slope + shift);
}
