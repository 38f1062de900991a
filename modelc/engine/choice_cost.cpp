// The part of the default engine that turns to sampling at once, where messages would be slower.

#include "modelc/engine/engine_state.hpp"
#include "modelc/engine/sampled_session.hpp"

namespace modelc {
namespace {

using detail::Index;
using detail::SampledSession;

/// The rows of functions of random values whose names end so.
Index CountRowsOf(std::string_view function, detail::BoundData& data) {
  Index rows = 0;
  for (const ir::Statement& statement : data.graph.statements) {
    const auto matches = [&](const operators::Callable& called, const ir::Expr& argument) {
      return std::string_view(called.name).ends_with(function) && !data.graph.IsKnown(argument);
    };
    bool calls = statement.function != nullptr && !statement.arguments.empty() &&
                 matches(*statement.function, statement.arguments[0]);
    for (const ir::Expr& argument : statement.arguments)
      Visit(argument, [&](const ir::Expr& part) { calls |= part.Is(ir::Op::kCall) && matches(part.Function(), part); });
    if (calls && !statement.prediction) data.Walk(statement.context, statement.where, [&] { ++rows; });
  }
  return rows;
}

/// Of a sweep's comparisons of an integer with known values. A sampler adds those up in one pass over the states.
double SecondsOfThresholds(detail::BoundData& data) {
  constexpr double kSecondsOfState = 1e-8;
  constexpr double kManyStates = 200;
  constexpr Index kManyRows = 100;
  double seconds = 0;
  for (const ir::Statement& statement : data.graph.statements) {
    if (statement.kind != ir::Statement::Kind::kAssign || statement.prediction ||
        statement.target.ValueType() != ir::Type::kBool)
      continue;
    const std::vector<ir::Expr> random = data.graph.RandomIn(statement.arguments[0]);
    if (random.size() != 1 || random[0].ValueType() != ir::Type::kInt) continue;
    const double states = data.states[random[0].Id()].high - data.states[random[0].Id()].low;
    if (states >= kManyStates &&
        data.LayoutOf(statement.target.Id()).count >= kManyRows * data.LayoutOf(random[0].Id()).count)
      data.Walk(statement.context, statement.where, [&] { seconds += kSecondsOfState * states; });
  }
  return seconds;
}

/// Whether EP would integrate in each of many rows that have discrete draws and share a few reals. It needs tens of
/// sweeps there, and its answer a test.
bool IntegratesHiddenRows(detail::Session& session) {
  constexpr Index kManyRows = 1000;
  constexpr double kSecondsOfManyRows = 2e-3;
  return session.CountNumbers() > kManyRows && !session.FewDrawsOf(/*needs_local=*/true).empty() &&
         (session.SecondsOfQuadrature(1) >= kSecondsOfManyRows ||
          CountRowsOf("Logistic", session.Bound()) >= kManyRows) &&
         session.CanBeUnrolled();
}

bool HasMessagesOfEp(const detail::Session& session) try {
  session.Generate();
  return true;
} catch (const UnsupportedError&) {
  return false;
}

}  // namespace

void InferenceEngine::State::WeighCost(const std::shared_ptr<detail::Session>& opened, Location where) {
  detail::Session& session = *opened;
  // EP integrates numerically for each, and takes many sweeps over the shift that their scores share.
  constexpr Index kManySoftmaxRows = 500;
  constexpr double kSweepsToStart = 10;
  if (session.ModelVersion() == unsampled_version_ || !session.Bound().graph.initials.empty()) return;
  session.Bind();
  if (session.HasLocals()) return;
  if (!session.FewOfLinear().empty() && session.CountNumbers() < SampledSession::kMostNumbers &&
      session.CanBeUnrolled() && !session.TryQuadrature(where, /*hurries=*/session.IsSmall())) {
    // Where the Gaussians are too entangled to be integrated out, EP is near enough, and VMP is not.
    const double seconds = std::max(1.0, 2e-5 * static_cast<double>(session.CountNumbers()));
    throw detail::SamplingIsQuicker("many Gaussians share a few unknowns, of which messages would be too sure",
                                    HasMessagesOfEp(session) ? seconds : ground::kInfinity, opened);
  }
  const double by_quadrature = session.SecondsOfQuadrature();
  const double by_thresholds = session.CanEliminate() ? 0 : SecondsOfThresholds(session.Bound());
  const double sweep = by_quadrature + by_thresholds;
  const bool needs_many_sweeps =
      session.CountNumbers() < SampledSession::kMostNumbers &&
      (CountRowsOf("Softmax", session.Bound()) >= kManySoftmaxRows || IntegratesHiddenRows(session));
  // A sweep must outlast the unrolling of the model.
  const double slow_sweep = std::clamp(5e-7 * static_cast<double>(session.CountNumbers()), 0.015, 5.0);
  if ((sweep < slow_sweep && !needs_many_sweeps) || session.TryQuadrature(where)) return;
  session.Generate();  // It throws if EP cannot run at all, and then another algorithm may.
  // A small model's answer would be tested against samples anyway.
  throw detail::SamplingIsQuicker(by_thresholds > by_quadrature
                                      ? "its messages would pass over all the states of an integer for each row"
                                      : "its messages would need slow numerical integration",
                                  session.IsSmall() || needs_many_sweeps ? ground::kInfinity : kSweepsToStart * sweep);
}

}  // namespace modelc
