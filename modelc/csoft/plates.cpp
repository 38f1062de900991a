#include "modelc/csoft/plates.hpp"

#include <cmath>

#include "modelc/csoft/arithmetic.hpp"
#include "modelc/csoft/lists.hpp"
#include "modelc/csoft/states.hpp"

namespace modelc::csoft {
namespace {

using Role = Carry::Role;

bool IsCountable(const Value& value) {
  return value.Is(Tag::kInteger) || (value.Is(Tag::kExpr) && value.expr->kind == Kind::kInt && !value.expr->random);
}

bool IsWithin(Value pointer, const Value& whole) {
  while (!pointer.Is(Tag::kPointer) && !Identical(pointer, whole)) pointer = WholeOf(pointer);
  return Identical(pointer, whole);
}

/// Whether each turn adds the product of two random reals to the state. As a sum over a range, their updates share
/// their rows.
bool IsInnerProduct(const Carry& carry) {
  if (!carry.after.Is(Tag::kExpr) || !carry.after.expr->Is(Op::kAdd)) return false;
  const auto is_state = [&](Ref expr) {
    return expr->Is(Op::kElement) && std::ranges::count(ArraysOf(carry.state), expr->array) > 0;
  };
  const auto is_factor = [&](Ref expr) {
    return expr->Is(Op::kElement) && expr->random && expr->continuous && !is_state(expr);
  };
  const auto is_product = [&](Ref expr) {
    return expr->Is(Op::kMultiply) && std::ranges::all_of(expr->arguments, is_factor);
  };
  const auto& addends = carry.after.expr->arguments;
  return std::ranges::any_of(addends, is_state) && std::ranges::any_of(addends, is_product);
}

class PlateBuilder {
 public:
  PlateBuilder(Graph& graph, Memory& memory, const Loop& loop)
      : graph_(graph), memory_(memory), loop_(loop), plate_{nullptr, graph.events.size(), graph.ArrayCount()} {}

  bool Run() {
    constexpr int kMostTrials = 32;
    if (!FindCounters()) return false;
    plate_.index = graph_.Index(Count(), graph_.context->Plates());
    if (IsBetterRun()) return false;
    for (int trial = 0; !Try(); ++trial) {
      if (trial == kMostTrials) graph_.GiveUpPlate("too much changes from turn to turn");
    }
    // A few turns written out say more than a chain does: they have exact bounds, and are one formula.
    const auto is_chain = [](const Carry& carry) {
      return carry.role == Role::kState && IsRandom(carry.after) && !IsInnerProduct(carry);
    };
    const Ref count = plate_.index->length;
    if (count->IsLiteral(count->value) && count->value <= kFewTurns && std::ranges::any_of(carries_, is_chain)) {
      Retract();
      return false;
    }
    // Nothing reaches memory unless all of it does.
    for (Memory::Change& change : memory_.Attempt([&] { Conclude(graph_, memory_, plate_, carries_); }))
      memory_.Store({Tag::kPointer, 0, {}, change.cell}, std::move(change.after));
    return true;
  }

  void Retract() { graph_.Retract(plate_.first_event, plate_.first_array); }

 private:
  /// Runs the first turn as it is. Returns false if there is none.
  bool FindCounters() {
    bool enters = true;
    const std::int64_t activity = graph_.activity;
    const std::vector<Memory::Change> changes = memory_.Attempt([&] {
      const Value condition = loop_.condition();
      if (IsRandom(condition)) graph_.GiveUpPlate("its condition is random");
      enters = !condition.IsNumber() || condition.integer != 0;
      if (enters) loop_.body();
    });
    touches_random_ = graph_.activity != activity;
    Retract();
    if (enters) CompareAll(changes);
    return enters;
  }

