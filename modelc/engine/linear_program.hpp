#pragma once

#include <optional>
#include <set>

#include "modelc/engine/exact_program.hpp"
#include "modelc/runtime/exact/linear_solver.hpp"

namespace modelc::detail {

/// Exact answers for a linear Gaussian model, or for the linear block of another.
class LinearProgram final : public ExactProgram {
 public:
  /// One element of a variable.
  struct Site {
    int variable;
    int position;
  };

  LinearProgram(const ir::FactorGraph& graph, const BoundData& data, Workshop& workshop, Location where)
      : ExactProgram(graph, data, workshop, where) {
    solver_.threads = workshop.options.threads;
  }

  bool IsForest(Index members) const override;
  Solution Marginals(Slice slice) override;
  double Work() const override { return solver_.Work(); }
  Solution Collect(bool best) override;
  void Trace(Rng* rng, Slice slice, double* values) override;
  Solution Joint(std::span<const Slice> elements, std::vector<int>& sizes, std::vector<double>& numbers) override;
  std::vector<Instance> Blame() override;

  /// Plans with a site on each element of the `borders` that the list holds, and appends those to `sites`. With `hasty`
  /// it takes on only what is quick. Returns null if that is out of reach. The caller solves, before `Marginals`.
  runtime::LinearSolver* Open(const std::set<int>& borders, bool hasty, std::vector<Site>& sites);

 private:
  void Fill(kernel::Settings settings) override;
  Solution Solve();

  kernel::LinearList list_;
  runtime::LinearSolver solver_;
  std::optional<Solution> outcome_;
  std::vector<bool> defined_;
  std::set<int> written_;
};

}  // namespace modelc::detail
