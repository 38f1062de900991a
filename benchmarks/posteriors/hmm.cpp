// A hidden Markov model whose transitions and means are unknown.

#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<double>& y) {
  const std::vector<Vector> theta{random(Dirichlet::Uniform(2)), random(Dirichlet::Uniform(2))};
  const std::vector<double> mu{random(Gaussian(3, 1)), random(Gaussian(10, 1))};
  constrain(0 < mu[0] && mu[0] < mu[1]);
  int z = random(Discrete::Uniform(2));
  for (std::size_t t = 0; t < y.size(); ++t) {
    if (t > 0) z = random(Discrete(theta[z]));
    observe(Gaussian(mu[z], 1), y[t]);
  }
  infer(theta);
  infer(mu);
}
