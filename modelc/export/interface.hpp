#pragma once

// The class that an exported model's users see, whichever front end the model came from.

#include <string>
#include <vector>

#include "modelc/runtime/errors.hpp"

namespace modelc::detail {

struct Field {
  std::string type;
  std::string name;
  std::string initial = {};  // NOLINT(readability-redundant-member-init): its value, if not the type's own.
};

struct Interface {
  std::string name;    ///< With any namespaces.
  std::string header;  ///< Where the class of `model_` is declared.
  std::string holder;  ///< That class. It has `Report()`.
  std::vector<Field> inputs;
  std::vector<Field> posteriors;
  /// The statements that take `inputs` to `posteriors`. They can use `model_` and `where`.
  std::vector<std::string> body;
};

/// Whether C++ lets a user declare it.
bool IsFreeName(const std::string& name);
/// Throws ExportError unless the names of the class and its fields are free and distinct.
void CheckNames(const Interface& interface, Location where);

/// `rank` levels of std::vector round the type.
std::string NestedType(std::string type, int rank);

}  // namespace modelc::detail
