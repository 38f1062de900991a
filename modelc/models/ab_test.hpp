#pragma once

// Variants with a rate of success each.

#include <modelc/models/common.hpp>

namespace modelc::models {

/// The rate of each variant given its rows, from a uniform prior. With no `trials`, each row is one.
inline std::vector<double> RatesGiven(const std::vector<int>& variant, const std::vector<int>& successes,
                                      const std::vector<int>& trials) {
  std::vector<double> won(CountOf(variant), 1);
  std::vector<double> lost = won;
  for (std::size_t n = 0; n < variant.size(); ++n) {
    const int tried = trials.empty() ? 1 : trials[n];
    if (successes[n] < 0 || successes[n] > tried)
      throw std::invalid_argument("successes must be from 0 to trials, which is 1 if not given");
    won[variant[n]] += successes[n];
    lost[variant[n]] += tried - successes[n];
  }
  std::vector<double> rate(won.size());
  for (std::size_t v = 0; v < rate.size(); ++v) rate[v] = random(Beta(won[v], lost[v]));
  return rate;
}

/// Whether each value is the greatest.
inline std::vector<bool> IsGreatest(const std::vector<double>& values) {
  std::vector<bool> greatest(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    bool beats_all = true;
    for (std::size_t j = 0; j < values.size(); ++j) {
      if (j != i) beats_all &= values[i] > values[j];
    }
    greatest[i] = beats_all;
  }
  return greatest;
}

}  // namespace modelc::models
