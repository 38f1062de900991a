// Runs the Csoft models of exported/.

#include <exported_groups.hpp>
#include <exported_slope.hpp>
#include <exported_walk.hpp>
#include <exported_weighing.hpp>

#include "export/support.hpp"

namespace modelc::testing {
namespace {

using doctest::Contains;

TEST_CASE_FIXTURE(NoCompiler, "An exported Csoft model has a field for each infer, and takes data of any size") {
  exported::Weighing model;
  for (const int count : {3, 0, 1, 2, 1000, 3}) {
    const auto posteriors = model.Infer({.readings = std::vector(count, 2.0)});
    CheckMoments(posteriors.weight, 0, 1);
    CheckMoments(posteriors.weight_2, 2.0 * count / (count + 1), 1.0 / (count + 1));
  }
  CheckMoments(model.Infer({.readings = {3}, .noise = 2}).weight_2, 1, 2.0 / 3);
  CheckMoments(model.Infer({.readings = {3}, .noise = 0}).weight_2, 3, 0);
  CHECK_THROWS_WITH_AS(model.Infer({.readings = {3}, .noise = -1}), Contains("weighing.cpp:9"), ValueError);
  CHECK(model.Infer({.readings = {1, -1}}).weight_0.ProbTrue() == Near(0.5));
  CHECK(model.Report().compilations == 0);
}

TEST_CASE_FIXTURE(NoCompiler, "An exported Csoft model nests its posteriors as its loops do") {
  ExportedGroups model;
  const auto posteriors = model.Infer({.readings = {{3.0, std::nullopt, 6.0}, {}, {4.0}}});
  REQUIRE(posteriors.levels.size() == 3);
  CheckMoments(posteriors.levels[0], 3, 1.0 / 3);
  CheckMoments(posteriors.levels[1], 0, 1);
  REQUIRE(posteriors.again.size() == 3);
  CHECK(posteriors.again[0].size() == 3);
  CHECK(posteriors.again[1].empty());
  CheckMoments(posteriors.again[2].at(0), 2, 1.5);
  CheckMoments(model.Infer({.readings = {{2.0}, {4.0}}}).levels.at(1), 2, 0.5);
  CHECK(model.Infer({}).again.empty());
}

TEST_CASE_FIXTURE(NoCompiler, "An exported Csoft model does not depend on which lengths are equal") {
  ExportedSlope model;
  for (const std::size_t ahead : {2, 3, 0, 1}) {
    // The slope has the precision 1 + 1 + 4, and the mean 12 / 6.
    const auto posteriors = model.Infer({.x = {1, 2}, .y = {2, 5}, .ahead = std::vector(ahead, 3.0)});
    CHECK(posteriors.slope_at.size() == ahead);
    for (const Gaussian& prediction : posteriors.slope_at) CheckMoments(prediction, 6, 1.5);
    REQUIRE(posteriors.slope_shift.size() == 2);
    CheckMoments(posteriors.slope_shift[1], 3, 1.0 / 6);
  }
  CheckMoments(model.Infer({.ahead = {2}}).slope_at.at(0), 0, 4);
}

TEST_CASE_FIXTURE(NoCompiler, "An exported Csoft model refuses data that gives another graph") {
  exported::Walk model;
  CHECK_THROWS_WITH_AS(model.Infer({.steps = 3, .faces = 4}), Contains("exported::Walk was exported with"),
                       ExportError);
  for (const int faces : {4, 20}) {
    const auto posteriors = model.Infer({.steps = 2, .faces = faces});
    CheckMoments(posteriors.end, 0, 2);
    CHECK(posteriors.offset[-2] == Near(1.0 / faces));
    CHECK(posteriors.offset[-3] == 0);
    CHECK(posteriors.offset.Mean() == Near((faces - 1) / 2.0 - 2));
  }
}

}  // namespace
}  // namespace modelc::testing
