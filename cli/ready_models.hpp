#pragma once

// The models that are installed with the program, which docs/ready-models.md describes.

#include <filesystem>
#include <string>
#include <vector>

namespace modelc::cli {

/// Throws FileError if it is missing.
std::filesystem::path ReadyModelFolder();
/// In alphabetical order. Empty if the folder is missing.
std::vector<std::string> ReadyModelNames();

/// The path of the ready model of this name, unless it is the path of a file.
std::string FindModel(const std::string& name);

/// `modelc models`: prints the list, or the source of one.
void ShowReadyModels(const std::string& name);

}  // namespace modelc::cli
