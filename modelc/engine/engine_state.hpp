#pragma once

// An engine's sessions, and the choice of the algorithm that answers in each.

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "modelc/engine/marginals.hpp"
#include "modelc/engine/subject.hpp"

namespace modelc {
namespace detail {

const char* NameOf(Algorithm algorithm);

/// Each kind of question has sessions of its own, since each needs other variables of a model.
enum class Purpose : std::uint8_t { kMarginals, kSpare, kJoint, kBest };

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

  /// Points `marginals` at the variable of the latest answer. Returns the position of its part `term`.
  std::size_t Select(int variable, const detail::Term* term, Location where) {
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
  const detail::Session* Shown() const { return other_ ? other_.get() : latest.get(); }

  detail::Workshop workshop;
  std::shared_ptr<detail::Session> latest;  ///< Of marginals.
  detail::Marginals marginals;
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

  std::map<std::pair<const detail::Model*, detail::Purpose>, Entry> sessions_;
  std::shared_ptr<detail::Session> other_;     // That of the latest question, unless it was for marginals.
  const detail::Session* reported_ = nullptr;  // The report describes its messages, and says that they are exact.
  std::string passed_over_;                    // For the session that is being opened.
  std::size_t next_sweep_ = 0;
  bool spare_marginals_ = false;
};

}  // namespace modelc
