// Clusters of points, and the cluster of each.
//
// modelc: names group
// modelc: show share[] centre[][x] group_share[][group] cluster[][]
// modelc: algorithm vmp widened

#include <modelc/models/mixture.hpp>

using namespace modelc;
using namespace modelc::models;

void Model(const Table& x, const std::vector<int>& group = {}, int clusters = 2) {
  const Scales scales = ScalesOf(x);
  const int dimensions = static_cast<int>(x[0].size());
  const Mixture mixture = DrawMixture(clusters, dimensions, CountOf(group));
  const std::vector<int> cluster = ObservePoints(mixture, Standardised(x, scales, dimensions), group, CountOf(group));

  const auto& [share, location, precision, group_share] = mixture;
  const auto& [x_centre, x_spread] = scales;
  Table centre(clusters, std::vector<double>(dimensions));
  for (int k = 0; k < clusters; ++k) {
    for (int j = 0; j < dimensions; ++j) centre[k][j] = x_centre[j] + x_spread[j] * location[k][j];
  }
  infer(share);
  infer(centre);
  infer(group_share);
  infer(cluster);
  infer(location);
  infer(precision);
  infer(x_centre);
  infer(x_spread);
}

/// With the clusters at their posterior means.
void Predict(const Vector& share_mean, const std::vector<Vector>& location_mean,
             const std::vector<Matrix>& precision_mean, const std::vector<double>& x_centre_mean,
             const std::vector<double>& x_spread_mean, const Table& x, const std::vector<int>& group = {},
             const std::vector<Vector>& group_share_mean = {}) {
  const std::vector<Vector> points = Standardised(x, {x_centre_mean, x_spread_mean}, location_mean[0].Size());
  const int groups = group_share_mean.empty() ? 0 : group_share_mean[0].Size();
  const std::vector<int> cluster =
      ObservePoints({share_mean, location_mean, precision_mean, group_share_mean}, points, group, groups);
  infer(cluster);
}
