#pragma once

// The first IR: what the model means. Every front end produces it.

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "modelc/runtime/errors.hpp"
#include "modelc/transforms/ir/expr.hpp"

namespace modelc::ir {

inline constexpr int kNone = -1;

/// One of the nested regions round a statement.
struct Region {
  enum class Kind : std::uint8_t {
    kPlate,  ///< `expr` is the index of a range.
    kGuard,  ///< The inside exists where `expr` holds. Once gates are lowered, `expr` is known.
    kGate,   ///< One case for each value of `expr`, which inside is known as its state.
  };

  Kind kind;
  Expr expr;
  Location where = {};

  bool operator==(const Region& other) const { return kind == other.kind && expr == other.expr; }
};

/// Regions, outermost first. Statements whose contexts begin alike share those regions.
using Context = std::vector<Region>;

inline Region Plate(int range) { return {Region::Kind::kPlate, IndexOf(range)}; }
inline Region Guard(const Expr& condition) { return {Region::Kind::kGuard, condition}; }
inline Region Gate(const Expr& selector) { return {Region::Kind::kGate, selector}; }

/// The expressions of the regions of one kind.
std::vector<Expr> ExprsOf(std::span<const Region> context, Region::Kind kind);
std::size_t CommonPrefix(const Context& a, const Context& b);
/// The length of the context up to and including its last gate, or 0.
std::size_t ThroughLastGate(const Context& context);

struct Range {
  std::string name;
  Expr size;  ///< A jagged range's size mentions the indices of other ranges.
  Location where = {};
};

struct Variable {
  enum class Source : std::uint8_t {
    kRandom,
    kObserved,
    kDerived,  ///< Known, and computed from data before inference runs.
  };

  std::string name;  ///< The user's, or empty.
  std::string role;  ///< Stands in for a missing name in generated code.
  Type type = Type::kReal;
  std::vector<int> dimensions;  ///< Ranges: first the plates that it was made in, then its own.
  int rank = 0;                 ///< How many of them are its own.
  Context context;              ///< Where it was made.
  Location where = {};
  Source source = Source::kRandom;
  int origin = kNone;     ///< For observed data, the front end's variable that holds it.
  bool masked = false;    ///< Some elements may be missing.
  int pinned_to = kNone;  ///< The data that this random array equals wherever that is present.
  int twin = kNone;       ///< For one that is added after the data is checked: the variable whose layout it has.
  Family family = Family::kKnown;
  operators::Shape shape = {};  ///< Of each vector or matrix. The engine sets it.
  bool initialised = false;
  Expr exists_if = {};    ///< Which elements the definitions are meant to cover: the missing or the present ones.
  bool kept = false;      ///< Its marginal is to be available.
  bool queried = false;   ///< It was asked for, so it must be kept.
  bool opaque = false;    ///< Its readers must read it, and not what it is computed from.
  bool local = false;     ///< Reals that are too many to widen, and follow the others as a mixture's choices do.
  bool exact = true;      ///< False for a prediction whose inputs may be correlated.
  Expr end_state = {};    ///< For an integer whose number of states differs by element: that number. Else `true`.
  int capacity = 0;       ///< For a random integer, the states that its messages have room for.
  bool negative = false;  ///< For a random integer, whether its first state may be below 0.

  bool IsRandom() const { return source == Source::kRandom; }
};

struct Statement {
  enum class Kind : std::uint8_t {
    kAssign,         ///< target = arguments[0]
    kGaussian,       ///< target ~ N(mean, variance)
    kGaussianPrior,  ///< The same for a Gaussian that is data, whose variance may be infinite.
    kBernoulli,      ///< target ~ (probability of true, probability of false)
    kDiscrete,       ///< target ~ (weight of the index of `range`, total weight, number of weights)
    kDraw,           ///< target ~ function(arguments)
    kReduce,         ///< target is, or is drawn from, the function of (term, number of terms) over `range`.
    kWeight,         ///< Multiplies the model by exp(arguments[0]), and by any arguments[1]. The target is only read.
    kStates,         ///< target is any state below arguments[0], each with weight 1.
    kRepeat,         ///< target has one state, and a gate on it counts arguments[0] times.
    kBetween,        ///< The constraint lower <= target <= upper.
  };

  Kind kind = Kind::kAssign;
  Expr target;
  std::vector<Expr> arguments;
  /// Whether this is the definition of `target`, an element. If not, it weights or constrains a value defined
  /// elsewhere.
  bool defines = false;
  int range = kNone;
  Context context;
  Location where = {};
  /// Nothing observed depends on it, so it only has to be run forwards, once the rest is done.
  bool prediction = false;
  bool of_probabilities = false;  ///< For a sum: its terms must be probabilities.
  const Callable* function = nullptr;
  bool draws = false;     ///< It was the definition of its target, on which it is now in a gate.
  bool averaged = false;  ///< VMP or Gibbs sampling handles it, so it needs no message of EP.

