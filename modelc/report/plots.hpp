#pragma once

// Posteriors as tables with a plot in each row, and the plot of convergence.

#include <cstddef>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "modelc/runtime/distributions.hpp"
#include "modelc/weighted_sample.hpp"

namespace modelc::report {

/// What is shown of one number's posterior.
struct Estimate {
  struct Point {
    double x;
    double y;
  };

  std::string label;
  double mean = 0;
  double deviation = 0;
  double low = 0;  ///< The ends of the middle 90%.
  double high = 0;
  std::vector<Point> density;                          ///< Up to a factor.
  std::vector<Point> trace;                            ///< Some draws of a sample, in order.
  std::vector<std::pair<std::string, double>> states;  ///< If it is discrete: the likeliest, with their probabilities.
  double others = 0;                                   ///< The probability of the rest.
};

Estimate EstimateOf(const Gaussian& posterior);
Estimate EstimateOf(const GammaPower& posterior);
Estimate EstimateOf(const Beta& posterior);
Estimate EstimateOf(const Bernoulli& posterior);
Estimate EstimateOf(const WeightedSample& posterior);
/// Without `names`, the states are numbered from `lowest`.
Estimate EstimateOf(const Discrete& posterior, int lowest = 0, std::span<const std::string> names = {});

/// The change in each sweep, on a logarithmic scale. It is empty unless there were several.
std::string ConvergencePlot(std::span<const double> changes);

/// A variable or an array. Of a long one it keeps the extremes, and all the means for a histogram.
class Quantity {
 public:
  Quantity(std::string title, Location place) : name(std::move(title)), where(place) {}

  /// `describe` is called only if the element may be shown.
  void Add(double mean, const std::function<Estimate()>& describe);
  std::size_t Count() const { return means_.size(); }
  std::string Html() const;

  std::string name;
  Location where;
  std::string note;

 private:
  std::vector<double> means_;
  std::vector<Estimate> first_;
  std::multimap<double, Estimate> lowest_;
  std::multimap<double, Estimate> highest_;  // By minus the mean.
};

}  // namespace modelc::report
