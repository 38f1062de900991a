// Decides how many samples to take, and whether they can be believed.

#include "modelc/sampling/sample.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "modelc/runtime/parallel.hpp"
#include "modelc/sampling/chain.hpp"
#include "modelc/sampling/tally.hpp"

namespace modelc::sampling {
namespace {

constexpr std::int64_t kBatches = 16;
constexpr std::int64_t kChains = 4;
/// With no count given, sampling goes on to this many, which is an error of 0.02 standard deviations.
constexpr double kEnough = 2500;
constexpr double kEnoughOfChains = 400;
/// Fewer than this are no answer.
constexpr double kFewest = 20;
constexpr std::int64_t kMostSamples = std::int64_t{1} << 20;
constexpr std::int64_t kMostSteps = std::int64_t{1} << 17;

constexpr std::int64_t kFirstSamples = 4096;

Algorithm MethodOf(const EngineOptions& options) {
  return options.algorithm == Algorithm::kAutomatic ? Algorithm::kParticleFilter : options.algorithm;
}
bool Delays(Algorithm method) {
  return method != Algorithm::kRejectionSampling && method != Algorithm::kBootstrapFilter;
}

/// Returns the log evidence.
double RunInto(Tally& tally, Filter& filter) {
  filter.Run([&](const Reply& reply, double log_weight, double share) { tally.Add(reply, log_weight, share); });
  tally.Lose(filter.Lost());
  if (filter.HasResampled()) tally.Correlate();
  return filter.LogEvidence();
}

/// Throws unless the samples are an answer. With `enough` they have converged.
Answer Accept(Tally::Outcome outcome, csoft::SamplingReport report, Location last_refusal, double enough) {
  if (report.log_evidence == -dist::kInfinity) {
    throw ContradictionError(
        last_refusal, fmt::format("none of {} runs gets past this", report.samples),
        "check it against the data. For a real, observe its distribution in place of a constraint");
  }
  if (outcome.effective_samples < std::min(kFewest, static_cast<double>(report.samples) / 2)) {
    throw ConvergenceError(outcome.weakest,
                           fmt::format("{} samples are worth only {:.1f} independent ones here", report.samples,
                                       outcome.effective_samples),
                           report.method >= Algorithm::kParticleMetropolis
                               ? "take more samples"
                               : "take more samples, or learn the parameters by particle marginal Metropolis-Hastings");
  }
  report.effective_samples = std::min(outcome.effective_samples, static_cast<double>(report.samples));
  for (csoft::Series& series : outcome.results) {
    series.report.converged = outcome.effective_samples >= enough;
    series.report.effective_samples =
        std::ranges::min(series.samples, {}, &WeightedSample::effective_samples).effective_samples;
  }
  return {std::move(outcome.results), std::move(report)};
}

/// Follows one run to its end, whatever its weight.
void Trace(Machine& machine, std::uint64_t seed, std::vector<csoft::TraceLine>& lines) {
  const csoft::Scoped tracing(machine.trace, &lines);
  Rng rng(seed);
  Particle particle = machine.Start();
  while (!particle.IsDone() && !machine.Advance(particle, rng).Is(-dist::kInfinity)) machine.replies.clear();
  machine.replies.clear();
}

/// Batches that run side by side each have a machine and a tally of their own, and so share nothing that changes.
class Sampler {
 public:
  /// The `machine` has traced one run.
  Sampler(const Job& job, Machine& machine, csoft::SamplingReport& report)
      : job_(job), machine_(machine), report_(report), run_work_(static_cast<double>(machine.work)) {}

  bool IsChain() const { return report_.method >= Algorithm::kParticleMetropolis; }

  Tally::Outcome Run(std::int64_t samples) {
    if (!report_.lockstep) return RunBatches(samples);
    try {
      return RunBatches(samples);
    } catch (const Diverges&) {
      report_.lockstep = false;
    } catch (const Error&) {
      report_.lockstep = false;
    }
    return RunBatches(samples);
  }

