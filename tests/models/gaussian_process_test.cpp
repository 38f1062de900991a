#include <doctest/doctest.h>

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <cmath>
#include <limits>
#include <memory>
#include <numbers>

#include "modelc/model/model.hpp"
#include "models/support/random_data.hpp"
#include "models/support/reference_model.hpp"

namespace modelc::test {
namespace {

using doctest::Contains;
using Points = std::vector<Vector>;

constexpr double kNoise = 0.3;
const Points kBasis{{-1.5}, {0}, {1.5}};
const Points kInputs{{-2}, {-1.5}, {-0.4}, {0}, {0.7}, {2.2}};  // Two are basis points.
const std::vector<double> kOutputs{0.3, 1.1, 2.0, 1.4, -0.2, 0.6};
const Points kProbes{{-1}, {0}, {3}};

/// FITC regression with the squared exponential, by conditioning the joint Gaussian of the outputs.
struct Dense {
  double mean = 0.5;
  double scale = 1;
  Points basis = kBasis;
  Points x = kInputs;
  std::vector<double> y = kOutputs;

  SparseGaussianProcess Prior() const { return {mean, CovarianceFunction::SquaredExponential(scale), basis}; }

  Gaussian At(const Vector& point) const {
    const Eigen::VectorXd cross = ThroughBasis(x, {point});
    const Eigen::VectorXd weights = OfOutputs().solve(cross);
    return {mean + weights.dot(Offsets()), 1 - weights.dot(cross)};
  }

  double LogEvidence() const {
    return -(Offsets().dot(OfOutputs().solve(Offsets())) + OfOutputs().vectorD().array().log().sum() +
             Length(y) * std::log(2 * std::numbers::pi)) /
           2;
  }

  Eigen::MatrixXd Kernel(const Points& a, const Points& b) const {
    return Eigen::MatrixXd::NullaryExpr(Length(a), Length(b), [&](Eigen::Index i, Eigen::Index j) {
      return std::exp(-std::pow((a[i][0] - b[j][0]) / scale, 2) / 2);
    });
  }
  Eigen::MatrixXd ThroughBasis(const Points& a, const Points& b) const {
    return Kernel(a, basis).lazyProduct(Kernel(basis, basis).ldlt().solve(Kernel(basis, b)));
  }
  Eigen::LDLT<Eigen::MatrixXd> OfOutputs() const {
    Eigen::MatrixXd covariance = ThroughBasis(x, x);
    covariance.diagonal().setConstant(1 + kNoise);
    return covariance.ldlt();
  }
  Eigen::VectorXd Offsets() const { return Eigen::Map<const Eigen::VectorXd>(y.data(), Length(y)).array() - mean; }
};

struct Regression {
  explicit Regression(const Dense& dense) : f(draw::GaussianProcess(dense.Prior()).Named("f")) {
    ForEach(n, [&] { y[n] = draw::Gaussian(f(x[n]), kNoise); });
    Observe(dense);
  }

  void Observe(const Dense& dense) const {
    n.Resize(dense.x.size());
    x.Observe(dense.x);
    y.Observe(dense.y);
  }

  void Check(const Dense& dense, double tolerance = 1e-7) {
    const auto posterior = engine.Infer<SparseGaussianProcess>(f);
    for (const Vector& probe : kProbes)
      CheckGaussian(posterior.At(probe), dense.At(probe).Mean(), dense.At(probe).Variance(), tolerance);
  }

