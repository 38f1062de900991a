#pragma once

#include <algorithm>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "modelc/engine/data_checks.hpp"
#include "modelc/engine/linear_program.hpp"
#include "modelc/runtime/exact/joint_sites.hpp"
#include "modelc/runtime/history.hpp"
#include "modelc/transforms/ir/exactness.hpp"
#include "modelc/transforms/ir/hyperparameters.hpp"
#include "modelc/transforms/passes/split_gaussians.hpp"

namespace modelc::detail {

class Integrator;

/// Whether the engine may take any method, and replace an answer that it finds wanting.
inline bool LeavesChoiceToEngine(const EngineOptions& options) {
  return options.algorithm == Algorithm::kAutomatic && options.sweeps == 0 && !options.catalogue;
}

/// One structure of one model in one engine: its graph, its data, its program and its latest answer.
class Session {
 public:
  /// Runs the passes that settle what the model means.
  Session(Snapshot snapshot, std::uint64_t model_version, ir::Inference inference, Workshop& workshop);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() = default;

  std::uint64_t ModelVersion() const { return model_version_; }
  /// The variable's number, if this session can answer for it.
  int Find(const Node& node) const {
    const auto found = std::ranges::lower_bound(available_, &node, {}, &std::pair<const Node*, int>::first);
    return found != available_.end() && found->first == &node ? found->second : ir::kNone;
  }
  /// Whether it has been the subject of a question.
  bool Asked(const Node& node) const;
  /// Looks for new data. Returns false if some data is now observed in another way, which needs a new session.
  bool Watch();
  /// Checks and binds what `Watch` found changed.
  void Bind() {
    if (!checked_) Check();
  }
  /// Compiles and runs, as far as the answer is out of date.
  void Solve(bool evidence, Location where) {
    eliminated_ = false;
    if (evidence || !solved_) Update(evidence, where);
  }
  /// By elimination if that does better, for the whole model or for the variable `loose`, and otherwise as above.
  void SolveAll(bool evidence, int loose, Location where);
  /// After an exact answer of messages: whether the variable has one for the present data, at no more cost than a tiny
  /// run. That is the path of online updates, which take some 100 ns each.
  [[gnu::always_inline]] bool SolveQuickly(int variable) {
    return graph_.variables[variable].exact && (solved_ || Repeat());
  }
  bool CanEliminate() const { return exactness_.kind != ir::Exactness::Kind::kNeither; }
  /// Whether elimination is allowed and would suit the model, but for variables that nothing observed depends on.
  bool OnlyPredictionsBarElimination() const;
  /// With its data and intermediate results.
  Index CountNumbers() const;
  /// Of one variable.
  Index CountNumbers(int variable) const;
  /// Whether its bound data is little enough to unroll at no great cost.
  bool IsSmall() const { return CountNumbers() <= 60'000; }
  /// Roughly, for the integrals over at least so many reals in one sweep of EP. The data must be bound.
  double SecondsOfQuadrature(int fewest_reals = 2);
  /// Roughly, for the latest run.
  double SecondsOfRun();
  /// Solves by quadrature over the hyperparameters, if that suits the model and its bound data. Returns whether it did.
  bool TryQuadrature(Location where, bool hurries = false) { return may_integrate_ && Integrate(where, hurries); }
  /// The few draws, if any, given which many others are linear Gaussian. The data must be bound.
  std::vector<const Node*> FewOfLinear() const;
  /// Whether those others are very many, and such that VMP can widen the few.
  bool HasLocals() const { return std::ranges::any_of(graph_.variables, &ir::Variable::local); }
  /// Solves by averaging over these values of all their entries. Returns whether it did.
  bool Average(std::span<const std::vector<double>> points, Location where);
  /// Whether that has answered for the variable, and better than its own samples would.
  bool HasAveraged(int variable) const;
  /// For the session inside a quadrature. It is joint even on a tree, since that measures how sharp its factors are.
  void ServeQuadrature() {
    may_integrate_ = false;
    is_inner_ = true;
  }
  /// All that such a session learns at one point, and that bears on the bits of its answer at the next.
  struct Habits {
    std::vector<runtime::Squares::Weight> sites;
    bool careful = false;
    bool log_weights = false;
    bool forest = false;
    bool trusts_forest = true;
    int refusals = 0;

    auto Tie() { return std::tie(sites, careful, log_weights, forest, trusts_forest, refusals); }
  };
  Habits TakeHabits();
  void Adopt(const Habits& habits);
  /// Whether something observed depends on the variable.
  bool IsInformed(const Node& node) const;
  /// Says that its predictions bar elimination, which was found not to matter for questions like this one.
  void SettleFor(const Node* query) { slighted_ = kAllSorts & ~SortOf(query); }
  /// Whether a session without its predictions might answer that question exactly. Null stands for the evidence.
  bool Slights(const Node* query) const { return slighted_ != 0 && (slighted_ & SortOf(query)) != 0; }
  /// Whether elimination is allowed, suits the model, and might do better than messages for the variable or the
  /// evidence.
  bool NeedsElimination(int variable) { return may_eliminate_ && Outdoes(variable); }
  /// Answers for the slice, or with no variable for the evidence. Returns false where messages should answer instead:
  /// because the data makes them exact too, or because it is not affordable.
  bool Eliminate(Slice slice, Location where);
  /// Messages have turned out to be approximate. Returns whether elimination is worth a new try.
  bool Reconsider() { return std::exchange(trusts_forest_, false) && std::exchange(forest_, false); }
  /// Runs `work` on the exact program. Returns false if that is out of reach, and throws if it is impossible.
  bool Exactly(const std::function<Solution(ExactProgram&)>& work, Location where);
  /// Gives each unbounded integer the states that its posterior needs.
  void FitReaches(Location where);
  /// Prepares the exact program to trace the best state. Returns false if max-product must find it instead.
  bool FindBest(Location where);
  /// Says why `Exactly` has failed. `what` is the subject of a sentence.
  [[noreturn]] void RefuseExactly(const std::string& what, Location where) const;
  /// Whether the latest answer is by elimination.
  bool Eliminated() const { return eliminated_; }
  ExactProgram& Exact() const { return *exact_; }
  double LogEvidence() const { return eliminated_ ? exact_->LogWeight() : status_.log_evidence; }

  /// Runs the other passes too, which throw UnsupportedError if the algorithm cannot handle the model.
  ir::GeneratedSource Generate() const { return Generate(graph_, target_); }
  /// The same with other capacities, or for another target.
  ir::GeneratedSource Generate(const ir::FactorGraph& graph, const ir::Target& target) const;
  /// Tells the workshop's rehearsal of each program that some data could need for the variable or the evidence.
  void Rehearse(int variable, Location where);

  /// Throws if an element from `first` to `end` has no definition.
  void RequireDefined(int variable, Index first, Index end) const {
    if (!gaps_.empty()) RequireNoGap(variable, first, end);
  }
  /// The model as it was stated, before any pass.
  const Snapshot& Stated() const { return snapshot_; }
  const BoundData& Bound() const { return data_; }
  BoundData& Bound() { return data_; }
  const Program* CurrentProgram() const {
    return integrated_ ? InnerProgram() : eliminated_ ? &exact_->program : program_.get();
  }
  /// Of a random variable. A rehearsal has none.
  [[gnu::always_inline]] const kernel::Field* BeliefsOf(int variable) const {
    if (integrated_) [[unlikely]] {
      return MixedBeliefsOf(variable);
    }
    const Program* program = joint_ && !program_->Holds(variable) ? &block_->program : CurrentProgram();
    return program != nullptr ? &program->BeliefsOf(variable) : nullptr;
  }
  /// Whether the latest answer came from joint EP,
  bool IsJoint() const { return joint_ && !integrated_; }
  /// or from quadrature,
  bool IsIntegrated() const { return integrated_; }
  /// and whether the model is of a kind on which that is accurate.
  bool IsSmooth() const { return (joint_ || integrated_) && smooth_; }
  /// Of the latest answer of joint EP.
  const runtime::JointSites::Roughness& Roughness() const { return roughness_; }
  /// Whether the variable is predicted from values whose correlations were ignored.
  bool Mixes(int variable) const { return joint_ && variable != ir::kNone && split_->meetings.variables[variable]; }
  /// How far off the latest answer may be, for the variable or the evidence.
  enum class Doubt : std::uint8_t { kNone, kSlight, kGrave };
  Doubt DoubtOf(int variable) const;
  /// The continuous draws, if they are a few among much data, and a test of the latest answer should start from them.
  const std::vector<int>& FewDraws() const { return few_draws_; }
  /// Whether much data makes each of them nearly Gaussian, and they have hardly held each other back.
  bool AreFewDrawsLoose() const;
  /// Whether VMP has added the variance that their correlations account for, and that is accurate for the variable.
  bool HasWidenedWell(int variable) const;
  /// Whether sampling is likely to have room for the terms of all its rows and cases.
  bool CanBeUnrolled();
  /// The continuous draws, if the engine may start samples from them. It may also need many discrete or local ones.
  std::vector<int> FewDrawsOf(bool needs_local) const;
  /// Whether joint EP has it from the linear block.
  bool IsInBlock(int variable) const { return IsJoint() && !program_->Holds(variable); }
  /// A kept variable that messages would predict from correlated ones, or kNone.
  int FindLoosePrediction() const;
  ir::Inference Method() const { return target_.inference; }
  const kernel::Status& RunStatus() const { return status_; }
  const runtime::History& History() const { return history_; }
  /// Of VMP or Gibbs sampling.
  const runtime::Ending& Ending() const { return ending_; }
  std::vector<PassDump> Passes() const;
  /// Why the latest answer came from the algorithm that it did.
  std::string Reason() const;

  /// What the default engine has done to test this session's answers.
  struct Trust {
    std::vector<bool> vetted;  ///< By variable: its prior has been found to be well defined.
    std::vector<int> checked;  ///< The variables whose answers of the run `run` have been compared with samples.
    std::int64_t run = -1;
    std::int64_t next_run = 0;  ///< Data before this run is not checked.
    int agreements = 0;
    std::string verdict;
    std::exception_ptr refusal;  ///< Of the gravely doubted answers of the run `run`.
  };

  Trust trust;
  std::int64_t runs = 0;
  std::string passed_over;  ///< What the algorithms that were tried first could not handle.

 private:
  /// Up to here, a test against samples is quicker than compiling more programs.
  static constexpr Index kTinyNumbers = 300;
  /// EP misses about half the square of a wall's skewness, as a share of the variance.
  static constexpr double kSlightWall = 0.5;
  static constexpr double kGraveWall = 1;
  static constexpr Index kFewNumbers = 128;
  static constexpr unsigned kAllSorts = 7;
  /// One bit for the evidence, a discrete variable or an informed real, and none for a predicted real.
  unsigned SortOf(const Node* query) const;

  struct WatchedData {
    const Data* data;
    std::uint64_t version;
    std::uint64_t layout_version;
    bool observed;
    bool masked;
    bool structural;  ///< It may decide which factors there are.
  };

  void Check();
  void AimAtEvidence(Location where);
  void Update(bool evidence, Location where);
  void RequireNoGap(int variable, Index first, Index end) const;
  void FitCapacities();
  void Discard();
  bool Outdoes(int variable);
  bool AllowsElimination() const;
  std::optional<ir::GeneratedSource> TryVmp() const;
  void Compile(Location where);
  void Run(Location where);
  bool Repeat();
  /// Gives more states to each unbounded integer whose last state has weight, or to all. Returns whether it did.
  bool ReachFurther(bool all);

  // session_doubt.cpp
  /// Of the latest iteration. From 1 on it is a reason for doubt.
  double Slowness() const;
  /// The draws that something observed depends on.
  struct Draws {
    std::vector<int> continuous;
    Index numbers = 0;  ///< Of those.
    Index local = 0;    ///< Of the discrete and the local ones.
  };
  Draws CountDraws() const;
  /// Whether the engine has the choice of method, and many rows choose between components with few unknowns.
  bool IsLargeMixture() const;
  bool Widens() const;
  void FindFewDraws();
  /// Has messages give the marginals from which samples would start.
  void KeepFewDraws();

  // session_joint.cpp
  /// Returns false where plain messages should answer instead.
  bool RunJointly(Location where);
  bool HasBlock(bool named, Location where);
  /// Whether a large model has elements that many factors read, of which only joint EP can tell if they form a wall.
  bool MayHideWalls() const;
  /// Whether the block is so loosely tied, and its priors so tight, that plain messages do as well in less time.
  bool GainsNothing(runtime::JointSites& joint) const;
  void Iterate(runtime::LinearSolver& solver, runtime::JointSites& joint, std::span<const LinearProgram::Site> sites,
               Location where);
  void MeasureRoughness(const runtime::JointSites& joint, std::span<const LinearProgram::Site> sites,
                        std::span<const double> growths);
  void SetJoint(bool joint);

  // session_quadrature.cpp
  bool GainsByQuadrature();
  /// Those over which EP integrates numerically, in a row of the statement.
  int CountIntegratedReals(const ir::Statement& statement) const;
  /// Whether one quick sweep is exact for any data, as for a Beta or a Gamma of each group.
  bool IsTreeOfReals() const;
  bool Integrate(Location where, bool hurries = false);
  void NoteIntegrated(double seconds);
  const Program* InnerProgram() const;
  const kernel::Field* MixedBeliefsOf(int variable) const;

  // session_linear.cpp
  void FindLocals();
  std::vector<int> FindFewOfLinear();
  bool IsLinearGiven(const std::vector<int>& variables);

  Workshop& workshop_;
  std::uint64_t model_version_;
  double lowering_seconds_ = 0;
  Snapshot snapshot_;
  ir::FactorGraph graph_;
  ir::Checks checks_;
  BoundData data_;
  std::map<int, Gaps> gaps_;
  std::vector<std::pair<const Node*, int>> available_;  // Sorted.
  std::vector<WatchedData> watched_;
  std::vector<Index> watched_sizes_;
  bool values_matter_ = false;  // Whether new values, even in the same places, need checking and binding.

  ir::Target target_;
  std::vector<kernel::Settings> attempts_;
  std::unique_ptr<Program> program_;
  kernel::Status status_;
  runtime::Ending ending_;
  runtime::History history_;
  std::vector<int> few_draws_;
  ir::Meetings widened_meetings_;
  bool checked_ = false;
  bool bound_ = false;
  bool solved_ = false;
  int repeats_left_ = 0;  // The runs that may be made just as the latest was, without a look at the clock.
  ir::Exactness exactness_;
  std::unique_ptr<ExactProgram> exact_;
  std::vector<bool> informed_;  // By variable.
  std::optional<bool> iterates_;
  bool may_eliminate_ = false;
  bool listed_ = false;
  bool eliminated_ = false;
  bool trusts_forest_ = true;
  // These two hold until the data's structure changes.
  bool forest_ = false;
  int refusals_ = 0;

  std::optional<ir::GaussianSplit> split_;
  std::unique_ptr<LinearProgram> block_;
  std::map<int, std::vector<double>> cavities_;  // By the variables that the split has added for them.
  bool may_join_ = false;
  bool joint_ = false;  // `program_` is that of the split's rest.
  bool joint_failed_ = false;
  bool smooth_ = false;
  runtime::JointSites::Roughness roughness_;
  std::vector<runtime::Squares::Weight> earlier_sites_;  // Inside a quadrature, those of the point before.

  std::optional<ir::Hyperparameters> hyperparameters_;
  std::vector<int> few_of_linear_;
  std::map<std::vector<int>, bool> is_linear_given_;
  std::shared_ptr<Integrator> integrator_;
  bool may_integrate_ = false;
  bool is_inner_ = false;
  bool integrated_ = false;
  bool integration_failed_ = false;  // On the data as it was last checked.

  double binding_seconds_ = 0;
  unsigned slighted_ = 0;
};

[[gnu::always_inline]] inline bool Session::Repeat() {
  if (repeats_left_ == 0 || !checked_ || !bound_ || !program_) return false;
  const bool left_range = program_->Run(attempts_[0], status_);
  solved_ = !left_range && !status_.imprecise && !status_.improper && !status_.stuck && !status_.iterated &&
            status_.impossible == kernel::Status::kNone;
  repeats_left_ = solved_ ? repeats_left_ - 1 : 0;
  runs += solved_ ? 1 : 0;
  workshop_.report.runs += solved_ ? 1 : 0;
  return solved_;
}

// Inline, as it runs for every question, and a tiny model takes under 100 ns to answer.
[[gnu::always_inline]] inline bool Session::Watch() {
  for (WatchedData& watched : watched_) {
    const Data& data = *watched.data;
    if (data.version == watched.version) continue;
    if (data.observed != watched.observed || data.masked != watched.masked) return false;
    solved_ = listed_ = false;
    if (watched.structural) {
      forest_ = false;
      refusals_ = 0;
    }
    if (values_matter_ || data.layout_version != watched.layout_version) checked_ = false;
    watched.version = data.version;
    watched.layout_version = data.layout_version;
  }
  for (std::size_t range = 0; range < watched_sizes_.size(); ++range) {
    if (watched_sizes_[range] == snapshot_.ranges[range]->size) continue;
    watched_sizes_[range] = snapshot_.ranges[range]->size;
    checked_ = solved_ = forest_ = false;
    refusals_ = 0;
  }
  return true;
}

}  // namespace modelc::detail
