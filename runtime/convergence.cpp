#include "modelc/runtime/convergence.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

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

Index Numbers(const Cycle& cycle) {
  Index count = 0;
  for (const kernel::Field& field : cycle.sites.Size() > 0 ? cycle.sites : cycle.beliefs)
    count += field.count * field.width;
  return count;
}

double GainAt(double rate) { return rate < 1 ? std::max(1.0, rate / (1 - rate)) : kernel::kInfinity; }

}  // namespace

void Convergence::Start(const Cycle& seen, const TouchedBeliefs& touched, bool monotone) {
  progress_ = {.monotone = monotone};
  monitor_.Start(seen, touched);
}

Convergence::Verdict Convergence::Judge(const Cycle& seen, const TouchedBeliefs& touched,
                                        const kernel::Settings& settings) {
  Progress& progress = progress_;
  const double last_norm = progress.step.norm;
  const auto [largest, norm] = progress.step = monitor_.Look(seen, touched);
  ++progress.sweeps;
  if (Broken()) return Verdict::kHopeless;
  History::Note(progress.sweeps, largest);

  // The first sweep's step says nothing of the rate.
  const double rate = progress.sweeps > 1 ? norm / last_norm : 1;
  progress.slower = std::max(rate, progress.rate);
  progress.rate = rate;
  progress.distance = largest == 0 ? 0 : largest * (progress.extrapolating ? progress.gain : GainAt(progress.slower));
  if (norm < 0.9 * progress.best_norm) {
    progress.best_norm = norm;
    progress.best_sweep = progress.sweeps;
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
  const bool sure = largest * monitor_.WorstGain() <= settings.tolerance * (cheap ? 1 : kSlack) || idle > 3 || last;
  if (progress.distance <= settings.tolerance && sure) return Verdict::kNear;
  const int patience = !cheap && largest > kSwing && settings.step == 1 ? kPatienceWithSwing : kPatience;
  if (!last && (progress.monotone || idle <= std::max(patience, progress.best_sweep))) return Verdict::kGoOn;
  if (!std::isfinite(progress.distance)) progress.distance = largest;
  return Verdict::kHopeless;
}

bool Convergence::WantsExtrapolation(const kernel::Settings& settings) {
  Progress& progress = progress_;
  if (progress.extrapolating || !settings.accelerate) return progress.extrapolating;
  // Growing steps in one direction are an escape from an unstable fixed point, to which mixing would lead back.
  if (progress.sweeps > 3 && progress.step.largest < 0.5) {
    const bool slow = progress.slower < 1 &&
                      std::log(settings.tolerance / progress.distance) / std::log(progress.slower) > kSlowSweeps;
    const bool swinging = progress.slower >= 1 &&
                          std::inner_product(last_moves_.begin(), last_moves_.end(), monitor_.Moves().begin(), 0.0) < 0;
    progress.extrapolating = slow || swinging;
    progress.gain = slow ? GainAt(progress.slower) : 1;
  }
  // An ascent's jumps are checked, so it can try them on a plateau too, where its steps do not shrink.
  if (!progress.extrapolating && progress.monotone && progress.sweeps >= kSlowSweeps) {
    progress.extrapolating = true;
    progress.gain = std::min(GainAt(progress.slower), kSlack);
  }
  if (!progress.extrapolating && progress.sweeps > 2) last_moves_ = monitor_.Moves();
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
  if (!monitor_.Improper()) progress_.gain = std::max(progress_.gain, 1 + jump / progress_.step.norm);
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
