// Lays the series of a run out as rows, in the order in which the program would have called `infer`.

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "modelc/csoft_program.hpp"

namespace modelc::csoft {
namespace {

class RowWalk {
 public:
  RowWalk(std::span<const Series> results, const std::function<void(const Row&)>& visit)
      : results_(results), visit_(visit), next_(results.size()) {}

  /// Visits what the series from `first` to `end` gave in the current turn of the loops in `turns_`.
  void VisitTurn(std::size_t first, std::size_t end) {
    for (std::size_t last = first; first < end; first = last) {
      ++last;
      while (last < end && results_[last].shared_loops > std::ssize(turns_)) ++last;
      if (last == first + 1) {
        while (IsDue(first)) VisitNext(first);
      } else {
        VisitLoop(first, last);
      }
    }
  }

 private:
  /// The series share one more loop. A turn of it may lack some of them.
  void VisitLoop(std::size_t first, std::size_t end) {
    while (true) {
      std::optional<int> turn;
      for (std::size_t series = first; series < end; ++series) {
        if (!IsDue(series)) continue;
        const int index = NextIndex(series, turns_.size());
        turn = std::min(turn.value_or(index), index);
      }
      if (!turn) return;
      turns_.push_back(*turn);
      VisitTurn(first, end);
      turns_.pop_back();
    }
  }

  int NextIndex(std::size_t series, std::size_t depth) const {
    const Series& one = results_[series];
    return one.indices.empty() ? static_cast<int>(next_[series])
                               : one.indices[next_[series] * one.names.size() + depth];
  }

  bool IsDue(std::size_t series) const {
    if (next_[series] == std::visit([](const auto& all) { return all.size(); }, results_[series].posteriors))
      return false;
    for (std::size_t depth = 0; depth < turns_.size(); ++depth) {
      if (NextIndex(series, depth) != turns_[depth]) return false;
    }
    return true;
  }

  void VisitNext(std::size_t series) {
    const Series& one = results_[series];
    index_.resize(one.names.size());
    for (std::size_t depth = 0; depth < index_.size(); ++depth) {
      const int index = NextIndex(series, depth);
      const Names& names = one.names[depth];
      index_[depth] = names && index >= 0 && index < std::ssize(*names) ? (*names)[index] : std::to_string(index);
    }
    sample_ = one.samples.empty() ? nullptr : &one.samples[next_[series]];
    std::visit([&](const auto& all) { VisitPosterior(one, all[next_[series]], next_[series]); }, one.posteriors);
    ++next_[series];
  }

  void VisitPosterior(const Series& series, const Discrete& posterior, std::size_t /*position*/) {
    visit_({series, index_, series.lowest + posterior.Mean(), posterior.Variance(), &posterior, sample_});
  }

  template <typename Distribution>
  void VisitPosterior(const Series& series, const Distribution& posterior, std::size_t position) {
    VisitEntries(series, posterior.Mean(), series.VarianceOf(posterior, position));
  }

  void VisitEntries(const Series& series, double mean, double variance) {
    visit_({series, index_, mean, variance, nullptr, sample_});
  }

  void VisitEntries(const Series& series, const Vector& means, const Vector& variances) {
    for (int i = 0; i < means.Size(); ++i) {
      index_.push_back(std::to_string(i));
      VisitEntries(series, means[i], variances[i]);
      index_.pop_back();
    }
  }

  void VisitEntries(const Series& series, const Matrix& means, const Matrix& variances) {
    for (int row = 0; row < means.Rows(); ++row) {
      for (int column = 0; column < means.Columns(); ++column) {
        index_.insert(index_.end(), {std::to_string(row), std::to_string(column)});
        VisitEntries(series, means(row, column), variances(row, column));
        index_.resize(index_.size() - 2);
      }
    }
  }

  std::span<const Series> results_;
  const std::function<void(const Row&)>& visit_;
  std::vector<std::size_t> next_;  // For each series, its first posterior that has not been visited.
  std::vector<int> turns_;
  std::vector<std::string> index_;
  const WeightedSample* sample_ = nullptr;
};

}  // namespace

void ForEachRow(std::span<const Series> results, const std::function<void(const Row&)>& visit) {
  RowWalk(results, visit).VisitTurn(0, results.size());
}

}  // namespace modelc::csoft
