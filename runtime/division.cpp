#include "modelc/runtime/division.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace modelc::runtime {
namespace {

using kernel::Cycle;
using kernel::Field;
using kernel::Format;
using kernel::Index;

/// A field with no more elements than this is too small to cut.
constexpr Index kFewElements = 64;
constexpr int kSampledUnits = 2048;

// In nanoseconds.
constexpr double kLeastSweep = 4e5;
constexpr double kCostOfStage = 5000;  // For the threads to meet.
constexpr double kCostOfRun = 1500;    // Most of it goes on prefetching that starts afresh.
constexpr double kCostOfCopiedNumber = 1;
constexpr double kCostOfMovedBelief = 2;  // From the cache of one core to that of another.
/// The shares of a sweep that may go on copies with their runs, and on the part-filled batches that end the tasks.
constexpr double kMostOverhead = 0.08;
constexpr double kMostWaste = 0.02;
/// What is left of a sweep with a thread for every task: the share that is sought first, and the greatest.
constexpr double kShortPath = 0.55;
constexpr double kLongestPath = 0.7;

/// Calls `visit(unit, weight)` on a sample of the units, where each stands for `weight` of them.
template <typename Visit>
void ForSample(const RowGroup& group, const Visit& visit) {
  const int samples = group.chain ? 0 : std::min(group.units, kSampledUnits);
  for (Index i = 0; i < samples; ++i) {
    // Steps of a large prime fall in with no pattern of the rows.
    visit(static_cast<int>(samples == group.units ? i : i * 2'147'483'647 % group.units),
          static_cast<double>(group.units) / samples);
  }
}

/// The parts of the beliefs, for one choice of the fields to copy. A belief with one site is its row's own, and has
/// none.
struct Cutting {
  /// Parts are stretches that suit the `groups`. A link of a chain touches only some of a field, wherever in it those
  /// lie, so with no groups they are stripes.
  Cutting(const Cycle& cycle, std::span<const RowGroup> groups, std::span<const int> degrees,
          std::vector<bool> copied_fields)
      : copied(std::move(copied_fields)), parts(cycle.belief_count) {
    for (const RowGroup& group : groups) ForSample(group, [&](int unit, double) { Glue(group.TouchedBy(unit)); });
    for (Index i = 0; i < cycle.beliefs.Size(); ++i) {
      const Field& field = cycle.beliefs[i];
      const std::span<Parts> of_field = std::span(parts).subspan(cycle.firsts[i], field.count);
      if (copied[i]) {
        copied_numbers += static_cast<double>(field.count * field.width);
        std::ranges::fill(of_field, 0);
      } else {
        Cut(degrees.subspan(cycle.firsts[i], field.count), of_field, /*striped=*/groups.empty());
      }
    }
  }

  std::vector<bool> copied;
  std::vector<Parts> parts;  ///< By belief.
  double cut_beliefs = 0;    ///< Of those that the rows to be divided touch.
  double copied_numbers = 0;

 private:
  /// Marks the beliefs that had better be in the part of the one before, so that the row touches only two parts.
  void Glue(std::span<const int> touched) {
    for (std::size_t i = 1; touched.size() > 2 && i < touched.size(); ++i)
      parts[touched[i]] |= touched[i] == touched[i - 1] + 1 ? 1 : 0;
  }

  /// Stretches have about as many sites each.
  void Cut(std::span<const int> degrees, std::span<Parts> of_field, bool striped) {
    constexpr std::size_t kStripe = 16;
    const double scale =
        kMostParts / (1.0 + static_cast<double>(std::reduce(degrees.begin(), degrees.end(), Index{0})));
    Index before = 0;
    std::size_t stretch = 0;
    for (std::size_t i = 0; i < degrees.size(); before += degrees[i++]) {
      const bool glued = std::exchange(of_field[i], 0) != 0;
      if (degrees[i] < 2) continue;
      const auto due = static_cast<std::size_t>((static_cast<double>(before) + 0.5 * degrees[i]) * scale);
      if (!glued || due > stretch + 2) stretch = due;
      of_field[i] = Parts{1} << (striped ? i / kStripe % kMostParts : stretch);
      ++cut_beliefs;
    }
  }
};

/// Finds the tournament that suits some rows best. It judges by a sample of them.
class Divider {
 public:
  Divider(const Cycle& cycle, std::span<const RowGroup> groups, const Cutting& cutting)
      : groups_(groups), cutting_(cutting), sweep_(NanosecondsOf(groups)) {
    for (const RowGroup& group : groups) {
      if (group.chain) chains_ += group.units * group.nanoseconds;
      if (group.units > 0 && !group.chain) Sample(cycle, group);
    }
  }

  /// With a thread for every task, at most the share `longest_path` of the time may be left.
  std::optional<Division> Divide(double longest_path, int threads) const {
    std::optional<Tournament> best;
    int best_rounds = 0;
    double shortest = longest_path * sweep_;
    for (int parts = kMostParts; parts >= 2; parts /= 2) {
      const Tournament tournament(parts);
      const Load load = LoadOf(tournament);
      const int rounds = CountRounds(tournament, load);
      const double path = TimeOf(tournament.Stages(parts), load, kMostParts);
      if (rounds == 0 || path > shortest) continue;
      best = tournament;
      best_rounds = rounds;
      shortest = path;
    }
    if (!best) return std::nullopt;
    Division division{best->Tasks(), StagesFor(*best, CountThreads(threads)), best_rounds, cutting_.copied};
    for (const RowGroup& group : groups_) {
      const auto task_of = [&](int unit) { return best->TaskOf(PartsOf(group, unit)); };
      division.groups.push_back(group.chain ? Division::Sorted()
                                            : SortByTask(group.units, division.tasks, threads, task_of));
    }
    return division;
  }

 private:
  /// A unit, with the work and the sites of all that it stands for.
  struct Sampled {
    Parts parts;
    double work;
    double sites;
  };
  /// By task, and last for the rest.
  struct Load {
    std::vector<double> work;
    std::vector<double> sites;
  };

  static double SumOver(const Run& run, const std::vector<double>& by_task) {
    return std::reduce(&by_task[run.first], &by_task[run.end]);
  }

  /// A unit that touches no part is given one by its place.
  Parts PartsOf(const RowGroup& group, int unit) const {
    Parts touched = 0;
    for (const int belief : group.TouchedBy(unit)) touched |= cutting_.parts[belief];
    return touched != 0 ? touched : Parts{1} << (Index{unit} * kMostParts / group.units);
  }

  void Sample(const Cycle& cycle, const RowGroup& group) {
    double copied = 0;
    double squares = 0;
    ForSample(group, [&](int unit, double weight) {
      sample_.push_back({PartsOf(group, unit), weight * group.nanoseconds,
                         weight * static_cast<double>(group.TouchedBy(unit).size())});
      if (cutting_.copied_numbers == 0) return;
      const auto count = static_cast<double>(std::ranges::count_if(
          group.TouchedBy(unit), [&](int belief) { return cutting_.copied[cycle.FieldNumberOf(belief)]; }));
      copied += count;
      squares += count * count;
    });
    // Updating a share f of the rows at once is stable while f times the greatest eigenvalue of the weights'
    // correlations is below 2. That is at most the number of weights in the row of a typical site.
    if (cutting_.copied_numbers > 0) least_stages_ = std::max(least_stages_, 8 + 2 * squares / std::max(copied, 1.0));
    waste_ += (group.Lanes(cycle) - 1) * group.nanoseconds;
  }

  Load LoadOf(const Tournament& tournament) const {
    Load load{std::vector<double>(tournament.Tasks() + 1), std::vector<double>(tournament.Tasks() + 1)};
    load.work.back() = chains_;
    for (const Sampled& unit : sample_) {
      const int task = tournament.TaskOf(unit.parts);
      load.work[task] += unit.work;
      load.sites[task] += unit.sites;
    }
    return load;
  }

  /// Of a sweep, if nothing else cost time.
  static double TimeOf(const std::vector<Stage>& stages, const Load& load, int threads) {
    double time = load.work.back();
    for (const Stage& stage : stages) {
      std::vector<double> busy(threads);
      for (const Run& run : stage) *std::ranges::min_element(busy) += SumOver(run, load.work);
      time += std::ranges::max(busy);
    }
    return time;
  }

  /// What the runs of one round cost beside their rows.
  double OverheadOf(const std::vector<Stage>& stages, const Load& load) const {
    double overhead = 0;
    for (const Stage& stage : stages) {
      // Only beliefs that other stages take away have to come back to the first.
      const double beliefs = &stage == stages.data() ? 0 : cutting_.cut_beliefs / static_cast<double>(stage.size());
      for (const Run& run : stage) {
        if (SumOver(run, load.work) == 0) continue;
        overhead += kCostOfRun + kCostOfCopiedNumber * cutting_.copied_numbers +
                    kCostOfMovedBelief * std::min(SumOver(run, load.sites), beliefs);
      }
    }
    return overhead;
  }

  /// Returns 0 if the tournament does not pay.
  int CountRounds(const Tournament& tournament, const Load& load) const {
    if (cutting_.copied_numbers == 0) {
      const auto tasks = std::ranges::count_if(load.work, [](double work) { return work > 0; });
      return static_cast<double>(tasks) * waste_ <= kMostWaste * sweep_ ? 1 : 0;
    }
    const std::vector<Stage> stages = tournament.Stages(tournament.CountParts());
    double widest = 0;
    for (const Stage& stage : stages) widest = std::max(widest, TimeOf({stage}, load, 1) - load.work.back());
    const int rounds = 1 + static_cast<int>(least_stages_ * widest / sweep_);
    return rounds * OverheadOf(stages, load) <= kMostOverhead * sweep_ ? rounds : 0;
  }

  /// Fewer threads take longer runs, so that fewer beliefs move between cores. Each copy needs a run of its own.
  std::vector<Stage> StagesFor(const Tournament& tournament, int threads) const {
    if (cutting_.copied_numbers > 0) return tournament.Stages(tournament.CountParts());
    const Load load = LoadOf(tournament);
    std::vector<std::vector<Stage>> choices;
    for (int sides = 1; sides <= tournament.CountParts(); sides *= 2) choices.push_back(tournament.Stages(sides));
    return std::ranges::min(choices, {}, [&](const std::vector<Stage>& stages) {
      return TimeOf(stages, load, threads) + OverheadOf(stages, load) / threads +
             kCostOfStage * static_cast<double>(stages.size());
    });
  }

  std::span<const RowGroup> groups_;
  const Cutting& cutting_;
  double sweep_;
  std::vector<Sampled> sample_;
  double chains_ = 0;  // Their work.
  double waste_ = 0;   // Of each task.
  double least_stages_ = 0;
};

/// Which fields to copy: as few as can be, and then as many. There is no choice if a field must be copied and cannot.
std::vector<std::vector<bool>> ChoicesOfCopies(const Cycle& cycle, std::span<const int> degrees) {
  std::vector<bool> fewest;
  std::vector<bool> most;
  for (int i = 0; i < cycle.beliefs.Size(); ++i) {
    const Field& field = cycle.beliefs[i];
    const bool unlisted = std::ranges::count(cycle.unlisted, i) > 0;
    const bool shared =
        std::ranges::any_of(degrees.subspan(cycle.firsts[i], field.count), [](int degree) { return degree > 1; });
    // Only natural parameters can be summed.
    most.push_back((shared || unlisted) && (field.format == Format::kGaussian || field.format == Format::kNatural));
    fewest.push_back(most.back() && (unlisted || field.count <= kFewElements));
    if (unlisted && !most.back()) return {};
  }
  if (fewest == most) return {fewest};
  return {fewest, most};
}

}  // namespace

std::optional<Division> Divide(const Cycle& cycle, std::span<const RowGroup> groups, std::span<const int> degrees,
                               int threads) {
  double loose = 0;  // The work outside chains.
  for (const RowGroup& group : groups) loose += group.chain ? 0 : group.units * group.nanoseconds;
  if (NanosecondsOf(groups) < kLeastSweep || loose == 0) return std::nullopt;
  std::vector<Cutting> cuttings;
  for (const std::vector<bool>& copied : ChoicesOfCopies(cycle, degrees)) {
    const Cutting& cutting = cuttings.emplace_back(cycle, groups, degrees, copied);
    if (auto division = Divider(cycle, groups, cutting).Divide(kShortPath, threads)) return division;
  }
  for (const Cutting& cutting : cuttings) {
    if (auto division = Divider(cycle, groups, cutting).Divide(kLongestPath, threads)) return division;
  }
  return std::nullopt;
}

Links DivideLinks(const Cycle& cycle, const RowGroup& chain, std::span<const int> degrees, int threads) {
  Links links;
  std::optional<Cutting> cutting;
  for (int k = chain.first; k < chain.end; ++k) {
    const kernel::Rows& rows = *cycle.kernels[k];
    const double of_row = NanosecondsOfRow(cycle, rows);
    for (int unit = 0; unit < chain.units && rows.traits.lanes > 1 && !rows.traits.returns; ++unit) {
      const int first = chain.FirstRow(k, unit);
      const int count = chain.FirstRow(k, unit + 1) - first;
      if (count * of_row < kLeastSweep) continue;
      if (!cutting) {
        const std::vector<std::vector<bool>> choices = ChoicesOfCopies(cycle, degrees);
        if (choices.empty()) return {};
        cutting.emplace(cycle, std::span<const RowGroup>(), degrees, choices[0]).cut_beliefs /= chain.units;
      }
      const RowGroup link(rows, k, first, count, of_row);
      if (std::optional<Division> division = Divider(cycle, {&link, 1}, *cutting).Divide(kLongestPath, threads))
        links.emplace(std::pair(k, unit), std::move(*division));
    }
  }
  return links;
}

}  // namespace modelc::runtime
