#pragma once

// What running a model leaves of the numbers that it cannot compute: those that are random, and those that depend on
// the index of a loop that has become a plate.

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "modelc/csoft_program.hpp"

namespace modelc::csoft {

using detail::Kind;

struct Array;
struct Builtin;
struct Context;
struct Expr;
/// Equal expressions have one address.
using Ref = const Expr*;
using Refs = std::vector<Ref>;

inline bool Contains(const Refs& all, Ref one) { return std::ranges::find(all, one) != all.end(); }
inline bool ContainsAll(const Refs& all, const Refs& some) {
  return std::ranges::all_of(some, [&](Ref one) { return Contains(all, one); });
}

/// Where a number came from: zero for a literal, and otherwise a digest of how the data gave it. A literal becomes a
/// constant of the generated code and any other number an input, so origins never change an answer. They add and
/// subtract as their numbers do, so that (n - 1) + 1 is n again.
using Origin = std::uint32_t;

inline Origin Mix(Origin a, Origin b) { return (a | b) == 0 ? 0 : ((a * 0x9E3779B1U + b) * 0x85EBCA6BU >> 1U) | 1U; }

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Interval {
  double low = -kInfinity;
  double high = kInfinity;

  bool Holds(Interval other) const { return low <= other.low && other.high <= high; }
  Interval Hull(Interval other) const { return {std::min(low, other.low), std::max(high, other.high)}; }
  Interval Meet(Interval other) const { return {std::max(low, other.low), std::min(high, other.high)}; }
  double States() const { return high - low + 1; }
};

enum class Op : std::uint8_t {
  kConstant,
  kIndex,      ///< Of a plate with `length` instances. `value` tells apart those of one length that are open at once.
  kBinder,     ///< The position in a list of `length` elements.
  kElement,    ///< (index...) of `array`.
  kUndefined,  ///< What an uninitialised variable holds.
  kReal,       ///< (integer)
  kNot,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kModulo,
  kLess,
  kEqual,
  kSelect,  ///< (condition, then, otherwise), which reads only one arm. It is && and || too.
  kCall,    ///< (argument...) of `function`.
  kEach,    ///< (binder, length, entry): a vector, or a matrix if the entry is a vector.
};

struct Expr {
  Op op;
  Kind kind;
  Refs arguments = {};  // NOLINT(readability-redundant-member-init)
  double value = 0;
  Origin origin = 0;
  Array* array = nullptr;
  const Builtin* function = nullptr;
  Ref length = nullptr;  ///< A vector's too.

  // What follows from those.
  Location where = {};  // NOLINT(readability-redundant-member-init): where it was first computed.
  int serial = 0;
  int size = 1;  ///< Its nodes, counting shared ones each time, up to a cap.
  bool random = false;
  bool continuous = false;  ///< A real, vector or matrix that is more than a function of discrete variables.
  bool gated = false;       ///< Some part of it is a gate.
  bool partial = false;     ///< It may fail outside the random branch where it was computed.
  bool hosted = false;      ///< Generated code cannot compute it.
  Refs free = {};           // NOLINT(readability-redundant-member-init): its indices and binders.
  /// The conditions of the branches outside which it has no value.
  Refs needs = {};  // NOLINT(readability-redundant-member-init)

  // The host evaluator's notes.
  mutable double held = 0;
  mutable std::uint64_t held_at = 0;
  mutable bool pinned = false;
  mutable bool recomputed = false;  ///< The model has come to it more than once.
  mutable bool late = false;        ///< It was so when last looked at.

  Ref operator[](std::size_t i) const { return arguments[i]; }
  bool Is(Op other) const { return op == other; }
  bool IsLiteral(double number) const { return op == Op::kConstant && origin == 0 && value == number; }
  bool Mentions(Ref index) const { return Contains(free, index); }
  bool Needs(Ref condition) const { return Contains(needs, condition); }
  /// Whether it is a choice with an arm that reads a variable which exists only in that arm.
  bool IsGate() const {
    return Is(Op::kSelect) && (arguments[1]->Needs(arguments[0]) || arguments[2]->Needs(arguments[0]));
  }
  bool IsDiscrete() const { return kind < Kind::kReal; }
  bool IsScalar() const { return kind <= Kind::kReal; }
  /// Whether it is a choice of which some arm is not continuous, as the greater of a Gaussian and zero is.
  bool HasAtom() const;
  /// Whether it certainly takes no one value with a probability above zero.
  bool IsDiffuse() const;
  /// Whether it reads a known array that has no values yet.
  bool IsLate() const;
};

/// The plates and branches round a statement, as a path from the root. Equal paths have one address.
struct Context {
  const Context* outer = nullptr;
  Ref subject = nullptr;  ///< A plate's index, or a branch's condition.
  bool holds = true;
  int depth = 0;
  Location where = {};  // NOLINT(readability-redundant-member-init)

