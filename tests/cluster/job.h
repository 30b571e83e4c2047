#pragma once

#include "tests/support/logs.h"
#include "tests/support/process.h"

namespace clickmill {

// Runs the real program, in a folder of its own.
class Job : public testing::Test {
 protected:
  // Trains into `model`, unless the arguments name another folder.
  Words training(const Words& arguments) const {
    const bool has_out = std::ranges::count(arguments, "--out") > 0;
    return Words{"train", "--json"} + arguments + (has_out ? Words{} : Words{"--out", model});
  }
  nlohmann::json train(const Words& arguments) const {
    return run_clickmill(training(arguments)).json();
  }
  std::string predict(const Path& data, const Words& arguments = {}) const {
    return run_clickmill(Words{"predict", model, "--data", data} + arguments).output();
  }
  Path write(const char* name, std::string_view text) const { return write_file(dir / name, text); }

  TempDir dir;
  Path model = dir / "model";
  Words small_tower = {"--set", "model.dim=4", "--set", "model.width=32", "--set", "model.depth=2"};
};

inline std::map<std::string, std::string> model_files(const Path& model) {
  auto files = files_in(model);
  std::erase_if(files, [](const auto& file) {
    return file.first.starts_with("logs/") || file.first == "report.html";
  });
  return files;
}

// Expects one line on standard error, which holds `text`, and nothing on standard output.
inline void expect_refusal(const Finished& run, const std::string& text) {
  EXPECT_EQ(run.exit_code, kExitBadInput) << run.err;
  EXPECT_THAT(lines_of(run.err), testing::ElementsAre(testing::HasSubstr(text)));
  EXPECT_EQ(run.out, "");
}

}  // namespace clickmill
