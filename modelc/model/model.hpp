#pragma once

// What the Variable API records. Handles own models, models own statements, and statements own the variables and
// ranges that they name. Nothing owns its owner, so a model is freed with its last handle.

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "modelc/handle.hpp"
#include "modelc/transforms/ir/factor_graph.hpp"

namespace modelc::detail {

struct Node;
using NodePtr = std::shared_ptr<Node>;
using TermPtr = std::shared_ptr<const Term>;
using FunctionPtr = std::shared_ptr<const ir::Callable>;

/// The most elements of one array or range.
inline constexpr std::int64_t kMostElements = std::int64_t{1} << 30;
/// The most entries of a Gaussian vector, or rows of a Wishart.
inline constexpr int kMostDimensions = 2048;
/// The most blocks open at once, and the deepest nesting of indices.
inline constexpr int kMostNesting = 200;

/// An expression over variables and ranges.
struct Term {
  ir::Op op;
  Kind kind;
  std::vector<TermPtr> arguments = {};
  double value = 0;
  NodePtr variable = nullptr;
  RangePtr range = nullptr;
  int size = 1;
  bool fixed = true;  ///< It is made of numbers, indices and discrete data, so it needs no statement of its own.
  FunctionPtr function = nullptr;
};

struct RangeNode {
  std::string name;
  std::int64_t size = 0;
  TermPtr size_term = nullptr;  ///< Takes the place of `size`.
  Location where = {};
};

/// An open block, and those round it.
struct Scope {
  std::shared_ptr<const Scope> outer;
  ir::Region::Kind kind;
  TermPtr term;
  Location where;
};
using ScopePtr = std::shared_ptr<const Scope>;

/// Observed values, flat. A distribution of a scalar is two reals, but a Discrete one for each state. A Dirichlet is
/// its counts, a Gaussian vector its mean and a Wishart its rate.
struct Data {
  std::vector<double> reals;
  std::vector<int> ints;
  std::vector<unsigned char> bools;
  std::vector<unsigned char> present;             ///< If `masked`.
  std::vector<std::vector<std::size_t>> lengths;  ///< As in Rows.
  operators::Shape shape = {};                    ///< Of each vector or matrix, if there is any.
  double low = 0;
  double high = 0;
  bool observed = false;
  bool masked = false;
  Location where = {};
  std::uint64_t version = 0;         ///< Counts changes.
  std::uint64_t layout_version = 0;  ///< Counts those that may have moved or resized the arrays.
};

/// Computes data from an array of vectors, each time that the array is observed.
struct Derivation {
  virtual ~Derivation() = default;
  /// Computes from the array's next values, or throws to refuse them. Nothing changes until the result is called.
  virtual std::function<void()> Prepare(const Data& source, Location where) const = 0;
};

/// A variable.
struct Node {
  Kind kind;
  std::string name = {};
  const char* role = "variable";
  std::vector<RangePtr> ranges = {};  ///< Its own. A distribution has one more, over its parameters.
  int rank = 0;                       ///< The number of ranges that the user gave.
  ScopePtr scope = nullptr;
  Location where = {};
  bool is_data = false;  ///< Made by `Observed`.
  bool defined = false;
  bool asked = false;                      ///< Made by `Infer`, to stand for an expression.
  std::weak_ptr<Anchor> anchor = {};       ///< Alive as long as the user can name the variable.
  std::weak_ptr<const Term> formula = {};  ///< For the result of an operator.
  /// The first few definitions, to refuse a second one on the spot.
  std::vector<std::tuple<std::weak_ptr<const Term>, std::weak_ptr<const Scope>, Location>> definitions = {};
  Data data = {};
  NodePtr partner = nullptr;  ///< The covariance of a Gaussian vector that is data, or the shape of a Wishart.
  NodePtr initial = nullptr;
  Location initialised_at = {};
  std::shared_ptr<const Derivation> derivation = nullptr;        ///< What computes this data. It owns its source.
  std::vector<std::weak_ptr<const Derivation>> dependents = {};  ///< What computes other data from this.
};

inline bool IsNameable(const Node& node) { return node.asked || !node.anchor.expired(); }

struct Record {
  ir::Statement::Kind kind;
  TermPtr target;
  std::vector<TermPtr> arguments;
  bool defines = false;
  RangePtr range = nullptr;
  bool of_probabilities = false;
  ScopePtr scope = nullptr;
  Location where = {};
  std::uint64_t serial = 0;
  FunctionPtr function = nullptr;
};

/// The statements that variables link together.
struct Model {
  std::vector<Record> records;
  std::vector<std::pair<TermPtr, NodePtr>> asked;  ///< Expressions that `Infer` has made variables for.
  std::shared_ptr<Model> merged_into;
  std::uint64_t version = 0;  ///< Changes with the structure. No two structures in a process share one.
};

/// Shared by the handles of one variable.
struct Anchor {
  std::shared_ptr<Model> model;

  /// The model that holds the variable now.
  const std::shared_ptr<Model>& Resolve() {
    while (model->merged_into) model = std::shared_ptr(model->merged_into);
    return model;
  }
};

std::uint64_t NextSerial();

/// Tells whoever watches many variables that some data in the process has changed. It is nearly free while nobody
/// looks.
void NoteNewData();
/// Differs from what it gave before, if that has been called in between.
std::uint64_t EpochOfData();

/// The registered function of that name.
FunctionPtr FunctionNamed(std::string_view name);
/// How one element is stored.
ir::Type TypeOf(Kind kind);
/// What a distribution is over.
inline Kind ValueKind(Kind distribution) {
  constexpr std::array kValues{Kind::kBool,   Kind::kInt,    Kind::kReal,   Kind::kReal, Kind::kReal,
                               Kind::kVector, Kind::kVector, Kind::kMatrix, Kind::kReal, Kind::kInt};
  return kValues[static_cast<int>(distribution) - static_cast<int>(Kind::kBernoulli)];
}

TermPtr MakeTerm(Term term);
TermPtr ConstantTerm(Kind kind, double value);
TermPtr IndexTerm(const RangePtr& range);
TermPtr SizeTerm(const RangePtr& range);
TermPtr ElementTerm(const NodePtr& variable, std::vector<TermPtr> indices);
/// Whether two terms are the same function of the same variables.
bool SameTerm(const Term& a, const Term& b);

/// "'skill'", or "the variable made at ratings.cpp:12".
std::string Describe(const Node& variable);
std::string Describe(const RangeNode& range);
const char* TypeName(Kind kind);

}  // namespace modelc::detail
