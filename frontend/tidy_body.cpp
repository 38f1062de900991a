#include "tidy_body.hpp"

#include <optional>

#include "nodes.hpp"

namespace modelc::csoft {
namespace {

/// What evaluating a node can do, from the least.
enum class Effect : std::uint8_t { kNone, kReads, kWrites };

/// Without its parts.
Effect OwnEffect(const Node& node) {
  switch (node.form) {
    case Form::kLiteral:
    case Form::kUninitialised:
    case Form::kRecord:
    case Form::kList:
    case Form::kFill:
    case Form::kConvert:
    case Form::kOperator:
    case Form::kSlot:
    case Form::kCell:
    case Form::kGlobal:
    case Form::kDistance:
    case Form::kSequence:
    case Form::kIf:
      return Effect::kNone;
    case Form::kElement:  // It checks the index against the length.
    case Form::kOffset:
    case Form::kLoad:
    case Form::kLength:
      return Effect::kReads;
    default:
      return Effect::kWrites;
  }
}

Effect EffectOf(const Node& node) {
  Effect effect = Effect::kNone;
  Visit(node, [&](const Node& part) { effect = std::max(effect, OwnEffect(part)); });
  return effect;
}

bool IsAtom(const Node& node) { return node.form == Form::kSlot || node.form == Form::kLiteral; }
bool IsVariable(const Node& node) { return node.form == Form::kCell && !IsTemporary(node); }
bool IsNothing(const Node& node) { return node.form == Form::kSequence && node.parts.empty(); }
bool IsReturn(const Node& node) { return node.form == Form::kExit && !node.parts.empty(); }
bool IsZero(const Node& node) { return node.form == Form::kLiteral && node.integer == 0; }

/// `part` may be inside `node`.
void Replace(Node& node, Node part) {
  SetPlace(part, node.place);
  node = std::move(part);
}

/// Finds the use of a slot to which its value can move: one that is evaluated once and always, after nothing that could
/// tell.
class UseFinder {
 public:
  UseFinder(std::int64_t slot, Effect moved) : slot_(slot), moved_(moved) {}

  Node* In(Node& node) {
    if (node.form == Form::kSlot && node.integer == slot_) return &node;
    const bool branches = node.form == Form::kIf || node.form == Form::kLoop || node.form == Form::kBlock;
    const std::size_t certain = node.form == Form::kIf ? 1 : branches ? 0 : node.parts.size();
    for (std::size_t i = 0; i < certain && !blocked_; ++i) {
      if (Node* use = In(node.parts[i])) return use;
    }
    if (node.form == Form::kBind) return nullptr;
    const Effect passed = branches ? EffectOf(node) : OwnEffect(node);
    blocked_ = blocked_ || (std::min(passed, moved_) != Effect::kNone && std::max(passed, moved_) == Effect::kWrites);
    return nullptr;
  }

  bool Blocked() const { return blocked_; }

 private:
  std::int64_t slot_;
  Effect moved_;
  bool blocked_ = false;
};

/// One round of rewriting. A rewrite never raises the counts of uses, but for slots that are replaced by atoms first.
class Tidier {
 public:
  explicit Tidier(Function& function) : function_(function) {}

  bool Run() {
    Count();
    DropCells();
    CopyAtoms();
    Count();
    Visit(function_.body, [&](Node& node) { Rewrite(node); });
    return changed_;
  }

 private:
  void Count() {
    uses_.assign(function_.slots, 0);
    loads_.assign(function_.slots, 0);
    Visit(function_.body, [&](const Node& node) {
      if (node.form == Form::kSlot) ++uses_[node.integer];
      if (node.form == Form::kLoad && node.parts[0].form == Form::kSlot) ++loads_[node.parts[0].integer];
    });
  }

  /// A temporary that is only ever loaded needs no memory.
  void DropCells() {
    std::vector<bool> dropped(function_.slots);
    Visit(function_.body, [&](Node& node) {
      if (node.form == Form::kBind && IsTemporary(node.parts[0]) && uses_[node.integer] == loads_[node.integer]) {
        Replace(node.parts[0], std::move(node.parts[0].parts[0]));
        dropped[node.integer] = true;
        changed_ = true;
      } else if (node.form == Form::kLoad && node.parts[0].form == Form::kSlot && dropped[node.parts[0].integer]) {
        // Its parent may be a load too, of the pointer that the slot now holds.
        Replace(node, Then(Slot(node.parts[0].integer, node.type)));
      }
    });
  }

