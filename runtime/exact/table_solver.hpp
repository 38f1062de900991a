#pragma once

#include <deque>
#include <functional>
#include <list>
#include <span>
#include <vector>

#include "modelc/runtime/distributions/rng.hpp"
#include "modelc/runtime/exact/join_tree.hpp"
#include "modelc/runtime/exact/reduction.hpp"

namespace modelc::runtime {

/// Exact answers for a list of tables. Sums run in plain numbers, and again in logarithms if any underflows.
class TableSolver {
 public:
  /// The answers do not depend on the `threads`.
  TableSolver(const kernel::TableList& list, int threads) : list_(list), threads_(threads), desks_(1) {}

  /// Call it whenever the list has been filled again.
  void Load();
  const TableGraph& Graph() const { return graph_; }

  /// Finds the marginals of the `wanted` elements, and if asked the evidence.
  Solution Marginals(const std::vector<bool>& wanted, bool evidence, Budget budget);
  /// Up to a factor.
  std::span<const double> MarginalOf(int element) const {
    return {&marginals_[starts_[element]], &marginals_[starts_[element + 1]]};
  }
  double LogEvidence() const { return log_weight_; }

  /// Sets `weights` to the joint of distinct elements, up to a factor, with the last fastest.
  Solution Joint(std::span<const int> elements, Budget budget, std::vector<double>& weights);

  /// Prepares for `Trace`, to draw from the posterior or to find its mode. Then `LogEvidence` is the mode's log weight.
  Solution Collect(bool best, Budget budget);
  /// A state for each element: a draw, or the best if `rng` is null.
  const std::vector<int>& Trace(Rng* rng);

  /// Some of the `suspects`, which are rows, that are impossible together with all the rows that are no suspects.
  std::vector<int> Blame(std::vector<int> suspects, Budget budget);

 private:
  /// A tree, with what it was built for.
  struct Plan {
    std::vector<bool> key;
    std::vector<int> open;
    Budget budget;
    bool affordable;
    JoinTree tree;
    std::vector<int> factors;  ///< Of the leaves.
  };
  /// Marginals that had no affordable tree, and so have none for like entries either.
  struct Refusal {
    std::vector<bool> wanted;
    bool evidence;
    double work;
    std::vector<std::uint8_t> outline;
  };
  struct Question {
    const std::vector<bool>& wanted;
    std::span<const int> open;
    bool reads;  ///< Whether the marginals of the wanted are needed.
    Reduction::Keep keep;
    Budget budget;
  };

  /// What one thread works with.
  struct Desk {
    Contractor contractor;
    std::vector<Axis> axes[2];
    kernel::Buffer<double> own_room;
    double* room = nullptr;  ///< Of the inner nodes.
  };

  Solution Answer(const Question& question, bool best, const std::function<void()>& finish);
  Solution Attempt(const Question& question);
  const Plan& PlanFor(const Question& question);
  Tensor TensorOf(const Desk& desk, int node);
  /// Returns the log weight of the part.
  double CollectPart(Desk& desk, std::span<const int> part);
  void Distribute(Desk& desk, std::span<const int> nodes);
  void ReadMarginals(Desk& desk, int node, const Tensor& down);
  void MakeLinear(std::span<double> weights) const;
  void TraceNode(int node, Rng* rng);

  const kernel::TableList& list_;
  int threads_;
  std::deque<Desk> desks_;
  TableGraph graph_;
  Reduction reduction_;
  std::vector<bool> ignored_;
  std::list<Plan> plans_;  // The latest first.
  std::vector<Refusal> refusals_;

  Arithmetic arithmetic_ = Arithmetic::kSum;
  double one_ = 1;
  std::vector<Index> starts_;
  std::vector<double> marginals_;
  std::vector<int> states_;
  double log_weight_ = 0;
  std::vector<double> chances_;
};

}  // namespace modelc::runtime
