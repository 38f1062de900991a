#include "modelc/runtime/course.hpp"

#include <algorithm>
#include <cmath>

#include "modelc/runtime/crew.hpp"

namespace modelc::runtime {

using kernel::Settings;
using kernel::Status;

void Course::Start(const kernel::Cycle& cycle, const TouchedBeliefs& touched, int peers) {
  cycle_ = &cycle;
  touched_ = &touched;
  before_.clear();
  own_ = nullptr;
  convergence_.peers = peers;
  convergence_.Start(cycle, touched);
}

void Course::Prepare(const Settings& settings, int sweeps) {
  if ((own_ != nullptr ? *own_ : settings).step == 1 || sweeps == 0) return;
  before_.resize(StateSize(*cycle_, *touched_));
  SaveState(*cycle_, *touched_, before_);
}

bool Course::Judge(const Settings& common, int sweeps, bool forest, Status& status) {
  using Verdict = Convergence::Verdict;
  constexpr double kSumRounding = 1e-15;
  const Settings& settings = own_ != nullptr ? *own_ : common;
  if (!before_.empty()) Damp(settings.step);
  const Verdict verdict = convergence_.Judge(*cycle_, *touched_, settings);
  status.sweeps = std::max(status.sweeps, sweeps);
  status.imprecise |= convergence_.Broken();
  if (status.imprecise) {
    Fail(status);
    return false;
  }
  if (forest) return false;
  status.iterated = true;

  if (verdict == Verdict::kHopeless && convergence_.peers > 1 && settings.surer != nullptr && settings.sweeps == 0 &&
      sweeps < settings.max_sweeps && !status.improper) {
    own_ = settings.surer;
    Resume();
    return true;
  }
  const bool near = verdict == Verdict::kNear && (sweeps > 1 || !status.improper);
  if (settings.sweeps > 0 ? sweeps >= settings.sweeps : near || verdict == Verdict::kHopeless) {
    status.distance = std::max(status.distance, convergence_.Distance());
    status.settled &= near;
    if ((!near && settings.sweeps == 0) || status.improper || convergence_.Looks().Improper()) Fail(status);
    return false;
  }
  if (!near && convergence_.WantsExtrapolation(settings)) {
    const auto save = [&](std::span<double> state) { SaveState(*cycle_, *touched_, state); };
    RestoreState(*cycle_, *touched_, convergence_.Mix(StateSize(*cycle_, *touched_), save, ThreadsOf(*cycle_)));
    convergence_.NoteJump(*cycle_, *touched_);
    // Mixing multiplies the rounding in each plain belief's sum of sites by the gain, and the slow mode does so again.
    status.imprecise |=
        kSumRounding * std::pow(convergence_.Gain(), 2) > settings.tolerance && Has(*cycle_, kernel::Format::kGaussian);
  }
  return true;
}

void Course::Damp(double step) {
  after_.resize(before_.size());
  SaveState(*cycle_, *touched_, after_);
  for (std::size_t i = 0; i < after_.size(); ++i) after_[i] = before_[i] + step * (after_[i] - before_[i]);
  RestoreState(*cycle_, *touched_, after_);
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
