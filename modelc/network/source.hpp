#pragma once

// The text of a user's file, the words in it, and errors that point into it.

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "modelc/runtime/errors.hpp"

namespace modelc::network {

/// A piece of a file, and the offset at which it stands there.
struct Word {
  std::string_view text;
  std::size_t at = 0;
};

/// Takes the first word that white space delimits off the front of `rest`.
std::optional<Word> TakeWord(Word& rest);

/// The number that all of `text` spells, in any locale. It may be infinite or NaN.
std::optional<double> ParseNumber(std::string_view text);

std::string_view WithoutByteOrderMark(std::string_view text);

class Source {
 public:
  /// Reads a file or a pipe, plain or gzipped. Throws FileError if it cannot, or if that is no text or too much.
  /// UTF-16 with a byte order mark becomes UTF-8.
  Source(const std::filesystem::path& path, Location where);
  /// Text that has been read from standard input.
  explicit Source(std::string text) : name_("standard input"), bytes_(std::move(text)) {}
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;

  /// The path, made printable.
  const std::string& Name() const { return name_; }
  std::string_view Bytes() const { return bytes_; }
  /// The bytes after any byte order mark.
  Word Text() const { return WordAt(WithoutByteOrderMark(bytes_)); }
  /// `part` must lie within the bytes.
  Word WordAt(std::string_view part) const { return {part, static_cast<std::size_t>(part.data() - bytes_.data())}; }

  /// From now on, offsets are into the UTF-8 that these bytes make when they are read as Latin-1.
  void CountAsLatin1() { latin1_ = true; }
  /// Takes linear time: it is for messages.
  int LineAt(std::size_t at) const;

  /// Throws FileError, whose cause starts with the file's name and the line of the offset `at`.
  [[noreturn]] void Fail(std::size_t at, const std::string& cause, const std::string& fix) const;
  /// The same for a fault of the file as a whole.
  [[noreturn]] void Fail(const std::string& cause, const std::string& fix) const;
  /// Fails if `count` of `what` is more than `limit`.
  void RequireAtMost(std::size_t at, std::size_t count, std::size_t limit, std::string_view what) const;

  /// Fails unless the word is a finite number that is not negative.
  double Weight(Word word) const;
  /// Fails unless the word is a whole number that is not negative. `what` says what it stands for.
  std::size_t Count(Word word, std::string_view what) const;

 private:
  void Load(const std::filesystem::path& path);

  std::string name_;
  Location where_;
  std::string bytes_;
  bool latin1_ = false;
};

}  // namespace modelc::network
