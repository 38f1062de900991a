#pragma once

#include <doctest/doctest.h>

#include <cmath>
#include <modelc/csoft.hpp>
#include <modelc/csoft_program.hpp>
#include <span>

/// Compares compiled answers with sampled ones: to five standard errors where they are exact, and else more loosely.
inline void CheckAgainstOracle(std::span<const modelc::csoft::Series> results,
                               std::span<const modelc::csoft::Estimate> estimates) {
  std::size_t count = 0;
  ForEachRow(results, [&](const modelc::csoft::Row& row) {
    REQUIRE(count < estimates.size());
    const modelc::csoft::Estimate& estimate = estimates[count++];
    INFO(row.series.name, " at line ", row.series.where.line, ", row ", count - 1, ": ", row.mean, " (", row.variance,
         "), sampled ", estimate.mean, " (", estimate.variance, "); ", row.series.report);
    CHECK(estimate.effective_runs > 50);
    const double own = row.sample != nullptr ? 5 / std::sqrt(row.sample->effective_samples) : 0.1;
    const double error = 5 / std::sqrt(estimate.effective_runs) + (row.series.report.exact ? 0 : own);
    const double variance = std::max(row.variance, estimate.variance);
    CHECK(row.series.where.line == estimate.where.line);
    CHECK(std::abs(row.mean - estimate.mean) <= error * std::sqrt(variance) + 1e-9);
    if (estimate.outcomes.empty()) CHECK(std::abs(row.variance - estimate.variance) <= 3 * error * variance + 1e-9);
    for (int state = 0; row.probabilities != nullptr && state < row.probabilities->Size(); ++state)
      CHECK(std::abs(row.probabilities->Prob(state) - estimate.Probability(state + row.series.lowest)) <= error / 2);
  });
  CHECK(count == estimates.size());
}
