// Each file of models/ is compiled into this test and is also translated. The two must give the same answers.

#include <doctest/doctest.h>

// The models' own includes must find these done, since they are read inside namespaces.
#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>
#include <compare>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <numbers>
#include <numeric>
#include <optional>
#include <queue>
#include <ranges>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "modelc/csoft.hpp"
#include "modelc/csoft_program.hpp"

namespace algebra_model {
#include "models/algebra.csoft"
}  // namespace algebra_model
namespace algorithms_model {
#include "models/algorithms.csoft"
}  // namespace algorithms_model
namespace classes_model {
#include "models/classes.csoft"
}  // namespace classes_model
namespace containers_model {
#include "models/containers.csoft"
}  // namespace containers_model
namespace control_model {
#include "models/control.csoft"
}  // namespace control_model
namespace dictionaries_model {
#include "models/dictionaries.csoft"
}  // namespace dictionaries_model
namespace draws_model {
#include "models/draws.csoft"
}  // namespace draws_model
namespace functions_model {
#include "models/functions.csoft"
}  // namespace functions_model
namespace numbers_model {
#include "models/numbers.csoft"
}  // namespace numbers_model
namespace ranges_model {
#include "models/ranges.csoft"
}  // namespace ranges_model
namespace texts_model {
#include "models/texts.csoft"
}  // namespace texts_model

namespace modelc::csoft {
namespace {

/// One run will do for a model that draws nothing.
void CheckAgainstNative(const std::string& name, void (*model)(), int runs = 1) {
  const std::vector<Estimate> expected = Sample(model, runs);
  Program program(Translate(std::string(MODELS_DIR) + "/" + name + ".csoft"));
  std::size_t next = 0;
  ForEachRow(program.Run({}), [&](const Row& row) {
    REQUIRE(next < expected.size());
    const Estimate& estimate = expected[next++];
    INFO(row.series.where.Short(), ": ", row.series.name);
    REQUIRE(row.series.where.line == estimate.where.line);
    const double error = std::sqrt(estimate.variance / estimate.effective_runs);
    CHECK(std::abs(row.mean - estimate.mean) <= 4 * error + 1e-12 * (1 + std::abs(estimate.mean)));
    CHECK(std::abs(row.variance - estimate.variance) <= 0.05 * estimate.variance + 1e-12);
  });
  CHECK(next == expected.size());
}

TEST_CASE("numbers have their C++ meaning") { CheckAgainstNative("numbers", numbers_model::Model); }
TEST_CASE("loops, switches and jumps") { CheckAgainstNative("control", control_model::Model); }
TEST_CASE("functions, templates, lambdas and constants") { CheckAgainstNative("functions", functions_model::Model); }
TEST_CASE("classes, pairs and tuples") { CheckAgainstNative("classes", classes_model::Model); }
TEST_CASE("vectors, arrays and spans") { CheckAgainstNative("containers", containers_model::Model); }
TEST_CASE("strings and optionals") { CheckAgainstNative("texts", texts_model::Model); }
TEST_CASE("maps and sets") { CheckAgainstNative("dictionaries", dictionaries_model::Model); }
TEST_CASE("Vector and Matrix") { CheckAgainstNative("algebra", algebra_model::Model); }
TEST_CASE("the standard algorithms") { CheckAgainstNative("algorithms", algorithms_model::Model); }
TEST_CASE("ranges and views") { CheckAgainstNative("ranges", ranges_model::Model); }
TEST_CASE("each draw is made once, and a copy is the same value") {
  CheckAgainstNative("draws", draws_model::Model, 50'000);
}

}  // namespace
}  // namespace modelc::csoft
