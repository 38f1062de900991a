// The part of Session that keeps Gaussians in one block, and passes messages between that and the rest.

#include <fmt/core.h>

#include "modelc/engine/checkpoint.hpp"
#include "modelc/engine/session.hpp"
#include "modelc/runtime/journal.hpp"
#include "modelc/runtime/stopwatch.hpp"

namespace modelc::detail {
namespace {

constexpr int kMostSweeps = 200;

/// Whether the data's indices join the elements of large arrays several times each, as games do a crowd of players.
/// Such a block is hardly ever within reach, and to list it would take longer than plain messages do.
bool IsWoven(const ir::FactorGraph& block, const BoundData& data) {
  constexpr Index kLarge = 1500;
  const auto count = [&](int id) { return data.LayoutOf(block.Original(id)).count; };
  std::map<int, Index> reads;  // By outermost plate.
  std::set<int> woven;
  for (const ir::Statement& statement : block.statements) {
    const std::vector<ir::Expr> plates = ExprsOf(statement.context, ir::Region::Kind::kPlate);
    if (plates.empty() || !statement.defines) continue;
    for (const ir::Expr& element : block.RandomIn(statement)) {
      const auto is_data = [](const ir::Expr& index) { return Mentions(index, ir::Op::kElement); };
      if (count(element.Id()) <= kLarge || std::ranges::none_of(element.Arguments(), is_data)) continue;
      reads[plates[0].Id()] += count(statement.target.Id());
      woven.insert(element.Id());
    }
  }
  Index spare_links = 0;
  for (const auto& [range, total] : reads) spare_links += std::max<Index>(total - data.SizeOf(range), 0);
  for (const int id : woven) spare_links -= 4 * count(id);
  return spare_links > 0;
}

/// How many statements of the rest read each element of a border, which the split must not have added.
std::vector<int> CountReaders(const ir::FactorGraph& rest, int border, BoundData& data) {
  std::vector<int> counts(data.LayoutOf(border).count);
  for (const ir::Statement& statement : rest.statements) {
    if (statement.prediction || statement.kind == ir::Statement::Kind::kGaussianPrior) continue;
    for (const ir::Expr& element : rest.RandomIn(statement)) {
      if (element.Id() == border)
        data.Walk(statement.context, statement.where, [&] { ++counts[data.Position(element)]; });
    }
  }
  return counts;
}

}  // namespace

int Session::FindLoosePrediction() const {
  const auto found = std::ranges::find_if(data_.Used(), [&](int id) {
    const ir::Variable& variable = graph_.variables[id];
    return variable.kept && variable.IsRandom() && !variable.exact;
  });
  return found == data_.Used().end() ? ir::kNone : *found;
}

bool Session::MayHideWalls() const {
  return split_->bend > 0 && workshop_.options.algorithm == Algorithm::kAutomatic && !IsSmall() &&
         std::ranges::any_of(split_->borders, &ir::GaussianSplit::Border::is_shared);
}

// The evidence feels weak loops too, since their errors add up.
bool Session::GainsNothing(runtime::JointSites& joint) const {
  return !is_inner_ && !IsSmall() && !target_.evidence && split_->bend >= 0 && !split_->counts &&
         !split_->ties_predictions && !MayHideWalls() && joint.MostWall(split_->bend) <= kSlightWall &&
         joint.IsLoose(split_->bend);
}

void Session::SetJoint(bool joint) {
  if (std::exchange(joint_, joint) != joint) program_.reset();
}

bool Session::HasBlock(bool named, Location where) {
  if (!split_) {
    split_ = data_.reaches.empty() ? ir::SplitGaussians(graph_) : std::nullopt;
    may_join_ = split_ && (split_->ties || is_inner_ || split_->bend > 0) &&
                (FindLoosePrediction() != ir::kNone || Generate().iterates);
  }
  if (!may_join_ || !(split_->ties || is_inner_ || MayHideWalls()) || (!named && IsWoven(split_->block, data_)))
    return false;
  if (block_) return true;
  const Stopwatch stopwatch;
  block_ = std::make_unique<LinearProgram>(split_->block, data_, workshop_, where);
  lowering_seconds_ += stopwatch.Seconds();
  return true;
}

bool Session::RunJointly(Location where) {
  const bool named = workshop_.options.algorithm == Algorithm::kJointPropagation;
  joint_failed_ = false;
  if ((!named && (refusals_ > 0 || CountNumbers() <= kTinyNumbers)) || !HasBlock(named, where)) {
    SetJoint(false);
    return false;
  }
  const Stopwatch stopwatch;
  block_->Load();
  std::set<int> borders;
  for (const ir::GaussianSplit::Border& border : split_->borders) borders.insert(border.variable);
  std::vector<LinearProgram::Site> sites;
  // With no loop in the block, plain messages have the same fixed point.
  const bool is_forest = !is_inner_ && !MayHideWalls() && block_->IsForest(0);
  runtime::LinearSolver* const solver = is_forest ? nullptr : block_->Open(borders, /*hasty=*/!named, sites);
  binding_seconds_ += stopwatch.Seconds();
  if (solver == nullptr && named && !is_forest) {
    throw UnsupportedError(where,
                           fmt::format("its Gaussians cannot be kept in one block within the memory budget of {} MiB",
                                       workshop_.options.memory_budget >> 20),
                           "raise EngineOptions::memory_budget");
  }
  try {
    std::optional<runtime::JointSites> joint;
    if (solver != nullptr) joint.emplace(*solver);
    if (joint && !named && GainsNothing(*joint)) {
      SetJoint(false);
      return false;
    }
    SetJoint(solver != nullptr);
    if (joint) Iterate(*solver, *joint, sites, where);
  } catch (const FileError&) {
    throw;
  } catch (const Error&) {
    // Plain messages may get further, or else will say what is wrong.
    SetJoint(false);
    if (named) throw;
  }
  refusals_ += solver == nullptr && !is_forest ? 1 : 0;
  joint_failed_ = solver != nullptr && !joint_;
  return joint_;
}

void Session::MeasureRoughness(const runtime::JointSites& joint, std::span<const LinearProgram::Site> sites,
                               std::span<const double> growths) {
  constexpr double kSharpest = 4;
  constexpr Index kNumbersOfWall = 30;
  roughness_ = {};
  smooth_ = false;
  if (split_->bend < 0) return;
  std::vector<int> shared(sites.size());
  for (const ir::GaussianSplit::Border& border : split_->borders) {
    if (!border.is_shared) continue;
    const bool counts = !growths.empty() && split_->rest.Original(border.variable) == border.variable;
    const std::vector<int> readers = counts ? CountReaders(split_->rest, border.variable, data_) : std::vector<int>();
    for (std::size_t i = 0; i < sites.size(); ++i) {
      if (sites[i].variable == border.variable) shared[i] = counts ? std::max(readers[sites[i].position], 1) : 1;
    }
  }
  const bool many = CountNumbers() >= kNumbersOfWall * (std::ssize(shared) - std::ranges::count(shared, 0));
  roughness_ = joint.Measure(split_->bend, shared, many, growths);
  smooth_ = roughness_.sharpness <= kSharpest && roughness_.wall <= kSlightWall;
}

void Session::Iterate(runtime::LinearSolver& solver, runtime::JointSites& joint,
                      std::span<const LinearProgram::Site> sites, Location where) {
  if (!program_) Compile(where);
  const Stopwatch stopwatch;
  const double binding_seconds = binding_seconds_;
  const std::pair runs_after(runs + 1, workshop_.report.runs + 1);
  struct Arrays {
    double* means;
    double* variances;
    bool is_concave;
  };
  std::vector<Arrays> arrays(split_->rest.variables.size());
  for (const auto& [variable, mean, variance, is_shared, is_concave] : split_->borders) {
    const Index count = data_.LayoutOf(split_->rest.Original(variable)).count;
    cavities_[mean].assign(count, 0);
    cavities_[variance].assign(count, kernel::kInfinity);
    arrays[variable] = {cavities_[mean].data(), cavities_[variance].data(), is_concave};
  }
  bound_ = false;

  const EngineOptions& options = workshop_.options;
  const int most_sweeps = options.sweeps > 0 ? options.sweeps : std::min(options.max_sweeps, kMostSweeps);
  bool is_proper =
      joint.Start([&](Index i) { return arrays[sites[i].variable].is_concave; }, std::exchange(earlier_sites_, {}));
  const auto posterior_of = [&](Index i) {
    return GaussianAt(program_->BeliefsOf(sites[i].variable), sites[i].position);
  };
  const auto run_rest = [&](bool nudged = false) {
    for (Index i = 0; i < std::ssize(sites); ++i) {
      const auto [mean, variance] = nudged ? joint.NudgedCavityOf(i) : joint.CavityOf(i);
      arrays[sites[i].variable].means[sites[i].position] = mean;
      arrays[sites[i].variable].variances[sites[i].position] = variance;
    }
    Run(where);
  };
  bool settled = false;
  int sweeps = 0;
  runtime::History history;
  const std::unique_ptr<runtime::Shelf> shelf = ShelfOfJournal(options, snapshot_, where);
  runtime::Journal journal(shelf.get());
  const auto state = std::tie(joint, sweeps);
  // The answer lies in the two programs, so the last sweep is never kept.
  for (journal.Resume(state); is_proper; journal.KeepIfDue(state)) {
    run_rest();
    for (Index i = 0; i < std::ssize(sites); ++i) joint.Hear(i, posterior_of(i));
    is_proper = joint.Advance();
    history.Add(sweeps + 1, joint.Distance());
    settled = joint.Distance() <= options.tolerance || joint.IsStalled();
    if (++sweeps >= most_sweeps || !is_proper || (settled && options.sweeps == 0)) break;
  }
  const bool corrects = target_.evidence && options.algorithm == Algorithm::kAutomatic && split_->bend >= 0;
  std::vector<double> growths(corrects ? sites.size() : 0);
  if (is_proper && target_.evidence) {
    if (corrects) run_rest(/*nudged=*/true);
    for (Index i = 0; i < std::ssize(growths); ++i) growths[i] = posterior_of(i).variance;
    // Both parts of the evidence must come from the same cavities.
    run_rest();
    for (Index i = 0; i < std::ssize(growths); ++i) growths[i] -= posterior_of(i).variance;
    status_.log_evidence += joint.LogEvidence();
  }
  if (is_inner_ && settled) earlier_sites_.assign(solver.SiteWeights().begin(), solver.SiteWeights().end());
  std::tie(runs, workshop_.report.runs) = runs_after;
  if (!is_proper || (!settled && options.sweeps == 0)) {
    throw ConvergenceError(where,
                           is_proper
                               ? fmt::format("joint expectation propagation has not settled after {} sweeps", sweeps)
                               : "joint expectation propagation finds no proper posterior",
                           "give the model tighter priors, or let the engine choose the algorithm");
  }
  for (const int variable : block_->program.source.stored) {
    if (split_->block.variables[variable].kept && !program_->Holds(variable)) block_->Marginals({variable});
  }
  MeasureRoughness(joint, sites, growths);
  status_.log_evidence += roughness_.shortfall;
  history_ = std::move(history);
  status_.iterated = true;
  status_.settled = settled;
  status_.sweeps = sweeps;
  status_.distance = joint.Distance();
  workshop_.report.run_seconds = binding_seconds + stopwatch.Seconds();
}

}  // namespace modelc::detail
