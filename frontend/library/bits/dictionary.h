// The maps and sets as dictionaries. The unordered ones keep the order of their keys too, as the standard allows.
#pragma once

#include <bits/functional_hash.h>
#include <bits/primitives.h>
#include <bits/range_access.h>
#include <bits/stl_algobase.h>
#include <bits/stl_function.h>

#include <initializer_list>
#include <tuple>

namespace modelc::primitive {

/// A letter for each number in a key.
template <typename Key>
Text Letters() {
  if constexpr (std::is_arithmetic_v<Key> || std::is_enum_v<Key>) {
    return "n";
  } else if constexpr (requires { typename Key::traits_type; }) {
    return "t";
  } else if constexpr (requires { std::tuple_size<Key>::value; }) {
    return []<Size... kIndex>(std::index_sequence<kIndex...>) {
      Text letters = "";
      return ((letters = Join(letters, Letters<std::remove_cv_t<std::tuple_element_t<kIndex, Key>>>())), ..., letters);
    }(std::make_index_sequence<std::tuple_size_v<Key>>());
  } else {
    Refuse(
        "a map or a set in a model cannot have this type of key\n"
        "use a number, an enum, a std::string, or a pair, a tuple or an array of them");
  }
}

template <typename Entry, typename Reference>
struct DictionaryIterator {
  using value_type = Entry;
  using reference = Reference&;
  using pointer = Reference*;
  using difference_type = std::ptrdiff_t;
  using iterator_category = std::bidirectional_iterator_tag;

  operator DictionaryIterator<Entry, const Entry>() const { return {at}; }
  reference operator*() const { return *at; }
  pointer operator->() const { return at; }
  DictionaryIterator& operator++() { return at = primitive::next(at), *this; }
  DictionaryIterator operator++(int) {
    const DictionaryIterator before = *this;
    return ++*this, before;
  }
  DictionaryIterator& operator--() {
    Refuse("a model cannot step backwards through a map or a set\ncopy the entries to a std::vector first");
  }
  DictionaryIterator operator--(int) { return --*this; }
  template <typename Other>
  bool operator==(DictionaryIterator<Entry, Other> other) const {
    return at == other.at;
  }

  Entry* at = nullptr;
};

/// An entry of a set is its key. `Order` is what the user gave to compare keys.
template <typename Key, typename Entry, typename Order>
class Keyed {
  static constexpr bool kIsSet = std::is_same_v<Key, Entry>;

 public:
  using key_type = Key;
  using value_type = Entry;
  using size_type = Size;
  using const_iterator = DictionaryIterator<Entry, const Entry>;
  using iterator = std::conditional_t<kIsSet, const_iterator, DictionaryIterator<Entry, Entry>>;

  Keyed() : entries_(dictionary(Letters<Key>())) {
    if (!std::is_same_v<Order, std::less<Key>> && !std::is_same_v<Order, std::less<>> &&
        !std::is_same_v<Order, std::equal_to<Key>>) {
      Refuse("a map or a set in a model cannot compare its keys in a way of its own\nsort a std::vector instead");
    }
  }
  template <typename Iterator>
  Keyed(Iterator first, Iterator last) : Keyed() {
    insert(first, last);
  }
  Keyed(std::initializer_list<Entry> entries) : Keyed(entries.begin(), entries.end()) {}
  Keyed(const Keyed&) = default;
  Keyed(Keyed&& other) noexcept : entries_(other.entries_) { other.clear(); }
  Keyed& operator=(const Keyed&) = default;
  Keyed& operator=(Keyed&& other) noexcept { return Keyed(std::move(other)).swap(*this), *this; }

  Size size() const { return Length(entries_); }
  bool empty() const { return size() == 0; }
  void reserve(Size) {}
  void clear() { entries_ = Keyed().entries_; }
  void swap(Keyed& other) { std::swap(entries_, other.entries_); }

  iterator begin() { return {first<Entry>(entries_)}; }
  iterator end() { return {nullptr}; }
  const_iterator begin() const { return {first<Entry>(entries_)}; }
  const_iterator end() const { return {nullptr}; }
  const_iterator cbegin() const { return begin(); }
  const_iterator cend() const { return end(); }

  auto rbegin() const { return std::reverse_iterator(end()); }
  auto rend() const { return std::reverse_iterator(begin()); }

