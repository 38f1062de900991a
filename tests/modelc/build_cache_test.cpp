#include "modelc/engine/build_cache.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <csignal>
#include <filesystem>
#include <functional>
#include <future>
#include <source_location>
#include <string>
#include <vector>

#include "modelc/engine/cache_size.hpp"
#include "modelc/engine/child_process.hpp"
#include "modelc/engine/embedded_headers.hpp"
#include "modelc/engine/files.hpp"
#include "scratch.hpp"

namespace modelc::detail {
namespace {

namespace fs = std::filesystem;
using doctest::Contains;
using testing::ScopedVariable;
using testing::Scratch;

/// A program whose entry is the integer `value`.
std::string Source(int value) {
  return fmt::format("extern \"C\" [[gnu::visibility(\"default\")]] const int modelc_program = {};\n", value);
}

int ValueOf(const Library& library) { return *static_cast<const int*>(library.entry); }

fs::path ObjectOf(const Library& library) { return fs::path(library.source_path).replace_extension(".so"); }

/// Runs `body` in a child process that exits with 0 if it returns true.
pid_t Fork(const std::function<bool()>& body) {
  const pid_t child = fork();
  if (child != 0) return child;
  try {
    _exit(body() ? 0 : 1);
  } catch (...) {
    _exit(2);
  }
}

int StatusOf(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

struct Cache {
  Library Load(const std::string& source, const std::string& compiler = "") const {
    return LoadProgram(source, compiler, folder, std::source_location::current());
  }

  /// A shell script that stands in for the compiler.
  std::string StandIn(const std::string& body) const {
    const fs::path path = scratch.Write("compiler", "#!/bin/sh\n" + body + "\n");
    fs::permissions(path, fs::perms::owner_all);
    return path;
  }

  std::vector<fs::path> Subfolders() const {
    std::vector<fs::path> found;
    for (const auto& entry : fs::directory_iterator(folder)) {
      if (entry.is_directory()) found.push_back(entry.path());
    }
    return found;
  }

  Scratch scratch;
  fs::path folder = scratch / "it's a $cache; really/programs";
};

TEST_CASE_FIXTURE(Cache, "A program is compiled once, and then loaded with no child process") {
  const std::string compiler = StandIn(R"(echo run >> "$0.calls"; exec clang++-19 "$@")");
  {
    const Library first = Load(Source(7), compiler);
    CHECK(first.compiled);
    CHECK(ValueOf(first) == 7);
    CHECK(ReadFile(first.source_path) == Source(7));
  }
  const Library second = Load(Source(7), compiler);
  CHECK_FALSE(second.compiled);
  CHECK(ValueOf(second) == 7);
  CHECK(ReadFile(compiler + ".calls") == "run\n");
  CHECK(Subfolders().empty());
}

TEST_CASE_FIXTURE(Cache, "Another source or a changed compiler makes another entry") {
  const std::string compiler = StandIn(R"(exec clang++-19 "$@")");
  const Library one = Load(Source(1), compiler);
  const Library two = Load(Source(2), compiler);
  CHECK(ValueOf(one) == 1);
  CHECK(ValueOf(two) == 2);
  CHECK(Load(Source(1), StandIn(R"(exec clang++-19 -DUPGRADED "$@")")).compiled);
}

TEST_CASE_FIXTURE(Cache, "A program calls libm and libc, and exports only its entry") {
  const Library library = Load(R"(
    double Grow(double* values, long count) {
      __builtin_memmove(values + 1, values, count * sizeof(double));
      return __builtin_exp(values[count]);
    }
    extern "C" [[gnu::visibility("default")]] const auto modelc_program = &Grow;)");
  std::vector<double> values = {0, 1, 2};
  const auto grow = *static_cast<double (*const*)(double*, std::int64_t)>(library.entry);
  CHECK(grow(values.data(), 2) == doctest::Approx(std::exp(1)));

  const Outcome symbols = RunChild(
      {FindExecutable("nm").value_or("nm"), "--dynamic", "--defined-only", "--just-symbols", ObjectOf(library)},
      scratch / "symbols");
  CHECK(symbols.output == "modelc_program\n");
}

TEST_CASE_FIXTURE(Cache, "Every embedded header compiles without the standard library") {
  std::string source;
  for (const EmbeddedHeader& header : EmbeddedHeaders()) source += fmt::format("#include \"{}\"\n", header.path);
  REQUIRE_FALSE(source.empty());
  CHECK(ValueOf(Load(source + Source(3))) == 3);
}

TEST_CASE_FIXTURE(Cache, "NativeLanes is the width that the compiler targets") {
  CHECK(NativeLanes() == ValueOf(Load(R"(
    extern "C" [[gnu::visibility("default")]] const int modelc_program =
    #if defined(__AVX512F__)
      8;
    #elif defined(__AVX__)
      4;
    #else
      2;
    #endif)")));
}

TEST_CASE_FIXTURE(Cache, "A damaged object is built again") {
  const fs::path object = ObjectOf(Load(Source(5)));
  std::string bytes = ReadFile(object).value_or("");
  SUBCASE("missing") { fs::remove(object); }
  SUBCASE("empty") { fs::resize_file(object, 0); }
  SUBCASE("truncated") { fs::resize_file(object, bytes.size() / 2); }
  SUBCASE("one bit changed") {
    bytes[bytes.size() / 2] ^= 1;
    scratch.Write(object, bytes);
  }
  SUBCASE("another program's") { fs::rename(ObjectOf(Load(Source(6))), object); }
  SUBCASE("open to other users") { fs::permissions(object, fs::perms::all); }

  const Library library = Load(Source(5));
  CHECK(library.compiled);
  CHECK(ValueOf(library) == 5);
  CHECK_FALSE(Load(Source(5)).compiled);
}

TEST_CASE_FIXTURE(Cache, "A damaged source is written again without compiling") {
  const fs::path source = Load(Source(5)).source_path;
  SUBCASE("missing") { fs::remove(source); }
  SUBCASE("truncated") { fs::resize_file(source, 10); }
  CHECK_FALSE(Load(Source(5)).compiled);
  CHECK(ReadFile(source) == Source(5));
}

TEST_CASE_FIXTURE(Cache, "Past its limit the cache drops the entries that were used longest ago, and no other file") {
  const ScopedVariable limit("MODELC_CACHE_MIB", "1");
  const fs::path used = ObjectOf(Load(Source(1)));
  const auto add = [&](const std::string& name, int hours) {
    fs::path path = scratch.Write(folder / name, std::string(600'000, 'x'));
    fs::last_write_time(path, fs::file_time_type::clock::now() - std::chrono::hours(hours));
    return path;
  };
  const fs::path newer = add(std::string(32, 'a') + ".so", 1);
  const fs::path older = add(std::string(32, 'b') + ".csoft", 2);
  const fs::path own = add("notes.cpp", 3);
  fs::last_write_time(used, fs::last_write_time(own));
  CHECK_FALSE(Load(Source(1)).compiled);
  Load(Source(2));
  CHECK(fs::exists(used));
  CHECK(fs::exists(newer));
  CHECK_FALSE(fs::exists(older));

  ClearCache(folder);
  CHECK(CacheSize(folder) == 0);
  CHECK(fs::exists(own));
  const ScopedVariable wrong("MODELC_CACHE_MIB", "1G");
  CHECK_THROWS_WITH_AS(Load(Source(1)), Contains("MODELC_CACHE_MIB is '1G'"), CompilerError);
}

TEST_CASE_FIXTURE(Cache, "A cache that is removed between calls comes back") {
  const Library first = Load(Source(1));
  fs::remove_all(folder);
  CHECK(ValueOf(Load(Source(2))) == 2);
  CHECK(ValueOf(first) == 1);
}

TEST_CASE_FIXTURE(Cache, "A process killed while compiling leaves only a folder, which goes once it is stale") {
  const std::string compiler = StandIn(R"sh(
    if [ ! -e "$0.killed" ]; then touch "$0.killed"; kill -KILL $PPID; exit 1; fi
    exec clang++-19 "$@")sh");
  const int status = StatusOf(Fork([&] { return Load(Source(4), compiler).compiled; }));
  REQUIRE(WIFSIGNALED(status));

  CHECK(ValueOf(Load(Source(4), compiler)) == 4);
  REQUIRE(Subfolders().size() == 1);  // So young a folder might be another process's work in progress.

  fs::create_directory(folder / "notes");
  for (const fs::path& path : Subfolders()) {
    fs::last_write_time(path, fs::file_time_type::clock::now() - std::chrono::hours(2));
  }
  Load(Source(5));
  CHECK(Subfolders() == std::vector{folder / "notes"});
}

TEST_CASE_FIXTURE(Cache, "Processes and threads share a new cache") {
  constexpr int kCount = 6;
  const auto load = [&](int i) { return ValueOf(Load(Source(i % 2))) == i % 2; };
  SUBCASE("processes") {
    std::vector<pid_t> children(kCount);
    for (int i = 0; i < kCount; ++i) children[i] = Fork([&] { return load(i); });
    for (const pid_t child : children) CHECK(StatusOf(child) == 0);
  }
  SUBCASE("threads") {
    std::vector<std::future<bool>> results(kCount);
    for (int i = 0; i < kCount; ++i) results[i] = std::async(std::launch::async, load, i);
    for (auto& result : results) CHECK(result.get());
  }
  CHECK(std::distance(fs::directory_iterator(folder), {}) == 4);
  CHECK_FALSE(Load(Source(0)).compiled);
  CHECK_FALSE(Load(Source(1)).compiled);
}

TEST_CASE_FIXTURE(Cache, "A host that ignores SIGCHLD can compile") {
  CHECK(StatusOf(Fork([&] { return std::signal(SIGCHLD, SIG_IGN) != SIG_ERR && ValueOf(Load(Source(8))) == 8; })) == 0);
}

TEST_CASE_FIXTURE(Cache, "The cache is closed to other users whatever the umask") {
  const mode_t before = umask(0);
  const Library library = Load(Source(1));
  umask(before);
  for (const fs::path& path : {folder.parent_path(), folder, fs::path(library.source_path), ObjectOf(library)}) {
    CAPTURE(path);
    CHECK((fs::status(path).permissions() & ~fs::perms::owner_all) == fs::perms::none);
  }
}

TEST_CASE_FIXTURE(Cache, "Nothing is loaded from a folder that other users control") {
  Load(Source(1));
  SUBCASE("the group writes") { fs::permissions(folder, fs::perms::group_write, fs::perm_options::add); }
  SUBCASE("anyone writes") { fs::permissions(folder, fs::perms::others_write, fs::perm_options::add); }
  if (geteuid() == 0) {
    SUBCASE("another user owns it") { REQUIRE(chown(folder.c_str(), 65534, 65534) == 0); }
  }
  CHECK_THROWS_WITH_AS(Load(Source(1)), Contains("other users can write to it"), CompilerError);
}

TEST_CASE_FIXTURE(Cache, "A chosen folder that cannot be one is an error") {
  folder = scratch.Write("file", "");
  CHECK_THROWS_WITH_AS(Load(Source(1)), Contains("is not a folder"), CompilerError);
  folder /= "below";
  CHECK_THROWS_WITH_AS(Load(Source(1)), Contains("cannot be created: Not a directory"), CompilerError);
}

TEST_CASE_FIXTURE(Cache, "The default folder is the first that will do") {
  folder.clear();
  fs::create_directory(scratch / "home");
  fs::create_directory(scratch / "tmp");
  const ScopedVariable temporary("TMPDIR", scratch / "tmp");
  const auto folder_with = [&](const fs::path& own, const fs::path& xdg, const fs::path& home) {
    const ScopedVariable own_variable("MODELC_CACHE_DIR", own);
    const ScopedVariable xdg_variable("XDG_CACHE_HOME", xdg);
    const ScopedVariable home_variable("HOME", home);
    return fs::path(Load(Source(1)).source_path).parent_path();
  };
  const fs::path fallback = scratch / fmt::format("tmp/modelc-{}", geteuid());

  CHECK(folder_with(scratch / "own", scratch / "xdg", scratch / "home") == scratch / "own");
  CHECK(folder_with("", scratch / "xdg", scratch / "home") == scratch / "xdg/modelc");
  CHECK(folder_with("", "relative", scratch / "home") == scratch / "home/.cache/modelc");
  CHECK(folder_with("", "", "") == fallback);
  CHECK(folder_with("", "", scratch / "no-home") == fallback);

  fs::permissions(scratch / "home/.cache/modelc", fs::perms::all);
  CHECK(folder_with("", "", scratch / "home") == fallback);

  fs::permissions(fallback, fs::perms::all);
  const fs::path last_resort = folder_with("", "", "");
  CHECK(last_resort != fallback);
  CHECK(fs::status(last_resort).permissions() == fs::perms::owner_all);
}

TEST_CASE_FIXTURE(Cache, "A missing tool is reported with the place, the cause and a fix") {
  CHECK_THROWS_WITH_AS(Load(Source(1), "no-such-clang"), Contains("build_cache_test.cpp:"), CompilerError);
  CHECK_THROWS_WITH_AS(Load(Source(1), "no-such-clang"),
                       Contains("the compiler 'no-such-clang', which modelc needs to build a model, is not on the "
                                "PATH\nfix: install Clang 19"),
                       CompilerError);
  CHECK_THROWS_WITH_AS(Load(Source(1), scratch.Write("text", "")), Contains("is not an executable file"),
                       CompilerError);

  const ScopedVariable named("MODELC_CXX", "clang-of-the-environment");
  CHECK_THROWS_WITH_AS(Load(Source(1)), Contains("'clang-of-the-environment'"), CompilerError);

  const std::string clang = FindExecutable("clang++-19").value_or("");
  const ScopedVariable path("PATH", scratch / "empty");
  CHECK_THROWS_WITH_AS(Load(Source(1), clang), Contains("the linker 'ld'"), CompilerError);
}

TEST_CASE_FIXTURE(Cache, "A compiler that fails is reported, and leaves no entry") {
  struct Row {
    const char* script;
    const char* message;
  };
  for (const Row& row : {
           Row{"kill -KILL $$", "was killed by signal 9"},
           Row{"echo 'clang++-19: error: out of memory' >&2; exit 3", "status 3:\nclang++-19: error: out of memory"},
           Row{"exit 0", "produced nothing"},
           Row{R"(for last; do :; done; echo rubbish > "$last")", "the linker"},
           Row{R"(exec clang++-19 -U__clang_major__ -Dconst=@ "$@")", "this is not Clang 19 or later"},
       }) {
    CAPTURE(std::string(row.script));
    CHECK_THROWS_WITH_AS(Load(Source(1), StandIn(row.script)), Contains(row.message), CompilerError);
  }
  CHECK(std::none_of(fs::directory_iterator(folder), {},
                     [](const auto& entry) { return entry.path().extension() != ".cpp"; }));
  CHECK(ValueOf(Load(Source(1))) == 1);
}

TEST_CASE_FIXTURE(Cache, "A compiler that the system cannot start is reported") {
  const fs::path compiler = scratch.Write("compiler", "#!/no/such/interpreter\n");
  fs::permissions(compiler, fs::perms::owner_all);
  CHECK_THROWS_WITH_AS(Load(Source(1), compiler), Contains("cannot be run: No such file"), CompilerError);
}

TEST_CASE_FIXTURE(Cache, "A fault in generated code is an internal error") {
  CHECK_THROWS_WITH_AS(Load("int x = y;"), Contains(".cpp:1:9: error: use of undeclared identifier 'y'"),
                       InternalError);
  CHECK_THROWS_WITH_AS(Load("#include <vector>"), Contains("'vector' file not found"), InternalError);
  CHECK_THROWS_WITH_AS(Load("int x = 1;"), Contains("exports no 'modelc_program'"), InternalError);
  CHECK_THROWS_WITH_AS(Load("extern \"C\" int Absent(); int x = Absent();"), Contains("undefined symbol: Absent"),
                       InternalError);
}

}  // namespace
}  // namespace modelc::detail
