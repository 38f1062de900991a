// Skills that change from one period to the next.
//
// modelc: names first second
// modelc: unsaved-names period
// modelc: show skill[first][period] advantage first_wins draw second_wins
// modelc: predict-algorithm ep

#include <modelc/models/ratings.hpp>

using namespace modelc;
using namespace modelc::models;

/// As the model `ratings`. `drift` is the standard deviation of a skill's step between two periods.
void Model(const std::vector<Side>& first, const std::vector<Side>& second, const std::vector<int>& period,
           const Scores& first_score = {}, const Scores& second_score = {}, const std::vector<bool>& neutral = {},
           double drift = 0.1) {
  const auto outcome = OutcomesOf(first.size(), first_score, second_score);
  const double draw_margin = DrawMargin(outcome);
  const Table skill = SkillsThroughTime(CountPlayers(first, second), CountOf(period), drift);
  const double advantage = neutral.empty() ? 0 : random(Gaussian(0, 1));
  for (std::size_t n = 0; n < first.size(); ++n) {
    const auto skill_of = [&](int player) { return skill[player][period[n]]; };
    if (outcome[n])
      ObserveOutcome(Play(first[n], second[n], skill_of, HomeBonus(advantage, neutral, n), draw_margin), *outcome[n]);
  }
  std::vector<double> next(skill.size());
  for (std::size_t player = 0; player < skill.size(); ++player)
    next[player] = random(Gaussian(skill[player].back(), drift * drift));
  infer(skill);
  infer(next);
  if (!neutral.empty()) infer(advantage);
  infer(draw_margin);
}

/// For the period after the last.
void Predict(const std::vector<double>& next_mean, const std::vector<double>& next_variance, double draw_margin_mean,
             const std::vector<Side>& first, const std::vector<Side>& second, const std::vector<bool>& neutral = {},
             double advantage_mean = 0, double advantage_variance = 0) {
  InferOutcomes(first, second, neutral, next_mean, next_variance, advantage_mean, advantage_variance, draw_margin_mean);
}
