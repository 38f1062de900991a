#include "modelc/transforms/ir/dependencies.hpp"

#include <algorithm>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/strong_components.hpp>
#include <numeric>

namespace modelc::ir {

Dependencies::Dependencies(const FactorGraph& graph)
    : rank(graph.variables.size()), recursive(graph.variables.size()), order(graph.variables.size()) {
  std::vector<std::pair<int, int>> edges;
  for (const Statement& statement : graph.statements) {
    // An observed variable needs nothing to be known, so it breaks every cycle through it.
    if (!statement.defines || graph.variables[statement.target.Id()].source == Variable::Source::kObserved) continue;
    VisitReads(statement, [&](const Expr& element) { edges.emplace_back(statement.target.Id(), element.Id()); });
  }
  const boost::compressed_sparse_row_graph<> reads(boost::edges_are_unsorted_multi_pass, edges.begin(), edges.end(),
                                                   rank.size());
  boost::strong_components(reads, boost::make_iterator_property_map(rank.begin(), get(boost::vertex_index, reads)));
  for (const auto& [reader, read] : edges) {
    if (rank[reader] == rank[read]) recursive[reader] = true;
  }
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int variable) { return std::pair(rank[variable], variable); });
}

Meetings FindMeetings(const FactorGraph& graph, std::span<const int> correlated) {
  std::vector<bool> descends(graph.variables.size());
  Meetings meetings{descends};
  for (const int variable : correlated) descends[variable] = true;
  for (const Statement& statement : graph.statements) {
    if (statement.kind == Statement::Kind::kGaussianPrior) continue;
    int inputs = 0;
    bool mixes = false;
    const auto count = [&](const Expr& element) {
      if (statement.defines && element == statement.target) return;
      inputs += !descends[element.Id()] ? 0 : statement.kind == Statement::Kind::kReduce ? 2 : 1;
      mixes |= meetings.variables[element.Id()];
    };
    std::ranges::for_each(graph.RandomIn(statement), count);
    std::ranges::for_each(ExprsOf(statement.context, Region::Kind::kGate), count);
    meetings.in_evidence |= inputs > 1 && !statement.prediction;
    if (!statement.defines || inputs == 0) continue;
    descends[statement.target.Id()] = true;
    if (mixes || inputs > 1) meetings.variables[statement.target.Id()] = true;
  }
  return meetings;
}

}  // namespace modelc::ir