  Tally::Outcome RunBatches(std::int64_t samples) {
    const std::int64_t batches = std::min(kBatches, samples);
    const int threads = CountThreads(samples);
    const std::int64_t width = std::min(IsChain() ? kChains : threads, batches);
    while (std::ssize(others_) + 1 < width) AddMachine();
    Tally tally(machine_);
    std::vector<double> log_evidences(IsChain() ? 0 : batches);
    for (std::int64_t first = 0; first < batches; first += width) {
      job_.on_batch(samples * first / batches, samples);
      std::vector<Tally> tallies;
      for (std::int64_t i = 0; i < std::min(width, batches - first); ++i)
        tallies.emplace_back(MachineAt(i)).StartBatch();
      runtime::RunTasks(threads, std::ssize(tallies), [&](std::int64_t i) {
        const std::int64_t batch = first + i;
        const std::int64_t count = samples * (batch + 1) / batches - samples * batch / batches;
        const auto run = [&] {
          MachineAt(i).replies.clear();
          MachineAt(i).last_refusal = {};
          if (IsChain()) return RunChain(i, count, tallies[i]);
          Filter filter(MachineAt(i), report_.method, count, Rng(job_.options.seed, streams_ + batch + 1),
                        report_.lockstep ? Filter::Lockstep::kOrThrow : Filter::Lockstep::kNever);
          log_evidences[batch] = RunInto(tallies[i], filter);
        };
        threads > 1 ? csoft::Deeply(run) : run();
      });
      for (std::int64_t i = 0; i < std::ssize(tallies); ++i) {
        tally.Append(std::move(tallies[i]));
        if (MachineAt(i).last_refusal.line > 0) last_refusal = MachineAt(i).last_refusal;
      }
    }
    streams_ += batches;
    report_.samples = samples;
    report_.log_evidence = report_.log_evidence_error = std::nan("");
    if (!log_evidences.empty())
      std::tie(report_.log_evidence, report_.log_evidence_error) = PoolEvidence(log_evidences);
    numbers_ = tally.Numbers();
    return std::move(tally).Finish();
  }

  /// The effective samples that are worth another round. Fewer will do where the answers are so many that theirs fill
  /// much memory.
  double Goal(double enough) const {
    constexpr std::size_t kMany = 4'000'000;
    constexpr double kEnoughOfMany = 1000;
    return numbers_ > kMany ? std::min(enough, kEnoughOfMany) : enough;
  }

  /// Whether another round, of so many times the size, is within the limits.
  bool CanGrow(double factor) const {
    constexpr double kMostKept = 1 << 26;
    return static_cast<double>(report_.samples) * factor <=
               2.0 * static_cast<double>(IsChain() ? kMostSteps : kMostSamples) &&
           static_cast<double>(numbers_) * factor <= kMostKept;
  }

  Location last_refusal;

 private:
  /// The user's own functions stay on one thread.
  int CountThreads(std::int64_t samples) const {
    constexpr double kLeastWork = 3e6;
    const double work = run_work_ * static_cast<double>(samples) * (IsChain() ? 32 : report_.lockstep ? 0.1 : 1);
    return work < kLeastWork || !job_.syntax.calls.empty() ? 1 : runtime::CountThreads(job_.options.threads);
  }

  Machine& MachineAt(std::int64_t i) { return i == 0 ? machine_ : others_[i - 1]; }

  void AddMachine() {
    Machine& other = others_.emplace_back(job_.syntax, job_.places, job_.inputs);
    other.delays = machine_.delays;
    std::vector<csoft::TraceLine> lines;
    Trace(other, job_.options.seed, lines);
  }

  void RunChain(std::int64_t number, std::int64_t steps, Tally& tally) {
    std::optional<Chain>& chain = chains_.at(number);
    if (!chain) chain.emplace(MachineAt(number), report_.method, Rng(job_.options.seed, number + 1));
    tally.Correlate();
    for (std::int64_t step = 0; step < steps; ++step) {
      for (const Reply& reply : chain->Step()) tally.Add(reply, 0, 1 / static_cast<double>(steps));
    }
  }

