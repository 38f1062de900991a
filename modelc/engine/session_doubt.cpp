// The part of Session that judges how far off its latest answer may be.

#include "modelc/engine/integrator.hpp"
#include "modelc/transforms/ir/symmetries.hpp"

namespace modelc::detail {
namespace {

/// Messages keep one belief for each unknown. If a sweep of VMP shrinks its steps by the factor r, some variance that
/// it gives is about 1 - r of the true one. EP misses about half as much. Components that share a cluster, in a poor
/// fit of a mixture, are slow too.
constexpr double kSlowAscent = 0.12;
constexpr double kSlowRate = 0.2;
/// Widening takes up to two sweeps for each.
constexpr Index kMostWidened = 1024;
constexpr Index kRowsOfWidened = 40;
/// With so many for each unknown, an answer may do without a test.
constexpr Index kRowsOfNumber = 200;
/// With fewer discrete draws, the chains of a small model's usual test get from one mode to another.
constexpr Index kManyChoices = 100;
/// Unrolling more would take many seconds, and then run out of room.
constexpr Index kMostTerms = 4'000'000;

}  // namespace

Session::Doubt Session::DoubtOf(int variable) const {
  if (integrated_) return integrator_->Inner().Mixes(variable) ? Doubt::kGrave : integrator_->doubt;
  if (integration_failed_ && !integrator_->is_too_slow) return Doubt::kGrave;
  if (joint_ ? split_->meetings.in_evidence || Mixes(variable) || roughness_.wall > kGraveWall : joint_failed_)
    return Doubt::kGrave;
  const bool is_tangled =
      variable != ir::kNone && !joint_ && !few_draws_.empty() && Slowness() >= 1 && !HasWidenedWell(variable);
  const bool is_rough = joint_ && split_->bend >= 0 && !smooth_;
  return integration_failed_ || is_rough || is_tangled ? Doubt::kSlight : Doubt::kNone;
}

// A row of discrete data shares most of its terms with other rows.
bool Session::CanBeUnrolled() {
  constexpr Index kTermsOfFormula = 3;
  constexpr Index kTermsOfDensity = 8;
  Index terms = 0;
  for (const ir::Statement& statement : graph_.statements) {
    if (statement.prediction || graph_.Derives(statement)) continue;
    const Index rows = std::max(graph_.ShapeOf(statement.target).rows, 1);
    const Index of_real = statement.IsDeterministic() ? kTermsOfFormula : kTermsOfDensity;
    const Index each = statement.target.IsContinuous() ? of_real * rows * rows : 1;
    data_.Walk(statement.context, statement.where, [&] { terms += each; });
    if (terms > kMostTerms) return false;
  }
  return true;
}

void Session::KeepFewDraws() {
  const bool is_vmp = target_.inference == ir::Inference::kVariational;
  if (!is_vmp && !(may_join_ && CountNumbers() >= kManyChoices)) return;
  for (const int id : FewDrawsOf(/*needs_local=*/!is_vmp)) graph_.variables[id].kept = true;
}

double Session::Slowness() const {
  return target_.inference == ir::Inference::kVariational ? ending_.rate / kSlowAscent : status_.rate / kSlowRate;
}

Session::Draws Session::CountDraws() const {
  Draws draws;
  for (const int id : InformedDraws(graph_)) {
    const bool is_local = graph_.variables[id].type < ir::Type::kReal || graph_.variables[id].local;
    (is_local ? draws.local : draws.numbers) += CountNumbers(id);
    if (!is_local) draws.continuous.push_back(id);
  }
  return draws;
}

std::vector<int> Session::FewDrawsOf(bool needs_local) const {
  if (is_inner_ || !LeavesChoiceToEngine(workshop_.options) || !graph_.initials.empty()) return {};
  Draws draws = CountDraws();
  if (draws.numbers > kFewNumbers || (needs_local && draws.local < kManyChoices)) return {};
  return std::move(draws.continuous);
}

bool Session::IsLargeMixture() const {
  if (is_inner_ || !LeavesChoiceToEngine(workshop_.options)) return false;
  const Draws draws = CountDraws();
  return draws.numbers > 0 && draws.numbers <= std::min(kMostWidened, CountNumbers() / kRowsOfWidened) &&
         draws.local >= kManyChoices && FindChoice(graph_).draw != nullptr;
}

bool Session::Widens() const {
  const EngineOptions& options = workshop_.options;
  if (target_.inference != ir::Inference::kVariational || options.sweeps > 0 || options.catalogue) return false;
  return options.widen ? CountDraws().numbers <= kMostWidened : IsLargeMixture() || HasLocals();
}

bool Session::AreFewDrawsLoose() const {
  Index numbers = 0;
  for (const int id : few_draws_) numbers += CountNumbers(id);
  return !joint_ && numbers > 0 && CountNumbers() >= kRowsOfNumber * numbers && Slowness() < 0.5;
}

bool Session::HasWidenedWell(int variable) const {
  return variable != ir::kNone && ending_.widening && ending_.widening->is_gaussian &&
         !widened_meetings_.variables[variable];
}

void Session::FindFewDraws() {
  if (ending_.widening) {
    const Draws widened = CountDraws();
    ending_.widening->is_gaussian &= CountNumbers() >= kRowsOfNumber * widened.numbers;
    widened_meetings_ = FindMeetings(graph_, widened.continuous);
    for (const int id : InformedDraws(graph_)) {
      if (graph_.variables[id].type >= ir::Type::kReal) widened_meetings_.variables[id] = false;
    }
  }
  const bool iterates = status_.iterated || target_.inference == ir::Inference::kVariational;
  if (joint_ || (iterates && (IsSmall() || Slowness() >= 1)))
    few_draws_ = FewDrawsOf(/*needs_local=*/joint_ || IsSmall());
}

}  // namespace modelc::detail
