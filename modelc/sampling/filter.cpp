#include "modelc/sampling/filter.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "modelc/sampling/lanes.hpp"

namespace modelc::sampling {
namespace {

constexpr double kNever = -dist::kInfinity;

/// Whether the effective number of particles is below half.
bool IsUneven(std::span<const double> shares) {
  return 2 * runtime::EffectiveNumber(shares) < static_cast<double>(shares.size());
}

}  // namespace

Filter::Filter(Machine& machine, Algorithm method, std::int64_t count, Rng rng, Lockstep lockstep)
    : machine_(&machine),
      method_(method),
      rng_(rng),
      parts_(lockstep == Lockstep::kOrPart),
      ancestry_(lockstep != Lockstep::kNever ? std::make_shared<Ancestry>(count) : nullptr),
      particles_(ancestry_ || method <= Algorithm::kImportanceSampling ? 1 : count, machine.Start()),
      log_weights_(count),
      shares_(count, 1 / static_cast<double>(count)),
      log_count_(std::log(static_cast<double>(count))) {}

Filter Filter::Copy() const {
  Filter copy = *this;
  if (!ancestry_) return copy;
  copy.ancestry_ = std::make_shared<Ancestry>(shares_.size());
  copy.particles_[0].ChangeNumbers([&](const Number& number) { return number.In(*copy.ancestry_); });
  return copy;
}

void Filter::Run(const TakeReply& take) {
  machine_->replies.clear();
  for (Particle& particle : particles_) particle.waits = false;
  if (ancestry_) RunInLockstep(take);
  if (!ancestry_) method_ <= Algorithm::kImportanceSampling ? RunSeparately(take) : RunOneByOne(take);
}

double Filter::Lost() const {
  const bool separate = !ancestry_ && method_ <= Algorithm::kImportanceSampling;
  return separate
             ? static_cast<double>(std::ranges::count(log_weights_, kNever)) / static_cast<double>(log_weights_.size())
             : 0;
}

void Filter::Continue(Machine& machine) {
  machine_ = &machine;
  for (Particle& particle : particles_) {
    if (particle.waits) particle = machine.Continue(std::move(particle));
  }
}

// Each run by itself, so that memory does not grow with their number.
void Filter::RunSeparately(const TakeReply& take) {
  const bool rejects = method_ == Algorithm::kRejectionSampling;
  Particle particle;
  for (double& log_weight : log_weights_) {
    for (particle = particles_[0]; !particle.IsDone() && log_weight != kNever;) {
      double step = machine_->Advance(particle, rng_).Shared();
      for (const Reply& reply : machine_->replies) take(reply, log_weight - log_count_, shares_[0]);
      machine_->replies.clear();
      if (rejects && (machine_->met_density || step > 0)) {
        throw UnsupportedError(machine_->last_weighed,
                               "rejection sampling cannot observe a real, whose density has no known bound",
                               "use importance sampling or a particle filter");
      }
      if (rejects && step != 0) step = std::log(rng_.Uniform()) < step ? 0 : kNever;
      log_weight += step;
    }
  }
  log_evidence_ = Normalise(log_weights_, shares_);
}

void Filter::RunInLockstep(const TakeReply& take) {
  const csoft::Scoped lanes(machine_->lanes, ancestry_.get());
  while (particles_[0].CanGoOn() && log_evidence_ != kNever) {
    if (method_ != Algorithm::kImportanceSampling && IsUneven(shares_)) Resample(shares_, {});
    particles_[0].Tidy(ancestry_.get());
    const Particle before = parts_ ? particles_[0] : Particle();
    Number step;
    try {
      step = machine_->Advance(particles_[0], rng_);
    } catch (const Diverges&) {
      if (!parts_) throw;
      return Part(before);
    } catch (const Error&) {
      if (!parts_) throw;
      return Part(before);
    }
    for (const Reply& reply : machine_->replies) {
      for (std::size_t lane = 0; lane < shares_.size(); ++lane) {
        if (log_weights_[lane] == kNever) continue;
        take({reply.question, reply.occurrence, reply.follows, LaneOf(reply.value, lane)},
             log_weights_[lane] - log_count_, shares_[lane]);
      }
    }
    machine_->replies.clear();
    if (step.IsShared()) {
      for (double& log_weight : log_weights_) log_weight += step[0];
      log_evidence_ += step[0];
    } else {
      std::transform(log_weights_.begin(), log_weights_.end(), step.Data(), log_weights_.begin(), std::plus());
      log_evidence_ = Normalise(log_weights_, shares_);
    }
  }
}

void Filter::Part(const Particle& all) {
  machine_->replies.clear();
  particles_.clear();
  for (std::size_t lane = 0; lane < shares_.size(); ++lane)
    particles_.emplace_back(all).ChangeNumbers([&](const Number& number) { return number[lane]; });
  ancestry_.reset();
}

void Filter::RunOneByOne(const TakeReply& take) {
  for (bool first = true;; first = false) {
    log_evidence_ = Normalise(log_weights_, shares_);
    bool going = false;
    for (std::size_t i = 0; i < particles_.size(); ++i) going |= shares_[i] > 0 && particles_[i].CanGoOn();
    if (!going) return;
    if (method_ == Algorithm::kAliveFilter) {
      StepAlive(take);
      continue;
    }
    if (method_ == Algorithm::kAuxiliaryFilter && (!first || log_evidence_ != 0)) {
      LookAhead();
    } else if (IsUneven(shares_)) {
      Resample(shares_, {});
    }
    Step(take);
  }
}

void Filter::Resample(const std::vector<double>& chances, std::span<const double> log_favours) {
  std::vector<std::uint32_t> ancestors = runtime::Systematic(chances, rng_);
  if (!ancestry_) CopyAncestors(particles_, ancestors);
  std::ranges::fill(log_weights_, log_evidence_);
  for (std::size_t i = 0; i < log_favours.size(); ++i) log_weights_[i] -= log_favours[ancestors[i]];
  std::ranges::fill(shares_, 1 / static_cast<double>(shares_.size()));
  if (ancestry_) ancestry_->Resample(std::move(ancestors));
  resampled_ = true;
}

// Tries each particle's next step on a copy, and favours those that do well. Half the favour is even, so that one
// unlucky trial cannot make a weight large.
void Filter::LookAhead() {
  std::vector<double> trials(particles_.size(), kNever);
  for (std::size_t i = 0; i < particles_.size(); ++i) {
    Particle copy = particles_[i];
    if (shares_[i] > 0) trials[i] = log_weights_[i] + machine_->Advance(copy, rng_).Shared();
  }
  machine_->replies.clear();
  std::vector<double> chances;
  if (Normalise(trials, chances) == kNever) chances = shares_;
  for (std::size_t i = 0; i < chances.size(); ++i) {
    chances[i] = (chances[i] + shares_[i]) / 2;
    trials[i] = std::log(chances[i] / shares_[i]);
  }
  if (IsUneven(shares_) || IsUneven(chances)) Resample(chances, trials);
}

void Filter::Step(const TakeReply& take) {
  for (std::size_t i = 0; i < particles_.size(); ++i) {
    if (log_weights_[i] == kNever) continue;
    const double step = machine_->Advance(particles_[i], rng_).Shared();
    particles_[i].Tidy(nullptr);
    for (const Reply& reply : machine_->replies)
      take(reply, log_weights_[i] - log_count_, std::exp(log_weights_[i] - log_count_ - log_evidence_));
    machine_->replies.clear();
    log_weights_[i] += step;
  }
}

// Tries new ancestors until one more than all have survived. Leaving that last one out keeps the evidence unbiased.
void Filter::StepAlive(const TakeReply& take) {
  constexpr std::size_t kMostTriesForEach = 10'000;
  const Lottery lottery(shares_);
  std::vector<Particle> alive;
  std::vector<double> steps;
  std::size_t tries = 0;
  for (;; ++tries) {
    Particle particle = particles_[lottery.Draw(rng_)];
    const std::size_t replied = machine_->replies.size();
    const double step = machine_->Advance(particle, rng_).Shared();
    if (step == kNever) {
      if (tries < kMostTriesForEach * (alive.size() + 100)) continue;
      throw ContradictionError(machine_->last_refusal,
                               fmt::format("fewer than 1 in {} runs meet this constraint", kMostTriesForEach),
                               "check it against the data, or observe a distribution in its place");
    }
    if (alive.size() == particles_.size()) {
      machine_->replies.resize(replied);
      break;
    }
    alive.emplace_back(std::move(particle)).Tidy(nullptr);
    steps.push_back(step);
  }
  const double log_each = log_evidence_ - std::log(static_cast<double>(tries));
  for (const Reply& reply : machine_->replies) take(reply, log_each, 1 / static_cast<double>(tries));
  machine_->replies.clear();
  particles_ = std::move(alive);
  for (std::size_t i = 0; i < steps.size(); ++i) log_weights_[i] = log_each + log_count_ + steps[i];
  resampled_ = true;
}

Lottery::Lottery(std::span<const double> shares) : cumulative_(shares.size()) {
  std::inclusive_scan(shares.begin(), shares.end(), cumulative_.begin());
}

std::uint32_t Lottery::Draw(Rng& rng) const {
  return std::ranges::lower_bound(cumulative_, rng.Uniform() * cumulative_.back()) - cumulative_.begin();
}

bool HasLockstep(Algorithm method) {
  return method == Algorithm::kImportanceSampling || method == Algorithm::kBootstrapFilter ||
         method == Algorithm::kParticleFilter;
}

void CopyAncestors(std::vector<Particle>& particles, std::vector<std::uint32_t>& ancestors) {
  std::vector<bool> survives(particles.size());
  std::vector<std::uint32_t> extra;
  for (const std::uint32_t ancestor : ancestors) {
    if (survives[ancestor]) extra.push_back(ancestor);
    survives[ancestor] = true;
  }
  for (std::uint32_t i = 0; i < particles.size(); ++i) {
    ancestors[i] = survives[i] ? i : extra.back();
    if (survives[i]) continue;
    particles[i] = particles[extra.back()];
    extra.pop_back();
  }
}

}  // namespace modelc::sampling
