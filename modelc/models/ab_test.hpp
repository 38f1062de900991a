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

/// Whether each value is the greatest. It meets the best before it and the best after it, and not each of the others.
inline std::vector<bool> IsGreatest(const std::vector<double>& values) {
  const int last = static_cast<int>(values.size()) - 1;
  std::vector<bool> greatest(values.size(), true);
  if (last < 1) return greatest;
  std::vector<double> best_up_to(last);
  std::vector<double> best_after(last);
  best_up_to[0] = values[0];
  best_after[last - 1] = values[last];
  for (int i = 1; i < last; ++i) best_up_to[i] = std::max(best_up_to[i - 1], values[i]);
  for (int i = last - 2; i >= 0; --i) best_after[i] = std::max(best_after[i + 1], values[i + 1]);
  greatest[0] = values[0] > best_after[0];
  for (int i = 1; i < last; ++i) greatest[i] = values[i] > std::max(best_up_to[i - 1], best_after[i]);
  greatest[last] = values[last] > best_up_to[last - 1];
  return greatest;
}

}  // namespace modelc::models
