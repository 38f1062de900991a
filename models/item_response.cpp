// The ability of each person and the difficulty of each question.
//
// modelc: names person
// modelc: names item
// modelc: show ability[person] difficulty[item] correct
// modelc: predict-algorithm ep

#include <modelc/models/item_response.hpp>

using namespace modelc;
using namespace modelc::models;

void Model(const std::vector<int>& person, const std::vector<int>& item, const std::vector<bool>& correct) {
  const std::vector<double> ability = Gaussians(CountOf(person), 0, kAbilityVariance);
  const std::vector<double> difficulty = Gaussians(CountOf(item), 0, kDifficultyVariance);
  ObserveResponses(ability, difficulty, person, item, correct);
  infer(ability);
  infer(difficulty);
}

void Predict(const std::vector<double>& ability_mean, const std::vector<double>& ability_variance,
             const std::vector<double>& difficulty_mean, const std::vector<double>& difficulty_variance,
             const std::vector<int>& person, const std::vector<int>& item) {
  std::vector<bool> correct(person.size());
  for (std::size_t n = 0; n < person.size(); ++n) {
    correct[n] = random(Response(Recalled(ability_mean, ability_variance, person[n], kAbilityVariance),
                                 Recalled(difficulty_mean, difficulty_variance, item[n], kDifficultyVariance)));
  }
  infer(correct);
}
