#include <algorithm>
#include <optional>
#include <ranges>

#include "modelc/transforms/ir/dependencies.hpp"
#include "modelc/transforms/ir/guards.hpp"
#include "modelc/transforms/passes/graph_passes.hpp"

namespace modelc::ir {
namespace {

/// Larger expressions are not copied into their readers, so that none grows with the length of the model.
constexpr int kMostNodes = 64;
/// Each discrete variable in a real expression opens a gate in its readers.
constexpr std::size_t kMostSelectors = 3;

class Folder {
 public:
  explicit Folder(FactorGraph& graph)
      : graph_(graph),
        definitions_(graph.Definitions()),
        readers_(graph.variables.size()),
        values_(graph.variables.size()),
        lifted_(graph.variables.size()) {
    for (const Statement& statement : graph.statements) {
      VisitReads(statement, [&](const Expr& element) { readers_[element.Id()].push_back(&statement); });
    }
  }

  void Run() {
    const Dependencies dependencies(graph_);
    for (const int id : dependencies.order) {
      if (!graph_.variables[id].IsRandom() || definitions_[id].empty()) continue;
      for (const int definition : definitions_[id]) Resolve(graph_.statements[definition]);
      Resolve(graph_.variables[id].context);
      // A scalar is written into its readers even on a cycle, which must then pass through an array.
      if (!Inline(id) && !dependencies.recursive[id]) Derive(id);
    }
    for (Statement& statement : graph_.statements) Resolve(statement);
    for (Variable& variable : graph_.variables) Resolve(variable.context);
  }

 private:
  Expr Resolved(const Expr& expr) const {
    return Rewrite(expr, [&](const Expr& part) {
      if (!part.Is(Op::kElement)) return part;
      if (lifted_[part.Id()]) return graph_.ElementOf(part.Id());
      const std::optional<Expr>& value = values_[part.Id()];
      return value ? Resolved(*value) : part;
    });
  }

  void Resolve(Context& context) const {
    ChangeExprs(context, [&](const Expr& expr) { return Resolved(expr); });
  }

  void Resolve(Statement& statement) const {
    const Expr target = statement.target;
    ChangeExprs(statement, [&](const Expr& expr) { return Resolved(expr); });
    if (statement.defines && values_[target.Id()]) statement.target = target;
  }

  /// Whether it reads a random variable that exists only in a random branch, which is not among those of `context`.
  bool ReadsFromBranch(const Expr& expr, const Context& context) const {
    const auto is_other = [&](const Region& region) {
      return !graph_.IsKnown(region.expr) && std::ranges::count(context, region) == 0;
    };
    return std::ranges::any_of(graph_.RandomIn(expr), [&](const Expr& element) {
      return std::ranges::any_of(graph_.variables[element.Id()].context, is_other);
    });
  }

  /// The value of a scalar whose definitions are all assignments, as one expression that chooses between them.
  std::optional<Expr> ValueOf(int id) const {
    const Variable& variable = graph_.variables[id];
    if (variable.rank > 0 || definitions_[id].size() > (variable.type > Type::kReal ? 1 : kMostNodes))
      return std::nullopt;
    std::vector<Guards> cases;
    for (const int definition : definitions_[id]) {
      const Statement& statement = graph_.statements[definition];
      if (statement.kind != Statement::Kind::kAssign) return std::nullopt;
      if (CommonPrefix(statement.context, variable.context) < variable.context.size()) return std::nullopt;
      const auto inner = std::span(statement.context).subspan(variable.context.size());
      if (!ExprsOf(inner, Region::Kind::kPlate).empty()) return std::nullopt;
      if (ReadsFromBranch(statement.arguments[0], variable.context) ||
          std::ranges::any_of(inner,
                              [&](const Region& region) { return ReadsFromBranch(region.expr, variable.context); }))
        return std::nullopt;
      const Guards guards = ExprsOf(inner, Region::Kind::kGuard);
      if (!std::ranges::all_of(cases, [&](const Guards& other) { return Exclusive(guards, other); })) {
        return std::nullopt;
      }
      cases.push_back(guards);
    }
    const bool covered = Covered({}, cases);
    Expr value(Op::kUndefined, variable.type, id);
    for (std::size_t i = cases.size(); i-- > 0;) {
      Expr condition;
      for (const Expr& guard : cases[i]) condition = And(condition, guard);
      if (covered && i + 1 == cases.size()) condition = Expr();
      value = Select(condition, graph_.statements[definitions_[id][i]].arguments[0], value);
    }
    if (value.ValueType() != variable.type) value = Expr(Op::kMultiply, variable.type, kNone, {Real(1), value});
    return value;
  }

