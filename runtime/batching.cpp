#include "modelc/runtime/batching.hpp"

#include <algorithm>
#include <numeric>

#include "modelc/runtime/parallel.hpp"

namespace modelc::runtime {
namespace {

using kernel::Index;
using kernel::Rows;

/// A belief with this many sites for each lane is crowded.
constexpr int kCrowd = 16;

/// A stable counting sort by each length in turn.
void SortByLengths(const Rows& rows, std::span<int> order) {
  for (int column = 0; column < rows.traits.lengths; ++column) {
    const std::vector<int> unsorted(order.begin(), order.end());
    std::vector<int> starts;
    for (const int row : unsorted) {
      const std::size_t next = LengthsOf(rows, row)[column] + 1;
      if (next >= starts.size()) starts.resize(next + 1);
      ++starts[next];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (const int row : unsorted) order[starts[LengthsOf(rows, row)[column]]++] = row;
  }
}

}  // namespace

// Each lane walks its own stretch of the rows, since neighbouring rows tend to share beliefs. A few rows keep the
// user's order, on which a mixture's fixed point depends. A row that conflicts with its batch waits for the next round.
std::vector<int> BatchWithoutConflicts(const Rows& rows, std::span<int> order, std::span<const int> degrees,
                                       std::span<int> marks, int first_mark) {
  const int lanes = rows.traits.lanes;
  const int crowded = kCrowd * lanes;
  SortByLengths(rows, order);
  const std::vector<int> given(order.begin(), order.end());
  std::vector<int> counts;
  std::vector<int> waiting;
  int placed = 0;
  int batch_start = 0;
  int unmarked = 0;  // Takes the marks of crowded beliefs, since a branch on those is hard to predict.
  const auto close = [&] {
    if (placed > batch_start) counts.push_back(placed - batch_start);
    batch_start = placed;
  };
  const auto place = [&](int row) {
    const std::span<const int> beliefs = TouchedBy(rows, row);
    const int mark = first_mark + batch_start;
    for (const int belief : beliefs) {
      if (marks[belief] == mark) return waiting.push_back(row);
    }
    for (const int belief : beliefs) *(degrees[belief] < crowded ? &marks[belief] : &unmarked) = mark;
    order[placed++] = row;
    if (placed - batch_start == lanes) close();
  };

  for (auto first = given.begin(); first != given.end();) {
    const auto last = std::partition_point(
        first, given.end(), [&](int row) { return std::ranges::equal(LengthsOf(rows, row), LengthsOf(rows, *first)); });
    const Index size = last - first;
    const Index stretch = size < crowded ? size : (size + lanes - 1) / lanes;
    for (Index offset = 0; offset < stretch; ++offset) {
      for (Index i = offset; i < size; i += stretch) {
        // A task's rows lie far apart in the list.
        if (i + 4 < size) {
          __builtin_prefetch(&rows.ends[first[i + 4]]);
          __builtin_prefetch(TouchedBy(rows, first[i + 2]).data());
        }
        place(first[i]);
      }
    }
    for (std::vector<int> round; !waiting.empty();) {
      round.swap(waiting);
      waiting.clear();
      for (const int row : round) place(row);
      close();
    }
    close();
    first = last;
  }
  return counts;
}

void Transpose(Rows& rows, std::span<const int> order, int threads) {
  constexpr Index kBatchesPerTask = 1024;
  constexpr Index kAhead = 32;
  const Index columns = rows.traits.columns;
  const int lanes = rows.traits.lanes;
  const Index batches = rows.Size();
  rows.listed.Swap(rows.columns);
  rows.columns.Replace(batches * columns * lanes);
  const auto count_of = [&](Index batch) { return lanes == 1 ? 1 : rows.counts[batch]; };
  std::vector<Index> starts;
  for (Index batch = 0, start = 0; batch < batches; start += count_of(batch++)) {
    if (batch % kBatchesPerTask == 0) starts.push_back(start);
  }
  RunTasks(threads, std::ssize(starts), [&](Index task) {
    const int* listed = rows.listed.Data();
    const int* members = &order[starts[task]];
    for (Index batch = task * kBatchesPerTask; batch < std::min(batches, (task + 1) * kBatchesPerTask); ++batch) {
      const int count = count_of(batch);
      int* out = &rows.columns[batch * columns * lanes];
      // A task's rows lie far apart in the list.
      const Index ahead = std::min<Index>(kAhead, std::to_address(order.end()) - members - count);
      for (int lane = 0; lane < count; ++lane) __builtin_prefetch(listed + members[ahead + lane] * columns);
      for (int lane = 0; lane < lanes; ++lane) {
        const int* row = listed + members[lane < count ? lane : 0] * columns;
        for (Index column = 0; column < columns; ++column) out[column * lanes + lane] = row[column];
      }
      members += count;
    }
  });
}

}  // namespace modelc::runtime
