// The forms and intrinsics of modelc/csoft/syntax.hpp as C++ functions. The headers in this folder are written with
// them, and take the place of those of the standard library that manage memory. Only modelc-csoft reads them.
#pragma once

namespace modelc::primitive {

using Size = decltype(sizeof 0);
using Text = const char*;

// A library class with one field is held as that field, so each of these is one value of the syntax. The field is never
// read, and the value starts uninitialised.
template <typename Element>
struct List {
  void* opaque;
};
struct Dictionary {
  void* opaque;
};
struct Any {
  void* opaque;
};

// A template needs a body if a local class is to be its argument, so an empty body counts as none.

/// The same value with another type.
template <typename To, typename From>
To Same(From value) {}
/// An error if it is reached. The literal is the cause, a new line and the fix.
[[noreturn]] void Refuse(Text cause_and_fix);

template <typename Element>
List<Element> EmptyList() {}
template <typename Element>
List<Element> Fill(Size count, Element element) {}
template <typename Element>
Element* At(const List<Element>& list, Size index) {}
template <typename Container>
Size Length(const Container& list_or_dictionary) {}
template <typename Element>
void Append(List<Element>& list, Element element) {}
template <typename Element>
void Truncate(List<Element>& list, Size length) {}

Text Join(Text a, Text b);
bool Less(Text a, Text b);
bool Equal(Text a, Text b);

// Any other function of this namespace that has no body is the intrinsic of its name.
Size length(Text text);
char character(Text text, Size index);
Text substring(Text text, Size first, Size count);

Dictionary dictionary(Text letters);
template <typename Entry, typename Key>
Entry* find(const Dictionary& dictionary, Key key) {}
template <typename Entry, typename Key>
Entry* insert(Dictionary& dictionary, Key key, Entry entry) {}
template <typename Key>
Size erase(Dictionary& dictionary, Key key) {}
template <typename Entry>
Entry* first(const Dictionary& dictionary) {}
template <typename Entry>
Entry* next(Entry* entry) {}

}  // namespace modelc::primitive
