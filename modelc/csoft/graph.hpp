#pragma once

#include <deque>
#include <map>
#include <optional>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "modelc/csoft/host.hpp"
#include "modelc/csoft/scoped.hpp"

namespace modelc::csoft {

/// An integer as a constant plus multiples of other expressions.
struct Linear {
  std::vector<std::pair<Ref, double>> terms;
  double constant = 0;
  Origin origin = 0;

  void Add(Ref expr, double scale);
  /// Removes that term, and returns its multiple.
  double Take(Ref term);
};
Linear Difference(Ref a, Ref b);

/// One turn of a loop, or all those of a plate.
struct Turn {
  int loop;            ///< Counts the loops that the run has entered.
  Ref index;           ///< Null unless it is a plate.
  std::int64_t first;  ///< The number of the turn, or of the plate's first.

  bool operator==(const Turn&) const = default;
};

using Posteriors = decltype(Series::posteriors);

/// A statement that changes the posterior, or a call of `infer`, whose subject is then its argument.
struct Event {
  Statement statement;
  std::vector<Turn> turns;
  const std::string* question = nullptr;  ///< The text of that argument. Its address tells the calls apart.
  /// For a plate that was made of separate events: how many questions came before each of its instances.
  std::vector<int> stretches = {};                // NOLINT(readability-redundant-member-init)
  std::shared_ptr<Posteriors> answers = nullptr;  ///< Of each instance of a question, if the forward pass has them.
};

/// The loop that is being tried as a plate cannot be one, and has to run turn by turn.
struct NoPlate {
  std::string cause;
  Location where;
};

/// The most joint states of the discrete variables of a function that is tabulated.
inline constexpr double kMostTableStates = 1 << 20;

/// A fault that only the graph shows, so that neither running turn by turn nor sampling may take over.
struct FinalError : ValueError {
  using ValueError::ValueError;
};

/// The program means something, but is no graph that the engine could take. It has to be sampled.
struct NoFixedGraph : UnsupportedError {
  using UnsupportedError::UnsupportedError;
};

using Substitution = std::unordered_map<Ref, Ref>;

/// What a run of a model has stated so far, and the place that it has come to.
class Graph {
 public:
  Graph();
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph() = default;

  /// Moves to another context, for the lifetime of the result.
  [[nodiscard]] Scoped<const Context*> Visit(const Context* other) { return {context, other}; }
  [[nodiscard]] Scoped<const Context*> VisitBranch(Ref condition, bool holds) {
    return Visit(Branch(context, condition, holds));
  }
  [[nodiscard]] Scoped<const Context*> VisitPlate(Ref index) { return Visit(Branch(context, index, true)); }

  // Leaves.
  Ref Constant(Kind kind, double value, Origin origin = 0);
  Ref Integer(double value) { return Constant(Kind::kInt, value); }
  Ref Truth(bool value) { return Constant(Kind::kBool, value ? 1 : 0); }
  Ref Undefined(Kind kind) { return Intern({Op::kUndefined, kind}); }
  /// The index of a plate of that length, which is none of `taken`. Loops of one length share it.
  Ref Index(Ref length, const Refs& taken);
  Ref Binder(Ref length);

  // These simplify, using what the branches of the context say (fold.cpp).
  Ref Make(Op op, Refs arguments);
  Ref Not(Ref condition) { return Make(Op::kNot, {condition}); }
  Ref Less(Ref a, Ref b) { return Make(Op::kLess, {a, b}); }
  Ref Add(Ref a, Ref b) { return Make(Op::kAdd, {a, b}); }
  Ref Subtract(Ref a, Ref b) { return Make(Op::kSubtract, {a, b}); }
  Ref Select(Ref condition, Ref then, Ref otherwise) { return Make(Op::kSelect, {condition, then, otherwise}); }
  Ref And(Ref a, Ref b) { return Select(a, b, Truth(false)); }
  Ref Call(const Builtin& function, Refs arguments);
  Ref Call(std::string_view name, Refs arguments) { return Call(*FindBuiltin(name), std::move(arguments)); }
  Ref Element(Array& array, Refs indices);
  /// Unless `whole` is false, the entries of one random vector give that vector.
  Ref Each(Ref binder, Ref length, Ref entry, bool whole = true);
  Ref Sum(const Linear& linear);
  /// The same operation on other arguments.
  Ref Rebuild(Ref expr, Refs arguments);
  /// The same, for an expression that the caller will give its births.
  Ref RebuildNowhere(Ref expr, Refs arguments) {
    const Scoped in_arm(in_arm_, true);
    return arguments == expr->arguments ? expr : Rebuild(expr, std::move(arguments));
  }
  Ref Substitute(Ref expr, Ref index, Ref value);
  /// The substitution also remembers what it has rewritten.
  Ref Substitute(Ref expr, Substitution& substitution, bool of_indices = true);
  /// A discrete random expression, with what the random branches have fixed put in.
  Ref Refine(Ref expr);

  // What an integer can be (bounds.cpp).
  Interval Bounds(Ref expr);
  Interval BoundsIn(Ref expr, const Context* other) {
    const auto there = Visit(other);
    return Bounds(expr);
  }
  Interval Extremes(const Array& data);
  double JointStates(const Refs& leaves);
  /// Whether a < b, if that is certain. For known integers it must follow without looking at the data.
  std::optional<bool> IsLess(Ref a, Ref b);
  /// Whether the context says that the condition holds, or that it does not.
  std::optional<bool> Decide(Ref condition) const;

  /// Whether the innermost branch is taken in no instance of its plates, or in no state of a few discrete variables.
  bool IsImpossible();

