// Each variant's rate of success, and the chance that it is the best.
//
// modelc: names variant
// modelc: show rate[variant] best[variant] success

#include <modelc/models/ab_test.hpp>

using namespace modelc;
using namespace modelc::models;

/// Without `trials`, each row is one trial.
void Model(const std::vector<int>& variant, const std::vector<int>& successes, const std::vector<int>& trials = {}) {
  const std::vector<double> rate = RatesGiven(variant, successes, trials);
  const std::vector<bool> best = IsGreatest(rate);
  infer(rate);
  infer(best);
}

/// One more trial for each row.
void Predict(const std::vector<double>& rate_mean, const std::vector<int>& variant) {
  std::vector<bool> success(variant.size());
  for (std::size_t n = 0; n < variant.size(); ++n)
    success[n] = random(Bernoulli(variant[n] < static_cast<int>(rate_mean.size()) ? rate_mean[variant[n]] : 0.5));
  infer(success);
}
