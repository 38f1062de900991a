#include "modelc/transforms/ir/inlining.hpp"

#include <algorithm>
#include <optional>
#include <ranges>

#include "modelc/transforms/ir/guards.hpp"

namespace modelc::ir {
namespace {

constexpr int kMostNodes = 1000;
constexpr int kMostSteps = 5000;

}  // namespace

bool IsPlain(const FactorGraph& graph, const Statement& definition) {
  const Variable& variable = graph.variables[definition.target.Id()];
  const std::size_t own = CommonPrefix(definition.context, variable.context);
  return variable.IsRandom() && !variable.opaque && variable.pinned_to == kNone &&
         definition.target == graph.ElementOf(definition.target.Id()) &&
         definition.context.size() == own + variable.rank &&
         std::ssize(ExprsOf(std::span(definition.context).subspan(own), Region::Kind::kPlate)) == variable.rank;
}

const Statement* PlainFormulaAmong(const FactorGraph& graph, std::span<const int> definitions) {
  if (definitions.size() != 1) return nullptr;
  const Statement& definition = graph.statements[definitions[0]];
  const bool assigns = definition.kind == Statement::Kind::kAssign && definition.target.ValueType() == Type::kReal;
  return assigns && IsPlain(graph, definition) ? &definition : nullptr;
}

bool TakesFormulas(const FactorGraph& graph, const Statement& statement) {
  if (statement.kind == Statement::Kind::kAssign)
    return !statement.target.IsContinuous() ||
           (statement.target.IsScalar() && statement.defines && graph.IsRandom(statement.target));
  return statement.kind != Statement::Kind::kReduce && !statement.arguments.empty() &&
         (statement.function == nullptr || statement.function->messages == nullptr);
}

Inliner::Inliner(FactorGraph& graph)
    : inlined(graph.variables.size()),
      split(graph.variables.size()),
      graph_(graph),
      definitions_(graph.Definitions()) {}

void Inliner::Refuse(const Expr& element, Location where, const char* why) const {
  throw UnsupportedError(where, graph_.Describe(element.Id()) + " is a function of other variables " + why,
                         "add noise to its definition, so that it has a belief of its own");
}

Inliner::Case Inliner::CaseOf(const Statement& definition, const Expr& element, Location where) {
  ExprMap<Expr> indices;
  Case result{{}, element};
  for (std::size_t i = 0; i < element.Arguments().size(); ++i) {
    const Expr& index = definition.target[i];
    const std::optional<Offset> offset = AsOffset(index);
    if (!offset || indices.contains(IndexOf(offset->range))) {
      if (!index.Is(Op::kConstant)) Refuse(element, where, "that is defined at computed indices");
      result.regions.push_back(Guard(Equal(element[i], index)));
      continue;
    }
    const Expr inside = Apply(Op::kSubtract, Type::kInt, {element[i], Int(offset->shift)});
    indices.emplace(IndexOf(offset->range), inside);
    const Expr size = Substitute(graph_.ranges[offset->range].size, indices);
    if (offset->shift != 0 || size != graph_.ExtentOf(element, i)) {
      result.regions.push_back(Guard(And(Not(Less(inside, Int(0))), Less(inside, size))));
    }
  }
  for (const Region& region : definition.context) {
    if (region.kind == Region::Kind::kPlate && indices.contains(region.expr)) continue;
    result.regions.push_back({region.kind, Substitute(region.expr, indices), region.where});
  }
  if (definition.kind == Statement::Kind::kAssign) {
    result.value = Substitute(definition.arguments[0], indices);
  } else if (definition.IsDeterministic()) {
    const Expr count = Substitute(definition.arguments[1], indices);
    const Expr index = indices[IndexOf(definition.range)] = IndexOf(graph_.AddRange(count));
    result.value =
        Call(*definition.function, {Substitute(definition.arguments[0], indices), index, count,
                                    Expr(Op::kTotal, element.ValueType(), element.Id(), element.Arguments())});
  }
  return result;
}

std::vector<Inliner::Case> Inliner::CasesOf(const Expr& element, Location where) {
  if (split[element.Id()]) {
    const int data = graph_.variables[element.Id()].pinned_to;
    const Expr present(Op::kPresent, Type::kBool, data, element.Arguments());
    return {{{Guard(present)}, Expr(Op::kElement, element.ValueType(), data, element.Arguments())},
            {{Guard(Not(present))}, element}};
  }
  std::vector<Case> cases;
  for (const int definition : definitions_[element.Id()])
    cases.push_back(CaseOf(graph_.statements[definition], element, where));
  return cases;
}

std::vector<Statement> Inliner::Expand(const Statement& statement) {
  struct Work {
    Statement statement;
    std::vector<Expr> settled;
  };
  std::vector<Statement> finished;
  std::vector<Work> pending{{statement, {}}};
  for (int steps = 0; !pending.empty(); ++steps) {
    Work work = std::move(pending.back());
    pending.pop_back();
    std::optional<Expr> next;
    const auto note = [&](const Expr& element) {
      if (!next && element.Is(Op::kElement) && (inlined[element.Id()] || split[element.Id()]) &&
          std::ranges::count(work.settled, element) == 0)
        next = element;
    };
    VisitReads(work.statement, note);
    if (work.statement.target.Is(Op::kElement) && split[work.statement.target.Id()]) note(work.statement.target);
    if (!next) {
      finished.push_back(std::move(work.statement));
      continue;
    }

    const Context& context = work.statement.context;
    const auto place = std::ranges::find_if(context, [&](const Region& region) { return Reads(region.expr, *next); });
    const std::vector<Case> cases = CasesOf(*next, statement.where);
    for (const Case& each : cases | std::views::reverse) {
      Work copy = work;
      Context inside(context.begin(), place);
      for (const Region& region : each.regions) {
        if (std::ranges::count(inside, region) > 0 || region.expr.IsConstant(1)) continue;
        Visit(region.expr, [&](const Expr& part) {
          const bool open = std::ranges::count(inside, Region{Region::Kind::kPlate, part}) > 0;
          if (part.Is(Op::kIndex) && region.kind != Region::Kind::kPlate && !open)
            Refuse(*next, statement.where, "that has cases inside a sum");
        });
        inside.push_back(region);
      }
      inside.insert(inside.end(), place, context.end());
      copy.statement.context = std::move(inside);
      if (each.value == *next) copy.settled.push_back(*next);
      const bool defined = statement.defines && !split[next->Id()] && work.statement.target == *next;
      ChangeExprs(copy.statement, [&](const Expr& expr) {
        const Expr changed = Substitute(expr, {{*next, each.value}});
        if (changed.Size() > kMostNodes || steps > kMostSteps || defined)
          Refuse(*next, statement.where, "through too long a chain");
        return changed;
      });
      if (Possible(ExprsOf(copy.statement.context, Region::Kind::kGuard))) pending.push_back(std::move(copy));
    }
  }
  return finished;
}

}  // namespace modelc::ir