  const Context* Root() const { return &contexts_.front(); }
  /// With an index for the condition, it is a plate.
  const Context* Branch(const Context* outer, Ref condition, bool holds);

  /// A variable in this context, with these dimensions after those of its plates.
  Array& NewArray(Kind kind, bool random, const Refs& own_dimensions = {});
  /// One with the type, the name and the bounds of another, and no definition.
  Array& NewLike(const Array& other, const Refs& own_dimensions = {});
  Array& NewData(Kind kind, const Refs& dimensions, Column column, Origin origin);
  void Define(Ref element, Ref value);
  /// An element of an array that holds `expr`, so that it is one variable for whoever reads it after its plate.
  Ref Keep(Ref expr);
  /// Says that `expr` is kept in `element`.
  void KeepIn(Ref expr, Ref element);
  /// The outermost context round `use` in which the model computed `expr`, or null.
  const Context* Birth(Ref expr, const Context* use) const;
  /// Where the model of the Variable API computes it.
  const Context* PlaceOf(Ref expr, const Context* use) const;
  std::vector<const Context*> Births(Ref expr) { return births_[expr]; }
  void AddBirth(Ref expr, const Context* birth);
  void Record(Statement statement, const std::string* question = nullptr);
  /// Drops the events from `first_event` on, and stops keeping things in the arrays from `first_array` on.
  void Retract(std::size_t first_event, int first_array);
  int ArrayCount() const { return static_cast<int>(arrays_.size()); }
  std::size_t ExprCount() const { return exprs_.size(); }

  [[noreturn]] void Refuse(const std::string& cause, const std::string& fix) const {
    throw UnsupportedError(where, cause, fix);
  }
  /// Blames the last loop that was no plate.
  [[noreturn]] void ThrowTooLarge(std::size_t most_statements) const;
  [[noreturn]] void RefuseGraph(const std::string& cause, const std::string& fix) const {
    throw NoFixedGraph(where, cause, fix);
  }
  [[noreturn]] void GiveUpPlate(const std::string& cause) const { throw NoPlate{cause, where}; }

  Host host;
  const Context* context = nullptr;
  Location where;
  std::vector<Turn> turns;
  int loops = 0;
  std::unordered_map<int, std::shared_ptr<std::vector<std::string>>> turn_names;  ///< By loop.
  std::vector<Event> events;
  std::vector<NoPlate> unrolled;  ///< The loops that touch something random, and ran turn by turn.
  std::map<std::pair<Refs, std::vector<std::size_t>>, Array*>
      jagged;                             ///< Columns of sizes, by their dimensions and values.
  std::unordered_map<Ref, Names> labels;  ///< Of the values of an index.
  /// Counts events and random expressions, to tell code that touches nothing random.
  std::int64_t activity = 0;

 private:
  struct Hash {
    std::size_t operator()(Ref expr) const;
  };
  struct Same {
    bool operator()(Ref a, Ref b) const;
  };

  Ref Intern(Expr expr);
  /// The expression, or its value if nothing in it is open.
  Ref Finish(Expr expr);
  Ref FoldArithmetic(Op op, Ref a, Ref b);
  Ref FoldComparison(Op op, Ref a, Ref b);
  Ref FoldSelect(Ref condition, Ref then, Ref otherwise);

  Interval Derive(Ref expr);
  Interval Enumerate(Ref expr);
  void ForEachState(std::span<const Ref> leaves, const std::function<void()>& visit);
  Interval Narrow(Interval bounds, Ref expr, Ref condition, bool holds);

  std::deque<Expr> exprs_;
  std::unordered_set<Ref, Hash, Same> interned_;
  std::deque<Context> contexts_;
  int deep_contexts_ = 0;
  std::map<std::tuple<const Context*, Ref, bool>, const Context*> children_;
  std::deque<Array> arrays_;
  std::map<std::pair<Ref, const Context*>, Ref> kept_;
  std::vector<std::pair<std::pair<Ref, const Context*>, int>> kept_order_;  // With the count of arrays by then.
  std::unordered_map<Ref, std::vector<const Context*>> births_;
  std::map<std::pair<Ref, const Context*>, Interval> bounds_;
  std::unordered_map<const Array*, Interval> extremes_;
  std::unordered_map<const Context*, Substitution> facts_;
  std::unordered_map<const Context*, bool> impossible_;
  int binders_ = 0;
  bool in_arm_ = false;  // What is being made may be valid only in a branch that is not open.
};

/// What an expression is a function of.
struct Leaves {
  /// If `nearest`, it looks into no discrete part.
  explicit Leaves(Ref expr, bool nearest = false);

  Refs random;
  Refs indices;         ///< Those that it reads outside the random leaves.
  int size = 0;         ///< Its nodes outside them.
  bool hosted = false;  ///< Whether generated code cannot compute one of those.
};

/// Visits each expression that these read once, with those in the definitions of arrays from `first_array` on.
class Reach {
 public:
  explicit Reach(int first_array = 0) : first_array_(first_array) {}

  void Add(Ref expr);
  void Add(const Statement& statement);
  bool Has(const Array& array) const { return seen_arrays_.contains(&array); }

  Refs elements;
  std::vector<Array*> arrays;

 private:
  void Push(const Statement& statement);
  void Drain();

  int first_array_;
  Refs pending_;
  std::unordered_set<Ref> seen_;
  std::unordered_set<const Array*> seen_arrays_;
  std::unordered_set<const Context*> seen_contexts_;
};

}  // namespace modelc::csoft
