#pragma once

// One batch of particles, from the start of a model to its end.

#include "modelc/sampling/tally.hpp"

namespace modelc::sampling {

/// Takes a reply with the log of its weight, and the part of the particles' weight that this is.
using TakeReply = std::function<void(const Reply&, double log_weight, double share)>;

struct FilterRun {
  double log_evidence = 0;  ///< Of an unbiased estimate.
  bool resampled = false;
};

/// The method is one of those that are no Markov chain.
FilterRun RunFilter(Machine& machine, csoft::Method method, std::int64_t particles, Rng& rng, const TakeReply& take);

/// The same for importance sampling and the two plain filters, on SIMD lanes. It may throw Diverges, or an error that
/// only a particle with no weight has met.
FilterRun RunInLockstep(Machine& machine, csoft::Method method, std::int64_t particles, Rng& rng,
                        const TakeReply& take);

/// The log of the mean of the exponentials, and those scaled to sum to one.
double Normalise(std::span<const double> log_weights, std::vector<double>& shares);
/// Replaces the particles by copies of those at the positions `ancestors`, which ascend.
void CopyAncestors(std::vector<Particle>& particles, std::span<const std::size_t> ancestors);

}  // namespace modelc::sampling
