// Mistakes with vectors, families and algorithms.

#include <doctest/doctest.h>

#include <cmath>
#include <modelc/modelc.hpp>
#include <vector>

#include "models/support/checks.hpp"
#include "models/support/grid.hpp"
#include "models/support/mistakes.hpp"

namespace modelc::test {
namespace {

TEST_CASE("A factor that the algorithm cannot handle names those that can") {
  const auto x = draw::Gaussian(0, 1).Named("lead");
  const Location constraint = NextLine();
  ConstrainTrue(x > 0);
  InferenceEngine engine = Variational();
  CheckError<UnsupportedError>(
      {{constraint}, {"variational", "'lead'", "kExpectationPropagation or Algorithm::kGibbsSampling"}},
      [&] { engine.Infer<Gaussian>(x); });

  const auto mean = draw::VectorGaussian({0, 0}, Matrix::Identity(2));
  const auto precision = draw::WishartFromShapeAndRate(2, Matrix::Identity(2));
  const Location draw = NextLine();
  draw::VectorGaussianFromMeanAndPrecision(mean, precision).Observe(Vector{1, 2});
  engine = InferenceEngine({.algorithm = Algorithm::kExpectationPropagation});
  CheckError<UnsupportedError>({{draw}, {"kVariationalMessagePassing"}}, [&] { engine.Infer<VectorGaussian>(mean); });
  CheckUsable(engine);
  engine = InferenceEngine();
  CHECK(engine.Infer<VectorGaussian>(mean).Mean()[1] > 0.9);
  CHECK(engine.Report().reason.starts_with("variational message passing gives"));
}

TEST_CASE("Mean field refuses a row that reads one element twice") {
  const Range i(2), n(1);
  const auto first = Observed(std::vector{1}, n), second = Observed(std::vector{1}, n);
  const VariableArray<double> x(i);
  ForEach(i, [&] { x[i] = draw::Gaussian(0, 1); });
  const Location row = NextLine();
  ForEach(n, [&] { draw::Gaussian(x[first[n]] + x[second[n]], 1).Observe(1.0); });
  CheckError<UnsupportedError>({{row}, {"twice"}}, [&] { Sampler().Infer<Gaussian>(x); });
}

TEST_CASE("Parameters and observations outside their domains") {
  InferenceEngine engine;
  const auto shape = Observed(-1.0).Named("my shape");
  const Location gamma = NextLine();
  const auto rate = draw::GammaFromShapeAndRate(shape, 1);
  CheckError<ValueError>({{gamma}, {"shape of Gamma", "'my shape'", "-1"}}, [&] { engine.Infer<Gamma>(rate); });
  shape.Observe(2);
  const Location poisson = NextLine();
  const auto count = draw::Poisson(rate).Named("count");
  count.Observe(-3);
  CheckError<ValueError>({{poisson}, {"'count'", "-3"}}, [&] { engine.Infer<Gamma>(rate); });
  count.Observe(3);
  CHECK(engine.Infer<Gamma>(rate) == Gamma::FromShapeAndRate(5, 2));
  CheckError<QueryError>({{Here()}, {"Infer<Gamma>"}}, [&] { engine.Infer<Beta>(rate); });

  const auto p = draw::Beta(1, 1);
  const Location binomial = NextLine();
  draw::Binomial(3, p).Observe(4);
  CheckError<IndexError>({{binomial}, {"4"}}, [&] { engine.Infer<Beta>(p); });

  const auto weights = draw::Dirichlet({1, 1});
  const Location discrete = NextLine();
  draw::Discrete(weights).Observe(2);
  CheckError<IndexError>({{discrete}, {"2"}}, [&] { engine.Infer<Dirichlet>(weights); });

  const auto shares = draw::Dirichlet({1, 1});
  const Location multinomial = NextLine();
  draw::Multinomial(5, shares).Observe(Vector{1, 2});
  CheckError<ValueError>({{multinomial}, {"trials"}}, [&] { engine.Infer<Dirichlet>(shares); });
}

TEST_CASE("Vectors and matrices that do not fit") {
  InferenceEngine engine;
  const auto covariance = Observed(Matrix::Identity(3)).Named("spread");
  const Location prior = NextLine();
  const auto w = draw::VectorGaussian({0, 0}, covariance).Named("w");
  CheckError<SizeError>({{prior}, {"'spread' is 3 by 3", "2 entries"}}, [&] { engine.Infer<VectorGaussian>(w); });
  covariance.Observe(Matrix{{1, 2}, {2, 1}});
  CheckError<ValueError>({{prior}, {"'spread'", "eigenvalue"}}, [&] { engine.Infer<VectorGaussian>(w); });
  covariance.Observe(Matrix::Identity(2));
  CheckError<SizeError>({{Here()}, {"'w' has 2 entries"}}, [&] { engine.Infer<Gaussian>(w[2]); });

  const Range n(2);
  const auto x = VariableArray<Vector>(n).Named("x");
  CheckError<SizeError>({{NextLine()}, {"'x'", "3 entries"}},
                        [&] { x.Observe(std::vector<Vector>{{1, 2}, {1, 2, 3}}); });
  CheckError<ValueError>({{NextLine()}, {"[1] of 'x'"}},
                         [&] { x.Observe(std::vector<Vector>{{1, 2}, {1, std::nan("")}}); });
  CheckGaussian(engine.Infer<Gaussian>(w[1]), 0, 1);
}

TEST_CASE("A start of the wrong family or size") {
  const Range k(2);
  const auto rate = VariableArray<double>(k).Named("rate");
  ForEach(k, [&] { rate[k] = draw::GammaFromShapeAndRate(1, 1); });
  const Location family = NextLine();
  rate.InitialiseTo(Gaussian(0, 1));
  CheckError<DefinitionError>({{family}, {"'rate'", "Gamma"}}, [&] { Variational().Infer<Gamma>(rate); });
  const Location size = NextLine();
  rate.InitialiseTo(std::vector{Gamma::FromShapeAndRate(1, 1)});
  CheckError<SizeError>({{size}, {"1 values"}}, [&] { Variational().Infer<Gamma>(rate); });
}

}  // namespace
}  // namespace modelc::test
