#include "cli/model_results.hpp"

#include <doctest/doctest.h>

#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace modelc::cli {
namespace {

using csoft::Series;

csoft::Names NamesOf(std::vector<std::string> names) {
  return std::make_shared<const std::vector<std::string>>(std::move(names));
}

std::vector<Gaussian> Means(const std::vector<double>& means) {
  std::vector<Gaussian> posteriors;
  posteriors.reserve(means.size());
  for (const double mean : means) posteriors.emplace_back(mean, 1);
  return posteriors;
}

std::vector<Series> Mixed() {
  const InferenceReport exact{.algorithm = Algorithm::kExact, .exact = true, .converged = true};
  const InferenceReport iterated{.algorithm = Algorithm::kExpectationPropagation, .converged = true, .sweeps = 7};
  return {
      {.name = "skill", .posteriors = Means({0.5, -2}), .names = {NamesOf({"=A1", "Bo, Jr"})}, .report = iterated},
      {.name = "-x > 0", .posteriors = std::vector{Bernoulli(0.25)}, .report = exact},
      {.name = "die", .posteriors = std::vector{Discrete({0.25, 0, 0.75})}, .lowest = -1, .report = exact},
  };
}

TEST_CASE("Results are written in each format") {
  CHECK(FormatResults(Mixed(), Format::kTable) == R"(name    index   mean  variance  most probable
skill   =A1     0.5   1
skill   Bo, Jr  -2    1
-x > 0          0.25  0.1875
die             0.5   0.75      1: 0.75, -1: 0.25
skill: approximate, by expectation propagation in 7 sweeps
-x > 0, die: exact, by variable elimination
)");
  CHECK(FormatResults(Mixed(), Format::kCsv) == R"(name,index,mean,variance
skill,'=A1,0.5,1
skill,"Bo, Jr",-2,1
'-x > 0,,0.25,0.1875
die,,0.5,0.75
)");
  const std::string iterated = R"("algorithm": "expectation propagation", "exact": false, "converged": true})";
  const std::string exact = R"("algorithm": "variable elimination", "exact": true, "converged": true})";
  CHECK(FormatResults(Mixed(), Format::kJson) == R"([
  {"name": "skill", "line": 0, "index": ["=A1"], "mean": 0.5, "variance": 1, )" +
                                                     iterated + R"(,
  {"name": "skill", "line": 0, "index": ["Bo, Jr"], "mean": -2, "variance": 1, )" +
                                                     iterated + R"(,
  {"name": "-x > 0", "line": 0, "index": [], "mean": 0.25, "variance": 0.1875, )" +
                                                     exact +
                                                     R"(,
  {"name": "die", "line": 0, "index": [], "mean": 0.5, "variance": 0.75, "lowest": -1, )"
                                                     R"("probabilities": [0.25, 0, 0.75], )" +
                                                     exact + "]\n");
  CHECK(FormatResults({}, Format::kJson) == "[]\n");
}

TEST_CASE("Rows come in the order of the calls") {
  // for (i) { if (i > 0) infer(a); for (j) { infer(b); infer(c); } infer(pair); } infer(last);
  const std::vector<Series> results = {
      {.name = "a", .posteriors = Means({1}), .names = {nullptr}, .indices = {1}},
      {.name = "b",
       .posteriors = Means({2, 3, 4}),
       .names = {nullptr, nullptr},
       .indices = {0, 0, 0, 1, 1, 0},
       .shared_loops = 1},
      {.name = "c",
       .posteriors = Means({5, 6}),
       .names = {nullptr, NamesOf({"x,y"})},
       .indices = {0, 0, 1, 0},
       .shared_loops = 2},
      {.name = "pair",
       .posteriors = Means({7, 8, 9}),
       .names = {nullptr, nullptr},
       .indices = {0, 0, 0, 1, 1, 0},
       .shared_loops = 1},
      {.name = "last", .posteriors = Means({10, 11}), .names = {nullptr}},
  };
  CHECK(FormatResults(results, Format::kCsv) == R"(name,index,mean,variance
b,"0,0",2,1
c,"0,""x,y""",5,1
b,"0,1",3,1
pair,"0,0",7,1
pair,"0,1",8,1
a,1,1,1
b,"1,0",4,1
c,"1,""x,y""",6,1
pair,"1,0",9,1
last,0,10,1
last,1,11,1
)");
}

TEST_CASE("A vector or a matrix has a row for each entry") {
  // With shape 2 and scale I, an entry has mean 2 I_ij and variance I_ij^2 + I_ii I_jj.
  const std::vector<Series> results = {
      {.name = "v", .posteriors = std::vector{VectorGaussian({1, 2}, {{3, 1}, {1, 4}})}},
      {.name = "m", .posteriors = std::vector{Wishart::FromShapeAndRate(2, Matrix::Identity(2))}, .names = {nullptr}},
  };
  CHECK(FormatResults(results, Format::kTable) == R"(name  index    mean  variance
v     0        1     3
v     1        2     4
m     0, 0, 0  2     2
m     0, 0, 1  0     1
m     0, 1, 0  0     1
m     0, 1, 1  2     2
)");
}

}  // namespace
}  // namespace modelc::cli
