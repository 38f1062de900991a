#pragma once

// The draws and observations that can be done without sampling what their parameters depend on.

#include "modelc/csoft/forms.hpp"
#include "modelc/sampling/lazy.hpp"

namespace modelc::sampling {

class Conjugates {
 public:
  Conjugates(DelayedGraph& graph, const DelayedGraph::Surroundings& around)
      : graph_(graph), around_(around), lazy_(graph, around) {}

  // Both give nothing where the parameters have to be sampled first.
  std::optional<Value> Draw(const csoft::Distribution& form, std::span<const Value> parameters, const void* site);
  /// Returns the log density of the value.
  std::optional<Number> Observe(const csoft::Distribution& form, std::span<const Value> parameters, const Value& value);

 private:
  std::optional<DelayedNode> GaussianChild(std::string_view name, std::span<const Value> parameters);
  /// From the entries of a mean, which keep at most one node between them.
  DelayedNode VectorChild(std::span<const Value> mean, Matrix covariance);
  std::optional<Value> DrawRoot(std::string_view name, std::span<const Value> parameters, const void* site);
  /// The Gamma, Beta or Dirichlet on which alone the distribution depends, and to which it is conjugate.
  std::optional<Affine> PriorOf(std::string_view name, std::span<const Value> parameters);
  double UpdateDirichlet(std::string_view name, double trials, int id, const Value& value);
  /// Conditions the prior on the value. The result gives the log density there, which a draw has no need of.
  std::function<Number()> Update(std::string_view name, std::span<const Value> parameters, const Affine& prior,
                                 const Value& value);
  Value EntriesOf(DelayedNode&& node, int size, const void* site);

  DelayedGraph& graph_;
  const DelayedGraph::Surroundings& around_;
  Lazy lazy_;
};

}  // namespace modelc::sampling
