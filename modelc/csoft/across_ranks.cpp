#include "modelc/csoft/across_ranks.hpp"

#include <fmt/core.h>

#include <list>
#include <numeric>
#include <set>

#include "modelc/csoft/interpreter.hpp"
#include "modelc/csoft/split.hpp"
#include "modelc/engine/engine_state.hpp"
#include "modelc/engine/flat_reader.hpp"
#include "modelc/model/ledger.hpp"
#include "modelc/ranks/packing.hpp"

namespace modelc::csoft {
namespace {

/// The tolerance of the rounds, and that of each rank's own iteration, as multiples of the engine's.
constexpr double kOuterTolerance = 1000;
constexpr double kInnerTolerance = 0.01;

constexpr std::size_t kPilotRows = 10'000;
constexpr double kPilotTolerance = 1e-4;

BuiltModel Lower(Graph& graph, const Round& round, std::span<Array* const> asked, Functions& functions,
                 const Cut* cut) {
  BuiltModel model;
  Deeply([&] { model = Lowering::Run(graph, round.statements, asked, functions, cut); });
  return model;
}

BuiltModel Build(Graph& graph, const Round& round, Functions& functions, const Cut* cut, Location where) {
  BuiltModel model = Lower(graph, round, round.Asked(), functions, cut);
  model.Fill(model, where);
  return model;
}

/// Has rank 0 fit the whole model to rows from all over the data, as a guess at the shared variables. A rank's own rows
/// may be all of one kind, and would lead a mixture to another fixed point.
void RunPilot(Graph& graph, const Round& round, const Cut& cut, const std::vector<AnyShared>& shared,
              EngineOptions options, Functions& functions) {
  const Split& split = graph.host.split;
  const Location where = round.questions[0].event->statement.where;
  std::vector<Array*> asked(cut.shared.size());
  std::ranges::transform(cut.shared, asked.begin(), &Cut::Variable::array);
  BuiltModel pilot = Lower(graph, round, asked, functions, nullptr);

  const std::size_t count = std::min(kPilotRows, split.Total());
  std::vector<std::size_t> rows;
  Rng rng(options.seed);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t first = i * split.Total() / count;
    rows.push_back(first + rng() % ((i + 1) * split.Total() / count - first));
  }
  std::list<Scoped<Column>> samples;
  std::set<const Array*> sampled;
  for (const BuiltModel::Slot& slot : pilot.slots) {
    const Array* array = slot.array;
    if (array != nullptr && !array->dimensions.empty() && array->dimensions[0] == split.index &&
        sampled.insert(array).second)
      samples.emplace_back(*array->column, GatherRows(split, *array->column, rows));
  }
  if (split.ranks.Rank() > 0 || !pilot.rows) return;
  try {
    detail::Resize(*pilot.rows, std::ssize(rows), where);
    pilot.Fill(pilot, where);
    options.tolerance = std::max(options.tolerance, kPilotTolerance);
    InferenceEngine engine(options);
    for (std::size_t i = 0; i < shared.size(); ++i) shared[i].Accounts().Guess(engine, pilot.asked[i], where);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the rounds do without a guess, and meet any real fault.
  }
}

/// Why the default engine would pass over that kind of inference for some part of the model, if it would.
std::optional<UnsupportedError> FindRefusal(const BuiltModel& model, ir::Inference inference) try {
  for (const detail::Handle& part : model.Parts()) {
    detail::Workshop workshop{};
    const detail::Model& records = *part.anchors[0]->Resolve();
    detail::Session session(TakeSnapshot(records, nullptr, detail::IsNameable), records.version, inference, workshop);
    session.Bind();
    session.Generate();
  }
  return std::nullopt;
} catch (const UnsupportedError& error) {
  return error;
}

Algorithm ChooseAlgorithm(const BuiltModel& whole, const Ranks& ranks) {
  if (ranks.Max(FindRefusal(whole, ir::Inference::kPropagation) ? 1 : 0) == 0)
    return Algorithm::kExpectationPropagation;
  if (const auto refusal = FindRefusal(whole, ir::Inference::kVariational))
    RefuseSplit(refusal->Where(), "ranks need EP or VMP, and " + refusal->Cause(), "state it in another way");
  return Algorithm::kVariationalMessagePassing;
}

class SharedByRanks : public AnyShared {
 public:
  template <typename D>
  SharedByRanks(const BuiltModel::Shared& handles, const detail::Flat<D>& priors, Location where)
      : AnyShared(detail::Ledgers<D>::Open(handles.variable, handles.prior, Read<D>, where)) {
    detail::Ledgers<D>::SetPrior(Accounts(), priors, where);
  }

