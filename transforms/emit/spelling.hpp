#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "modelc/transforms/compile.hpp"
#include "modelc/transforms/emit/code_writer.hpp"
#include "modelc/transforms/emit/identifiers.hpp"

namespace modelc::ir {

/// How generated code spells the model's things. It records each input that has been mentioned.
class Spelling {
 public:
  explicit Spelling(const LoopProgram& loops);

  /// The identifier of a variable: its data, or its beliefs.
  const std::string& Name(int variable);
  const std::string& Index(int range);
  const std::string& State(const Expr& element);
  const std::string& Input(const ir::Input& input);

  /// A known expression.
  std::string Spell(const Expr& expr);
  /// The same, in brackets unless it can stand in a product.
  std::string SpellFactor(const Expr& expr);
  /// A known expression as a `Real`: a double, or a pack inside a batch.
  std::string Number(const Expr& expr);
  /// A known expression as the expectations, or the point mass, that an operator takes for a family.
  std::string Known(const Expr& expr, Family family);
  /// A function of the states of `inputs`, as a lambda on packs.
  std::string Lambda(const Expr& formula, std::span<const Expr> inputs);
  /// A braced list of known reals.
  std::string Landmarks(const std::vector<Expr>& landmarks);
  /// The same for a formula that VMP averages, with a promise if it is plain.
  std::string Landmarks(const std::vector<Expr>& landmarks, const Expr& formula);
  /// What precedes a method of an operator or a function: "Plus::".
  std::string Owner(const operators::Source& source);
  std::string Owner(const Callable& function);
  /// The position of an element in its flat array, or of a row among those of its depth.
  std::string Position(const Expr& element);
  /// The position of a state in its messages.
  std::string StatePosition(const Expr& element);
  /// The buffer that holds a variable's beliefs, inside `depth` gates.
  std::string Beliefs(int variable, int depth);
  const std::string& Entrance(int variable, int depth);

  /// Declares a buffer of `type` with an element for each of the variable's. Returns its name.
  std::string Declare(int variable, const char* suffix, const std::string& type);
  /// The buffer of a continuous variable's natural parameters under VMP or Gibbs sampling.
  const std::string& Naturals(int variable);

  int Capacity(int variable) const;
  std::string BeliefType(int variable, const std::string& real = "double") const;
  std::string MessageType(int variable) const;
  /// The template argument of a family's types for `expr`, such as "<8>", or nothing for a scalar.
  std::string SizeArgument(const Expr& expr, Family family) const;

  /// "file:line  statement", for a comment.
  std::string Describe(int statement);
  /// The indices and states of a context, and then `last`, as parameters or as arguments.
  std::string Parameters(const Context& context, bool declare, const std::string& last = "");
  /// The number by which the engine knows a variable's beliefs.
  int StoredNumber(int variable) const { return stored_numbers_.at(variable); }

  /// Whether the lanes of a batch may differ in `expr`.
  bool Varies(const Expr& expr) const;
  /// Makes the indices of these plates arrays with an entry for each lane. None means no batch.
  void SetBatch(std::vector<Expr> plates) { batch_ = std::move(plates); }
  bool InBatch() const { return !batch_.empty(); }

  const std::map<ir::Input, std::string>& Inputs() const { return inputs_; }

  const LoopProgram& program;
  const FactorGraph& graph;
  Identifiers identifiers;
  ExprMap<std::string> locals;    ///< Known elements that have been read already, and the names that hold them.
  std::set<std::string> headers;  ///< Those that what has been spelt needs.
  std::vector<const Callable*> externals;
  CodeWriter members{1};   ///< Declarations that parts of the program ask for.
  CodeWriter bindings{2};  ///< And their statements for `Bind`.

 private:
  std::string Leaf(const Expr& leaf);
  std::string CallText(const Expr& call, const char* type, const std::function<std::string(const Expr&)>& number);
  std::string OnPacks(const Expr& expr);
  std::string Mask(const Expr& condition);

  std::map<int, int> stored_numbers_;
  std::map<int, std::string> names_;
  std::map<int, std::string> indices_;
  ExprMap<std::string> states_;
  std::map<ir::Input, std::string> inputs_;
  std::map<std::pair<int, int>, std::string> entrances_;
  std::map<int, std::string> naturals_;
  std::vector<Expr> batch_;
};

/// Opens and closes the loops and branches of contexts, sharing what one has in common with the one before.
class Nest {
 public:
  /// `outer` is open already. The range `descending` runs backwards.
  Nest(Spelling& spelling, CodeWriter& out, const Context& outer, int descending = kNone)
      : spelling_(spelling), out_(out), open_(outer), outer_(outer.size()), descending_(descending) {}
  Nest(const Nest&) = delete;
  Nest& operator=(const Nest&) = delete;
  ~Nest() = default;

  void Enter(const Context& context);
  void Leave();

 private:
  void Open(const Region& region);

  Spelling& spelling_;
  CodeWriter& out_;
  Context open_;
  std::size_t outer_;
  int descending_;
  std::set<std::size_t> after_else_;  // The open guards that are else branches.
};

/// Opens a loop over the states of a random element.
void OpenStates(Spelling& spelling, CodeWriter& out, const Expr& element);

}  // namespace modelc::ir
