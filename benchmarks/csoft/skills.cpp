// A question is likely to be answered by whoever has both of its skills.

#include <algorithm>
#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<int>& who, const std::vector<int>& first, const std::vector<int>& second,
           const std::vector<bool>& correct) {
  std::vector skill(1 + std::ranges::max(who), std::vector<bool>(1 + std::ranges::max(first)));
  for (std::vector<bool>& own : skill) {
    for (auto&& each : own) each = random(Bernoulli(0.5));
  }
  for (std::size_t n = 0; n < who.size(); ++n)
    observe(Bernoulli(skill[who[n]][first[n]] && skill[who[n]][second[n]] ? 0.9 : 0.2), correct[n]);
  infer(skill);
}
