#include "modelc/csoft/reroll.hpp"

#include <boost/pending/disjoint_sets.hpp>
#include <numeric>

#include "modelc/csoft/units.hpp"

namespace modelc::csoft {
namespace {

/// A smaller graph compiles quickly as it is.
constexpr std::size_t kFewestUnits = 24;
constexpr std::size_t kFewestInstances = 4;
constexpr Origin kRerolled = 0x3C6EF373U;

/// Units of one shape.
struct Group {
  std::vector<std::size_t> members;
  std::vector<Refs> gaps;  ///< Of each member.
  bool possible = true;
  bool rolled = false;
  Array* array = nullptr;  ///< Holds their values, from `first` on.
  std::size_t first = 0;

  bool Varies(std::size_t gap) const {
    return std::ranges::any_of(gaps, [&](const Refs& each) {
      return each[gap] != gaps[0][gap] && !(each[gap]->Is(Op::kConstant) && each[gap]->value == gaps[0][gap]->value);
    });
  }
};

class Reroller {
 public:
  explicit Reroller(Graph& graph) : graph_(graph), units_(graph), group_of_(units_.all.size()) {}

  void Run() {
    if (units_.all.size() < kFewestUnits) return;
    FindGroups();
    FindArrays();
    std::vector<std::pair<Statement*, Statement>> plates;
    std::unordered_set<const Statement*> replaced;
    for (const Group& group : groups_) {
      if (!group.rolled) continue;
      Statement plate = Roll(group);
      if (group.array != nullptr) {
        group.array->definitions.push_back(std::move(plate));
        continue;
      }
      for (const std::size_t member : group.members) replaced.insert(units_.all[member].statement);
      plates.emplace_back(units_.all[group.members[0]].statement, std::move(plate));
      // The first units are the events.
      if (units_.all[group.members[0]].stretch < 0) continue;
      for (const std::size_t member : group.members)
        graph_.events[group.members[0]].stretches.push_back(units_.all[member].stretch);
    }
    for (Event& event : graph_.events) {
      if (!replaced.contains(&event.statement)) Rewrite(event.statement);
    }
    for (Array* array : units_.arrays) {
      if (array->definitions.empty() || !IsLooseDraw(array->definitions[0].subject)) Rewrite(*array);
    }
    for (std::size_t i = 0; i < pending_.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows.
      for (Statement& definition : pending_[i]->definitions) {
        if (!replaced.contains(&definition)) Rewrite(definition);
      }
    }
    for (const auto& [from, to] : std::vector(moved_)) {
      for (const Context* birth : graph_.Births(from)) graph_.AddBirth(to, Rewrite(birth));
    }
    for (auto& [first, plate] : plates) {
      *first = std::move(plate);
      replaced.erase(first);
    }
    DropReplaced(replaced);
  }

 private:
  void FindGroups() {
    std::map<std::vector<std::uintptr_t>, std::size_t> by_shape;
    std::vector<std::size_t> order(units_.all.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::size_t i) {
      return std::pair(units_.all[i].value != nullptr ? units_.all[i].value->serial : 0, i);
    });
    for (const std::size_t i : order) {
      if (units_.all[i].fixed) {
        group_of_[i] = groups_.size();
        groups_.push_back({.members = {i}, .gaps = {{}}, .possible = false});
        continue;
      }
      Outline outline(units_, units_.all[i]);
      group_of_[i] = by_shape.try_emplace(std::move(outline.shape), groups_.size()).first->second;
      groups_.resize(std::max(groups_.size(), group_of_[i] + 1));
      groups_[group_of_[i]].possible &= outline.movable;
      groups_[group_of_[i]].members.push_back(i);
      groups_[group_of_[i]].gaps.push_back(std::move(outline.gaps));
    }
  }

  std::size_t GroupOf(Ref value) const { return group_of_[units_.of_value.at(value)]; }

