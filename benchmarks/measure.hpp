#pragma once

// Times a workload and reports on it.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <limits>
#include <modelc/modelc.hpp>
#include <optional>
#include <string>
#include <utility>

namespace bench {

/// The command line.
struct Request {
  std::filesystem::path inputs;
  std::string workload;
  std::filesystem::path means_file;  ///< Empty if the means are not wanted.
  bool is_automatic = false;         ///< The engine chooses the algorithm.
  int threads = 1;
  int scale = 1;  ///< Of an input that has to be simulated.
};

struct Measurement {
  modelc::InferenceReport first;  ///< After the call that compiled the model.
  modelc::InferenceReport last;
  double run_seconds = std::numeric_limits<double>::infinity();
  std::optional<double> lower_bound = {};
};

/// The most memory that this process has had resident.
double PeakMebibytes();

/// Writes the posterior means if they are wanted, and prints the line of JSON. `means(take)` calls `take` with each.
using Take = std::function<void(double)>;
void Report(const Request& request, const Measurement& measurement, const std::function<void(const Take&)>& means);

template <typename Posteriors>
void TakeMeans(const Posteriors& posteriors, const Take& take) {
  if constexpr (std::is_same_v<Posteriors, double>) {
    take(posteriors);
  } else if constexpr (requires { posteriors.Mean(); }) {
    TakeMeans(posteriors.Mean(), take);
  } else {
    for (const auto& part : posteriors) TakeMeans(part, take);
  }
}

inline constexpr double kTolerance = 1e-4;
/// What the peer runs. The default engine would keep correlations, or test the answer.
inline modelc::EngineOptions Propagation() {
  return {.algorithm = modelc::Algorithm::kExpectationPropagation, .tolerance = kTolerance};
}

/// The seconds of the fastest of three calls of `run`, each of which replaces the posteriors.
template <typename Posteriors, typename Run>
double Time(Posteriors& posteriors, const Run& run) {
  using Clock = std::chrono::steady_clock;
  constexpr int kTimedRuns = 3;
  double seconds = std::numeric_limits<double>::infinity();
  for (int i = 0; i < kTimedRuns; ++i) {
    posteriors = Posteriors();  // Frees them, so that two sets are never held at once.
    const auto start = Clock::now();
    posteriors = run();
    seconds = std::min(seconds, std::chrono::duration<double>(Clock::now() - start).count());
  }
  return seconds;
}

/// `run(engine)` observes all the data, infers, and returns posteriors. It is called once to compile, and
/// then against the clock.
template <typename Run>
void Measure(const Request& request, const Run& run, modelc::EngineOptions options = Propagation(),
             const std::function<double(modelc::InferenceEngine&)>& lower_bound = {}) {
  if (request.is_automatic) options = {.tolerance = options.tolerance, .sweeps = options.sweeps};
  options.threads = request.threads;
  modelc::InferenceEngine engine(options);
  auto posteriors = run(engine);
  Measurement measurement{.first = engine.Report()};
  measurement.run_seconds = Time(posteriors, [&] { return run(engine); });
  measurement.last = engine.Report();
  if (lower_bound) measurement.lower_bound = lower_bound(engine);
  Report(request, measurement, [&](const Take& take) { TakeMeans(posteriors, take); });
}

}  // namespace bench
