#pragma once

#include "modelc/csoft/syntax.hpp"
#include "modelc/csoft/value.hpp"

namespace modelc::csoft {

/// The cells of a running model. It can try code out and take back what that wrote.
class Memory {
 public:
  struct Change {
    std::shared_ptr<Cell> cell;
    Value after;
  };

  explicit Memory(Graph& graph) : graph_(graph) {}

  /// A pointer to a new cell.
  Value NewCell(Value content, const std::string* name = nullptr);
  Value Load(const Value& pointer);
  /// Loads a whole cell, and leaves it uninitialised.
  Value Take(const Value& pointer);
  void Store(const Value& pointer, Value value);
  /// Lets `change` work on the value in place.
  void Update(const Value& pointer, const std::function<void(Value&)>& change);
  static const std::string* NameOf(const Value& pointer);
  /// Does the work of a node from kLoad to kTruncate, on the values of its parts.
  Value Apply(const Node& node, Value first, Value second);

  /// Runs `work`, restores the cells that are older than it, and returns what it had put in them.
  std::vector<Change> Attempt(const std::function<void()>& work);
  /// Runs `arm(holds)` in each branch that may be taken, and merges what the arms return and write.
  Value Branch(Ref condition, const std::function<Value(bool)>& arm);

  std::vector<Value>* stack = nullptr;

 private:
  struct Entry {
    std::shared_ptr<Cell> cell;
    Value before;
    std::uint64_t logged_in;
  };

  Cell& CellOf(const Value& pointer) const;
  Value& ContentOf(Cell& cell) const;
  /// The value, if known indices lead to it through items and fields alone.
  const Value* Find(const Value& pointer) const;
  Value* FindToWrite(const Value& pointer);
  Value& ContentToWrite(const Value& pointer);

  Graph& graph_;
  std::uint64_t serial_ = 0;
  std::uint64_t attempt_ = 0;  // The serial at which the innermost one began.
  std::vector<Entry> log_;
};

}  // namespace modelc::csoft
