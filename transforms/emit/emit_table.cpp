#include "modelc/transforms/emit/emit_table.hpp"

#include <fmt/format.h>

namespace modelc::ir {
namespace {

/// The factors of one entry of the table.
std::vector<std::string> EntryOf(Spelling& spelling, const Factor& table, bool with_log_weight = true) {
  std::vector<std::string> parts;
  if (!table.weight.IsConstant(1)) {
    const std::string number = spelling.Number(table.weight);
    parts.push_back(spelling.InBatch() ? number : fmt::format("Weight({})", number));
  }
  if (with_log_weight && !table.log_weight.IsConstant(0)) {
    parts.push_back(fmt::format("WeightFromLog<Weight>({})", spelling.Number(table.log_weight)));
  }
  return parts;
}

std::string ProductOf(const std::vector<std::string>& parts) {
  return parts.empty() ? "Splat<Weight>(1.0)" : fmt::format("{}", fmt::join(parts, " * "));
}

void EmitLikelihood(Spelling& spelling, CodeWriter& out, const Factor& table, const std::string& result) {
  const Expr& element = table.arguments[0];
  const std::string position = spelling.StatePosition(element);
  out.Line("auto {} = Table::Likelihood<{}, Weight>({}, {}, [&](Index {}) {{", result, spelling.Capacity(element.Id()),
           spelling.Spell(spelling.graph.FirstState(element)), spelling.Spell(spelling.graph.EndState(element)),
           spelling.State(element));
  out.Line("  return {};", spelling.Number(table.log_weight));
  out.Line("}});");
  if (table.weight.IsConstant(1)) return;
  OpenStates(spelling, out, element);
  out.Line("{0}[{1}] = {0}[{1}] * {2};", result, position, ProductOf(EntryOf(spelling, table, false)));
  out.Close();
}

}  // namespace

void EmitTableMessage(Spelling& spelling, CodeWriter& out, const Factor& table, int target,
                      const std::vector<std::string>& incoming, const std::string& result) {
  const std::vector<Expr>& arguments = table.arguments;
  if (table.function && spelling.Varies(*table.function)) {
    // The lanes differ in their result, so each of its states is tried.
    Factor weighed = table;
    weighed.weight = Select(Equal(StateOf(arguments[0]), *table.function), table.weight, Real(0));
    weighed.function.reset();
    return EmitTableMessage(spelling, out, weighed, target, incoming, result);
  }
  if (arguments.size() == 1 && !table.log_weight.IsConstant(0)) return EmitLikelihood(spelling, out, table, result);

  out.Line("{} {}{{}};", spelling.MessageType(arguments[target].Id()), result);
  // The target's loop is innermost, where it has no chain of additions. A function's result needs no loop.
  std::vector<int> loops;
  for (int i = table.function ? 1 : 0; i < std::ssize(arguments); ++i) {
    if (i != target) loops.push_back(i);
  }
  if (!table.function || target != 0) loops.push_back(target);
  for (const int i : loops) OpenStates(spelling, out, arguments[i]);
  if (table.function) {
    if (loops.empty()) out.Open("");
    out.Line("const Index {} = {};", spelling.State(arguments[0]), spelling.Spell(*table.function));
  }
  std::vector<std::string> parts = EntryOf(spelling, table);
  for (int i = 0; i < std::ssize(arguments); ++i) {
    if (i != target) parts.push_back(fmt::format("{}[{}]", incoming[i], spelling.StatePosition(arguments[i])));
  }
  const char* assign = arguments.size() == 1 ? "=" : "+=";
  out.Line("{}[{}] {} {};", result, spelling.StatePosition(arguments[target]), assign, ProductOf(parts));
  for (std::size_t i = 0; i < std::max<std::size_t>(loops.size(), 1); ++i) out.Close();
}

void EmitMatrixMessage(Spelling& spelling, CodeWriter& out, const Factor& table, int target,
                       const std::vector<std::string>& incoming, const std::string& result, std::string& matrix) {
  const Expr& to = table.arguments[target];
  const Expr& from = table.arguments[1 - target];
  if (matrix.empty()) {
    matrix = spelling.identifiers.Member(spelling.Name(to.Id()) + "_matrix");
    spelling.members.Line("Table::Matrix<{}, {}, Weight> {};", spelling.Capacity(from.Id()), spelling.Capacity(to.Id()),
                          matrix);
    spelling.bindings.Line("{}.filled = false;", matrix);
  }
  out.Open("if (!{}.filled) [[unlikely]]", matrix);
  out.Line("{}.Fill({}, {}, {}, {}, [&](Index {}, Index {}) {{", matrix,
           spelling.Spell(spelling.graph.FirstState(from)), spelling.Spell(spelling.graph.EndState(from)),
           spelling.Spell(spelling.graph.FirstState(to)), spelling.Spell(spelling.graph.EndState(to)),
           spelling.State(from), spelling.State(to));
  out.Line("  return {};", ProductOf(EntryOf(spelling, table)));
  out.Line("}});");
  out.Close();
  out.Line("const auto {} = {}.Apply({});", result, matrix, incoming[1 - target]);
}

std::string ConstantLogWeight(Spelling& spelling, const Factor& table) {
  std::vector<std::string> terms;
  if (!table.weight.IsConstant(1)) terms.push_back(fmt::format("Log({})", spelling.Number(table.weight)));
  if (terms.empty() || !table.log_weight.IsConstant(0)) terms.push_back("(" + spelling.Number(table.log_weight) + ")");
  return fmt::format("{}", fmt::join(terms, " + "));
}

}  // namespace modelc::ir