  bool IsPlate() const { return subject != nullptr && subject->Is(Op::kIndex); }
  bool IsBranch() const { return subject != nullptr && !IsPlate(); }
  bool Encloses(const Context* inner) const;
  /// Outermost first, without the root.
  std::vector<const Context*> Path() const;
  Refs Plates() const;
};

/// How the elements of a jagged array lie in memory.
class Layout {
 public:
  Layout() = default;
  /// As in Input.
  explicit Layout(std::vector<std::vector<std::size_t>> lengths);

  const std::vector<std::vector<std::size_t>>& Lengths() const { return lengths_; }
  /// Where the parts of that row begin, among all those one level further in.
  std::size_t Start(std::size_t depth, std::size_t row) const { return starts_[depth][row]; }
  std::size_t Count() const { return starts_.empty() ? 1 : starts_.back().back(); }

 private:
  std::vector<std::vector<std::size_t>> lengths_;
  std::vector<std::vector<std::size_t>> starts_;
};

/// The values of a known array: the user's, which are not copied, or else its own.
struct Column {
  std::shared_ptr<const Layout> layout;
  const std::vector<bool>* bools = nullptr;
  const std::vector<int>* ints = nullptr;
  const std::vector<double>* reals = nullptr;
  std::vector<double> own = {};  // NOLINT(readability-redundant-member-init)

  // Where the rows are split between ranks.
  std::optional<std::size_t> first_row = std::nullopt;  ///< Set if it has only some rows, which are not the rank's own.
  std::optional<Interval> extremes = std::nullopt;      ///< Of all the rows.
  std::shared_ptr<const Column> head = nullptr;         ///< The first few of all the rows, if it has the rank's own.

  double operator[](std::size_t i) const {
    if (ints != nullptr) return (*ints)[i];
    if (bools != nullptr) return (*bools)[i] ? 1 : 0;
    return reals != nullptr ? (*reals)[i] : own[i];
  }
  /// The least and the greatest value. Both are NaN if any value is.
  Interval Extremes() const;
};

struct Distribution;

struct Statement {
  enum class Act : std::uint8_t {
    kDraw,        ///< The subject from the distribution with these arguments.
    kAssign,      ///< The one argument to the subject.
    kObserve,     ///< Weighs the subject by the distribution.
    kConstrain,   ///< The subject is true.
    kInitialise,  ///< Iteration starts the subject at the distribution.
  };

  Act act;
  const Context* context;
  Ref subject;
  Refs arguments = {};  // NOLINT(readability-redundant-member-init)
  const Distribution* distribution = nullptr;
  Location where = {};  // NOLINT(readability-redundant-member-init)
};

/// A random variable with an element for each instance of the plates round it, or data.
struct Array {
  Kind kind;
  bool random = false;
  const Context* context = nullptr;
  Refs dimensions = {};   // NOLINT(readability-redundant-member-init): the indices of those plates, then its own.
  Ref length = nullptr;   ///< Of each vector.
  Interval bounds = {};   // NOLINT(readability-redundant-member-init): of a random integer.
  std::string name = {};  // NOLINT(readability-redundant-member-init)
  Location where = {};    // NOLINT(readability-redundant-member-init)
  std::vector<Statement> definitions = {};  // NOLINT(readability-redundant-member-init)
  std::vector<Names> labels = {};           // NOLINT(readability-redundant-member-init): for each dimension.

  /// Null for a known array whose values come later: a loop's state, or the turn that a question is about.
  std::unique_ptr<Column> column = nullptr;
  Origin origin = 0;
  Names categories = nullptr;
  bool has_gaps = false;  ///< The model tests it for NaN.
  int serial = 0;
};

}  // namespace modelc::csoft
