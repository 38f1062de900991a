// The part of the engine that answers with samples.

#include "modelc/engine/engine_state.hpp"
#include "modelc/engine/particles.hpp"
#include "modelc/runtime/stopwatch.hpp"

namespace modelc {

using detail::Deeply;
using detail::SampledSession;

namespace {

constexpr double kMostWork = SampledSession::kMostWork;

detail::Drawn Run(SampledSession& session, std::span<const ground::Term> asked, bool evidence, EngineOptions options,
                  Location where) {
  const bool chooses = options.algorithm == Algorithm::kAutomatic;
  if (!sampling::RunsParticles(options.algorithm) && !session.fallback) {
    try {
      density::Posterior& posterior = session.PosteriorBy(options, where);
      const density::Effort effort{options.effective_samples, chooses ? kMostWork : 100 * kMostWork};
      return evidence ? posterior.Evidence(effort, where) : posterior.Sample(asked, effort, where);
    } catch (const UnsupportedError&) {
      if (!chooses) throw;
    }
  }
  if (chooses) options.algorithm = Algorithm::kParticleFilter;
  if (evidence && options.algorithm >= Algorithm::kParticleMetropolis)
    throw QueryError(where, "a Markov chain gives no evidence", "use Algorithm::kParticleFilter");
  detail::Drawn drawn =
      detail::RunParticles(session.ground.sites, asked, options, chooses ? kMostWork : ground::kInfinity, where);
  session.fallback = !evidence;
  return drawn;
}

}  // namespace

const detail::Session* InferenceEngine::State::Validate(const std::shared_ptr<detail::Model>& model,
                                                        const detail::NodePtr& query, Location where) {
  detail::RequireNoOpenBlock(where);
  Forget();
  Entry& entry = sessions_[{model.get(), detail::Purpose::kValidation}];
  entry.model = model;
  try {
    std::shared_ptr<detail::Session>& session = entry.session;
    if (!session || session->ModelVersion() != model->version || !session->Watch() ||
        (query && session->Find(*query) == ir::kNone)) {
      session = MakeSession(*model, query, ir::Inference::kPropagation, detail::Never, detail::Never);
      session->Watch();
    }
    session->Bind();
    return session.get();
  } catch (const UnsupportedError&) {
    return nullptr;  // Sampling needs no messages.
  } catch (const detail::NegativePart&) {
    if (!chooses_ && !samples_) throw;
    return nullptr;
  }
}

bool InferenceEngine::State::IsReplaced(const detail::Model& model) {
  replaced_ = sampled_session_ && !sampled_session_->reason.empty();
  return replaced_ && sampled_session_->IsCurrent(model);
}

bool InferenceEngine::State::IsSampled(const detail::Subject& subject, Location where) {
  if (samples_ || !IsReplaced(*subject.model)) return samples_;
  SampledSession& session = *sampled_session_;
  return session.answers_all || (subject.node && HasSamplesFor(subject) && session.Recall(subject, where) != nullptr);
}

bool InferenceEngine::State::HasSamplesFor(const detail::Subject& subject) const {
  return sampled_session_ && sampled_session_->IsCurrent(*subject.model) &&
         (!subject.node || sampled_session_->ground.Find(*subject.node) != ir::kNone);
}

SampledSession& InferenceEngine::State::SessionToSample(const detail::Subject& subject, Location where,
                                                        std::span<const detail::Node* const> unnamed) {
  if (workshop.rehearsal != nullptr || workshop.options.catalogue)
    throw ExportError(where, "an exported model cannot be sampled by this algorithm",
                      "leave the algorithm out, or name EP, VMP or Gibbs sampling");
  if (serves_ && !sampled_session_) throw QueryError(where, "the filter has taken no step", "call Step first");
  if (serves_) return *sampled_session_;
  if (HasSamplesFor(subject)) return *sampled_session_;
  sampled = nullptr;
  Validate(subject.model, subject.node, where);
  auto session = std::make_shared<SampledSession>(*subject.model, subject.node, SampledSession::kMostTerms, unnamed);
  Deeply([&] { session->ground.AddEvidence(); });
  if (IsReplaced(*subject.model)) session->reason = sampled_session_->reason;
  return *(sampled_session_ = std::move(session));
}

void InferenceEngine::State::Serve(std::shared_ptr<SampledSession> step) {
  sampled = nullptr;
  sampled_session_ = std::move(step);
  samples_ = serves_ = true;
}

std::vector<PassDump> InferenceEngine::State::Passes() const {
  if (Shown() != nullptr) return Shown()->Passes();
  if (!sampled_session_) return {};
  return {{"coalesce", Print(sampled_session_->ground.snapshot.graph)}};
}

void InferenceEngine::State::ReportSampled(const InferenceReport& report) {
  reported_ = nullptr;
  const InferenceReport totals = std::exchange(workshop.report, report);
  workshop.report.programs = totals.programs;
  workshop.report.compilations = totals.compilations;
  workshop.report.runs = totals.runs;
}

detail::Sampler InferenceEngine::State::SamplerOf(SampledSession& session, bool evidence, Location where) {
  return [this, &session, evidence, where](std::span<const ground::Term> asked) {
    EngineOptions options = workshop.options;
    if (options.algorithm <= Algorithm::kExact) options.algorithm = Algorithm::kAutomatic;
    const Stopwatch stopwatch;
    ++workshop.report.runs;
    detail::Drawn result = Run(session, asked, evidence, options, where);
    result.report.run_seconds = stopwatch.Seconds();
    result.report.reason = samples_ ? "it was asked for by name" : session.reason;
    if (result.report.reason.empty()) result.report.reason = "samples were asked for";
    return result;
  };
}

std::size_t InferenceEngine::State::Sample(const detail::Subject& subject, Location where) {
  SampledSession& session = SessionToSample(subject, where);
  const bool is_answered = subject.node ? session.Recall(subject, where) != nullptr : session.evidence.has_value();
  if (!is_answered && serves_)
    throw QueryError(where, "the filter keeps no samples of this",
                     "make it a variable, with a definition, before the step");
  const detail::Sampler sampler = SamplerOf(session, !subject.node, where);
  session.checks_tails = !samples_;
  if (!is_answered)
    Deeply([&] {
      session.Keep(session.Draw(
          subject.node ? std::vector{session.SliceOf(subject, where)} : std::vector<detail::Slice>(), sampler, where));
    });
  sampled = subject.node ? session.Recall(subject, where) : nullptr;
  sampled_at = where;
  ReportSampled(sampled != nullptr ? sampled->report : session.evidence->report);
  if (workshop.report.reason.empty()) workshop.report.reason = session.reason;
  return sampled != nullptr ? Locate(subject.term, sampled->layout, sampled->slice.variable, where).position : 0;
}

std::size_t InferenceEngine::AskForDraws(const detail::Handle& variable, Location where) {
  return state_->Sample(detail::SubjectOf(variable, where), where);
}

}  // namespace modelc
