// A regression on correlated predictors.

#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<std::vector<double>>& x, const std::vector<double>& y) {
  std::vector<double> beta(x[0].size());
  for (double& each : beta) each = random(Gaussian(0, 100));
  const double sigma = random(HalfNormal(10));
  for (std::size_t n = 0; n < y.size(); ++n) {
    double mean = 0;
    for (std::size_t d = 0; d < beta.size(); ++d) mean += x[n][d] * beta[d];
    observe(Gaussian(mean, sigma * sigma), y[n]);
  }
  infer(beta);
  infer(sigma);
}
