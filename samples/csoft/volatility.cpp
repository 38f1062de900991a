// Stochastic volatility: learns how a series of returns swells and calms, and its volatility on each day.
//
//   modelc run samples/csoft/volatility.cpp --algorithm pmmh [--data returns.csv]

#include <cmath>
#include <modelc/csoft.hpp>
#include <vector>

using namespace modelc;

void Model(const std::vector<double>& returns = {0.2, -0.3, 0.1, 0.4, -0.2, 1.5, -2.8, 2.1, -1.9, 0.7}) {
  const double persistence = random(Beta(8, 1));
  const double noise = random(Gamma::FromShapeAndRate(2, 5));
  std::vector<double> volatility;
  double log_variance = 0;
  for (const double each : returns) {
    log_variance = random(Gaussian(persistence * log_variance, noise));
    volatility.push_back(std::exp(log_variance / 2));
    observe(Gaussian(0, std::exp(log_variance)), each);
  }
  infer(persistence);
  infer(volatility);
}
