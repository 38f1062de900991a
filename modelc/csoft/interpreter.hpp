#pragma once

#include <array>
#include <limits>
#include <unordered_map>

#include "modelc/csoft/memory.hpp"
#include "modelc/csoft/syntax.hpp"
#include "modelc/engine/own_stack.hpp"

namespace modelc::csoft {

/// Runs a model once, on its data. What is known is computed, and what is not is stated in the graph.
class Interpreter {
 public:
  /// The deepest that calls may nest, and the stack that it takes.
  static constexpr int kMostCalls = 50'000;
  static constexpr std::size_t kStackBytes = std::size_t{1} << 30U;

  Interpreter(const Syntax& syntax, std::span<const Location> places, Graph& graph)
      : syntax_(syntax), places_(places), graph_(graph), memory_(graph), entries_(syntax.functions.size()) {}

  /// A parameter without a value takes its default.
  void RunModel(const std::vector<std::optional<Value>>& parameters);

  Value Evaluate(const Node& node);
  Value Call(std::size_t function, std::vector<Value> arguments);

 private:
  /// The label of the block that is being left.
  using Flow = std::int64_t;
  static constexpr Flow kOnward = std::numeric_limits<Flow>::max();

  struct Frame {
    std::size_t function;
    std::vector<Value> slots;
    Location called_at;
    Value result = {};      // NOLINT(readability-redundant-member-init)
    bool by_cases = false;  ///< It is a recursive call of a function that draws nothing.
  };

  /// What is left to do of a sequence, a loop or a block. With no node, it is the end of a plate's turn.
  struct Rest {
    const Node* node;
    const Rest* outer;
    std::size_t next = 0;   ///< A sequence's part.
    std::size_t turns = 0;  ///< How many loops are open round the node.
  };

  /// How a loop has fared as a plate.
  struct History {
    std::array<int, 2> failures{};  ///< Outside and inside other plates.
    int runs = 0;
    int declined = 0;
    bool on_trial = false;
    bool noted = false;
    NoPlate reason;
  };

  // Expressions (interpreter.cpp).

  Value EvaluateIndex(const Node& node);
  Value EvaluateMemory(const Node& node);
  Value EvaluateOperator(const Node& node, bool wraps);
  Value EvaluateIntrinsic(const Node& node);
  Value EvaluateGlobal(const Node& node);
  std::vector<Value> EvaluateParts(const Node& node);

  Value Invoke(const Value& function, const std::vector<Value>& arguments);
  Value Fill(const Value& count, const Value& element);
  void Print(const Value& value, Scalar type);
  /// A library's code leaves the place at the user's call.
  void MoveTo(const Node& node) {
    if (node.place != 0) graph_.where = places_[node.place];
  }

  // Statements (control.cpp).
  Flow Run(const Node& node, const Rest* rest);
  Flow RunSequence(const Node& node, std::size_t first, const Rest* rest);
  Flow RunLoop(const Node& node, const Rest* rest, bool after_body);
  Flow RunTurn(const Node& node, const Rest* rest);
  bool TryPlate(const Node& node, History& history);
  /// Takes both ways. Where one of them jumps, each goes on by itself to the end of the block `reach`.
  Flow Fork(Ref condition, bool by_cases, Flow reach, const Rest* rest, const std::function<Flow(bool)>& arm);
  void Resume(Flow flow, const Rest* rest, Flow reach);
  /// Whether running the node may draw. Code that does would grow with every case of the variables that steer it.
  bool Draws(const Node& node);
  void NoteUnrolled(const Node& loop, History& history);

  const Syntax& syntax_;
  std::span<const Location> places_;
  Graph& graph_;
  Memory memory_;
  Frame* frame_ = nullptr;
  int calls_ = 0;
  int trials_ = 0;

  std::vector<const Context*> entries_;  // For each function that is running, where it was last called.
  std::unordered_map<std::int64_t, Value> globals_;
  std::unordered_map<const Node*, History> histories_;
  std::unordered_map<const Node*, bool> draws_;
};

/// Running a model, and whatever walks its graph, recurse as deep as the model does.
inline void Deeply(const std::function<void()>& work) { detail::RunWithStack(Interpreter::kStackBytes, work); }

}  // namespace modelc::csoft
