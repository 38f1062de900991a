#pragma once

#include <filesystem>

#include "measure.hpp"

namespace bench {

/// The file WORKLOAD.csv of the inputs. For a workload of example_workloads.cpp it is simulated first if it is missing,
/// with `scale` times the usual rows, so that a peer can read the same ones.
std::filesystem::path FileOf(const Request& request);

}  // namespace bench
