// Reads the engine's posteriors into series.

#include "modelc/csoft/forms.hpp"
#include "modelc/csoft/questions.hpp"
#include "modelc/engine/flat_reader.hpp"

namespace modelc::csoft {
namespace {

using Variances = detail::FlatReader::Variances;

bool IsDirichlet(Ref vector) {
  if (vector->Is(Op::kSelect)) return IsDirichlet((*vector)[1]) || IsDirichlet((*vector)[2]);
  if (!vector->Is(Op::kElement) || vector->array->definitions.empty()) return false;
  const Statement& definition = vector->array->definitions[0];
  if (definition.distribution != nullptr) return definition.distribution->name.starts_with("Dirichlet");
  const Ref value = definition.arguments[0];
  return (value->serial < vector->serial || value->array != vector->array) && IsDirichlet(value);
}

Names NamesOf(Graph& graph, const Question& question, const Turn& turn) {
  Names names = turn.index != nullptr && graph.labels.contains(turn.index) ? graph.labels[turn.index] : nullptr;
  if (const auto keys = graph.turn_names.find(turn.loop); keys != graph.turn_names.end()) return keys->second;
  const Ref subject = question.event->statement.subject;
  for (std::size_t i = 0; subject->Is(Op::kElement) && i < subject->arguments.size(); ++i) {
    const bool indexes =
        turn.index != nullptr ? (*subject)[i] == turn.index : (*subject)[i]->IsLiteral(static_cast<double>(turn.first));
    if (indexes && subject->array->labels[i]) names = subject->array->labels[i];
  }
  return names;
}

std::vector<const Context*> KnownBranches(const Context* context) {
  std::vector<const Context*> branches = context->Path();
  std::erase_if(branches, [](const Context* each) { return each->IsPlate() || each->subject->random; });
  return branches;
}

class Reader {
 public:
  Reader(Graph& graph, const Round& round, const BuiltModel& model, InferenceEngine& engine,
         const std::function<void()>& on_step)
      : graph_(graph),
        host_(graph.host),
        round_(round),
        model_(model),
        engine_(engine),
        on_step_(on_step),
        asked_(round.Asked()),
        is_answered_(round.IsAnswered()) {}

  Series Read(const Question& question) {
    const Event& event = *question.event;
    const Ref element = question.element;
    Series series{.name = *event.question, .where = event.statement.where, .lowest = question.lowest};
    for (const Turn& turn : event.turns) series.names.push_back(NamesOf(graph_, question, turn));
    if (event.answers && is_answered_) {
      TakeAnswers(question, series);
      return series;
    }
    if (element->kind == Kind::kBool) {
      series.posteriors = Collect<Bernoulli>(question, series);
    } else if (element->kind == Kind::kReal || !element->random) {
      series.posteriors = Collect<Gaussian>(question, series);
    } else if (element->kind == Kind::kInt) {
      series.posteriors = Collect<Discrete>(question, series);
    } else if (element->kind == Kind::kMatrix) {
      series.posteriors = Collect<Wishart>(question, series);
    } else if (IsDirichlet(element)) {
      series.posteriors = Collect<Dirichlet>(question, series);
    } else {
      series.posteriors = Collect<VectorGaussian>(question, series);
    }
    series.report = element->random ? reports_[element->array] : InferenceReport{.exact = true, .converged = true};
    const bool has_concentration = std::holds_alternative<std::vector<Dirichlet>>(series.posteriors) ||
                                   std::holds_alternative<std::vector<Wishart>>(series.posteriors);
    if (has_concentration && !series.report.exact && round_.cutoffs.empty()) {
      Series spare;
      series.variances = Collect<Variances>(question, spare);
      if (std::ranges::all_of(series.variances, &Variances::empty)) series.variances.clear();
    }
    if (series.report.samples > 0 && element->IsScalar() && round_.cutoffs.empty()) {
      Series spare;
      series.samples = Collect<WeightedSample>(question, spare);
      for (WeightedSample& sample : series.samples) {
        for (double& value : sample.values) value += series.lowest;
      }
    }
    return series;
  }

  /// Has the engine answer for the turn that its model is at.
  void Repeat(const Question& question, const Series& series) {
    std::visit([&]<typename Posterior>(const std::vector<Posterior>& /*all*/) { Ask<Posterior>(question); },
               series.posteriors);
  }

 private:
  /// Notes the indices of each instance of the question, and visits it.
  template <typename Visit>
  void ForEachInstance(const Event& event, const Refs& plates, Series& series, const Visit& visit) {
    const std::vector<const Context*> branches = KnownBranches(event.statement.context);
    host_.ForEach(plates, [&] {
      if (!host_.Takes(branches)) return;
      for (const Turn& turn : event.turns)
        series.indices.push_back(
            static_cast<int>(static_cast<double>(turn.first) + (turn.index != nullptr ? turn.index->held : 0)));
      visit();
    });
  }

  void TakeAnswers(const Question& question, Series& series) {
    series.posteriors = std::move(*question.event->answers);
    series.report = {.algorithm = Algorithm::kExact,
                     .exact = true,
                     .converged = true,
                     .reason = "one pass carries the joint posterior from turn to turn"};
    const Refs plates = question.event->statement.context->Plates();
    std::size_t left = std::visit([](const auto& all) { return all.size(); }, series.posteriors);
    ForEachInstance(*question.event, plates, series, [&] {
      if (--left == 0) MoveCutoffs(plates);
    });
  }

  template <typename Posterior>
  std::vector<Posterior> Ask(const Question& question) {
    const auto position =
        std::ranges::lower_bound(asked_, question.element->array->serial, {}, &Array::serial) - asked_.begin();
    if (!std::is_same_v<Posterior, WeightedSample> && !std::is_same_v<Posterior, Variances>) on_step_();
    std::vector<Posterior> all =
        detail::FlatReader::Infer<Posterior>(engine_, model_.asked[position], question.event->statement.where);
    reports_[question.element->array] = engine_.Report();
    return all;
  }

