#pragma once

// The posteriors of a model, as a table, CSV or JSON.

#include <span>
#include <string>

#include "cli/output.hpp"
#include "modelc/csoft_program.hpp"

namespace modelc::cli {

std::string FormatResults(std::span<const csoft::Series> results, Format format);

/// How an answer came about, such as "approximate, by expectation propagation in 12 sweeps".
std::string Describe(const InferenceReport& report);

}  // namespace modelc::cli
