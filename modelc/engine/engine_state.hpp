#pragma once

// An engine's sessions, and the choice of the algorithm that answers in each.

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "modelc/engine/drawn_variable.hpp"
#include "modelc/engine/marginals.hpp"
#include "modelc/engine/subject.hpp"

namespace modelc {
namespace ground {

struct Drawn;
struct Term;

}  // namespace ground

namespace detail {

class RolledModel;
class SampledSession;

const char* NameOf(Algorithm algorithm);

struct SamplingIsQuicker : Error {
  SamplingIsQuicker(const std::string& cause, double seconds, std::shared_ptr<Session> rest = nullptr)
      : Error({}, cause, ""), seconds_to_start(seconds), linear(std::move(rest)) {}

  double seconds_to_start;          ///< If the sampler has no first draws by then, messages are quicker after all.
  std::shared_ptr<Session> linear;  ///< For SampledSession.
};

/// Each kind of question has sessions of its own, since each needs other variables of a model.
enum class Purpose : std::uint8_t { kMarginals, kSpare, kJoint, kBest, kValidation, kRolling };

}  // namespace detail

class InferenceEngine::State {
 public:
  using Keep = std::function<bool(const detail::Node&)>;

  explicit State(EngineOptions options);

  /// Brings the model's answer up to date, for the part `term` of `query`, or with no query for the evidence. Returns
  /// the number of `query`.
  [[gnu::always_inline]] int Answer(const std::shared_ptr<detail::Model>& model, const detail::NodePtr& query,
                                    const detail::Term* term, Location where) {
    if (other_ || !latest || latest->ModelVersion() != model->version) [[unlikely]] {
      Recall(*model);
    }
    if (latest && latest->ModelVersion() == model->version && latest->Watch()) {
      const int variable = query ? latest->Find(*query) : ir::kNone;
      if (variable != ir::kNone && reported_ == latest.get() && latest->SolveQuickly(variable)) return variable;
      if ((!query || variable != ir::kNone) && !latest->Slights(query.get())) {
        Solve(*latest, variable, term, where);
        return variable;
      }
    }
    return Reopen(model, query, term, where);
  }

  /// Answers by whichever algorithm is due, into `marginals` or `sampled`. Returns the position of the part `term`.
  [[gnu::always_inline]] std::size_t Ask(const std::shared_ptr<detail::Model>& model, const detail::NodePtr& query,
                                         const detail::Term* term, Location where) {
    if (samples_ || replaced_) [[unlikely]] {
      if (IsSampled({query, model, term}, where)) return SampleOrAverage({query, model, term}, where);
    }
    int variable = ir::kNone;
    try {
      variable = Answer(model, query, term, where);
    } catch (const Error&) {
      return Rescue({query, model, term}, where);
    }
    if (chooses_ && !(workshop.report.exact && latest->trust.vetted[variable]) &&
        Disprove({query, model, term}, variable, where)) [[unlikely]] {
      return Sample({query, model, term}, where);
    }
    return Select(variable, term, where);
  }
  double LogEvidence(const std::shared_ptr<detail::Model>& model, Location where);

  // rolling.cpp
  /// Puts a question to the model with its repeated statements rolled into plates, or if that fails to the model
  /// itself.
  void Rolling(const detail::Subject& subject, const std::function<void(const detail::Subject&)>& ask);

  // sampled_answers.cpp
  /// With no node, it samples the evidence.
  std::size_t Sample(const detail::Subject& subject, Location where);
  /// Throws if the model or its data is at fault. Returns the session that has checked them, if messages could take
  /// them.
  const detail::Session* Validate(const std::shared_ptr<detail::Model>& model, const detail::NodePtr& query,
                                  Location where);
  /// From now on, answers come from this session alone.
  void Serve(std::shared_ptr<detail::SampledSession> step);
  std::vector<PassDump> Passes() const;
  void ReportSampled(const InferenceReport& report);

  /// Points `marginals` at the variable of the latest answer. Returns the position of its part `term`.
  [[gnu::always_inline]] std::size_t Select(int variable, const detail::Term* term, Location where) {
    sampled = nullptr;
    marginals.Select(*latest, variable, where);
    if (term != nullptr && term->variable->rank > 0)
      return static_cast<std::size_t>(Locate(term, *latest, variable, where).position);
    latest->RequireDefined(variable, 0, 1);
    return 0;
  }

