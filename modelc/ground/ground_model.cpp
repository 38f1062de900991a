#include "modelc/ground/ground_model.hpp"

#include <algorithm>

#include "modelc/csoft/scoped.hpp"
#include "modelc/transforms/passes/graph_passes.hpp"

namespace modelc::ground {
namespace {

using csoft::Scoped;
using ir::Expr;
using ir::Region;
using ir::Statement;

constexpr int kDeepest = 50'000;

detail::Snapshot Coalesced(detail::Snapshot snapshot) {
  snapshot.graph = ir::SimplifyCensoring(ir::PreferAtoms(ir::Coalesce(std::move(snapshot.graph))));
  return snapshot;
}

Term Operate(const Expr& expr, const Term& a, const Term& b) {
  const auto quotient = [&] { return expr.ValueType() == ir::Type::kInt ? Apply(Op::kTruncate, a / b) : a / b; };
  switch (expr.Kind()) {
    case ir::Op::kAdd:
      return a + b;
    case ir::Op::kSubtract:
      return a - b;
    case ir::Op::kMultiply:
      return a * b;
    case ir::Op::kDivide:
      return quotient();
    case ir::Op::kModulo:
      return a - b * quotient();
    case ir::Op::kLess:
      return a < b;
    case ir::Op::kEqual:
      return a == b;
    default:
      throw InternalError("a lowered expression is in a model that is sampled");
  }
}

}  // namespace

GroundModel::GroundModel(detail::Snapshot taken, std::size_t most_terms)
    : snapshot(Coalesced(std::move(taken))),
      sites(most_terms),
      definitions_(snapshot.graph.Definitions()),
      arrays_(definitions_.size()) {}

int GroundModel::Find(const detail::Node& node) const {
  const auto found = snapshot.ids.find(&node);
  return found != snapshot.ids.end() && snapshot.graph.variables[found->second].kept ? found->second : ir::kNone;
}

Index GroundModel::SizeOf(int range, const Indices& indices) {
  const Term size = Scalar(snapshot.graph.ranges[range].size, indices);
  if (!size.IsKnown())
    throw UnsupportedError(snapshot.graph.ranges[range].where, "a range whose size is random cannot be sampled",
                           "write the model in Csoft");
  return size.value > 0 ? static_cast<Index>(size.value) : 0;
}

void GroundModel::Walk(std::span<const Region> context, Indices& indices, const std::function<void()>& visit) {
  if (context.empty()) {
    if (++walked_ > sites.terms.most)
      throw UnsupportedError({}, "with its data, the model is too large to sample", "use part of the data");
    return visit();
  }
  if (context[0].kind != Region::Kind::kPlate) return Walk(context.subspan(1), indices, visit);
  const Index size = SizeOf(context[0].expr.Id(), indices);

  for (indices.emplace_back(context[0].expr.Id(), 0); indices.back().second < size; ++indices.back().second)
    Walk(context.subspan(1), indices, visit);
  indices.pop_back();
}

const detail::Layout& GroundModel::LayoutOf(int variable) {
  std::optional<detail::Layout>& kept = arrays_[variable].layout;
  if (kept) return *kept;
  detail::Layout layout;
  ir::Context outer;
  for (const int range : snapshot.graph.variables[variable].dimensions) {
    Indices indices;
    std::vector<Index>& starts = layout.starts.emplace_back();
    const bool jagged = Mentions(snapshot.graph.ranges[range].size, ir::Op::kIndex);
    layout.sizes.push_back(jagged ? 0 : SizeOf(range, indices));
    if (jagged) {
      starts.push_back(0);
      Walk(outer, indices, [&] { starts.push_back(starts.back() + SizeOf(range, indices)); });
    }
    outer.push_back(ir::Plate(range));
  }
  layout.count = layout.Rows(outer.size());
  if (!IsObserved(variable)) return kept.emplace(std::move(layout));
  const detail::Node& node = *snapshot.nodes[variable];
  for (std::size_t depth = 0; std::cmp_less(depth, node.rank); ++depth) {
    for (Index row = 0; row < std::ssize(node.data.lengths[depth]); ++row) {
      if (std::cmp_equal(node.data.lengths[depth][row], layout.Row(depth, row).second)) continue;
      throw SizeError(node.data.where,
                      detail::Describe(node) + " has not the size of " + detail::Describe(*node.ranges[depth]),
                      "observe as many values as the range has indices, or resize the range");
    }
  }
  return kept.emplace(std::move(layout));
}

std::optional<Index> GroundModel::PositionOf(const Statement& statement, const Indices& indices) {
  const detail::Layout& layout = LayoutOf(statement.target.Id());
  Index position = 0;
  for (std::size_t depth = 0; depth < layout.sizes.size(); ++depth) {
    const Term index = Scalar(statement.target[depth], indices);
    if (!index.IsKnown())
      throw UnsupportedError(statement.where, "an element that is defined at a random index cannot be sampled",
                             "define each element at its own index");
    const auto [first, size] = layout.Row(depth, position);
    if (!(index.value >= 0 && index.value < static_cast<double>(size))) return std::nullopt;
    position = first + static_cast<Index>(index.value);
  }
  return position;
}

std::vector<GroundModel::Instance> GroundModel::DefinitionsOf(int variable, Index position) {
  const ir::FactorGraph& graph = snapshot.graph;
  const detail::Layout& layout = LayoutOf(variable);
  Indices own(layout.sizes.size());
  Index row = position;
  for (std::size_t depth = own.size(); depth-- > 0;) {
    const std::vector<Index>& starts = layout.starts[depth];
    const Index outer =
        starts.empty() ? row / layout.sizes[depth] : std::ranges::upper_bound(starts, row) - starts.begin() - 1;
    own[depth] = {graph.variables[variable].dimensions[depth], std::exchange(row, outer) - layout.Start(depth, outer)};
  }
  std::vector<Instance> found;
  Array& array = arrays_[variable];
  const Expr whole = graph.ElementOf(variable);
  const bool is_indexed = std::exchange(array.indexed, true);
  for (const int definition : is_indexed&& array.is_listed ? std::span<const int>() : definitions_[variable]) {
    const Statement& statement = graph.statements[definition];
    // Most run over the variable's own ranges, and so need no list of their instances.
    if (statement.target == whole &&
        std::cmp_equal(std::ranges::count(statement.context, Region::Kind::kPlate, &Region::kind), own.size())) {
      found.push_back({&statement, own});
    } else if (!is_indexed) {
      Indices indices;
      Walk(statement.context, indices, [&] {
        if (const std::optional<Index> at = PositionOf(statement, indices))
          array.definitions.emplace(*at, Instance{&statement, indices});
      });
    }
  }
  array.is_listed = found.empty();
  for (auto [each, end] = array.definitions.equal_range(position); each != end; ++each) found.push_back(each->second);
  return found;
}

// A temporary of a pass has no node.
bool GroundModel::IsObserved(int variable) const {
  return variable < std::ssize(snapshot.nodes) && snapshot.nodes[variable]->data.observed;
}

bool GroundModel::IsPresent(int variable, Index position) const {
  if (!IsObserved(variable)) return false;
  const detail::Data& data = snapshot.nodes[variable]->data;
  return !data.masked || data.present[position] != 0;
}

Tensor GroundModel::Datum(int variable, Index position) const {
  const detail::Data& data = snapshot.nodes[variable]->data;
  const ir::Type type = snapshot.graph.variables[variable].type;
  if (type < ir::Type::kReal) return Term(type == ir::Type::kBool ? data.bools[position] : data.ints[position]);
  if (type == ir::Type::kReal) return Term(data.reals[position]);
  return {data.shape, [&](int i) { return data.reals[position * data.shape.rows * data.shape.columns + i]; }};
}

void GroundModel::Carry(int variable, operators::Shape shape) {
  if (sites.all.empty())
    sites.all.push_back({Site::Kind::kCarried, snapshot.graph.variables[variable].where, {{0, 1}, {}}});
  Tensor& carried = sites.all[0].value;
  const bool diffuse = snapshot.graph.variables[variable].type >= ir::Type::kReal;
  for (Index position = 0; position < LayoutOf(variable).count; ++position) {
    arrays_[variable].elements[position] = Tensor(shape, [&](int /*entry*/) {
      return carried.entries.emplace_back(sites.terms.Drawn(0, carried.shape.rows++, -kInfinity, kInfinity, diffuse));
    });
  }
}

Tensor GroundModel::Element(int variable, Index position) {
  if (IsPresent(variable, position)) return Datum(variable, position);
  const ir::FactorGraph& graph = snapshot.graph;
  Array& array = arrays_[variable];
  const auto [entry, added] = array.elements.try_emplace(position);
  std::optional<Tensor>& kept = entry->second;
  if (kept) return *kept;
  if (!added || ++depth_ > kDeepest) {
    throw UnsupportedError(
        graph.variables[variable].where,
        graph.Describe(variable) +
            " depends on itself, or on too long a chain with no observation, and so cannot be sampled",
        "define each element from earlier ones");
  }
  Tensor value;
  Term exists = 0;
  for (const Instance& instance : DefinitionsOf(variable, position)) {
    Site site = Enter(instance);
    const Term guard = site.guard;
    if (guard.Is(0) || guard.IsUndefined()) continue;
    const Scoped inside(place_, Place{site.where, guard});
    const std::optional<Tensor> computed = Describe(instance, site);
    if (!computed) Admit(*site.law, site.parameters);
    const Tensor own = computed ? *computed : sites.Draw(std::move(site));
    value = Choose(guard, own, value);
    exists = (!exists).IsSame(guard) ? 1 : exists || guard;
  }
  if (!exists.IsKnown()) array.exists[position] = exists;
  --depth_;
  return kept.emplace(std::move(value));
}

Term GroundModel::Exists(int variable, Index position) {
  const auto found = arrays_[variable].exists.find(position);
  return found == arrays_[variable].exists.end() ? 1 : sites.Settled(found->second)[0];
}

Tensor GroundModel::Subscript(const Expr& element, const Indices& indices, std::size_t depth, Index row) {
  if (depth == element.Arguments().size())
    return element.Is(ir::Op::kPresent) ? Term(IsPresent(element.Id(), row) ? 1 : 0) : Element(element.Id(), row);
  const std::pair<Index, Index> part = LayoutOf(element.Id()).Row(depth, row);
  return Pick(Scalar(element[depth], indices), part.second,
              [&](Index i) { return Subscript(element, indices, depth + 1, part.first + i); });
}

Tensor GroundModel::Evaluate(const Expr& expr, const Indices& indices) {
  switch (expr.Kind()) {
    case ir::Op::kConstant:
      return Term(expr.Value());
    case ir::Op::kIndex: {
      const auto open = std::ranges::find(indices, expr.Id(), &std::pair<int, Index>::first);
      return Term(open == indices.end() ? kUndefined : static_cast<double>(open->second));
    }
    case ir::Op::kSize:
      return Term(static_cast<double>(snapshot.ranges[expr.Id()]->size));
    case ir::Op::kElement:
    case ir::Op::kPresent:
      return Subscript(expr, indices, 0, 0);
    case ir::Op::kNot:
      return !Scalar(expr[0], indices);
    case ir::Op::kCall: {
      std::vector<Tensor> arguments;
      for (const Expr& argument : expr.Arguments()) arguments.push_back(Evaluate(argument, indices));
      if (!expr.Function().Has(ir::Method::kMain) && expr.Function().external != nullptr)
        throw UnsupportedError(place_.where,
                               std::string(expr.Function().name) + " has only messages, so it cannot be sampled",
                               "give it a value");
      Admit(expr.Function(), arguments);
      return Call(expr.Function(), arguments);
    }
    default:
      break;
  }
  const Term first = Scalar(expr[0], indices);
  const auto given = [&](const Term& condition, const Expr& part) {
    const Scoped inside(place_.guard, place_.guard && condition);
    return condition.Is(0) ? Tensor() : Evaluate(part, indices);
  };
  if (expr.Is(ir::Op::kAnd)) return first && given(first, expr[1])[0];
  if (expr.Is(ir::Op::kOr)) return first || given(!first, expr[1])[0];
  if (!expr.Is(ir::Op::kSelect)) return Operate(expr, first, Scalar(expr[1], indices));
  const Tensor then = given(first, expr[1]);
  return Choose(first, then, given(!first, expr[2]));
}

void GroundModel::Admit(const operators::Callable& function, std::span<const Tensor> arguments, const Tensor* result) {
  using operators::Domain;
  if (!FitTogether(function, arguments, result))
    throw SizeError(place_.where, "the sizes or indices in this statement do not fit together",
                    "give vectors and matrices that match, and indices below their sizes");
  for (int i = 0; i < std::ssize(arguments); ++i) {
    const Domain domain = function.parameters[i + 1].domain;
    const Term& argument = arguments[i][0];
    if (domain >= Domain::kNonNegative && domain <= Domain::kUnit &&
        (argument.Low() < 0 || (domain == Domain::kUnit && argument.High() > 1)))
      risks.push_back({argument, place_.guard, &function, i + 1, place_.where});
  }
}

Tensor GroundModel::Row(const Instance& instance, const Expr& length, double filler) {
  const Term count = Scalar(length, instance.indices);
  if (!(count.High() <= detail::kMostElements)) return {};
  Indices indices = instance.indices;
  indices.emplace(indices.begin(), instance.statement->range, 0);
  return {{static_cast<int>(count.High()), 1}, [&](int i) {
            indices[0].second = i;
            return (i < count).Choose(Scalar(instance.statement->arguments[0], indices), filler);
          }};
}

Site GroundModel::Enter(const Instance& instance) {
  Site site{Site::Kind::kDraw, instance.statement->where, {}};
  for (const Region& region : instance.statement->context) {
    if (site.guard.Is(0)) break;
    const Scoped inside(place_, Place{site.where, site.guard});
    if (region.kind == Region::Kind::kGuard) site.guard = site.guard && Scalar(region.expr, instance.indices);
    if (region.kind != Region::Kind::kGate || !region.expr.Is(ir::Op::kElement)) continue;
    for (const int definition : definitions_[region.expr.Id()]) {
      const Statement& repeat = snapshot.graph.statements[definition];
      if (repeat.kind == Statement::Kind::kRepeat)
        site.power = site.power * Scalar(repeat.arguments[0], instance.indices);
    }
  }
  return site;
}

std::optional<Tensor> GroundModel::Describe(const Instance& instance, Site& site) {
  const Statement& statement = *instance.statement;
  const std::vector<Expr>& arguments = statement.arguments;
  const auto argument = [&](std::size_t i) { return Evaluate(arguments[i], instance.indices); };
  switch (statement.kind) {
    case Statement::Kind::kAssign:
      return argument(0);
    case Statement::Kind::kRepeat:
      return Term(0);
    case Statement::Kind::kReduce: {
      const std::string_view name = statement.function->name;
      if (!statement.IsDeterministic())
        throw UnsupportedError(statement.where, "a network's tables cannot be sampled", "name another algorithm");
      const std::array row{Row(instance, arguments[1], name == "AllTrue" ? 1 : 0)};
      Admit(*statement.function, row);
      return Call(*statement.function, row);
    }
    case Statement::Kind::kBernoulli:
      site.law = operators::FindFunction("Bernoulli");
      site.parameters = {argument(0)};
      return std::nullopt;
    case Statement::Kind::kDiscrete: {
      const Tensor weights = Row(instance, arguments[2], 0);
      const Term total = argument(1)[0];
      site.law = operators::FindFunction("Discrete");
      site.parameters = {{weights.shape, [&](int i) { return weights[i] / total; }}};
      return std::nullopt;
    }
    default:
      break;
  }
  site.law = statement.function != nullptr ? statement.function : operators::FindFunction("Gaussian");
  if (site.law->external != nullptr && !site.law->Has(ir::Method::kMain))
    throw UnsupportedError(statement.where, std::string(site.law->name) + " has only messages, so it cannot be sampled",
                           "give it a log density");
  for (std::size_t i = 0; i < arguments.size(); ++i) site.parameters.push_back(argument(i));
  const bool is_point =
      (site.Follows("Gaussian") || site.Follows("VectorGaussian")) &&
      std::ranges::all_of(site.parameters[1].entries, [](const Term& spread) { return spread.Is(0); });
  return is_point ? std::optional(site.parameters[0]) : std::nullopt;
}

void GroundModel::Weigh(const Instance& instance) {
  const Statement& statement = *instance.statement;
  Site site = Enter(instance);
  if (site.guard.Is(0)) return;
  const Scoped inside(place_, Place{site.where, site.guard});
  const auto argument = [&](std::size_t i) { return Scalar(statement.arguments[i], instance.indices); };
  const auto add = [&](Site::Kind kind, const Tensor& value) {
    site.kind = kind;
    site.value = value;
    sites.Add(site);
  };
  if (statement.kind == Statement::Kind::kWeight)
    return add(Site::Kind::kWeight, argument(0) + (statement.arguments.size() > 1 ? Log(argument(1)) : 0));
  const Tensor target = Evaluate(statement.target, instance.indices);
  if (statement.kind == Statement::Kind::kBetween) {
    const Term above = argument(0) <= target[0];
    return add(Site::Kind::kConstraint, above && target[0] <= argument(1));
  }
  if (statement.kind == Statement::Kind::kReduce && statement.function->name == std::string_view("Softmax")) {
    // It fixes the differences of the scores.
    const Tensor scores = Row(instance, statement.arguments[1], 0);
    for (int i = 1; i < scores.Size(); ++i)
      sites.Equate(site, scores[i] - scores[0], Log(target[i]) - Log(target[0]), true);
    return add(Site::Kind::kWeight, -Sum(target.Size(), [&](int i) { return Log(target[i]); }));
  }
  const std::optional<Tensor> value = Describe(instance, site);
  if (!value) Admit(*site.law, site.parameters, &target);
  value ? sites.Equate(site, *value, target, statement.target.IsContinuous()) : add(Site::Kind::kObserved, target);
}

void GroundModel::AddEvidence() {
  // Statements over one range take turns, so that a filter meets all of one time's evidence together.
  std::multimap<std::pair<std::size_t, Index>, Instance> instances;
  std::map<int, std::size_t> turns;
  for (const Statement& statement : snapshot.graph.statements) {
    if (statement.defines && snapshot.graph.IsRandom(statement.target)) continue;
    const std::size_t own_turn = &statement - snapshot.graph.statements.data();
    Indices indices;
    Walk(statement.context, indices, [&] {
      const std::optional<Index> position = statement.defines ? PositionOf(statement, indices) : std::nullopt;
      if (statement.defines && !(position && IsPresent(statement.target.Id(), *position))) return;
      const std::size_t turn = indices.empty() ? own_turn : turns.try_emplace(indices[0].first, own_turn).first->second;
      instances.emplace(std::pair(turn, indices.empty() ? 0 : indices[0].second), Instance{&statement, indices});
    });
  }
  for (const auto& [turn, instance] : instances) Weigh(instance);
  sites.Settle();
}

}  // namespace modelc::ground
