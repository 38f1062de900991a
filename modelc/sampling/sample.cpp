// Decides how many samples to take, and whether they can be believed.

#include "modelc/sampling/sample.hpp"

#include <fmt/core.h>

#include <cmath>

#include "modelc/sampling/chain.hpp"

namespace modelc::sampling {
namespace {

using csoft::Method;

constexpr std::int64_t kBatches = 16;
constexpr std::int64_t kChains = 4;
/// With no count given, sampling goes on to this many, which is an error of 0.02 standard deviations.
constexpr double kEnough = 2500;
constexpr double kEnoughOfChains = 400;
/// Fewer than this are no answer.
constexpr double kFewest = 20;
constexpr std::int64_t kMostSamples = std::int64_t{1} << 22;
constexpr std::int64_t kMostSteps = std::int64_t{1} << 17;

class Sampler {
 public:
  Sampler(Machine& machine, std::uint64_t seed, csoft::SamplingReport& report,
          const std::function<void(std::int64_t, std::int64_t)>& on_batch)
      : machine_(machine), seed_(seed), report_(report), on_batch_(on_batch) {}

  bool IsChain() const { return report_.method >= Method::kParticleMetropolis; }

  Tally::Outcome Run(std::int64_t samples) {
    if (!report_.lockstep) return RunBatches(samples);
    try {
      return RunBatches(samples);
    } catch (const Diverges&) {
      report_.lockstep = false;
    } catch (const Error&) {
      report_.lockstep = false;
    }
    machine_.replies.clear();
    return RunBatches(samples);
  }

  Tally::Outcome RunBatches(std::int64_t samples) {
    const std::int64_t batches = std::min(kBatches, samples);
    Tally tally(machine_);
    std::vector<double> log_evidences;
    for (std::int64_t batch = 0; batch < batches; ++batch) {
      const std::int64_t done = samples * batch / batches;
      const std::int64_t count = samples * (batch + 1) / batches - done;
      on_batch_(done, samples);
      tally.StartBatch();
      if (IsChain()) {
        if (std::ssize(chains_) <= batch % kChains)
          chains_.emplace_back(machine_, report_.method, Rng(seed_, ++streams_));
        tally.Correlate();
        for (std::int64_t step = 0; step < count; ++step) {
          for (const Reply& reply : chains_[batch % kChains].Step())
            tally.Add(reply, 0, 1 / static_cast<double>(count));
        }
        continue;
      }
      Rng rng(seed_, ++streams_);
      const FilterRun run = (report_.lockstep ? RunInLockstep : RunFilter)(
          machine_, report_.method, count, rng,
          [&](const Reply& reply, double log_weight, double share) { tally.Add(reply, log_weight, share); });
      if (run.resampled) tally.Correlate();
      log_evidences.push_back(run.log_evidence);
    }
    report_.samples = samples;
    report_.log_evidence = report_.log_evidence_error = std::nan("");
    if (!log_evidences.empty()) NoteEvidence(log_evidences);
    numbers_ = tally.Numbers();
    return std::move(tally).Finish();
  }

  /// Whether another round, of so many times the size, is within the limits.
  bool CanGrow(double factor) const {
    constexpr double kMostKept = 1 << 26;
    return report_.samples < (IsChain() ? kMostSteps : kMostSamples) &&
           static_cast<double>(numbers_) * factor <= kMostKept;
  }

 private:
  void NoteEvidence(const std::vector<double>& log_evidences) {
    std::vector<double> shares;
    report_.log_evidence = Normalise(log_evidences, shares);
    const auto count = static_cast<double>(shares.size());
    double squares = 0;
    for (const double share : shares) squares += (share * count - 1) * (share * count - 1);
    report_.log_evidence_error = std::sqrt(squares / (count * (count - 1)));
  }

  Machine& machine_;
  std::uint64_t seed_;
  csoft::SamplingReport& report_;
  const std::function<void(std::int64_t, std::int64_t)>& on_batch_;
  std::uint64_t streams_ = 0;
  std::vector<Chain> chains_;
  std::size_t numbers_ = 0;
};

/// Follows one run to its end, whatever its weight.
void Trace(Machine& machine, std::uint64_t seed, std::vector<csoft::TraceLine>& lines) {
  const csoft::Scoped tracing(machine.trace, &lines);
  Rng rng(seed);
  Particle particle = machine.Start();
  while (!particle.IsDone() && !machine.Advance(particle, rng).Is(-dist::kInfinity)) machine.replies.clear();
  machine.replies.clear();
}

}  // namespace

std::optional<Answer> Sample(const Job& job, double most_work) {
  const csoft::SamplingOptions& options = job.options;
  csoft::SamplingReport report;
  constexpr std::int64_t kMostGiven = 1'000'000'000;
  if (options.samples < 0 || options.samples > kMostGiven)
    throw ValueError({}, fmt::format("{} samples cannot be taken", options.samples),
                     fmt::format("give 1 to {}, or leave it out", kMostGiven));
  Machine machine(job.syntax, job.places, job.inputs);
  report.method = options.method == Method::kAutomatic ? Method::kRaoBlackwellised : options.method;
  machine.delays = report.method != Method::kRejection && report.method != Method::kBootstrap;
  report.lockstep = report.method == Method::kImportance || report.method == Method::kBootstrap ||
                    report.method == Method::kRaoBlackwellised;
  Trace(machine, job.seed, report.trace);
  const std::int64_t first = options.samples > 0 ? options.samples : 4096;
  const auto run_work = static_cast<double>(machine.work);
  if (run_work * static_cast<double>(first) > most_work) return std::nullopt;

  Sampler sampler(machine, job.seed, report, job.on_batch);
  const double enough = sampler.IsChain() ? kEnoughOfChains : kEnough;
  Tally::Outcome outcome = sampler.Run(first);
  const auto is_dead = [&] { return report.log_evidence == -dist::kInfinity; };
  while (options.samples == 0 && (outcome.effective_samples < enough || is_dead())) {
    const double factor = std::clamp(is_dead() ? dist::kInfinity : 1.5 * enough / outcome.effective_samples, 2.0, 8.0);
    if (!sampler.CanGrow(factor) || (run_work * static_cast<double>(report.samples) * factor > most_work)) break;
    outcome = sampler.Run(static_cast<std::int64_t>(static_cast<double>(report.samples) * factor));
  }
  if (is_dead()) {
    throw ContradictionError(
        machine.last_refusal, fmt::format("none of {} runs gets past this", report.samples),
        "check it against the data. For a real, observe its distribution in place of a constraint");
  }
  if (outcome.effective_samples < std::min(kFewest, static_cast<double>(report.samples) / 2)) {
    throw ConvergenceError(outcome.weakest,
                           fmt::format("{} samples are worth only {:.1f} independent ones here", report.samples,
                                       outcome.effective_samples),
                           sampler.IsChain()
                               ? "take more samples"
                               : "take more samples, or learn the parameters by particle marginal Metropolis-Hastings");
  }
  report.effective_samples = std::min(outcome.effective_samples, static_cast<double>(report.samples));
  for (csoft::Series& series : outcome.results) {
    series.report.converged = options.samples > 0 || outcome.effective_samples >= enough;
    series.report.effective_samples =
        std::ranges::min(series.samples, {}, &csoft::WeightedSample::effective_samples).effective_samples;
  }
  return Answer{std::move(outcome.results), std::move(report)};
}

}  // namespace modelc::sampling
