#include <ergon/tests/recording/recorded.hpp>

#include <ergon/recording/frames/frame_blocks.hpp>

#include <fmt/format.h>
#include <sys/stat.h>

namespace ergon::test {

using doctest::Contains;
using recording::Reader;

TEST_CASE("a live recording can be read from its start, and is one private file at its end") {
  const Recorded file;
  const auto reporter = file.start();
  CHECK(file.csv("SELECT count(*) AS n FROM ticks") == "n\n0\n");
  reporter->report(frame_of(second_ns, second_ns, 1, 2));
  CHECK(file.csv("SELECT sum(joules) AS j FROM ticks") == "j\n3\n");
  CHECK(file.csv("SELECT count(value) AS known FROM stats") == "known\n0\n");
  CHECK_FALSE(Reader{file.path}.description().finished);

  Summary summary;
  summary.anomalies[static_cast<std::size_t>(Anomaly::ticks_merged)] = 7;
  reporter->finish(summary);
  CHECK(Reader{file.path}.description().finished);
  CHECK(file.csv("SELECT name, value FROM stats WHERE value > 0") ==
        "name,value\nticks_merged,7\n");
  CHECK(file.files() == 1);
  using std::filesystem::perms;
  CHECK(status(file.path).permissions() == (perms::owner_read | perms::owner_write));
}

TEST_CASE("short ticks are committed before a second of them is held back") {
  const Recorded file;
  const auto reporter = file.start();
  for (int tick = 1; tick <= 9; ++tick)
    reporter->report(frame_of(tick * second_ns / 10, second_ns / 10, 1, 0));
  CHECK(file.csv("SELECT sum(joules) AS j FROM ticks") == "j\n8\n");
}

TEST_CASE("a reader that stays keeps its view, and holds up neither the writer nor its end") {
  const Recorded file;
  const auto reporter = file.start();
  reporter->report(frame_of(second_ns, second_ns, 1, 2));
  recording::Query early{file.path, "SELECT sum(joules) FROM ticks"};
  reporter->report(frame_of(2 * second_ns, second_ns, 3, 4));
  reporter->finish({});
  CHECK(file.files() == 1);
  CHECK(file.csv("SELECT sum(joules) AS j FROM ticks") == "j\n10\n");
  REQUIRE(early.next());
  CHECK(std::get<double>(early.value(0)) == 3);
}

TEST_CASE("an unfinished recording opens from any of its files, and reading it makes none") {
  const Recorded live;
  const auto reporter = live.start();
  reporter->report(frame_of(second_ns, second_ns, 1, 2));
  const Recorded copy;
  for (const auto* suffix : {"", "-wal", "-shm"}) {
    INFO(suffix);
    std::filesystem::copy_file(live.path.native() + suffix, copy.path.native() + suffix);
    const auto files = copy.files();
    const auto content = content_of(copy.path.native() + suffix);
    CHECK(copy.csv("SELECT sum(joules) AS j FROM ticks") == "j\n3\n");
    CHECK(copy.files() == files);
    CHECK(content_of(copy.path.native() + suffix) == content);
  }
}

TEST_CASE("an older file stays until there is something to replace it with") {
  const Recorded file;
  file.folder.write(file.path.filename(), "old");
  CHECK_THROWS_WITH_AS(std::ignore = file.start(), Contains{"give --force"}, UsageError);
  std::ignore = file.start({}, true);
  file.start({.imported = true}, true)->report(frame_of(second_ns, second_ns, 1, 2));
  CHECK(content_of(file.path) == "old");
  CHECK(file.files() == 1);

  file.folder.write(file.path.filename().native() + "-wal", "the old file's log");
  file.start({}, true)->report(frame_of(second_ns, second_ns, 1, 2));
  CHECK(file.csv("SELECT sum(joules) AS j FROM ticks") == "j\n3\n");
  CHECK(file.files() == 1);
}

TEST_CASE("a recorder that is given nothing leaves nothing") {
  const Recorded file;
  std::ignore = file.start();
  CHECK(file.files() == 0);
}

TEST_CASE("a file that cannot be read gets its cause") {
  const Recorded file;
  const auto refused = [&](const char* cause) {
    CHECK_THROWS_WITH_AS(Reader{file.path}, Contains{cause}, Error);
  };
  refused("No such file or directory");
  file.write({frame_of(second_ns, second_ns, 1, 2)});
  const auto whole = content_of(file.path);
  const auto put = [&](std::string_view bytes) { file.folder.write(file.path.filename(), bytes); };

  file.alter("PRAGMA user_version = 2");
  refused("format version 2, and this Ergon reads up to version 1");
  file.alter("PRAGMA application_id = 0");
  refused("another program's SQLite database");
  put("");
  refused("it is empty");
  put("# tracer: nop\n");
  refused("is not a recording; `ergon record` makes one");
  put(whole.substr(0, 50));
  refused("is truncated: it has only 50 bytes");
  put(whole.substr(0, 5000));
  refused(fmt::format("is truncated: it has 5000 of its {} bytes", whole.size()).c_str());
  put(whole.substr(0, 4096) + std::string(whole.size() - 4096, 'x'));
  refused("is damaged");
  put(whole);
  REQUIRE(::mkfifo((file.path.native() + "-journal").c_str(), 0600) == 0);
  refused("-journal beside it is no regular file");
  CHECK_THROWS_WITH_AS(Reader{file.folder.path()}, Contains{"no regular file"}, Error);
}

TEST_CASE("a changed byte in a block is found by its checksum") {
  const Recorded file;
  file.write({frame_of(second_ns, second_ns, 1, 2)});
  auto bytes = content_of(file.path);
  const auto block = bytes.find("\x28\xb5\x2f\xfd");
  REQUIRE(block != std::string::npos);
  bytes[block + 20] ^= 1;
  file.folder.write(file.path.filename(), bytes);
  const Reader reader{file.path};
  CHECK_THROWS_WITH_AS(std::ignore = recording::FrameReader{reader}.next(),
                       Contains{"is damaged: a block does not decompress"}, Error);
}

TEST_CASE("a recording's own views, virtual tables and expressions are not run") {
  const Recorded file;
  file.write({frame_of(second_ns, second_ns, 1, 2)});
  file.alter("CREATE VIEW mine AS SELECT 1; CREATE VIRTUAL TABLE words USING fts5(word)");
  CHECK(file.csv("SELECT sum(joules) AS j FROM ticks") == "j\n3\n");
  CHECK_THROWS_WITH(std::ignore = file.csv("SELECT * FROM mine"), Contains{"prohibited"});
  CHECK_THROWS_WITH(std::ignore = file.csv("SELECT * FROM words"), Contains{"no such module"});
  file.alter("ALTER TABLE ticks ADD twice AS (2 * joules)");
  CHECK_THROWS_WITH(Reader{file.path}, Contains{"its table ticks has a generated column"});
  file.alter(
      "PRAGMA writable_schema = ON; UPDATE sqlite_schema SET type = 'TABLE' WHERE name = 'ticks'");
  CHECK_THROWS_WITH(Reader{file.path}, Contains{"its table ticks has a generated column"});
}

TEST_CASE("a view in the place of one of the format's tables is not run either") {
  for (const auto* table : {"about", "cpus", "blocks"}) {
    const Recorded file;
    file.write({frame_of(second_ns, second_ns, 1, 2)});
    file.alter(
        fmt::format("ALTER TABLE {0} RENAME TO old; CREATE VIEW {0} AS WITH RECURSIVE ever(n) AS "
                    "(SELECT 1 UNION ALL SELECT n FROM ever) SELECT old.* FROM old, ever",
                    table));
    CHECK_THROWS_WITH_AS(std::ignore = Reader{file.path}.extent(recording::streams::frames),
                         Contains{"cannot read"}, Error);
  }
}

TEST_CASE("a query is one statement that only reads") {
  const Recorded file;
  file.write({frame_of(second_ns, second_ns, 1, 2)});
  const auto refused = [&](const std::string& sql, const char* cause) {
    CHECK_THROWS_WITH_AS(std::ignore = file.csv(sql), Contains{cause}, UsageError);
  };
  const auto other = (file.folder.path() / "other").native();
  for (const auto& sql : {"DELETE FROM ticks" + std::string{}, "VACUUM INTO '" + other + "'",
                          "ATTACH '" + other + "' AS other"})
    refused(sql, "can only read");
  refused(" -- nothing", "is empty");
  refused("SELECT 1; SELECT 2", "has several");
  refused("SELECT * FROM tick", "no such table: tick; the main tables are");
  CHECK_THROWS_WITH(std::ignore = file.csv("SELECT load_extension('libm.so.6')"),
                    Contains{"not authorized"});
  CHECK(file.csv("SELECT 1 AS one; -- done") == "one\n1\n");
  CHECK(file.files() == 1);
}

TEST_CASE("in a query's CSV, text stays text and numbers stay numbers") {
  const Recorded file;
  file.write({});
  CHECK(file.csv("SELECT '=1+1' AS 'a,b', -2 AS n, 0.1 AS r, NULL AS u, x'00ff' AS b, "
                 "'say \"x\"' || char(10, 27) AS t") ==
        "\"a,b\",n,r,u,b,t\n'=1+1,-2,0.1,,00ff,\"say \"\"x\"\"\n\\x1b\"\n");
  CHECK(file.csv("SELECT NULL AS u") == "u\n\"\"\n");
  CHECK(file.csv("SELECT joules FROM ticks") == "joules\n");
}

} // namespace ergon::test
