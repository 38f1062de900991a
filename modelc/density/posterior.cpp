#include "modelc/density/posterior.hpp"

#include <fmt/core.h>

#include <numeric>

#include "modelc/runtime/hamiltonian/bridge.hpp"
#include "modelc/runtime/mean_field/chain_statistics.hpp"
#include "modelc/runtime/parallel.hpp"
#include "modelc/sampling/sample.hpp"

namespace modelc::density {
namespace {

using runtime::kChains;

constexpr double kMostRHat = 1.01;
constexpr double kDivergentShare = 0.002;
/// Sampling goes on to these, which are errors of 0.008 standard deviations and of 0.002 in a probability, while that
/// is quick.
constexpr double kEnough = 16'000;
constexpr double kEnoughOfDiscrete = 64'000;
constexpr double kQuickWork = 4e7;
constexpr double kMostNumbers = 1 << 26;
/// At a limit of work or memory, so many effective samples are still an answer: its error is 0.03 standard deviations.
constexpr double kFewest = 1000;

}  // namespace

void Posterior::Spend(double work) {
  if (work < ground::kInfinity) work_ += work;
  if (work_ > most_work_ || work == ground::kInfinity)
    throw ground::OutOfWork(
        where_, "sampling does not settle within its limit of work",
        options_.algorithm == Algorithm::kAutomatic
            ? "name Algorithm::kNoUTurnSampling, which may take 100 times as long, or give the model tighter priors"
            : "give the model tighter priors, or use less data");
}

runtime::LogDensity Posterior::DensityOf(Target& target) {
  return [this, &target](std::span<const double> points, std::span<double> logs, std::span<double> gradients) {
    Spend(CostOfPass(target.summands, points.size()) / (gradients.empty() ? 2 : 1));
    target.summands.Evaluate(points, logs, gradients);
  };
}

std::size_t Posterior::Width() const {
  return sampler_.integral ? sampler_.integral->Kept().size() : sampler_.target->coordinates.all.size();
}

double Posterior::Affordable(std::size_t asked, double more_work) const {
  const double by_work =
      (0.9 * (most_work_ - work_) + count_ * work_of_draw_ * (tempered_ ? 0 : 1)) / (work_of_draw_ + more_work);
  return std::min(by_work, kMostNumbers / kChains / static_cast<double>(std::max({Width(), asked, std::size_t{1}})));
}

Algorithm Posterior::Method() const {
  if (tempered_) return Algorithm::kTemperedSampling;
  return sampler_.laplace ? Algorithm::kLaplaceSampling : Algorithm::kNoUTurnSampling;
}

void Posterior::Extend(int count) {
  if (tempered_) return TemperAll(count);
  const double before = work_;
  const int had = count_;
  runtime::ChainDraws more;
  if (sampler_.laplace && count_ < count) more = DrawByLaplace(count - count_);
  while (sampler_.chains && count_ < count) {
    more = sampler_.chains->Draw(count - count_);
    diverges_ = sampler_.chains->DivergentShare() > kDivergentShare;
    if (!diverges_ || (cares_ >= 2 && !runner_up_.chains)) break;
    if (cares_++ >= 2) {
      sampler_ = std::exchange(runner_up_, {});
      reference_ = {};
      cares_ = 1;
    }
    sampler_.chains->TakeCare();
    draws_ = {};
    count_ = 0;
  }
  for (std::size_t i = 0; i < kChains; ++i)
    draws_.at(i).insert(draws_.at(i).end(), more.at(i).begin(), more.at(i).end());
  if (count > had) work_of_draw_ = (work_ - before) / (count - count_);
  count_ = std::max(count_, count);
}

runtime::ChainDraws Posterior::DrawByLaplace(int count) {
  runtime::ChainDraws draws;
  std::span integral(sampler_.integral.get(), sampler_.integral ? 1 : 0);
  const auto state = std::tie(count, draws, *sampler_.laplace, integral, work_);
  for (journal_.Resume(state); count > 0; journal_.KeepIfDue(state)) {
    sampler_.laplace->Draw(1, draws);
    Spend(sampler_.work_of_surrogate);
    --count;
  }
  journal_.Note(state);
  return draws;
}

void Posterior::TemperAll(int count) {
  const std::size_t size = sampler_.target->coordinates.all.size();
  if (size > kMostTempered)
    throw UnsupportedError(
        where_,
        fmt::format("the model has {} continuous unknowns, and tempering takes at most {}", size, kMostTempered),
        "use the No-U-Turn sampler");
  if (reference_.IsEmpty()) {
    std::vector<double> all;
    for (const std::vector<double>& chain : draws_) all.insert(all.end(), chain.begin(), chain.end());
    reference_.Cover(all, size);
    reference_.Cover(sampler_.prior_points, size);
  }
  if (reference_.IsEmpty()) Spend(ground::kInfinity);
  std::vector<runtime::Population> populations;
  while (populations.size() < kChains)
    populations.push_back({Rng(options_.seed, streams_ + populations.size()), std::vector<double>(count * size)});
  std::array<double, kChains> works{};
  const auto advance = [&](std::int64_t i) {
    runtime::Population& population = populations[i];
    if (population.IsDone()) return;
    Summands summands = sampler_.target->summands;
    summands.threads = 1;
    double work = works.at(i);
    const auto density = [&](std::span<const double> points, std::span<double> logs, std::span<double> /*gradients*/) {
      work += CostOfPass(summands, points.size()) / 2;
      if (work_ + kChains * work > most_work_) Spend(ground::kInfinity);
      summands.Evaluate(points, logs, {});
    };
    do Temper(density, reference_, population);
    while (!population.IsDone() && !journal_.IsDue());
    if (population.log_evidence == -ground::kInfinity) Spend(ground::kInfinity);
    works.at(i) = work;
  };
  const auto state = std::tie(reference_, work_, populations, works);
  for (journal_.Resume(state); !std::ranges::all_of(populations, &runtime::Population::IsDone);
       journal_.KeepIfDue(state))
    runtime::RunTasks(sampler_.target->summands.Shared().Calls() ? 1 : options_.threads, kChains, advance);
  journal_.Note(state);
  streams_ += kChains;
  const double work = std::reduce(works.begin(), works.end());
  Spend(work);
  work_of_draw_ = work / count;
  log_evidences_.clear();
  for (std::size_t i = 0; i < kChains; ++i) {
    draws_.at(i) = std::move(populations[i].points);
    log_evidences_.push_back(populations[i].log_evidence);
  }
  count_ = count;
  tempered_ = true;
  diverges_ = false;
}

ground::Drawn Posterior::Summarise(std::span<const Term> asked, int count) {
  const std::size_t size = Width();
  const std::size_t total = static_cast<std::size_t>(count) * kChains;
  if (static_cast<double>(total * asked.size()) > 2 * kMostNumbers) Spend(ground::kInfinity);
  Replay replay(sites_, sampler_.target.get(), asked);
  Spend(static_cast<double>((replay.Size() + 30 * asked.size()) * count));
  ground::Drawn drawn{std::vector(asked.size(), WeightedSample{std::vector<double>(total),
                                                               std::vector(total, 1 / static_cast<double>(total))}),
                      {.algorithm = Method(),
                       .effective_samples = static_cast<double>(total),
                       .r_hat = 1,
                       .lanes = kChains,
                       .samples = static_cast<std::int64_t>(total)},
                      ground::kUndefined};
  Rng rng(options_.seed, kChains + 1);
  std::vector<double> points(size * kChains);
  const std::vector<Term>& coordinates = sampler_.target->coordinates.all;
  std::vector<double> whole(sampler_.integral ? coordinates.size() * kChains : 0);
  const std::vector<bool> needed = sampler_.integral ? sites_.AncestorsOf(asked) : std::vector<bool>();
  const bool needs_effects =
      sampler_.integral && std::ranges::any_of(sampler_.target->effects, [&](const Coordinates::Normal& effect) {
        return needed[coordinates[effect.coordinate].Latest()];
      });
  for (std::size_t draw = 0; std::cmp_less(draw, count); ++draw) {
    for (std::size_t lane = 0; lane < kChains && size > 0; ++lane)
      std::copy_n(&draws_.at(lane)[draw * size], size, &points[lane * size]);
    if (sampler_.integral) sampler_.integral->Complete(points, whole, needs_effects ? &rng : nullptr);
    replay.Run(sampler_.integral ? whole : points, rng);
    for (std::size_t i = 0; i < asked.size() * kChains; ++i)
      drawn.samples[i / kChains].values[i % kChains * count + draw] =
          replay.Value(i / kChains, static_cast<int>(i % kChains));
  }
  drawn.may_have_missed = replay.MayHaveMissed();

  for (WeightedSample& sample : drawn.samples) {
    const double mean = sample.Mean();
    if (!std::isfinite(sample.Variance()))
      throw ValueError(where_, "in some samples this is infinite or no number", "constrain what it is computed from");
    // Chains that agree on the centre may still differ in their spread.
    runtime::ChainStatistics statistics(2, count / runtime::ChainStatistics::kBatches);
    for (const double value : sample.values) statistics.Add(std::array{value, std::abs(value - mean)}.data(), 2, 2);
    sample.effective_samples = std::min(statistics.EffectiveSamples(0), static_cast<double>(total));
    sample.error = std::sqrt(statistics.Variance(0) / sample.effective_samples);
    InferenceReport& report = drawn.report;
    report.effective_samples =
        std::min({report.effective_samples, sample.effective_samples, 2 * statistics.EffectiveSamples(1)});
    report.r_hat = std::max({report.r_hat, statistics.RHat(0), statistics.RHat(1)});
  }
  return drawn;
}

void Posterior::Forget() {
  started_ = tempered_ = diverges_ = false;
  sampler_ = {};
  runner_up_ = {};
  draws_ = {};
  count_ = 0;
  reference_ = {};
}

void Posterior::CurbGuidedChains() {
  if (!guide_.values.empty() && !has_left_guide_ && !sampler_.had_laplace)
    most_work_ = std::min(most_work_, work_ + guide_.work_of_chains);
}

void Posterior::Begin(double most_work, Location where, Guide guide) {
  if (!started_) guide_ = std::move(guide);
  where_ = where;
  most_work_ = work_ + most_work;
  may_temper_ = guide_.values.empty();
  try {
    Start();
    if (count_ == 0) Extend(kFirstDraws);
  } catch (const ground::OutOfWork&) {
    if (has_left_guide_) return;
    if (!started_) guide_ = {};  // A later call for draws must not be held to the work of a test.
    throw;
  }
}

ground::Drawn Posterior::Sample(std::span<const Term> asked, const Effort& effort, Location where) {
  where_ = where;
  const double quick_until = work_ + kQuickWork;
  most_work_ = work_ + effort.most_work;
  may_temper_ = effort.may_temper;
  if (!probits_) probits_.emplace(sites_);
  const std::vector<bool> needed = sites_.AncestorsOf(asked);
  for (int site = 0; site < std::ssize(needed); ++site) {
    if (!needed[site] || !probits_->Covers(site)) continue;
    // Noise that is asked for cannot be integrated out.
    probits_ = Probits();
    Forget();
  }
  Start();
  if (effort.is_test) CurbGuidedChains();
  const std::size_t size = sampler_.target->coordinates.all.size();
  const auto rounded = [](double count) { return static_cast<int>(std::ceil(count / 16)) * 16; };
  const int first =
      options_.samples > 0 ? std::max(32, rounded(static_cast<double>(options_.samples) / kChains)) : kFirstDraws;
  if (count_ == 0 || (count_ < first && options_.algorithm == Algorithm::kAutomatic && !tempered_))
    Extend(options_.algorithm == Algorithm::kTemperedSampling ? kFirstDraws : first);
  if (!tempered_ && size > 0 && options_.algorithm == Algorithm::kTemperedSampling) TemperAll(first);
  const bool discrete =
      std::ranges::any_of(asked, [](const Term& term) { return !term.IsDiffuse() && term.High() < ground::kInfinity; });
  // The next draws cost about as much as the latest did, even if those were for an earlier question.
  // But those of a surrogate may cost far less than their summary, so each question takes only as many as it needs.
  const auto are_cheap = [&] { return sampler_.work_of_surrogate > 0 && !tempered_; };
  int count = are_cheap() ? std::min(count_, first) : count_;
  for (double before = work_ - (effort.is_test ? 0 : count * work_of_draw_ / 2);;) {
    const double before_summary = work_;
    ground::Drawn drawn = Summarise(asked, count);
    const double affordable = Affordable(asked.size(), (work_ - before_summary) / count);
    InferenceReport& report = drawn.report;
    // Half chains that differ by chance alone make this about 16.
    const double gap = (report.r_hat * report.r_hat - 1) * report.effective_samples;
    const bool modes_differ = effort.is_test && are_apart_ && !tempered_ && gap > 48;
    report.converged =
        report.r_hat <= kMostRHat && report.effective_samples >= effort.least_effective && !diverges_ && !modes_differ;
    if (options_.samples > 0 && options_.algorithm != Algorithm::kAutomatic) return drawn;
    if (count >= 2 * kFirstDraws && LeaveLaplace(report)) {
      Extend(count = first);
      continue;
    }
    const double enough =
        std::max(effort.least_effective, effort.thoroughness * (discrete ? kEnoughOfDiscrete : kEnough));
    const double numbers = static_cast<double>(report.samples) * static_cast<double>(std::max(Width(), asked.size()));
    const bool is_slow =
        work_ + 2 * (work_ - std::exchange(before, work_)) > quick_until || numbers * 16 > kMostNumbers;
    if (report.converged && (report.effective_samples >= enough || is_slow || options_.samples > 0)) return drawn;

    // Chains that stay far apart are in separate modes, which only tempering can weigh.
    const bool is_far = report.r_hat > 1.2 && count >= 2 * kFirstDraws;
    are_apart_ |= is_far;
    const bool is_stuck = diverges_ || is_far || modes_differ || (report.r_hat > 1.03 && count >= 16 * kFirstDraws);
    if (is_stuck && !tempered_ && effort.may_temper && options_.algorithm == Algorithm::kAutomatic &&
        size <= kMostTempered && FindFlatPrior() == nullptr) {
      TemperAll(count = 4 * kFirstDraws);
    } else if ((is_stuck && !tempered_) || (affordable < 1.2 * count && report.r_hat > 1.2)) {
      throw ConvergenceError(where,
                             diverges_
                                 ? "the sampler's trajectories diverge, so it cannot reach all of the posterior"
                                 : fmt::format("the chains disagree about this, with an R-hat of {:.3g}", report.r_hat),
                             "give the model proper and tighter priors, and put any interchangeable parts in an order");
    } else if (affordable < 1.2 * count) {
      if (report.effective_samples < std::min(kFewest, effort.least_effective) || report.r_hat > 1.03)
        Spend(ground::kInfinity);
      return drawn;
    } else {
      const double wanted = report.converged ? enough : effort.least_effective;
      const double growth =
          std::clamp(1.15 * wanted / report.effective_samples, 1.5, is_slow || report.r_hat > 1.05 ? 2.0 : 4.0);
      count = rounded(std::min(count * growth, affordable - 15));
      Extend(count);
      if (!are_cheap()) count = count_;
    }
  }
}

ground::Drawn Posterior::Evidence(const Effort& effort, Location where) {
  constexpr double kPrecise = 0.012;
  where_ = where;
  most_work_ = work_ + effort.most_work;
  may_temper_ = effort.may_temper;
  const double quick_until = work_ + 8 * kQuickWork;
  if (const ground::Site* flat = FindFlatPrior())
    throw QueryError(flat->where, "this prior is improper, so the model has no evidence", "give it a proper one");
  Start();
  ground::Drawn drawn{{},
                      {.algorithm = Algorithm::kTemperedSampling, .converged = true, .lanes = kChains, .samples = 1}};
  if (sampler_.target->log_density.IsKnown()) {
    drawn.log_evidence = sampler_.target->log_density.value;
    return drawn;
  }
  if (count_ == 0) Extend(kFirstDraws);
  const auto is_precise = [&](const std::vector<double>& estimates, int count, double next_work) {
    std::tie(drawn.log_evidence, drawn.report.log_evidence_error) = sampling::PoolEvidence(estimates);
    drawn.report.samples = std::int64_t{count} * kChains;
    const double error = drawn.report.log_evidence_error;
    return error <= kPrecise || (error <= 2 * kPrecise && work_ + next_work > quick_until) ||
           (error < 0.5 && work_ + next_work > most_work_);
  };
  for (int count = kFirstDraws; sampler_.laplace && !tempered_ && !sampler_.has_twins; count = 2 * count_) {
    Extend(count);
    drawn.report.algorithm = Method();
    if (is_precise(sampler_.laplace->LogEvidences(), count_, count_ * work_of_draw_)) return drawn;
  }
  constexpr double kOneMode = 1.05;
  for (int count = 4 * kFirstDraws;
       !tempered_ && !sampler_.has_twins && options_.algorithm != Algorithm::kTemperedSampling; count = 2 * count_) {
    const double before = work_;
    Extend(count);
    const std::vector<Term>& coordinates = sampler_.target->coordinates.all;
    if (diverges_ || Summarise(coordinates, count_).report.r_hat > kOneMode) break;
    drawn.report.algorithm = Method();
    const std::vector<double> estimates = runtime::Bridge(DensityOf(*sampler_.target), draws_, coordinates.size(),
                                                          coordinates.size() <= kMostDense, rng_);
    if (is_precise(estimates, count_, 2 * (work_ - before))) return drawn;
    if (2.0 * count_ * kChains * static_cast<double>(coordinates.size()) > kMostNumbers) Spend(ground::kInfinity);
  }
  drawn.report.algorithm = Algorithm::kTemperedSampling;
  // The draws that answer other questions stay as they are.
  const csoft::Scoped draws(draws_, draws_);
  const csoft::Scoped kept_count(count_, count_);
  const csoft::Scoped tempered(tempered_, tempered_);
  const csoft::Scoped diverges(diverges_, diverges_);
  for (int count = 2 * kFirstDraws;; count *= 4) {
    const double before = work_;
    TemperAll(count);
    if (is_precise(log_evidences_, count, 4 * (work_ - before))) return drawn;
  }
}

}  // namespace modelc::density
