#include "modelc/network_engine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "modelc/blocks.hpp"
#include "modelc/constraints.hpp"
#include "modelc/draw.hpp"
#include "modelc/engine/failures.hpp"
#include "modelc/model/recorder.hpp"
#include "modelc/network/validate.hpp"
#include "modelc/runtime/exact/separation.hpp"

namespace modelc {
namespace {

template <typename Rows>
Range RangeOfRows(const Rows& rows, const Range& outer, const std::string& name) {
  std::vector<int> sizes;
  std::ranges::transform(rows, std::back_inserter(sizes), [](const auto& row) { return static_cast<int>(row.size()); });
  return Range(Observed(sizes, outer).Named(name + "s")[outer]).Named(name);
}

/// The statement for all of a network's tables. Its shape is data, so all networks share one program.
void AddTables(const Network& network, const VariableArray<int>& states, Location where) {
  Nested<int, 2> scopes;
  Nested<double, 2> rows;
  for (const Network::Table& each : network.tables) {
    std::vector<int>& scope = scopes.emplace_back();
    std::vector<double>& row = rows.emplace_back();
    for (const int node : each.scope) {
      if (network.nodes[node].states.size() == 1) continue;
      scope.push_back(node);
      row.push_back(static_cast<double>(network.nodes[node].states.size()));
    }
    row.insert(row.end(), each.weights.begin(), each.weights.end());
  }
  const Range table = Range(rows.size()).Named("table");
  const Range member = RangeOfRows(scopes, table, "member");
  const auto scope = Observed(scopes, table, member).Named("scope");
  const auto weights = Observed(rows, table, RangeOfRows(rows, table, "weight")).Named("tables");
  ForEach(table, [&] {
    detail::AddRecord({.kind = ir::Statement::Kind::kReduce,
                       .target = weights[table][0].Handle().term,
                       .arguments = {states[scope[table][member]].Handle().term, SizeTerm(member.Node())},
                       .range = member.Node(),
                       .where = where,
                       .function = detail::FunctionNamed("Potential")});
  });
}

Nested<double, 2> FlatLikelihoods(const Network& network) {
  Nested<double, 2> all;
  for (const Network::Node& node : network.nodes) all.emplace_back(node.states.size(), 1);
  return all;
}

}  // namespace

class NetworkEngine::State {
 public:
  State(Network structure, EngineOptions options, Location where)
      : network(std::move(structure)),
        engine(std::move(options), where),
        likelihoods(FlatLikelihoods(network)),
        weighed(network.nodes.size()) {
    ForEach(node_, [&] {
      states[node_] = draw::AnyState(state_);
      If(weighed_data_[node_], [&] { AddWeight(likelihood_data_[node_][states[node_]]); });
    });
    AddTables(network, states, where);
  }

  void RequireNode(int node, Location where) const {
    if (node >= 0 && node < std::ssize(network.nodes)) return;
    throw IndexError(where, fmt::format("there is no node {} among {}", node, network.nodes.size()),
                     "number the nodes from 0, or use NodeNamed");
  }

  /// Runs a question on the current evidence.
  template <typename Question>
  auto Ask(Location where, const Question& question) {
    if (std::exchange(changed, false)) {
      likelihood_data_.Observe(likelihoods);
      weighed_data_.Observe(weighed);
    }
    try {
      return question();
    } catch (const detail::TracedContradiction& error) {
      ThrowImpossible({error.indices.begin(), error.indices.end()}, where);
    } catch (const ContradictionError&) {
      ThrowImpossible({}, where);
    }
  }

  /// The engine gives all the nodes as many states as the largest has.
  Discrete Trimmed(const Discrete& padded, int node) const {
    const std::size_t size = network.nodes[node].states.size();
    if (padded.Size() == static_cast<int>(size)) return padded;
    std::vector<double> probs(size);
    for (int state = 0; state < std::ssize(probs); ++state) probs[state] = padded[state];
    return Discrete::FromNormalised(Unchecked{}, probs);
  }

