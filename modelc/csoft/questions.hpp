#pragma once

// Works out what each call of `infer` sees, and asks the engine.

#include <functional>

#include "modelc/csoft/lowering.hpp"

namespace modelc::csoft {

struct Question {
  const Event* event;
  Ref element;  ///< Its argument: a known expression, or else an element of the array that is asked for.
  int lowest = 0;
};

/// Calls of `infer` that see the same statements, and so share a model.
struct Round {
  std::vector<Question> questions;
  /// If the statements that a question sees grow with the turn of its plates: for each of those, the data that says
  /// which turn is meant.
  std::vector<Array*> cutoffs;
  std::vector<Statement> statements;

  /// Those of the random questions, each once.
  std::vector<Array*> Asked() const;
  /// Whether the forward pass has answered some of the questions, and the others are known.
  bool IsAnswered() const;
};

/// The random questions that see more statements in each turn of a loop.
struct Filtering {
  explicit Filtering(Graph& graph);

  std::vector<Event*> questions;
  std::size_t runs = 0;  ///< That the engine would take for them.
};

void ForEachRound(Graph& graph, const std::function<void(const Round&)>& visit);

/// One series for each question. `model` has the round's data. `on_inferred` sees each that is random, at once,
/// since the independent parts of a round have a program each. Where the round is answered already, the engine runs
/// only if there is an `on_inferred` and a model, and then for the last turn.
std::vector<Series> Answer(Graph& graph, const Round& round, const BuiltModel& model, InferenceEngine& engine,
                           const std::function<void()>& on_step, const std::function<void(const Series&)>& on_inferred);

}  // namespace modelc::csoft
