#pragma once

// A mixture of Gaussians with full covariances, for standardised points. Each cluster also has its own distribution
// over the groups, if the points have one.

#include <modelc/models/common.hpp>

namespace modelc::models {

struct Mixture {
  Vector share;
  std::vector<Vector> location;
  std::vector<Matrix> precision;
  std::vector<Vector> group_share;
};

inline Mixture DrawMixture(int clusters, int dimensions, int groups) {
  std::vector<Vector> location(clusters);
  std::vector<Matrix> precision(clusters);
  std::vector<Vector> group_share(groups > 0 ? clusters : 0);
  for (Vector& each : location)
    each = random(VectorGaussian(Vector::Zero(dimensions), Matrix::Identity(dimensions, 4)));
  // Worth two points more than there are dimensions, from a cluster with a tenth of the data's variance.
  const double shape = 1 + 0.5 * dimensions;
  for (Matrix& each : precision)
    each = random(Wishart::FromShapeAndRate(shape, Matrix::Identity(dimensions, 0.1 * shape)));
  for (Vector& each : group_share) each = random(Dirichlet::Uniform(groups));
  return {random(Dirichlet::Uniform(clusters)), location, precision, group_share};
}

/// Returns the cluster of each point. A group from `groups` up says nothing.
inline std::vector<int> ObservePoints(const Mixture& mixture, const std::vector<Vector>& points,
                                      const std::vector<int>& group, int groups) {
  std::vector<int> cluster(points.size());
  for (std::size_t n = 0; n < points.size(); ++n) {
    cluster[n] = random(Discrete(mixture.share));
    observe(VectorGaussian::FromMeanAndPrecision(mixture.location[cluster[n]], mixture.precision[cluster[n]]),
            points[n]);
    if (!group.empty() && group[n] < groups) observe(Discrete(mixture.group_share[cluster[n]]), group[n]);
  }
  return cluster;
}

}  // namespace modelc::models
