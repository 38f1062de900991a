// The levels of groups, with unknown precisions.

#include <algorithm>
#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<int>& group, const std::vector<double>& value) {
  const double centre = random(Gaussian(0, 100));
  const double between = random(Gamma::FromShapeAndRate(2, 2));
  const double within = random(Gamma::FromShapeAndRate(2, 2));
  std::vector<double> level(1 + std::ranges::max(group));
  for (double& each : level) each = random(Gaussian::FromMeanAndPrecision(centre, between));
  for (std::size_t n = 0; n < group.size(); ++n)
    observe(Gaussian::FromMeanAndPrecision(level[group[n]], within), value[n]);
  infer(level);
}
