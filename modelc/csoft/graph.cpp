#include "modelc/csoft/graph.hpp"

#include <fmt/core.h>

#include <bit>

namespace modelc::csoft {
namespace {

/// Below the engine's own limit on open blocks.
constexpr int kMostDepth = 190;

void DeriveFlags(Expr& expr) {
  constexpr int kLargestSize = 1 << 20;
  for (const Ref argument : expr.arguments) {
    expr.size = std::min(expr.size + argument->size, kLargestSize);
    expr.origin = Mix(expr.origin, argument->origin);
    expr.random |= argument->random;
    expr.continuous |= argument->continuous && !expr.IsDiscrete();
    expr.gated |= argument->gated;
    std::ranges::copy_if(argument->needs, std::back_inserter(expr.needs),
                         [&](Ref condition) { return !expr.Needs(condition); });
    expr.partial |= argument->partial;
    expr.hosted |= argument->hosted;
    expr.late |= argument->late;
    for (const Ref index : argument->free) {
      if (!expr.Mentions(index)) expr.free.push_back(index);
    }
  }
  switch (expr.op) {
    case Op::kElement:
      expr.origin = Mix(expr.origin, expr.array->origin);
      expr.random |= expr.array->random;
      expr.late |= !expr.array->random && !expr.array->column;
      // Generated code has only the rank's own rows.
      if (const Column* column = expr.array->column.get())
        expr.hosted |= column->first_row || (column->head && expr[0] != expr.array->dimensions[0]);
      expr.continuous |= expr.array->random && !expr.IsDiscrete();
      for (const Context* each : expr.array->context->Path()) {
        if (each->IsBranch() && !expr.Needs(each->subject)) expr.needs.push_back(each->subject);
      }
      expr.partial |= std::ranges::any_of(expr.arguments, &Expr::random);
      break;
    case Op::kSelect:
      expr.gated |= expr.IsGate();
      std::erase(expr.needs, expr[0]);
      break;
    case Op::kEach:
      std::erase(expr.free, expr[0]);
      break;
    case Op::kCall:
      expr.hosted |= expr.function->factor == nullptr || (!expr.random && expr.function->evaluate == nullptr);
      [[fallthrough]];
    case Op::kDivide:
    case Op::kModulo:
      expr.partial = true;
      break;
    case Op::kUndefined:
      expr.partial = expr.hosted = true;
      break;
    default:
      break;
  }
}

}  // namespace

std::size_t Graph::Hash::operator()(Ref expr) const {
  constexpr std::size_t kPrime = 1'000'003;
  auto hash = static_cast<std::size_t>(expr->op) + std::hash<double>()(expr->value);
  const auto add = [&](const void* part) { hash = hash * kPrime + std::hash<const void*>()(part); };
  std::ranges::for_each(expr->arguments, add);
  add(expr->array);
  add(expr->length);
  return hash;
}

bool Graph::Same::operator()(Ref a, Ref b) const {
  const auto key = [](Ref expr) {
    return std::tuple(expr->op, expr->kind, std::bit_cast<std::uint64_t>(expr->value),
                      expr->Is(Op::kConstant) ? expr->origin : 0, expr->array, expr->function, expr->length);
  };
  return key(a) == key(b) && a->arguments == b->arguments;
}

Graph::Graph() : contexts_(1) { context = Root(); }

Ref Graph::Intern(Expr expr) {
  auto found = interned_.find(&expr);
  if (found == interned_.end()) {
    Expr& made = exprs_.emplace_back(std::move(expr));
    made.serial = static_cast<int>(exprs_.size());
    made.where = where;
    DeriveFlags(made);
    if (made.Is(Op::kIndex) || made.Is(Op::kBinder)) made.free = {&made};
    found = interned_.insert(&made).first;
  } else {
    (*found)->recomputed = true;
  }
  const Ref made = *found;
  if (made->random && !made->Is(Op::kElement)) {
    ++activity;
    const bool anywhere = made->needs.empty() && !made->partial && made->free.empty();
    if (anywhere || !in_arm_) AddBirth(made, context);
  }
  return made;
}

Ref Graph::Constant(Kind kind, double value, Origin origin) {
  return Intern(
      {.op = Op::kConstant, .kind = kind, .value = kind == Kind::kReal ? value : value + 0.0, .origin = origin});
}

Ref Graph::Index(Ref length, const Refs& taken) {
  for (int twin = 0;; ++twin) {
    const Ref index =
        Intern({.op = Op::kIndex, .kind = Kind::kInt, .value = static_cast<double>(twin), .length = length});
    if (!Contains(taken, index)) return index;
  }
}

Ref Graph::Binder(Ref length) {
  return Intern({.op = Op::kBinder, .kind = Kind::kInt, .value = static_cast<double>(++binders_), .length = length});
}

const Context* Graph::Branch(const Context* outer, Ref condition, bool holds) {
  if (condition->Is(Op::kNot)) return Branch(outer, (*condition)[0], !holds);
  if (outer->depth >= kMostDepth) {
    throw NoFixedGraph(
        where,
        fmt::format("random conditions nest more than {} deep here, so the model has no fixed graph", kMostDepth),
        "give the loop or the recursion a known bound");
  }
  const Context*& child = children_[{outer, condition, holds}];
  constexpr int kDeep = 12;
  constexpr int kMostDeep = 200'000;
  if (child == nullptr && outer->depth >= kDeep && ++deep_contexts_ > kMostDeep)
    RefuseGraph("the cases of random conditions multiply here, so the model has no fixed graph",
                "give lists and loops known lengths");
  if (child == nullptr) child = &contexts_.emplace_back(Context{outer, condition, holds, outer->depth + 1, where});
  return child;
}

Array& Graph::NewArray(Kind kind, bool random, const Refs& own_dimensions) {
  Array& array = arrays_.emplace_back(Array{.kind = kind, .random = random, .context = context, .where = where});
  array.dimensions = context->Plates();
  array.dimensions.insert(array.dimensions.end(), own_dimensions.begin(), own_dimensions.end());
  array.labels.resize(array.dimensions.size());
  array.serial = ArrayCount() - 1;
  activity += random ? 1 : 0;
  return array;
}

Array& Graph::NewLike(const Array& other, const Refs& own_dimensions) {
  Array& array = NewArray(other.kind, other.random, own_dimensions);
  array.length = other.length;
  array.bounds = other.bounds;
  array.name = other.name;
  array.where = other.where;
  return array;
}

Array& Graph::NewData(Kind kind, const Refs& dimensions, Column column, Origin origin) {
  const auto root = Visit(Root());
  Array& array = NewArray(kind, /*random=*/false, dimensions);
  array.column = std::make_unique<Column>(std::move(column));
  array.origin = origin;
  return array;
}

void Graph::Define(Ref element, Ref value) {
  if (value->Is(Op::kUndefined)) return;
  element->array->definitions.push_back({Statement::Act::kAssign, context, element, {value}, nullptr, where});
}

Ref Graph::Keep(Ref expr) {
  if (const auto found = kept_.find({expr, context}); found != kept_.end()) return found->second;
  if (expr->Is(Op::kElement) && expr->array->random && std::ranges::none_of(expr->arguments, &Expr::random))
    return expr;
  Array& array = NewArray(expr->kind, /*random=*/true);
  array.length = expr->length;
  array.bounds = Bounds(expr);
  const Ref element = Element(array, array.dimensions);
  Define(element, expr);
  KeepIn(expr, element);
  return element;
}

void Graph::KeepIn(Ref expr, Ref element) {
  if (kept_.try_emplace({expr, context}, element).second) kept_order_.push_back({{expr, context}, ArrayCount()});
}

void Graph::Retract(std::size_t first_event, int first_array) {
  events.erase(events.begin() + static_cast<std::ptrdiff_t>(first_event), events.end());
  for (; !kept_order_.empty() && kept_order_.back().second > first_array; kept_order_.pop_back())
    kept_.erase(kept_order_.back().first);
}

void Graph::AddBirth(Ref expr, const Context* birth) {
  if (Birth(expr, birth) != nullptr) return;
  // Comparing what a plate or a branch has left makes its expressions again, outside it.
  const auto is_open = [&](Ref subject) {
    const Context* each = birth;
    while (each != nullptr && each->subject != subject) each = each->outer;
    return each != nullptr;
  };
  if (std::ranges::all_of(expr->free, is_open) && std::ranges::all_of(expr->needs, is_open))
    births_[expr].push_back(birth);
}

const Context* Graph::Birth(Ref expr, const Context* use) const {
  const Context* outermost = nullptr;
  const auto found = births_.find(expr);
  if (found == births_.end()) return nullptr;
  for (const Context* birth : found->second) {
    if (birth->Encloses(outermost != nullptr ? outermost : use)) outermost = birth;
  }
  return outermost;
}

const Context* Graph::PlaceOf(Ref expr, const Context* use) const {
  const Context* place = expr->Is(Op::kConstant) ? Root() : use;
  if (const Context* birth = Birth(expr, use)) place = birth;
  // A sum that is the same in every turn is one variable, not a loop in the graph for each turn.
  const bool linear = expr->continuous && (expr->Is(Op::kAdd) || expr->Is(Op::kSubtract));
  while (linear && place->IsPlate() && !expr->Mentions(place->subject)) place = place->outer;
  return place;
}

void Graph::Record(Statement statement, const std::string* question) {
  ++activity;
  statement.where = where;
  events.push_back({std::move(statement), turns, question});
}

void Graph::ThrowTooLarge(std::size_t most_statements) const {
  const std::string cause = fmt::format("the model has over {} statements that are in no plate", most_statements);
  if (unrolled.empty()) throw SizeError(where, cause, "write the recursion as a loop over arrays");
  throw SizeError(unrolled.back().where,
                  fmt::format("{}. This loop runs turn by turn, because {}", cause, unrolled.back().cause),
                  "give it a counter with a known bound, and let turn i write only element i of each array");
}

Leaves::Leaves(Ref expr, bool nearest) {
  std::unordered_set<Ref> seen;
  for (Refs pending{expr}; !pending.empty();) {
    const Ref each = pending.back();
    pending.pop_back();
    if (!seen.insert(each).second) continue;
    if (!each->random) {
      size += each->size;
      hosted |= each->hosted;
      for (const Ref index : each->free) {
        if (expr->Mentions(index) && !Contains(indices, index)) indices.push_back(index);
      }
      continue;
    }
    const bool opaque = (each->Is(Op::kElement) && each->array->random) ||
                        std::ranges::any_of(each->arguments, &Expr::continuous) ||
                        (each->Is(Op::kCall) && each->function->evaluate == nullptr) || each->IsGate();
    if (opaque || (nearest && each != expr && each->IsDiscrete() && ContainsAll(expr->free, each->free))) {
      random.push_back(each);
    } else {
      ++size;
      hosted |= each->Is(Op::kCall) && each->function->factor == nullptr;
      pending.insert(pending.end(), each->arguments.rbegin(), each->arguments.rend());
    }
  }
}

void Reach::Add(Ref expr) {
  pending_.push_back(expr);
  Drain();
}

void Reach::Add(const Statement& statement) {
  Push(statement);
  Drain();
}

void Reach::Push(const Statement& statement) {
  pending_.push_back(statement.subject);
  pending_.insert(pending_.end(), statement.arguments.begin(), statement.arguments.end());
  for (const Context* each = statement.context; each->depth > 0 && seen_contexts_.insert(each).second;
       each = each->outer)
    pending_.push_back(each->subject);
}

void Reach::Drain() {
  while (!pending_.empty()) {
    const Ref expr = pending_.back();
    pending_.pop_back();
    if (!seen_.insert(expr).second) continue;
    pending_.insert(pending_.end(), expr->arguments.begin(), expr->arguments.end());
    if (expr->Is(Op::kIndex)) pending_.push_back(expr->length);
    if (!expr->Is(Op::kElement)) continue;
    elements.push_back(expr);
    if (expr->array->serial < first_array_ || !seen_arrays_.insert(expr->array).second) continue;
    arrays.push_back(expr->array);
    for (const Statement& definition : expr->array->definitions) Push(definition);
  }
}

}  // namespace modelc::csoft