  void CopyAtoms() {
    std::vector<std::optional<Node>> atoms(function_.slots);
    Visit(function_.body, [&](Node& node) {
      if (node.form == Form::kSlot && atoms[node.integer]) {
        Replace(node, *atoms[node.integer]);
      } else if (node.form == Form::kBind && IsAtom(node.parts[0])) {
        atoms[node.integer] = std::move(node.parts[0]);
        Change(node, Nothing());
      }
    });
  }

  void Change(Node& node, Node part) {
    Replace(node, std::move(part));
    changed_ = true;
  }

  void Rewrite(Node& node) {
    Nodes& parts = node.parts;
    if (node.form == Form::kSequence) {
      RewriteSequence(node);
    } else if (node.form == Form::kLoad) {
      RewriteLoad(node);
    } else if (node.form == Form::kBind && uses_[node.integer] == 0) {
      Change(node, Then(std::move(parts[0]), Nothing()));
    } else if (node.form == Form::kIf && parts[0].form == Form::kLiteral) {
      Change(node, std::move(parts[IsZero(parts[0]) ? 2 : 1]));
    } else if (node.form == Form::kIf && IsReturn(parts[1]) && IsReturn(parts[2])) {
      Change(node, Return(If(std::move(parts[0]), std::move(parts[1].parts[0]), std::move(parts[2].parts[0]))));
    } else if (node.form == Form::kOffset && parts[0].form == Form::kElement && IsZero(parts[0].parts[1])) {
      Change(node, Make(Form::kElement, std::move(parts[0].parts[0]), std::move(parts[1])));
    } else if (node.form == Form::kOperator && node.type == Scalar::kText && parts[0].form == Form::kLiteral &&
               parts[1].form == Form::kLiteral) {
      Change(node, Text(parts[0].text + parts[1].text));
    }
  }

  /// A load moves inwards, so that a choice is between values and not between pointers.
  void RewriteLoad(Node& load) {
    Node& pointer = load.parts[0];
    if (IsTemporary(pointer)) return Change(load, std::move(pointer.parts[0]));
    if (pointer.form != Form::kIf && (pointer.form != Form::kSequence || pointer.parts.empty())) return;
    for (std::size_t i = pointer.form == Form::kIf ? 1 : pointer.parts.size() - 1; i < pointer.parts.size(); ++i) {
      Replace(pointer.parts[i], Make(Form::kLoad, load.type, std::move(pointer.parts[i])));
    }
    Change(load, Typed(load.type, std::move(pointer)));
  }

  /// Adds a step of a sequence, without what does nothing or follows an exit.
  void Flatten(Node node, bool is_last, Nodes& steps) {
    if (!steps.empty() && steps.back().form == Form::kExit) return;
    if (node.form == Form::kSequence) {
      for (std::size_t i = 0; i < node.parts.size(); ++i) {
        Flatten(std::move(node.parts[i]), is_last && i + 1 == node.parts.size(), steps);
      }
    } else if (is_last || EffectOf(node) == Effect::kWrites) {
      steps.push_back(std::move(node));
    } else {
      changed_ = true;
    }
  }

  void RewriteSequence(Node& sequence) {
    Nodes steps;
    Flatten(Sequence(std::move(sequence.parts)), true, steps);
    for (std::size_t i = steps.size(); i-- > 0;) {
      Node& step = steps[i];
      const auto next = steps.begin() + static_cast<std::ptrdiff_t>(i) + 1;
      if (step.form == Form::kIf && IsReturn(step.parts[1]) && IsNothing(step.parts[2]) && next != steps.end() &&
          IsReturn(*next) && step.place == 0) {
        Change(step.parts[2], std::move(*next));
        steps.erase(next);
      } else if (step.form == Form::kBind && uses_[step.integer] == 1 && !IsVariable(step.parts[0])) {
        UseFinder finder(step.integer, EffectOf(step.parts[0]));
        Node* use = nullptr;
        for (auto it = next; it != steps.end() && use == nullptr && !finder.Blocked(); ++it) use = finder.In(*it);
        if (use == nullptr) continue;
        Change(*use, std::move(step.parts[0]));
        steps.erase(next - 1);
      }
    }
    sequence.parts = std::move(steps);
    if (sequence.parts.size() == 1) Change(sequence, std::move(sequence.parts[0]));
  }

  Function& function_;
  std::vector<int> uses_;
  std::vector<int> loads_;
  bool changed_ = false;
};

}  // namespace

void TidyBody(Function& function) {
  while (Tidier(function).Run()) {
  }
}

}  // namespace modelc::csoft
