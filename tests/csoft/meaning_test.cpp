// What the oracle cannot show: which graph a program becomes, the names on its answers, and what is refused.

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <cmath>
#include <numeric>
#include <string>

#include "modelc/csoft_program.hpp"
#include "scratch.hpp"

namespace modelc::csoft {
namespace {

using doctest::Approx;
using doctest::Contains;

/// Naming an algorithm keeps the model from being sampled.
Program Compile(const std::string& source, Algorithm algorithm = Algorithm::kAutomatic) {
  const testing::Scratch scratch;
  const char* head =
      "#include <algorithm>\n#include <cassert>\n#include <cmath>\n#include <map>\n#include <modelc/csoft.hpp>\nusing "
      "namespace modelc;\n";
  return Program(Translate(scratch.Write("model.cpp", head + source)), {.algorithm = algorithm});
}

std::vector<std::string> Describe(const std::vector<Series>& results) {
  std::vector<std::string> rows;
  ForEachRow(results, [&](const Row& row) {
    rows.push_back(fmt::format("{} {:.4f}", row.index.empty() ? "" : row.index[0], row.mean));
  });
  return rows;
}

Input Categories(const std::vector<int>& numbers, const std::vector<std::string>& names) {
  Input input(numbers);
  input.categories = std::make_shared<const std::vector<std::string>>(names);
  return input;
}

TEST_CASE("a loop over data is a plate, so other data of any size runs the same program") {
  Program program = Compile(R"(void Model(const std::vector<double>& y) {
    const double mean = random(Gaussian(0, 1));
    double scale = 0;
    for (const double each : y) scale = std::max(scale, each);
    for (std::size_t i = 0; i < y.size(); ++i) {
      assert(y[i] >= 0);
      observe(Gaussian(mean, 1), y.at(i) / scale);
    }
    infer(mean);
  })");
  program.on_unrolled = [](Location /*where*/, const std::string& cause) { FAIL_CHECK(cause); };
  for (const int size : {3, 1000, 40}) {
    std::vector<double> y(size);
    std::iota(y.begin(), y.end(), 1);
    const Series answer = program.Run({{"y", Input(y)}}).at(0);
    CHECK(std::get<std::vector<Gaussian>>(answer.posteriors).at(0).Mean() ==
          Approx(0.5));  // (size + 1) / 2 over size + 1.
    CHECK(answer.report.programs == 1);
  }
}

TEST_CASE("a loop that is no plate says why, and still compiles to a small program") {
  Program program = Compile(R"(void Model(const std::vector<int>& group) {
    std::vector<double> total(3);
    for (const int each : group) total[each] += random(Gaussian(1, 1));
    infer(total);
  })");
  std::string reason;
  program.on_unrolled = [&](Location /*where*/, const std::string& cause) { reason = cause; };
  std::size_t bytes = 0;
  program.on_answer = [&](InferenceEngine& engine, std::span<const Series> /*series*/) {
    bytes = engine.GeneratedSource().size();
  };
  std::vector<int> group(3000);
  for (std::size_t i = 0; i < group.size(); ++i) group[i] = static_cast<int>(i * i % 3);
  CHECK(Describe(program.Run({{"group", Input(group)}})) ==
        std::vector<std::string>{"0 1000.0000", "1 2000.0000", "2 0.0000"});
  CHECK(reason == "its turns do not write one element each, in order");
  CHECK(bytes < 50'000);
}

TEST_CASE("loops that run backwards or in strides are plates, and their arrays take the names of a category") {
  for (const char* loop : {"for (int k = size - 1; k >= 0; --k) level[k] = random(Gaussian(k, 1));",
                           "for (int k = 0; k < size; k += 2) { level[k + 1] = random(Gaussian(k + 1, 1));"
                           "  level[k] = random(Gaussian(k, 1)); }"}) {
    Program program = Compile(fmt::format(R"(void Model(const std::vector<int>& group) {{
      const int size = 1 + std::ranges::max(group);
      std::vector<double> level(size);
      {}
      for (const int each : group) observe(Gaussian(level[each], 1), 0.0);
      infer(level);
    }})",
                                          loop));
    program.on_unrolled = [](Location /*where*/, const std::string& cause) { FAIL_CHECK(cause); };
    CHECK(Describe(program.Run({{"group", Categories({3, 1, 3}, {"a", "b", "c", "d"})}})) ==
          std::vector<std::string>{"a 0.0000", "b 0.5000", "c 2.0000", "d 1.0000"});
  }
}

