#pragma once

// The posteriors of a model, as a table, CSV or JSON.

#include <span>
#include <string>

#include "cli/output.hpp"
#include "modelc/csoft_program.hpp"

namespace modelc::cli {

std::string FormatResults(std::span<const csoft::Series> results, Format format,
                          const csoft::SamplingReport* sampling = nullptr);
/// Every weighted sample, as CSV.
std::string FormatDraws(std::span<const csoft::Series> results);
std::string Describe(const csoft::SamplingReport& report);

/// A number that the data fixes has no algorithm behind it.
inline bool IsInferred(const InferenceReport& report) { return report.algorithm != Algorithm::kAutomatic; }

/// How an answer came about, such as "approximate, by expectation propagation in 12 sweeps".
std::string Describe(const InferenceReport& report);

}  // namespace modelc::cli
