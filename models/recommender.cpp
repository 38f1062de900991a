// The tastes of users and the traits of items, from ratings.
//
// modelc: names user
// modelc: names item
// modelc: show user_bias[user] item_bias[item] user_traits[user][] item_traits[item][] noise rating
// modelc: algorithm vmp
// modelc: predict-algorithm ep

#include <modelc/models/recommender.hpp>

using namespace modelc;
using namespace modelc::models;

void Model(const std::vector<int>& user, const std::vector<int>& item, const std::vector<double>& rating,
           int traits = 4) {
  const Scale scale = ScaleOf(rating);
  const Profiles users = DrawProfiles(CountOf(user), traits);
  const Profiles items = DrawProfiles(CountOf(item), traits);
  const double precision = random(Gamma::FromShapeAndRate(2, 0.2));
  for (std::size_t n = 0; n < rating.size(); ++n)
    observe(Gaussian::FromMeanAndPrecision(Affinity(users, user[n], items, item[n]), precision),
            scale.Standard(rating[n]));

  const auto& [user_bias, user_traits] = users;
  const auto& [item_bias, item_traits] = items;
  const auto& [centre, spread] = scale;
  const double noise = spread * spread / precision;
  infer(user_bias);
  infer(item_bias);
  infer(user_traits);
  infer(item_traits);
  infer(noise);
  infer(centre);
  infer(spread);
}

void Predict(const std::vector<double>& user_bias_mean, const std::vector<double>& user_bias_variance,
             const std::vector<double>& item_bias_mean, const std::vector<double>& item_bias_variance,
             const Table& user_traits_mean, const Table& user_traits_variance, const Table& item_traits_mean,
             const Table& item_traits_variance, double noise_mean, double centre_mean, double spread_mean,
             const std::vector<int>& user, const std::vector<int>& item) {
  const Scale scale{centre_mean, spread_mean};
  const Profiles users =
      RecallProfiles(CountOf(user), {user_bias_mean, user_traits_mean}, {user_bias_variance, user_traits_variance});
  const Profiles items =
      RecallProfiles(CountOf(item), {item_bias_mean, item_traits_mean}, {item_bias_variance, item_traits_variance});
  std::vector<double> rating(user.size());
  for (std::size_t n = 0; n < rating.size(); ++n)
    rating[n] = random(Gaussian(scale.Original(Affinity(users, user[n], items, item[n])), noise_mean));
  infer(rating);
}
