// Turns what a plate's turns hand on into sums, chains and arrays.

#include <cmath>

#include "modelc/csoft/arithmetic.hpp"
#include "modelc/csoft/lists.hpp"
#include "modelc/csoft/plates.hpp"
#include "modelc/csoft/split.hpp"
#include "modelc/csoft/states.hpp"

namespace modelc::csoft {
namespace {

using Role = Carry::Role;

/// An integer that still grows after so many trials is taken to have no bound.
constexpr int kMostRefits = 12;
constexpr const char* kOutside = "it may write outside an array";

bool IsZero(const Value& integer) { return integer.IsNumber() && integer.integer == 0; }

/// The list of what the element is at each value of the index.
Value ListOf(Graph& graph, const Value& element, Ref index) {
  return Generate(graph, Value::Of(index->length),
                  [&](const Value& binder) { return Substitute(graph, element, index, binder.expr); });
}

/// A run of a window's list that the plate does not write.
struct Margin {
  Value first;
  Value length;
};

Value LengthAfter(Graph& graph, const Plate& plate, const Carry& window) {
  return window.appends ? Advance(graph, window.step, plate.Count()) : Length(graph, window.before);
}

std::vector<Margin> MarginsOf(Graph& graph, const Plate& plate, const Carry& window) {
  const Value first =
      window.backwards ? Advance(graph, PositionAt(graph, window, plate.Count()), Value::Integer(1)) : window.step;
  const Value end = Advance(graph, first, plate.Count());
  std::vector<Margin> margins{{Value::Integer(0), first},
                              {end, Distance(graph, LengthAfter(graph, plate, window), end)}};
  std::erase_if(margins, [](const Margin& margin) { return IsZero(margin.length); });
  for (const Margin& margin : margins) {
    if (graph.Bounds(ToExpr(graph, margin.length)).low < 0) graph.GiveUpPlate(kOutside);
  }
  return margins;
}

class Conclusion {
 public:
  Conclusion(Graph& graph, const Plate& plate, std::vector<Carry>& carries)
      : graph_(graph),
        plate_(plate),
        carries_(carries),
        index_(Value::Of(plate.index)),
        read_(plate.first_array),
        nested_(!graph.context->Plates().empty()) {}

  void Run(Memory& memory) {
    Refs increments;
    for (const Event& event : std::span(graph_.events).subspan(plate_.first_event)) read_.Add(event.statement);
    for (const Carry& carry : carries_) {
      const Ref increment = increments.emplace_back(IncrementOf(carry));
      AnyExpr(increment != nullptr ? Value::Of(increment) : carry.after, [&](Ref expr) {
        read_.Add(expr);
        return false;
      });
    }
    std::vector<Value> results(carries_.size());
    std::vector<bool> defined(carries_.size());
    for (std::size_t i = 0; i < carries_.size(); ++i) {
      Carry& carry = carries_[i];
      if (carry.role >= Role::kWindow) RequireFewCopies(carry);
      if (carry.role == Role::kWindow) defined[i] = DefineWindow(carry);
      if (carry.role == Role::kScatter) defined[i] = DefineScatter(carry);
      if (carry.role != Role::kState) continue;
      results[i] = IsRead(carry) ? Extreme(carry) : Total(carry, increments[i]);
      defined[i] = results[i].Is(Tag::kNothing) && (IsRead(carry) || increments[i] != nullptr);
      if (defined[i]) DefineChain(carry, increments[i]);
    }
    std::ranges::for_each(random_, [&](Array* array) { Narrow(*array); });
    if (!known_.empty()) {
      if (nested_) graph_.GiveUpPlate("known values that depend on earlier turns are computed inside another loop");
      Compute(graph_, known_, plate_.index);
    }
    for (std::size_t i = 0; i < carries_.size(); ++i) {
      const Carry& carry = carries_[i];
      memory.Store(carry.pointer, results[i].Is(Tag::kNothing) ? Result(carry, defined[i]) : results[i]);
    }
  }

 private:
  bool IsRead(const Carry& carry) const {
    return std::ranges::any_of(ArraysOf(carry.state), [&](const Array* array) { return read_.Has(*array); });
  }