  /// The one state that the node's evidence allows, or -1.
  int FindingOn(int node) const {
    const std::vector<double>& own = likelihoods[node];
    const auto possible = [](double likelihood) { return likelihood > 0; };
    return weighed[node] && std::ranges::count_if(own, possible) == 1
               ? static_cast<int>(std::ranges::find_if(own, possible) - own.begin())
               : -1;
  }

  const Network network;
  InferenceEngine engine;
  Nested<double, 2> likelihoods;
  std::vector<bool> weighed;
  bool changed = false;

 private:
  /// With no culprit known, it names all the evidence.
  [[noreturn]] void ThrowImpossible(std::vector<int> culprits, Location where) const {
    for (int node = 0, known = static_cast<int>(culprits.size()); known == 0 && node < std::ssize(weighed); ++node) {
      if (weighed[node]) culprits.push_back(node);
    }
    if (culprits.empty())
      throw ContradictionError(where, "the network's tables give every state the weight zero", "check their zeros");
    std::vector<std::string> findings;
    for (const int node : culprits) {
      const Network::Node& named = network.nodes[node];
      const int state = FindingOn(node);
      findings.push_back(state < 0 ? fmt::format("the soft evidence on '{}'", named.name)
                                   : fmt::format("'{}' is '{}'", named.name, named.states[state]));
    }
    throw ContradictionError(where,
                             fmt::format("this evidence has probability zero: {}", fmt::join(findings, ", and ")),
                             "correct or remove one of these findings");
  }

  const Range node_ = Range(network.nodes.size()).Named("node");
  const Range state_ = RangeOfRows(likelihoods, node_, "state");
  const VariableArray<double, 2> likelihood_data_ = Observed(likelihoods, node_, state_).Named("likelihood");
  const VariableArray<bool> weighed_data_ = Observed(weighed, node_).Named("has_evidence");