  template <typename Posterior>
  Posterior Known(Ref value) {
    if constexpr (std::is_same_v<Posterior, Bernoulli>) {
      return Bernoulli::PointMass(host_.Evaluate(value) != 0);
    } else if constexpr (std::is_same_v<Posterior, Gaussian>) {
      return {Unchecked(), host_.Evaluate(value), 0};
    } else {
      return {};
    }
  }

  template <typename Posterior>
  std::vector<Posterior>& Recall(const Array* array) {
    if constexpr (std::is_same_v<Posterior, WeightedSample>) {
      return samples_[array];
    } else if constexpr (std::is_same_v<Posterior, Variances>) {
      return variances_[array];
    } else {
      return std::get<std::vector<Posterior>>(read_.try_emplace(array, std::vector<Posterior>()).first->second);
    }
  }

  /// Moves the cutoffs to this turn. Returns whether they were elsewhere.
  bool MoveCutoffs(const Refs& plates) {
    std::vector<double> turn(round_.cutoffs.size());
    for (std::size_t i = 0; i < turn.size(); ++i) turn[i] = plates[i]->held;
    if (turn == turn_) return false;
    turn_ = turn;
    for (const BuiltModel::Slot& slot : model_.slots) {
      const auto cutoff = std::ranges::find(round_.cutoffs, slot.array);
      if (cutoff != round_.cutoffs.end())
        ObserveNumber(slot.data, turn[cutoff - round_.cutoffs.begin()], slot.array->where);
    }
    return true;
  }

  /// Where the posteriors begin in a flat array, if they lie side by side in it and need no indices.
  std::optional<std::size_t> RunOf(const Question& question) const {
    const std::vector<Turn>& turns = question.event->turns;
    const Ref element = question.element;
    if (turns.size() != 1 || turns[0].index == nullptr || turns[0].first != 0 || !round_.cutoffs.empty() ||
        question.event->statement.context->depth != 1 || !element->random || element->arguments.size() != 1)
      return std::nullopt;
    if ((turns[0].index == host_.split.index) != (element->array->dimensions[0] == host_.split.index))
      return std::nullopt;
    const Linear offset = Difference((*element)[0], turns[0].index);
    const bool inside = offset.constant >= 0 &&
                        offset.constant + turns[0].index->length->value <= element->array->dimensions[0]->length->value;
    return offset.terms.empty() && inside ? std::optional(static_cast<std::size_t>(offset.constant)) : std::nullopt;
  }

  template <typename Posterior>
  std::vector<Posterior> Collect(const Question& question, Series& series) {
    const Event& event = *question.event;
    const Ref element = question.element;
    if (const std::optional<std::size_t> first = RunOf(question)) {
      std::vector<Posterior> all = Ask<Posterior>(question);
      all.erase(all.begin(), all.begin() + static_cast<std::ptrdiff_t>(*first));
      all.resize(host_.CountOf(event.turns[0].index));
      return all;
    }
    const Refs plates = event.statement.context->Plates();
    const Layout layout = element->random ? host_.LayoutOf(element->array->dimensions) : Layout();
    const bool whole = element->random && KnownBranches(event.statement.context).empty() && round_.cutoffs.empty() &&
                       element->arguments == plates && element->array->dimensions == plates;
    std::vector<Posterior> posteriors;
    std::vector<Posterior>& all = Recall<Posterior>(element->array);
    ForEachInstance(event, plates, series, [&] {
      if (whole) return;
      if (!element->random) return posteriors.push_back(Known<Posterior>(element));
      if (MoveCutoffs(plates) || all.empty()) all = Ask<Posterior>(question);
      posteriors.push_back(all[host_.Position(element, layout)]);
    });
    if (!element->random) read_.erase(element->array);
    return whole ? Ask<Posterior>(question) : posteriors;
  }

  Graph& graph_;
  Host& host_;
  const Round& round_;
  const BuiltModel& model_;
  InferenceEngine& engine_;
  const std::function<void()>& on_step_;
  std::vector<Array*> asked_;
  bool is_answered_;
  std::vector<double> turn_;
  std::unordered_map<const Array*, InferenceReport> reports_;
  std::unordered_map<const Array*, Posteriors> read_;
  std::unordered_map<const Array*, std::vector<WeightedSample>> samples_;
  std::unordered_map<const Array*, std::vector<Variances>> variances_;
};

}  // namespace

std::vector<Series> Answer(Graph& graph, const Round& round, const BuiltModel& model, InferenceEngine& engine,
                           const std::function<void()>& on_step,
                           const std::function<void(const Series&)>& on_inferred) {
  const Location where = round.questions.empty() ? Location() : round.questions[0].event->statement.where;
  const bool is_answered = round.IsAnswered();
  for (const detail::Handle& part : model.unasked) {
    try {
      if (round.cutoffs.empty() && !is_answered) engine.LogEvidence(Variable<bool>(part), where);
    } catch (const UnsupportedError&) {  // NOLINT(bugprone-empty-catch): it has no bearing on the answers.
    }
  }
  Reader reader(graph, round, model, engine, on_step);
  std::vector<Series> answers;
  answers.reserve(round.questions.size());
  for (const Question& question : round.questions) {
    answers.push_back(reader.Read(question));
    if (!question.element->random || !on_inferred) continue;
    if (is_answered && (model.asked.empty() || answers.back().indices.empty())) continue;
    if (is_answered) reader.Repeat(question, answers.back());
    on_inferred(answers.back());
  }
  return answers;
}

}  // namespace modelc::csoft
