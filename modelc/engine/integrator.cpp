#include "modelc/engine/integrator.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "modelc/density/coordinates.hpp"
#include "modelc/transforms/ir/hyperparameters.hpp"

namespace modelc::detail {
namespace {

using kernel::kInfinity;
using operators::Domain;
using runtime::Lattice;

void Set(Data& data, double value) {
  data.low = data.high = data.reals[0] = value;
  if (!data.ints.empty()) data.bools[0] = static_cast<unsigned char>(data.ints[0] = static_cast<int>(value));
  ++data.version;
}

// A small error in the evidence of each group adds up, so EP must be smoother here than it has to be by itself. In
// groups of logistic rows, a drift of 1 moves the mean of their scale by up to 0.1 standard deviations.
Session::Doubt DoubtAbout(const Session& inner) {
  if (inner.Eliminated() || !inner.RunStatus().iterated) return Session::Doubt::kNone;
  const runtime::JointSites::Roughness& roughness = inner.Roughness();
  if (inner.DoubtOf(ir::kNone) == Session::Doubt::kGrave || (inner.IsJoint() && roughness.drift > 10))
    return Session::Doubt::kGrave;
  return inner.IsSmooth() && roughness.sharpness <= 1 && roughness.drift <= 0.5 ? Session::Doubt::kNone
                                                                                : Session::Doubt::kSlight;
}

}  // namespace

Integrator::Integrator(Snapshot snapshot, BoundData& data, std::vector<int> draws, const EngineOptions& options)
    : data_(data), draws_(std::move(draws)), workshop_{options, {}, {}} {
  workshop_.options.algorithm = Algorithm::kAutomatic;
  workshop_.options.sweeps = 0;
  for (const int number : draws_) {
    const ir::Variable& variable = data.graph.variables[data.graph.statements[number].target.Id()];
    NodePtr& node = snapshot.nodes[variable.origin];
    nodes_.push_back(node = std::make_shared<Node>(*node));
    node->data = {.reals = {0}, .observed = true, .where = node->where, .layout_version = 1};
    if (variable.type < ir::Type::kReal) {
      node->data.ints = {0};
      node->data.bools = {0};
    }
    snapshot.graph.variables[variable.origin].source = ir::Variable::Source::kObserved;
  }
  // Those that are known now must still be computed.
  for (ir::Variable& variable : snapshot.graph.variables) variable.queried = variable.kept;
  inner_ = std::make_unique<Session>(std::move(snapshot), 0, ir::Inference::kPropagation, workshop_);
  inner_->ServeQuadrature();
  loose_ = inner_->FindLoosePrediction();
}

Integrator::Axis Integrator::AxisOf(const ir::Statement& draw, Data& value) {
  Axis axis{&value, -kInfinity, kInfinity, 0};
  const auto known = [&](std::size_t i, double otherwise) {
    return data_.graph.IsKnown(draw.arguments[i]) ? data_.Evaluate(draw.arguments[i]) : otherwise;
  };
  if (draw.kind != ir::Statement::Kind::kDraw) return {&value, -kInfinity, kInfinity, known(0, 0)};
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

double Integrator::LogDensity(std::span<const double> point, Location where) {
  double log_slope = 0;
  for (std::size_t i = 0; i < point.size(); ++i) {
    const auto [data, low, high, start] = axes_[i];
    const density::Bounded bounded(point[i], low, high);
    const double value = bounded.value.value;
    log_slope += bounded.log_slope.value;
    if (!(low < value && value < high)) return -kInfinity;
    Set(*data, value);
  }
  ++points;
  inner_->Watch();
  try {
    inner_->Bind();
    inner_->SolveAll(/*evidence=*/true, loose_, where);
  } catch (const ValueError&) {
    return -kInfinity;
  } catch (const ContradictionError&) {
    return -kInfinity;
  } catch (const ConvergenceError&) {
    return -kInfinity;  // Where there is weight, the lattice sees this as an edge.
  }
  const double log = inner_->LogEvidence() + log_slope;
  return std::isfinite(log) ? log : -kInfinity;
}

Lattice::Outcome Integrator::FindPeaks(std::optional<Lattice>& lattice, double most_seconds, Location where) {
  constexpr double kQuickSeconds = 0.3;
  std::vector<double> start;
  std::vector<bool> logs;
  for (const Axis& axis : axes_) {
    start.push_back(axis.start);
    logs.push_back(std::isfinite(axis.low) || std::isfinite(axis.high));
  }
  if (LogDensity(start, where) == -kInfinity) {
    // A Gaussian that stands for a scale is better tried beside its mean.
    for (double& coordinate : start) coordinate += 0.5;
    if (LogDensity(start, where) == -kInfinity)
      return start.empty() ? Lattice::Outcome::kCovered : Lattice::Outcome::kFailed;
  }
  seconds_ = inner_->SecondsOfRun();
  // The climb needs no variances, which are most of an elimination.
  is_too_slow = Lattice::FewestEvaluations(start.size()) * seconds_ * (inner_->Eliminated() ? 0.5 : 1) > most_seconds;
  if (is_too_slow) return Lattice::Outcome::kFailed;
  lattice.emplace([this, where](std::span<const double> point) { return LogDensity(point, where); }, logs);
  bool has_peak = lattice->Climb(start);
  // A conflict between the prior and the data can be explained by a small scale or by a large one.
  for (std::size_t i = 0; i < 2 * start.size() && Lattice::Evaluations(start.size()) * seconds_ < kQuickSeconds; ++i) {
    std::vector<double> other = start;
    other[i / 2] += i % 2 == 0 ? 7 : -7;
    if (logs[i / 2]) has_peak |= lattice->Climb(other);
  }
  return has_peak ? Lattice::Outcome::kCovered : Lattice::Outcome::kFailed;
}

Lattice::Outcome Integrator::Cover(const Lattice& lattice, double fineness, double most_seconds, Location where) {
  constexpr double kMostNodes = 1e5;
  if (fineness > 0 && Lattice::Evaluations(axes_.size()) * seconds_ > most_seconds) return Lattice::Outcome::kFailed;
  bool is_peak = true;
  const auto add = [&](double log_weight) {
    if (std::exchange(is_peak, false)) doubt = std::max(doubt, DoubtAbout(*inner_));
    beliefs_->Add(*inner_, log_weight, where);
  };
  return fineness == 0 ? lattice.CoverGaussian(add)
                       : lattice.Cover(fineness, std::min(most_seconds / seconds_, kMostNodes), add);
}

// A test on a hyperparameter is a step, which only a fine lattice places well.
double Integrator::FirstFineness() const {
  const bool has_step = std::ranges::any_of(data_.Used(), [&](int id) {
    const ir::Variable& variable = data_.graph.variables[id];
    return variable.kept && variable.IsRandom() && variable.type < ir::Type::kReal &&
           inner_->Bound().graph.variables[id].source == ir::Variable::Source::kDerived;
  });
  constexpr std::array kFinenesses{1.0, 50.0, 8.0, 3.0, 1.5};
  return has_step ? kFinenesses.at(axes_.size()) : 1;
}

bool Integrator::Run(double most_seconds, Location where) {
  constexpr double kMostCases = 256;
  constexpr double kSlowSeconds = 2;
  points = 0;
  is_too_slow = false;
  if (!ir::IsLatentGaussian(inner_->Bound().graph) || !MixedBeliefs::Suits(data_)) return false;
  axes_.clear();
  std::vector<std::pair<Data*, Interval>> choices;
  double cases = 1;
  for (std::size_t i = 0; i < draws_.size(); ++i) {
    const ir::Statement& draw = data_.graph.statements[draws_[i]];
    if (draw.target.IsContinuous()) {
      axes_.push_back(AxisOf(draw, nodes_[i]->data));
      continue;
    }
    const Interval states =
        draw.target.ValueType() == ir::Type::kBool ? Interval{0, 1} : data_.states[draw.target.Id()];
    choices.emplace_back(&nodes_[i]->data, states);
    cases *= states.high - states.low + 1;
  }
  if (axes_.size() > kMostReals || cases > kMostCases) return false;
  std::vector<std::optional<Lattice>> lattices(static_cast<std::size_t>(cases));
  const auto for_each_case = [&](const std::function<Lattice::Outcome(std::optional<Lattice>&)>& visit) {
    auto outcome = Lattice::Outcome::kCovered;
    for (int number = 0; number < cases && outcome == Lattice::Outcome::kCovered; ++number) {
      int rest = number;
      for (const auto& [data, states] : choices) {
        const int count = static_cast<int>(states.high - states.low) + 1;
        Set(*data, states.low + rest % count);
        rest /= count;
      }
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
    beliefs_.emplace(data_);
    doubt = Session::Doubt::kNone;
    outcome = for_each_case([&](const std::optional<Lattice>& lattice) {
      return lattice ? Cover(*lattice, halvings < 0 ? 0 : std::ldexp(fineness, halvings), most_seconds / cases, where)
                     : Lattice::Outcome::kCovered;
    });
  }
  if (outcome != Lattice::Outcome::kCovered) return false;
  log_evidence = beliefs_->Finish();
  return std::isfinite(log_evidence);
}

}  // namespace modelc::detail
