#include "modelc/runtime/course.hpp"

#include <algorithm>
#include <cmath>

#include "modelc/runtime/crew.hpp"
#include "modelc/runtime/parallel.hpp"

namespace modelc::runtime {
namespace {

using kernel::Settings;
using kernel::Status;

/// Whether a sweep replaces each site once, and all are plain Gaussians.
bool CanSitesLeap(const kernel::Cycle& cycle) {
  const auto is_plain = [](const kernel::Field& field) { return field.format == kernel::Format::kGaussian; };
  const auto returns = [](const kernel::Rows* rows) { return rows->traits.chain || rows->traits.returns; };
  const auto group = [](const kernel::Rows* rows) { return rows->traits.group; };
  return std::ranges::all_of(cycle.beliefs, is_plain) && std::ranges::none_of(cycle.kernels, returns) &&
         std::ranges::adjacent_find(cycle.kernels, {}, group) == cycle.kernels.end();
}

/// Whether an island can turn to those settings while the generated code keeps the common ones.
bool CanTurnTo(const Settings* surer, const Settings& common, const kernel::Cycle& cycle) {
  const auto projects = [](const kernel::Rows* rows) { return rows->traits.approximate; };
  return surer != nullptr &&
         (surer->keep_proper == common.keep_proper || std::ranges::none_of(cycle.kernels, projects));
}

}  // namespace

void Course::Start(const kernel::Cycle& cycle, const TouchedBeliefs& touched, bool has_levels, int peers) {
  cycle_ = &cycle;
  touched_ = &touched;
  sites_leap_ = CanSitesLeap(cycle);
  own_ = nullptr;
  has_levels ? levels_.Start(cycle, touched) : levels_.Clear();
  convergence_.peers = peers;
  convergence_.Start(cycle, touched);
}

void Course::Prepare(const Settings& settings, int sweeps, Status& status) {
  step_ = sweeps == 0 ? 1 : (own_ != nullptr ? *own_ : settings).step + convergence_.Leap();
  if (step_ == 1) return;
  if (Part() == StatePart::kBeliefs) status.leap = step_ - 1;
  before_.resize(StateSize(*cycle_, *touched_, Part()));
  SaveState(*cycle_, *touched_, before_, Part());
}

void Course::Conclude(Status& status) {
  if (step_ == 1) return;
  after_.resize(before_.size());
  SaveState(*cycle_, *touched_, after_, Part());
  RunInPieces(ThreadsOf(*cycle_), std::ssize(after_), [&, step = step_](kernel::Index first, kernel::Index count) {
    for (kernel::Index i = first; i < first + count; ++i) after_[i] = before_[i] + step * (after_[i] - before_[i]);
  });
  RestoreState(*cycle_, *touched_, after_, Part());
  status.leap = 0;
  step_ = 1;
}

bool Course::Judge(const Settings& common, int sweeps, bool forest, Status& status) {
  using Verdict = Convergence::Verdict;
  constexpr double kSumRounding = 1e-15;
  const Settings& settings = own_ != nullptr ? *own_ : common;
  // A correction that the next steps would dwarf is not worth a pass over the sites.
  constexpr double kShareOfStep = 0.01;
  if (settings.accelerate) levels_.Correct(*cycle_, *touched_, kShareOfStep * convergence_.PlainStep());
  const Verdict verdict = convergence_.Judge(*cycle_, *touched_, settings);
  status.sweeps = std::max(status.sweeps, sweeps);
  status.imprecise |= convergence_.Broken();
  if (status.imprecise) {
    Fail(status);
    return false;
  }
  if (forest) return false;
  status.iterated = true;

  if (verdict == Verdict::kHopeless && convergence_.peers > 1 && CanTurnTo(settings.surer, common, *cycle_) &&
      settings.sweeps == 0 && sweeps < settings.max_sweeps && !status.improper) {
    own_ = settings.surer;
    Resume();
    return true;
  }
  const bool near = verdict == Verdict::kNear && (sweeps > 1 || !status.improper);
  if (settings.sweeps > 0 ? sweeps >= settings.sweeps : near || verdict == Verdict::kHopeless) {
    status.distance = std::max(status.distance, convergence_.Distance());
    status.rate = std::max(status.rate, 1 - (1 - convergence_.Rate()) / settings.step);
    status.settled &= near;
    if ((!near && settings.sweeps == 0) || status.improper || convergence_.Looks().Improper()) Fail(status);
    return false;
  }
  if (!near && settings.step == 1) convergence_.PlanLeap(*cycle_, settings, /*copies=*/!sites_leap_);
  if (!near && convergence_.Leap() == 0 && convergence_.WantsExtrapolation(settings)) {
    const auto save = [&](std::span<double> state) { SaveState(*cycle_, *touched_, state); };
    RestoreState(*cycle_, *touched_, convergence_.Mix(StateSize(*cycle_, *touched_), save, ThreadsOf(*cycle_)));
    convergence_.NoteJump(*cycle_, *touched_);
    // Rows skip an improper belief, so none would bring it back.
    if (convergence_.Looks().Improper()) {
      RestoreState(*cycle_, *touched_, convergence_.BeforeJump());
      convergence_.LookAgain(*cycle_, *touched_);
    }
    // Mixing multiplies the rounding in each plain belief's sum of sites by the gain, and the slow mode does so again.
    status.imprecise |=
        kSumRounding * std::pow(convergence_.Gain(), 2) > settings.tolerance && Has(*cycle_, kernel::Format::kGaussian);
  }
  return true;
}

void Course::Fail(Status& status) const {
  for (const kernel::Rows* rows : cycle_->kernels) {
    const kernel::Index collapsed = convergence_.Looks().Collapsed();
    if (rows->traits.truncates && collapsed >= 0 &&
        std::ranges::find(rows->touched, collapsed) != rows->touched.end()) {
      status.RuleOut(rows->traits.statement);
      return;
    }
  }
  status.stuck = true;
  std::vector<double> moves = convergence_.Looks().FieldMoves();
  for (int& variable : status.unsettled) {
    const auto worst = std::ranges::max_element(moves);
    if (worst == moves.end() || *worst < 0) break;
    variable = cycle_->beliefs[worst - moves.begin()].variable;
    *worst = -1;
  }
}

}  // namespace modelc::runtime
