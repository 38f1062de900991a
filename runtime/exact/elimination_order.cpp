#include "modelc/runtime/exact/elimination_order.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <queue>
#include <utility>

#include "modelc/runtime/distributions/rng.hpp"
#include "modelc/runtime/kernel/pack.hpp"

namespace modelc::runtime {
namespace {

using kernel::kInfinity;

/// No clique this wide is affordable, so such a variable waits, at no cost, until its neighbours have gone.
constexpr int kMostNeighbours = 40;

enum class Rule : std::uint8_t {
  kWeightedFill,  ///< The least sum, over the new edges, of the product of their ends' states.
  kFill,          ///< The fewest new edges.
  kWeight,        ///< The smallest clique.
  kSweep,         ///< The first in a given sequence, unless one is free. It suits lattices, where the others do badly.
};

/// A matrix of bits for a small graph, and otherwise an open hash table.
class EdgeSet {
 public:
  explicit EdgeSet(std::size_t variables)
      : variables_(variables),
        dense_(variables <= kMostDense ? variables * variables : 0),
        slots_(dense_.empty() ? std::bit_ceil(8 * variables + 1) : 0) {}

  bool Has(int a, int b) const { return dense_.empty() ? slots_[SlotOf(Key(a, b))] != 0 : dense_[Key(a, b)]; }
  void Add(int a, int b) {
    if (!dense_.empty()) {
      dense_[Key(a, b)] = true;
      return;
    }
    slots_[SlotOf(Key(a, b))] = Key(a, b);
    if (2 * ++count_ < slots_.size()) return;
    for (const std::size_t key : std::exchange(slots_, std::vector<std::size_t>(2 * slots_.size())))
      slots_[SlotOf(key)] = key;
  }

 private:
  static constexpr std::size_t kMostDense = 8192;

  /// Never zero, since the ends differ.
  std::size_t Key(int a, int b) const { return std::min(a, b) * variables_ + std::max(a, b); }
  std::size_t SlotOf(std::size_t key) const {
    std::size_t slot = (key * 0x9e3779b97f4a7c15U >> 24U) & (slots_.size() - 1);
    while (slots_[slot] != 0 && slots_[slot] != key) slot = (slot + 1) & (slots_.size() - 1);
    return slot;
  }

  std::size_t variables_;
  std::vector<bool> dense_;
  std::vector<std::size_t> slots_;
  std::size_t count_ = 0;
};

class Greedy {
 public:
  /// Under kSweep `bias` is each variable's place in the sequence. Otherwise it multiplies the scores.
  Greedy(const InteractionGraph& graph, Rule rule, const std::vector<double>& bias)
      : graph_(graph),
        rule_(rule),
        bias_(bias),
        neighbours_(graph.neighbours),
        edges_(graph.sizes.size()),
        degrees_(graph.sizes.size()),
        scores_(graph.sizes.size(), -1),
        gone_(graph.sizes.size()),
        stale_(graph.sizes.size()) {
    for (int variable = 0; variable < std::ssize(neighbours_); ++variable) {
      degrees_[variable] = static_cast<int>(neighbours_[variable].size());
      for (const int other : neighbours_[variable]) {
        if (other < variable) edges_.Add(variable, other);
      }
      if (graph.sizes[variable] > 0) Touch(variable);
    }
  }

  /// Returns the entries of all the cliques, or infinity once they pass `limit`.
  double Run(double limit) {
    limit_ = limit;
    double work = 0;
    for (Rescore(); !queue_.empty(); Rescore()) {
      const auto [score, variable] = queue_.top();
      queue_.pop();
      if (gone_[variable] || score != scores_[variable]) continue;
      work += score == kInfinity ? score : CliqueOf(variable);
      if (work > limit) return kInfinity;
      Eliminate(variable);
    }
    return work;
  }

  std::vector<int> order;
  double effort = 0;  ///< In units of about one entry of a clique.

 private:
  const std::vector<int>& Live(int variable) {
    std::vector<int>& list = neighbours_[variable];
    if (std::ssize(list) != degrees_[variable]) std::erase_if(list, [&](int other) { return gone_[other]; });
    return list;
  }

  double CliqueOf(int variable) {
    double entries = graph_.sizes[variable];
    for (const int other : Live(variable)) entries *= graph_.sizes[other];
    return entries;
  }

