#include "modelc/transforms/ir/symmetries.hpp"

#include <algorithm>

namespace modelc::ir {

std::set<int> InformedDraws(const FactorGraph& graph) {
  std::set<int> drawn;
  for (const Statement& statement : graph.statements) {
    if ((statement.defines || statement.draws) && !statement.prediction && !statement.IsDeterministic() &&
        graph.IsRandom(statement.target))
      drawn.insert(statement.target.Id());
  }
  return drawn;
}

const Statement* FindSymmetricSum(const FactorGraph& graph) {
  const std::vector<std::vector<int>> definitions = graph.Definitions();
  const auto all_define = [&](const Expr& element, const auto& holds) {
    return graph.IsGaussian(element) &&
           std::ranges::all_of(definitions[element.Id()], [&](int number) { return holds(graph.statements[number]); });
  };
  const auto is_centred = [](const Statement& draw) {
    return draw.kind == Statement::Kind::kGaussian && draw.arguments[0].IsConstant(0);
  };
  const auto is_symmetric = [&](const Statement& term) {
    if (term.kind != Statement::Kind::kAssign || !term.arguments[0].Is(Op::kMultiply)) return false;
    const Expr& product = term.arguments[0];
    return product[0] != product[1] && all_define(product[0], is_centred) && all_define(product[1], is_centred);
  };
  const auto found = std::ranges::find_if(graph.statements, [&](const Statement& sum) {
    return sum.kind == Statement::Kind::kReduce && !sum.prediction && all_define(sum.arguments[0], is_symmetric);
  });
  return found == graph.statements.end() ? nullptr : &*found;
}

Choice FindChoice(const FactorGraph& graph) {
  const std::vector<std::vector<int>> definitions = graph.Definitions();
  const Statement* first = nullptr;
  for (const int id : InformedDraws(graph)) {
    if (graph.variables[id].type >= Type::kReal) continue;
    if (graph.variables[id].pinned_to != kNone || definitions[id].size() != 1) return {};
    const Statement& choice = graph.statements[definitions[id][0]];
    const std::vector<Expr> random = graph.RandomIn(choice);
    if (CountContinuous(random) + 1 != std::ssize(random)) return {};
    if (first == nullptr) first = &choice;
  }

  const auto is_alike_along = [&](int id, int range) {
    const auto differs = [&](const Expr& argument) { return Mentions(argument, Op::kIndex, range); };
    return definitions[id].size() == 1 && std::ranges::none_of(graph.statements[definitions[id][0]].arguments, differs);
  };
  bool chooses = false;
  bool are_alike = true;
  bool has_groups = false;
  for (const Statement& statement : graph.statements) {
    if (statement.prediction) continue;
    are_alike &= ExprsOf(statement.context, Region::Kind::kGate).size() < 2;
    VisitReads(statement, [&](const Expr& element) {
      for (std::size_t depth = 0; depth < element.Arguments().size(); ++depth) {
        const Expr& index = element.Arguments()[depth];
        if (graph.IsKnown(index) && !Mentions(index, Op::kState)) {
          has_groups |= graph.IsRandom(element) && element.IsContinuous() && Mentions(index, Op::kElement);
          continue;
        }
        chooses = true;
        are_alike &=
            graph.IsRandom(element) && is_alike_along(element.Id(), graph.variables[element.Id()].dimensions[depth]);
      }
    });
  }
  return {first, first != nullptr && chooses && are_alike, has_groups};
}

}  // namespace modelc::ir
