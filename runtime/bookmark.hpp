#pragma once

// Lets a long iteration keep its state from time to time, and go on from there in a later process.

#include <span>
#include <string>
#include <vector>

#include "modelc/runtime/cycle_state.hpp"
#include "modelc/runtime/stopwatch.hpp"

namespace modelc::runtime {

/// Where the iterations of one problem keep their states.
class Shelf {
 public:
  explicit Shelf(double seconds_between) : seconds(seconds_between) {}
  Shelf(const Shelf&) = delete;
  Shelf& operator=(const Shelf&) = delete;
  virtual ~Shelf() = default;

  /// The name of the iteration that began with these numbers.
  virtual std::string KeyOf(std::span<const double> early) = 0;
  /// Empty if nothing is kept under that name.
  virtual std::vector<double> Find(const std::string& key) = 0;
  virtual void Store(const std::string& key, std::span<const double> state) = 0;

  /// The one that iterations on this thread use, or null.
  static Shelf*& Current();

  const double seconds;
};

/// One iteration's place on the current shelf. With no shelf it does nothing.
///
/// An iteration is known by an early state, which differs between the cycles and the attempts of one problem, and with
/// any change in how the state is laid out.
class Bookmark {
 public:
  /// The least number of sweeps after which EP's state is taken as its early one.
  static constexpr int kEarly = 2;

  /// Before each sweep of EP, when `sweeps` are done. Returns whether it has moved the cycle and `sweeps` on.
  bool Pass(const kernel::Cycle& cycle, const TouchedBeliefs& touched, const kernel::Settings& settings, int& sweeps);

 private:
  /// Replaces the early state by the kept one, and returns its number of sweeps. Returns zero if none is kept.
  int Open(std::vector<double>& state, double variant);
  bool IsDue() const;
  void Store(std::vector<double>& state, int sweeps);

  std::string key_;
  Stopwatch timer_;
};

}  // namespace modelc::runtime
