#include "modelc/runtime/division.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <numeric>
#include <utility>

namespace modelc::runtime {
namespace {

using kernel::Cycle;
using kernel::Field;
using kernel::Format;
using kernel::Index;

/// One bit for each of the finest parts.
using Parts = std::uint32_t;
constexpr int kMostParts = 32;
/// A field with no more elements than this is too small to cut.
constexpr Index kFewElements = 64;
constexpr int kSampledUnits = 2048;

// In nanoseconds.
constexpr double kLeastSweep = 4e5;
constexpr double kCostOfTask = 1500;  // Most of it goes on prefetching that starts afresh.
constexpr double kCostOfCopiedNumber = 1;
constexpr double kCostOfMovedBelief = 2;  // From the cache of one core to that of another.
/// The share of a sweep that those costs may take.
constexpr double kMostOverhead = 0.08;
/// What is left of a sweep with a thread for every task: the share that is sought first, and the greatest.
constexpr double kShortPath = 0.55;
constexpr double kLongestPath = 0.7;

/// The tasks of a tournament. Stage 0 has one for each part by itself.
class Tournament {
 public:
  explicit Tournament(int parts) : parts_(parts), shift_(std::countr_zero<unsigned>(kMostParts / parts)) {
    for (int part = 0; part < parts; ++part) tasks_[part][part] = part;
    stage_ends.push_back(parts);
    // The circle method: the last part stays put, and the others turn round it.
    for (int stage = 0, turning = parts - 1; stage < turning; ++stage) {
      for (int i = 0; i < parts / 2; ++i) {
        const int a = (stage + i) % turning;
        const int b = i == 0 ? turning : (stage + turning - i) % turning;
        tasks_[a][b] = tasks_[b][a] = stage_ends.back() + i;
      }
      stage_ends.push_back(stage_ends.back() + parts / 2);
    }
  }

  int Tasks() const { return stage_ends.back(); }
  int CountParts() const { return parts_; }
  /// That of a row which touches those parts, or `Tasks()` if they are more than two.
  int TaskOf(Parts touched) const {
    const Parts one = ~Parts{0} >> (kMostParts - (1 << shift_));
    const int low = std::countr_zero(touched) >> shift_;
    const Parts rest = touched & ~(one << (low << shift_));
    const int high = std::countr_zero(rest != 0 ? rest : touched) >> shift_;
    return (rest & ~(one << (high << shift_))) == 0 ? tasks_[low][high] : Tasks();
  }

  std::vector<int> stage_ends;

 private:
  int parts_;
  int shift_;
  int tasks_[kMostParts][kMostParts]{};
};

/// The parts of the beliefs, for one choice of the fields to copy. A belief with one site is its row's own, and has
/// none.
struct Cutting {
  /// A link of a chain touches only some of a field, wherever in it those lie, so for links the parts are `striped`.
  Cutting(const Cycle& cycle, std::span<const int> degrees, std::vector<bool> copied_fields, bool striped)
      : copied(std::move(copied_fields)), parts(cycle.belief_count) {
    for (Index i = 0; i < cycle.beliefs.Size(); ++i) {
      const Field& field = cycle.beliefs[i];
      if (copied[i]) {
        copied_numbers += static_cast<double>(field.count * field.width);
      } else {
        Cut(degrees.subspan(cycle.firsts[i], field.count), std::span(parts).subspan(cycle.firsts[i]), striped);
      }
    }
  }

  std::vector<bool> copied;
  std::vector<Parts> parts;  ///< By belief.
  double cut_beliefs = 0;    ///< Of those that the rows to be divided touch.
  double copied_numbers = 0;

 private:
  /// Unless striped, parts are stretches with as many sites each.
  void Cut(std::span<const int> degrees, std::span<Parts> of_field, bool striped) {
    constexpr std::size_t kStripe = 16;
    const double scale =
        kMostParts / (1.0 + static_cast<double>(std::reduce(degrees.begin(), degrees.end(), Index{0})));
    Index before = 0;
    for (std::size_t i = 0; i < degrees.size(); before += degrees[i++]) {
      if (degrees[i] < 2) continue;
      const auto stretch = static_cast<std::size_t>((static_cast<double>(before) + 0.5 * degrees[i]) * scale);
      of_field[i] = Parts{1} << (striped ? i / kStripe % kMostParts : stretch);
      ++cut_beliefs;
    }
  }
};

/// Finds the finest tournament that pays for some rows.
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
  std::optional<Division> Run(double longest_path, int threads) const {
    for (int parts = kMostParts; parts >= 2; parts /= 2) {
      const Tournament tournament(parts);
      const int rounds = Weigh(tournament, longest_path);
      if (rounds == 0) continue;
      Division division{tournament.stage_ends, rounds, cutting_.copied};
      for (const RowGroup& group : groups_) {
        const auto task_of = [&](int unit) { return tournament.TaskOf(PartsOf(group, unit)); };
        division.groups.push_back(group.chain ? Division::Sorted()
                                              : SortByTask(group.units, tournament.Tasks(), threads, task_of));
      }
      return division;
    }
    return std::nullopt;
  }

