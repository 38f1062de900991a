#include "modelc/transforms/emit/emit_flat_gate.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace modelc::ir {
namespace {

class FlatGateEmitter {
 public:
  FlatGateEmitter(Spelling& spelling, RoutineEmitter& routines, CodeWriter& out, const Kernel& gate,
                  const std::vector<std::string>& sites)
      : spelling_(spelling),
        routines_(routines),
        out_(out),
        gate_(gate),
        scope_(spelling.program.messages.scopes[gate.cases]),
        selector_(gate.ports[0].element),
        position_(spelling.StatePosition(selector_)),
        selectors_(spelling.identifiers.Local(spelling.Name(selector_.Id()) + "_belief")),
        cases_(spelling.identifiers.Local("cases")),
        selector_site_(sites[0]) {
    spelling.headers.insert("runtime/kernel/flat_gate.hpp");
    for (std::size_t i = 1; i < gate.ports.size(); ++i) {
      const Port& port = gate.ports[i];
      entered_.push_back({port, sites[i], spelling.identifiers.Local(spelling.Name(port.element.Id()) + "_in_gate")});
    }
  }

  void RunCases() {
    const int capacity = spelling_.Capacity(selector_.Id());
    out_.Line("const Selectors {}({}, {}, {}, Real{{}}, [&](int lane) {{ return {}; }});", selectors_,
              spelling_.Beliefs(selector_.Id(), scope_.depth - 1), selector_site_, spelling_.InBatch() ? "live" : "1",
              spelling_.Position(selector_));
    out_.Line("FlatCases<{}, Real> {}({});", capacity, cases_, spelling_.Spell(spelling_.graph.CountStates(selector_)));
    for (Entered& each : entered_) {
      out_.Line("Entered<{}, {}::Message> {};", capacity,
                spelling_.BeliefType(each.port.element.Id(), spelling_.InBatch() ? "Real" : "double"), each.name);
      if (!each.port.by_state) Read(each);
    }
    OpenStates(spelling_, out_, selector_);
    for (Entered& each : entered_) {
      if (each.port.by_state) Read(each);
      out_.Line("{}.Open({}, {});", each.name, position_, each.cavity);
    }
    out_.Line("if (!{0}.Open({1}, {2}.LogChance({1}))) continue;", cases_, position_, selectors_);
    Nest nest(spelling_, out_, scope_.context);
    for (const Routine& routine : spelling_.program.scopes[gate_.cases].cases) {
      nest.Enter(spelling_.program.messages.kernels[routine.kernel].context);
      RunKernel(routine);
    }
    nest.Leave();
    out_.Close();
    out_.Line("if (!{}.Close(status, {})) return;", cases_, gate_.statement);
    for (const Entered& each : entered_) {
      if (each.port.defines) out_.Line("if (!{}.Proper({})) return status.Skip();", each.name, cases_);
    }
  }

  void Replace() {
    out_.Line("{}.Replace({}, status, {});", selectors_, cases_, gate_.statement);
    ForPorts([&](const Entered& each, const std::string& belief) {
      const std::string call = each.port.defines ? belief + ".Replace(" : "ReplaceTogether(" + belief + ", ";
      out_.Line("{}{}, {}.Mix({}, {}settings), status, {});", call, each.site, each.name, cases_,
                each.port.by_state ? position_ + ", " : "", gate_.statement);
    });
  }

  void Weigh() {
    const std::string sum = spelling_.identifiers.Local("sum");
    out_.Line("Real {} = {}.log_total + {}.UseTerms();", sum, cases_, selectors_);
    ForPorts([&](const Entered& each, const std::string& belief) {
      out_.Line("{} += {}.{}Term({}, {}.Whole());", sum, each.name, each.port.defines ? "Definer" : "Reader",
                each.port.by_state ? position_ : "0", belief);
    });
    out_.Line("status.Weigh({}, {});", spelling_.InBatch() ? "SumLive(" + sum + ", live)" : sum, gate_.statement);
  }

 private:
  struct Entered {
    Port port;
    std::string site;
    std::string name;
    std::string belief = {};
    std::string cavity = {};
  };

  std::string NewBelief(const Entered& each) {
    return EmitBelief(spelling_, out_, each.port.element, scope_.depth - 1);
  }

  void Read(Entered& each) {
    each.belief = NewBelief(each);
    each.cavity = spelling_.identifiers.Local(spelling_.Name(each.port.element.Id()) + "_cavity");
    out_.Line("const auto {} = {}.Without({}{});", each.cavity, each.belief, each.site,
              each.port.defines ? "" : ", status");
    if (!each.port.defines && each.port.element.IsContinuous())
      out_.Line("if (!Proper({})) return status.Skip();", each.cavity);
  }

  void RunKernel(const Routine& routine) {
    const Kernel& kernel = spelling_.program.messages.kernels[routine.kernel];
    std::vector<const Entered*> touched;
    std::vector<std::string> beliefs;
    for (const Port& port : kernel.ports) {
      const auto is_it = [&](const Entered& each) { return each.port.element == port.element; };
      beliefs.push_back(touched.emplace_back(&*std::ranges::find_if(entered_, is_it))->name);
    }
    routines_.EmitCase(out_, routine, beliefs, cases_);
    for (const Entered* each : touched) {
      if (each->port.defines && each->port.element.IsContinuous()) {
        out_.Line("{}.Weigh({}.Rescaling({}.Whole()));", cases_, each->name, each->belief);
      } else if (kernel.factors[0].IsConjugate() && !kernel.factors[0].op->has_log_average) {
        out_.Line("{}.Weigh({}.ConjugateTerm());", cases_, each->name);
      }
    }
  }

  /// Visits each port with its belief in scope: once, or once in each case.
  template <typename Body>
  void ForPorts(const Body& body) {
    Nest nest(spelling_, out_, gate_.context);
    for (const Entered& each : entered_) {
      nest.Enter(each.port.context);
      body(each, each.port.by_state ? NewBelief(each) : each.belief);
    }
    nest.Leave();
  }

  Spelling& spelling_;
  RoutineEmitter& routines_;
  CodeWriter& out_;
  const Kernel& gate_;
  const Scope& scope_;
  Expr selector_;
  std::string position_;
  std::string selectors_;
  std::string cases_;
  std::string selector_site_;
  std::vector<Entered> entered_;
};

}  // namespace

void EmitFlatGate(Spelling& spelling, RoutineEmitter& routines, CodeWriter& out, const Kernel& gate,
                  const std::vector<std::string>& sites, bool weighs) {
  FlatGateEmitter emitter(spelling, routines, out, gate, sites);
  emitter.RunCases();
  weighs ? emitter.Weigh() : emitter.Replace();
}

}  // namespace modelc::ir
