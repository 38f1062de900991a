#pragma once

// Values as bytes, for another rank of the same program.

#include <algorithm>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace modelc::detail {

/// Appends plain values, and strings and vectors of them to any depth.
template <typename... Values>
void Pack(std::string& bytes, const Values&... values) {
  const auto pack = [&]<typename T>(const T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else {
      Pack(bytes, value.size());
      for (const typename T::value_type& element : value) Pack(bytes, element);
    }
  };
  (pack(values), ...);
}

template <typename... Values>
std::string Packed(const Values&... values) {
  std::string bytes;
  Pack(bytes, values...);
  return bytes;
}

/// Takes them off the front again.
template <typename... Values>
void Unpack(std::string_view& bytes, Values&... values) {
  const auto unpack = [&]<typename T>(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&value), sizeof value));
    } else {
      std::size_t size = 0;
      Unpack(bytes, size);
      value.clear();
      value.reserve(size);
      for (typename T::value_type element{}; value.size() < size; value.push_back(std::move(element)))
        Unpack(bytes, element);
    }
  };
  (unpack(values), ...);
}

template <typename T>
T Unpacked(std::string_view bytes) {
  T value{};
  Unpack(bytes, value);
  return value;
}

/// The value of each of the `ranks`, for all of them.
template <typename T>
std::vector<T> ValuesOfAll(const auto& ranks, const T& own) {
  std::vector<T> all;
  for (const std::string& bytes : ranks.Exchange(Packed(own))) all.push_back(Unpacked<T>(bytes));
  return all;
}

}  // namespace modelc::detail
