#include "modelc/export/interface.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "modelc/transforms/emit/identifiers.hpp"

namespace modelc::detail {
namespace {

constexpr const char* kNameFix = "use ASCII letters, digits and single underscores, and no keyword or macro of C++";

/// Those of the standard library that are likely to be taken for names.
constexpr std::array<std::string_view, 10> kMacros{"EOF",  "INFINITY", "NAN",   "NULL",   "errno",
                                                   "EDOM", "ERANGE",   "stdin", "stdout", "stderr"};
/// The source of the class gives these other meanings.
constexpr std::array<std::string_view, 9> kOwnNames{"Infer",  "Inputs", "Options",  "Posteriors", "Report",
                                                    "model_", "modelc", "programs", "std"};

void CheckFields(const std::vector<Field>& fields, Location where) {
  std::set<std::string> names;
  for (const Field& field : fields) {
    if (!IsFreeName(field.name))
      throw ExportError(where, fmt::format("'{}' cannot be the name of a field", field.name), kNameFix);
    if (!names.insert(field.name).second)
      throw ExportError(where, fmt::format("two fields are called '{}'", field.name), "rename one");
  }
}

}  // namespace

bool IsFreeName(const std::string& name) {
  constexpr const char* kCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  return !name.empty() && name.find_first_not_of(kCharacters) == std::string::npos &&
         (name[0] < '0' || name[0] > '9') && name.find("__") == std::string::npos && !name.starts_with("MODELC_") &&
         !ir::IsKeyword(name) && std::ranges::count(kMacros, name) == 0;
}

void CheckNames(const Interface& interface, Location where) {
  for (std::size_t first = 0; first <= interface.name.size();) {
    const std::size_t end = std::min(interface.name.find("::", first), interface.name.size());
    const std::string part = interface.name.substr(first, end - first);
    if (!IsFreeName(part) || std::ranges::count(kOwnNames, part) > 0) {
      throw ExportError(where, fmt::format("'{}' cannot be the name of the exported class", interface.name),
                        IsFreeName(part) ? fmt::format("use another word than '{}'", part) : kNameFix);
    }
    first = end + 2;
  }
  CheckFields(interface.inputs, where);
  CheckFields(interface.posteriors, where);
}

std::string NestedType(std::string type, int rank) {
  for (int level = 0; level < rank; ++level) type = fmt::format("std::vector<{}>", type);
  return type;
}

}  // namespace modelc::detail
