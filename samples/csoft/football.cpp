// Rates football teams by name, from a file of results:
//
//   modelc run samples/csoft/football.cpp --data results.csv

#include <algorithm>
#include <modelc/csoft.hpp>
#include <optional>
#include <vector>

using namespace modelc;

constexpr double kDrawMargin = 0.5;

/// A match that has no score yet is left out.
void Model(const std::vector<int>& home_team, const std::vector<int>& away_team,
           const std::vector<std::optional<int>>& home_score, const std::vector<std::optional<int>>& away_score,
           const std::vector<bool>& neutral) {
  std::vector<double> skill(1 + std::max(std::ranges::max(home_team), std::ranges::max(away_team)));
  for (double& each : skill) each = random(Gaussian(0, 1));
  const double advantage = random(Gaussian(0, 1));

  for (std::size_t match = 0; match < home_team.size(); ++match) {
    if (!home_score[match] || !away_score[match]) continue;
    const double hosted = neutral[match] ? 0 : 1;
    const double lead = random(Gaussian(skill[home_team[match]] + advantage * hosted - skill[away_team[match]], 2));
    if (home_score[match] == away_score[match]) {
      constrain(-kDrawMargin < lead && lead < kDrawMargin);
    } else {
      constrain(home_score[match] > away_score[match] ? lead > kDrawMargin : lead < -kDrawMargin);
    }
  }
  infer(advantage);
  infer(skill);
}
