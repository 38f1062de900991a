// An autoregression.

#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(int order, const std::vector<double>& y) {
  const double alpha = random(Gaussian(0, 100));
  std::vector<double> beta(order);
  for (double& each : beta) each = random(Gaussian(0, 100));
  const double sigma = random(Cauchy(0, 2.5));
  constrain(sigma > 0);
  for (std::size_t t = order; t < y.size(); ++t) {
    double mean = alpha;
    for (int k = 0; k < order; ++k) mean += beta[k] * y[t - 1 - k];
    observe(Gaussian(mean, sigma * sigma), y[t]);
  }
  infer(alpha);
  infer(beta);
  infer(sigma);
}
