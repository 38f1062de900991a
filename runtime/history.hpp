#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace modelc::runtime {

/// How far each sweep of a run moved the beliefs, for the report page. Iterations that count their sweeps apart, as
/// those of separate cycles do, share one history, which has the greatest of their changes.
class History {
 public:
  /// Empties a history. While it lives, the iterations on this thread write there.
  class Recording {
   public:
    explicit Recording(History& history) : outer_(std::exchange(Current(), &history)) { history.changes_.clear(); }
    Recording(const Recording&) = delete;
    Recording& operator=(const Recording&) = delete;
    ~Recording() { Current() = outer_; }

   private:
    History* outer_;
  };

  /// Sweeps count from 1.
  void Add(int sweep, double change) {
    if (std::cmp_less(changes_.size(), sweep)) changes_.resize(sweep);
    changes_[sweep - 1] = std::max(changes_[sweep - 1], change);
  }
  /// The same for the history that is being recorded, if one is.
  static void Note(int sweep, double change) {
    if (Current() != nullptr) Current()->Add(sweep, change);
  }

  /// In the units of the tolerance.
  std::span<const double> Changes() const { return changes_; }

 private:
  static History*& Current() {
    thread_local History* current = nullptr;
    return current;
  }

  std::vector<double> changes_;
};

}  // namespace modelc::runtime
