// A regression with flat priors and predictors that are not centred.

#include <cmath>
#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<double>& earn, const std::vector<double>& height, const std::vector<double>& male) {
  std::vector<double> beta(3);
  for (double& each : beta) each = random(Gaussian::Uniform());
  const double sigma = random(Gamma::FromShapeAndRate(1, 0));
  for (std::size_t n = 0; n < earn.size(); ++n)
    observe(Gaussian(beta[0] + beta[1] * height[n] + beta[2] * male[n], sigma * sigma), std::log(earn[n]));
  infer(beta);
  infer(sigma);
}
