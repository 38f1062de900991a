#pragma once

// Rasch's model: the log odds of a right answer are the ability less the difficulty.

#include <modelc/models/common.hpp>

namespace modelc::models {

constexpr double kAbilityVariance = 1;
constexpr double kDifficultyVariance = 4;

inline Bernoulli Response(double ability, double difficulty) { return Bernoulli(Logistic(ability - difficulty)); }

inline void ObserveResponses(const std::vector<double>& ability, const std::vector<double>& difficulty,
                             const std::vector<int>& person, const std::vector<int>& item,
                             const std::vector<bool>& correct) {
  for (std::size_t n = 0; n < correct.size(); ++n)
    observe(Response(ability[person[n]], difficulty[item[n]]), correct[n]);
}

}  // namespace modelc::models
