#pragma once

#include <span>
#include <unordered_map>

#include "modelc/csoft/graph.hpp"

namespace modelc::csoft {

/// One pass cannot answer the model exactly, or cannot afford to.
struct NoForwardPass {};

/// The instances of a graph's events, in the order in which a run comes to them. Each element of a random array is
/// defined just before its first use.
class Timeline {
 public:
  /// A random element. Its entries have the numbers from `variable` on.
  struct Read {
    Ref element;
    int variable;
    bool is_last = false;  ///< No later step reads it.
  };
  struct Step {
    const Statement* statement;
    const Event* question;  ///< If it is a call of `infer`.
    int target;             ///< The variable that it defines, or the number of the question's instance, or -1.
    bool varies;            ///< Whether it reads anything known that depends on a plate.
    std::size_t first_turn;
    std::size_t first_read = 0;
    std::size_t end_read = 0;
  };

  /// It ends with the last instance of the `questions`, and leaves out any others.
  Timeline(Graph& graph, std::span<Event* const> questions);

  /// Sets of steps that share no variable, each in order.
  std::vector<std::vector<const Step*>> Parts() const;
  std::span<const Read> ReadsOf(const Step& step) const {
    return std::span(reads_).subspan(step.first_read, step.end_read - step.first_read);
  }
  /// Calls `work` with the indices of the step's plates pinned.
  void At(const Step& step, const std::function<void()>& work) { At(step.statement->context, step.first_turn, work); }
  /// For the indices that are pinned.
  int VariableOf(Ref element);

 private:
  struct Placed {
    Layout layout;
    int first;
  };
  /// Waits for the first use of its element.
  struct Definition {
    const Statement* statement = nullptr;
    std::size_t first_turn = 0;
  };
  /// A step that is added once all that it reads is defined.
  struct Waiting {
    Step step;
    std::vector<Read> reads;
    std::size_t seen = 0;  ///< How many of those are.
  };
  /// An event that was rerolled, and how many of its instances have had their steps.
  struct Rerolled {
    const Event* event;
    std::size_t done = 0;
  };

  void Walk(std::span<const Event> events, std::size_t depth);
  void CatchUp(int questions);
  void Visit(const Event& event);
  void AddStep(const Statement& statement, const Event* question, int target);
  /// For the indices that are pinned.
  Waiting Prepare(const Statement& statement, const Event* question, int target);
  /// Returns whether the expression varies.
  bool FindReads(Ref expr, std::vector<Read>& reads);
  void Place(const Array& array);
  /// Whether the known branches round the context are taken.
  bool Reaches(const Context* context);
  std::size_t NoteTurns(const Context* context);
  void At(const Context* context, std::size_t first_turn, const std::function<void()>& work);

  Host& host_;
  std::unordered_map<const Event*, int> instances_;  // Of each question so far.
  std::vector<Rerolled> rerolled_;
  std::unordered_map<const Array*, Placed> placed_;
  std::vector<Definition> definitions_;  // By variable.
  std::vector<bool> defined_;
  std::vector<Step> steps_;
  std::vector<Read> reads_;
  std::vector<int> turns_;  // Innermost first.
};

/// Of a scalar or a vector.
inline int EntriesOf(Ref value) {
  if (value->IsScalar()) return 1;
  if (value->kind == Kind::kMatrix || !value->length->Is(Op::kConstant) || value->length->value < 1)
    throw NoForwardPass{};
  return static_cast<int>(value->length->value);
}

}  // namespace modelc::csoft
