#pragma once

#include <source_location>
#include <stdexcept>
#include <string>

namespace modelc {

/// A line of the user's program. `file` has static storage.
struct Location {
  const char* file = "";
  int line = 0;
  int column = 0;  ///< Known only in a Csoft model.

  Location() = default;
  Location(const std::source_location& where)  // NOLINT(google-explicit-constructor)
      : file(where.file_name()), line(static_cast<int>(where.line())) {}

  /// "ratings.cpp:17", without the folders.
  std::string Short() const;
};

/// The base of everything that modelc throws. `what()` reads "file:line: error: cause\nfix: fix".
class Error : public std::runtime_error {
 public:
  Error(Location where, const std::string& cause, const std::string& fix);
  /// Adds a "note:" line about a second place.
  Error(Location where, const std::string& cause, Location note_where, const std::string& note, const std::string& fix);

  const Location& Where() const { return where_; }
  const std::string& Cause() const { return cause_; }
  const std::string& Fix() const { return fix_; }

 private:
  Location where_;
  std::string cause_;
  std::string fix_;
};

/// A variable is undefined, defined twice, undefined in some case, or used outside the block that made it.
struct DefinitionError : Error {
  using Error::Error;
};
/// Data does not have the size of its range, or a size is negative or past a limit.
struct SizeError : Error {
  using Error::Error;
};
/// An index falls outside its array.
struct IndexError : Error {
  using Error::Error;
};
/// A value is NaN, infinite, missing or outside its domain, such as a negative variance.
struct ValueError : Error {
  using Error::Error;
};
/// The observations and constraints have probability zero.
struct ContradictionError : Error {
  using Error::Error;
};
/// `Infer` was asked for something that the variable does not have, such as a Gaussian of a boolean.
struct QueryError : Error {
  using Error::Error;
};
/// The model is well defined, but modelc has no messages for part of it.
struct UnsupportedError : Error {
  using Error::Error;
};
/// Message passing reached no fixed point.
struct ConvergenceError : Error {
  using Error::Error;
};
/// The C++ compiler is missing or did not finish, or its result cannot be stored or loaded.
struct CompilerError : Error {
  using Error::Error;
};
/// A model cannot be exported as asked, or an exported one meets data that needs a program which it lacks.
struct ExportError : CompilerError {
  using CompilerError::CompilerError;
};
/// A file cannot be read or written, or saved text is damaged, invalid or from a newer release.
struct FileError : Error {
  using Error::Error;
};
/// A fault in modelc itself.
struct InternalError : Error {
  explicit InternalError(const std::string& cause);
};

}  // namespace modelc
