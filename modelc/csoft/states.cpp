#include "modelc/csoft/states.hpp"

#include "modelc/csoft/lists.hpp"
#include "modelc/csoft/split.hpp"

namespace modelc::csoft {
namespace {

/// The origin of the values that a loop computes.
constexpr Origin kComputed = 0x2545F491U;

bool IsNumeric(const Value& value) { return value.IsNumber() || value.Is(Tag::kExpr); }

Value MakeLeaf(Graph& graph, const Value& a, const Value& b, const Refs& dimensions, Growth growth) {
  const Ref first = ToExpr(graph, a);
  const Ref second = ToExpr(graph, b);
  if (first->kind != second->kind) graph.GiveUpPlate("a variable changes its type");
  Array& array = graph.NewArray(first->kind, first->random || second->random, dimensions);
  array.length = first->length;
  array.origin = kComputed;
  for (const Ref example : {first, second}) {
    if (example->Is(Op::kElement) && example->array->random && array.name.empty()) array.name = example->array->name;
  }
  // A known state has no bounds that hold, but it passes a guess on to a random one that takes its place.
  if (first->Is(Op::kElement) && first->IsLate()) {
    array.bounds = first->array->bounds;
  } else {
    const Interval old = graph.Bounds(first);
    array.bounds = array.random && growth != Growth::kNone && (growth == Growth::kWiden || !second->IsLate())
                       ? old.Hull(graph.Bounds(second))
                       : old;
    if (growth == Growth::kWiden && array.bounds.low < old.low)
      array.bounds.low = array.bounds.low < 0 ? -kInfinity : 0;
    if (growth == Growth::kWiden && array.bounds.high > old.high) array.bounds.high = kInfinity;
  }
  return Value::Of(graph.Element(array, array.dimensions));
}

/// Calls `visit` with each element of the state and the value's number there, in plates over their lists. Returns
/// whether the shapes agree and every call returned true.
bool Zip(Graph& graph, const Value& state, const Value& value, const std::function<bool(Ref, Ref)>& visit) {
  if (value.Is(Tag::kNothing)) return true;
  if (state.Is(Tag::kExpr)) return IsUnset(value) || visit(state.expr, ToExpr(graph, value));
  if (AreSiblings(state, value)) return Zip(graph, IndexOf(state), IndexOf(value), visit);
  if (state.IsPointer()) return Identical(state, value);
  if (HaveLikeParts(state, value)) {
    for (std::size_t i = 0; i < state.Parts().size(); ++i) {
      if (!Zip(graph, state[i], value[i], visit)) return false;
    }
    return true;
  }
  if (!state.IsList() || !value.IsList() || !SameInteger(graph, Length(graph, state), Length(graph, value)))
    return false;
  const Ref index = graph.Index(ToExpr(graph, Length(graph, state)), graph.context->Plates());
  const auto plate = graph.VisitPlate(index);
  return Zip(graph, Part(graph, state, Value::Of(index)), Part(graph, value, Value::Of(index)), visit);
}

}  // namespace

Value MakeState(Graph& graph, const Value& a, const Value& b, const Refs& dimensions, Growth growth) {
  if (a.Is(Tag::kNothing) && b.Is(Tag::kNothing)) return a;
  if (a.Is(Tag::kNothing) || (IsUnset(a) && b.IsRandomVector())) return MakeState(graph, b, b, dimensions);
  if (b.Is(Tag::kNothing) || (IsUnset(b) && a.IsRandomVector())) return MakeState(graph, a, a, dimensions);
  if (IsNumeric(a) || IsNumeric(b)) return MakeLeaf(graph, a, b, dimensions, growth);
  if (AreSiblings(a, b)) return PointerAt(WholeOf(a), MakeLeaf(graph, IndexOf(a), IndexOf(b), dimensions, growth));
  if (a.IsPointer() && Identical(a, b)) return a;
  if (HaveLikeParts(a, b) && (!a.Is(Tag::kItems) || a.Parts().empty())) {
    Value state = a;
    std::vector<Value>& parts = state.Own(graph.context).parts;
    for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = MakeState(graph, a[i], b[i], dimensions, growth);
    return state;
  }
  if (!a.IsList() || !b.IsList()) graph.GiveUpPlate("a pointer or an object changes from turn to turn");
  const Value length = Length(graph, a);
  Refs taken = graph.context->Plates();
  if (!SameInteger(graph, length, Length(graph, b)) || !ContainsAll(taken, ToExpr(graph, length)->free))
    graph.GiveUpPlate("an array changes its size from turn to turn");
  taken.insert(taken.end(), dimensions.begin(), dimensions.end());
  Refs inner = dimensions;
  inner.push_back(graph.Index(ToExpr(graph, length), taken));
  return Generate(graph, length, [&](const Value& binder) {
    const Value element = MakeState(graph, Part(graph, a, binder), Part(graph, b, binder), inner, growth);
    return Substitute(graph, element, inner.back(), binder.expr);
  });
}

bool CanHold(Graph& graph, const Value& state, const Value& value) {
  return Zip(graph, state, value, [&](Ref element, Ref number) {
    if (!element->random) return !number->random;
    return element->kind != Kind::kInt || element->array->bounds.Holds(graph.Bounds(number));
  });
}

void DefineState(Graph& graph, const Value& state, const Value& value) {
  const bool fits = Zip(graph, state, value, [&](Ref element, Ref number) {
    graph.Define(element, number);
    // Whoever reads the number after its plate can read this element.
    if (number->random && !number->free.empty()) graph.KeepIn(number, element);
    return true;
  });
  if (!fits) graph.GiveUpPlate("an array changes its size from turn to turn");
}

std::vector<Array*> ArraysOf(const Value& state) {
  std::vector<Array*> arrays;
  if (state.Is(Tag::kExpr)) return {state.expr->array};
  if (state.Is(Tag::kPointerAtExpr)) return {state.expr->array};
  if (state.Is(Tag::kSpan)) return ArraysOf(state[1]);
  for (std::size_t i = 0; state.IsCompound() && i < state.Parts().size(); ++i)
    std::ranges::copy(ArraysOf(state[i]), std::back_inserter(arrays));
  return arrays;
}

void Compute(Graph& graph, const std::vector<Array*>& arrays, Ref index) {
  struct Step {
    const Statement* definition;
    Refs plates;
  };
  Host& host = graph.host;
  std::vector<Step> first;
  std::vector<Step> each_turn;
  for (Array* array : arrays) {
    for (const Statement& definition : array->definitions) {
      Refs plates = definition.context->Plates();
      const bool in_loop = !plates.empty() && plates[0] == index && &definition == &array->definitions.back();
      if (in_loop) plates.erase(plates.begin());
      (in_loop ? each_turn : first).push_back({&definition, std::move(plates)});
    }
  }
  const auto run = [&](const Step& step) {
    const Ref target = step.definition->subject;
    Column& column = *target->array->column;
    const auto assign = [&] {
      const double value = host.Evaluate(step.definition->arguments[0]);
      if (target->kind == Kind::kInt && std::abs(value) > kMostExact) graph.GiveUpPlate("an integer is beyond 2^53");
      column.own[host.Position(target, *column.layout)] = value;
    };
    if (step.plates.empty()) return assign();
    host.ForEach(step.plates, assign);
  };
  const auto start = [&] { std::ranges::for_each(first, run); };
  const auto turns = [&] { host.ForEach({&index, 1}, [&] { std::ranges::for_each(each_turn, run); }); };
  if (index == host.split.index) {
    ComputeAcrossRanks(graph, arrays, start, turns);
  } else {
    for (Array* array : arrays) {
      if (std::ranges::count(array->dimensions, host.split.index) > 0)
        RefuseSplit(graph.where, "this loop, which is not that over the rows, computes a column", kOwnRowFix);
      array->column =
          std::make_unique<Column>(Column{std::make_shared<const Layout>(host.LayoutOf(array->dimensions))});
      array->column->own.resize(array->column->layout->Count());
    }
    start();
    turns();
  }
  for (Array* array : arrays) array->definitions.clear();
}

}  // namespace modelc::csoft
