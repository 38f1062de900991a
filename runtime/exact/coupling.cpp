// With the precision scaled to I - R, a variance is the sum of the closed walks in R. Messages count those that go out
// and back along each square. The rest are those that return by another square, which are summed, and the longer ones,
// which random probes estimate.

#include "modelc/runtime/exact/coupling.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "modelc/runtime/distributions/rng.hpp"
#include "modelc/runtime/widest.hpp"

namespace modelc::runtime {
namespace {

constexpr double kMostError = 0.05;
constexpr std::size_t kProbes = 16;
using Probes = std::array<float, kProbes>;

struct Links {
  std::vector<Index> starts;
  std::vector<std::pair<int, float>> all;  ///< For each place, the others and their entries of R.
};

Links LinksOf(const Squares& squares, int places) {
  const Lists& forms = squares.places;
  Links links{std::vector<Index>(places + 2)};
  std::vector<double> scales(places);
  for (int number = 0; number < forms.Size(); ++number) {
    for (Index i = forms.starts[number]; i < forms.starts[number + 1]; ++i) {
      links.starts[forms.numbers[i] + 2] += std::ssize(forms[number]) - 1;
      scales[forms.numbers[i]] += squares.weights[number].precision * std::pow(squares.coefficients[i], 2);
    }
  }
  for (double& scale : scales) scale = 1 / std::sqrt(scale);
  std::partial_sum(links.starts.begin(), links.starts.end(), links.starts.begin());
  links.all.resize(links.starts.back());
  const auto load = [&](Index i) { return squares.coefficients[i] * scales[forms.numbers[i]]; };
  for (int number = 0; number < forms.Size(); ++number) {
    for (Index i = forms.starts[number]; i < forms.starts[number + 1]; ++i) {
      for (Index j = forms.starts[number]; j < forms.starts[number + 1]; ++j) {
        if (i != j)
          links.all[links.starts[forms.numbers[i] + 1]++] = {
              forms.numbers[j], static_cast<float>(-squares.weights[number].precision * load(i) * load(j))};
      }
    }
  }
  return links;
}

}  // namespace

bool IsWeaklyCoupled(const Squares& squares) {
  constexpr int kSteps = 12;
  const Lists& forms = squares.places;
  double pairs = 0;
  for (int number = 0; number < forms.Size(); ++number) pairs += std::pow(forms[number].size(), 2);
  if (forms.numbers.empty() || pairs > 6 * static_cast<double>(forms.numbers.size())) return false;
  const int places = std::ranges::max(forms.numbers) + 1;
  const Links links = LinksOf(squares, places);
  const auto links_of = [&](int place) {
    return std::span(links.all.data() + links.starts[place], links.all.data() + links.starts[place + 1]);
  };

  std::vector<double> errors(places);
  std::vector<float> merged(places);
  for (int place = 0; place < places; ++place) {
    for (const auto& [other, entry] : links_of(place)) {
      errors[place] += 2 * entry * merged[other];
      merged[other] += entry;
    }
    for (const auto& [other, entry] : links_of(place)) merged[other] = 0;
    errors[place] = std::abs(errors[place]);
  }

  Rng rng(0);
  std::vector<Probes> probes(places);
  std::vector<Probes> next(places);
  for (Probes& own : probes)
    std::ranges::generate(own, [bits = rng()]() mutable { return ((bits >>= 1U) & 1U) != 0 ? 1.F : -1.F; });
  std::vector<double> latest(places);
  double total = 0;
  double rate = 0;
  for (int step = 1; step <= kSteps; ++step) {
    WithWidest([&] {
      for (int place = 0; place < places; ++place) {
        Probes sum{};
        for (const auto& [other, entry] : links_of(place)) {
          for (std::size_t k = 0; k < kProbes; ++k) sum[k] += entry * probes[other][k];
        }
        next[place] = sum;
        // The walks of twice this length, and as much again for those of odd length.
        latest[place] = 2.0 * std::inner_product(sum.begin(), sum.end(), sum.begin(), 0.F) / kProbes;
      }
    });
    probes.swap(next);
    const double before = std::exchange(total, std::reduce(latest.begin(), latest.end()));
    if (step == 1) continue;
    rate = total > 1e-12 ? total / before : 0;
    const double times = step < kSteps ? 1 : 1 / (1 - rate);
    for (int place = 0; place < places; ++place) {
      errors[place] += times * latest[place];
      if (!(errors[place] <= kMostError)) return false;
    }
  }
  return rate < 0.99;
}

}  // namespace modelc::runtime
