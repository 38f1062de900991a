// The forward algorithm. Tables hold logarithms, since a state that the data has all but ruled out may yet return.

#include <cmath>

#include "modelc/csoft/forward/belief.hpp"
#include "modelc/runtime/distributions/internal/log_weights.hpp"
#include "modelc/runtime/exact/contraction.hpp"
#include "modelc/sampling/plain_draws.hpp"

namespace modelc::csoft {
namespace {

using runtime::Axis;

constexpr double kMostStates = 1 << 16;

struct Table {
  std::vector<Axis> axes;
  std::vector<double> logs{0};

  runtime::Tensor AsTensor() { return {logs.data(), axes}; }
};

Interval StatesOf(Ref element) {
  if (!element->IsDiscrete()) throw NoForwardPass{};
  return element->kind == Kind::kBool ? Interval{0, 1} : element->array->bounds;
}

int CountOf(Interval states) {
  if (!(states.States() >= 1 && states.States() <= kMostStates)) throw NoForwardPass{};
  return static_cast<int>(states.States());
}

std::size_t LayOut(std::vector<Axis>& axes) {
  double states = 1;
  for (const Axis& axis : axes) states *= axis.size;
  if (states > kMostStates) throw NoForwardPass{};
  return runtime::MakeDense(axes);
}

/// Its density is 1, though PlainForm takes it for a precision that has underflowed.
bool IsFlat(const Distribution& form, std::span<const Value> parameters) {
  return form.name.starts_with("Gaussian") && parameters[1].real == (form.name.ends_with("Precision") ? 0 : kInfinity);
}

class TableBelief : public Belief {
 public:
  using Belief::Belief;

  void Clear() override { joint_ = {}; }

  void Take(const Step& step) override {
    const Statement& statement = *step.statement;
    FindReads(step);
    Table& factor = factors_[&statement];
    const bool is_filled = !factor.axes.empty() && !step.varies;
    factor.axes = axes_;
    if (step.target >= 0) factor.axes.push_back({step.target, CountOf(StatesOf(statement.subject)), 0});
    LayOut(factor.axes);
    if (!is_filled) {
      factor.logs.clear();
      ForEachState(0, [&] { Weigh(statement, step.target >= 0, factor.logs); });
    }
    MultiplyBy(factor, step);
  }

  Posterior Answer(const Step& step) override {
    const Ref subject = step.statement->subject;
    if (!subject->IsScalar()) throw NoForwardPass{};
    FindReads(step);
    Table marginal{axes_};
    Table one;
    Contract(marginal, one);
    dist::NormaliseLogWeights(marginal.logs);
    WeightedSample values;
    auto chance = marginal.logs.begin();
    ForEachState(0, [&] {
      if (*chance > 0) {
        values.values.push_back(host_.Evaluate(subject));
        values.weights.push_back(*chance);
      }
      ++chance;
    });
    MultiplyBy(one, step);
    if (subject->kind == Kind::kReal) return Gaussian(values.Mean(), values.Variance());

    Interval states = graph_.BoundsIn(subject, step.statement->context);
    states.low = std::min(states.low, 0.0);
    std::vector<double> chances(CountOf(states));
    for (std::size_t i = 0; i < values.values.size(); ++i)
      chances.at(static_cast<std::size_t>(values.values[i] - states.low)) += values.weights[i];
    if (subject->kind == Kind::kInt) return Discrete(Unchecked(), chances);
    return Bernoulli::FromLogOdds(std::log(chances[1]) - std::log(chances[0]));
  }

 private:
  /// An element is pinned to a state, so the step must read each variable through one, and no other through that.
  void FindReads(const Step& step) {
    elements_.clear();
    axes_.clear();
    for (const Timeline::Read& read : timeline_.ReadsOf(step)) {
      const auto known = std::ranges::find(elements_, read.element) - elements_.begin();
      if (known != std::ranges::find(axes_, read.variable, &Axis::variable) - axes_.begin()) throw NoForwardPass{};
      if (known < std::ssize(elements_)) continue;
      elements_.push_back(read.element);
      axes_.push_back({read.variable, CountOf(StatesOf(read.element)), 0});
    }
  }

  template <typename Visit>
  void ForEachState(std::size_t first, const Visit& visit) {
    if (first == elements_.size()) return visit();
    const Host::Pin element(host_, elements_[first]);
    for (int state = 0; state < axes_[first].size; ++state) {
      element.Set(StatesOf(elements_[first]).low + state);
      ForEachState(first + 1, visit);
    }
  }

  /// Appends the statement's log weight, or one for each state of what it defines.
  void Weigh(const Statement& statement, bool defines, std::vector<double>& logs) {
    const Ref subject = statement.subject;
    const bool holds = Takes(statement.context);
    std::vector<Value> parameters;
    for (const Ref argument : holds ? std::span(statement.arguments) : std::span<const Ref>())
      parameters.push_back(EvaluateWhole(host_, argument));
    const auto log_density = [&](const Value& value) {
      if (IsFlat(*statement.distribution, parameters)) return 0.0;
      const double log = sampling::PlainFormOf(*statement.distribution).log_density(parameters, value, statement.where);
      if (!(log < kInfinity)) throw NoForwardPass{};
      return log;
    };
    const auto log_of = [](bool condition) { return condition ? 0 : -kInfinity; };
    if (!defines) {
      if (!holds) return logs.push_back(0);
      const Value value = EvaluateWhole(host_, subject);
      return logs.push_back(statement.distribution != nullptr ? log_density(value) : log_of(value.integer != 0));
    }
    const Interval states = StatesOf(subject);
    for (int state = 0; state < CountOf(states); ++state) {
      const Value value = Value::Number(subject->kind, states.low + state, 0);
      if (!holds) {
        logs.push_back(log_of(state == 0));  // Nothing reads it outside its branch.
      } else {
        logs.push_back(statement.distribution != nullptr ? log_density(value)
                                                         : log_of(value.integer == parameters[0].integer));
      }
    }
  }

  bool Takes(const Context* context) {
    return context->depth == 0 || (Takes(context->outer) && (context->IsPlate() || host_.Takes({&context, 1})));
  }

  void Contract(Table& result, Table& factor) {
    result.logs.resize(LayOut(result.axes));
    const double log_scale =
        contractor_.Contract(runtime::Arithmetic::kLogSum, result.AsTensor(), joint_.AsTensor(), factor.AsTensor());
    if (!std::isfinite(log_scale)) throw NoForwardPass{};
  }

  void MultiplyBy(Table& factor, const Step& step) {
    next_.axes = joint_.axes;
    if (step.question == nullptr && step.target >= 0) next_.axes.push_back(factor.axes.back());
    for (const Timeline::Read& read : timeline_.ReadsOf(step))
      std::erase_if(next_.axes, [&](const Axis& axis) { return read.is_last && axis.variable == read.variable; });
    Contract(next_, factor);
    std::swap(joint_, next_);
  }

  Table joint_;
  Table next_;
  std::unordered_map<const Statement*, Table> factors_;  // The latest of each.
  Refs elements_;                                        // Those that the step reads,
  std::vector<Axis> axes_;                               // and their variables.
  runtime::Contractor contractor_;
};

}  // namespace

std::unique_ptr<Belief> MakeTableBelief(Graph& graph, Timeline& timeline) {
  return std::make_unique<TableBelief>(graph, timeline);
}

}  // namespace modelc::csoft
