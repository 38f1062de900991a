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
namespace detail {

class SampledSession;

const char* NameOf(Algorithm algorithm);

/// Each kind of question has sessions of its own, since each needs other variables of a model.
enum class Purpose : std::uint8_t { kMarginals, kSpare, kJoint, kBest, kValidation };

}  // namespace detail

class InferenceEngine::State {
 public:
  using Keep = std::function<bool(const detail::Node&)>;

  explicit State(EngineOptions options);

  /// Brings the model's answer up to date, for the part `term` of `query`, or with no query for the evidence. Returns
  /// the number of `query`.
  int Answer(const std::shared_ptr<detail::Model>& model, const detail::NodePtr& query, const detail::Term* term,
             Location where) {
    if (other_ || !latest || latest->ModelVersion() != model->version) [[unlikely]] {
      Recall(*model);
    }
    if (latest && latest->ModelVersion() == model->version && latest->Watch()) {
      const int variable = query ? latest->Find(*query) : ir::kNone;
      if (variable != ir::kNone && reported_ == latest.get() && latest->IsSolvedExactly(variable)) return variable;
      if ((!query || variable != ir::kNone) && !latest->Slights(query.get())) {
        Solve(*latest, variable, term, where);
        return variable;
      }
    }
    return Reopen(model, query, term, where);
  }

  /// Answers by whichever algorithm is due, into `marginals` or `sampled`. Returns the position of the part `term`.
  std::size_t Ask(const std::shared_ptr<detail::Model>& model, const detail::NodePtr& query, const detail::Term* term,
                  Location where) {
    if (samples_) [[unlikely]] {
      return Sample({query, model, term}, workshop.options.algorithm, where);
    }
    return Select(Answer(model, query, term, where), term, where);
  }
  double LogEvidence(const std::shared_ptr<detail::Model>& model, Location where);

  // sampled_answers.cpp
  std::size_t Sample(const detail::Subject& subject, Algorithm algorithm, Location where);
  /// Throws if the model or its data is at fault.
  void Validate(const std::shared_ptr<detail::Model>& model, const detail::NodePtr& query, Location where);
  /// From now on, answers come from this session alone.
  void Serve(std::shared_ptr<detail::SampledSession> step);
  void ReportSampled(const InferenceReport& report);

  /// Points `marginals` at the variable of the latest answer. Returns the position of its part `term`.
  std::size_t Select(int variable, const detail::Term* term, Location where) {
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
  detail::SampledSession& SessionToSample(const detail::Subject& subject, Location where);

  std::map<std::pair<const detail::Model*, detail::Purpose>, Entry> sessions_;
  std::shared_ptr<detail::Session> other_;     // That of the latest question, unless it was for marginals.
  const detail::Session* reported_ = nullptr;  // The report describes its messages, and says that they are exact.
  std::string passed_over_;                    // For the session that is being opened.
  std::shared_ptr<detail::SampledSession> sampled_session_;
  bool samples_ = false;  // Every answer is sampled.
  bool serves_ = false;
  std::size_t next_sweep_ = 0;
  bool spare_marginals_ = false;
};

}  // namespace modelc
