#pragma once

#include <map>
#include <memory>
#include <unordered_map>

#include "modelc/blocks.hpp"
#include "modelc/csoft/built_model.hpp"
#include "modelc/csoft/cut.hpp"
#include "modelc/csoft/graph.hpp"
#include "modelc/csoft/patterns.hpp"

namespace modelc::csoft {

/// The builtins that have been registered with the engine. A program keeps them, so that its models can be compared.
using Functions = std::map<const Builtin*, std::shared_ptr<const detail::UserFactor>>;

/// States these statements, those arrays and all that they read with the Variable API.
class Lowering {
 public:
  /// With a `cut`, it states this rank's side of it.
  static BuiltModel Run(Graph& graph, std::span<const Statement> statements, std::span<Array* const> asked,
                        Functions& functions, const Cut* cut = nullptr);

  Lowering(const Lowering&) = delete;
  Lowering& operator=(const Lowering&) = delete;
  ~Lowering() { Enter(graph_.Root()); }

 private:
  using Handle = detail::Handle;

  Lowering(Graph& graph, Functions& functions, const Cut* cut)
      : graph_(graph), split_(graph.host.split), functions_(functions), cut_(cut) {}

  // Variables and statements (lowering.cpp).
  void Survey(std::span<const Statement> statements, std::span<Array* const> asked);
  /// Makes that the context of the API's next call.
  void Enter(const Context* context);
  detail::RangePtr RangeOf(Ref index);
  const Handle& VariableOf(Array& array);
  const Handle& DataOf(const Array& array, int packed);
  Handle ValueOf(const Statement& definition);
  void Define(Array& array);
  void State(const Statement& statement);
  void Constrain(Claim claim, const Context* context, Location where);
  void Initialise(const Statement& statement);
  void FindUnasked();
  /// Whether this rank draws it from data, in place of its definitions.
  bool Replaces(const Cut::Variable& shared) const { return shared.is_root || split_.ranks.Rank() > 0; }
  void DeclareShared(const Cut::Variable& shared);

  // Expressions (lower_expr.cpp).
  Handle Lower(Ref expr, const Context* use);
  Handle LowerAt(Ref expr, const Context* place);
  std::vector<Handle> LowerAll(std::span<const Ref> exprs, const Context* use);
  Handle LowerConstant(Ref constant);
  /// An integer, clamped to the bounds that it is known to keep. The engine's own are wider, and it would spend time on
  /// the states that cannot come up, or refuse an index at one.
  Handle LowerWithin(Ref integer, Interval bounds, const Context* use);
  Handle Clamp(Handle handle, Ref integer, Interval bounds, const Context* use);
  Handle LowerElement(Ref element, const Context* use, std::size_t spared = 0, int packed = 0);
  /// As one term over its random leaves, with no variables between.
  Handle Inline(Ref expr, const Context* use);
  Handle Formula(Ref expr, const Refs& leaves, const Context* use);
  Handle LowerSelect(Ref select, const Context* place);
  Handle LowerCall(Ref call, const Context* place);
  std::array<Handle, 3> LowerBetween(const Between& between, const Context* use);
  /// A vector as a row of an array, or else as one value.
  Handle LowerRow(Ref each, const Context* use);
  Handle LowerVector(Ref each, const Context* use);
  /// The same as a read of a table, or null if it cannot or need not be one.
  Ref AsTable(Ref expr, const Context* use);

  Graph& graph_;
  const Split& split_;
  Functions& functions_;
  const Cut* cut_;
  const Array* defining_ = nullptr;
  BuiltModel model_;
  std::vector<Array*> arrays_;
  /// For each random array, how many of its plates are round every use of it, with their own indices.
  std::unordered_map<const Array*, std::size_t> inside_;
  std::unordered_map<const Array*, Handle> variables_;
  std::map<std::pair<const Array*, int>, Handle> data_;
  std::unordered_map<Ref, detail::RangePtr> ranges_;
  std::map<std::pair<Ref, const Context*>, Handle> lowered_;
  std::vector<Handle> observations_;
  std::vector<std::pair<const Context*, std::unique_ptr<const detail::Block>>> open_;
};

}  // namespace modelc::csoft
