// What each pass does to a small model, read from its dumps.

#include <doctest/doctest.h>

#include <algorithm>
#include <limits>
#include <modelc/modelc.hpp>
#include <optional>
#include <string>
#include <vector>

using namespace modelc;

namespace {

/// The dumps of the program that answers for `query`, without the numbers that keep variables apart.
class Dumps {
 public:
  template <typename Distribution, typename Query>
  static Dumps Of(const Query& query, EngineOptions options = {.lanes = 4}) {
    options.algorithm = Algorithm::kExpectationPropagation;
    InferenceEngine engine(options);
    engine.Infer<Distribution>(query);
    Dumps dumps;
    dumps.passes = engine.Passes();
    return dumps;
  }

  int Count(const std::string& pass, const std::string& text) const {
    const auto found = std::ranges::find(passes, pass, &PassDump::pass);
    REQUIRE(found != passes.end());
    std::string dump = found->text;
    for (std::size_t at = 0; (at = dump.find('%', at)) != std::string::npos;) {
      dump.erase(at, dump.find_first_not_of("0123456789", at + 1) - at);
    }
    int count = 0;
    for (std::size_t at = 0; (at = dump.find(text, at)) != std::string::npos; ++at) ++count;
    return count;
  }

  std::vector<PassDump> passes;
};

Dumps Smoother(const EngineOptions& options) {
  const Range t = Range(3).Named("t");
  const auto x = VariableArray<double>(t).Named("x");
  const auto y = VariableArray<double>(t).Named("y");
  ForEach(t, [&] {
    If(t == 0, [&] { x[t] = draw::Gaussian(0, 1); }).Else([&] { x[t] = draw::Gaussian(0.9 * x[t - 1], 1); });
    y[t] = draw::Gaussian(x[t], 1);
    draw::Gaussian(x[t], 123).Named("unused");
  });
  y.Observe(std::vector<std::optional<double>>{1, std::nullopt, 2});
  return Dumps::Of<Gaussian>(x, options);
}

Dumps Ratings(const EngineOptions& options) {
  const Range player = Range(3).Named("player");
  const Range game = Range(3).Named("game");
  const auto winner = Observed(std::vector{0, 1, 2}, game).Named("winner");
  const auto loser = Observed(std::vector{1, 2, 0}, game).Named("loser");
  const auto drawn = Observed(std::vector{false, true, false}, game).Named("drawn");
  const auto skill = VariableArray<double>(player).Named("skill");
  ForEach(player, [&] { skill[player] = draw::Gaussian(0, 1); });
  ForEach(game, [&] {
    const auto lead = draw::Gaussian(skill[winner[game]] - skill[loser[game]], 2).Named("lead");
    If(drawn[game], [&] { ConstrainBetween(lead, -1, 1); }).Else([&] { ConstrainTrue(lead > 1); });
  });
  return Dumps::Of<Gaussian>(skill, options);
}

}  // namespace

TEST_CASE("A smoother loses its copies and what nothing reads, and becomes one chain") {
  const Dumps dumps = Smoother({});
  CHECK(dumps.Count("model", "x[t] = gaussian[t]") == 2);
  CHECK(dumps.Count("coalesce", "x[t] = ") == 0);
  CHECK(dumps.Count("coalesce", "x[t] ~ Gaussian(") == 2);
  CHECK(dumps.Count("missing", "if present(y[t])") == 1);
  CHECK(dumps.Count("fold", "123") == 1);
  CHECK(dumps.Count("prune", "123") == 0);
  CHECK(dumps.Count("prune", "if !present(y[t]): predict y[t]") == 1);
  CHECK(dumps.Count("schedule", "  chain ") == 1);
  CHECK(dumps.Count("schedule", "  cycle ") == 0);
  CHECK(dumps.Count("messages", "  collect") == 3);
  CHECK(dumps.Count("fuse", "  collect") == 1);
  CHECK(dumps.Count("storage", "beliefs ") == 2);
}

