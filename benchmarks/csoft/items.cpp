// Logistic item response.

#include <algorithm>
#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<int>& who, const std::vector<int>& which, const std::vector<bool>& correct) {
  std::vector<double> ability(1 + std::ranges::max(who));
  std::vector<double> difficulty(500);
  for (double& each : ability) each = random(Gaussian(0, 1));
  for (double& each : difficulty) each = random(Gaussian(0, 1));
  for (std::size_t n = 0; n < who.size(); ++n)
    observe(Bernoulli(Logistic(ability[who[n]] - difficulty[which[n]])), correct[n]);
  infer(ability);
}
