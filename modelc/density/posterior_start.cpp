// The part of Posterior that chooses a sampler, and takes it to where the posterior is.

#include <algorithm>
#include <functional>
#include <numeric>

#include "modelc/csoft/scoped.hpp"
#include "modelc/density/modes.hpp"
#include "modelc/density/posterior.hpp"

namespace modelc::density {
namespace {

using runtime::kChains;

/// Of the No-U-Turn sampler, on a posterior that is not hard.
constexpr double kPassesOfAnswer = 30'000;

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

/// Drops chains that take too few of their proposals. Returns whether some are left.
bool KeepIfAccepting(std::optional<runtime::LaplaceChains>& chains) {
  runtime::ChainDraws trial;
  if (chains && chains->Draw(24, trial) <= 0.4) chains.reset();
  return chains.has_value();
}

}  // namespace

const ground::Site* Posterior::FindFlatPrior() const {
  const auto found = std::ranges::find_if(sites_.all, [](const ground::Site& site) {
    return site.kind == ground::Site::Kind::kDraw &&
           ((site.Follows("Gamma") && site.parameters[1][0].Is(0)) ||
            (site.Follows("Gaussian") && site.parameters[1][0].Is(ground::kInfinity)));
  });
  return found == sites_.all.end() ? nullptr : &*found;
}

// Each chain takes the best of some draws from the prior and some points near zero.
std::vector<double> Posterior::FindStarts(Sampler& sampler) {
  constexpr int kRounds = 16;
  constexpr int kMostRounds = 2000;
  constexpr double kWorkOfDraw = 100;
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
    if (from_prior && round >= kRounds) Spend(kWorkOfDraw * static_cast<double>(size));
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
  const Rng rng(options_.seed, 1);
  if (sampler.target->summation.conditionals.empty() && sampler.target->gaussians.IsEmpty()) {
    std::array<double, kChains> logs{};
    density(starts, logs, {});
    sampler.laplace = runtime::LaplaceChains::Fit(
        density, starts.subspan((std::ranges::max_element(logs) - logs.begin()) * size, size), rng);
  } else {
    HighestMode mode =
        FitHighestMode(sites_, *sampler.target, density, starts, rng, options_.algorithm == Algorithm::kAutomatic);
    sampler.laplace = std::move(mode.chains);
    sampler.has_twins = mode.has_twins;
  }
  if (sampler.integral) sampler.integral->Settle();
  const bool fits = KeepIfAccepting(sampler.laplace);
  sampler.has_twins &= fits;
  return fits;
}

bool Posterior::TryBlend(Sampler& sampler, std::span<const double> starts) {
  constexpr double kPassesOfBlend = 2000;
  // It would mix the labellings of a mixture, and could not tell that a posterior is improper.
  if (starts.size() > std::size_t{kChains} * runtime::Blend::kMostUnknowns ||
      !sampler.target->summation.conditionals.empty() || sampler.has_twins || FindFlatPrior() != nullptr ||
      work_ + kPassesOfBlend * CostOfPass(sampler.target->summands, starts.size()) > most_work_ ||
      std::exchange(sampler.had_blend, true))
    return false;
  auto chains = runtime::LaplaceChains::FitBlend(DensityOf(*sampler.target), starts, Rng(options_.seed, 2));
  if (!chains) return false;
  sampler.laplace = std::move(chains);
  return true;
}

bool Posterior::TryGuide(Sampler& sampler, std::span<double> starts) {
  Target& target = *sampler.target;
  const std::size_t size = target.coordinates.all.size();
  std::vector<double> tries(starts.begin(), starts.end());
  std::unordered_map<int, double>& values = guide_.values;
  ground::Substitution guided([](const Term& /*term*/) { return true; },
                              [&](const Term& draw) { return values.contains(draw.id) ? values.at(draw.id) : draw; });
  for (std::size_t i = 0; i < size; ++i) {
    const Term value = guided(target.coordinates.inverses[i]);
    if (!value.IsKnown() || !std::isfinite(value.value)) {
      values.clear();
      return TryLaplace(sampler, starts);
    }
    tries[i] = value.value;
  }
  tries.insert(tries.end(), sampler.prior_points.begin(), sampler.prior_points.end());
  const double until = work_ + std::min(guide_.work_of_search, (most_work_ - work_) / 4);
  GuidedMode mode =
      FitGuidedMode(sites_, target, DensityOf(target), tries, Rng(options_.seed, 1), [&] { return work_ < until; });
  // The search has not looked for other labellings, so it must be taken that there are some.
  sampler.has_twins = !target.summation.conditionals.empty();
  if (!target.coordinates.has_random_scale && !IsRugged(sites_, target.coordinates)) sampler.laplace = mode.chains;
  const bool fits = KeepIfAccepting(sampler.laplace);
  // A broad posterior has modes that mean little.
  const bool leaves = mode.place == GuidedMode::Place::kFarAbove || (mode.place == GuidedMode::Place::kBeside && fits);
  has_left_guide_ |= leaves;
  std::ranges::copy(leaves ? mode.chains->Mode() : std::span<const double>(tries).first(size), starts.begin());
  for (std::size_t i = size; i < starts.size(); ++i) starts[i] = starts[i - size];
  return fits;
}

bool Posterior::TryLaplace(Sampler& sampler, std::span<const double> starts) {
  constexpr std::size_t kMostUnknowns = 400;
  constexpr std::size_t kMuchData = 4000;
  const bool is_named = options_.algorithm == Algorithm::kLaplaceSampling;
  Target& target = *sampler.target;
  const std::size_t size = target.coordinates.all.size();
  // It sees one mode, and no funnel. Sums over discrete draws make several, which tempering weighs if it can afford to.
  constexpr std::size_t kTooMuchToTemper = 20'000;
  constexpr std::size_t kManySums = 300;  // Equal rows count once in the size.
  const std::size_t sums = target.summation.conditionals.size();
  constexpr std::size_t kDearToBlend = 1000;
  const bool is_large = sums == 0
                            ? target.summands.Size() > kMuchData || target.summands.Groups() > 1
                            : (target.summands.Size() > kTooMuchToTemper || sums >= kManySums) && size <= kMostTempered;
  const bool only_blends = !is_large && !target.gaussians.IsEmpty() && target.summands.Size() > kDearToBlend;
  const bool suits = is_named || (options_.algorithm == Algorithm::kAutomatic && may_temper_ &&
                                  (is_large || only_blends) && !IsRugged(sites_, target.coordinates));
  // Each proposal takes time in the square of the unknowns, which must not outweigh the data.
  const bool is_cheap = !target.coordinates.has_random_scale && size * size <= 4 * target.summands.Size();
  if (suits && size <= kMostUnknowns && (is_named || (is_cheap && is_large)))
    FitLaplace(sampler, DensityOf(target), starts);
  if (suits && (!sampler.laplace || sampler.laplace->IsSkewed())) TryBlend(sampler, starts);
  if (sampler.laplace) return true;
  // Each proposal then takes as long as a trajectory does, and among many other unknowns some are held for very long.
  constexpr std::size_t kFewOthers = 16;
  const bool chains_gain = !is_named && size - target.effects.size() > kFewOthers &&
                           work_ + kPassesOfAnswer * CostOfPass(target.summands, kChains * size) < most_work_;
  if (suits && !chains_gain && target.summands.Groups() > 1 && target.effects.size() < size &&
      target.summation.conditionals.empty()) {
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
  const ground::Site* const flat = FindFlatPrior();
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

void Posterior::Prepare(Sampler& sampler, Target::Form form) {
  sampler = {std::make_unique<Target>(sites_, *probits_, form, reach_)};
  // It would be the first form again.
  if (form == Target::Form::kIntegrated && sampler.target->gaussians.IsEmpty()) Spend(ground::kInfinity);
  const std::size_t size = sampler.target->coordinates.all.size();
  if (sampler.target->log_density.Is(-ground::kInfinity))
    throw ContradictionError(where_, "the observations and constraints have probability zero",
                             "check them against each other");
  if (size == 0) return;
  sampler.target->summands.threads = options_.threads;
  if (sampler.target->gaussians.IsEmpty()) most_work_ = std::min(most_work_, work_ + work_of_trial);
  work_of_trial = ground::kInfinity;
  // Give up at once where even an easy posterior would be too much.
  const auto require = [&](double passes) {
    if (work_ + passes * CostOfPass(sampler.target->summands, kChains * size) > most_work_) Spend(ground::kInfinity);
  };
  constexpr double kPassesOfStarts = 32;
  require(kPassesOfStarts);
  std::vector<double> starts = FindStarts(sampler);
  is_possible_ = true;
  constexpr double kPassesOfLaplace = 200;
  require(kPassesOfLaplace);
  sampler.had_laplace = guide_.values.empty() ? TryLaplace(sampler, starts) : TryGuide(sampler, starts);
  if (sampler.had_laplace) {
    const double pass =
        CostOfPass(sampler.target->summands, kChains * size) * (sampler.integral ? sampler.integral->Nodes() : 1);
    if (options_.algorithm == Algorithm::kAutomatic && !sampler.target->summands.Shared().Calls())
      sampler.work_of_surrogate = sampler.laplace->FitSurrogate(pass);
    return;
  }
  CurbGuidedChains();
  // Even on a standard normal, a transition takes steps in the fourth root of the unknowns.
  constexpr double kFewestTransitions = 500;
  require(kFewestTransitions * std::max(10.0, 2.5 * std::pow(size, 0.25)));
  if (&sampler == &sampler_ && IsForTempering()) {
    reference_.Cover(starts, size);
    reference_.Cover(sampler.prior_points, size);
    if (!reference_.IsEmpty()) return TemperAll(2 * kFirstDraws);
  }
  StartChains(sampler, starts);
}

// An independent proposal seldom reaches a tail that is heavier than its own, and then stays for long. More draws would
// add little.
bool Posterior::LeaveLaplace(const InferenceReport& report) {
  constexpr double kLeastShare = 0.12;
  constexpr double kLeastShareOfBlend = 0.01;
  constexpr double kMostWorkOfChains = 3e9;
  if (!sampler_.laplace || sampler_.integral || tempered_ || options_.algorithm != Algorithm::kAutomatic) return false;
  const bool is_blended = sampler_.laplace->IsBlended();
  if (report.effective_samples >= (is_blended ? kLeastShareOfBlend : kLeastShare) * static_cast<double>(report.samples))
    return false;
  std::vector<double> starts;
  for (const std::vector<double>& chain : draws_)
    std::ranges::copy(std::span(chain).last(Width()), std::back_inserter(starts));
  if (!guide_.values.empty() || !TryBlend(sampler_, starts)) {
    const double work = kPassesOfAnswer * CostOfPass(sampler_.target->summands, kChains * Width());
    if (work > std::min(kMostWorkOfChains, most_work_ - work_)) return false;
    sampler_.laplace.reset();
  }
  sampler_.work_of_surrogate = 0;
  draws_ = {};
  count_ = 0;
  started_ = false;  // In case the work runs out.
  if (!sampler_.laplace) StartChains(sampler_, starts);
  return started_ = true;
}

void Posterior::StartChains(Sampler& sampler, std::span<const double> starts) {
  sampler.chains.emplace(DensityOf(*sampler.target), starts, starts.size() / kChains <= kMostDense, options_.seed,
                         options_.threads, journal_, work_);
  sampler.chains->Approach();
  RequireProper(sampler, starts);
  sampler.chains->WarmUp();
  RequireProper(sampler, starts);
}

bool Posterior::NearsReach() {
  constexpr int kDraws = 64;
  Term greatest = 0;
  for (const Term& count : sampler_.target->summation.CutShort()) greatest = Max(greatest, count);
  if (greatest.IsKnown()) return false;
  if (count_ == 0) Extend(kFirstDraws);
  return std::ranges::max(Summarise({&greatest, 1}, kDraws).samples[0].values) > 0.8 * reach_;
}

void Posterior::Start() {
  constexpr int kMostReach = 512;
  if (!probits_) probits_.emplace(sites_);
  while (!started_) {
    const auto cut_short = [&] {
      return sampler_.target ? sampler_.target->summation.CutShort() : std::vector<Term>();
    };
    bool may_grow = reach_ < kMostReach;
    try {
      ChooseSampler();
      started_ = !NearsReach();
    } catch (const ContradictionError&) {
      if (cut_short().empty()) throw;
    } catch (const ConvergenceError& error) {
      if (cut_short().empty()) throw;
      may_grow &= dynamic_cast<const ground::OutOfWork*>(&error) == nullptr;
    }
    if (started_) return;
    const Location where = sites_.all[cut_short()[0].Latest()].where;
    Forget();
    if (!may_grow)
      throw UnsupportedError(where, "this count has too many likely values to be summed out", "use a particle filter");
    reach_ *= 4;
  }
}

void Posterior::ChooseSampler() {
  Prepare(sampler_, Target::Form::kStandardised);
  if (!sampler_.chains || !sampler_.target->coordinates.has_random_scale) return;
  const auto cost = [](const Sampler& sampler) {
    return sampler.chains ? sampler.chains->StepsPerDraw() * (1 + 100 * sampler.chains->DivergentShare()) : 0;
  };
  const auto try_form = [&](Target::Form form) {
    Sampler other;
    try {
      // The trial must leave work for the draws.
      const csoft::Scoped limit(most_work_, work_ + (most_work_ - work_) / 2);
      Prepare(other, form);
      if (cost(other) < cost(sampler_)) std::swap(sampler_, other);
      if (cost(other) < 2 * cost(sampler_)) runner_up_ = std::move(other);
    } catch (const ground::OutOfWork&) {  // NOLINT(bugprone-empty-catch): the earlier sampler stays.
    }
  };
  constexpr double kCheap = 12;
  constexpr double kManyDivergent = 0.01;
  if (cost(sampler_) > kCheap) try_form(Target::Form::kCentred);
  if (sampler_.chains && sampler_.chains->DivergentShare() > kManyDivergent) try_form(Target::Form::kIntegrated);
}

bool Posterior::IsForTempering() {
  constexpr std::size_t kFew = 8;
  if (options_.algorithm != Algorithm::kAutomatic || !may_temper_) return false;
  const Coordinates& coordinates = sampler_.target->coordinates;
  return coordinates.all.size() <= kFew && sampler_.target->summands.Size() < 2000 && FindFlatPrior() == nullptr &&
         IsRugged(sites_, coordinates);
}

}  // namespace modelc::density
