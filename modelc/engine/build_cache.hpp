#pragma once

#include <memory>
#include <string>

#include "modelc/engine/cpu.hpp"  // IWYU pragma: export
#include "modelc/engine/toolchain.hpp"
#include "modelc/runtime/errors.hpp"

namespace modelc::detail {

/// A generated program, loaded into this process until the last pointer to it goes.
struct Library {
  std::shared_ptr<void> loaded;
  const void* entry = nullptr;  ///< The address of its `modelc_program` symbol.
  std::string source_path;
  bool compiled = false;  ///< The cache did not hold it.
};

/// Compiles `source`, or takes it from the cache, and loads it. Empty `compiler` and `directory` mean the defaults
/// that EngineOptions states. Errors are reported at `where`.
Library LoadProgram(const std::string& source, const std::string& compiler, const std::string& directory,
                    Location where, MessageWidth width = MessageWidth::kWide);

}  // namespace modelc::detail
