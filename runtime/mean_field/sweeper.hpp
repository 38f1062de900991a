#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "modelc/runtime/distributions/rng.hpp"
#include "modelc/runtime/kernel/mean_field.hpp"

namespace modelc::runtime {

/// What the compiler knows of one variable of a program for VMP or Gibbs sampling.
struct BlockPlan {
  int states = 0;           ///< Zero for a continuous variable.
  bool covariance = false;  ///< Whether its belief has one.
  bool counts = false;      ///< Whether its natural parameters are counts less one, as a Dirichlet's are.
  bool rates = false;       ///< Whether they are a power and then rates, as a Wishart's are.
  bool local = false;       ///< It is discrete, or too large to widen.
  bool kept = false;
  bool recorded = false;
  bool sequential = false;
  bool selects = false;
  bool multiplies = false;
  bool initialised = false;
  bool needs_start = true;
};

/// What VMP has learnt from how its fixed point responds to a push.
struct Widening {
  double log_evidence = 0;   ///< The bound, and what the correlations add to it.
  bool is_gaussian = false;  ///< Whether the posterior is so near one that the wider beliefs are accurate.
  /// By block and element: those of the entries of a Dirichlet or a Wishart, which has room only for their sum.
  std::map<int, std::vector<std::vector<double>>> variances = {};
};

/// How an iteration of VMP or Gibbs sampling ended.
struct Ending {
  enum class Kind : std::uint8_t { kConverged, kCutShort, kUnsettled, kInfeasible, kNotFinite };

  Kind kind = Kind::kConverged;
  int sweeps = 0;
  double distance = 0;
  double rate = 0;  ///< As in kernel::Status.
  double effective_samples = 0;
  double r_hat = 0;
  int worst_block = -1;
  std::optional<Widening> widening = {};

  /// If a sweep of VMP shrinks its steps by the factor r, some variance that it gives is about 1 - r of the true one.
  bool IsSlow() const { return kind == Kind::kConverged && rate >= 0.05; }
};

/// Runs the updates of such a program, and finds where they start.
class Sweeper {
 public:
  using State = std::vector<double>;
  /// `order` is that of a sweep. Lists the program's rows, which may set `status.repeats`.
  Sweeper(const kernel::MeanFieldInterface& interface, void* program, std::vector<BlockPlan> blocks,
          std::vector<int> order, bool sampling, kernel::Status& status);

  /// For another instance of the same program.
  Sweeper(const Sweeper& like, void* program);

  /// The source of all random choices from now on.
  void Use(Rng& rng);
  /// Starts from the initial values, or else from the priors.
  void Start();
  /// Where components are interchangeable, tries several ways to tell them apart and keeps the best. Returns whether
  /// there were any.
  bool BreakSymmetry();
  /// Tries such starts against a fixed point. Returns whether it has moved to a far better fit than that.
  bool FindBetterFit();
  void Sweep();
  /// The part of a sweep that updates the local variables, or the others.
  void SweepOver(bool local);
  const std::vector<int>& Order() const { return order_; }
  /// Puts the discrete variables first, so that a sweep begins by following the continuous ones.
  void LeadWithDiscrete();
  void Adapt(bool adapting) { shared_->adapting = adapting; }

  double Bound() { return interface_.bound(program_); }
  void Refresh(kernel::Change change) { interface_.refresh(program_, change); }
  void Save(State& state) const;
  void Restore(const State& state);
  /// kConverged, unless the bound shows that something is broken.
  static Ending::Kind Soundness(double bound);

  const std::vector<BlockPlan> plans;
  std::vector<kernel::BlockView> views;

 private:
  void Update(int block) { interface_.update(program_, block); }
  std::vector<int> Selectors() const;
  /// Sweeps for a while and returns the bound. Start 0 is the present state, 1 a random one, and the others are seeded.
  double TryStart(const std::vector<int>& selectors, std::size_t start);
  void UpdateContinuous();
  void Assign(int block, const std::vector<kernel::Index>& rows);
  void Seed(int block);
  void Scatter(int block);

  const kernel::MeanFieldInterface& interface_;
  void* program_;
  std::vector<int> order_;
  bool sampling_;
  kernel::Sweeping* shared_;
  Rng* rng_ = nullptr;
  std::int64_t sweeps_ = 0;
};

}  // namespace modelc::runtime
