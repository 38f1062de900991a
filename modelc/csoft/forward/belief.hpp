#pragma once

#include <memory>

#include "modelc/csoft/forward/timeline.hpp"
#include "modelc/csoft/value.hpp"

namespace modelc::csoft {

/// The joint posterior of the variables that later steps will read. Any call may throw NoForwardPass.
class Belief {
 public:
  using Step = Timeline::Step;
  using Posterior = std::variant<Gaussian, Bernoulli, Discrete, VectorGaussian, Dirichlet>;

  Belief(Graph& graph, Timeline& timeline) : graph_(graph), host_(graph.host), timeline_(timeline) {}
  Belief(const Belief&) = delete;
  Belief& operator=(const Belief&) = delete;
  virtual ~Belief() = default;

  /// Begins another part of the model.
  virtual void Clear() = 0;
  // Both find the step's indices pinned, and may drop the variables that it is the last to read.
  virtual void Take(const Step& step) = 0;
  virtual Posterior Answer(const Step& step) = 0;

 protected:
  Graph& graph_;
  Host& host_;
  Timeline& timeline_;
};

/// For booleans and integers with few joint states.
std::unique_ptr<Belief> MakeTableBelief(Graph& graph, Timeline& timeline);
/// For Gaussians whose means are linear in each other.
std::unique_ptr<Belief> MakeGaussianBelief(Graph& graph, Timeline& timeline);
/// For a Beta, a Gamma or a Dirichlet that is conjugate to what is observed.
std::unique_ptr<Belief> MakeConjugateBelief(Graph& graph, Timeline& timeline);

/// A number, a vector or a matrix whose random parts are all pinned.
Value EvaluateWhole(Host& host, Ref expr);
void RequireNoGate(const Statement& statement);

}  // namespace modelc::csoft