  double Score(int variable) {
    if (degrees_[variable] > kMostNeighbours || CliqueOf(variable) > limit_) return kInfinity;
    const std::vector<int>& list = Live(variable);
    double fill = 0;
    for (std::size_t i = 0; i < list.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        if (!edges_.Has(list[i], list[j]))
          fill += rule_ == Rule::kWeightedFill ? 1.0 * graph_.sizes[list[i]] * graph_.sizes[list[j]] : 1;
      }
    }
    effort += 50 + static_cast<double>(list.size() * list.size());
    if (fill == 0) return 0;
    if (rule_ == Rule::kSweep) return list.size() == 2 ? 0.5 : 1 + bias_[variable];
    const double clique = CliqueOf(variable);
    return bias_[variable] * (rule_ == Rule::kWeight ? clique : fill + std::log(clique) / 64);
  }

  void Touch(int variable) {
    if (stale_[variable] || graph_.open[variable]) return;
    stale_[variable] = true;
    touched_.push_back(variable);
  }

  void Rescore() {
    for (const int variable : touched_) {
      stale_[variable] = false;
      if (gone_[variable]) continue;
      const double score = Score(variable);
      if (score != scores_[variable]) queue_.emplace(scores_[variable] = score, variable);
    }
    touched_.clear();
  }

  void Join(int a, int b) {
    if (degrees_[a] > degrees_[b]) std::swap(a, b);
    if (degrees_[a] <= 4 * kMostNeighbours) {
      for (const int other : Live(a)) {
        if (edges_.Has(other, b)) Touch(other);
      }
      effort += 2 * degrees_[a];
    }
    edges_.Add(a, b);
    neighbours_[a].push_back(b);
    neighbours_[b].push_back(a);
    ++degrees_[a];
    ++degrees_[b];
  }

  void Eliminate(int variable) {
    const std::vector<int>& list = Live(variable);
    gone_[variable] = true;
    order.push_back(variable);
    for (const int other : list) {
      --degrees_[other];
      Touch(other);
    }
    for (std::size_t i = 0; i < list.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        if (!edges_.Has(list[i], list[j])) Join(list[i], list[j]);
      }
    }
  }

  const InteractionGraph& graph_;
  Rule rule_;
  double limit_ = kInfinity;
  const std::vector<double>& bias_;
  std::vector<std::vector<int>> neighbours_;  // Those that have gone are removed only when a list is next read.
  EdgeSet edges_;
  std::vector<int> degrees_;
  std::vector<double> scores_;
  std::vector<bool> gone_;
  std::vector<bool> stale_;
  std::vector<int> touched_;
  std::priority_queue<std::pair<double, int>, std::vector<std::pair<double, int>>, std::greater<>> queue_;
};

/// Sets the distances from `start`, for those of its part of the graph that have none. Returns them, the nearest first.
std::vector<int> Search(const InteractionGraph& graph, int start, std::vector<int>& distances) {
  std::vector<int> queue{start};
  distances[start] = 0;
  for (std::size_t i = 0; i < queue.size(); ++i) {
    for (const int other : graph.neighbours[queue[i]]) {
      if (distances[other] >= 0) continue;
      distances[other] = distances[queue[i]] + 1;
      queue.push_back(other);
    }
  }
  return queue;
}

/// The same from the variable that is furthest from `start`.
std::vector<int> SearchFromEnd(const InteractionGraph& graph, int start, std::vector<int>& distances) {
  const std::vector<int> first = Search(graph, start, distances);
  for (const int seen : first) distances[seen] = -1;
  return Search(graph, first.back(), distances);
}

/// Each variable's place in a breadth-first search that starts at the far end of its part of the graph.
std::vector<double> PlacesAcross(const InteractionGraph& graph) {
  std::vector<double> places(graph.sizes.size());
  std::vector<int> distances(places.size(), -1);
  for (int variable = 0; variable < std::ssize(places); ++variable) {
    if (distances[variable] >= 0) continue;
    double place = 0;
    for (const int seen : SearchFromEnd(graph, variable, distances)) places[seen] = place++;
  }
  return places;
}

