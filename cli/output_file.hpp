#pragma once

// The files that options name for the program to write.

#include <span>
#include <string>
#include <string_view>

namespace modelc::cli {

/// The same text for every way to name one file, even if that does not exist yet.
std::string WholePath(const std::string& path);
/// Finds before a long run what would stop the file of an option from being written, or make it replace an input.
void RequireWritable(const char* option, const std::string& path, std::span<const std::string> inputs);
/// Replaces a file as a whole or not at all, even at Ctrl-C.
void WriteFile(const std::string& path, std::string_view bytes);

}  // namespace modelc::cli