 private:
  /// A unit, with the work and the sites of all that it stands for.
  struct Sampled {
    Parts parts;
    double work;
    double sites;
  };

  /// A unit that touches no part is given one by its place.
  Parts PartsOf(const RowGroup& group, int unit) const {
    Parts touched = 0;
    for (const int belief : group.TouchedBy(unit)) touched |= cutting_.parts[belief];
    return touched != 0 ? touched : Parts{1} << (Index{unit} * kMostParts / group.units);
  }

  void Sample(const Cycle& cycle, const RowGroup& group) {
    double copied = 0;
    double squares = 0;
    const int samples = std::min(group.units, kSampledUnits);
    const double weight = static_cast<double>(group.units) / samples;
    for (Index i = 0; i < samples; ++i) {
      // Steps of a large prime fall in with no pattern of the rows.
      const int unit = static_cast<int>(samples == group.units ? i : i * 2'147'483'647 % group.units);
      sample_.push_back({PartsOf(group, unit), weight * group.nanoseconds,
                         weight * static_cast<double>(group.TouchedBy(unit).size())});
      if (cutting_.copied_numbers == 0) continue;
      const auto count = static_cast<double>(std::ranges::count_if(
          group.TouchedBy(unit), [&](int belief) { return cutting_.copied[cycle.FieldNumberOf(belief)]; }));
      copied += count;
      squares += count * count;
    }
    // Updating a share f of the rows at once is stable while f times the greatest eigenvalue of the weights'
    // correlations is below 2. That is at most the number of weights in the row of a typical site.
    if (cutting_.copied_numbers > 0) least_stages_ = std::max(least_stages_, 8 + 2 * squares / std::max(copied, 1.0));
  }

  /// Judges by the sample. Returns the rounds, or 0 if the tournament does not pay.
  int Weigh(const Tournament& tournament, double longest_path) const {
    std::vector<double> work(tournament.Tasks() + 1);
    std::vector<double> sites(work.size());
    work.back() = chains_;
    for (const Sampled& unit : sample_) {
      const int task = tournament.TaskOf(unit.parts);
      work[task] += unit.work;
      sites[task] += unit.sites;
    }
    double path = work.back();
    double widest_stage = 0;
    double tasks = 0;
    double overhead = 0;
    int first = 0;
    for (const int end : tournament.stage_ends) {
      // Only beliefs that other stages take away have to come back to the first.
      const double beliefs = first == 0 ? 0 : 2 * cutting_.cut_beliefs / tournament.CountParts();
      path += *std::max_element(&work[first], &work[end]);
      widest_stage = std::max(widest_stage, std::reduce(&work[first], &work[end]));
      for (; first < end; ++first) {
        tasks += work[first] > 0 ? 1 : 0;
        overhead += kCostOfMovedBelief * std::min(sites[first], beliefs);
      }
    }
    const int rounds = 1 + static_cast<int>(least_stages_ * widest_stage / sweep_);
    overhead = rounds * (overhead + tasks * (kCostOfTask + kCostOfCopiedNumber * cutting_.copied_numbers));
    return overhead <= kMostOverhead * sweep_ && path <= longest_path * sweep_ ? rounds : 0;
  }

  std::span<const RowGroup> groups_;
  const Cutting& cutting_;
  double sweep_;
  std::vector<Sampled> sample_;
  double chains_ = 0;  // Their work.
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
    const Cutting& cutting = cuttings.emplace_back(cycle, degrees, copied, /*striped=*/false);
    if (auto division = Divider(cycle, groups, cutting).Run(kShortPath, threads)) return division;
  }
  for (const Cutting& cutting : cuttings) {
    if (auto division = Divider(cycle, groups, cutting).Run(kLongestPath, threads)) return division;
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
        cutting.emplace(cycle, degrees, choices[0], /*striped=*/true).cut_beliefs /= chain.units;
      }
      const RowGroup link(rows, k, first, count, of_row);
      if (std::optional<Division> division = Divider(cycle, {&link, 1}, *cutting).Run(kLongestPath, threads))
        links.emplace(std::pair(k, unit), std::move(*division));
    }
  }
  return links;
}

}  // namespace modelc::runtime
