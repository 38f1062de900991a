#include "modelc/engine/engine_state.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "modelc/engine/rehearsal.hpp"

namespace modelc {

using detail::IsNameable;
using detail::Model;
using detail::Never;
using detail::Node;
using detail::NodePtr;
using detail::Purpose;
using detail::Session;
using ir::Inference;

namespace {

/// In the order of Inference.
constexpr std::array kAlgorithms{Algorithm::kExpectationPropagation, Algorithm::kMaxProduct,
                                 Algorithm::kVariationalMessagePassing, Algorithm::kGibbsSampling};
constexpr std::array kSpellings{"kExpectationPropagation", "kMaxProduct", "kVariationalMessagePassing",
                                "kGibbsSampling"};
constexpr std::array kGeneral{Inference::kPropagation, Inference::kVariational, Inference::kGibbs};

bool IsDiscrete(const Node& node) { return TypeOf(node.kind) < ir::Type::kReal; }

}  // namespace

const char* detail::NameOf(Algorithm algorithm) {
  constexpr std::array kNames{"automatic",
                              "expectation propagation",
                              "joint expectation propagation",
                              "belief propagation",
                              "variational message passing",
                              "Gibbs sampling",
                              "max-product",
                              "quadrature",
                              "variable elimination",
                              "rejection sampling",
                              "importance sampling",
                              "a bootstrap particle filter",
                              "an auxiliary particle filter",
                              "an alive particle filter",
                              "a Rao-Blackwellised particle filter",
                              "particle marginal Metropolis-Hastings",
                              "particle Gibbs",
                              "the No-U-Turn sampler",
                              "tempered sequential Monte Carlo",
                              "Metropolis sampling from Laplace's approximation"};
  return kNames[static_cast<std::size_t>(algorithm)];
}

InferenceEngine::State::State(EngineOptions options)
    : workshop{std::move(options), {}, {}},
      samples_(workshop.options.algorithm > Algorithm::kExact),
      chooses_(detail::LeavesChoiceToEngine(workshop.options)) {
  workshop.rehearsal = dynamic_cast<detail::Rehearsal*>(workshop.options.catalogue.get());
}

void InferenceEngine::State::Recall(const Model& model) {
  other_.reset();
  const auto found = sessions_.find({&model, Purpose::kMarginals});
  latest = found == sessions_.end() ? nullptr : found->second.session;
}

// Every variable that the user can still name is computed, so that the next question needs no new run. If one that
// nobody has asked for is at fault, the question is answered without them.
int InferenceEngine::State::Reopen(const std::shared_ptr<Model>& model, const NodePtr& query, const detail::Term* term,
                                   Location where) {
  detail::RequireNoOpenBlock(where);
  const std::shared_ptr<Session> before = std::exchange(latest, nullptr);
  Forget();
  // Questions may go back and forth between a session with predictions and an exact one without.
  const auto is_current = [&](const std::shared_ptr<Session>& session) {
    return session && session->ModelVersion() == model->version;
  };
  const auto spare = sessions_.find({model.get(), Purpose::kSpare});
  if (spare != sessions_.end() && is_current(before) && is_current(spare->second.session) &&
      spare->second.session->Watch()) {
    const int variable = query ? spare->second.session->Find(*query) : ir::kNone;
    if ((!query || variable != ir::kNone) && !spare->second.session->Slights(query.get())) {
      sessions_[{model.get(), Purpose::kMarginals}].session = latest = std::exchange(spare->second.session, before);
      Solve(*latest, variable, term, where);
      return variable;
    }
  }
  if (is_current(before) && before->Slights(query.get())) {
    sessions_[{model.get(), Purpose::kSpare}] = {model, before};
  } else if (spare != sessions_.end()) {
    sessions_.erase(spare);
  }
  const auto asked = [&](const Node& node) { return before && before->Asked(node); };
  const Algorithm algorithm = workshop.options.algorithm;
  const auto named =
      static_cast<Inference>((std::ranges::find(kAlgorithms, algorithm) - kAlgorithms.begin()) % kAlgorithms.size());
  std::optional<UnsupportedError> refusal;
  passed_over_.clear();
  for (const Inference inference :
       algorithm == Algorithm::kAutomatic ? std::span<const Inference>(kGeneral) : std::span(&named, 1)) {
    try {
      try {
        return Open(model, query, term, inference, IsNameable, asked, where);
      } catch (const CompilerError&) {
        throw;
      } catch (const detail::SamplingIsQuicker&) {
        throw;
      } catch (const ContradictionError&) {
        throw;
      } catch (const Error& error) {
        if (!spare_marginals_) throw;
        try {
          return Open(model, query, term, inference, Never, asked, where);
        } catch (const ExportError&) {
          // No program was exported to get round faulty data, and saying so would hide the fault.
          if (dynamic_cast<const UnsupportedError*>(&error) != nullptr) throw;
        }
        throw;
      }
    } catch (const UnsupportedError& error) {
      if (!refusal) refusal = error;
      passed_over_ += fmt::format("{}{} cannot handle {}: {}", passed_over_.empty() ? "" : "; ",
                                  detail::NameOf(kAlgorithms[static_cast<std::size_t>(inference)]),
                                  error.Where().Short(), error.Cause());
    }
  }
  if (algorithm == Algorithm::kAutomatic) throw UnsupportedError(*refusal);
  const std::string others = Alternatives(*model, query);
  throw UnsupportedError(
      refusal->Where(), fmt::format("{} cannot handle this model: {}", detail::NameOf(algorithm), refusal->Cause()),
      others.empty() ? refusal->Fix()
                     : fmt::format("use {}{}{}", others, refusal->Fix().empty() ? "" : ", or ", refusal->Fix()));
}

/// The other algorithms that have messages for the model.
std::string InferenceEngine::State::Alternatives(const Model& model, const NodePtr& query) const {
  std::vector<std::string> names;
  for (const Inference inference : kGeneral) {
    detail::Workshop trial{{.algorithm = kAlgorithms[static_cast<std::size_t>(inference)]}, {}, {}};
    if (trial.options.algorithm == workshop.options.algorithm || (!query && inference == Inference::kGibbs)) continue;
    try {
      Session session(TakeSnapshot(model, query), model.version, inference, trial);
      session.Bind();
      session.Generate();
      names.push_back(fmt::format("Algorithm::{}", kSpellings[static_cast<std::size_t>(inference)]));
    } catch (const Error&) {
      continue;
    }
  }
  return fmt::format("{}", fmt::join(names, " or "));
}

std::shared_ptr<Session> InferenceEngine::State::MakeSession(const Model& model, const NodePtr& query,
                                                             Inference inference, const Keep& keep, const Keep& asked) {
  detail::Snapshot snapshot = TakeSnapshot(model, query, keep);
  spare_marginals_ = false;
  for (std::size_t id = 0; id < snapshot.nodes.size(); ++id) {
    ir::Variable& variable = snapshot.graph.variables[id];
    variable.queried |= variable.kept && asked(*snapshot.nodes[id]);
    spare_marginals_ |= variable.kept && snapshot.nodes[id] != query;
  }
  return std::make_shared<Session>(std::move(snapshot), model.version, inference, workshop);
}

int InferenceEngine::State::Open(const std::shared_ptr<Model>& model, const NodePtr& query, const detail::Term* term,
                                 Inference inference, const Keep& keep, const Keep& asked, Location where) {
  std::shared_ptr<Session> session = MakeSession(*model, query, inference, keep, asked);
  // A prediction that nobody has asked for must not cost the question its exact answer.
  if (session->OnlyPredictionsBarElimination()) {
    const auto alike = [&](const Node& node) {
      return query && keep(node) && IsDiscrete(node) == IsDiscrete(*query) &&
             (IsDiscrete(node) || session->IsInformed(node));
    };
    std::shared_ptr<Session> narrower = MakeSession(*model, query, inference, alike, asked);
    narrower->Watch();
    narrower->Bind();
    session->SettleFor(query.get());
    if (narrower->NeedsElimination(query ? narrower->Find(*query) : ir::kNone)) session = std::move(narrower);
    spare_marginals_ = true;
  }
  const int variable = query ? session->Find(*query) : ir::kNone;
  if (query && variable == ir::kNone) throw InternalError(Describe(*query) + " was dropped from its model");
  session->Watch();
  session->passed_over = passed_over_;
  if (chooses_ && inference == Inference::kPropagation) WeighCost(session, where);
  Solve(*session, variable, term, where);
  sessions_[{model.get(), Purpose::kMarginals}] = {model, latest = std::move(session)};
  return variable;
}

Session& InferenceEngine::State::SessionFor(Purpose purpose, std::span<const detail::Subject> subjects,
                                            Location where) {
  detail::RequireNoOpenBlock(where);
  Forget();
  const std::shared_ptr<Model>& model = subjects[0].model;
  const NodePtr& query = subjects[0].node;
  Entry& entry = sessions_[{model.get(), purpose}];
  entry.model = model;
  const auto holds = [&](const detail::Subject& subject) { return entry.session->Find(*subject.node) != ir::kNone; };
  if (!entry.session || entry.session->ModelVersion() != model->version || !entry.session->Watch() ||
      !std::ranges::all_of(subjects, holds)) {
    const auto asked = [&](const Node& node) {
      return std::ranges::any_of(subjects, [&](const detail::Subject& subject) { return subject.node.get() == &node; });
    };
    // With every variable of the query's kind in one session, their draws belong together.
    const auto alike = [&](const Node& node) {
      return asked(node) || (IsNameable(node) && IsDiscrete(node) == IsDiscrete(*query));
    };
    const Inference inference = purpose == Purpose::kBest ? Inference::kMaxProduct : Inference::kPropagation;
    entry.session = MakeSession(*model, query, inference, alike, asked);
    if (!entry.session->CanEliminate()) entry.session = MakeSession(*model, query, inference, asked, asked);
    entry.session->Watch();
  }
  other_ = entry.session;
  other_->Bind();
  return *other_;
}

void InferenceEngine::State::ReportExact() {
  reported_ = nullptr;
  sampled = nullptr;
  InferenceReport& report = workshop.report;
  report.samples = 0;
  report.log_evidence_error = 0;
  report.algorithm = Algorithm::kExact;
  report.exact = report.converged = true;
  report.sweeps = report.lanes = 1;
  report.distance = report.effective_samples = report.r_hat = 0;
}

void InferenceEngine::State::Solve(Session& session, int variable, const detail::Term* term, Location where) {
  reported_ = nullptr;
  session.Bind();
  const ir::FactorGraph& graph = session.Bound().graph;
  InferenceReport& report = workshop.report;
  sampled = nullptr;
  report.samples = 0;
  report.log_evidence_error = 0;
  if (variable != ir::kNone && !graph.variables[variable].IsRandom()) {
    report.exact = report.converged = true;
    report.sweeps = 0;
    return;
  }
  if (workshop.rehearsal != nullptr) return session.Rehearse(variable, where);
  if (session.NeedsElimination(variable) &&
      session.Eliminate(variable == ir::kNone ? detail::Slice() : Locate(term, session, variable, where).slice, where))
    return ReportExact();
  try {
    session.Solve(/*evidence=*/variable == ir::kNone, where);
  } catch (const ContradictionError&) {
    may_have_erred_ = !session.CanEliminate() && session.IsSmall();
    throw;
  }
  const kernel::Status& status = session.RunStatus();
  if (status.iterated && session.Reconsider()) return Solve(session, variable, term, where);

  const ir::GeneratedSource& source = session.CurrentProgram()->source;
  const Inference inference = session.Method();
  report.algorithm = workshop.options.algorithm;
  if (report.algorithm == Algorithm::kAutomatic || inference == Inference::kMaxProduct) {
    const bool plain = inference == Inference::kPropagation && source.projects == ir::kNone;
    report.algorithm = plain ? Algorithm::kBeliefPropagation : kAlgorithms[static_cast<std::size_t>(inference)];
  }
  if (session.IsJoint()) report.algorithm = Algorithm::kJointPropagation;
  if (session.IsIntegrated()) report.algorithm = Algorithm::kQuadrature;
  report.lanes = source.lanes;
  const runtime::Ending& ending = session.Ending();
  report.effective_samples = ending.effective_samples;
  report.r_hat = ending.r_hat;
  if (inference >= Inference::kVariational) {
    report.exact = false;
    report.converged = ending.kind == runtime::Ending::Kind::kConverged;
    report.sweeps = ending.sweeps;
    report.distance = ending.distance;
    return;
  }
  report.exact = !status.iterated && (variable == ir::kNone || graph.variables[variable].exact);
  if (report.exact) reported_ = &session;
  report.converged = status.settled;
  report.sweeps = status.sweeps;
  report.distance = status.distance;
}

/// Drops the sessions of models that are gone, often enough that they never outnumber the others by much.
void InferenceEngine::State::Forget() {
  if (sessions_.size() < next_sweep_) return;
  std::erase_if(sessions_, [](const auto& entry) {
    const std::shared_ptr<Model> model = entry.second.model.lock();
    return !model || model->merged_into;
  });
  next_sweep_ = sessions_.size() + sessions_.size() / 8;
}

}  // namespace modelc
