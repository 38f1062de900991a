#pragma once

#include <memory>
#include <source_location>
#include <string_view>
#include <vector>

#include "modelc/inference_engine.hpp"
#include "modelc/network.hpp"

namespace modelc {

/// A state for each node, and the log of the product of the tables and the soft evidence there.
struct Explanation {
  std::vector<int> states;
  double log_probability = 0;
};

/// Answers questions about one network, for any evidence, with one compiled program. Nodes and states go by position.
/// Impossible evidence throws ContradictionError, which names findings that cannot hold together.
class NetworkEngine {
 public:
  explicit NetworkEngine(Network network, EngineOptions options = {}, Location where = std::source_location::current());
  NetworkEngine(NetworkEngine&& other) noexcept;
  NetworkEngine& operator=(NetworkEngine&& other) noexcept;
  ~NetworkEngine();

  const Network& Structure() const;

  /// Each of these takes the place of any earlier evidence on the node.
  void Observe(Finding finding, Location where = std::source_location::current());
  void Observe(std::string_view node, std::string_view state, Location where = std::source_location::current());
  /// Soft evidence: weights each state by its likelihood, which need not sum to one.
  void Weigh(int node, const std::vector<double>& likelihoods, Location where = std::source_location::current());
  void ClearEvidence();

  /// Computes only what this node needs.
  Discrete Marginal(int node, Location where = std::source_location::current());
  Discrete Marginal(std::string_view node, Location where = std::source_location::current());
  std::vector<Discrete> Marginals(Location where = std::source_location::current());
  JointDiscrete Joint(const std::vector<int>& nodes, Location where = std::source_location::current());
  /// The log probability of the evidence. For an undirected network it is log Z, over the states that agree with it.
  double LogEvidence(Location where = std::source_location::current());
  Explanation MostProbable(Location where = std::source_location::current());
  /// Exact, independent draws of all the nodes, fixed by the options' seed: every call starts from it.
  std::vector<std::vector<int>> Samples(int count, Location where = std::source_location::current());
  /// Whether the graph alone makes `a` and `b` independent, given those nodes and the evidence.
  bool IsIndependent(int a, int b, const std::vector<int>& given = {},
                     Location where = std::source_location::current()) const;

  /// Of the latest question. It says whether the answer is exact.
  const InferenceReport& Report() const;
  const std::string& GeneratedSource() const;
  std::vector<PassDump> Passes() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace modelc
