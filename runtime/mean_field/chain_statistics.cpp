#include "modelc/runtime/mean_field/chain_statistics.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace modelc::runtime {

ChainStatistics::ChainStatistics(std::size_t quantities, int batch_length, int group)
    : batch_length_(batch_length),
      group_(group),
      origin_(quantities),
      batch_(quantities),
      half_(quantities),
      sum_(quantities),
      squares_(quantities),
      batch_squares_(quantities),
      half_squares_(quantities),
      products_(quantities * group) {}

void ChainStatistics::SetOrigin(const double* draw, int entries, int stride) {
  for (std::size_t first = 0; first < origin_.size(); first += entries, draw += stride)
    std::copy_n(draw, entries, &origin_[first]);
  has_origin_ = true;
}

void ChainStatistics::Add(const double* draw, int entries, int stride) {
  if (!has_origin_) SetOrigin(draw, entries, stride);
  for (std::size_t first = 0; first < origin_.size(); first += entries, draw += stride) {
    for (int i = 0; i < entries; ++i) {
      const double gap = draw[i] - origin_[first + i];
      batch_[first + i] += gap;
      squares_[first + i] += gap * gap;
      for (int j = 0; j < group_; ++j) products_[(first + i) * group_ + j] += gap * (draw[j] - origin_[first + j]);
    }
  }
  count_ = static_cast<double>(++draws_);
  if (draws_ % batch_length_ != 0) return;
  const std::size_t half_length = std::size_t{kBatches} / 2 * batch_length_;
  for (std::size_t i = 0; i < origin_.size(); ++i) {
    const double batch = std::exchange(batch_[i], 0);
    sum_[i] += batch;
    half_[i] += batch;
    batch_squares_[i] += std::pow(batch / batch_length_, 2);
    if (draws_ % half_length == 0)
      half_squares_[i] += std::pow(std::exchange(half_[i], 0) / static_cast<double>(half_length), 2);
  }
}

void ChainStatistics::Join(const ChainStatistics& other) {
  for (const auto sums : {&ChainStatistics::sum_, &ChainStatistics::squares_, &ChainStatistics::batch_squares_,
                          &ChainStatistics::half_squares_, &ChainStatistics::products_})
    std::ranges::transform(this->*sums, other.*sums, (this->*sums).begin(), std::plus());
  count_ = static_cast<double>(draws_ += other.draws_);
}

/// The sample variance of `count` means whose squares have this sum.
double ChainStatistics::Spread(double squares, double count, std::size_t i) const {
  return std::max(0.0, squares - count * std::pow(sum_[i] / count_, 2)) / (count - 1);
}

double ChainStatistics::Variance(std::size_t i) const { return Spread(squares_[i], count_, i); }

double ChainStatistics::Covariance(std::size_t i, int j) const {
  return (products_[i * group_ + j] - sum_[i] * sum_[i - i % group_ + j] / count_) / (count_ - 1);
}

double ChainStatistics::EffectiveSamples(std::size_t i) const {
  const double batches = count_ / batch_length_;
  if (Variance(i) == 0) return std::numeric_limits<double>::infinity();
  return std::min(count_, batches * Variance(i) / Spread(batch_squares_[i], batches, i));
}

double ChainStatistics::RHat(std::size_t i) const {
  if (Variance(i) == 0) return 1;
  const double length = 0.5 * kBatches * batch_length_;
  const double halves = count_ / length;
  const double between = Spread(half_squares_[i], halves, i);
  const double within = std::max(0.0, squares_[i] / halves - length * half_squares_[i] / halves) / (length - 1);
  return std::sqrt((length - 1) / length + between / within);
}

}  // namespace modelc::runtime
