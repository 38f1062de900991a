// The part of Session that judges how far off its latest answer may be.

#include "modelc/engine/integrator.hpp"

namespace modelc::detail {
namespace {

/// Messages keep one belief for each unknown. If their steps shrink by the factor r in a sweep, some variance that they
/// give is about 1 - r of the true one. Components that share a cluster, in a poor fit of a mixture, are slow too.
constexpr double kSlowRate = 0.25;
constexpr Index kFewNumbers = 128;
/// With fewer discrete draws, the chains of a small model's usual test get from one mode to another.
constexpr Index kManyDiscrete = 100;
/// Unrolling more would take many seconds, and then run out of room.
constexpr Index kMostTerms = 4'000'000;

std::set<int> InformedDraws(const ir::FactorGraph& graph) {
  std::set<int> drawn;
  for (const ir::Statement& statement : graph.statements) {
    if ((statement.defines || statement.draws) && !statement.prediction && !statement.IsDeterministic() &&
        graph.IsRandom(statement.target))
      drawn.insert(statement.target.Id());
  }
  return drawn;
}

}  // namespace

Session::Doubt Session::DoubtOf(int variable) const {
  if (integrated_) return integrator_->Inner().Mixes(variable) ? Doubt::kGrave : integrator_->doubt;
  if (integration_failed_ && !integrator_->is_too_slow) return Doubt::kGrave;
  if (joint_ ? split_->evidence_mixes || Mixes(variable) || roughness_.wall > kGraveWall : joint_failed_)
    return Doubt::kGrave;
  const bool is_tangled = variable != ir::kNone && !few_draws_.empty() && IsSlowToSettle();
  const bool is_rough = joint_ && split_->bend >= 0 && !smooth_;
  return integration_failed_ || is_rough || is_tangled ? Doubt::kSlight : Doubt::kNone;
}

// A row of discrete data shares most of its terms with other rows.
bool Session::CanBeUnrolled() {
  constexpr Index kTermsOfReal = 8;
  Index terms = 0;
  for (const ir::Statement& statement : graph_.statements) {
    if (statement.prediction || graph_.Derives(statement)) continue;
    const Index rows = std::max(graph_.ShapeOf(statement.target).rows, 1);
    const Index each = statement.target.IsContinuous() ? kTermsOfReal * rows * rows : 1;
    data_.Walk(statement.context, statement.where, [&] { terms += each; });
  }
  return terms <= kMostTerms;
}

void Session::KeepFewDraws() {
  if (target_.inference != ir::Inference::kVariational || !LeavesChoiceToEngine(workshop_.options)) return;
  for (const int id : InformedDraws(graph_)) {
    ir::Variable& variable = graph_.variables[id];
    variable.kept |= variable.type >= ir::Type::kReal && CountNumbers(id) <= kFewNumbers;
  }
}

bool Session::IsSlowToSettle() const {
  return (target_.inference == ir::Inference::kVariational ? ending_.rate : status_.rate) >= kSlowRate;
}

void Session::FindFewDraws() {
  const bool iterates = status_.iterated || target_.inference == ir::Inference::kVariational;
  if (!iterates || joint_ || is_inner_ || !LeavesChoiceToEngine(workshop_.options) || !graph_.initials.empty() ||
      !(IsSmall() || IsSlowToSettle()))
    return;
  std::vector<int> continuous;
  Index numbers = 0;
  Index discrete = 0;
  for (const int id : InformedDraws(graph_)) {
    const bool is_discrete = graph_.variables[id].type < ir::Type::kReal;
    (is_discrete ? discrete : numbers) += CountNumbers(id);
    if (!is_discrete) continuous.push_back(id);
  }
  if (numbers <= kFewNumbers && (discrete >= kManyDiscrete || !IsSmall())) few_draws_ = std::move(continuous);
}

}  // namespace modelc::detail
