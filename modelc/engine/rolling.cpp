// The part of the engine that answers for long runs of scalar statements as it would for plates.

#include "modelc/engine/engine_state.hpp"
#include "modelc/model/rolled_model.hpp"

namespace modelc {

void InferenceEngine::State::Rolling(const detail::Subject& subject,
                                     const std::function<void(const detail::Subject&)>& ask) {
  // An exported program must not depend on which of its numbers are equal.
  if (subject.model->records.size() < detail::RolledModel::kFewestStatements || workshop.options.catalogue || serves_)
    return ask(subject);
  Entry& entry = sessions_[{subject.model.get(), detail::Purpose::kRolling}];
  entry.model = subject.model;
  if (!entry.rolled || !entry.rolled->Refresh(*subject.model))
    entry.rolled = std::make_shared<detail::RolledModel>(*subject.model);
  const std::shared_ptr<detail::RolledModel> rolled = entry.rolled;
  if (!rolled->model) return ask(subject);
  detail::Subject stand_in{subject.node, rolled->model, subject.term};
  if (subject.node) {
    const detail::Term whole{.variable = subject.node};
    const detail::Term* const found = rolled->Find(whole);
    // An observed real or boolean needs no model. An integer's says how many states it has.
    if (found == nullptr && subject.node->data.observed && subject.node->kind != detail::Kind::kInt)
      return ask({subject.node, std::make_shared<detail::Model>(detail::Model{.version = detail::NextSerial()}),
                  subject.term});
    if (found == nullptr) return ask(subject);
    if (found != &whole) stand_in = {found->variable, rolled->model, found};
  }
  try {
    ask(stand_in);
  } catch (const ConvergenceError&) {
    throw;  // It would be the same, after a long compilation.
  } catch (const CompilerError&) {
    throw;
  } catch (const FileError&) {
    throw;
  } catch (const ContradictionError&) {
    constexpr std::size_t kMostCompiled = 1000;
    if (subject.model->records.size() > kMostCompiled) throw;
    ask(subject);
  } catch (const Error&) {
    ask(subject);  // Its errors have the user's names.
  }
}

}  // namespace modelc
