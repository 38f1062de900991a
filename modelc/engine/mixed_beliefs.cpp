#include "modelc/engine/mixed_beliefs.hpp"

#include <algorithm>
#include <cmath>

#include "modelc/engine/marginals.hpp"
#include "modelc/runtime/log_add_exp.hpp"

namespace modelc::detail {
namespace {

using ir::Family;
using kernel::Format;

/// Gives the running means and covariances a new part with that share of the weight.
void Mix(double* moments, int size, const double* mean, const double* covariance, double share) {
  for (int i = 0; i < size * size; ++i) {
    const double gaps = (mean[i / size] - moments[i / size]) * (mean[i % size] - moments[i % size]);
    double& mixed = moments[size + i];
    mixed = share == 1 ? covariance[i] : (1 - share) * (mixed + share * gaps) + share * covariance[i];
  }
  for (int i = 0; i < size; ++i) moments[i] += share * (mean[i] - moments[i]);
}

}  // namespace

bool MixedBeliefs::Suits(const BoundData& data) {
  return std::ranges::none_of(data.Used(), [&](int id) {
    const ir::Variable& variable = data.graph.variables[id];
    return variable.kept && variable.IsRandom() && (variable.family > Family::kVectorGaussian || variable.negative);
  });
}

MixedBeliefs::MixedBeliefs(const BoundData& data) {
  for (const int id : data.Used()) {
    const ir::Variable& variable = data.graph.variables[id];
    if (!variable.kept || !variable.IsRandom()) continue;
    const int size = IsContinuous(variable.family) ? std::max(data.shapes[id].rows, 1) : 0;
    kernel::Field field{Format::kMoments, size + size * size, nullptr, data.LayoutOf(id).count, id};
    if (size == 0) {
      field.format = variable.family == Family::kBool ? Format::kOdds : Format::kWeights;
      field.width = variable.family == Family::kBool ? 1 : variable.capacity;
    }
    Sums& sums = sums_.emplace(id, Sums{field, size, std::vector<double>(field.count * field.width)}).first->second;
    sums.field.data = sums.numbers.data();
  }
}

void MixedBeliefs::Add(Session& session, double log_weight, Location where) {
  log_total_ = runtime::LogAddExp(log_total_, log_weight);
  const double share = std::exp(log_weight - log_total_);
  Marginals marginals;
  for (auto& [id, sums] : sums_) {
    const auto& [format, width, numbers, count, variable, entries, show] = sums.field;
    if (session.Eliminated() && session.Bound().graph.variables[id].IsRandom())
      session.Exact().Marginals({id, 0, count});
    marginals.Select(session, id, where);
    const bool is_vector = session.Bound().graph.variables[id].type == ir::Type::kVector;
    for (Index position = 0; position < count; ++position) {
      double* const own = &sums.numbers[position * width];
      if (is_vector) {
        const auto part = marginals.One<VectorGaussian>(position);
        Mix(own, sums.size, part.Mean().Data(), part.Covariance().Data(), share);
      } else if (format == Format::kMoments) {
        const auto part = marginals.One<Gaussian>(position);
        const double mean = part.Mean();
        const double variance = part.Variance();
        Mix(own, 1, &mean, &variance, share);
      } else if (format == Format::kOdds) {
        *own += share * (marginals.One<Bernoulli>(position).ProbTrue() - *own);
      } else {
        const Vector part = marginals.One<Discrete>(position).Probs();
        for (int state = 0; state < width; ++state)
          own[state] += share * ((state < part.Size() ? part[state] : 0) - own[state]);
      }
    }
  }
}

double MixedBeliefs::Finish() {
  for (auto& [id, sums] : sums_) {
    if (sums.field.format != Format::kOdds) continue;
    for (double& chance : sums.numbers) chance /= 1 - chance;
  }
  return log_total_;
}

}  // namespace modelc::detail
