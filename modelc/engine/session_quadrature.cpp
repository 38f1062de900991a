// The part of Session that sums over a few hyperparameters.

#include <fmt/core.h>

#include <array>

#include "modelc/engine/checkpoint.hpp"
#include "modelc/engine/integrator.hpp"
#include "modelc/runtime/stopwatch.hpp"
#include "modelc/transforms/ir/matching.hpp"

namespace modelc::detail {
namespace {

constexpr double kSlowSweep = 0.005;

}  // namespace

const Program* Session::InnerProgram() const { return integrator_->Inner().CurrentProgram(); }

const kernel::Field* Session::MixedBeliefsOf(int variable) const { return &integrator_->BeliefsOf(variable); }

Session::Habits Session::TakeHabits() {
  return {std::exchange(earlier_sites_, {}), target_.careful, target_.log_weights, forest_, trusts_forest_, refusals_};
}

void Session::Adopt(const Habits& habits) {
  if (habits.careful != target_.careful || habits.log_weights != target_.log_weights) program_.reset();
  earlier_sites_ = habits.sites;
  target_.careful = habits.careful;
  target_.log_weights = habits.log_weights;
  forest_ = habits.forest;
  trusts_forest_ = habits.trusts_forest;
  refusals_ = habits.refusals;
}

int Session::CountIntegratedReals(const ir::Statement& statement) const {
  const bool computes = statement.IsDeterministic() && statement.target.IsContinuous();
  const int reals = CountContinuous(graph_.RandomIn(statement)) - (computes ? 1 : 0);
  return reals < 1 || statement.prediction || MatchForEp(graph_, ApplicationOf(graph_, statement)) ? 0 : reals;
}

double Session::SecondsOfQuadrature(int fewest_reals) {
  constexpr std::array kSeconds{2e-6, 2e-4, 1e-2};
  double seconds = 0;
  for (const ir::Statement& statement : graph_.statements) {
    if (const int reals = CountIntegratedReals(statement); reals >= fewest_reals)
      data_.Walk(statement.context, statement.where, [&] { seconds += kSeconds.at(std::min(reals, 3) - 1); });
  }
  return seconds;
}

double Session::SecondsOfRun() {
  const ExactProgram* const linear = joint_ ? block_.get() : eliminated_ ? exact_.get() : nullptr;
  const auto numbers = static_cast<double>(CountNumbers());
  const double sweep =
      linear != nullptr ? 4e-8 * numbers + 2e-10 * linear->Work() : 1e-8 * numbers + SecondsOfQuadrature(1);
  return sweep * (eliminated_ ? 1 : std::max(status_.sweeps, 1));
}

// Where a few weights explain many observations, those pin the hyperparameters down, and messages are right about them.
// They may still be slow.
bool Session::GainsByQuadrature() {
  Index latent = 0;
  for (const ir::Statement& statement : graph_.statements) {
    if (statement.defines && !statement.prediction && !statement.IsDeterministic() && graph_.IsRandom(statement.target))
      latent += data_.LayoutOf(statement.target.Id()).count;
  }
  const Index numbers = CountNumbers();
  return numbers > kTinyNumbers && graph_.initials.empty() &&
         (hyperparameters_->govern_draws || 100 * latent > numbers || SecondsOfQuadrature() > kSlowSweep);
}

bool Session::IsTreeOfReals() const {
  const auto is_real = [&](int id) {
    return !graph_.variables[id].IsRandom() || graph_.variables[id].type == ir::Type::kReal;
  };
  const auto is_slow = [&](const ir::Statement& statement) { return CountIntegratedReals(statement) > 1; };
  return std::ranges::all_of(data_.Used(), is_real) && std::ranges::none_of(graph_.statements, is_slow) &&
         FindLoosePrediction() == ir::kNone && !Generate().iterates;
}

bool Session::Integrate(Location where, bool hurries) {
  if (solved_) return integrated_;
  integrated_ = false;
  const bool named = workshop_.options.algorithm == Algorithm::kQuadrature;
  if (!hyperparameters_) hyperparameters_ = ir::FindHyperparameters(graph_);
  const std::vector<int>& draws = hyperparameters_->draws;
  if (!named && (draws.empty() || draws.size() > 2 * Integrator::kMostReals)) return may_integrate_ = false;
  if (!named && (integration_failed_ || !GainsByQuadrature())) return false;
  bool suits = false;
  const Stopwatch stopwatch;
  // It may take longer where EP would.
  const double most_seconds = named ? kernel::kInfinity : std::clamp(20 * SecondsOfQuadrature(), 30.0, 120.0);
  try {
    if (!integrator_) {
      std::vector<int> given(draws.size());
      std::ranges::transform(draws, given.begin(), [&](int draw) { return graph_.statements[draw].target.Id(); });
      integrator_ = std::make_shared<Integrator>(snapshot_, data_, std::move(given), workshop_.options);
    }
    integrator_->is_hurried = hurries;
    const InferenceReport before = integrator_->Totals();
    // Messages are good enough for other trees, unless they would integrate over the hyperparameters in each row.
    const Session& rest = integrator_->Inner();
    suits =
        ir::IsLatentGaussian(rest.graph_) || ((named || SecondsOfQuadrature() > kSlowSweep) && rest.IsTreeOfReals());
    integrated_ = suits && data_.reaches.empty() &&
                  integrator_->Run(most_seconds, ShelfOfJournal(workshop_.options, snapshot_, where).get(), where);
    workshop_.report.programs += integrator_->Totals().programs - before.programs;
    workshop_.report.compilations += integrator_->Totals().compilations - before.compilations;
  } catch (const CompilerError&) {
    throw;
  } catch (const FileError&) {
    throw;
  } catch (const Error&) {
    if (named) throw;
  }
  integration_failed_ = !integrated_ && suits && integrator_->points > 0;
  if (!integrated_ && named) {
    throw UnsupportedError(
        where,
        fmt::format(
            "it is not linear Gaussian, nor a tree of reals, given at most {} single reals with one rounded peak",
            Integrator::kMostReals),
        "use the No-U-Turn sampler");
  }
  if (integrated_) NoteIntegrated(stopwatch.Seconds());
  return integrated_;
}

void Session::NoteIntegrated(double seconds) {
  ++runs;
  ++workshop_.report.runs;
  workshop_.report.compile_seconds = integrator_->Totals().compile_seconds;
  workshop_.report.run_seconds = seconds;
  status_ = {};
  status_.iterated = status_.settled = true;
  status_.sweeps = integrator_->points;
  status_.log_evidence = integrator_->log_evidence;
  smooth_ = integrator_->doubt == Doubt::kNone;
  solved_ = true;
}

}  // namespace modelc::detail
