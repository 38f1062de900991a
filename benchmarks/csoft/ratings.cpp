// TrueSkill with draws.

#include <algorithm>
#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<int>& winner, const std::vector<int>& loser, const std::vector<bool>& drawn) {
  std::vector<double> skill(1 + std::max(std::ranges::max(winner), std::ranges::max(loser)));
  for (double& each : skill) each = random(Gaussian(0, 1));
  for (std::size_t game = 0; game < winner.size(); ++game) {
    const double performance = random(Gaussian(skill[winner[game]], 1));
    const double lead = performance - random(Gaussian(skill[loser[game]], 1));
    constrain(drawn[game] ? -0.5 < lead && lead < 0.5 : lead > 0.5);
  }
  infer(skill);
}
