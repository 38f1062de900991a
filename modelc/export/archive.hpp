#pragma once

// Values as bytes. A writer and a reader have the same calls, so one function describes a type to both. The bytes are
// constants of exported source, from the same release, so the reader trusts them if their digest is right.

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

#include "modelc/engine/digest.hpp"
#include "modelc/runtime/errors.hpp"

namespace modelc::detail {

template <typename T>
concept Plain = std::is_arithmetic_v<T> || std::is_enum_v<T>;

/// `Self` has `Bytes`, `kReads`, and a `Transfer` for each type that is neither plain nor a sequence.
template <typename Self>
class Archive {
 public:
  template <typename... Values>
  void operator()(Values&... values) {
    (One(values), ...);
  }

 private:
  friend Self;
  Archive() = default;

  template <typename T>
  void One(T& value) {
    Self& self = static_cast<Self&>(*this);
    if constexpr (Plain<T>) {
      self.Bytes(&value, sizeof value);
    } else if constexpr (requires { value.resize(0); }) {
      auto size = static_cast<std::uint32_t>(value.size());
      One(size);
      value.resize(size);
      for (auto& element : value) One(element);
    } else {
      self.Transfer(value);
    }
  }
};

class ByteWriter {
 public:
  static constexpr bool kReads = false;

  void Bytes(const void* value, std::size_t size) { bytes_.append(static_cast<const char*>(value), size); }
  std::string Written() const { return bytes_ + Digest(bytes_); }

 private:
  std::string bytes_;
};

class ByteReader {
 public:
  static constexpr bool kReads = true;

  explicit ByteReader(std::string_view bytes) : next_(bytes.data()) {
    const std::size_t size = bytes.size() - std::min(bytes.size(), Digest("").size());
    if (bytes.substr(size) != Digest(bytes.substr(0, size)))
      throw ExportError({}, "the source of an exported model has been changed", "export it again, and do not edit it");
  }
  void Bytes(void* value, std::size_t size) {
    std::memcpy(value, next_, size);
    next_ += size;
  }

 private:
  const char* next_;
};

}  // namespace modelc::detail
