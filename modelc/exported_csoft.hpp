#pragma once

// What the source that `modelc export` writes is built on. Users name only `csoft::Integer`.

#include <optional>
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

/// A Csoft model, restored from exported source.
class ExportedCsoft {
 public:
  /// Throws ExportError if the source is from another release.
  ExportedCsoft(const Linked& linked, EngineOptions options, Location where);

  /// Returns a series for each key, or nothing for a loop that has no turn. Throws ExportError if the data leads to
  /// other calls of `infer`.
  std::vector<std::optional<csoft::Series>> Run(const csoft::Inputs& inputs, const std::vector<SeriesKey>& keys,
                                                Location where);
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
template <typename Posterior, int kRank>
Nested<Posterior, kRank> Unpack(std::optional<csoft::Series>& series) {
  if (!series) return {};
  std::vector<Posterior> flat;
  if constexpr (std::is_same_v<Posterior, csoft::Integer>) {
    for (Discrete& one : std::get<std::vector<Discrete>>(series->posteriors))
      flat.push_back({series->lowest, std::move(one)});
  } else {
    flat = std::get<std::vector<Posterior>>(std::move(series->posteriors));
  }
  if constexpr (kRank == 0) {
    return std::move(flat.at(0));
  } else if constexpr (kRank == 1) {
    return flat;
  } else {
    Nested<Posterior, kRank> rows;
    for (std::size_t i = 0; i < flat.size(); ++i)
      InnermostRow<kRank>(rows, &series->indices[i * kRank]).push_back(std::move(flat[i]));
    return rows;
  }
}

}  // namespace modelc::detail
