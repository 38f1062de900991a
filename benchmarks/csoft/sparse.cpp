// A Bayes point machine with sparse features, which are negated in the rows of the second class.

#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(int count, const std::vector<std::vector<int>>& index, const std::vector<std::vector<double>>& factor) {
  std::vector<double> weight(count);
  for (double& each : weight) each = random(Gaussian(0, 1));
  for (std::size_t row = 0; row < index.size(); ++row) {
    double score = 0;
    for (std::size_t i = 0; i < index[row].size(); ++i) score += weight[index[row][i]] * factor[row][i];
    constrain(random(Gaussian(score, 1)) > 0);
  }
  infer(weight);
}
