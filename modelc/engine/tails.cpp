#include "modelc/engine/tails.hpp"

#include <algorithm>

namespace modelc::detail {
namespace {

using ground::Op;
using ground::Term;

/// Hill's estimate, from the samples that lie furthest from the median. There is no variance from 0.5 on, and no mean
/// from 1. It takes the lesser at two depths, since a rare component looks heavy at one.
double TailIndex(const WeightedSample& sample) {
  const auto count = static_cast<std::size_t>(4 * std::sqrt(sample.effective_samples) *
                                              static_cast<double>(sample.values.size()) / sample.effective_samples);
  if (!(sample.effective_samples >= 400) || count >= sample.values.size()) return 0;
  // In a heavy tail the furthest sample holds much of the variance, and that is quicker to see.
  constexpr double kFarDeviations = 5;
  const auto [least_value, most_value] = std::ranges::minmax(sample.values);
  if (most_value - least_value < 2 * kFarDeviations * sample.error * std::sqrt(sample.effective_samples)) return 0;
  std::vector<double> gaps = sample.values;
  const auto middle = gaps.begin() + std::ssize(gaps) / 2;
  std::ranges::nth_element(gaps, middle);
  std::ranges::transform(gaps, gaps.begin(), [median = *middle](double value) { return std::abs(value - median); });
  double least = ground::kInfinity;
  for (const std::size_t depth : {count, count / 4}) {
    std::ranges::nth_element(gaps, gaps.begin() + static_cast<std::ptrdiff_t>(depth), std::greater());
    if (gaps[depth] == 0) return 0;
    double sum = 0;
    for (std::size_t i = 0; i < depth; ++i) sum += std::log(gaps[i] / gaps[depth]);
    least = std::min(least, sum / static_cast<double>(depth));
  }
  return least;
}

/// Whether `holds` of any divisor that the terms come of, at any remove.
bool AnyDivisor(ground::Sites& sites, std::span<const Term> terms, bool (*holds)(const Term&)) {
  const std::vector<bool> ancestors = sites.AncestorsOf(terms);
  std::vector<bool> marks(sites.terms.Size());
  const auto mark = [&](const Term& term) {
    if (!term.IsKnown()) marks[term.id] = true;
  };
  std::ranges::for_each(terms, mark);
  for (std::size_t id = 0; id < ancestors.size(); ++id) {
    if (ancestors[id]) sites.all[id].ForEachInput(mark);
  }
  sites.terms.MarkParts(marks);
  for (int id = 0; id < std::ssize(marks); ++id) {
    if (marks[id] && sites.terms[id].op == Op::kDivide && sites.terms.At(id)[1].IsDiffuse() &&
        holds(sites.terms.At(id)[1]))
      return true;
  }
  return false;
}

/// Whether it comes of a Cauchy, a Student's t, or a division by what can be near zero.
bool MayFallAsPower(ground::Sites& sites, const Term& term) {
  const std::vector<bool> ancestors = sites.AncestorsOf({&term, 1});
  for (std::size_t id = 0; id < ancestors.size(); ++id) {
    if (ancestors[id] && (sites.all[id].Follows("Cauchy") || sites.all[id].Follows("StudentT"))) return true;
  }
  return AnyDivisor(sites, {&term, 1}, [](const Term& divisor) {
    return divisor.Kind() != Op::kExp && divisor.Low() <= 0 && divisor.High() >= 0;
  });
}

}  // namespace

bool DivideThroughZero(ground::Sites& sites, std::span<const Term> terms) {
  return AnyDivisor(sites, terms, [](const Term& divisor) { return divisor.Low() < 0 && divisor.High() > 0; });
}

bool LacksMoments(ground::Sites& sites, const Term& term, const WeightedSample& sample) {
  constexpr double kHeavy = 0.7;  // So that the estimate's error cannot deny a variance that exists.
  return !std::isfinite(term.High() - term.Low()) && TailIndex(sample) > kHeavy && MayFallAsPower(sites, term);
}

}  // namespace modelc::detail