  /// Solves the condition for the number of turns.
  Ref Count() {
    turn_ = graph_.Binder(nullptr);
    memory_.Attempt([&] {
      for (const Carry& carry : carries_) {
        if (carry.role != Role::kState) memory_.Store(carry.pointer, StartOf(carry, turn_));
      }
      condition_ = ToExpr(graph_, loop_.condition());
    });
    Retract();
    const bool negated = condition_->Is(Op::kNot);
    const Ref test = negated ? (*condition_)[0] : condition_;
    const bool counts = (test->Is(Op::kLess) || (negated && test->Is(Op::kEqual))) && (*test)[0]->kind == Kind::kInt;
    if (!counts || test->random) graph_.GiveUpPlate("its condition does not compare a counter with a fixed bound");

    // The loop goes on while pace * turn < room.
    Linear room = Difference((*test)[1], (*test)[0]);
    double pace = -room.Take(turn_);
    if (test->Is(Op::kLess) ? negated : pace < 0) {
      room = Difference((*test)[0], (*test)[1]);
      pace = -room.Take(turn_);
      room.constant += test->Is(Op::kLess) ? 1 : 0;
    }
    room.constant += pace - 1;
    Ref count = graph_.Sum(room);
    if (pace <= 0 || (test->Is(Op::kEqual) && pace != 1) || count->Mentions(turn_))
      graph_.GiveUpPlate("its condition does not compare a counter with a fixed bound");
    count = graph_.Make(Op::kDivide, {count, graph_.Integer(pace)});
    if (count->Is(Op::kConstant) && (count->value < 1 || (count->value > kMostTurns && count->origin != RowsOrigin())))
      graph_.GiveUpPlate("it has too many turns");
    if (graph_.Bounds(count).low >= 0) return count;
    return graph_.Select(graph_.Less(count, graph_.Integer(0)), graph_.Integer(0), count);
  }

  /// That of the number of rows that are split, of which no rank takes all the turns.
  std::optional<Origin> RowsOrigin() const {
    const Ref rows = graph_.host.split.index;
    return rows != nullptr ? std::optional(rows->length->origin) : std::nullopt;
  }

  bool IsBetterRun() const {
    constexpr double kShort = 256;
    const Ref count = plate_.index->length;
    if (!count->Is(Op::kConstant)) return false;
    if (count->IsLiteral(1)) return true;
    return !touches_random_ && count->value <= kShort && (count->origin == 0 || loop_.prefers_running) &&
           graph_.context->Plates().empty();
  }

  Value StartOf(const Carry& carry, Ref turn) {
    if (carry.role == Role::kCounter) return CounterAt(graph_, carry, Value::Of(turn));
    if (carry.role == Role::kState) return Part(graph_, carry.state, Value::Of(turn));
    const Value length = Length(graph_, carry.before);
    // Any element of a list that is scattered to may have been written.
    const Value position = carry.role == Role::kScatter ? length : PositionAt(graph_, carry, Value::Of(turn));
    return Value::Make(Tag::kProgress,
                       {carry.appends ? position : length, carry.before, carry.state, Value::Bool(carry.backwards)},
                       ToExpr(graph_, position));
  }

  /// One turn under the guesses so far. Returns whether they held.
  bool Try() {
    Retract();
    for (Carry& carry : carries_) {
      if (carry.role == Role::kState && carry.state.Is(Tag::kNothing)) Refit(graph_, plate_, carry);
    }
    std::vector<Value> starts;
    std::vector<Value> ends;
    std::vector<Memory::Change> changes;
    try {
      const auto plate = graph_.VisitPlate(plate_.index);
      const Scoped turns(graph_.turns, graph_.turns);
      graph_.turns.back().index = plate_.index;
      changes = memory_.Attempt([&] { RunTurn(starts, ends); });
    } catch (const NeedsEarlier&) {
      for (std::size_t i = 0; i < starts.size(); ++i) {
        Carry& carry = carries_[i];
        if (carry.role == Role::kScatter && starts[i].Shared().read_back) graph_.GiveUpPlate(kScatters);
        if (carry.role != Role::kWindow || !starts[i].Shared().read_back || !carry.state.Is(Tag::kNothing)) continue;
        Refit(graph_, plate_, carry);
        return false;
      }
      throw;
    }
    bool held = true;
    for (std::size_t i = 0; i < carries_.size(); ++i) held &= Check(carries_[i], starts[i], ends[i]);
    return !CompareAll(changes) && held;
  }