  /// A session with its data bound, which holds the subjects. They are all of one model.
  detail::Session& SessionFor(detail::Purpose purpose, std::span<const detail::Subject> subjects, Location where);
  /// Solves, by elimination if the session allows that, and fills in the report.
  void Solve(detail::Session& session, int variable, const detail::Term* term, Location where);
  void ReportExact();
  /// That of the latest question.
  const detail::Session* Shown() const {
    if (workshop.report.samples > 0) return nullptr;
    return other_ ? other_.get() : latest.get();
  }
  /// The one that answered, if `Shown` is null.
  detail::SampledSession* Sampler() const { return sampled_session_.get(); }

  detail::Workshop workshop;
  std::shared_ptr<detail::Session> latest;  ///< Of marginals.
  detail::Marginals marginals;
  const detail::DrawnVariable* sampled = nullptr;  ///< Takes the place of `marginals`.
  Location sampled_at;
  /// Draws of a slice, one after the other, with `drawn_width` numbers for each element.
  std::vector<double> drawn;
  detail::Slice drawn_slice;
  int drawn_width = 1;

 private:
  struct Entry {
    std::weak_ptr<detail::Model> model;
    std::shared_ptr<detail::Session> session;
    std::shared_ptr<detail::RolledModel> rolled = nullptr;
  };

  void Recall(const detail::Model& model);
  int Reopen(const std::shared_ptr<detail::Model>& model, const detail::NodePtr& query, const detail::Term* term,
             Location where);
  std::shared_ptr<detail::Session> MakeSession(const detail::Model& model, const detail::NodePtr& query,
                                               ir::Inference inference, const Keep& keep, const Keep& asked);
  int Open(const std::shared_ptr<detail::Model>& model, const detail::NodePtr& query, const detail::Term* term,
           ir::Inference inference, const Keep& keep, const Keep& asked, Location where);
  std::string Alternatives(const detail::Model& model, const detail::NodePtr& query) const;
  void Forget();
  // sampled_answers.cpp
  /// Whether messages need not even be tried.
  bool IsSampled(const detail::Subject& subject, Location where);
  /// Whether some answer of messages has been given up, for this model and data.
  bool IsReplaced(const detail::Model& model);
  bool HasSamplesFor(const detail::Subject& subject) const;
  detail::SampledSession& SessionToSample(const detail::Subject& subject, Location where,
                                          std::span<const detail::Node* const> unnamed = {});
  std::function<ground::Drawn(std::span<const ground::Term>)> SamplerOf(detail::SampledSession& session, bool evidence,
                                                                        Location where);

  // averaging.cpp
  /// As `Sample`, but a large array may get `marginals` instead.
  std::size_t SampleOrAverage(const detail::Subject& subject, Location where);
  /// Empty if there are none to be had.
  std::vector<std::vector<double>> PointsToAverage(Location where);

  // choice_cost.cpp
  /// Throws SamplingIsQuicker, once for each model, if the new session is slow, or samples are quick and surer.
  void WeighCost(const std::shared_ptr<detail::Session>& opened, Location where);

  // choice.cpp
  /// Inside a handler: samples where messages have failed, or else throws what they threw.
  std::size_t Rescue(const detail::Subject& subject, Location where);
  /// Tests the latest answer, for the variable or the evidence. Returns whether samples must take its place.
  bool Disprove(const detail::Subject& subject, int variable, Location where);
  /// Null if the model is too large to test.
  detail::SampledSession* SessionToTest(const detail::Subject& subject, bool doubts);
  /// Whether the variable has too many entries to be worth sampling, and samples have found the same fit as messages.
  bool IsLeftToMessages(const detail::Subject& subject, int variable) const;
  std::optional<std::string> Compare(detail::SampledSession& session, const detail::Subject& subject, int variable,
                                     Location where);

  std::map<std::pair<const detail::Model*, detail::Purpose>, Entry> sessions_;
  std::shared_ptr<detail::Session> other_;     // That of the latest question, unless it was for marginals.
  const detail::Session* reported_ = nullptr;  // The report describes its messages, and says that they are exact.
  std::string passed_over_;                    // For the session that is being opened.
  std::shared_ptr<detail::SampledSession> sampled_session_;
  bool samples_ = false;  // Every answer is sampled.
  bool chooses_ = false;
  bool replaced_ = false;  // The sampled session may answer in place of messages.
  bool serves_ = false;
  bool may_have_erred_ = false;          // The latest contradiction was met in a small model that is not exact.
  std::uint64_t unsampled_version_ = 0;  // Of a model on which sampling has been tried first in vain.
  std::size_t next_sweep_ = 0;
  bool spare_marginals_ = false;
};

}  // namespace modelc
