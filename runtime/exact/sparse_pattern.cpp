#include "modelc/runtime/exact/sparse_pattern.hpp"

#include <Eigen/OrderingMethods>
#include <Eigen/SparseCore>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace modelc::runtime {

namespace {

/// Whether the graph still has a wide part with many loops, once it has lost as many hubs as a dense factor could
/// hold. Finding an order for such a graph is slow, and all but sure to be in vain.
bool IsTangled(const Lists& neighbours, double work) {
  const auto hubs = static_cast<int>(std::cbrt(2 * work));
  if (neighbours.Size() <= 2 * hubs) return false;
  std::vector<int> order(neighbours.Size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::nth_element(order, order.begin() + hubs, std::greater(),
                           [&](int node) { return neighbours[node].size(); });
  enum Mark : char { kNew, kSeen, kHub };
  std::vector<Mark> marks(order.size(), kNew);
  for (const int hub : std::span(order).first(hubs)) marks[hub] = kHub;
  std::vector<int> queue;
  for (const int root : order) {
    if (marks[root] != kNew) continue;
    marks[root] = kSeen;
    queue = {root};
    Index loops = 0;
    for (Index next = 0; next < std::ssize(queue); ++next) {
      loops -= 2;  // Itself, and its parent.
      for (const int other : neighbours[queue[next]]) {
        loops += marks[other] == kSeen ? 1 : 0;
        if (marks[other] != kNew) continue;
        marks[other] = kSeen;
        queue.push_back(other);
      }
      if (std::ssize(queue) - next > hubs && loops > 4 * hubs && loops > next) return true;
    }
  }
  return false;
}

}  // namespace

Lists Lists::Transposed(int count) const {
  Lists holders{std::vector<Index>(count + 2), std::vector<int>(numbers.size())};
  for (const int number : numbers) ++holders.starts[number + 2];
  std::partial_sum(holders.starts.begin(), holders.starts.end(), holders.starts.begin());
  for (int list = 0; list < Size(); ++list) {
    for (const int number : (*this)[list]) holders.numbers[holders.starts[number + 1]++] = list;
  }
  holders.starts.pop_back();
  return holders;
}

bool SparsePattern::Analyse(const Lists& cliques, int entries, Budget budget) {
  constexpr double kNumbersForEachPair = 4;
  constexpr double kWorkOfPlace = 100;
  constexpr double kLeastOfPart = 1e6;
  work = 0;
  for (int clique = 0; clique < cliques.Size(); ++clique) {
    const auto size = static_cast<double>(cliques[clique].size());
    work += size * size;
    if (work > budget.work || size * size * size / 2 > budget.work) return false;
  }

  const Lists holders = cliques.Transposed(entries);
  places.assign(entries, kNone);
  int count = 0;
  for (int entry = 0; entry < entries; ++entry) {
    if (!holders[entry].empty()) places[entry] = count++;
  }
  later = {};
  cuts = {0};
  if (count == 0) return true;
  Lists neighbours;
  std::vector<int> marks(count, kNone);
  for (int entry = 0; entry < entries; ++entry) {
    if (places[entry] == kNone) continue;
    for (const int clique : holders[entry]) {
      for (const int other : cliques[clique]) {
        if (std::exchange(marks[places[other]], entry) != entry) neighbours.numbers.push_back(places[other]);
      }
    }
    neighbours.End();
    if (static_cast<double>(neighbours.numbers.size()) * kNumbersForEachPair > budget.numbers) return false;
  }

  if (budget.hasty && IsTangled(neighbours, budget.work)) return false;

  Eigen::SparseMatrix<float> matrix(count, count);
  matrix.resizeNonZeros(std::ssize(neighbours.numbers));
  std::ranges::copy(neighbours.starts, matrix.outerIndexPtr());
  std::ranges::copy(neighbours.numbers, matrix.innerIndexPtr());
  matrix.coeffs() = 1;
  Eigen::PermutationMatrix<Eigen::Dynamic, Eigen::Dynamic, int> order;
  Eigen::AMDOrdering<int>()(matrix.selfadjointView<Eigen::Lower>(), order);
  std::vector<int> place_of(count);
  for (int place = 0; place < count; ++place) place_of[order.indices()[place]] = place;
  for (int& place : places) place = place == kNone ? kNone : place_of[place];

  // A column holds its own later neighbours, and those of its children in the elimination tree.
  std::vector<int> first_child(count, kNone);
  std::vector<int> sibling(count, kNone);
  marks.assign(count, kNone);
  int reach = 0;
  double work_of_part = 0;
  for (int place = 0; place < count; ++place) {
    const Index start = later.starts.back();
    const auto add = [&](int other) {
      if (other > place && std::exchange(marks[other], place) != place) later.numbers.push_back(other);
    };
    for (const int other : neighbours[order.indices()[place]]) add(place_of[other]);
    for (int child = first_child[place]; child != kNone; child = sibling[child]) {
      for (Index i = later.starts[child]; i < later.starts[child + 1]; ++i) add(later.numbers[i]);
    }
    // A column that is nearly full is quicker as a full one.
    if (10 * (std::ssize(later.numbers) - start) > 8 * Index{count - place - 1}) {
      for (int other = place + 1; other < count; ++other) add(other);
    }
    std::sort(later.numbers.begin() + start, later.numbers.end());
    later.End();
    const auto size = static_cast<double>(later[place].size());
    if (size > 0) sibling[place] = std::exchange(first_child[later[place][0]], place);
    work += 1.5 * size * size;
    work_of_part += kWorkOfPlace + size * size;
    reach = std::max(reach, size > 0 ? later.numbers.back() : place);
    if (reach == place && (work_of_part >= kLeastOfPart || place + 1 == count)) {
      cuts.push_back(place + 1);
      work_of_part = 0;
    }
    if (work > budget.work || static_cast<double>(later.numbers.size()) * kNumbersForEachPair > budget.numbers)
      return false;
  }
  return true;
}

}  // namespace modelc::runtime