TEST_CASE("a matrix that is filled row by row into one array is not copied for each row") {
  Program program = Compile(R"(void Model(int rows, int columns) {
    std::vector<double> x(rows * columns);
    for (int i = 0; i < rows; ++i) {
      for (int j = 0; j < columns; ++j) x[i * columns + j] = random(Gaussian(i - j, 1));
    }
    infer(x);
  })");
  for (const int columns : {3, 20}) {
    const Series answer = program.Run({{"rows", Input(1000)}, {"columns", Input(columns)}}).at(0);
    CHECK(std::get<std::vector<Gaussian>>(answer.posteriors).at(700 * columns + 2).Mean() == Approx(698));
  }
}

TEST_CASE("answers carry the names of categories and of a map's keys") {
  Program program = Compile(R"(void Model(const std::vector<int>& a, const std::vector<int>& b) {
    std::vector<double> level{random(Gaussian(0, 1)), random(Gaussian(0, 1))};
    for (std::size_t i = 0; i < a.size(); ++i) observe(Gaussian(level[a[i]] - level[b[i]], 2), 4.0);
    infer(level);
    for (const auto& [key, value] : std::map<std::string, double>{{"z", level[0]}, {"y", 7}}) infer(value);
  })");
  const std::vector<std::string> names{"north", "south"};
  CHECK(Describe(program.Run({{"a", Categories({0}, names)}, {"b", Categories({1}, names)}})) ==
        std::vector<std::string>{"north 1.0000", "south -1.0000", "y 7.0000", "z 1.0000"});
  CHECK_THROWS_WITH_AS(program.Run({{"a", Categories({0}, names)}, {"b", Categories({1}, {"east", "west"})}}),
                       Contains("number their names separately"), ValueError);
}

TEST_CASE("data that does not suit its parameter is refused, and the program stays usable") {
  Program program = Compile("void Model(const std::vector<unsigned>& n, double x = 2) { infer(n[0] * x); }");
  CHECK_THROWS_WITH_AS(program.Run({}), Contains("'n' has no value"), ValueError);
  CHECK_THROWS_WITH_AS(program.Run({{"n", Input(1)}}), Contains("'n' is not of the type"), SizeError);
  CHECK_THROWS_WITH_AS(program.Run({{"n", Input(std::vector{-1})}}), Contains("'n' holds -1"), ValueError);
  CHECK_THROWS_WITH_AS(program.Run({{"m", Input(1)}}), Contains("no parameter 'm'"), ValueError);
  CHECK(Describe(program.Run({{"n", Input(std::vector{3})}})) == std::vector<std::string>{" 6.0000"});
}

TEST_CASE("what has no compiled meaning is an error with a caret") {
  const std::pair<const char*, const char*> cases[]{
      {"constrain(x @== 1.5); infer(x);", "equals another with probability zero"},
      {"infer(static_cast<int>(@x));", "cannot be rounded or made an integer"},
      {"for (int i = 0; i < 3; ++i) if (x > i) @infer(x);", "how often this infer is reached"},
      {"@constrain(1 > 2); infer(x);", "false in every run"},
      {"int y; infer(@y + x);", "a variable that has no value"},
      {"@infer(std::vector<int>(random(Discrete::Uniform(3)) + 1));", "the size of"},
      {"@random(Gaussian());", "cannot be drawn from"},
  };
  for (const auto& [body, cause] : cases) {
    std::string line = fmt::format("void Model() {{ const double x = random(Gaussian(0, 1)); {} }}", body);
    const std::size_t column = line.find('@');
    Program program = Compile(line.erase(column, 1), Algorithm::kExpectationPropagation);
    try {
      program.Run({});
      FAIL_CHECK(line);
    } catch (const Error& error) {
      CHECK(error.Cause().c_str() == Contains(cause));
      CHECK(program.Render(error).c_str() ==
            Contains(fmt::format("    7 | {}\n      | {}^\nfix: ", line, std::string(column, ' ')).c_str()));
    }
  }
}

TEST_CASE("constraints that cannot hold are found even where nothing is asked of them") {
  Program program = Compile(R"(void Model() {
    const int k = random(Discrete::Uniform(3));
    constrain(k * k == 2);
    infer(random(Bernoulli(0.5)));
  })");
  CHECK_THROWS_AS(program.Run({}), ContradictionError);
}

}  // namespace
}  // namespace modelc::csoft
