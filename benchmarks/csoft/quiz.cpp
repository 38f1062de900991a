// Difficulty against ability: whoever does not know a question's unknown answer guesses.

#include <algorithm>
#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<int>& who, const std::vector<int>& which, const std::vector<int>& answer) {
  constexpr int kChoices = 4;
  std::vector<double> ability(1 + std::ranges::max(who));
  std::vector<double> difficulty(1 + std::ranges::max(which));
  std::vector<int> truth(difficulty.size());
  for (double& each : ability) each = random(Gaussian(0, 1));
  for (double& each : difficulty) each = random(Gaussian(0, 1));
  for (int& each : truth) each = random(Discrete::Uniform(kChoices));
  for (std::size_t n = 0; n < who.size(); ++n) {
    if (random(Gaussian(ability[who[n]] - difficulty[which[n]], 1)) > 0) {
      constrain(truth[which[n]] == answer[n]);
    } else {
      observe(Discrete::Uniform(kChoices), answer[n]);
    }
  }
  infer(ability);
}
