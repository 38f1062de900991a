#pragma once

// Matches between two sides. Each player performs at their skill plus N(0, 1), a side at the sum of its players, and a
// lead within the margin is a draw.

#include <modelc/models/common.hpp>
#include <optional>

namespace modelc::models {

using Side = std::vector<std::optional<int>>;  ///< Its players. A small side leaves places empty.
using Scores = std::vector<std::optional<double>>;

inline int CountPlayers(const std::vector<Side>& first, const std::vector<Side>& second) {
  int count = 0;
  for (std::size_t match = 0; match < first.size(); ++match) {
    for (const auto& player : first[match]) count = std::max(count, player.value_or(-1) + 1);
    for (const auto& player : second[match]) count = std::max(count, player.value_or(-1) + 1);
  }
  return count;
}

/// 1 where the first side won, 0 for a draw, -1 where it lost, and nothing where a score is missing. With no scores at
/// all, the first side won every match.
inline std::vector<std::optional<int>> OutcomesOf(std::size_t matches, const Scores& first, const Scores& second) {
  if (first.size() != second.size()) throw std::invalid_argument("give the scores of both sides, or of neither");
  std::vector<std::optional<int>> outcomes(matches, 1);
  for (std::size_t match = 0; match < first.size(); ++match) {
    const double lead = first[match].value_or(0) - second[match].value_or(0);
    outcomes[match] = first[match] && second[match] ? std::optional((lead > 0) - (lead < 0)) : std::nullopt;
  }
  return outcomes;
}

/// The margin for two players at which, with skills from N(0, 1), draws are as common as in the data.
inline double DrawMargin(const std::vector<std::optional<int>>& outcomes) {
  double draws = 0;
  double played = 1;  // As if one more had been decided, which keeps the margin finite.
  for (const auto& outcome : outcomes) {
    draws += outcome == 0 ? 1 : 0;
    played += outcome ? 1 : 0;
  }
  // Newton's method for erf(margin / sqrt(8)) = share, which is concave, so it closes in from below.
  double z = 0;
  for (int step = 0; step < 40; ++step) z += (draws / played - std::erf(z)) * std::exp(z * z) * 0.886226925452758;
  return z * std::sqrt(8.0);
}

struct Match {
  double lead;  ///< Of the first side, scaled so that its noise is that of two players.
  double margin;
};

/// `skill_of(player)` may be any Gaussian, and `bonus` goes to the first side.
template <typename SkillOf>
Match Play(const Side& first, const Side& second, const SkillOf& skill_of, double bonus, double draw_margin) {
  double gap = bonus;
  double players = 0;
  const auto add = [&](const Side& side, double sign) {
    // Without a loop, a side of one makes a simpler program.
    if (side.size() == 1) {
      if (!side[0]) throw std::invalid_argument("a side has no player");
      gap += sign * skill_of(*side[0]);
      players += 1;
      return;
    }
    double sum = 0;
    for (const auto& player : side) sum += player ? skill_of(*player) : 0;
    for (const auto& player : side) players += player ? 1 : 0;
    gap += sign * sum;
  };
  add(first, 1);
  add(second, -1);
  return {random(Gaussian(gap * std::sqrt(2 / players), 2)), draw_margin};
}

inline void ObserveOutcome(const Match& match, int outcome) {
  if (outcome == 0) {
    constrain(-match.margin < match.lead && match.lead < match.margin);
  } else {
    constrain(outcome > 0 ? match.lead > match.margin : match.lead < -match.margin);
  }
}

/// `advantage` if the first side is at home. Nobody is if `neutral` is empty.
inline double HomeBonus(double advantage, const std::vector<bool>& neutral, std::size_t match) {
  return neutral.empty() ? 0 : advantage * (neutral[match] ? 0 : 1);
}

/// Each player's skill in each period: a random walk from N(0, 1), whose steps have the standard deviation `drift`.
inline Table SkillsThroughTime(int players, int periods, double drift) {
  Table skill(players, std::vector<double>(periods));
  for (std::vector<double>& career : skill) {
    career[0] = random(Gaussian(0, 1));
    for (int t = 1; t < periods; ++t) career[t] = random(Gaussian(career[t - 1], drift * drift));
  }
  return skill;
}

/// Infers `first_wins`, `draw` and `second_wins` for each match, from the moments of the skills and the advantage.
inline void InferOutcomes(const std::vector<Side>& first, const std::vector<Side>& second,
                          const std::vector<bool>& neutral, const std::vector<double>& skill_mean,
                          const std::vector<double>& skill_variance, double advantage_mean, double advantage_variance,
                          double draw_margin) {
  const auto skill_of = [&](int player) { return Recalled(skill_mean, skill_variance, player, 1); };
  const double advantage = advantage_variance > 0 ? random(Gaussian(advantage_mean, advantage_variance)) : 0;
  std::vector<bool> first_wins(first.size());
  std::vector<bool> draw(first.size());
  std::vector<bool> second_wins(first.size());
  for (std::size_t n = 0; n < first.size(); ++n) {
    const Match match = Play(first[n], second[n], skill_of, HomeBonus(advantage, neutral, n), draw_margin);
    first_wins[n] = match.lead > match.margin;
    if (draw_margin > 0) draw[n] = -match.margin < match.lead && match.lead < match.margin;
    second_wins[n] = match.lead < -match.margin;
  }
  infer(first_wins);
  infer(draw);
  infer(second_wins);
}

}  // namespace modelc::models
