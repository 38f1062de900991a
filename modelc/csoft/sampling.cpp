// The meaning of a Csoft model, by likelihood weighting with rejection.

#include <cmath>
#include <list>
#include <map>
#include <string_view>
#include <tuple>
#include <utility>

#include "modelc/csoft.hpp"
#include "modelc/csoft/scoped.hpp"

namespace modelc::csoft {
namespace {

/// Ends a run that has no weight left.
struct Dropped {};

/// Running moments. Weights are held as multiples of the greatest so far, so that none underflows.
class Tally {
 public:
  void Add(double number, bool whole, double log_weight) {
    if (log_weight > log_unit_) Rescale(log_weight);
    const double weight = std::exp(log_weight - log_unit_);
    total_ += weight;
    total_of_squares_ += weight * weight;
    const double gap = number == mean_ ? 0 : number - mean_;  // A known value may be infinite.
    mean_ += gap * (weight / total_);
    if (total_ > weight && gap != 0) spread_ += weight * gap * (number - mean_);
    if (whole) outcomes_[number] += weight;
  }

  Estimate Finish(Estimate estimate) const {
    estimate.mean = mean_;
    estimate.variance = spread_ / total_;
    estimate.effective_runs = total_ * total_ / total_of_squares_;
    for (const auto& [value, weight] : outcomes_) estimate.outcomes.push_back({value, weight / total_});
    return estimate;
  }

 private:
  void Rescale(double log_unit) {
    const double factor = std::exp(std::exchange(log_unit_, log_unit) - log_unit);
    total_ *= factor;
    total_of_squares_ *= factor * factor;
    spread_ *= factor;
    for (auto& [value, weight] : outcomes_) weight *= factor;
  }

  double log_unit_ = -dist::kInfinity;
  double total_ = 0;
  double total_of_squares_ = 0;
  double mean_ = 0;
  double spread_ = 0;
  std::map<double, double> outcomes_;
};

/// One occurrence of one `infer`.
struct Question {
  Location where;
  int occurrence = 0;
  std::vector<Tally> elements;
};

struct Site {
  std::int64_t run = -1;  ///< The last to reach it.
  std::size_t calls = 0;  ///< In that run.
  std::vector<std::list<Question>::iterator> questions;
};

struct Sampler {
  Rng rng;
  std::int64_t run = 0;
  double log_weight = 0;
  std::map<std::tuple<unsigned, unsigned, std::string_view>, Site> sites;
  std::list<Question> questions;
  std::list<Question>::iterator next;  ///< After this run's last question, which is where a new one goes.
  std::size_t element = 0;
};

thread_local Sampler* current = nullptr;

Sampler& Current(Location where) {
  if (current != nullptr) return *current;
  throw DefinitionError(where, "a Csoft model is called like a plain function, so nothing collects its results",
                        "pass it to csoft::Sample, or give its file to 'modelc run'");
}

}  // namespace

double Estimate::Probability(double value) const {
  for (const Outcome& outcome : outcomes) {
    if (outcome.value == value) return outcome.probability;
  }
  return 0;
}

namespace sampling {

Rng& Generator(Location where) { return Current(where).rng; }

void Weigh(double log_weight, Location where) {
  Sampler& sampler = Current(where);
  if (log_weight == -dist::kInfinity) throw Dropped();
  if (!std::isfinite(log_weight)) {
    throw ValueError(where, "the density of the observed value is not finite", "observe a value inside the support");
  }
  sampler.log_weight += log_weight;
}

void BeginInfer(const std::source_location& site) {
  Sampler& sampler = Current(site);
  Site& seen = sampler.sites[{site.line(), site.column(), site.file_name()}];
  if (std::exchange(seen.run, sampler.run) != sampler.run) seen.calls = 0;
  if (seen.calls == seen.questions.size()) {
    seen.questions.push_back(sampler.questions.insert(sampler.next, {site, static_cast<int>(seen.calls), {}}));
  }
  sampler.next = std::next(seen.questions[seen.calls++]);
  sampler.element = 0;
}

void Collect(double number, bool whole) {
  std::vector<Tally>& elements = std::prev(current->next)->elements;
  if (current->element == elements.size()) elements.emplace_back();
  elements[current->element++].Add(number, whole, current->log_weight);
}

std::vector<Estimate> Sample(void (*run)(void*), void* model, std::int64_t runs, std::uint64_t seed) {
  Sampler sampler{.rng = Rng(seed)};
  const Scoped scope(current, &sampler);
  for (; sampler.run < runs; ++sampler.run) {
    sampler.log_weight = 0;
    sampler.next = sampler.questions.begin();
    try {
      run(model);
    } catch (const Dropped&) {
      continue;
    }
  }

  std::vector<Estimate> estimates;
  for (const Question& question : sampler.questions) {
    int element = 0;
    for (const Tally& tally : question.elements) {
      estimates.push_back(tally.Finish({question.where, question.occurrence, element++}));
    }
  }
  return estimates;
}

}  // namespace sampling
}  // namespace modelc::csoft
