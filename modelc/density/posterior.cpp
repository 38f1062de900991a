#include "modelc/density/posterior.hpp"

#include <fmt/core.h>

#include <functional>
#include <numeric>

#include "modelc/runtime/hamiltonian/bridge.hpp"
#include "modelc/runtime/mean_field/chain_statistics.hpp"
#include "modelc/runtime/parallel.hpp"
#include "modelc/sampling/sample.hpp"

namespace modelc::density {
namespace {

using runtime::kChains;

constexpr int kFirstDraws = 256;
constexpr double kMostRHat = 1.01;
constexpr double kDivergentShare = 0.002;
/// Sampling goes on to these, which are errors of 0.008 standard deviations and of 0.002 in a probability, while that
/// is quick.
constexpr double kEnough = 16'000;
constexpr double kEnoughOfDiscrete = 64'000;
constexpr double kQuickWork = 4e7;
constexpr std::size_t kMostTempered = 64;
constexpr std::size_t kMostDense = 100;
constexpr double kMostNumbers = 1 << 26;
/// At a limit of work or memory, so many effective samples are still an answer: its error is 0.03 standard deviations.
constexpr double kFewest = 1000;

double CostOfPass(const Summands& summands, std::size_t numbers) {
  return static_cast<double>(summands.Size() + 200 + 4 * numbers);
}

/// Whether the evidence has walls, branches, folds or unknown functions of reals, which make modes that chains may all
/// miss.
bool IsRugged(ground::Sites& sites, const Coordinates& coordinates) {
  using ground::Op;
  std::vector<bool> marks(sites.terms.Size());
  std::vector<bool> positive(marks.size());
  for (ground::Site& site : sites.all) {
    if (const Term& test = site.value[0];
        site.kind == ground::Site::Kind::kConstraint && site.guard.Is(1) && test.Kind() == Op::kLess && test[0].Is(0))
      positive[test[1].id] = true;
    if (site.kind == ground::Site::Kind::kObserved || site.kind == ground::Site::Kind::kWeight)
      site.ForEachInput([&](const Term& input) {
        if (!input.IsKnown()) marks[input.id] = true;
      });
  }
  sites.terms.MarkParts(marks);
  for (int id = 0; id < std::ssize(marks); ++id) {
    const Term term = sites.terms.At(id);
    const Op op = marks[id] ? term.Kind() : Op::kConstant;
    if (op == Op::kCall || op == Op::kAbs || (op == Op::kLess && (term[0].IsDiffuse() || term[1].IsDiffuse())) ||
        (op == Op::kMultiply && term[0].IsSame(term[1]) && term[0].Low() < 0 && !positive[term[0].id] &&
         !coordinates.has_random_scale))
      return true;
  }
  return coordinates.has_walls;
}

/// Null if all priors are proper.
const ground::Site* FindFlatPrior(const ground::Sites& sites) {
  const auto found = std::ranges::find_if(sites.all, [](const ground::Site& site) {
    return site.kind == ground::Site::Kind::kDraw &&
           ((site.Follows("Gamma") && site.parameters[1][0].Is(0)) ||
            (site.Follows("Gaussian") && site.parameters[1][0].Is(ground::kInfinity)));
  });
  return found == sites.all.end() ? nullptr : &*found;
}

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

// Each chain takes the best of some draws from the prior and some points near zero.
std::vector<double> Posterior::FindStarts(Sampler& sampler) {
  constexpr int kRounds = 16;
  constexpr int kMostRounds = 2000;
  const std::size_t size = sampler.target->coordinates.all.size();
  Replay prior(sites_, nullptr, sampler.target->coordinates.inverses);
  const runtime::LogDensity density = DensityOf(*sampler.target);
  std::vector<double> starts(size * kChains);
  std::vector<double> points(starts.size());
  std::vector<double> gradients(starts.size());
  std::array<double, kChains> best{};
  std::array<double, kChains> logs{};
  best.fill(-ground::kInfinity);
  std::vector<double> earlier(starts.size());
  for (int round = 0; round < kRounds ||
                      (round < kMostRounds / 4 ? std::ranges::min(best) : std::ranges::max(best)) == -ground::kInfinity;
       ++round) {
    if (round == kMostRounds)
      throw ConvergenceError(where_, "no point was found that the observations and constraints allow",
                             "check them against each other");
    const bool from_prior = round % 4 != 3;
    if (from_prior) prior.Run({}, rng_);
    for (std::size_t i = 0; i < points.size(); ++i) {
      points[i] = from_prior ? prior.Value(i % size, static_cast<int>(i / size)) : ground::kUndefined;
      if (from_prior && round < kRounds) sampler.prior_points.push_back(points[i]);
      // If the prior's draws are all ruled out, they are pushed ever further apart.
      const double apart = points[i] - (from_prior ? std::exchange(earlier[i], points[i]) : 0);
      if (round > kRounds && round % 2 == 0) points[i] += apart * round / (2 * kRounds);
      if (!std::isfinite(points[i])) points[i] = 4 * rng_.Uniform() - 2;
    }
    density(points, logs, gradients);
    for (std::size_t lane = 0; lane < kChains; ++lane) {
      const double* slopes = &gradients[lane * size];
      if (!(logs.at(lane) > best.at(lane)) || !std::isfinite(std::reduce(slopes, slopes + size, logs.at(lane))))
        continue;
      best.at(lane) = logs.at(lane);
      std::copy_n(&points[lane * size], size, &starts[lane * size]);
    }
  }
  const std::size_t top = std::ranges::max_element(best) - best.begin();
  for (std::size_t lane = 0; lane < kChains; ++lane) {
    if (best.at(lane) == -ground::kInfinity) std::copy_n(&starts[top * size], size, &starts[lane * size]);
  }
  return starts;
}

bool Posterior::FitLaplace(Sampler& sampler, const runtime::LogDensity& density, std::span<const double> starts) {
  const std::size_t size = starts.size() / kChains;
  std::array<double, kChains> logs{};
  density(starts, logs, {});
  sampler.laplace = runtime::LaplaceChains::Fit(
      density, starts.subspan((std::ranges::max_element(logs) - logs.begin()) * size, size), Rng(options_.seed, 1));
  if (sampler.integral) sampler.integral->Settle();
  std::array<std::vector<double>, kChains> trial;
  if (sampler.laplace && sampler.laplace->Draw(24, trial) <= 0.4) sampler.laplace.reset();
  return sampler.laplace.has_value();
}

bool Posterior::TryLaplace(Sampler& sampler, std::span<const double> starts) {
  constexpr std::size_t kMostUnknowns = 400;
  constexpr std::size_t kMuchData = 4000;
  const bool is_named = options_.algorithm == Algorithm::kLaplaceSampling;
  Target& target = *sampler.target;
  const std::size_t size = target.coordinates.all.size();
  // It sees one mode, and no funnel.
  const bool suits = is_named || (options_.algorithm == Algorithm::kAutomatic && may_temper_ &&
                                  (target.summands.Size() > kMuchData || target.summands.Groups() > 1) &&
                                  target.summation.conditionals.empty() && !IsRugged(sites_, target.coordinates));
  if (suits && size <= kMostUnknowns && (is_named || !target.coordinates.has_random_scale) &&
      FitLaplace(sampler, DensityOf(target), starts))
    return true;
  if (suits && target.summands.Groups() > 1 && target.effects.size() < size && target.summation.conditionals.empty()) {
    sampler.integral =
        std::make_unique<GroupIntegral>(target.summands, target.effects, size, [this](double work) { Spend(work); });
    GroupIntegral& integral = *sampler.integral;
    std::vector<double> kept(integral.Kept().size());  // The first chain starts at zero.
    for (std::size_t lane = 1; lane < kChains; ++lane) {
      for (const int coordinate : integral.Kept()) kept.push_back(starts[lane * size + coordinate]);
    }
    if (FitLaplace(sampler, std::bind_front(&GroupIntegral::Evaluate, &integral), kept) && integral.IsAccurate())
      return true;
    sampler.laplace.reset();
    sampler.integral.reset();
  }
  if (is_named) throw ConvergenceError(where_, "the posterior is too far from a Gaussian", "use the No-U-Turn sampler");
  return false;
}

// A chain that can go on for ever in the direction that it has come is in no proper posterior.
void Posterior::RequireProper(Sampler& sampler, std::span<const double> starts) {
  const ground::Site* const flat = FindFlatPrior(sites_);
  if (flat == nullptr) return;
  const std::size_t size = starts.size() / kChains;
  std::vector<double> points(starts.size());
  std::array<double, kChains> heights{};
  std::array<double, kChains> logs{};
  for (const double least_share : {0.0, 1e-2}) {
    for (const double length : {0.0, 1e3, 1e6, 1e12}) {
      for (std::size_t lane = 0; lane < kChains; ++lane) {
        const std::span<const double> position = sampler.chains->PositionOf(lane);
        const auto way = [&](std::size_t i) { return position[i] - starts[lane * size + i]; };
        double longest = 0;
        for (std::size_t i = 0; i < size; ++i) longest = std::max(longest, std::abs(way(i)));
        for (std::size_t i = 0; i < size; ++i)
          points[lane * size + i] = position[i] + (std::abs(way(i)) >= least_share * longest ? length * way(i) : 0);
        if (longest == 0) points[lane * size] = ground::kUndefined;
      }
      DensityOf (*sampler.target)(points, logs, {});
      if (length == 0) heights = logs;
      for (std::size_t lane = 0; lane < kChains; ++lane) {
        if (!(logs.at(lane) > heights.at(lane) - 10)) heights.at(lane) = ground::kInfinity;
      }
    }
    if (std::ranges::min(heights) < ground::kInfinity)
      throw ground::ImproperPosterior(
          flat->where,
          "with flat priors such as this the posterior is improper, since the data lets some value grow without limit",
          "give them proper priors, however wide");
  }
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

void Posterior::Prepare(Sampler& sampler, bool standardises) {
  sampler = {std::make_unique<Target>(sites_, *probits_, standardises)};
  const std::size_t size = sampler.target->coordinates.all.size();
  if (sampler.target->log_density.Is(-ground::kInfinity))
    throw ContradictionError(where_, "the observations and constraints have probability zero",
                             "check them against each other");
  if (size == 0) return;
  sampler.target->summands.threads = options_.threads;
  // Give up at once where even an easy posterior would be too much.
  const auto require = [&](double passes) {
    if (work_ + passes * CostOfPass(sampler.target->summands, kChains * size) > most_work_) Spend(ground::kInfinity);
  };
  constexpr double kPassesOfStarts = 32;
  require(kPassesOfStarts);
  const std::vector<double> starts = FindStarts(sampler);
  is_possible_ = true;
  constexpr double kPassesOfLaplace = 200;
  require(kPassesOfLaplace);
  if (TryLaplace(sampler, starts)) return;
  constexpr double kPassesOfChains = 5000;
  require(kPassesOfChains);
  if (&sampler == &sampler_ && IsForTempering()) {
    reference_.Cover(starts, size);
    reference_.Cover(sampler.prior_points, size);
    if (!reference_.IsEmpty()) return TemperAll(2 * kFirstDraws);
  }
  sampler.chains.emplace(DensityOf(*sampler.target), starts, size <= kMostDense, options_.seed, options_.threads);
  sampler.chains->Approach();
  RequireProper(sampler, starts);
  sampler.chains->WarmUp();
  RequireProper(sampler, starts);
}

void Posterior::Start() {
  if (started_) return;
  if (!probits_) probits_.emplace(sites_);
  Prepare(sampler_, true);
  const auto cost = [](const Sampler& sampler) {
    return sampler.chains ? sampler.chains->StepsPerDraw() * (1 + 100 * sampler.chains->DivergentShare()) : 0;
  };
  constexpr double kCheap = 12;
  if (sampler_.chains && sampler_.target->coordinates.has_random_scale && cost(sampler_) > kCheap) {
    Sampler centred;
    try {
      // The trial must leave work for the draws.
      const csoft::Scoped limit(most_work_, work_ + (most_work_ - work_) / 2);
      Prepare(centred, false);
      if (cost(centred) < cost(sampler_)) sampler_ = std::move(centred);
    } catch (const ground::OutOfWork&) {  // NOLINT(bugprone-empty-catch): the first sampler stays.
    }
  }
  started_ = true;
}

bool Posterior::IsForTempering() {
  constexpr std::size_t kFew = 8;
  if (options_.algorithm != Algorithm::kAutomatic || !may_temper_) return false;
  const Coordinates& coordinates = sampler_.target->coordinates;
  return coordinates.all.size() <= kFew && sampler_.target->summands.Size() < 2000 &&
         FindFlatPrior(sites_) == nullptr && IsRugged(sites_, coordinates);
}

void Posterior::Extend(int count) {
  if (tempered_) return TemperAll(count);
  const double before = work_;
  const int had = count_;
  if (sampler_.laplace && count_ < count) {
    std::array<std::vector<double>, kChains> more = draws_;
    sampler_.laplace->Draw(count - count_, more);
    draws_ = std::move(more);
  }
  while (sampler_.chains && count_ < count) {
    std::array<std::vector<double>, kChains> more = draws_;
    sampler_.chains->Draw(count - count_, more);
    diverges_ = sampler_.chains->DivergentShare() > kDivergentShare;
    if (diverges_ && cares_++ < 2) {
      sampler_.chains->TakeCare();
      draws_ = {};
      count_ = 0;
      continue;
    }
    draws_ = std::move(more);
    break;
  }
  if (count > had) work_of_draw_ = (work_ - before) / (count - count_);
  count_ = std::max(count_, count);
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
  std::array<std::vector<double>, kChains> draws;
  std::vector<double> log_evidences(kChains);
  std::array<double, kChains> works{};
  const bool calls = sampler_.target->summands.Shared().Calls();
  runtime::RunTasks(calls ? 1 : options_.threads, kChains, [&](std::int64_t i) {
    Summands summands = sampler_.target->summands;
    summands.threads = 1;
    double work = 0;
    const auto density = [&](std::span<const double> points, std::span<double> logs, std::span<double> /*gradients*/) {
      work += CostOfPass(summands, points.size()) / 2;
      if (work_ + kChains * work > most_work_) Spend(ground::kInfinity);
      summands.Evaluate(points, logs, {});
    };
    Rng rng(options_.seed, streams_ + i);
    draws.at(i).resize(count * size);
    log_evidences[i] = Temper(density, reference_, draws.at(i), rng);
    if (log_evidences[i] == -ground::kInfinity) Spend(ground::kInfinity);
    works.at(i) = work;
  });
  streams_ += kChains;
  const double work = std::reduce(works.begin(), works.end());
  Spend(work);
  work_of_draw_ = work / count;
  draws_ = std::move(draws);
  log_evidences_ = std::move(log_evidences);
  count_ = count;
  tempered_ = true;
  diverges_ = false;
}

ground::Drawn Posterior::Summarise(std::span<const Term> asked) {
  const std::size_t size = Width();
  const std::size_t total = static_cast<std::size_t>(count_) * kChains;
  if (static_cast<double>(total * asked.size()) > 2 * kMostNumbers) Spend(ground::kInfinity);
  Replay replay(sites_, sampler_.target.get(), asked);
  Spend(static_cast<double>((replay.Size() + 30 * asked.size()) * count_));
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
  for (std::size_t draw = 0; std::cmp_less(draw, count_); ++draw) {
    for (std::size_t lane = 0; lane < kChains && size > 0; ++lane)
      std::copy_n(&draws_.at(lane)[draw * size], size, &points[lane * size]);
    if (sampler_.integral) sampler_.integral->Complete(points, whole, needs_effects ? &rng : nullptr);
    replay.Run(sampler_.integral ? whole : points, rng);
    for (std::size_t i = 0; i < asked.size() * kChains; ++i)
      drawn.samples[i / kChains].values[i % kChains * count_ + draw] =
          replay.Value(i / kChains, static_cast<int>(i % kChains));
  }
  drawn.may_have_missed = replay.MayHaveMissed();

  for (WeightedSample& sample : drawn.samples) {
    const double mean = sample.Mean();
    if (!std::isfinite(sample.Variance()))
      throw ValueError(where_, "in some samples this is infinite or no number", "constrain what it is computed from");
    // Chains that agree on the centre may still differ in their spread.
    runtime::ChainStatistics statistics(2, count_ / runtime::ChainStatistics::kBatches);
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
    started_ = tempered_ = false;
    draws_ = {};
    count_ = 0;
    reference_ = {};
  }
  Start();
  const std::size_t size = sampler_.target->coordinates.all.size();
  const auto rounded = [](double count) { return static_cast<int>(std::ceil(count / 16)) * 16; };
  const int first =
      options_.samples > 0 ? std::max(32, rounded(static_cast<double>(options_.samples) / kChains)) : kFirstDraws;
  if (count_ == 0) Extend(options_.algorithm == Algorithm::kTemperedSampling ? kFirstDraws : first);
  if (!tempered_ && size > 0 && options_.algorithm == Algorithm::kTemperedSampling) TemperAll(first);
  const bool discrete =
      std::ranges::any_of(asked, [](const Term& term) { return !term.IsDiffuse() && term.High() < ground::kInfinity; });
  for (double before = work_;;) {
    const double before_summary = work_;
    ground::Drawn drawn = Summarise(asked);
    const double affordable = Affordable(asked.size(), (work_ - before_summary) / count_);
    InferenceReport& report = drawn.report;
    report.converged = report.r_hat <= kMostRHat && report.effective_samples >= effort.least_effective && !diverges_;
    if (options_.samples > 0 && options_.algorithm != Algorithm::kAutomatic) return drawn;
    const double enough =
        std::max(effort.least_effective, effort.thoroughness * (discrete ? kEnoughOfDiscrete : kEnough));
    const double numbers = static_cast<double>(report.samples) * static_cast<double>(std::max(Width(), asked.size()));
    const bool is_slow =
        work_ + 2 * (work_ - std::exchange(before, work_)) > quick_until || numbers * 16 > kMostNumbers;
    if (report.converged && (report.effective_samples >= enough || is_slow || options_.samples > 0)) return drawn;

    // Chains that stay far apart are in separate modes, which only tempering can weigh.
    const bool is_stuck = diverges_ || (report.r_hat > 1.2 && count_ >= 2 * kFirstDraws) ||
                          (report.r_hat > 1.03 && count_ >= 16 * kFirstDraws);
    if (is_stuck && !tempered_ && effort.may_temper && options_.algorithm == Algorithm::kAutomatic &&
        size <= kMostTempered && FindFlatPrior(sites_) == nullptr) {
      TemperAll(4 * kFirstDraws);
    } else if ((is_stuck && !tempered_) || (affordable < 1.2 * count_ && report.r_hat > 1.2)) {
      throw ConvergenceError(where,
                             diverges_
                                 ? "the sampler's trajectories diverge, so it cannot reach all of the posterior"
                                 : fmt::format("the chains disagree about this, with an R-hat of {:.3g}", report.r_hat),
                             "give the model proper and tighter priors, and put any interchangeable parts in an order");
    } else if (affordable < 1.2 * count_) {
      if (report.effective_samples < std::min(kFewest, effort.least_effective) || report.r_hat > 1.03)
        Spend(ground::kInfinity);
      return drawn;
    } else {
      const double wanted = report.converged ? enough : effort.least_effective;
      const double growth =
          std::clamp(1.15 * wanted / report.effective_samples, 1.5, is_slow || report.r_hat > 1.05 ? 2.0 : 4.0);
      Extend(rounded(std::min(count_ * growth, affordable - 15)));
    }
  }
}

ground::Drawn Posterior::Evidence(const Effort& effort, Location where) {
  constexpr double kPrecise = 0.012;
  where_ = where;
  most_work_ = work_ + effort.most_work;
  may_temper_ = effort.may_temper;
  const double quick_until = work_ + 8 * kQuickWork;
  if (const ground::Site* flat = FindFlatPrior(sites_))
    throw QueryError(flat->where, "this prior is improper, so the model has no evidence", "give it a proper one");
  Start();
  ground::Drawn drawn{{},
                      {.algorithm = Algorithm::kTemperedSampling, .converged = true, .lanes = kChains, .samples = 1}};
  if (sampler_.target->log_density.IsKnown()) {
    drawn.log_evidence = sampler_.target->log_density.value;
    return drawn;
  }
  if (count_ == 0) Extend(kFirstDraws);
  const std::vector<Term>& coordinates = sampler_.target->coordinates.all;
  const auto is_precise = [&](const std::vector<double>& estimates, int count, double next_work) {
    std::tie(drawn.log_evidence, drawn.report.log_evidence_error) = sampling::PoolEvidence(estimates);
    drawn.report.samples = std::int64_t{count} * kChains;
    const double error = drawn.report.log_evidence_error;
    return error <= kPrecise || (error <= 2 * kPrecise && work_ + next_work > quick_until) ||
           (error < 0.5 && work_ + next_work > most_work_);
  };
  for (int count = kFirstDraws; sampler_.laplace && !tempered_; count = 2 * count_) {
    Extend(count);
    drawn.report.algorithm = Method();
    if (is_precise(sampler_.laplace->LogEvidences(), count_, count_ * work_of_draw_)) return drawn;
  }
  constexpr double kOneMode = 1.05;
  for (int count = 4 * kFirstDraws; !tempered_ && options_.algorithm != Algorithm::kTemperedSampling;
       count = 2 * count_) {
    const double before = work_;
    Extend(count);
    if (diverges_ || Summarise(coordinates).report.r_hat > kOneMode) break;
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
