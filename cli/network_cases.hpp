#pragma once

// A CSV file whose header names nodes, and each of whose rows is one case of evidence.

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/network_evidence.hpp"
#include "csv/header.hpp"
#include "modelc/network.hpp"
#include "modelc/network/names.hpp"
#include "modelc/network/source.hpp"

namespace modelc::cli {

struct Fault {
  std::string cause;
  std::string fix;
};

struct Case {
  int number;  ///< From one. Empty rows and repeats of the header are not counted.
  int line;
  std::vector<Finding> findings;
  std::vector<Fault> faults;  ///< If there are any, the case cannot be answered.
};

/// Whatever it leaves unread, it says so on standard error.
class CasesFile {
 public:
  /// Finds the header. Throws FileError if there is none, or if it has a column that looks like a misspelt node, names
  /// a node twice, or names one that already has `evidence`.
  CasesFile(const std::string& path, const Network& network, std::span<const std::string> ignored_columns,
            const Evidence& evidence);

  /// Throws FileError at a quotation mark that leaves the rest of the file in doubt, or if there is no case.
  void ForEachCase(const std::function<void(const Case&)>& visit);

  FileError ErrorAt(int line, const Fault& fault) const;

 private:
  struct Column {
    std::size_t position;
    int node;
    network::NameIndex states;
  };

  csv::Header FindHeader() const;
  void ChooseColumns(std::span<const std::string> ignored_columns, const Evidence& evidence);
  void CheckOtherColumn(std::size_t position, std::span<const std::string_view> absent_nodes) const;
  void ReadCell(const Column& column, const std::string& cell, Case& one) const;
  void Note(int line, const std::string& text) const;

  const Network& network_;
  network::NameIndex nodes_;
  network::Source source_;
  std::vector<csv::Line> lines_;
  csv::Header header_;
  std::vector<Column> columns_;
};

}  // namespace modelc::cli
