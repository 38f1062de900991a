// A visitor may look at a link, and may then like it.

#include <algorithm>
#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<int>& page, const std::vector<bool>& clicked) {
  std::vector<double> appeal(1 + std::ranges::max(page));
  for (double& each : appeal) each = random(Beta(2, 2));
  for (std::size_t n = 0; n < page.size(); ++n) {
    double chance = 0.01;
    if (random(Bernoulli(0.8))) chance = random(Bernoulli(appeal[page[n]])) ? 0.95 : 0.02;
    observe(Bernoulli(chance), clicked[n]);
  }
  infer(appeal);
}