TEST_CASE("A game's factors join one kernel for each branch, which gets lanes") {
  const Dumps dumps = Ratings({.lanes = 4});
  CHECK(dumps.Count("operators", "GaussianNoise(lead[game]") == 1);
  CHECK(dumps.Count("kernels", "GaussianNoise(lead[game]") == 2);
  CHECK(dumps.Count("schedule", "cycle 1 2\n") == 1);
  CHECK(dumps.Count("storage", "beliefs ") == 1);
  CHECK(dumps.Count("storage", "4 lanes") == 0);
  CHECK(dumps.Count("vectorise", "4 lanes") == 2);
  CHECK(dumps.Count("emit", "Pack<4>") > 0);
  CHECK(dumps.Count("emit", "passes_test.cpp:") > 0);
}

TEST_CASE("Without fusion every variable is stored") {
  CHECK(Ratings({.fuse = false}).Count("storage", "beliefs ") == 4);
  CHECK(Smoother({.fuse = false}).Count("fuse", "  collect") > 1);
}

TEST_CASE("Known arithmetic folds into its reader") {
  const auto scale = Observed(2.0).Named("scale");
  const auto x = draw::Gaussian(scale + 1, scale * scale).Named("x");
  CHECK(Dumps::Of<Gaussian>(x).Count("fold", "x ~ Gaussian(scale + 1") == 1);
}

TEST_CASE("A random condition becomes a gate, and a gate of tables one table") {
  const auto rain = draw::Bernoulli(0.2).Named("rain");
  const auto wet = Variable<bool>().Named("wet");
  const auto level = Variable<double>().Named("level");
  If(rain, [&] { wet.SetTo(draw::Bernoulli(0.9)); });
  If(!rain, [&] { wet.SetTo(draw::Bernoulli(0.1)); });
  If(wet, [&] { level.SetTo(draw::Gaussian(1, 1)); }).Else([&] { level.SetTo(draw::Gaussian(0, 1)); });
  const Dumps dumps = Dumps::Of<Gaussian>(level);
  CHECK(dumps.Count("gates", "gate rain: if state(rain): wet ~") == 1);
  CHECK(dumps.Count("gates", "gate rain: if !state(rain): wet ~") == 1);
  CHECK(dumps.Count("tables", "gate rain") == 0);
  CHECK(dumps.Count("tables", "Table(wet, rain)") == 1);
  CHECK(dumps.Count("kernels", "gate into scope 1") == 1);
}

TEST_CASE("A censored time becomes a bound on its log, or a count of zero if nobody asks for it") {
  const auto limit = Observed(2.0).Named("limit");
  const auto x = draw::Gaussian(0, 1).Named("x");
  ConstrainTrue(Exp(x) > limit);
  CHECK(Dumps::Of<Gaussian>(x).Count("censoring", "constrain Log(limit) < x") == 1);

  const auto rate = draw::GammaFromShapeAndRate(2, 1);
  ConstrainTrue(draw::Exponential(rate) > limit);
  CHECK(Dumps::Of<Gamma>(rate).Count("censoring", "Poisson(exposure") == 1);
  const auto time = draw::Exponential(draw::GammaFromShapeAndRate(5, 1));
  ConstrainTrue(time > limit);
  CHECK(Dumps::Of<Gamma>(time).Count("censoring", "Poisson") == 0);
}

TEST_CASE("A limit that every positive time meets changes nothing, and one that none meets is a contradiction") {
  const auto limit = Observed(2.0);
  const auto rate = draw::GammaFromShapeAndRate(2, 1);
  ConstrainTrue(draw::Exponential(rate) > limit);
  InferenceEngine engine;
  for (const auto& [value, mean] : {std::pair(2.0, 2.0 / 3), std::pair(0.0, 2.0), std::pair(-1.0, 2.0)}) {
    limit.Observe(value);
    CHECK(engine.Infer<Gamma>(rate).Mean() == doctest::Approx(mean));
  }
  limit.Observe(std::numeric_limits<double>::infinity());
  CHECK_THROWS_AS(engine.Infer<Gamma>(rate), ContradictionError);
}
