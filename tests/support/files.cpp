#include "tests/support/files.h"

#include <fstream>
#include <sstream>

#include <poll.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "core/data/synthetic.h"

namespace clickmill {

Path write_file(const Path& path, std::string_view bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

std::string read_file(const Path& path) { return File::open(path).read_all(); }

std::map<std::string, std::string> files_in(const Path& folder) {
  std::map<std::string, std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files[entry.path().lexically_relative(folder)] = read_file(entry);
  }
  return files;
}

FolderWatch::FolderWatch(const Path& folder) : events_(::inotify_init1(IN_CLOEXEC), folder) {
  ::inotify_add_watch(events_.descriptor(), folder.c_str(), IN_CREATE);
}

void FolderWatch::wait_for_new(std::string_view start) {
  for (std::string events; events.find(start) == std::string::npos;) {
    pollfd watched{events_.descriptor(), POLLIN, 0};
    events.assign(4096, '\0');
    if (::poll(&watched, 1, 60'000) != 1 || ::read(watched.fd, events.data(), events.size()) <= 0)
      throw failure("nothing new came in {}", events_.path().string());
  }
}

std::vector<std::string> lines_of(std::string_view text) {
  std::vector<std::string> lines;
  std::istringstream stream{std::string(text)};
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

std::vector<double> numbers_in(std::string_view text) {
  std::vector<double> numbers;
  for (const std::string& line : lines_of(text)) numbers.push_back(std::stod(line));
  return numbers;
}

std::string synthetic_rows(int64_t rows, uint64_t seed) {
  SyntheticLog log(SyntheticLog::Shape::kKaggle, 1, seed);
  std::string text;
  for (int64_t i = 0; i < rows; ++i) log.append_row(text);
  return text;
}

std::string shop_log(int64_t first_id, int64_t rows) {
  std::string text = "label,id,colour,size\n";
  for (int64_t id = first_id; id < first_id + rows; ++id) {
    Random random(hash_of(id));
    const uint64_t colour = random.below(5);
    const uint64_t size = random.below(7);
    const bool clicked = random.below(12) < colour + size;
    text += fmt::format("{:d},r{},c{},{}.5\n", clicked, id, colour, size);
  }
  return text;
}

double best_shop_auc(int64_t first_id, int64_t rows) {
  std::vector<double> chances;
  std::vector<bool> clicked;
  for (const std::string& line : lines_of(shop_log(first_id, rows))) {
    if (line.starts_with("label")) continue;
    clicked.push_back(line[0] == '1');
    chances.push_back(line[line.find('c') + 1] + line[line.find('.') - 1]);
  }
  return pairwise_auc(chances, clicked);
}

double pairwise_auc(const std::vector<double>& predictions, const std::vector<bool>& clicked) {
  double wins = 0;
  double pairs = 0;
  for (size_t i = 0; i < predictions.size(); ++i) {
    for (size_t j = 0; clicked[i] && j < predictions.size(); ++j) {
      if (clicked[j]) continue;
      pairs += 1;
      wins += predictions[i] == predictions[j]
                  ? 0.5
                  : static_cast<double>(predictions[i] > predictions[j]);
    }
  }
  return wins / pairs;
}

std::string refusal_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.exit_code() == kExitBadInput ? error.what() : "failed, but not as bad input";
  }
  return "accepted";
}

}  // namespace clickmill