  iterator lower_bound(const Key& key) const {
    iterator it{first<Entry>(entries_)};
    while (it != end() && KeyOf(*it) < key) ++it;
    return it;
  }
  iterator upper_bound(const Key& key) const { return std::next(lower_bound(key), count(key)); }
  iterator find(const Key& key) { return {Find(key)}; }
  const_iterator find(const Key& key) const { return {Find(key)}; }
  bool contains(const Key& key) const { return Find(key) != nullptr; }
  Size count(const Key& key) const { return contains(key); }

  std::pair<iterator, bool> insert(const Entry& entry) {
    const bool is_new = !contains(KeyOf(entry));
    return {iterator{primitive::insert<Entry, Key>(entries_, KeyOf(entry), entry)}, is_new};
  }
  iterator insert(const_iterator /*hint*/, const Entry& entry) { return insert(entry).first; }
  template <typename Iterator>
  void insert(Iterator first, Iterator last) {
    for (; first != last; ++first) emplace(*first);
  }
  void insert(std::initializer_list<Entry> entries) { insert(entries.begin(), entries.end()); }
  template <typename... Arguments>
  std::pair<iterator, bool> emplace(Arguments&&... arguments) {
    return insert(Entry(std::forward<Arguments>(arguments)...));
  }

  Size erase(const Key& key) { return primitive::erase<Key>(entries_, key); }
  iterator erase(const_iterator position) {
    const iterator after{primitive::next(position.at)};
    erase(KeyOf(*position));
    return after;
  }

  friend bool operator==(const Keyed& a, const Keyed& b) {
    return a.size() == b.size() && std::equal(a.begin(), a.end(), b.begin());
  }

 protected:
  Entry* Find(const Key& key) const { return primitive::find<Entry, Key>(entries_, key); }

 private:
  static const Key& KeyOf(const Entry& entry) {
    if constexpr (kIsSet) {
      return entry;
    } else {
      return entry.first;
    }
  }

  Dictionary entries_;
};

template <typename Key, typename Value, typename Order>
class Map : public Keyed<Key, std::pair<const Key, Value>, Order> {
 public:
  using mapped_type = Value;
  using Map::Keyed::Keyed;

  template <typename... Arguments>
  auto try_emplace(const Key& key, Arguments&&... arguments) {
    if (this->contains(key)) return std::pair(this->find(key), false);
    return this->emplace(key, Value(std::forward<Arguments>(arguments)...));
  }
  auto insert_or_assign(const Key& key, const Value& value) {
    const auto result = this->emplace(key, value);
    result.first->second = value;
    return result;
  }
  Value& operator[](const Key& key) {
    if (!this->contains(key)) this->emplace(key, Value());
    return this->Find(key)->second;
  }
  Value& at(const Key& key) {
    if (!this->contains(key)) Refuse("the map has no entry for the key that 'at' is given\ntest contains(key) first");
    return this->Find(key)->second;
  }
  const Value& at(const Key& key) const { return const_cast<Map&>(*this).at(key); }
};

}  // namespace modelc::primitive

namespace std {

template <typename Key, typename Value, typename Order = less<Key>>
struct map : modelc::primitive::Map<Key, Value, Order> {
  using map::Map::Map;
};

template <typename Key, typename Value, typename Hash = hash<Key>, typename Equality = equal_to<Key>>
struct unordered_map : modelc::primitive::Map<Key, Value, Equality> {
  using unordered_map::Map::Map;
};

template <typename Key, typename Order = less<Key>>
struct set : modelc::primitive::Keyed<Key, Key, Order> {
  using set::Keyed::Keyed;
};

template <typename Key, typename Hash = hash<Key>, typename Equality = equal_to<Key>>
struct unordered_set : modelc::primitive::Keyed<Key, Key, Equality> {
  using unordered_set::Keyed::Keyed;
};

template <typename Key, typename... Others>
struct multimap {
  static_assert(sizeof(Key) == 0, "a model cannot use std::multimap: use a std::map of vectors");
};

template <typename Key, typename... Others>
struct multiset {
  static_assert(sizeof(Key) == 0, "a model cannot use std::multiset: use a std::map of counts");
};

template <typename Key, typename Entry, typename Order, typename Predicate>
size_t erase_if(modelc::primitive::Keyed<Key, Entry, Order>& keyed, Predicate predicate) {
  const size_t before = keyed.size();
  for (auto it = keyed.begin(); it != keyed.end();) it = predicate(*it) ? keyed.erase(it) : std::next(it);
  return before - keyed.size();
}

template <typename Key>
set(initializer_list<Key>) -> set<Key>;
template <typename Iterator>
set(Iterator, Iterator) -> set<typename iterator_traits<Iterator>::value_type>;

}  // namespace std
