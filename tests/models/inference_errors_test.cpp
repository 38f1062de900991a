// Errors found by running a model: contradictions, no convergence and no compiler.

#include <doctest/doctest.h>

#include <cmath>
#include <modelc/modelc.hpp>
#include <string>
#include <vector>

#include "models/support/checks.hpp"
#include "models/support/mistakes.hpp"

namespace modelc::test {
namespace {

TEST_CASE("Constraints on a boolean contradict each other") {
  InferenceEngine engine;
  const Variable<bool> wanted = Observed(false);
  Wording wording{{}, {"guilty"}};
  wording.places.push_back(NextLine());
  const Variable<bool> guilty = draw::Bernoulli(0.3).Named("guilty");
  wording.places.push_back(NextLine());
  ConstrainTrue(guilty);
  wording.places.push_back(NextLine());
  ConstrainEqual(guilty, wanted);
  CheckError<ContradictionError>(wording, [&] { engine.Infer<Bernoulli>(guilty); });
  CheckError<ContradictionError>(wording, [&] { engine.Infer<Bernoulli>(guilty); });  // A failure leaves no answer.

  wanted.Observe(true);
  CHECK(engine.Infer<Bernoulli>(guilty).ProbTrue() == 1);
  CheckClose(engine.LogEvidence(guilty), std::log(0.3));
}

TEST_CASE("Observations have probability zero under every state") {
  InferenceEngine engine;
  const Range k(2), n(2);
  const auto table = Observed(Nested<double, 2>{{1, 0}, {0, 1}}, k, k);
  const VariableArray<int> symbol(n);
  Wording wording{{}, {"source"}};
  wording.places.push_back(NextLine());
  const Variable<int> source = draw::DiscreteUniform(k).Named("source");
  wording.places.push_back(NextLine());
  ForEach(n, [&] { symbol[n] = draw::Discrete(table[source]); });
  symbol.Observe(std::vector{0, 1});
  CheckError<ContradictionError>(wording, [&] { engine.Infer<Discrete>(source); });

  symbol.Observe(std::vector{1, 1});
  CHECK(engine.Infer<Discrete>(source)[1] == 1);
}

TEST_CASE("A real variable is constrained to two different values") {
  InferenceEngine engine;
  const Variable<double> second = Observed(2.0);
  Wording wording{{}, {"depth"}};
  wording.places.push_back(NextLine());
  const Variable<double> depth = draw::Gaussian(0, 1).Named("depth");
  wording.places.push_back(NextLine());
  ConstrainEqual(depth, 1.0);
  wording.places.push_back(NextLine());
  ConstrainEqual(depth, second);
  CheckError<ContradictionError>(wording, [&] { engine.Infer<Gaussian>(depth); });

  second.Observe(1.0);
  CHECK(engine.Infer<Gaussian>(depth) == Gaussian::PointMass(1));
}

TEST_CASE("Two inequalities leave no room") {
  InferenceEngine engine;
  Wording wording{{}, {"depth"}};
  wording.places.push_back(NextLine());
  const Variable<double> depth = draw::Gaussian(0, 1).Named("depth");
  wording.places.push_back(NextLine());
  ConstrainTrue(depth > 1);
  wording.places.push_back(NextLine());
  ConstrainTrue(depth < -1);
  CheckError<ContradictionError>(wording, [&] { engine.Infer<Gaussian>(depth); });
  CheckUsable(engine);
}

TEST_CASE("A constraint fails on an observed value") {
  InferenceEngine engine;
  const Variable<double> mean = draw::Gaussian(0, 1);
  const Variable<double> depth = draw::Gaussian(mean, 1).Named("depth");
  const Location constraint = NextLine();
  ConstrainBetween(depth, 0, 5);
  depth.Observe(6.0);
  CheckError<ContradictionError>({{constraint}, {"depth"}}, [&] { engine.Infer<Gaussian>(mean); });

  depth.Observe(4.0);
  CheckGaussian(engine.Infer<Gaussian>(mean), 2, 0.5);
}

TEST_CASE("Too few sweeps raise an error that names the variable") {
  InferenceEngine engine({.algorithm = Algorithm::kExpectationPropagation, .max_sweeps = 2});
  const Range k(3), n(30);
  Wording wording{{}, {"skill"}};
  wording.places.push_back(NextLine());
  const auto skill = VariableArray<double>(k).Named("skill");
  wording.places.push_back(NextLine());
  ForEach(k, [&] { skill[k] = draw::Gaussian(k, 10); });
  wording.places.push_back(NextLine());
  ForEach(n, [&] { ConstrainTrue(draw::Gaussian(skill[n % 3] - skill[(n + 1) % 3], 1) > 0); });
  wording.places.push_back(NextLine());
  CheckError<ConvergenceError>(wording, [&] { engine.Infer<Gaussian>(skill); });
  CheckUsable(engine);
}

TEST_CASE("The compiler is missing") {
  const Variable<double> x = draw::Gaussian(0, 1);
  InferenceEngine engine({.compiler = "modelc-test-absent-compiler"});
  const Location question = NextLine();
  const auto ask = [&] { engine.Infer<Gaussian>(x); };
  CheckError<CompilerError>({{question}, {"modelc-test-absent-compiler"}}, ask);
  CheckError<CompilerError>({{question}, {"modelc-test-absent-compiler"}}, ask);
  CheckGaussian(InferenceEngine().Infer<Gaussian>(x), 0, 1);
}

TEST_CASE("Options are outside their domains") {
  const auto check = [](const std::string& name, const EngineOptions& options) {
    const Location construction = NextLine();
    CheckError<ValueError>({{construction}, {name}}, [&] { InferenceEngine{options}; });
  };
  check("lanes", {.lanes = 3});
  check("tolerance", {.tolerance = -1});
  check("max_sweeps", {.max_sweeps = 0});
}

}  // namespace
}  // namespace modelc::test
