// random, observe, constrain and infer.

#include <fmt/core.h>

#include <cctype>

#include "modelc/csoft/arithmetic.hpp"
#include "modelc/csoft/cases.hpp"
#include "modelc/csoft/forms.hpp"
#include "modelc/csoft/intrinsics.hpp"
#include "modelc/csoft/lists.hpp"

namespace modelc::csoft {

Value MakeDistribution(Graph& graph, const std::string& name, std::vector<Value> arguments) {
  const Distribution* distribution = FindDistribution(name, arguments.size());
  if (name.ends_with("::PointMass")) {
    distribution = FindDistribution("PointMass", 1);
    arguments.resize(1);
  } else if (distribution == nullptr) {
    distribution = FindDistribution("Unusable", 1);
    arguments = {Value::Integer(graph.host.texts.NumberOf(name))};
  }
  Value made = Value::Make(Tag::kRecord, std::move(arguments));
  made.distribution = distribution;
  return made;
}

Value Restate(Graph& graph, const Value& distribution) {
  const std::string_view name = distribution.distribution->name;
  const std::vector<Value>& x = distribution.Parts();
  const Value one = Value::Real(1);
  const auto ratio = [&](const Value& a, const Value& b) { return Operate(graph, "/", Scalar::kDouble, a, b); };
  if (name.starts_with("Beta")) return MakeDistribution(graph, "Beta", {one, one});
  if (name.starts_with("Bernoulli")) return MakeDistribution(graph, "Bernoulli", {Value::Real(0.5)});
  if (name == "Dirichlet::Uniform") return MakeDistribution(graph, "Dirichlet::Symmetric", {x[0], one});
  if (name == "Gaussian::Uniform") return MakeDistribution(graph, "Gaussian", {Value::Real(0), Value::Real(kInfinity)});
  if (name == "Gaussian::FromNatural")
    return MakeDistribution(graph, "Gaussian::FromMeanAndPrecision", {ratio(x[0], x[1]), x[1]});
  if (name == "Wishart::FromShapeAndScale")
    return MakeDistribution(graph, "Wishart::FromShapeAndRate", {x[0], *CallMathematical(graph, "Inverse", {x[1]})});
  if (name.starts_with("Truncated") && x[0].Is(Tag::kRecord) && x[0].Parts().size() == 2) {
    const std::string_view whole = x[0].distribution->name;
    const bool inverted = whole.ends_with("Precision") || whole.ends_with("Scale");
    if (inverted || whole == "Gaussian" || whole.ends_with("Rate")) {
      return MakeDistribution(graph,
                              name == "TruncatedGamma" ? "TruncatedGamma::FromShapeAndRate" : "TruncatedGaussian",
                              {x[0][0], inverted ? ratio(one, x[0][1]) : x[0][1], x[1], x[2]});
    }
  }
  const std::string spelled =
      name == "Unusable" ? graph.host.texts[static_cast<double>(x[0].integer)] : std::string(name);
  graph.Refuse(fmt::format("this form of {} cannot be drawn from", spelled),
               "give a proper distribution by its usual parameters");
}

namespace {

using Act = Statement::Act;

void Constrain(Graph& graph, const Value& condition) {
  if (condition.IsNumber() && condition.integer != 0) return;
  if (condition.IsNumber() && graph.context->depth == 0) ThrowNeverHolds(graph.where);
  graph.Record({Act::kConstrain, graph.context, ToExpr(graph, condition)});
}

class Sampler {
 public:
  /// `subject` is what the act applies to, unless it draws.
  Sampler(Graph& graph, Memory& memory, Act act, Value subject)
      : graph_(graph), memory_(memory), act_(act), subject_(std::move(subject)) {}

  Value From(const Value& distribution) {
    if (distribution.Is(Tag::kChoice))
      return memory_.Branch(distribution.expr, [&](bool holds) { return From(distribution[holds ? 0 : 1]); });
    if (!distribution.Is(Tag::kRecord)) ThrowUninitialised(graph_.where);
    const std::string_view name = distribution.distribution->name;
    if (name == "PointMass") return FromPoint(distribution[0]);
    if (name == "Discrete::UniformInRange") return FromRange(distribution[0], distribution[1]);
    if (distribution.distribution->draw == nullptr) return From(Restate(graph_, distribution));

    // The engine needs one shape and one number of states for each draw.
    const auto with_first = [&](const Value& first) {
      Value changed = distribution;
      changed.Own(graph_.context).parts[0] = first;
      return From(changed);
    };
    const Value& first = distribution[0];
    if (first.Is(Tag::kChoice))
      return memory_.Branch(first.expr, [&](bool holds) { return with_first(first[holds ? 0 : 1]); });
    if ((name == "Discrete::Uniform" || name == "Dirichlet::Symmetric") && IsRandom(first))
      return ForEachCase(graph_, memory_, first, "this number of states", with_first);
    return State(distribution);
  }

 private:
  Value FromPoint(const Value& point) {
    if (act_ != Act::kObserve) return point;
    if (!point.IsScalar() || !ToExpr(graph_, point)->IsDiscrete()) ThrowObservedPointMass(graph_.where);
    Constrain(graph_, Operate(graph_, "==", Scalar::kNone, point, subject_));
    return {};
  }

