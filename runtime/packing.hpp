#pragma once

// Values as bytes, for another process of the same program.

#include <ranges>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

namespace modelc::detail {

/// Its `Tie` gives a tuple of references to the members that are packed.
template <typename T>
concept Tied = requires(T& value) { value.Tie(); };
template <typename T>
concept PackedAsIs = std::is_trivially_copyable_v<T> && !std::ranges::view<T>;

/// Appends plain values, and tuples, ranges and tied classes of them to any depth.
template <typename... Values>
void Pack(std::string& bytes, const Values&... values) {
  const auto pack = [&]<typename T>(const T& value) {
    if constexpr (Tied<T>) {
      Pack(bytes, const_cast<T&>(value).Tie());  // It is only read.
    } else if constexpr (PackedAsIs<T>) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (std::ranges::range<T>) {
      Pack(bytes, value.size());
      for (const typename T::value_type& element : value) Pack(bytes, element);
    } else {
      std::apply([&](const auto&... parts) { Pack(bytes, parts...); }, value);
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

/// Takes them off the front again. A span, or a vector of tied elements, must already have its size.
template <typename... Values>
void Unpack(std::string_view& bytes, Values&... values) {
  const auto unpack = [&]<typename T>(T& value) {
    if constexpr (Tied<T>) {
      auto parts = value.Tie();
      Unpack(bytes, parts);
    } else if constexpr (PackedAsIs<T>) {
      bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&value), sizeof value));
    } else if constexpr (std::ranges::range<T>) {
      std::size_t size = 0;
      Unpack(bytes, size);
      if constexpr (requires { value.reserve(size); } && !Tied<typename T::value_type>) {
        value.clear();
        value.reserve(size);
        for (typename T::value_type element{}; value.size() < size; value.push_back(std::move(element)))
          Unpack(bytes, element);
      } else {
        for (auto& element : value) Unpack(bytes, element);
      }
    } else {
      std::apply([&](auto&... parts) { Unpack(bytes, parts...); }, value);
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

}  // namespace modelc::detail
