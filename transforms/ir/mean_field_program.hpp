#pragma once

// The messages of VMP and Gibbs sampling: the terms of the log density, and which of them each variable hears.

#include <cstdint>
#include <string>
#include <vector>

#include "modelc/transforms/ir/matching.hpp"

namespace modelc::ir {

/// Part of a term. It has expectations, in the form of its family.
struct Node {
  enum class Kind : std::uint8_t {
    kKnown,
    kLeaf,      ///< A random element.
    kOperator,  ///< The inputs are its arguments, less the result of a function.
    kFunction,  ///< `formula`, of the states of its inputs, which is integrated numerically.
    kSum,       ///< Of its one input over `range`.
    kRow,       ///< Its one input at each index of `range`, for an operator.
    kPooled,    ///< The observations of one component of a mixture, or of one group.
  };

  Kind kind;
  Family family;
  Expr expr;
  std::vector<Node> inputs = {};
  const Operator* op = nullptr;
  Expr formula = {};
  std::vector<Expr> landmarks = {};
  int range = kNone;
  bool kept = false;  ///< For a sum: it is stored, and follows each change of a term.
};

struct Term {
  enum class Role : std::uint8_t {
    kFactor,   ///< `root` is the log density.
    kInitial,  ///< The same for where `target` starts.
    kEntropy,  ///< Of `target`, in one case of its definition.
    kTotal,    ///< `root` is the stored sum `target`.
    kRecord,   ///< `root` is the value of `target`, a function of a sample that the user can ask for.
    kPool,     ///< `root` is a mixture's term for the observation `target`, which only the selector hears.
    kGroups,   ///< The observations that are the first input of `root`, which are pooled by the index `target`.
  };

  Role role;
  /// Each discrete element is a gate here, unless it is a leaf.
  Context context;
  Node root;
  Expr target;
  int statement;
  bool defines = false;
  int pool = kNone;  ///< For the components' half of a pooled term, the other half. Its last plate runs over them.

  /// Whether its rows take turns with one buffer, and so cannot run side by side.
  bool NeedsScratch() const;
  /// For either half of a pooled term: whether its observations are discrete, and not Gaussian.
  bool PoolsCounts() const {
    return !root.inputs[0].expr.IsContinuous() && root.inputs[1].family == Family::kDirichlet;
  }
};

/// A place where a term reads a variable.
struct Touch {
  enum class Reach : std::uint8_t {
    kDirect,     ///< The element's indices are those of plates, so its rows are a loop.
    kListed,     ///< Its rows are listed when data is bound.
    kScattered,  ///< All the rows send their messages before any element changes.
    kPanel,      ///< It is a weight of a regression, whose rows are copied out for all the weights of its last range.
    kScore,      ///< It enters one term of each row of an operator, which keeps the rows in its `Panel`.
  };

  int term;
  Expr element;
  Context context;        ///< The term's, and then the ranges of the sums on the path.
  std::vector<int> path;  ///< From the root to a leaf.
  int gate = kNone;       ///< For a selector, where its gate is in the context.
  bool defines = false;
  bool conjugate = true;
  Reach reach = Reach::kDirect;
  std::size_t keyed = 0;  ///< The leading indices, by which rows are listed. Each of the others is a plate's.
};

/// A variable that is updated as one step of a sweep.
struct Block {
  int variable;
  std::vector<Touch> touches = {};
  bool recorded = false;  ///< It is a function of the others.
  bool conjugate = true;
  bool sequential = false;  ///< Some row reads two of its elements, or each needs a search.
  bool apart = false;       ///< Elements with different first indices can be updated at once.
  bool partial = false;     ///< It exists only in some cases of a gate.
  bool selects = false;     ///< It chooses between random components, which may be interchangeable.
  bool multiplies = false;  ///< It is a factor of a product of random variables, which is stuck if both are zero.
  bool needs_start = true;
};

struct MeanFieldProgram {
  bool sampling = false;
  std::vector<Term> terms = {};
  std::vector<Block> blocks = {};             ///< Definitions come before their readers.
  std::vector<int> order = {};                ///< Of the blocks in a sweep.
  std::unordered_map<int, Expr> copies = {};  ///< By the selector of each repeated block.
  bool constrained = false;                   ///< Some term rules states out.
};

const Node& NodeAt(const Node& root, std::span<const int> path);
/// Calls `visit` on the node and all below it, with the path to each.
void VisitNodes(const Node& root, const std::function<void(const Node&, const std::vector<int>&)>& visit);

/// Whether every update is conjugate, and the discrete and local elements are independent given the others. Then all
/// that VMP leaves out is how they move with those, and those with each other.
bool CanWiden(const FactorGraph& graph, const MeanFieldProgram& program);

std::string Print(const FactorGraph& graph, const MeanFieldProgram& program);

}  // namespace modelc::ir
