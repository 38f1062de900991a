// Skill through time.

#include <algorithm>
#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<int>& year, const std::vector<int>& winner, const std::vector<int>& loser) {
  std::vector skill(1 + std::ranges::max(year), std::vector<double>(1 + std::ranges::max(winner)));
  for (double& each : skill[0]) each = random(Gaussian(0, 1));
  for (std::size_t t = 1; t < skill.size(); ++t) {
    for (std::size_t player = 0; player < skill[t].size(); ++player)
      skill[t][player] = random(Gaussian(skill[t - 1][player], 0.09));
  }
  for (std::size_t game = 0; game < year.size(); ++game) {
    const std::vector<double>& now = skill[year[game]];
    constrain(random(Gaussian(now[winner[game]], 1)) > random(Gaussian(now[loser[game]], 1)));
  }
  infer(skill);
}
