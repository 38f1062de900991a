#include "modelc/csoft/interpreter.hpp"

#include <fmt/core.h>

#include <iostream>

#include "modelc/csoft/arithmetic.hpp"
#include "modelc/csoft/cases.hpp"
#include "modelc/csoft/intrinsics.hpp"
#include "modelc/csoft/lists.hpp"

namespace modelc::csoft {
namespace {

/// A draw takes the name of the first variable that holds it.
void Christen(const Value& value, const std::string* name) {
  if (name == nullptr || name->empty() || !value.Is(Tag::kExpr) || !value.expr->Is(Op::kElement)) return;
  if (value.expr->array->name.empty()) value.expr->array->name = *name;
}

bool IsWide(Scalar type) { return type == Scalar::kInt64 || type == Scalar::kUint64; }

}  // namespace

void Interpreter::RunModel(const std::vector<std::optional<Value>>& parameters) {
  try {
    std::vector<Value> arguments;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const Value value = parameters[i] ? *parameters[i] : Call(syntax_.defaults[i], {});
      arguments.push_back(memory_.NewCell(value, &syntax_.parameters[i].name));
    }
    Call(0, std::move(arguments));
  } catch (const NoPlate& refusal) {
    throw NoFixedGraph(refusal.where, "this cannot be done with a random value: " + refusal.cause,
                       "use a plain number, or a std::vector of them");
  }
}

Value Interpreter::Call(std::size_t function, std::vector<Value> arguments) {
  if (calls_ >= kMostCalls) {
    throw SizeError(graph_.where, fmt::format("calls nest more than {} deep here", kMostCalls),
                    "give the recursion an end, or write it as a loop");
  }
  const Context* entry = entries_[function];
  for (const Context* each = graph_.context; entry != nullptr && each->depth > entry->depth; each = each->outer) {
    if (!each->subject->random) graph_.GiveUpPlate("the depth of a recursion changes from turn to turn");
  }
  Frame frame{.function = function,
              .slots = std::move(arguments),
              .called_at = graph_.where,
              .by_cases = entry != nullptr && !Draws(syntax_.functions[function].body)};
  frame.slots.resize(std::max<std::size_t>(syntax_.functions[function].slots, frame.slots.size()));
  const Scoped running(frame_, &frame);
  const Scoped deeper(calls_, calls_ + 1);
  const Scoped entered(entries_[function], graph_.context);
  Run(syntax_.functions[function].body, nullptr);
  graph_.where = frame.called_at;
  return std::move(frame.result);
}

Value Interpreter::Invoke(const Value& function, const std::vector<Value>& arguments) {
  if (function.Is(Tag::kExpr) && function.expr->Is(Op::kSelect)) {
    return memory_.Branch((*function.expr)[0], [&](bool holds) {
      // A closure that is merged with another holds the same choice.
      return Invoke(Value::Of((*function.expr)[holds ? 1 : 2]), arguments);
    });
  }
  return ForEachCase(graph_, memory_, function, "which function this calls", [&](const Value& known) {
    if (known.Is(Tag::kExpr)) graph_.GiveUpPlate("which function it calls changes from turn to turn");
    return Call(FunctionOf(graph_, known), arguments);
  });
}

std::vector<Value> Interpreter::EvaluateParts(const Node& node) {
  std::vector<Value> values;
  values.reserve(node.form == Form::kCall ? syntax_.functions[node.integer].slots : node.parts.size());
  for (const Node& part : node.parts) values.push_back(Evaluate(part));
  MoveTo(node);
  return values;
}

Value Interpreter::Fill(const Value& count, const Value& element) {
  constexpr std::int64_t kLongest = std::int64_t{1} << 30;
  if (IsRandom(count))
    return ForEachCase(graph_, memory_, count, "this size", [&](const Value& known) { return Fill(known, element); });
  if (count.IsNumber()) RequireLength(graph_, count, kLongest);
  if (count.IsNumber() && count.integer == 0) return Value::Make(Tag::kItems, {});
  return Generate(graph_, count, [&](const Value& /*index*/) { return element; });
}

Value Interpreter::EvaluateOperator(const Node& node, bool wraps) {
  const auto operand = [&](const Node& part) { return wraps ? Evaluate(part) : EvaluateIndex(part); };
  const Scalar type = wraps ? node.parts[0].type : Scalar::kNone;
  const Value left = operand(node.parts[0]);
  const Value right = node.parts.size() > 1 ? operand(node.parts[1]) : Value();
  MoveTo(node);
  return node.parts.size() > 1 ? Operate(graph_, node.text, type, left, right) : Operate(graph_, node.text, type, left);
}

// An index that has wrapped round is outside its array, and so is the same index without the wrapping.
Value Interpreter::EvaluateIndex(const Node& node) {
  if (!IsWide(node.type)) return Evaluate(node);
  if (node.form == Form::kConvert && node.parts[0].type >= Scalar::kInt8 && node.parts[0].type <= Scalar::kUint64)
    return EvaluateIndex(node.parts[0]);
  const bool modular = node.form == Form::kOperator && (node.text == "+" || node.text == "-" || node.text == "*");
  return modular ? EvaluateOperator(node, /*wraps=*/false) : Evaluate(node);
}

