#pragma once

#include <memory>

#include "modelc/density/group_integral.hpp"
#include "modelc/density/target.hpp"
#include "modelc/ground/drawn.hpp"
#include "modelc/runtime/hamiltonian/laplace.hpp"
#include "modelc/runtime/hamiltonian/tempering.hpp"
#include "modelc/runtime/journal.hpp"

namespace modelc::density {

/// Work is counted in passes over one term, so that a seed fixes the result on any machine.
struct Effort {
  static constexpr double kSecondsOfWork = 3e-9;

  double least_effective;  ///< With fewer effective samples an answer has not converged.
  double most_work;
  bool may_temper = true;
  double thoroughness = 1;  ///< The share of the usual samples that it takes beyond the least.
  /// It takes more of those once, even if that is slow, and none from chains in modes that differ in what is asked.
  bool is_test = false;
};

/// Has chains start where these values of the draws put them, if they do for every coordinate, and keep to that
/// labelling of a mixture.
struct Guide {
  std::unordered_map<int, double> values;  ///< By the number of the term.
  double work_of_search = 0;               ///< For better modes.
  double work_of_chains = 0;               ///< Of a test, where Laplace's do not fit.
};

/// Draws of a model's coordinates, which grow as questions need them. Its functions throw ConvergenceError if the
/// effort is not enough, and need a deep stack.
class Posterior {
 public:
  /// The algorithm is NUTS, tempering, or else whichever works. Its progress is kept on any `shelf`.
  Posterior(ground::Sites& sites, EngineOptions options, runtime::Shelf* shelf = nullptr)
      : sites_(sites), options_(std::move(options)), rng_(options_.seed), journal_(shelf) {}

  /// Takes the first draws, if it has none. Chains that have started take no guide.
  void Begin(double most_work, Location where, Guide guide = {});
  /// Whether they have started at a guide, and have found no better fit elsewhere.
  bool FollowsGuide() const { return started_ && !guide_.values.empty() && !has_left_guide_ && !tempered_; }
  bool HasLeftGuide() const { return has_left_guide_; }
  ground::Drawn Sample(std::span<const Term> asked, const Effort& effort, Location where);
  ground::Drawn Evidence(const Effort& effort, Location where);

  /// Unless it integrates out Gaussians, `Begin` gives up after so much work.
  double work_of_trial = ground::kInfinity;

  bool HasDraws() const { return count_ > 0; }
  /// Whether a point has been found that the evidence allows.
  bool IsPossible() const { return is_possible_; }

 private:
  struct Sampler {
    std::unique_ptr<Target> target;
    std::vector<double> prior_points;
    std::optional<runtime::NoUTurn> chains;
    std::optional<runtime::LaplaceChains> laplace;
    std::unique_ptr<GroupIntegral> integral;  ///< If Laplace's chains move only the coordinates that it keeps.
    double work_of_surrogate = 0;             ///< For each of their draws.
    bool had_laplace = false;
    bool had_blend = false;
    bool has_twins = false;  ///< They stay in one of several labellings.
  };

  static constexpr int kFirstDraws = 256;
  /// The most coordinates whose correlations are learnt.
  static constexpr std::size_t kMostDense = 100;
  static constexpr std::size_t kMostTempered = 64;

  static double CostOfPass(const Summands& summands, std::size_t numbers) {
    return static_cast<double>(summands.Size() + 200 + 4 * numbers);
  }
  void Spend(double work);
  /// Holds a test to the guide's work of chains, unless the posterior has proved nearly Gaussian.
  void CurbGuidedChains();
  runtime::LogDensity DensityOf(Target& target);

  // posterior_start.cpp
  void Start();
  void ChooseSampler();
  /// Whether some count with no end comes near the reach of its sum, in the first draws.
  bool NearsReach();
  void Prepare(Sampler& sampler, Target::Form form);
  void StartChains(Sampler& sampler, std::span<const double> starts);
  /// Goes on with a blend, or the No-U-Turn sampler, where Laplace's chains stick in a heavy tail. Returns whether it
  /// does.
  bool LeaveLaplace(const InferenceReport& report);
  std::vector<double> FindStarts(Sampler& sampler);
  bool TryLaplace(Sampler& sampler, std::span<const double> starts);
  bool FitLaplace(Sampler& sampler, const runtime::LogDensity& density, std::span<const double> starts);
  /// Once for a sampler. If it fails, that keeps the chains that it has.
  bool TryBlend(Sampler& sampler, std::span<const double> starts);
  /// In place of `TryLaplace`. It moves all the starts to the mode that it takes.
  bool TryGuide(Sampler& sampler, std::span<double> starts);
  /// Whether the model is so small and rugged that chains are not even tried.
  bool IsForTempering();
  /// Null if all priors are proper.
  const ground::Site* FindFlatPrior() const;
  void RequireProper(Sampler& sampler, std::span<const double> starts);

  /// Brings each chain to that many draws.
  void Extend(int count);
  runtime::ChainDraws DrawByLaplace(int count);
  void TemperAll(int count);
  Algorithm Method() const;
  /// The numbers in one draw.
  std::size_t Width() const;
  /// The most draws of each chain that the work and the memory allow, with `more_work` for each.
  double Affordable(std::size_t asked, double more_work) const;
  /// From the first `count` draws of each chain.
  ground::Drawn Summarise(std::span<const Term> asked, int count);
  /// Drops the sampler and its draws.
  void Forget();

  ground::Sites& sites_;
  EngineOptions options_;
  Rng rng_;
  runtime::Journal journal_;
  std::optional<Probits> probits_;
  Sampler sampler_;
  Sampler runner_up_;  // Another form that did nearly as well in its trial, in case the first keeps diverging.
  int reach_ = 32;
  Guide guide_;
  bool has_left_guide_ = false;
  runtime::Reference reference_;
  runtime::ChainDraws draws_;
  int count_ = 0;
  bool started_ = false;
  bool is_possible_ = false;
  bool may_temper_ = false;
  bool tempered_ = false;
  bool diverges_ = false;
  bool are_apart_ = false;  // The chains have been found in separate modes.
  int cares_ = 0;
  std::vector<double> log_evidences_;
  double work_ = 0;
  double most_work_ = 0;
  double work_of_draw_ = 0;
  std::uint64_t streams_ = 2 * runtime::kChains;
  Location where_;
};

}  // namespace modelc::density
