#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "modelc/runtime/exact/budget.hpp"
#include "modelc/runtime/kernel/pack.hpp"

namespace modelc::runtime {

using kernel::Index;

/// Lists of numbers, end to end.
struct Lists {
  std::vector<Index> starts{0};
  std::vector<int> numbers;

  int Size() const { return static_cast<int>(starts.size()) - 1; }
  std::span<const int> operator[](int list) const {
    return {numbers.data() + starts[list], numbers.data() + starts[list + 1]};
  }
  void End() { starts.push_back(std::ssize(numbers)); }
  /// For each number below `count`, the lists that hold it.
  Lists Transposed(int count) const;
  bool operator==(const Lists&) const = default;
};

/// The shape of the triangular factor of a sparse symmetric matrix, in an order by approximate minimum degree.
struct SparsePattern {
  static constexpr int kNone = -1;

  /// The matrix has an entry for each pair in each of the `cliques`. Returns false if that would pass the budget.
  bool Analyse(const Lists& cliques, int entries, Budget budget);

  /// Whether the conditional reads every later place.
  bool IsFull(int place) const { return std::ssize(later[place]) == later.Size() - place - 1; }
  /// Where a later place that it reads lies in `later.numbers`.
  Index Find(int place, int other) const {
    if (IsFull(place)) return later.starts[place] + other - place - 1;
    return &*std::ranges::lower_bound(later[place], other) - later.numbers.data();
  }

  int Parts() const { return static_cast<int>(cuts.size()) - 1; }

  double work = 0;          ///< Multiplications, to factorise and to invert.
  std::vector<int> places;  ///< Of each entry in the order, or none if it is in no clique.
  Lists later;              ///< For each place, the later ones that its conditional reads, in order.
  /// Where runs of places begin that read nothing outside, and the end. Each but the last is worth a thread.
  std::vector<int> cuts;
};

}  // namespace modelc::runtime
