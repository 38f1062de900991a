#pragma once

// Dawid and Skene's model: each worker has a distribution of labels for each true class.

#include <modelc/models/common.hpp>

namespace modelc::models {

using Confusion = std::vector<std::vector<Vector>>;  ///< By worker and true class.

/// The prior of a worker's labels for one class, by which two in three are right.
inline Vector LabelCounts(int classes, int truth) {
  Vector counts = Vector::Constant(classes, 1.0 / std::max(classes - 1, 1));
  counts[truth] = 2;
  return counts;
}

/// `known` has the Dirichlet counts of the first workers. The others have the prior.
inline Confusion Confusions(int workers, int classes, const Confusion& known = {}) {
  Confusion counts = known;
  std::vector<Vector> prior(classes);
  for (int k = 0; k < classes; ++k) prior[k] = LabelCounts(classes, k);
  while (static_cast<int>(counts.size()) < workers) counts.push_back(prior);
  Confusion confusion(workers, std::vector<Vector>(classes));
  for (int worker = 0; worker < workers; ++worker) {
    for (int k = 0; k < classes; ++k) confusion[worker][k] = random(Dirichlet(counts[worker][k]));
  }
  return confusion;
}

/// Returns the true class of each item. A label that is no class says nothing.
inline std::vector<int> ObserveLabels(const Confusion& confusion, const Vector& prevalence, int classes,
                                      const std::vector<int>& worker, const std::vector<int>& item,
                                      const std::vector<int>& label) {
  std::vector<int> truth(CountOf(item));
  for (int& each : truth) each = random(Discrete(prevalence));
  for (std::size_t n = 0; n < label.size(); ++n) {
    if (label[n] < classes) observe(Discrete(confusion[worker[n]][truth[item[n]]]), label[n]);
  }
  return truth;
}

}  // namespace modelc::models
