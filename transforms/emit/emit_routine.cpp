#include "modelc/transforms/emit/emit_routine.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "modelc/transforms/emit/emit_table.hpp"
#include "modelc/transforms/emit/own_states.hpp"

namespace modelc::ir {

using Code = Instruction::Code;

void DeclareLanes(CodeWriter& out, int lanes) {
  out.Line("using Real = Pack<{}>;", lanes);
  out.Line("using Weight = Real;");
  out.Line("using Gaussian = GaussianMessage<Real>;");
}

std::string EmitBelief(Spelling& spelling, CodeWriter& out, const Expr& element, int depth) {
  const std::string buffer = spelling.Beliefs(element.Id(), depth);
  const std::string position = spelling.Position(element);
  const Family family = spelling.graph.FamilyOf(element);
  std::string name = spelling.identifiers.Local(spelling.Name(element.Id()) + "_belief");
  if (!spelling.InBatch()) {
    out.Line("auto& {} = {}[{}];", name, buffer, position);
  } else if (family == Family::kGaussian && !spelling.Varies(element)) {
    out.Line("const Shared<Real> {}({}[{}], live);", name, buffer, position);
  } else {
    out.Line("const Scattered<{}Belief, Real> {}({}.Data(), live, [&](int lane) {{ return {}; }});",
             family == Family::kBool ? "Bool" : NameOf(family), name, buffer, position);
  }
  return name;
}

void RoutineEmitter::Begin(CodeWriter& out, const Routine& routine) {
  out_ = &out;
  number_ = routine.kernel;
  kernel_ = &spelling_.program.messages.kernels[routine.kernel];
  commented_ = kNone;
  KeptSites(routine);
  cases_.clear();
  values_ = {};
}

void RoutineEmitter::Emit(CodeWriter& out, const Routine& routine, int depth, std::vector<std::string> sites) {
  Begin(out, routine);
  depth_ = depth;
  sites_ = std::move(sites);
  Run(routine.instructions);
}

void RoutineEmitter::EmitCase(CodeWriter& out, const Routine& routine, const std::vector<std::string>& beliefs,
                              std::string cases) {
  Begin(out, routine);
  cases_ = std::move(cases);
  for (int port = 0; port < std::ssize(beliefs); ++port) values_.beliefs[port] = beliefs[port];
  Run(routine.instructions);
}

void RoutineEmitter::Emit(CodeWriter& out, const Loop& loop, const Scope& scope, const Context& open) {
  const std::vector<Kernel>& kernels = spelling_.program.messages.kernels;
  Nest nest(spelling_, out, open, loop.descending);
  const auto body = [&] {
    for (const Routine& routine : loop.routines) {
      nest.Enter(kernels[routine.kernel].context);
      Emit(out, routine, scope.depth);
    }
  };
  if (!loop.window) {
    body();
    return nest.Leave();
  }

  const auto& [current, parent, covers, fresh] = *loop.window;
  const Context& whole = kernels[loop.routines.back().kernel].context;
  const Context inside(whole.begin(), std::ranges::find(whole, Plate(loop.chain_range)) + 1);
  const std::string& beliefs = spelling_.Name(current.Id());
  std::string type = spelling_.BeliefType(current.Id());
  if (spelling_.graph.FamilyOf(current) == Family::kGaussian && !spelling_.program.target.careful) {
    spelling_.headers.insert("runtime/kernel/running_gaussian.hpp");
    type = "RunningGaussian";
  }
  const std::string here = registers_[current] = spelling_.identifiers.Local(beliefs + "_here");
  const std::string there = registers_[parent] = spelling_.identifiers.Local(beliefs + "_parent");
  const std::string& index = spelling_.Index(loop.chain_range);
  const std::string last = spelling_.Spell(spelling_.graph.ranges[loop.chain_range].size) + " - 1";
  const std::string stored = fmt::format("{}[{}]", beliefs, spelling_.Position(current));
  const std::string stored_parent = fmt::format("{}[{}]", beliefs, spelling_.Position(parent));
  // Collecting, the loop runs towards the parent, which becomes the next step's own element. Distributing, it runs
  // away.
  const bool descends = loop.descending != kNone;
  const bool collects =
      descends == (AsOffset(parent.Arguments().back())->shift < AsOffset(current.Arguments().back())->shift);
  const std::string start = descends ? last : "0";
  const std::string finish = descends ? "0" : last;
  const std::string& carried = collects ? here : there;

  nest.Enter({inside.begin(), inside.end() - 1});
  out.Line("{} {};", type, carried);
  nest.Enter(inside);
  if (!collects) {
    if (!covers) out.Line("if ({} == {}) {} = {};", index, start, there, stored_parent);
    out.Line("{} {} = {};", type, here, stored);
  } else {
    out.Line("{} {};", type, there);
    if (!fresh) {
      out.Line("if ({} == {}) {} = {};", index, start, here, stored);
      out.Line("{}{} = {};", covers ? fmt::format("if ({} != {}) ", index, finish) : "", there, stored_parent);
    }
  }
  body();
  nest.Enter(inside);
  out.Line("{} = {};", stored, here);
  if (collects && !covers) out.Line("if ({} == {}) {} = {};", index, finish, stored_parent, there);
  out.Line("{} = {};", carried, collects ? there : here);
  nest.Leave();
  registers_.clear();
}

void RoutineEmitter::Run(const std::vector<Instruction>& instructions) {
  for (const Instruction& instruction : instructions) {
    const int port = instruction.port;
    switch (instruction.code) {
      case Code::kRead:
      case Code::kReadBySite:
      case Code::kReadByResend:
      case Code::kReadByKept:
        Read(instruction);
        break;
      case Code::kSend:
        Send(instruction);
        break;
      case Code::kAbsorb:
        out_->Line("{}.Absorb({}, status, {});", Belief(port), Message(kernel_->ports[port].slot), kernel_->statement);
        break;
      case Code::kKeep:
        out_->Line("{}.Replace({} = {{}}, {}, status, {});", Belief(port), KeptSite(),
                   Message(kernel_->ports[port].slot), kernel_->statement);
        break;
      case Code::kReplace:
        out_->Line("{}.Replace({}, {}, status, {});", Belief(port), sites_[port], Message(kernel_->ports[port].slot),
                   kernel_->statement);
        break;
      case Code::kAddTerms:
      case Code::kRevisitTerms:
        Terms(instruction);
        break;
      case Code::kWeighPort:
        WeighPort(port);
        break;
      case Code::kTilt:
        Tilt(instruction.slot.factor);
        break;
      case Code::kWeighRoot:
        WeighRoot();
    }
  }
}

void RoutineEmitter::Comment(const Factor& factor) {
  if (commented_ == factor.statements.back()) return;
  commented_ = factor.statements.back();
  for (const int statement : factor.statements) out_->Line("// {}", spelling_.Describe(statement));
}

const std::string& RoutineEmitter::Belief(int port) {
  std::string& name = values_.beliefs[port];
  if (!name.empty()) return name;
  const Expr& element = kernel_->ports[port].element;
  if (registers_.contains(element)) return name = registers_.at(element);
  if (!kernel_->ports[port].along) return name = EmitBelief(spelling_, *out_, element, depth_);
  name = spelling_.identifiers.Local(spelling_.Name(element.Id()) + "_belief");
  const Factor& factor = kernel_->factors[kernel_->ports[port].slot.factor];
  const int size = spelling_.graph.ShapeOf(element).rows;
  const std::string buffer = spelling_.Beliefs(element.Id(), depth_);
  const std::string position = spelling_.Position(element);
  out_->Line("Along<{}, Real, {}> {}({}[{}], {}, [&](int lane) {{ return {}Direction<{}>({}); }});", size,
             spelling_.InBatch() && kernel_->approximate, name, buffer, position, spelling_.InBatch() ? "live" : "1",
             spelling_.Owner(*factor.op), size, spelling_.Spell(factor.arguments[2]));
  return name;
}

std::optional<std::string> RoutineEmitter::KeptSites(const Routine& routine) {
  const auto uses = [](const Instruction& each) { return each.code == Code::kKeep || each.code == Code::kReadByKept; };
  if (std::ranges::none_of(routine.instructions, uses)) return std::nullopt;
  std::string& name = kept_[routine.kernel];
  if (name.empty()) {
    const Kernel& kernel = spelling_.program.messages.kernels[routine.kernel];
    name = spelling_.Declare(kernel.ports[1 - kernel.parent].element.Id(), "_to_parent",
                             spelling_.BeliefType(kernel.ports[kernel.parent].element.Id()) + "::Site");
  }
  return name;
}

std::string RoutineEmitter::KeptSite() {
  return fmt::format("{}[{}]", kept_.at(number_), spelling_.Position(kernel_->ports[1 - kernel_->parent].element));
}

void RoutineEmitter::Read(const Instruction& instruction) {
  const Port& port = kernel_->ports[instruction.port];
  const std::string& belief = Belief(instruction.port);
  const std::string name = spelling_.identifiers.Local("from_" + spelling_.Name(port.element.Id()));
  values_.cavities[instruction.port] = name;
  if (instruction.code == Code::kRead) return out_->Line("const auto {} = {}.Whole();", name, belief);
  const std::string site = instruction.code == Code::kReadBySite ? sites_[instruction.port]
                           : instruction.code == Code::kReadByKept
                               ? KeptSite()
                               : fmt::format("{}.SiteOf({})", belief, Message(port.slot));
  out_->Line("const auto {} = {}.Without({}{});", name, belief, site, port.defines ? "" : ", status");
}

std::string RoutineEmitter::Incoming(Slot slot) {
  if (const int port = kernel_->PortAt(slot); port != kNone) return values_.cavities.at(port);
  if (const int source = kernel_->SourceOf(slot); source != kNone) return Message({source, 0});
  if (slot.index == 0 && slot.factor > 0) return Message(kernel_->readers[slot.factor]);
  const Factor& factor = kernel_->factors[slot.factor];
  const Expr& known = factor.arguments[slot.index];
  if (factor.external == nullptr && factor.op->Find(operators::Use::kRow) == slot.index)
    return "&" + spelling_.Spell(known);
  const Family family = factor.external != nullptr ? Family::kGaussian : factor.op->arguments[slot.index].family;
  if (family == Family::kGaussian && !factor.IsConjugate())
    return fmt::format("Gaussian::Point({})", spelling_.Number(known));
  return spelling_.Known(known, family);
}

std::string RoutineEmitter::Call(const Factor& factor, Slot slot) {
  if (factor.IsTilted()) {
    const std::string& tilted = values_.tilts.at(slot.factor);
    if (const auto states = OwnStates::Of(spelling_, *factor.op, factor.arguments); states && slot.index == 0)
      return states->ToVariable(fmt::format("{}.To<0>({}, settings)", tilted, states->ToOperator(Incoming(slot))));
    if (!factor.IsSum() || slot.index != 1)
      return fmt::format("{}.To<{}>({}, settings)", tilted, slot.index, Incoming(slot));
    return fmt::format("{}.ToTerm({}, {}, settings)", tilted, spelling_.Index(factor.range), Incoming(slot));
  }
  if (factor.IsSum()) {
    const std::string& sum = values_.sums.at(slot.factor);
    if (slot.index == 0) return sum + ".ToResult()";
    return fmt::format("{}.ToTerm({}, {})", sum, spelling_.Index(factor.range), Incoming({slot.factor, 0}));
  }
  const operators::Argument& target = factor.op->arguments[slot.index];
  const int along = factor.op->Find(operators::Use::kAlong);
  std::vector<std::string> arguments;
  bool mixes = false;
  for (int i = 0; i < (along == kNone ? std::ssize(factor.arguments) : along + 1); ++i) {
    if (i == slot.index && !factor.Projects(i)) continue;
    arguments.push_back(Incoming({slot.factor, i}));
    mixes |= factor.op->arguments[i].family == Family::kBool && spelling_.graph.IsRandom(factor.arguments[i]);
  }
  // Round a loop, the negative precisions of such a mixture add up to a worse answer than clamping them gives.
  if (mixes) {
    arguments.emplace_back(target.family == Family::kGaussian ? "settings.keep_proper || status.iterated"
                                                              : "settings.keep_proper");
  }
  std::string size = along == kNone ? spelling_.SizeArgument(factor.arguments[slot.index], target.family) : "";
  if (target.family == Family::kBool) size = "<Weight>";
  return fmt::format("{}To{}{}({})", spelling_.Owner(*factor.op), target.name, size, fmt::join(arguments, ", "));
}

void RoutineEmitter::Tilt(int number) {
  const Factor& factor = kernel_->factors[number];
  Comment(factor);
  std::vector<std::string> arguments;
  std::string method = factor.external != nullptr ? spelling_.Owner(*factor.external) : spelling_.Owner(*factor.op);
  method += factor.function ? "TiltFunction" : "Tilt";
  if ((factor.IsDensity() && !factor.function) || factor.external != nullptr)
    method += fmt::format("<{}>", factor.defines);
  if (factor.IsDensity()) {
    arguments.push_back(spelling_.Lambda(factor.function.value_or(factor.log_weight),
                                         std::span(factor.arguments).subspan(factor.function ? 1 : 0)));
    arguments.push_back(spelling_.Landmarks(factor.landmarks));
  }
  for (int i = 0; i < std::ssize(factor.arguments); ++i) {
    if (factor.IsSum() && i == 1) {
      arguments.push_back(fmt::format("Terms{{{}.Data(), {}}}", scratch_.at({number_, number}),
                                      spelling_.Spell(spelling_.graph.ranges[factor.range].size)));
    } else {
      arguments.push_back(Incoming({number, i}));
    }
  }
  if (const auto states = OwnStates::Of(spelling_, *factor.op, factor.arguments))
    arguments[0] = states->ToOperator(arguments[0]);
  if (factor.op->has_cautious_tilt) arguments.emplace_back("settings.keep_proper");
  const std::string& name = values_.tilts[number] = spelling_.identifiers.Local("tilted");
  out_->Line("const auto {} = {}({});", name, method, fmt::join(arguments, ", "));
  out_->Line("if (!{}.proper) return status.Skip();", name);
  const bool may_rule_out =
      factor.IsDensity() || factor.external != nullptr || factor.op->function == std::string_view("Between");
  if (may_rule_out && cases_.empty()) {
    out_->Line("if (Any({}.log_average == -kInfinity)) return status.RuleOut({});", name, kernel_->statement);
  }
}

void RoutineEmitter::Send(const Instruction& instruction) {
  const Slot slot = instruction.slot;
  const Factor& factor = kernel_->factors[slot.factor];
  const Expr& target = factor.arguments[slot.index];
  Comment(factor);
  const std::string name = spelling_.identifiers.Local(spelling_.graph.IsRandom(target)
                                                           ? (slot.index == 0 && slot.factor > 0 ? "from_" : "to_") +
                                                                 spelling_.Name(target.Id())
                                                           : "expected");
  if (factor.IsTable()) {
    spelling_.Owner(*factor.op);
    std::vector<std::string> incoming;
    incoming.reserve(factor.arguments.size());
    for (int i = 0; i < std::ssize(factor.arguments); ++i)
      incoming.push_back(i == slot.index ? "" : Incoming({slot.factor, i}));
    if (spelling_.program.kernels[number_].matrices[slot.factor]) {
      EmitMatrixMessage(spelling_, *out_, factor, slot.index, incoming, name,
                        matrices_[{number_, slot.factor, slot.index}]);
    } else {
      EmitTableMessage(spelling_, *out_, factor, slot.index, incoming, name);
    }
  } else {
    const std::string call = Call(factor, slot);
    out_->Line("const auto {} = {};", name, instruction.rescale ? "Rescaled(" + call + ")" : call);
  }
  values_.messages[{slot.factor, slot.index}] = name;
}

void RoutineEmitter::Terms(const Instruction& instruction) {
  const int number = instruction.slot.factor;
  const Factor& sum = kernel_->factors[number];
  const bool adds = instruction.code == Code::kAddTerms;
  Comment(sum);
  std::string& scratch = scratch_[{number_, number}];
  if (scratch.empty()) {
    scratch = spelling_.identifiers.Member(sum.IsTilted() ? "terms" : "partial_sums");
    const int lanes = spelling_.InBatch() ? spelling_.program.target.lanes : 1;
    spelling_.members.Line("Buffer<{}> {};",
                           sum.IsTilted() ? spelling_.MessageType(sum.arguments[1].Id())
                                          : fmt::format("{}Partial<Pack<{}>>", spelling_.Owner(*sum.op), lanes),
                           scratch);
    spelling_.bindings.Line("{}.Replace({});", scratch, spelling_.Input({Input::Kind::kRangeSize, sum.range}));
  }
  if (adds && !sum.IsTilted()) {
    values_.sums[number] = spelling_.identifiers.Local("running_sum");
    out_->Line("Sum::Running<Real> {}({}.Data());", values_.sums[number], scratch);
  }
  const Values outside = values_;
  Nest nest(spelling_, *out_, sum.context, adds ? kNone : sum.range);
  nest.Enter(sum.ContextOf(1));
  Run(instruction.body);
  if (adds && sum.IsTilted()) out_->Line("{}[{}] = {};", scratch, spelling_.Index(sum.range), Incoming({number, 1}));
  if (adds && !sum.IsTilted())
    out_->Line("{}.Add({}, {});", values_.sums[number], spelling_.Index(sum.range), Incoming({number, 1}));
  nest.Leave();
  values_ = outside;
}

void RoutineEmitter::Weigh(const std::string& term) {
  if (!cases_.empty()) return out_->Line("{}.Weigh({});", cases_, term);
  out_->Line("status.Weigh({}, {});", spelling_.InBatch() ? "SumLive(" + term + ", live)" : term, kernel_->statement);
}

void RoutineEmitter::WeighPort(int port) {
  const Port& weighed = kernel_->ports[port];
  const std::string& cavity = values_.cavities.at(port);
  if (!weighed.defines) return Weigh(fmt::format("UseTerm({}, {}.Whole())", cavity, Belief(port)));
  if (weighed.element.IsContinuous() && kernel_->factors[0].IsTilted()) return;  // The log average includes it.
  const std::string message = weighed.element.IsContinuous() ? Message(weighed.slot) + ", " : "";
  Weigh(fmt::format("DefinitionTerm({}, {}{}.Whole())", cavity, message, Belief(port)));
}

void RoutineEmitter::WeighConjugate(const Factor& root) {
  std::vector<std::string> arguments;
  std::string posterior;
  for (int i = 0; i < std::ssize(root.arguments); ++i) {
    const int port = kernel_->PortAt({0, i});
    arguments.push_back(port == kNone ? Incoming({0, i}) : fmt::format("PointOf({}.Whole())", Belief(port)));
    if (port != kNone && root.defines)
      posterior = fmt::format(" - LogDensityAt({0}.Whole(), {0}.Whole())", Belief(port));
  }
  Weigh(fmt::format("{}AverageLog({}){}", spelling_.Owner(*root.op), fmt::join(arguments, ", "), posterior));
}

void RoutineEmitter::WeighRoot() {
  const Factor& root = kernel_->factors[0];
  if (root.IsTilted()) return Weigh(values_.tilts.at(0) + ".log_average");
  if (root.defines && root.arguments[0].IsContinuous() && !root.IsConjugate()) return;  // Its port's term includes it.
  Comment(root);
  if (root.IsConjugate() && values_.cavities.empty()) return WeighConjugate(root);
  if (root.arguments.empty()) return Weigh(ConstantLogWeight(spelling_, root));
  if (values_.messages.contains({0, 0}) && !root.Projects(0)) {
    return Weigh(fmt::format("LogOverlap({}, {})", Incoming({0, 0}), Message({0, 0})));
  }
  std::vector<std::string> arguments;
  arguments.reserve(root.arguments.size());
  for (int i = 0; i < std::ssize(root.arguments); ++i) arguments.push_back(Incoming({0, i}));
  Weigh(fmt::format("{}LogAverage({})", spelling_.Owner(*root.op), fmt::join(arguments, ", ")));
}

}  // namespace modelc::ir
