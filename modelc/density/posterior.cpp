#include "modelc/density/posterior.hpp"

#include <fmt/core.h>

#include <numeric>

#include "modelc/runtime/hamiltonian/bridge.hpp"
#include "modelc/runtime/mean_field/chain_statistics.hpp"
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
    throw ConvergenceError(where_, "sampling does not settle within its limit of work",
                           "give the model tighter priors, or use less data");
}

runtime::LogDensity Posterior::DensityOf(Target& target) {
  return [this, &target](std::span<const double> points, std::span<double> logs, std::span<double> gradients) {
    const auto cost = static_cast<double>(target.tape.Size() + 200 + 4 * points.size());
    Spend(gradients.empty() ? cost / 2 : cost);
    target.tape.Forward(points);
    for (int lane = 0; lane < kChains; ++lane) logs[lane] = target.tape.Value(target.log_density, lane);
    if (!gradients.empty()) target.tape.Backward(gradients);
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

bool Posterior::TryLaplace(Sampler& sampler, std::span<const double> start) {
  constexpr std::size_t kMostUnknowns = 400;
  constexpr std::size_t kMuchData = 10'000;
  const bool is_named = options_.algorithm == Algorithm::kLaplaceSampling;
  // It sees one mode, and no funnel.
  const Coordinates& coordinates = sampler.target->coordinates;
  const bool suits = options_.algorithm == Algorithm::kAutomatic && may_temper_ &&
                     sampler.target->tape.Size() > kMuchData && sampler.target->summation.conditionals.empty() &&
                     !coordinates.has_random_scale && !IsRugged(sites_, coordinates);
  if ((is_named || suits) && start.size() <= kMostUnknowns)
    sampler.laplace = runtime::LaplaceChains::Fit(DensityOf(*sampler.target), start, Rng(options_.seed, 1));
  std::array<std::vector<double>, kChains> trial;
  if (sampler.laplace && sampler.laplace->Draw(24, trial) > 0.4) return true;
  sampler.laplace.reset();
  if (is_named) throw ConvergenceError(where_, "the posterior is too far from a Gaussian", "use the No-U-Turn sampler");
  return false;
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
  // Give up at once where even an easy posterior would be too much.
  const auto require = [&](double passes) {
    if (work_ + passes * static_cast<double>(sampler.target->tape.Size() + 32 * size) > most_work_)
      Spend(ground::kInfinity);
  };
  constexpr double kPassesOfStarts = 32;
  require(kPassesOfStarts);
  const std::vector<double> starts = FindStarts(sampler);
  is_possible_ = true;
  require(kPassesOfLaplace);
  if (TryLaplace(sampler, std::span(starts).first(size))) return;
  constexpr double kPassesOfChains = 5000;
  require(kPassesOfChains);
  if (&sampler == &sampler_ && IsForTempering()) {
    reference_.Cover(starts, size);
    reference_.Cover(sampler.prior_points, size);
    if (!reference_.IsEmpty()) return TemperAll(2 * kFirstDraws);
  }
  sampler.chains.emplace(DensityOf(*sampler.target), starts, size <= kMostDense, options_.seed);
  sampler.chains->WarmUp();
}

void Posterior::Start() {
  if (started_) return;
  if (!probits_) probits_.emplace(sites_);
  Prepare(sampler_, true);
  const auto cost = [](const Sampler& sampler) {
    return sampler.chains->StepsPerDraw() * (1 + 100 * sampler.chains->DivergentShare());
  };
  constexpr double kCheap = 12;
  if (sampler_.chains && sampler_.target->coordinates.has_random_scale && cost(sampler_) > kCheap) {
    Sampler centred;
    Prepare(centred, false);
    if (cost(centred) < cost(sampler_)) sampler_ = std::move(centred);
  }
  started_ = true;
}

bool Posterior::IsForTempering() {
  constexpr std::size_t kFew = 8;
  if (options_.algorithm != Algorithm::kAutomatic || !may_temper_) return false;
  const Coordinates& coordinates = sampler_.target->coordinates;
  return coordinates.all.size() <= kFew && sampler_.target->tape.Size() < 2000 && FindFlatPrior(sites_) == nullptr &&
         IsRugged(sites_, coordinates);
}

void Posterior::Extend(int count) {
  if (tempered_) return TemperAll(count);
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
  std::vector<double> log_evidences;
  for (std::vector<double>& population : draws) {
    population.resize(count * size);
    log_evidences.push_back(Temper(DensityOf(*sampler_.target), reference_, population, rng_));
    if (log_evidences.back() == -ground::kInfinity) Spend(ground::kInfinity);
  }
  draws_ = std::move(draws);
  log_evidences_ = std::move(log_evidences);
  count_ = count;
  tempered_ = true;
  diverges_ = false;
}

ground::Drawn Posterior::Summarise(std::span<const Term> asked) {
  const std::size_t size = sampler_.target->coordinates.all.size();
  const std::size_t total = static_cast<std::size_t>(count_) * kChains;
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
  for (std::size_t draw = 0; std::cmp_less(draw, count_); ++draw) {
    for (std::size_t lane = 0; lane < kChains && size > 0; ++lane)
      std::copy_n(&draws_.at(lane)[draw * size], size, &points[lane * size]);
    replay.Run(points, rng);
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
    ground::Drawn drawn = Summarise(asked);
    InferenceReport& report = drawn.report;
    report.converged = report.r_hat <= kMostRHat && report.effective_samples >= effort.least_effective && !diverges_;
    if (options_.samples > 0 && options_.algorithm != Algorithm::kAutomatic) return drawn;
    const double enough =
        std::max(effort.least_effective, effort.thoroughness * (discrete ? kEnoughOfDiscrete : kEnough));
    const double numbers = static_cast<double>(report.samples) * static_cast<double>(std::max(size, asked.size()));
    const bool is_slow =
        work_ + 2 * (work_ - std::exchange(before, work_)) > quick_until || numbers * 16 > kMostNumbers;
    if (report.converged && (report.effective_samples >= enough || is_slow || options_.samples > 0)) return drawn;

    // Chains that stay far apart are in separate modes, which only tempering can weigh.
    const bool is_stuck = diverges_ || (report.r_hat > 1.2 && count_ >= 2 * kFirstDraws) ||
                          (report.r_hat > 1.03 && count_ >= 16 * kFirstDraws);
    if (is_stuck && !tempered_ && effort.may_temper && options_.algorithm == Algorithm::kAutomatic &&
        size <= kMostTempered && FindFlatPrior(sites_) == nullptr) {
      TemperAll(4 * kFirstDraws);
    } else if ((is_stuck && !tempered_) || numbers * 2 > kMostNumbers) {
      throw ConvergenceError(where,
                             diverges_
                                 ? "the sampler's trajectories diverge, so it cannot reach all of the posterior"
                                 : fmt::format("the chains disagree about this, with an R-hat of {:.3g}", report.r_hat),
                             "give the model proper and tighter priors, and put any interchangeable parts in an order");
    } else {
      const double wanted = report.converged ? enough : effort.least_effective;
      Extend(rounded(count_ * std::clamp(1.15 * wanted / report.effective_samples, 1.5,
                                         is_slow || report.r_hat > 1.05 ? 2.0 : 4.0)));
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
