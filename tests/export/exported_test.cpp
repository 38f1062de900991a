// Runs the models of exported/exporter.cpp, on other data than they were exported with.

#include <cmath>
#include <exported_apart.hpp>
#include <exported_best.hpp>
#include <exported_coin.hpp>
#include <exported_die.hpp>
#include <exported_level.hpp>
#include <exported_line.hpp>
#include <exported_triangle.hpp>
#include <numbers>

#include "export/support.hpp"
#include "modelc/export/rooms.hpp"

namespace modelc::testing {
namespace {

using doctest::Contains;

TEST_CASE_FIXTURE(NoCompiler, "An exported model gives marginals, predictions, expressions and the evidence") {
  exported::Level model;
  for (int repeat = 0; repeat < 3; ++repeat) {
    // The precision is 1/2 + 2/4, and the mean (1/2 + 8/4) / 1.
    const auto posteriors = model.Infer({.prior = Gaussian(1, 2), .noise = 4, .readings = {3.0, std::nullopt, 5.0}});
    CheckMoments(posteriors.level, 2.5, 1);
    CheckMoments(posteriors.twice, 5, 4);
    REQUIRE(posteriors.readings.size() == 3);
    CheckMoments(posteriors.readings[0], 3, 0);
    CheckMoments(posteriors.readings[1], 2.5, 5);
    // (2, 4) under the covariance [6 2; 2 6], whose determinant is 32.
    CHECK(posteriors.log_evidence == Near(-std::log(2 * std::numbers::pi) - std::log(32.0) / 2 - 88.0 / 64));
  }
  CheckMoments(model.Infer({.prior = Gaussian(1, 2), .noise = 4}).level, 1, 2);
  CHECK(model.Report().compilations == 0);
}

TEST_CASE_FIXTURE(NoCompiler, "An exported model turns to its careful program for a point mass") {
  exported::Level model;
  model.Infer({.prior = Gaussian(1, 2), .noise = 1, .readings = {3.0}});
  const int before = model.Report().programs;
  CheckMoments(model.Infer({.prior = Gaussian(1, 2), .noise = 0, .readings = {3.0}}).level, 3, 0);
  CHECK(model.Report().programs > before);
}

TEST_CASE_FIXTURE(NoCompiler, "An exported model eliminates, and passes messages where that is out of reach") {
  // The precision matrix is 4 I - J, its inverse (I + J) / 4, and the information (-4, 0, 4).
  const exported::Triangle::Inputs loop{.points = 3, .from = {0, 1, 0}, .to = {1, 2, 2}, .rise = {1, 1, 3}};
  exported::Triangle model;
  const std::vector<Gaussian> exact = model.Infer(loop).height;
  for (int i = 0; i < 3; ++i) CheckMoments(exact.at(i), i - 1, 0.5);
  CHECK(model.Report().algorithm == Algorithm::kExact);

  EngineOptions options = exported::Triangle::Options();
  CHECK(options.tolerance == 1e-9);
  options.memory_budget = 0;
  exported::Triangle poor(options);
  const std::vector<Gaussian> iterated = poor.Infer(loop).height;
  for (int i = 0; i < 3; ++i) CHECK(iterated.at(i).Mean() == Near(i - 1, 1e-7));
  CHECK(!poor.Report().exact);
}

TEST_CASE_FIXTURE(NoCompiler, "An exported model fills its SIMD lanes") {
  // Each of the n points is measured against every other, so the precision matrix is (n + 1) I - J.
  constexpr int kPoints = 100;
  exported::Triangle::Inputs inputs{.points = kPoints};
  for (int i = 0; i < kPoints; ++i) {
    for (int j = 0; j < i; ++j) {
      inputs.from.push_back(j);
      inputs.to.push_back(i);
      inputs.rise.push_back(i - j);
    }
  }
  exported::Triangle model({.tolerance = 1e-9, .memory_budget = 0});
  const std::vector<Gaussian> height = model.Infer(inputs).height;
  for (int i = 0; i < kPoints; ++i) CHECK(height[i].Mean() == Near((i - 49.5) * kPoints / (kPoints + 1), 1e-6));
  CHECK(model.Report().lanes > 1);
}

TEST_CASE_FIXTURE(NoCompiler, "An exported model checks its data, and answers again after an error") {
  exported::Triangle model;
  CHECK_THROWS_WITH_AS(model.Infer({.from = {0}, .to = {2}, .rise = {3}}), Contains("'to'"), IndexError);
  CHECK_THROWS_WITH_AS(model.Infer({.from = {0}, .to = {1}, .rise = {3, 3}}), Contains("'rise'"), SizeError);
  CHECK_THROWS_AS(model.Infer({.from = {0}, .to = {1}, .rise = {NAN}}), ValueError);
  CHECK_THROWS_AS(model.Infer({.points = -1}), SizeError);
  CheckMoments(model.Infer({.from = {0}, .to = {1}, .rise = {3}}).height.at(1), 1, 2.0 / 3);
}

TEST_CASE_FIXTURE(NoCompiler, "An exported model has room for the states that were asked for, and no more") {
  exported::Die model;
  const auto chance_of_zero = [&](int faces) {
    return model.Infer({.prior = Discrete::Uniform(faces), .trust = 0.75, .said = {true}}).face[0];
  };
  for (const int faces : {3, 12, 16, 2}) CHECK(chance_of_zero(faces) == Near(3.0 / (faces + 2)));
  CHECK_THROWS_WITH_AS(chance_of_zero(17), Contains("'face' has more than the 16 states"), ExportError);
  CHECK(chance_of_zero(6) == Near(3.0 / 8));
}

TEST_CASE_FIXTURE(NoCompiler, "An exported model turns to logarithms where weights underflow") {
  // The witnesses cancel, but for one.
  std::vector<bool> said(2000, true);
  said.resize(3999, false);
  exported::Die model;
  CHECK(model.Infer({.prior = Discrete::Uniform(2), .trust = 0.75, .said = said}).face[0] == Near(0.75));
  CHECK(model.Report().programs == 2);
  CHECK_THROWS_AS(model.Infer({.prior = Discrete::Uniform(2), .trust = 1, .said = {true, false}}), ContradictionError);
}

TEST_CASE_FIXTURE(NoCompiler, "An exported model runs VMP on vectors of the size that it was exported with") {
  exported::Line model;
  const auto flat = [](int size) { return VectorGaussian(Vector::Zero(size), Matrix::Identity(size)); };
  CHECK_THROWS_WITH_AS(model.Infer({.prior = flat(3), .x = {{1, 2, 3}}, .y = {1}}),
                       Contains("'weights' has size 3, not 2"), ExportError);
  // The precision matrix is 3 I, and the information (6, 0).
  const VectorGaussian weights = model.Infer({.prior = flat(2), .x = {{1, 1}, {1, -1}}, .y = {3, 3}}).weights;
  CHECK(weights.Mean()[0] == Near(2));
  CHECK(weights.Mean()[1] == Near(0));
  CHECK(weights.Covariance()(1, 1) == Near(1.0 / 3));
  CHECK(model.Report().algorithm == Algorithm::kVariationalMessagePassing);
}

TEST_CASE_FIXTURE(NoCompiler, "An exported model samples, with jagged data and constants") {
  Coins model;
  const Coins::Posteriors posteriors = model.Infer({.tosses = {3, 1}, .heads = {{true, true, false}, {true}}});
  // Five standard errors of 4000 draws.
  CHECK(std::abs(posteriors.bias.at(0).Mean() - 3.0 / 5) < 0.016);
  CHECK(std::abs(posteriors.second.Mean() - 3.0 / 6) < 0.016);
  CHECK(model.Report().algorithm == Algorithm::kGibbsSampling);
}

TEST_CASE_FIXTURE(NoCompiler, "An approximate output costs no other its exact answer, in any call") {
  exported::Apart model;
  for (const double p : {0.2, 0.9, 0.2}) {
    // At least two of the three are true.
    const double total = 0.7 * p + 0.2 * (1 - p);
    const auto posteriors = model.Infer({.chance = p});
    CHECK(posteriors.a.ProbTrue() == Near(0.7 * p / total));
    CHECK(posteriors.b.ProbTrue() == Near(1 - 0.2 * p / total));
    CheckMoments(posteriors.positive, std::sqrt(2 / std::numbers::pi), 1 - 2 / std::numbers::pi);
    CHECK(posteriors.log_evidence == Near(std::log(total / 2)));
  }
}

TEST_CASE_FIXTURE(NoCompiler, "An exported model of max-product shares a program with those that sum") {
  // The best state with it true weighs 0.2 * 0.6, and the only one with it false 0.8 * 0.6.
  CHECK(exported::Best().Infer({.chance = 0.2}).first.ProbTrue() == Near(0.2, 1e-5));
}

TEST_CASE("Exported bytes that were changed or cut short are refused") {
  const std::vector<detail::Room> rooms = {{"graph", {{.variable = 3, .capacity = 8}}}};
  const std::string bytes = detail::SaveRooms(rooms);
  CHECK(detail::LoadRooms(bytes) == rooms);
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    std::string changed = bytes;
    ++changed[at];
    CHECK_THROWS_AS(detail::LoadRooms(changed), ExportError);
    CHECK_THROWS_AS(detail::LoadRooms(bytes.substr(0, at)), ExportError);
  }
}

TEST_CASE("Source from another release is refused") {
  const detail::Linked linked{.name = "Old", .release = "0.0.1+abc"};
  CHECK_THROWS_WITH_AS(detail::ExportedModel(linked, {}, {}), Contains("Old was exported by modelc 0.0.1+abc, but"),
                       ExportError);
}

}  // namespace
}  // namespace modelc::testing