  /// Of a draw. That of a Bernoulli is its probability of true.
  const Expr& LastParameter() const { return kind == Kind::kBernoulli ? arguments[0] : arguments.back(); }
  void SetLastParameter(const Expr& value);
  /// Whether its target is a function of its arguments.
  bool IsDeterministic() const {
    return kind == Kind::kAssign || (kind == Kind::kReduce && function->kind == Callable::Kind::kDeterministic);
  }
};

struct FactorGraph {
  std::vector<Range> ranges;
  std::vector<Variable> variables;
  std::vector<Statement> statements;
  /// Weights on whole variables, from which iteration starts.
  std::vector<Statement> initials;

  int AddVariable(Variable variable);
  /// Adds a nameless variable with an element for each index of `context`. Returns the current one.
  Expr AddTemporary(const char* role, Type type, Family family, const Context& context, Location where);
  /// The same for a real. Returns its definition, which the caller must place.
  Statement DefineTemporary(const char* role, Family family, const Expr& value, const Context& context, Location where);
  int AddRange(const Expr& size);
  /// The element at the current indices of the variable's own dimensions.
  Expr ElementOf(int variable) const;
  /// The variable whose layout this one has: its twin, or else itself.
  int Original(int variable) const { return variables[variable].twin == kNone ? variable : variables[variable].twin; }
  bool IsRandom(const Expr& expr) const { return expr.Is(Op::kElement) && variables[expr.Id()].IsRandom(); }
  /// Of a random element, and otherwise kKnown.
  Family FamilyOf(const Expr& expr) const { return IsRandom(expr) ? variables[expr.Id()].family : Family::kKnown; }
  bool IsGaussian(const Expr& expr) const { return FamilyOf(expr) == Family::kGaussian; }
  /// The distinct random elements in `expr`, outside states, innermost first, appended to `found`.
  void CollectRandom(const Expr& expr, std::vector<Expr>& found) const;
  std::vector<Expr> RandomIn(const Expr& expr) const;
  /// Those of the target and the arguments.
  std::vector<Expr> RandomIn(const Statement& statement) const;
  bool IsKnown(const Expr& expr) const { return RandomIn(expr).empty(); }
  /// Whether the statement only computes data from data.
  bool Derives(const Statement& statement) const {
    return statement.defines && variables[statement.target.Id()].source == Variable::Source::kDerived;
  }

  /// `expr`, a function of the variable's dimensions, at the indices of `element`.
  Expr AtIndicesOf(const Expr& element, const Expr& expr) const;
  /// The size of a dimension at the earlier indices of `element`.
  Expr ExtentOf(const Expr& element, std::size_t dimension) const;
  /// Of a vector or a matrix, or of a function that gives one.
  operators::Shape ShapeOf(const Expr& expr) const;
  /// The values of a random discrete element run from the first to just before the end.
  Expr FirstState(const Expr& element) const;
  Expr EndState(const Expr& element) const;
  Expr CountStates(const Expr& element) const {
    return Apply(Op::kSubtract, Type::kInt, {EndState(element), FirstState(element)});
  }

  /// For each variable, the statements that define it.
  std::vector<std::vector<int>> Definitions() const;

  /// For messages: "'skill'", or "the variable made at ratings.cpp:12".
  std::string Describe(int variable) const;
  /// For dumps: a name that is unique in the graph.
  std::string Label(int variable) const;
  std::string Show(const Expr& expr) const;
  std::string Show(const Context& context) const;
};

/// The states that messages have room for. It grows in powers of two, so that new data seldom needs a new program.
int CapacityFor(int states);
int CountContinuous(const std::vector<Expr>& elements);
/// For each variable, the statements that read it.
std::vector<std::vector<int>> Readers(const FactorGraph& graph);

/// Applies `change` to the target, the arguments and the context.
void ChangeExprs(Statement& statement, const std::function<Expr(const Expr&)>& change);
void ChangeExprs(Context& context, const std::function<Expr(const Expr&)>& change);
/// Calls `visit` on each element that the statement reads, in its context too. The element that it defines is not read.
void VisitReads(const Statement& statement, const std::function<void(const Expr&)>& visit);

/// The statement without its context. `show` spells expressions.
std::string Print(const Statement& statement, const std::function<std::string(const Expr&)>& show);
std::string Print(const FactorGraph& graph);
/// Throws InternalError if the graph is malformed.
void Verify(const FactorGraph& graph);

}  // namespace modelc::ir
