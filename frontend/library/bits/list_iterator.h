// The iterator of std::vector, which is held as a pointer.
#pragma once

#include <bits/stl_iterator.h>

namespace modelc::primitive {

/// An element of a std::vector<bool>. A copy of it, as `auto` makes, still refers to the element.
class BoolReference {
 public:
  explicit BoolReference(bool& element) : element_(&element) {}
  BoolReference(const BoolReference&) = default;
  operator bool() const { return *element_; }
  const BoolReference& operator=(bool value) const { return *element_ = value, *this; }
  const BoolReference& operator=(const BoolReference& other) const { return *this = bool(other); }
  void flip() const { *element_ = !*element_; }
  friend void swap(BoolReference a, BoolReference b) { std::swap(*a.element_, *b.element_); }

 private:
  bool* element_;
};

template <typename Element, typename Reference>
struct ListIterator {
  using value_type = Element;
  using reference = Reference;
  using pointer = std::remove_reference_t<Reference>*;
  using difference_type = std::ptrdiff_t;
  using iterator_category = std::random_access_iterator_tag;
  using iterator_concept =
      std::conditional_t<std::is_reference_v<Reference>, std::contiguous_iterator_tag, iterator_category>;

  ListIterator() : at(nullptr) {}
  explicit ListIterator(Element* element) : at(element) {}
  template <typename Other>
    requires(std::is_same_v<Other, Element&> || std::is_same_v<Other, BoolReference>)
  ListIterator(ListIterator<Element, Other> other) : at(other.at) {}

  Reference operator*() const { return static_cast<Reference>(*at); }
  pointer operator->() const { return at; }
  Reference operator[](difference_type count) const { return static_cast<Reference>(at[count]); }
  ListIterator& operator++() { return ++at, *this; }
  ListIterator& operator--() { return --at, *this; }
  ListIterator operator++(int) { return ListIterator(at++); }
  ListIterator operator--(int) { return ListIterator(at--); }
  ListIterator& operator+=(difference_type count) { return at += count, *this; }
  ListIterator& operator-=(difference_type count) { return at -= count, *this; }
  ListIterator operator+(difference_type count) const { return ListIterator(at + count); }
  ListIterator operator-(difference_type count) const { return ListIterator(at - count); }
  friend ListIterator operator+(difference_type count, ListIterator it) { return it + count; }
  friend difference_type operator-(ListIterator a, ListIterator b) { return a.at - b.at; }
  friend bool operator==(ListIterator a, ListIterator b) { return a.at == b.at; }
  friend bool operator<(ListIterator a, ListIterator b) { return a.at < b.at; }
  friend bool operator>(ListIterator a, ListIterator b) { return a.at > b.at; }
  friend bool operator<=(ListIterator a, ListIterator b) { return a.at <= b.at; }
  friend bool operator>=(ListIterator a, ListIterator b) { return a.at >= b.at; }

  Element* at;
};

}  // namespace modelc::primitive
