#pragma once

// Packs the rows of a SIMD kernel into batches, and lays their columns out to match.

#include <span>
#include <vector>

#include "modelc/runtime/kernel/cycle.hpp"

namespace modelc::runtime {

inline std::span<const int> TouchedBy(const kernel::Rows& rows, int row) {
  return {rows.touched.Data() + (row == 0 ? 0 : rows.ends[row - 1]), rows.touched.Data() + rows.ends[row]};
}

inline kernel::Step Reversed(const kernel::Step& step) {
  return {step.kernel, step.first + (step.count - 1) * step.stride, step.count, -step.stride};
}

/// How many terms a listed row has in each sum whose length varies. The rows of a batch agree in that.
inline std::span<const int> LengthsOf(const kernel::Rows& rows, int row) {
  const int* end = rows.columns.Data() + kernel::Index{row + 1} * rows.traits.columns;
  return {end - rows.traits.lengths, end};
}

/// Reorders `order` into batches in which no two lanes write one belief, unless it is crowded: it then has so many
/// sites that a batch changes only a small share of them. Returns the number of rows in each batch.
///
/// `marks` has an entry for each belief, and must not hold `first_mark` or the `order.size()` numbers after it.
std::vector<int> BatchWithoutConflicts(const kernel::Rows& rows, std::span<int> order, std::span<const int> degrees,
                                       std::span<int> marks, int first_mark);

/// Lays the columns out by batch. `order` holds the rows of each batch in turn, and `rows.counts` their numbers. With
/// one lane, each row is a batch.
void Transpose(kernel::Rows& rows, std::span<const int> order, int threads = 1);

}  // namespace modelc::runtime
