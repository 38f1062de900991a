// The part of Session that answers by elimination.

#include <fmt/format.h>

#include "modelc/engine/failures.hpp"
#include "modelc/engine/integrator.hpp"
#include "modelc/engine/session.hpp"
#include "modelc/runtime/stopwatch.hpp"

namespace modelc::detail {
namespace {

/// Each question that is out of reach costs a plan, so after this many the messages answer the rest.
constexpr int kMostRefusals = 4;

}  // namespace

bool Session::AllowsElimination() const {
  const EngineOptions& options = workshop_.options;
  return target_.inference == ir::Inference::kPropagation &&
         (options.algorithm == Algorithm::kExact ||
          (options.algorithm == Algorithm::kAutomatic && options.sweeps == 0));
}

bool Session::IsInformed(const Node& node) const {
  const auto found = snapshot_.ids.find(&node);
  return found != snapshot_.ids.end() && informed_[found->second];
}

unsigned Session::SortOf(const Node* query) const {
  if (query == nullptr) return 1;
  if (TypeOf(query->kind) < ir::Type::kReal) return 2;
  return IsInformed(*query) ? 4 : 0;
}

bool Session::OnlyPredictionsBarElimination() const {
  if (CanEliminate() || !AllowsElimination()) return false;
  ir::FactorGraph core = graph_;
  std::erase_if(core.statements,
                [&](const ir::Statement& statement) { return !ir::IsInformed(graph_, statement, informed_); });
  return ir::ExactnessOf(core).kind != ir::Exactness::Kind::kNeither;
}

bool Session::Outdoes(int variable) {
  if (workshop_.options.algorithm == Algorithm::kExact) return true;
  if (refusals_ >= kMostRefusals) return false;
  if (variable != ir::kNone && !graph_.variables[variable].exact) return true;
  if (iterates_) return *iterates_ && !forest_;
  try {
    iterates_ = Generate().iterates;
  } catch (const UnsupportedError&) {
    iterates_ = true;
  }
  return *iterates_;
}

bool Session::Eliminate(Slice slice, Location where) {
  const bool named = workshop_.options.algorithm == Algorithm::kExact;
  const bool predicted = slice.variable != ir::kNone && !graph_.variables[slice.variable].exact;
  const auto marginals = [&](ExactProgram& exact) {
    forest_ = trusts_forest_ && !named && !predicted && !eliminated_ && exact.IsLargeForest();
    return forest_ ? Solution::kOutOfReach : exact.Marginals(slice);
  };
  while (Exactly(marginals, where)) {
    if (data_.reaches.empty() || !ReachFurther(/*all=*/false)) return true;
  }
  if (named) RefuseExactly("its posterior", where);
  refusals_ += forest_ ? 0 : 1;
  return false;
}

void Session::SolveAll(bool evidence, int loose, Location where) {
  if (NeedsElimination(loose) && Eliminate({loose}, where)) return;
  Solve(evidence, where);
  if (status_.iterated && Reconsider() && !Eliminate({}, where)) Solve(evidence, where);
}

bool Session::Exactly(const std::function<Solution(ExactProgram&)>& work, Location where) {
  if (exactness_.kind == ir::Exactness::Kind::kNeither) return false;
  InferenceReport& report = workshop_.report;
  if (!exact_) {
    const Stopwatch stopwatch;
    exact_ = (exactness_.kind == ir::Exactness::Kind::kTables ? MakeTableProgram : MakeLinearProgram)(data_, workshop_,
                                                                                                      where);
    report.compile_seconds = std::exchange(lowering_seconds_, 0) + stopwatch.Seconds();
    listed_ = false;
  }
  const Stopwatch stopwatch;
  const bool fresh = !listed_;
  Solution outcome = Solution::kOutOfReach;
  try {
    if (fresh) {
      eliminated_ = false;
      exact_->Load();
      listed_ = true;
    }
    outcome = work(*exact_);
  } catch (const std::bad_alloc&) {
    exact_.reset();
  }
  eliminated_ = outcome == Solution::kFound;
  if (outcome == Solution::kImpossible) {
    if (ReachFurther(/*all=*/true)) return Exactly(work, where);
    ThrowContradiction(data_, exact_->Blame(), where);
  }
  if (!eliminated_) return false;
  if (fresh) {
    ++report.runs;
    report.run_seconds = std::exchange(binding_seconds_, 0);
  }
  report.run_seconds += stopwatch.Seconds();
  return true;
}

void Session::FitReaches(Location where) {
  while (!data_.reaches.empty() && Exactly([](ExactProgram& exact) { return exact.Marginals({}); }, where) &&
         ReachFurther(/*all=*/false)) {
  }
}

bool Session::FindBest(Location where) {
  const Algorithm algorithm = workshop_.options.algorithm;
  if (algorithm == Algorithm::kMaxProduct) return false;
  FitReaches(where);
  if (Exactly([](ExactProgram& exact) { return exact.Collect(/*best=*/true); }, where)) return true;
  if (algorithm == Algorithm::kExact) RefuseExactly("the most probable state", where);
  return false;
}

std::string Session::Reason() const {
  if (workshop_.options.algorithm != Algorithm::kAutomatic) return "it was asked for by name";
  if (eliminated_) {
    return exactness_.kind == ir::Exactness::Kind::kTables
               ? "the model is all discrete, and its junction tree fits the memory budget"
               : "the model is linear Gaussian, and its factorisation fits the memory budget";
  }
  if (target_.inference >= ir::Inference::kVariational) return passed_over;
  if (integrated_) {
    std::vector<std::string> names;
    for (const int variable : integrator_->Given()) names.push_back(graph_.Describe(variable));
    return fmt::format("given {}, its other unknowns are {}", fmt::join(names, " and "),
                       ir::IsLatentGaussian(integrator_->Inner().graph_) ? "linear Gaussian" : "a tree of reals");
  }
  if (joint_ && !split_->ties) return "many factors read each of its Gaussians, and joint EP can tell if they skew one";
  if (joint_) return "loops tie its Gaussians together, so they are kept in one block with their correlations";
  if (workshop_.report.exact) return "one sweep of messages gives the true moments, so nothing slower is needed";
  if (exactness_.kind == ir::Exactness::Kind::kNeither) {
    return fmt::format(
        "every factor has its messages, and with {} the model is neither all discrete nor all linear "
        "Gaussian, as exact inference needs",
        graph_.statements[exactness_.obstacle].where.Short());
  }
  return workshop_.options.sweeps > 0 ? "a number of sweeps was asked for, which rules out exact inference"
                                      : "exact inference does not fit the memory budget, or the model is improper";
}

void Session::RefuseExactly(const std::string& what, Location where) const {
  if (exactness_.kind == ir::Exactness::Kind::kNeither) {
    throw UnsupportedError(graph_.statements[exactness_.obstacle].where,
                           fmt::format("{} can be found only for a model that is all discrete or all linear Gaussian, "
                                       "and with this statement it is neither",
                                       what),
                           "draw samples with Algorithm::kGibbsSampling and Samples(x)");
  }
  throw UnsupportedError(where,
                         fmt::format("{} cannot be found exactly within the memory budget of {} MiB{}", what,
                                     workshop_.options.memory_budget >> 20,
                                     exactness_.kind == ir::Exactness::Kind::kLinear ? ", or is improper" : ""),
                         "raise EngineOptions::memory_budget, or observe more");
}

}  // namespace modelc::detail