  Range n{0};
  VariableArray<Vector> x = VariableArray<Vector>(n).Named("x");
  VariableArray<double> y{n};
  RandomFunction f;
  InferenceEngine engine;
};

TEST_CASE("Regression on a Gaussian process agrees with dense algebra, for new data and new priors") {
  Dense dense;
  Regression model(dense);
  CheckClose(model.engine.LogEvidence(model.f), dense.LogEvidence(), 1e-7);
  model.Check(dense);
  const int programs = model.engine.Report().programs;

  dense.x = {{1}, {-0.5}};
  dense.y = {-1, 2};
  model.Observe(dense);
  model.Check(dense);

  dense.mean = -2;
  dense.scale = 0.7;
  dense.basis = {{-1}, {0.2}, {1}};
  model.f.SetPrior(dense.Prior());
  model.Check(dense);
  CheckClose(model.engine.LogEvidence(model.f), dense.LogEvidence(), 1e-7);

  model.Observe({.x = {}, .y = {}});
  CheckGaussian(model.engine.Infer<SparseGaussianProcess>(model.f).At({0.4}), -2, 1);
  CHECK(model.engine.Report().programs == programs);

  dense.basis = dense.x;  // Which makes it the full Gaussian process.
  model.f.SetPrior(dense.Prior());
  model.Observe(dense);
  model.Check(dense);
}

TEST_CASE("A posterior process is the prior of further training") {
  Regression model({.x = {kInputs.begin(), kInputs.begin() + 2}, .y = {kOutputs.begin(), kOutputs.begin() + 2}});
  model.f.SetPrior(model.engine.Infer<SparseGaussianProcess>(model.f));
  model.Observe({.x = {kInputs.begin() + 2, kInputs.end()}, .y = {kOutputs.begin() + 2, kOutputs.end()}});
  model.Check({});
}

TEST_CASE("A process takes constant points and points chosen by index, and follows its prior when they are gone") {
  const Dense dense;
  const auto f = draw::GaussianProcess(Dense{.mean = 9, .scale = 3}.Prior());
  {
    const Range n(kInputs.size());
    const auto x = Observed(Points(kInputs.rbegin(), kInputs.rend()), n);
    const auto y = Observed(kOutputs, n);
    ForEach(n, [&] { draw::Gaussian(f(x[Length(kInputs) - 1 - n]), kNoise).Observe(y[n]); });
  }
  const Variable<double> value = f({0.8});
  f.SetPrior(dense.Prior());
  CheckGaussian(InferenceEngine().Infer<Gaussian>(value), dense.At({0.8}).Mean(), dense.At({0.8}).Variance(), 1e-7);
}

TEST_CASE("A process follows its prior in a C++ loop that is rolled into plates") {
  // The walks are so long that the residuals roll into a plate without the features.
  constexpr int kSteps = 20;
  const auto f = draw::GaussianProcess(Dense{.scale = 3}.Prior());
  Points points;
  Variable<double> total = draw::Gaussian(0, 1);
  for (int i = 0; i < 8; ++i) {
    Variable<double> walk = f(points.emplace_back(Vector{0.1 * i}));
    for (int step = 0; step < kSteps; ++step) walk = draw::Gaussian(walk, 1);
    total = total + walk;
  }
  InferenceEngine engine;
  for (const Dense& dense : {Dense{.scale = 3}, Dense{.scale = 0.3}}) {
    f.SetPrior(dense.Prior());
    Eigen::MatrixXd covariance = dense.ThroughBasis(points, points);
    covariance.diagonal().setConstant(1 + kSteps);
    CheckGaussian(engine.Infer<Gaussian>(total), dense.mean * Length(points), 1 + covariance.sum(), 1e-6);
  }
}

TEST_CASE("VMP finds the means of a process, and Gibbs sampling its variances too") {
  const Dense dense;
  Regression model(dense);
  model.engine = InferenceEngine({.algorithm = Algorithm::kVariationalMessagePassing});
  const auto posterior = model.engine.Infer<SparseGaussianProcess>(model.f);
  for (const Vector& probe : kProbes) {
    CheckClose(posterior.At(probe).Mean(), dense.At(probe).Mean(), kIterated);
    CHECK(posterior.At(probe).Variance() <= dense.At(probe).Variance());
    CHECK(posterior.At(probe).Variance() > 0.8 * dense.At(probe).Variance());
  }
  CHECK(model.engine.LogEvidence(model.f) < dense.LogEvidence());

  model.engine = InferenceEngine({.algorithm = Algorithm::kGibbsSampling});
  model.Check(dense, 0.08);
}

TEST_CASE("A residual variance of exactly zero suits every algorithm") {
  // f(x) = w x with w ~ N(0, 1), which is known at x = 0. The output at 2 gives w the precision 1 + 4 / kNoise.
  Regression model({.x = {{0}, {2}}, .y = {5, 1}});
  model.f.SetPrior({0, CovarianceFunction::Linear(1), {{1}}});
  REQUIRE(model.f.Prior().Features({0}).residual_variance == 0);
  for (const auto& [algorithm, tolerance] : {std::pair{Algorithm::kExpectationPropagation, 1e-7},
                                             {Algorithm::kVariationalMessagePassing, kIterated},
                                             {Algorithm::kGibbsSampling, 0.08}}) {
    CAPTURE(algorithm);
    const auto posterior = InferenceEngine({.algorithm = algorithm}).Infer<SparseGaussianProcess>(model.f);
    CheckGaussian(posterior.At({1}), 2 / (kNoise + 4), kNoise / (kNoise + 4), tolerance);
  }
}

TEST_CASE("Points or a prior that are refused change nothing") {
  Regression model({});
  model.Check({});
  CHECK_THROWS_WITH_AS(model.x.Observe(Points(6, {1, 2})), Contains("the points of 'x' have size 2"), SizeError);
  CHECK_THROWS_AS(model.x.Observe(Points(6, {std::numeric_limits<double>::infinity()})), ValueError);
  CHECK_THROWS_AS(model.x.Observe(Points(6, {std::nan("")})), ValueError);
  CHECK_THROWS_WITH_AS(model.x.Observe(std::vector<std::optional<Vector>>(6)), Contains("none can be missing"),
                       ValueError);
  CHECK_THROWS_AS(model.f.SetPrior({7, CovarianceFunction::Constant(1), {{1, 2}}}), SizeError);
  CHECK_THROWS_AS(model.f.SetPrior(Dense{.mean = 7, .scale = 2}.Prior().WithWhitened(VectorGaussian::Uniform(3))),
                  ValueError);
  model.y.Observe(kOutputs);  // So that the engine reads all the data again.
  model.Check({});
  model.f.SetPrior(Dense{.scale = 2}.Prior());
  model.Check({.scale = 2});
}

TEST_CASE("Errors about a process name the user's points") {
  Regression model({});
  CHECK_THROWS_WITH_AS(model.f(draw::VectorGaussian({0}, Matrix::Identity(1))), Contains("random or computed"),
                       UnsupportedError);
  CHECK_THROWS_AS(model.f(model.x[model.n]), DefinitionError);
  model.x.Observe(Points{{1}});
  CHECK_THROWS_WITH_AS(model.engine.Infer<SparseGaussianProcess>(model.f), Contains("'x' has 1 values"), SizeError);
}

TEST_CASE("A process and its points are freed with their handles") {
  std::weak_ptr<detail::Node> points;
  std::weak_ptr<const detail::Derivation> features;
  {
    const Regression model({});
    points = model.x.Handle().term->variable;
    features = points.lock()->dependents.at(0);
  }
  CHECK(points.expired());
  CHECK(features.expired());
}

TEST_SUITE("reference/models.json" * doctest::skip(ReferenceIsAbsent())) {
  TEST_CASE("sparse_gp_classifier") {
    Reference reference("sparse_gp_classifier", "", 1e-4);
    const Range n(8), m(3);
    const auto x = Observed(reference.Vectors("x"), n), x_test = Observed(reference.Vectors("x_test"), m);
    const auto f = draw::GaussianProcess({0, CovarianceFunction::SquaredExponential(1), reference.Vectors("basis")});
    const VariableArray<bool> y(n);
    const VariableArray<double> f_test(m);
    ForEach(n, [&] { y[n] = draw::Gaussian(f(x[n]), 0.2) > 0; });
    ForEach(m, [&] { f_test[m] = f(x_test[m]); });
    y.Observe(reference.Get<bool, 1>("y"));
    reference.Check(f_test, "f_test");
    reference.CheckEvidence(f);

    const auto posterior = reference.engine.Infer<SparseGaussianProcess>(f);
    Statistics outside_the_model;
    for (const Vector& point : reference.Vectors("x_test")) Collect(posterior.At(point), outside_the_model);
    reference.Compare("f_test", outside_the_model);
  }
}

}  // namespace
}  // namespace modelc::test
