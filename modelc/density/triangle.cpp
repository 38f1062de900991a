#include "modelc/density/triangle.hpp"

#include <algorithm>

namespace modelc::density {
namespace {

using ground::Term;

constexpr int kNoColumn = -1;

}  // namespace

Triangle::Triangle(std::vector<Row> priors)
    : pivots_(std::move(priors)), is_added_(pivots_.size()), squares_(pivots_.size()) {}

bool Triangle::Add(std::vector<Row> rows, std::size_t most) {
  most_ = most;
  // A row then passes only the few pivots that those before it have needed.
  std::vector<std::pair<int, std::size_t>> order(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) order[i] = {rows[i].multiples.begin()->first, i};
  std::ranges::sort(order);
  for (const auto& [column, i] : order) Rotate(std::move(rows[i]), kNoColumn);
  for (int column = 0; column < std::ssize(pivots_); ++column) AddPrior(column);
  return work_ <= most;
}

void Triangle::AddPrior(int column) {
  if (is_added_[column]) return;
  is_added_[column] = true;
  Rotate(std::move(pivots_[column]), column);
}

void Triangle::Rotate(Row row, int own) {
  for (const auto& [column, multiple] : row.multiples) AddPrior(column);
  while (work_ <= most_) {
    const auto [column, multiple] = *row.multiples.begin();
    row.multiples.erase(row.multiples.begin());
    Row& pivot = pivots_[column];
    if (column == own) {
      for (auto& [later, entry] : row.multiples) entry = entry / multiple;
      pivot = {std::move(row.multiples), row.constant / multiple, row.weight * (multiple * multiple)};
      return;
    }
    const Term pull = row.weight * multiple;
    const Term weight = pivot.weight + pull * multiple;
    const Term gain = pull / weight;
    row.weight = row.weight * (pivot.weight / weight);
    pivot.weight = weight;
    // The pivot moves by a multiple of what is left of the row.
    const auto rotate = [&](Term& of_row, Term& of_pivot) {
      of_row = of_row - multiple * of_pivot;
      of_pivot = of_pivot + gain * of_row;
      ++work_;
    };
    for (const auto& [later, entry] : pivot.multiples) row.multiples.try_emplace(later);
    for (auto& [later, entry] : row.multiples) rotate(entry, pivot.multiples[later]);
    rotate(row.constant, pivot.constant);
    if (!row.multiples.empty()) continue;
    squares_[column] = squares_[column] + row.weight * (row.constant * row.constant);
    return;
  }
}

Term Triangle::LogIntegral() const {
  constexpr int kMostInRow = 16;
  // Each unknown joins the summand of the next one that it reads, so that a small group is computed in one row.
  std::vector<std::pair<Term, int>> summands(pivots_.size());
  Term total = 0.5 * kernel::kLogTwoPi * static_cast<double>(pivots_.size());
  for (std::size_t column = 0; column < pivots_.size(); ++column) {
    const Row& pivot = pivots_[column];
    auto [sum, count] = summands[column];
    sum = sum + squares_[column] + Log(pivot.weight);
    if (++count < kMostInRow && !pivot.multiples.empty()) {
      auto& [next_sum, next_count] = summands[pivot.multiples.begin()->first];
      next_sum = next_sum + sum;
      next_count += count;
    } else {
      sum = -0.5 * sum;
      total = total + (sum > -ground::kInfinity).Choose(sum, -ground::kInfinity);
    }
  }
  return total;
}

}  // namespace modelc::density
