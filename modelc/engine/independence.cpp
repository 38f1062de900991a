// Independence, as the graph of a model's elements shows it for the data.

#include <algorithm>

#include "modelc/engine/engine_state.hpp"
#include "modelc/runtime/exact/separation.hpp"

namespace modelc {
namespace {

using detail::Index;
using detail::Subject;

class Grounder {
 public:
  explicit Grounder(detail::BoundData& data) : data_(data), graph_(data.graph), firsts_(graph_.variables.size()) {
    for (const int id : data.Used()) {
      if (!graph_.variables[id].IsRandom()) continue;
      firsts_[id] = dependence.variables;
      dependence.variables += static_cast<int>(data.LayoutOf(id).count);
    }
    for (const ir::Statement& statement : graph_.statements) {
      if (!graph_.Derives(statement)) Add(statement);
    }
  }

  void Append(detail::Slice slice, std::vector<int>& numbers) const {
    if (!graph_.variables[slice.variable].IsRandom()) return;
    for (Index position = slice.first; position < slice.end; ++position)
      numbers.push_back(firsts_[slice.variable] + static_cast<int>(position));
  }

  runtime::Dependence dependence;
  std::vector<int> observed;

 private:
  int NumberOf(const ir::Expr& element) { return firsts_[element.Id()] + static_cast<int>(data_.Position(element)); }

  void Add(const ir::Statement& statement) {
    const bool reduces = statement.kind == ir::Statement::Kind::kReduce;
    const bool pins = statement.kind == ir::Statement::Kind::kAssign && graph_.IsKnown(statement.target) &&
                      graph_.IsRandom(statement.arguments[0]) && ThroughLastGate(statement.context) == 0;
    const ir::Expr child = statement.draws ? statement.target[0] : statement.target;
    const bool defines = (statement.defines || statement.draws) && graph_.IsRandom(child);
    std::vector<ir::Expr> members = reduces ? graph_.RandomIn(statement.target) : graph_.RandomIn(statement);
    for (const ir::Expr& selector : ExprsOf(statement.context, ir::Region::Kind::kGate)) members.push_back(selector);
    const ir::Context terms{ir::Plate(statement.range)};
    data_.Walk(statement.context, statement.where, [&] {
      if (pins) observed.push_back(NumberOf(statement.arguments[0]));
      for (const ir::Expr& member : members) dependence.factors.numbers.push_back(NumberOf(member));
      if (reduces && graph_.IsRandom(statement.arguments[0]))
        data_.Walk(terms, statement.where,
                   [&] { dependence.factors.numbers.push_back(NumberOf(statement.arguments[0])); });
      dependence.factors.End();
      dependence.children.push_back(defines ? NumberOf(child) : runtime::Dependence::kNone);
    });
  }

  detail::BoundData& data_;
  const ir::FactorGraph& graph_;
  std::vector<int> firsts_;
};

}  // namespace

bool InferenceEngine::IsIndependent(const AnyVariable& a, const AnyVariable& b, const std::vector<AnyVariable>& given,
                                    Location where) {
  detail::RequireNoOpenBlock(where);
  std::vector<Subject> subjects{detail::SubjectOf(a.handle, where), detail::SubjectOf(b.handle, where)};
  for (const AnyVariable& variable : given) subjects.push_back(detail::SubjectOf(variable.handle, where));
  for (Subject& subject : subjects) subject.model = detail::Anchor{subject.model}.Resolve();
  const std::shared_ptr<detail::Model> model = subjects[0].model;
  if (subjects[1].model != model) return true;
  std::erase_if(subjects, [&](const Subject& subject) { return subject.model != model; });

  detail::Snapshot snapshot = TakeSnapshot(*model, subjects[0].node);
  for (const Subject& subject : subjects) {
    ir::Variable& variable = snapshot.graph.variables[snapshot.ids.at(subject.node.get())];
    variable.kept = variable.queried = variable.opaque = true;
  }
  detail::Session session(std::move(snapshot), model->version, ir::Inference::kPropagation, state_->workshop);
  session.Watch();
  session.Bind();
  Grounder grounder(session.Bound());
  std::vector<int> sides[2];
  for (std::size_t i = 0; i < subjects.size(); ++i)
    grounder.Append(Locate(subjects[i].term, session, session.Find(*subjects[i].node), where).slice,
                    i < 2 ? sides[i] : grounder.observed);
  return AreSeparated(grounder.dependence, sides[0], sides[1], grounder.observed);
}

}  // namespace modelc