  /// Calls `visit(group, gap)` for each gap in which the members of a group read different values.
  void ForEachLink(const std::function<void(std::size_t, std::size_t)>& visit) const {
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      for (std::size_t gap = 0; gap < groups_[i].gaps[0].size(); ++gap) {
        if (groups_[i].gaps[0][gap]->random && groups_[i].Varies(gap)) visit(i, gap);
      }
    }
  }

  /// Values that fill one gap must lie in one array.
  void FindArrays() {
    boost::disjoint_sets_with_storage<> families(groups_.size());
    ForEachLink([&](std::size_t i, std::size_t gap) {
      for (const Refs& each : groups_[i].gaps) families.union_set(GroupOf(each[gap]), GroupOf(groups_[i].gaps[0][gap]));
    });
    for (Group& group : groups_) {
      const auto is_local = [&](Ref gap) { return gap->random && units_.all[units_.of_value.at(gap)].fixed; };
      group.possible &=
          std::ranges::none_of(group.gaps, [&](const Refs& each) { return std::ranges::any_of(each, is_local); });
    }
    std::vector<std::size_t> sizes(groups_.size());
    std::vector<bool> barred(groups_.size());
    for (std::size_t i = 0; i < groups_.size(); ++i) sizes[families.find_set(i)] += groups_[i].members.size();
    for (std::size_t i = 0; i < groups_.size(); ++i) barred[i] = sizes[i] < kFewestInstances;
    // A few values between which many units choose are worth an array all the same.
    ForEachLink([&](std::size_t i, std::size_t gap) {
      if (groups_[i].members.size() >= kFewestInstances)
        barred[families.find_set(GroupOf(groups_[i].gaps[0][gap]))] = false;
    });
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      if (!groups_[i].possible) barred[families.find_set(i)] = true;
    }
    for (bool changed = true; std::exchange(changed, false);) {
      ForEachLink([&](std::size_t i, std::size_t gap) {
        if (!barred[families.find_set(GroupOf(groups_[i].gaps[0][gap]))] || barred[families.find_set(i)]) return;
        barred[families.find_set(i)] = changed = true;
      });
    }