  /// The element in which a turn finds a scalar state, or null.
  Ref Current(const Carry& carry) {
    if (carry.role != Role::kState || !carry.after.Is(Tag::kExpr) || !carry.state[1].IsScalar()) return nullptr;
    return carry.before.IsScalar() ? Part(graph_, carry.state, index_).expr : nullptr;
  }

  /// What each turn adds to the state, if that is all that it does to it. Otherwise null.
  Ref IncrementOf(const Carry& carry) {
    const Ref current = Current(carry);
    if (current == nullptr || current->kind == Kind::kBool) return nullptr;
    std::unordered_map<Ref, Ref> found;
    const auto plate = graph_.Visit(inside_);
    return Increment(carry.after.expr, current, found);
  }

  Ref Increment(Ref expr, Ref current, std::unordered_map<Ref, Ref>& found) {
    if (expr == current) return graph_.Constant(current->kind, 0);
    if (const auto known = found.find(expr); known != found.end()) return known->second;
    const auto of = [&](std::size_t i) { return Increment((*expr)[i], current, found); };
    Ref increment = nullptr;
    if (expr->Is(Op::kSelect)) {
      const auto arm = [&](bool holds) {
        const auto branch = graph_.VisitBranch((*expr)[0], holds);
        return of(holds ? 1 : 2);
      };

      const Ref then = arm(true);
      const Ref otherwise = arm(false);
      if (then != nullptr && otherwise != nullptr) increment = graph_.Select((*expr)[0], then, otherwise);
    } else if (expr->Is(Op::kAdd) || expr->Is(Op::kSubtract)) {
      if (const Ref left = of(0)) {
        increment = graph_.Make(expr->op, {left, (*expr)[1]});
      } else if (const Ref right = expr->Is(Op::kAdd) ? of(1) : nullptr) {
        increment = graph_.Add((*expr)[0], right);
      }
    }
    return found[expr] = increment;
  }

  /// The first value plus the increments, where that is better than a chain. Otherwise nothing.
  Value Total(const Carry& carry, Ref increment) {
    if (increment == nullptr || (!nested_ && !Current(carry)->random)) return {};
    const bool whole = increment->kind == Kind::kInt;
    const Ref count = plate_.index->length;
    Ref total = nullptr;
    if (!increment->Mentions(plate_.index)) {
      total = graph_.Make(Op::kMultiply, {increment, whole ? count : graph_.Make(Op::kReal, {count})});
    } else if (plate_.index == graph_.host.split.index && !increment->random && !increment->IsLate() &&
               std::ranges::all_of(graph_.context->Path(), &Context::IsPlate)) {
      total = SumAcrossRanks(graph_, increment);
    } else if (!whole) {
      total = graph_.Call("Sum", {Terms(increment)});
    } else if (!increment->random) {
      total = graph_.Call("an integer", {graph_.Call("Sum", {Terms(increment)})});
    } else if (increment->Is(Op::kSelect) && (*increment)[1]->IsLiteral(1) && (*increment)[2]->IsLiteral(0) &&
               graph_.Bounds(count).high > kLongestCountingChain) {
      total = graph_.Call("CountTrue", {Terms((*increment)[0])});
    } else {
      return {};
    }
    return Value::Of(graph_.Add(ToExpr(graph_, carry.before), total));
  }

  Ref Terms(Ref term) {
    const Ref binder = graph_.Binder(plate_.index->length);
    return graph_.Each(binder, plate_.index->length, ToExpr(graph_, At(Value::Of(term), Value::Of(binder))));
  }

