#include "modelc/runtime/levels.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "modelc/runtime/crew.hpp"
#include "modelc/runtime/kernel/gaussian_belief.hpp"
#include "modelc/runtime/parallel.hpp"

namespace modelc::runtime {
namespace {

using kernel::Cycle;
using kernel::Index;
using Belief = kernel::GaussianBelief<double>;

Belief* BeliefsOf(const Cycle& cycle, std::size_t field) {
  return static_cast<Belief*>(cycle.beliefs[static_cast<Index>(field)].data);
}

/// Each site has the lanes of its mean times its precision, and then those of its precision.
void Move(const kernel::Field& sites, double distance, int threads) {
  RunInPieces(threads, sites.count, [&, lanes = sites.width / 2](Index first, Index count) {
    double* site = static_cast<double*>(sites.data) + first * sites.width;
    for (const double* const end = site + count * sites.width; site != end; site += sites.width) {
      for (int lane = 0; lane < lanes; ++lane) site[lane] += distance * site[lanes + lane];
    }
  });
}

}  // namespace

double Levels::Stiffness(std::span<const double> a, std::span<const double> b) const {
  double sum = 0;
  for (std::size_t field = 0; field < priors_.size(); ++field) sum += a[field] * b[field] * priors_[field].precision;
  return sum;
}

void Levels::Start(const Cycle& cycle, const TouchedBeliefs& touched) {
  constexpr double kLeastShare = 1e-8;  // Of a shift's stiffness that the earlier ones must leave.
  shifts_.clear();
  if (cycle.shift_count == 0 || Has(cycle, kernel::Format::kCarefulGaussian)) return;
  const std::size_t fields = touched.size();
  priors_.assign(fields, {});
  for (std::size_t i = 0; i < cycle.shift_count * fields; ++i) {
    Priors& priors = priors_[i % fields];
    if (cycle.shifts[i] == 0 || !priors.precisions.empty()) continue;
    priors.precisions.reserve(touched[i % fields].size());
    for (const int element : touched[i % fields]) {
      const Belief& prior = BeliefsOf(cycle, i % fields)[element];
      priors.precision += priors.precisions.emplace_back(prior.precision);
      priors.mean_times_precision += prior.mean_times_precision;
    }
  }
  for (std::size_t number = 0; number < cycle.shift_count; ++number) {
    std::vector<double> shift(cycle.shifts + number * fields, cycle.shifts + (number + 1) * fields);
    const double whole = Stiffness(shift, shift);
    for (const std::vector<double>& earlier : shifts_) {
      const double overlap = Stiffness(shift, earlier);
      for (std::size_t field = 0; field < fields; ++field) shift[field] -= overlap * earlier[field];
    }
    const double left = Stiffness(shift, shift);
    if (!(left > kLeastShare * whole && std::isnormal(left))) continue;
    for (double& each : shift) each /= std::sqrt(left);
    shifts_.push_back(std::move(shift));
  }
}

void Levels::Correct(const Cycle& cycle, const TouchedBeliefs& touched, double least) const {
  if (shifts_.empty()) return;
  const std::size_t fields = touched.size();
  std::vector<double> pulls(fields);
  std::vector<double> precisions(fields);
  for (std::size_t field = 0; field < fields; ++field) {
    const Priors& priors = priors_[field];
    double weighted_means = 0;
    double precision = 0;
    for (std::size_t i = 0; i < priors.precisions.size(); ++i) {
      const Belief& belief = BeliefsOf(cycle, field)[touched[field][i]];
      if (!(belief.precision > 0)) return;
      weighted_means += priors.precisions[i] * belief.mean_times_precision / belief.precision;
      precision += belief.precision;
    }
    pulls[field] = priors.mean_times_precision - weighted_means;
    precisions[field] = precision / std::max(static_cast<double>(priors.precisions.size()), 1.0);
  }
  std::vector<double> distances(fields);
  for (const std::vector<double>& shift : shifts_) {
    const double pull = std::inner_product(shift.begin(), shift.end(), pulls.begin(), 0.0);
    for (std::size_t field = 0; field < fields; ++field) distances[field] += pull * shift[field];
  }
  bool matters = false;
  for (std::size_t field = 0; field < fields; ++field)
    matters |= std::abs(distances[field]) * std::sqrt(precisions[field]) > least;
  if (!matters) return;

  for (std::size_t field = 0; field < fields; ++field) {
    for (std::size_t i = 0; i < priors_[field].precisions.size(); ++i) {
      Belief& belief = BeliefsOf(cycle, field)[touched[field][i]];
      belief.mean_times_precision += distances[field] * (belief.precision - priors_[field].precisions[i]);
    }
  }
  for (Index i = 0; i < cycle.sites.Size(); ++i) {
    if (const double distance = distances[cycle.owners[i].field]; distance != 0)
      Move(cycle.sites[i], distance, ThreadsOf(cycle));
  }
}

}  // namespace modelc::runtime
