#include "modelc/model/rolled_model.hpp"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <limits>
#include <map>
#include <set>

namespace modelc::detail {
namespace {

using Role = Units::Role;

constexpr std::size_t kFewestInstances = 4;

bool Varies(const std::vector<std::vector<TermPtr>>& gaps, std::size_t gap) {
  const Term& first = *gaps[0][gap];
  return std::ranges::any_of(
      gaps, [&](const auto& each) { return each[gap]->variable != first.variable || each[gap]->value != first.value; });
}

RangePtr RangeOf(std::size_t size, Location where) { return MakeRange(static_cast<std::int64_t>(size), where); }

/// Data with an element for each index of the plate, or with only one.
NodePtr NewColumn(const Node& like, const RangePtr& plate) {
  const auto size = static_cast<std::size_t>(plate ? plate->size : 1);
  Node column{.kind = like.kind,
              .name = like.name,
              .role = like.role,
              .where = like.where,
              .is_data = true,
              .defined = like.defined};
  column.data = {.shape = like.data.shape,
                 .low = std::numeric_limits<double>::infinity(),
                 .high = -std::numeric_limits<double>::infinity(),
                 .observed = true,
                 .where = like.where,
                 .version = 1,
                 .layout_version = 1};
  if (plate) {
    column.ranges = {plate};
    column.rank = 1;
    column.data.lengths = {{size}};
  }
  if (like.kind == Kind::kBool) column.data.bools.resize(size);
  if (like.kind == Kind::kInt) column.data.ints.resize(size);
  if (like.kind >= Kind::kReal) column.data.reals.resize(size * std::max<std::size_t>(like.data.reals.size(), 1));
  return std::make_shared<Node>(std::move(column));
}

void Store(Node& column, std::size_t position, const Data& value) {
  Data& data = column.data;
  if (column.kind == Kind::kBool) data.bools[position] = value.bools[0];
  if (column.kind == Kind::kInt) data.ints[position] = value.ints[0];
  if (column.kind >= Kind::kReal) std::ranges::copy(value.reals, &data.reals[position * value.reals.size()]);
  data.low = std::min(data.low, value.low);
  data.high = std::max(data.high, value.high);
  ++data.version;
}

/// What gives these numbers for the values of the plate's index.
TermPtr Lookup(Kind kind, const std::vector<double>& numbers, const RangePtr& plate) {
  if (kind == Kind::kInt &&
      std::ranges::adjacent_find(numbers, [](double a, double b) { return b != a + 1; }) == numbers.end())
    return MakeTerm({ir::Op::kAdd, kind, {IndexTerm(plate), ConstantTerm(kind, numbers[0])}});
  const NodePtr column = NewColumn({.kind = kind, .role = "numbers", .where = plate->where}, plate);
  Data value{{0}, {0}, {0}};
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    value.low = value.high = value.reals[0] = numbers[i];
    if (kind != Kind::kReal) value.bools[0] = static_cast<unsigned char>(value.ints[0] = static_cast<int>(numbers[i]));
    Store(*column, i, value);
  }
  return ElementTerm(column, {IndexTerm(plate)});
}

}  // namespace

RolledModel::RolledModel(const Model& original) : version_(original.version) {
  const Units units(original);
  std::map<std::vector<std::uintptr_t>, std::size_t> by_shape;
  std::vector<Group> groups;
  for (const Unit& unit : units.all) {
    Outline outline(units, unit);
    const std::size_t number = by_shape.try_emplace(std::move(outline.shape), groups.size()).first->second;
    groups.resize(by_shape.size());
    groups[number].members.push_back(&unit);
    groups[number].gaps.push_back(std::move(outline.gaps));
  }
  std::size_t saved = 0;
  for (const Group& group : groups)
    saved += group.members.size() < kFewestInstances ? 0 : (group.members.size() - 1) * group.members[0]->size();
  if (saved < kFewestStatements / 2) return;

  model = std::make_shared<Model>(Model{.version = NextSerial()});
  for (const auto& [node, use] : units.uses) {
    // Nobody can observe or infer a variable that nobody can name.
    if (use.role == Role::kFixed || !IsNameable(*node)) continue;
    watched_.push_back({use.node, node->data.version, node->data.observed});
    if (use.role != Role::kShared) moved_[node] = nullptr;
  }
  MakeArrays(units, groups);
  for (const Group& group : groups) {
    if (group.members.size() >= kFewestInstances) {
      Add(units, *group.members[0], group.gaps);
      continue;
    }
    for (std::size_t i = 0; i < group.members.size(); ++i) Add(units, *group.members[i], {group.gaps[i]});
  }
}