/// Numbers the largest connected piece of each of `count` bands, which are two distances wide and lie round `middle`.
/// Other variables get -1.
std::vector<int> FindBands(const InteractionGraph& graph, const std::vector<int>& distances, int middle, int count) {
  const auto band_of = [&](int variable) {
    const int offset = distances[variable] - middle + count;
    return distances[variable] >= 0 && offset >= 0 && offset < 2 * count ? offset / 2 : -1;
  };
  std::vector<std::vector<int>> largest(count);
  std::vector<bool> seen(distances.size());
  for (int start = 0; start < std::ssize(distances); ++start) {
    if (seen[start] || band_of(start) < 0) continue;
    seen[start] = true;
    std::vector<int> piece{start};
    for (std::size_t i = 0; i < piece.size(); ++i) {
      for (const int other : graph.neighbours[piece[i]]) {
        if (seen[other] || band_of(other) != band_of(start)) continue;
        seen[other] = true;
        piece.push_back(other);
      }
    }
    if (piece.size() > largest[band_of(start)].size()) largest[band_of(start)] = std::move(piece);
  }
  std::vector<int> bands(distances.size(), -1);
  for (int band = 0; band < count; ++band) {
    for (const int variable : largest[band]) bands[variable] = band;
  }
  return bands;
}

/// Whether it finds two sets of `count` connected bands, of which each crosses all of the other set, as in a lattice.
/// Their unions are a bramble, so every order then has a clique of that many variables.
bool HasCrossingBands(const InteractionGraph& graph, int count) {
  if (std::ssize(graph.sizes) < 4 * count * count) return false;
  const auto start = std::ranges::max_element(graph.neighbours, {}, &std::vector<int>::size) - graph.neighbours.begin();
  std::vector<int> along(graph.sizes.size(), -1);
  const std::vector<int> part = SearchFromEnd(graph, static_cast<int>(start), along);
  const int middle = along[part[part.size() / 2]];
  // The second search starts from one end of the middle of the first.
  std::vector<int> across(along.size(), -1);
  const std::vector<int> round = Search(graph, part[part.size() / 2], across);
  const int end = *std::find_if(round.rbegin(), round.rend(), [&](int variable) { return along[variable] == middle; });
  std::ranges::fill(across, -1);
  const int half_way = Search(graph, end, across)[part.size() / 2];
  const std::vector<int> rows = FindBands(graph, along, middle, count);
  const std::vector<int> columns = FindBands(graph, across, across[half_way], count);
  std::vector<bool> crossed(static_cast<std::size_t>(count) * count);
  for (const int variable : part) {
    if (rows[variable] >= 0 && columns[variable] >= 0) crossed[rows[variable] * count + columns[variable]] = true;
  }
  return std::ranges::count(crossed, false) == 0;
}

}  // namespace

std::optional<std::vector<int>> FindEliminationOrder(const InteractionGraph& graph, double most_work) {
  // Random restarts seldom gain more than this factor on the plain rules, and a large graph cannot afford them.
  constexpr double kHope = 1000;
  constexpr std::size_t kMostForRestarts = 10000;
  constexpr double kMostEffort = 2e8;
  // Each variable has at least two states.
  if (most_work < kInfinity && HasCrossingBands(graph, 1 + static_cast<int>(std::log2(std::max(most_work, 1.0)))))
    return std::nullopt;
  double best = most_work * (graph.sizes.size() <= kMostForRestarts ? kHope : 1);
  double effort = 0;
  std::optional<std::vector<int>> order;
  Rule best_rule = Rule::kWeightedFill;
  const auto attempt = [&](Rule rule, const std::vector<double>& bias) {
    Greedy greedy(graph, rule, bias);
    const double work = greedy.Run(best);
    effort += greedy.effort;
    if (!(work < best)) return;
    best = work;
    order = std::move(greedy.order);
    if (rule != Rule::kSweep) best_rule = rule;
  };
  const auto worthwhile = [&] { return effort < std::min({best, most_work, kMostEffort}); };

  std::vector<double> bias(graph.sizes.size(), 1);
  attempt(Rule::kWeightedFill, bias);
  if (best > most_work || effort < best) {
    attempt(Rule::kSweep, PlacesAcross(graph));
    std::iota(bias.begin(), bias.end(), 0);
    attempt(Rule::kSweep, bias);
  }
  Rng rng(0);
  for (int round = 0; order && worthwhile(); ++round) {
    const double noise = round < 2 ? 0 : 0.6 * rng.Uniform();
    for (double& factor : bias) factor = 1 + noise * rng.Uniform();
    attempt(round < 2 || round % 2 == 0 ? static_cast<Rule>((round + 1) % 3) : best_rule, bias);
  }
  return best <= most_work ? order : std::nullopt;
}

}  // namespace modelc::runtime
