#include "modelc/csoft/questions.hpp"

#include <fmt/core.h>

#include <cmath>

namespace modelc::csoft {
namespace {

/// The plates that are round both, outermost first.
Refs SharedPlates(const Event& a, const Event& b) {
  Refs plates;
  for (std::size_t i = 0; i < std::min(a.turns.size(), b.turns.size()); ++i) {
    const Turn& turn = a.turns[i];
    if (turn != b.turns[i]) break;
    if (turn.index != nullptr) plates.push_back(turn.index);
  }
  return plates;
}

bool IsBranchInPlate(const Context* context) { return context->IsBranch() && !context->Plates().empty(); }

/// An element of an array that has the value wherever `context` reaches, and some value elsewhere.
Ref Hold(Graph& graph, Ref value, const Context* context) {
  const std::vector<const Context*> path = context->Path();
  const Context* scope = context;
  while (!scope->Plates().empty()) scope = scope->outer;
  const auto here = graph.Visit(context);
  if (std::ranges::none_of(path, IsBranchInPlate)) {
    const Ref kept = graph.Keep(value);
    if (scope->Encloses(kept->array->context) && !kept->partial &&
        (kept->needs.empty() || kept->array->context == context))
      return kept;
  }
  Array& array = graph.NewArray(value->kind, /*random=*/true);
  array.context = scope;
  array.length = value->length;
  const Ref element = graph.Element(array, array.dimensions);
  graph.Define(element, value);
  for (auto each = path.begin(); each != path.end() && value->IsScalar(); ++each) {
    if (!IsBranchInPlate(*each)) continue;
    const Context* other = graph.Branch((*each)->outer, (*each)->subject, !(*each)->holds);
    for (const Context* inner : std::span(each + 1, path.end()))
      other = inner->IsPlate() ? graph.Branch(other, inner->subject, true) : other;
    const auto elsewhere = graph.Visit(other);
    graph.Define(element, graph.Constant(value->kind, 0));
  }
  return element;
}

Question Prepare(Graph& graph, const Event& event) {
  const Statement& statement = event.statement;
  Question question{&event, statement.subject};
  if (!statement.subject->random) return question;
  const Scoped where(graph.where, statement.where);
  const auto here = graph.Visit(statement.context);
  if (const double low = graph.Bounds(statement.subject).low; statement.subject->kind == Kind::kInt && low < 0) {
    if (std::isinf(low))
      graph.RefuseGraph(fmt::format("'{}' has no known lower bound", *event.question),
                        "infer it as a double, or clamp it with std::max");
    question.lowest = static_cast<int>(low);
    question.element =
        graph.Subtract(question.element, graph.Constant(Kind::kInt, low, Mix(statement.subject->origin, 1)));
  }
  question.element = Hold(graph, question.element, statement.context);
  return question;
}

/// Whether each instance of these plates is a model of its own.
bool AreSeparate(const Refs& plates, Ref asked, const std::vector<const Event*>& seen) {
  Reach reach;
  reach.Add(asked);
  for (const Event* event : seen) reach.Add(event->statement);
  return std::ranges::all_of(reach.elements, [&](Ref element) {
    const auto starts = [&](const Refs& indices) {
      return indices.size() >= plates.size() && std::equal(plates.begin(), plates.end(), indices.begin());
    };
    return !element->array->random || (starts(element->arguments) && starts(element->array->dimensions));
  });
}

/// The statement, in those instances of the plates that come before the question's.
Statement UpToCutoff(Graph& graph, Statement statement, std::span<const Ref> plates, const std::vector<Array*>& cutoffs,
                     bool earlier) {
  Ref seen = graph.Truth(earlier);
  for (std::size_t i = plates.size(); i-- > 0;) {
    const Ref cutoff = graph.Element(*cutoffs[i], {});
    const Ref up_to = graph.Not(graph.Less(cutoff, plates[i]));
    seen = seen->IsLiteral(1) ? up_to
                              : graph.Select(graph.Less(plates[i], cutoff), graph.Truth(true), graph.And(up_to, seen));
  }
  if (!plates.empty()) statement.context = graph.Branch(statement.context, seen, true);
  return statement;
}

/// The statement, without the instances that come after the question of that number.
Statement SeenAfter(Graph& graph, const Event& event, int question) {
  constexpr Origin kSeen = 0x1B873593U;
  Statement statement = event.statement;
  const auto seen = std::ranges::upper_bound(event.stretches, question);
  if (seen == event.stretches.end()) return statement;
  const Ref count = graph.Constant(Kind::kInt, static_cast<double>(seen - event.stretches.begin()),
                                   Mix(kSeen, static_cast<Origin>(&event - graph.events.data())));
  statement.context = graph.Branch(statement.context, graph.Less(statement.context->Plates()[0], count), true);
  return statement;
}

bool IsEvidence(const Event& event) {
  return event.question == nullptr && event.statement.act != Statement::Act::kInitialise;
}

/// The most plates that the question shares with any evidence. The events of a plate lie side by side.
Refs PlatesWithEvidence(const Graph& graph, const Event& asking) {
  Refs plates;
  for (const std::ptrdiff_t step : {-1, 1}) {
    for (auto i = &asking - graph.events.data() + step; i >= 0 && i < std::ssize(graph.events); i += step) {
      const Refs shared = SharedPlates(graph.events[i], asking);
      if (shared.empty()) break;
      if (IsEvidence(graph.events[i]) && shared.size() > plates.size()) plates = shared;
    }
  }
  return plates;
}

/// The evidence that a question sees, where that grows with the turn of its plates.
struct Sight {
  Refs plates;
  std::vector<const Event*> seen;
};

std::optional<Sight> GrowingSight(const Graph& graph, const Event& asking, Ref asked) {
  Sight sight{asked->random ? PlatesWithEvidence(graph, asking) : Refs(), {}};
  if (sight.plates.empty()) return std::nullopt;
  for (const Event& event : graph.events) {
    const bool is_later = &event > &asking;
    if (is_later && SharedPlates(event, asking).empty()) break;
    if (IsEvidence(event)) sight.seen.push_back(&event);
  }
  return AreSeparate(sight.plates, asked, sight.seen) ? std::nullopt : std::optional(std::move(sight));
}

/// Makes the round of a question that shares plates with statements, if it needs one of its own.
std::optional<Round> Filter(Graph& graph, const Question& question, int number) {
  const Event& asking = *question.event;
  const std::optional<Sight> sight = GrowingSight(graph, asking, question.element);
  if (!sight) return std::nullopt;
  const auto& [plates, seen] = *sight;
  Round round{{question}, {}, {}};
  for (std::size_t i = 0; i < plates.size(); ++i)
    round.cutoffs.emplace_back(&graph.NewArray(Kind::kInt, /*random=*/false))->name = "turn";
  for (const Event* event : seen)
    round.statements.push_back(UpToCutoff(graph, SeenAfter(graph, *event, number), SharedPlates(*event, asking),
                                          round.cutoffs, event < &asking));
  return round;
}

}  // namespace

std::vector<Array*> Round::Asked() const {
  std::vector<Array*> asked;
  for (const Question& question : questions) {
    if (question.element->random) asked.push_back(question.element->array);
  }
  std::ranges::sort(asked, {}, &Array::serial);
  asked.erase(std::ranges::unique(asked).begin(), asked.end());
  return asked;
}

bool Round::IsAnswered() const {
  const auto has_answers = [](const Question& question) { return question.event->answers != nullptr; };
  return std::ranges::any_of(questions, has_answers) && std::ranges::all_of(questions, [&](const Question& question) {
           return has_answers(question) || !question.element->random;
         });
}

Filtering::Filtering(Graph& graph) {
  std::unordered_set<int> loops;  // The outermost ones that hold evidence.
  for (const Event& event : graph.events) {
    if (IsEvidence(event) && !event.turns.empty()) loops.insert(event.turns[0].loop);
  }
  for (Event& event : graph.events) {
    const Ref subject = event.statement.subject;
    if (event.question == nullptr || !subject->random || event.turns.empty() || !loops.contains(event.turns[0].loop))
      continue;
    const std::optional<Sight> sight = GrowingSight(graph, event, subject);
    if (!sight && event.turns[0].index != nullptr) continue;
    questions.push_back(&event);
    runs += sight ? graph.host.LayoutOf(sight->plates).Count() : 1;
  }
}

void ForEachRound(Graph& graph, const std::function<void(const Round&)>& visit) {
  Round round;
  const auto finish = [&] {
    if (!round.questions.empty()) visit(round);
    round.questions.clear();
  };
  std::vector<std::pair<const Event*, std::size_t>> rerolled;  // With its place among the statements.
  int questions = 0;
  for (const Event& event : graph.events) {
    if (event.question == nullptr) {
      finish();
      if (!event.stretches.empty()) rerolled.emplace_back(&event, round.statements.size());
      round.statements.push_back(event.statement);
      continue;
    }
    for (const auto& [plate, place] : rerolled) {
      const Context* context = SeenAfter(graph, *plate, questions).context;
      if (context != round.statements[place].context) finish();
      round.statements[place].context = context;
    }
    const Question question = Prepare(graph, event);
    if (const std::optional<Round> own = Filter(graph, question, questions++)) {
      finish();
      visit(*own);
    } else {
      round.questions.push_back(question);
    }
  }
  finish();
}

}  // namespace modelc::csoft
