#pragma once

// Markov chains over a model's parameters, with a particle filter for the rest.
//
// The parameters are the real draws with which the model begins. Each is written as the quantile of a standard normal,
// so their prior is the same for every model, and a step can never leave its support.

#include "modelc/sampling/filter.hpp"

namespace modelc::sampling {

class Chain {
 public:
  static constexpr int kMostParameters = 12;
  /// Starts from the prior, and tunes its steps.
  Chain(Machine& machine, Algorithm method, Rng rng);

  /// Takes one step, and returns what one run at the new parameters gives to `infer`.
  const std::vector<Reply>& Step();

 private:
  /// A filter's evidence, and one of its runs, chosen by weight.
  struct Path {
    double log_evidence = -dist::kInfinity;
    std::vector<std::uint64_t> streams;  ///< The random numbers of each of its steps.
    std::vector<Reply> replies;
  };

  /// If there is a reference, one particle follows it.
  Path Filter(std::span<const double> parameters, std::size_t particles, const Path* reference);
  void ChooseParticles();
  /// Returns whether it moved.
  bool Move();
  void Tune(int steps);

  Machine& machine_;
  bool gibbs_;
  Rng rng_;
  std::uint64_t seed_ = rng_();
  std::size_t particles_ = 32;
  std::vector<double> parameters_;
  Matrix shape_;  // Of a step: the covariance of the chain so far.
  double log_scale_ = 0;
  Path path_;
};

}  // namespace modelc::sampling
