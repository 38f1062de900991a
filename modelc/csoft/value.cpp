#include "modelc/csoft/value.hpp"

#include <cmath>

#include "modelc/csoft/lists.hpp"

namespace modelc::csoft {
namespace {

bool IsClosed(const Value& value) {
  if (value.Is(Tag::kExpr)) return value.expr->free.empty();
  if (value.IsPointer()) return value.Is(Tag::kPointer) || (IsClosed(IndexOf(value)) && IsClosed(WholeOf(value)));
  if (!value.IsCompound()) return true;
  std::optional<bool>& closed = value.Shared().closed;
  if (!closed) {
    closed = !value.Is(Tag::kProgress) && (!value.Is(Tag::kChoice) || value.expr->free.empty()) &&
             std::ranges::all_of(value.Parts(), IsClosed);
  }
  return *closed;
}

/// A compound like `model`, with the parts that `part(i)` gives.
Value Like(Graph& graph, Value model, const std::function<Value(std::size_t)>& part) {
  std::vector<Value> parts;
  parts.reserve(model.Parts().size());
  for (std::size_t i = 0; i < model.Parts().size(); ++i) parts.push_back(part(i));
  model.object = std::make_shared<Compound>(Compound{std::move(parts), model.Shared().keys, graph.context});
  return model;
}

Value MergeNumbers(Graph& graph, Ref condition, const Value& then, const Value& otherwise) {
  const Value& plain = then.IsScalar() || then.IsRandomVector() ? then : otherwise;
  const Kind kind = ToExpr(graph, plain)->kind;
  const auto arm = [&](const Value& value) { return IsUnset(value) ? graph.Undefined(kind) : ToExpr(graph, value); };
  const Ref first = arm(then);
  const Ref second = arm(otherwise);
  if (first->kind != second->kind) return Value::Make(Tag::kChoice, {then, otherwise}, condition);
  return Value::Of(graph.Select(condition, first, second));
}

/// A later plate must not reach into a branch, so each arm fills an array that is outside it. `spans` are those round
/// the value.
Value Export(Graph& graph, Ref condition, const Value& value, std::vector<const Value*> spans) {
  if (!AnyExpr(value, [](Ref expr) { return expr->gated; }) || value.IsPointer()) return value;
  if (value.Is(Tag::kSpan)) spans.push_back(&value);
  if (value.IsCompound())
    return Like(graph, value, [&](std::size_t i) { return Export(graph, condition, value[i], spans); });
  const Ref choice = value.expr;
  if (!choice->IsGate() || ((*choice)[0] != condition && (*choice)[0] != graph.Not(condition))) return value;
  Refs taken = graph.context->Plates();
  const std::ptrdiff_t plates = std::ssize(taken);
  Refs subscripts = taken;
  Substitution indices;
  for (const Value* span : spans) {
    indices[span->expr] = taken.emplace_back(graph.Index(graph.Substitute(ToExpr(graph, (*span)[0]), indices), taken));
    subscripts.push_back(span->expr);
  }
  const Refs dimensions(taken.begin() + plates, taken.end());
  Array& array = graph.NewArray(choice->kind, /*random=*/true, dimensions);
  array.length = choice->length;
  array.bounds = graph.Bounds(choice);
  for (const bool holds : {true, false}) {
    const Context* arm = graph.Branch(graph.context, (*choice)[0], holds);
    for (const Ref index : dimensions) arm = graph.Branch(arm, index, true);
    const auto there = graph.Visit(arm);
    Substitution own = indices;
    graph.Define(graph.Element(array, array.dimensions), graph.Substitute((*choice)[holds ? 1 : 2], own));
  }
  return Value::Of(graph.Element(array, subscripts));
}

Value MergeLists(Graph& graph, Ref condition, const Value& then, const Value& otherwise) {
  const Value length = Length(graph, then);
  const bool alike = SameInteger(graph, length, Length(graph, otherwise));
  if (!alike && condition->random) return Value::Make(Tag::kChoice, {then, otherwise}, condition);
  const auto element = [&](const Value& index) {
    return Either(graph, condition, [&](bool holds) { return Part(graph, holds ? then : otherwise, index); });
  };
  if (alike && (then.Is(Tag::kPatch) || otherwise.Is(Tag::kPatch))) {
    const bool from_then = then.Is(Tag::kPatch) && PatchDepth(then) >= PatchDepth(otherwise);
    const Value& index = (from_then ? then : otherwise)[2];
    const auto without = [&](const Value& list) {
      return list.Is(Tag::kPatch) && Identical(list[2], index) ? list[1] : list;
    };
    const Value first = without(then);
    const Value second = without(otherwise);
    if (SameInteger(graph, Length(graph, first), Length(graph, second)))
      return Value::Make(Tag::kPatch, {length, Merge(graph, condition, first, second), index, element(index)});
  }

  if (alike && (then.Is(Tag::kItems) || otherwise.Is(Tag::kItems)) && length.integer <= kMostChoices) {
    return Like(graph, then.Is(Tag::kItems) ? then : otherwise,
                [&](std::size_t i) { return element(Value::Integer(static_cast<std::int64_t>(i))); });
  }

  const Value merged_length = alike ? length : Merge(graph, condition, length, Length(graph, otherwise));
  const Ref binder = graph.Binder(ToExpr(graph, merged_length));
  const Value merged = Value::Make(Tag::kSpan, {merged_length, element(Value::Of(binder))}, binder);
  return alike ? Export(graph, condition, merged, {}) : merged;
}

}  // namespace

Value Value::Number(Kind kind, double value, Origin origin) {
  if (kind == Kind::kReal) return Real(value, origin);
  return kind == Kind::kBool ? Bool(value != 0, origin) : Integer(static_cast<std::int64_t>(value), origin);
}

Value Value::Of(Ref expr) {
  if (expr->Is(Op::kUndefined)) return {};
  return expr->Is(Op::kConstant) ? Number(expr->kind, expr->value, expr->origin) : Value{Tag::kExpr, 0, {.expr = expr}};
}

Value Value::Make(Tag tag, std::vector<Value> parts, Ref expr) {
  return {tag, 0, {.expr = expr}, std::make_shared<Compound>(Compound{std::move(parts)})};
}

Compound& Value::Own(const Context* context) {
  if (object.use_count() > 1) object = std::make_shared<Compound>(Compound{Parts(), Shared().keys});
  Compound& own = Shared();
  own.context = context;
  own.closed.reset();
  own.is_plain = false;
  if (own.span.object) own.span = {};
  return own;
}

Ref ToExpr(Graph& graph, const Value& scalar) {
  switch (scalar.tag) {
    case Tag::kExpr:
      return scalar.expr;
    case Tag::kReal:
      return graph.Constant(Kind::kReal, scalar.real, scalar.origin);
    case Tag::kBool:
    case Tag::kInteger:
      if (std::abs(static_cast<double>(scalar.integer)) > kMostExact) graph.GiveUpPlate("an integer is beyond 2^53");
      return graph.Constant(scalar.Is(Tag::kBool) ? Kind::kBool : Kind::kInt, static_cast<double>(scalar.integer),
                            scalar.origin);
    case Tag::kNothing:
      ThrowUninitialised(graph.where);
    default:
      return VectorOf(graph, scalar);
  }
}

bool Identical(const Value& a, const Value& b) {
  if (a.tag != b.tag || a.origin != b.origin || a.integer != b.integer) return false;
  return a.object == b.object || (a.IsPointer() && AreSiblings(a, b));
}

bool SameInteger(Graph& graph, const Value& a, const Value& b) {
  if (a.IsNumber() || b.IsNumber()) return a.tag == b.tag && a.integer == b.integer;
  const Linear difference = Difference(ToExpr(graph, a), ToExpr(graph, b));
  return difference.terms.empty() && difference.constant == 0;
}

Value PointerAt(const Value& whole, const Value& index) {
  Value pointer = index;
  pointer.tag = index.Is(Tag::kExpr) ? Tag::kPointerAtExpr : Tag::kPointerAt;
  pointer.object =
      whole.Is(Tag::kPointer) ? whole.object : std::make_shared<Cell>(Cell{.content = whole, .stands_in = true});
  return pointer;
}

Value WholeOf(const Value& pointer) {
  return pointer.GetCell().stands_in ? pointer.GetCell().content : Value{Tag::kPointer, 0, {}, pointer.object};
}

Value IndexOf(const Value& pointer) {
  return pointer.Is(Tag::kPointerAt) ? Value::Integer(pointer.integer, pointer.origin) : Value::Of(pointer.expr);
}

bool AreSiblings(const Value& a, const Value& b) {
  if (!a.IsPointer() || !b.IsPointer() || a.Is(Tag::kPointer) || b.Is(Tag::kPointer)) return false;
  return a.object == b.object || Identical(WholeOf(a), WholeOf(b));
}

bool AnyExpr(const Value& value, const std::function<bool(Ref)>& test) {
  if (value.Is(Tag::kExpr)) return test(value.expr);
  if (value.IsPointer())
    return !value.Is(Tag::kPointer) && (AnyExpr(IndexOf(value), test) || AnyExpr(WholeOf(value), test));
  if (!value.IsCompound()) return false;
  return ((value.Is(Tag::kChoice) || value.Is(Tag::kProgress)) && test(value.expr)) ||
         std::ranges::any_of(value.Parts(), [&](const Value& part) { return !part.IsNumber() && AnyExpr(part, test); });
}

bool IsRandom(const Value& value) {
  return AnyExpr(value, [](Ref expr) { return expr->random; });
}

Value Transform(Graph& graph, const Value& value, const std::function<Ref(Ref)>& change) {
  if (IsClosed(value)) return value;
  if (value.Is(Tag::kExpr)) return Value::Of(change(value.expr));
  if (value.IsPointer())
    return PointerAt(Transform(graph, WholeOf(value), change), Transform(graph, IndexOf(value), change));
  if (value.Is(Tag::kProgress)) return Transform(graph, AsSpan(graph, value), change);
  if (value.Is(Tag::kChoice))
    return Either(graph, change(value.expr),
                  [&](bool holds) { return Transform(graph, value[holds ? 0 : 1], change); });
  return Like(graph, value, [&](std::size_t i) { return Transform(graph, value[i], change); });
}

Value Substitute(Graph& graph, const Value& value, Ref index, Ref replacement) {
  Substitution substitution{{index, replacement}};
  return Transform(graph, value, [&](Ref expr) { return graph.Substitute(expr, substitution); });
}

Value Merge(Graph& graph, Ref condition, const Value& then, const Value& otherwise) {
  if (Identical(then, otherwise)) return then;
  const auto is_number = [](const Value& value) { return value.IsNumber() || value.Is(Tag::kExpr); };
  const auto suits = [](const Value& number, const Value& other) {
    return other.Is(Tag::kNothing) || (number.IsScalar() ? other.IsScalar() : other.IsList() || other.IsRandomVector());
  };
  if ((is_number(then) && suits(then, otherwise)) || (is_number(otherwise) && suits(otherwise, then)))
    return MergeNumbers(graph, condition, then, otherwise);
  if (then.Is(Tag::kNothing) || otherwise.Is(Tag::kNothing)) {
    const Value& given = then.Is(Tag::kNothing) ? otherwise : then;
    if (!given.Is(Tag::kRecord) && !given.Is(Tag::kItems)) return given;
    return Like(graph, given, [&](std::size_t i) {
      return &given == &then ? Merge(graph, condition, given[i], {}) : Merge(graph, condition, {}, given[i]);
    });
  }
  if (AreSiblings(then, otherwise))
    return PointerAt(WholeOf(then), Merge(graph, condition, IndexOf(then), IndexOf(otherwise)));
  if (HaveLikeParts(then, otherwise))
    return Like(graph, then, [&](std::size_t i) { return Merge(graph, condition, then[i], otherwise[i]); });
  if (then.IsList() && otherwise.IsList()) return MergeLists(graph, condition, then, otherwise);
  return Value::Make(Tag::kChoice, {then, otherwise}, condition);
}

Value Either(Graph& graph, Ref condition, const std::function<Value(bool)>& arm) {
  if (const std::optional<bool> decided = graph.Decide(condition)) return arm(*decided);
  const auto in_branch = [&](bool holds) {
    const auto branch = graph.VisitBranch(condition, holds);
    return arm(holds);
  };
  const Value then = in_branch(true);
  return Merge(graph, condition, then, in_branch(false));
}

}  // namespace modelc::csoft