  /// The least or greatest of a column of data, if the state is that. Otherwise nothing.
  Value Extreme(const Carry& carry) {
    const Ref current = Current(carry);
    if (current == nullptr || nested_ || !carry.before.IsNumber() || !carry.after.expr->Is(Op::kSelect)) return {};
    const Expr& choice = *carry.after.expr;
    const Ref other = choice[choice[1] == current ? 2 : 1];
    const auto is_pair = [&](std::span<const Ref> pair) {
      return std::ranges::is_permutation(pair, Refs{current, other});
    };
    if (!choice[0]->Is(Op::kLess) || !is_pair(choice[0]->arguments) ||
        !is_pair(std::span(choice.arguments).subspan(1)) || !other->Is(Op::kElement) || !other->array->column ||
        other->arguments.size() != 1 || IsReadByOthers(carry))
      return {};
    const auto first_row = [&] { return graph_.Element(*other->array, {graph_.Integer(0)})->value; };
    const Value skipped = Distance(graph_, Value::Of((*other)[0]), index_);
    const double first = ToExpr(graph_, carry.before)->value;
    const Interval extremes = graph_.Extremes(*other->array);
    if (!skipped.IsNumber() || !(skipped.integer == 0 || (skipped.integer == 1 && first_row() == first)) ||
        static_cast<double>(skipped.integer + plate_.Count().integer) != other->array->dimensions[0]->length->value ||
        std::isnan(extremes.low))
      return {};
    const bool greatest = choice[1] == (*choice[0])[1];
    return Value::Number(other->kind, greatest ? std::max(first, extremes.high) : std::min(first, extremes.low),
                         other->origin);
  }

  bool IsReadByOthers(const Carry& carry) const {
    const auto counts = [&](const Carry& other) { return &other == &carry || other.role == Role::kCounter; };
    return graph_.events.size() > plate_.first_event || !std::ranges::all_of(carries_, counts);
  }

  void NoteArrays(const Carry& carry) {
    for (Array* array : ArraysOf(carry.state)) {
      (array->random ? random_ : known_).push_back(array);
      const std::string* name = Memory::NameOf(carry.pointer);
      if (name != nullptr && array->name.empty()) array->name = *name;
    }
  }

  /// A bound that was given up so that the trials would end may follow from the definitions after all.
  void Narrow(Array& array) {
    if (array.kind != Kind::kInt) return;
    Interval bounds{kInfinity, -kInfinity};
    for (const Statement& definition : array.definitions) {
      bounds = bounds.Hull(graph_.BoundsIn(definition.arguments[0], definition.context));
    }
    array.bounds = array.bounds.Meet(bounds);
  }

  void DefineChain(const Carry& carry, Ref increment) {
    NoteArrays(carry);
    if (increment != nullptr && increment->kind == Kind::kInt) {
      const Ref turns = graph_.Index(graph_.Add(plate_.index->length, graph_.Integer(1)), {});
      Interval& bounds = Current(carry)->array->bounds;
      bounds = bounds.Meet(
          graph_.Bounds(graph_.Add(ToExpr(graph_, carry.before), graph_.Make(Op::kMultiply, {increment, turns}))));
    }
    DefineState(graph_, Part(graph_, carry.state, Value::Integer(0)), carry.before);
    const auto plate = graph_.Visit(inside_);
    DefineState(graph_, Part(graph_, carry.state, Advance(graph_, index_, Value::Integer(1))), carry.after);
  }

  /// The list is copied each time that the loop runs, which a loop round it would make cost the square of its length.
  void RequireFewCopies(const Carry& carry) {
    constexpr double kLeastShare = 1.0 / 8;
    const double length = graph_.Bounds(ToExpr(graph_, LengthAfter(graph_, plate_, carry))).high;
    if (graph_.turns.size() > 1 && length > kMostChoices &&
        graph_.Bounds(plate_.index->length).high < kLeastShare * length)
      graph_.GiveUpPlate("it is in another loop, and writes only a small part of an array");
  }

  /// The positions that no turn writes, as a column.
  Array& FindUnwritten(const Carry& scatter, std::size_t length) {
    constexpr Origin kUnwritten = 0x68E31DA5U;
    std::vector<bool> written(length);
    for (const Value& write : scatter.after.Parts()) {
      const Ref index = ToExpr(graph_, write[0]);
      graph_.host.ForEach({&plate_.index, 1}, [&] {
        const double position = graph_.host.Evaluate(index);
        if (position < 0 || position >= static_cast<double>(length)) graph_.GiveUpPlate(kOutside);
        if (written[static_cast<std::size_t>(position)]) graph_.GiveUpPlate(kScatters);
        written[static_cast<std::size_t>(position)] = true;
      });
    }
    Column column;
    for (std::size_t position = 0; position < length; ++position) {
      if (!written[position]) column.own.push_back(static_cast<double>(position));
    }
    column.layout = std::make_shared<const Layout>(std::vector<std::vector<std::size_t>>{{column.own.size()}});
    const Ref count = graph_.Constant(Kind::kInt, static_cast<double>(column.own.size()), kUnwritten);
    return graph_.NewData(Kind::kInt, {graph_.Index(count, {})}, std::move(column), kUnwritten);
  }

