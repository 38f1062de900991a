#include "modelc/engine/program.hpp"

#include <algorithm>
#include <exception>

#include "modelc/engine/bounds.hpp"
#include "modelc/engine/catalogue.hpp"
#include "modelc/engine/own_stack.hpp"
#include "modelc/runtime/mean_field/response.hpp"
#include "modelc/runtime/mean_field/variational.hpp"
#include "modelc/runtime/parallel.hpp"
#include "modelc/runtime/range_watch.hpp"

namespace modelc::detail {
namespace {

using ir::Input;

constexpr std::size_t kStackBytesForEachNumber = 1024;

std::size_t StackBytesFor(Index widest) { return (std::size_t{8} << 20U) + kStackBytesForEachNumber * widest; }

MessageWidth WidthOf(const ir::GeneratedSource& generated) {
  constexpr int kLongestUnrolled = 8;
  MessageWidth widest = generated.mean_field.blocks.empty() ? MessageWidth::kScalar : MessageWidth::kNarrow;
  for (const ir::Variable& variable : generated.graph.variables) {
    if (!variable.IsRandom() || variable.family == ir::Family::kBool || variable.family == ir::Family::kGaussian)
      continue;
    const int rows = variable.shape.rows;
    const int numbers = std::max(variable.capacity, variable.family == ir::Family::kDirichlet ? rows : rows * rows);
    widest = std::max(widest, numbers > kLongestUnrolled ? MessageWidth::kWide : MessageWidth::kNarrow);
  }
  return widest;
}

const Library& LibraryFor(const ir::GeneratedSource& generated, Workshop& workshop, Location where) {
  const std::string& source = generated.text;
  if (const auto found = workshop.libraries.find(source); found != workshop.libraries.end()) return found->second;
  const EngineOptions& options = workshop.options;
  Library library = options.catalogue
                        ? Library{.entry = options.catalogue->Find(generated, where)}
                        : LoadProgram(source, options.compiler, options.cache_directory, where, WidthOf(generated));
  ++workshop.report.programs;
  if (library.compiled) ++workshop.report.compilations;
  return workshop.libraries.emplace(source, std::move(library)).first->second;
}

const void* ArrayFor(const BoundData& data, const ir::GeneratedSource& source, const Input& input) {
  if (input.kind == Input::Kind::kExternal) return source.externals[input.id]->external;
  if (input.kind == Input::Kind::kRowStarts) return data.LayoutOf(input.id).starts[input.dimension].data();
  const Data& values = data.DataOf(input.id);
  if (input.kind == Input::Kind::kPresence) return values.present.data();
  const ir::Type type = data.graph.variables[input.id].type;
  if (type == ir::Type::kBool) return values.bools.data();
  if (type == ir::Type::kInt) return values.ints.data();
  return values.reals.data();
}

Index NumberFor(const BoundData& data, const ir::FactorGraph& graph, const Input& input) {
  switch (input.kind) {
    case Input::Kind::kRows:
      return data.shapes[input.id].rows;
    case Input::Kind::kColumns:
      return data.shapes[input.id].columns;
    case Input::Kind::kRowCount:
      return data.LayoutOf(input.id).Rows(input.dimension);
    case Input::Kind::kElementCount:
      return data.LayoutOf(input.id).count;
    case Input::Kind::kFirstState:
      return static_cast<Index>(data.states[input.id].low);
    case Input::Kind::kEndState:
      return static_cast<Index>(data.states[input.id].high) + 1;
    default:
      return static_cast<Index>(
          std::clamp<double>(Bounds(data, graph).Of(graph.ranges[input.id].size).high, 0, kMostElements));
  }
}

}  // namespace

Program::Program(ir::GeneratedSource generated, Workshop& workshop, Location where)
    : source(std::move(generated)),
      library(LibraryFor(source, workshop, where)),
      crew_(*static_cast<const kernel::ProgramInterface*>(library.entry)),
      beliefs_(source.stored.size()) {
  // A user's own factors may not be safe to call from two threads.
  crew_.threads = source.externals.empty() ? workshop.options.threads : 1;
  for (int number = 0; number < std::ssize(source.stored); ++number) {
    numbers_of_.resize(std::max<std::size_t>(numbers_of_.size(), source.stored[number] + 1), ir::kNone);
    numbers_of_[source.stored[number]] = number;
  }
}

void Program::Bind(const BoundData& data, const std::map<int, std::vector<double>>& extra) {
  arrays_.clear();
  numbers_.clear();
  const auto original = [&](Input input) {
    if (input.kind != Input::Kind::kExternal && input.kind != Input::Kind::kRangeSize)
      input.id = source.graph.Original(input.id);
    return input;
  };
  for (const Input& input : source.arrays) {
    const bool is_extra = input.kind == Input::Kind::kValues && extra.contains(input.id);
    arrays_.push_back(is_extra ? extra.at(input.id).data() : ArrayFor(data, source, original(input)));
  }
  for (const Input& input : source.numbers) numbers_.push_back(NumberFor(data, source.graph, original(input)));
  for (const int id : data.Used()) {
    const ir::Variable& variable = data.graph.variables[id];
    const Index rows = variable.IsRandom() ? variable.shape.rows : 0;
    widest_ = std::max(
        {widest_, Index{variable.capacity}, variable.family == ir::Family::kDirichlet ? 2 * rows : rows * rows});
  }
  if (StackBytesFor(widest_) > runtime::kWorkersStackBytes) crew_.threads = 1;
  crew_.Bind(arrays_.data(), numbers_.data(), beliefs_);
}

void Program::WithStack(const std::function<void()>& work) const {
  if (widest_ <= kWidestOnOwnStack) return work();
  RunWithStack(StackBytesFor(widest_), work);
}

runtime::Ending Program::Iterate(const BoundData& data, const EngineOptions& options, const kernel::Settings& settings,
                                 bool widens) {
  const ir::MeanFieldProgram& program = source.mean_field;
  std::vector<runtime::BlockPlan> plans;
  for (const ir::Block& block : program.blocks) {
    const ir::Variable& variable = source.graph.variables[block.variable];
    const Interval states = variable.type == ir::Type::kInt ? data.states[block.variable] : Interval{0, 1};
    plans.push_back({.states = variable.type < ir::Type::kReal ? static_cast<int>(states.high - states.low) + 1 : 0,
                     .covariance = variable.family == ir::Family::kVectorGaussian,
                     .counts = variable.family == ir::Family::kDirichlet || variable.family == ir::Family::kBeta,
                     .rates = variable.family == ir::Family::kWishart || variable.family == ir::Family::kGamma,
                     .local = variable.type < ir::Type::kReal || variable.local,
                     .kept = variable.kept,
                     .recorded = block.recorded,
                     .sequential = block.sequential,
                     // The states of a count with no end are no components.
                     .selects = block.selects && !data.reaches.contains(block.variable),
                     .multiplies = block.multiplies,
                     .initialised = variable.initialised,
                     .needs_start = block.needs_start});
  }
  // A constraint can cut the states into islands, which only chains that start on different ones reveal.
  constexpr int kChainsUnderConstraints = 16;
  constexpr std::int64_t kDrawsForEachSweep = 64;
  const runtime::Sampling sampling{
      options.seed, program.constrained ? std::max(options.chains, kChainsUnderConstraints) : options.chains,
      options.effective_samples, options.sweeps,
      static_cast<int>(std::min(options.max_sweeps * kDrawsForEachSweep, kMostElements / 16))};
  runtime::Ending ending;
  WithStack([&] {
    kernel::Status status;
    runtime::Sweeper sweeper(*crew_.interface.mean_field, crew_.lead, std::move(plans), program.order, program.sampling,
                             status);
    if (status.repeats != kernel::Status::kNone) {
      throw UnsupportedError(source.graph.statements[status.repeats].where,
                             "for this data, one use of this statement reads the same random element twice",
                             "combine the two uses into one");
    }
    ending =
        program.sampling ? RunGibbs(crew_, sweeper, sampling, draws_) : RunVariational(sweeper, settings, options.seed);
    if (!widens || !ir::CanWiden(source.graph, program)) return;
    ending = Refit(sweeper, settings, options.seed, ending);
    if (ending.IsSlow()) ending.widening = Widen(sweeper);
  });
  return ending;
}

std::span<const double> Program::DrawsOf(int variable) const {
  const std::vector<ir::Block>& blocks = source.mean_field.blocks;
  return draws_.at(std::ranges::find(blocks, variable, &ir::Block::variable) - blocks.begin());
}

bool Program::RunWatchingRange(const kernel::Settings& settings, kernel::Status& status) {
  bool left_range = false;
  WithStack([&] { left_range = runtime::LeavesRange([&] { crew_.interface.run(crew_.lead, settings, status); }); });
  return left_range && source.has_weights;
}

}  // namespace modelc::detail
