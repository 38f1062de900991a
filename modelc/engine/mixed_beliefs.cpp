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
    return variable.kept && variable.IsRandom() && !Holds(variable);
  });
}

bool MixedBeliefs::Holds(const ir::Variable& variable) {
  return variable.kept && variable.IsRandom() && variable.family <= Family::kVectorGaussian && !variable.negative;
}

MixedBeliefs::MixedBeliefs(const BoundData& data) {
  for (const int id : data.Used()) {
    const ir::Variable& variable = data.graph.variables[id];
    if (!Holds(variable)) continue;
    const int size = IsContinuous(variable.family) ? std::max(data.shapes[id].rows, 1) : 0;
    kernel::Field field{Format::kMoments, size + size * size, nullptr, data.LayoutOf(id).count, id};
    if (size == 0) {
      field.format = variable.family == Family::kBool ? Format::kOdds : Format::kWeights;
      field.width = variable.family == Family::kBool ? 1 : variable.capacity;
    }
    variables_.push_back(id);
    fields_.push_back(field);
    sizes_.push_back(size);
    numbers_.resize(numbers_.size() + field.count * field.width);
  }
}

std::vector<double> MixedBeliefs::Read(Session& session, Location where) const {
  std::vector<double> posteriors(numbers_.size());
  double* own = posteriors.data();
  Marginals marginals;
  for (const kernel::Field& field : fields_) {
    const ir::Variable& variable = session.Bound().graph.variables[field.variable];
    if (session.Eliminated() && variable.IsRandom()) session.Exact().Marginals({field.variable, 0, field.count});
    marginals.Select(session, field.variable, where);
    for (Index position = 0; position < field.count; ++position, own += field.width) {
      if (variable.type == ir::Type::kVector) {
        const auto part = marginals.One<VectorGaussian>(position);
        std::copy_n(part.Covariance().Data(), part.Size() * part.Size(), std::ranges::copy(part.Mean(), own).out);
      } else if (field.format == Format::kMoments) {
        const auto part = marginals.One<Gaussian>(position);
        own[0] = part.Mean();
        own[1] = part.Variance();
      } else if (field.format == Format::kOdds) {
        *own = marginals.One<Bernoulli>(position).ProbTrue();
      } else {
        const Vector part = marginals.One<Discrete>(position).Probs();
        std::copy_n(part.begin(), std::min(part.Size(), field.width), own);
      }
    }
  }
  return posteriors;
}

void MixedBeliefs::Add(std::span<const double> posteriors, double log_weight) {
  log_total_ = runtime::LogAddExp(log_total_, log_weight);
  const double share = std::exp(log_weight - log_total_);
  Index at = 0;
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    const int size = sizes_[i];
    for (const Index end = at + fields_[i].count * fields_[i].width; at < end; at += size > 0 ? fields_[i].width : 1) {
      if (size > 0) Mix(&numbers_[at], size, &posteriors[at], &posteriors[at + size], share);
      if (size == 0) numbers_[at] += share * (posteriors[at] - numbers_[at]);
    }
  }
}

void MixedBeliefs::Clear() {
  std::ranges::fill(numbers_, 0);
  log_total_ = -kernel::kInfinity;
}

double MixedBeliefs::Finish() {
  double* next = numbers_.data();
  for (kernel::Field& field : fields_) {
    field.data = next;
    for (double& chance : std::span(next, field.format == Format::kOdds ? field.count : 0)) chance /= 1 - chance;
    next += field.count * field.width;
  }
  return log_total_;
}

}  // namespace modelc::detail
