#include "modelc/csoft/lists.hpp"

#include <fmt/core.h>

#include "modelc/csoft/arithmetic.hpp"

namespace modelc::csoft {
namespace {

void RequireInside(Graph& graph, const Value& index, const Value& length, const std::string* name) {
  if (index.Is(Tag::kNothing)) ThrowUninitialised(graph.where);
  if (index.IsNumber() && length.IsNumber() && (index.integer < 0 || index.integer >= length.integer))
    ThrowOutside(static_cast<double>(index.integer), length.integer, name != nullptr ? *name : "", graph.where);
}

Ref Equals(Graph& graph, const Value& a, const Value& b) {
  return graph.Make(Op::kEqual, {ToExpr(graph, a), ToExpr(graph, b)});
}

Value Choose(Graph& graph, const Value& items, const Value& index, std::size_t first) {
  if (first == items.Parts().size()) return {};
  return Either(graph, Equals(graph, index, Value::Integer(static_cast<std::int64_t>(first))),
                [&](bool holds) { return holds ? items[first] : Choose(graph, items, index, first + 1); });
}

Value PartOfItems(Graph& graph, const Value& items, const Value& index) {
  // As in std::min of a list: the elements are far from independent of such an index.
  const auto tests = [](Ref leaf) { return leaf->Is(Op::kLess); };
  if (index.expr->Is(Op::kSelect) && std::ranges::any_of(Leaves((*index.expr)[0]).random, tests))
    return Either(graph, (*index.expr)[0],
                  [&](bool holds) { return Part(graph, items, Value::Of((*index.expr)[holds ? 1 : 2])); });
  const Value span = ToColumns(graph, items);
  if (!span.Is(Tag::kNothing)) return Part(graph, span, index);
  if (std::ssize(items.Parts()) > kMostChoices) graph.GiveUpPlate("the elements of an array have different shapes");
  return Choose(graph, items, index, 0);
}

Value PartOfSpan(Graph& graph, const Value& span, const Value& index) {
  const Value& body = span[1];
  // A loop that just runs reads data this way, so it makes no expression.
  if (index.IsNumber() && body.Is(Tag::kExpr) && !body.expr->random && body.expr->free.size() == 1 &&
      body.expr->free[0] == span.expr && !body.expr->IsLate()) {
    const Host::Pin binder(graph.host, span.expr);
    binder.Set(static_cast<double>(index.integer));
    return Value::Number(body.expr->kind, graph.host.Evaluate(body.expr), body.expr->origin);
  }
  return Substitute(graph, body, span.expr, ToExpr(graph, index));
}

Value PartOfProgress(Graph& graph, const Value& list, const Value& index) {
  const bool appends = !SameInteger(graph, list[0], Length(graph, list[1]));
  const auto is_passed = [&](Ref position) {
    return list[3].integer != 0 ? graph.Less(list.expr, position) : graph.Less(position, list.expr);
  };
  return Either(graph, appends ? graph.Truth(true) : is_passed(ToExpr(graph, index)), [&](bool earlier) {
    if (!earlier) return Part(graph, list[1], index);
    list.Shared().read_back = true;
    if (list[2].Is(Tag::kNothing)) throw NeedsEarlier{};
    return Part(graph, list[2], index);
  });
}

/// Whether writes at known places are better served by one value for each element.
bool ShouldExpand(Graph& graph, const Value& list, const Value& length) {
  constexpr int kMostPatches = 8;
  if (!length.IsNumber()) return false;
  return (length.origin == 0 && length.integer <= kMostPatches) ||
         (PatchDepth(list) >= kMostPatches && graph.context->Plates().empty());
}

void Patch(Graph& graph, Value& list, const Value& length, const Value& index, Value element) {
  constexpr int kDeepest = 2000;
  if (PatchDepth(list) >= kDeepest)
    graph.GiveUpPlate(fmt::format("one array is written at over {} unknown places", kDeepest));
  const Value base = list.Is(Tag::kPatch) && Identical(list[2], index) ? list[1] : list;
  list = Value::Make(Tag::kPatch, {length, base, index, std::move(element)});
}

}  // namespace

bool HaveLikeParts(const Value& a, const Value& b) {
  if (a.tag != b.tag || !a.IsItemised()) return false;
  if (a.distribution != b.distribution || a.Parts().size() != b.Parts().size()) return false;
  return a.Shared().keys == b.Shared().keys || a.Shared().keys->positions == b.Shared().keys->positions;
}

int PatchDepth(const Value& list) {
  int depth = 0;
  for (const Value* each = &list; each->Is(Tag::kPatch); each = &(*each)[1]) ++depth;
  return depth;
}

Value Length(Graph& graph, const Value& list) {
  if (list.Is(Tag::kItems)) return Value::Integer(std::ssize(list.Parts()), list.origin);
  if (list.IsList()) return list[0];
  if (list.IsRandomVector()) return Value::Of(list.expr->length);
  if (list.Is(Tag::kDictionary)) return Value::Integer(std::ssize(list.Shared().keys->positions));
  if (list.Is(Tag::kChoice))
    return Either(graph, list.expr, [&](bool holds) { return Length(graph, list[holds ? 0 : 1]); });
  ThrowUninitialised(graph.where);
}

Value Part(Graph& graph, const Value& whole, const Value& index, const std::string* name) {
  if (whole.Is(Tag::kNothing)) return whole;
  if (whole.Is(Tag::kChoice))
    return Either(graph, whole.expr, [&](bool holds) { return Part(graph, whole[holds ? 0 : 1], index, name); });
  const bool itemised = whole.IsItemised();
  RequireInside(graph, index, itemised ? Value::Integer(std::ssize(whole.Parts())) : Length(graph, whole), name);
  if (itemised) return index.IsNumber() ? whole[index.integer] : PartOfItems(graph, whole, index);
  if (whole.Is(Tag::kSpan)) return PartOfSpan(graph, whole, index);
  if (whole.Is(Tag::kProgress)) return PartOfProgress(graph, whole, index);
  if (whole.Is(Tag::kPatch)) {
    if (index.IsNumber() && whole[2].IsNumber())
      return index.integer == whole[2].integer ? whole[3] : Part(graph, whole[1], index);
    return Either(graph, Equals(graph, index, whole[2]),
                  [&](bool holds) { return holds ? whole[3] : Part(graph, whole[1], index); });
  }
  if (whole.expr->kind == Kind::kMatrix)
    graph.RefuseGraph("one entry of a random matrix cannot be read",
                      "pass the whole matrix to a distribution or to infer");
  return Value::Of(graph.Call("Component", {whole.expr, ToExpr(graph, index)}));
}

void SetPart(Graph& graph, Value& whole, const Value& index, Value part) {
  if (whole.Is(Tag::kChoice)) {
    whole = Either(graph, whole.expr, [&](bool holds) {
      Value arm = whole[holds ? 0 : 1];
      SetPart(graph, arm, index, part);
      return arm;
    });
    return;
  }
  if (whole.IsRandomVector()) whole = AsSpan(graph, whole);
  if (whole.Is(Tag::kRecord) || whole.Is(Tag::kDictionary)) {
    if (!index.IsNumber()) graph.GiveUpPlate("the entry of a dictionary that is written to is not known");
    whole.Own(graph.context).parts[index.integer] = std::move(part);
    return;
  }
  const Value length = Length(graph, whole);
  RequireInside(graph, index, length, nullptr);
  const bool scatters = IsRandom(index) && length.IsNumber() && length.integer <= kMostChoices;
  if (!whole.Is(Tag::kItems) && (scatters || (index.IsNumber() && ShouldExpand(graph, whole, length)))) {
    whole = Value::Make(Tag::kItems, ItemsOf(graph, whole));
    whole.origin = length.origin;
  }
  if (scatters) {
    std::int64_t position = 0;
    for (Value& item : whole.Own(graph.context).parts)
      item = Either(graph, Equals(graph, index, Value::Integer(position++)),
                    [&](bool holds) { return holds ? part : item; });
  } else if (whole.Is(Tag::kItems) && index.IsNumber()) {
    whole.Own(graph.context).parts[index.integer] = std::move(part);
  } else {
    Patch(graph, whole, length, index, std::move(part));
  }
}

void Append(Graph& graph, Value& list, Value element) {
  if (list.Is(Tag::kChoice)) {
    list = Either(graph, list.expr, [&](bool holds) {
      Value arm = list[holds ? 0 : 1];
      Append(graph, arm, element);
      return arm;
    });
    return;
  }
  const Value length = Length(graph, list);
  if (!list.Is(Tag::kItems) && ShouldExpand(graph, list, length)) {
    list = Value::Make(Tag::kItems, ItemsOf(graph, list));
    list.origin = length.origin;
  }
  if (list.Is(Tag::kItems)) return list.Own(graph.context).parts.push_back(std::move(element));
  Patch(graph, list, Advance(graph, length, Value::Integer(1)), length, std::move(element));
}

Value Truncate(Graph& graph, Value list, const Value& length) {
  if (length.IsNumber() && length.integer < 0)
    throw SizeError(graph.where, "an element is removed from an empty array", "test its size first");
  if (length.IsNumber() && length.integer == 0) return Value::Make(Tag::kItems, {});
  if (list.Is(Tag::kItems) && length.IsNumber()) {
    list.Own(graph.context).parts.resize(length.integer);
    return list;
  }
  return Generate(graph, length, [&](const Value& index) { return Part(graph, list, index); });
}

Value Generate(Graph& graph, const Value& length, const std::function<Value(const Value&)>& element) {
  if (IsRandom(length))
    graph.RefuseGraph("the size of this array is random", "give it its greatest size, and use a part of it");
  const Ref binder = graph.Binder(ToExpr(graph, length));
  return Value::Make(Tag::kSpan, {length, element(Value::Of(binder))}, binder);
}

Value AsSpan(Graph& graph, const Value& list) {
  return Generate(graph, Length(graph, list), [&](const Value& index) { return Part(graph, list, index); });
}

std::vector<Value> ItemsOf(Graph& graph, const Value& list) {
  if (list.Is(Tag::kItems)) return list.Parts();
  const Value length = Length(graph, list);
  if (!length.IsNumber()) graph.GiveUpPlate("the size of an array is needed");
  std::vector<Value> items;
  items.reserve(length.integer);
  for (std::int64_t i = 0; i < length.integer; ++i) items.push_back(Part(graph, list, Value::Integer(i)));
  return items;
}

Ref VectorOf(Graph& graph, const Value& list) {
  if (list.IsRandomVector()) return list.expr;
  if (IsUnset(list)) throw SizeError(graph.where, "this vector has no entries", "give it at least one");
  const Value span = AsSpan(graph, list);
  Ref entry = ToExpr(graph, span[1]);
  if (entry->IsDiscrete()) entry = graph.Make(Op::kReal, {entry});
  return graph.Each(span.expr, ToExpr(graph, span[0]), entry);
}

}  // namespace modelc::csoft
