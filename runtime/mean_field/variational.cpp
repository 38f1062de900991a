#include "modelc/runtime/mean_field/variational.hpp"

#include <algorithm>
#include <cmath>

#include "modelc/runtime/bookmark.hpp"
#include "modelc/runtime/convergence.hpp"

namespace modelc::runtime {
namespace {

class Ascent {
 public:
  Ascent(Sweeper& sweeper, const kernel::Settings& settings) : sweeper_(sweeper), settings_(settings) {
    const std::vector<BlockPlan>& plans = sweeper.plans;
    const auto discrete = std::ranges::count_if(plans, [](const BlockPlan& plan) { return plan.states > 0; });
    for (int block = 0; block < std::ssize(plans); ++block) {
      const kernel::Field& beliefs = sweeper.views[block].beliefs;
      if (plans[block].states == 0) continuous_.AddField(beliefs);
      // A lone discrete variable that is a function of the continuous ones stands still when they do.
      if (plans[block].states > 0 && discrete == 1 && !plans[block].sequential && plans.size() > 1) continue;
      seen_.AddField(beliefs);
      seen_blocks_.push_back(block);
    }
    all_seen_ = AllOf(seen_);
    all_continuous_ = AllOf(continuous_);
  }

  /// `earlier` sweeps came from the bookmark.
  Ending Run(Bookmark& bookmark, int earlier) {
    using Verdict = Convergence::Verdict;
    sweeper_.Sweep();
    sweeper_.LeadWithDiscrete();
    convergence_.Start(seen_, all_seen_, /*monotone=*/true);
    Verdict verdict = Verdict::kGoOn;
    while (verdict == Verdict::kGoOn) {
      if (continuous_.beliefs.Size() == 0 || !convergence_.WantsExtrapolation(settings_) || !TryJump())
        sweeper_.Sweep();
      verdict = convergence_.Judge(seen_, all_seen_, settings_);
      if (!convergence_.Broken()) bookmark.Pass(sweeper_, earlier + convergence_.Sweeps() + 1);
    }
    Ending ending{Sweeper::Soundness(sweeper_.Bound()), earlier + convergence_.Sweeps() + 1, convergence_.Distance()};
    if (convergence_.Broken()) ending.kind = Ending::Kind::kNotFinite;
    if (verdict == Verdict::kHopeless && ending.kind == Ending::Kind::kConverged) {
      const std::vector<double>& moves = convergence_.Looks().FieldMoves();
      ending.kind = Ending::Kind::kUnsettled;
      ending.worst_block = seen_blocks_[std::ranges::max_element(moves) - moves.begin()];
    }
    return ending;
  }

 private:
  /// Extrapolates and sweeps. Returns false, with nothing changed, if that would lower the bound.
  bool TryJump() {
    if (std::isnan(bound_)) bound_ = sweeper_.Bound();
    sweeper_.Save(saved_);
    convergence_.Extrapolate(continuous_, all_continuous_);
    convergence_.NoteJump(seen_, all_seen_);
    if (!convergence_.Looks().Improper()) {
      sweeper_.Refresh(kernel::Change::kBeliefs);
      sweeper_.Sweep();
      const double bound = sweeper_.Bound();
      if (bound >= bound_ - 1e-13 * std::abs(bound_)) {
        bound_ = bound;
        return true;
      }
    }
    sweeper_.Restore(saved_);
    convergence_.Forget(seen_, all_seen_);
    bound_ = std::nan("");
    return false;
  }

  Sweeper& sweeper_;
  const kernel::Settings& settings_;
  kernel::Cycle seen_;
  kernel::Cycle continuous_;
  TouchedBeliefs all_seen_;
  TouchedBeliefs all_continuous_;
  std::vector<int> seen_blocks_;
  Convergence convergence_;
  Sweeper::State saved_;
  double bound_ = std::nan("");
};

}  // namespace

Ending RunVariational(Sweeper& sweeper, const kernel::Settings& settings, std::uint64_t seed) {
  Rng rng(seed);
  sweeper.Use(rng);
  sweeper.Start();
  Bookmark bookmark;
  const int earlier = bookmark.Resume(sweeper);
  if (earlier == 0) sweeper.BreakSymmetry();
  if (settings.sweeps == 0) return Ascent(sweeper, settings).Run(bookmark, earlier);
  for (int sweep = earlier; sweep < settings.sweeps;) {
    sweeper.Sweep();
    bookmark.Pass(sweeper, ++sweep);
  }
  return {Ending::Kind::kCutShort, settings.sweeps, kernel::kInfinity};
}

}  // namespace modelc::runtime
