#include "modelc/csoft/memory.hpp"

#include <array>

#include "modelc/csoft/arithmetic.hpp"
#include "modelc/csoft/lists.hpp"

namespace modelc::csoft {
namespace {

bool HasItem(const Value* whole, std::int64_t index) {
  return whole != nullptr && whole->IsItemised() && index >= 0 && index < std::ssize(whole->Parts());
}

}  // namespace

Value Memory::NewCell(Value content, const std::string* name) {
  return {Tag::kPointer, 0, {}, std::make_shared<Cell>(Cell{std::move(content), name, ++serial_})};
}

Cell& Memory::CellOf(const Value& pointer) const {
  if (pointer.Is(Tag::kNothing)) ThrowUninitialised(graph_.where);
  if (!pointer.object)
    throw ValueError(graph_.where, "this follows a null pointer or an end iterator", "test it first");
  return pointer.GetCell();
}

Value& Memory::ContentOf(Cell& cell) const {
  if (!cell.on_stack) return cell.content;
  if (cell.serial < stack->size()) return (*stack)[cell.serial];
  throw ValueError(graph_.where, "this uses a variable of a function that has returned",
                   "return a copy of it, not a reference");
}

const std::string* Memory::NameOf(const Value& pointer) {
  if (!pointer.IsPointer() || !pointer.object) return nullptr;
  const Cell& cell = pointer.GetCell();
  return cell.stands_in ? NameOf(cell.content) : cell.name;
}

const Value* Memory::Find(const Value& pointer) const {
  if (pointer.Is(Tag::kPointer)) return &ContentOf(CellOf(pointer));
  if (!pointer.Is(Tag::kPointerAt)) return nullptr;
  Cell& cell = CellOf(pointer);
  const Value* whole = cell.stands_in ? Find(cell.content) : &ContentOf(cell);
  return HasItem(whole, pointer.integer) ? &(*whole)[pointer.integer] : nullptr;
}

Value Memory::Load(const Value& pointer) {
  if (const Value* found = Find(pointer)) return *found;
  if (pointer.Is(Tag::kChoice))
    return Either(graph_, pointer.expr, [&](bool holds) { return Load(pointer[holds ? 0 : 1]); });
  Cell& cell = CellOf(pointer);
  return Part(graph_, cell.stands_in ? Load(cell.content) : ContentOf(cell), IndexOf(pointer), NameOf(pointer));
}

Value Memory::Take(const Value& pointer) {
  return pointer.Is(Tag::kPointer) ? std::exchange(ContentToWrite(pointer), {}) : Load(pointer);
}

Value& Memory::ContentToWrite(const Value& pointer) {
  Cell& cell = CellOf(pointer);
  if (cell.serial < attempt_ && cell.logged_in != attempt_) {
    log_.push_back({std::static_pointer_cast<Cell>(pointer.object), cell.content, cell.logged_in});
    cell.logged_in = attempt_;
  }
  return ContentOf(cell);
}

Value* Memory::FindToWrite(const Value& pointer) {
  if (pointer.Is(Tag::kPointer)) return &ContentToWrite(pointer);
  if (!pointer.Is(Tag::kPointerAt)) return nullptr;
  const Cell& cell = CellOf(pointer);
  Value* whole = cell.stands_in ? FindToWrite(cell.content) : &ContentToWrite(pointer);
  return HasItem(whole, pointer.integer) ? &whole->Own(graph_.context).parts[pointer.integer] : nullptr;
}

void Memory::Store(const Value& pointer, Value value) {
  if (Value* found = FindToWrite(pointer)) {
    *found = std::move(value);
  } else if (pointer.Is(Tag::kChoice)) {
    Update(pointer, [&](Value& old) { old = value; });
  } else {
    const Value index = IndexOf(pointer);
    Update(WholeOf(pointer), [&](Value& whole) {
      if (index.IsNumber() && whole.IsList()) Part(graph_, whole, index, NameOf(pointer));  // Names a bad index.
      SetPart(graph_, whole, index, value);
    });
  }
}

void Memory::Update(const Value& pointer, const std::function<void(Value&)>& change) {
  if (Value* found = FindToWrite(pointer)) return change(*found);
  if (pointer.Is(Tag::kChoice)) {
    Branch(pointer.expr, [&](bool holds) {
      Update(pointer[holds ? 0 : 1], change);
      return Value();
    });
    return;
  }
  Value value = Load(pointer);
  change(value);
  Store(pointer, std::move(value));
}

Value Memory::Apply(const Node& node, Value first, Value second) {
  switch (node.form) {
    case Form::kLoad:
      return Load(first);
    case Form::kTake:
      return Take(first);
    case Form::kStore:
      Store(second, std::move(first));
      return second;
    case Form::kElement:
      return ElementOf(graph_, first, second);
    case Form::kOffset:
      return Advance(graph_, first, second);
    case Form::kDistance:
      return Distance(graph_, first, second);
    case Form::kLength:
      return Length(graph_, Load(first));
    case Form::kAppend:
      Update(first, [&](Value& list) { Append(graph_, list, second); });
      return {};
    default:
      Update(first, [&](Value& list) { list = Truncate(graph_, std::move(list), second); });
      return {};
  }
}

std::vector<Memory::Change> Memory::Attempt(const std::function<void()>& work) {
  const std::size_t first = log_.size();
  const Scoped attempt(attempt_, ++serial_);
  const auto undo = [&] {
    std::vector<Change> changes;
    for (Entry& entry : std::span(log_).subspan(first)) {
      entry.cell->logged_in = entry.logged_in;
      changes.push_back({entry.cell, std::exchange(entry.cell->content, std::move(entry.before))});
    }
    log_.resize(first);
    return changes;
  };
  try {
    work();
  } catch (...) {
    undo();
    throw;
  }
  return undo();
}

Value Memory::Branch(Ref condition, const std::function<Value(bool)>& arm) {
  if (const std::optional<bool> decided = graph_.Decide(condition)) return arm(*decided);
  const Location where = graph_.where;
  const std::size_t first_event = graph_.events.size();
  std::optional<bool> impossible;
  std::array<Value, 2> results;
  std::array<std::vector<Change>, 2> changes;
  for (const bool holds : {true, false}) {
    const std::size_t events = graph_.events.size();
    std::vector<Change>& own = changes.at(holds ? 0 : 1);
    {
      const auto branch = graph_.VisitBranch(condition, holds);
      try {
        own = Attempt([&] { results.at(holds ? 0 : 1) = arm(holds); });
      } catch (const Error&) {
        if (impossible || !graph_.IsImpossible()) throw;
        impossible = holds;  // As for an assertion that holds: no run comes this way.
        graph_.Retract(events, graph_.ArrayCount());
      }
    }
    graph_.where = where;
    if (impossible && !condition->random) {
      graph_.Retract(first_event, graph_.ArrayCount());
      return arm(!*impossible);
    }
    std::ranges::sort(own, {}, [](const Change& change) { return change.cell->serial; });
  }
  const auto merge = [&](const Value& one, const Value& other) {
    const Value& certain = impossible == true ? other : one;
    const Ref plain = condition->Is(Op::kNot) ? (*condition)[0] : condition;
    const bool alone = impossible && !AnyExpr(certain, [&](Ref expr) { return expr->Needs(plain); });
    return alone ? certain : Merge(graph_, condition, one, other);
  };
  const auto& [then, otherwise] = changes;
  for (auto a = then.begin(), b = otherwise.begin(); a != then.end() || b != otherwise.end();) {
    const bool first = b == otherwise.end() || (a != then.end() && a->cell->serial <= b->cell->serial);
    const std::shared_ptr<Cell> cell = (first ? a : b)->cell;
    const Value& one = first ? a++->after : cell->content;
    const Value& other = b != otherwise.end() && b->cell == cell ? b++->after : cell->content;
    Store({Tag::kPointer, 0, {}, cell}, merge(one, other));
  }
  return merge(results[0], results[1]);
}

}  // namespace modelc::csoft
