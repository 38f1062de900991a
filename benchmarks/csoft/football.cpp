// TrueSkill with draws and a home advantage.

#include <algorithm>
#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<int>& home, const std::vector<int>& away, const std::vector<int>& outcome,
           const std::vector<double>& hosted) {
  std::vector<double> skill(1 + std::max(std::ranges::max(home), std::ranges::max(away)));
  for (double& each : skill) each = random(Gaussian(0, 1));
  const double advantage = random(Gaussian(0, 1));
  for (std::size_t match = 0; match < home.size(); ++match) {
    const double lead = random(Gaussian(skill[home[match]] + advantage * hosted[match] - skill[away[match]], 2));
    if (outcome[match] == 1) {
      constrain(lead > 0.5);
    } else if (outcome[match] == 0) {
      constrain(-0.5 < lead && lead < 0.5);
    } else {
      constrain(lead < -0.5);
    }
  }
  infer(skill);
}
