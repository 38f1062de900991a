#pragma once

// The processes that mpirun has started. docs/many-machines.md has examples.

#include <cstdint>
#include <functional>
#include <source_location>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "modelc/runtime/errors.hpp"

namespace modelc {

/// Some processes that work on one problem, numbered from 0. By default, this process alone.
///
/// All of them must make the same calls below, in the same order and from one thread at a time. If one has failed or
/// ended in place of a call, the others throw, and do not wait for it.
class Ranks {
 public:
  Ranks() = default;
  /// All that mpirun has started, or without mpirun this process alone. Only under mpirun does it load Open MPI, and
  /// start it unless the program has. Throws UnsupportedError if it cannot.
  static Ranks World(Location where = std::source_location::current());

  int Rank() const { return rank_; }
  int Count() const { return count_; }

  struct Share {
    std::int64_t first;
    std::int64_t count;
  };
  /// This rank's part of so many things. The parts are in order, and as even as can be.
  Share ShareOf(std::int64_t total) const;

  /// Runs `work`, and waits for the others. If it throws on any rank, all throw the error of the lowest such rank.
  void Together(const std::function<void()>& work) const;

  /// Replaces each number by its sum over the ranks,
  void AddUp(std::span<double> numbers) const;
  /// or gives the greatest.
  double Max(double number) const;
  /// Gives each rank the bytes of all, in order.
  std::vector<std::string> Exchange(std::string_view bytes) const;
  /// Gives them to rank 0 only, and nothing to the others.
  std::vector<std::string> Collect(std::string_view bytes) const;
  /// Gives each rank its own of rank 0's `parts`.
  std::string Deal(const std::vector<std::string>& parts) const;
  /// On rank 0, the posteriors of all the ranks end to end. On the others, none.
  template <typename Distribution>
  std::vector<Distribution> Gather(const std::vector<Distribution>& posteriors) const;

 private:
  int rank_ = 0;
  int count_ = 1;
};

}  // namespace modelc