    std::unordered_map<std::size_t, std::pair<Array*, std::size_t>> arrays;
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      Group& group = groups_[i];
      const std::size_t family = families.find_set(i);
      group.rolled = !barred[family];
      const Ref example = units_.all[group.members[0]].value;
      if (!group.rolled || example == nullptr) continue;
      auto& [array, filled] = arrays[family];
      if (array == nullptr) array = &NewArray(example, sizes[family]);
      group.array = array;
      group.first = filled;
      for (const std::size_t member : group.members) {
        const Ref value = units_.all[member].value;
        array->bounds = array->bounds.Hull(graph_.Bounds(value));
        rewritten_[value] = graph_.Element(*array, {Count(filled++)});
      }
    }
  }

  Ref Count(std::size_t count) {
    return graph_.Constant(Kind::kInt, static_cast<double>(count), count == 0 ? 0 : kRerolled);
  }

  Array& NewArray(Ref example, std::size_t size) {
    const Scoped where(graph_.where, example->where);
    Array& array = graph_.NewArray(example->kind, /*random=*/true, {graph_.Index(Count(size), {})});
    array.length = example->length;
    array.bounds = {kInfinity, -kInfinity};
    if (IsLooseDraw(example)) array.name = example->array->name;
    return array;
  }

  /// What gives these numbers for the values of the index.
  Ref Lookup(Ref index, Kind kind, std::vector<double> numbers) {
    const auto breaks = [](double a, double b) { return b != a + 1; };
    if (kind == Kind::kInt && std::ranges::adjacent_find(numbers, breaks) == numbers.end())
      return graph_.Add(index, graph_.Constant(kind, numbers[0], numbers[0] == 0 ? 0 : kRerolled));
    const auto layout = std::make_shared<const Layout>(std::vector<std::vector<std::size_t>>{{numbers.size()}});
    return graph_.Element(graph_.NewData(kind, {index}, {.layout = layout, .own = std::move(numbers)}, kRerolled),
                          {index});
  }

  Statement Roll(const Group& group) {
    const Ref index = graph_.Index(Count(group.members.size()), {});
    Refs gaps;
    for (std::size_t gap = 0; gap < group.gaps[0].size(); ++gap) {
      const Ref first = Rewrite(group.gaps[0][gap]);
      if (!group.Varies(gap)) {
        gaps.push_back(first);
        continue;
      }
      std::vector<double> numbers;
      numbers.reserve(group.gaps.size());
      for (const Refs& each : group.gaps)
        numbers.push_back((first->random ? (*rewritten_.at(each[gap]))[0] : each[gap])->value);
      const Ref number = Lookup(index, first->random ? Kind::kInt : first->kind, std::move(numbers));
      gaps.push_back(first->random ? graph_.Element(*first->array, {number}) : number);
    }
    const auto plate = graph_.VisitPlate(index);
    Statement statement = Instantiate(graph_, units_, units_.all[group.members[0]], gaps);
    if (group.array != nullptr)
      statement.subject = graph_.Element(*group.array, {graph_.Add(index, Count(group.first))});
    return statement;
  }

  const Context* Rewrite(const Context* context) {
    return context->depth == 0 ? context
                               : graph_.Branch(Rewrite(context->outer), Rewrite(context->subject), context->holds);
  }

  /// An array that stays, or a copy of it if the conditions round it change.
  Array& Rewrite(Array& array) {
    if (const auto found = copies_.find(&array); found != copies_.end()) return *found->second;
    Array* copy = &array;
    if (const Context* context = Rewrite(array.context); context != array.context) {
      const auto there = graph_.Visit(context);
      copy = &graph_.NewLike(array, {array.dimensions.begin() + std::ssize(context->Plates()), array.dimensions.end()});
      copy->definitions = array.definitions;
    }
    return *pending_.emplace_back(copies_[&array] = copy);
  }

  void Rewrite(Statement& statement) {
    statement.context = Rewrite(statement.context);
    statement.subject = Rewrite(statement.subject);
    for (Ref& argument : statement.arguments) argument = Rewrite(argument);
  }

  /// The expression, with the values that have moved into arrays read from there.
  Ref Rewrite(Ref expr) {
    if (!expr->random) return expr;
    if (const auto found = rewritten_.find(expr); found != rewritten_.end()) return found->second;

    Refs arguments;
    for (const Ref argument : expr->arguments) arguments.push_back(Rewrite(argument));
    const bool is_variable = expr->Is(Op::kElement) && expr->array->random;
    const Ref made = rewritten_[expr] = is_variable ? graph_.Element(Rewrite(*expr->array), std::move(arguments))
                                                    : graph_.RebuildNowhere(expr, std::move(arguments));
    if (made != expr) moved_.emplace_back(expr, made);
    return made;
  }

  void DropReplaced(const std::unordered_set<const Statement*>& replaced) {
    const auto keep = [&]<typename T>(std::vector<T>& all, const auto& statement_of) {
      std::vector<T> kept;
      for (T& each : all) {
        if (!replaced.contains(&std::invoke(statement_of, each))) kept.push_back(std::move(each));
      }
      all = std::move(kept);
    };
    keep(graph_.events, &Event::statement);
    for (Array* array : units_.arrays) keep(array->definitions, std::identity());
  }

  Graph& graph_;
  Units units_;
  std::vector<Group> groups_;
  std::vector<std::size_t> group_of_;
  std::unordered_map<Ref, Ref> rewritten_;
  std::unordered_map<const Array*, Array*> copies_;
  std::vector<std::pair<Ref, Ref>> moved_;
  std::vector<Array*> pending_;  // Those whose definitions stay, and have to be rewritten.
};

}  // namespace

void Reroll(Graph& graph) {
  if (graph.events.size() + graph.ArrayCount() >= kFewestUnits) Reroller(graph).Run();
}

}  // namespace modelc::csoft
