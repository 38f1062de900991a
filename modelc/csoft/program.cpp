#include <fmt/core.h>

#include <sstream>

#include "modelc/csoft/across_ranks.hpp"
#include "modelc/csoft/forward/forward_pass.hpp"
#include "modelc/csoft/inputs.hpp"
#include "modelc/csoft/interpreter.hpp"
#include "modelc/csoft/questions.hpp"
#include "modelc/csoft/reroll.hpp"
#include "modelc/csoft/split.hpp"
#include "modelc/engine/permanent.hpp"
#include "modelc/engine/rehearsal.hpp"
#include "modelc/sampling/choose.hpp"

namespace modelc::csoft {
namespace {

int SharedLoops(const Event& a, const Event& b) {
  return static_cast<int>(std::ranges::mismatch(a.turns, b.turns).in1 - a.turns.begin());
}

/// Exporting has to meet the programs that any other data would need.
bool AllowsForwardPass(const EngineOptions& options) {
  return (options.algorithm == Algorithm::kAutomatic || options.algorithm == Algorithm::kExact) &&
         options.sweeps == 0 && dynamic_cast<const detail::Rehearsal*>(options.catalogue.get()) == nullptr;
}

}  // namespace

struct Program::State {
  Syntax syntax;
  EngineOptions options;
  InferenceEngine engine;
  std::optional<SamplingReport> sampled = std::nullopt;
  std::unique_ptr<sampling::Machine> streamed = nullptr;
  std::optional<sampling::Stream> stream = std::nullopt;
  std::vector<Location> places = {};    // NOLINT(readability-redundant-member-init)
  Functions functions = {};             // NOLINT(readability-redundant-member-init)
  std::vector<BuiltModel> models = {};  // NOLINT(readability-redundant-member-init): the last run's, by round.

  std::size_t last_round = 0;

  void Interpret(Graph& graph, const Inputs& inputs) const {
    Deeply([&] {
      try {
        Interpreter(syntax, places, graph).RunModel(BindInputs(graph, syntax, inputs, !options.catalogue));
      } catch (const CannotSplit& error) {
        // What reads a column knows only the place of its parameter.
        throw CannotSplit(graph.where, error.Cause(), error.Fix());
      }
      JoinBounds(graph);
      Reroll(graph);
    });
  }

