#pragma once

#include "modelc/inference_engine.hpp"
#include "modelc/model/model.hpp"

namespace modelc {

template <>
std::vector<std::vector<double>> InferenceEngine::Read(Span span) const;

}  // namespace modelc

namespace modelc::detail {

/// Reads an engine's answers where the ranks and types of its variables are known only at run time.
struct FlatReader {
  /// Of each entry of a Dirichlet or a Wishart. Empty if that family has them right.
  using Variances = std::vector<double>;

  /// The posteriors of all the elements of a variable of any rank.
  template <typename Posterior>
  static std::vector<Posterior> Infer(InferenceEngine& engine, const Handle& variable, Location where) {
    InferenceEngine::Span span{0, 1};
    if constexpr (std::is_same_v<Posterior, WeightedSample>) {
      span.first = engine.AskForDraws(variable, where);
    } else if constexpr (std::is_same_v<Posterior, Variances>) {
      span.first = engine.Ask(variable, variable.term->kind, where);
    } else {
      span.first = engine.Ask(variable, KindOf<Posterior>(), where);
    }
    for (int rank = variable.term->variable->rank; rank > 0 && span.count > 0; --rank) {
      const InferenceEngine::Span last = engine.Parts(span.first + span.count - 1, rank);
      const std::size_t first = engine.Parts(span.first, rank).first;
      span = {first, last.first + last.count - first};
    }
    return engine.Read<Posterior>(span);
  }

  static InferenceEngine::State& StateOf(const InferenceEngine& engine) { return *engine.state_; }
};

}  // namespace modelc::detail
