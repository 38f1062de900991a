#include "modelc/transforms/ir/known_bounds.hpp"
#include "modelc/transforms/passes/graph_passes.hpp"

namespace modelc::ir {

FactorGraph JoinBounds(FactorGraph graph) {
  std::vector<Statement> joined;
  ExprMap<std::size_t> open;  // The latest single bound on each value.
  for (Statement& statement : graph.statements) {
    std::optional<Bound> bound = AsBound(graph, statement);
    if (bound && !graph.IsGaussian(bound->value)) bound.reset();
    if (const auto found = bound ? open.find(bound->value) : open.end(); found != open.end()) {
      Statement& earlier = joined[found->second];
      const Bound other = *AsBound(graph, earlier);
      if (other.is_lower != bound->is_lower && earlier.context == statement.context) {
        earlier = {.kind = Statement::Kind::kBetween,
                   .target = bound->value,
                   .arguments = {(other.is_lower ? other : *bound).limit, (other.is_lower ? *bound : other).limit},
                   .context = statement.context,
                   .where = statement.where};
        open.erase(found);
        continue;
      }
    }
    if (bound) open[bound->value] = joined.size();
    joined.push_back(std::move(statement));
  }
  graph.statements = std::move(joined);
  return graph;
}

}  // namespace modelc::ir
