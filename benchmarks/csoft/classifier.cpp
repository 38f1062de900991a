// A Bayes point machine with a Gaussian for each weight.

#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<std::vector<double>>& x, const std::vector<bool>& label) {
  std::vector<double> w(x[0].size());
  for (double& each : w) each = random(Gaussian(0, 1));
  for (std::size_t n = 0; n < x.size(); ++n) {
    double score = 0;
    for (std::size_t j = 0; j < w.size(); ++j) score += w[j] * x[n][j];
    constrain((random(Gaussian(score, 1)) > 0) == label[n]);
  }
  infer(w);
}
