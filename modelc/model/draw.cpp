#include "modelc/draw.hpp"

#include <cmath>

#include "modelc/functions.hpp"
#include "modelc/model/recorder.hpp"

namespace modelc {
namespace detail {
namespace {

using Statement = ir::Statement::Kind;

/// An array of the sums of the rows of a table of probabilities.
Handle RowTotals(const NodePtr& table, Location where) {
  const std::vector<RangePtr> outer(table->ranges.begin(), table->ranges.end() - 1);
  Handle totals = NewVariable({.kind = Kind::kReal,
                               .name = table->name,
                               .role = "total",
                               .ranges = outer,
                               .rank = table->rank - 1,
                               .scope = table->scope,
                               .where = table->where});
  ScopePtr scope = table->scope;
  std::vector<TermPtr> indices;
  for (const RangePtr& range : outer) {
    indices.push_back(IndexTerm(range));
    scope = std::make_shared<const Scope>(Scope{scope, ir::Region::Kind::kPlate, indices.back(), where});
  }
  const RangePtr& last = table->ranges.back();
  AddRecord({.kind = Statement::kReduce,
             .target = ElementTerm(totals.term->variable, indices),
             .arguments = {PartOf(*ElementTerm(table, indices), IndexTerm(last)), SizeTerm(last)},
             .defines = true,
             .range = last,
             .of_probabilities = true,
             .scope = scope,
             .where = where,
             .function = FunctionNamed("Sum")},
            /*own_scope=*/true);
  return totals;
}

}  // namespace
}  // namespace detail

namespace draw {
namespace {

using detail::AddResult;
using detail::At;
using detail::CallOn;
using detail::Kind;
using detail::Statement;

Real Inverse(const Real& x) { return At<double>(x.where, At<double>(x.where, 1.0) / x); }

}  // namespace

Variable<double> Gaussian(const Operand<double>& mean, const Operand<double>& variance) {
  const detail::Term& spread = *variance.handle.term;
  if (spread.op == ir::Op::kConstant && spread.value == dist::kInfinity)
    return Random(modelc::Gaussian::Uniform(), mean.where);
  if (spread.op == ir::Op::kConstant) modelc::Gaussian(0, spread.value, mean.where);  // Refuses a negative one.
  return Variable<double>(AddResult(
      Kind::kReal, "gaussian",
      {.kind = Statement::kGaussian, .arguments = {mean.handle.term, variance.handle.term}, .where = mean.where}));
}

Variable<double> GaussianFromMeanAndPrecision(const Real& mean, const Real& precision) {
  return Gaussian(mean, Inverse(precision));
}
Variable<double> TruncatedGaussian(const Real& mean, const Real& variance, const Real& lower, const Real& upper) {
  return CallOn<double>("TruncatedGaussian", mean, variance, lower, upper);
}
Variable<double> StudentT(const Real& degrees, const Real& location, const Real& scale) {
  return CallOn<double>("StudentT", degrees, location, scale);
}
Variable<double> Laplace(const Real& location, const Real& scale) { return CallOn<double>("Laplace", location, scale); }
Variable<double> Cauchy(const Real& location, const Real& scale) { return CallOn<double>("Cauchy", location, scale); }

Variable<double> Uniform(const Real& lower, const Real& upper) {
  const auto is = [](const Real& bound, double value) {
    return bound.handle.term->op == ir::Op::kConstant && bound.handle.term->value == value;
  };
  return is(lower, 0) && is(upper, 1) ? Beta(At<double>(lower.where, 1), upper)
                                      : CallOn<double>("Uniform", lower, upper);
}

Variable<double> GammaFromShapeAndRate(const Real& shape, const Real& rate) {
  return CallOn<double>("Gamma", shape, rate);
}
Variable<double> GammaFromShapeAndScale(const Real& shape, const Real& scale) {
  return GammaFromShapeAndRate(shape, Inverse(scale));
}
Variable<double> GammaFromMeanAndVariance(const Real& mean, const Real& variance) {
  const Real rate = At<double>(mean.where, mean / variance);
  return GammaFromShapeAndRate(At<double>(mean.where, mean * rate), rate);
}
Variable<double> TruncatedGammaFromShapeAndRate(const Real& shape, const Real& rate, const Real& lower,
                                                const Real& upper) {
  return CallOn<double>("TruncatedGamma", shape, rate, lower, upper);
}
Variable<double> GammaPowerFromShapeAndRate(const Real& shape, const Real& rate, const Real& power) {
  return Pow(At<double>(shape.where, GammaFromShapeAndRate(shape, rate)), power);
}
Variable<double> Exponential(const Real& rate) { return GammaFromShapeAndRate(At<double>(rate.where, 1), rate); }
Variable<double> LogNormal(const Real& mean, const Real& variance) {
  return Exp(At<double>(mean.where, Gaussian(mean, variance)));
}
Variable<double> HalfNormal(const Real& scale) { return CallOn<double>("HalfNormal", scale); }

Variable<double> Beta(const Real& a, const Real& b) { return CallOn<double>("Beta", a, b); }
Variable<double> BetaFromMeanAndVariance(const Real& mean, const Real& variance) {
  const auto here = [&](const auto& value) { return At<double>(mean.where, value); };
  const Real rest = here(here(1) - mean);
  const Real total = here(here(here(mean * rest) / variance) - 1);
  return Beta(here(mean * total), here(rest * total));
}

Variable<bool> Bernoulli(const Operand<double>& prob_true) {
  const detail::TermPtr& chance = prob_true.handle.term;
  if (chance->op == ir::Op::kConstant) modelc::Bernoulli(chance->value, prob_true.where);  // Refuses a bad one.
  const detail::TermPtr rest =
      detail::MakeTerm({ir::Op::kSubtract, Kind::kReal, {ConstantTerm(Kind::kReal, 1), chance}});
  return Variable<bool>(
      AddResult(Kind::kBool, "bernoulli",
                {.kind = Statement::kBernoulli, .arguments = {chance, rest}, .where = prob_true.where}));
}

Variable<int> Discrete(const Range& range, const std::vector<double>& probs, Location where) {
  const modelc::Discrete checked(probs, where);
  if (!range.Node()->size_term && range.Size() != checked.Size()) {
    throw SizeError(where,
                    "there are " + std::to_string(probs.size()) + " probabilities, but " + Describe(*range.Node()) +
                        " has size " + std::to_string(range.Size()),
                    "give one probability for each index of the range");
  }
  const VariableArray<double> table(detail::DeclareData(Kind::kReal, {range.Node()}, where));
  table.Observe(probs, where);
  return Discrete(table, where);
}

Variable<int> Discrete(const std::vector<double>& probs, Location where) {
  return Random(modelc::Discrete(probs, where), where);
}

Variable<int> Discrete(const VariableArray<double>& probs, Location where) {
  const detail::Term& row = *probs.Handle().term;
  detail::RequireInScope(row, where);
  const detail::Handle totals = detail::RowTotals(row.variable, where);
  const detail::RangePtr state = detail::TwinOf(row.variable->ranges.back());
  return Variable<int>(
      AddResult(Kind::kInt, "discrete",
                {.kind = Statement::kDiscrete,
                 .arguments = {detail::PartOf(row, IndexTerm(state)), ElementTerm(totals.term->variable, row.arguments),
                               detail::LengthOf(row)},
                 .range = state,
                 .where = where}));
}

Variable<int> DiscreteUniform(const Range& range, Location where) {
  const detail::TermPtr size = SizeTerm(range.Node());
  const detail::TermPtr one = ConstantTerm(Kind::kReal, 1);
  return Variable<int>(
      AddResult(Kind::kInt, "discrete",
                {.kind = Statement::kDiscrete,
                 .arguments = {detail::MakeTerm({ir::Op::kDivide, Kind::kReal, {one, size}}), one, size},
                 .range = detail::TwinOf(range.Node()),
                 .where = where}));
}

Variable<int> AnyState(const Range& range, Location where) {
  const Variable<int> state = DiscreteUniform(range, where);
  detail::Multiply(state.Handle().term, SizeTerm(range.Node()), where);
  return state;
}

Variable<bool> AnyBool(Location where) {
  const Variable<bool> state = Bernoulli(At<double>(where, 0.5));
  detail::Multiply(state.Handle().term, ConstantTerm(Kind::kReal, 2), where);
  return state;
}

Variable<bool> BernoulliFromLogOdds(const Real& log_odds) {
  return Bernoulli(At<double>(log_odds.where, Logistic(log_odds)));
}
Variable<int> Discrete(const Variable<Vector>& probs, Location where) {
  return CallOn<int>("Discrete", At<Vector>(where, probs));
}
Variable<int> DiscreteFromLogProbs(const VariableArray<double>& log_probs, Location where) {
  return Discrete(Softmax(log_probs, where), where);
}
Variable<int> Binomial(const Operand<int>& trials, const Real& probability) {
  return CallOn<int>("Binomial", trials, probability);
}
Variable<int> Poisson(const Real& rate) { return CallOn<int>("Poisson", rate); }
Variable<int> NegativeBinomial(const Real& mean, const Real& dispersion) {
  return CallOn<int>("NegativeBinomial", mean, dispersion);
}

Variable<Vector> Dirichlet(const Operand<Vector>& counts) { return CallOn<Vector>("Dirichlet", counts); }

Variable<Vector> Dirichlet(const Range& range, const Vector& counts, Location where) {
  if (range.Size(where) != counts.Size()) {
    throw SizeError(where,
                    "there are " + std::to_string(counts.Size()) + " counts, but " + Describe(*range.Node()) +
                        " has size " + std::to_string(range.Size()),
                    "give one count for each index of the range");
  }
  return Random(modelc::Dirichlet(counts, where), where);
}

Variable<Vector> DirichletSymmetric(const Range& range, const Real& count) {
  return CallOn<Vector>("DirichletSymmetric", At<int>(count.where, Variable<int>({SizeTerm(range.Node()), {}})), count);
}
Variable<Vector> DirichletUniform(const Range& range, Location where) {
  return DirichletSymmetric(range, At<double>(where, 1));
}
Variable<Vector> Multinomial(const Operand<int>& trials, const Operand<Vector>& probs) {
  return CallOn<Vector>("Multinomial", trials, probs);
}
Variable<Vector> VectorGaussian(const Operand<Vector>& mean, const Operand<Matrix>& covariance) {
  return CallOn<Vector>("VectorGaussian", mean, covariance);
}
Variable<Vector> VectorGaussianFromMeanAndPrecision(const Operand<Vector>& mean, const Operand<Matrix>& precision) {
  return CallOn<Vector>("VectorGaussianFromPrecision", mean, precision);
}
Variable<Matrix> WishartFromShapeAndRate(const Real& shape, const Operand<Matrix>& rate) {
  return CallOn<Matrix>("Wishart", shape, rate);
}
Variable<Matrix> WishartFromShapeAndScale(const Real& shape, const Matrix& scale) {
  return WishartFromShapeAndRate(shape, Observed(scale.Inverse(shape.where), shape.where));
}

Variable<double> Random(const GammaPower& prior, Location where) {
  return GammaPowerFromShapeAndRate(At<double>(where, prior.Shape()), prior.Rate(), prior.Power());
}
Variable<double> Random(const modelc::TruncatedGaussian& prior, Location where) {
  return TruncatedGaussian(At<double>(where, prior.Untruncated().Mean()), prior.Untruncated().Variance(), prior.Lower(),
                           prior.Upper());
}
Variable<double> Random(const TruncatedGamma& prior, Location where) {
  return TruncatedGammaFromShapeAndRate(At<double>(where, prior.Untruncated().Shape()), prior.Untruncated().Rate(),
                                        prior.Lower(), prior.Upper());
}

namespace {

/// A product or a ratio of counts may have left its family.
template <typename Distribution>
Distribution Plain(const Distribution& prior, Location where) {
  if (prior.BaseExponent() == 1) return prior;
  throw ValueError(where, prior.ToString() + " cannot be a prior", "give its probabilities as a Discrete");
}

}  // namespace

Variable<int> Random(const modelc::Poisson& prior, Location where) {
  return Poisson(At<double>(where, Plain(prior, where).Rate()));
}
Variable<int> Random(const modelc::Binomial& prior, Location where) {
  return Binomial(At<int>(where, Plain(prior, where).Trials()), prior.ProbSuccess());
}

}  // namespace draw
}  // namespace modelc
