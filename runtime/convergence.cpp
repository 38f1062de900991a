#include "modelc/runtime/convergence.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "modelc/runtime/history.hpp"
#include "modelc/runtime/packing.hpp"

namespace modelc::runtime {
namespace {

using kernel::Cycle;
using kernel::Index;

/// Extrapolation costs about a sweep each time and keeps copies of the sites, so it starts only if plain iteration
/// would need this many more sweeps.
constexpr double kSlowSweeps = 25;
/// The history gets this much memory, or the least depth if that takes more.
constexpr std::size_t kHistoryBytes = std::size_t{18} << 20U;
constexpr std::size_t kLeastDepth = 5;
constexpr std::size_t kMostDepth = 20;
/// An attempt ends after this many sweeps without a smaller step, or as many as it took to reach the smallest.
constexpr int kPatience = 150;
/// Steps that stay this large are a swing, not a slow drift. Where sweeps are costly it is damped sooner.
constexpr double kSwing = 0.3;
constexpr int kPatienceWithSwing = 25;
/// Sweeps are cheap until they have written this many numbers, which takes a few milliseconds.
constexpr Index kCheapNumbers = 2'000'000;
constexpr double kSlack = 1e4;
constexpr double kSlackOfDrift = 4;
/// A leap needs a rate that is clear of 1, and known to within this share of the gap. Unless the leap shrinks the step
/// by `kGoodLeap`, there are several slow modes, and it is the last.
constexpr double kSlowestLeap = 0.9;
constexpr double kDoubtOfRate = 0.25;
constexpr double kGoodLeap = 0.5;
constexpr double kLongestLeap = 0.2;
constexpr double kLeastCosine = 0.9;
/// Steps between these show the rate at the fixed point.
constexpr double kLateStep = 1e-3;
constexpr double kRoundedStep = 1e-11;
constexpr Index kLargeState = 100'000;

Index Numbers(const Cycle& cycle) {
  Index count = 0;
  for (const kernel::Field& field : cycle.sites.Size() > 0 ? cycle.sites : cycle.beliefs)
    count += field.count * field.width;
  return count;
}

/// Rounding grows with the rows that are summed.
double RoundedStep(const Cycle& cycle) { return Numbers(cycle) > kLargeState ? 100 * kRoundedStep : kRoundedStep; }

double GainAt(double rate) { return rate < 1 ? std::max(1.0, rate / (1 - rate)) : kernel::kInfinity; }

double SweepsLeft(const kernel::Settings& settings, double distance, double rate) {
  return std::log(settings.tolerance / distance) / std::log(rate);
}

}  // namespace

void Convergence::Start(const Cycle& seen, const TouchedBeliefs& touched, bool monotone) {
  progress_ = {.monotone = monotone};
  last_moves_.clear();
  monitor_.Start(seen, touched);
}

Convergence::Verdict Convergence::Judge(const Cycle& seen, const TouchedBeliefs& touched,
                                        const kernel::Settings& settings) {
  Progress& progress = progress_;
  const Monitor::Movement before = progress.step;
  const Monitor::Movement move = monitor_.Look(seen, touched);
  const double steps = 1 + std::exchange(progress.leap, 0);
  const auto [largest, norm, drift] = progress.step = {move.largest / steps, move.norm / steps, move.drift / steps};
  ++progress.sweeps;
  if (Broken()) return Verdict::kHopeless;
  History::Note(progress.sweeps, largest);

  // The first sweep's step says nothing of the rate.
  const double rate = progress.sweeps > 1 ? norm / before.norm : 1;
  if (progress.sweeps == progress.leapt) {
    progress.slow_rate = std::min(rate, kSlowestLeap);
    progress.gain = std::max(progress.gain, GainAt(progress.slow_rate));
  }
  if (progress.leapt > 0 && progress.sweeps == progress.leapt + 1) progress.may_leap = rate < kGoodLeap;
  progress.slower = std::max(rate, progress.rate);
  progress.rate = rate;
  const double gain = progress.extrapolating ? progress.gain : std::max(progress.gain, GainAt(progress.slower));
  progress.distance = largest == 0 ? 0 : largest * gain;
  if (norm < 0.9 * progress.best_norm) {
    progress.best_norm = norm;
    progress.best_sweep = progress.sweeps;
  }
  if (!progress.extrapolating && progress.leapt == 0 && progress.sweeps > 2) {
    if (progress.sweeps == 3) progress.slow_rate = 0;
    if (largest > RoundedStep(seen)) progress.slow_rate = std::min(progress.slower, 1.0);
  }
  const int idle = progress.sweeps - progress.best_sweep;
  // Steps this small that no longer shrink are rounding, compounded over a sweep.
  if (largest < 1e-12 && idle > 3) {
    progress.distance = largest;
    return Verdict::kNear;
  }
  // A far slower mode can hide under the fast ones, so iteration goes on until it could hide no more than the
  // tolerance. Where sweeps are costly, it may hide kSlack times that.
  const bool cheap = progress.sweeps * Numbers(seen) * peers < kCheapNumbers;
  const bool last = progress.sweeps >= settings.max_sweeps;
  progress.hidden = largest * monitor_.WorstGain() / (cheap ? 1 : kSlack);
  // That mode is often a shift of a whole array, whose rate shows in the average long before it does in the norm.
  if (!progress.extrapolating && drift > 0) {
    const double gain_of_drift = std::min(GainAt(drift / before.drift), monitor_.WorstGain());
    progress.hidden = std::max(progress.hidden, drift * gain_of_drift / kSlackOfDrift);
  }
  const bool sure = progress.hidden <= settings.tolerance || idle > 3 || last;
  if (progress.distance <= settings.tolerance && sure) return Verdict::kNear;
  const int patience = !cheap && largest > kSwing && settings.step == 1 ? kPatienceWithSwing : kPatience;
  if (!last && (progress.monotone || idle <= std::max(patience, progress.best_sweep))) return Verdict::kGoOn;
  if (!std::isfinite(progress.distance)) progress.distance = largest;
  return Verdict::kHopeless;
}

void Convergence::PlanLeap(const Cycle& seen, const kernel::Settings& settings, bool copies) {
  Progress& progress = progress_;
  // The leap takes a sweep, and so does the look at its result. A copy of the sites costs about as much again.
  const double cost = copies ? 5 : 2.5;
  const auto pays = [&](double rate) {
    return SweepsLeft(settings, std::max(progress.step.largest * GainAt(rate), progress.hidden), rate) > cost;
  };
  if (!settings.accelerate || progress.extrapolating || !progress.may_leap || last_moves_.empty() ||
      progress.sweeps < progress.leapt + 2 || !pays(std::min(progress.rate / kLeastCosine, kSlowestLeap)))
    return;
  // Unlike the ratio of the norms, this is not lowered by faster modes in the earlier step.
  double rate = progress.step.norm * progress.step.norm / Overlap();
  if (!(progress.rate / rate > kLeastCosine && rate - progress.rate < kDoubtOfRate * (1 - rate))) return;
  // The first step after a leap holds the modes that it has stirred up.
  if (progress.sweeps == progress.leapt + 2) rate = std::min(rate, progress.slow_rate);
  const double leap = rate / (1 - rate);
  if (rate > kSlowestLeap || leap * progress.step.largest > kLongestLeap || !pays(rate)) return;
  // Over a long way mixing does better, unless its copies are what costs most.
  if ((copies || Numbers(seen) < kLargeState) && SweepsLeft(settings, progress.distance, rate) > kSlowSweeps) return;
  progress.leapt = progress.sweeps + 1;
  progress.leap = leap;
}

double Convergence::Rate() const {
  return progress_.extrapolating || progress_.leapt > 0 || progress_.sweeps > 2 ? progress_.slow_rate : 0;
}

double Convergence::Overlap() const {
  return std::transform_reduce(last_moves_.begin(), last_moves_.end(), monitor_.Moves().begin(), 0.0);
}

bool Convergence::WantsExtrapolation(const kernel::Settings& settings) {
  Progress& progress = progress_;
  if (progress.extrapolating || !settings.accelerate) return progress.extrapolating;
  // Growing steps in one direction are an escape from an unstable fixed point, to which mixing would lead back.
  if (progress.sweeps > std::max(3, progress.leapt + 2) && progress.step.largest < 0.5) {
    const bool slow = progress.slower < 1 && SweepsLeft(settings, progress.distance, progress.slower) > kSlowSweeps;
    const bool swinging = progress.slower >= 1 && Overlap() < 0;
    progress.extrapolating = slow || swinging;
    if (slow) progress.gain = std::max(progress.gain, GainAt(progress.slower));
  }
  // An ascent's jumps are checked, so it can try them on a plateau too, where its steps do not shrink.
  if (!progress.extrapolating && progress.monotone && progress.sweeps >= kSlowSweeps) {
    progress.extrapolating = true;
    progress.gain = std::min(GainAt(progress.slower), kSlack);
  }
  if (progress.extrapolating) progress.slow_rate = 0;
  if (!progress.extrapolating && progress.sweeps > 2) monitor_.SwapMoves(last_moves_);
  return progress.extrapolating;
}

std::span<const double> Convergence::Mix(std::size_t size, const std::function<void(std::span<double>)>& save,
                                         int threads) {
  if (!progress_.has_history || (!progress_.monotone && progress_.step.norm > 30 * progress_.best_norm)) {
    const std::size_t depth = std::clamp(kHistoryBytes / (sizeof(double) * size + 1), kLeastDepth, kMostDepth);
    anderson_.Reset(size, monitor_.Moves().size(), static_cast<int>(depth));
    progress_.has_history = true;
  }
  anderson_.threads = threads;
  save(anderson_.NextState());
  return anderson_.Mix(monitor_.Moves());
}

// The jump estimates the distance to the fixed point, so its ratio to the step estimates the gain.
void Convergence::NoteJump(const Cycle& seen, const TouchedBeliefs& touched) {
  const double jump = monitor_.Look(seen, touched).norm;
  if (monitor_.Improper()) return;
  const double gain = 1 + jump / progress_.step.norm;
  progress_.gain = std::max(progress_.gain, gain);
  // Early jumps may belong to an escape from a symmetric start.
  if (progress_.step.largest < kLateStep && progress_.step.largest > RoundedStep(seen))
    progress_.slow_rate = std::max(progress_.slow_rate, 1 - 1 / gain);
}

void Convergence::Save(std::string& bytes) const {
  detail::Pack(bytes, monitor_, progress_, last_moves_);
  anderson_.Save(bytes);
}

void Convergence::Restore(std::string_view& bytes) {
  detail::Unpack(bytes, monitor_, progress_, last_moves_);
  anderson_.Restore(bytes);
}

}  // namespace modelc::runtime
