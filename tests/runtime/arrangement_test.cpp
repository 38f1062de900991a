#include "modelc/runtime/arrangement.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>
#include <set>

#include "modelc/runtime/kernel/gaussian_belief.hpp"
#include "modelc/runtime/services.hpp"

using namespace modelc::kernel;

namespace {

using Edges = std::vector<std::pair<int, int>>;

/// One kernel whose rows each join two Gaussians.
struct Graph {
  Graph(int nodes, Edges given, int lanes, bool approximate = false) : edges(std::move(given)), width(lanes) {
    modelc::runtime::HostServices();
    beliefs.Resize(nodes);
    cycle.AddBeliefs(beliefs, 0);
    cycle.AddKernel(rows, {.columns = 1, .lanes = lanes, .approximate = approximate});
    for (int row = 0; row < std::ssize(edges); ++row) {
      *rows.Touch(1) = edges[row].first;
      *rows.Touch(1) = edges[row].second;
      rows.Add(row);
    }
    arrangement.Arrange(cycle);
  }

  /// The rows of each update of a sweep.
  std::vector<std::vector<int>> Batches() const {
    std::vector<std::vector<int>> batches;
    for (const Step& step : arrangement.Steps()) {
      for (const Index row : step) {
        const int* first = &rows.columns[row * width];
        batches.emplace_back(first, first + (width == 1 ? 1 : rows.counts[row]));
      }
    }
    return batches;
  }

  Edges edges;
  int width;
  Buffer<GaussianBelief<double>> beliefs;
  Rows rows;
  Cycle cycle;
  modelc::runtime::Arrangement arrangement;
};

}  // namespace

TEST_CASE("Batches hold each row once, and no belief twice") {
  std::mt19937 random(3);
  for (const int lanes : {2, 4, 8, 16}) {
    Edges edges;
    for (int i = 0; i < 500; ++i) edges.emplace_back(random() % 60, 60 + random() % 60);
    const Graph graph(120, edges, lanes);
    CHECK_FALSE(graph.arrangement.IsForest());
    std::multiset<int> seen;
    for (const std::vector<int>& batch : graph.Batches()) {
      std::set<int> written;
      for (const int row : batch) written.insert({edges[row].first, edges[row].second});
      CHECK(written.size() == 2 * batch.size());
      seen.insert(batch.begin(), batch.end());
    }
    CHECK(seen.size() == edges.size());
    CHECK(std::ranges::adjacent_find(seen) == seen.end());
  }
}

TEST_CASE("A crowded belief does not empty the batches") {
  Edges edges;
  for (int i = 0; i < 4000; ++i) edges.emplace_back(0, 1 + i % 999);
  CHECK(Graph(1000, edges, 8).Batches().size() <= 510);
}

TEST_CASE("One sweep of a forest carries word from every node to every other") {
  std::mt19937 random(4);
  for (int trial = 0; trial < 30; ++trial) {
    constexpr int kNodes = 40;
    Edges edges;
    for (int node = 1; node < kNodes; ++node) edges.emplace_back(node, trial % 3 == 0 ? node - 1 : random() % node);
    std::ranges::shuffle(edges, random);
    const Graph graph(kNodes, edges, trial % 2 == 0 ? 1 : 4);
    REQUIRE(graph.arrangement.IsForest());
    std::vector<std::set<int>> heard(kNodes);
    for (int node = 0; node < kNodes; ++node) heard[node] = {node};
    for (const std::vector<int>& batch : graph.Batches()) {
      const std::vector<std::set<int>> before = heard;
      for (const int row : batch) {
        const auto [a, b] = edges[row];
        heard[a].insert(before[b].begin(), before[b].end());
        heard[b].insert(before[a].begin(), before[a].end());
      }
    }
    for (const std::set<int>& nodes : heard) CHECK(nodes.size() == kNodes);
  }
}

TEST_CASE("A loop, or two projections that meet, is no forest") {
  CHECK_FALSE(Graph(9, {{0, 1}, {1, 2}, {2, 0}, {3, 4}, {5, 6}}, 1).arrangement.IsForest());
  CHECK_FALSE(Graph(2, {{0, 0}}, 1).arrangement.IsForest());
  CHECK_FALSE(Graph(3, {{0, 1}, {1, 2}}, 1, true).arrangement.IsForest());
  CHECK(Graph(4, {{0, 1}, {2, 3}}, 1, true).arrangement.IsForest());
}
