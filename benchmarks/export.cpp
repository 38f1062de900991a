// usage: bench_export INPUTS
// Times the workload `football` as an exported model and in the engine. It prints a JSON object.

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <exported_football.hpp>
#include <stdexcept>

#include "football/model.hpp"
#include "table.hpp"

namespace {

/// The least of some runs.
double Milliseconds(int runs, const auto& work) {
  std::chrono::duration<double, std::milli> least(INFINITY);
  for (int run = 0; run < runs; ++run) {
    const auto start = std::chrono::steady_clock::now();
    work();
    least = std::min<decltype(least)>(least, std::chrono::steady_clock::now() - start);
  }
  return least.count();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: bench_export INPUTS");
  football::Matches matches;
  std::tie(matches.home, matches.away, matches.outcome, matches.hosted) =
      bench::ReadColumns<int, int, int, double>(std::filesystem::path(argv[1]) / "football.csv");
  const int teams = 1 + std::max(std::ranges::max(matches.home), std::ranges::max(matches.away));

  const ExportedFootball::Inputs inputs{teams, matches.home, matches.away, matches.outcome, matches.hosted};
  ExportedFootball exported;
  const auto run_exported = [&] { exported.Infer(inputs); };
  const football::Model model(teams, matches);
  modelc::InferenceEngine engine(ExportedFootball::Options());
  const auto run_engine = [&] {
    model.Observe(matches);
    engine.Infer<modelc::Gaussian>(model.skill);
  };

  constexpr int kRuns = 9;
  fmt::print(R"({{"exported_first_ms": {:.1f}, )", Milliseconds(1, run_exported));
  fmt::print(R"("exported_ms": {:.1f}, )", Milliseconds(kRuns, run_exported));
  fmt::print(R"("engine_first_ms": {:.1f}, )", Milliseconds(1, run_engine));
  fmt::print("\"engine_ms\": {:.1f}}}\n", Milliseconds(kRuns, run_engine));
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
