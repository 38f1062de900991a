#pragma once

// What the source that `modelc export` writes is built on. Users name only `csoft::Integer`.

#include <utility>
#include <variant>
#include <vector>

#include "modelc/csoft_program.hpp"
#include "modelc/exported.hpp"

namespace modelc::csoft {

/// The posterior of an integer, which may be negative.
struct Integer {
  int lowest = 0;
  Discrete above_lowest;

  /// The probability of that value.
  double operator[](int value) const {
    return value >= lowest && value < lowest + above_lowest.Size() ? above_lowest[value - lowest] : 0;
  }
  double Mean() const { return lowest + above_lowest.Mean(); }
  double Variance() const { return above_lowest.Variance(); }
  int Mode() const { return lowest + above_lowest.Mode(); }
};

}  // namespace modelc::csoft

namespace modelc::detail {

/// What tells the series of one `infer` from another's.
struct SeriesKey {
  std::string_view name;
  int line;
  int column;
  int rank;
  std::size_t family;  ///< The position of its type in `Series::posteriors`.

  static SeriesKey Of(const csoft::Series& series) {
    return {series.name, series.where.line, series.where.column, static_cast<int>(series.names.size()),
            series.posteriors.index()};
  }
  bool operator==(const SeriesKey&) const = default;
};

/// The series that make up one field. A loop that is no plate gives one for each turn.
using Calls = std::vector<csoft::Series>;
std::vector<Calls> GroupCalls(std::vector<csoft::Series> results);

/// A Csoft model, restored from exported source.
class ExportedCsoft {
 public:
  /// Throws ExportError if the source is from another release.
  ExportedCsoft(const Linked& linked, EngineOptions options, Location where);

  /// Returns the calls for each key. Throws ExportError if the data leads to other calls of `infer`.
  std::vector<Calls> Run(const csoft::Inputs& inputs, const std::vector<SeriesKey>& keys, Location where);
  const InferenceReport& Report() const { return report_; }

 private:
  const Linked* linked_;
  EngineOptions options_;
  csoft::Program program_;
  InferenceReport report_;
  bool unfinished_ = false;
};

/// The innermost vector of `rows` at these indices, which is made if need be.
template <int kRank, typename Rows>
auto& InnermostRow(Rows& rows, const int* indices) {
  if constexpr (kRank == 1) {
    return rows;
  } else {
    if (std::cmp_less_equal(rows.size(), *indices)) rows.resize(*indices + 1);
    return InnermostRow<kRank - 1>(rows.at(*indices), indices + 1);
  }
}

/// Moves the posteriors out of a series.
template <typename Posterior>
std::vector<Posterior> TakePosteriors(csoft::Series& series) {
  if constexpr (std::is_same_v<Posterior, csoft::Integer>) {
    auto& states = std::get<std::vector<Discrete>>(series.posteriors);
    std::vector<Posterior> all;
    all.reserve(states.size());
    for (Discrete& one : states) all.push_back({series.lowest, std::move(one)});
    return all;
  } else {
    return std::get<std::vector<Posterior>>(std::move(series.posteriors));
  }
}

template <typename Posterior, int kRank>
Nested<Posterior, kRank> Unpack(Calls& calls) {
  if constexpr (kRank == 0) {
    return TakePosteriors<Posterior>(calls.at(0)).at(0);
  } else {
    if constexpr (kRank == 1) {
      if (calls.size() == 1) return TakePosteriors<Posterior>(calls[0]);
    }
    Nested<Posterior, kRank> rows;
    for (csoft::Series& series : calls) {
      std::size_t first = 0;
      for (Posterior& posterior : TakePosteriors<Posterior>(series)) {
        InnermostRow<kRank>(rows, series.indices.data() + first).push_back(std::move(posterior));
        first += kRank > 1 ? kRank : 0;
      }
    }
    return rows;
  }
}

}  // namespace modelc::detail
