// Models after Infer.NET's published examples, on simulated data.

#include "example_inputs.hpp"
#include "parts.hpp"
#include "workloads.hpp"

namespace bench {
namespace {

using namespace modelc;

template <typename... Types>
auto Read(const Request& request) {
  return ReadColumns<Types...>(FileOf(request));
}

Range Over(const std::vector<int>& indices) { return Range(std::ranges::max(indices) + 1); }

/// Each row is positive, and sums a few weights with known factors. `each` and `whole` are the variances of their
/// noise.
void Sums(const Request& request, double each, double whole) {
  const auto [rows, indices, factors] = Read<int, int, double>(request);
  const auto index_rows = Group(rows, indices);
  const auto factor_rows = Group(rows, factors);
  const Range row(index_rows.size()), place = Ragged(index_rows, row);
  const auto weight = StandardNormals(Over(indices));
  const auto index = Observed(index_rows, row, place);
  const auto factor = Observed(factor_rows, row, place);
  ForEach(row, [&] {
    const VariableArray<double> term(place);
    ForEach(place, [&] {
      const Variable<double> own = weight[index[row][place]];
      term[place] = (each > 0 ? draw::Gaussian(own, each) : own) * factor[row][place];
    });
    ConstrainPositive(whole > 0 ? draw::Gaussian(Sum(term), whole) : Sum(term));
  });
  Measure(request, [&](InferenceEngine& engine) {
    index.Observe(index_rows);
    factor.Observe(factor_rows);
    return engine.Infer<Gaussian>(weight);
  });
}

/// Skill through time.
void Seasons(const Request& request) {
  const auto [years, winners, losers] = Read<int, int, int>(request);
  const auto winners_by_year = Group(years, winners), losers_by_year = Group(years, losers);
  const Range year = Over(years), player = Over(winners), game = Ragged(winners_by_year, year);
  const auto winner = Observed(winners_by_year, year, game), loser = Observed(losers_by_year, year, game);
  const VariableArray<double, 2> skill(year, player);
  ForEach(year, [&] {
    ForEach(player, [&] {
      If(year == 0, [&] { skill[year][player] = draw::Gaussian(0, 1); }).Else([&] {
        skill[year][player] = draw::Gaussian(skill[year - 1][player], 0.09);
      });
    });
    ForEach(game, [&] {
      ConstrainTrue(draw::Gaussian(skill[year][winner[year][game]], 1) >
                    draw::Gaussian(skill[year][loser[year][game]], 1));
    });
  });
  Measure(request, [&](InferenceEngine& engine) {
    winner.Observe(winners_by_year);
    loser.Observe(losers_by_year);
    return engine.Infer<Gaussian>(skill);
  });
}

/// A chain of vectors: a place and a velocity in the plane.
void Track(const Request& request) {
  const auto [east, north] = Read<double, double>(request);
  std::vector<Vector> places;
  places.reserve(east.size());
  for (std::size_t i = 0; i < east.size(); ++i) places.push_back({east[i], north[i]});
  const Matrix move{{0.99, 0, 1, 0}, {0, 0.99, 0, 1}, {0, 0, 0.9, 0}, {0, 0, 0, 0.9}}, look{{1, 0, 0, 0}, {0, 1, 0, 0}};
  const Range t(places.size());
  const VariableArray<Vector> state(t), place(t);
  ForEach(t, [&] {
    If(t == 0, [&] { state[t] = draw::VectorGaussian(Vector::Zero(4), Matrix::Identity(4)); }).Else([&] {
      state[t] = draw::VectorGaussian(move * state[t - 1], 0.1 * Matrix::Identity(4));
    });
    place[t] = draw::VectorGaussian(look * state[t], Matrix::Identity(2));
  });
  Measure(request, [&](InferenceEngine& engine) {
    place.Observe(places);
    return engine.Infer<VectorGaussian>(state);
  });
}

/// Difficulty against ability: whoever does not know a question's unknown answer guesses.
void Quiz(const Request& request) {
  const auto [people, questions, answers] = Read<int, int, int>(request);
  const Range n(people.size()), question = Over(questions), choice(4);
  const auto ability = StandardNormals(Over(people)), difficulty = StandardNormals(question);
  const auto who = Observed(people, n), which = Observed(questions, n);
  const VariableArray<int> truth(question), answer(n);
  ForEach(question, [&] { truth[question] = draw::DiscreteUniform(choice); });
  ForEach(n, [&] {
    If(draw::Gaussian(ability[who[n]] - difficulty[which[n]], 1) > 0, [&] { answer[n] = truth[which[n]]; }).Else([&] {
      answer[n] = draw::DiscreteUniform(choice);
    });
  });
  Measure(request, [&](InferenceEngine& engine) {
    who.Observe(people);
    which.Observe(questions);
    answer.Observe(answers);
    return engine.Infer<Gaussian>(ability);
  });
}

/// Nested gates: a visitor may look at a link, and may then like it.
void Clicks(const Request& request) {
  const auto [pages, clicks] = Read<int, bool>(request);
  const Range n(pages.size()), page = Over(pages);
  const auto shown = Observed(pages, n);
  const VariableArray<double> appeal(page);
  const VariableArray<bool> clicked(n);
  ForEach(page, [&] { appeal[page] = draw::Beta(2, 2); });
  ForEach(n, [&] {
    If(draw::Bernoulli(0.8), [&] {
      If(draw::Bernoulli(appeal[shown[n]]), [&] { clicked[n] = draw::Bernoulli(0.95); }).Else([&] {
        clicked[n] = draw::Bernoulli(0.02);
      });
    }).Else([&] { clicked[n] = draw::Bernoulli(0.01); });
  });
  Measure(request, [&](InferenceEngine& engine) {
    shown.Observe(pages);
    clicked.Observe(clicks);
    return engine.Infer<Beta>(appeal);
  });
}

/// Gibbs sampling of the levels of groups, with unknown precisions.
void Groups(const Request& request) {
  const auto [groups, values] = Read<int, double>(request);
  const Range n(groups.size()), group = Over(groups);
  const auto of = Observed(groups, n);
  const auto centre = draw::Gaussian(0, 100), between = draw::GammaFromShapeAndRate(2, 2),
             within = draw::GammaFromShapeAndRate(2, 2);
  const VariableArray<double> level(group), value(n);
  ForEach(group, [&] { level[group] = draw::GaussianFromMeanAndPrecision(centre, between); });
  ForEach(n, [&] { value[n] = draw::GaussianFromMeanAndPrecision(level[of[n]], within); });
  Measure(
      request,
      [&](InferenceEngine& engine) {
        of.Observe(groups);
        value.Observe(values);
        return engine.Infer<Gaussian>(level);
      },
      OneChain());
}

/// A question is likely to be answered by whoever has both of its skills.
void Skills(const Request& request) {
  const auto [people, firsts, seconds, answers] = Read<int, int, int, bool>(request);
  const Range n(people.size()), person = Over(people), kind = Over(firsts);
  const auto who = Observed(people, n), first = Observed(firsts, n), second = Observed(seconds, n);
  const VariableArray<bool, 2> skill(person, kind);
  const VariableArray<bool> correct(n);
  ForEach(person, [&] { ForEach(kind, [&] { skill[person][kind] = draw::Bernoulli(0.5); }); });
  ForEach(n, [&] {
    If(skill[who[n]][first[n]] && skill[who[n]][second[n]], [&] { correct[n] = draw::Bernoulli(0.9); }).Else([&] {
      correct[n] = draw::Bernoulli(0.2);
    });
  });
  Measure(request, [&](InferenceEngine& engine) {
    who.Observe(people);
    correct.Observe(answers);
    return engine.Infer<Bernoulli>(skill);
  });
}

/// Softmax regression by VMP.
void Classes(const Request& request) {
  const auto [labels, features] = ReadExamples<Vector, int>(FileOf(request), kWidthOfClasses);
  const Range n(labels.size()), k = Over(labels);
  const auto x = Observed(features, n);
  const VariableArray<Vector> weight(k);
  const VariableArray<int> label(n);
  ForEach(k,
          [&] { weight[k] = draw::VectorGaussian(Vector::Zero(kWidthOfClasses), Matrix::Identity(kWidthOfClasses)); });
  ForEach(n, [&] {
    const VariableArray<double> score(k);
    ForEach(k, [&] { score[k] = InnerProduct(weight[k], x[n]); });
    label[n] = draw::DiscreteFromLogProbs(score);
  });
  Measure(
      request,
      [&](InferenceEngine& engine) {
        x.Observe(features);
        label.Observe(labels);
        return engine.Infer<VectorGaussian>(weight);
      },
      Variational(20));
}

/// Each reviewer has a precision of their own.
void Reviews(const Request& request) {
  const auto [papers, reviewers, scores] = Read<int, int, double>(request);
  const Range n(papers.size()), reviewer = Over(reviewers);
  const auto quality = StandardNormals(Over(papers));
  const auto of = Observed(papers, n), by = Observed(reviewers, n);
  const VariableArray<double> precision(reviewer), score(n);
  ForEach(reviewer, [&] { precision[reviewer] = draw::GammaFromShapeAndRate(10, 10); });
  ForEach(n, [&] { score[n] = draw::GaussianFromMeanAndPrecision(quality[of[n]], precision[by[n]]); });
  Measure(request, [&](InferenceEngine& engine) {
    of.Observe(papers);
    by.Observe(reviewers);
    score.Observe(scores);
    return engine.Infer<Gaussian>(quality);
  });
}

}  // namespace

std::vector<Workload> ExampleWorkloads() {
  return {{"teams", [](const Request& request) { Sums(request, 1, 0); }},
          {"sparse", [](const Request& request) { Sums(request, 0, 1); }},
          {"seasons", Seasons},
          {"track", Track},
          {"quiz", Quiz},
          {"clicks", Clicks},
          {"groups", Groups},
          {"skills", Skills},
          {"classes", Classes},
          {"reviews", Reviews}};
}

}  // namespace bench
