#include <fmt/format.h>

#include "modelc/transforms/emit/emit_listing.hpp"
#include "modelc/transforms/ir/densities.hpp"

namespace modelc::ir {
namespace {

std::string CountOf(Spelling& spelling, const Expr& element) {
  return spelling.Spell(spelling.graph.CountStates(element));
}

void Vary(Lister& lister, const Expr& element) {
  lister.out.Line("{}.Vary({}, {});", lister.list, lister.NumberOf(element), CountOf(lister.spelling, element));
}

/// A function of a row of booleans, or a table of data over a row of integers.
void ListReduction(Lister& lister, const Statement& statement, const std::string& traits) {
  Spelling& spelling = lister.spelling;
  const bool random = spelling.graph.IsRandom(statement.target);
  if (random) Vary(lister, statement.target);
  Nest nest(spelling, lister.out, {});
  nest.Enter({Plate(statement.range)});
  Vary(lister, statement.arguments[0]);
  nest.Leave();
  const std::string count = spelling.Spell(statement.arguments[1]);
  if (!statement.IsDeterministic()) {
    return lister.out.Line("{}.Copy({}, {}WeightsOf(&{}, {}));", lister.list, traits,
                           spelling.Owner(*statement.function), spelling.Spell(statement.target), count);
  }
  const std::string state = spelling.identifiers.Local("state");
  const std::string terms = spelling.identifiers.Local("terms");
  lister.out.Line("{}.Reduction({}, {}, [&](Index {}, Entries {}) {{ return {}Value<double>({}) == {}; }});",
                  lister.list, traits, count, state, terms, spelling.Owner(*statement.function), terms,
                  random ? fmt::format("{} + {}", state, spelling.Spell(spelling.graph.FirstState(statement.target)))
                         : spelling.Number(statement.target));
}

}  // namespace

void ListTable(Lister& lister, int number) {
  Spelling& spelling = lister.spelling;
  CodeWriter& out = lister.out;
  const FactorGraph& graph = spelling.graph;
  const Statement& statement = graph.statements[number];
  for (const Expr& selector : ExprsOf(statement.context, Region::Kind::kGate)) {
    out.Line("{}.Select({}, {}, {});", lister.list, lister.NumberOf(selector), CountOf(spelling, selector),
             spelling.StatePosition(selector));
  }
  const auto traits = [&](bool logs) {
    return fmt::format("{{.statement = {}, .defines = {}, .logs = {}}}", number,
                       statement.defines && graph.IsRandom(statement.target), logs);
  };
  if (statement.kind == Statement::Kind::kReduce) return ListReduction(lister, statement, traits(false));

  const std::vector<Expr> random = graph.RandomIn(statement);
  for (const Expr& element : random) Vary(lister, element);
  const Weighting weighting = *WeightingOf(graph, statement);
  const bool logs = !weighting.log_weight.IsConstant(0);
  const std::string entry = spelling.identifiers.Local("entry");
  out.Open("if (double* {} = {}.Table({}))", entry, lister.list, traits(logs));
  for (const Expr& element : random) OpenStates(spelling, out, element);
  out.Line("*{}++ = {};", entry,
           spelling.Number(Substitute(logs ? weighting.Log() : weighting.weight, StatesOf(graph, statement))));
  for (std::size_t i = 0; i <= random.size(); ++i) out.Close();
}

}  // namespace modelc::ir
