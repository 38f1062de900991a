#include <algorithm>
#include <exception>
#include <iostream>
#include <span>
#include <string_view>

#include "workloads.hpp"

namespace {

int Usage() {
  std::cerr << "usage: scripts/bench[-csoft|-export] INPUT_DIR WORKLOAD [means=FILE] [auto] [threads=N] "
               "[scale=N]\nworkloads:";
  for (const bench::Workload& workload : bench::Workloads()) std::cerr << ' ' << workload.name;
  std::cerr << '\n';
  return 2;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) return Usage();
  bench::Request request{.inputs = argv[1], .workload = argv[2]};
  for (const std::string_view option : std::span(argv, argc).subspan(3)) {
    const std::string value(option.substr(option.find('=') + 1));
    if (option == "auto") {
      request.is_automatic = true;
    } else if (option.starts_with("threads=")) {
      request.threads = std::stoi(value);
    } else if (option.starts_with("scale=")) {
      request.scale = std::stoi(value);
    } else if (option.starts_with("means=") && !value.empty()) {
      request.means_file = value;
    } else {
      return Usage();
    }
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
