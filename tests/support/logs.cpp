#include "tests/support/logs.h"

#include "data/synthetic.h"

namespace clickmill {

std::string synthetic_rows(int64_t rows, uint64_t seed) {
  SyntheticDataset log(SyntheticDataset::Shape::kKaggle, 1, seed);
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

}  // namespace clickmill