  /// The last run's model of that round if it has the same structure, so that the engine need not compile it again.
  BuiltModel& Adopt(std::size_t round, BuiltModel fresh, Location where) {
    constexpr std::size_t kMostKept = 16;
    last_round = round = std::min(round, kMostKept);
    if (models.size() <= round) models.resize(round + 1);
    BuiltModel& kept = models[round];
    if (kept.IsLike(fresh)) {
      kept.Fill(fresh, where);
    } else {
      kept = std::move(fresh);
      kept.Fill(kept, where);
    }
    return kept;
  }
};

Program::Program(std::string_view translation, EngineOptions options)
    : state_(std::make_unique<State>(State{ReadSyntax(translation), options, InferenceEngine(std::move(options))})) {
  Syntax& syntax = state_->syntax;
  std::vector<const char*> names;
  names.reserve(syntax.files.size());
  for (const SourceFile& file : syntax.files) names.push_back(detail::Permanent(file.name));
  for (const Place& place : syntax.places) {
    Location& where = state_->places.emplace_back();
    where.file = names.at(place.file);
    where.line = place.line;
    where.column = place.column;
  }
  for (std::size_t i = 0; i < syntax.parameters.size(); ++i)
    syntax.parameters[i].where = state_->places.at(syntax.parameter_places[i]);
}

Program::Program(Program&& other) noexcept = default;
Program& Program::operator=(Program&& other) noexcept = default;
Program::~Program() = default;

const std::vector<Parameter>& Program::Parameters() const { return state_->syntax.parameters; }

std::vector<std::string> Program::Files() const {
  std::vector<std::string> names;
  for (const SourceFile& file : state_->syntax.files) names.push_back(file.name);
  return names;
}

Inputs Program::ExampleInputs() const { return MakeUpInputs(Parameters()); }

std::vector<AnyVariable> Program::Parts() const {
  std::vector<AnyVariable> parts;
  if (state_->sampled || state_->models.empty()) return parts;
  for (const detail::Handle& part : state_->models[state_->last_round].Parts()) {
    if (!part.anchors[0]->Resolve()->records.empty()) parts.emplace_back(Variable<bool>(part));
  }
  return parts;
}

const SamplingReport* Program::Sampling() const { return state_->sampled ? &*state_->sampled : nullptr; }

std::vector<Series> Program::Run(const Inputs& inputs) {
  State& state = *state_;
  state.sampled.reset();
  const EngineOptions& options = state.options;
  const bool chooses = options.algorithm == Algorithm::kAutomatic && options.sweeps == 0 && !options.catalogue;
  if (!chooses && !sampling::RunsParticles(options.algorithm)) return RunCompiled(inputs);
  const auto on_batch = [&](std::int64_t done, std::int64_t total) {
    if (on_progress) on_progress({"sampling", static_cast<std::size_t>(done), static_cast<std::size_t>(total)});
  };
  const sampling::Job job{state.syntax, state.places, inputs, options, on_batch};
  return sampling::Choose(job, [&](bool may_give_way) { return RunCompiled(inputs, {}, may_give_way); }, state.sampled);
}

std::vector<Series> Program::Run(const Inputs& inputs, const Ranks& ranks) {
  if (ranks.Count() == 1) return Run(inputs);
  state_->sampled.reset();
  std::vector<Series> results;
  ranks.Together([&] {
    RequireOptionsForRanks(state_->options);
    try {
      results = RunCompiled(inputs, ranks);
    } catch (const NoFixedGraph& error) {
      RefuseSplit(error.Where(), error.Cause(), error.Fix());
    }
  });
  return results;
}

std::vector<Series> Program::Feed(const Inputs& row, const Inputs& fixed) {
  State& state = *state_;
  if (!state.streamed || state.streamed->Fed() == 0) {
    Inputs inputs = fixed;
    for (const auto& [name, element] : row) inputs[name] = ListOf(element);
    auto machine = std::make_unique<sampling::Machine>(state.syntax, state.places, inputs);
    machine->OpenStreams(row);
    state.stream = sampling::Stream(*machine, state.options);
    state.streamed = std::move(machine);
  }
  state.streamed->Feed(row);
  try {
    sampling::Answer answer = state.stream->Step(*state.streamed);
    state.sampled = std::move(answer.report);
    return std::move(answer.results);
  } catch (const Error&) {
    state.streamed->TakeBack();
    throw;
  }
}

std::vector<Series> Program::RunCompiled(const Inputs& inputs, const Ranks& ranks, bool may_give_way) {
  constexpr std::size_t kFewRuns = 4;
  constexpr std::size_t kFewSlowRuns = 2;
  constexpr std::size_t kMostIteratedRuns = 1500;  // They take time in the square of their number.
  constexpr std::size_t kManyRuns = 16;
  if (on_progress) on_progress({"running the model", 0, 0});
  Graph graph;
  if (!Parameters().empty()) graph.where = Parameters()[0].where;
  if (ranks.Count() > 1) BeginSplit(graph, inputs, ranks);
  state_->Interpret(graph, inputs);
  for (const NoPlate& loop : graph.unrolled) {
    if (on_unrolled) on_unrolled(loop.where, loop.cause);
  }

  std::size_t runs = 0;  // That filtering needs of the engine.
  if (ranks.Count() == 1 && AllowsForwardPass(state_->options)) {
    Deeply([&] {
      const Filtering filtering(graph);
      if (filtering.runs > kFewRuns && !AnswerInOnePass(graph, filtering.questions)) runs = filtering.runs;
    });
  }
  const auto questions = static_cast<std::size_t>(std::ranges::count_if(graph.events, &Event::question));
  Progress progress{"inferring", 0, std::max(runs, questions)};
  Location asking;
  std::size_t slow = 0;
  const std::function<void()> on_step = [&] {
    if (progress.done > 0) {
      const InferenceReport& report = state_->engine.Report();
      slow += report.effective_samples > 0 || (runs > kMostIteratedRuns && !report.exact) ? 1 : 0;
    }
    // The first turns have little data, so they may be sampled where the rest will not be.
    if (may_give_way && slow > kFewSlowRuns && 2 * slow > progress.done && progress.done + kManyRuns < runs)
      throw sampling::SampledInTurns(asking, "each turn of this loop would be inferred afresh",
                                     "use a particle filter");
    progress.total = std::max(progress.total, progress.done + 1);
    if (on_progress) on_progress(progress);
    ++progress.done;
  };
  std::function<void(const Series&)> on_inferred;
  if (on_answer) on_inferred = [&](const Series& series) { on_answer(state_->engine, {&series, 1}); };

  std::vector<Series> results;
  const Event* previous = nullptr;
  std::size_t rounds = 0;
  ForEachRound(graph, [&](const Round& round) {
    asking = round.questions[0].event->statement.where;
    std::vector<Series> answers;
    if (TouchesRows(graph, round)) {
      answers = AnswerAcrossRanks(graph, round, state_->options, state_->functions);
    } else if (ranks.Rank() == 0) {
      // The forward pass needs no model. A few are kept all the same, to be shown and checked.
      const bool is_last = results.size() + round.questions.size() == questions;
      const bool needs_model = !round.IsAnswered() || is_last || (on_answer && !round.cutoffs.empty());
      const std::vector<Array*> asked = needs_model ? round.Asked() : std::vector<Array*>();
      BuiltModel fresh;
      if (!asked.empty()) Deeply([&] { fresh = Lowering::Run(graph, round.statements, asked, state_->functions); });
      const BuiltModel& model = state_->Adopt(rounds++, std::move(fresh), asking);
      answers = Answer(graph, round, model, state_->engine, on_step, on_inferred);
    }
    for (std::size_t i = 0; i < answers.size(); ++i) {
      const Event* event = round.questions[i].event;
      if (previous != nullptr) answers[i].shared_loops = SharedLoops(*event, *previous);
      previous = event;
    }
    std::ranges::move(answers, std::back_inserter(results));
  });
  return results;
}

std::string Program::Render(const Error& error) const {
  const Location& where = error.Where();
  const auto file = std::ranges::find(state_->syntax.files, where.file, &SourceFile::name);
  if (file == state_->syntax.files.end() || where.column <= 0) return error.what();
  std::istringstream text(file->text);
  std::string line;
  for (int i = 0; i < where.line; ++i) std::getline(text, line);
  if (line.ends_with('\r')) line.pop_back();
  std::string indent;
  for (const char byte : std::string_view(line).substr(0, where.column - 1)) {
    if ((static_cast<unsigned char>(byte) & 0xC0U) != 0x80U)
      indent += byte == '\t' ? '\t' : ' ';  // One for each character.
  }
  const std::string& cause = error.Cause();
  const std::size_t note = std::min(cause.find('\n'), cause.size());
  return fmt::format("{}:{}:{}: error: {}\n{:5} | {}\n      | {}^{}\nfix: {}", where.file, where.line, where.column,
                     cause.substr(0, note), where.line, line, indent, cause.substr(note), error.Fix());
}

}  // namespace modelc::csoft
