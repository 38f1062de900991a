#include "modelc/csoft/forward/timeline.hpp"

#include <boost/pending/disjoint_sets.hpp>

namespace modelc::csoft {
namespace {

/// Shared parts are walked once for each path to them.
constexpr int kLargestExpression = 4096;
constexpr std::size_t kMostVariables = 1 << 30;

bool IsQuestion(const Event& event) { return event.question != nullptr; }

}  // namespace

Timeline::Timeline(Graph& graph, std::span<Event* const> questions) : host_(graph.host) {
  for (const Event* question : questions) instances_[question] = 0;
  for (const Event& event : graph.events) {
    if (!event.stretches.empty()) rerolled_.push_back({&event});
  }
  const Event& last = *questions.back();
  const auto end =
      std::find_if(graph.events.begin() + (&last - graph.events.data()), graph.events.end(), [&](const Event& event) {
        return event.stretches.empty() && (event.turns.empty() || event.turns[0].loop != last.turns[0].loop);
      });
  Walk({graph.events.begin(), end}, 0);
  while (!steps_.empty() && steps_.back().question == nullptr) steps_.pop_back();

  std::vector<bool> read_later(definitions_.size());
  for (std::size_t i = steps_.empty() ? 0 : steps_.back().end_read; i-- > 0;) {
    reads_[i].is_last = !read_later[reads_[i].variable];
    read_later[reads_[i].variable] = true;
  }
}

std::vector<std::vector<const Timeline::Step*>> Timeline::Parts() const {
  // Steps that touch no variable make a part of their own.
  const std::size_t none = definitions_.size();
  const auto some_variable = [&](const Step& step) -> std::size_t {
    if (step.question == nullptr && step.target >= 0) return step.target;
    return ReadsOf(step).empty() ? none : ReadsOf(step)[0].variable;
  };
  boost::disjoint_sets_with_storage<> sets(none + 1);
  for (const Step& step : steps_) {
    for (const Read& read : ReadsOf(step)) sets.union_set(static_cast<std::size_t>(read.variable), some_variable(step));
  }
  std::unordered_map<std::size_t, std::size_t> numbers;
  std::vector<std::vector<const Step*>> parts;
  for (const Step& step : steps_) {
    const auto [entry, added] = numbers.try_emplace(sets.find_set(some_variable(step)), parts.size());
    (added ? parts.emplace_back() : parts[entry->second]).push_back(&step);
  }
  return parts;
}

// The events lie in one instance of the first `depth` loops.
void Timeline::Walk(std::span<const Event> events, std::size_t depth) {
  int questions = 0;
  for (auto first = events.begin(), end = first; first != events.end(); first = end) {
    ++end;
    if (!first->stretches.empty()) continue;
    if (depth == 0) CatchUp(questions);
    std::size_t level = depth;
    while (level < first->turns.size() && first->turns[level].index == nullptr) ++level;
    if (level == first->turns.size()) {
      Visit(*first);
    } else {
      const Turn& turn = first->turns[level];
      while (end != events.end() && end->turns.size() > level && end->turns[level] == turn) ++end;
      const Context* plate = first->statement.context;
      while (plate->subject != turn.index) plate = plate->outer;
      if (Reaches(plate)) host_.ForEach({&turn.index, 1}, [&] { Walk({first, end}, level + 1); });
    }
    questions += static_cast<int>(std::count_if(first, end, IsQuestion));
  }
}

void Timeline::CatchUp(int questions) {
  for (auto& [event, done] : rerolled_) {
    for (; done < event->stretches.size() && event->stretches[done] <= questions; ++done) {
      const Host::Pin index(host_, event->statement.context->Plates()[0]);
      index.Set(static_cast<double>(done));
      Visit(*event);
    }
  }
}

void Timeline::Visit(const Event& event) {
  if (event.statement.act == Statement::Act::kInitialise) return;
  const auto asked = instances_.find(&event);
  if ((IsQuestion(event) && asked == instances_.end()) || !Reaches(event.statement.context)) return;
  IsQuestion(event) ? AddStep(event.statement, &event, asked->second++) : AddStep(event.statement, nullptr, -1);
}

// A chain may be as long as the data, so this does not recurse.
void Timeline::AddStep(const Statement& statement, const Event* question, int target) {
  std::vector<Waiting> waiting;
  waiting.push_back(Prepare(statement, question, target));
  while (!waiting.empty()) {
    auto& [step, reads, seen] = waiting.back();
    if (seen == reads.size()) {
      step.first_read = reads_.size();
      reads_.insert(reads_.end(), reads.begin(), reads.end());
      step.end_read = reads_.size();
      steps_.push_back(step);
      waiting.pop_back();
      continue;
    }
    const int variable = reads[seen++].variable;
    if (defined_[variable]) continue;
    defined_[variable] = true;
    const Definition definition = definitions_[variable];
    if (definition.statement == nullptr) throw NoForwardPass{};
    At(definition.statement->context, definition.first_turn,
       [&] { waiting.push_back(Prepare(*definition.statement, nullptr, variable)); });
  }
}

Timeline::Waiting Timeline::Prepare(const Statement& statement, const Event* question, int target) {
  std::vector<Read> reads;
  bool varies = false;
  for (const Context* each = statement.context; each->depth > 0; each = each->outer) {
    if (each->subject->random) varies |= FindReads(each->subject, reads);
  }
  if (question != nullptr || target < 0) varies |= FindReads(statement.subject, reads);
  for (const Ref argument : statement.arguments) varies |= FindReads(argument, reads);
  return {{&statement, question, target, varies, NoteTurns(statement.context)}, std::move(reads)};
}

bool Timeline::FindReads(Ref expr, std::vector<Read>& reads) {
  if (!expr->random) return std::ranges::any_of(expr->free, [](Ref index) { return index->Is(Op::kIndex); });
  if (expr->size > kLargestExpression) throw NoForwardPass{};
  if (expr->Is(Op::kElement) && expr->array->random) {
    reads.push_back({expr, VariableOf(expr)});
    return false;
  }
  if (expr->Is(Op::kSelect) && !(*expr)[0]->random) {
    FindReads((*expr)[host_.Evaluate((*expr)[0]) != 0 ? 1 : 2], reads);
    return true;
  }
  bool varies = false;
  if (expr->Is(Op::kEach)) {
    varies = FindReads((*expr)[1], reads);
    host_.ForEachEntry(expr, [&] { varies |= FindReads((*expr)[2], reads); });
  } else {
    for (const Ref argument : expr->arguments) varies |= FindReads(argument, reads);
  }
  return varies;
}

int Timeline::VariableOf(Ref element) {
  if (std::ranges::any_of(element->arguments, &Expr::random)) throw NoForwardPass{};
  if (!placed_.contains(element->array)) Place(*element->array);
  const Placed& placed = placed_.at(element->array);
  return placed.first + static_cast<int>(host_.Position(element, placed.layout)) * EntriesOf(element);
}

void Timeline::Place(const Array& array) {
  if (array.definitions.empty()) throw NoForwardPass{};
  const Placed& placed = placed_[&array] = {host_.LayoutOf(array.dimensions), static_cast<int>(definitions_.size())};
  const std::size_t end = placed.first + placed.layout.Count() * EntriesOf(array.definitions[0].subject);
  if (end > kMostVariables) throw NoForwardPass{};
  definitions_.resize(end);
  defined_.resize(end);
  for (const Statement& statement : array.definitions) {
    host_.ForEach(statement.context->Plates(), [&] {
      if (!Reaches(statement.context)) return;
      Definition& definition = definitions_[VariableOf(statement.subject)];
      if (definition.statement != nullptr) throw NoForwardPass{};  // It has one in each case of a gate.
      definition = {&statement, NoteTurns(statement.context)};
    });
  }
}

bool Timeline::Reaches(const Context* context) {
  if (context->depth == 0) return true;
  return Reaches(context->outer) && (context->IsPlate() || context->subject->random || host_.Takes({&context, 1}));
}

std::size_t Timeline::NoteTurns(const Context* context) {
  const std::size_t first = turns_.size();
  for (; context->depth > 0; context = context->outer) {
    if (context->IsPlate()) turns_.push_back(static_cast<int>(context->subject->held));
  }
  return first;
}

void Timeline::At(const Context* context, std::size_t first_turn, const std::function<void()>& work) {
  while (context->IsBranch()) context = context->outer;
  if (context->depth == 0) return work();
  const Host::Pin index(host_, context->subject);
  index.Set(turns_[first_turn]);
  At(context->outer, first_turn + 1, work);
}

}  // namespace modelc::csoft
