// Finds the linear forms in each step, for Kalman's filter.

#include <cmath>

#include "modelc/csoft/forms.hpp"
#include "modelc/csoft/forward/belief.hpp"
#include "modelc/runtime/distributions/internal/linear_algebra.hpp"
#include "modelc/runtime/exact/square_root_filter.hpp"
#include "modelc/sampling/plain_draws.hpp"

namespace modelc::csoft {
namespace {

/// A step costs their square.
constexpr int kMostEntries = 512;
/// The greatest ratio of an observation's deviation to that of its noise. Rounding errors grow in proportion.
constexpr double kVaguest = 1e8;

double Finite(double number) {
  if (!std::isfinite(number)) throw NoForwardPass{};
  return number;
}

class GaussianBelief : public Belief {
 public:
  using Belief::Belief;

  void Clear() override {
    filter_ = {};
    row_of_.clear();
  }

  void Take(const Step& step) override {
    const Statement& statement = *step.statement;
    RequireNoGate(statement);
    if (statement.subject->IsDiscrete()) throw NoForwardPass{};
    const int size = EntriesOf(statement.subject);
    Compute(statement.arguments[0], size);
    const Matrix noise = statement.distribution != nullptr ? RootOfNoise(statement) : Matrix();
    filter_.AddNoise(made_, noise);
    for (int entry = 0; entry < size; ++entry) {
      const int row = made_[entry];
      if (step.target >= 0) {
        row_of_[step.target + entry] = row;
        continue;
      }
      Add(row, -1, statement.subject, entry);
      const double deviation = noise(entry, entry);
      if (!(deviation > 0 && std::sqrt(filter_.Covariance(row, row)) <= kVaguest * deviation)) throw NoForwardPass{};
      filter_.ConditionOnZero(row);
      filter_.Release(row);
    }
    Forget(step);
  }

  Posterior Answer(const Step& step) override {
    const Ref subject = step.statement->subject;
    Posterior posterior = subject->IsDiscrete() ? ChanceOf(subject) : MomentsOf(subject);
    for (const int row : made_) filter_.Release(row);
    Forget(step);
    return posterior;
  }

 private:
  Posterior ChanceOf(Ref condition) {
    const bool negated = condition->Is(Op::kNot);
    const Expr& test = negated ? *(*condition)[0] : *condition;
    if (!test.Is(Op::kLess)) throw NoForwardPass{};
    Compute(test[0], 1);
    Add(made_[0], -1, test[1], 0);
    const double score = Finite(filter_.Mean(made_[0]) / std::sqrt(filter_.Covariance(made_[0], made_[0])));
    return Bernoulli(Gaussian(0, 1).Cdf(negated ? score : -score));
  }

  Posterior MomentsOf(Ref value) {
    const int size = EntriesOf(value);
    Compute(value, size);
    if (value->IsScalar()) return Gaussian(filter_.Mean(made_[0]), filter_.Covariance(made_[0], made_[0]));
    Vector mean = Vector::Zero(size);
    Matrix covariance(size, size);
    for (int i = 0; i < size; ++i) {
      mean[i] = filter_.Mean(made_[i]);
      for (int j = 0; j <= i; ++j) covariance(i, j) = covariance(j, i) = filter_.Covariance(made_[i], made_[j]);
    }
    return VectorGaussian(std::move(mean), std::move(covariance));
  }

  /// Makes a row for each entry of the value.
  void Compute(Ref value, int size) {
    if (EntriesOf(value) != size || filter_.RowsInUse() + size > kMostEntries) throw NoForwardPass{};
    made_.clear();
    for (int entry = 0; entry < size; ++entry) Add(made_.emplace_back(filter_.NewRow()), 1, value, entry);
  }

  void Forget(const Step& step) {
    for (const Timeline::Read& read : timeline_.ReadsOf(step)) {
      for (int entry = 0; read.is_last && entry < EntriesOf(read.element); ++entry)
        filter_.Release(row_of_.extract(read.variable + entry).mapped());
    }
  }

  double Known(Ref value, int entry) {
    if (value->random) throw NoForwardPass{};
    if (value->IsScalar()) return host_.Evaluate(value);
    const Host::Pin binder(host_, (*value)[0]);
    binder.Set(entry);
    return host_.Evaluate((*value)[2]);
  }