// The variables that fill one gap must lie in one array. They are put in the order of the plates that define them.
void RolledModel::MakeArrays(const Units& units, const std::vector<Group>& groups) {
  std::vector<const Node*> nodes;
  std::unordered_map<const Node*, std::size_t> numbers;
  for (const Group& group : groups) {
    for (std::size_t record = 0; record < group.members[0]->size(); ++record) {
      for (const Unit* member : group.members) {
        const Node* const node = (*member)[record]->target->variable.get();
        if ((*member)[record]->defines && units.uses.at(node).role == Role::kShared &&
            numbers.try_emplace(node, nodes.size()).second)
          nodes.push_back(node);
      }
    }
  }
  boost::disjoint_sets_with_storage<> families(nodes.size());
  for (const Group& group : groups) {
    for (std::size_t gap = 0; group.members.size() >= kFewestInstances && gap < group.gaps[0].size(); ++gap) {
      const auto first = numbers.find(group.gaps[0][gap]->variable.get());
      if (first == numbers.end()) continue;
      for (const auto& each : group.gaps) families.union_set(numbers.at(each[gap]->variable.get()), first->second);
    }
  }
  std::vector<std::vector<const Node*>> members(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) members[families.find_set(i)].push_back(nodes[i]);
  for (const std::vector<const Node*>& family : members) {
    if (family.size() < 2) continue;
    const Node& last = *family.back();
    const auto array = std::make_shared<Node>(Node{.kind = last.kind,
                                                   .name = last.name,
                                                   .role = last.role,
                                                   .ranges = {RangeOf(family.size(), last.where)},
                                                   .rank = 1,
                                                   .scope = last.scope,
                                                   .where = last.where,
                                                   .defined = true});
    for (std::size_t i = 0; i < family.size(); ++i) {
      array->asked |= IsNameable(*family[i]);
      if (family[i]->name != last.name) array->name.clear();
      moved_[family[i]] = ElementTerm(array, {ConstantTerm(Kind::kInt, static_cast<double>(i))});
    }
  }
}

void RolledModel::Add(const Units& units, const Unit& unit, const Gaps& gaps) {
  const Location where = unit.back()->where;
  const RangePtr plate = gaps.size() > 1 ? RangeOf(gaps.size(), where) : nullptr;
  // Gaps that are filled alike get one term, or a variable would seem to differ from itself.
  std::vector<TermPtr> filled;
  const auto fill = [&](std::size_t gap, const TermPtr& own) {
    if (!gaps[0][gap]->variable && !Varies(gaps, gap)) return filled.emplace_back(own);
    for (std::size_t other = 0; plate && other < gap; ++other) {
      if (std::ranges::all_of(gaps, [&](const auto& each) { return SameTerm(*each[other], *each[gap]); }))
        return filled.emplace_back(TermPtr(filled[other]));
    }
    TermPtr term = Fill(units, gaps, gap, plate);
    // Such as the length of a vector.
    if (own->variable && own->op != ir::Op::kElement)
      term = MakeTerm({.op = own->op, .kind = own->kind, .variable = term->variable});
    return filled.emplace_back(std::move(term));
  };
  std::ranges::move(Outline(units, unit, fill, plate).records, std::back_inserter(model->records));
}

TermPtr RolledModel::Fill(const Units& units, const Gaps& gaps, std::size_t gap, const RangePtr& plate) {
  const TermPtr& first = gaps[0][gap];
  const bool varies = Varies(gaps, gap);
  if (first->variable && units.uses.at(first->variable.get()).role == Role::kData)
    return varies || first->variable->scope ? Copy(units, gaps, gap, varies ? plate : nullptr) : first;
  const auto found = moved_.find(first->variable.get());
  if (!varies) return found == moved_.end() ? first : found->second;
  std::vector<double> numbers;
  numbers.reserve(gaps.size());
  for (const auto& each : gaps)
    numbers.push_back(first->variable ? moved_.at(each[gap]->variable.get())->arguments[0]->value : each[gap]->value);
  if (!first->variable) return Lookup(first->kind, numbers, plate);
  return ElementTerm(found->second->variable, {Lookup(Kind::kInt, numbers, plate)});
}

TermPtr RolledModel::Copy(const Units& units, const Gaps& gaps, std::size_t gap, const RangePtr& plate) {
  const NodePtr column = NewColumn(*gaps[0][gap]->variable, plate);
  column->scope = units.BaseOf(gaps[0][gap]->variable->scope);
  for (std::size_t i = 0; i < (plate ? gaps.size() : 1); ++i) {
    const NodePtr& node = gaps[i][gap]->variable;
    Store(*column, i, node->data);
    // Even data that nobody can name may change, as the spread of a Gaussian process does with its prior.
    watched_.push_back({node, node->data.version, true, column, i});
  }
  return plate ? ElementTerm(column, {IndexTerm(plate)}) : ElementTerm(column, {});
}

bool RolledModel::Refresh(const Model& original) {
  if (original.version != version_) return false;
  // Each of very many variables may be asked for in turn.
  const std::uint64_t epoch = EpochOfData();
  if (epoch == epoch_) return true;
  std::set<Data*> narrowed;
  for (Watched& watched : watched_) {
    const Data& data = watched.node->data;
    if (data.version == watched.version) continue;
    if (data.observed != watched.observed) return false;
    if (watched.column) {
      if (data.shape != watched.column->data.shape) return false;
      Store(*watched.column, watched.position, data);
      // The bounds of integers decide how many states there are, so they must shrink too.
      if (Data& column = watched.column->data; !column.ints.empty()) narrowed.insert(&column);
    }
    watched.version = data.version;
  }
  for (Data* column : narrowed) {
    column->low = std::ranges::min(column->ints);
    column->high = std::ranges::max(column->ints);
  }
  epoch_ = epoch;
  return true;
}

const Term* RolledModel::Find(const Term& term) const {
  const auto found = moved_.find(term.variable.get());
  return found == moved_.end() ? &term : found->second.get();
}

}  // namespace modelc::detail
