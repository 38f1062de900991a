#pragma once

// Matrix factorisation: a standardised rating is a bias of the user and of the item, plus the product of their traits.

#include <modelc/models/common.hpp>

namespace modelc::models {

constexpr double kBiasVariance = 0.25;

/// The product of two sets of traits then has the variance 1.
inline double TraitVariance(int traits) { return 1 / std::sqrt(traits); }

/// Of all the users, or of all the items.
struct Profiles {
  std::vector<double> bias;
  Table traits;
};

inline Profiles DrawProfiles(int count, int traits) {
  Table all(count, std::vector<double>(traits));
  for (std::vector<double>& row : all) {
    for (double& each : row) each = random(Gaussian(0, TraitVariance(traits)));
  }
  return {Gaussians(count, 0, kBiasVariance), all};
}

/// Draws from what was learned. Those beyond it have the prior.
inline Profiles RecallProfiles(int count, const Profiles& mean, const Profiles& variance) {
  const int known = static_cast<int>(mean.bias.size());
  const int traits = static_cast<int>(mean.traits[0].size());
  std::vector<double> bias(count);
  Table all(count, std::vector<double>(traits));
  for (int id = 0; id < count; ++id) {
    bias[id] = Recalled(mean.bias, variance.bias, id, kBiasVariance);
    for (int k = 0; k < traits; ++k) {
      all[id][k] = random(
          Gaussian(id < known ? mean.traits[id][k] : 0, id < known ? variance.traits[id][k] : TraitVariance(traits)));
    }
  }
  return {bias, all};
}

inline double Affinity(const Profiles& users, int user, const Profiles& items, int item) {
  double product = 0;
  for (std::size_t k = 0; k < users.traits[0].size(); ++k) product += users.traits[user][k] * items.traits[item][k];
  return users.bias[user] + items.bias[item] + product;
}

}  // namespace modelc::models