  const Job& job_;
  Machine& machine_;
  csoft::SamplingReport& report_;
  double run_work_;
  std::deque<Machine> others_;
  std::uint64_t streams_ = 0;
  std::array<std::optional<Chain>, kChains> chains_;
  std::size_t numbers_ = 0;
};

}  // namespace

std::pair<double, double> PoolEvidence(std::vector<double> logs) {
  const auto deviation = [](const std::vector<double>& all) {
    const auto count = static_cast<double>(all.size());
    return std::sqrt(WeightedSample{all, std::vector(all.size(), 1 / count)}.Variance() * count / (count - 1));
  };
  std::vector<double> shares;
  const double log_evidence = Normalise(logs, shares);
  const double error = deviation(shares) * std::sqrt(static_cast<double>(shares.size()));
  // A mean that one or two estimates carry is as unsure as one of them.
  std::erase(logs, -dist::kInfinity);
  return {log_evidence, error > 0.5 && logs.size() > 1 ? std::max(error, deviation(logs)) : error};
}

std::optional<Answer> Sample(const Job& job, double most_work) {
  const EngineOptions& options = job.options;
  Machine machine(job.syntax, job.places, job.inputs);
  csoft::SamplingReport report{.method = MethodOf(options), .lockstep = HasLockstep(MethodOf(options))};
  machine.delays = Delays(report.method);
  Trace(machine, options.seed, report.trace);
  const std::int64_t first = options.samples > 0 ? options.samples : kFirstSamples;
  const auto run_work = static_cast<double>(machine.work);
  if (run_work * static_cast<double>(first) > most_work) return std::nullopt;

  Sampler sampler(job, machine, report);
  const double enough = sampler.IsChain() ? kEnoughOfChains : kEnough;
  Tally::Outcome outcome = sampler.Run(first);
  const auto is_dead = [&] { return report.log_evidence == -dist::kInfinity; };
  while (options.samples == 0 && (outcome.effective_samples < sampler.Goal(enough) || is_dead())) {
    const double shortfall = is_dead() ? dist::kInfinity : sampler.Goal(enough) / outcome.effective_samples;
    const double factor = std::clamp(1.5 * shortfall, 2.0, 8.0);
    // Where a cheaper method has already failed, runs that all fail too are not worth repeating.
    if (is_dead() && (most_work < dist::kInfinity || report.samples >= kMostSamples / 4)) break;
    if (!sampler.CanGrow(factor) || (run_work * static_cast<double>(report.samples) * factor > most_work)) break;
    outcome = {};  // Its memory is needed.
    outcome = sampler.Run(static_cast<std::int64_t>(static_cast<double>(report.samples) * factor));
  }
  return Accept(std::move(outcome), std::move(report), sampler.last_refusal, options.samples > 0 ? 0 : enough);
}

Stream::Stream(Machine& machine, const EngineOptions& options)
    : machine_(&machine),
      report_{.method = MethodOf(options),
              .reason = "its data is a stream",
              .samples = options.samples > 0 ? options.samples : kFirstSamples} {
  if (report_.method < Algorithm::kBootstrapFilter || report_.method > Algorithm::kParticleFilter)
    throw ValueError({}, "only a particle filter can take a stream", "name one, or leave the algorithm out");
  const std::int64_t batches = std::min(kBatches, report_.samples);
  for (std::int64_t batch = 0; batch < batches; ++batch) {
    filters_.emplace_back(machine, report_.method, (report_.samples + batch) / batches, Rng(options.seed, batch + 1),
                          HasLockstep(report_.method) ? Filter::Lockstep::kOrPart : Filter::Lockstep::kNever);
  }
}

Answer Stream::Step(Machine& machine) {
  machine.delays = Delays(report_.method);
  Tally tally(machine);
  std::vector<double> log_evidences;
  std::vector<Filter> next;
  for (const Filter& filter : filters_) {
    next.push_back(filter.Copy());
    if (&machine != machine_) next.back().Continue(machine);
    tally.StartBatch();
    log_evidences.push_back(RunInto(tally, next.back()));
  }
  std::tie(report_.log_evidence, report_.log_evidence_error) = PoolEvidence(std::move(log_evidences));
  report_.lockstep = std::ranges::all_of(next, &Filter::IsInLockstep);
  Answer answer = Accept(std::move(tally).Finish(), report_, machine.last_refusal, 0);
  filters_ = std::move(next);
  machine_ = &machine;
  return answer;
}

}  // namespace modelc::sampling
