#include <algorithm>
#include <exception>
#include <iostream>
#include <span>
#include <string_view>

#include "workloads.hpp"

namespace {

int Usage() {
  std::cerr << "usage: scripts/bench[-csoft] INPUT_DIR WORKLOAD [means=FILE] [auto] [threads=N]\nworkloads:";
  for (const bench::Workload& workload : bench::Workloads()) std::cerr << ' ' << workload.name;
  std::cerr << '\n';
  return 2;
}

}  // namespace

int main(int argc, char** argv) try {
  constexpr std::string_view kMeans = "means=";
  constexpr std::string_view kThreads = "threads=";
  if (argc < 3) return Usage();
  bench::Request request{.inputs = argv[1], .workload = argv[2]};
  for (const std::string_view option : std::span(argv, argc).subspan(3)) {
    request.is_automatic |= option == "auto";
    if (option.starts_with(kThreads)) request.threads = std::stoi(std::string(option.substr(kThreads.size())));
    if (option == "auto" || option.starts_with(kThreads)) continue;
    if (!option.starts_with(kMeans) || option == kMeans) return Usage();
    request.means_file = option.substr(kMeans.size());
  }

  const auto workloads = bench::Workloads();
  const auto workload = std::ranges::find(workloads, request.workload, &bench::Workload::name);
  if (workload == workloads.end()) {
    std::cerr << "error: there is no workload '" << request.workload << "'\n";
    return Usage();
  }
  workload->run(request);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