  bool DefineScatter(Carry& carry) {
    const Value length = Length(graph_, carry.before);
    if (nested_ || !length.IsNumber() || plate_.index == graph_.host.split.index ||
        AnyExpr(carry.after, [](Ref expr) { return !expr->random && expr->IsLate(); }))
      graph_.GiveUpPlate(kScatters);
    Array& unwritten = FindUnwritten(carry, length.integer);
    const Ref rest = unwritten.dimensions[0];
    const Value kept = rest->length->value > 0 ? Value::Of(graph_.Element(unwritten, {rest})) : Value();
    const Value old = kept.Is(Tag::kNothing) ? kept : Part(graph_, carry.before, kept);

    const Refs dimension{graph_.Index(ToExpr(graph_, length), {})};
    Value element = old;
    for (const Value& write : carry.after.Parts()) element = MakeState(graph_, element, write[1], dimension);
    carry.state = ListOf(graph_, element, dimension[0]);
    for (Array* array : ArraysOf(carry.state)) array->bounds = {};  // They follow from the definitions.
    NoteArrays(carry);
    if (!old.Is(Tag::kNothing)) {
      const auto plate = graph_.VisitPlate(rest);
      DefineState(graph_, Part(graph_, carry.state, kept), old);
    }
    const auto plate = graph_.Visit(inside_);
    for (const Value& write : carry.after.Parts()) DefineState(graph_, Part(graph_, carry.state, write[0]), write[1]);
    return true;
  }

  /// Returns false, and does nothing, if the list needs no arrays of its own.
  bool DefineWindow(Carry& carry) {
    constexpr int kLargestRecomputed = 16;
    const std::vector<Margin> margins = MarginsOf(graph_, plate_, carry);
    if (carry.state.Is(Tag::kNothing)) {
      const bool known = !IsRandom(carry.after) && !(!margins.empty() && IsRandom(carry.before));
      const bool costly = carry.after.Is(Tag::kExpr) && carry.after.expr->size > kLargestRecomputed;
      // Read in reverse, the turns' own variables would not take the names of a category.
      const bool is_plain = margins.empty() && (known ? !costly : !carry.backwards);
      if (is_plain || (known && (nested_ || !carry.after.IsScalar()))) return false;
      Refit(graph_, plate_, carry);
      for (Array* array : ArraysOf(carry.state)) array->bounds = {};  // No trial has borne them out.
    }
    NoteArrays(carry);
    for (const Margin& margin : margins) {
      const bool single = margin.length.IsNumber() && margin.length.integer == 1;
      const Ref index = graph_.Index(ToExpr(graph_, margin.length), graph_.context->Plates());
      const auto plate = graph_.Visit(single ? graph_.context : graph_.Branch(graph_.context, index, true));
      const Value position = single ? margin.first : Advance(graph_, margin.first, Value::Of(index));
      DefineState(graph_, Part(graph_, carry.state, position), Part(graph_, carry.before, position));
    }
    const auto plate = graph_.Visit(inside_);
    DefineState(graph_, Part(graph_, carry.state, PositionAt(graph_, carry, index_)), carry.after);
    return true;
  }