  void RunTurn(std::vector<Value>& starts, std::vector<Value>& ends) {
    for (const Carry& carry : carries_) memory_.Store(carry.pointer, starts.emplace_back(StartOf(carry, plate_.index)));
    const Ref condition = ToExpr(graph_, loop_.condition());
    const Ref expected = graph_.Substitute(condition_, turn_, plate_.index);
    if (condition != expected && !(condition->Is(Op::kConstant) && condition->value != 0))
      graph_.GiveUpPlate("its body changes its bound");
    loop_.body();
    for (const Carry& carry : carries_) ends.push_back(memory_.Load(carry.pointer));
    for (const Carry& carry : carries_) memory_.Store(carry.pointer, carry.before);  // So that only new changes show.
  }

  /// Returns whether the guess held, and otherwise makes the next one.
  bool Check(Carry& carry, const Value& start, const Value& end) {
    carry.after = end;
    if (carry.role == Role::kCounter) {
      const std::optional<Value> step = StepBetween(start, end);
      if (step && step->integer == carry.step.integer) return true;
      carry.role = Role::kState;
      return false;
    }
    if (carry.role != Role::kState) {
      const bool grew = !SameInteger(graph_, Length(graph_, start), Length(graph_, end));
      if (grew != carry.appends) graph_.GiveUpPlate(kScatters);
      if (carry.role == Role::kScatter) {
        carry.after = WritesBetween(start, end);
        return true;
      }
      if (!end.Is(Tag::kPatch) || !Identical(end[1], start) || !SameInteger(graph_, end[2], Value::Of(start.expr))) {
        if (grew) graph_.GiveUpPlate(kScatters);
        carry = {Role::kScatter, carry.pointer, carry.before};
        return false;
      }
      carry.after = end[3];
      if (carry.state.Is(Tag::kNothing)) return true;
    }
    {
      const auto plate = graph_.VisitPlate(plate_.index);
      if (CanHold(graph_, Part(graph_, carry.state, Value::Of(plate_.index)), carry.after)) return true;
    }
    Refit(graph_, plate_, carry);
    return false;
  }

  Value WritesBetween(const Value& start, const Value& end) {
    std::vector<Value> writes;
    for (const Value* list = &end; !Identical(*list, start); list = &(*list)[1]) {
      if (!list->Is(Tag::kPatch) || IsRandom((*list)[2]) || writes.size() == kMostWrites) graph_.GiveUpPlate(kScatters);
      writes.push_back(Value::Make(Tag::kRecord, {(*list)[2], (*list)[3]}));
    }
    return Value::Make(Tag::kItems, std::move(writes));
  }

  std::optional<Value> StepBetween(const Value& before, const Value& after) {
    if (AreSiblings(before, after)) return StepBetween(IndexOf(before), IndexOf(after));
    if (!IsCountable(before) || !IsCountable(after)) return std::nullopt;
    const Value step = Distance(graph_, after, before);
    return step.IsNumber() ? std::optional(Value::Integer(step.integer)) : std::nullopt;
  }

  /// Returns whether it found any new carry.
  bool CompareAll(const std::vector<Memory::Change>& changes) {
    found_ = false;
    for (const Memory::Change& change : changes)
      Compare({Tag::kPointer, 0, {}, change.cell}, change.cell->content, change.after);
    return found_;
  }

  void Add(Carry carry) {
    const auto inside = [&](const Carry& other) { return IsWithin(other.pointer, carry.pointer); };
    if (std::erase_if(carries_, inside) > 0 && carry.role >= Role::kWindow) graph_.GiveUpPlate(kScatters);
    carries_.push_back(std::move(carry));
    found_ = true;
  }

  bool Equal(const Value& a, const Value& b) {
    if (Identical(a, b)) return true;
    if (HaveLikeParts(a, b))
      return std::ranges::equal(a.Parts(), b.Parts(), [&](const Value& x, const Value& y) { return Equal(x, y); });
    if (!a.IsList() || !b.IsList() || !SameInteger(graph_, Length(graph_, a), Length(graph_, b))) return false;
    if (a.Is(Tag::kProgress) || b.Is(Tag::kProgress)) return false;
    const Value binder = Value::Of(graph_.Binder(ToExpr(graph_, Length(graph_, a))));
    return Equal(Part(graph_, a, binder), Part(graph_, b, binder));
  }

