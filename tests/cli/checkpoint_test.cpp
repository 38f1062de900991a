#include "modelc/engine/checkpoint.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <cmath>
#include <modelc/modelc.hpp>

#include "command_folder.hpp"

namespace modelc {
namespace {

using detail::CheckpointFile;
using doctest::Contains;
using namespace std::string_view_literals;

constexpr const char* kKey = "0123456789abcdef0123456789abcdef";
constexpr std::string_view kVersion1 =
    "modelc checkpoint 1\n0123456789abcdef0123456789abcdef\2\0\0\0\0\0\0\0"
    "\0\0\0\0\0\0\xf8\x3f\0\0\0\0\0\0\0\xc0"
    "cf37dabf5601aa99b14c588faf3cb841"sv;

TEST_CASE("A checkpoint of version 1 opens, and keeps its states beside new ones") {
  const testing::Scratch scratch;
  const std::string path = scratch.Write("state", kVersion1);
  const std::string other(32, 'f');
  CHECK(CheckpointFile(path, {}).Find(other).empty());
  CheckpointFile(path, {}).Store(other, std::vector{3.0});
  CHECK(CheckpointFile(path, {}).Find(kKey) == std::vector{1.5, -2.0});
  CHECK(CheckpointFile(path, {}).Find(other) == std::vector{3.0});
}

TEST_CASE("A file that is no sound checkpoint is refused, and left as it is") {
  const testing::Scratch scratch;
  std::string damaged(kVersion1);
  damaged[62] ^= 1;
  for (const auto& [bytes, message] : {std::pair<std::string, const char*>("x,y\n1,2\n", "is not a checkpoint"),
                                       {"", "is not a checkpoint"},
                                       {"modelc checkpoint 2\n", "of version 2, and this release reads up to"},
                                       {std::string(kVersion1.substr(0, 70)), "damaged or cut short"},
                                       {damaged, "damaged or cut short"}}) {
    const std::string path = scratch.Write("state", bytes);
    CHECK_THROWS_WITH_AS(CheckpointFile(path, {}), Contains(message), FileError);
    CHECK(detail::ReadFile(path) == bytes);
  }
  CHECK_THROWS_WITH_AS(CheckpointFile(scratch / "no" / "state", {}), Contains("cannot write"), FileError);
}

/// Noisy differences between three levels, which EP and VMP both have to iterate on.
struct Differences {
  Differences() {
    ForEach(n, [&] { gap[n] = draw::Gaussian(level[first[n]] - level[second[n]], 1); });
    gap.Observe(std::vector{1.0, 2.0, 1.0});
  }

  EngineOptions Options(Algorithm algorithm) const {
    return {.algorithm = algorithm, .checkpoint = scratch / "state", .checkpoint_seconds = 0};
  }

  testing::Scratch scratch;
  Range n{3};
  VariableArray<int> first = Observed(std::vector{0, 1, 2}, n);
  VariableArray<int> second = Observed(std::vector{1, 2, 0}, n);
  SharedArray<Gaussian> level{Gaussian(0, 1), Range(3)};
  VariableArray<double> gap{n};
};

// With b batches the precision matrix is (1 + 3b) I - b 11', and the gaps pull the levels by b (0, 1, -1).

TEST_CASE_FIXTURE(Differences, "Sweeps go on from a checkpoint, unless the data has changed") {
  for (const Algorithm algorithm : {Algorithm::kExpectationPropagation, Algorithm::kVariationalMessagePassing}) {
    const auto sweeps = [&](const EngineOptions& options, double scale) {
      gap.Observe(std::vector{scale, 2 * scale, scale});
      InferenceEngine engine(options);
      CHECK(engine.Infer<Gaussian>(level)[1].Mean() == doctest::Approx(scale / 4).epsilon(1e-6));
      return engine.Report().sweeps;
    };
    const int fresh = sweeps(Options(algorithm), 1);
    CHECK(fresh == sweeps({.algorithm = algorithm}, 1));
    CHECK(sweeps(Options(algorithm), 2) == sweeps({.algorithm = algorithm}, 2));
    // The count goes on from the earlier run's. VMP keeps its whole path, so it needs only its last sweep again.
    EngineOptions again = Options(algorithm);
    if (algorithm == Algorithm::kVariationalMessagePassing) again.max_sweeps = 2;
    CHECK(sweeps(again, 1) >= fresh + (again.max_sweeps == 2 ? 0 : 1));
  }
}

TEST_CASE_FIXTURE(Differences, "Rounds go on from a checkpoint, unless a batch has changed") {
  int loads = 0;
  const auto train = [&](double last, int max_rounds) {
    loads = 0;
    InferenceEngine engine(Options(Algorithm::kExpectationPropagation));
    const auto load = [&](int batch) {
      ++loads;
      gap.Observe(std::vector{1.0, batch == 1 ? last : 2, 1.0});
    };
    return TrainInBatches(engine, 2, load, {level}, {.max_rounds = max_rounds}).rounds;
  };
  CHECK_THROWS_AS(train(2, 3), ConvergenceError);
  int rounds = train(2, 100);
  CHECK(loads == 2 * (rounds - 3 + 1));  // One pass is for the digest.
  CHECK(level.Posterior()[1].Mean() == doctest::Approx(2.0 / 7).epsilon(1e-4));
  rounds = train(3, 100);
  CHECK(loads == 2 * (rounds + 1));
  CHECK(level.Posterior()[1].Mean() == doctest::Approx(3.0 / 7).epsilon(1e-4));
}

TEST_CASE("A run that is killed resumes to the same answer") {
  const testing::CommandFolder folder("run");
  folder.Write("model.cpp", R"(#include <modelc/csoft.hpp>
    using namespace modelc;
    void Model() {
      const double a = random(Gaussian(0, 1)), b = random(Gaussian(0, 1));
      observe(Gaussian(a + b, 1), 3.0);
      observe(Gaussian(a + 2 * b, 1), 6.0);
      infer(b);
    })");
  const testing::Texts arguments{"model.cpp", "--algorithm", "ep",           "--sweeps", "200000",
                                 "--format",  "csv",         "--checkpoint", "state"};
  const testing::Result killed = folder.RunInShell(R"("$@" --checkpoint-seconds 0 >out &
    while [ ! -e state ] && kill -0 $!; do sleep 0.01; done; kill -KILL $!; wait $!)",
                                                   arguments);
  CHECK(killed.status == 137);
  CHECK(killed.out == "");
  // The precision matrix is (3 3; 3 6), and the readings pull by (9, 15).
  CHECK(std::stod(testing::Rows(folder.Output(arguments)).at(1).at(2)) == doctest::Approx(2).epsilon(1e-9));
  for (const char* kept : {"nuts", "joint-ep"})
    folder.Output({"model.cpp", "--algorithm", kept, "--checkpoint", "state"});
  const testing::Result sampled = folder.Run({"model.cpp", "--algorithm", "filter", "--checkpoint", "state"});
  CHECK(sampled.err.starts_with("warning: the method that answered for 'b' keeps no checkpoint"));
  testing::CheckRefusal(folder.Run({"model.cpp", "--checkpoint", "model.cpp"}), 1,
                        "error: model.cpp is not a checkpoint");
}

}  // namespace
}  // namespace modelc
