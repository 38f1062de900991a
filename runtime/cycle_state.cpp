#include "modelc/runtime/cycle_state.hpp"

#include <Eigen/Core>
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
using PlainBelief = kernel::GaussianBelief<double>;

constexpr std::size_t kCoordinatesOfPiece = 4096;

/// Relative changes below this are rounding.
constexpr double kRounding = 2e-14;

/// What is allowed for where nothing bounds the gain: discrete beliefs, and Gaussians whose prior is in the cycle.
constexpr double kUnknownGain = 1e3;

double BeyondRounding(double change, double size) { return std::abs(change) <= kRounding * size ? 0 : change; }

/// Keeps a move's square inside the range of a double, since an underflow would be taken for the program's.
double AsMove(double move) { return std::clamp(BeyondRounding(move, 1), -1e100, 1e100); }

/// A mean moves in absolute units, but in none smaller than its standard deviation or larger than 100 of them.
double PerUnit(double precision) {
  const double per_deviation = std::sqrt(precision);
  return std::clamp(1.0, per_deviation / 100, per_deviation);
}

PlainBelief Natural(const PlainBelief& belief) { return belief; }
PlainBelief Natural(const CarefulGaussianBelief& belief) {
  if (belief.pins > 0) return {belief.point, 1};
  return {belief.mean_times_precision.Value(), belief.precision.Value()};
}

std::size_t Coordinates(const Field& field) {
  if (field.format == Format::kNatural) return 2 * static_cast<std::size_t>(field.entries);
  return field.format == Format::kCarefulGaussian ? 2 : field.width;
}

