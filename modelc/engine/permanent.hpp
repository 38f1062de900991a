#pragma once

#include <mutex>
#include <set>
#include <string>

namespace modelc::detail {

/// A copy that lasts as long as the process, as the file of a Location must.
inline const char* Permanent(const std::string& text) {
  static std::mutex mutex;
  static std::set<std::string> texts;
  const std::scoped_lock lock(mutex);
  return texts.insert(text).first->c_str();
}

}  // namespace modelc::detail