Value Interpreter::EvaluateMemory(const Node& node) {
  const bool indexes = node.form == Form::kElement || node.form == Form::kOffset;
  Value first = Evaluate(node.parts[0]);
  Value second;
  if (node.parts.size() > 1) second = indexes ? EvaluateIndex(node.parts[1]) : Evaluate(node.parts[1]);
  MoveTo(node);
  if (node.form == Form::kCell) {
    Christen(first, &node.text);
    return memory_.NewCell(std::move(first), node.text.empty() ? nullptr : &node.text);
  }
  if (node.form == Form::kStore) Christen(first, node.text.empty() ? Memory::NameOf(second) : &node.text);
  if (node.form == Form::kAppend) Christen(second, Memory::NameOf(first));
  if (node.form == Form::kTruncate)
    return ForEachCase(graph_, memory_, second, "this size",
                       [&](const Value& length) { return memory_.Apply(node, first, length); });
  Value value = memory_.Apply(node, std::move(first), std::move(second));
  return node.form == Form::kLoad && value.Is(Tag::kExpr) ? Value::Of(graph_.Refine(value.expr)) : value;
}

Value Interpreter::EvaluateGlobal(const Node& node) {
  if (const auto found = globals_.find(node.integer); found != globals_.end()) return found->second;
  MoveTo(node);
  const auto root = graph_.Visit(graph_.Root());
  const std::int64_t activity = graph_.activity;
  Value value = Call(node.integer, {});
  if (graph_.activity != activity)
    graph_.Refuse(
        fmt::format("'{}' is random, but is set only once for all runs", syntax_.functions[node.integer].name),
        "make it a local variable of 'Model', without 'static'");
  return globals_[node.integer] = memory_.NewCell(std::move(value));
}

void Interpreter::Print(const Value& value, Scalar type) {
  if (trials_ > 0) graph_.GiveUpPlate("it prints");
  if (!value.IsNumber() || graph_.context->depth > 0)
    graph_.Refuse("what this prints is random", "ask for it with infer");
  if (type == Scalar::kText) {
    std::cerr << graph_.host.texts[static_cast<double>(value.integer)];
  } else if (value.Is(Tag::kReal)) {
    std::cerr << value.real;
  } else if (type == Scalar::kInt8 || type == Scalar::kUint8) {
    std::cerr << static_cast<char>(value.integer);
  } else if (type == Scalar::kUint64) {
    std::cerr << static_cast<std::uint64_t>(value.integer);
  } else {
    std::cerr << value.integer;
  }
}

Value Interpreter::EvaluateIntrinsic(const Node& node) {
  std::vector<Value> arguments = EvaluateParts(node);
  if (node.text == "print") {
    Print(arguments[0], node.parts[0].type);
    return {};
  }
  return CallIntrinsic(graph_, memory_, node, std::move(arguments));
}

Value Interpreter::Evaluate(const Node& node) {
  switch (node.form) {
    case Form::kLiteral:
      if (node.type == Scalar::kText) return Value::Integer(graph_.host.texts.NumberOf(node.text));
      if (IsReal(node.type)) return Value::Real(node.real);
      if (node.type == Scalar::kNone) return {Tag::kPointer};
      return node.type == Scalar::kBool ? Value::Bool(node.integer != 0) : Value::Integer(node.integer);
    case Form::kUninitialised:
      return {};
    case Form::kRecord:
    case Form::kList:
      return Value::Make(node.form == Form::kList ? Tag::kItems : Tag::kRecord, EvaluateParts(node));
    case Form::kFill: {
      const std::vector<Value> parts = EvaluateParts(node);
      return Fill(parts[0], parts[1]);
    }
    case Form::kConvert: {
      const Value value = Evaluate(node.parts[0]);
      MoveTo(node);
      return Convert(graph_, value, node.parts[0].type, node.type);
    }
    case Form::kOperator:
      return EvaluateOperator(node, /*wraps=*/true);
    case Form::kSlot:
      return frame_->slots[node.integer];
    case Form::kBind:
      return frame_->slots[node.integer] = Evaluate(node.parts[0]);
    case Form::kGlobal:
      return EvaluateGlobal(node);
    case Form::kSequence:
      if (node.parts.empty()) return {};
      for (const Node& part : std::span(node.parts).first(node.parts.size() - 1)) Run(part, nullptr);
      return Evaluate(node.parts.back());
    case Form::kIf: {
      const Value condition = Evaluate(node.parts[0]);
      if (condition.IsNumber()) return Evaluate(node.parts[condition.integer != 0 ? 1 : 2]);
      MoveTo(node);
      return BranchOn(graph_, memory_, ToExpr(graph_, condition), frame_->by_cases,
                      [&](bool holds) { return Evaluate(node.parts[holds ? 1 : 2]); });
    }
    case Form::kLoop:
    case Form::kBlock:
    case Form::kExit:
      Run(node, nullptr);
      return {};
    case Form::kCall:
      return Call(node.integer, EvaluateParts(node));
    case Form::kInvoke: {
      const std::vector<Value> parts = EvaluateParts(node);
      return Invoke(parts[0], {parts.begin() + 1, parts.end()});
    }
    case Form::kIntrinsic:
      return EvaluateIntrinsic(node);
    case Form::kUnsupported: {
      MoveTo(node);
      const std::size_t end = node.text.find('\n');
      graph_.Refuse(node.text.substr(0, end), node.text.substr(end + 1));
    }
    default:
      return EvaluateMemory(node);
  }
}

}  // namespace modelc::csoft
