// A hierarchy, written in the centred form that has a funnel.

#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<double>& y, const std::vector<double>& sigma) {
  const double mu = random(Gaussian(0, 25));
  const double tau = random(Cauchy(0, 5));
  constrain(tau > 0);
  std::vector<double> theta(y.size());
  for (std::size_t j = 0; j < y.size(); ++j) {
    theta[j] = random(Gaussian(mu, tau * tau));
    observe(Gaussian(theta[j], sigma[j] * sigma[j]), y[j]);
  }
  infer(theta);
  infer(mu);
  infer(tau);
}