  /// Adds a multiple of a scalar, or of that entry of a vector.
  void Add(int row, double weight, Ref value, int entry) {
    const Expr& expr = *value;
    if (expr.Is(Op::kEach)) {
      const Host::Pin binder(host_, expr[0]);
      binder.Set(entry);
      Add(row, weight, expr[2], 0);
    } else if (expr.Is(Op::kSelect)) {
      Add(row, weight, expr[Known(expr[0], 0) != 0 ? 1 : 2], entry);
    } else if (!expr.random && expr.IsScalar()) {
      filter_.Shift(row, Finite(weight * host_.Evaluate(value)));
    } else if (expr.Is(Op::kElement) && expr.array->random) {
      filter_.Add(row, Finite(weight), row_of_.at(timeline_.VariableOf(value) + entry));
    } else if (expr.Is(Op::kAdd) || expr.Is(Op::kSubtract)) {
      Add(row, weight, expr[0], entry);
      Add(row, expr.Is(Op::kAdd) ? weight : -weight, expr[1], entry);
    } else if (expr.Is(Op::kMultiply)) {
      AddProduct(row, weight, expr, 0, 0);
    } else if (expr.Is(Op::kDivide)) {
      Add(row, weight / Known(expr[1], 0), expr[0], 0);
    } else if (expr.Is(Op::kCall)) {
      AddCall(row, weight, expr, entry);
    } else {
      throw NoForwardPass{};
    }
  }

  /// Of those entries of the two arguments, of which one is known.
  void AddProduct(int row, double weight, const Expr& product, int left, int right) {
    const bool left_known = !product[0]->random;
    const Ref known = product[left_known ? 0 : 1];
    if (!known->IsScalar() && !known->Is(Op::kEach)) throw NoForwardPass{};
    Add(row, weight * Known(known, left_known ? left : right), product[left_known ? 1 : 0], left_known ? right : left);
  }

  void AddCall(int row, double weight, const Expr& call, int entry) {
    const std::string_view name = call.function->name;
    const auto size_of = [&](Ref vector) { return static_cast<int>(Known(vector->length, 0)); };
    if (name == "Component") {
      const double position = Known(call[1], 0);
      if (position < 0 || position >= size_of(call[0])) throw NoForwardPass{};
      Add(row, weight, call[0], static_cast<int>(position));
    } else if (name == "VectorPlus") {
      for (const Ref term : call.arguments) Add(row, weight, term, entry);
    } else if (name == "VectorTimesScalar") {
      AddProduct(row, weight, call, entry, 0);
    } else if (name == "Sum") {
      for (int i = 0, size = size_of(call[0]); i < size; ++i) Add(row, weight, call[0], i);
    } else if (name == "InnerProduct") {
      for (int i = 0, size = size_of(call[0]); i < size; ++i) AddProduct(row, weight, call, i, i);
    } else if (name == "MatrixTimesVector" && call[0]->Is(Op::kEach) && !call[0]->random) {
      std::vector<double> weights;
      {
        const Host::Pin binder(host_, (*call[0])[0]);
        binder.Set(entry);
        host_.Flatten((*call[0])[2], weights);
      }
      if (std::ssize(weights) != size_of(call[1])) throw NoForwardPass{};
      for (int i = 0; i < std::ssize(weights); ++i) Add(row, weight * weights[i], call[1], i);
    } else {
      throw NoForwardPass{};
    }
  }

  /// A lower triangular root of the covariance of the statement's noise.
  Matrix RootOfNoise(const Statement& statement) {
    const std::string_view name = statement.distribution->name;
    const bool by_precision = name.ends_with("Precision");
    const Ref spread = statement.arguments.back();
    if (spread->random) throw NoForwardPass{};
    if (name.starts_with("Gaussian")) {
      const double given = host_.Evaluate(spread);
      return Matrix::Identity(1, Finite(std::sqrt(by_precision ? 1 / given : given)));
    }
    if (!name.starts_with("VectorGaussian")) throw NoForwardPass{};
    const Matrix given = sampling::ToMatrix(EvaluateWhole(host_, spread), statement.where);
    const Vector zero = Vector::Zero(static_cast<int>(made_.size()));
    const VectorGaussian noise =
        by_precision ? VectorGaussian::FromMeanAndPrecision(zero, given) : VectorGaussian(zero, given);
    std::optional<Matrix> root = dist::SemidefiniteCholesky(noise.Covariance());
    if (!root) throw NoForwardPass{};
    return std::move(*root);
  }

  runtime::SquareRootFilter filter_;
  std::unordered_map<int, int> row_of_;  // By variable.
  std::vector<int> made_;                // The rows of the step.
};

}  // namespace

std::unique_ptr<Belief> MakeGaussianBelief(Graph& graph, Timeline& timeline) {
  return std::make_unique<GaussianBelief>(graph, timeline);
}

}  // namespace modelc::csoft
