#include "modelc/model/units.hpp"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>

#include "modelc/model/recorder.hpp"

namespace modelc::detail {
namespace {

using Role = Units::Role;

/// A long sum is cut into units of this many statements.
constexpr int kMostStatements = 24;
/// A branch with this many is no turn of a loop, but may hold one.
constexpr int kFewestInOpenBlock = 96;

template <typename T>
std::uintptr_t Code(T value) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<std::uintptr_t>(value);
  } else {
    return static_cast<std::uintptr_t>(value);
  }
}

template <typename Visit>
void VisitNodes(const Term& term, const Visit& visit) {
  VisitTerms(term, [&](const Term& part) {
    if (part.variable) visit(part.variable);
  });
}

template <typename Visit>
void VisitReads(const Record& record, const Visit& visit) {
  for (const TermPtr& argument : record.arguments) VisitNodes(*argument, visit);
  for (const Scope* block = record.scope.get(); block != nullptr; block = block->outer.get())
    VisitNodes(*block->term, visit);
}

bool IsSingle(const Node& node) {
  return node.ranges.empty() && !IsDistribution(node.kind) && !node.initial && !node.derivation && !node.partner;
}

/// Integers in one array share their range of states. Zero unless that range is sure to follow from this.
std::uintptr_t SortOfInteger(const Record& record) {
  if (record.kind == ir::Statement::Kind::kDiscrete) {
    const Term& length = *record.arguments[2];
    return length.op == ir::Op::kSize ? Code(length.range.get()) : 0;
  }
  if (!record.function || record.function->name != std::string_view("Discrete")) return 0;
  const Node* const chances = record.arguments[0]->variable.get();
  return chances != nullptr && !IsNameable(*chances) && chances->data.observed ? Code(chances->data.shape.rows)
                                                                               : Code(chances);
}

/// A parameter of a distribution that was given as a value, and so can never change.
const double* AsLiteral(const Term& term) {
  const Node* const node = term.variable.get();
  if (node == nullptr || !IsDistribution(node->kind) || node->rank > 0 || !node->data.observed || IsNameable(*node) ||
      term.arguments.size() != 1 || term.arguments[0]->op != ir::Op::kConstant)
    return nullptr;
  return &node->data.reals[static_cast<std::size_t>(term.arguments[0]->value)];
}

class Cutter {
 public:
  Cutter(const Model& model, Units& units)
      : units_(units), sets_(model.records.size()), sizes_(model.records.size(), 1) {
    for (const Record& record : model.records) records_.push_back(&record);
    std::ranges::sort(records_, {}, &Record::serial);
  }

  void Run() {
    OpenBlocks();
    for (int i = 0; i < std::ssize(records_); ++i) Survey(i);
    JoinBlocks();
    for (auto& [node, use] : units_.uses) {
      if (CanMove(*node) && node->data.observed) use.role = Role::kData;
      if (!units_.IsOpen(node->scope) && !IsSingle(*node)) return;
      if (!CanMove(*node)) continue;
      const bool is_local = !units_.IsOpen(node->scope) && use.role != Role::kData;
      if (is_local) use.role = Role::kLocal;
      const std::vector<int>& together = is_local ? use.mentions : use.definitions;
      for (const int record : together) Join(record, together[0]);
    }
    for (int i = static_cast<int>(records_.size()); i-- > 0;) {
      if (!records_[i]->defines) continue;
      Units::Use& use = units_.uses.at(records_[i]->target->variable.get());
      if (use.role == Role::kFixed && CanMove(*use.node) && use.definitions.back() == i) Place(use);
    }
    std::unordered_map<std::size_t, std::size_t> numbers;
    for (std::size_t i = 0; i < records_.size(); ++i) {
      const std::size_t number = numbers.try_emplace(sets_.find_set(i), numbers.size()).first->second;
      units_.all.resize(numbers.size());
      units_.all[number].push_back(records_[i]);
    }
  }

