#include "modelc/engine/conditioned_model.hpp"

#include <cmath>

namespace modelc::detail {
namespace {

/// Data with room for the variable's entries. A discrete one is single.
Data RoomFor(const BoundData& bound, int variable, Location where) {
  const Layout& layout = bound.LayoutOf(variable);
  Data data{.shape = bound.shapes[variable], .observed = true, .where = where, .layout_version = 1};
  data.reals.resize(layout.count * std::max(data.shape.rows * data.shape.columns, 1));
  for (std::size_t depth = 0; depth < layout.sizes.size(); ++depth) {
    std::vector<std::size_t>& lengths = data.lengths.emplace_back();
    for (Index row = 0; row < layout.Rows(depth); ++row) lengths.push_back(layout.Row(depth, row).second);
  }
  if (bound.graph.variables[variable].type < ir::Type::kReal) {
    data.ints = {0};
    data.bools = {0};
  }
  return data;
}

/// Returns the values that are left.
std::span<const double> Set(Data& data, std::span<const double> values) {
  std::ranges::copy(values.first(data.reals.size()), data.reals.begin());
  if (!data.reals.empty()) {
    data.low = std::ranges::min(data.reals);
    data.high = std::ranges::max(data.reals);
  }
  if (!data.ints.empty()) data.bools[0] = static_cast<unsigned char>(data.ints[0] = static_cast<int>(values[0]));
  ++data.version;
  return values.subspan(data.reals.size());
}

// A small error in the evidence of each group adds up, so EP must be smoother here than it has to be by itself. In
// groups of logistic rows, a drift of 1 moves the mean of their scale by up to 0.1 standard deviations.
Session::Doubt DoubtAbout(const Session& inner) {
  if (inner.Eliminated() || !inner.RunStatus().iterated) return Session::Doubt::kNone;
  const runtime::JointSites::Roughness& roughness = inner.Roughness();
  if (inner.DoubtOf(ir::kNone) == Session::Doubt::kGrave || (inner.IsJoint() && roughness.drift > 10))
    return Session::Doubt::kGrave;
  // The few samples that a large model affords could not show an error of less than an eighth of a deviation.
  const double most_drift = inner.IsSmall() ? 0.5 : 1.25;
  return inner.IsSmooth() && roughness.sharpness <= 1 && roughness.drift <= most_drift ? Session::Doubt::kNone
                                                                                       : Session::Doubt::kSlight;
}

}  // namespace

ConditionedModel::ConditionedModel(Snapshot snapshot, const BoundData& data, std::span<const int> given, Workshop like)
    : workshop(std::move(like)) {
  workshop.options.algorithm = Algorithm::kAutomatic;
  workshop.options.sweeps = 0;
  workshop.options.checkpoint.clear();
  for (const int variable : given) {
    const int id = data.graph.variables[variable].origin;
    NodePtr& node = snapshot.nodes[id];
    nodes_.push_back(node = std::make_shared<Node>(*node));
    node->data = RoomFor(data, variable, node->where);
    snapshot.graph.variables[id].source = ir::Variable::Source::kObserved;
  }
  // Those that are known now must still be computed.
  for (ir::Variable& variable : snapshot.graph.variables) variable.queried = variable.kept;
  session = std::make_unique<Session>(std::move(snapshot), 0, ir::Inference::kPropagation, workshop);
  session->ServeQuadrature();
  loose_ = session->FindLoosePrediction();
}

ConditionedModel::Reading ConditionedModel::Weigh(Location where) try {
  session->Bind();
  session->SolveAll(/*evidence=*/true, loose_, where);
  if (!std::isfinite(session->LogEvidence())) return {};
  return {session->LogEvidence(), session->SecondsOfRun(), DoubtAbout(*session), session->Eliminated()};
} catch (const ValueError&) {
  return {};
} catch (const ContradictionError&) {
  return {};
} catch (const ConvergenceError&) {
  return {};  // Where there is weight, the lattice sees this as an edge.
}

ConditionedModel::Answer ConditionedModel::Solve(std::span<const double> values, const Session::Habits& habits,
                                                 const MixedBeliefs* beliefs, Location where) {
  Answer answer;
  try {
    for (const NodePtr& node : nodes_) values = Set(node->data, values);
    session->Watch();
    session->Adopt(habits);
    answer.reading = Weigh(where);
    answer.habits = session->TakeHabits();
    if (beliefs != nullptr && std::isfinite(answer.reading.log_evidence))
      answer.posteriors = beliefs->Read(*session, where);
  } catch (const Error&) {
    answer.failure = std::current_exception();  // It counts only if the answer is ever used.
  }
  return answer;
}

}  // namespace modelc::detail
