// The part of the default engine that answers for large arrays, where a few sampled draws leave the rest linear
// Gaussian. Samples of the arrays would take gigabytes, so it averages their exact posteriors at some of those draws.

#include "modelc/engine/engine_state.hpp"
#include "modelc/engine/sampled_session.hpp"
#include "modelc/runtime/herding.hpp"

namespace modelc {

using detail::Index;
using detail::SampledSession;

std::vector<std::vector<double>> InferenceEngine::State::PointsToAverage(Location where) {
  SampledSession& session = *sampled_session_;
  std::vector<detail::Slice> slices;
  for (const detail::Node* node : session.linear->FewOfLinear()) {
    const int variable = session.ground.Find(*node);
    if (variable == ir::kNone) return {};
    slices.push_back({variable, 0, session.ground.LayoutOf(variable).count});
  }
  std::list<detail::DrawnVariable> few;
  detail::Deeply([&] { few = session.Draw(slices, SamplerOf(session, /*evidence=*/false, where), where); });
  if (session.fallback) return {};  // Particles have unequal weights.
  std::vector<std::span<const double>> columns;
  for (const detail::DrawnVariable& variable : few) {
    for (const WeightedSample& entry : variable.entries) columns.emplace_back(entry.values);
  }
  // Much data leaves the few so certain that the posteriors hardly differ.
  return runtime::Herd(columns, session.linear->IsSmall() ? 32 + 2 * columns.size() : 8 + columns.size() / 2);
}

std::size_t InferenceEngine::State::SampleOrAverage(const detail::Subject& subject, Location where) {
  constexpr Index kManyNumbers = 1000;
  std::shared_ptr<detail::Session> linear = subject.node && sampled_session_ ? sampled_session_->linear : nullptr;
  const int variable = linear ? linear->Find(*subject.node) : ir::kNone;
  if (variable == ir::kNone || linear->CountNumbers(variable) < kManyNumbers) return Sample(subject, where);
  if (!linear->IsIntegrated() && !linear->Average(PointsToAverage(where), where)) sampled_session_->linear.reset();
  if (!linear->HasAveraged(variable)) return Sample(subject, where);
  other_ = latest = std::move(linear);
  Solve(*latest, variable, subject.term, where);
  return Select(variable, subject.term, where);
}

}  // namespace modelc
