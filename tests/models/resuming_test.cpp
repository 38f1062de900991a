// Runs that go on from a checkpoint. Their answers must be those of an unbroken run, to the last bit.

#include <doctest/doctest.h>

#include <chrono>
#include <cmath>
#include <modelc/modelc.hpp>
#include <stdexcept>
#include <thread>
#include <vector>

#include "scratch.hpp"

namespace modelc::test {
namespace {

struct Resuming {
  EngineOptions Kept(EngineOptions options, double seconds = 0) const {
    options.checkpoint = scratch / "state";
    options.checkpoint_seconds = seconds;
    return options;
  }

  /// Stops a sampler by an exception from its model, each time that it has done 40% of the whole. A pause before
  /// that makes a checkpoint due.
  void CheckSampler(const EngineOptions& options) const {
    std::int64_t calls = 0;
    std::int64_t most = -1;
    const auto noise = DefineDistribution("Noise", Support::kReal, [&](double x, double mean) {
      if (calls++ == most) throw std::runtime_error("stopped");
      if (calls == most * 2 / 3) std::this_thread::sleep_for(std::chrono::milliseconds(60));
      return -std::pow(x - mean, 2) / 2;
    });
    const auto level = draw::Gaussian(0, 1);
    noise(level).Observe(2.0);
    const auto infer = [&](const EngineOptions& own) {
      calls = 0;
      return InferenceEngine(own).Infer<Gaussian>(level);
    };
    const Gaussian unbroken = infer(options);
    CHECK(std::abs(unbroken.Mean() - 1) < 0.2);
    most = calls * 2 / 5;
    EngineOptions kept = Kept(options, 0.05);
    CHECK_THROWS_AS(infer(kept), std::runtime_error);
    CHECK_THROWS_AS(infer(kept), std::runtime_error);
    most = most * 3 / 2;
    CHECK(infer(kept) == unbroken);

    kept.seed = 1;
    CHECK_THROWS_AS(infer(kept), std::runtime_error);
  }

  testing::Scratch scratch;
};

TEST_CASE_FIXTURE(Resuming, "The samplers of a density go on where they were stopped") {
  CheckSampler({.algorithm = Algorithm::kNoUTurnSampling, .samples = 256});
  CheckSampler({.algorithm = Algorithm::kLaplaceSampling, .samples = 32'768});
  CheckSampler({.algorithm = Algorithm::kTemperedSampling, .samples = 16'384});
}

/// Successes in groups that share a level.
VariableArray<double> Effects(const Operand<double>& variance) {
  const Range group(8), row(30);
  const auto level = draw::Gaussian(0, 1);
  const VariableArray<double> effect(group);
  const VariableArray<bool, 2> won(group, row);
  ForEach(group, [&] {
    effect[group] = draw::Gaussian(0, variance);
    ForEach(row, [&] { won[group][row] = draw::BernoulliFromLogOdds(level + effect[group]); });
  });
  std::vector results(8, std::vector<bool>(30));
  for (int i = 0; i < 240; ++i) results[i / 30][i % 30] = i % 30 < 5 + 3 * (i / 30);
  won.Observe(results);
  return effect;
}

TEST_CASE_FIXTURE(Resuming, "Joint EP goes on from its latest sweep") {
  const auto effect = Effects(1);
  EngineOptions options{.algorithm = Algorithm::kJointPropagation};
  InferenceEngine unbroken(options);
  const std::vector<Gaussian> answer = unbroken.Infer<Gaussian>(effect);
  options.max_sweeps = 3;
  CHECK_THROWS_AS(InferenceEngine(Kept(options)).Infer<Gaussian>(effect), ConvergenceError);
  options.max_sweeps = 100;
  CHECK(InferenceEngine(Kept(options)).Infer<Gaussian>(effect) == answer);
  options.max_sweeps = 3;
  InferenceEngine resumed(Kept(options));
  CHECK(resumed.Infer<Gaussian>(effect) == answer);
  CHECK(resumed.Report().sweeps == unbroken.Report().sweeps);
}

TEST_CASE_FIXTURE(Resuming, "Quadrature goes on from its latest point") {
  std::int64_t calls = 0;
  std::int64_t most = -1;
  const auto square = DefineFunction("Square", Support::kPositive, [&](double x) {
    if (calls++ == most) throw std::runtime_error("stopped");
    return x * x;
  });
  const auto effect = Effects(square(draw::HalfNormal(1)));
  const auto infer = [&](const EngineOptions& options) {
    calls = 0;
    InferenceEngine engine(options);
    return std::tuple{engine.Infer<Gaussian>(effect), engine.LogEvidence(effect), engine.Report().sweeps};
  };
  const EngineOptions options{.algorithm = Algorithm::kQuadrature};
  const auto unbroken = infer(options);
  most = calls * 2 / 5;
  CHECK_THROWS_AS(infer(Kept(options)), std::runtime_error);
  CHECK_THROWS_AS(infer(Kept(options)), std::runtime_error);
  CHECK((infer(Kept(options)) == unbroken));
}

TEST_CASE_FIXTURE(Resuming, "The default engine does not take a faulty checkpoint for a failure of its method") {
  const EngineOptions options = Kept({});
  scratch.Write("state", "notes");
  CHECK_THROWS_AS(InferenceEngine(options).Infer<Gaussian>(Effects(1)), FileError);
  CHECK_THROWS_AS(InferenceEngine(options).Infer<Gaussian>(Effects(draw::GammaFromShapeAndRate(2, 2))), FileError);
}

}  // namespace
}  // namespace modelc::test
