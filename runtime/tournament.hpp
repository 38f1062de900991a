#pragma once

#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

namespace modelc::runtime {

/// One bit for each of the finest parts into which a cycle's beliefs are cut.
using Parts = std::uint32_t;
inline constexpr int kMostParts = 32;

/// Tasks that one thread takes in turn.
struct Run {
  int first;
  int end;
};
/// Runs that touch different parts.
using Stage = std::vector<Run>;

/// A task for each part, and for each pair of parts. Two halves play among themselves and then against each other, and
/// so on down. A part thus meets the others in the same order however many threads share the tasks.
class Tournament {
 public:
  /// `parts` is a power of two.
  explicit Tournament(int parts);

  int Tasks() const { return static_cast<int>(pairs_.size()); }
  int CountParts() const { return kMostParts >> shift_; }
  /// That of a row which touches those parts, or `Tasks()` if they are more than two.
  int TaskOf(Parts touched) const {
    const Parts one = ~Parts{0} >> (kMostParts - (1 << shift_));
    const int low = std::countr_zero(touched) >> shift_;
    const Parts rest = touched & ~(one << (low << shift_));
    const int high = std::countr_zero(rest != 0 ? rest : touched) >> shift_;
    return (rest & ~(one << (high << shift_))) == 0 ? tasks_[low][high] : Tasks();
  }
  /// With the parts gathered into so many `sides`, a power of two. The first stage has a run within each side, and each
  /// further one pairs the sides off.
  std::vector<Stage> Stages(int sides) const;

 private:
  /// Adds the tasks between the `size` parts from `a` and those from `b`, which may be the same.
  void Play(int a, int b, int size);

  int shift_;
  std::vector<std::pair<int, int>> pairs_;  // By task.
  int tasks_[kMostParts][kMostParts]{};
};

}  // namespace modelc::runtime