 private:
  bool CanMove(const Node& node) const { return IsSingle(node) && !conditions_.contains(&node); }

  void OpenBlocks() {
    std::unordered_map<const Scope*, int> counts;
    for (const Record* record : records_) {
      for (const Scope* block = record->scope.get(); block != nullptr; block = block->outer.get()) ++counts[block];
    }
    // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): it only fills sets.
    for (const auto& [block, count] : counts) {
      bool is_open = count >= kFewestInOpenBlock;
      for (const Scope* outer = block; outer != nullptr; outer = outer->outer.get())
        is_open &= outer->kind != ir::Region::Kind::kPlate;
      if (!is_open) continue;
      units_.open.insert(block);
      VisitNodes(*block->term, [&](const NodePtr& node) { conditions_.insert(node.get()); });
    }
  }

  void Survey(int number) {
    const Record& record = *records_[number];
    bool is_known = record.kind == ir::Statement::Kind::kAssign;
    const auto mention = [&](const NodePtr& node) -> Units::Use& {
      Units::Use& use =
          units_.uses.try_emplace(node.get(), Units::Use{.node = node, .is_known = node->data.observed}).first->second;
      use.mentions.push_back(number);
      return use;
    };
    VisitReads(record, [&](const NodePtr& node) { is_known &= mention(node).is_known; });
    VisitNodes(*record.target, mention);
    if (!record.defines) return;
    Units::Use& use = units_.uses.at(record.target->variable.get());
    use.is_known = use.node->data.observed || (is_known && (use.definitions.empty() || use.is_known));
    use.definitions.push_back(number);
    const std::uintptr_t sort = use.node->kind == Kind::kInt
                                    ? SortOfInteger(record)
                                    : 1 + Code(record.function.get()) + 2 * Code(record.kind) + Code(use.is_known);
    use.sort = use.definitions.size() == 1 ? sort : use.node->kind == Kind::kInt ? 0 : 31 * use.sort + sort;
  }

  /// The branches on one variable have to stay one gate.
  void JoinBlocks() {
    std::unordered_map<const void*, int> firsts;
    for (int i = 0; i < std::ssize(records_); ++i) {
      const Scope* block = records_[i]->scope.get();
      if (units_.IsOpen(records_[i]->scope)) continue;
      while (!units_.IsOpen(block->outer)) block = block->outer.get();
      Join(i, firsts.try_emplace(block, i).first->second);
      VisitNodes(*block->term, [&](const NodePtr& node) {
        if (!units_.uses.at(node.get()).is_known) Join(i, firsts.try_emplace(node.get(), i).first->second);
      });
    }
  }

  /// A nameless variable joins the unit that reads it, if only one does.
  void Place(Units::Use& use) {
    const std::size_t own = sets_.find_set(use.definitions[0]);
    std::size_t reader = own;
    bool is_local = !IsNameable(*use.node);
    for (const int record : use.mentions) {
      const std::size_t other = sets_.find_set(record);
      is_local &= (other == own || reader == own || reader == other) &&
                  units_.BaseOf(records_[record]->scope) == use.node->scope;
      if (other != own) reader = other;
    }
    if (is_local && (reader == own || sizes_[reader] + sizes_[own] <= kMostStatements)) {
      use.role = Role::kLocal;
      Join(own, reader);
    } else if (use.sort != 0) {
      use.role = Role::kShared;
    }
  }

  void Join(std::size_t a, std::size_t b) {
    if (sets_.find_set(a) == sets_.find_set(b)) return;
    const int size = sizes_[sets_.find_set(a)] + sizes_[sets_.find_set(b)];
    sets_.union_set(a, b);
    sizes_[sets_.find_set(a)] = size;
  }

  Units& units_;
  std::vector<const Record*> records_;
  boost::disjoint_sets_with_storage<> sets_;
  std::vector<int> sizes_;
  std::unordered_set<const Node*> conditions_;  // Of the open blocks, which stay as they are.
};

}  // namespace

