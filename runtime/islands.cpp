#include "modelc/runtime/islands.hpp"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <numeric>

namespace modelc::runtime {
namespace {

constexpr double kLargestShare = 1.0 / 8;
constexpr double kSureShare = 0.5;  // Of the sites.
// In nanoseconds of a sweep. An island needs a few parts for each lane, unless they fill batches by themselves.
constexpr double kLeastIsland = 5e3;
constexpr double kFullIsland = 2e5;
constexpr int kPartsOfLane = 2;

class Surveyor {
 public:
  Surveyor(const kernel::Cycle& cycle, std::span<const RowGroup> groups, std::span<const int> degrees)
      : groups_(groups),
        ranks_(cycle.belief_count),
        parents_(cycle.belief_count),
        parts_(ranks_.data(), parents_.data()),
        work_(cycle.belief_count),
        sites_(degrees.begin(), degrees.end()) {
    std::iota(parents_.begin(), parents_.end(), 0);
    for (const kernel::Rows* rows : cycle.kernels) lanes_ = std::max(lanes_, rows->traits.lanes);
  }

  /// Gives up as soon as one part is too large. Its beliefs' sites show that long before all their rows are seen.
  bool Join() {
    const double most_sites = kSureShare * std::accumulate(sites_.begin(), sites_.end(), 0.0);
    const double most = kLargestShare * NanosecondsOf(groups_);
    for (const RowGroup& group : groups_) {
      for (int unit = 0; unit < group.units; ++unit) {
        const std::span<const int> beliefs = group.TouchedBy(unit);
        if (beliefs.empty()) continue;
        int root = RootOf(beliefs[0]);
        double work = work_[root] + group.nanoseconds;
        for (const int belief : beliefs.subspan(1)) {
          const int other = RootOf(belief);
          if (other == root) continue;
          work += work_[other];
          const int sites = sites_[root] + sites_[other];
          parts_.link(root, other);
          sites_[root = RootOf(root)] = sites;
        }
        work_[root] = work;
        if (work > most || sites_[root] > most_sites) return false;
      }
    }
    return true;
  }

  Division Gather(const kernel::Cycle& cycle) {
    std::vector<int> island_of(work_.size(), -1);
    std::vector<std::vector<int>> islands(groups_.size());  // Of each unit.
    for (std::size_t g = 0; g < groups_.size(); ++g) {
      islands[g].reserve(groups_[g].units);
      for (int unit = 0; unit < groups_[g].units; ++unit) {
        const std::span<const int> beliefs = groups_[g].TouchedBy(unit);
        if (beliefs.empty()) {
          islands[g].push_back(Place(groups_[g].nanoseconds));
          continue;
        }
        const int root = RootOf(beliefs[0]);
        if (island_of[root] < 0) island_of[root] = Place(work_[root]);
        islands[g].push_back(island_of[root]);
      }
    }
    // What only one unit of several kernels touches is in no part, so the units pass their islands on.
    for (std::size_t g = 0; g < groups_.size(); ++g) {
      for (int unit = 0; unit < groups_[g].units; ++unit)
        groups_[g].ForEachTouch(cycle, unit, [&](int belief) { island_of[belief] = islands[g][unit]; });
    }
    Division division{.tasks = count_, .stages = {{}}, .islands = std::move(island_of)};
    for (int island = 0; island < count_; ++island) division.stages[0].push_back({island, island + 1});
    for (const std::vector<int>& of_unit : islands)
      division.groups.push_back(SortByTask(std::ssize(of_unit), count_, 1, [&](int unit) { return of_unit[unit]; }));
    return division;
  }

 private:
  int RootOf(int belief) { return parts_.find_set(belief); }

  /// The island of the next part.
  int Place(double work) {
    if (open_work_ >= (open_parts_ >= kPartsOfLane * lanes_ ? kLeastIsland : kFullIsland)) {
      ++count_;
      open_work_ = 0;
      open_parts_ = 0;
    }
    open_work_ += work;
    ++open_parts_;
    return count_ - 1;
  }

  std::span<const RowGroup> groups_;
  std::vector<unsigned char> ranks_;
  std::vector<int> parents_;
  boost::disjoint_sets<unsigned char*, int*, boost::find_with_path_halving> parts_;
  std::vector<double> work_;  // Of each part, at its root.
  std::vector<int> sites_;    // The same.
  int lanes_ = 1;
  int count_ = 1;
  int open_parts_ = 0;
  double open_work_ = 0;
};

}  // namespace

std::optional<Division> FindIslands(const kernel::Cycle& cycle, std::span<const RowGroup> groups,
                                    std::span<const int> degrees) {
  const auto is_chain = [](const RowGroup& group) { return group.chain && group.units > 0; };
  if (cycle.unlisted.Size() > 0 || std::ranges::any_of(groups, is_chain)) return std::nullopt;
  Surveyor surveyor(cycle, groups, degrees);
  if (!surveyor.Join()) return std::nullopt;
  Division division = surveyor.Gather(cycle);
  if (division.tasks < 2) return std::nullopt;
  return division;
}

}  // namespace modelc::runtime
