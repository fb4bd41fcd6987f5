// Scripts and the configuration, as people save them, through each command that reads one.

#include <absl/strings/str_replace.h>

#include "tests/cli/fixture.h"

namespace domino::testing {
namespace {

constexpr const char* kMark = "\xEF\xBB\xBF";

/// The text ends with a line break.
std::vector<std::string> savedForms(const std::string& text) {
  const std::string windows = absl::StrReplaceAll(text, {{"\n", "\r\n"}});
  return {text, windows, kMark + windows, text.substr(0, text.size() - 1),
          "\n\n" + absl::StrReplaceAll(text, {{"\n", " \t\n"}})};
}

std::string inUtf16(const std::string& text) {
  std::string wide = "\xFF\xFE";
  for (const char c : text) wide += {c, '\0'};
  return wide;
}

class Files : public Served {
 protected:
  /// What each command prints for the script.
  std::vector<std::string> outputsFor(const std::string& text, int status) {
    const std::string path = fileWith(text);
    const std::string db = database_.conninfo();
    return {outputOf(runDomino({"compile", path}), status),
            outputOf(runDomino({"compile", "-"}, {.input = path}), status),
            domino({"sql", "-f", path}, status),
            outputOf(runDomino({"sql", "--db", db}, {.input = path}), status),
            domino({"sql", "-c", "\\i " + path}, status),
            outputOf(runDomino({"dev", path}), status)};
  }
};

TEST_F(Files, ScriptsWorkAsPeopleSaveThem) {
  const std::string table = "-- größen\ncReAtE TABLE IF NOT EXISTS größe (größe int);\n";
  const std::string stream =
      "-- Maße\ncreate or replace Stream \"Maße\" as (\n  select größe from sTREAMING größe);\nEXPLAIN "
      "STREAM \"Maße\"\n";
  std::vector<std::string> forms = savedForms(table + stream);
  forms.push_back(kMark + table + kMark + stream);
  for (const std::string& form : forms)
    EXPECT_THAT(outputsFor(form, 0), ::testing::Each(HasSubstr("changes of")));
  EXPECT_EQ(valueOf(sql_, "SELECT name FROM domino.streams"), "\"Maße\"");
}

TEST_F(Files, WhatAnEditorHidesIsNamed) {
  const std::string coloured = "\x1b[1;34mCREATE\x1b[0m STREAM s AS (SELECT v FROM STREAMING t)";
  EXPECT_THAT(
      outputsFor("SELECT 1;\n" + coloured, 1),
      ::testing::Each(AllOf(HasSubstr("terminal colour codes"), HasSubstr(":2:1"), Not(HasSubstr("\x1b")))));
  EXPECT_THAT(outputsFor(inUtf16("CREATE TABLE t (v int);"), 1), ::testing::Each(HasSubstr("UTF-16")));
  for (const std::string opening : {"CREATE\u00a0STREAM ", "CREATE STREAM\u00a0", "\u00a0 CREATE STREAM "}) {
    EXPECT_THAT(outputsFor(opening + "s AS (SELECT v FROM STREAMING t)", 1),
                ::testing::Each(HasSubstr("no-break space")));
  }
  EXPECT_THAT(errorOf(sql_, call(coloured)), HasSubstr("terminal colour codes"));
  EXPECT_THAT(script("SELECT length('\x1b[0m') -- \x1b[0m"), HasSubstr("4"));
}

TEST_F(Files, TheConfigurationWorksAsPeopleSaveIt) {
  sql_.execute("CALL domino.sync()");
  const std::string text = "# Größe\nworkers = 3\nmemory = \"77MB\"\n";
  for (const std::string& form : savedForms(text)) {
    service_.setFlags({"--config", fileWith(form)});
    service_.stop();
    ASSERT_TRUE(becomesTrue(sql_, "SELECT NOT running FROM domino.workers"));
    service_.start();
    EXPECT_TRUE(becomesTrue(sql_, "SELECT (workers, memory_bytes >> 20) = (3, 77) FROM domino.workers"));
  }
  EXPECT_THAT(domino({"serve", "--config", fileWith("\x1b[32m" + text)}, 2),
              HasSubstr("terminal colour codes"));
  EXPECT_THAT(domino({"serve", "--config", fileWith(inUtf16("workers = 3"))}, 2), HasSubstr("UTF-16"));
}

}  // namespace
}  // namespace domino::testing
