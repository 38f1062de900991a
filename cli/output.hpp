#pragma once

// The program's two streams, and text made safe for each format.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace modelc::cli {

enum class Format : std::uint8_t { kTable, kCsv, kJson };

/// Both write to standard output, and throw FileError if that fails.
void Print(std::string_view text);
void Flush();

/// The lines of a message, each with an ending, and with any control characters in them spelt out.
std::string PrintableLines(std::string_view message);
/// Writes those to standard error.
void Tell(std::string_view message);
void Warn(std::string_view cause, std::string_view fix);

/// Rows of cells in aligned columns.
std::string Aligned(std::vector<std::vector<std::string>> rows);

/// `text` in quotation marks if it holds a separator, a quotation mark or a line break, or has space at an end.
std::string CsvQuoted(std::string_view text);
/// The same, after an apostrophe if a spreadsheet would otherwise run the text as a formula.
std::string CsvField(std::string_view text);

/// A JSON string, with U+FFFD for bytes that are not UTF-8.
std::string JsonString(std::string_view text);
/// The shortest digits that read back as `number`, or null if it is not finite.
std::string JsonNumber(double number);

}  // namespace modelc::cli
