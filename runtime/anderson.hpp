#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

namespace modelc::runtime {

/// Anderson mixing: extrapolates a fixed-point iteration from its latest few results.
///
/// It finds the affine combination of past residuals that is shortest, and returns that combination of the states.
/// The residuals are those of the beliefs alone, which are far fewer than the sites.
class Anderson {
 public:
  Anderson();
  ~Anderson();

  /// Forgets the history, and keeps at most `depth` results from now on.
  void Reset(std::size_t state_size, std::size_t residual_size, int depth);
  /// Where the caller writes the newest state before it calls `Mix`.
  std::span<double> NextState();
  /// Takes the residual of the sweep that gave the newest state. The result is valid until `NextState`.
  /// If other processes hold the rest of the state and the residual, `add_up` sums some numbers over all of them.
  std::span<const double> Mix(std::span<const double> residual,
                              const std::function<void(std::span<double>)>& add_up = nullptr);

  /// The state that the latest `Mix` started from.
  std::span<const double> Newest() const;

  /// Appends the history.
  void Save(std::string& bytes) const;
  void Restore(std::string_view& bytes);

  int threads = 1;

 private:
  struct History;
  std::unique_ptr<History> history_;
};

}  // namespace modelc::runtime
