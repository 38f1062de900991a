#include "modelc/weighted_sample.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ostream>

namespace modelc {

double WeightedSample::Mean() const {
  double mean = 0;  // From the first value, so that a constant has no variance from rounding.
  for (std::size_t i = 0; i < values.size(); ++i) mean += weights[i] * (values[i] - values[0]);
  return mean + values.at(0);
}

double WeightedSample::Variance() const {
  const double mean = Mean();
  double variance = 0;
  for (std::size_t i = 0; i < values.size(); ++i) variance += weights[i] * (values[i] - mean) * (values[i] - mean);
  return variance;
}

double WeightedSample::Quantile(double level, Location where) const { return Quantiles({level}, where)[0]; }

std::vector<double> WeightedSample::Quantiles(const std::vector<double>& levels, Location where) const {
  using Step = std::pair<double, double>;
  std::vector<Step> steps;
  steps.reserve(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) steps.emplace_back(values[i], weights[i]);
  std::ranges::sort(steps, {}, &Step::first);
  for (std::size_t i = 1; i < steps.size(); ++i) steps[i].second += steps[i - 1].second;
  std::vector<double> quantiles;
  for (const double level : levels) {
    if (!(level >= 0 && level <= 1))
      throw ValueError(where, fmt::format("there is no quantile at {}", level), "give a level from 0 to 1");
    const std::size_t reached = std::ranges::lower_bound(steps, level, {}, &Step::second) - steps.begin();
    quantiles.push_back(steps.at(std::min(reached, steps.size() - 1)).first);
  }
  return quantiles;
}

void WeightedSample::WriteCsv(std::ostream& out) const {
  out << "value,weight\n";
  for (std::size_t i = 0; i < values.size(); ++i) out << fmt::format("{},{}\n", values[i], weights[i]);
}

}  // namespace modelc
