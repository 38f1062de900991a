#include "modelc/csoft/cut.hpp"

#include <fmt/core.h>

#include <set>

#include "modelc/csoft/forms.hpp"

namespace modelc::csoft {
namespace {

using Act = Statement::Act;

/// Under EP such a value has a belief of its own, which hears all the rows before what it is made of hears it.
bool JoinsReals(Ref expr) {
  if (expr->kind != Kind::kReal || !expr->continuous || expr->Is(Op::kElement)) return false;
  Reach reach(std::numeric_limits<int>::max());
  reach.Add(expr);
  int count = 0;
  for (const Ref element : reach.elements) {
    const bool is_summed = std::ranges::any_of(element->free, [&](Ref index) { return !expr->Mentions(index); });
    if (element->array->random) count += is_summed ? 2 : 1;
  }
  return count > 1;
}

std::string NameOf(const Array& array) { return array.name.empty() ? "this variable" : "'" + array.name + "'"; }

class Cutter {
 public:
  Cutter(Graph& graph, bool at_draws) : graph_(graph), split_(graph.host.split), at_draws_(at_draws) {}

  Cut Run(std::span<const Statement> statements) {
    for (const Statement& statement : statements) Add(statement);
    while (!pending_.empty()) {
      const auto [expr, use] = pending_.back();
      pending_.pop_back();
      if (expr->random && seen_.emplace(expr, use).second) Visit(expr, use);
    }
    std::ranges::sort(cut_.shared, {}, [](const Cut::Variable& variable) { return variable.array->serial; });
    return std::move(cut_);
  }

 private:
  void Add(const Statement& statement) {
    for (const Context* each : statement.context->Path()) {
      if (each->subject->random && split_.IsInside(statement.context) && !split_.IsInside(each)) {
        RefuseSplit(each->where, "this random condition is round a whole loop over the rows",
                    "run each case as a model of its own");
      }
      pending_.emplace_back(each->subject, each->outer);
    }
    pending_.emplace_back(statement.subject, statement.context);
    for (const Ref argument : statement.arguments) pending_.emplace_back(argument, statement.context);
  }

  void Visit(Ref expr, const Context* use) {
    const Context* place = graph_.PlaceOf(expr, use);
    const auto is_binder = [](Ref index) { return index->Is(Op::kBinder); };
    if (!at_draws_ && !split_.IsInside(place) && std::ranges::none_of(expr->free, is_binder) && JoinsReals(expr)) {
      const auto there = graph_.Visit(place);
      const Scoped where(graph_.where, expr->where);
      const Ref element = cut_.kept[expr] = graph_.Keep(expr);
      pending_.emplace_back(element, place);
      return;
    }
    for (const Ref argument : expr->arguments) pending_.emplace_back(argument, place);
    if (!expr->Is(Op::kElement) || !expr->array->random || !arrays_.insert(expr->array).second) return;
    Array& array = *expr->array;
    const bool is_own = std::ranges::count(array.dimensions, split_.index) > 0;
    if (!is_own && std::ranges::any_of(array.definitions, [&](const Statement& definition) {
          return definition.act == Act::kDraw || (!at_draws_ && JoinsReals(definition.arguments[0]));
        }))
      return Share(array);
    for (const Statement& definition : array.definitions) Add(definition);
  }

  void Share(Array& array) {
    const std::vector<const Context*> path = array.context->Path();
    if (!std::ranges::all_of(path, &Context::IsPlate))
      RefuseSplit(array.where, fmt::format("the rows read {}, which is drawn in a branch", NameOf(array)),
                  "draw it before the branch");
    const Statement& first = array.definitions[0];
    const auto is_known = [](Ref argument) {
      return !argument->random && (argument->IsScalar() || argument->Is(Op::kEach));
    };
    std::optional<AnyPriors> priors;
    if (array.definitions.size() == 1 && first.act == Act::kDraw && first.context == array.context &&
        array.dimensions.size() == path.size() && std::ranges::all_of(first.arguments, is_known))
      priors = DistributionsOf(graph_.host, first);
    cut_.shared.push_back({&array, priors ? std::move(*priors) : FlatPriors(array), priors.has_value()});
  }

  /// The name of what the array's elements are drawn from, through any copies. Empty if they are computed.
  static std::string_view SourceOf(const Array& array) {
    const Statement& definition = array.definitions[0];
    if (definition.act == Act::kDraw) return definition.distribution->name;
    const Ref value = definition.arguments[0];
    const bool is_copy = value->Is(Op::kElement) && value->array->random && value->array != &array;
    return is_copy ? SourceOf(*value->array) : "";
  }

  AnyPriors FlatPriors(const Array& array) const {
    const Layout layout = graph_.host.LayoutOf(array.dimensions);
    const auto repeated = [&]<typename D>(const D& flat) -> AnyPriors {
      return detail::Flat<D>{LengthsOf(layout), std::vector(layout.Count(), flat)};
    };
    const std::string_view source = SourceOf(array);
    const auto is_from = [&](auto... names) { return (source.starts_with(names) || ...); };
    if (array.kind == Kind::kBool) return repeated(Bernoulli(0.5));
    if (array.kind == Kind::kInt && is_from("Discrete", "Binomial"))
      return repeated(Discrete::Uniform(static_cast<int>(array.bounds.high) + 1));
    if (is_from("Beta")) return repeated(Beta(1, 1));
    if (is_from("Dirichlet")) return repeated(Dirichlet::Uniform(static_cast<int>(array.length->value)));
    // A Gamma that is data has to be proper.
    if (is_from("Gamma::", "Exponential")) return repeated(Gamma::FromShapeAndRate(1, 1e-100));
    if (array.kind == Kind::kReal &&
        (source.empty() || is_from("Gaussian", "TruncatedGaussian", "StudentT", "Laplace")))
      return repeated(Gaussian::Uniform());
    RefuseSplit(array.where,
                fmt::format("the rows read {}, and ranks cannot pass messages to its prior", NameOf(array)),
                "draw it from a Gaussian, Gamma, Beta, Dirichlet or Discrete, or from a VectorGaussian or Wishart with "
                "known parameters");
  }

  Graph& graph_;
  const Split& split_;
  bool at_draws_;
  Cut cut_;
  std::vector<std::pair<Ref, const Context*>> pending_;
  std::set<std::pair<Ref, const Context*>> seen_;
  std::unordered_set<const Array*> arrays_;
};

}  // namespace

Cut FindCut(Graph& graph, std::span<const Statement> statements, bool at_draws) {
  return Cutter(graph, at_draws).Run(statements);
}

}  // namespace modelc::csoft
