#pragma once

#include <memory>

#include "modelc/density/target.hpp"
#include "modelc/ground/drawn.hpp"
#include "modelc/runtime/hamiltonian/laplace.hpp"
#include "modelc/runtime/hamiltonian/tempering.hpp"

namespace modelc::density {

/// Work is counted in passes over one term, of about 3 ns each, so that a seed fixes the result on any machine.
struct Effort {
  double least_effective;  ///< Fewer effective samples are no answer.
  double most_work;
  bool may_temper = true;
  double thoroughness = 1;  ///< The share of the usual samples that it takes beyond the least.
};

/// The passes over the density that Laplace's chains need for a first answer.
inline constexpr double kPassesOfLaplace = 300;

/// Draws of a model's coordinates, which grow as questions need them. Its functions throw ConvergenceError if the
/// effort is not enough, and need a deep stack.
class Posterior {
 public:
  /// The algorithm is NUTS, tempering, or else whichever works.
  Posterior(ground::Sites& sites, EngineOptions options)
      : sites_(sites), options_(std::move(options)), rng_(options_.seed) {}

  ground::Drawn Sample(std::span<const Term> asked, const Effort& effort, Location where);
  ground::Drawn Evidence(const Effort& effort, Location where);

  bool HasDraws() const { return count_ > 0; }
  /// Whether a point has been found that the evidence allows.
  bool IsPossible() const { return is_possible_; }

 private:
  struct Sampler {
    std::unique_ptr<Target> target;
    std::vector<double> prior_points;
    std::optional<runtime::NoUTurn> chains;
    std::optional<runtime::LaplaceChains> laplace;
  };

  void Spend(double work);
  runtime::LogDensity DensityOf(Target& target);
  std::vector<double> FindStarts(Sampler& sampler);
  bool TryLaplace(Sampler& sampler, std::span<const double> start);
  void Prepare(Sampler& sampler, bool standardises);
  void Start();
  /// Brings each chain to that many draws.
  void Extend(int count);
  /// Whether the model is so small and rugged that chains are not even tried.
  bool IsForTempering();
  void TemperAll(int count);
  Algorithm Method() const;
  ground::Drawn Summarise(std::span<const Term> asked);

  ground::Sites& sites_;
  EngineOptions options_;
  Rng rng_;
  std::optional<Probits> probits_;
  Sampler sampler_;
  runtime::Reference reference_;
  std::array<std::vector<double>, runtime::kChains> draws_;
  int count_ = 0;
  bool started_ = false;
  bool is_possible_ = false;
  bool may_temper_ = false;
  bool tempered_ = false;
  bool diverges_ = false;
  int cares_ = 0;
  std::vector<double> log_evidences_;
  double work_ = 0;
  double most_work_ = 0;
  Location where_;
};

}  // namespace modelc::density
