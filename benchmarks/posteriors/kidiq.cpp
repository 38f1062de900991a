// A regression with flat priors on its weights.

#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<double>& kid_score, const std::vector<double>& mom_hs, const std::vector<double>& mom_iq) {
  std::vector<double> beta(3);
  for (double& each : beta) each = random(Gaussian::Uniform());
  const double sigma = random(Cauchy(0, 2.5));
  constrain(sigma > 0);
  for (std::size_t n = 0; n < kid_score.size(); ++n)
    observe(Gaussian(beta[0] + beta[1] * mom_hs[n] + beta[2] * mom_iq[n], sigma * sigma), kid_score[n]);
  infer(beta);
  infer(sigma);
}