  Value FromRange(const Value& first, const Value& last) {
    const Value states = Advance(graph_, Distance(graph_, last, first), Value::Integer(1));
    const Value shifted = act_ == Act::kDraw ? subject_ : Distance(graph_, subject_, first);
    const Value drawn =
        Sampler(graph_, memory_, act_, shifted).From(MakeDistribution(graph_, "Discrete::Uniform", {states}));
    return act_ == Act::kDraw ? Advance(graph_, drawn, first) : drawn;
  }

  Value State(const Value& distribution) {
    const Distribution& form = *distribution.distribution;
    Statement statement{act_, graph_.context, nullptr, {}, &form, graph_.where};
    for (const Value& argument : distribution.Parts())
      statement.arguments.push_back(graph_.Refine(ToExpr(graph_, argument)));
    if (act_ != Act::kDraw) {
      statement.subject = ToExpr(graph_, subject_);
      if (form.kind == Kind::kReal && statement.subject->IsDiscrete())
        statement.subject = graph_.Make(Op::kReal, {statement.subject});
      graph_.Record(std::move(statement));
      return {};
    }
    // A coin that is tossed in vain changes nothing, and outside its branch it needs no gate.
    const bool is_fixed =
        form.kind < Kind::kReal &&
        std::ranges::all_of(
            statement.arguments, [](Ref argument) { return !argument->random && argument->free.empty(); });
    while (is_fixed && statement.context->IsBranch() && statement.context->subject->random)
      statement.context = statement.context->outer;
    const auto outside = graph_.Visit(statement.context);
    Array& array = graph_.NewArray(form.kind, /*random=*/true);
    if (form.kind == Kind::kInt) array.bounds = BoundsOfSample(graph_, statement);
    if (array.bounds.high < 0)
      throw ValueError(graph_.where, "this distribution has no states", "give it at least one");
    if (form.kind > Kind::kReal) {
      const Ref shaped = statement.arguments[statement.arguments[0]->IsScalar() ? 1 : 0];
      array.length = form.name == "Dirichlet::Symmetric" ? statement.arguments[0] : shaped->length;
      if (!array.length->Is(Op::kConstant)) graph_.GiveUpPlate("random vectors differ in size");
    }
    statement.subject = graph_.Element(array, array.dimensions);
    return Value::Of(array.definitions.emplace_back(std::move(statement)).subject);
  }

  Graph& graph_;
  Memory& memory_;
  Act act_;
  Value subject_;
};

void Infer(Graph& graph, const Value& value, const std::string& text) {
  if (value.Is(Tag::kChoice)) {
    if (!value.expr->random) graph.GiveUpPlate("what is inferred changes its shape");
    graph.RefuseGraph(fmt::format("the size of '{}' is random", text),
                      "infer its size, and those of its elements that always exist");
  }
  if (!value.IsList()) return graph.Record({Act::kDraw, graph.context, ToExpr(graph, value)}, &text);
  const Value length = Length(graph, value);
  if (length.IsNumber() && length.integer == 0) return;
  const Scoped turns(graph.turns, graph.turns);
  Turn& turn = graph.turns.emplace_back(Turn{++graph.loops, nullptr, 0});
  const auto is_random_list = [](const Value& item) {
    return item.Is(Tag::kChoice) || (item.IsList() && IsRandom(item));
  };
  const bool separate = value.Is(Tag::kItems) && (std::ranges::any_of(value.Parts(), is_random_list) ||
                                                  ToColumns(graph, value).Is(Tag::kNothing));
  if (separate) {
    for (const Value& item : value.Parts()) {
      Infer(graph, item, text);
      ++graph.turns.back().first;
    }
    return;
  }
  const Ref index = turn.index = graph.Index(ToExpr(graph, length), graph.context->Plates());
  const auto plate = graph.VisitPlate(index);
  Infer(graph, Part(graph, value, Value::Of(index)), text);
}

}  // namespace

std::optional<Value> CallProbabilistic(Graph& graph, Memory& memory, const Node& node, std::vector<Value>& arguments) {
  const std::string& name = node.text;
  if (name == "random") return Sampler(graph, memory, Act::kDraw, {}).From(arguments[0]);
  if (name == "observe") return Sampler(graph, memory, Act::kObserve, arguments[1]).From(arguments[0]);
  if (name == "initialise") return Sampler(graph, memory, Act::kInitialise, arguments[0]).From(arguments[1]);
  if (name == "constrain") {
    Constrain(graph, arguments[0]);
    return Value();
  }
  if (name == "infer") {
    const auto in_random_branch = [](const Context* each) { return each->subject->random; };
    const std::vector<const Context*> path = graph.context->Path();
    const std::string& text = node.parts[1].text;
    const bool again =
        std::ranges::any_of(path, in_random_branch) &&
        (!graph.turns.empty() || std::ranges::find(graph.events, &text, &Event::question) != graph.events.end());
    if (again) {
      graph.RefuseGraph("how often this infer is reached depends on something random",
                        "call it outside the random branch, on a variable that has a value in every case");
    }
    Infer(graph, arguments[0], text);
    return Value();
  }
  if (std::isupper(static_cast<unsigned char>(name[0])) == 0) return std::nullopt;
  return MakeDistribution(graph, name, std::move(arguments));
}

}  // namespace modelc::csoft
