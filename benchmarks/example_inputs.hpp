#pragma once

#include <filesystem>
#include <string_view>

namespace bench {

/// The file NAME.csv in that folder. For a workload of example_workloads.cpp it is simulated first if it is missing,
/// with `scale` times the usual rows, so that a peer can read the same ones.
std::filesystem::path ExampleInput(const std::filesystem::path& folder, std::string_view name, int scale);

}  // namespace bench