  void Compare(const Value& pointer, const Value& before, const Value& after) {
    if (Identical(before, after)) return;
    if (before.IsList() && after.IsList()) return CompareLists(pointer, before, after);
    if (HaveLikeParts(before, after)) {
      for (std::int64_t i = 0; i < std::ssize(before.Parts()); ++i) {
        if (!Identical(before[i], after[i])) Compare(PointerAt(pointer, Value::Integer(i)), before[i], after[i]);
      }
      return;
    }
    if (after.Is(Tag::kDictionary)) graph_.GiveUpPlate("it adds keys to a dictionary");
    // The first turn, run as it is, shows what counts. Whatever else it changes shows again.
    const std::optional<Value> step = plate_.index == nullptr ? StepBetween(before, after) : std::nullopt;
    if (step) return Add({Role::kCounter, pointer, before, *step});
    if (plate_.index != nullptr) Add({.role = Role::kState, .pointer = pointer, .before = before, .after = after});
  }

  /// From one write of a turn, at a position that depends on the turn.
  Carry GuessWrites(const Value& pointer, const Value& before, const Value& position, const Value& element) {
    if (IsRandom(position)) graph_.GiveUpPlate(kScatters);
    const Value turn = Value::Of(plate_.index);
    const auto is_fixed = [&](const Value& offset) { return !ToExpr(graph_, offset)->Mentions(plate_.index); };
    if (const Value first = Distance(graph_, position, turn); is_fixed(first))
      return {Role::kWindow, pointer, before, first, element};
    if (plate_.index == graph_.host.split.index) graph_.GiveUpPlate(kScatters);
    if (const Value last = Advance(graph_, position, turn); is_fixed(last))
      return {Role::kWindow, pointer, before, last, element, {}, /*appends=*/false, /*backwards=*/true};
    return {Role::kScatter, pointer, before};
  }

  void CompareLists(const Value& pointer, const Value& before, const Value& after) {
    const Value length = Length(graph_, before);
    const std::optional<Value> growth = StepBetween(length, Length(graph_, after));
    if (growth && growth->integer == 1 && (after.Is(Tag::kPatch) || after.Is(Tag::kItems)))
      return Add({Role::kWindow, pointer, before, length, Part(graph_, after, length), {}, /*appends=*/true});
    if (plate_.index == nullptr) return;

    std::vector<Value> places;
    const Value* base = &after;
    for (; base->Is(Tag::kPatch) && !Identical(*base, before); base = &(*base)[1]) {
      if (!ToExpr(graph_, (*base)[2])->Mentions(plate_.index)) {
        places.push_back((*base)[2]);
        continue;
      }
      return Add(GuessWrites(pointer, before, (*base)[2], (*base)[3]));
    }
    const bool alike = growth && growth->integer == 0;
    const bool patched = Identical(*base, before) || (before.Is(Tag::kPatch) && Identical(*base, before[1]));
    if (alike && !patched && base->Is(Tag::kItems)) {
      for (std::int64_t i = 0; i < length.integer && std::ssize(places) <= kMostPlaces; ++i) {
        if (!Equal(Part(graph_, before, Value::Integer(i)), (*base)[i])) places.push_back(Value::Integer(i));
      }
    }
    if (alike && (patched || base->Is(Tag::kItems)) && std::ssize(places) <= kMostPlaces) {
      for (const Value& place : places)
        Compare(PointerAt(pointer, place), Part(graph_, before, place), Part(graph_, after, place));
    } else if (!Equal(before, after)) {
      Add({.role = Role::kState, .pointer = pointer, .before = before, .after = after});
    }
  }

  static constexpr double kFewTurns = 8;
  static constexpr double kMostTurns = 1 << 28;
  static constexpr std::ptrdiff_t kMostPlaces = 128;
  static constexpr std::size_t kMostWrites = 16;

  Graph& graph_;
  Memory& memory_;
  const Loop& loop_;
  Plate plate_;
  std::vector<Carry> carries_;
  Ref turn_ = nullptr;       // Stands for the index until its length is known,
  Ref condition_ = nullptr;  // as it does in this.
  bool touches_random_ = false;
  bool found_ = false;
};

}  // namespace

bool RunAsPlate(Graph& graph, Memory& memory, const Loop& loop) {
  PlateBuilder builder(graph, memory, loop);
  try {
    return builder.Run();
  } catch (...) {
    builder.Retract();
    throw;
  }
}

}  // namespace modelc::csoft
