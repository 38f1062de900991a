#include "modelc/sampling/filter.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "modelc/sampling/lanes.hpp"

namespace modelc::sampling {
namespace {

using csoft::Method;

constexpr double kNever = -dist::kInfinity;

/// Evenly spaced points with one random offset, which copies each particle within one of its due.
std::vector<std::size_t> Systematic(std::span<const double> shares, Rng& rng) {
  // Each particle marks the first point that is its own, and a running maximum fills in the rest, with no branch.
  std::vector<std::size_t> ancestors(shares.size() + 1);
  const auto count = static_cast<double>(shares.size());
  double reached = rng.Uniform();
  for (std::size_t i = 0; i < shares.size(); ++i) {
    ancestors[shares[i] > 0 ? static_cast<std::size_t>(std::min(reached, count)) : shares.size()] = i;
    reached += shares[i] * count;
  }
  ancestors.pop_back();
  std::inclusive_scan(ancestors.begin(), ancestors.end(), ancestors.begin(),
                      [](std::size_t a, std::size_t b) { return std::max(a, b); });
  return ancestors;
}

/// Whether the effective number of particles is below half.
bool IsUneven(std::span<const double> shares) {
  return std::transform_reduce(shares.begin(), shares.end(), shares.begin(), 0.0) * static_cast<double>(shares.size()) >
         2;
}

/// Each run by itself, so that memory does not grow with their number.
FilterRun RunSeparately(Machine& machine, bool rejects, std::int64_t runs, Rng& rng, const TakeReply& take) {
  std::vector<double> log_weights(runs);
  const double log_share = -std::log(static_cast<double>(runs));
  Particle particle;
  const Particle start = machine.Start();
  for (double& log_weight : log_weights) {
    for (particle = start; !particle.IsDone() && log_weight != kNever;) {
      const double step = machine.Advance(particle, rng).Shared();
      for (const Reply& reply : machine.replies) take(reply, log_weight + log_share, 1);
      machine.replies.clear();
      if (rejects && machine.met_density) {
        throw UnsupportedError(machine.last_weighed,
                               "rejection sampling cannot observe a real, whose density has no known bound",
                               "use importance sampling or a particle filter");
      }
      log_weight += !rejects ? step
                             : (step == 0 || std::log(rng.Uniform()) < step
                                    ? 0
                                    : kNever);  // NOLINT(readability-avoid-nested-conditional-operator)
    }
  }
  std::vector<double> shares;
  return {Normalise(log_weights, shares), false};
}

class Filter {
 public:
  Filter(Machine& machine, std::int64_t count, Rng& rng, const TakeReply& take)
      : machine_(machine),
        rng_(rng),
        take_(take),
        particles_(count, machine.Start()),
        log_weights_(count),
        log_count_(std::log(static_cast<double>(count))) {}

  FilterRun Run(Method method) {
    for (bool first = true;; first = false) {
      run_.log_evidence = Normalise(log_weights_, shares_);
      bool going = false;
      for (std::size_t i = 0; i < particles_.size(); ++i) going |= shares_[i] > 0 && !particles_[i].IsDone();
      if (run_.log_evidence == kNever || !going) return run_;
      if (method == Method::kAlive) {
        StepAlive();
        continue;
      }
      if (method == Method::kAuxiliary && !first) {
        LookAhead();
      } else if (IsUneven(shares_)) {
        Resample(shares_, {});
      }
      Step();
    }
  }

 private:
  /// A particle was chosen `favours` times as often as its weight deserved, so its copies weigh that much less.
  void Resample(const std::vector<double>& chances, std::span<const double> log_favours) {
    const std::vector<std::size_t> ancestors = Systematic(chances, rng_);
    CopyAncestors(particles_, ancestors);
    for (std::size_t i = 0; i < ancestors.size(); ++i)
      log_weights_[i] = run_.log_evidence - (log_favours.empty() ? 0 : log_favours[ancestors[i]]);
    run_.resampled = true;
  }

  /// Tries each particle's next step on a copy, and favours those that do well. Half the favour is even, so that one
  /// unlucky trial cannot make a weight large.
  void LookAhead() {
    std::vector<double> trials(particles_.size(), kNever);
    for (std::size_t i = 0; i < particles_.size(); ++i) {
      Particle copy = particles_[i];
      if (shares_[i] > 0) trials[i] = log_weights_[i] + machine_.Advance(copy, rng_).Shared();
    }
    machine_.replies.clear();
    std::vector<double> chances;
    if (Normalise(trials, chances) == kNever) chances = shares_;
    for (std::size_t i = 0; i < chances.size(); ++i) {
      chances[i] = (chances[i] + shares_[i]) / 2;
      trials[i] = std::log(chances[i] / shares_[i]);
    }
    if (IsUneven(shares_) || IsUneven(chances)) Resample(chances, trials);
  }

  void Step() {
    for (std::size_t i = 0; i < particles_.size(); ++i) {
      if (log_weights_[i] == kNever) continue;
      const double step = machine_.Advance(particles_[i], rng_).Shared();
      for (const Reply& reply : machine_.replies)
        take_(reply, log_weights_[i] - log_count_, std::exp(log_weights_[i] - log_count_ - run_.log_evidence));
      machine_.replies.clear();
      log_weights_[i] += step;
    }
  }

