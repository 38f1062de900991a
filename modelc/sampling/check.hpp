#pragma once

#include <optional>
#include <span>

#include "modelc/csoft_program.hpp"

namespace modelc::sampling {

/// Says which approximate answer the samples prove to be off, if any is: its mean by over a tenth of a standard
/// deviation, or its variance by over a quarter, or a tenth for an integer.
std::optional<std::string> FindDisagreement(std::span<const csoft::Series> compiled,
                                            std::span<const csoft::Series> sampled);

/// Gives sampled answers the names of categories, which only compiling finds.
void CopyNames(std::span<const csoft::Series> compiled, std::span<csoft::Series> sampled);

}  // namespace modelc::sampling
