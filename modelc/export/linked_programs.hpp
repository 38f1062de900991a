#pragma once

#include "modelc/exported.hpp"

namespace modelc::detail {

/// The options of an engine that runs the programs of exported source, and never a compiler. Throws ExportError if
/// the source is from another release.
EngineOptions WithLinkedPrograms(const Linked& linked, EngineOptions options, Location where);

}  // namespace modelc::detail
