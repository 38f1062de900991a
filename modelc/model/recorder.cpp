#include "modelc/model/recorder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <iterator>

#include "modelc/blocks.hpp"

namespace modelc::detail {
namespace {

using ir::Region;

struct OpenBlocks {
  ScopePtr scope;
  std::vector<Handle> conditions;  // They keep their models alive.
};

OpenBlocks& Blocks() {
  thread_local OpenBlocks blocks;
  return blocks;
}

bool Within(const Scope* scope, const Scope& block) {
  for (; scope != nullptr; scope = scope->outer.get()) {
    if (scope == &block || (scope->kind == block.kind && SameTerm(*scope->term, *block.term))) return true;
  }
  return false;
}

/// The innermost of the blocks of `needed` that is not among those of `scope`.
const Scope* FirstMissing(const Scope* needed, const Scope* scope) {
  while (needed != nullptr && Within(scope, *needed)) needed = needed->outer.get();
  return needed;
}

[[noreturn]] void ThrowOutOfScope(const Node& variable, const Scope& block, Location where) {
  if (block.kind == Region::Kind::kPlate) {
    throw DefinitionError(where,
                          fmt::format("{} was made inside ForEach over {}, so there is one for each index, but it is "
                                      "used outside",
                                      Describe(variable), Describe(*block.term->range)),
                          block.where, "the ForEach is here",
                          "declare a VariableArray over that range before the block, and assign to it");
  }
  const Node* condition = nullptr;
  VisitTerms(*block.term, [&](const Term& part) {
    if (condition == nullptr) condition = part.variable.get();
  });
  throw DefinitionError(
      where,
      fmt::format("{} was created inside a branch{}, so it is undefined in the other cases, but it is "
                  "used outside that branch",
                  Describe(variable), condition != nullptr ? " on " + Describe(*condition) : ""),
      block.where, "the model branches here",
      "declare one Variable before the branches and call SetTo on it in each; '=' only rebinds the handle");
}

void Push(Region::Kind kind, Handle subject, Location where) {
  OpenBlocks& blocks = Blocks();
  if (std::ssize(blocks.conditions) >= kMostNesting) {
    throw SizeError(where, fmt::format("more than {} blocks are open at once", kMostNesting),
                    "use Case or Switch in place of a long chain of Else blocks");
  }
  blocks.scope = std::make_shared<const Scope>(Scope{blocks.scope, kind, subject.term, where});
  blocks.conditions.push_back(std::move(subject));
}

/// Refuses a definition that overlaps an earlier one whatever the data. The engine finds the other overlaps.
void RequireUndefined(const Record& record) {
  const Node& variable = *record.target->variable;
  for (const auto& [weak_target, weak_scope, where] : variable.definitions) {
    const TermPtr target = weak_target.lock();
    const ScopePtr scope = weak_scope.lock();
    if (!target || !SameTerm(*target, *record.target)) continue;
    if (FirstMissing(scope.get(), record.scope.get()) == nullptr ||
        FirstMissing(record.scope.get(), scope.get()) == nullptr) {
      throw DefinitionError(record.where, Describe(variable) + " is defined twice", where,
                            "the first definition is here",
                            "define it once in each case, and use ConstrainEqual to add what else is known of it");
    }
  }
}

void Merge(std::shared_ptr<Model>& joined, std::shared_ptr<Model> other) {
  if (!joined) joined = other;
  if (joined == other) return;
  if (joined->records.size() < other->records.size()) std::swap(joined, other);
  std::ranges::move(other->records, std::back_inserter(joined->records));
  std::ranges::move(other->asked, std::back_inserter(joined->asked));
  *other = {.merged_into = joined};
}

}  // namespace

void VisitTerms(const Term& term, const std::function<void(const Term&)>& visit) {
  visit(term);
  for (const TermPtr& argument : term.arguments) VisitTerms(*argument, visit);
}

const ScopePtr& OpenScope() { return Blocks().scope; }

bool IsOpen(const ScopePtr& scope, const RangeNode& range) {
  for (const Scope* block = scope.get(); block != nullptr; block = block->outer.get()) {
    if (block->kind == Region::Kind::kPlate && block->term->range.get() == &range) return true;
  }
  return false;
}

void RequireInScope(const Term& term, Location where, const RangeNode* also_open) {
  VisitTerms(term, [&](const Term& part) {
    if (part.op == ir::Op::kIndex && part.range.get() != also_open && !IsOpen(OpenScope(), *part.range)) {
      throw DefinitionError(where, Describe(*part.range) + " is used as an index outside its ForEach",
                            "put the statement inside ForEach over that range");
    }
    if (!part.variable) return;
    if (const Scope* block = FirstMissing(part.variable->scope.get(), OpenScope().get())) {
      ThrowOutOfScope(*part.variable, *block, where);
    }
  });
}

Block Block::Plate(const RangePtr& range, Location where) {
  if (IsOpen(OpenScope(), *range)) {
    throw DefinitionError(where, "ForEach over " + Describe(*range) + " is already open",
                          "make a second Range of the same size for the inner loop");
  }
  RequireInScope(*SizeTerm(range), where);
  Push(Region::Kind::kPlate, IndexOf(range), where);
  return {};
}

Block Block::Case(const Handle& subject, const Handle& value, Location where) {
  const TermPtr equal = MakeTerm({ir::Op::kEqual, Kind::kBool, {subject.term, value.term}});
  return Condition(HandleOf(equal, {&subject, &value}), true, where);
}

Block Block::Condition(const Handle& condition, bool holds, Location where) {
  RequireInScope(*condition.term, where);
  const TermPtr term = holds ? condition.term : MakeTerm({ir::Op::kNot, Kind::kBool, {condition.term}});
  Push(Region::Kind::kGuard, HandleOf(term, {&condition}), where);
  return {};
}

Block Block::Switch(const Handle& selector, Location where) {
  RequireInScope(*selector.term, where);
  Push(Region::Kind::kGate, selector, where);
  return {};
}

Block Block::Repeat(const Handle& weight, Location where) {
  return Switch(AddResult(Kind::kInt, "copies",
                          {.kind = ir::Statement::Kind::kRepeat, .arguments = {weight.term}, .where = where}),
                where);
}

Block::~Block() {
  OpenBlocks& blocks = Blocks();
  blocks.scope = ScopePtr(blocks.scope->outer);
  blocks.conditions.pop_back();
}

Handle NewVariable(Node node) {
  const auto anchor = std::make_shared<Anchor>(Anchor{std::make_shared<Model>(Model{.version = NextSerial()})});
  node.anchor = anchor;
  return {ElementTerm(std::make_shared<Node>(std::move(node)), {}), {anchor}};
}

Handle HandleOf(TermPtr term, std::initializer_list<const Handle*> parts) {
  Handle handle{std::move(term), {}};
  for (const Handle* part : parts)
    handle.anchors.insert(handle.anchors.end(), part->anchors.begin(), part->anchors.end());
  return handle;
}

void AddRecord(Record record, bool own_scope) {
  if (!own_scope) {
    record.scope = OpenScope();
    RequireInScope(*record.target, record.where);
    for (const TermPtr& argument : record.arguments) RequireInScope(*argument, record.where, record.range.get());
  }
  if (record.defines) {
    constexpr std::size_t kRemembered = 16;
    RequireUndefined(record);
    Node& variable = *record.target->variable;
    variable.defined = true;
    if (variable.definitions.size() < kRemembered)
      variable.definitions.emplace_back(record.target, record.scope, record.where);
  }

  // Data links nothing, so that two models can share it and still have evidence of their own.
  std::shared_ptr<Model> model;
  const auto link = [&](const Term& part) {
    if (!part.variable || (part.variable->is_data && !part.variable->defined)) return;
    if (const std::shared_ptr<Anchor> anchor = part.variable->anchor.lock()) Merge(model, anchor->Resolve());
  };
  VisitTerms(*record.target, link);
  for (const TermPtr& argument : record.arguments) VisitTerms(*argument, link);
  for (const Scope* block = record.scope.get(); block != nullptr; block = block->outer.get())
    VisitTerms(*block->term, link);
  if (!model) return;  // It says nothing of any variable.
  model->version = record.serial = NextSerial();
  model->records.push_back(std::move(record));
}

Handle AddResult(Kind kind, const char* role, Record record) {
  Handle result = NewVariable({.kind = kind, .role = role, .scope = OpenScope(), .where = record.where});
  record.target = result.term;
  record.defines = true;
  AddRecord(std::move(record));
  return result;
}

std::pair<NodePtr, std::shared_ptr<Model>> VariableFor(const Handle& expression, Location where) {
  for (const std::shared_ptr<Anchor>& anchor : expression.anchors) {
    for (const auto& [term, node] : anchor->Resolve()->asked) {
      if (SameTerm(*term, *expression.term)) return {node, anchor->Resolve()};
    }
  }
  const Handle copy = AddResult(expression.term->kind, "asked",
                                {.kind = ir::Statement::Kind::kAssign, .arguments = {expression.term}, .where = where});
  const std::shared_ptr<Model> model = copy.anchors[0]->Resolve();
  copy.term->variable->asked = true;
  model->asked.emplace_back(expression.term, copy.term->variable);
  return {copy.term->variable, model};
}

}  // namespace modelc::detail
