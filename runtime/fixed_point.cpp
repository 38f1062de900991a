#include "modelc/runtime/fixed_point.hpp"

#include <algorithm>
#include <cmath>

#include "modelc/runtime/distributions/rng.hpp"

namespace modelc::runtime {
namespace {

using kernel::Cycle;
using kernel::Format;
using kernel::Settings;
using kernel::Status;

constexpr double kSumRounding = 1e-15;

bool Has(const Cycle& cycle, Format format) {
  return std::ranges::count(cycle.beliefs, format, &kernel::Field::format) > 0;
}

}  // namespace

kernel::Steps FixedPoint::Arrange(Cycle& cycle) {
  arrangement_.Arrange(cycle);
  sweeps_ = 0;
  nudged_ = false;
  nudge_.clear();
  const std::vector<kernel::Step>& steps = arrangement_.Steps();
  return {steps.data(), steps.data() + steps.size()};
}

void FixedPoint::AddToNudge(const Cycle& cycle, double sign) {
  const TouchedBeliefs all = AllOf(cycle);
  after_.resize(StateSize(cycle, all));
  nudge_.resize(after_.size());
  SaveState(cycle, all, after_);
  for (std::size_t i = 0; i < after_.size(); ++i) nudge_[i] += sign * after_[i];
}

bool FixedPoint::Initialise(const Cycle& cycle) {
  if (arrangement_.IsForest() || Has(cycle, Format::kCarefulGaussian)) return false;
  AddToNudge(cycle, 1);
  return nudged_ = true;
}

// Components that start alike stay alike, so their selectors lean one way or another at random for a sweep.
bool FixedPoint::BreakSymmetry(const Cycle& cycle) {
  nudged_ = true;
  Rng rng(0);
  for (const int selector : cycle.selectors) {
    const kernel::Field& field = cycle.beliefs[selector];
    if (!HasInterchangeableStates(field)) continue;
    if (nudge_.empty()) AddToNudge(cycle, 1);
    const bool logs = field.format == Format::kLogOdds || field.format == Format::kLogWeights;
    for (double& weight : std::span(static_cast<double*>(field.data), field.count * field.width)) {
      weight = logs ? weight + 2 * rng.Normal() : weight * std::exp(2 * rng.Normal());
    }
  }
  return !nudge_.empty();
}

bool FixedPoint::Advance(Cycle& cycle, const Settings& settings, Status& status) {
  if (status.impossible != Status::kNone || status.stuck) return false;
  const TouchedBeliefs& touched = arrangement_.Touched();
  if (sweeps_ == 0) {
    if (status.imprecise) return false;
    improper_before_ = status.improper;
    if (!nudge_.empty()) AddToNudge(cycle, -1);
    convergence_.Start(cycle, touched);
  } else if (!nudge_.empty()) {
    AddToNudge(cycle, 1);
    RestoreState(cycle, AllOf(cycle), nudge_);
    nudge_.clear();
    convergence_.Start(cycle, touched);
  } else if (!nudged_ && !arrangement_.IsForest() && BreakSymmetry(cycle)) {
    AddToNudge(cycle, -1);
  } else if (!Judge(cycle, settings, status)) {
    status.improper |= improper_before_;
    return false;
  }
  if (bookmark_.Pass(cycle, touched, settings, sweeps_)) convergence_.Resume(cycle, touched);
  if (settings.step < 1 && sweeps_ > 0) {
    before_.resize(StateSize(cycle, touched));
    SaveState(cycle, touched, before_);
  }
  status.improper = false;
  ++sweeps_;
  arrangement_.Divided().Sweep(cycle, /*in_turn=*/settings.step < 1, status);
  return true;
}

bool FixedPoint::Judge(Cycle& cycle, const Settings& settings, Status& status) {
  using Verdict = Convergence::Verdict;
  const TouchedBeliefs& touched = arrangement_.Touched();
  if (settings.step < 1 && sweeps_ > 1) Damp(cycle, settings.step);
  const Verdict verdict = convergence_.Judge(cycle, touched, settings);
  status.sweeps = std::max(status.sweeps, sweeps_);
  status.imprecise |= convergence_.Broken();
  if (status.imprecise) {
    Fail(cycle, status);
    return false;
  }
  if (arrangement_.IsForest()) return false;
  status.iterated = true;

  const bool near = verdict == Verdict::kNear && (sweeps_ > 1 || !status.improper);
  if (settings.sweeps > 0 ? sweeps_ >= settings.sweeps : near || verdict == Verdict::kHopeless) {
    status.distance = std::max(status.distance, convergence_.Distance());
    status.settled &= near;
    if ((!near && settings.sweeps == 0) || status.improper || convergence_.Looks().Improper()) Fail(cycle, status);
    return false;
  }
  if (!near && convergence_.WantsExtrapolation(settings)) {
    convergence_.Extrapolate(cycle, touched);
    convergence_.NoteJump(cycle, touched);
    // Mixing multiplies the rounding in each plain belief's sum of sites by the gain, and the slow mode does so again.
    status.imprecise |=
        kSumRounding * std::pow(convergence_.Gain(), 2) > settings.tolerance && Has(cycle, Format::kGaussian);
  }
  return true;
}

void FixedPoint::Damp(const Cycle& cycle, double step) {
  after_.resize(before_.size());
  SaveState(cycle, arrangement_.Touched(), after_);
  for (std::size_t i = 0; i < after_.size(); ++i) after_[i] = before_[i] + step * (after_[i] - before_[i]);
  RestoreState(cycle, arrangement_.Touched(), after_);
}

void FixedPoint::Fail(const Cycle& cycle, Status& status) const {
  for (const kernel::Rows* rows : cycle.kernels) {
    if (rows->traits.truncates &&
        std::ranges::find(rows->touched, convergence_.Looks().Collapsed()) != rows->touched.end()) {
      status.RuleOut(rows->traits.statement);
      return;
    }
  }
  status.stuck = true;
  std::vector<double> moves = convergence_.Looks().FieldMoves();
  for (int& variable : status.unsettled) {
    const auto worst = std::ranges::max_element(moves);
    if (worst == moves.end() || *worst < 0) break;
    variable = cycle.beliefs[worst - moves.begin()].variable;
    *worst = -1;
  }
}

}  // namespace modelc::runtime
