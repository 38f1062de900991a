// The skill of players or teams, from wins, losses and draws.
//
// modelc: names first second
// modelc: show skill[first] advantage first_wins draw second_wins
// modelc: predict-algorithm ep

#include <modelc/models/ratings.hpp>

using namespace modelc;
using namespace modelc::models;

/// Without scores, `first` is the winner. With `neutral`, it is at home where that is false.
void Model(const std::vector<Side>& first, const std::vector<Side>& second, const Scores& first_score = {},
           const Scores& second_score = {}, const std::vector<bool>& neutral = {}) {
  const auto outcome = OutcomesOf(first.size(), first_score, second_score);
  const double draw_margin = DrawMargin(outcome);
  const std::vector<double> skill = Gaussians(CountPlayers(first, second), 0, 1);
  const double advantage = neutral.empty() ? 0 : random(Gaussian(0, 1));
  const auto skill_of = [&](int player) { return skill[player]; };
  for (std::size_t n = 0; n < first.size(); ++n) {
    if (outcome[n])
      ObserveOutcome(Play(first[n], second[n], skill_of, HomeBonus(advantage, neutral, n), draw_margin), *outcome[n]);
  }
  infer(skill);
  if (!neutral.empty()) infer(advantage);
  infer(draw_margin);
}

void Predict(const std::vector<double>& skill_mean, const std::vector<double>& skill_variance, double draw_margin_mean,
             const std::vector<Side>& first, const std::vector<Side>& second, const std::vector<bool>& neutral = {},
             double advantage_mean = 0, double advantage_variance = 0) {
  InferOutcomes(first, second, neutral, skill_mean, skill_variance, advantage_mean, advantage_variance,
                draw_margin_mean);
}
