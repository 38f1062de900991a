#include "modelc/runtime/mean_field/ascent.hpp"

#include <algorithm>
#include <utility>

#include "modelc/runtime/packing.hpp"

namespace modelc::runtime {
namespace {

using kernel::Change;

constexpr int kSweepsBetweenMixings = 10;

/// Calls `visit(numbers, counts)` on the natural parameters of each continuous block.
template <typename Visit>
void ForEachContinuous(const Sweeper& sweeper, Visit visit) {
  for (std::size_t block = 0; block < sweeper.plans.size(); ++block) {
    const kernel::Field& field = sweeper.views[block].beliefs;
    if (sweeper.plans[block].states == 0)
      visit(std::span(static_cast<double*>(field.data), field.count * field.width), sweeper.plans[block].counts);
  }
}

}  // namespace

Ascent::Ascent(Sweeper& sweeper, const kernel::Settings& settings) : sweeper_(sweeper), settings_(settings) {
  const std::vector<BlockPlan>& plans = sweeper.plans;
  const auto discrete = std::ranges::count_if(plans, [](const BlockPlan& plan) { return plan.states > 0; });
  has_continuous_ = discrete < std::ssize(plans);
  for (int block = 0; block < std::ssize(plans); ++block) {
    // A lone discrete variable that is a function of the continuous ones stands still when they do.
    if (plans[block].states > 0 && discrete == 1 && !plans[block].sequential && has_continuous_) continue;
    sees_discrete_ |= plans[block].states > 0;
    seen_.AddField(sweeper.views[block].beliefs);
    seen_blocks_.push_back(block);
  }
  all_seen_ = AllOf(seen_);
  sweeper_.LeadWithDiscrete();
  convergence_.Start(seen_, all_seen_, /*monotone=*/true);
}

bool Ascent::Step() {
  if (!has_continuous_ || !convergence_.WantsExtrapolation(settings_) || !Jump()) {
    sweeper_.Sweep();
    bound_ = std::nan("");
  }
  verdict_ = convergence_.Judge(seen_, all_seen_, settings_);
  return verdict_ == Convergence::Verdict::kGoOn;
}

Ending Ascent::End() {
  Ending ending{Sweeper::Soundness(sweeper_.Bound()), Sweeps(), convergence_.Distance(), convergence_.Rate()};
  if (convergence_.Broken()) ending.kind = Ending::Kind::kNotFinite;
  if (verdict_ == Convergence::Verdict::kHopeless && ending.kind == Ending::Kind::kConverged) {
    const std::vector<double>& moves = convergence_.Looks().FieldMoves();
    ending.kind = Ending::Kind::kUnsettled;
    ending.worst_block = seen_blocks_[std::ranges::max_element(moves) - moves.begin()];
  }
  return ending;
}

/// Returns whether it has jumped and swept.
bool Ascent::Jump() {
  if (std::isnan(bound_)) bound_ = sweeper_.Bound();
  if (sees_discrete_) sweeper_.Save(saved_);
  const std::vector<double> here = Place();
  // The history of mixing takes in every sweep.
  const std::span<const double> mixed =
      convergence_.Mix(here.size(), [&](std::span<double> state) { std::ranges::copy(here, state.begin()); });
  if (--sweeps_to_mixing_ <= 0) {
    if (Try(mixed, here)) {
      before_.clear();
      pushes_ = sweeps_to_mixing_ = 0;
      return true;
    }
    sweeps_to_mixing_ = kSweepsBetweenMixings;
  }
  std::vector<double> target = std::exchange(before_, here);
  if (target.empty()) return false;
  ++pushes_;
  const double momentum = pushes_ / (pushes_ + 3.0);  // Nesterov's.
  for (std::size_t i = 0; i < here.size(); ++i) target[i] = here[i] + momentum * (here[i] - target[i]);
  if (Try(target, here)) return true;
  pushes_ = 0;
  return false;
}

/// Sweeps from `target`. Goes back and returns false if that lowers the bound.
bool Ascent::Try(std::span<const double> target, std::span<const double> from) {
  MoveTo(target);
  convergence_.NoteJump(seen_, all_seen_);
  if (!convergence_.Looks().Improper()) {
    sweeper_.Refresh(Change::kBeliefs);
    sweeper_.Sweep();
    if (const double bound = sweeper_.Bound(); bound >= bound_ - 1e-13 * std::abs(bound_)) {
      bound_ = bound;
      return true;
    }
  }
  if (sees_discrete_) {
    sweeper_.Restore(saved_);
  } else {
    MoveTo(from);
    sweeper_.Refresh(Change::kBeliefs);
  }
  convergence_.LookAgain(seen_, all_seen_);
  return false;
}

std::vector<double> Ascent::Place() const {
  std::vector<double> place;
  ForEachContinuous(sweeper_, [&](std::span<const double> numbers, bool counts) {
    const auto first = place.insert(place.end(), numbers.begin(), numbers.end());
    // An unused state has the count zero.
    if (counts) std::transform(first, place.end(), first, [](double x) { return std::log(std::max(x + 1, 1e-300)); });
  });
  return place;
}

void Ascent::MoveTo(std::span<const double> place) {
  ForEachContinuous(sweeper_, [&](std::span<double> numbers, bool counts) {
    std::ranges::transform(place.first(numbers.size()), numbers.begin(),
                           [&](double x) { return counts ? std::expm1(x) : x; });
    place = place.subspan(numbers.size());
  });
}

std::string Ascent::Save() const {
  std::string bytes = detail::Packed(bound_, before_, pushes_, sweeps_to_mixing_);
  convergence_.Save(bytes);
  return bytes;
}

void Ascent::Restore(std::string_view bytes) {
  detail::Unpack(bytes, bound_, before_, pushes_, sweeps_to_mixing_);
  convergence_.Restore(bytes);
}

}  // namespace modelc::runtime
