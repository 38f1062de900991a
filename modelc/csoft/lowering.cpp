#include "modelc/csoft/lowering.hpp"

#include <list>
#include <unordered_set>

#include "modelc/constraints.hpp"
#include "modelc/csoft/forms.hpp"
#include "modelc/csoft/tables.hpp"
#include "modelc/model/ledger.hpp"
#include "modelc/model/recorder.hpp"

namespace modelc::csoft {
namespace {

using Act = Statement::Act;
using detail::At;

/// An array that is made where it is defined, and read only there, needs no declaration.
constexpr std::size_t kUndeclared = std::numeric_limits<std::size_t>::max();

/// Each takes milliseconds to compile.
constexpr std::size_t kMostStatements = 20'000;

/// Whether a model could have probability zero.
bool CanContradict(const detail::Model& model) {
  return std::ranges::any_of(model.records, [](const detail::Record& record) {
    return !record.defines && (record.target->kind < Kind::kReal || record.kind == ir::Statement::Kind::kBetween);
  });
}

}  // namespace

BuiltModel Lowering::Run(Graph& graph, std::span<const Statement> statements, std::span<Array* const> asked,
                         Functions& functions, const Cut* cut) {
  Lowering lowering(graph, functions, cut);
  const std::span<const Cut::Variable> shared = cut != nullptr ? cut->shared : std::span<const Cut::Variable>();
  std::vector<Array*> named(asked.begin(), asked.end());
  std::list<Scoped<std::vector<Statement>>> hidden;
  for (const Cut::Variable& variable : shared) {
    named.push_back(variable.array);
    if (lowering.Replaces(variable)) hidden.emplace_back(variable.array->definitions, std::vector<Statement>());
  }
  lowering.Survey(statements, named);
  for (const Cut::Variable& variable : shared) lowering.DeclareShared(variable);
  std::size_t count = statements.size();
  for (const Array* array : lowering.arrays_) count += array->definitions.size();
  if (count > kMostStatements) graph.ThrowTooLarge(kMostStatements);
  for (Array* array : lowering.arrays_) lowering.Define(*array);
  for (const Statement& statement : statements) lowering.State(statement);
  for (Array* array : asked) lowering.model_.asked.push_back(lowering.VariableOf(*array));
  lowering.Enter(graph.Root());
  for (std::size_t i = 0; i < shared.size(); ++i) {
    const auto& [variable, prior] = lowering.model_.shared[i];
    if (!lowering.Replaces(shared[i])) detail::WeighEach(variable, prior, shared[i].array->where);
  }
  if (lowering.ranges_.contains(lowering.split_.index)) lowering.model_.rows = lowering.ranges_[lowering.split_.index];
  lowering.FindUnasked();
  lowering.model_.Seal();
  return std::move(lowering.model_);
}

void Lowering::Survey(std::span<const Statement> statements, std::span<Array* const> asked) {
  Reach reach;
  for (const Statement& statement : statements) reach.Add(statement);
  for (Array* array : asked) reach.Add(graph_.Element(*array, array->dimensions));
  std::ranges::copy_if(reach.arrays, std::back_inserter(arrays_), &Array::random);
  std::ranges::sort(arrays_, {}, &Array::serial);
  for (const Array* array : arrays_) {
    for (const Statement& definition : array->definitions) {
      if (split_.IsInside(definition.context) && std::ranges::count(array->dimensions, split_.index) == 0)
        RefuseSplit(definition.where, "each row hands a random value on to the next", "make the rows independent");
    }
    const std::size_t plates = array->context->Plates().size();
    const bool plain = plates == array->dimensions.size() && array->definitions.size() == 1 &&
                       array->definitions[0].context == array->context;
    inside_[array] = plain ? kUndeclared : plates;
  }
  for (const Ref element : reach.elements) {
    const Refs& dimensions = element->array->dimensions;
    const auto other = std::ranges::mismatch(dimensions, element->arguments).in1;
    if (!element->array->random || other == dimensions.end()) continue;
    inside_[element->array] = std::min<std::size_t>(inside_[element->array], other - dimensions.begin());
  }
  for (const Array* array : asked) inside_[array] = 0;
  for (const Statement& statement : statements) {
    if (statement.act == Act::kInitialise && statement.subject->Is(Op::kElement)) inside_[statement.subject->array] = 0;
  }
}

void Lowering::DeclareShared(const Cut::Variable& shared) {
  Array& array = *shared.array;
  std::vector<detail::RangePtr> ranges;
  for (const Ref index : array.dimensions) ranges.push_back(RangeOf(index));
  Enter(graph_.Root());
  const Handle prior = detail::DeclareData(FamilyOf(shared.priors), ranges, array.where);
  if (Replaces(shared)) detail::Name(variables_[&array] = detail::DrawEach(prior, array.where), array.name);
  model_.shared.push_back({VariableOf(array), prior});
}

void Lowering::Enter(const Context* context) {
  if (context == (open_.empty() ? graph_.Root() : open_.back().first)) return;
  const std::vector<const Context*> path = context->Path();
  // Computing a condition may itself move elsewhere.
  std::vector<Handle> subjects;
  subjects.reserve(path.size());
  for (const Context* each : path)
    subjects.push_back(each->IsPlate() ? detail::IndexOf(RangeOf(each->subject)) : Lower(each->subject, each->outer));
  while (!open_.empty() && !open_.back().first->Encloses(context)) open_.pop_back();
  for (std::size_t depth = open_.size(); depth < path.size(); ++depth) {
    const Context& each = *path[depth];
    // NOLINTNEXTLINE(modernize-make-unique): a block cannot be moved.
    open_.emplace_back(
        &each, new detail::Block(each.IsPlate() ? detail::Block::Plate(RangeOf(each.subject), each.where)
                                                : detail::Block::Condition(subjects[depth], each.holds, each.where)));
  }
}

detail::RangePtr Lowering::RangeOf(Ref index) {
  if (const auto found = ranges_.find(index); found != ranges_.end()) return found->second;
  const Ref length = index->length;
  if (length->Is(Op::kConstant))
    return ranges_[index] = model_.sizes.emplace_back(
               detail::MakeRange(static_cast<std::int64_t>(graph_.host.CountOf(index)), index->where));
  Handle size = Lower(length, graph_.Root());
  if (!size.term->fixed) size = Lower(Tabulate(graph_, length, Leaves(length), graph_.Root()), graph_.Root());
  return ranges_[index] = detail::MakeRange(size, index->where);
}

const detail::Handle& Lowering::VariableOf(Array& array) {
  if (const auto found = variables_.find(&array); found != variables_.end()) return found->second;
  const std::size_t inside = inside_.at(&array);
  Handle variable;
  if (inside == kUndeclared) {
    variable = ValueOf(array.definitions[0]);
  } else {
    const Context* scope = array.context;
    while (scope->Plates().size() > inside) scope = scope->outer;
    std::vector<detail::RangePtr> ranges;
    for (const Ref index : std::span(array.dimensions).subspan(inside)) ranges.push_back(RangeOf(index));
    Enter(scope);
    variable = detail::Declare(array.kind, ranges, array.where);
  }
  if (!array.name.empty() && variable.term->variable && variable.term->variable->name.empty())
    detail::Name(variable, array.name);
  return variables_[&array] = std::move(variable);
}

const detail::Handle& Lowering::DataOf(const Array& array, int packed) {
  if (const auto found = data_.find({&array, packed}); found != data_.end()) return found->second;
  std::vector<detail::RangePtr> ranges;
  for (const Ref index : std::span(array.dimensions).first(array.dimensions.size() - packed))
    ranges.push_back(RangeOf(index));
  const Handle data =
      detail::DeclareData(static_cast<Kind>(static_cast<int>(array.kind) + packed), ranges, array.where);
  detail::Name(data, array.name);
  BuiltModel::Slot& slot = model_.slots.emplace_back(BuiltModel::Slot{data, nullptr, &array});
  if (array.column) slot.fill = [&array, packed](const Handle& into) { Observe(into, array, packed); };
  return data_[{&array, packed}] = data;
}

detail::Handle Lowering::ValueOf(const Statement& definition) {
  const Ref first = definition.arguments[0];
  if (definition.act == Act::kAssign) {
    const Array& array = *definition.subject->array;
    const bool may_grow = first->kind == Kind::kInt && !first->IsGate() && array.definitions.size() > 1;
    return may_grow ? LowerWithin(first, array.bounds, definition.context) : Lower(first, definition.context);
  }
  const bool by_table = definition.distribution->name == "Discrete" && first->Is(Op::kEach) && !first->continuous;
  const std::vector<Handle> arguments =
      by_table ? std::vector{LowerRow(first, definition.context)} : LowerAll(definition.arguments, definition.context);
  Enter(definition.context);
  return definition.distribution->draw(arguments, definition.where);
}

void Lowering::Define(Array& array) {
  VariableOf(array);
  if (inside_.at(&array) == kUndeclared) return;
  const Scoped<const Array*> defining(defining_, &array);
  for (const Statement& definition : array.definitions) {
    const Handle value = ValueOf(definition);
    const Handle target = Lower(definition.subject, definition.context);
    Enter(definition.context);
    detail::Define(target, value, definition.where);
  }
}

void Lowering::State(const Statement& statement) {
  if (statement.act == Act::kConstrain) return Constrain({statement.subject, true}, statement.context, statement.where);
  if (statement.act == Act::kInitialise) return Initialise(statement);
  const Handle drawn = observations_.emplace_back(ValueOf(statement));
  const Handle value = Lower(statement.subject, statement.context);
  Enter(statement.context);
  detail::ConstrainEqual(drawn, value, statement.where);
}

void Lowering::Constrain(Claim claim, const Context* context, Location where) {
  const auto [condition, holds] = claim;
  if (condition->Is(Op::kNot)) return Constrain({(*condition)[0], !holds}, context, where);
  if (condition->Is(Op::kConstant)) {
    if ((condition->value != 0) == holds) return;
    if (context->depth == 0) ThrowNeverHolds(where);
    if (context->IsBranch() && !context->subject->IsLate())
      return Constrain({context->subject, !context->holds}, context->outer, where);
  }
  const std::vector<const Context*> path = context->Path();
  if (!condition->random && std::ranges::none_of(path, [](const Context* each) { return each->subject->random; })) {
    std::vector<const Context*> branches;
    std::ranges::copy_if(path, std::back_inserter(branches),
                         [](const Context* each) { return each->IsBranch() && !each->subject->IsLate(); });
    graph_.host.ForEach(context->Plates(), [&] {
      if (graph_.host.Takes(branches) && (graph_.host.Evaluate(claim.condition) != 0) != claim.holds)
        ThrowNeverHolds(where);
    });
    return;
  }
  if (const std::optional<Between> between = AsBetween(claim)) {
    const auto [value, lower, upper] = LowerBetween(*between, context);
    Enter(context);
    return ConstrainBetween(At<double>(where, Variable<double>(value)), Variable<double>(lower),
                            Variable<double>(upper));
  }
  if (condition->Is(Op::kSelect) && !(*condition)[0]->random) {
    for (const bool taken : {true, false})
      Constrain({(*condition)[taken ? 1 : 2], holds}, graph_.Branch(context, (*condition)[0], taken), where);
    return;
  }
  if (const auto both = AsConjunction(claim)) {
    const auto [first, second] = *both;
    const bool guarded = second.condition->Needs(first.condition) || second.condition->partial;
    Constrain(first, context, where);
    return Constrain(second, guarded ? graph_.Branch(context, first.condition, first.holds) : context, where);
  }
  const Handle value = Lower(condition, context);
  Enter(context);
  detail::ConstrainEqual(detail::Constant(Kind::kBool, holds ? 1 : 0, where), value, where);
}

void Lowering::Initialise(const Statement& statement) {
  const Ref subject = statement.subject;
  const Refs plates = statement.context->Plates();
  if (!subject->Is(Op::kElement) || !subject->array->random || subject->arguments != plates ||
      std::cmp_not_equal(plates.size(), statement.context->depth) ||
      std::ranges::any_of(statement.arguments, &Expr::random)) {
    throw UnsupportedError(statement.where,
                           "only a draw, or each element of an array of them, can be given a known start",
                           "call InitialiseTo outside any branch, in a loop over the whole array");
  }
  const Handle& variable = VariableOf(*subject->array);
  detail::Initialise(variable, model_.slots.emplace_back(StartsOf(graph_.host, statement, variable)).data,
                     statement.where);
}

void Lowering::FindUnasked() {
  std::unordered_set<const detail::Model*> seen;
  for (const Handle& asked : model_.asked) seen.insert(asked.anchors[0]->Resolve().get());
  for (const BuiltModel::Shared& shared : model_.shared) seen.insert(shared.variable.anchors[0]->Resolve().get());
  for (Array* array : arrays_) observations_.push_back(VariableOf(*array));
  for (const Handle& handle : observations_) {
    for (const std::shared_ptr<detail::Anchor>& anchor : handle.anchors) {
      const std::shared_ptr<detail::Model>& part = anchor->Resolve();
      // With an anchor of its own, so that the engine need not keep the variable.
      if (seen.insert(part.get()).second && CanContradict(*part))
        model_.unasked.push_back({handle.term, {std::make_shared<detail::Anchor>(detail::Anchor{part})}});
    }
  }
}

}  // namespace modelc::csoft