  /// Tries new ancestors until one more than all have survived. Leaving that last one out keeps the evidence unbiased.
  void StepAlive() {
    constexpr std::size_t kMostTriesForEach = 10'000;
    std::vector<double> cumulative(shares_.size());
    std::inclusive_scan(shares_.begin(), shares_.end(), cumulative.begin());
    std::vector<Particle> alive;
    std::vector<double> steps;
    std::size_t tries = 0;
    for (;; ++tries) {
      const auto ancestor = std::ranges::lower_bound(cumulative, rng_.Uniform() * cumulative.back());
      Particle particle = particles_[ancestor - cumulative.begin()];
      const std::size_t replied = machine_.replies.size();
      const double step = machine_.Advance(particle, rng_).Shared();
      if (step == kNever) {
        if (tries < kMostTriesForEach * (alive.size() + 100)) continue;
        throw ContradictionError(machine_.last_refusal,
                                 fmt::format("fewer than 1 in {} runs meet this constraint", kMostTriesForEach),
                                 "check it against the data, or observe a distribution in its place");
      }
      if (alive.size() == particles_.size()) {
        machine_.replies.resize(replied);
        break;
      }
      alive.push_back(std::move(particle));
      steps.push_back(step);
    }
    const double log_each = run_.log_evidence - std::log(static_cast<double>(tries));
    for (const Reply& reply : machine_.replies) take_(reply, log_each, 1 / static_cast<double>(tries));
    machine_.replies.clear();
    particles_ = std::move(alive);
    for (std::size_t i = 0; i < steps.size(); ++i) log_weights_[i] = log_each + log_count_ + steps[i];
    run_.resampled = true;
  }

  Machine& machine_;
  Rng& rng_;
  const TakeReply& take_;
  std::vector<Particle> particles_;
  std::vector<double> log_weights_;  // Their mean is the evidence so far.
  std::vector<double> shares_;
  double log_count_;
  FilterRun run_;
};

}  // namespace

double Normalise(std::span<const double> log_weights, std::vector<double>& shares) {
  shares.assign(log_weights.size(), 0);
  const double top = std::ranges::max(log_weights);
  if (top == kNever) return top;
  runtime::WithWidest([&] {
    for (std::size_t i = 0; i < shares.size(); i += Number::kWidth) {
      const std::size_t bytes = std::min(shares.size() - i, Number::kWidth) * sizeof(double);
      Number::Pack pack{};
      if (bytes == sizeof(pack))
        __builtin_memcpy(&pack, &log_weights[i], sizeof(pack));
      else
        __builtin_memcpy(&pack, &log_weights[i], bytes);
      pack = kernel::ExpAnywhere(pack - top);
      if (bytes == sizeof(pack))
        __builtin_memcpy(&shares[i], &pack, sizeof(pack));
      else
        __builtin_memcpy(&shares[i], &pack, bytes);
    }
  });
  const double total = std::reduce(shares.begin(), shares.end());
  for (double& share : shares) share *= 1 / total;
  return top + std::log(total / static_cast<double>(shares.size()));
}

void CopyAncestors(std::vector<Particle>& particles, std::span<const std::size_t> ancestors) {
  std::vector<Particle> copies;
  copies.reserve(ancestors.size());
  for (std::size_t i = 0; i < ancestors.size(); ++i) {
    const bool last = i + 1 == ancestors.size() || ancestors[i + 1] != ancestors[i];
    copies.push_back(last ? std::move(particles[ancestors[i]]) : particles[ancestors[i]]);
  }
  particles = std::move(copies);
}

FilterRun RunInLockstep(Machine& machine, Method method, std::int64_t particles, Rng& rng, const TakeReply& take) {
  Ancestry ancestry(particles);
  const csoft::Scoped lanes(machine.lanes, &ancestry);
  const double log_count = std::log(static_cast<double>(particles));
  Particle all = machine.Start();
  Number log_weights = 0;
  std::vector<double> shares(particles, 1 / static_cast<double>(particles));
  FilterRun run;
  machine.replies.clear();
  while (!all.IsDone() && run.log_evidence != kNever) {
    if (method != Method::kImportance && IsUneven(shares)) {
      ancestry.Resample(Systematic(shares, rng));
      std::ranges::fill(shares, 1 / static_cast<double>(particles));
      log_weights = run.log_evidence;
      run.resampled = true;
    }
    const Number step = machine.Advance(all, rng);
    for (std::size_t lane = 0; lane < shares.size() && !machine.replies.empty(); ++lane) {
      if (log_weights[lane] == kNever) continue;
      for (const Reply& reply : machine.replies)
        take({reply.question, reply.occurrence, reply.follows, LaneOf(reply.value, lane)},
             log_weights[lane] - log_count, shares[lane]);
    }
    machine.replies.clear();
    log_weights = log_weights + step;
    run.log_evidence = log_weights.IsShared() ? log_weights[0] : Normalise({log_weights.Data(), shares.size()}, shares);
  }
  return run;
}

FilterRun RunFilter(Machine& machine, Method method, std::int64_t particles, Rng& rng, const TakeReply& take) {
  if (method != Method::kRejection && method != Method::kImportance)
    return Filter(machine, particles, rng, take).Run(method);
  const double share = 1 / static_cast<double>(particles);
  return RunSeparately(
      machine, method == Method::kRejection, particles, rng,
      [&](const Reply& reply, double log_weight, double /*share*/) { take(reply, log_weight, share); });
}

}  // namespace modelc::sampling