 public:
  const VariableArray<int> states = VariableArray<int>(node_).Named("x");
};

NetworkEngine::NetworkEngine(Network network, EngineOptions options, Location where) {
  detail::Validate(network, where);
  state_ = std::make_unique<State>(std::move(network), std::move(options), where);
}
NetworkEngine::NetworkEngine(NetworkEngine&& other) noexcept = default;
NetworkEngine& NetworkEngine::operator=(NetworkEngine&& other) noexcept = default;
NetworkEngine::~NetworkEngine() = default;

const Network& NetworkEngine::Structure() const { return state_->network; }

void NetworkEngine::Observe(Finding finding, Location where) {
  state_->RequireNode(finding.node, where);
  const Network::Node& node = state_->network.nodes[finding.node];
  if (finding.state < 0 || finding.state >= std::ssize(node.states)) {
    throw IndexError(where, fmt::format("'{}' has no state {} among {}", node.name, finding.state, node.states.size()),
                     "number the states from 0, or use StateNamed");
  }
  std::vector<double> likelihoods(node.states.size());
  likelihoods[finding.state] = 1;
  Weigh(finding.node, likelihoods, where);
}

void NetworkEngine::Observe(std::string_view node, std::string_view state, Location where) {
  const int position = state_->network.NodeNamed(node, where);
  Observe({position, state_->network.StateNamed(position, state, where)}, where);
}

void NetworkEngine::Weigh(int node, const std::vector<double>& likelihoods, Location where) {
  state_->RequireNode(node, where);
  const Network::Node& named = state_->network.nodes[node];
  if (likelihoods.size() != named.states.size()) {
    throw SizeError(where,
                    fmt::format("{} likelihoods are given for '{}', which has {} states", likelihoods.size(),
                                named.name, named.states.size()),
                    "give one for each state");
  }
  for (const double likelihood : likelihoods) {
    if (!(likelihood >= 0 && likelihood < kernel::kInfinity))
      throw ValueError(where, fmt::format("a likelihood of '{}' is {}", named.name, likelihood),
                       "give finite numbers that are not negative");
  }
  state_->likelihoods[node] = likelihoods;
  state_->weighed[node] = state_->changed = true;
}

void NetworkEngine::ClearEvidence() {
  state_->weighed.assign(state_->weighed.size(), false);
  state_->changed = true;
}

Discrete NetworkEngine::Marginal(int node, Location where) {
  state_->RequireNode(node, where);
  return state_->Trimmed(
      state_->Ask(where, [&] { return state_->engine.Infer<Discrete>(state_->states[node], where); }), node);
}

Discrete NetworkEngine::Marginal(std::string_view node, Location where) {
  return Marginal(state_->network.NodeNamed(node, where), where);
}

std::vector<Discrete> NetworkEngine::Marginals(Location where) {
  std::vector<Discrete> all = state_->Ask(where, [&] { return state_->engine.Infer<Discrete>(state_->states, where); });
  for (int node = 0; node < std::ssize(all); ++node) all[node] = state_->Trimmed(all[node], node);
  return all;
}

JointDiscrete NetworkEngine::Joint(const std::vector<int>& nodes, Location where) {
  std::vector<AnyVariable> members;
  for (const int node : nodes) {
    state_->RequireNode(node, where);
    members.emplace_back(state_->states[node]);
  }
  return state_->Ask(where, [&] { return state_->engine.Joint<JointDiscrete>(members, where); });
}

double NetworkEngine::LogEvidence(Location where) {
  const double log = state_->Ask(where, [&] { return state_->engine.LogEvidence(state_->states, where); });
  return state_->network.directed && std::ranges::count(state_->weighed, true) == 0 ? 0 : log;  // Not its rounding.
}

Explanation NetworkEngine::MostProbable(Location where) {
  Explanation best{state_->Ask(where, [&] { return state_->engine.MostProbable(state_->states, where); })};
  for (const Network::Table& table : state_->network.tables) {
    std::size_t entry = 0;
    for (const int node : table.scope) entry = entry * state_->network.nodes[node].states.size() + best.states[node];
    best.log_probability += std::log(table.weights[entry]);
  }
  for (std::size_t node = 0; node < best.states.size(); ++node) {
    if (state_->weighed[node]) best.log_probability += std::log(state_->likelihoods[node][best.states[node]]);
  }
  return best;
}

std::vector<std::vector<int>> NetworkEngine::Samples(int count, Location where) {
  return state_->Ask(where, [&] { return state_->engine.Samples(state_->states, count, where); });
}

bool NetworkEngine::IsIndependent(int a, int b, const std::vector<int>& given, Location where) const {
  std::vector<int> known = given;
  for (const int node : given) state_->RequireNode(node, where);
  state_->RequireNode(a, where);
  state_->RequireNode(b, where);
  const Network& network = state_->network;
  runtime::Dependence graph{static_cast<int>(network.nodes.size())};
  const auto add = [&](const std::vector<int>& scope, int child) {
    graph.factors.numbers.insert(graph.factors.numbers.end(), scope.begin(), scope.end());
    graph.factors.End();
    graph.children.push_back(child);
  };
  for (const Network::Table& table : network.tables)
    add(table.scope, network.directed ? table.scope.back() : runtime::Dependence::kNone);
  for (int node = 0; node < graph.variables; ++node) {
    if (state_->weighed[node]) add({node}, runtime::Dependence::kNone);
    if (state_->FindingOn(node) >= 0) known.push_back(node);
  }
  return AreSeparated(graph, {a}, {b}, known);
}

const InferenceReport& NetworkEngine::Report() const { return state_->engine.Report(); }
const std::string& NetworkEngine::GeneratedSource() const { return state_->engine.GeneratedSource(); }
std::vector<PassDump> NetworkEngine::Passes() const { return state_->engine.Passes(); }

}  // namespace modelc