  /// What a turn computed, as it is seen from outside the plate.
  Value At(const Value& value, const Value& turn) {
    Value kept;
    {
      const auto plate = graph_.Visit(inside_);
      kept = Transform(graph_, value, [&](Ref expr) {
        const bool has_binder = std::ranges::any_of(expr->free, [](Ref index) { return index->Is(Op::kBinder); });
        // As a variable, it would lose the single values that it takes.
        const bool is_table = expr->kind == Kind::kReal && (!expr->continuous || expr->HasAtom()) && !expr->gated;
        const bool is_entry =
            expr->Is(Op::kCall) && expr->function->name == "Component" && (*expr)[0]->Is(Op::kElement);
        return expr->random && expr->Mentions(plate_.index) && !has_binder && !is_table && !is_entry ? graph_.Keep(expr)
                                                                                                     : expr;
      });
    }
    return Substitute(graph_, kept, plate_.index, ToExpr(graph_, turn));
  }

  Value Result(const Carry& carry, bool defined) {
    const Value count = plate_.Count();
    if (carry.role == Role::kCounter) return CounterAt(graph_, carry, count);
    if (defined) return carry.role == Role::kState ? Part(graph_, carry.state, count) : carry.state;
    if (carry.role == Role::kState) {
      return Either(graph_, graph_.Less(graph_.Integer(0), plate_.index->length), [&](bool holds) {
        return holds ? At(carry.after, Advance(graph_, count, Value::Integer(-1))) : carry.before;
      });
    }
    const bool covers = MarginsOf(graph_, plate_, carry).empty();
    return Generate(graph_, LengthAfter(graph_, plate_, carry), [&](const Value& position) {
      const Ref step = ToExpr(graph_, carry.step);
      const Ref turn = carry.backwards ? graph_.Subtract(step, position.expr) : graph_.Subtract(position.expr, step);
      if (covers) return At(carry.after, carry.backwards ? Value::Of(turn) : position);
      const Ref written =
          graph_.And(graph_.Not(graph_.Less(turn, graph_.Integer(0))), graph_.Less(turn, plate_.index->length));
      return Either(graph_, written, [&](bool holds) {
        return holds ? At(carry.after, Value::Of(turn)) : Part(graph_, carry.before, position);
      });
    });
  }

  /// A chain of counts can be solved exactly, but takes a table for each turn.
  static constexpr double kLongestCountingChain = 100;

  Graph& graph_;
  const Plate& plate_;
  std::vector<Carry>& carries_;
  Value index_;
  Reach read_;
  bool nested_;
  const Context* inside_ = graph_.Branch(graph_.context, plate_.index, true);
  std::vector<Array*> known_;
  std::vector<Array*> random_;
};

}  // namespace

Value CounterAt(Graph& graph, const Carry& carry, const Value& turn) {
  Value moved = Operate(graph, "*", Scalar::kNone, turn, carry.step);
  if (moved.IsNumber()) moved.origin = static_cast<Origin>(carry.step.integer) * turn.origin;
  return Advance(graph, carry.before, moved);
}

Value PositionAt(Graph& graph, const Carry& window, const Value& turn) {
  return window.backwards ? Distance(graph, window.step, turn) : Advance(graph, window.step, turn);
}

void Refit(Graph& graph, const Plate& plate, Carry& carry) {
  const bool window = carry.role == Role::kWindow;
  const Value length = window ? LengthAfter(graph, plate, carry) : Advance(graph, plate.Count(), Value::Integer(1));
  const Refs dimension{graph.Index(ToExpr(graph, length), graph.context->Plates())};
  Value held = window ? Value() : carry.before;
  if (!carry.state.Is(Tag::kNothing)) {
    held = carry.state[1];
  } else if (window) {
    for (const Margin& margin : MarginsOf(graph, plate, carry)) {
      const Value position = Advance(graph, margin.first, Value::Of(graph.Binder(ToExpr(graph, margin.length))));
      held = MakeState(graph, held, Part(graph, carry.before, position), dimension);
    }
  }
  // Bounds never shrink, and the first example comes from a trial whose guesses were wrong.
  const Growth later = carry.refits > kMostRefits ? Growth::kWiden : Growth::kJoin;
  const Value element = MakeState(graph, held, carry.after, dimension, carry.refits++ == 0 ? Growth::kNone : later);
  carry.state = ListOf(graph, element, dimension[0]);
}

void Conclude(Graph& graph, Memory& memory, const Plate& plate, std::vector<Carry>& carries) {
  Conclusion(graph, plate, carries).Run(memory);
}

}  // namespace modelc::csoft