/// Calls `plain(format, values, place)` for each run of stored numbers, perhaps on several threads, and
/// `careful(site, place)` for each careful site. Careful beliefs are no part of the state, since their sites update
/// them. Returns the length of the state.
template <typename Plain, typename Careful>
Index VisitState(const Cycle& cycle, const TouchedBeliefs& touched, int threads, Plain plain, Careful careful) {
  Index place = 0;
  const auto visit = [&](const Field& field, Index first_element, Index elements) {
    double* numbers = static_cast<double*>(field.data) + first_element * field.width;
    RunInPieces(threads, elements * field.width, [&](Index first, Index count) {
      plain(field.format, std::span(numbers + first, count), place + first);
    });
    place += elements * field.width;
  };
  for (const Field& field : cycle.sites) {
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

void Monitor::Start(const Cycle& cycle, const TouchedBeliefs& touched) {
  std::size_t size = 0;
  pieces_.clear();
  for (int i = 0; i < cycle.beliefs.Size(); ++i) {
    const std::size_t coordinates = Coordinates(cycle.beliefs[i]);
    const std::size_t most = 1 + kCoordinatesOfPiece / coordinates;
    for (std::size_t first = 0; first < touched[i].size(); first += most) {
      pieces_.push_back({i, first, std::min(most, touched[i].size() - first), size});
      size += pieces_.back().count * coordinates;
    }
  }
  values_.assign(size, 0);
  moves_.resize(size);
  history_.assign(size, 0);
  looks_ = 0;
  collapsed_ = -1;
  Look(cycle, touched);
}

Monitor::Movement Monitor::Look(const Cycle& cycle, const TouchedBeliefs& touched) {
  RunTasks(values_.size() > 4 * kCoordinatesOfPiece ? ThreadsOf(cycle) : 1, std::ssize(pieces_), [&](Index number) {
    Piece& piece = pieces_[number];
    LookAt(piece, cycle.beliefs[piece.field], std::span(touched[piece.field]).subspan(piece.first, piece.count),
           cycle.firsts[piece.field]);
  });
  improper_ = false;
  worst_gain_ = kUnknownGain;
  field_moves_.assign(touched.size(), 0);
  Movement movement;
  for (const Piece& piece : pieces_) {
    field_moves_[piece.field] = std::max(field_moves_[piece.field], piece.largest);
    movement.largest = std::max(movement.largest, piece.largest);
    movement.norm += piece.squares;
    worst_gain_ = std::max(worst_gain_, piece.worst_gain);
    improper_ |= piece.improper;
    if (piece.collapsed >= 0) collapsed_ = piece.collapsed;
  }
  ++looks_;
  movement.norm = std::sqrt(movement.norm);
  if (std::isnan(movement.norm)) movement.largest = movement.norm;
  return movement;
}

void Monitor::LookAt(Piece& piece, const Field& field, std::span<const int> elements, Index first_belief) {
  Piece seen{piece.field, piece.first, piece.count, piece.start, piece.start};
  if (field.format == Format::kGaussian) {
    LookAtGaussians<PlainBelief>(seen, field, elements, first_belief);
  } else if (field.format == Format::kCarefulGaussian) {
    LookAtGaussians<CarefulGaussianBelief>(seen, field, elements, first_belief);
  } else if (field.format == Format::kNatural) {
    LookAtEntries(seen, field, elements);
  } else if (field.width == 1) {
    LookAtOdds(seen, field, elements);
  } else {
    LookAtWeights(seen, field, elements);
  }
  const Eigen::Map<const Eigen::VectorXd> moves(&moves_[seen.start], static_cast<Index>(seen.next - seen.start));
  seen.squares = moves.squaredNorm();
  seen.largest = std::isnan(seen.squares) ? kernel::kInfinity : moves.lpNorm<Eigen::Infinity>();
  piece = seen;
}

template <typename Belief>
void Monitor::LookAtGaussians(Piece& piece, const Field& field, std::span<const int> elements, Index first_belief) {
  const auto* beliefs = static_cast<const Belief*>(field.data);
  for (const int element : elements) {
    const auto [location, precision] = Natural(beliefs[element]);
    LookAtGaussian(piece, location, precision, first_belief + element);
  }
}

// Each entry moves as a Gaussian with its moments would. One that is fixed, or that nothing has reached, has none.
void Monitor::LookAtEntries(Piece& piece, const Field& field, std::span<const int> elements) {
  thread_local std::vector<kernel::Moments<double>> entries;
  entries.resize(field.entries);
  for (const Index element : elements) {
    field.show(static_cast<double*>(field.data) + element * field.width, entries.data());
    for (const auto& [mean, variance] : entries) {
      const double precision = variance == 0 || variance == kernel::kInfinity ? 0 : 1 / variance;
      LookAtGaussian(piece, precision == 0 || std::isinf(mean) ? 0 : mean * precision, precision, -1);
    }
  }
}

inline void Monitor::LookAtGaussian(Piece& piece, double location, double precision, Index belief) {
  const double variance = precision == 0 ? 0 : 1 / precision;
  const double mean = location * variance;
  const double size = std::abs(precision);
  const double shift = BeyondRounding(mean - values_[piece.next], std::abs(mean)) * PerUnit(size);
  const double growth = BeyondRounding(precision - values_[piece.next + 1], size) * variance;
  moves_[piece.next] = AsMove(shift);
  moves_[piece.next + 1] = AsMove(growth);
  values_[piece.next] = mean;
  values_[piece.next + 1] = precision;
  piece.improper |= precision < 0;
  if (looks_ == 0) history_[piece.next + 1] = variance;
  piece.worst_gain = std::max(piece.worst_gain, precision * history_[piece.next + 1]);

  // Constraints that exclude each other squeeze a belief without end. One sweep may rightly squeeze it far.
  double& early = history_[piece.next];
  if (early > 0 && precision > early * (looks_ == 1 ? 1e40 : 1e12)) piece.collapsed = belief;
  if (looks_ <= 1) early = precision;
  piece.next += 2;
}

void Monitor::LookAtOdds(Piece& piece, const Field& field, std::span<const int> elements) {
  const auto* beliefs = static_cast<const double*>(field.data);
  const bool logs = field.format == Format::kLogOdds;
  for (const int element : elements) {
    const double odds = logs ? std::exp(beliefs[element]) : beliefs[element];
    const double chance = 1 / (1 + odds);
    moves_[piece.next] = AsMove(chance - values_[piece.next]);
    values_[piece.next++] = chance;
  }
}

void Monitor::LookAtWeights(Piece& piece, const Field& field, std::span<const int> elements) {
  for (const Index element : elements) {
    const std::span weights(static_cast<const double*>(field.data) + element * field.width, field.width);
    const auto linear = [&](double weight) { return field.format == Format::kLogWeights ? std::exp(weight) : weight; };
    const double scale = 1 / std::transform_reduce(weights.begin(), weights.end(), 0.0, std::plus(), linear);
    for (const double weight : weights) {
      const double chance = linear(weight) * scale;
      moves_[piece.next] = AsMove(chance - values_[piece.next]);
      values_[piece.next++] = chance;
    }
  }
}

std::size_t StateSize(const Cycle& cycle, const TouchedBeliefs& touched) {
  return VisitState(cycle, touched, 1, [](Format, std::span<double>, Index) {}, [](auto&, Index) {});
}

void SaveState(const Cycle& cycle, const TouchedBeliefs& touched, std::span<double> state) {
  VisitState(
      cycle, touched, ThreadsOf(cycle),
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

void RestoreState(const Cycle& cycle, const TouchedBeliefs& touched, std::span<const double> state) {
  VisitState(
      cycle, touched, ThreadsOf(cycle),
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
