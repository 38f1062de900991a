#include "modelc/runtime/mean_field/sweeper.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <span>

#include "modelc/runtime/cycle_state.hpp"
#include "modelc/runtime/mean_field/slice.hpp"

namespace modelc::runtime {
namespace {

using kernel::BlockView;
using kernel::Change;
using kernel::Index;

/// Even a seeded start merges two components now and then, so VMP takes more while they are cheap.
constexpr std::size_t kFewestStarts = 4;
constexpr std::size_t kMostStarts = 16;
constexpr std::size_t kNumbersOfAllStarts = 1'000'000;
constexpr std::size_t kNumbersOfAllRefits = 16'000'000;
constexpr int kSweepsOfAStart = 20;
/// Each seed costs a sweep, so more components than this are only assigned at random.
constexpr int kMostSeeds = 64;
/// Stored sums gather rounding, so they are found afresh this often.
constexpr int kSweepsBetweenSums = 64;

std::span<double> ExpectationsOf(const BlockView& view) {
  return {view.expectations, static_cast<std::size_t>(view.beliefs.count * view.width)};
}

/// A discrete variable's are its expectations, so it has none here.
std::span<double> BeliefsOf(const BlockView& view) {
  const Index size = view.beliefs.data == view.expectations ? 0 : view.beliefs.count * view.beliefs.width;
  return {static_cast<double*>(view.beliefs.data), static_cast<std::size_t>(size)};
}

}  // namespace

Sweeper::Sweeper(const kernel::MeanFieldInterface& interface, void* program, std::vector<BlockPlan> blocks,
                 std::vector<int> order, bool sampling, kernel::Status& status)
    : plans(std::move(blocks)),
      views(plans.size()),
      interface_(interface),
      program_(program),
      order_(std::move(order)),
      sampling_(sampling),
      shared_(interface.prepare(program, views.data(), status)) {
  *shared_ = {};
}

Sweeper::Sweeper(const Sweeper& like, void* program)
    : plans(like.plans),
      views(plans.size()),
      interface_(like.interface_),
      program_(program),
      order_(like.order_),
      sampling_(like.sampling_) {
  kernel::Status status;
  *(shared_ = interface_.prepare(program, views.data(), status)) = {};
}

void Sweeper::Use(Rng& rng) {
  rng_ = &rng;
  shared_->random = {&rng, [](void* generator) { return static_cast<Rng*>(generator)->Uniform(); },
                     [](void* generator) { return static_cast<Rng*>(generator)->Normal(); },
                     [](void* generator, double shape) {
                       return shape > 0 && shape < kernel::kInfinity ? static_cast<Rng*>(generator)->LogGamma(shape)
                                                                     : std::nan("");
                     },
                     SliceSample};
}

void Sweeper::Start() {
  shared_->starting = true;
  bool moved = false;
  for (int block = 0; block < std::ssize(plans); ++block) {
    const BlockPlan& plan = plans[block];
    if (plan.recorded || !plan.needs_start) continue;
    Update(block);
    if (!plan.multiplies || plan.initialised || plan.states > 0 || sampling_) continue;
    // A product of zeros is a fixed point. A wide belief would shrink the other factor back to it.
    const BlockView& view = views[block];
    for (Index i = 0; i < view.beliefs.count; ++i) {
      const std::span<double> element = ExpectationsOf(view).subspan(i * view.width, view.width);
      if (std::ranges::count(element.first(view.entries), 0.0) < view.entries) continue;
      std::ranges::fill(element, 0);
      for (double& mean : element.first(view.entries)) mean = rng_->Normal();
      moved = true;
    }
  }
  shared_->starting = false;
  sweeps_ = 0;
  if (moved) Refresh(Change::kExpectations);
}

void Sweeper::Sweep() {
  for (const int block : order_) Update(block);
  ++sweeps_;
  // Most rounding comes of the large steps at the start.
  if (sweeps_ == 2 || sweeps_ % kSweepsBetweenSums == 0) Refresh(Change::kNothing);
}

void Sweeper::LeadWithDiscrete() {
  std::vector<int> order;
  for (const bool discrete : {true, false}) {
    std::ranges::copy_if(order_, std::back_inserter(order),
                         [&](int block) { return (plans[block].states > 0) == discrete; });
  }
  order_ = std::move(order);
}

void Sweeper::SweepOver(bool local) {
  for (const int block : order_) {
    if (plans[block].local == local && !plans[block].recorded) Update(block);
  }
}

void Sweeper::UpdateContinuous() {
  Refresh(Change::kExpectations);
  SweepOver(/*local=*/false);
}

/// Gives the component k only the row `rows[k]`.
void Sweeper::Assign(int block, const std::vector<Index>& rows) {
  const BlockView& view = views[block];
  std::ranges::fill(ExpectationsOf(view), 0);
  for (std::size_t k = 0; k < rows.size(); ++k) view.expectations[rows[k] * view.width + k] = 1;
  UpdateContinuous();
}

// As in k-means++: each component starts from one row, chosen by how badly the earlier components explain it.
void Sweeper::Seed(int block) {
  std::vector<double> scores(views[block].beliefs.count);
  std::vector<Index> rows;
  while (std::ssize(rows) < plans[block].states) {
    const double best = std::ranges::max(scores);
    const auto chance = [&](double score) { return std::min(best - score, 1e12) + 1e-12; };
    double rest = rng_->Uniform() * std::transform_reduce(scores.begin(), scores.end(), 0.0, std::plus(), chance);
    rows.push_back(
        std::find_if(scores.begin(), scores.end() - 1, [&](double score) { return (rest -= chance(score)) < 0; }) -
        scores.begin());
    Assign(block, rows);
    shared_->scores = scores.data();
    Update(block);
    shared_->scores = nullptr;
  }
}

void Sweeper::Scatter(int block) {
  const BlockView& view = views[block];
  std::ranges::fill(ExpectationsOf(view), 0);
  for (Index i = 0; i < view.beliefs.count; ++i)
    view.expectations[i * view.width + static_cast<Index>((*rng_)() % plans[block].states)] = 1;
  UpdateContinuous();
}

/// None if the user has said where to start.
std::vector<int> Sweeper::Selectors() const {
  if (std::ranges::any_of(plans, &BlockPlan::initialised)) return {};
  std::vector<int> selectors;
  for (int block = 0; block < std::ssize(plans); ++block) {
    if (plans[block].selects && views[block].beliefs.count >= 2) selectors.push_back(block);
  }
  return selectors;
}

bool Sweeper::BreakSymmetry() {
  std::vector<int> selectors;
  for (const int block : Selectors()) {
    Update(block);
    if (sampling_ || HasInterchangeableStates(views[block].beliefs))
      selectors.push_back(block);  // A sample cannot show it.
  }
  if (selectors.empty()) return false;

  State plain;
  State best;
  Save(plain);
  double best_bound = -kernel::kInfinity;
  const std::size_t starts =
      sampling_ ? kFewestStarts : std::clamp(kNumbersOfAllStarts / plain.size(), kFewestStarts, kMostStarts);
  for (std::size_t start = 0; start <= starts; ++start) {
    Restore(plain);
    if (const double bound = TryStart(selectors, start);
        best.empty() || bound > best_bound + 1e-9 * std::abs(best_bound)) {
      best_bound = bound;
      Save(best);
    }
  }
  Restore(best);
  return true;
}

bool Sweeper::FindBetterFit() {
  // Other labellings of the same components differ by less, unless the priors forbid one.
  constexpr double kFarBetter = 20;
  constexpr int kAgreementsToStop = 2;
  const std::vector<int> selectors = Selectors();
  if (selectors.empty()) return false;
  State best;
  Save(best);
  const double before = Bound();
  double best_bound = before;
  const std::size_t starts = std::clamp(kNumbersOfAllRefits / best.size(), kFewestStarts, kMostStarts);
  int agreements = 0;
  for (std::size_t start = 1; start <= starts && agreements < kAgreementsToStop; ++start) {
    const double bound = TryStart(selectors, start);
    agreements += bound > best_bound - kFarBetter ? 1 : 0;
    if (bound > best_bound + kFarBetter) {
      agreements = 0;
      best_bound = bound;
      Save(best);
    }
    Restore(best);
  }
  return best_bound > before;
}

double Sweeper::TryStart(const std::vector<int>& selectors, std::size_t start) {
  for (const int block : selectors) {
    if (start > 0) start > 1 && plans[block].states <= kMostSeeds ? Seed(block) : Scatter(block);
  }
  for (int sweep = 0; sweep < kSweepsOfAStart; ++sweep) Sweep();
  return Bound();
}

void Sweeper::Save(State& state) const {
  state.clear();
  for (const BlockView& view : views) {
    for (const std::span<double> part : {BeliefsOf(view), ExpectationsOf(view)})
      state.insert(state.end(), part.begin(), part.end());
  }
}

void Sweeper::Restore(const State& state) {
  const double* next = state.data();
  for (const BlockView& view : views) {
    for (const std::span<double> part : {BeliefsOf(view), ExpectationsOf(view)}) {
      std::copy_n(next, part.size(), part.begin());
      next += part.size();
    }
  }
  Refresh(Change::kExpectations);
}

Ending::Kind Sweeper::Soundness(double bound) {
  if (!std::isfinite(bound)) return Ending::Kind::kNotFinite;
  return bound < 1e-10 * kernel::kImpossible ? Ending::Kind::kInfeasible : Ending::Kind::kConverged;
}

}  // namespace modelc::runtime
