// Two Gaussians in order.

#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<double>& y) {
  const std::vector<double> mu{random(Gaussian(0, 4)), random(Gaussian(0, 4))};
  constrain(mu[0] < mu[1]);
  const std::vector<double> sigma{random(HalfNormal(2)), random(HalfNormal(2))};
  const double theta = random(Beta(5, 5));
  for (const double each : y) {
    const int k = random(Bernoulli(theta)) ? 0 : 1;
    observe(Gaussian(mu[k], sigma[k] * sigma[k]), each);
  }
  infer(mu);
  infer(sigma);
  infer(theta);
}
