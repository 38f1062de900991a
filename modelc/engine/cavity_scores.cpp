#include "modelc/engine/cavity_scores.hpp"

#include <array>
#include <cmath>
#include <map>
#include <ranges>

#include "modelc/engine/marginals.hpp"
#include "modelc/ground/terms.hpp"
#include "modelc/transforms/ir/matching.hpp"

namespace modelc::detail {
namespace {

using ir::Expr;
using ir::Statement;

constexpr int kReach = 8;
constexpr double kSpacing = 0.7;
using Nodes = std::array<double, 2 * kReach + 1>;

double NodeAt(std::size_t i) { return (static_cast<double>(i) - kReach) * kSpacing; }

/// From the log likelihood at the nodes of a posterior that is a standard normal. The cavity is the Gaussian that has
/// those moments once it is weighed by the likelihood, and the score is their integral. Returns whether it is proper.
bool Score(const Nodes& logs, double& score) {
  const double top = std::ranges::max(logs);
  double pull = 0;
  double precision = 1;
  for (int round = 0; round < 50 && precision > 1e-3; ++round) {
    std::array<double, 3> sums{};
    for (std::size_t i = 0; i < logs.size(); ++i) {
      const double z = NodeAt(i), weight = std::exp(logs.at(i) - top + z * (pull - precision * z / 2));
      sums = {sums[0] + weight, sums[1] + weight * z, sums[2] + weight * z * z};
    }
    score =
        top + std::log(kSpacing * sums[0]) + (std::log(precision) - kernel::kLogTwoPi - pull * pull / precision) / 2;
    const double mean = sums[1] / sums[0], variance = sums[2] / sums[0] - mean * mean;
    if (std::abs(mean) + std::abs(variance - 1) < 1e-5) return true;
    pull -= mean / variance;
    precision += 1 - 1 / variance;
  }
  return false;
}

struct Observation {
  const Statement* statement;
  ir::Application law;
  std::vector<Expr> reads;  ///< The first is the Gaussian.
};

bool IsArithmetic(const ir::FactorGraph& graph, const Expr& expr) {
  if (!expr.IsScalar()) return false;
  if (graph.IsKnown(expr) || expr.Is(ir::Op::kElement)) return true;
  const bool computes = expr.Is(ir::Op::kAdd) || expr.Is(ir::Op::kSubtract) || expr.Is(ir::Op::kMultiply) ||
                        expr.Is(ir::Op::kDivide) ||
                        (expr.Is(ir::Op::kCall) && expr.Id() == 0 && expr.Function().Has(ir::Method::kMain));
  return computes && std::ranges::all_of(expr.Arguments(), [&](const Expr& part) { return IsArithmetic(graph, part); });
}

/// Empty if there is one of another kind.
std::vector<Observation> FindObservations(const Session& session) {
  const ir::FactorGraph& graph = session.Bound().graph;
  const auto is_single = [&](const Expr& element) {
    return element.IsContinuous() && element.Arguments().empty() && !session.IsSmall();
  };
  std::vector<Observation> observations;
  for (const Statement& statement : graph.statements) {
    const ir::Application law = ApplicationOf(graph, statement);
    if (statement.IsDeterministic() || law.callable == nullptr || graph.IsRandom(statement.target)) continue;
    std::vector<Expr> reads;
    for (const Expr& argument : law.arguments) std::ranges::copy(graph.RandomIn(argument), std::back_inserter(reads));
    const bool suits =
        statement.kind != Statement::Kind::kReduce && ThroughLastGate(statement.context) == 0 &&
        law.callable->Has(ir::Method::kMain) &&
        std::ranges::all_of(law.arguments, [&](const Expr& part) { return IsArithmetic(graph, part); }) &&
        std::ranges::all_of(reads, [&](const Expr& read) {
          return graph.variables[read.Id()].origin != ir::kNone &&
                 (read == reads[0] ? graph.IsGaussian(read) : is_single(read));
        });
    if (!suits || reads.empty()) return {};
    observations.push_back({&statement, law, std::move(reads)});
  }
  return observations;
}

class Scorer {
 public:
  Scorer(Session& session, Location where) : session_(session), data_(session.Bound()), where_(where) {}

