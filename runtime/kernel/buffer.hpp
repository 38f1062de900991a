#pragma once

#include "modelc/runtime/kernel/interface.hpp"

namespace modelc::kernel {

/// A growing array of plain values. It keeps its memory when it shrinks, so that a second run allocates nothing.
template <typename T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  MODELC_INLINE ~Buffer() { memory_.Free(); }

  MODELC_INLINE T* Data() const { return static_cast<T*>(memory_.data); }
  MODELC_INLINE Index Size() const { return size_; }
  MODELC_INLINE T& operator[](Index i) const { return Data()[i]; }
  T* begin() const { return Data(); }        // NOLINT(readability-identifier-naming)
  T* end() const { return Data() + size_; }  // NOLINT(readability-identifier-naming)

  /// New elements are left unset.
  MODELC_INLINE void Resize(Index size) {
    if (size * kBytes > memory_.bytes) [[unlikely]] {
      services->reserve(memory_, size * kBytes);
    }
    size_ = size;
  }
  /// The same, but it keeps no element, and so never holds two allocations.
  [[gnu::noinline]] void Replace(Index size) {
    if (size * kBytes > memory_.bytes) services->reserve(memory_, 0);
    Resize(size);
  }
  /// From now on it only shows elements that something else owns, and cannot be resized.
  MODELC_INLINE void Borrow(void* elements) { memory_.Borrow(elements); }
  void Swap(Buffer& other) {
    const Memory memory = memory_;
    const Index size = size_;
    memory_ = other.memory_;
    size_ = other.size_;
    other.memory_ = memory;
    other.size_ = size;
  }
  MODELC_INLINE void Fill(const T& value) const {
    T* const data = Data();
    const Index size = size_;
#ifdef __clang__
#pragma clang loop unroll(disable) interleave(disable)
#endif
    for (Index i = 0; i < size; ++i) data[i] = value;
  }
  /// The same at the cost of a call, with no loop to compile.
  MODELC_INLINE void FillOnce(const T& value) const { services->books->fill(Data(), size_, &value, kBytes); }
  void Assign(Index size, const T& value) {
    Resize(size);
    Fill(value);
  }
  MODELC_INLINE void Append(const T& value) {
    Resize(size_ + 1);
    Data()[size_ - 1] = value;
  }
  MODELC_INLINE bool HasRoom(Index more) const { return (size_ + more) * kBytes <= memory_.bytes; }
  MODELC_INLINE void MakeRoom(Index more) {
    if (!HasRoom(more)) services->reserve(memory_, (size_ + more) * kBytes);
  }
  /// Appends where there is room.
  template <int kCount>
  MODELC_INLINE void Put(const T* values) {
    T* const out = end();
    size_ += kCount;
#pragma GCC unroll 16
    for (int i = 0; i < kCount; ++i) out[i] = values[i];
  }

 private:
  static constexpr Index kBytes = sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may be a pointer.

  Memory memory_;
  Index size_ = 0;
};

/// Describes a buffer of beliefs or sites to the precompiled runtime.
template <bool kShown = true, typename T>
Field FieldOf(const Buffer<T>& buffer, int variable = Status::kNone) {
  Field field{T::kFormat, static_cast<int>(sizeof(T) / sizeof(double)), buffer.Data(), buffer.Size(), variable};
  if constexpr (T::kFormat == Format::kNatural && kShown) {
    field.entries = T::Message::kEntries;
    field.show = [](void* belief, Moments<double>* entries) { static_cast<T*>(belief)->Show(entries); };
  }
  return field;
}

}  // namespace modelc::kernel
