// The part of the default engine that tests the answers of message passing, and turns to sampling where they fail.

#include <fmt/core.h>

#include <set>

#include "modelc/engine/engine_state.hpp"
#include "modelc/engine/particles.hpp"
#include "modelc/engine/tests_of_answers.hpp"

namespace modelc {
namespace {

using detail::Deeply;
using detail::Index;
using detail::SampledSession;
using Doubt = detail::Session::Doubt;

constexpr std::size_t kMostTestedTerms = 400'000;
/// About a second.
constexpr density::Effort kTest{1000, 3e8};
/// Where there is reason for doubt, a larger model is worth ten times as much.
constexpr double kWorkOfDoubt = 3e9;
/// After so many sets of data on which samples agree, only one in ever more is tested.
constexpr int kAgreementsToTrust = 4;
constexpr std::string_view kAgreement = "samples agree";

std::string Because(const Error& error) {
  return fmt::format("{}: {}", error.Where().Short(), error.Cause().substr(0, error.Cause().find('\n')));
}

/// Whether discrete draws could choose between continuous ones that can trade places.
bool MayHaveLabels(const ground::Sites& sites) {
  bool chooses = false;
  bool has_pair = false;
  std::set<const operators::Callable*> laws;
  for (const ground::Site& site : sites.all) {
    if (site.kind != ground::Site::Kind::kDraw) continue;
    chooses |= site.IsDiscrete();
    has_pair |= !site.IsDiscrete() && (site.value.Size() > 1 || !laws.insert(site.law).second);
  }
  return chooses && has_pair;
}

ConvergenceError OutOfReach(Algorithm algorithm, Location where) {
  const char* const option = algorithm == Algorithm::kQuadrature                  ? "kQuadrature"
                             : algorithm == Algorithm::kJointPropagation          ? "kJointPropagation"
                             : algorithm == Algorithm::kVariationalMessagePassing ? "kVariationalMessagePassing"
                                                                                  : "kExpectationPropagation";
  return {where,
          fmt::format("{} may be far off on this model and data, and sampling it would take too long",
                      detail::NameOf(algorithm)),
          fmt::format("name Algorithm::{} to take that answer, or Algorithm::kNoUTurnSampling to wait for samples",
                      option)};
}

}  // namespace

std::size_t InferenceEngine::State::Rescue(const detail::Subject& subject, Location where) {
  const std::exception_ptr failure = std::current_exception();
  std::string reason;
  double work_to_start = ground::kInfinity;
  bool has_messages = false;
  bool diverged = false;
  bool contradicts = false;
  bool has_negative_part = false;
  std::shared_ptr<detail::Session> linear;
  try {
    throw;
  } catch (const detail::SamplingIsQuicker& hope) {
    reason = hope.Cause();
    work_to_start = hope.seconds_to_start / density::Effort::kSecondsOfWork;
    has_messages = true;
    linear = hope.linear;
  } catch (const UnsupportedError& error) {
    reason = "no algorithm has messages for " + Because(error);
  } catch (const detail::NegativePart& error) {
    reason = "no algorithm has messages for " + Because(error);
    has_negative_part = true;
  } catch (const ConvergenceError& error) {
    reason = "message passing fails at " + Because(error);
    diverged = true;
  } catch (const ContradictionError& error) {
    // Only samples can tell a true one from a failure of the approximation.
    if (!std::exchange(may_have_erred_, false)) throw;
    reason = "message passing fails at " + error.Where().Short();
    diverged = contradicts = true;
  }
  if (!chooses_) std::rethrow_exception(failure);
  try {
    SampledSession& session =
        SessionToSample(subject, where, linear ? linear->FewOfLinear() : std::vector<const detail::Node*>());
    Deeply([&] {
      RequireDefinedPrior(session, subject, where);
      // Particles, which step in where there is no density, would be slower than messages.
      if (!has_messages) return;
      density::Posterior& posterior = session.PosteriorBy(workshop.options, where);
      posterior.work_of_trial = work_to_start;
      posterior.Begin(SampledSession::kMostWork, where);
    });
    session.reason = std::move(reason);
    session.answers_all = diverged || linear;
    session.linear = std::move(linear);
    replaced_ = true;
    return SampleOrAverage(subject, where);
  } catch (const UnsupportedError&) {
    sampled_session_.reset();
    if (!has_messages) std::rethrow_exception(failure);
  } catch (const ContradictionError&) {
    sampled_session_.reset();
    if (contradicts || has_negative_part) std::rethrow_exception(failure);
    throw;
  } catch (const ValueError&) {
    if (!has_negative_part) throw;
    sampled_session_.reset();
    std::rethrow_exception(failure);  // It names the datum.
  } catch (const ground::ImproperPosterior&) {
    sampled_session_.reset();
    throw;
  } catch (const ConvergenceError&) {
    contradicts &= !(sampled_session_ && sampled_session_->posterior && sampled_session_->posterior->IsPossible());
    sampled_session_.reset();
    if (contradicts) std::rethrow_exception(failure);
    if (!has_messages) throw;
  }
  unsampled_version_ = subject.model->version;
  return subject.node ? Ask(subject.model, subject.node, subject.term, where) : 0;
}

SampledSession* InferenceEngine::State::SessionToTest(const detail::Subject& subject, bool doubts) {
  if (HasSamplesFor(subject)) return sampled_session_.get();
  if (!latest->IsSmall() && !(doubts && latest->CountNumbers() < SampledSession::kMostNumbers)) return nullptr;
  if (!latest->FewDraws().empty() && !latest->CanBeUnrolled()) return nullptr;
  sampled = nullptr;
  auto session = std::make_shared<SampledSession>(*subject.model, subject.node,
                                                  doubts ? SampledSession::kMostTerms : kMostTestedTerms);
  session->ground.AddEvidence();
  if (!doubts) session->ground.sites.terms.most *= 4;
  return (sampled_session_ = std::move(session)).get();
}

// Much data leaves what it shares nearly certain, so that what belongs to one row hardly feels an error in its
// variance.
bool InferenceEngine::State::IsLeftToMessages(const detail::Subject& subject, int variable) const {
  constexpr Index kManyDiscrete = 500;
  constexpr Index kManyReals = 8000;
  if (variable == ir::kNone || latest->FewDraws().empty() || !HasSamplesFor(subject)) return false;
  const bool is_discrete = latest->Bound().graph.variables[variable].type < ir::Type::kReal;
  return latest->CountNumbers(variable) >= (is_discrete ? kManyDiscrete : kManyReals) && sampled_session_->posterior &&
         sampled_session_->posterior->FollowsGuide();
}

std::optional<std::string> InferenceEngine::State::Compare(SampledSession& session, const detail::Subject& subject,
                                                           int variable, Location where) {
  EngineOptions options = workshop.options;
  options.samples = 0;
  density::Posterior& posterior = session.PosteriorBy(options, where);
  // Separate modes are most often the same answer under other labels, of which users want one.
  density::Effort effort = kTest;
  if (latest->DoubtOf(variable) == Doubt::kSlight) effort.most_work = kWorkOfDoubt;
  if (latest->DoubtOf(variable) == Doubt::kGrave) effort = {options.effective_samples, SampledSession::kMostWork};
  effort.is_test = true;
  effort.may_temper = latest->Method() == ir::Inference::kPropagation && !MayHaveLabels(session.ground.sites);
  if (subject.node && !latest->FewDraws().empty()) {
    effort.may_temper = false;
    // VMP has tried many starts itself, and the fit of loose draws has been answered from already.
    const double work_of_search = latest->AreFewDrawsLoose()                        ? 0
                                  : latest->Method() == ir::Inference::kVariational ? 1e7
                                                                                    : 2e8;
    // Chains seldom settle where a mixture is far from a Gaussian. In grave doubt there is no other answer.
    const double work_of_chains = latest->DoubtOf(variable) == Doubt::kGrave ? ground::kInfinity : 2e8;
    posterior.Begin(effort.most_work, where,
                    {MeansOfFewDraws(*latest, session, where), work_of_search, work_of_chains});
    if (posterior.HasLeftGuide()) return "has settled on a poorer fit than another start leads to";
    if (IsLeftToMessages(subject, variable)) return std::nullopt;
  }
  const auto sampler = [&](std::span<const ground::Term> asked) {
    try {
      if (!session.fallback)
        return subject.node ? posterior.Sample(asked, effort, where) : posterior.Evidence(effort, where);
    } catch (const UnsupportedError&) {
      session.fallback = true;
    }
    options.algorithm = Algorithm::kParticleFilter;
    detail::Drawn result = detail::RunParticles(session.ground.sites, asked, options, kTest.most_work / 2, where);
    if (!result.report.converged) throw ConvergenceError(where, "too few of them count", "");

    return result;
  };
  if (!subject.node) {
    if (!session.evidence) session.evidence = sampler({});
    std::optional<std::string> fault = detail::FindDisagreement(latest->LogEvidence(), *session.evidence);
    constexpr double kRough = 0.025;
    if (fault || session.evidence->report.log_evidence_error <= kRough) return fault;
    session.evidence.reset();
    throw ConvergenceError(where, "their estimate is too rough", "");
  }
  const int own = session.Find(*subject.node, where);
  const detail::Slice whole{own, 0, session.ground.LayoutOf(own).count};
  marginals.Select(*latest, variable, where);
  // A first look clears most answers, and condemns the worst. What it doubts gets more samples.
  std::optional<std::string> fault;
  for (const auto& [thoroughness, errors] : {std::pair(0.45, 2.5), std::pair(1.0, detail::kSureErrors)}) {
    effort.thoroughness = thoroughness;
    const auto samples = session.Draw({&whole, 1}, sampler, where);
    const auto fault_beyond = [&](double count) {
      return FindDisagreement(marginals, latest->Bound().graph.variables[variable], samples.front(), count);
    };
    fault = fault_beyond(errors);
    if (!fault || fault_beyond(2 * detail::kSureErrors)) break;
  }
  return fault;
}

bool InferenceEngine::State::Disprove(const detail::Subject& subject, int variable, Location where) {
  if (subject.node && !workshop.report.exact && IsReplaced(*subject.model)) return !IsLeftToMessages(subject, variable);
  detail::Session::Trust& trust = latest->trust;
  const bool doubts = latest->DoubtOf(variable) != Doubt::kNone;
  const bool is_grave = latest->DoubtOf(variable) == Doubt::kGrave && !workshop.report.exact;
  const bool is_loose = variable != ir::kNone && (latest->AreFewDrawsLoose() || latest->HasWidenedWell(variable));
  const bool is_sure = (latest->IsSmooth() || is_loose) && !doubts &&
                       (variable == ir::kNone || latest->IsInformed(*subject.node) || latest->IsInBlock(variable));
  if (is_sure)
    trust.verdict = latest->IsJoint() ? "its other factors are smooth and log-concave, where that is accurate"
                    : latest->HasWidenedWell(variable)
                        ? "it has added the variance that correlations account for, which much data makes accurate"
                    : is_loose ? "it has settled quickly on much data, where that is accurate"
                               : "";
  if (is_sure && latest->IsJoint()) return false;
  const bool vets = variable == ir::kNone ? !latest->CanEliminate() && trust.run < 0 : !trust.vetted[variable];
  if (latest->runs != trust.run && latest->runs >= trust.next_run) {
    trust.run = latest->runs;
    trust.checked.clear();
    trust.refusal = nullptr;
    if (++trust.agreements > kAgreementsToTrust) trust.next_run = 16 * latest->runs;
  }
  if (is_grave && trust.refusal) std::rethrow_exception(trust.refusal);
  // Gibbs sampling has its own tests, and a start that the user gives picks one mode on purpose.
  const bool compares = !workshop.report.exact && !is_sure && latest->runs == trust.run &&
                        latest->Method() != ir::Inference::kGibbs && latest->Bound().graph.initials.empty() &&
                        std::ranges::count(trust.checked, variable) == 0;
  if (latest->runs != trust.run && trust.verdict == kAgreement) trust.verdict = "samples agreed on earlier data";
  if (!vets && !compares) return false;
  std::optional<std::string> fault;
  const auto refuse = [&](const ConvergenceError& error) {
    trust = {.vetted = trust.vetted, .run = trust.run, .refusal = std::make_exception_ptr(error)};
    std::rethrow_exception(trust.refusal);
  };
  Deeply([&] {
    SampledSession* session = nullptr;
    if (compares)
      trust.verdict = fmt::format("{}the model is too large, or not of a kind, for samples to test that",
                                  doubts ? "its variances may be far off, but " : "");
    try {
      session = SessionToTest(subject, compares && doubts);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): messages have answered, so this is sampling's own limit.
    }
    if (session != nullptr && vets) RequireDefinedPrior(*session, subject, where);
    if (variable != ir::kNone) trust.vetted[variable] = true;
    if (!compares && !(session != nullptr && workshop.report.exact && HasPole(*session, subject, where))) return;
    trust.checked.push_back(variable);
    if (session == nullptr && is_grave && !latest->IsSmall()) refuse(OutOfReach(workshop.report.algorithm, where));
    if (session == nullptr) return;
    try {
      fault = Compare(*session, subject, variable, where);
      trust.verdict = kAgreement;
    } catch (const InternalError&) {
      throw;
    } catch (const FileError&) {
      throw;
    } catch (const ground::ImproperPosterior& error) {
      refuse(error);
    } catch (const Error& error) {
      if (is_grave && dynamic_cast<const ground::OutOfWork*>(&error) != nullptr)
        refuse(OutOfReach(workshop.report.algorithm, where));
      trust.verdict = "samples could not test that: " + error.Cause();
      // Sampling that has run out of work would do so again for each question.
      if (!session->posterior->HasDraws() || !latest->FewDraws().empty()) {
        trust.run = 0;
        trust.next_run = 16 * latest->runs;
      }
    }
  });
  if (!fault) return false;
  trust = {.vetted = trust.vetted};
  sampled_session_->reason = fmt::format("{} {}", detail::NameOf(workshop.report.algorithm), *fault);
  sampled_session_->ground.sites.terms.most = SampledSession::kMostTerms;
  return replaced_ = true;
}

double InferenceEngine::State::LogEvidence(const std::shared_ptr<detail::Model>& model, Location where) {
  const detail::Subject subject{nullptr, model, nullptr};
  if (IsSampled(subject, where)) {
    Sample(subject, where);
    return sampled_session_->evidence->log_evidence;
  }
  try {
    Answer(model, nullptr, nullptr, where);
  } catch (const QueryError&) {
    // Gibbs sampling has none.
    if (!chooses_) throw;
    Sample(subject, where);
    return sampled_session_->evidence->log_evidence;
  } catch (const Error&) {
    Rescue(subject, where);
    return sampled_session_ ? sampled_session_->evidence->log_evidence : LogEvidence(model, where);
  }
  const bool was_disproved = !workshop.report.exact && IsReplaced(*model) && sampled_session_->evidence;
  if (!chooses_ || !(was_disproved || Disprove(subject, ir::kNone, where))) return latest->LogEvidence();
  Sample(subject, where);
  return sampled_session_->evidence->log_evidence;
}

}  // namespace modelc
