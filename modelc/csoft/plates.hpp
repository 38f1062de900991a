#pragma once

// Runs all the turns of a loop at once, with a symbol for the number of the turn.
//
// What a turn leaves for the next is found by trying it: each change that a trial makes becomes a guess, and trials go
// on until one bears all the guesses out. That one is kept.

#include "modelc/csoft/memory.hpp"

namespace modelc::csoft {

/// A part of memory that the turns of a loop change.
struct Carry {
  enum class Role : std::uint8_t {
    kCounter,  ///< It moves by `step` in each turn.
    kState,    ///< Turn i finds it as `state[i]`.
    kWindow,   ///< Turn i writes or appends its element `step` + i, or `step` - i if it runs backwards.
    kScatter,  ///< Turns write elements that no other turn reads or writes. `after` lists each index with its element.
  };

  Role role;
  Value pointer;
  Value before;
  Value step = {};   // NOLINT(readability-redundant-member-init)
  Value after = {};  // NOLINT(readability-redundant-member-init): what a turn leaves in it, or in that element.
  Value state = {};  // NOLINT(readability-redundant-member-init): a window has one only if it needs one.
  bool appends = false;
  bool backwards = false;
  int refits = 0;
};

struct Loop {
  std::function<Value()> condition;
  std::function<void()> body;  ///< With the step.

  /// Whether to decline a short loop that touches nothing random, even if the data gives its length.
  bool prefers_running = false;
};

/// Leaves memory as the loop would before its last test. Returns false, having done nothing, for a loop that is better
/// run turn by turn, and throws NoPlate for one that has to be.
bool RunAsPlate(Graph& graph, Memory& memory, const Loop& loop);

/// The plate that the carries belong to.
struct Plate {
  Ref index;
  std::size_t first_event;
  int first_array;

  Value Count() const { return Value::Of(index->length); }
};

inline constexpr const char* kScatters = "its turns do not write one element each, in order";

// These are in carries.cpp.

/// A counter's value at the start of that turn.
Value CounterAt(Graph& graph, const Carry& carry, const Value& turn);
/// The element of a window that the turn writes.
Value PositionAt(Graph& graph, const Carry& window, const Value& turn);
/// Gives the carry a state that can hold what it held so far, and `after`.
void Refit(Graph& graph, const Plate& plate, Carry& carry);
/// Defines the states, and stores what the last turn leaves.
void Conclude(Graph& graph, Memory& memory, const Plate& plate, std::vector<Carry>& carries);

}  // namespace modelc::csoft
