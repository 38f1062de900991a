#include "modelc/sampling/check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

namespace modelc::sampling {
namespace {

using csoft::Row;
using csoft::Series;

auto SiteOf(const Series& series) { return std::tuple(series.where.file, series.where.line, series.where.column); }

/// The standard error of the variance, which heavy tails make large.
double ErrorOfVariance(const Row& row) {
  double fourth = 0;
  for (std::size_t i = 0; i < row.sample->values.size(); ++i)
    fourth += row.sample->weights[i] * std::pow(row.sample->values[i] - row.mean, 4);
  return std::sqrt(std::max(fourth - row.variance * row.variance, 0.0) / row.sample->effective_samples);
}

}  // namespace

std::optional<std::string> FindDisagreement(std::span<const Series> compiled, std::span<const Series> sampled) {
  constexpr double kErrors = 4;
  struct Moments {
    double mean;
    double variance;
    double mean_error;
    double variance_error;
  };
  std::map<decltype(SiteOf(compiled[0])), std::pair<std::vector<Moments>, std::size_t>> sites;
  ForEachRow(sampled, [&](const Row& row) {
    sites[SiteOf(row.series)].first.push_back({row.mean, row.variance, row.sample->error, ErrorOfVariance(row)});
  });
  std::optional<std::string> found;
  ForEachRow(compiled, [&](const Row& row) {
    auto& [all, next] = sites[SiteOf(row.series)];
    if (found || next++ >= all.size() || row.series.report.exact) return;
    const Moments& truth = all[next - 1];
    // Samples that are all alike have missed anything rarer than this.
    constexpr double kUnseen = 0.01;
    const double slack = truth.variance == 0 ? kUnseen : 0;
    if (std::abs(row.mean - truth.mean) <= 0.1 * std::sqrt(truth.variance) + kErrors * truth.mean_error + slack &&
        std::abs(row.variance - truth.variance) <=
            (row.probabilities != nullptr ? 0.1 : 0.25) * truth.variance + kErrors * truth.variance_error + slack)
      return;
    found = fmt::format(
        "message passing gives '{}' the mean {:.3g} and the variance {:.3g}, but samples give {:.3g} and {:.3g}",
        row.series.name, row.mean, row.variance, truth.mean, truth.variance);
  });
  return found;
}

void CopyNames(std::span<const Series> compiled, std::span<Series> sampled) {
  for (Series& series : sampled) {
    const auto same = std::ranges::find(compiled, SiteOf(series), SiteOf);
    if (same != compiled.end() && same->names.size() == series.names.size()) series.names = same->names;
  }
}

}  // namespace modelc::sampling
