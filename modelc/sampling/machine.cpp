#include "modelc/sampling/machine.hpp"

#include <fmt/core.h>

#include "modelc/csoft.hpp"
#include "modelc/csoft/arithmetic.hpp"
#include "modelc/csoft/inputs.hpp"
#include "modelc/csoft/intrinsics.hpp"
#include "modelc/csoft/lists.hpp"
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
    : places_(places),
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
    start_.stack.push_back(Itemise(given[i] ? *given[i] : interpreter_.Call(syntax.defaults[i], {})));
  for (std::size_t i = 0; i < given.size(); ++i) start_.stack.push_back(AddressOf(i));
  start_.asked.resize(code_.questions.size());
  particle_ = &start_;
  Enter(0, static_cast<int>(given.size()));
  start_.stack.emplace_back();  // So that it is not empty.
}

Value Machine::Itemise(const Value& value) {
  if (!value.IsCompound()) return value;
  Value copy = value.IsList() ? Value::Make(Tag::kItems, ItemsOf(graph_, value)) : value;
  for (Value& part : copy.Own(nullptr).parts) part = Itemise(part);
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

void Machine::Operate(const Instruction& instruction) {
  std::vector<Value>& stack = particle_->stack;
  const Node& node = *instruction.node;
  const Scalar type = node.parts[0].type;
  const bool unary = instruction.operand == 1;
  Value right = unary ? Value::Real(-1) : Pop(stack);
  Value& left = stack.back();
  if (left.Is(Tag::kLazy) || right.Is(Tag::kLazy)) {
    const DelayedGraph::Surroundings around = Around();
    if (node.type != Scalar::kBool) {
      left = Lazy(particle_->delayed, around).Operate(unary ? '*' : node.text[0], left, right);
      return;
    }
    Force(left);
    Force(right);
  }
  left = unary ? csoft::Operate(graph_, node.text, type, left) : csoft::Operate(graph_, node.text, type, left, right);
}

Value Machine::CallIntrinsic(const Node& node, std::span<Value> parts) {
  const std::string& name = node.text;
  if (name == "initialise") return {};
  if (csoft::FindBuiltin(name) == nullptr && name != "Inverse" &&
      std::isupper(static_cast<unsigned char>(name[0])) != 0)
    return MakeDistribution(graph_, name, {parts.begin(), parts.end()});
  const DelayedGraph::Surroundings around = Around();
  if (std::optional<Value> linear = Lazy(particle_->delayed, around).Call(name, parts)) return std::move(*linear);
  // A dictionary's entry is stored, not looked at.
  for (Value& part : name == "insert" ? parts.first(2) : parts) Force(part);
  if (name == "Softmax") return ToValue(Softmax(ToVector(parts[0])));
  if (name == "print")
    graph_.Refuse("a model that is sampled would print once for each run", "ask for the value with infer");
  return csoft::CallIntrinsic(graph_, memory_, node, {parts.begin(), parts.end()});
}

Value Machine::Apply(const Node& node, std::span<Value> parts) {
  switch (node.form) {
    case Form::kRecord:
    case Form::kList:
      return Value::Make(node.form == Form::kList ? Tag::kItems : Tag::kRecord,
                         {std::move_iterator(parts.begin()), std::move_iterator(parts.end())});
    case Form::kFill:
      RequireLength(graph_, parts[0], kLongestList);
      return Value::Make(Tag::kItems, std::vector(parts[0].integer, parts[1]));
    case Form::kGlobal: {
      Value& pointer = globals_[node.integer];
      if (!pointer.object) pointer = memory_.NewCell(Itemise(memory_.Load(interpreter_.Evaluate(node))));
      return pointer;
    }
    case Form::kIntrinsic:
      return CallIntrinsic(node, parts);
    case Form::kUnsupported:
      return interpreter_.Evaluate(node);
    default:
      return memory_.Apply(node, std::move(parts[0]), parts.size() > 1 ? std::move(parts[1]) : Value());
  }
}

double Machine::Advance(Particle& particle, Rng& rng) {
  particle_ = &particle;
  rng_ = &rng;
  std::vector<Value>& stack = particle.stack;
  memory_.stack = &stack;
  while (!particle.IsDone()) {
    const Instruction& instruction = code_.instructions[particle.next++];
    const int operand = instruction.operand;
    ++work;
    if (instruction.place != 0) graph_.where = places_[instruction.place];
    switch (instruction.code) {
      case Code::kConstant:
        stack.push_back(literals_[particle.next - 1]);
        break;
      case Code::kRead:
        stack.push_back(stack[particle.base + operand]);
        break;
      case Code::kWrite:
        stack[particle.base + operand] = Pop(stack);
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
        if (!stack.back().IsNumber()) csoft::ThrowUninitialised(graph_.where);
        if (stack.back().integer == 0) particle.next = operand;
        stack.pop_back();
        break;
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
        stack.resize(stack.size() - operand);
        stack.push_back(std::move(result));
        break;
      }
      case Code::kOperator:
        Operate(instruction);
        break;
      case Code::kConvert:
        if (stack.back().Is(Tag::kLazy) && instruction.node->type >= Scalar::kFloat) break;
        Force(stack.back());
        stack.back() = Convert(graph_, stack.back(), instruction.node->parts[0].type, instruction.node->type);
        break;
      case Code::kRandom:
        stack.push_back(UseDistribution(instruction, nullptr));
        break;
      case Code::kInfer:
        Infer(instruction);
        break;
      case Code::kObserve:
      case Code::kConstrain: {
        const Value value = Pop(stack);
        double log_weight = 0;
        if (instruction.code == Code::kObserve) {
          log_weight = UseDistribution(instruction, &value).real;
        } else if (!value.IsNumber()) {
          csoft::ThrowUninitialised(graph_.where);
        } else if (value.integer == 0) {
          log_weight = -dist::kInfinity;
        }
        if (!(log_weight < dist::kInfinity))
          throw ValueError(graph_.where, "the density here is infinite or no number",
                           "observe a value inside the distribution's range");
        (log_weight == -dist::kInfinity ? last_refusal : last_weighed) = graph_.where;
        particle.leading = -1;
        stack.emplace_back();
        return log_weight;
      }
    }
  }
  return 0;
}

}  // namespace modelc::sampling
