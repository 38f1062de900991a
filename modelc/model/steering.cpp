#include "modelc/model/steering.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace modelc::detail {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kRounding = 1e-11;
/// A slow mode hides under fast ones until they die out. So training goes on until one with 1 / (1 - rate) as large as
/// this could hide no more than the tolerance, and then for the worst gain as long as the steps shrink.
constexpr double kHiddenGain = 1000;
constexpr double kHistoryBytes = 1 << 30;
constexpr int kLeastDepth = 3;
constexpr int kMostDepth = 30;
constexpr double kLeastShare = 1.0 / 64;
/// So many rounds without a smaller step mean that the rounds go in circles, or have come down to noise.
constexpr int kPatience = 20;

}  // namespace

double LargestOf(std::span<const double> moves, const Ranks& ranks) {
  double largest = 0;
  for (const double move : moves) largest = std::isnan(move) ? kInfinity : std::max(largest, std::abs(move));
  return ranks.Max(largest);
}

Steering::Steering(const Ranks& ranks, std::size_t size)
    : ranks_(ranks),
      depth_(static_cast<int>(std::min<double>(
          kHistoryBytes / (2 * sizeof(double) * ranks.Max(static_cast<double>(size)) + 1), kMostDepth))) {}

bool Steering::IsNear(std::vector<double> moves, double step, double worst_gain, double tolerance) {
  moves_.resize(moves.size());
  std::array products{std::inner_product(moves.begin(), moves.end(), moves.begin(), 0.0),
                      std::inner_product(moves.begin(), moves.end(), moves_.begin(), 0.0)};
  ranks_.AddUp(products);
  moves_ = std::move(moves);
  const double norm = std::sqrt(products[0]);
  // The first step, from the prior, says nothing of the rate. One rate can be lucky, so the slower of two counts.
  const double rate = ++rounds_ > 2 && std::isfinite(norm) ? norm / norm_ : 1;
  const double slower = std::max(rate, rate_);
  step_ = step;
  norm_ = norm;
  rate_ = rate;
  if (norm < least_norm_) {
    least_norm_ = norm;
    least_round_ = rounds_;
  }
  const int idle = rounds_ - least_round_;

  // Small steps that go up and down, and no longer shrink, are the errors of the engine's own iteration.
  const bool noise = idle > (extrapolates_ ? kPatience / 2 : 3) && rate <= 1 && slower >= 1 && step <= tolerance / 10;
  if (step <= kRounding || noise) {
    distance_ = step;
    return true;
  }
  const double gain = extrapolates_ ? lessons.gain : slower < 1 ? std::max(lessons.gain, 1 / (1 - slower)) : kInfinity;
  distance_ = step * gain;
  if (distance_ <= tolerance && step * kHiddenGain <= tolerance && (step * worst_gain <= tolerance || idle > 1))
    return true;

  // Growing steps in one direction are an escape from an unstable fixed point, to which mixing would lead back.
  const bool swings = rounds_ > 2 && products[1] < 0;
  if (depth_ >= kLeastDepth && (slower < 1 || swings)) extrapolates_ = true;
  if ((idle > kPatience || !(norm <= 30 * least_norm_)) && (extrapolates_ || swings)) {
    lessons.share = std::max(lessons.share / 2, kLeastShare);
    has_history_ = extrapolates_ = false;
    least_norm_ = norm;
    least_round_ = rounds_;
  }
  return false;
}

void Steering::Mark(std::span<const double> messages) {
  if (ranks_.Count() > 1 || rounds_ > 1 || lessons.share < 1) before_.assign(messages.begin(), messages.end());
}

void Steering::Damp(std::span<double> messages) const {
  for (std::size_t i = 0; i < before_.size() && lessons.share < 1; ++i)
    messages[i] = before_[i] + lessons.share * (messages[i] - before_[i]);
}

bool Steering::Adjust(std::span<double> messages) {
  Damp(messages);
  if (!extrapolates_ || !std::isfinite(norm_)) return lessons.share < 1;
  if (!std::exchange(has_history_, true)) anderson_.Reset(messages.size(), moves_.size(), depth_);
  std::ranges::copy(messages, anderson_.NextState().begin());
  std::ranges::copy(anderson_.Mix(moves_, [&](std::span<double> numbers) { ranks_.AddUp(numbers); }), messages.begin());
  return true;
}

// The jump estimates the distance to the fixed point, so its ratio to the step estimates the gain.
void Steering::NoteJump(double jump) {
  if (extrapolates_ && std::isfinite(jump / step_)) lessons.gain = std::max(lessons.gain, jump / step_);
}

void Steering::Retreat(std::span<double> plain) {
  if (!has_history_) lessons.share = std::max(lessons.share / 2, kLeastShare);
  has_history_ = false;
  Damp(plain);
}

}  // namespace modelc::detail
