#include "modelc/runtime/fixed_point.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "modelc/runtime/distributions/rng.hpp"
#include "modelc/runtime/history.hpp"

namespace modelc::runtime {
namespace {

using kernel::Cycle;
using kernel::Format;
using kernel::Index;
using kernel::Settings;
using kernel::Status;

/// Makes `view` the part of the cycle that the steps cover. The batches of each of their kernels follow each other.
void Restrict(const Cycle& cycle, const std::vector<kernel::Step>& steps, Cycle& view) {
  for (kernel::Rows* rows : cycle.kernels) view.kernels.Append(rows);
  for (const kernel::Field& field : cycle.beliefs) view.AddField(field);
  view.shifts = cycle.shifts;
  view.shift_count = cycle.shift_count;
  for (Index i = 0; i < cycle.sites.Size(); ++i) {
    const int number = cycle.owners[i].kernel;
    const int column = cycle.owners[i].column;
    const kernel::Rows& rows = *cycle.kernels[number];
    Index first = rows.Size();
    Index end = 0;
    for (const kernel::Step& step : steps) {
      if (step.kernel != number || step.stride < 0) continue;
      first = std::min<Index>(first, step.first);
      end = std::max<Index>(end, step.first + step.count);
    }
    if (first >= end) continue;
    kernel::Field field = cycle.sites[i];
    const auto first_site = [&](Index row) -> Index {
      if (column < 0 || row == rows.Size()) return cycle.sites[i].count * row / rows.Size();
      return rows.columns[(row * rows.traits.columns + column) * rows.traits.lanes];
    };
    field.data = static_cast<double*>(field.data) + first_site(first) * field.width;
    field.count = first_site(end) - first_site(first);
    view.sites.Append(field);
    view.owners.Append(cycle.owners[i]);
  }
}

}  // namespace

kernel::Steps FixedPoint::Arrange(Cycle& cycle) {
  arrangement_.Arrange(cycle);
  sweeps_ = 0;
  nudged_ = false;
  nudge_.clear();
  bookmark_ = {};
  const std::vector<kernel::Step>& steps = arrangement_.Steps();
  return {steps.data(), steps.data() + steps.size()};
}

void FixedPoint::AddToNudge(const Cycle& cycle, double sign) {
  const TouchedBeliefs all = AllOf(cycle);
  std::vector<double> state(StateSize(cycle, all, StatePart::kBeliefs));
  nudge_.resize(state.size());
  SaveState(cycle, all, state, StatePart::kBeliefs);
  for (std::size_t i = 0; i < state.size(); ++i) nudge_[i] += sign * state[i];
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

void FixedPoint::Start(const Cycle& cycle) {
  const std::vector<TouchedBeliefs>& touched = arrangement_.Islands();
  islands_.resize(touched.size());
  const bool has_levels = sweeps_ == 0 && nudge_.empty() && !arrangement_.IsForest();
  if (islands_.empty()) return course_.Start(cycle, arrangement_.Touched(), has_levels);
  RunTasks(ThreadsOf(cycle), std::ssize(islands_), [&](Index number) {
    Island& island = *(islands_[number] = std::make_unique<Island>());
    Restrict(cycle, arrangement_.Divided().stages[0].tasks[number], island.view);
    island.course.Start(island.view, touched[number], has_levels, static_cast<int>(islands_.size()));
  });
}

bool FixedPoint::Advance(Cycle& cycle, const Settings& settings, Status& status) {
  if (sweeps_ > 0 && islands_.empty()) course_.Conclude(status);
  if (status.impossible != Status::kNone || status.stuck) return false;
  if (sweeps_ == 0) {
    if (status.imprecise) return false;
    improper_before_ = status.improper;
    if (!nudge_.empty()) AddToNudge(cycle, -1);
    Start(cycle);
  } else if (!nudge_.empty()) {
    AddToNudge(cycle, 1);
    RestoreState(cycle, AllOf(cycle), nudge_, StatePart::kBeliefs);
    nudge_.clear();
    Start(cycle);
  } else if (!nudged_ && !arrangement_.IsForest() && BreakSymmetry(cycle)) {
    AddToNudge(cycle, -1);
  } else if (islands_.empty() ? !course_.Judge(settings, sweeps_, arrangement_.IsForest(), status)
                              : !AdvanceIslands(cycle, settings, status)) {
    status.improper |= improper_before_;
    return false;
  } else if (!islands_.empty()) {
    return true;
  }
  if (islands_.empty()) {
    if (bookmark_.Pass(cycle, arrangement_.Touched(), settings, sweeps_)) course_.Resume();
    course_.Prepare(settings, sweeps_, status);
  }
  status.improper = false;
  ++sweeps_;
  arrangement_.Divided().Sweep(cycle, /*in_turn=*/settings.step < 1, status);
  return true;
}

// The islands meet now and then, so that a failure of one stops the others, and a checkpoint can hold them all.
bool FixedPoint::AdvanceIslands(const Cycle& cycle, const Settings& settings, Status& status) {
  constexpr int kSweepsApart = 32;
  if (bookmark_.Pass(cycle, arrangement_.Touched(), settings, sweeps_)) {
    for (const std::unique_ptr<Island>& island : islands_) {
      if (island) island->course.Resume();
    }
  }
  const int until = sweeps_ + (Shelf::Current() != nullptr && sweeps_ < Bookmark::kEarly ? 1 : kSweepsApart);
  Crew& crew = *static_cast<Crew*>(cycle.crew);
  std::vector<void*> beliefs;
  for (const kernel::Field& field : cycle.beliefs) beliefs.push_back(field.data);
  std::vector<int> open;
  for (int number = 0; number < std::ssize(islands_); ++number) {
    if (islands_[number]) open.push_back(number);
  }
  std::vector parts(open.size(), status.Fork());
  std::vector<History> histories(open.size());
  RunTasks(crew.threads, std::ssize(open), [&](Index i) {
    std::unique_ptr<Island>& island = islands_[open[i]];
    const std::vector<kernel::Step>& steps = arrangement_.Divided().stages[0].tasks[open[i]];
    const Crew::Helper helper = crew.Hire();
    const History::Recording recording(histories[i]);
    Status& part = parts[i];
    part.improper |= island->improper;
    for (int sweeps = sweeps_; sweeps < until; ++sweeps) {
      if (part.impossible != Status::kNone || part.stuck || !island->course.Judge(settings, sweeps, false, part))
        return island.reset();
      island->course.Prepare(settings, sweeps, part);
      part.improper = false;
      crew.interface.help(helper.get(), crew.lead, {{steps.data(), steps.data() + steps.size()}, beliefs.data()}, part);
      island->course.Conclude(part);
    }
    island->improper = std::exchange(part.improper, false);
  });
  status.improper = false;
  for (const Status& part : parts) status.Join(part);
  for (const History& history : histories) {
    for (int sweep = sweeps_; sweep <= std::ssize(history.Changes()); ++sweep)
      History::Note(sweep, history.Changes()[sweep - 1]);
  }
  sweeps_ = until;
  return std::ranges::any_of(islands_, [](const std::unique_ptr<Island>& island) { return island != nullptr; });
}

}  // namespace modelc::runtime
