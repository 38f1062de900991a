#include "modelc/transforms/emit/emit_cycle.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "modelc/transforms/emit/emit_flat_gate.hpp"
#include "modelc/transforms/emit/emit_gate.hpp"
#include "modelc/transforms/ir/shifts.hpp"

namespace modelc::ir {
namespace {

bool HasSeveralSites(const Port& port) { return port.sum != kNone || port.by_state; }

bool DiffersByRow(const CycleMember& member, const Expr& expr) {
  return std::ranges::any_of(member.plates, [&](const Expr& plate) { return Mentions(expr, Op::kIndex, plate.Id()); });
}

/// As kernel::KernelTraits has it.
int CostOf(const CycleMember& member, const Kernel& kernel) {
  const bool tilted = std::ranges::any_of(kernel.factors, &Factor::IsTilted);
  if (kernel.flat) return member.lanes > 1 ? 10 : 30;
  if (member.lanes == 1) return kernel.IsGate() || tilted ? 50 : 10;
  if (kernel.ports[0].sum != kNone) return DiffersByRow(member, kernel.ports[0].element) ? 4 : 2;
  return tilted ? 20 : 3;
}

}  // namespace

CycleEmitter::CycleEmitter(Spelling& spelling, RoutineEmitter& routines, CodeWriter& out, int scope)
    : spelling_(spelling),
      routines_(routines),
      out_(out),
      number_(scope),
      scope_(spelling.program.messages.scopes[scope]),
      phases_(spelling.program.scopes[scope]) {}

std::string CycleEmitter::Emit(std::vector<std::string> start) {
  start_ = std::move(start);
  cycle_ = spelling_.identifiers.Member("cycle");
  spelling_.members.Line("Cycle {};", cycle_);
  for (const int kernel : scope_.cycle) members_.push_back(Declare(kernel));
  for (std::size_t i = 0; i < members_.size(); ++i) {
    const CycleMember& member = members_[i];
    if (KernelOf(member).Nests()) {
      EmitEntering(spelling_, out_, member);
      OpenRow(member, "Update");
      EmitGate(spelling_, out_, member);
      spelling_.locals.clear();
      out_.Close();
      continue;
    }
    if (!member.copies.empty()) EmitCopying(member);
    EmitKernel(member, phases_.sweep[i], "Update");
    if (!phases_.weigh.empty()) EmitKernel(member, phases_.weigh[i], "Weigh");
  }
  EmitListing();
  EmitSweep();
  if (number_ == 0) EmitHelp();
  EmitIteration();
  return fmt::format("Iterate{}({});", number_, spelling_.Parameters(scope_.context, false));
}

CycleMember CycleEmitter::Declare(int number) {
  const Kernel& kernel = spelling_.program.messages.kernels[number];
  const int lanes = spelling_.program.kernels[number].lanes;
  CycleMember member{.number = number,
                     .rows = spelling_.identifiers.Member(fmt::format("rows{}", number)),
                     .plates = ExprsOf(std::span(kernel.context).subspan(scope_.context.size()), Region::Kind::kPlate),
                     .lanes = lanes};
  for (const Port& port : kernel.ports) {
    if (port.context.size() > kernel.context.size() || number_ > 0) continue;
    for (const Expr& index : port.element.Arguments()) {
      if (index.Is(Op::kElement) && Mentions(index, Op::kIndex) && std::ranges::count(member.carried, index) == 0)
        member.carried.push_back(index);
    }
  }
  member.column_count = static_cast<int>(member.plates.size() + member.carried.size());
  spelling_.members.Line("Rows {};", member.rows);
  for (std::size_t i = 0; i < kernel.ports.size(); ++i) {
    const int variable = kernel.ports[i].element.Id();
    const bool enters = kernel.Nests() && i > 0;
    const auto same = [&](const CycleMember::Sites& sites) {
      return sites.variable == variable && sites.column != kNone;
    };
    if (enters && std::ranges::any_of(member.sites, same)) continue;
    const bool ragged =
        enters || (kernel.ports[i].sum != kNone && DiffersByRow(member, SizeOf(kernel, kernel.ports[i])));
    member.sites.push_back({variable, spelling_.identifiers.Member(spelling_.Name(variable) + "_sites"),
                            ragged ? member.column_count++ : kNone});
    const std::string real = lanes == 1 ? "double" : fmt::format("Pack<{}>", lanes);
    std::string site = spelling_.BeliefType(variable, real) + "::Site";
    if (kernel.ports[i].along) site = fmt::format("GaussianBelief<{}>::Site", real);
    if (kernel.flat && i == 0) site = fmt::format("SelectorSites<{}, {}>", spelling_.BeliefType(variable), lanes);
    spelling_.members.Line("Buffer<{}> {};", site, member.sites.back().name);
  }
  if (kernel.Nests()) {
    member.evidence = spelling_.identifiers.Member("gate_evidence");
    spelling_.members.Line("Buffer<double> {};", member.evidence);
  } else if (lanes > 1) {
    DeclareCopies(member);
  }
  return member;
}

void CycleEmitter::DeclareCopies(CycleMember& member) {
  const Kernel& kernel = KernelOf(member);
  for (std::size_t i = 0; i < kernel.ports.size(); ++i) {
    const Port& port = kernel.ports[i];
    if (member.sites[i].column == kNone) continue;
    const auto offer = [&](const Expr& each) {
      if (!each.Is(Op::kElement) || !each.IsScalar() || !spelling_.graph.IsKnown(each) || !DiffersByRow(member, each) ||
          !Mentions(each, Op::kIndex, kernel.factors[port.sum].range) ||
          std::ranges::count(member.copies, each, &CycleMember::Copy::element) > 0)
        return;
      member.copies.push_back({each, i, spelling_.identifiers.Member(spelling_.Name(each.Id()) + "_by_site")});
      spelling_.members.Line("Buffer<{}> {};", each.IsContinuous() ? "double" : "int", member.copies.back().name);
    };
    // Two sums over one range have as many terms in each row, so either's copy serves both.
    std::ranges::for_each(port.element.Arguments(), offer);
    for (const Factor& factor : kernel.factors) {
      if (factor.context == port.context) std::ranges::for_each(factor.arguments, offer);
    }
  }
}

std::string CycleEmitter::Place(const CycleMember& member, const CycleMember::Copy& copy) {
  const Kernel& kernel = KernelOf(member);
  return fmt::format("{}[({} + {}) * {} + lane]", copy.name, member.Column(member.sites[copy.port].column),
                     spelling_.Index(kernel.factors[kernel.ports[copy.port].sum].range), member.lanes);
}

void CycleEmitter::EmitCopying(const CycleMember& member) {
  OpenRow(member, "Copy");
  spelling_.SetBatch(member.plates);
  Nest nest(spelling_, out_, KernelOf(member).context);
  for (const CycleMember::Copy& copy : member.copies) {
    nest.Enter(KernelOf(member).ports[copy.port].context);
    out_.Line("for (int lane = 0; lane < {}; ++lane) {} = {};", member.lanes, Place(member, copy),
              spelling_.Spell(copy.element));
  }
  nest.Leave();
  spelling_.SetBatch({});
  spelling_.locals.clear();
  out_.Close();
}

Expr CycleEmitter::SizeOf(const Kernel& kernel, const Port& port) const {
  if (port.by_state) return spelling_.graph.CountStates(kernel.ports[0].element);
  return spelling_.graph.ranges[kernel.factors[port.sum].range].size;
}

void CycleEmitter::OpenRow(const CycleMember& member, const char* method) {
  const int lanes = member.lanes;
  spelling_.identifiers.ForgetLocals();
  out_.Blank();
  out_.Line("/// {}", spelling_.Describe(KernelOf(member).statement));
  out_.Open("MODELC_METHOD void {}{}({}) __restrict", method, member.number,
            spelling_.Parameters(scope_.context, true, "Index row"));
  if (lanes > 1) {
    DeclareLanes(out_, lanes);
    out_.Line("const int live = {}.counts[row];", member.rows);
  }
  int column = 0;
  const auto load = [&](const std::string& name) {
    if (lanes > 1) return out_.Line("const Indices<Real> {}(&{});", name, member.Column(column++));
    out_.Line("const Index {} = {};", name, member.Column(column++));
  };
  for (const Expr& plate : member.plates) load(spelling_.Index(plate.Id()));
  for (const Expr& index : member.carried) {
    const std::string name = spelling_.identifiers.Local(spelling_.Name(index.Id()) + "_here");
    load(name);
    spelling_.locals[index] = lanes > 1 ? name + "[lane]" : name;
  }
}

void CycleEmitter::EmitKernel(const CycleMember& member, const Routine& routine, const char* method) {
  const Kernel& kernel = KernelOf(member);
  OpenRow(member, method);
  std::vector<std::string> sites;
  for (std::size_t i = 0; i < kernel.ports.size(); ++i) {
    const Port& port = kernel.ports[i];
    std::string position = "row";
    if (HasSeveralSites(port)) {
      const int column = member.sites[i].column;
      position = fmt::format("{} + {}", column == kNone ? "row * " + TermCount(kernel, port) : member.Column(column),
                             port.by_state ? spelling_.StatePosition(kernel.ports[0].element)
                                           : spelling_.Index(kernel.factors[port.sum].range));
    }
    sites.push_back(fmt::format("{}[{}]", member.sites[i].name, position));
  }
  for (const CycleMember::Copy& copy : member.copies) spelling_.locals[copy.element] = Place(member, copy);
  if (member.lanes > 1) spelling_.SetBatch(member.plates);
  if (kernel.flat) {
    EmitFlatGate(spelling_, routines_, out_, kernel, sites, /*weighs=*/method == std::string_view("Weigh"));
  } else {
    routines_.Emit(out_, routine, scope_.depth, std::move(sites));
  }
  spelling_.SetBatch({});
  spelling_.locals.clear();
  out_.Close();
}

bool CycleEmitter::Selects(int variable) const {
  return scope_.depth == 0 && std::ranges::any_of(members_, [&](const CycleMember& member) {
           const Kernel& kernel = KernelOf(member);
           const bool chooses =
               kernel.IsGate() || std::string_view(kernel.factors[0].op->function).ends_with("OfChosen");
           return chooses && kernel.approximate &&
                  (kernel.IsGate() ? kernel.ports[0].element : kernel.factors[0].arguments[2]).Id() == variable;
         });
}

std::size_t CycleEmitter::FieldOf(int variable) const { return std::ranges::find(fields_, variable) - fields_.begin(); }

void CycleEmitter::EmitShifts() {
  std::vector<std::string> shifts;
  for (const std::vector<double>& shift : FindShifts(spelling_.program.messages, fields_))
    shifts.push_back(fmt::format("{:#}", fmt::join(shift, ", ")));
  if (shifts.empty()) return;
  const std::string name = spelling_.identifiers.Local("unfelt_shifts");
  out_.Line("static constexpr double {}[]{{{}}};", name, fmt::join(shifts, ",  "));
  out_.Line("{0}.shifts = {1}, {0}.shift_count = {2};", cycle_, name, shifts.size());
}

void CycleEmitter::EmitListing() {
  spelling_.identifiers.ForgetLocals();
  out_.Blank();
  out_.Line("/// Lists the rows that the data makes active, and has them put in order.");
  out_.Open("MODELC_METHOD Steps List{}({})", number_, spelling_.Parameters(scope_.context, true));
  out_.Line("{}.Clear();", cycle_);
  std::map<int, std::string> firsts;
  for (const CycleMember& member : members_) {
    const Kernel& kernel = KernelOf(member);
    const bool truncates = std::ranges::any_of(kernel.factors, [](const Factor& each) {
      return each.op->Approximates() && (!each.IsTilted() || each.op->function == std::string_view("Between"));
    });
    out_.Line("{}.AddKernel({}, {{.statement = {}, .columns = {}, .lengths = {}, .lanes = {}, .cost = {}, .group = {},",
              cycle_, member.rows, kernel.statement, member.column_count,
              member.column_count - member.plates.size() - member.carried.size(), member.lanes, CostOf(member, kernel),
              kernel.group);
    out_.Line("    .chain = {}, .returns = {}, .approximate = {}, .truncates = {}}});", kernel.chain,
              kernel.returns && !kernel.chain, kernel.approximate, truncates);
    for (const CycleMember::Sites& sites : member.sites) {
      std::string& first = firsts[sites.variable];
      if (!first.empty()) continue;
      fields_.push_back(sites.variable);
      first = spelling_.identifiers.Local("first_" + spelling_.Name(sites.variable));
      out_.Line("const Index {} = {}.AddBeliefs({}, {}{});", first, cycle_,
                spelling_.Beliefs(sites.variable, scope_.depth), spelling_.StoredNumber(sites.variable),
                Selects(sites.variable) ? ", /*selects=*/true" : "");
    }
  }
  if (number_ == 0) EmitShifts();
  std::set<std::size_t> unlisted;
  Nest nest(spelling_, out_, scope_.context);
  for (const CycleMember& member : members_) {
    nest.Enter(KernelOf(member).context);
    ListRow(member, firsts, unlisted);
  }
  nest.Leave();
  for (const std::size_t field : unlisted) out_.Line("{}.unlisted.Append({});", cycle_, field);

  out_.Line("const Steps steps = {}.Arrange();", cycle_);
  for (const CycleMember& member : members_) {
    const Kernel& kernel = KernelOf(member);
    for (std::size_t i = 0; i < member.sites.size(); ++i) {
      std::string count = member.rows + ".Size()";
      if (member.sites[i].column != kNone) {
        count = fmt::format("{}.NumberSites({})", member.rows, member.sites[i].column);
      } else if (HasSeveralSites(kernel.ports[i])) {
        // With no row, the guards round the sum's size may not hold.
        count = fmt::format("{0} == 0 ? 0 : {0} * {1}", count, TermCount(kernel, kernel.ports[i]));
      }
      out_.Line("{}.AddSites({}, {}, {{{}, {}, {}}});", cycle_, member.sites[i].name, count, &member - members_.data(),
                member.sites[i].column, FieldOf(member.sites[i].variable));
    }
    if (kernel.Nests()) out_.Line("{}.Assign({}.Size(), 0);", member.evidence, member.rows);
    for (const CycleMember::Copy& copy : member.copies)
      out_.Line("{}.Replace({}.Size() * {});", copy.name, member.sites[copy.port].name, member.lanes);
    if (member.copies.empty()) continue;
    const std::string loop = spelling_.identifiers.Member("copy_loop");
    spelling_.members.Line("SharedLoop {};", loop);
    const std::string first = spelling_.identifiers.Local("first"), end = spelling_.identifiers.Local("end");
    out_.Open("Share({}.crew, {}, {}.Size(), [&](Index {}, Index {})", cycle_, loop, member.rows, first, end);
    out_.Line("for (Index row = {}; row < {}; ++row) Copy{}({});", first, end, member.number,
              spelling_.Parameters(scope_.context, false, "row"));
    out_.Close(");");
  }
  out_.Line("return steps;");
  out_.Close();
}

void CycleEmitter::ListRow(const CycleMember& member, const std::map<int, std::string>& firsts,
                           std::set<std::size_t>& unlisted) {
  const Kernel& kernel = KernelOf(member);
  std::vector<std::string> touches;
  std::vector<std::string> columns;
  columns.reserve(member.column_count);
  for (const Expr& plate : member.plates) columns.push_back(spelling_.Index(plate.Id()));
  for (const Expr& index : member.carried) columns.push_back(spelling_.Spell(index));
  if (kernel.Nests()) out_.Line("Enter{}({});", member.number, spelling_.Parameters(kernel.context, false));
  for (std::size_t i = 0; i < member.sites.size(); ++i) {
    const CycleMember::Sites& sites = member.sites[i];
    const std::string& first = firsts.at(sites.variable);
    std::string count;
    if (kernel.Nests() && i > 0) {
      const std::string& entrance = spelling_.Entrance(sites.variable, scope_.depth + 1);
      count = entrance + ".Size()";
      out_.Line("{}.List({}, {});", entrance, member.rows, first);
    } else {
      const Port& port = kernel.ports[i];
      if (HasSeveralSites(port)) count = TermCount(kernel, port);
      const bool shared =
          HasSeveralSites(port) && !DiffersByRow(member, port.element) && !DiffersByRow(member, SizeOf(kernel, port));
      if (shared) out_.Open("if ({}.ListsShared({}))", member.rows, count);
      const std::string next = HasSeveralSites(port) ? spelling_.identifiers.Local("touched") : "";
      if (!next.empty()) out_.Line("int* {} = {}.Touch({});", next, member.rows, count);
      Nest nest(spelling_, out_, kernel.context);
      nest.Enter(port.context);
      const std::string belief = fmt::format("{} + ({})", first, spelling_.Position(port.element));
      if (!HasSeveralSites(port)) {
        touches.push_back(belief);
      } else {
        out_.Line("*{}++ = int({});", next, belief);
      }
      if (kernel.copies) touches.push_back(belief);  // Its copies close a loop.
      nest.Leave();
      if (shared) {
        out_.Close();
        unlisted.insert(FieldOf(sites.variable));
      }
    }
    if (sites.column != kNone) columns.push_back(count);
  }
  columns.insert(columns.begin(), touches.begin(), touches.end());
  out_.Line("{}.Add<{}>({});", member.rows, touches.size(), fmt::join(columns, ", "));
}

void CycleEmitter::EmitSweep() {
  out_.Blank();
  out_.Open("MODELC_METHOD void Sweep{}({})", number_, spelling_.Parameters(scope_.context, true, "Steps steps"));
  out_.Open("for (const Step step : steps)");
  out_.Open("switch (step.kernel)");
  for (std::size_t i = 0; i < members_.size(); ++i) {
    out_.Line("case {}: for (const Index row : step) Update{}({}); break;", i, members_[i].number,
              spelling_.Parameters(scope_.context, false, "row"));
  }
  out_.Close();
  out_.Close();
  out_.Close();
}

void CycleEmitter::EmitHelp() {
  out_.Blank();
  out_.Line("/// Runs part of another instance's sweep, with scratch space of its own.");
  out_.Open("void Help(const Program& main_program, const Task& task)");
  for (std::size_t i = 0; i < fields_.size(); ++i)
    out_.Line("{}.Borrow(task.beliefs[{}]);", spelling_.Name(fields_[i]), i);
  const auto borrow = [&](const std::string& buffer) { out_.Line("{0}.Borrow(main_program.{0}.Data());", buffer); };
  for (const CycleMember& member : members_) {
    out_.Line("{0}.Borrow(main_program.{0});", member.rows);
    for (const CycleMember::Sites& sites : member.sites) borrow(sites.name);
    for (const CycleMember::Copy& copy : member.copies) borrow(copy.name);
    if (KernelOf(member).Nests()) borrow(member.evidence);
  }
  out_.Line("Sweep0(task.steps);");
  out_.Close();
}

void CycleEmitter::EmitIteration() {
  const std::string arguments = spelling_.Parameters(scope_.context, false, "row");
  out_.Blank();
  out_.Open("void Iterate{}({})", number_, spelling_.Parameters(scope_.context, true));
  if (number_ == 0) out_.Line("{}.crew = crew;", cycle_);
  out_.Line("const Steps steps = List{}({});", number_, spelling_.Parameters(scope_.context, false));
  if (!start_.empty()) out_.Line("if ({}.Initialise()) {{ {} }}", cycle_, fmt::join(start_, " "));
  out_.Line("while ({}.Advance(settings, status)) Sweep{}({});", cycle_, number_,
            spelling_.Parameters(scope_.context, false, "steps"));
  for (const CycleMember& member : members_) {
    if (phases_.weigh.empty()) break;
    const std::string weigh = KernelOf(member).Nests() ? fmt::format("status.log_evidence += {}[row]", member.evidence)
                                                       : fmt::format("Weigh{}({})", member.number, arguments);
    out_.Line("for (Index row = 0; row < {}.Size(); ++row) {};", member.rows, weigh);
  }
  out_.Close();
}

}  // namespace modelc::ir
