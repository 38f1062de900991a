// Teams of one to four. The winners have the sign 1, and the losers -1.

#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(int count, const std::vector<std::vector<int>>& index, const std::vector<std::vector<double>>& factor) {
  std::vector<double> skill(count);
  for (double& each : skill) each = random(Gaussian(0, 1));
  for (std::size_t game = 0; game < index.size(); ++game) {
    double lead = 0;
    for (std::size_t i = 0; i < index[game].size(); ++i)
      lead += factor[game][i] * random(Gaussian(skill[index[game][i]], 1));
    constrain(lead > 0);
  }
  infer(skill);
}