Units::Units(const Model& model) { Cutter(model, *this).Run(); }

Outline::Outline(const Units& units, const Unit& unit, Fill fill, RangePtr plate)
    : units_(units), fill_(std::move(fill)), plate_(std::move(plate)) {
  for (const Record* original : unit) {
    Record record = *original;
    // Such a range is made anew for each statement.
    const bool is_twin = record.range && record.range->size_term && record.range->size_term->op == ir::Op::kSize;
    twin_ = is_twin ? record.range.get() : nullptr;
    Note({Code(record.kind), Code(record.defines), CodeOf(record.range.get()), Code(record.function.get()),
          Code(record.of_probabilities), Code(record.where.file), Code(record.where.line), record.arguments.size()});
    record.scope = Walk(record.scope);
    record.target = Walk(record.target);
    for (TermPtr& argument : record.arguments) argument = Walk(argument);
    if (fill_) records.push_back(std::move(record));
  }
  if (bases_.size() > 1) Note({Code(&unit)});  // No one plate could hold it, so it is like no other.
}

std::uintptr_t Outline::CodeOf(const RangeNode* range) const {
  return range != nullptr && range == twin_ ? Code(range->size_term->range.get()) + 1 : Code(range);
}

TermPtr Outline::Walk(const TermPtr& term) {
  const Units::Use* const use = term->variable ? &units_.uses.at(term->variable.get()) : nullptr;
  const Role role = use != nullptr ? use->role : Role::kFixed;
  Note({Code(term->op), Code(term->kind), Code(role), CodeOf(term->range.get()), Code(term->function.get()),
        term->arguments.size()});
  const double* const literal = AsLiteral(*term);
  if (term->op == ir::Op::kConstant || literal != nullptr || role > Role::kLocal) {
    if (role == Role::kShared) Note({use->sort, Code(use->node->scope.get())});
    if (role == Role::kData)
      Note({Code(use->node->data.shape.rows), Code(use->node->data.shape.columns),
            Code(units_.BaseOf(use->node->scope).get())});
    gaps.push_back(literal != nullptr ? ConstantTerm(Kind::kReal, *literal) : term);
    return fill_ ? fill_(gaps.size() - 1, term) : term;
  }
  Term copy = *term;
  if (role == Role::kLocal) {
    copy.variable = WalkLocal(*term->variable);
  } else {
    Note({Code(term->variable.get())});
  }
  for (TermPtr& argument : copy.arguments) argument = Walk(argument);
  return fill_ ? std::make_shared<const Term>(std::move(copy)) : term;
}

ScopePtr Outline::Walk(const ScopePtr& scope) {
  if (units_.IsOpen(scope)) {
    Note({0, Code(scope.get())});
    const auto [base, is_first] = bases_.try_emplace(scope.get(), scope);
    if (is_first && plate_)
      base->second =
          std::make_shared<const Scope>(Scope{scope, ir::Region::Kind::kPlate, IndexTerm(plate_), plate_->where});
    return base->second;
  }
  const auto [found, is_new] = scopes_.try_emplace(scope.get(), scopes_.size() + 1, nullptr);
  auto& [number, copy] = found->second;
  Note({number, Code(scope->kind)});
  if (is_new)
    copy = std::make_shared<const Scope>(Scope{Walk(scope->outer), scope->kind, Walk(scope->term), scope->where});
  return copy;
}

NodePtr Outline::WalkLocal(const Node& node) {
  const auto [found, is_new] = locals_.try_emplace(&node, locals_.size(), nullptr);
  auto& [number, copy] = found->second;
  Note({number});
  if (!is_new) return copy;
  ScopePtr scope = Walk(node.scope);
  if (fill_)
    copy = std::make_shared<Node>(Node{.kind = node.kind,
                                       .name = node.name,
                                       .role = node.role,
                                       .scope = std::move(scope),
                                       .where = node.where,
                                       .defined = node.defined});
  return copy;
}

}  // namespace modelc::detail
