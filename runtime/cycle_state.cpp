#include "modelc/runtime/cycle_state.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "modelc/runtime/crew.hpp"
#include "modelc/runtime/kernel/gaussian_belief.hpp"
#include "modelc/runtime/parallel.hpp"
#include "modelc/runtime/widest.hpp"

namespace modelc::runtime {
namespace {

using kernel::CarefulGaussianBelief;
using kernel::Cycle;
using kernel::Field;
using kernel::Format;
using kernel::Index;

/// Calls `plain(format, values, place)` for each run of stored numbers, perhaps on several threads, and
/// `careful(site, place)` for each careful site. Careful beliefs are no part of the state, since their sites update
/// them. Returns the length of the state.
template <typename Plain, typename Careful>
Index VisitState(const Cycle& cycle, const TouchedBeliefs& touched, StatePart part, int threads, Plain plain,
                 Careful careful) {
  Index place = 0;
  const auto visit = [&](const Field& field, Index first_element, Index elements) {
    double* numbers = static_cast<double*>(field.data) + first_element * field.width;
    RunInPieces(threads, elements * field.width, [&](Index first, Index count) {
      plain(field.format, std::span(numbers + first, count), place + first);
    });
    place += elements * field.width;
  };
  for (const Field& field : cycle.sites) {
    if (part == StatePart::kBeliefs) break;
    if (field.format != Format::kCarefulGaussian) {
      visit(field, 0, field.count);
      continue;
    }
    for (auto& site : std::span(static_cast<CarefulGaussianBelief::Site*>(field.data), field.count))
      careful(site, std::exchange(place, place + 2));
  }
  for (Index i = 0; i < cycle.beliefs.Size(); ++i) {
    const Field& field = cycle.beliefs[i];
    if (field.format == Format::kCarefulGaussian) continue;
    // Elements that follow each other make one run.
    for (auto first = touched[i].begin(); first != touched[i].end();) {
      auto last = std::adjacent_find(first, touched[i].end(), [](int a, int b) { return b != a + 1; });
      if (last != touched[i].end()) ++last;
      visit(field, *first, last - first);
      first = last;
    }
  }
  return place;
}

bool IsLinearWeight(Format format) { return format == Format::kOdds || format == Format::kWeights; }

using Run = kernel::Pack<8>;

void TakeLogs(std::span<const double> weights, double* logs) {
  std::size_t i = 0;
  if (weights.size() >= kernel::kLanes<Run>) {
    WithWidest([&] {
      for (; i + kernel::kLanes<Run> <= weights.size(); i += kernel::kLanes<Run>)
        kernel::StorePack(logs + i, kernel::Log(kernel::LoadPack<Run>(&weights[i])));
    });
  }
  for (; i < weights.size(); ++i) logs[i] = weights[i] == 0 ? -kernel::kInfinity : std::log(weights[i]);
}

/// A weight whose log is not finite stays as it is.
void TakeExps(const double* logs, std::span<double> weights) {
  std::size_t i = 0;
  if (weights.size() >= kernel::kLanes<Run>) {
    WithWidest([&] {
      for (; i + kernel::kLanes<Run> <= weights.size(); i += kernel::kLanes<Run>) {
        const Run log = kernel::LoadPack<Run>(logs + i);
        const auto is_finite = kernel::Abs(log) < kernel::kInfinity;
        const Run safe = kernel::Select<Run>(is_finite, log, 0);
        if (kernel::Any(kernel::Abs(safe) > 700)) break;
        kernel::StorePack(&weights[i],
                          kernel::Select<Run>(is_finite, kernel::Exp(safe), kernel::LoadPack<Run>(&weights[i])));
      }
    });
  }
  for (; i < weights.size(); ++i) {
    if (std::isfinite(logs[i])) weights[i] = std::exp(logs[i]);
  }
}

}  // namespace

TouchedBeliefs AllOf(const Cycle& cycle) {
  TouchedBeliefs all;
  for (const Field& field : cycle.beliefs) {
    std::vector<int>& elements = all.emplace_back(field.count);
    std::iota(elements.begin(), elements.end(), 0);
  }
  return all;
}

bool Has(const Cycle& cycle, Format format) { return std::ranges::count(cycle.beliefs, format, &Field::format) > 0; }

bool HasInterchangeableStates(const Field& field) {
  const auto* numbers = static_cast<const double*>(field.data);
  const bool logs = field.format == Format::kLogOdds || field.format == Format::kLogWeights;
  const auto log = [&](Index i) { return logs ? numbers[i] : std::log(numbers[i]); };
  for (int state = 0; state < std::max(field.width - 1, 1); ++state) {
    double first = 0;
    Index alike = 0;
    for (Index i = state; i < field.count * field.width && alike >= 0; i += field.width) {
      const double log_odds = field.width == 1 ? log(i) : log(i + 1) - log(i);
      if (!std::isfinite(log_odds)) continue;
      if (alike == 0) first = log_odds;
      alike = std::abs(log_odds - first) < 1e-9 ? alike + 1 : -1;
    }
    if (alike > 1) return true;
  }
  return false;
}

std::size_t StateSize(const Cycle& cycle, const TouchedBeliefs& touched, StatePart part) {
  return VisitState(cycle, touched, part, 1, [](Format, std::span<double>, Index) {}, [](auto&, Index) {});
}

void SaveState(const Cycle& cycle, const TouchedBeliefs& touched, std::span<double> state, StatePart part) {
  VisitState(
      cycle, touched, part, ThreadsOf(cycle),
      [&](Format format, std::span<double> values, Index place) {
        if (IsLinearWeight(format)) {
          TakeLogs(values, state.data() + place);
        } else {
          std::ranges::copy(values, state.data() + place);
        }
      },
      [&](const CarefulGaussianBelief::Site& site, Index place) {
        state[place] = site.soft.mean_times_precision;
        state[place + 1] = site.soft.precision;
      });
}

void RestoreState(const Cycle& cycle, const TouchedBeliefs& touched, std::span<const double> state, StatePart part) {
  VisitState(
      cycle, touched, part, ThreadsOf(cycle),
      [&](Format format, std::span<double> values, Index place) {
        const double* in = state.data() + place;
        if (format == Format::kGaussian || format == Format::kNatural) {
          std::copy_n(in, values.size(), values.begin());
        } else if (IsLinearWeight(format)) {
          TakeExps(in, values);
        } else {
          for (std::size_t i = 0; i < values.size(); ++i) {
            if (std::isfinite(in[i])) values[i] = in[i];
          }
        }
      },
      [&](CarefulGaussianBelief::Site& site, Index place) {
        if (site.belief == nullptr || site.pins) return;
        site.belief->Add(site, -1);
        site.soft = {state[place], state[place + 1]};
        site.belief->Add(site, 1);
      });
}

}  // namespace modelc::runtime
