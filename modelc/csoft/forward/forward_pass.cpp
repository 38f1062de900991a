#include "modelc/csoft/forward/forward_pass.hpp"

#include "modelc/csoft/forms.hpp"
#include "modelc/csoft/forward/belief.hpp"

namespace modelc::csoft {
namespace {

using Step = Timeline::Step;

template <typename Posterior>
void Put(Posteriors& answers, std::size_t position, Posterior posterior) {
  if (!std::holds_alternative<std::vector<Posterior>>(answers)) {
    if (!std::visit([](const auto& all) { return all.empty(); }, answers)) throw NoForwardPass{};
    answers = std::vector<Posterior>();
  }
  auto& all = std::get<std::vector<Posterior>>(answers);
  if (all.size() <= position) all.resize(position + 1);
  all[position] = std::move(posterior);
}

std::unordered_map<const Event*, Posteriors> Run(Graph& graph, Timeline& timeline) {
  const std::unique_ptr<Belief> table = MakeTableBelief(graph, timeline);
  const std::unique_ptr<Belief> gaussian = MakeGaussianBelief(graph, timeline);
  const std::unique_ptr<Belief> conjugate = MakeConjugateBelief(graph, timeline);
  const auto belief_for = [&](const Step& first) -> Belief& {
    if (first.question != nullptr || first.target < 0 || first.statement->subject->IsDiscrete()) return *table;
    const Distribution* form = first.statement->distribution;
    return form == nullptr || form->name.find("Gaussian") != std::string_view::npos ? *gaussian : *conjugate;
  };
  std::unordered_map<const Event*, Posteriors> answers;
  for (const std::vector<const Step*>& part : timeline.Parts()) {
    Belief& belief = belief_for(*part[0]);
    belief.Clear();
    for (const Step* step : part) {
      timeline.At(*step, [&] {
        if (step->question == nullptr) return belief.Take(*step);
        std::visit([&](auto posterior) { Put(answers[step->question], step->target, std::move(posterior)); },
                   belief.Answer(*step));
      });
    }
  }
  return answers;
}

}  // namespace

Value EvaluateWhole(Host& host, Ref expr) {
  if (expr->IsScalar()) return Value::Number(expr->kind, host.Evaluate(expr), 0);
  if (expr->Is(Op::kSelect)) return EvaluateWhole(host, (*expr)[host.Evaluate((*expr)[0]) != 0 ? 1 : 2]);
  if (!expr->Is(Op::kEach)) throw NoForwardPass{};
  std::vector<Value> entries;
  host.ForEachEntry(expr, [&] { entries.push_back(EvaluateWhole(host, (*expr)[2])); });
  return Value::Make(Tag::kItems, std::move(entries));
}

void RequireNoGate(const Statement& statement) {
  for (const Context* each = statement.context; each->depth > 0; each = each->outer) {
    if (each->subject->random) throw NoForwardPass{};
  }
}

bool AnswerInOnePass(Graph& graph, std::span<Event* const> questions) {
  try {
    Timeline timeline(graph, questions);
    std::unordered_map<const Event*, Posteriors> answers = Run(graph, timeline);
    for (Event* question : questions) question->answers = std::make_shared<Posteriors>(std::move(answers[question]));
    return true;
  } catch (const NoForwardPass&) {
    return false;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace modelc::csoft
