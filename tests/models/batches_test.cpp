#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "models/support/checks.hpp"
#include "models/support/random_data.hpp"

namespace modelc::test {
namespace {

using doctest::Contains;

constexpr Algorithm kEp = Algorithm::kExpectationPropagation;
constexpr Algorithm kVmp = Algorithm::kVariationalMessagePassing;
constexpr double kTolerance = 1e-6;

/// Rows in batches of different sizes, one of which is empty.
struct Split {
  static constexpr int kRows = 60;
  std::vector<int> bounds{0, 25, 25, 28, 43, kRows};

  int Count() const { return Length(bounds) - 1; }
  template <typename T>
  std::vector<T> Part(const std::vector<T>& rows, int batch) const {
    return {rows.begin() + bounds[batch], rows.begin() + bounds[batch + 1]};
  }
  /// A function that loads a batch of each column into its array.
  template <typename... T>
  auto Loader(const Range& n, const std::pair<VariableArray<T>, std::vector<T>>&... columns) const {
    return [=, *this](int batch) {
      n.Resize(bounds[batch + 1] - bounds[batch]);
      (columns.first.Observe(Part(columns.second, batch)), ...);
    };
  }
};
const Split kParts;
const Split kWhole{{0, Split::kRows}};

void CheckSame(const Vector& got, const Vector& expected, double tolerance = kIterated) {
  REQUIRE(got.Size() == expected.Size());
  for (int i = 0; i < got.Size(); ++i) CheckClose(got[i], expected[i], tolerance);
}
void CheckSame(const Matrix& got, const Matrix& expected, double tolerance = kIterated) {
  const auto entries = [](const Matrix& m) { return std::vector(m.Data(), m.Data() + m.Rows() * m.Columns()); };
  CheckSame(entries(got), entries(expected), tolerance);
}
void CheckSame(const Gamma& got, const Gamma& expected) {
  CheckSame(Vector{got.Shape(), got.Rate()}, Vector{expected.Shape(), expected.Rate()});
}

/// Readings of an unknown mean, with unit variance.
struct Readings {
  Readings() {
    ForEach(n, [&] { x[n] = draw::Gaussian(mean, 1); });
    mean.Named("mean");
  }
  auto Loader() const { return kParts.Loader(n, std::pair(x, data)); }

