#include "modelc/runtime/herding.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "modelc/runtime/distributions/internal/linear_algebra.hpp"

namespace modelc::runtime {

// For standardised draws, the kernel x.y + c (x.y)^2 is the inner product of their first and second powers.
std::vector<std::vector<double>> Herd(std::span<const std::span<const double>> columns, std::size_t count) {
  const auto size = static_cast<int>(columns.size());
  const auto draws = static_cast<int>(std::ranges::max(columns, {}, std::ranges::size).size());
  Matrix standard(draws, size);
  for (int j = 0; j < size; ++j) {
    const std::span<const double> column = columns[j];
    const double mean = std::reduce(column.begin(), column.end()) / static_cast<double>(column.size());
    double variance = 0;
    for (const double value : column) variance += (value - mean) * (value - mean) / draws;
    for (int i = 0; i < draws && variance > 0; ++i) standard(i, j) = (column[i] - mean) / std::sqrt(variance);
  }
  const double of_squares = 0.5 / size;
  const auto kernel = [&](double product) { return product + of_squares * product * product; };
  const auto dot = [&](const Matrix& rows, int i, int k) {
    const double* const row = rows.Data() + std::ptrdiff_t{i} * size;
    return std::inner_product(row, row + size, &standard(k, 0), 0.0);
  };
  const Matrix spread = dist::Product(standard, dist::TimesTranspose(dist::Transposed(standard)));
  std::vector<double> errors(draws);  // Half of what each would add to the squared error of the sums.
  std::vector<double> means(draws);   // Of its kernel with all.
  for (int i = 0; i < draws; ++i) {
    errors[i] = kernel(dot(standard, i, i)) / 2;
    means[i] = of_squares * dot(spread, i, i) / draws;
  }

  std::vector<std::vector<double>> points(count);
  for (std::vector<double>& point : points) {
    std::ranges::transform(errors, means, errors.begin(), std::minus());
    const auto best = static_cast<int>(std::ranges::min_element(errors) - errors.begin());
    for (const std::span<const double> column : columns) point.push_back(column[best % column.size()]);
    for (int i = 0; i < draws; ++i) errors[i] += kernel(dot(standard, i, best));
  }
  return points;
}

}  // namespace modelc::runtime
