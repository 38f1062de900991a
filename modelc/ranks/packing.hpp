#pragma once

// Values as bytes, for the other ranks.

#include <algorithm>
#include <string>
#include <vector>

#include "modelc/runtime/packing.hpp"  // IWYU pragma: export

namespace modelc::detail {

/// The value of each of the `ranks`, for all of them.
template <typename T>
std::vector<T> ValuesOfAll(const auto& ranks, const T& own) {
  std::vector<T> all;
  for (const std::string& bytes : ranks.Exchange(Packed(own))) all.push_back(Unpacked<T>(bytes));
  return all;
}

}  // namespace modelc::detail
