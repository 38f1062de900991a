#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "modelc/runtime/errors.hpp"

namespace modelc::detail {

/// Of a program's widest message. It decides which of the compiler's vectorisers pay.
enum class MessageWidth : std::uint8_t { kScalar, kNarrow, kWide };

/// The compiler and the flags that turn generated source into a shared object.
class Toolchain {
 public:
  /// Finds `compiler`, or else $MODELC_CXX, or else clang++-19, and runs nothing. Errors are reported at `where`.
  Toolchain(const std::string& compiler, MessageWidth width, Location where);

  const std::filesystem::path& Compiler() const { return compiler_; }
  /// Text that changes when the compiler's file or the flags do.
  std::string Identity() const;

  /// Compiles `source` against the embedded headers, working in the empty folder `scratch`. Returns the bytes of the
  /// shared object. Throws InternalError if Clang faults the code, and CompilerError if a tool fails otherwise.
  std::string Build(const std::filesystem::path& source, const std::filesystem::path& scratch) const;

 private:
  void Compile(const std::filesystem::path& source, const std::filesystem::path& object) const;
  void Link(const std::filesystem::path& object, const std::filesystem::path& library) const;

  std::filesystem::path compiler_;
  MessageWidth width_;
  Location where_;
};

}  // namespace modelc::detail
