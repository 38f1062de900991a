#pragma once

#include "modelc/sampling/filter.hpp"

namespace modelc::sampling {

inline bool RunsParticles(Algorithm algorithm) {
  return algorithm >= Algorithm::kRejectionSampling && algorithm <= Algorithm::kParticleGibbs;
}

struct Job {
  const csoft::Syntax& syntax;
  std::span<const Location> places;
  const csoft::Inputs& inputs;
  EngineOptions options;
  std::function<void(std::int64_t done, std::int64_t total)> on_batch;
};

struct Answer {
  std::vector<csoft::Series> results;
  csoft::SamplingReport report;
};

/// The log of the mean of independent estimates of the evidence, from their logs, and its error.
std::pair<double, double> PoolEvidence(std::vector<double> logs);

/// Gives nothing if even the first samples would take more instructions than `most_work`, and takes no more than fit.
std::optional<Answer> Sample(const Job& job, double most_work = std::numeric_limits<double>::infinity());

/// Batches of particles that take their data a little at a time.
class Stream {
 public:
  Stream(Machine& machine, const EngineOptions& options);

  /// Goes on until the particles wait again, in a new program if the machine is another. An error changes nothing.
  Answer Step(Machine& machine);

 private:
  const Machine* machine_;
  csoft::SamplingReport report_;
  std::vector<Filter> filters_;
};

}  // namespace modelc::sampling
