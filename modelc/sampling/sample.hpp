#pragma once

#include "modelc/csoft/syntax.hpp"

namespace modelc::sampling {

struct Job {
  const csoft::Syntax& syntax;
  std::span<const Location> places;
  const csoft::Inputs& inputs;
  csoft::SamplingOptions options;
  std::uint64_t seed;
  std::function<void(std::int64_t done, std::int64_t total)> on_batch;
};

struct Answer {
  std::vector<csoft::Series> results;
  csoft::SamplingReport report;
};

/// Gives nothing if even the first samples would take more instructions than `most_work`, and takes no more than fit.
std::optional<Answer> Sample(const Job& job, double most_work = std::numeric_limits<double>::infinity());

}  // namespace modelc::sampling
