#include "modelc/transforms/emit/emit_gate.hpp"

#include <fmt/format.h>

#include <ranges>

namespace modelc::ir {

void EmitEntering(Spelling& spelling, CodeWriter& out, const CycleMember& gate) {
  const Kernel& kernel = spelling.program.messages.kernels[gate.number];
  const Scope& cases = spelling.program.messages.scopes[kernel.cases];
  const Expr& selector = kernel.ports[0].element;
  out.Blank();
  out.Line("/// Finds the elements that each case of the gate on {} touches.", spelling.Name(selector.Id()));
  out.Open("MODELC_METHOD void Enter{}({})", gate.number, spelling.Parameters(kernel.context, true));
  for (const CycleMember::Sites& sites : gate.sites | std::views::drop(1)) {
    out.Line("{}.Begin();", spelling.Entrance(sites.variable, cases.depth));
  }
  Nest nest(spelling, out, kernel.context);
  for (const Port& port : kernel.ports | std::views::drop(1)) {
    nest.Enter(port.context);
    out.Line("{}.Enter({}, {}, {});", spelling.Entrance(port.element.Id(), cases.depth),
             spelling.StatePosition(selector), spelling.Position(port.element), port.defines);
  }
  nest.Leave();
  for (const CycleMember::Sites& sites : gate.sites | std::views::drop(1)) {
    if (sites.variable != selector.Id()) continue;
    out.Line("{}.MarkSelector({});", spelling.Entrance(sites.variable, cases.depth), spelling.Position(selector));
  }
  out.Close();
}

void EmitGate(Spelling& spelling, CodeWriter& out, const CycleMember& gate) {
  const Kernel& kernel = spelling.program.messages.kernels[gate.number];
  const Scope& scope = spelling.program.messages.scopes[kernel.cases];
  const Expr& selector = kernel.ports[0].element;
  const auto entered = gate.sites | std::views::drop(1);
  const auto entrance = [&](const CycleMember::Sites& sites) { return spelling.Entrance(sites.variable, scope.depth); };
  const auto outside = [&](const CycleMember::Sites& sites) {
    return fmt::format("{}.Data(), {}.Data() + {}", spelling.Beliefs(sites.variable, scope.depth - 1), sites.name,
                       gate.Column(sites.column));
  };
  const std::string cases = spelling.identifiers.Member("cases");
  const std::string belief = spelling.identifiers.Local(spelling.Name(selector.Id()) + "_belief");
  const std::string chances = spelling.identifiers.Local("from_" + spelling.Name(selector.Id()));
  const std::string position = spelling.StatePosition(selector);
  spelling.members.Line("Cases {};", cases);

  out.Line("if (status.impossible != Status::kNone) return;");
  const std::string copies = kernel.copies ? spelling.Number(*kernel.copies) : "";
  if (kernel.copies) out.Line("if ({} == 0) return;", copies);
  out.Line("Enter{}({});", gate.number, spelling.Parameters(kernel.context, false));
  for (const CycleMember::Sites& sites : entered) {
    out.Line("if (!{}.Load({}, status)) return;", entrance(sites), outside(sites));
    if (kernel.copies)
      out.Line("{}.KeepOtherCopies({}.Data(), {});", entrance(sites), spelling.Beliefs(sites.variable, scope.depth - 1),
               copies);
  }
  out.Line("auto& {} = {}[{}];", belief, spelling.Beliefs(selector.Id(), scope.depth - 1), spelling.Position(selector));
  out.Line("const auto {} = {}.Without({}[row]);", chances, belief, gate.sites[0].name);
  out.Line("{}.Begin({}, {}, status);", cases, chances, spelling.Spell(spelling.graph.CountStates(selector)));

  OpenStates(spelling, out, selector);
  out.Line("if (!{}.Allowed({})) continue;", cases, position);
  out.Line("{}.Open(status);", cases);
  std::vector<std::string> terms;
  for (const CycleMember::Sites& sites : entered) {
    out.Line("{}.Open({}, status, {});", entrance(sites), position, kernel.statement);
    terms.push_back(fmt::format("{}.Close({}, status)", entrance(sites), position));
  }
  if (terms.empty()) terms.emplace_back("0");
  out.Line("Solve{}({});", kernel.cases, spelling.Parameters(scope.context, false));
  out.Line("{}.Close({}, {}, status);", cases, position, fmt::join(terms, " + "));
  out.Close();

  out.Line("if (!{}.Weigh(status, {})) return;", cases, kernel.statement);
  out.Line("{}.Replace({}[row], {}.ToSelector<{}, Weight>(), status, {});", belief, gate.sites[0].name, cases,
           spelling.Capacity(selector.Id()), kernel.statement);
  out.Line("{}[row] = {}.LogTotal() + UseTerm({}, {}.Whole());", gate.evidence, cases, chances, belief);
  for (const CycleMember::Sites& sites : entered) {
    const std::string call = kernel.copies ? fmt::format("Repeat({}, {}", outside(sites), copies)
                                           : fmt::format("Mix({}, {}", cases, outside(sites));
    out.Line("{}[row] += {}.{}, settings, status, {});", gate.evidence, entrance(sites), call, kernel.statement);
  }
  if (kernel.copies) out.Line("{}[row] *= {};", gate.evidence, copies);
}

}  // namespace modelc::ir
