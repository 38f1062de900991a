#include "modelc/engine/session.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "modelc/engine/bounds.hpp"
#include "modelc/engine/checkpoint.hpp"
#include "modelc/engine/cpu.hpp"
#include "modelc/engine/failures.hpp"
#include "modelc/engine/integrator.hpp"
#include "modelc/engine/rehearsal.hpp"
#include "modelc/engine/shapes.hpp"
#include "modelc/runtime/stopwatch.hpp"
#include "modelc/transforms/ir/symmetries.hpp"

namespace modelc::detail {
namespace {

using ir::Statement;
using ir::Variable;
using kernel::Settings;
using kernel::Status;

/// Each attempt at convergence is slower and surer than the one before. The last two give up the variance of any
/// message that would widen its belief, which keeps every cavity proper.
constexpr std::array<Settings, 5> kAttempts{{{.step = 1},
                                             {.step = 0.5},
                                             {.step = 0.2, .accelerate = false},
                                             {.step = 0.5, .keep_proper = true},
                                             {.step = 0.1, .accelerate = false, .keep_proper = true}}};

/// Ties on a loop are broken slowly by a tiny jitter, so the last attempts of max-product use a larger one.
constexpr std::array<Settings, 4> kMaxProductAttempts{{{.step = 1, .accelerate = false, .jitter = 1e-7},
                                                       {.step = 0.5, .accelerate = false, .jitter = 1e-7},
                                                       {.step = 0.5, .accelerate = false, .jitter = 1e-2},
                                                       {.step = 0.2, .accelerate = false, .jitter = 1e-1}}};

/// Past this many states, EP's messages to a Dirichlet take far more memory than the data.
constexpr int kWidestProjectedDirichlet = 64;

/// Reading the clock would take a third of a tiny run, so of those only one in a few is timed.
constexpr double kTinyRunSeconds = 2e-6;
constexpr int kUntimedTinyRuns = 63;

ir::FactorGraph Lowered(const ir::FactorGraph& model, ir::Inference inference, double& seconds) {
  const Stopwatch stopwatch;
  ir::PassRunner run;
  ir::FactorGraph graph = ir::Lower(model, run, inference);
  seconds = stopwatch.Seconds();
  return graph;
}

/// Whether a Gaussian is set to a known value, so that plain beliefs would fail at once. A flat gate mixes such a value
/// with its other cases first.
bool PinsAGaussian(const ir::FactorGraph& graph) {
  return std::ranges::any_of(graph.statements, [&](const Statement& statement) {
    const ir::Context& context = statement.context;
    const bool may_be_flat = ThroughLastGate(context) > 0 && context[0].kind == ir::Region::Kind::kPlate;
    if (statement.kind != Statement::Kind::kAssign || may_be_flat) return false;
    const ir::Expr& value = statement.arguments[0];
    return (graph.IsGaussian(statement.target) && graph.IsKnown(value)) ||
           (graph.IsGaussian(value) && graph.IsKnown(statement.target));
  });
}

/// VMP needs its bound to choose between starts, and to check its jumps on the way to convergence.
bool SteersByBound(const ir::FactorGraph& graph, const EngineOptions& options) {
  return options.sweeps == 0 || graph.initials.empty();
}

}  // namespace

Session::Session(Snapshot snapshot, std::uint64_t model_version, ir::Inference inference, Workshop& workshop)
    : workshop_(workshop),
      model_version_(model_version),
      snapshot_(std::move(snapshot)),
      graph_(Lowered(snapshot_.graph, inference, lowering_seconds_)),
      checks_(ir::PlanChecks(graph_)),
      data_(graph_, snapshot_),
      watched_sizes_(snapshot_.ranges.size()),
      values_matter_(!checks_.values.empty() || !checks_.domains.empty() || !checks_.definitions.empty()),
      target_{.inference = inference,
              .lanes = workshop.options.lanes > 0 ? workshop.options.lanes : 2 * NativeLanes(),
              .fuse = workshop.options.fuse,
              .bound = inference != ir::Inference::kVariational || SteersByBound(graph_, workshop.options),
              .careful = PinsAGaussian(graph_),
              .log_weights = inference == ir::Inference::kMaxProduct} {
  for (const int id : data_.Used()) {
    const Variable& variable = graph_.variables[id];
    const bool data =
        variable.source == Variable::Source::kObserved && std::ssize(variable.dimensions) == variable.rank;
    if ((variable.kept || data) && id < std::ssize(snapshot_.nodes))
      available_.emplace_back(snapshot_.nodes[id].get(), id);
    values_matter_ |= variable.source == Variable::Source::kDerived || variable.type == ir::Type::kInt;
  }
  std::ranges::sort(available_);
  for (Settings settings :
       inference == ir::Inference::kMaxProduct ? std::span<const Settings>(kMaxProductAttempts) : kAttempts) {
    settings.sweeps = inference < ir::Inference::kVariational ? workshop.options.sweeps : 0;
    settings.tolerance = workshop.options.tolerance;
    settings.max_sweeps = workshop.options.max_sweeps;
    attempts_.push_back(settings);
  }
  // Generated code reads the jitter itself, so it must be the same for all islands.
  for (Settings* next = &attempts_[1]; next != std::to_address(attempts_.end()); ++next) {
    if (next->jitter == next[-1].jitter) next[-1].surer = next;
  }
  for (const NodePtr& node : snapshot_.nodes) {
    if (node->data.observed || node->is_data)
      watched_.push_back({&node->data, 0, 0, node->data.observed, node->data.masked,
                          node->data.masked || TypeOf(node->kind) < ir::Type::kReal});
  }
  exactness_ = ir::ExactnessOf(graph_);
  trust.vetted.resize(graph_.variables.size(), CanEliminate());
  informed_ = ir::FindInformed(graph_);
  const Algorithm algorithm = workshop.options.algorithm;
  const bool is_free =
      algorithm == Algorithm::kAutomatic && AllowsElimination() && !CanEliminate() && !workshop.options.catalogue;
  may_join_ = is_free || (algorithm == Algorithm::kJointPropagation && inference == ir::Inference::kPropagation);
  may_integrate_ = is_free || (algorithm == Algorithm::kQuadrature && inference == ir::Inference::kPropagation);
  may_eliminate_ = AllowsElimination() && (CanEliminate() || workshop.options.algorithm == Algorithm::kExact);
}

bool Session::Asked(const Node& node) const {
  const int id = Find(node);
  return id != ir::kNone && graph_.variables[id].queried;
}

Index Session::CountNumbers() const {
  Index numbers = 0;
  for (const int id : data_.Used()) numbers += CountNumbers(id);
  return numbers;
}

Index Session::CountNumbers(int variable) const {
  const auto [rows, columns] = data_.shapes[variable];
  return data_.LayoutOf(variable).count * std::max(rows * columns, 1);
}

void Session::Check() {
  const Stopwatch stopwatch;
  bound_ = solved_ = listed_ = integration_failed_ = false;

  data_.Refresh();
  BoundStates(data_);
  CheckShapes(data_);
  FitCapacities();
  FindLocals();
  KeepFewDraws();
  if (Widens() && !std::exchange(target_.widens, true)) Discard();
  CheckDomains(data_, checks_.domains);
  const std::optional<NegativePart> negative = CheckValues(data_, checks_.values);
  gaps_ = CheckDefinitions(data_, checks_.definitions);
  if (negative) throw NegativePart(*negative);
  checked_ = true;
  binding_seconds_ = stopwatch.Seconds();
}

void Session::FitCapacities() {
  bool changed = false;
  for (const int id : data_.Used()) {
    Variable& variable = graph_.variables[id];
    changed |= std::exchange(variable.shape, data_.shapes[id]) != data_.shapes[id];
    variable.kept |= data_.reaches.contains(id);
    if (!variable.IsRandom() || variable.type != ir::Type::kInt) continue;
    const Interval states = data_.states[id];
    const auto count = static_cast<int>(states.high - states.low + 1);
    if (count <= variable.capacity && (states.low == 0 || variable.negative)) continue;
    variable.capacity = std::max(variable.capacity, ir::CapacityFor(count));
    variable.negative |= states.low < 0;
    changed = true;
  }
  if (!changed) return;
  if (workshop_.options.catalogue) workshop_.options.catalogue->Widen(graph_);
  Discard();
}

void Session::Discard() {
  program_.reset();
  exact_.reset();
  block_.reset();
  split_.reset();
  eliminated_ = joint_ = false;
}

ir::GeneratedSource Session::Generate(const ir::FactorGraph& graph, const ir::Target& target) const {
  ir::PassRunner run;
  for (const Statement& statement : graph.statements) {
    if (IsFlatGamma(statement))
      throw UnsupportedError(statement.where, "this prior is improper", "give it a rate above zero");
  }
  ir::GeneratedSource source = ir::Compile(graph, target, run);
  if (target.exact) return source;
  const Algorithm algorithm = workshop_.options.algorithm;
  const bool exact = algorithm == Algorithm::kBeliefPropagation || target_.inference == ir::Inference::kMaxProduct;
  if (exact && source.projects != ir::kNone) {
    throw UnsupportedError(
        source.graph.statements[source.projects].where,
        "this statement takes a posterior out of its family, so its messages would have to be projected", "");
  }
  if (algorithm == Algorithm::kAutomatic && target_.inference == ir::Inference::kPropagation) {
    if (const Statement* sum = FindSymmetricSum(graph_); sum != nullptr && TryVmp())
      throw UnsupportedError(sum->where, "these products could all change sign, and EP would average over that",
                             "name Algorithm::kExpectationPropagation");
    if (HasLocals())
      throw UnsupportedError(graph_.variables[few_of_linear_[0]].where,
                             "many Gaussians share this, and EP would be too sure of it",
                             "name Algorithm::kExpectationPropagation");
    // Where VMP cannot widen its answer, EP is nearer to the variances, and samples put a small model's fit right.
    if (const auto vmp = IsLargeMixture() ? TryVmp() : std::nullopt) {
      const ir::Choice choice = FindChoice(graph_);
      const bool widens = CanWiden(vmp->graph, vmp->mean_field);
      if (choice.are_alike ? widens || !IsSmall() : widens && !choice.has_groups)
        throw UnsupportedError(choice.draw->where,
                               choice.are_alike
                                   ? "this chooses between components that start alike, of which EP often merges some"
                                   : "this chooses between components, of which EP is too sure where they overlap",
                               "name Algorithm::kExpectationPropagation");
    }
  }
  for (const Statement& statement : graph_.statements) {
    const ir::Family family = graph_.FamilyOf(statement.target);
    if (target_.inference == ir::Inference::kMaxProduct && family > ir::Family::kGaussian &&
        family != ir::Family::kVectorGaussian) {
      throw UnsupportedError(statement.where,
                             graph_.Describe(statement.target.Id()) + " is neither discrete nor Gaussian", "");
    }
    if (algorithm == Algorithm::kAutomatic && target_.inference == ir::Inference::kPropagation &&
        source.projects != ir::kNone && family == ir::Family::kDirichlet &&
        graph_.ShapeOf(statement.target).rows > kWidestProjectedDirichlet) {
      throw UnsupportedError(statement.where, "this Dirichlet is too wide for EP to be the default",
                             "name Algorithm::kExpectationPropagation");
    }
  }
  return source;
}

std::optional<ir::GeneratedSource> Session::TryVmp() const try {
  ir::PassRunner run;
  return ir::Compile(graph_, {.inference = ir::Inference::kVariational}, run);
} catch (const UnsupportedError&) {
  return std::nullopt;
}

void Session::Compile(Location where) {
  const Stopwatch stopwatch;
  program_ = std::make_unique<Program>(Generate(joint_ ? split_->rest : graph_, target_), workshop_, where);
  bound_ = false;
  workshop_.report.compile_seconds = std::exchange(lowering_seconds_, 0) + stopwatch.Seconds();
}

void Session::Rehearse(int variable, Location where) {
  if (const Algorithm asked = workshop_.options.algorithm;
      asked == Algorithm::kJointPropagation || asked == Algorithm::kQuadrature)
    throw ExportError(where, "an exported model cannot run this algorithm",
                      "leave the algorithm out, or name EP, VMP or Gibbs sampling");
  const bool named = workshop_.options.algorithm == Algorithm::kExact;
  if (named && !CanEliminate()) RefuseExactly("its posterior", where);
  // Even where messages are exact, elimination says what a contradiction involves.
  if (may_eliminate_) workshop_.rehearsal->Note(*this, {.exact = true});
  if (named) return;
  // Messages answer too for data that is a forest, or out of the reach of elimination.
  const bool eliminates = NeedsElimination(variable);
  try {
    if (eliminates) workshop_.rehearsal->Note(*this, target_);
    if (variable == ir::kNone) AimAtEvidence(where);
    workshop_.rehearsal->Note(*this, target_);
  } catch (const UnsupportedError&) {
    if (!eliminates) throw;
  }
}

void Session::AimAtEvidence(Location where) {
  if (target_.inference == ir::Inference::kGibbs) {
    throw QueryError(where, "Gibbs sampling gives no evidence",
                     "use Algorithm::kExpectationPropagation or kVariationalMessagePassing");
  }
  const bool bounds = target_.inference == ir::Inference::kVariational;
  if (std::exchange(bounds ? target_.bound : target_.evidence, true)) return;
  program_.reset();
  solved_ = false;
}

void Session::Update(bool evidence, Location where) {
  repeats_left_ = 0;
  if (!solved_) few_draws_.clear();
  if (TryQuadrature(where)) return;
  if (evidence) AimAtEvidence(where);
  try {
    if (!solved_ && !(may_join_ && RunJointly(where))) {
      std::optional<Checkpointing> checkpointing;
      if (!workshop_.options.checkpoint.empty())
        checkpointing.emplace(workshop_.options, snapshot_, target_.inference == ir::Inference::kVariational, where);
      do Run(where);
      while (!data_.reaches.empty() && ReachFurther(/*all=*/false));
      if (workshop_.report.run_seconds < kTinyRunSeconds && data_.reaches.empty() &&
          target_.inference < ir::Inference::kVariational)
        repeats_left_ = kUntimedTinyRuns;
    }
    if (!solved_) FindFewDraws();
  } catch (const std::bad_alloc&) {
    program_.reset();
    throw SizeError(where, "the model does not fit in memory",
                    "split the data into parts, and pass each part's posterior on as the next one's prior");
  }
  solved_ = true;
  if (evidence && target_.inference == ir::Inference::kVariational)
    status_.log_evidence = ending_.widening ? ending_.widening->log_evidence : program_->Bound();
}

bool Session::ReachFurther(bool all) {
  constexpr double kNegligible = 1e-13;
  constexpr int kMostForAContradiction = 4096;
  bool further = false;
  for (auto& [variable, reach] : data_.reaches) {
    bool needed = all && reach < kMostForAContradiction;
    if (!all) {
      const kernel::Field& beliefs = CurrentProgram()->BeliefsOf(variable);
      const auto last = static_cast<Index>(reach - 1 - data_.states[variable].low);
      for (Index i = 0; i < beliefs.count && !needed; ++i) {
        const std::span weights(static_cast<const double*>(beliefs.data) + i * beliefs.width, beliefs.width);
        const double top = std::ranges::max(weights);
        // An element that nothing defines is flat.
        if (std::ranges::min(weights) == top) continue;
        needed = (beliefs.format == kernel::Format::kLogWeights ? std::exp(weights[last] - top) : weights[last] / top) >
                 kNegligible;
      }
    }
    if (needed) reach *= 4;
    further |= needed;
  }
  if (further) Check();
  return further;
}

// The fast program runs first. Where it reports that its arithmetic fell short, a surer one takes its place for good.
void Session::Run(Location where) {
  InferenceReport& report = workshop_.report;
  ++report.runs;
  ++runs;
  report.converged = false;
  report.run_seconds = std::exchange(binding_seconds_, 0);
  for (std::size_t attempt = 0; attempt < attempts_.size();) {
    if (!program_) Compile(where);
    const Stopwatch stopwatch;
    const runtime::History::Recording recording(history_);
    if (!bound_) program_->Bind(data_, cavities_);
    bound_ = true;
    if (target_.inference >= ir::Inference::kVariational) {
      Settings settings = attempts_[0];
      settings.sweeps = workshop_.options.sweeps;
      ending_ = program_->Iterate(data_, workshop_.options, settings, Widens());
      if (ending_.kind == runtime::Ending::Kind::kInfeasible && ReachFurther(/*all=*/true)) continue;
      if (ending_.kind > runtime::Ending::Kind::kCutShort) ThrowUnfinished(program_->source, ending_, where);
    }
    const bool left_range = program_->Run(attempts_[attempt], status_);
    report.run_seconds += stopwatch.Seconds();

    if (left_range && !target_.log_weights) {
      target_.log_weights = true;
      program_.reset();
    } else if (status_.imprecise && !target_.careful) {
      target_.careful = true;
      program_.reset();
    } else if (status_.impossible != Status::kNone) {
      if (ReachFurther(/*all=*/true)) continue;
      // A cavity that approximations have spoilt looks the same, and a surer attempt then gets past it.
      const bool projects = program_->source.projects != ir::kNone;
      if (projects && ++attempt < attempts_.size() &&
          ThroughLastGate(program_->source.graph.statements[status_.impossible].context) > 0)
        continue;
      // Elimination can tell which observations are involved.
      if (may_eliminate_ && refusals_ == 0) Exactly([](ExactProgram& exact) { return exact.Marginals({}); }, where);
      ThrowContradiction(program_->source.graph, status_.impossible);
    } else if (status_.stuck || status_.improper) {
      ++attempt;
    } else {
      return;
    }
  }
  ThrowUnconverged(program_->source, status_, workshop_.options.max_sweeps, where);
}

void Session::RequireNoGap(int variable, Index first, Index end) const {
  const auto found = gaps_.find(variable);
  if (found == gaps_.end()) return;
  const auto& [missing, error] = found->second;
  if (error && std::find(missing.begin() + first, missing.begin() + end, true) != missing.begin() + end)
    throw DefinitionError(*error);
}

std::vector<PassDump> Session::Passes() const {
  if (integrated_) return integrator_->Inner().Passes();
  std::vector<ir::PassRunner::Dump> dumps;
  ir::PassRunner run(&dumps);
  ir::Lower(snapshot_.graph, run, target_.inference);
  if (joint_) {
    run("block", split_->block);
    run("rest", split_->rest);
  }
  std::string source =
      ir::Compile(joint_ ? split_->rest : graph_, eliminated_ ? ir::Target{.exact = true} : target_, run).text;
  dumps.push_back({"emit", std::move(source)});
  std::vector<PassDump> passes;
  passes.reserve(dumps.size());
  for (ir::PassRunner::Dump& dump : dumps) passes.push_back({std::move(dump.pass), std::move(dump.text)});
  return passes;
}

}  // namespace modelc::detail
