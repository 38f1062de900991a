#include "modelc/runtime/exact/linear_solver.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "modelc/runtime/parallel.hpp"
#include "modelc/runtime/widest.hpp"

namespace modelc::runtime {
namespace {

/// A definition with more terms than this gets a pass of its own, since as a clique it would fill the pattern.
constexpr Index kMostTerms = 32;

bool IsLong(const LinearForms::Form& form) { return form.end - form.first > kMostTerms; }

/// In several sums, which can run side by side.
MODELC_INLINE double Dot(const double* a, const double* b, std::size_t count) {
  constexpr std::size_t kSums = 8;
  double sum = 0;
  std::size_t i = 0;
  if (count >= kSums) {
    std::array<double, kSums> sums{};
    for (; i + kSums <= count; i += kSums) {
      for (std::size_t k = 0; k < kSums; ++k) sums[k] += a[i + k] * b[i + k];
    }
    sum = ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
  }
  return std::inner_product(a + i, a + count, b + i, sum);
}

}  // namespace

// Returns false if the group is best had by passes. Its entries are then only put in the pattern.
bool LinearSolver::ListsClique(Group group, Lists& cliques) {
  bool joined = true;
  for (int i = 0; i < group.size; ++i) joined &= !IsLong(forms_.FormOf(group.first + i));
  for (int i = 0; i < group.size; ++i) {
    for (const LinearForms::Term& term : forms_.TermsOf(forms_.FormOf(group.first + i))) {
      cliques.numbers.push_back(term.entry);
      if (!joined) cliques.End();
    }
  }
  cliques.End();
  return joined;
}

Solution LinearSolver::Plan(const kernel::LinearList& list, std::span<const Group> groups, std::span<const int> sites,
                            Budget budget) {
  if (list.too_large || !forms_.Load(list, budget.numbers / 4)) return Solution::kOutOfReach;
  impossible_ = list.impossible;
  if (impossible_ != kernel::LinearList::kNone) return Solution::kImpossible;
  Lists cliques;
  double passes = 0;
  for (const Group group : groups) passes += ListsClique(group, cliques) ? 0 : group.size;
  log_weight_ = list.log_weight + (sites.empty() ? 0 : forms_.AddSites(sites, cliques.numbers));
  for (const std::vector<LinearForms::Row>* rows : {&forms_.Rows(), &forms_.Sites()}) {
    for (const LinearForms::Row& row : *rows) {
      const std::span<const LinearForms::Term> terms = forms_.TermsOf(row.form);
      if (cliques.Size() > 0 && std::ranges::equal(terms, cliques[cliques.Size() - 1], {}, &LinearForms::Term::entry))
        continue;
      for (const LinearForms::Term& term : terms) cliques.numbers.push_back(term.entry);
      cliques.End();
    }
  }
  if (cliques != cliques_ || std::ssize(pattern_.places) != forms_.Entries()) {
    cliques_ = std::move(cliques);
    affordable_ = pattern_.Analyse(cliques_, forms_.Entries(), budget);
  }
  if (!affordable_ || !forms_.Complete() || passes * static_cast<double>(pattern_.later.numbers.size()) > budget.work)
    return Solution::kOutOfReach;
  squares_.places.starts.resize(1);
  squares_.places.numbers.clear();
  squares_.coefficients.clear();
  squares_.weights.clear();
  for (const LinearForms::Row& row : forms_.Rows()) Place(row, 1 / row.variance);
  for (const LinearForms::Row& row : forms_.Sites()) Place(row, 0);
  return Solution::kFound;
}

void LinearSolver::Place(const LinearForms::Row& row, double precision) {
  std::vector<int>& places = squares_.places.numbers;
  const std::size_t first = places.size();
  for (const auto [entry, coefficient] : forms_.TermsOf(row.form)) {
    places.push_back(pattern_.places[entry]);
    squares_.coefficients.push_back(coefficient);
  }
  if (!std::is_sorted(places.begin() + first, places.end())) {
    sorted_.clear();
    for (std::size_t i = first; i < places.size(); ++i) sorted_.emplace_back(places[i], squares_.coefficients[i]);
    std::ranges::sort(sorted_, {}, &std::pair<int, double>::first);
    for (std::size_t i = first; i < places.size(); ++i)
      std::tie(places[i], squares_.coefficients[i]) = sorted_[i - first];
  }
  squares_.places.End();
  squares_.weights.push_back({row.form.constant, precision});
}

template <typename Own>
void LinearSolver::Substitute(std::vector<double>& values, const Own& own) const {
  const Lists& later = pattern_.later;
  values.resize(later.Size());
  for (int place = later.Size(); place-- > 0;) {
    double value = own(place);
    for (Index i = later.starts[place]; i < later.starts[place + 1]; ++i)
      value += conditionals_.slopes[i] * values[later.numbers[i]];
    values[place] = value;
  }
}

void LinearSolver::Draw(Rng& rng) {
  Substitute(drawn_, [&](int place) {
    return conditionals_.offsets[place] + std::sqrt(conditionals_.variances[place]) * rng.Normal();
  });
}

Solution LinearSolver::Solve() {
  if (const Solution outcome = conditionals_.Find(squares_, pattern_, threads); outcome != Solution::kFound)
    return outcome;
  Substitute(means_, [&](int place) { return conditionals_.offsets[place]; });
  variances_.clear();
  log_evidence_.reset();
  const double figure =
      forms_.Sites().empty() ? LogEvidence() : std::reduce(means_.begin(), means_.end(), conditionals_.log_volume);
  return std::isfinite(figure) ? Solution::kFound : Solution::kOutOfReach;
}

// From the residuals at the mean, which do not cancel as the terms of the completed squares would.
double LinearSolver::LogEvidence() {
  if (log_evidence_) return *log_evidence_;
  double log = log_weight_ + conditionals_.log_volume;
  for (const LinearForms::Row& row : forms_.Rows()) {
    if (row.variance > 0)
      log -= 0.5 * (kernel::kLogTwoPi + std::log(row.variance) + std::pow(ValueOf(row.form, means_), 2) / row.variance);
  }
  return log_evidence_.emplace(log);
}

std::vector<int> LinearSolver::Culprits() const {
  if (impossible_ != kernel::LinearList::kNone) return {impossible_};
  std::vector<int> statements;
  statements.reserve(conditionals_.culprits.size());
  for (const int row : conditionals_.culprits) statements.push_back(forms_.Rows()[row].statement);
  return statements;
}

double LinearSolver::SumOf(const LinearForms::Form& form, const std::vector<double>& values) const {
  double value = 0;
  for (const auto [entry, coefficient] : forms_.TermsOf(form)) value += coefficient * values[pattern_.places[entry]];
  return value;
}

// Takahashi's recurrence. The places that a conditional reads are a clique, so it needs no covariance outside the
// pattern.
void LinearSolver::Invert() {
  variances_.resize(pattern_.later.Size());
  covariances_.assign(pattern_.later.numbers.size(), 0);
  RunTasks(threads, pattern_.Parts(),
           [&](std::int64_t part) { WithWidest([&] { Recur(pattern_.cuts[part], pattern_.cuts[part + 1]); }); });
}

MODELC_INLINE void LinearSolver::Recur(int first, int end) {
  const Lists& later = pattern_.later;
  for (int place = end; place-- > first;) {
    const std::span<const int> others = later[place];
    const double* const slopes = conditionals_.slopes.data() + later.starts[place];
    double* const own = covariances_.data() + later.starts[place];
    for (std::size_t i = 0; i < others.size(); ++i) {
      const std::span<const int> column = later[others[i]];
      const double* const theirs = covariances_.data() + later.starts[others[i]];
      double sum = slopes[i] * variances_[others[i]];
      if (const std::size_t count = others.size() - i - 1; column.size() == count) {
        const double slope = slopes[i];
        for (std::size_t j = 0; j < count; ++j) own[i + 1 + j] += slope * theirs[j];
        own[i] += sum + Dot(slopes + i + 1, theirs, count);
        continue;
      }
      const bool is_full = pattern_.IsFull(others[i]);
      auto at = column.begin();
      for (std::size_t j = i + 1; j < others.size(); ++j, ++at) {
        if (*at != others[j])
          at = is_full ? column.begin() + (others[j] - others[i] - 1) : std::lower_bound(at, column.end(), others[j]);
        sum += slopes[j] * theirs[at - column.begin()];
        own[j] += slopes[i] * theirs[at - column.begin()];
      }
      own[i] += sum;
    }
    variances_[place] = conditionals_.variances[place] + std::inner_product(own, own + others.size(), slopes, 0.0);
  }
}

double LinearSolver::Covariance(int a, int b) const {
  if (a == b) return variances_[a];
  return covariances_[pattern_.Find(std::min(a, b), std::max(a, b))];
}

void LinearSolver::MomentsOfSites(std::span<kernel::Moments<double>> moments) {
  constexpr double kRounding = 1e-14;
  // A vast variance that entries share would cancel in their differences, so it is left out here and added below.
  std::vector<double> vast(conditionals_.wide.size());
  for (std::size_t i = 0; i < vast.size(); ++i) std::swap(vast[i], conditionals_.variances[conditionals_.wide[i]]);
  if (variances_.empty() || !vast.empty()) Invert();
  WithWidest([&] {
    int number = squares_.places.Size() - static_cast<int>(moments.size());
    for (auto& [mean, variance] : moments) {
      const std::span<const int> places = squares_.places[number];
      const double* const coefficients = squares_.coefficients.data() + squares_.places.starts[number];
      const bool is_run =
          places.size() > 1 && pattern_.IsFull(places[0]) && places.back() - places[0] == std::ssize(places) - 1;
      double sum = squares_.weights[number++].constant;
      double own = 0;
      double shared = 0;
      for (std::size_t i = 0; i < places.size(); ++i) {
        sum += coefficients[i] * means_[places[i]];
        own += coefficients[i] * coefficients[i] * variances_[places[i]];
        if (is_run) {
          shared += coefficients[i] * Dot(coefficients + i + 1, covariances_.data() + pattern_.later.starts[places[i]],
                                          places.size() - i - 1);
          continue;
        }
        for (std::size_t j = i + 1; j < places.size(); ++j)
          shared += coefficients[i] * coefficients[j] * covariances_[pattern_.Find(places[i], places[j])];
      }
      mean = sum;
      variance = own + 2 * shared > kRounding * own ? own + 2 * shared : 0;
    }
  });
  std::vector<double> responses;
  for (std::size_t i = 0; i < vast.size(); ++i) {
    const int place = conditionals_.wide[i];
    conditionals_.variances[place] = vast[i];
    variances_.clear();
    Substitute(responses, [&](int other) { return other == place ? 1.0 : 0.0; });
    for (std::size_t site = 0; site < moments.size(); ++site)
      moments[site].variance += vast[i] * std::pow(SumOf(forms_.Sites()[site].form, responses), 2);
  }
}

void LinearSolver::CovarianceOf(Group group, double* covariance) {
  // A sum that cancels to less than this share of its terms has lost too many digits.
  constexpr double kCancellation = 1e-6;
  if (variances_.empty()) Invert();
  bool sound = true;
  for (int i = 0; i < group.size; ++i) sound &= !IsLong(forms_.FormOf(group.first + i));
  for (int i = 0; i < group.size && sound; ++i) {
    for (int j = 0; j <= i; ++j) {
      double sum = 0;
      double magnitude = 0;
      for (const LinearForms::Term& a : forms_.TermsOf(forms_.FormOf(group.first + i))) {
        for (const LinearForms::Term& b : forms_.TermsOf(forms_.FormOf(group.first + j))) {
          const double term =
              a.coefficient * b.coefficient * Covariance(pattern_.places[a.entry], pattern_.places[b.entry]);
          sum += term;
          magnitude += std::abs(term);
        }
      }
      covariance[i * group.size + j] = covariance[j * group.size + i] = sum;
      sound &= i != j || sum >= kCancellation * magnitude;
    }
  }
  if (sound) return;
  std::vector<int> entries(group.size);
  std::iota(entries.begin(), entries.end(), group.first);
  CovarianceOf(entries, covariance);
}

// Each entry is written as a sum of the conditionals' independent noises.
void LinearSolver::CovarianceOf(std::span<const int> entries, double* covariance) {
  const Lists& later = pattern_.later;
  // It loads only those on the way from its terms to the roots, and many entries share most of that way.
  std::vector<bool> is_loaded(later.Size());
  for (const int entry : entries) {
    for (const LinearForms::Term& term : forms_.TermsOf(forms_.FormOf(entry))) {
      for (int place = pattern_.places[term.entry]; !is_loaded[place];
           place = later[place].empty() ? place : later[place][0])
        is_loaded[place] = true;
    }
  }
  std::vector<int> loaded;
  for (int place = 0; place < later.Size(); ++place) {
    if (is_loaded[place]) loaded.push_back(place);
  }
  const std::size_t count = entries.size();
  std::vector<double> loads;
  loads.reserve(count * loaded.size());
  std::vector<double> load(later.Size());
  for (const int entry : entries) {
    for (const auto [other, coefficient] : forms_.TermsOf(forms_.FormOf(entry)))
      load[pattern_.places[other]] = coefficient;
    for (const int place : loaded) {
      const double own = std::exchange(load[place], 0);
      for (Index i = later.starts[place]; own != 0 && i < later.starts[place + 1]; ++i)
        load[later.numbers[i]] += own * conditionals_.slopes[i];
      loads.push_back(own * std::sqrt(conditionals_.variances[place]));
    }
  }
  WithWidest([&] {
    for (std::size_t a = 0; a < count; ++a) {
      for (std::size_t b = 0; b <= a; ++b)
        covariance[a * count + b] = covariance[b * count + a] =
            Dot(loads.data() + a * loaded.size(), loads.data() + b * loaded.size(), loaded.size());
    }
  });
}

}  // namespace modelc::runtime
