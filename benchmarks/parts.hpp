#pragma once

// What several workloads share.

#include <algorithm>
#include <cmath>
#include <map>
#include <modelc/modelc.hpp>
#include <vector>

#include "table.hpp"

namespace bench {

inline modelc::VariableArray<double> StandardNormals(const modelc::Range& range) {
  const modelc::VariableArray<double> values(range);
  ForEach(range, [&] { values[range] = modelc::draw::Gaussian(0, 1); });
  return values;
}

/// The values of each key, in the order in which the keys first appear.
template <typename T>
std::vector<std::vector<T>> Group(const std::vector<int>& keys, const std::vector<T>& values) {
  std::map<int, std::size_t> positions;
  std::vector<std::vector<T>> groups;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const auto [position, added] = positions.try_emplace(keys[i], groups.size());
    if (added) groups.emplace_back();
    groups[position->second].push_back(values[i]);
  }
  return groups;
}

inline modelc::Range Ragged(const std::vector<std::vector<int>>& groups, const modelc::Range& group) {
  std::vector<int> sizes;
  sizes.reserve(groups.size());
  for (const std::vector<int>& each : groups) sizes.push_back(static_cast<int>(each.size()));
  return modelc::Range(modelc::Observed(sizes, group).Named("size")[group]).Named("n");
}

/// The two ends of each edge of a square grid: for each site, the edge to its right and then the one below it.
inline std::pair<std::vector<int>, std::vector<int>> GridEdges(int sites) {
  const int side = static_cast<int>(std::lround(std::sqrt(sites)));
  std::vector<int> starts;
  std::vector<int> ends;
  for (auto* column : {&starts, &ends}) column->reserve(std::size_t{2} * side * (side - 1));
  const auto join = [&](int start, int end) {
    if (end >= sites) return;
    starts.push_back(start);
    ends.push_back(end);
  };
  for (int site = 0; site < sites; ++site) {
    if (site % side + 1 < side) join(site, site + 1);
    join(site, site + side);
  }
  return {std::move(starts), std::move(ends)};
}

inline modelc::EngineOptions Variational(int sweeps) {
  return {.algorithm = modelc::Algorithm::kVariationalMessagePassing, .sweeps = sweeps};
}

inline modelc::EngineOptions OneChain() {
  return {.algorithm = modelc::Algorithm::kGibbsSampling, .sweeps = 500, .chains = 1};
}

inline constexpr int kFeatures = 20;
inline constexpr int kWidthOfClasses = 6;

/// The labels in the first column, and the features in the others.
template <typename Row, typename Label = bool>
std::pair<std::vector<Label>, std::vector<Row>> ReadExamples(const std::filesystem::path& file,
                                                             int features = kFeatures) {
  Table table(file, 1 + features);
  std::pair examples{std::vector<Label>(table.Rows()), std::vector<Row>(table.Rows())};
  for (std::size_t i = 0; i < table.Rows(); ++i) {
    const std::span<const double> row = table.Next();
    examples.first[i] = static_cast<Label>(row[0]);
    examples.second[i] = std::vector(row.begin() + 1, row.end());
  }
  return examples;
}

}  // namespace bench