  std::vector<double> data = Rng(1).Reals(Split::kRows, 0, 3);
  double sum = std::reduce(data.begin(), data.end());
  Range n{0};
  VariableArray<double> x{n};
  Shared<Gaussian> mean{Gaussian(0, 4)};
  InferenceEngine engine;
};

TEST_CASE_FIXTURE(Readings, "Batches of a conjugate model give the posterior and evidence of algebra in two rounds") {
  const double precision = 0.25 + Split::kRows;
  const double squares = std::inner_product(data.begin(), data.end(), data.begin(), 0.0);
  const double log_evidence =
      (sum * sum / precision - squares - std::log(4 * precision) - Split::kRows * std::log(2 * std::numbers::pi)) / 2;
  for (const Algorithm algorithm : {kEp, kVmp}) {
    engine = InferenceEngine({.algorithm = algorithm});
    const BatchReport report = TrainInBatches(engine, kParts.Count(), Loader(), {mean}, {.log_evidence = true});
    CheckGaussian(mean.Posterior(), sum / precision, 1 / precision);
    CheckGaussian(engine.Infer<Gaussian>(mean), sum / precision, 1 / precision);
    CheckClose(report.log_evidence.value(), log_evidence);
    CHECK(report.rounds == 2);
  }
}

TEST_CASE_FIXTURE(Readings, "A shared prior may be flat, or an earlier posterior") {
  mean.SetPrior(Gaussian::Uniform());
  CHECK_FALSE(TrainInBatches(engine, kParts.Count(), Loader(), {mean}).log_evidence.has_value());
  CheckGaussian(mean.Posterior(), sum / Split::kRows, 1.0 / Split::kRows);
  mean.SetPrior(mean.Posterior());
  TrainInBatches(engine, kParts.Count(), Loader(), {mean});
  CheckGaussian(mean.Posterior(), sum / Split::kRows, 0.5 / Split::kRows);
  CHECK(engine.Report().programs == 1);
}

TEST_CASE("Every family can be shared, in models that nothing links") {
  Rng rng(2);
  const Range n(0), group(2), state(Observed(std::vector{1, 2}, group)[group]);
  const std::vector<bool> flags = rng.Bools(Split::kRows, 0.7);
  const std::vector<int> faces = rng.Ints(Split::kRows, 0, 2);
  const auto points = Tabulate(Split::kRows, [&](int) { return Vector(rng.Reals(2)); });
  const VariableArray<bool> flag(n);
  const VariableArray<int> face(n);
  const VariableArray<Vector> point(n);
  const auto columns = kParts.Loader(n, std::pair(flag, flags), std::pair(face, faces), std::pair(point, points));
  const auto faces_seen = Observed(faces, n);
  const auto flags_seen = Observed(flags, n);
  const auto points_seen = Observed(points, n);
  const auto data =
      kParts.Loader(n, std::pair(flags_seen, flags), std::pair(faces_seen, faces), std::pair(points_seen, points));

  const Shared<Bernoulli> loaded(Bernoulli(0.2));
  const Shared<Discrete> which(Discrete{0.5, 0, 0.5});
  const Shared<Gamma> rate(Gamma::FromShapeAndRate(2, 3));
  const Shared<Dirichlet> die(Dirichlet::Uniform(3));
  const Shared<VectorGaussian> centre(VectorGaussian(Vector::Zero(2), Matrix::Identity(2)));
  const Shared<Wishart> precision(Wishart::FromShapeAndRate(3, Matrix::Identity(2)));
  const SharedArray<Beta, 2> bias({{Beta(1, 1)}, {Beta(2, 1), Beta(3, 1)}}, group, state);
  ForEach(n, [&] {
    If(loaded, [&] { flag[n] = draw::Bernoulli(0.52); }).Else([&] { flag[n] = draw::Bernoulli(0.5); });
    Switch(which, [&] { draw::Bernoulli(0.5 + 0.01 * which).Observe(flags_seen[n]); });
    draw::Poisson(rate).Observe(faces_seen[n]);
    face[n] = draw::Discrete(die);
    draw::VectorGaussian(centre, Matrix::Identity(2)).Observe(points_seen[n]);
    point[n] = draw::VectorGaussianFromMeanAndPrecision(Vector::Zero(2), precision);
    draw::Bernoulli(bias[1][1]).Observe(flags_seen[n]);
  });
  InferenceEngine engine;
  const BatchReport report =
      TrainInBatches(engine, kParts.Count(), [&](int batch) { columns(batch), data(batch); },
                     {loaded, which, rate, die, centre, precision, bias}, {.log_evidence = true});

  const auto heads = static_cast<double>(std::ranges::count(flags, true));
  const double tails = Split::kRows - heads;
  const double odds = std::pow(1.04, heads) * std::pow(0.96, tails);
  Vector counts{1, 1, 1}, mean{0, 0};
  Matrix scatter = Matrix::Identity(2);
  for (const int each : faces) ++counts[each];
  for (const Vector& each : points) {
    for (int i = 0; i < 2; ++i) mean[i] += each[i] / (Split::kRows + 1);
    for (int i = 0; i < 4; ++i) scatter.Data()[i] += each[i / 2] * each[i % 2] / 2;
  }
  CheckClose(loaded.Posterior().LogOdds(), std::log(odds / 4));
  CheckSame(which.Posterior().Probs(), Vector{1 / (1 + odds), 0, odds / (1 + odds)});
  CheckSame(rate.Posterior(), Gamma::FromShapeAndRate(2 + std::reduce(faces.begin(), faces.end()), 3 + Split::kRows));
  CheckSame(die.Posterior().Counts(), counts);
  CheckSame(centre.Posterior().Mean(), mean);
  CheckSame(centre.Posterior().Precision(), Matrix::Identity(2, Split::kRows + 1));
  CheckClose(precision.Posterior().Shape(), 3 + Split::kRows / 2.0);
  CheckSame(precision.Posterior().Rate(), scatter);
  const Nested<Beta, 2> biases = bias.Posterior();
  REQUIRE(Lengths(biases) == std::vector{1, 2});
  CheckSame(Vector{biases[1][0].A(), biases[1][1].A(), biases[1][1].B()}, Vector{2, 3 + heads, 1 + tails});

  // With one batch the cavities are the priors, so the engine gives the evidence of each model directly.
  TrainInBatches(
      engine, 1,
      kWhole.Loader(n, std::pair(flag, flags), std::pair(face, faces), std::pair(point, points),
                    std::pair(flags_seen, flags), std::pair(faces_seen, faces), std::pair(points_seen, points)),
      {loaded, which, rate, die, centre, precision, bias});
  CheckClose(report.log_evidence.value(), engine.LogEvidence(loaded) + engine.LogEvidence(which) +
                                              engine.LogEvidence(rate) + engine.LogEvidence(die) +
                                              engine.LogEvidence(centre) + engine.LogEvidence(precision) +
                                              engine.LogEvidence(bias));
}

// Before any training a shared variable is an ordinary one, so the tests below get the all-at-once answers from it.

TEST_CASE("A mean and a precision reach the all-at-once fixed point under EP and VMP") {
  const std::vector<double> data = Rng(3).Reals(Split::kRows, 1, 6);
  for (const Algorithm algorithm : {kEp, kVmp}) {
    CAPTURE(algorithm);
    const Range n(data.size());
    const Shared<Gaussian> mean(Gaussian(0, 100));
    const Shared<Gamma> precision(Gamma::FromShapeAndRate(2, 1));
    const VariableArray<double> x(n);
    ForEach(n, [&] { x[n] = draw::GaussianFromMeanAndPrecision(mean, precision); });
    x.Observe(data);
    InferenceEngine engine({.algorithm = algorithm});
    const double log_evidence = engine.LogEvidence(mean);
    const auto whole_mean = engine.Infer<Gaussian>(mean);
    const auto whole_precision = engine.Infer<Gamma>(precision);

    const BatchReport report = TrainInBatches(engine, kParts.Count(), kParts.Loader(n, std::pair(x, data)),
                                              {mean, precision}, {.tolerance = kTolerance, .log_evidence = true});
    CheckGaussian(mean.Posterior(), whole_mean.Mean(), whole_mean.Variance(), kIterated);
    CheckSame(precision.Posterior(), whole_precision);
    CheckClose(report.log_evidence.value(), log_evidence, 1e-7);
  }
}

TEST_CASE("Slowly converging ratings stop within the tolerance of the fixed point, not of the last round") {
  // Games fix only the differences of skill, so the level of all the skills settles slowly.
  Rng rng(4);
  const Range n(Split::kRows), team(4);
  const std::vector<int> winners = rng.Ints(Split::kRows, 0, 3);
  const auto losers = Tabulate(Split::kRows, [&](int i) { return (winners[i] + rng.Int(1, 3)) % 4; });
  const auto winner = Observed(winners, n), loser = Observed(losers, n);
  const SharedArray<Gaussian> skill(Gaussian(0, 9), team);
  ForEach(n, [&] { ConstrainTrue(draw::Gaussian(skill[winner[n]] - skill[loser[n]], 1) > 0); });
  InferenceEngine engine({.algorithm = kEp, .tolerance = 1e-9});
  const double log_evidence = engine.LogEvidence(skill);
  const std::vector<Gaussian> whole = engine.Infer<Gaussian>(skill);

  const auto load = kParts.Loader(n, std::pair(winner, winners), std::pair(loser, losers));
  for (const double tolerance : {1e-2, 1e-5}) {
    const BatchReport report = TrainInBatches(engine, kParts.Count(), load, {skill},
                                              {.tolerance = tolerance, .max_rounds = 5000, .log_evidence = true});
    CheckMarginals(Flatten(skill.Posterior()), Flatten(whole), tolerance);
    CheckClose(report.log_evidence.value(), log_evidence, tolerance);
    CHECK(report.rounds < 30);  // Without extrapolation it takes hundreds.
    CHECK(report.distance <= tolerance);
  }

  skill.Named("skill");
  CHECK_THROWS_WITH_AS(TrainInBatches(engine, kParts.Count(), load, {skill}, {.max_rounds = 5}),
                       Contains("not agreed after 5 rounds: in the last, 'skill' moved by"), ConvergenceError);
  CHECK_THROWS_AS(skill.Posterior(), QueryError);
}

TEST_CASE("A mixture in batches keeps its labels and reaches the all-at-once fixed point") {
  modelc::Rng rng(5);
  const auto data = Tabulate(Split::kRows, [&](int i) { return (i % 3 == 0 ? -2 : 2) + rng.Normal(); });
  const Range n(data.size()), k(2);
  const SharedArray<Gaussian> mean(Gaussian(0, 100), k);
  const SharedArray<Gamma> precision(Gamma::FromShapeAndRate(2, 2), k);
  const Shared<Dirichlet> weights(Dirichlet{2, 2});
  const VariableArray<double> x(n);
  const VariableArray<int> z(n);
  ForEach(n, [&] {
    z[n] = draw::Discrete(weights);
    Switch(z[n], [&] { x[n] = draw::GaussianFromMeanAndPrecision(mean[z[n]], precision[z[n]]); });
  });
  x.Observe(data);
  InferenceEngine engine({.algorithm = kVmp});
  const double log_evidence = engine.LogEvidence(x);
  const auto whole_mean = engine.Infer<Gaussian>(mean);
  const auto whole_precision = engine.Infer<Gamma>(precision);
  const auto whole_weights = engine.Infer<Dirichlet>(weights);
  const auto whole_z = engine.Infer<Discrete>(z);
  REQUIRE(std::abs(whole_mean[0].Mean() - whole_mean[1].Mean()) > 3);

  // Each training must tell the components apart afresh, even if its first batch cannot.
  for (const Split& split : {kParts, Split{{0, 0, 1, 30, Split::kRows}}}) {
    std::vector<Discrete> assignments;
    const auto collect = [&](int) {
      for (const Discrete& each : engine.Infer<Discrete>(z)) assignments.push_back(each);
    };
    const BatchReport report =
        TrainInBatches(engine, split.Count(), split.Loader(n, std::pair(x, data)), {mean, precision, weights},
                       {.tolerance = kTolerance, .log_evidence = true, .visit = collect});
    const int first = mean.Posterior()[0].Mean() * whole_mean[0].Mean() > 0 ? 0 : 1;
    for (int i = 0; i < 2; ++i) {
      CheckGaussian(mean.Posterior()[i ^ first], whole_mean[i].Mean(), whole_mean[i].Variance(), kIterated);
      CheckSame(precision.Posterior()[i ^ first], whole_precision[i]);
      CheckClose(weights.Posterior().Count(i ^ first), whole_weights.Count(i), kIterated);
    }
    REQUIRE(assignments.size() == data.size());
    for (int i = 0; i < Split::kRows; ++i) CheckClose(assignments[i][first], whole_z[i][0], kIterated);
    CheckClose(report.log_evidence.value(), log_evidence, 1e-7);
  }
}

TEST_CASE("A Gaussian process classifier trains in batches") {
  Rng rng(6);
  const auto points = Tabulate(Split::kRows, [&](int) { return Vector(rng.Reals(1)); });
  const auto labels = Tabulate(Split::kRows, [&](int i) { return std::sin(2 * points[i][0]) + rng.Real(-1, 1) > 0; });
  const Range n(Split::kRows);
  const auto x = Observed(points, n);
  const SharedProcess f({0, CovarianceFunction::SquaredExponential(1), {{-1.5}, {0}, {1.5}}});
  const VariableArray<bool> y(n);
  ForEach(n, [&] { y[n] = draw::Gaussian(f(x[n]), 0.2) > 0; });
  y.Observe(labels);
  InferenceEngine engine;
  const Gaussian whole = engine.Infer<SparseGaussianProcess>(f).At({0.6});
  TrainInBatches(engine, kParts.Count(), kParts.Loader(n, std::pair(x, points), std::pair(y, labels)), {f},
                 {.tolerance = kTolerance});
  CheckGaussian(f.Posterior().At({0.6}), whole.Mean(), whole.Variance(), kIterated);
}

TEST_CASE_FIXTURE(Readings, "Mistakes in training are named") {
  CHECK_THROWS_WITH_AS(mean.Posterior(), Contains("'mean' has not been trained"), QueryError);
  CHECK_THROWS_WITH_AS(mean.SetPrior(Gaussian::PointMass(1)), Contains("is a point mass"), ValueError);
  CHECK_THROWS_WITH_AS(TrainInBatches(engine, 0, Loader(), {mean}), Contains("there are 0 batches"), SizeError);
  CHECK_THROWS_WITH_AS(TrainInBatches(engine, 1, Loader(), {}), Contains("no variable is shared"), ValueError);
  CHECK_THROWS_WITH_AS(TrainInBatches(engine, 1, Loader(), {mean, mean}), Contains("listed twice"), ValueError);
  CHECK_THROWS_AS(TrainInBatches(engine, 1, Loader(), {mean}, {.tolerance = 0}), ValueError);
  CHECK_THROWS_WITH_AS(ForEach(n, [&] { SharedArray<Beta>(Beta(), n); }), Contains("inside a block"), DefinitionError);
  CHECK_THROWS_WITH_AS(SharedArray<Beta>(Beta(), Range(Observed(2))), Contains("one prior cannot fill"), SizeError);
  engine = InferenceEngine({.algorithm = Algorithm::kGibbsSampling, .sweeps = 10});
  CHECK_THROWS_WITH_AS(TrainInBatches(engine, 1, Loader(), {mean}), Contains("Gibbs sampling cannot train"),
                       UnsupportedError);
}

TEST_CASE("A batch whose cavity stays improper is named") {
  // With its reading of either sign, the last batch widens the belief by more than the prior's whole precision.
  const Shared<Gaussian> level(Gaussian(0, 100));
  const auto gap = Observed(0.0);
  const Variable<double> centre;
  If(draw::Bernoulli(0.5), [&] { centre.SetTo(gap); }).Else([&] { centre.SetTo(-gap); });
  ConstrainEqual(draw::Gaussian(level, 1), centre);
  level.Named("level");
  InferenceEngine engine({.algorithm = kEp});
  CHECK_THROWS_WITH_AS(TrainInBatches(engine, 2, [&](int batch) { gap.Observe(3 * batch); }, {level}),
                       Contains("without batch 0, the others leave 'level' with an improper"), ConvergenceError);
}

}  // namespace
}  // namespace modelc::test
