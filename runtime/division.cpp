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
/// The shares of a sweep that those costs may take, and that is left of it with a thread for every task.
constexpr double kMostOverhead = 0.08;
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

/// One choice of the fields to copy.
class Divider {
 public:
  Divider(const Cycle& cycle, std::span<const RowGroup> groups, std::span<const int> degrees, std::vector<bool> copied)
      : groups_(groups), copied_(std::move(copied)), parts_(cycle.belief_count) {
    Index first = 0;
    for (Index i = 0; i < cycle.beliefs.Size(); first += cycle.beliefs[i++].count) {
      const Field& field = cycle.beliefs[i];
      if (copied_[i]) {
        copied_numbers_ += static_cast<double>(field.count * field.width);
      } else {
        Cut(degrees.subspan(first, field.count), std::span(parts_).subspan(first));
      }
    }
    double most_copied = 0;
    for (const RowGroup& group : groups) {
      if (group.chain) chains_ += group.units * group.nanoseconds;
      if (group.units == 0 || group.chain) continue;
      Sample(group);
      most_copied = std::max<double>(most_copied, std::ranges::count_if(group.TouchedBy(0), [&](int belief) {
                                       return copied_[cycle.FieldNumberOf(belief)];
                                     }));
    }
    // Updating a share f of the rows at once is stable while f times the greatest eigenvalue of the weights'
    // correlations is below 2, and that is at most their number.
    if (copied_numbers_ > 0) least_stages_ = 8 + 2 * most_copied;
  }

  std::optional<Division> Run(double sweep, int threads) const {
    for (int parts = kMostParts; parts >= 2; parts /= 2) {
      const Tournament tournament(parts);
      const int rounds = Weigh(tournament, sweep);
      if (rounds == 0) continue;
      Division division{tournament.stage_ends, rounds, copied_};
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

  /// Parts are stretches with as many sites each. A belief with one site is its row's own, and has no part.
  void Cut(std::span<const int> degrees, std::span<Parts> parts) {
    const double scale =
        kMostParts / (1.0 + static_cast<double>(std::reduce(degrees.begin(), degrees.end(), Index{0})));
    Index before = 0;
    for (std::size_t i = 0; i < degrees.size(); before += degrees[i++]) {
      if (degrees[i] < 2) continue;
      parts[i] = Parts{1} << static_cast<int>((static_cast<double>(before) + 0.5 * degrees[i]) * scale);
      ++cut_beliefs_;
    }
  }

  /// A unit that touches no part is given one by its place.
  Parts PartsOf(const RowGroup& group, int unit) const {
    Parts touched = 0;
    for (const int belief : group.TouchedBy(unit)) touched |= parts_[belief];
    return touched != 0 ? touched : Parts{1} << (Index{unit} * kMostParts / group.units);
  }

  void Sample(const RowGroup& group) {
    const int samples = std::min(group.units, kSampledUnits);
    const double weight = static_cast<double>(group.units) / samples;
    for (Index i = 0; i < samples; ++i) {
      // Steps of a large prime fall in with no pattern of the rows.
      const int unit = static_cast<int>(samples == group.units ? i : i * 2'147'483'647 % group.units);
      sample_.push_back({PartsOf(group, unit), weight * group.nanoseconds,
                         weight * static_cast<double>(group.TouchedBy(unit).size())});
    }
  }

  /// Judges by the sample. Returns the rounds, or 0 if the tournament does not pay.
  int Weigh(const Tournament& tournament, double sweep) const {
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
      const double beliefs = first == 0 ? 0 : 2 * cut_beliefs_ / tournament.CountParts();
      path += *std::max_element(&work[first], &work[end]);
      widest_stage = std::max(widest_stage, std::reduce(&work[first], &work[end]));
      for (; first < end; ++first) {
        tasks += work[first] > 0 ? 1 : 0;
        overhead += kCostOfMovedBelief * std::min(sites[first], beliefs);
      }
    }
    const int rounds = 1 + static_cast<int>(least_stages_ * widest_stage / sweep);
    overhead = rounds * (overhead + tasks * (kCostOfTask + kCostOfCopiedNumber * copied_numbers_));
    return overhead <= kMostOverhead * sweep && path <= kLongestPath * sweep ? rounds : 0;
  }

  std::span<const RowGroup> groups_;
  std::vector<bool> copied_;
  std::vector<Parts> parts_;  // By belief.
  std::vector<Sampled> sample_;
  double chains_ = 0;  // Their work.
  double cut_beliefs_ = 0;
  double copied_numbers_ = 0;
  double least_stages_ = 0;
};

}  // namespace

std::optional<Division> Divide(const Cycle& cycle, std::span<const RowGroup> groups, std::span<const int> degrees,
                               int threads) {
  const double sweep = NanosecondsOf(groups);
  if (sweep < kLeastSweep) return std::nullopt;

  // Only natural parameters can be summed. First as few fields are copied as can be, and then as many.
  std::vector<bool> fewest;
  std::vector<bool> most;
  for (int i = 0; i < cycle.beliefs.Size(); ++i) {
    const Field& field = cycle.beliefs[i];
    const bool unlisted = std::ranges::count(cycle.unlisted, i) > 0;
    const bool shared =
        std::ranges::any_of(degrees.subspan(cycle.firsts[i], field.count), [](int degree) { return degree > 1; });
    most.push_back((shared || unlisted) && (field.format == Format::kGaussian || field.format == Format::kNatural));
    fewest.push_back(most.back() && (unlisted || field.count <= kFewElements));
    if (unlisted && !most.back()) return std::nullopt;
  }
  std::optional<Division> division = Divider(cycle, groups, degrees, fewest).Run(sweep, threads);
  return division || most == fewest ? division : Divider(cycle, groups, degrees, most).Run(sweep, threads);
}

}  // namespace modelc::runtime