  void Add(const Observation& observation, ModelCheck& check) {
    const Expr& gaussian = observation.reads[0];
    for (const Expr& read : observation.reads | std::views::reverse) {
      if (session_.Eliminated()) session_.Exact().Marginals({read.Id(), 0, data_.LayoutOf(read.Id()).count});
      marginals_.Select(session_, read.Id(), where_);
      if (read != gaussian) values_[read.Id()].fill(marginals_.One<Gaussian>(0).Mean());
    }
    data_.Walk(observation.statement->context, observation.statement->where, [&] {
      const auto posterior = marginals_.One<Gaussian>(data_.Position(gaussian));
      Nodes& nodes = values_[gaussian.Id()];
      for (std::size_t i = 0; i < nodes.size(); ++i)
        nodes.at(i) = posterior.Mean() + std::sqrt(posterior.Variance()) * NodeAt(i);
      CheckedObservation& each = check.observations.emplace_back(
          CheckedObservation{observation.statement->where, data_.Evaluate(observation.statement->target)});
      check.unreliable += Score(Call(*observation.law.callable, observation.law.arguments), each.leave_one_out) ? 0 : 1;
    });
  }

 private:
  Nodes Call(const operators::Callable& function, std::span<const Expr> arguments) {
    std::vector<Nodes> all;
    for (const Expr& argument : arguments) all.push_back(Evaluate(argument));
    std::vector<double> own(all.size());
    Nodes results{};
    for (std::size_t i = 0; i < results.size(); ++i) {
      std::ranges::transform(all, own.begin(), [&](const Nodes& nodes) { return nodes.at(i); });
      results.at(i) = ground::Terms::Call{&function, {}}(own);
    }
    return results;
  }

  Nodes Evaluate(const Expr& expr) {
    Nodes results{};
    if (data_.graph.IsKnown(expr)) {
      results.fill(data_.Evaluate(expr));
      return results;
    }
    if (expr.Is(ir::Op::kElement)) return values_.at(expr.Id());
    if (expr.Is(ir::Op::kCall)) return Call(expr.Function(), expr.Arguments());
    std::ranges::transform(Evaluate(expr[0]), Evaluate(expr[1]), results.begin(), [&](double a, double b) {
      return expr.Is(ir::Op::kAdd)        ? a + b
             : expr.Is(ir::Op::kSubtract) ? a - b
             : expr.Is(ir::Op::kMultiply) ? a * b
                                          : a / b;
    });
    return results;
  }

  Session& session_;
  BoundData& data_;
  Location where_;
  Marginals marginals_;
  std::map<int, Nodes> values_;  // By variable.
};

}  // namespace

std::optional<ModelCheck> ScoreByCavities(Snapshot snapshot, const EngineOptions& options, Location where) try {
  Workshop workshop{options, {}, {}};
  workshop.options.algorithm = Algorithm::kAutomatic;
  workshop.options.sweeps = 0;
  // A first lowering tells which marginals the second must keep.
  std::optional<Session> session(std::in_place, snapshot, 0, ir::Inference::kPropagation, workshop);
  session->Bind();
  for (const Observation& observation : FindObservations(*session)) {
    for (const Expr& read : observation.reads) {
      ir::Variable& variable = snapshot.graph.variables[session->Bound().graph.variables[read.Id()].origin];
      variable.kept = variable.queried = true;
    }
  }
  session.emplace(std::move(snapshot), 0, ir::Inference::kPropagation, workshop);
  session->Watch();
  session->Bind();
  const std::vector<Observation> observations = FindObservations(*session);
  if (observations.empty()) return std::nullopt;
  session->SolveAll(/*evidence=*/false, session->FindLoosePrediction(), where);
  if (session->DoubtOf(ir::kNone) == Session::Doubt::kGrave) return std::nullopt;
  ModelCheck check;
  Scorer scorer(*session, where);
  for (const Observation& observation : observations) scorer.Add(observation, check);
  return check;
} catch (const UnsupportedError&) {
  return std::nullopt;
} catch (const ConvergenceError&) {
  return std::nullopt;
}

}  // namespace modelc::detail
