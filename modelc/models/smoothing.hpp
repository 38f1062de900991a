#pragma once

// The local level model: a random walk that is seen with noise.

#include <modelc/models/common.hpp>
#include <numeric>

namespace modelc::models {

/// The rows as steps: one series after the other, each in the order of time.
struct Steps {
  std::vector<int> of_row;
  std::vector<double> gap;  ///< The time since the step before, or -1 at the start of a series.
  std::vector<int> last;    ///< By series.
  std::vector<double> last_time;
  double unit;  ///< The mean gap.
};

/// Without `time` the rows of a series are at 1, 2, 3, ..., and without `series` they are all in one.
inline Steps StepsOf(int rows, const std::vector<double>& time, const std::vector<int>& series) {
  const auto owner = [&](int row) { return series.empty() ? 0 : series[row]; };
  const auto when = [&](int row) { return time.empty() ? row : time[row]; };
  const auto precedes = [&](int a, int b) { return owner(a) != owner(b) ? owner(a) < owner(b) : when(a) < when(b); };
  std::vector<int> row_of(rows);
  std::iota(row_of.begin(), row_of.end(), 0);
  std::vector<int> of_row = row_of;
  int disorder = 0;
  for (int row = 1; row < rows; ++row) disorder += precedes(row, row - 1) ? 1 : 0;
  if (disorder > 0) {
    std::sort(row_of.begin(), row_of.end(), [&](int a, int b) { return precedes(a, b) || (!precedes(b, a) && a < b); });
    for (int step = 0; step < rows; ++step) of_row[row_of[step]] = step;
  }

  std::vector<double> gap(rows, -1);
  for (int step = 1; step < rows; ++step) {
    const double since = time.empty() ? 1 : time[row_of[step]] - time[row_of[step - 1]];
    gap[step] = owner(row_of[step]) == owner(row_of[step - 1]) ? since : -1;
  }
  std::vector<int> last(std::max(CountOf(series), 1), rows - 1);
  for (int step = 1; step < rows && !series.empty(); ++step) {
    if (gap[step] < 0) last[owner(row_of[step - 1])] = step - 1;
  }
  std::vector<double> last_time(last.size());
  for (std::size_t s = 0; s < last.size(); ++s)
    last_time[s] = time.empty() ? last[s] - (s > 0 ? last[s - 1] : -1) : time[row_of[last[s]]];
  double total = 0;
  for (const double each : gap) total += std::max(each, 0.0);
  return {of_row, gap, last, last_time, total > 0 ? total / (rows - static_cast<int>(last.size())) : 1};
}

/// The level at each step. A series starts from N(0, 100), and its variance grows by `variance` in each mean gap.
inline std::vector<double> RandomWalks(const Steps& steps, double variance) {
  constexpr double kShortest = 1e-8;  // Stands for no time at all, between two rows of one moment.
  std::vector<double> level(steps.gap.size());
  level[0] = random(Gaussian(0, 100));
  for (std::size_t t = 1; t < level.size(); ++t) {
    const double starts = steps.gap[t] < 0 ? 1 : 0;
    const double elapsed = std::max(steps.gap[t] / steps.unit, kShortest);
    level[t] = random(Gaussian((1 - starts) * level[t - 1], variance * elapsed + 100 * starts));
  }
  return level;
}

}  // namespace modelc::models
