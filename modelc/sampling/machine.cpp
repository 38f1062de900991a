#include "modelc/sampling/machine.hpp"

#include <fmt/core.h>

#include "modelc/csoft.hpp"
#include "modelc/csoft/arithmetic.hpp"
#include "modelc/csoft/inputs.hpp"
#include "modelc/csoft/intrinsics.hpp"
#include "modelc/csoft/lists.hpp"
#include "modelc/sampling/lanes.hpp"
#include "modelc/sampling/plain_draws.hpp"

namespace modelc::sampling {
namespace {

using csoft::Form;
using csoft::Node;
using csoft::Scalar;

constexpr std::int64_t kMostSteps = 100'000'000;
constexpr std::int64_t kLongestList = 100'000'000;

Value Pop(std::vector<Value>& stack) {
  Value top = std::move(stack.back());
  stack.pop_back();
  return top;
}

}  // namespace

Machine::Machine(const csoft::Syntax& syntax, std::span<const Location> places, const csoft::Inputs& inputs)
    : syntax_(syntax),
      places_(places),
      code_(syntax),
      interpreter_(syntax, places, graph_),
      memory_(graph_),
      on_sample_([this](const DelayedNode& node) {
        Note(csoft::TraceLine::Fate::kSampled, *static_cast<const Node*>(node.site), /*forced=*/true);
      }) {
  for (const Instruction& each : code_.instructions)
    literals_.push_back(each.code == Code::kConstant ? interpreter_.Evaluate(*each.node) : Value());
  const std::vector<std::optional<Value>> given = BindInputs(graph_, syntax, inputs, /*share_lengths=*/false);
  for (std::size_t i = 0; i < given.size(); ++i)
    start_.stack.push_back(Itemise(graph_, given[i] ? *given[i] : interpreter_.Call(syntax.defaults[i], {})));
  for (std::size_t i = 0; i < given.size(); ++i) start_.stack.push_back(AddressOf(i));
  start_.asked.resize(code_.questions.size());
  particle_ = &start_;
  Enter(0, static_cast<int>(given.size()));
  start_.stack.emplace_back();  // So that it is not empty.
}

Particle Machine::Continue(Particle earlier) const {
  Particle particle = start_;
  particle.stack[0] = std::move(earlier.stack.back());
  particle.delayed = std::move(earlier.delayed);
  particle.tidy_at = earlier.tidy_at;
  return particle;
}

Value Machine::Itemise(csoft::Graph& graph, const Value& value) {
  if (!value.IsCompound()) return value;
  Value copy = value.IsList() ? Value::Make(Tag::kItems, ItemsOf(graph, value)) : value;
  for (Value& part : copy.Own(nullptr).parts) part = Itemise(graph, part);
  return copy;
}

Value Machine::AddressOf(std::size_t position) {
  while (addresses_.size() <= position)
    addresses_.push_back({Tag::kPointer,
                          0,
                          {},
                          std::make_shared<csoft::Cell>(csoft::Cell{.serial = addresses_.size(), .on_stack = true})});
  return addresses_[position];
}

void Machine::CountStep() {
  if (++particle_->steps <= kMostSteps) return;
  throw SizeError(graph_.where,
                  fmt::format("one run has made over {} turns and calls, and is still going here", kMostSteps),
                  "give the loop or the recursion an end that it is sure to reach");
}

void Machine::Enter(std::size_t function, int arguments) {
  Particle& particle = *particle_;
  if (std::ssize(particle.returns) >= csoft::Interpreter::kMostCalls) {
    throw SizeError(graph_.where, fmt::format("calls nest more than {} deep here", csoft::Interpreter::kMostCalls),
                    "give the recursion an end that it is sure to reach, or write it as a loop");
  }
  CountStep();
  particle.returns.push_back({particle.next, particle.base});
  particle.base = static_cast<int>(particle.stack.size()) - arguments;
  particle.next = code_.functions[function].entry;
  particle.stack.resize(particle.base + std::max(code_.functions[function].frame, arguments));
}

void Machine::Leave() {
  Particle& particle = *particle_;
  if (particle.returns.size() == 1) {
    particle = {};
    return;
  }
  Value result = Pop(particle.stack);
  particle.stack.resize(particle.base);
  particle.stack.push_back(std::move(result));
  particle.next = particle.returns.back().to;
  particle.base = particle.returns.back().base;
  particle.returns.pop_back();
}

void Machine::Force(Value& value) {
  if (value.IsNumber() || particle_->delayed.Size() == 0) return;
  const DelayedGraph::Surroundings around = Around();
  Lazy(particle_->delayed, around).Force(value);
}

Value Machine::Compute(const Node& node, std::span<const Value> parts) {
  const auto scalar = [&](std::span<const Value> own) {
    const Scalar type = node.parts[0].type;
    if (node.form == Form::kConvert) return Convert(graph_, own[0], type, node.type);
    if (node.form == Form::kIntrinsic) return csoft::CallIntrinsic(graph_, memory_, node, {own.begin(), own.end()});
    return own.size() == 1 ? csoft::Operate(graph_, node.text, type, own[0])
                           : csoft::Operate(graph_, node.text, type, own[0], own[1]);
  };
  return lanes != nullptr && std::ranges::any_of(parts, HasLanes) ? ComputeLanes(*lanes, node, parts, scalar)
                                                                  : scalar(parts);
}

void Machine::Operate(const Instruction& instruction) {
  std::vector<Value>& stack = particle_->stack;
  const Node& node = *instruction.node;
  const std::span<Value> parts = std::span(stack).last(instruction.operand);
  if (parts.size() == 2 && parts[0].Is(Tag::kPointerAt) && parts[1].Is(Tag::kPointerAt) &&
      parts[0].object == parts[1].object) {
    // The test of every loop over a list.
    parts[0] =
        Value::Bool(node.text[0] == '<' ? parts[0].integer < parts[1].integer : parts[0].integer == parts[1].integer);
    return stack.pop_back();
  }
  const bool delayed = parts.front().Is(Tag::kLazy) || parts.back().Is(Tag::kLazy);
  if (!delayed || node.type < Scalar::kFloat) {
    for (Value& part : delayed ? parts : std::span<Value>()) Force(part);
    parts[0] = Compute(node, parts);
  } else if (node.form == Form::kOperator) {
    const DelayedGraph::Surroundings around = Around();
    const bool negates = parts.size() == 1;
    parts[0] = Lazy(particle_->delayed, around)
                   .Operate(negates ? '*' : node.text[0], parts[0], negates ? Value::Real(-1) : parts[1]);
  }
  if (parts.size() == 2) stack.pop_back();
}

Value Machine::CallIntrinsic(const Node& node, std::span<Value> parts) {
  const std::string& name = node.text;
  if (name == "initialise") return {};
  if (name == "carry") {
    particle_->waits = true;
    return parts[0];
  }
  if (name == "entry") return parts[0][node.integer];
  if (name == "select") {
    Force(parts[0]);
    const Number condition(parts[0]);
    return condition.IsShared() ? parts[condition[0] != 0 ? 2 : 1] : Pick(condition, parts.subspan(1));
  }
  if (name == "call") {
    for (Value& part : parts) Force(part);
    const auto call = [&](std::span<const Value> own) {
      std::vector<double> arguments(own.size());
      std::ranges::transform(own, arguments.begin(), [](const Value& each) { return Number(each)[0]; });
      return Value::Real(syntax_.calls[node.integer](arguments));
    };
    return std::ranges::any_of(parts, HasLanes) ? ForEachLane(*lanes, parts, call) : call(parts);
  }
  if (csoft::FindBuiltin(name) == nullptr && name != "Inverse" &&
      std::isupper(static_cast<unsigned char>(name[0])) != 0)
    return MakeDistribution(graph_, name, {parts.begin(), parts.end()});
  const DelayedGraph::Surroundings around = Around();
  if (std::optional<Value> linear = Lazy(particle_->delayed, around).Call(name, parts)) return std::move(*linear);
  // A dictionary's entry is stored, not looked at.
  for (Value& part : name == "insert" ? parts.first(2) : parts) Force(part);
  if (lanes != nullptr && csoft::FindBuiltin(name) == nullptr && !name.ends_with("abs") &&
      std::ranges::any_of(name == "insert" ? parts.first(2) : parts, HasLanes))
    throw Diverges{};
  if (name == "Softmax") return ToValue(Softmax(ToVector(parts[0])));
  if (name == "print")
    graph_.Refuse("a model that is sampled would print once for each run", "ask for the value with infer");
  return name == "insert" ? csoft::CallIntrinsic(graph_, memory_, node, {parts.begin(), parts.end()})
                          : Compute(node, parts);
}

Value Machine::Apply(const Node& node, std::span<Value> parts) {
  switch (node.form) {
    case Form::kRecord:
    case Form::kList:
      return Value::Make(node.form == Form::kList ? Tag::kItems : Tag::kRecord,
                         {std::move_iterator(parts.begin()), std::move_iterator(parts.end())});
    case Form::kFill:
      if (parts[0].Is(Tag::kLanes)) throw Diverges{};
      RequireLength(graph_, parts[0], kLongestList);
      return Value::Make(Tag::kItems, std::vector(parts[0].integer, parts[1]));
    case Form::kGlobal: {
      Value& pointer = globals_[node.integer];
      if (!pointer.object) pointer = memory_.NewCell(Itemise(graph_, memory_.Load(interpreter_.Evaluate(node))));
      return pointer;
    }
    case Form::kIntrinsic:
      return CallIntrinsic(node, parts);
    case Form::kUnsupported:
      return interpreter_.Evaluate(node);
    default:
      break;
  }
  if (node.form != Form::kStore && node.form != Form::kAppend && parts.back().Is(Tag::kLanes)) {
    // No pointer has lanes, but an element that is read at once can be picked.
    const Instruction& next = code_.instructions[particle_->next++];
    if (node.form != Form::kElement || next.code != Code::kApply || next.node->form != Form::kLoad) throw Diverges{};
    return Pick(Number(parts[1]), memory_.Load(parts[0]).Parts());
  }
  return memory_.Apply(node, std::move(parts[0]), parts.size() > 1 ? std::move(parts[1]) : Value());
}

[[gnu::always_inline]] inline bool Machine::ExecuteHere(const Instruction& instruction) {
  Particle& particle = *particle_;
  std::vector<Value>& stack = particle.stack;
  const int operand = instruction.operand;
  ++work;
  if (instruction.place != 0) graph_.where = places_[instruction.place];
  if (!streams_.empty() && UseStreams(instruction)) return false;
  switch (instruction.code) {
    case Code::kConstant:
      stack.push_back(literals_[particle.next - 1]);
      break;
    case Code::kRead:
      stack.push_back(stack[particle.base + operand]);
      break;
    case Code::kWrite:
      stack[particle.base + operand] = std::move(stack.back());
      stack.pop_back();
      break;
    case Code::kAddress:
      stack.push_back(AddressOf(particle.base + operand));
      break;
    case Code::kPop:
      stack.pop_back();
      break;
    case Code::kJump:
      if (operand < particle.next) CountStep();
      particle.next = operand;
      break;
    case Code::kJumpUnless:
    case Code::kJumpIf: {
      if (stack.back().Is(Tag::kNothing)) csoft::ThrowUninitialised(graph_.where);
      if (stack.back().Is(Tag::kLanes)) {
        instruction.node->form == Form::kIf ? RunBothArms(instruction) : RunAllTurns(instruction);
        break;
      }
      if ((stack.back().integer == 0) == (instruction.code == Code::kJumpUnless)) particle.next = operand;
      stack.pop_back();
      break;
    }
    case Code::kCall:
      Enter(instruction.node->integer, operand);
      break;
    case Code::kInvoke: {
      const std::size_t function = FunctionOf(graph_, *(stack.end() - operand));
      stack.erase(stack.end() - operand);
      Enter(function, operand - 1);
      break;
    }
    case Code::kReturn:
      Leave();
      break;
    case Code::kApply: {
      Value result = Apply(*instruction.node, std::span(stack).last(operand));
      for (int i = 0; i < operand; ++i) stack.pop_back();
      stack.push_back(std::move(result));
      break;
    }
    case Code::kOperator:
      Operate(instruction);
      break;
    case Code::kRandom:
      stack.push_back(UseDistribution(instruction, nullptr));
      break;
    case Code::kInfer:
      Infer(instruction);
      break;
    case Code::kObserve:
    case Code::kConstrain:
      Weigh(instruction);
      return true;
  }
  return false;
}

bool Machine::Execute(const Instruction& instruction) { return ExecuteHere(instruction); }

Number Machine::Advance(Particle& particle, Rng& rng) {
  particle_ = &particle;
  rng_ = &rng;
  memory_.stack = &particle.stack;
  while (particle.CanGoOn()) {
    if (ExecuteHere(code_.instructions[particle.next++])) return Number(std::exchange(particle.stack.back(), {}));
  }
  return 0;
}

}  // namespace modelc::sampling
