// The workloads with vectors, Dirichlets, a logistic or VMP, stated as Infer.NET's benchmark states them.

#include <cmath>
#include <stdexcept>

#include "parts.hpp"
#include "workloads.hpp"

namespace bench {

using namespace modelc;

namespace {

/// One Dirichlet for each index, with `count` in the state index % `states` and 1 in the others.
std::vector<Dirichlet> Leaning(int size, int states, double count) {
  std::vector<Dirichlet> all;
  for (int i = 0; i < size; ++i) {
    Vector counts = Vector::Constant(states, 1);
    counts[i % states] = count;
    all.emplace_back(counts);
  }
  return all;
}

}  // namespace

/// A Bayes point machine with a full covariance.
void VectorClassifier(const Request& request) {
  const auto [labels, features] = ReadExamples<Vector>(request.inputs / "classifier.csv");

  const Range n = Range(labels.size()).Named("n");
  const auto w = draw::VectorGaussian(Vector::Zero(kFeatures), Matrix::Identity(kFeatures)).Named("w");
  const auto x = Observed(features, n).Named("x");
  const auto label = VariableArray<bool>(n).Named("label");
  ForEach(n, [&] { label[n] = draw::Gaussian(InnerProduct(w, x[n]), 1).Named("score") > 0; });

  Measure(request, [&](InferenceEngine& engine) {
    x.Observe(features);
    label.Observe(labels);
    return engine.Infer<VectorGaussian>(w);
  });
}

/// Logistic item response.
void Items(const Request& request) {
  const auto [people, questions, answers] = ReadColumns<int, int, bool>(request.inputs / "items.csv");

  const Range n = Range(people.size()).Named("n");
  const auto ability = StandardNormals(Range(std::ranges::max(people) + 1).Named("person")).Named("ability");
  const auto difficulty = StandardNormals(Range(500).Named("question")).Named("difficulty");
  const auto who = Observed(people, n).Named("who");
  const auto which = Observed(questions, n).Named("which");
  const auto correct = VariableArray<bool>(n).Named("correct");
  ForEach(n, [&] { correct[n] = draw::Bernoulli(Logistic(ability[who[n]] - difficulty[which[n]])); });

  Measure(request, [&](InferenceEngine& engine) {
    who.Observe(people);
    which.Observe(questions);
    correct.Observe(answers);
    return engine.Infer<Gaussian>(ability);
  });
}

/// A confusion matrix for each worker.
void Crowd(const Request& request) {
  constexpr int kClasses = 4;
  const auto [items, workers, labels] = ReadColumns<int, int, int>(request.inputs / "crowd.csv");
  const auto items_of_worker = Group(workers, items);
  const auto labels_of_worker = Group(workers, labels);

  const Range item = Range(std::ranges::max(items) + 1).Named("item");
  const Range worker = Range(items_of_worker.size()).Named("worker");
  const Range k = Range(kClasses).Named("k");
  const Range n = Ragged(items_of_worker, worker);
  const auto prior = Observed(Leaning(kClasses, kClasses, 3), k).Named("prior");
  const auto which = Observed(items_of_worker, worker, n).Named("which");
  const auto confusion = VariableArray<Vector, 2>(worker, k).Named("confusion");
  const auto truth = VariableArray<int>(item).Named("truth");
  const auto label = VariableArray<int, 2>(worker, n).Named("label");
  ForEach(item, [&] { truth[item] = draw::DiscreteUniform(k); });
  ForEach(worker, [&] {
    ForEach(k, [&] { confusion[worker][k] = draw::Random(prior[k]); });
    ForEach(n, [&] {
      const Variable<int> seen = truth[which[worker][n]];
      Switch(seen, [&] { label[worker][n] = draw::Discrete(confusion[worker][seen]); });
    });
  });

  Measure(request, [&](InferenceEngine& engine) {
    which.Observe(items_of_worker);
    label.Observe(labels_of_worker);
    return engine.Infer<Discrete>(truth);
  });
}

/// Eight Gaussians in two dimensions.
void Mixture(const Request& request) {
  constexpr int kComponents = 8;
  const auto [first, second] = ReadColumns<double, double>(request.inputs / "mixture.csv");
  if (first.size() < kComponents) throw std::runtime_error("error: mixture.csv has fewer points than components");
  std::vector<Vector> points;
  std::vector<VectorGaussian> starts;
  for (std::size_t i = 0; i < first.size(); ++i) {
    points.push_back({first[i], second[i]});
    if (i < kComponents) starts.emplace_back(points[i], Matrix::Identity(2));
  }

  const Range n = Range(points.size()).Named("n");
  const Range k = Range(kComponents).Named("k");
  const auto mean = VariableArray<Vector>(k).Named("mean");
  const auto precision = VariableArray<Matrix>(k).Named("precision");
  const auto x = VariableArray<Vector>(n).Named("x");
  const auto z = VariableArray<int>(n).Named("z");
  ForEach(k, [&] {
    mean[k] = draw::VectorGaussianFromMeanAndPrecision(Vector::Zero(2), Matrix::Identity(2, 0.01));
    precision[k] = draw::WishartFromShapeAndRate(2, Matrix::Identity(2));
  });
  const auto weights = draw::DirichletUniform(k).Named("weights");
  ForEach(n, [&] {
    z[n] = draw::Discrete(weights);
    Switch(z[n], [&] { x[n] = draw::VectorGaussianFromMeanAndPrecision(mean[z[n]], precision[z[n]]); });
  });
  mean.InitialiseTo(starts);

  Measure(
      request,
      [&](InferenceEngine& engine) {
        x.Observe(points);
        return engine.Infer<VectorGaussian>(mean);
      },
      Variational(20), [&](InferenceEngine& engine) { return engine.LogEvidence(mean); });
}

/// Latent Dirichlet allocation.
void Topics(const Request& request) {
  constexpr int kTopics = 20;
  const auto [owners, words] = ReadColumns<int, int>(request.inputs / "topics.csv");
  const auto documents = Group(owners, words);

  const Range d = Range(documents.size()).Named("d");
  const Range k = Range(kTopics).Named("k");
  const Range v = Range(2000).Named("v");
  const Range n = Ragged(documents, d);
  const auto phi = VariableArray<Vector>(k).Named("phi");
  const auto theta = VariableArray<Vector>(d).Named("theta");
  const auto word = VariableArray<int, 2>(d, n).Named("word");
  ForEach(k, [&] { phi[k] = draw::DirichletSymmetric(v, 0.1); });
  ForEach(d, [&] {
    theta[d] = draw::DirichletSymmetric(k, 0.5);
    ForEach(n, [&] {
      const Variable<int> topic = draw::Discrete(theta[d]).Named("topic");
      Switch(topic, [&] { word[d][n] = draw::Discrete(phi[topic]); });
    });
  });
  theta.InitialiseTo(Leaning(d.Size(), kTopics, 2));

  Measure(
      request,
      [&](InferenceEngine& engine) {
        word.Observe(documents);
        return engine.Infer<Dirichlet>(theta);
      },
      Variational(5), [&](InferenceEngine& engine) { return engine.LogEvidence(theta); });
}

/// Matrix factorisation.
void Factors(const Request& request) {
  constexpr int kItems = 500;
  constexpr int kRank = 10;
  const auto [users, items, ratings] = ReadColumns<int, int, double>(request.inputs / "factors.csv");
  std::vector<std::vector<Gaussian>> starts(kItems);
  for (int i = 0; i < kItems; ++i) {
    for (int j = 0; j < kRank; ++j) starts[i].emplace_back(std::sin((i + 1) * (j + 1)), 1);
  }

  const Range n = Range(users.size()).Named("n");
  const Range k = Range(kRank).Named("k");
  const auto traits = [&](const Range& owner) {
    const VariableArray<double, 2> all(owner, k);
    ForEach(owner, [&] { ForEach(k, [&] { all[owner][k] = draw::Gaussian(0, 1); }); });
    return all;
  };
  const auto u = traits(Range(std::ranges::max(users) + 1).Named("user")).Named("u");
  const auto v = traits(Range(kItems).Named("item")).Named("v").InitialiseTo(starts);
  const auto who = Observed(users, n).Named("who");
  const auto which = Observed(items, n).Named("which");
  const auto rating = VariableArray<double>(n).Named("rating");
  ForEach(n, [&] {
    const auto terms = VariableArray<double>(k).Named("terms");
    ForEach(k, [&] { terms[k] = u[who[n]][k] * v[which[n]][k]; });
    rating[n] = draw::Gaussian(Sum(terms), 1);
  });

  Measure(
      request,
      [&](InferenceEngine& engine) {
        who.Observe(users);
        which.Observe(items);
        rating.Observe(ratings);
        return engine.Infer<Gaussian>(v);
      },
      Variational(10), [&](InferenceEngine& engine) { return engine.LogEvidence(v); });
}

}  // namespace bench