  /// Whether the one statement that reads the variable has no other random input, and runs once for each value of it.
  bool OnlyFeedsOneFactor(int id) const {
    if (graph_.variables[id].kept || readers_[id].size() != 1) return false;
    const Statement& reader = *readers_[id][0];
    const std::vector<Expr> random = graph_.RandomIn(reader);
    Context context = reader.context;
    Resolve(context);
    return random.size() == 1 && random[0].Id() == id && context == graph_.variables[id].context;
  }

  bool IsCondition(int id) const {
    return std::ranges::any_of(readers_[id], [&](const Statement* reader) {
      return std::ranges::any_of(reader->context,
                                 [&](const Region& region) { return Mentions(region.expr, Op::kElement, id); });
    });
  }

  bool WorthInlining(int id, const Expr& value) const {
    const std::vector<Expr> random = graph_.RandomIn(value);
    if (value.Size() > kMostNodes || Mentions(value, Op::kElement, id)) return false;
    if (!value.IsScalar() && !value.Is(Op::kElement)) return false;  // Only an element has entries to point at.
    if (random.empty()) return true;
    if (CountContinuous(random) > 0) return false;
    if (value.IsContinuous()) return random.size() <= kMostSelectors;
    // Two readers of a function of two variables would close a loop that the model does not have.
    if (random.size() > 1) return OnlyFeedsOneFactor(id);
    // A gate on `t < changepoint` has two cases, but one on the changepoint has many, for every t.
    const bool varies = Mentions(Substitute(value, {{random[0], Int(0)}}), Op::kIndex);
    return !(varies && value.ValueType() == Type::kBool && random[0].ValueType() == Type::kInt && IsCondition(id));
  }

  bool Inline(int id) {
    const std::optional<Expr> value = ValueOf(id);
    if (!value || (graph_.variables[id].opaque && !graph_.IsKnown(*value))) return false;
    if (WorthInlining(id, *value)) {
      values_[id] = value;
      return false;  // Its own definition stays, in case it is asked for.
    }
    if (definitions_[id].size() > 1 || graph_.IsKnown(*value)) return false;
    Statement& statement = graph_.statements[definitions_[id][0]];
    std::vector<int>& equals = seen_[*value];
    for (const int other : equals) {
      if (CommonPrefix(graph_.variables[other].context, statement.context) < graph_.variables[other].context.size()) {
        continue;
      }
      values_[id] = statement.arguments[0] = graph_.ElementOf(other);
      return true;
    }
    if (statement.context == graph_.variables[id].context) equals.push_back(id);
    return true;
  }

  void Derive(int id) {
    Variable& variable = graph_.variables[id];
    const auto random = [&](const Region& region) { return !graph_.IsKnown(region.expr); };
    for (const int definition : definitions_[id]) {
      const Statement& statement = graph_.statements[definition];
      const std::size_t declared = CommonPrefix(statement.context, variable.context);
      if (!statement.IsDeterministic() || graph_.RandomIn(statement).size() > 1 ||
          !graph_.IsKnown(statement.arguments[0]) ||
          std::ranges::any_of(statement.context | std::views::drop(declared), random)) {
        return;
      }
    }
    // It has the same value in every case of the gates that it was made in.
    for (const int definition : definitions_[id]) std::erase_if(graph_.statements[definition].context, random);
    std::erase_if(variable.context, random);
    variable.source = Variable::Source::kDerived;
    Lift(id);
  }

  /// A vector or a matrix that is the same at every index is worked out and checked once.
  void Lift(int id) {
    Variable& variable = graph_.variables[id];
    Statement& statement = graph_.statements[definitions_[id][0]];
    if (variable.type <= Type::kReal || variable.kept || variable.rank > 0 || definitions_[id].size() > 1 ||
        statement.kind != Statement::Kind::kAssign || statement.context != variable.context)
      return;
    // Its guards may be what keeps an index or a divisor in range, or what defines an argument.
    const Expr& value = statement.arguments[0];
    const auto is_guarded = [&](int number) { return !graph_.statements[number].context.empty(); };
    const auto is_single = [&](const Expr& argument) {
      return argument.Is(Op::kConstant) || (argument.Is(Op::kElement) && argument.Arguments().empty() &&
                                            std::ranges::none_of(definitions_[argument.Id()], is_guarded));
    };
    if (!value.Is(Op::kCall) || !std::ranges::all_of(value.Arguments(), is_single)) return;
    variable.dimensions.clear();
    variable.context = statement.context = {};
    statement.target = graph_.ElementOf(id);
    lifted_[id] = true;
  }

  FactorGraph& graph_;
  std::vector<std::vector<int>> definitions_;
  std::vector<std::vector<const Statement*>> readers_;
  std::vector<std::optional<Expr>> values_;
  std::vector<bool> lifted_;
  ExprMap<std::vector<int>> seen_;
};

}  // namespace

FactorGraph Fold(FactorGraph graph) {
  Folder(graph).Run();
  return graph;
}

}  // namespace modelc::ir
