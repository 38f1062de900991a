// The part of Machine that lets a model read lists whose elements are still arriving.

#include <fmt/core.h>

#include "modelc/csoft/forms.hpp"
#include "modelc/csoft/inputs.hpp"
#include "modelc/sampling/machine.hpp"

namespace modelc::sampling {
namespace {

using csoft::Form;

/// The length that a stream seems to have. Any number near it comes from that.
constexpr std::int64_t kEndless = 2'100'000'000;
constexpr std::int64_t kMostRows = 2'000'000'000;
constexpr std::int64_t kMostKept = 1000;

bool IsEndless(const Value& value) {
  return value.Is(Tag::kInteger) && std::abs(value.integer - kEndless) <= kMostKept;
}

/// Whether it can take the length of a stream, as the test of a loop does, and still give what any long list would.
bool BearsEndless(const Instruction& instruction) {
  const csoft::Node& node = *instruction.node;
  if (instruction.code == Code::kRandom || instruction.code == Code::kObserve || instruction.code == Code::kInfer)
    return false;
  if (instruction.code == Code::kApply) return node.form != Form::kFill && node.form != Form::kIntrinsic;
  if (instruction.code != Code::kOperator) return true;
  return node.type < csoft::Scalar::kFloat &&
         (node.form == Form::kConvert || node.text == "<" || node.text == "==" || node.text == "+" || node.text == "-");
}

}  // namespace

void Machine::OpenStreams(const csoft::Inputs& row) {
  for (std::size_t i = 0; i < syntax_.parameters.size(); ++i) {
    if (row.contains(syntax_.parameters[i].name))
      start_.stack[i] = streams_.emplace_back(Feeding{i, Value::Make(Tag::kItems, {})}).marker;
  }
}

void Machine::Feed(const csoft::Inputs& row) {
  if (fed_ == kMostRows) throw SizeError({}, fmt::format("a stream has over {} rows", kMostRows), "start a new one");
  const auto is_given = [&](const Feeding& stream) { return row.contains(syntax_.parameters[stream.parameter].name); };
  if (row.size() != streams_.size() || !std::ranges::all_of(streams_, is_given))
    throw ValueError({}, fmt::format("row {} has other parameters than the first", fed_ + 1),
                     "give every row the same ones");
  // The graph holds a row only until it is read.
  csoft::Graph graph;
  std::vector<Value> elements;
  std::swap(graph.host.texts, graph_.host.texts);
  try {
    for (const Feeding& stream : streams_) {
      const csoft::Input list = csoft::ListOf(row.at(syntax_.parameters[stream.parameter].name));
      elements.push_back(Itemise(graph, BindInput(graph, syntax_, stream.parameter, list, 0))[0]);
    }
  } catch (...) {
    std::swap(graph.host.texts, graph_.host.texts);
    throw;
  }
  std::swap(graph.host.texts, graph_.host.texts);
  for (std::size_t i = 0; i < streams_.size(); ++i) {
    streams_[i].latest.push_back(memory_.NewCell(std::move(elements[i])));
    if (std::ssize(streams_[i].latest) > kMostKept) streams_[i].latest.pop_front();
  }
  ++fed_;
}

void Machine::TakeBack() {
  for (Feeding& stream : streams_) stream.latest.pop_back();
  --fed_;
}

Machine::Feeding* Machine::StreamAt(const Value& pointer) {
  if (!pointer.IsPointer() || !pointer.object) return nullptr;
  const Value list = memory_.Load(pointer);
  const auto found =
      std::ranges::find_if(streams_, [&](const Feeding& each) { return each.marker.object == list.object; });
  return found == streams_.end() ? nullptr : &*found;
}

bool Machine::UseStreams(const Instruction& instruction) {
  if (instruction.code < Code::kApply) return false;
  std::vector<Value>& stack = particle_->stack;
  std::size_t count = instruction.code == Code::kApply || instruction.code == Code::kOperator ? instruction.operand : 1;
  if ((instruction.code == Code::kRandom || instruction.code == Code::kObserve) && instruction.operand > 0)
    count = csoft::Distributions()[instruction.operand - 1].arity + (instruction.code == Code::kObserve ? 1 : 0);
  const std::span<Value> parts = std::span(stack).last(count);
  if (!BearsEndless(instruction) && std::ranges::any_of(parts, IsEndless))
    graph_.Refuse("this needs the length of a stream, which is not known", "use the length only to end a loop");

  const Form form = instruction.node->form;
  if (instruction.code != Code::kApply || form < Form::kLoad || form > Form::kTruncate || form == Form::kOffset ||
      form == Form::kDistance)
    return false;
  Value& pointer = parts[form == Form::kStore ? 1 : 0];
  const Feeding* const of_element = pointer.Is(Tag::kPointerAt) ? StreamAt(WholeOf(pointer)) : nullptr;
  const bool whole = of_element == nullptr && form >= Form::kLength && StreamAt(pointer) != nullptr;
  if ((of_element != nullptr && form == Form::kStore) || ((of_element != nullptr || whole) && form > Form::kLength))
    graph_.Refuse("this changes a stream", "copy the element into a variable, and change that");
  if (whole) pointer = Value::Integer(kEndless);
  if (of_element == nullptr) return whole;
  if (pointer.integer > kMostRows) graph_.Refuse("this reads the end of a stream", "read it from the front");
  if (pointer.integer >= fed_) {
    --particle_->next;
    particle_->steps = 0;
    return particle_->waits = true;
  }
  const std::int64_t kept = pointer.integer - fed_ + std::ssize(of_element->latest);
  if (kept < 0) {
    throw IndexError(graph_.where,
                     fmt::format("this reads element {} of a stream, of which only the last {} are kept",
                                 pointer.integer, std::ssize(of_element->latest)),
                     "keep what is needed for longer in a variable");
  }
  pointer = of_element->latest[kept];
  return false;
}

}  // namespace modelc::sampling
