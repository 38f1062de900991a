// The part of the engine that answers with samples.

#include "modelc/engine/engine_state.hpp"
#include "modelc/engine/particles.hpp"
#include "modelc/engine/stopwatch.hpp"

namespace modelc {

using detail::Deeply;
using detail::SampledSession;

void InferenceEngine::State::Validate(const std::shared_ptr<detail::Model>& model, const detail::NodePtr& query,
                                      Location where) {
  detail::RequireNoOpenBlock(where);
  Forget();
  Entry& entry = sessions_[{model.get(), detail::Purpose::kValidation}];
  entry.model = model;
  const auto never = [](const detail::Node& /*node*/) { return false; };
  try {
    std::shared_ptr<detail::Session>& session = entry.session;
    if (!session || session->ModelVersion() != model->version || !session->Watch() ||
        (query && session->Find(*query) == ir::kNone)) {
      session = MakeSession(*model, query, ir::Inference::kPropagation, never, never);
      session->Watch();
    }
    session->Bind();
  } catch (const UnsupportedError&) {  // NOLINT(bugprone-empty-catch): sampling needs no messages.
  }
}

SampledSession& InferenceEngine::State::SessionToSample(const detail::Subject& subject, Location where) {
  if (workshop.rehearsal != nullptr || workshop.options.catalogue)
    throw ExportError(where, "an exported model cannot be sampled by this algorithm",
                      "leave the algorithm out, or name EP, VMP or Gibbs sampling");
  if (serves_ && !sampled_session_) throw QueryError(where, "the filter has taken no step", "call Step first");
  if (serves_) return *sampled_session_;
  const bool is_current = sampled_session_ && sampled_session_->IsCurrent(*subject.model) &&
                          (!subject.node || sampled_session_->ground.Find(*subject.node) != ir::kNone);
  if (is_current) return *sampled_session_;
  sampled = nullptr;
  Validate(subject.model, subject.node, where);
  auto session = std::make_shared<SampledSession>(*subject.model, subject.node);
  Deeply([&] { session->ground.AddEvidence(); });
  return *(sampled_session_ = std::move(session));
}

void InferenceEngine::State::Serve(std::shared_ptr<SampledSession> step) {
  sampled = nullptr;
  sampled_session_ = std::move(step);
  samples_ = serves_ = true;
}

void InferenceEngine::State::ReportSampled(const InferenceReport& report) {
  reported_ = nullptr;
  const InferenceReport totals = std::exchange(workshop.report, report);
  workshop.report.programs = totals.programs;
  workshop.report.compilations = totals.compilations;
  workshop.report.runs = totals.runs;
}

std::size_t InferenceEngine::State::Sample(const detail::Subject& subject, Algorithm algorithm, Location where) {
  SampledSession& session = SessionToSample(subject, where);
  const bool is_answered = subject.node ? session.Recall(subject, where) != nullptr : session.evidence.has_value();
  if (!is_answered && serves_)
    throw QueryError(where, "the filter keeps no samples of this",
                     "make it a variable, with a definition, before the step");
  EngineOptions options = workshop.options;
  options.algorithm = algorithm;
  const auto sampler = [&](std::span<const ground::Term> asked) {
    const detail::Stopwatch stopwatch;
    ++workshop.report.runs;
    detail::Drawn drawn_now = detail::RunParticles(session.ground.sites, asked, options, where);
    drawn_now.report.run_seconds = stopwatch.Seconds();
    drawn_now.report.reason = "it was asked for by name";
    return drawn_now;
  };
  if (!subject.node && (algorithm == Algorithm::kParticleMetropolis || algorithm == Algorithm::kParticleGibbs))
    throw QueryError(where, "a Markov chain gives no evidence", "use Algorithm::kParticleFilter");
  if (!is_answered)
    Deeply([&] {
      session.Draw(subject.node ? std::vector{session.SliceOf(subject, where)} : std::vector<detail::Slice>(), sampler,
                   where);
    });
  sampled = subject.node ? session.Recall(subject, where) : nullptr;
  sampled_at = where;
  ReportSampled(sampled != nullptr ? sampled->report : session.evidence->report);
  return sampled != nullptr ? Locate(subject.term, sampled->layout, sampled->slice.variable, where).position : 0;
}

double InferenceEngine::State::LogEvidence(const std::shared_ptr<detail::Model>& model, Location where) {
  if (samples_) {
    Sample({nullptr, model, nullptr}, workshop.options.algorithm, where);
    return sampled_session_->evidence->log_evidence;
  }
  Answer(model, nullptr, nullptr, where);
  return latest->LogEvidence();
}

std::size_t InferenceEngine::AskForDraws(const detail::Handle& variable, Location where) {
  const Algorithm named = state_->workshop.options.algorithm;
  return state_->Sample(detail::SubjectOf(variable, where), named > Algorithm::kExact ? named : Algorithm::kAutomatic,
                        where);
}

}  // namespace modelc