 private:
  template <typename D>
  static detail::Flat<D> Read(InferenceEngine& engine, const detail::Handle& variable, Location where) {
    return {{}, detail::FlatReader::Infer<D>(engine, variable, where)};
  }
};

/// Puts the posteriors in the order of their indices, as they are already unless a loop is round that over the rows.
void Sort(Series& series) {
  const std::size_t depth = series.names.size();
  const auto index = [&](std::size_t i) { return std::span(series.indices).subspan(i * depth, depth); };
  std::vector<std::size_t> order(series.indices.size() / depth);
  std::iota(order.begin(), order.end(), 0);
  const auto precedes = [&](std::size_t a, std::size_t b) {
    return std::ranges::lexicographical_compare(index(a), index(b));
  };
  if (std::ranges::is_sorted(order, precedes)) return;
  std::ranges::sort(order, precedes);
  std::vector<int> indices;
  for (const std::size_t i : order) std::ranges::copy(index(i), std::back_inserter(indices));
  series.indices = std::move(indices);
  const auto permute = [&]<typename D>(std::vector<D>& posteriors) {
    std::vector<D> sorted;
    sorted.reserve(order.size());
    for (const std::size_t i : order) sorted.push_back(std::move(posteriors[i]));
    posteriors = std::move(sorted);
  };
  std::visit(permute, series.posteriors);
}

void GatherSeries(const Ranks& ranks, Series& series) {
  std::visit([&](auto& posteriors) { posteriors = ranks.Gather(posteriors); }, series.posteriors);
  for (const std::string& part : ranks.Collect(detail::Packed(std::exchange(series.indices, {}))))
    std::ranges::copy(detail::Unpacked<std::vector<int>>(part), std::back_inserter(series.indices));
  Sort(series);
}

/// The statements and the questions in the plate over the rows.
Round RowsOf(const Split& split, Round round) {
  std::erase_if(round.statements, [&](const Statement& statement) { return !split.IsInside(statement.context); });
  std::erase_if(round.questions, [&](const Question& each) { return !split.IsInside(each.event->statement.context); });
  return round;
}

}  // namespace

void RequireOptionsForRanks(const EngineOptions& options) {
  const Algorithm algorithm = options.algorithm;
  if (options.sweeps > 0) {
    throw UnsupportedError({}, "ranks cannot run a set number of sweeps",
                           "leave the number out, or run without mpirun");
  }
  if (algorithm != Algorithm::kAutomatic && algorithm != Algorithm::kExpectationPropagation &&
      algorithm != Algorithm::kBeliefPropagation && algorithm != Algorithm::kVariationalMessagePassing) {
    throw UnsupportedError(
        {}, "ranks cannot run this algorithm",
        "use Algorithm::kExpectationPropagation or Algorithm::kVariationalMessagePassing, or run without mpirun");
  }
}

bool TouchesRows(const Graph& graph, const Round& round) {
  if (graph.host.split.index == nullptr) return false;
  const Round rows = RowsOf(graph.host.split, round);
  return !rows.statements.empty() || !rows.questions.empty();
}

std::vector<Series> AnswerAcrossRanks(Graph& graph, const Round& round, EngineOptions options, Functions& functions) {
  const Split& split = graph.host.split;
  const Ranks& ranks = split.ranks;
  const Location where = round.questions[0].event->statement.where;
  if (!round.cutoffs.empty()) RefuseSplit(where, "this infer sees only the rows before it", "call it after the loop");
  if (options.algorithm == Algorithm::kAutomatic)
    options.algorithm = ChooseAlgorithm(Build(graph, round, functions, nullptr, where), ranks);

  const Round rows = RowsOf(split, round);
  std::vector<Statement> readers = rows.statements;
  for (const Question& question : rows.questions)
    readers.push_back({Statement::Act::kConstrain, question.event->statement.context, question.element});
  const Cut cut = FindCut(graph, readers, options.algorithm == Algorithm::kVariationalMessagePassing);
  const Round& own = ranks.Rank() == 0 ? round : rows;
  const BuiltModel model = Build(graph, own, functions, &cut, where);

  std::vector<AnyShared> shared;
  for (std::size_t i = 0; i < cut.shared.size(); ++i) {
    const auto share = [&](const auto& priors) { shared.push_back(SharedByRanks(model.shared[i], priors, where)); };
    std::visit(share, cut.shared[i].priors);
  }
  options.widen = false;  // A rank's message is its posterior over its prior.
  // One file holds the rounds, and not the runs that a rank makes on its own.
  const std::string checkpoint = std::exchange(options.checkpoint, "");
  if (!shared.empty()) {
    RunPilot(graph, round, cut, shared, options, functions);
    options.checkpoint = checkpoint;
  }
  const BatchOptions batches{options.tolerance * kOuterTolerance, options.max_sweeps, false, {}, ranks};
  if (!shared.empty()) options.tolerance *= kInnerTolerance;
  InferenceEngine engine(std::move(options));
  BatchReport report;
  if (!shared.empty()) report = TrainInBatches(engine, 1, [](int /*batch*/) {}, shared, batches, where);
  detail::FlatReader::StateOf(engine).workshop.options.checkpoint.clear();

  std::vector<Series> answers = Answer(graph, own, model, engine, [] {}, nullptr);
  for (std::size_t i = 0; i < answers.size(); ++i) {
    InferenceReport& how = answers[i].report;
    if (split.IsInside(own.questions[i].event->statement.context)) {
      GatherSeries(ranks, answers[i]);
      how.exact = ranks.Max(how.exact ? 0 : 1) == 0;
    }
    if (shared.empty() || !own.questions[i].element->random) continue;
    how.exact = false;
    how.sweeps = report.rounds;
    how.distance = report.distance;
    how.reason = fmt::format("{} ranks passed messages to what their rows share", ranks.Count());
  }
  if (ranks.Rank() > 0) answers.clear();
  return answers;
}

}  // namespace modelc::csoft
