#include <algorithm>
#include <exception>
#include <iostream>
#include <string_view>

#include "workloads.hpp"

namespace {

int Usage() {
  std::cerr << "usage: scripts/bench[-csoft] INPUT_DIR WORKLOAD [means=FILE]\nworkloads:";
  for (const bench::Workload& workload : bench::Workloads()) std::cerr << ' ' << workload.name;
  std::cerr << '\n';
  return 2;
}

}  // namespace

int main(int argc, char** argv) try {
  constexpr std::string_view kMeans = "means=";
  if (argc < 3 || argc > 4) return Usage();
  bench::Request request{.inputs = argv[1], .workload = argv[2]};
  if (argc == 4) {
    const std::string_view option = argv[3];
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
