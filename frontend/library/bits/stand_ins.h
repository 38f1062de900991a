// What is translated in place of library functions whose own bodies cannot be. Every model includes this first.
//
// The annotation names the function, with a letter for each parameter but a Location or an allocator: t for a text or a
// char, n for another number, m for a Matrix and v for any other list. A stand-in takes them by value, after the
// object.
#pragma once

// These checks of what is undefined anyway would put a branch in every access.
#include <bits/c++config.h>
#undef __glibcxx_assert
#define __glibcxx_assert(condition)

#include <bits/primitives.h>

#include <vector>

#define MODELC_FOR(...) [[clang::annotate(__VA_ARGS__)]] inline

namespace modelc::primitive {

// std::string and std::string_view.

inline constexpr Size kNowhere = ~Size{0};

MODELC_FOR("string::string()") Text NoText() { return ""; }
MODELC_FOR("string::string(t)") Text SameText(Text text) { return text; }
MODELC_FOR("string::string(nt)") Text Repeated(Size count, Text letter) {
  Text text = "";
  for (Size i = 0; i < count; ++i) text = Join(text, letter);
  return text;
}
MODELC_FOR("string::c_str() string::convert()") Text Characters(const Text& self) { return self; }
MODELC_FOR("string::operator=(t) string::assign(t)") Text& Assign(Text& self, Text text) { return self = text; }
MODELC_FOR("string::operator+=(t) string::append(t) string::push_back(t)") Text& Extend(Text& self, Text text) {
  return self = Join(self, text);
}
MODELC_FOR("string::clear()") void Clear(Text& self) { self = ""; }
MODELC_FOR("string::swap(t)") void Swap(Text& self, Text& other) { std::swap(self, other); }
MODELC_FOR("string::reserve(n)") void Reserve(Text&, Size) { return; }
MODELC_FOR("string::size() string::length()") Size TextSize(const Text& self) { return length(self); }
MODELC_FOR("string::empty()") bool IsEmpty(const Text& self) { return Equal(self, ""); }
MODELC_FOR("string::operator[](n) string::at(n)") char Character(const Text& self, Size index) {
  return character(self, index);
}
MODELC_FOR("string::front()") char Front(const Text& self) { return character(self, 0); }
MODELC_FOR("string::back()") char Back(const Text& self) { return character(self, length(self) - 1); }
MODELC_FOR("string::pop_back()") void PopBack(Text& self) { self = substring(self, 0, length(self) - 1); }
MODELC_FOR("string::substr(nn)") Text Substring(const Text& self, Size from, Size count) {
  if (from > length(self)) Refuse("'substr' starts past the end of the string\ncompare the position with size() first");
  return substring(self, from, count < length(self) - from ? count : length(self) - from);
}
MODELC_FOR("string::starts_with(t)") bool StartsWith(const Text& self, Text start) {
  return Equal(Substring(self, 0, length(start)), start);
}
MODELC_FOR("string::ends_with(t)") bool EndsWith(const Text& self, Text end) {
  return length(end) <= length(self) && Equal(substring(self, length(self) - length(end), length(end)), end);
}
MODELC_FOR("string::find(tn)") Size Find(const Text& self, Text part, Size from) {
  for (Size i = from; i <= length(self) && length(part) <= length(self) - i; ++i) {
    if (Equal(substring(self, i, length(part)), part)) return i;
  }
  return kNowhere;
}
MODELC_FOR("operator+(tt)") Text Joined(Text a, Text b) { return Join(a, b); }
MODELC_FOR("operator==(tt)") bool AreEqual(Text a, Text b) { return Equal(a, b); }
MODELC_FOR("operator<=>(tt)") signed char Order(Text a, Text b) { return Less(a, b) ? -1 : Less(b, a) ? 1 : 0; }
MODELC_FOR("string::compare(t)") int Compare(const Text& self, Text other) { return Order(self, other); }
MODELC_FOR("to_string(n)") Text to_string(double number);

// std::initializer_list, whose elements may have any type.

MODELC_FOR("initializer_list::initializer_list()") List<Any> NoElements() { return EmptyList<Any>(); }
MODELC_FOR("initializer_list::size()") Size ListSize(const List<Any>& self) { return Length(self); }
MODELC_FOR("initializer_list::begin()") Any* Begin(const List<Any>& self) { return At(self, 0); }
MODELC_FOR("initializer_list::end()") Any* End(const List<Any>& self) { return At(self, Length(self)); }

// Vector and Matrix.

using Reals = List<double>;
using Rows = List<Reals>;

MODELC_FOR("Vector::Vector(v)") Reals SameReals(Reals elements) { return elements; }
MODELC_FOR("Vector::Constant(nn)") Reals Constant(int size, double value) { return Fill(size, value); }

MODELC_FOR("Matrix::Rows()") int RowCount(const Rows& self) { return Length(self); }
MODELC_FOR("Matrix::Columns()") int ColumnCount(const Rows& self) {
  return Length(self) == 0 ? 0 : Length(*At(self, 0));
}
MODELC_FOR("Matrix::operator()(nn)") double& Cell(const Rows& self, int row, int column) {
  return *At(*At(self, row), column);
}
MODELC_FOR("Matrix::Matrix()") Rows NoRows() { return EmptyList<Reals>(); }
MODELC_FOR("Matrix::Matrix(nn)") Rows Zeros(int rows, int columns) { return Fill(rows, Fill(columns, 0.0)); }
MODELC_FOR("Matrix::Matrix(v)") Rows FromRows(Rows rows) {
  for (Size i = 1; i < Length(rows); ++i) {
    if (Length(*At(rows, i)) != Length(*At(rows, 0))) {
      Refuse("the rows of this Matrix differ in length\ngive rows of one length");
    }
  }
  return rows;
}
MODELC_FOR("Matrix::Diagonal(v)") Rows Diagonal(Reals diagonal) {
  const int size = Length(diagonal);
  Rows rows = Zeros(size, size);
  for (int i = 0; i < size; ++i) Cell(rows, i, i) = *At(diagonal, i);
  return rows;
}
MODELC_FOR("Matrix::Identity(nn)") Rows Identity(int size, double scale) { return Diagonal(Fill(size, scale)); }
MODELC_FOR("Matrix::operator==(m)") bool SameEntries(const Rows& self, Rows other) {
  if (Length(self) != Length(other) || ColumnCount(self) != ColumnCount(other)) return false;
  for (int row = 0; row < RowCount(self); ++row) {
    for (int column = 0; column < ColumnCount(self); ++column) {
      if (Cell(self, row, column) != Cell(other, row, column)) return false;
    }
  }
  return true;
}

Rows Inverse(Rows matrix);
MODELC_FOR("Matrix::Inverse()") Rows Inverted(const Rows& self) { return Inverse(self); }
MODELC_FOR("Logistic(n)") double Logistic(double x);
MODELC_FOR("Softmax(v)") Reals Softmax(Reals scores);
MODELC_FOR("InnerProduct(vv)") double InnerProduct(Reals a, Reals b);
MODELC_FOR("operator*(mv)") Reals MatrixTimesVector(Rows matrix, Reals vector);
MODELC_FOR("operator*(mn)") Rows MatrixTimesScalar(Rows matrix, double scalar);
MODELC_FOR("operator*(vn)") Reals VectorTimesScalar(Reals vector, double scalar);
MODELC_FOR("operator+(vv)") Reals VectorPlus(Reals a, Reals b);
MODELC_FOR("operator-(vv)") Reals VectorMinus(Reals a, Reals b) { return VectorPlus(a, VectorTimesScalar(b, -1)); }

// What <algorithm> and <bit> ask of the compiler and the heap.

template <typename Word>
int CountLeadingZeros(Word word) {
  int count = 8 * sizeof word;
  for (; word != 0; word >>= 1) --count;
  return count;
}
MODELC_FOR("__builtin_clz(n)") int LeadingZeros(unsigned word) { return CountLeadingZeros(word); }
MODELC_FOR("__builtin_clzl(n) __builtin_clzll(n)") int LongLeadingZeros(Size word) { return CountLeadingZeros(word); }
MODELC_FOR("__builtin_ctz(n) __builtin_ctzl(n) __builtin_ctzll(n)") int TrailingZeros(Size word) {
  return 63 - CountLeadingZeros(word & -word);
}
MODELC_FOR("__builtin_popcount(n) __builtin_popcountl(n) __builtin_popcountll(n)") int Ones(Size word) {
  int count = 0;
  for (; word != 0; word &= word - 1) ++count;
  return count;
}

/// Without a buffer, std::stable_sort and its like work in place.
struct Buffer {
  Any* elements;
  long count;
};
MODELC_FOR("get_temporary_buffer(n)") Buffer NoBuffer(long) { return {nullptr, 0}; }

}  // namespace modelc::primitive

#undef MODELC_FOR
