// Delayed sampling, for as long as it has nothing to sample.

#include <cmath>

#include "modelc/csoft/forward/belief.hpp"
#include "modelc/sampling/conjugates.hpp"

namespace modelc::csoft {
namespace {

using sampling::DelayedNode;

class ConjugateBelief : public Belief {
 public:
  using Belief::Belief;

  void Clear() override {
    delayed_ = {};
    values_.clear();
  }

  void Take(const Step& step) override {
    const Statement& statement = *step.statement;
    RequireNoGate(statement);
    std::vector<Value> arguments;
    arguments.reserve(statement.arguments.size());
    for (const Ref argument : statement.arguments) arguments.push_back(Compute(argument));
    sampling::Conjugates conjugates(delayed_, around_);
    if (statement.act == Statement::Act::kAssign) {
      values_[step.target] = arguments[0];
    } else if (statement.act == Statement::Act::kObserve) {
      const auto log_density = conjugates.Observe(*statement.distribution, arguments, Compute(statement.subject));
      if (!log_density || !std::isfinite((*log_density)[0])) throw NoForwardPass{};
    } else {
      const bool is_root = statement.act == Statement::Act::kDraw && timeline_.ReadsOf(step).empty();
      std::optional<Value> drawn =
          is_root ? conjugates.Draw(*statement.distribution, arguments, nullptr) : std::nullopt;
      if (!drawn) throw NoForwardPass{};
      values_[step.target] = std::move(*drawn);
    }
  }

  Posterior Answer(const Step& step) override {
    const Ref subject = step.statement->subject;
    const Value value = Compute(subject);
    const sampling::Affine affine = sampling::Lazy(delayed_, around_).Read(subject->IsScalar() ? value : value[0]);
    if (affine.node == sampling::kNoNode || affine.reciprocal) throw NoForwardPass{};
    const DelayedNode& node = delayed_[affine.node];
    if (node.family == DelayedNode::Family::kDirichlet && !subject->IsScalar() && subject->Is(Op::kElement) &&
        subject->array->definitions[0].distribution != nullptr)
      return Dirichlet(node.vector->mean);
    const auto moments = [&](const auto& prior) {
      const double scale = affine.scale[0];
      if (!subject->IsScalar()) throw NoForwardPass{};
      return Gaussian(affine.offset[0] + scale * prior.Mean(), scale * scale * prior.Variance());
    };
    const double first = node.scalar.mean[0];
    const double second = node.scalar.spread[0];
    if (node.family == DelayedNode::Family::kBeta) return moments(Beta(first, second));
    if (node.family == DelayedNode::Family::kGamma) return moments(Gamma::FromShapeAndRate(first, second));
    throw NoForwardPass{};
  }

 private:
  Value Compute(Ref value) {
    const Expr& expr = *value;
    if (!expr.random) return EvaluateWhole(host_, value);
    if (expr.Is(Op::kElement) && expr.array->random) return values_.at(timeline_.VariableOf(value));
    if (expr.Is(Op::kSelect) && !expr[0]->random) return Compute(expr[host_.Evaluate(expr[0]) != 0 ? 1 : 2]);
    if (expr.kind != Kind::kReal || expr.op < Op::kAdd || expr.op > Op::kDivide) throw NoForwardPass{};
    const char symbol = std::string_view("+-*/")[static_cast<int>(expr.op) - static_cast<int>(Op::kAdd)];
    return sampling::Lazy(delayed_, around_).Operate(symbol, Compute(expr[0]), Compute(expr[1]));
  }

  sampling::DelayedGraph delayed_;
  std::unordered_map<int, Value> values_;  // By variable.
  Rng unused_{0};
  std::function<void(const DelayedNode&)> on_sample_ = [](const DelayedNode& /*node*/) { throw NoForwardPass{}; };
  sampling::DelayedGraph::Surroundings around_{unused_, {}, nullptr, &on_sample_};
};

}  // namespace

std::unique_ptr<Belief> MakeConjugateBelief(Graph& graph, Timeline& timeline) {
  return std::make_unique<ConjugateBelief>(graph, timeline);
}

}  // namespace modelc::csoft
