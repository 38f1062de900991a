#pragma once

#include "modelc/runtime/resampling.hpp"
#include "modelc/sampling/machine.hpp"

namespace modelc::sampling {

using runtime::Normalise;

/// Takes a reply with the log of its weight, and the part of the particles' weight that this is.
using TakeReply = std::function<void(const Reply&, double log_weight, double share)>;

/// One batch of particles, under any method that is no Markov chain.
class Filter {
 public:
  enum class Lockstep : std::uint8_t {
    kNever,
    kOrThrow,  ///< `Run` may throw Diverges, or an error that only a particle with no weight has met.
    kOrPart,   ///< The particles then go on one by one, for which each step costs a copy of their state.
  };

  Filter(Machine& machine, Algorithm method, std::int64_t count, Rng rng, Lockstep lockstep);

  /// One that goes on by itself.
  Filter Copy() const;

  /// Goes on until every particle has ended, or waits for data.
  void Run(const TakeReply& take);
  /// Moves particles that wait to the start of another program, which takes over what they carry.
  void Continue(Machine& machine);

  /// Of an unbiased estimate.
  double LogEvidence() const { return log_evidence_; }
  /// The shares of failed runs. Only runs that are made separately keep theirs.
  double Lost() const;
  bool HasResampled() const { return resampled_; }
  bool IsInLockstep() const { return ancestry_ != nullptr; }

 private:
  void RunSeparately(const TakeReply& take);
  void RunInLockstep(const TakeReply& take);
  void Part(const Particle& all);
  void RunOneByOne(const TakeReply& take);
  /// A particle was chosen `favours` times as often as its weight deserved, so its copies weigh that much less.
  void Resample(const std::vector<double>& chances, std::span<const double> log_favours);
  void LookAhead();
  void Step(const TakeReply& take);
  void StepAlive(const TakeReply& take);

  Machine* machine_;
  Algorithm method_;
  Rng rng_;
  bool parts_;
  std::shared_ptr<Ancestry> ancestry_;
  std::vector<Particle> particles_;  // In lockstep, one for all.
  std::vector<double> log_weights_;  // Their mean is the evidence so far.
  std::vector<double> shares_;
  double log_count_;
  double log_evidence_ = 0;
  bool resampled_ = false;
};

/// Draws ancestors independently, each with its share.
class Lottery {
 public:
  explicit Lottery(std::span<const double> shares);
  std::uint32_t Draw(Rng& rng) const;

 private:
  std::vector<double> cumulative_;
};

/// Whether the method's particles can run on SIMD lanes.
bool HasLockstep(Algorithm method);
/// Replaces the particles by copies of their `ancestors`, and reorders those so that no survivor has to move.
void CopyAncestors(std::vector<Particle>& particles, std::vector<std::uint32_t>& ancestors);

}  // namespace modelc::sampling
