#include "modelc/runtime/monitor.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numeric>

#include "modelc/runtime/crew.hpp"
#include "modelc/runtime/kernel/gaussian_belief.hpp"
#include "modelc/runtime/parallel.hpp"
#include "modelc/runtime/widest.hpp"

namespace modelc::runtime {
namespace {

using kernel::Abs;
using kernel::Any;
using kernel::CarefulGaussianBelief;
using kernel::Cycle;
using kernel::Field;
using kernel::Format;
using kernel::Index;
using kernel::LoadPack;
using kernel::Max;
using kernel::Min;
using kernel::Select;
using kernel::StorePack;
using PlainBelief = kernel::GaussianBelief<double>;

constexpr std::size_t kCoordinatesOfPiece = 4096;

/// Relative changes below this are rounding.
constexpr double kRounding = 2e-14;

/// What is allowed for where nothing bounds the gain: discrete beliefs, and Gaussians whose prior is in the cycle.
constexpr double kUnknownGain = 1e3;

template <typename T>
MODELC_INLINE T BeyondRounding(T change, T size) {
  return Select<T>(Abs(change) <= kRounding * size, 0, change);
}

/// Keeps a move's square inside the range of a double, since an underflow would be taken for the program's.
template <typename T>
MODELC_INLINE T AsMove(T move) {
  return Min(Max(BeyondRounding(move, kernel::Splat<T>(1)), -1e100), 1e100);
}

/// A mean moves in absolute units, but in none smaller than its standard deviation or larger than 100 of them.
template <typename T>
MODELC_INLINE T PerUnit(T precision) {
  const T per_deviation = kernel::Sqrt(precision);
  return Min(Max(0.01 * per_deviation, 1), per_deviation);
}

/// Calls `step<T>(i)` so that the lanes of `T` from `i` on cover each number below `count` once.
template <typename Step>
void InPacks(std::size_t count, const Step& step) {
  constexpr int kWidth = 4;
  const std::size_t whole = count - count % kWidth;
  if (whole > 0) {
    WithWidest([&] {
      for (std::size_t i = 0; i < whole; i += kWidth) step.template operator()<kernel::Pack<kWidth>>(i);
    });
  }
  for (std::size_t i = whole; i < count; ++i) step.template operator()<double>(i);
}

PlainBelief Natural(const PlainBelief& belief) { return belief; }
PlainBelief Natural(const CarefulGaussianBelief& belief) {
  if (belief.pins > 0) return {belief.point, 1};
  return {belief.mean_times_precision.Value(), belief.precision.Value()};
}

/// Lists all the means times precisions, and then all the precisions.
template <typename Belief>
void ReadGaussians(const Field& field, std::span<const int> elements, double* out) {
  for (const int element : elements) {
    const auto [location, precision] = Natural(static_cast<const Belief*>(field.data)[element]);
    out[elements.size()] = precision;
    *out++ = location;
  }
}

/// The same for a Gaussian with the moments of each entry. One that is fixed, or that nothing has reached, is flat.
void ReadEntries(const Field& field, std::span<const int> elements, double* out) {
  thread_local std::vector<kernel::Moments<double>> entries;
  entries.resize(field.entries);
  for (const Index element : elements) {
    field.show(static_cast<double*>(field.data) + element * field.width, entries.data());
    for (const auto& [mean, variance] : entries) {
      const double precision = variance == 0 || variance == kernel::kInfinity ? 0 : 1 / variance;
      out[elements.size() * entries.size()] = precision;
      *out++ = precision == 0 || std::isinf(mean) ? 0 : mean * precision;
    }
  }
}

std::size_t Coordinates(const Field& field) {
  if (field.format == Format::kNatural) return 2 * static_cast<std::size_t>(field.entries);
  return field.format == Format::kCarefulGaussian ? 2 : field.width;
}

}  // namespace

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
  values_.resize(size);
  moves_.resize(size);
  history_.resize(size);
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
  double shift = 0;
  for (const Piece& piece : pieces_) {
    shift = (piece.first == 0 ? 0 : shift) + piece.shift;
    if (const std::size_t count = touched[piece.field].size(); piece.first + piece.count == count)
      movement.drift = std::max(movement.drift, std::abs(shift) / static_cast<double>(count));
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
  Piece seen{piece.field, piece.first, piece.count, piece.start};
  const std::size_t size = piece.count * Coordinates(field);
  if (looks_ == 0) {
    std::fill_n(&values_[seen.start], size, 0);
    std::fill_n(&history_[seen.start], size, 0);
  }
  if (field.format == Format::kGaussian || field.format == Format::kCarefulGaussian) {
    (field.format == Format::kGaussian ? ReadGaussians<PlainBelief>
                                       : ReadGaussians<CarefulGaussianBelief>)(field, elements, &moves_[seen.start]);
    LookAtGaussians(seen, size / 2);
    seen.shift = std::reduce(&moves_[seen.start], &moves_[seen.start] + piece.count);
    if (seen.collapsed >= 0) seen.collapsed = first_belief + elements[seen.collapsed];
  } else if (field.format == Format::kNatural) {
    ReadEntries(field, elements, &moves_[seen.start]);
    LookAtGaussians(seen, size / 2);
    seen.collapsed = -1;
  } else if (field.width == 1) {
    LookAtOdds(seen, field, elements);
  } else {
    LookAtWeights(seen, field, elements);
  }
  const Eigen::Map<const Eigen::VectorXd> moves(&moves_[seen.start], static_cast<Index>(size));
  seen.squares = moves.squaredNorm();
  seen.largest = std::isnan(seen.squares) ? kernel::kInfinity : moves.lpNorm<Eigen::Infinity>();
  piece = seen;
}

void Monitor::LookAtGaussians(Piece& piece, std::size_t count) {
  double* const moves = &moves_[piece.start];
  double* const values = &values_[piece.start];
  double* const history = &history_[piece.start];
  const int looks = looks_;
  InPacks(count, [&]<typename T>(std::size_t i) __attribute__((always_inline)) {
    const std::size_t j = count + i;
    const T precision = LoadPack<T>(moves + j);
    const T variance = Select<T>(precision == 0, 0, 1 / Select<T>(precision == 0, 1, precision));
    const T mean = LoadPack<T>(moves + i) * variance;
    const T size = Abs(precision);
    StorePack(moves + i, AsMove(BeyondRounding(mean - LoadPack<T>(values + i), Abs(mean)) * PerUnit(size)));
    StorePack(moves + j, AsMove(BeyondRounding(precision - LoadPack<T>(values + j), size) * variance));
    StorePack(values + i, mean);
    StorePack(values + j, precision);
    if (looks == 0) StorePack(history + j, variance);

    // Constraints that exclude each other squeeze a belief without end. One sweep may rightly squeeze it far.
    const T early = LoadPack<T>(history + i);
    const T squeezed = Select<T>(early > 0, precision - early * (looks == 1 ? 1e40 : 1e12), 0);
    const T gain = precision * LoadPack<T>(history + j);
    if (looks <= 1) StorePack(history + i, precision);
    if (!Any(precision < 0 || gain > piece.worst_gain || squeezed > 0)) return;
    for (int lane = 0; lane < kernel::kLanes<T>; ++lane) {
      piece.improper |= kernel::Lane(precision, lane) < 0;
      piece.worst_gain = std::max(piece.worst_gain, kernel::Lane(gain, lane));
      if (kernel::Lane(squeezed, lane) > 0) piece.collapsed = static_cast<Index>(i) + lane;
    }
  });
}

void Monitor::LookAtOdds(Piece& piece, const Field& field, std::span<const int> elements) {
  const auto* beliefs = static_cast<const double*>(field.data);
  double* const moves = &moves_[piece.start];
  double* const values = &values_[piece.start];
  const bool logs = field.format == Format::kLogOdds;
  std::ranges::transform(elements, moves,
                         [&](int element) { return logs ? std::exp(beliefs[element]) : beliefs[element]; });
  InPacks(elements.size(), [&]<typename T>(std::size_t i) __attribute__((always_inline)) {
    const T chance = 1 / (1 + LoadPack<T>(moves + i));
    StorePack(moves + i, AsMove(chance - LoadPack<T>(values + i)));
    StorePack(values + i, chance);
  });
}

void Monitor::LookAtWeights(Piece& piece, const Field& field, std::span<const int> elements) {
  std::size_t next = piece.start;
  for (const Index element : elements) {
    const std::span weights(static_cast<const double*>(field.data) + element * field.width, field.width);
    const auto linear = [&](double weight) { return field.format == Format::kLogWeights ? std::exp(weight) : weight; };
    const double scale = 1 / std::transform_reduce(weights.begin(), weights.end(), 0.0, std::plus(), linear);
    for (const double weight : weights) {
      const double chance = linear(weight) * scale;
      moves_[next] = AsMove(chance - values_[next]);
      values_[next++] = chance;
    }
  }
}

}  // namespace modelc::runtime
