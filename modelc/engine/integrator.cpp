#include "modelc/engine/integrator.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "modelc/density/coordinates.hpp"
#include "modelc/runtime/parallel.hpp"
#include "modelc/transforms/ir/hyperparameters.hpp"

namespace modelc::detail {
namespace {

using kernel::kInfinity;
using operators::Domain;
using runtime::Lattice;

/// Points that are quicker than this do not repay a second session.
constexpr double kLeastSharedSeconds = 2e-4;

}  // namespace

Integrator::Integrator(Snapshot snapshot, BoundData& data, std::vector<int> given, const EngineOptions& options)
    : snapshot_(std::move(snapshot)), data_(data), given_(std::move(given)), values_(given_.size()) {
  habits_ = models_.emplace_back(snapshot_, data_, given_, Workshop{options, {}, {}}).session->TakeHabits();
}

bool Integrator::Average(std::span<const std::vector<double>> values, Location where) {
  beliefs_.emplace(data_);
  for (const std::vector<double>& point : values) {
    ConditionedModel::Answer answer = models_[0].Solve(point, habits_, &*beliefs_, where);
    if (answer.failure || answer.reading.log_evidence == -kInfinity || answer.reading.doubt != Session::Doubt::kNone)
      return false;
    habits_ = std::move(answer.habits);
    beliefs_->Add(answer.posteriors, 0);
    ++points;
  }
  beliefs_->Finish();
  return true;
}

Integrator::Axis Integrator::AxisOf(const ir::Statement& draw, std::size_t number) {
  Axis axis{number, -kInfinity, kInfinity, 0};
  const auto known = [&](std::size_t i, double otherwise) {
    return data_.graph.IsKnown(draw.arguments[i]) ? data_.Evaluate(draw.arguments[i]) : otherwise;
  };
  if (draw.kind != ir::Statement::Kind::kDraw) return {number, -kInfinity, kInfinity, known(0, 0)};
  const Domain domain = draw.function->parameters[0].domain;
  if (domain == Domain::kPositive || domain == Domain::kNonNegative || domain == Domain::kUnit) axis.low = 0;
  if (domain == Domain::kUnit) axis.high = 1;
  for (std::size_t i = 0; i < draw.arguments.size(); ++i) {
    const std::string_view name = draw.function->parameters[i + 1].name;
    if (name == "lower") axis.low = std::max(axis.low, known(i, -kInfinity));
    if (name == "upper") axis.high = std::min(axis.high, known(i, kInfinity));
  }
  return axis;
}

double Integrator::Place(const Lattice::Point& point, std::vector<double>& values) const {
  double log_slope = 0;
  for (std::size_t i = 0; i < point.size(); ++i) {
    const auto [number, low, high, start] = axes_[i];
    const density::Bounded bounded(point[i], low, high);
    values[number] = bounded.value.value;
    if (!(low < values[number] && values[number] < high)) return -kInfinity;
    log_slope += bounded.log_slope.value;
  }
  return log_slope;
}

std::size_t Integrator::CountThreads() const {
  constexpr double kBytesForEachNumber = 256;
  constexpr double kMostModels = 8;
  const EngineOptions& options = models_[0].workshop.options;
  // A user's own factors may not be safe to call from two threads.
  const auto is_users = [](const FunctionPtr& function) { return function && function->external != nullptr; };
  if (seconds_ < kLeastSharedSeconds || std::ranges::any_of(snapshot_.functions, is_users)) return 1;
  // After a checkpoint, its size is not known until it has solved a point.
  if (Inner().CurrentProgram() == nullptr) return 1;
  const double affordable =
      static_cast<double>(options.memory_budget) / kBytesForEachNumber / static_cast<double>(Inner().CountNumbers());
  return std::min(runtime::CountThreads(options.threads), static_cast<int>(std::clamp(affordable, 1.0, kMostModels)));
}

void Integrator::SolveAhead(std::span<const Lattice::Point> coming, Location where) {
  constexpr std::size_t kPointsOfThread = 4;
  const std::size_t threads = coming.size() == 1 ? 1 : std::min(CountThreads(), coming.size());
  while (models_.size() < threads) models_.emplace_back(snapshot_, data_, given_, models_[0].workshop);
  ahead_.clear();
  ahead_.resize(threads == 1 ? 1 : std::min(coming.size(), kPointsOfThread * threads));
  runtime::RunTasks(static_cast<int>(threads), static_cast<Index>(threads), [&](std::size_t thread) {
    std::vector<double> values = values_;
    for (std::size_t i = thread; i < ahead_.size(); i += threads) {
      ahead_[i].first = coming[i];
      if (Place(coming[i], values) > -kInfinity)
        ahead_[i].second = models_[thread].Solve(values, habits_, covers_ ? &*beliefs_ : nullptr, where);
    }
  });
}

double Integrator::LogDensity(std::span<const Lattice::Point> coming, Location where) {
  if (std::cmp_equal(points, readings_.size())) {
    replays_ = false;
    journal_.KeepIfDue(Progress());
    if (ahead_.empty() || ahead_.front().first != coming[0]) SolveAhead(coming, where);
    latest_ = std::move(ahead_.front().second);
    ahead_.pop_front();
    const bool is_possible = latest_.reading.log_evidence > -kInfinity;
    if (latest_.failure && !is_possible) std::rethrow_exception(latest_.failure);
    readings_.push_back(latest_.reading);
    // No other point can have been solved beside this one, however many threads there are.
    if (coming.size() == 1 && is_possible) habits_ = std::move(latest_.habits);
  }
  const double log = readings_[points++].log_evidence + Place(coming[0], values_);
  if (log > -kInfinity) possible_values_ = values_;
  return log;
}

Lattice::Outcome Integrator::FindPeaks(std::optional<Lattice>& lattice, double most_seconds, Location where) {
  constexpr double kQuickSeconds = 0.3;
  std::vector<double> start;
  std::vector<bool> logs;
  for (const Axis& axis : axes_) {
    start.push_back(axis.start);
    logs.push_back(std::isfinite(axis.low) || std::isfinite(axis.high));
  }
  if (LogDensity({&start, 1}, where) == -kInfinity) {
    // A Gaussian that stands for a scale is better tried beside its mean.
    for (double& coordinate : start) coordinate += 0.5;
    if (LogDensity({&start, 1}, where) == -kInfinity)
      return start.empty() ? Lattice::Outcome::kCovered : Lattice::Outcome::kFailed;
  }
  const ConditionedModel::Reading first = readings_[points - 1];
  seconds_ = first.seconds;
  // The climb needs no variances, which are most of an elimination.
  is_too_slow = Lattice::FewestEvaluations(start.size()) * seconds_ * (first.eliminated ? 0.5 : 1) > most_seconds;
  if (is_too_slow) return Lattice::Outcome::kFailed;
  lattice.emplace([this, where](std::span<const Lattice::Point> coming) { return LogDensity(coming, where); }, logs);
  bool has_peak = lattice->Climb(start);
  // A conflict between the prior and the data can be explained by a small scale or by a large one.
  for (std::size_t i = 0; i < 2 * start.size() && Lattice::Evaluations(start.size()) * seconds_ < kQuickSeconds; ++i) {
    std::vector<double> other = start;
    other[i / 2] += i % 2 == 0 ? 7 : -7;
    if (logs[i / 2]) has_peak |= lattice->Climb(other);
  }
  return has_peak ? Lattice::Outcome::kCovered : Lattice::Outcome::kFailed;
}

Lattice::Outcome Integrator::Cover(const Lattice& lattice, double fineness, double most_seconds) {
  const double most_nodes = is_hurried && axes_.size() > 2 ? 1500 : 1e5;
  if (fineness > 0 && Lattice::Evaluations(axes_.size()) * seconds_ > most_seconds) return Lattice::Outcome::kFailed;
  bool is_peak = true;
  const auto add = [&](double log_weight) {
    if (std::exchange(is_peak, false)) doubt = std::max(doubt, readings_[points - 1].doubt);
    if (replays_ || log_weight == -kInfinity) return;
    if (latest_.failure) std::rethrow_exception(latest_.failure);
    beliefs_->Add(latest_.posteriors, log_weight);
  };
  return fineness == 0 ? lattice.CoverGaussian(add)
                       : lattice.Cover(fineness, std::min(most_seconds / seconds_, most_nodes), add);
}

// A test on a hyperparameter is a step, which only a fine lattice places well.
double Integrator::FirstFineness() const {
  const bool has_step = std::ranges::any_of(data_.Used(), [&](int id) {
    const ir::Variable& variable = data_.graph.variables[id];
    return variable.kept && variable.IsRandom() && variable.type < ir::Type::kReal &&
           Inner().Bound().graph.variables[id].source == ir::Variable::Source::kDerived;
  });
  constexpr std::array kFinenesses{1.0, 50.0, 8.0, 3.0, 1.5};
  return has_step ? kFinenesses.at(axes_.size()) : 1;
}

bool Integrator::Run(double most_seconds, runtime::Shelf* shelf, Location where) {
  points = 0;
  is_too_slow = covers_ = false;
  if (!MixedBeliefs::Suits(data_)) return false;
  readings_.clear();
  beliefs_.emplace(data_);
  journal_ = runtime::Journal(shelf);
  journal_.Resume(Progress());
  replays_ = !readings_.empty();
  const bool is_summed = Sum(most_seconds, where);
  // The report shows its program, which it may lack if it has had only impossible points since a checkpoint.
  if (is_summed && Inner().CurrentProgram() == nullptr) models_[0].Solve(possible_values_, habits_, nullptr, where);
  journal_ = runtime::Journal(nullptr);
  ahead_.clear();
  latest_ = {};
  while (models_.size() > 1) models_.pop_back();
  return is_summed;
}

bool Integrator::Sum(double most_seconds, Location where) {
  constexpr double kMostCases = 256;
  constexpr double kSlowSeconds = 2;
  axes_.clear();
  std::vector<std::pair<std::size_t, Interval>> choices;
  double cases = 1;
  const std::vector<std::vector<int>> definitions = data_.graph.Definitions();
  for (std::size_t i = 0; i < given_.size(); ++i) {
    const ir::Statement& draw = data_.graph.statements[definitions[given_[i]][0]];
    if (draw.target.IsContinuous()) {
      axes_.push_back(AxisOf(draw, i));
      continue;
    }
    const Interval states =
        draw.target.ValueType() == ir::Type::kBool ? Interval{0, 1} : data_.states[draw.target.Id()];
    choices.emplace_back(i, states);
    cases *= states.high - states.low + 1;
  }
  if (axes_.size() > kMostReals || cases > kMostCases) return false;
  std::vector<std::optional<Lattice>> lattices(static_cast<std::size_t>(cases));
  const auto for_each_case = [&](const std::function<Lattice::Outcome(std::optional<Lattice>&)>& visit) {
    auto outcome = Lattice::Outcome::kCovered;
    for (int number = 0; number < cases && outcome == Lattice::Outcome::kCovered; ++number) {
      int rest = number;
      for (const auto& [choice, states] : choices) {
        const int count = static_cast<int>(states.high - states.low) + 1;
        values_[choice] = states.low + rest % count;
        rest /= count;
      }
      ahead_.clear();
      // Each case has factors of its own.
      if (!replays_) std::tie(habits_.forest, habits_.refusals) = std::tuple(false, 0);
      outcome = visit(lattices[number]);
    }
    return outcome;
  };
  auto outcome =
      for_each_case([&](std::optional<Lattice>& lattice) { return FindPeaks(lattice, most_seconds / cases, where); });
  if (outcome == Lattice::Outcome::kFailed) return false;
  const double fineness = FirstFineness();
  const bool is_slow = fineness == 1 && Lattice::Evaluations(axes_.size()) * seconds_ * cases > kSlowSeconds;
  outcome = Lattice::Outcome::kTooCoarse;
  for (int halvings = is_slow ? -1 : 0; outcome == Lattice::Outcome::kTooCoarse && halvings < 6; ++halvings) {
    if (!replays_) beliefs_->Clear();
    covers_ = true;
    doubt = Session::Doubt::kNone;
    outcome = for_each_case([&](const std::optional<Lattice>& lattice) {
      return lattice ? Cover(*lattice, halvings < 0 ? 0 : std::ldexp(fineness, halvings), most_seconds / cases)
                     : Lattice::Outcome::kCovered;
    });
  }
  if (outcome != Lattice::Outcome::kCovered) return false;
  log_evidence = beliefs_->Finish();
  return std::isfinite(log_evidence);
}

}  // namespace modelc::detail
